"""Colours as the pixels that `Plot.picture` takes."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tcmviz.gui import theme
from tcmviz.support.arrays import Floats


def packed(colour: str) -> int:
    """A colour as one pixel of a picture."""
    return 0xFF000000 | int(colour[1:], 16)


@lru_cache(maxsize=16)
def _ramp(first: str, last: str) -> NDArray[np.uint32]:
    return np.array([packed(theme.mix(first, last, step / 63)) for step in range(64)], dtype=np.uint32)


def shades(first: str, last: str, shares: Floats) -> NDArray[np.uint32]:
    """Pixels that run from the first colour at 0 to the last at 1."""
    return np.asarray(_ramp(first, last)[np.rint(np.clip(shares, 0, 1) * 63).astype(int)])
