"""Two tests of whether new objects are like the known ones: one for each object, and one for a whole batch.

P-values cannot tell. Far from all the data a vote is still a vote, and a model is as sure as ever. Both
tests therefore look at the objects themselves, and neither needs a label.
"""

import numpy as np

from tcmviz.support.arrays import Bools, Floats, Ints
from tcmviz.support.progress import Progress

# Users are promised at most 1%. The margin is for features that were made from the known rows, such as a
# median that fills blanks, since those are not exactly exchangeable.
_FALSE_FLAGS = 0.005
# Between two large tables any difference is significant, so a share must also differ by this much.
_SMALLEST_GAP = 0.02
_QUANTILES = np.array([0.02, 0.05, *np.linspace(0.1, 0.9, 9), 0.95, 0.98])
# Distances that are equal on paper may differ by this factor once the features are scaled.
_ROUNDING = 1 + 1e-9
_OBJECTS_AT_ONCE, _KNOWN_AT_ONCE = 256, 2048


def far_objects(known: Floats, new: Floats, progress: Progress) -> Bools:
    """Mark each new object that is farther from the n known ones than any of those is from the rest.

    An object that is exchangeable with the known ones is marked with probability about 1/(n + 1).
    """
    if len(known) < 2:
        return np.zeros(len(new), dtype=bool)
    progress.report("Comparing the new rows with the known")
    search = _NeighbourSearch(known, progress)
    reach = search.largest_gap() * _ROUNDING
    with np.errstate(over="ignore"):
        far: Bools = np.linalg.norm(beyond_range(known, new), axis=1) > reach
    doubtful = np.flatnonzero(~far)
    far[doubtful] = search.have_none_within(new[doubtful], reach)
    return far


def beyond_range(known: Floats, new: Floats) -> Floats:
    """Return how far each feature of each new object lies outside its range among the known objects."""
    return np.asarray(np.abs(new - np.clip(new, known.min(axis=0), known.max(axis=0))))


class _NeighbourSearch:
    """Answers questions about the nearest known object without comparing all pairs.

    Both questions are settled by any neighbour that is near enough. A glance into a k-d tree finds one for
    most objects, and the others go through the known objects only until they meet one.
    """

    def __init__(self, known: Floats, progress: Progress) -> None:
        from scipy.spatial import KDTree

        rows = np.ascontiguousarray(known + 0.0).view(f"V{known.itemsize * known.shape[1]}").ravel()
        _, firsts, copies = np.unique(rows, return_index=True, return_counts=True)
        order = np.argsort(firsts)
        self._points, self._is_single = known[firsts[order]], copies[order] == 1
        # A balanced tree would cut through tied values, and a glance would then have to search both sides.
        self._tree, self._progress = KDTree(self._points, balanced_tree=False), progress
        # Products lose the precision of distances unless the points are centred.
        self._centre = self._points.mean(axis=0)
        self._centred = self._points - self._centre
        self._half_squares = np.einsum("ij,ij->i", self._centred, self._centred) / 2

    def largest_gap(self) -> float:
        """Return the largest distance from a known object to its nearest neighbour."""
        singles = np.flatnonzero(self._is_single)
        bounds, largest = self._glance(self._points[singles], rank=2), 0.0
        order = np.argsort(-bounds)
        for start in range(0, len(order), _OBJECTS_AT_ONCE):
            if bounds[order[start]] <= largest:
                break
            own = singles[order[start : start + _OBJECTS_AT_ONCE]]
            largest = max(largest, self._scan(self._points[own], largest, own).max())
        return largest

    def have_none_within(self, objects: Floats, reach: float) -> Bools:
        """Mark each object that has no known object within this distance."""
        distances = self._glance(objects, rank=1)
        doubtful = np.flatnonzero(distances > reach)
        for start in range(0, len(doubtful), _OBJECTS_AT_ONCE):
            block = doubtful[start : start + _OBJECTS_AT_ONCE]
            distances[block] = self._scan(objects[block], reach, np.full(len(block), -1))
        return distances > reach

    def _glance(self, objects: Floats, rank: int) -> Floats:
        """Return an upper bound on the distance from each object to its nearest, or second nearest, point."""
        return np.asarray(self._tree.query(objects, [rank], eps=1e6)[0][:, 0])

    def _scan(self, objects: Floats, near_enough: float, own: Ints) -> Floats:
        """Return each object's distance to its nearest point, or to any point that is near enough.

        `own` is the point that each object must skip because it is that object, or -1.
        """
        distances, seeking = np.full(len(objects), np.inf), np.arange(len(objects))
        for start in range(0, len(self._points), _KNOWN_AT_ONCE):
            self._progress.check()
            part = slice(start, start + _KNOWN_AT_ONCE)
            nearness = (objects[seeking] - self._centre) @ self._centred[part].T - self._half_squares[part]
            inside = np.flatnonzero((part.start <= own[seeking]) & (own[seeking] < part.stop))
            nearness[inside, own[seeking[inside]] - start] = -np.inf
            nearest = start + nearness.argmax(axis=1)
            found = np.linalg.norm(objects[seeking] - self._points[nearest], axis=1)
            distances[seeking] = np.minimum(
                distances[seeking], np.where(nearest == own[seeking], np.inf, found)
            )
            if not len(seeking := seeking[distances[seeking] > near_enough]):
                break
        return distances


def unlike_features(samples: list[tuple[Floats, Floats]], progress: Progress) -> list[int]:
    """Given the known and the new values of each feature, list those that differ, the most different first.

    Each feature is cut at some quantiles of all its values together. If known and new rows are exchangeable,
    the number of new ones below a cut is exactly hypergeometric, whatever the sizes and however many values
    tie. Bonferroni's correction over all the cuts then keeps the false flags below 1%.
    """
    from scipy.stats import hypergeom

    cuts = []
    for feature, (known, new) in enumerate(samples):
        progress.check()
        cuts += [(feature, len(known), len(new), *counts) for counts in _counts_below_cuts(known, new)]
    if not cuts:
        return []
    features, n, m, below, new_below = np.array(cuts).T
    gaps = np.abs(new_below / m - (below - new_below) / n)
    # The exact tails are slow, so cuts within two standard deviations of the mean are not tested.
    share = below / (n + m)
    suspects = np.flatnonzero((gaps >= _SMALLEST_GAP) & (gaps**2 > 4 * share * (1 - share) * (1 / n + 1 / m)))
    unlike: list[int] = []
    for cut in suspects[np.argsort(-gaps[suspects], kind="stable")]:
        if features[cut] not in unlike:
            progress.check()
            law, count = (n[cut] + m[cut], below[cut], m[cut]), new_below[cut]
            is_high = count > share[cut] * m[cut]
            tail = hypergeom.sf(count - 1, *law) if is_high else hypergeom.cdf(count, *law)
            if 2 * tail * len(cuts) <= _FALSE_FLAGS:
                unlike.append(int(features[cut]))
    return unlike


def _counts_below_cuts(known: Floats, new: Floats) -> list[tuple[int, int]]:
    """Return, for each cut, how many values are at or below it, and how many of those are new."""
    if not len(known) or not len(new):
        return []
    new = np.sort(new)
    pooled = np.sort(np.concatenate([known, new]))
    # The last two cuts separate samples that do not overlap, which is all that a tiny sample can show.
    ranks = [*(_QUANTILES * len(pooled)).astype(int), len(new) - 1, len(known) - 1]
    cuts = np.unique(pooled[ranks])
    cuts = cuts[cuts < pooled[-1]]
    return list(zip(*(np.searchsorted(each, cuts, "right").tolist() for each in (pooled, new)), strict=True))
