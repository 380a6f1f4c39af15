"""Compile every kernel into the cache by running each predictor once on a tiny experiment.

launch.py or the window starts this module once after an install, in a process of its own.
"""

import os
import sys
from contextlib import suppress
from typing import Any

from tcmviz.support.resources import kernel_folder

_FINISHED = "finished"
_LENGTH = 60
# The vote on the line comes last, because an open window is already compiling it for its first run.
_RUNS: dict[str, dict[str, Any]] = {
    "the ratio measure": {"data": "blobs", "predictor": "ratio"},
    "the Euclidean vote": {"data": "blobs", "predictor": "universal"},
    "the inductive TCM": {"model": "logistic"},
    "the Bayes predictor and the martingale": {"predictor": "bayes", "restart": True},
    "the vote on a line": {},
}


def is_due() -> bool:
    """Say whether the kernels are still to be compiled. They never are if the cache cannot be written."""
    with suppress(OSError):
        kernel_folder().mkdir(parents=True, exist_ok=True)
    return os.access(kernel_folder(), os.W_OK) and not (kernel_folder() / _FINISHED).exists()


def _announce(step: int, name: str) -> None:
    print(f"Compiling {step} of {len(_RUNS) + 1}: {name}", file=sys.stderr, flush=True)


def warm_up() -> None:
    from tcmviz.analysis.summary import summary_of
    from tcmviz.engine.explain import bag_at, explain, neighbours_at
    from tcmviz.engine.online import run
    from tcmviz.options.building import build_experiment
    from tcmviz.support.progress import Progress
    from tcmviz.sweep.study import sweep
    from tcmviz.theory.estimate import success_curves

    progress = Progress()
    for step, (name, options) in enumerate(_RUNS.items(), 1):
        _announce(step, name)
        trace = run(build_experiment({"n": _LENGTH, **options}))
        bag = bag_at(trace, _LENGTH, progress)
        explain(trace, _LENGTH, bag, progress, probe=tuple(trace.stream.objects[0]))
        neighbours_at(trace, _LENGTH)
    _announce(len(_RUNS) + 1, "sweeps, images and the estimate of S")
    summary_of(trace, [0.05], progress)
    sweep(trace.experiment.but(adapt=True), k_values=[1], seeds=1)
    run(build_experiment({"data": "digits"}))
    success_curves(build_experiment({"data": "iris"}), progress)
    (kernel_folder() / _FINISHED).touch()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        if is_due():
            warm_up()
