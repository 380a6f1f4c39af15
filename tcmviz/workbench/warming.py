"""Compiles every kernel into the cache. The window runs this once, in a process of its own."""

import os
from pathlib import Path

_PREDICTORS = Path(__file__).parent.parent / "predictors"


def is_due() -> bool:
    """A read-only install keeps its cache elsewhere, or nowhere, and compiles each kernel on first use."""
    compiled = all(any((_PREDICTORS / package).rglob("*.nbi")) for package in ("line", "pairs"))
    return not compiled and os.access(_PREDICTORS, os.W_OK)


def warm_up() -> None:
    from tcmviz.analysis.summary import summary_of
    from tcmviz.explain import bag_at, explain
    from tcmviz.options.building import build_experiment
    from tcmviz.options.names import Options
    from tcmviz.progress import Progress
    from tcmviz.replay import run
    from tcmviz.sweep.study import sweep

    progress, length = Progress(), 60
    # The window itself is compiling the first that it needs, the vote on the line, so that comes last.
    for options in (
        Options(data="blobs", n=length, predictor="ratio"),
        Options(data="blobs", n=length, predictor="universal"),
        Options(n=length, predictor="bayes"),
        Options(n=length),
    ):
        trace = run(build_experiment(options))
        bag = bag_at(trace, length, progress)
        explain(trace, length, bag, progress, probe=tuple(trace.stream.objects[0]))
        assert trace.measure is not None
        trace.measure.neighbours(trace.stream.examples, trace.timetable.learned_at, length - 1, length)
    summary_of(trace, [0.05], progress)
    sweep(trace.experiment, k_values=[1], seeds=1)
    run(build_experiment(Options(data="digits")))


if __name__ == "__main__":
    warm_up()
