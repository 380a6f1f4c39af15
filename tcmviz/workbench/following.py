"""Background work that follows the playhead: it may trail a little, but never shows another run."""

from collections.abc import Callable, Hashable
from typing import TypeVar

from tcmviz.progress import Progress
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.view import View

Value = TypeVar("Value")

_SECONDS_BETWEEN_WHEN_HURRYING = 0.15
_PATIENCE_SECONDS = 0.5


def follow(
    bench: Workbench, name: str, view: View, job: Callable[[Progress], Value], also: Hashable = None
) -> Value | None:
    """The newest result of `job`, which depends on the experiment, the playhead and `also`, but not on δ."""
    if not view.trial:
        return None
    lane, experiment = bench.lane(name), view.experiment
    rested = not lane.busy and lane.seconds_since_request > _SECONDS_BETWEEN_WHEN_HURRYING
    if rested or not view.hurrying:
        stuck = lane.seconds_since_request > _PATIENCE_SECONDS
        lane.request((experiment, view.trial, also), lambda progress: [job(progress)], interrupt=stuck)
    if lane.outcome is None:
        return None
    done_for = lane.outcome.key[0]
    # While a slider is dragged, a moment's delay is kinder than a flicker.
    recent = (
        done_for.source.facts == experiment.source.facts and lane.seconds_since_request < _PATIENCE_SECONDS
    )
    value: Value = lane.outcome.value
    return value if done_for == experiment or (recent and lane.busy) else None
