"""The arithmetic behind one p-value, found by rebuilding the trial's bag."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tcmviz.data.sources import MAX_POINTS
from tcmviz.engine.regions import in_region
from tcmviz.engine.stream import Stream
from tcmviz.engine.trace import Trace
from tcmviz.predictors.base import Predictor
from tcmviz.predictors.breakdowns import ScoreBreakdown
from tcmviz.predictors.measure import NO_EXAMPLES, Bag, Categories, Examples, Measure, Probes
from tcmviz.support.arrays import Bools, Floats, Ints, read_only
from tcmviz.support.progress import Progress
from tcmviz.teachers.timetable import NEVER
from tcmviz.text.abbreviation import short_names

_FEWEST_TO_GROW = 3_000
"""A smaller bag is built from nothing about as quickly as it is grown."""
_STEPS_BACK = 100
"""How many labels the playhead can step back before a bag has to be built from nothing."""


@dataclass(frozen=True, eq=False)
class Explanation:
    """Everything that went into the p-value of one candidate label at one trial."""

    trace: Trace
    trial: int
    probe: tuple[float, ...] | None
    """An imagined object that is explained in place of the trial's own, if there is one."""
    candidate: int
    group: str
    """The name of the group within which the example is ranked. It is empty unless groups are calibrated."""
    p_values: Floats
    """The p-value of every label."""
    members: Ints
    """The examples in the bag."""
    is_rival: Bools
    """Which of `members` share the new example's category, and so are ranked with it."""
    breakdown: ScoreBreakdown
    changed: Ints
    """The places in `members` whose score the new example changes, with the largest change first."""
    ranked: Floats
    """The scores that the new one is compared with, its own included, from the strangest down."""
    stranger: int
    """How many of `ranked` are above the new score."""
    tied: int
    """How many of `ranked` equal the new score, which counts itself."""
    tau: float
    every_breakdown: tuple[ScoreBreakdown, ...]
    """The breakdown of each member and then of the new example, or nothing if the bag is large.

    The neighbours in these breakdowns are places in this tuple.
    """

    @property
    def p_value(self) -> float:
        """The candidate's p-value: the share of the scores that are stranger, with ties broken by τ."""
        return (self.stranger + (1 - self.tau) * self.tied) / len(self.ranked)

    @property
    def rivals(self) -> Floats:
        """The scores in `ranked`, without the new one."""
        return np.delete(self.ranked, self.stranger)

    def threshold(self, delta: float) -> float:
        """Return the score below which a label is in the region. There is one only with fixed scores."""
        return float(np.r_[-np.inf, self.rivals[::-1], np.inf][self.threshold_rank(delta)])

    def threshold_rank(self, delta: float) -> int:
        """Return the threshold's rank among `rivals`, from 1 for the smallest. It may lie past either end."""
        # The p-value that a new score would have just below each of the others, or above them all.
        p_values = (np.arange(len(self.ranked)) + (1 - self.tau)) / len(self.ranked)
        return int(in_region(p_values, delta).sum())

    @property
    def candidate_name(self) -> str:
        return short_names(self.trace.label_names, 16)[self.candidate]


def is_small_bag(trace: Trace, trial: int) -> bool:
    """Say whether a trial's bag is so small that every score in it is worth working out in full."""
    is_few = trace.timetable.remembered[max(trial - 1, 0)] < MAX_POINTS
    return bool(is_few) and not trace.experiment.predictor.has_fixed_scores


def _every_breakdown(measure: Measure, bag: Examples, progress: Progress) -> Iterator[ScoreBreakdown]:
    """Yield the breakdown of each example's score, by letting it meet the others as if it were new."""
    for place in range(len(bag)):
        others = measure.bag(bag, np.delete(np.arange(len(bag)), place), Categories.of(bag), progress)
        yield others.breakdown_of_example(bag, place, int(bag.labels[place]))


def bag_of(
    measure: Measure,
    predictor: Predictor,
    stream: Stream,
    categories: Categories,
    known: Ints,
    progress: Progress,
) -> Bag:
    """Build the bag that a run has once it has learned these examples. The earliest may train its model."""
    trained = max(predictor.fit_sizes(len(known)), default=0)
    measure = measure.trained_on(known[:trained], progress)
    return measure.bag(stream.examples, known[trained:], categories, progress)


def bag_at(trace: Trace, trial: int, progress: Progress) -> Bag:
    """Rebuild the bag that a trial, counted from 1, was ranked against."""
    assert trace.measure is not None
    known = trace.timetable.members(trial - 1)
    return bag_of(trace.measure, trace.experiment.predictor, trace.stream, trace.categories, known, progress)


