"""Whether numeric columns are the pixels of square pictures."""

from math import isqrt

import numpy as np

from tcmviz.data.tables.columns import Column

_SMALLEST_GUESSED_SIDE = 8
_ROWS_EXAMINED = 300
# Neighbours must differ by less than this share of what distant pixels do. In noise the share is 1.
_CLEARLY_CLOSER = 0.9


def square_side(columns: list[Column]) -> int | None:
    side = isqrt(len(columns))
    is_square = side > 1 and side * side == len(columns)
    return side if is_square and all(column.numbers is not None for column in columns) else None


def look_like_pictures(columns: list[Column]) -> bool:
    """A pixel resembles the one beside it and the one a line below, more than one half a line away.

    In a spectrum or a time series the resemblance only fades with distance.
    """
    side = square_side(columns)
    if side is None or side < _SMALLEST_GUESSED_SIDE:
        return False
    pixels = [column.numbers for column in columns if column.numbers is not None]
    step = max(len(pixels[0]) // _ROWS_EXAMINED, 1)
    sample = np.nan_to_num(np.array([values[::step] for values in pixels]))
    sample -= sample.mean(axis=1, keepdims=True)

    def difference(lag: int) -> float:
        return float(np.abs(sample[lag:] - sample[:-lag]).mean())

    return max(difference(1), difference(side)) < _CLEARLY_CLOSER * difference(side // 2)
