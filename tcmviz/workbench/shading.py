"""What would be predicted anywhere on the line or in the plane, worked out in the background."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from tcmviz.analysis.placement import visible_box
from tcmviz.arrays import Floats, Ints
from tcmviz.progress import Progress
from tcmviz.replay import summarise
from tcmviz.trace import Trace
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.view import View

_LINE_CELLS = 480
_PLANE_CELLS_A_SIDE = 64
_SECONDS_BETWEEN_WHEN_HURRYING = 0.15
_PATIENCE_SECONDS = 0.5


@dataclass(frozen=True, eq=False)
class Shading:
    """Arrays over cells: a row of them on a line, or rows from the bottom up in the plane."""

    trial: int
    low: Floats
    high: Floats
    likeliest: Ints
    largest_p: Floats
    second_p: Floats
    predictability: Floats | None
    """The empirical predictability (9), for a vote on the line."""


def cell_centres(low: Floats, high: Floats, cells: int) -> Floats:
    """Of shape (cells, 1) on a line, or (cells, cells, 2) in the plane."""
    axes = low[:, None] + (high - low)[:, None] * (np.arange(cells) + 0.5) / cells
    return np.stack(np.meshgrid(*axes), axis=-1)


def current_shading(bench: Workbench, view: View) -> Shading | None:
    """The newest shading of the data on screen, which may trail the playhead. δ plays no part in it."""
    lane, trace = bench.lane("shading"), view.trace
    if not view.trial:
        return None
    rested = not lane.busy and lane.seconds_since_request > _SECONDS_BETWEEN_WHEN_HURRYING
    if rested or not view.hurrying:
        key = (trace.experiment, view.trial, view.hurrying)
        stuck = lane.seconds_since_request > _PATIENCE_SECONDS
        lane.request(key, partial(_shade, trace, view.trial, view.hurrying), interrupt=stuck)
    if lane.outcome is None:
        return None
    experiment, shading = lane.outcome.key[0], lane.outcome.value
    # A moment's delay while a slider is dragged is kinder than a flicker, but other data's shading is wrong.
    recent = (
        experiment.source.facts == trace.experiment.source.facts
        and lane.seconds_since_request < _PATIENCE_SECONDS
    )
    return shading if experiment == trace.experiment or recent else None


def _shade(trace: Trace, trial: int, steady: bool, progress: Progress) -> Iterator[Shading]:
    assert trace.measure is not None
    stream, (low, high) = trace.stream, visible_box(trace.stream)
    centres = cell_centres(low, high, _LINE_CELLS if len(low) == 1 else _PLANE_CELLS_A_SIDE)
    features = np.ascontiguousarray(stream.features_of(centres.reshape(-1, len(low))))
    predictor = trace.experiment.predictor
    bag = trace.measure.bag(stream.examples, trace.timetable.members(trial - 1), predictor.by_label, progress)
    sigma, tau = float(stream.examples.sigma[trial - 1]), float(trace.tau[trial - 1])
    if steady:  # Each trial's own σ and τ would make the borders flicker.
        sigma, tau = 0.5, 0.0 if predictor.deterministic else 0.5
    p_values = bag.p_values(features, sigma, tau, progress)
    likeliest = p_values.argmax(axis=1)
    _, largest, second = summarise(p_values, likeliest)
    predictability = bag.predictability(features, sigma, progress) if len(low) == 1 else None
    grid = centres.shape[:-1]
    yield Shading(
        trial, low, high, likeliest.reshape(grid), largest.reshape(grid), second.reshape(grid), predictability
    )