class BagKeeper:
    """Gives the bags of nearby trials quickly, as a playhead steps through a run. Threads may share it.

    A bag can be grown but never shrunk. So this keeps a *base* bag from a little before the last trial that
    was asked about, and grows the bag of a trial on either side from that.
    """

    def __init__(self) -> None:
        self._latest: tuple[object, Bag] | None = None
        self._base: tuple[object, Bag] | None = None

    def at(self, trace: Trace, trial: int, progress: Progress) -> Bag:
        """Return what `bag_at` would."""
        timetable, index = trace.timetable, trial - 1
        key = trace, int(timetable.known[index]), timetable.last_restart(index)
        latest = self._latest
        if latest is None or latest[0] != key:
            bag = self._grown(trace, timetable.members(index), progress) or bag_at(trace, trial, progress)
            latest = self._latest = key, bag
        return latest[1]

    def _grown(self, trace: Trace, members: Ints, progress: Progress) -> Bag | None:
        """Grow the bag of these members from the base, which is first moved if need be."""
        examples, predictor = trace.stream.examples, trace.experiment.predictor
        if len(members) < _FEWEST_TO_GROW or not predictor.compares_all_pairs(examples.objects.shape[1]):
            return None
        assert trace.measure is not None
        made_for, base = self._base or (None, None)
        key, earlier, bag = trace.experiment, members[:-_STEPS_BACK], None
        if base and made_for == key and np.array_equal(base.members, members[:-1][: len(base.members)]):
            if len(members) - len(base.members) > 2 * _STEPS_BACK:
                base = base.grown(earlier, progress)
            bag = base and base.grown(members, progress)
        if not (base and bag):
            base = trace.measure.bag(examples, earlier, trace.categories, progress)
            bag = base.grown(members, progress)
        self._base = key, base
        return bag


def neighbours_at(trace: Trace, trial: int) -> Ints:
    """Return the examples on which the score of a trial's object rests. It is quick enough for a frame."""
    if not trial or trace.measure is None:
        return NO_EXAMPLES
    timetable, index = trace.timetable, trial - 1
    learned_at, first = timetable.learned_at, timetable.last_restart(index)
    if first:
        learned_at = np.append(np.full(first, NEVER), learned_at[first:])
    return trace.measure.neighbours(
        trace.stream.examples, learned_at, index, int(timetable.remembered[index]) + 1
    )


def explain(
    trace: Trace,
    trial: int,
    bag: Bag,
    progress: Progress,
    *,
    candidate: int | None = None,
    probe: tuple[float, ...] | None = None,
) -> Explanation:
    """Work out one p-value of a trial, counted from 1. `bag` is what `bag_at` returns for that trial.

    A `probe` is an imagined object that takes the place of the trial's own, with the same σ and τ. By default
    the candidate is the true label or, for a probe, the label with the largest p-value.
    """
    stream, index = trace.stream, trial - 1
    sigma, tau = float(stream.examples.sigma[index]), float(trace.tau[index])
    categories, group = trace.categories, trace.categories.groups[index]
    if probe is None:
        features, p_values = stream.examples.objects[index], trace.p_values[index]
    else:
        features = stream.features_of(np.array(probe))
        group = stream.imagined_groups(trace.experiment, np.array([probe]), index)[0]
        p_values = bag.p_values(Probes.alike(features[None, :], sigma, tau, group), progress)[0]
    if candidate is None:
        candidate = int(stream.labels[index] if probe is None else p_values.argmax())
    if probe is None:
        breakdown = bag.breakdown_of_example(stream.examples, index, candidate)
    else:
        breakdown = bag.breakdown(features, sigma, candidate)
    is_rival = categories.of_members(stream.examples, bag.members) == categories.table[group, candidate]
    stranger = int((breakdown.after[is_rival] > breakdown.score).sum())
    tied = int((breakdown.after[is_rival] == breakdown.score).sum()) + 1
    breakdown = breakdown.as_shown()
    ranked = np.sort(np.append(breakdown.after[is_rival], breakdown.score))[::-1]
    changed = np.flatnonzero(breakdown.before != breakdown.after)
    changed = changed[
        np.argsort(-np.abs(breakdown.after[changed] - breakdown.before[changed]), kind="stable")
    ]
    every: tuple[ScoreBreakdown, ...] = ()
    if trace.measure and is_small_bag(trace, trial):
        known = stream.examples
        small = Examples(
            read_only(np.vstack([known.objects[bag.members], features])),
            read_only(np.append(known.labels[bag.members], candidate)),
            read_only(np.append(known.sigma[bag.members], sigma)),
            known.label_count,
        )
        every = tuple(_every_breakdown(trace.measure, small, progress))
    counts = ranked, stranger, tied, tau
    groups = stream.calibrated_groups(trace.experiment)
    asked = trace, trial, probe, candidate, groups.names[group] if groups else ""
    return Explanation(*asked, p_values, bag.members, is_rival, breakdown, changed, *counts, every)
