"""How long a label takes to arrive."""

import numpy as np
from msgspec import Struct

from tcmviz.support.arrays import Ints
from tcmviz.support.limits import MAX_ROWS, require_between, require_whole
from tcmviz.support.randomness import Purpose, uniforms
from tcmviz.text.wording import counted, level

MAX_LAG = 5 * MAX_ROWS
MAX_LAG_GROWTH = 10.0


class _Lag(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind"):
    pass


class FixedLag(_Lag, frozen=True, tag="fixed"):
    trials: int = 0

    def __post_init__(self) -> None:
        require_whole("The lag", self.trials, 0, MAX_LAG)

    def delays(self, count: int, seed: int) -> Ints:
        return np.full(count, self.trials, dtype=np.int64)

    def __str__(self) -> str:
        return f"lag {self.trials:,}" if self.trials else ""


class GrowingLag(_Lag, frozen=True, tag="growing"):
    """Example n waits ⌊share · n⌋ trials."""

    share: float = 0.25

    def __post_init__(self) -> None:
        require_between("The growth of the lag", self.share, 0, MAX_LAG_GROWTH)

    def delays(self, count: int, seed: int) -> Ints:
        # The nudge keeps 0.29 · 100 from rounding down to 28.
        return np.floor(self.share * np.arange(1, count + 1) * (1 + 1e-12)).astype(np.int64)

    def __str__(self) -> str:
        return f"lag {level(self.share)} of n" if self.share else ""


class RandomLag(_Lag, frozen=True, tag="random"):
    """Each example waits from 0 to `longest` trials, all equally likely."""

    longest: int = 20

    def __post_init__(self) -> None:
        require_whole("The longest random lag", self.longest, 0, MAX_LAG)

    def delays(self, count: int, seed: int) -> Ints:
        return (uniforms(seed, Purpose.LAG, count) * (self.longest + 1)).astype(np.int64)

    def __str__(self) -> str:
        return f"random lag up to {counted(self.longest, 'trial')}" if self.longest else ""


Lag = FixedLag | GrowingLag | RandomLag
