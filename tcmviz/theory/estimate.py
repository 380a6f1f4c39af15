"""Success curves for data whose distribution is unknown: what a good classifier achieves on it.

Each candidate classifier scores every example without having seen its label. The one that leaves the
fewest mistakes among its confident predictions supplies the ranking. A TCM may beat the result.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from tcmviz.arrays import Floats, Ints
from tcmviz.one_thread import one_blas_thread
from tcmviz.progress import Progress
from tcmviz.theory.success import SuccessCurves

MAX_EXAMPLES = 10_000
# Examples × features: wide data gets a smaller sample, and so takes about as long as narrow data.
_MAX_CELLS = 20_000_000
_CELLS_AT_ONCE = 2_000_000
_FOLDS = 10
_RIDGE = 0.1
_MAX_TREES = 80
_MAX_FOREST_FEATURES = 200

_Report = Callable[[], None]


def estimate_success(objects: Floats, labels: Ints, label_count: int, progress: Progress) -> SuccessCurves:
    """Equations (12) to (14) with a classifier's confidence for f and its actual mistakes for 1 − f.

    The order of rows and of columns changes nothing. At most `MAX_EXAMPLES` examples are used.
    """

    def report() -> None:
        progress.report("Estimating the success curve")

    # Columns are put in an order that depends only on their contents, as the rows are.
    columns = np.argsort(np.ascontiguousarray(objects).view(np.uint64).sum(axis=0), kind="stable")
    chosen = _sample(objects, columns, labels, report)
    present, labels = np.unique(labels[chosen], return_inverse=True)
    if len(present) == 1:
        return SuccessCurves.from_ranking(np.ones(1), np.zeros(1), np.ones(1), exact=False)
    rankings = (
        _Ranking.of(scores, labels)
        for scores in _candidates(objects[np.ix_(chosen, columns)], labels, report)
    )
    # BLAS threads that compete with the window for cores are several times slower than one alone.
    with one_blas_thread():
        best = min(rankings, key=_Ranking.mistakes_kept)
    predictability = best.predictability(lowest=1 / label_count)
    return SuccessCurves.from_ranking(predictability, best.error_rates, best.sizes, exact=False)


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

    def mistakes_kept(self) -> float:
        """The error rate among the examples kept, summed over every number that could be kept."""
        mistakes = np.repeat(self.error_rates, self.sizes.astype(np.int64))[::-1]
        return float((np.cumsum(mistakes) / np.arange(1, len(mistakes) + 1)).sum())

    def predictability(self, lowest: float) -> Floats:
        """Confidence as a probability of being right, so that F has its usual scale. Strictly rising."""
        from scipy.optimize import isotonic_regression

        accuracy = isotonic_regression(1 - self.error_rates, weights=self.sizes).x.clip(lowest, 1)
        keep_order = 1e-9
        return np.asarray((1 - keep_order) * accuracy + keep_order * np.linspace(lowest, 1, len(accuracy)))


def _batches(objects: Floats, report: _Report) -> Iterator[slice]:
    """Runs of rows, with a chance to be cancelled before each."""
    rows = max(1, _CELLS_AT_ONCE // objects.shape[1])
    for start in range(0, len(objects), rows):
        report()
        yield slice(start, start + rows)


def _sample(objects: Floats, columns: Ints, labels: Ints, report: _Report) -> Ints:
    """Positions of a random sample, in random order, that picks the same examples however they are listed."""
    rows, features = objects.shape
    generator = np.random.default_rng(0)
    weights = generator.integers(2**64, size=features + 1, dtype=np.uint64) | np.uint64(1)
    fingerprints = np.empty(rows, dtype=np.uint64)
    for batch in _batches(objects, report):
        bits = np.column_stack([objects[batch].take(columns, axis=1), labels[batch]]).view(np.uint64)
        # Round numbers differ only in their high bits, which multiplying alone would lose.
        fingerprints[batch] = ((bits ^ (bits >> np.uint64(32))) * weights).sum(axis=1)
    size = min(rows, MAX_EXAMPLES, _MAX_CELLS // features)
    return np.argsort(fingerprints)[generator.choice(rows, size, replace=False)]


def _candidates(objects: Floats, labels: Ints, report: _Report) -> Iterator[Floats]:
    """Each candidate's held-out scores, of shape (examples, labels present)."""
    yield from _kernel_scores(objects, labels, report)
    # scikit-learn warns when most examples have a label of their own.
    if objects.shape[1] <= _MAX_FOREST_FEATURES and 2 * (labels.max() + 1) <= len(labels):
        yield _forest_scores(objects, labels, report)
    # On a handful of rows the others can do worse than always naming the commonest label.
    yield np.tile(np.bincount(labels) / len(labels), (len(labels), 1))


