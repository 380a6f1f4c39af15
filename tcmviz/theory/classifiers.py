"""The candidates for the reference classifier of `estimate.py`.

Each scores every example without having seen its label, and none depends on the units of a column.
"""

from collections.abc import Callable, Iterator

import numpy as np

from tcmviz.support.arrays import Floats, Ints
from tcmviz.theory.forest import forest_votes

_CELLS_AT_ONCE = 2_000_000
_FOLDS = 10
_RIDGE = 0.1
# The kernel's time grows with the square of its landmarks. Only pictures were seen to gain from more.
_MAX_LANDMARKS, _LANDMARKS_OF_IMAGES = 400, 1000
_MAX_FOREST_FEATURES = 200
_MAX_LINEAR_FEATURES = 50

_Report = Callable[[], None]


def held_out_scores(objects: Floats, labels: Ints, images: bool, report: _Report) -> Iterator[Floats]:
    """Yield each candidate's scores, of shape (examples, labels). The examples must be in random order."""
    scaled = _in_unit_range(objects)
    landmarks = _LANDMARKS_OF_IMAGES if images else min(max(20 * objects.shape[1], 200), _MAX_LANDMARKS)
    yield from _kernel_scores(scaled, labels, landmarks, report)
    # On pictures the other two are slow, and make several times the mistakes of a kernel.
    if not images:
        if objects.shape[1] <= _MAX_FOREST_FEATURES:
            # Ranks make skewed and coded columns easy to cut.
            yield forest_votes(np.array([ranks_of(each) for each in objects.T], dtype=float), labels, report)
        yield _sparse_linear_scores(scaled, labels, report)
    # On a handful of rows the others can do worse than always naming the commonest label.
    yield np.tile(np.bincount(labels) / len(labels), (len(labels), 1))


def ranks_of(column: Floats) -> Ints:
    """Return how many values are below each one.

    Values that differ only by rounding count as equal, since in other units they might be.
    """
    values, place, sizes = np.unique(column / 2, return_inverse=True, return_counts=True)
    apart = np.append(True, np.diff(values) > 1e-13 * np.abs(values[1:]))
    return np.asarray(np.maximum.accumulate((np.cumsum(sizes) - sizes) * apart)[place])


def _in_unit_range(objects: Floats) -> Floats:
    """Scale each column to [0, 1]. Standardising would magnify rare categories and pictures' corners."""
    scaled = objects / np.abs(objects).max(axis=0).clip(np.finfo(float).tiny)
    scaled -= scaled.min(axis=0)
    spans = scaled.max(axis=0)
    scaled /= np.where(spans > 1e-13, spans, 1)
    # Rounding gives the same bits in any units, so that tied scores stay tied.
    scaled += 2**28
    scaled -= 2**28
    return np.asarray(scaled)


def _kernel_scores(objects: Floats, labels: Ints, landmarks: int, report: _Report) -> Iterator[Floats]:
    """Gaussian kernel ridge regression at several widths: good on pictures and smooth boundaries."""
    features = objects.shape[1]
    distances = _squared_distances(objects, landmarks, report)
    # Only with few features are there neighbours close enough for a narrow kernel.
    widths = 6 if features <= 3 else 3 if features <= 32 else 2
    # The matrix is the largest thing in memory, so each kernel takes the place of the last.
    kernel = np.exp(np.multiply(distances, -0.5, out=distances), out=distances)
    for _ in range(widths):
        yield _ridge_scores(kernel, labels, report)
        np.square(np.square(kernel, out=kernel), out=kernel)


def _squared_distances(objects: Floats, landmarks: int, report: _Report) -> Floats:
    """Return each object's squared distances to the first `landmarks`, in units of their median."""
    centred = objects - np.median(objects[:101], axis=0)
    lengths = np.einsum("ij,ij->i", centred, centred)
    distances = lengths[:, None] + lengths[:landmarks]
    rows = _CELLS_AT_ONCE // objects.shape[1]
    for start in range(0, len(objects), rows):
        report()
        batch = slice(start, start + rows)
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
    folds = min(_FOLDS, len(labels))
    parts = list(zip(np.array_split(kernel, folds), np.array_split(targets, folds), strict=True))
    grams = [held.T @ held for held, _ in parts]
    gram, moments = sum(grams, penalty), kernel.T @ targets
    scores = []
    for (held, answers), own in zip(parts, grams, strict=True):
        report()
        scores.append(held @ np.linalg.solve(gram - own, moments - held.T @ answers))
    return np.concatenate(scores)


def _sparse_linear_scores(objects: Floats, labels: Ints, report: _Report) -> Floats:
    """Cross-validated least squares on features that are chosen one by one: good when few are relevant."""
    indicators = np.eye(labels.max() + 1)[labels]
    scores = np.zeros_like(indicators)
    for held in np.array_split(np.arange(len(labels)), min(_FOLDS, len(labels))):
        report()
        known, answers = np.delete(objects, held, axis=0), np.delete(indicators, held, axis=0)
        centre, shares = known.mean(axis=0), answers.mean(axis=0)
        kept, weights = _forward_selection(known - centre, answers - shares)
        scores[held] = shares + (objects[held] - centre)[:, kept] @ weights
    return scores


def _forward_selection(features: Floats, targets: Floats) -> tuple[list[int], Floats]:
    """Fit centred targets on the centred features that matter. Return those features, and their weights.

    Each step adds the feature that goes best with what is still unexplained, until none does better than
    about the best of as many irrelevant features would by chance.
    """
    by_chance = np.sqrt(2 * np.log(2 * features.shape[1]) / len(features))
    lengths, moments = np.linalg.norm(features, axis=0), features.T @ targets
    kept: list[int] = []
    overlaps: Floats = np.zeros((features.shape[1], 0))
    weights: Floats = np.zeros((0, targets.shape[1]))
    while len(kept) < _MAX_LINEAR_FEATURES:
        unexplained = np.einsum("ij,ij->j", targets, targets) - np.einsum("ij,ij->j", moments[kept], weights)
        scale = np.outer(lengths, np.sqrt(unexplained.clip(0))) + 1e-6
        correlations = (np.abs(moments - overlaps @ weights) / scale).max(axis=1)
        if correlations.max() <= by_chance:
            break
        kept.append(int(correlations.argmax()))
        overlaps = np.column_stack([overlaps, features.T @ features[:, kept[-1]]])
        weights = np.asarray(np.linalg.lstsq(overlaps[kept], moments[kept], rcond=None)[0], np.float64)
    return kept, weights
