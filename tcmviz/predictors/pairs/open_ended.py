"""`RatioTCM`, the ratio TCM for a stream whose length is not known.

It uses the same kernel as a run does, but enlarges the kernel's arrays as the examples come.
"""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.errors import Refusal
from tcmviz.predictors.measure import NO_EXAMPLES, Probes
from tcmviz.predictors.open_ended import OpenEndedTCM
from tcmviz.predictors.pairs.bounds import (
    OVERFLOW,
    ROUND_DOWN,
    SMALLEST_DIFFERENCE,
    UNDERFLOW,
    require_distinguishable,
    require_measurable,
)
from tcmviz.predictors.pairs.queries import Queries
from tcmviz.predictors.pairs.ratio import GrowingRatioBag, RatioMeasure
from tcmviz.predictors.pairs.ratio_kernel import RatioMembers, rank_members
from tcmviz.predictors.pairs.shortlist import reserve_slots, squared_distances
from tcmviz.predictors.ranking import SortedScores
from tcmviz.support.arrays import Floats, read_only
from tcmviz.support.limits import MAX_FEATURES, require_between, require_whole
from tcmviz.support.progress import Progress


class RatioTCM(OpenEndedTCM):
    """The nearest-neighbour ratio TCM, which predicts and learns one example at a time.

    An example's score is its distance to the nearest example of the same label, over its distance to the
    nearest of another label. Labels may be learned late, in any order, or never. The p-values are exactly
    those of `tcmviz.run` with `predictor="ratio"` and `scale="none"`.

    With n examples of d features learned, each call takes O(n·d) time, and the memory used is O(n·(d + k)).

    Parameters
    ----------
    labels
        Every label that can occur: 2 to 100 different names or numbers.
    k
        How many neighbours each of the two distances is a mean over, from 1 (as in the paper) to 100.
    by_label
        Whether to rank an example only among those of the same label, which calibrates each label.

    Examples
    --------
    >>> tcm = RatioTCM(["low", "high"])
    >>> for x, label in [((0, 0), "low"), ((0, 1), "low"), ((5, 5), "high"), ((5, 6), "high")]:
    ...     tcm.learn_one(x, label)
    >>> tcm.predict_one((0, 0.5), tau=0.5)
    {'low': 0.7, 'high': 0.1}

    References
    ----------
    V. Vovk (2004). A universal well-calibrated algorithm for on-line classification. Journal of Machine
    Learning Research 5, §3.2.
    """

    def __init__(self, labels: Sequence[Hashable], k: int = 1, *, by_label: bool = False) -> None:
        super().__init__(labels, by_label)
        self._objects, self._count = np.empty((0, 0)), 0
        self._has_tiny = False
        slots = reserve_slots(read_only(self._objects), NO_EXAMPLES, len(self.labels), 1.0)
        members = RatioMembers.empty(RatioMeasure(k).k, 0 * self._categories, self._categories)
        self._bag = GrowingRatioBag(slots, members)

    def predict_one(self, x: ArrayLike, tau: float) -> dict[Hashable, float]:
        """Return the p-value of each label. The region at level δ holds the labels whose p-value exceeds δ.

        Parameters
        ----------
        x
            The object: a number, or a flat list of features. It is not scaled.
        tau
            A number drawn uniformly from [0, 1], which breaks ties between scores. Give 0 for the
            deterministic TCM.
        """
        require_between("τ", tau, 0, 1)
        results = self._bag.receive(self._query(self._checked(x), tau), Progress())
        return self._with_labels(results.p_values[0, 0])

    def learn_one(self, x: ArrayLike, label: Hashable) -> None:
        """Add the object `x` to the bag, with its true label."""
        index, new_object = self._index_of(label), self._checked(x)
        self._store(new_object)
        self._seat(index)
        query = self._query(new_object, 0.0)
        query.predicts[0], query.joins_as[0] = False, index
        self._bag.receive(query, Progress())
        self._count += 1

    def _checked(self, x: ArrayLike) -> Floats:
        """Return the object as an array, or refuse it if it has no usable distance to those learned."""
        try:
            new_object = np.array(x, dtype=np.float64, ndmin=1)
        except (TypeError, ValueError, OverflowError):
            raise Refusal("The object is not made of numbers: give a number or a list of numbers.") from None
        if new_object.ndim > 1:
            raise Refusal(f"The object has shape {new_object.shape}: give its features as one flat list.")
        require_whole("The number of features", len(new_object), 1, MAX_FEATURES)
        features = self._objects.shape[1]
        if self._count and len(new_object) != features:
            raise Refusal(
                f"The object has {len(new_object)} features: give {features}, as for those learned."
            )
        require_measurable(np.abs(new_object).max())
        # Two different numbers can be closer than `SMALLEST_DIFFERENCE` only if both are tiny.
        is_tiny = (np.abs(new_object) < SMALLEST_DIFFERENCE * 2**53) & (new_object != 0)
        if self._count and (self._has_tiny or is_tiny.any()):
            require_distinguishable(np.abs(self._objects[: self._count] - new_object).max(axis=1))
        self._has_tiny |= bool(is_tiny.any())
        return new_object

    def _store(self, new_object: Floats) -> None:
        """Keep an object, doubling the room for objects if it is full."""
        if self._count == len(self._objects):
            self._objects = np.resize(self._objects, (2 * self._count + 1, len(new_object)))
            self._bag.slots = self._bag.slots._replace(objects=read_only(self._objects))
        self._objects[self._count] = new_object

    def _seat(self, label: int) -> None:
        """Give the newest example a slot. A full shelf is doubled, and its spare slots hold example −1."""
        bag, slots, members = self._bag, self._bag.slots, self._bag.members
        slot = slots.starts[label] + slots.taken[label]
        if slot == slots.starts[label + 1]:
            spare = np.full(slots.taken[label] + 1, slot)
            slots.starts[label + 1 :] += len(spare)
            example, reach = np.insert(slots.example, spare, -1), np.insert(slots.reach, spare, 0)
            capacities = np.bincount(
                np.repeat(self._categories, np.diff(slots.starts)), minlength=len(self.labels)
            )
            bag.slots = slots._replace(example=example, reach=reach)
            bag.members = members._replace(
                nearest=np.insert(members.nearest, spare, 0, axis=0),
                means=np.insert(members.means, spare, 0, axis=0),
                categories=np.insert(members.categories, spare, 0),
                ranking=SortedScores.empty(capacities),
            )
            rank_members(bag.members, np.flatnonzero(example >= 0))
        bag.slots.example[slot] = self._count

    def _query(self, new_object: Floats, tau: float) -> Queries:
        """Make the query that tries every label for one object.

        `DistanceBounds` needs all the objects in advance, so here the bounds are exact squares, rounded down.
        """
        slots = self._bag.slots
        filled = np.flatnonzero(slots.example >= 0)
        squares = squared_distances(slots.objects, slots.example[filled], new_object)
        bounds = np.empty((1, len(slots.example)), dtype=np.float32)
        bounds[0, filled] = np.minimum(squares, OVERFLOW) * ROUND_DOWN - UNDERFLOW
        slack = np.inf if squares.max(initial=0) > OVERFLOW else 2 * UNDERFLOW
        probe = Probes.alike(new_object[np.newaxis], 0, tau)
        return Queries.probing(probe, self._categories[np.newaxis], bounds, np.array([slack]))
