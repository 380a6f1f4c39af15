"""Compiles every kernel into the cache. The window runs this once, in a process of its own."""

from tcmviz.support.resources import kernel_folder

_FINISHED = "finished"


def is_due() -> bool:
    return not (kernel_folder() / _FINISHED).exists()


def warm_up() -> None:
    from tcmviz.analysis.summary import summary_of
    from tcmviz.engine.explain import bag_at, explain, neighbours_at
    from tcmviz.engine.replay import run
    from tcmviz.options.building import build_experiment
    from tcmviz.support.progress import Progress
    from tcmviz.sweep.study import sweep

    progress, length = Progress(), 60
    # The window itself is compiling the first that it needs, the vote on the line, so that comes last.
    for options in (
        {"data": "blobs", "predictor": "ratio"},
        {"data": "blobs", "predictor": "universal"},
        {"predictor": "bayes"},
        {},
    ):
        trace = run(build_experiment({"n": length, **options}))
        bag = bag_at(trace, length, progress)
        explain(trace, length, bag, progress, probe=tuple(trace.stream.objects[0]))
        neighbours_at(trace, length)
    summary_of(trace, [0.05], progress)
    sweep(trace.experiment, k_values=[1], seeds=1)
    run(build_experiment({"data": "digits"}))
    (kernel_folder() / _FINISHED).touch()


if __name__ == "__main__":
    warm_up()
