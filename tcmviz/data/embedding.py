"""The embedding of several features in the line, by interleaving their binary digits (Vovk, §3.3)."""

import math
from dataclasses import dataclass

import numpy as np

from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.limits import MAX_INTERLEAVED_FEATURES, require_whole

# Keys of this many digits, and the differences between them, are exact in float64.
_KEY_DIGITS = 52
_CURVE_DIGITS = 20
_DIGITS_AT_A_TIME = 9


@dataclass(frozen=True)
class Interleaving:
    """Maps the box from `low` to `high` into [0, 1). An object outside the box counts as on its edge.

    >>> Interleaving((0.0, 0.0), (1.0, 1.0))(np.array([[0.5, 0.25]]))  # 0.10 and 0.01 give 0.1001
    array([0.5625])
    """

    low: tuple[float, ...]
    high: tuple[float, ...]

    def __post_init__(self) -> None:
        require_whole("The number of features to interleave", len(self.low), 1, MAX_INTERLEAVED_FEATURES)
        if len(self.low) != len(self.high) or not all(
            -math.inf < low <= high < math.inf for low, high in zip(self.low, self.high, strict=True)
        ):
            raise Refusal("The box is not valid: give each feature a finite low end and a high end above it.")

    @property
    def digits(self) -> int:
        """How many binary digits of each feature a key keeps."""
        return _KEY_DIGITS // len(self.low)

    def __call__(self, objects: Floats) -> Floats:
        """Keys of shape (count,) for objects of shape (count, features)."""
        features = len(self.low)
        if objects.ndim != 2 or objects.shape[1] != features or np.isnan(objects).any():
            raise Refusal(f"These objects do not fit the box: give rows of {features} numbers, none missing.")
        keys = np.zeros(len(objects), dtype=np.int64)
        for feature in range(features):
            keys |= self._spread(self._cells(objects[:, feature], feature)) << (features - 1 - feature)
        return keys / 2.0 ** (self.digits * features)

    def curve(self, digits: int) -> Floats:
        """The centres of the cells that `digits` digits of each feature tell apart, in the order of keys."""
        features = len(self.low)
        require_whole("The number of digits", digits, 1, _CURVE_DIGITS // features)
        keys = np.arange(2 ** (digits * features))
        bits = (keys[:, None] >> np.arange(digits * features)[::-1]) & 1
        shares = 0.5 ** np.arange(1, digits + 1) @ bits.reshape(-1, digits, features) + 0.5 ** (digits + 1)
        points: Floats = np.array(self.low) * (1 - shares) + np.array(self.high) * shares
        return points

    def _cells(self, values: Floats, feature: int) -> Ints:
        """The leading binary digits of each value's share of the way across the box."""
        # Halving keeps the width of a huge box finite.
        low, high = self.low[feature] / 2, self.high[feature] / 2
        shares = (np.clip(values / 2, low, high) - low) / (high - low or 1.0)
        cells: Ints = np.minimum((shares * 2.0**self.digits).astype(np.int64), 2**self.digits - 1)
        return cells

    def _spread(self, cells: Ints) -> Ints:
        """Move the binary digits apart, leaving room between them for those of the other features."""
        features, width = len(self.low), min(_DIGITS_AT_A_TIME, self.digits)
        places = np.arange(width)
        table = ((np.arange(2**width)[:, None] >> places) & 1) @ (1 << places * features)
        spread = np.zeros_like(cells)
        for lowest in range(0, self.digits, width):
            spread |= table[(cells >> lowest) & (2**width - 1)] << lowest * features
        return spread
