"""The candidates for the reference classifier of `estimate.py`.

Each scores every example without having seen its label, and none depends on the units of a column.
"""

from collections.abc import Callable, Iterator

import numpy as np

from tcmviz.support.arrays import Floats, Ints

_CELLS_AT_ONCE = 2_000_000
_FOLDS = 10
_RIDGE = 0.1
_MAX_TREES = 80
_MAX_FOREST_FEATURES = 200
_MAX_LINEAR_FEATURES = 50
# This limits examples × labels, which decides how long a logistic regression takes.
_MAX_LINEAR_CELLS = 200_000

_Report = Callable[[], None]


def held_out_scores(objects: Floats, labels: Ints, images: bool, report: _Report) -> Iterator[Floats]:
    """Yield each candidate's scores, of shape (examples, labels). The examples must be in random order."""
    scaled = _in_unit_range(objects)
    yield from _kernel_scores(scaled, labels, report)
    # On pictures the other two are slow, and make several times the mistakes of a kernel.
    if not images:
        if objects.shape[1] <= _MAX_FOREST_FEATURES and _can_fit(labels):
            yield _forest_scores(objects, labels, report)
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


def _can_fit(labels: Ints) -> bool:
    """scikit-learn refuses a single label, and warns when most examples have a label of their own."""
    return 2 <= len(np.unique(labels)) <= len(labels) / 2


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

    ranks = np.array([ranks_of(column) for column in objects.T], dtype=np.float32).T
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


def _sparse_linear_scores(objects: Floats, labels: Ints, report: _Report) -> Floats:
    """Cross-validated logistic regression on the features that a lasso keeps: good when few are relevant."""
    from sklearn.linear_model import Lasso, LogisticRegression
    from sklearn.preprocessing import StandardScaler
    from threadpoolctl import threadpool_limits

    objects = StandardScaler().fit_transform(objects)
    indicators = np.eye(labels.max() + 1)[labels]
    scores = np.zeros_like(indicators)
    everyone = np.arange(len(labels))
    # scipy has a BLAS of its own, which may have been loaded only just now.
    with threadpool_limits(1, user_api="blas"):
        for held in np.array_split(everyone, min(_FOLDS, len(labels))):
            report()
            taught = np.delete(everyone, held)[: _MAX_LINEAR_CELLS // scores.shape[1]]
            if not _can_fit(labels[taught]):
                continue
            present = np.unique(labels[taught])  # Some releases of the lasso warn of a constant target.
            known = objects[taught]
            targets = StandardScaler().fit_transform(indicators[np.ix_(taught, present)])
            kept = np.argsort(-np.abs(targets.T @ known).max(axis=0), kind="stable")[:_MAX_LINEAR_FEATURES]
            # A little under the largest correlation that this many irrelevant features reach by chance.
            penalty = np.sqrt(np.log(2 * objects.shape[1]) / len(taught))
            lasso = Lasso(penalty, precompute=True, tol=0.01).fit(known[:, kept], targets)
            used = np.abs(lasso.coef_).max(axis=0) > 1e-6
            kept = kept[used] if used.any() else kept[:1]
            model = LogisticRegression(max_iter=1000).fit(known[:, kept], labels[taught])
            scores[np.ix_(held, model.classes_)] = model.predict_proba(objects[np.ix_(held, kept)])
    return scores
