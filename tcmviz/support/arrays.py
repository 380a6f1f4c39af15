"""Array types shared by every layer."""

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

_Array = TypeVar("_Array", bound=NDArray[Any])


def read_only(array: _Array) -> _Array:
    """A view that cannot be written through."""
    view = array.view()
    view.flags.writeable = False
    return view
