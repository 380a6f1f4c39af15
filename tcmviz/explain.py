"""The arithmetic behind one p-value, found by rebuilding the trial's bag."""

from dataclasses import dataclass

import numpy as np

from tcmviz.abbreviation import short_names
from tcmviz.arrays import Floats, Ints
from tcmviz.predictors.base import Bag, Working
from tcmviz.progress import Progress
from tcmviz.trace import Trace


@dataclass(frozen=True, eq=False)
class Explanation:
    trace: Trace
    trial: int
    probe: tuple[float, ...] | None
    """The imagined object, if it is not the trial's own that is explained."""
    candidate: int
    p_values: Floats
    """Of every label."""
    members: Ints
    working: Working
    changed: Ints
    """Places in `members` whose score the new example changes, the largest change first."""
    ranked: Floats
    """The scores that the new one is compared with, its own included, from the strangest down."""
    stranger: int
    tied: int
    tau: float

    @property
    def p_value(self) -> float:
        """Rule (6), solved for δ."""
        return (self.stranger + (1 - self.tau) * self.tied) / len(self.ranked)

    @property
    def candidate_name(self) -> str:
        return short_names(self.trace.label_names, 16)[self.candidate]

    @property
    def votes(self) -> Ints:
        """How many of the new object's neighbours have each label."""
        labels = self.trace.stream.labels[self.working.neighbours]
        return np.bincount(labels, minlength=len(self.trace.label_names))


def bag_at(trace: Trace, trial: int, progress: Progress) -> Bag:
    """The examples whose labels are known when a trial, counted from 1, starts."""
    assert trace.measure is not None
    members = trace.timetable.members(trial - 1)
    return trace.measure.bag(trace.stream.examples, members, trace.experiment.predictor.by_label, progress)


def explain(
    trace: Trace,
    trial: int,
    bag: Bag,
    progress: Progress,
    *,
    candidate: int | None = None,
    probe: tuple[float, ...] | None = None,
) -> Explanation:
    """`bag` is `bag_at` the trial. A probe borrows the trial's σ and τ.

    The candidate is by default the true label or, for a probe, the likeliest.
    """
    stream, index = trace.stream, trial - 1
    sigma, tau = float(stream.examples.sigma[index]), float(trace.tau[index])
    if probe is None:
        features, p_values = stream.examples.objects[index], trace.p_values[index]
    else:
        features = stream.features_of(np.array(probe))
        p_values = bag.p_values(features[None, :], sigma, tau, progress)[0]
    if candidate is None:
        candidate = int(stream.labels[index] if probe is None else p_values.argmax())
    working = bag.working(features, sigma, candidate)
    rivals = working.after
    if trace.experiment.predictor.by_label:
        rivals = rivals[stream.labels[bag.members] == candidate]
    ranked = np.sort(np.append(rivals, working.score))[::-1]
    changed = np.flatnonzero(working.before != working.after)
    changed = changed[np.argsort(-np.abs(working.after[changed] - working.before[changed]), kind="stable")]
    stranger, tied = int((ranked > working.score).sum()), int((ranked == working.score).sum())
    return Explanation(
        trace, trial, probe, candidate, p_values, bag.members, working, changed, ranked, stranger, tied, tau
    )
