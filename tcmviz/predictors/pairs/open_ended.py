"""The ratio TCM for a stream whose length is not known."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.errors import Refusal
from tcmviz.predictors.labels import LabelIndex
from tcmviz.predictors.measure import NO_EXAMPLES, Probes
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
from tcmviz.predictors.pairs.ratio_members import RatioMembers, rank_members
from tcmviz.predictors.pairs.shortlist import reserve_slots, squared_distances
from tcmviz.predictors.ranking import SortedScores
from tcmviz.support.arrays import Floats, read_only
from tcmviz.support.limits import MAX_FEATURES, require_between, require_whole
from tcmviz.support.progress import Progress


class RatioTCM:
    """The TCM of §3.2, one example at a time. It gives exactly the p-values of a replay.

    With n examples of d features learned, each call takes O(n·d) time, and the memory used is O(n·(d + k)).
    Labels may be learned late, in any order, or never.

    >>> tcm = RatioTCM(["low", "high"])
    >>> for x, label in [((0, 0), "low"), ((0, 1), "low"), ((5, 5), "high"), ((5, 6), "high")]:
    ...     tcm.learn_one(x, label)
    >>> tcm.predict_one((0, 0.5), tau=0.5)
    {'low': 0.7, 'high': 0.1}
    """

    def __init__(self, labels: Sequence[Hashable], k: int = 1, *, by_label: bool = False) -> None:
        self._index = LabelIndex(labels)
        self.labels = self._index.labels
        self._objects, self._count = np.empty((0, 0)), 0
        self._has_tiny = False
        self._categories = self._index.categories(by_label)
        slots = reserve_slots(read_only(self._objects), NO_EXAMPLES, len(self.labels), 1.0)
        members = RatioMembers.empty(RatioMeasure(k).k, 0 * self._categories, self._categories)
        self._bag = GrowingRatioBag(slots, members)

    def predict_one(self, x: ArrayLike, tau: float) -> dict[Hashable, float]:
        """Each label's p-value. Draw `tau` uniformly from [0, 1], or give 0 for the deterministic TCM."""
        require_between("τ", tau, 0, 1)
        results = self._bag.receive(self._query(self._checked(x), tau), Progress())
        return dict(zip(self.labels, results.p_values[0, 0].tolist(), strict=True))

    def learn_one(self, x: ArrayLike, label: Hashable) -> None:
        index, new_object = self._index.of(label), self._checked(x)
        self._store(new_object)
        self._seat(index)
        query = self._query(new_object, 0.0)
        query.predicts[0], query.joins_as[0] = False, index
        self._bag.receive(query, Progress())
        self._count += 1

    def _checked(self, x: ArrayLike) -> Floats:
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
        # Two numbers can be so close only if both are tiny.
        is_tiny = (np.abs(new_object) < SMALLEST_DIFFERENCE * 2**53) & (new_object != 0)
        if self._count and (self._has_tiny or is_tiny.any()):
            require_distinguishable(np.abs(self._objects[: self._count] - new_object).max(axis=1))
        self._has_tiny |= bool(is_tiny.any())
        return new_object

    def _store(self, new_object: Floats) -> None:
        if self._count == len(self._objects):
            self._objects = np.resize(self._objects, (2 * self._count + 1, len(new_object)))
            self._bag.slots = self._bag.slots._replace(objects=read_only(self._objects))
        self._objects[self._count] = new_object

    def _seat(self, label: int) -> None:
        """Give the newest example a slot. A label's shelf doubles when full; spare slots hold example −1."""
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
        """With no centre or scale known in advance, the bounds are exact squares rounded down."""
        slots = self._bag.slots
        filled = np.flatnonzero(slots.example >= 0)
        squares = squared_distances(slots.objects, slots.example[filled], new_object)
        bounds = np.empty((1, len(slots.example)), dtype=np.float32)
        bounds[0, filled] = np.minimum(squares, OVERFLOW) * ROUND_DOWN - UNDERFLOW
        slack = np.inf if squares.max(initial=0) > OVERFLOW else 2 * UNDERFLOW
        probe = Probes.alike(new_object[np.newaxis], 0, tau)
        return Queries.probing(probe, self._categories[np.newaxis], bounds, np.array([slack]))
