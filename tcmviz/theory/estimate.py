"""Success curves for data whose distribution is unknown: what a reference classifier achieves on it.

Each candidate scores every example without having seen its label. The one that leaves the fewest mistakes
among its confident predictions is the reference. A TCM may beat the result.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.blas import one_blas_thread
from tcmviz.support.limits import MAX_LABELS
from tcmviz.support.progress import Progress
from tcmviz.theory.classifiers import held_out_scores, ranks_of
from tcmviz.theory.success import SuccessCurves

MAX_EXAMPLES = 10_000
# Examples × features: wide data gets a smaller sample, and so takes about as long as narrow data.
_MAX_CELLS = 20_000_000
_MISSES_EACH_SIDE = 0.05


def estimate_success(
    objects: Floats, labels: Ints, label_count: int, progress: Progress, *, images: bool = False
) -> SuccessCurves:
    """Equations (12) to (14) with a classifier's confidence for f and its actual mistakes for 1 − f.

    The columns' units and the order of rows change nothing. Nor does the order of columns, unless two of them
    pair the same ranks with the same labels. At most `MAX_EXAMPLES` examples are used.
    """

    def report() -> None:
        progress.report("Estimating the success curve")

    rows, columns = _sample(objects, labels, report)
    present, labels = np.unique(labels[rows], return_inverse=True)
    if len(present) == 1:
        reference = _Ranking(np.array([len(rows)], dtype=np.float64), np.zeros(1))
    else:
        # BLAS threads that compete with the window for cores are several times slower than one alone.
        with one_blas_thread():
            candidates = held_out_scores(objects[np.ix_(rows, columns)], labels, images, report)
            reference = min((_Ranking.of(scores, labels) for scores in candidates), key=_Ranking.area)
    predictability = reference.predictability(lowest=1 / label_count)
    curves = SuccessCurves.from_ranking(predictability, reference.error_rates, reference.sizes, exact=False)
    return replace(curves, interval=_interval(curves, len(rows), len(present), label_count))


def _interval(
    curves: SuccessCurves, rows: int, labels_present: int, label_count: int
) -> tuple[SuccessCurves, SuccessCurves]:
    """Clopper and Pearson's limits on each T(B), with the lower one reduced to allow for bias."""
    from scipy.special import betaincinv

    wrong = np.round(curves.tail * rows)
    low = np.where(wrong > 0, betaincinv(wrong.clip(1), rows - wrong + 1, _MISSES_EACH_SIDE), 0)
    high = betaincinv(wrong + 1, (rows - wrong).clip(1), 1 - _MISSES_EACH_SIDE)
    # A classifier's excess error shrinks with its rows per label. This rate is empirical, not a bound.
    low *= 1 - np.sqrt(labels_present / rows)
    # The likeliest label is never wrong more often than a guess.
    guessing = (1 - curves.mass) * (1 - 1 / label_count)
    high = np.maximum(np.minimum(high, guessing), curves.tail)
    return replace(curves, tail=low), replace(curves, tail=high)


@dataclass(frozen=True, eq=False)
class _Ranking:
    """Groups of examples predicted with equal confidence, the least confident first."""

    sizes: Floats
    error_rates: Floats

    @classmethod
    def of(cls, scores: Floats, labels: Ints) -> Self:
        """Confidence is the lead of the best label's score over the next."""
        second, best = np.partition(scores, -2, axis=1)[:, -2:].T
        _, group, sizes = np.unique(best - second, return_inverse=True, return_counts=True)
        return cls(sizes.astype(np.float64), np.bincount(group, scores.argmax(axis=1) != labels) / sizes)

    def area(self) -> float:
        """In proportion to the area under T, and so under S: each mistake counts by its rank."""
        return float((self.error_rates * self.sizes) @ (np.cumsum(self.sizes) - self.sizes / 2))

    def predictability(self, lowest: float) -> Floats:
        """Confidence as a probability of being right, so that F has its usual scale. Strictly rising."""
        from scipy.optimize import isotonic_regression

        accuracy = isotonic_regression(1 - self.error_rates, weights=self.sizes).x.clip(lowest, 1)
        keep_order = 1e-9
        return np.asarray((1 - keep_order) * accuracy + keep_order * np.linspace(lowest, 1, len(accuracy)))


def _sample(objects: Floats, labels: Ints, report: Callable[[], None]) -> tuple[Ints, Ints]:
    """A random sample of rows, and an order of columns, decided only by labels and ranks within columns."""
    rows, features = objects.shape
    fingerprints = _hashed(labels)
    column_with_key: dict[int, int] = {}
    for index, column in enumerate(objects.T):
        report()
        ranks = ranks_of(column)
        key = int(_hashed(ranks * MAX_LABELS + labels).sum()) // 4
        while key in column_with_key:
            key += 1
        column_with_key[key] = index
        fingerprints += _hashed(ranks + key)
    size = min(rows, MAX_EXAMPLES, _MAX_CELLS // features)
    chosen = np.argsort(fingerprints)[np.random.default_rng(0).choice(rows, size, replace=False)]
    return chosen, np.array([column_with_key[key] for key in sorted(column_with_key)])


def _hashed(numbers: Ints) -> NDArray[np.uint64]:
    bits = numbers.astype(np.uint64)
    for multiplier in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        bits *= np.uint64(multiplier)
        bits ^= bits >> np.uint64(31)
    return bits