def _kernel_scores(objects: Floats, labels: Ints, report: _Report) -> Iterator[Floats]:
    """Gaussian kernel ridge regression at several widths: good on pictures and smooth boundaries."""
    features = objects.shape[1]
    distances = _squared_distances(objects, landmarks=min(max(20 * features, 200), 1000), report=report)
    # Only with few features are there neighbours close enough for a narrow kernel.
    widths = 6 if features <= 3 else 3 if features <= 32 else 2
    # The matrix is the largest thing in memory, so each kernel takes the place of the last.
    kernel = np.exp(np.multiply(distances, -0.5, out=distances), out=distances)
    for _ in range(widths):
        yield _ridge_scores(kernel, labels, report)
        np.square(np.square(kernel, out=kernel), out=kernel)


def _squared_distances(objects: Floats, landmarks: int, report: _Report) -> Floats:
    """From each object to the first few, in units of their median, which outliers do not move."""
    centred = objects / (np.abs(objects).max() or 1)
    centred -= np.median(centred[:101], axis=0)
    lengths = np.einsum("ij,ij->i", centred, centred)
    distances = lengths[:, None] + lengths[:landmarks]
    for batch in _batches(objects, report):
        distances[batch] -= 2 * (centred[batch] @ centred[:landmarks].T)
    among_landmarks = distances[:landmarks]
    apart = among_landmarks[among_landmarks > 1e-12 * lengths[:landmarks]]
    distances /= np.median(apart) if len(apart) else 1
    return np.asarray(distances.clip(0, out=distances))


def _ridge_scores(kernel: Floats, labels: Ints, report: _Report) -> Floats:
    """Cross-validated regression of each label's indicator on the kernel's columns (Nyström's method)."""
    landmarks = kernel.shape[1]
    targets = np.eye(labels.max() + 1)[labels]
    # The small diagonal keeps the system solvable when landmarks coincide.
    penalty = _RIDGE * (kernel[:landmarks] + 1e-4 * np.eye(landmarks))
    gram, moments = kernel.T @ kernel + penalty, kernel.T @ targets
    scores = []
    folds = min(_FOLDS, len(labels))
    for held, answers in zip(np.array_split(kernel, folds), np.array_split(targets, folds), strict=True):
        report()
        scores.append(held @ np.linalg.solve(gram - held.T @ held, moments - held.T @ answers))
    return np.concatenate(scores)


def _forest_scores(objects: Floats, labels: Ints, report: _Report) -> Floats:
    """Out-of-bag votes of extremely randomised trees: good on tables with skewed or coded columns."""
    from sklearn.tree import ExtraTreeClassifier

    ranks = np.array([np.searchsorted(np.sort(column), column) for column in objects.T], dtype=np.float32).T
    generator = np.random.default_rng(0)
    votes = np.zeros((len(labels), labels.max() + 1))
    # Trees on few features are much alike, so fewer will do.
    for seed in range(min(_MAX_TREES, 20 * objects.shape[1])):
        report()
        taught = generator.permutation(len(labels)) < 0.6 * len(labels)
        tree = ExtraTreeClassifier(min_samples_split=4, random_state=seed)
        tree.fit(ranks, labels, sample_weight=taught)
        votes[~taught] += tree.predict_proba(ranks[~taught])
    return np.asarray(votes / votes.sum(axis=1, keepdims=True).clip(1))
