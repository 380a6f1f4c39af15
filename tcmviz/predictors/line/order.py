"""Sorts extended objects (x, σ), and says which of two neighbours is nearer: Vovk's (3) and (4).

Distances are subtractions in floating point, so the decimals 0.1 and 0.9 are equally far from 0.5, and σ
decides between them. If σ ties too, the left one is nearer. If two different objects are so close that a
subtraction could confuse them, such as 0.3 and 0.1 + 0.2, the line is *crowded*, and its distances are
compared exactly instead.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tcmviz.errors import Refusal
from tcmviz.predictors.measure import Categories, Examples
from tcmviz.support.arrays import Floats, Ints, SmallInt, SmallInts
from tcmviz.support.compiled import at, kernel, step

NO_LABEL = -1


class Line(NamedTuple):
    """Examples in ascending order of (x, σ). Each array has an entry for each slot."""

    keys: Floats
    sigma: Floats
    labels: SmallInts
    categories: SmallInts
    crowded: bool

    def take(self, slots: Ints | slice) -> "Line":
        """Return the line that has only these slots."""
        return Line(
            self.keys[slots], self.sigma[slots], self.labels[slots], self.categories[slots], self.crowded
        )

    def snapped(self, keys: Floats) -> Floats:
        """Return these keys, moving any that would make the line crowded onto the example next to it.

        Left where it was, such a key would have no consistent order of neighbours, and a window could run off
        the end of its vicinity.
        """
        if self.crowded:
            return keys
        rounding = math.ulp(float(self.keys[-1]) - float(self.keys[0]))
        after = np.searchsorted(self.keys, keys)
        with np.errstate(over="ignore"):
            for slots in after - 1, after:
                beside = self.keys.take(slots, mode="clip")
                keys = np.where(np.abs(keys - beside) <= rounding, beside, keys)
        return keys

    def padded(self, blanks: int) -> "Line":
        """Return the line with this many blanks at each end."""
        far, unlabelled = np.full(blanks, np.inf), np.full(blanks, NO_LABEL, dtype=SmallInt)
        return Line(
            np.concatenate((-far, self.keys, far)),
            np.concatenate((-far, self.sigma, far)),
            np.concatenate((unlabelled, self.labels, unlabelled)),
            np.concatenate((unlabelled, self.categories, unlabelled)),
            self.crowded,
        )


def empty_line(length: int, crowded: bool) -> Line:
    return Line(*np.empty((2, length)), *np.empty((2, length), dtype=SmallInt), crowded)  # type: ignore[call-arg]


def is_crowded(smallest_gap: float, span: float) -> bool:
    """Say whether rounding could give two different objects, on one side of a third, the same distance."""
    return smallest_gap <= math.ulp(span)


@step
def copy_slot(source: Line, slot: int, target: Line, target_slot: int) -> None:
    target.keys[at(target_slot)] = source.keys[at(slot)]
    target.sigma[at(target_slot)] = source.sigma[at(slot)]
    target.labels[at(target_slot)] = source.labels[at(slot)]
    target.categories[at(target_slot)] = source.categories[at(slot)]


@step
def _lost_in_rounding(larger: float, smaller: float) -> float:
    """Return the true difference of two numbers less the computed one (Knuth's two-sum)."""
    gap = larger - smaller
    taken = gap - larger
    return (larger - (gap - taken)) - (smaller + taken)


@step
def right_is_nearer(line: Line, left: int, middle: int, right: int) -> bool:
    """Say whether slot `right` is nearer to slot `middle` than slot `left` is, by equation (3)."""
    low, key, high = line.keys[at(left)], line.keys[at(middle)], line.keys[at(right)]
    if high - key != key - low:
        return bool(high - key < key - low)
    if line.crowded:
        surplus = _lost_in_rounding(high, key) - _lost_in_rounding(key, low)
        if abs(surplus) > 0:
            return surplus < 0
    low, sigma, high = line.sigma[at(left)], line.sigma[at(middle)], line.sigma[at(right)]
    # Among exact copies, an example is still nearest to itself.
    return bool(high - sigma < sigma - low) or right <= middle


@kernel
def nearest_first(line: Line, middle: int, count: int) -> Ints:
    """Return the `count` slots nearest to `middle`, by the MERGE of §5.1. There must be that many others."""
    slots = np.empty(count, dtype=np.int64)
    left, right = middle - 1, middle + 1
    for index in range(count):
        rightwards = left < 0 or (right < len(line.keys) and right_is_nearer(line, left, middle, right))
        slots[index] = right if rightwards else left
        right += rightwards
        left -= 1 - rightwards
    return slots


Embedding = Callable[[Floats], Floats]
"""A function that gives a key to each row of an array of objects with several features."""


@dataclass(frozen=True, eq=False)
class SortedExamples:
    """All the examples of a run on one line, with the example at each slot and the slot of each example."""

    line: Line
    example_at: Ints
    slot_of: Ints

    def line_for(self, examples: Examples, categories: Categories) -> Line:
        """Return the line with each example's category, which differs from run to run."""
        if categories.count == 1:
            return self.line
        return self.line._replace(
            categories=categories.of_members(examples, self.example_at).astype(SmallInt)
        )

    def nearest_known(self, learned_at: Ints, trial: int, known: int, count: int) -> Ints:
        """Return the `count` examples nearest to a trial's object, of the `known` ones learned before it.

        This looks ever further along the whole line until it has found enough. If the known examples are
        sparse there, it is quicker to make a line of them alone.
        """
        others = len(self.slot_of) - 1
        reach = 2 * count * others // known
        if reach > known:
            return self._nearest_among(np.flatnonzero(learned_at[:trial] < trial), trial, count)
        while True:
            near = self.example_at[nearest_first(self.line, int(self.slot_of[trial]), min(reach, others))]
            found: Ints = near[learned_at[near] < trial]
            if len(found) >= count or reach >= others:
                return found[:count]
            reach *= 4

    def _nearest_among(self, members: Ints, example: int, count: int) -> Ints:
        """Return the `count` of these members that are nearest to an example, nearest first."""
        slots = np.sort(self.slot_of[np.append(members, example)])
        middle = int(np.searchsorted(slots, self.slot_of[example]))
        nearest = nearest_first(self.line.take(slots), middle, min(count, len(members)))
        return np.asarray(self.example_at[slots[nearest]])


def keys_of(objects: Floats, embed: Embedding | None) -> Floats:
    """Return the place on the line of each row of `objects`."""
    if embed is None and objects.shape[1] != 1:
        raise Refusal(f"Objects with {objects.shape[1]} features do not lie on a line: give an embedding.")
    keys = np.array(objects[:, 0] if embed is None else embed(objects), dtype=np.float64)
    if not np.isfinite(keys).all():
        raise Refusal("An object is missing or infinite: give a finite number for every object.")
    return keys


def sorted_examples(examples: Examples, embed: Embedding | None) -> SortedExamples:
    """Return the examples in sorted order. The sort is done once, and kept with them."""
    return examples.derive((SortedExamples, embed), lambda: _sort(keys_of(examples.objects, embed), examples))


def _sort(keys: Floats, examples: Examples) -> SortedExamples:
    order = np.argsort(keys)
    ascending = keys[order]
    with np.errstate(over="ignore"):
        gaps, span = np.diff(ascending), ascending[-1] - ascending[0]
    if not gaps.all():  # Only equal objects need the much slower sort that looks at σ.
        order = np.lexsort((examples.sigma, keys))
    crowded = is_crowded(float(gaps.min(where=gaps > 0, initial=np.inf)), float(span))
    slot_of = np.empty_like(order)
    slot_of[order] = np.arange(len(order))
    labels = examples.labels.astype(SmallInt)[order]
    line = Line(ascending, examples.sigma[order], labels, np.zeros_like(labels), crowded)
    return SortedExamples(line, order, slot_of)
