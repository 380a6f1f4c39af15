"""What the predictor would say anywhere on the line or in the plane, worked out in the background."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from tcmviz.analysis.placement import Grid, placement_of
from tcmviz.engine.explain import bag_at
from tcmviz.engine.replay import summarise
from tcmviz.engine.trace import Trace
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.following import follow
from tcmviz.workbench.view import View

_FRESH_OBJECTS = 1_000
_STEADY = 0.5
_FINE_CELLS_A_SIDE = 120
_SECONDS = 8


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
