"""Background work that follows the playhead: it may trail a little, but never shows another run."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from tcmviz.analysis.placement import Grid, placement_of
from tcmviz.engine.explain import Explanation, bag_at, explain
from tcmviz.engine.replay import summarise
from tcmviz.engine.trace import Trace
from tcmviz.predictors.measure import Bag
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.playback import Phase
from tcmviz.workbench.view import View

Value = TypeVar("Value")

_SECONDS_BETWEEN_WHEN_FAST = 0.15
_PATIENCE_SECONDS = 0.5
_FRESH_OBJECTS = 1_000
_STEADY = 0.5
_FINE_CELLS_A_SIDE = 120
_SECONDS = 8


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


class _LatestBag:
    """Dragging a probe or choosing another candidate meets the same bag again."""

    def __init__(self, bench: Workbench) -> None:
        self._kept: tuple[object, Bag] | None = None

    def at(self, trace: Trace, trial: int, progress: Progress) -> Bag:
        key = (trace, int(trace.timetable.known[trial - 1]), trace.timetable.last_restart(trial - 1))
        if self._kept is None or self._kept[0] != key:
            self._kept = (key, bag_at(trace, trial, progress))
        return self._kept[1]


def is_withheld(view: View) -> bool:
    """An explanation would give away the p-values and the true label of a trial that still hides them."""
    return view.phase < Phase.TRUE_LABEL


def current_explanation(bench: Workbench, view: View) -> Explanation | None:
    if is_withheld(view):
        return None
    trace, trial, focus, latest = view.trace, view.trial, view.focus, bench.part(_LatestBag)
    if focus.probe is not None and len(focus.probe) != len(trace.stream.feature_names):
        return None  # The probe is meant for data that is not on screen yet.

    def job(progress: Progress) -> Explanation:
        bag = latest.at(trace, trial, progress)
        is_label = focus.candidate is not None and focus.candidate < len(trace.label_names)
        return explain(
            trace, trial, bag, progress, candidate=focus.candidate if is_label else None, probe=focus.probe
        )

    return follow(bench, "why", view, job, focus)


@dataclass(frozen=True, eq=False)
class Shading:
    trial: int
    grid: Grid
    likeliest: Ints
    largest_p: Floats
    second_p: Floats


def current_shading(bench: Workbench, view: View, grid: Grid) -> Shading | None:
    job = partial(_shade, view.trace, view.trial, grid, view.playing_fast)
    return follow(bench, "shading", view, job, (grid, view.playing_fast))


def predictability_over(bench: Workbench, view: View, grid: Grid) -> tuple[Grid, Floats] | None:
    """The vote's empirical predictability (9) in each cell, of this grid or for a moment of the last."""
    if not view.experiment.predictor.estimates_predictability:
        return None
    found = follow(
        bench,
        "predictability",
        view,
        lambda progress: (grid, _predictability(view, grid.centres(), progress)),
        grid,
    )
    return (
        (found[0], found[1])
        if found and found[1] is not None and len(found[0].low) == len(grid.low)
        else None
    )


def predictability_sample(bench: Workbench, view: View) -> Floats | None:
    """The same at fresh objects from the true distribution, which estimates F."""
    distribution = view.trace.stream.distribution
    if not view.experiment.predictor.estimates_predictability or distribution is None:
        return None

    def job(progress: Progress) -> Floats | None:
        return _predictability(
            view, distribution.sample(_FRESH_OBJECTS, view.experiment.seed + 1).objects, progress
        )

    return follow(bench, "predictability-sample", view, job)


def _features(trace: Trace, objects: Floats) -> Floats:
    return np.ascontiguousarray(trace.stream.features_of(objects.reshape(-1, objects.shape[-1])))


def _shade(trace: Trace, trial: int, grid: Grid, steady: bool, progress: Progress) -> Shading:
    centres = grid.centres(None if steady or len(grid.low) == 1 else _FINE_CELLS_A_SIDE)
    shape, features = centres.shape[:-1], centres.shape[-1]
    # A slow measure is asked about one cell of each block.
    seconds = math.prod(shape) * trace.experiment.predictor.seconds_a_trial(features, trial)
    block = min(math.ceil((seconds / _SECONDS) ** (1 / features)), min(shape))
    asked = placement_of(trace.stream).snapped(centres[(slice(block // 2, None, block),) * len(shape)])
    sigma, tau = float(trace.stream.examples.sigma[trial - 1]), float(trace.tau[trial - 1])
    if steady:  # Each trial's own σ and τ would make the borders flicker.
        sigma, tau = _STEADY, 0.0 if trace.experiment.predictor.deterministic else _STEADY
    p_values = bag_at(trace, trial, progress).p_values(_features(trace, asked), sigma, tau, progress)
    blocks = [np.minimum(np.arange(size) // block, asked.shape[axis] - 1) for axis, size in enumerate(shape)]
    cells, likeliest = np.ravel_multi_index(np.ix_(*blocks), asked.shape[:-1]), p_values.argmax(axis=1)
    _, largest, second = summarise(p_values, likeliest)
    return Shading(trial, grid, likeliest[cells], largest[cells], second[cells])


def _predictability(view: View, objects: Floats, progress: Progress) -> Floats | None:
    bag = bag_at(view.trace, view.trial, progress)
    values = bag.predictability(_features(view.trace, objects), _STEADY, progress)
    return None if values is None else values.reshape(objects.shape[:-1])
