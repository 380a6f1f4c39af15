"""Background work that follows the playhead: it may trail a little, but never shows another run."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from tcmviz.support.progress import Progress
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.view import View

Value = TypeVar("Value")

_SECONDS_BETWEEN_WHEN_FAST = 0.15
_PATIENCE_SECONDS = 0.5


def follow(
    bench: Workbench, name: str, view: View, job: Callable[[Progress], Value], also: Hashable = None
) -> Value | None:
    """The newest result of `job`, which depends on the experiment, the playhead and `also`, but not on δ."""
    if not view.trial:
        return None
    worker, experiment = bench.worker(name), view.experiment
    rested = not worker.busy and worker.seconds_since_request > _SECONDS_BETWEEN_WHEN_FAST
    if rested or not view.playing_fast:
        stuck = worker.seconds_since_request > _PATIENCE_SECONDS
        worker.request((experiment, view.trial, also), lambda progress: [job(progress)], interrupt=stuck)
    if worker.outcome is None:
        return None
    done_for = worker.outcome.key[0]
    # While a slider is dragged, a moment's delay is kinder than a flicker.
    recent = (
        done_for.source.facts == experiment.source.facts and worker.seconds_since_request < _PATIENCE_SECONDS
    )
    value: Value = worker.outcome.value
    return value if done_for == experiment or (recent and worker.busy) else None
