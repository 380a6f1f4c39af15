"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006), as a candidate reference classifier.

Only their votes on held-out examples are wanted, so no tree is stored: those examples go down each tree while
it grows. scikit-learn has such trees too, but importing it takes longer than all the rest of `tcmviz run`.
"""

from collections.abc import Callable

import numpy as np

from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import kernel

_MAX_TREES = 80
_TAUGHT_SHARE = 0.6
_FEWEST_TO_SPLIT = 4
_DRAWS = 2**15


def forest_votes(columns: Floats, labels: Ints, report: Callable[[], None]) -> Floats:
    """Return each example's shares of the votes of the trees that were not taught it.

    `columns` has a line for each feature. The result has the shape (examples, labels).
    """
    generator, labels = np.random.default_rng(0), labels.astype(np.int64)
    votes = np.zeros((len(labels), labels.max() + 1))
    # Trees on few features are much alike, so fewer will do.
    for _ in range(min(_MAX_TREES, 20 * len(columns))):
        report()
        taught, held = np.split(generator.permutation(len(labels)), [round(_TAUGHT_SHARE * len(labels))])
        _grow(columns, labels, np.sort(taught), np.sort(held), generator.random(_DRAWS), votes)
    return np.asarray(votes / votes.sum(axis=1, keepdims=True).clip(1))


@kernel
def _grow(columns: Floats, labels: Ints, taught: Ints, held: Ints, draws: Floats, votes: Floats) -> None:
    """Grow one tree on the `taught` examples, and add each leaf's shares of labels to its `held` ones.

    A node tries a random cut of √features random features, and keeps the cut with the purest sides.
    `draws` are uniform random numbers, which are used in turn, and again if they run out.
    """
    features, drawn = np.arange(len(columns)), 0
    counts, left = np.zeros(votes.shape[1]), np.zeros(votes.shape[1])
    nodes = [(taught, held)]
    while nodes:
        taught, held = nodes.pop()
        counts[:] = 0
        for row in taught:
            counts[labels[row]] += 1
        is_leaf = len(taught) < _FEWEST_TO_SPLIT or not len(held) or counts[labels[taught[0]]] == len(taught)
        best, best_feature, best_cut, tried = 0.0, 0, 0.0, 0
        for place in range(0 if is_leaf else len(features)):
            drawn = (drawn + 2) % len(draws)
            other = place + int(draws[drawn] * (len(features) - place))
            features[place], features[other] = features[other], features[place]
            purity, cut = _random_cut(
                columns[features[place]], labels, taught, draws[drawn + 1], counts, left
            )
            if purity > best:
                best, best_feature, best_cut = purity, features[place], cut
            tried += purity > 0
            if (tried + 1) ** 2 > len(features):
                break
        if tried:
            column = columns[best_feature]
            below, held_below = _partition(taught, column, best_cut), _partition(held, column, best_cut)
            nodes.append((taught[:below], held[:held_below]))
            nodes.append((taught[below:], held[held_below:]))
        else:
            for row in held:
                for label, count in enumerate(counts):
                    votes[row, label] += count / len(taught)


@kernel
def _random_cut(
    column: Floats, labels: Ints, rows: Ints, draw: float, counts: Floats, left: Floats
) -> tuple[float, float]:
    """Cut the rows' range at the share `draw`. Return Gini's purity of the two sides, and the cut.

    The purity is 0 if the rows all have one value. `counts` has their labels' counts, and `left` is scratch.
    """
    low = high = column[rows[0]]
    for row in rows:
        low, high = min(low, column[row]), max(high, column[row])
    cut = low + draw * (high - low)
    if cut >= high:
        return 0.0, 0.0
    left[:] = 0
    for row in rows:
        left[labels[row]] += column[row] <= cut
    size = squares_left = squares_right = 0.0
    for label, count in enumerate(left):
        size += count
        squares_left += count**2
        squares_right += (counts[label] - count) ** 2
    return squares_left / size + squares_right / (len(rows) - size), cut


@kernel
def _partition(rows: Ints, column: Floats, cut: float) -> int:
    """Move the rows at or below the cut to the front, and return how many they are."""
    below = 0
    for place, row in enumerate(rows):
        rows[place], rows[below] = rows[below], row
        below += column[row] <= cut
    return below
