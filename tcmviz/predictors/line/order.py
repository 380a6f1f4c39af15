"""Extended objects (x, σ) in lexicographic order, and which of two neighbours is nearer: (3) and (4).

Distances are subtractions in floating point, so the decimals 0.1 and 0.9 are equally far from 0.5 and σ
decides. If two different objects are so close that a subtraction could confuse them (0.3 and 0.1 + 0.2),
the line is *crowded* and its distances are compared exactly instead. A tie in σ too goes to the left.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import kernel, step

NO_LABEL = -1

# An unsigned index spares the compiled code a check for counting from the end.
at = np.uint64


class Line(NamedTuple):
    """Examples in ascending order of (x, σ). A position in it is a *slot*."""

    keys: Floats
    sigma: Floats
    labels: NDArray[np.int8]
    crowded: bool

    def take(self, slots: Ints | slice) -> "Line":
        return Line(self.keys[slots], self.sigma[slots], self.labels[slots], self.crowded)

    def snapped(self, keys: Floats) -> Floats:
        """These keys, with any that would crowd the line moved onto the example that it is confused with.

        Left where it was, such a key would have no consistent order of neighbours, and windows would overrun.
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
        """With blanks at each end: infinitely far and unlabelled, so that kernels need no bounds."""
        far, unlabelled = np.full(blanks, np.inf), np.full(blanks, NO_LABEL, dtype=np.int8)
        return Line(
            np.concatenate((-far, self.keys, far)),
            np.concatenate((-far, self.sigma, far)),
            np.concatenate((unlabelled, self.labels, unlabelled)),
            self.crowded,
        )


def empty_line(length: int, crowded: bool) -> Line:
    return Line(np.empty(length), np.empty(length), np.empty(length, dtype=np.int8), crowded)


def is_crowded(smallest_gap: float, span: float) -> bool:
    """Whether rounding could give two different objects, on one side of a third, the same distance."""
    return smallest_gap <= math.ulp(span)


@step
def copy_slot(source: Line, slot: int, target: Line, target_slot: int) -> None:
    target.keys[at(target_slot)] = source.keys[at(slot)]
    target.sigma[at(target_slot)] = source.sigma[at(slot)]
    target.labels[at(target_slot)] = source.labels[at(slot)]


@step
def _lost_in_rounding(larger: float, smaller: float) -> float:
    """The true difference less the computed one (Knuth's two-sum)."""
    gap = larger - smaller
    taken = gap - larger
    return (larger - (gap - taken)) - (smaller + taken)


@step
def right_is_nearer(line: Line, left: int, middle: int, right: int) -> bool:
    """Equation (3), for two slots on either side of a third."""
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
    """The `count` slots nearest to this one, by the MERGE of §5.1. The line must have that many others."""
    slots = np.empty(count, dtype=np.int64)
    left, right = middle - 1, middle + 1
    for index in range(count):
        rightwards = left < 0 or (right < len(line.keys) and right_is_nearer(line, left, middle, right))
        slots[index] = right if rightwards else left
        right += rightwards
        left -= 1 - rightwards
    return slots
