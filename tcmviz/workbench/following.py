"""Background work that follows the playhead: the explanation of a region, and the shading behind the
examples.

Each result may trail the playhead a little. Panels call these functions on every frame, and get None until
there is something to show.
"""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np

from tcmviz.analysis.placement import Grid, placement_of
from tcmviz.engine.cost import seconds_a_trial
from tcmviz.engine.explain import BagKeeper, Explanation, explain
from tcmviz.engine.online import summarise
from tcmviz.engine.trace import Trace
from tcmviz.experiment import Experiment
from tcmviz.predictors.measure import Probes
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.playback import Phase
from tcmviz.workbench.view import View
from tcmviz.workbench.worker import LatestJobWorker

Value = TypeVar("Value")

_SECONDS_BETWEEN_WHEN_FAST = 0.15
_PATIENCE_SECONDS = 0.5
_FRESH_OBJECTS = 1_000
_STEADY = 0.5
"""The σ and τ that are used where each trial's own would make the picture flicker."""
_FINE_CELLS_A_SIDE = 120
_SHADING_SECONDS = 8


def follow(
    bench: Workbench, name: str, view: View, job: Callable[[Progress], Value], also: Hashable = None
) -> Value | None:
    """Ask the worker called `name` for `job`, and return the newest result that is fit to show.

    The job runs again when the experiment, the playhead or `also` changes. It must not depend on δ.
    """
    if not view.trial:
        return None
    worker, experiment = bench.worker(name, of_run=True), view.experiment
    rested = not worker.busy and worker.seconds_since_request > _SECONDS_BETWEEN_WHEN_FAST
    if rested or not view.playing_fast:
        stuck = worker.seconds_since_request > _PATIENCE_SECONDS
        worker.request((experiment, view.trial, also), lambda progress: [job(progress)], interrupt=stuck)
    if worker.outcome is None:
        return None
    done_for, value = worker.outcome.key[0], worker.outcome.value
    is_usable = done_for == experiment or (worker.busy and may_stand_in(done_for, experiment, worker))
    return cast(Value, value) if is_usable else None


def may_stand_in(done_for: Experiment, wanted: Experiment, worker: LatestJobWorker[Any, Any]) -> bool:
    """Say whether a result for another experiment may stay on screen while `worker` makes the wanted one.

    While a slider is dragged, a moment's delay looks better than a flicker. Other data must not linger.
    """
    old, new = done_for.source.facts, wanted.source.facts
    return old == new and old.labels == new.labels and worker.seconds_since_request < _PATIENCE_SECONDS


def _new_bag_keeper(bench: Workbench) -> BagKeeper:
    return BagKeeper()


def _bag_keeper(bench: Workbench) -> BagKeeper:
    """Return the workbench's one keeper of bags, which the explanation and the shading share."""
    return bench.part(_new_bag_keeper, of_run=True)


def is_withheld(view: View) -> bool:
    """Say whether the trial still hides its true label or p-values, which an explanation would give away."""
    return view.phase < Phase.TRUE_LABEL


def current_explanation(bench: Workbench, view: View) -> Explanation | None:
    """Return the explanation of the region that `view.focus` asks about."""
    if is_withheld(view):
        return None
    trace, trial, focus, bags = view.trace, view.trial, view.focus, _bag_keeper(bench)
    if focus.probe is not None and len(focus.probe) != len(trace.stream.feature_names):
        return None  # The probe is meant for data that is not on screen yet.

    def job(progress: Progress) -> Explanation:
        bag = bags.at(trace, trial, progress)
        is_label = focus.candidate is not None and focus.candidate < len(trace.label_names)
        return explain(
            trace, trial, bag, progress, candidate=focus.candidate if is_label else None, probe=focus.probe
        )

    return follow(bench, "why", view, job, focus)


