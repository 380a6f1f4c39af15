"""What a model claims by itself, set against what happened: its accuracy, reliability and naive sets.

The *naive set* is the model's own answer to δ: its likeliest labels, until their probabilities reach 1 − δ.
It promises nothing unless those probabilities are true. `claims_of` is the way in.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from tcmviz.analysis.band import rate_interval
from tcmviz.analysis.counts import LEVELS, RunningHistogram
from tcmviz.engine.trace import Trace
from tcmviz.experiment import Experiment
from tcmviz.support.arrays import Bools, Floats, Ints, SmallInt
from tcmviz.support.progress import Progress

if TYPE_CHECKING:
    from tcmviz.predictors.fixed.measure import FixedScores

ECE_BINS = 15
DIAGRAM_BINS = 10
_DRAWS = 899
_CELLS_AT_ONCE = 100_000
# Probabilities that sum to exactly 1 − δ on paper must do so here too, even if saved in single precision.
_ROUNDING = 1e-7
# A probability of 0 would make the log loss infinite. scikit-learn clips it at the same number.
_LEAST_PROBABILITY = np.finfo(float).eps


def has_claims(experiment: Experiment) -> bool:
    """Say whether the predictor scores examples by the probabilities of a given or a fitted model."""
    return experiment.predictor.has_fixed_scores and not experiment.predictor.knows_distribution


class Gap(NamedTuple):
    """The calibration error (ECE), beside what it would be if the labels followed the probabilities."""

    ece: float
    by_chance: float
    """The mean ECE of such labels. Even a model whose probabilities are true has a gap."""
    p_value: float
    """The chance that such labels give an ECE at least as large."""


def gap_of(claimed: Floats, happened: Bools) -> Gap:
    """Measure the ECE of probabilities in rising order, over bins of equally many, and judge it.

    Equal probabilities share a bin, so that the order of the rows cannot matter. Each bin's count is drawn as
    a binomial, which varies at least as much as it would with the rows drawn singly (Hoeffding 1956).
    """
    size, longer = divmod(len(claimed), ECE_BINS)
    starts = size * np.arange(ECE_BINS) + np.minimum(np.arange(ECE_BINS), longer)
    starts = np.unique(np.searchsorted(claimed, claimed[starts[starts < len(claimed)]]))
    sizes, expected = np.diff(starts, append=len(claimed)), np.add.reduceat(claimed, starts)
    ece = np.abs(np.add.reduceat(happened, starts, dtype=np.int64) - expected).sum() / len(claimed)
    # The seed is fixed, so that the same rows always get the same verdict.
    drawn = np.random.default_rng(0).binomial(sizes, (expected / sizes).clip(0, 1), (_DRAWS, len(sizes)))
    by_chance = np.abs(drawn - expected).sum(axis=1) / len(claimed)
    as_large = int(np.count_nonzero(by_chance >= ece - _ROUNDING))
    return Gap(float(ece), float(by_chance.mean()), (1 + as_large) / (1 + _DRAWS))


@dataclass(frozen=True, eq=False)
class Reliability:
    """The bins of a reliability diagram. They are equally wide, and only those with trials are kept."""

    left: Floats
    width: float
    trials: Ints
    claimed: Floats
    """The mean probability in each bin."""
    happened: Ints
    """The number of each bin's trials on which the label was the true one."""

    @property
    def observed(self) -> Floats:
        return self.happened / self.trials

    @property
    def interval(self) -> tuple[Floats, Floats]:
        """Wilson's 95% interval for each of `observed`."""
        return rate_interval(self.happened, self.trials, 1)


@dataclass(frozen=True)
class ModelFigures:
    """The usual figures of merit. `tcmviz run --json` prints them as `model`."""

    trials: int
    accuracy: float
    mean_confidence: float
    """The mean probability of the likeliest label."""
    ece: float
    ece_by_chance: float
    brier: float
    """The mean of Σ (π(y) − [y is true])², summed over all labels even if there are only two."""
    log_loss: float


class SetFigures(NamedTuple):
    errors: int
    mean_size: float


def _limits_of(probabilities: Floats) -> NDArray[np.float32]:
    """Return the limits of each row's labels, from the likeliest down.

    A label is in the naive set at every δ below its limit, just as in a region below its p-value.
    """
    falling, likelier = np.sort(probabilities, axis=1)[:, ::-1], np.zeros(probabilities.shape)
    np.cumsum(falling[:, :-1], axis=1, out=likelier[:, 1:])
    if (ties := falling[:, 1:] == falling[:, :-1]).any():  # Equally likely labels go in or out together.
        likelier[:, 1:][ties] = 0
        np.maximum.accumulate(likelier, axis=1, out=likelier)
    return (1 - _ROUNDING - likelier).astype(np.float32)


