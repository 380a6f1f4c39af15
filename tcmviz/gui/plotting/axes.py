"""What an axis spans, and where its ticks go."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from tcmviz.text.wording import number, round_up

Tick = tuple[float, str]

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def whole(value: float) -> str:
    """For counts and trials: a tick between whole numbers is left out."""
    if abs(value) >= 100_000 and value % 1000 == 0:
        return f"{number(value / 1e6)}M" if abs(value) >= 1e6 else f"{number(value / 1000)}k"
    return number(value) if value % 1 == 0 else ""


def share(value: float) -> str:
    return number(100 * value) + "%"


def power_of_ten(exponent: float) -> str:
    """For an axis that is given logarithms to base 10."""
    if exponent % 1:
        return ""
    return (
        number(10.0**exponent) if -3 <= exponent <= 4 else "10" + f"{exponent:.0f}".translate(_SUPERSCRIPTS)
    )


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    title: str = ""
    ticks: Callable[[float], str] | tuple[Tick, ...] | None = number
    """How to write round values, or the ticks themselves, or None for no axis."""

    def __post_init__(self) -> None:
        if not self.high > self.low:
            object.__setattr__(self, "high", self.low + max(1, abs(self.low)))

    def marked(self, pixels: float, room_for: Callable[[str], float]) -> list[Tick]:
        """The ticks, thinned until the room that their texts need fits along this many pixels."""
        if self.ticks is None:
            return []
        span = self.high - self.low
        if not callable(self.ticks):
            kept: list[Tick] = []
            for value, text in sorted(self.ticks):
                needed = (room_for(text) + room_for(kept[-1][1])) / 2 if kept else 0
                if not kept or (value - kept[-1][0]) / span * pixels >= needed:
                    kept.append((value, text))
            return kept
        step = round_up(span / 8.5, (1, 2, 5, 10))
        while True:
            multiples = range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)
            values = [float(f"{each * step:.12g}") for each in multiples]
            ticks = [(value, text) for value in values if (text := self.ticks(value))]
            widest = max((room_for(text) for _, text in ticks), default=0)
            if step / span * pixels >= 1.6 * widest or len(ticks) <= 2:
                return ticks
            step = round_up(step * 1.01, (1, 2, 5, 10))