@dataclass(frozen=True, eq=False)
class Shading:
    """What the predictor says in each cell of a grid: the likeliest label, and the two largest p-values."""

    trial: int
    grid: Grid
    likeliest: Ints
    largest_p: Floats
    second_p: Floats
    p_values: Floats
    """Every label's p-value, in a row for each object that was asked about."""
    rows: Ints
    """Each cell's row of `p_values`."""


def current_shading(bench: Workbench, view: View, grid: Grid) -> Shading | None:
    job = partial(_shade, _bag_keeper(bench), view.trace, view.trial, grid, view.playing_fast)
    found = follow(bench, "shading", view, job, (grid, view.playing_fast))
    # A table that is read again with other choices can have the same facts and other labels.
    return found if found and found.p_values.shape[1] == len(view.trace.label_names) else None


def predictability_over(bench: Workbench, view: View, grid: Grid) -> tuple[Grid, Floats] | None:
    """Return a grid, briefly an earlier one, and the vote's predictability (9) in its cells."""
    if not view.experiment.predictor.estimates_predictability:
        return None
    bags = _bag_keeper(bench)
    found = follow(
        bench,
        "predictability",
        view,
        lambda progress: (grid, _predictability(bags, view, grid.centres(), progress)),
        grid,
    )
    return (
        (found[0], found[1])
        if found and found[1] is not None and len(found[0].low) == len(grid.low)
        else None
    )


def predictability_sample(bench: Workbench, view: View) -> Floats | None:
    """Return the empirical predictability of fresh objects from the true distribution, which estimates F."""
    distribution = view.distribution
    if not view.experiment.predictor.estimates_predictability or distribution is None:
        return None
    bags = _bag_keeper(bench)

    def job(progress: Progress) -> Floats | None:
        return _predictability(
            bags, view, distribution.sample(_FRESH_OBJECTS, view.experiment.seed + 1).objects, progress
        )

    return follow(bench, "predictability-sample", view, job)


def _features(trace: Trace, objects: Floats) -> Floats:
    return np.ascontiguousarray(trace.stream.features_of(objects.reshape(-1, objects.shape[-1])))


def _shade(
    bags: BagKeeper, trace: Trace, trial: int, grid: Grid, steady: bool, progress: Progress
) -> Shading:
    centres = grid.centres(None if steady or len(grid.low) == 1 else _FINE_CELLS_A_SIDE)
    shape, features = centres.shape[:-1], centres.shape[-1]
    # A slow measure is asked about only one cell in each block of cells, to keep within the time allowed.
    seconds = math.prod(shape) * seconds_a_trial(trace.experiment.predictor, features, trial)
    block = min(math.ceil((seconds / _SHADING_SECONDS) ** (1 / features)), min(shape))
    asked = placement_of(trace.stream).snapped(centres[(slice(block // 2, None, block),) * len(shape)])
    sigma, tau = float(trace.stream.examples.sigma[trial - 1]), float(trace.tau[trial - 1])
    if steady:  # Each trial's own σ and τ would make the borders flicker.
        sigma, tau = _STEADY, 0.0 if trace.experiment.predictor.deterministic else _STEADY
    groups = trace.stream.imagined_groups(trace.experiment, asked.reshape(-1, features), trial - 1)
    probes = Probes.alike(_features(trace, asked), sigma, tau)._replace(groups=groups)
    p_values = bags.at(trace, trial, progress).p_values(probes, progress)
    blocks = [np.minimum(np.arange(size) // block, asked.shape[axis] - 1) for axis, size in enumerate(shape)]
    cells, likeliest = np.ravel_multi_index(np.ix_(*blocks), asked.shape[:-1]), p_values.argmax(axis=1)
    _, largest, second = summarise(p_values, likeliest)
    return Shading(trial, grid, likeliest[cells], largest[cells], second[cells], p_values, np.asarray(cells))


def _predictability(bags: BagKeeper, view: View, objects: Floats, progress: Progress) -> Floats | None:
    bag = bags.at(view.trace, view.trial, progress)
    values = bag.predictability(_features(view.trace, objects), _STEADY, progress)
    return None if values is None else values.reshape(objects.shape[:-1])