class Claims:
    """A model's probabilities at the trials of a run, each as it was before that trial's label was learned.

    The methods take the playhead, `trial`, and answer for the claims made up to it. Unless they return a
    count, there must be at least one.
    """

    def __init__(self, trace: Trace, trials: Ints, probabilities: Floats) -> None:
        self.trace = trace
        self.trials = trials
        """The trials, counted from 0, that had a model. Each array below has an entry for each of them."""
        self.probabilities, self.labels = probabilities, trace.labels[trials]
        count = len(trials)
        self.predicted: Ints = np.empty(count, np.int64)
        """The likeliest label, whose probability is `confidence`."""
        self.confidence, self.of_truth, self._squares = np.empty((3, count))
        self._limits: NDArray[np.float32] | None = None
        """Every label's limit, once the curves have needed them. They make a new δ quick, but are large."""
        self._true_limits = np.empty(count, np.float32)
        step = 1 + _CELLS_AT_ONCE // probabilities.shape[1]
        self._blocks = [slice(start, start + step) for start in range(0, count, step)]
        """The rows, so few at a time that scratch copies stay small."""
        for rows in self._blocks:
            self._read(rows)
        self.is_right: Bools = self.predicted == self.labels
        self._orders: dict[int | None, Ints] = {}
        self._gaps: dict[int | None, tuple[int, Gap]] = {}
        self._sizes: tuple[float, Ints] | None = None

    def _read(self, rows: slice) -> None:
        shares = self.probabilities[rows]
        lines = np.arange(len(shares))
        self.predicted[rows] = shares.argmax(axis=1)
        self.confidence[rows] = shares[lines, self.predicted[rows]]
        own = self.of_truth[rows] = shares[lines, self.labels[rows]]
        self._squares[rows] = np.einsum("ij,ij->i", shares, shares)
        self._true_limits[rows] = _limits_of(shares)[lines, np.count_nonzero(shares > own[:, None], axis=1)]

    def prepare(self) -> None:
        """Do now, on a background thread, what the first frame would otherwise wait for."""
        _ = self.naive_curves, self.conformal_curves, self._order(None)

    def count(self, trial: int) -> int:
        """Return how many of the first `trial` trials had a model."""
        return int(np.searchsorted(self.trials, trial))

    def figures(self, trial: int) -> ModelFigures:
        count, gap = self.count(trial), self.gap(trial)
        own = self.of_truth[:count]
        return ModelFigures(
            count,
            float(self.is_right[:count].mean()),
            float(self.confidence[:count].mean()),
            gap.ece,
            gap.by_chance,
            float(self._squares[:count].mean() - 2 * own.mean() + 1),
            abs(float(np.log(own.clip(_LEAST_PROBABILITY, 1)).mean())),
        )

    def _about(self, label: int | None) -> tuple[Floats, Bools]:
        """Return the probabilities of a label, or else of the likeliest, and whether it was the true one."""
        if label is None:
            return self.confidence, self.is_right
        return self.probabilities[:, label], self.labels == label

    def _order(self, label: int | None) -> Ints:
        """Return the places of all the claims about a label, from the least probability to the largest."""
        if label not in self._orders:
            self._orders[label] = np.argsort(self._about(label)[0])
        return self._orders[label]

    def gap(self, trial: int, label: int | None = None) -> Gap:
        """Return the calibration error for one label, or else for the likeliest."""
        count = self.count(trial)
        if label not in self._gaps or self._gaps[label][0] != count:
            claimed, happened = self._about(label)
            order = self._order(label)[self._order(label) < count]
            self._gaps[label] = count, gap_of(claimed[order], happened[order])
        return self._gaps[label][1]

    def least_claim(self, label: int | None) -> float:
        """Return where a diagram starts. The likelier of two labels never has less than a half."""
        return 0.5 if label is None and self.probabilities.shape[1] == 2 else 0.0

    def reliability(self, trial: int, label: int | None = None) -> Reliability:
        """Return the reliability diagram of one label, or else of the likeliest."""
        claimed, happened = (each[: self.count(trial)] for each in self._about(label))
        least = self.least_claim(label)
        width = (1 - least) / DIAGRAM_BINS
        bins = ((claimed - least + _ROUNDING) / width).astype(np.int64).clip(0, DIAGRAM_BINS - 1)
        sizes, sums, hits = (np.bincount(bins, weights) for weights in (None, claimed, happened))
        seen = np.flatnonzero(sizes)
        means = sums[seen] / sizes[seen]
        return Reliability(least + width * seen, width, sizes[seen], means, hits[seen].astype(np.int64))

    def mistakes(self, trial: int) -> Ints:
        """Return the places in the arrays at which the likeliest label was wrong, most confident first."""
        return self._mistakes[self._mistakes < self.count(trial)]

    @cached_property
    def _mistakes(self) -> Ints:
        wrong = np.flatnonzero(~self.is_right)
        return wrong[np.lexsort((self.of_truth[wrong], -self.confidence[wrong]))]

    def naive_errors(self, delta: float) -> Bools:
        """Say whether each naive set misses the true label."""
        return self._true_limits <= delta

    def naive_sizes(self, delta: float) -> Ints:
        """Return the number of labels in each naive set."""
        if self._sizes is None or self._sizes[0] != delta:
            parts = (
                [self._limits]
                if self._limits is not None
                else (_limits_of(self.probabilities[rows]) for rows in self._blocks)
            )
            sizes = [np.einsum("ij->i", (each > delta).view(np.uint8), dtype=SmallInt) for each in parts]
            self._sizes = delta, np.concatenate(sizes)
        return self._sizes[1]

    def naive_sets(self, delta: float, trial: int) -> SetFigures:
        count = self.count(trial)
        return SetFigures(
            int(self.naive_errors(delta)[:count].sum()), float(self.naive_sizes(delta)[:count].mean())
        )

    def regions(self, delta: float, trial: int, sizes: Ints) -> SetFigures:
        """Return the same figures for the conformal regions on the same trials, given all their sizes."""
        trials = self.trials[: self.count(trial)]
        return SetFigures(int(self.trace.errors(delta)[trials].sum()), float(sizes[trials].mean()))

    @cached_property
    def naive_curves(self) -> "SetCurves":
        limits = np.empty(self.probabilities.shape, np.float32)
        for rows in self._blocks:
            limits[rows] = _limits_of(self.probabilities[rows])
        self._limits = limits
        return SetCurves(self._true_limits, limits)

    @cached_property
    def conformal_curves(self) -> "SetCurves":
        rows = slice(None) if len(self.trials) == len(self.trace) else self.trials
        return SetCurves(self.trace.true_p[rows], self.trace.p_values[rows])


