"""The arithmetic behind one p-value, found by rebuilding the trial's bag."""

from dataclasses import dataclass

import numpy as np

from tcmviz.engine.trace import Trace
from tcmviz.predictors.measure import Bag, ScoreBreakdown
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress
from tcmviz.text.abbreviation import short_names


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
    breakdown: ScoreBreakdown
    changed: Ints
    """Places in `members` whose score the new example changes, the largest change first."""
    ranked: Floats
    """The scores that the new one is compared with, its own included, from the strangest down."""
    stranger: int
    tied: int
    tau: float

    @property
    def p_value(self) -> float:
        """Vovk's rule (6), solved for δ."""
        return (self.stranger + (1 - self.tau) * self.tied) / len(self.ranked)

    @property
    def candidate_name(self) -> str:
        return short_names(self.trace.label_names, 16)[self.candidate]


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
    breakdown = bag.breakdown(features, sigma, candidate)
    rivals = breakdown.after
    if trace.experiment.predictor.by_label:
        rivals = rivals[stream.labels[bag.members] == candidate]
    ranked = np.sort(np.append(rivals, breakdown.score))[::-1]
    changed = np.flatnonzero(breakdown.before != breakdown.after)
    changed = changed[
        np.argsort(-np.abs(breakdown.after[changed] - breakdown.before[changed]), kind="stable")
    ]
    stranger, tied = int((ranked > breakdown.score).sum()), int((ranked == breakdown.score).sum())
    return Explanation(
        trace, trial, probe, candidate, p_values, bag.members, breakdown, changed, ranked, stranger, tied, tau
    )
