"""The success curves of an experiment's data: exact where P(y | x) is known, and otherwise estimated.

An estimate ranks the examples by a classifier's confidence, and counts that classifier's actual mistakes. If
the data is a model's probabilities, the classifier is that model. Otherwise it is the *reference classifier*:
the candidate in `classifiers.py` that makes the fewest confident mistakes. A TCM may beat an estimate.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tcmviz.data.loading import load
from tcmviz.data.shifts import ShiftKind, shifted
from tcmviz.data.sources import Known, distribution_of
from tcmviz.experiment import Experiment
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.cache import Cache
from tcmviz.support.limits import MAX_LABELS
from tcmviz.support.progress import Progress
from tcmviz.theory.success import SuccessCurves

MAX_EXAMPLES = 10_000
# This limits examples × features, so that wide data takes about as long as narrow data.
_MAX_CELLS = 20_000_000
_MISSES_EACH_SIDE = 0.05
_STEPS_OF_A_MODEL = 1000

_found: Cache[Hashable, SuccessCurves] = Cache(24 * 2**20, lambda curves: 5 * curves.mass.nbytes)


def optimum_key(experiment: Experiment, trial: int | None = None) -> Hashable:
    """Return a value that is equal for experiments with the same curves at this trial, or at the last."""
    return experiment.source, _shift_in_force(experiment, trial)


def _shift_in_force(experiment: Experiment, trial: int | None) -> tuple[ShiftKind, float] | None:
    """Return the kind and the stage of a shift that has changed the exact curves. An offset never does."""
    shift = experiment.shift
    if not shift or shift.kind == "objects" or not isinstance(experiment.source, Known):
        return None
    stage = shift.stage(experiment.length if trial is None else trial)
    return (shift.kind, stage) if stage else None


def estimated_from(experiment: Experiment) -> str:
    """Name what the curves rest on when they are not exact, in words that can follow "estimates from"."""
    is_of_a_model = experiment.source.facts.model_outputs
    return "the model's own confidence" if is_of_a_model else "a reference classifier"


def success_curves(experiment: Experiment, progress: Progress, trial: int | None = None) -> SuccessCurves:
    """Return the curves in force at this trial, or at the last. Those of a table ignore any shift."""
    return _found.get_or_make(optimum_key(experiment, trial), lambda: _compute(experiment, trial, progress))


def _compute(experiment: Experiment, trial: int | None, progress: Progress) -> SuccessCurves:
    if isinstance(experiment.source, Known):
        base, shift = distribution_of(experiment.source), _shift_in_force(experiment, trial)
        return SuccessCurves.of(shifted(base, *shift) if shift else base)
    dataset = load(experiment.source, progress)
    if (known := dataset.predictability) is not None:
        return SuccessCurves.from_ranking(known, 1 - known, np.ones(len(known)), exact=True)
    if dataset.model_outputs:
        return success_of_model(dataset.objects, dataset.labels)
    images = dataset.image_side is not None
    return estimate_success(
        dataset.objects, dataset.labels, len(dataset.label_names), progress, images=images
    )


def success_of_model(probabilities: Floats, labels: Ints) -> SuccessCurves:
    """Estimate the curves that a trained model attains, from its probabilities for held-out examples."""
    rows, label_count = probabilities.shape
    likeliest = probabilities.argmax(axis=1)
    # The other labels' total tells apart examples whose largest probability has been rounded to 1.
    doubt = probabilities.sum(axis=1, where=np.arange(label_count) != likeliest[:, None])
    more_doubtful = np.searchsorted(np.sort(-doubt), -doubt)
    _, step, sizes = np.unique(
        more_doubtful * _STEPS_OF_A_MODEL // rows, return_inverse=True, return_counts=True
    )
    mistakes = np.bincount(step, likeliest != labels)
    curves = SuccessCurves(
        predictability=1 - np.bincount(step, doubt) / sizes,
        mass=np.append(0, sizes.cumsum()) / rows,
        tail=np.append(mistakes[::-1].cumsum()[::-1], 0) / rows,
        exact=False,
    )
    return _with_interval(curves, rows, label_count, excess=0)


def estimate_success(
    objects: Floats, labels: Ints, label_count: int, progress: Progress, *, images: bool = False
) -> SuccessCurves:
    """Estimate the curves from the reference classifier, on at most `MAX_EXAMPLES` examples.

    The columns' units and the order of rows change nothing. Nor does the order of columns, unless two of them
    pair the same ranks with the same labels.
    """
    from tcmviz.support.blas import one_blas_thread
    from tcmviz.theory.classifiers import held_out_scores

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
    # A classifier's excess error shrinks with its rows per label. This rate is empirical, not a bound.
    return _with_interval(curves, len(rows), label_count, excess=np.sqrt(len(present) / len(rows)))


def _with_interval(curves: SuccessCurves, rows: int, label_count: int, excess: float) -> SuccessCurves:
    """Put Clopper and Pearson's limits on each T(B).

    `excess` is the share of the mistakes that a better classifier might avoid. It reduces the lower limit.
    """
    from scipy.special import betaincinv

    wrong = np.round(curves.tail * rows)
    low = np.where(wrong > 0, betaincinv(wrong.clip(1), rows - wrong + 1, _MISSES_EACH_SIDE), 0)
    high = betaincinv(wrong + 1, (rows - wrong).clip(1), 1 - _MISSES_EACH_SIDE)
    low *= 1 - excess
    # The likeliest label is never wrong more often than a guess.
    guessing = (1 - curves.mass) * (1 - 1 / label_count)
    high = np.maximum(np.minimum(high, guessing), curves.tail)
    return replace(curves, interval=(replace(curves, tail=low), replace(curves, tail=high)))


@dataclass(frozen=True, eq=False)
class _Ranking:
    """A classifier's examples in steps of equal confidence, the least confident first."""

    sizes: Floats
    error_rates: Floats

    @classmethod
    def of(cls, scores: Floats, labels: Ints) -> Self:
        """Rank the examples by the lead of the best label's score over the next best."""
        second, best = np.partition(scores, -2, axis=1)[:, -2:].T
        _, step, sizes = np.unique(best - second, return_inverse=True, return_counts=True)
        return cls(sizes.astype(np.float64), np.bincount(step, scores.argmax(axis=1) != labels) / sizes)

    def area(self) -> float:
        """Return a multiple of the area under T, in which a more confident mistake weighs more."""
        return float((self.error_rates * self.sizes) @ (np.cumsum(self.sizes) - self.sizes / 2))

    def predictability(self, lowest: float) -> Floats:
        """Turn each step's confidence into a chance of being right. The result rises strictly."""
        accuracy = _never_falling(1 - self.error_rates, self.sizes).clip(lowest, 1)
        keep_order = 1e-9
        return np.asarray((1 - keep_order) * accuracy + keep_order * np.linspace(lowest, 1, len(accuracy)))


def _never_falling(values: Floats, weights: Floats) -> Floats:
    """Return the isotonic regression, by pooling neighbours that fall. scipy's takes long to import."""
    pools: list[tuple[float, float, int]] = []
    for mean, weight in zip(values.tolist(), weights.tolist(), strict=True):
        pool = mean, weight, 1
        while pools and pools[-1][0] > pool[0]:
            before = pools.pop()
            together = before[1] + pool[1]
            pool = (before[0] * before[1] + pool[0] * pool[1]) / together, together, before[2] + pool[2]
        pools.append(pool)
    means, _, lengths = zip(*pools, strict=True)
    return np.repeat(means, lengths)


def _sample(objects: Floats, labels: Ints, report: Callable[[], None]) -> tuple[Ints, Ints]:
    """Choose a random sample of rows and an order of columns, from labels and ranks within columns alone."""
    from tcmviz.theory.classifiers import ranks_of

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