class SetCurves:
    """The errors and the mean size of some sets at each of `LEVELS`, over any number of the first sets.

    A label is in its set at every δ below its limit. `limits` has a row for each set.
    """

    def __init__(self, true_limits: NDArray[np.floating], limits: NDArray[np.floating]) -> None:
        self._label_count = limits.shape[1]
        self._true, self._all = (
            RunningHistogram(each.ravel(), len(LEVELS), bins_of=self._bins) for each in (true_limits, limits)
        )

    @staticmethod
    def _bins(limits: NDArray[np.floating]) -> Ints:
        steps = len(LEVELS) - 1
        return np.asarray(np.ceil(np.sqrt(limits.clip(0, 1)) * steps), np.int64)  # `LEVELS` are squares.

    def error_rates(self, count: int) -> Floats:
        return np.asarray(np.cumsum(self._true.upto(count)) / count)

    def mean_sizes(self, count: int) -> Floats:
        return np.asarray(self._label_count - np.cumsum(self._all.upto(count * self._label_count)) / count)


def claims_of(trace: Trace) -> Claims | None:
    """Return the claims of a run's model, or None if no trial has had one.

    A fitted model answers only for the trials between its own fit and the next, so never for a row that it
    has learned. The run has made those fits and predictions already, and they are not made again.
    """
    if not (has_claims(trace.experiment) and len(trace)):
        return None
    measure, timetable = cast("FixedScores", trace.measure), trace.timetable
    examples = trace.stream.examples
    if measure.fit is None:
        return Claims(trace, np.arange(len(trace)), measure.model.of_examples(examples, slice(0, len(trace))))
    trials, probabilities = [], []
    for start, stop in pairwise([*(each for each in timetable.emptied if each < len(trace)), len(trace)]):
        if trained := timetable.remembered[start] - timetable.bag_sizes[start]:
            model = measure.fit(timetable.members(start)[:trained], Progress())
            trials.append(np.arange(start, stop))
            probabilities.append(model.of_examples(examples, slice(start, stop)))
    return Claims(trace, np.concatenate(trials), np.concatenate(probabilities)) if trials else None
