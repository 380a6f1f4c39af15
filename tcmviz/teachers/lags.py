"""The blind kinds of lag, which say how long a label takes to arrive.

Each has a method `delays`, which returns the number of trials that every example's label must wait.
"""

from typing import Annotated, ClassVar

import numpy as np

from tcmviz.support.arrays import Ints
from tcmviz.support.limits import MAX_ROWS
from tcmviz.support.randomness import Purpose, uniforms
from tcmviz.support.value import Parameter, even_stops, round_stops
from tcmviz.teachers.habit import Habit, RunFacts
from tcmviz.text.wording import counted, level

MAX_LAG = 5 * MAX_ROWS

_FIXED = Parameter(
    "Lag",
    "How many trials each label takes to arrive.",
    high=MAX_LAG,
    stops=round_stops(0, 5000),
    unit="trials",
    metavar="L",
)
_GROWING = Parameter(
    "Lag, share of n",
    "The label of example n is late by this share of n.",
    high=10,
    stops=even_stops(0, 2, 0.05),
    unit="%",
    metavar="R",
)
_RANDOM = Parameter(
    "Random lag up to",
    "Each label falls due after a random number of trials, so labels overtake each other. "
    "Only one arrives a trial, so it may then queue for a while.",
    high=MAX_LAG,
    stops=round_stops(0, 5000),
    metavar="L",
)


class FixedLag(Habit, frozen=True, tag="fixed"):
    """Every label waits for the same number of trials."""

    trials: Annotated[int, _FIXED] = 0

    menu_title: ClassVar = "Fixed lag"
    option: ClassVar = "lag"

    def delays(self, run: RunFacts) -> Ints:
        return np.full(run.count, self.trials, dtype=np.int64)

    def __str__(self) -> str:
        return f"lag {self.trials:,}" if self.trials else ""


class GrowingLag(Habit, frozen=True, tag="growing"):
    """Example n waits ⌊share · n⌋ trials."""

    share: Annotated[float, _GROWING] = 0.25

    menu_title: ClassVar = "Lag growing with n"
    option: ClassVar = "lag_growth"

    def delays(self, run: RunFacts) -> Ints:
        # The nudge keeps 0.29 · 100 from rounding down to 28.
        return np.floor(self.share * np.arange(1, run.count + 1) * (1 + 1e-12)).astype(np.int64)

    def __str__(self) -> str:
        return f"lag {level(self.share)} of n" if self.share else ""


class RandomLag(Habit, frozen=True, tag="random"):
    """Each example waits from 0 to `longest` trials, all equally likely."""

    longest: Annotated[int, _RANDOM] = 20

    menu_title: ClassVar = "Random lag, so out of order"
    option: ClassVar = "lag_random"

    def delays(self, run: RunFacts) -> Ints:
        return (uniforms(run.seed, Purpose.LAG, run.count) * (self.longest + 1)).astype(np.int64)

    def __str__(self) -> str:
        return f"random lag up to {counted(self.longest, 'trial')}" if self.longest else ""
