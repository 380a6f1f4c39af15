"""The array types that every layer uses, and two small functions on arrays."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

SmallInt = np.int16
"""The type of a label, the size of a region, a group or a bin, wherever one is stored for every trial.

It holds several times `limits.MAX_OUTPUT_LABELS`, and numpy sorts it in linear time.
"""
SmallInts = NDArray[SmallInt]

_ROWS_AT_ONCE = 1_000
_Array = TypeVar("_Array", bound=NDArray[Any])


def read_only(array: _Array) -> _Array:
    """Return a view of the array that cannot be written to."""
    view = array.view()
    view.flags.writeable = False
    return view


def largest_in_rows(matrix: Floats, count: int) -> Floats:
    """Return the `count` largest values of each row, the least of them first and the rest in any order."""
    largest = np.empty((len(matrix), count))
    for start in range(0, len(matrix), _ROWS_AT_ONCE):  # Partitioning all at once would copy the matrix.
        rows = slice(start, start + _ROWS_AT_ONCE)
        largest[rows] = np.partition(matrix[rows], -count, axis=1)[:, -count:]
    return largest
