"""What an axis spans, how it is zoomed, where its ticks go, and how two axes map values to pixels."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QPointF, QRectF

from tcmviz.formats.session import Range
from tcmviz.gui.plotting.calendar import Calendar
from tcmviz.support.arrays import Floats
from tcmviz.text.wording import round_up

Tick = tuple[float, str]

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_SPELLED_POWERS = (-4, 6)
_TINY = 1e-300


def decimal(value: float) -> str:
    text = (
        f"{value:,.12g}"
        if abs(value) >= 1
        else np.format_float_positional(value + 0.0, 12, fractional=False, trim="-")
    )
    return text.replace("-", "−")


def whole(value: float) -> str:
    """Write a tick on an axis of counts or trials. One between whole numbers gets no text."""
    return decimal(value) if value % 1 == 0 else ""


def share(value: float) -> str:
    return decimal(round(100 * value, 10)) + "%"


def power_of_ten(exponent: float) -> str:
    """Write a tick on an axis that is given logarithms, because its values can pass the largest float."""
    power = math.floor(exponent + 1e-9)
    factor = f"{10 ** (exponent - power):.4g}"
    return ("" if factor == "1" else f"{factor}×") + "10" + str(power).translate(_SUPERSCRIPTS)


def _scientific(value: float) -> str:
    return ("−" if value < 0 else "") + power_of_ten(math.log10(abs(value))) if value else "0"


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    title: str = ""
    ticks: Callable[[float], str] | tuple[Tick, ...] | None = decimal
    """A function that writes round values, or the ticks themselves, or None to draw no axis."""
    log: bool = False
    limits: Range | None = None
    """How far the axis can be zoomed out, if that is beyond its usual range."""
    against_n: bool = False
    """Whether the axis counts trials. All such axes are zoomed together."""
    calendar: Calendar | None = None
    """The dates to write in place of the trials' numbers."""
    lowest_tick: float = -math.inf
    highest_tick: float = math.inf
    """The last value that gets a tick. An axis may go on past it, to make room for a label."""
    before_zoom: Range | None = None
    """The usual range, if the axis is zoomed."""

    def __post_init__(self) -> None:
        if not self.high > self.low:
            object.__setattr__(self, "high", self.low + max(1, abs(self.low)))

    @property
    def ends(self) -> Range:
        return self.low, self.high

    @property
    def can_zoom(self) -> bool:
        """False for an axis with no ticks, or with names and no title, since it only lays out a picture."""
        return callable(self.ticks) or bool(self.ticks and self.title)

    @property
    def unzoomed(self) -> "Axis":
        if self.before_zoom is None:
            return self
        return replace(self, low=self.before_zoom[0], high=self.before_zoom[1], before_zoom=None)

    def zoomed_to(self, ends: Range | None) -> "Axis":
        """Return the axis with this range, cut to what it can show. An impossible range is ignored."""
        axis = self.unzoomed
        if ends is None or not axis.can_zoom:
            return axis
        (low, high), (least, most) = ends, axis.limits or axis.ends
        if axis.against_n:
            low, high = max(math.floor(low), least), min(math.ceil(high), most)
        elif axis.log and low <= 0:
            low = least
        return replace(axis, low=low, high=high, before_zoom=axis.ends) if low < high else axis

    def scaled(self, values: ArrayLike) -> Floats:
        """Convert values to the units that are spread evenly over the pixels: logarithms, on a log axis."""
        return np.asarray(np.log10(np.maximum(values, _TINY)) if self.log else values)

    def unscaled(self, values: ArrayLike) -> Floats:
        return np.asarray(10.0 ** np.minimum(values, 300) if self.log else values)

    def at(self, shares: ArrayLike) -> Floats:
        """Return the values that lie these shares of the way along the axis."""
        low, high = self.scaled(self.ends).tolist()
        values = self.unscaled(low + (high - low) * np.asarray(shares))
        return np.asarray(np.minimum(np.maximum(values, self.low), self.high))  # Rounding could pass an end.

    def name_at(self, value: float) -> str:
        """Return the name at this position, on an axis of names such as labels or values of K."""
        named = self.ticks if isinstance(self.ticks, tuple) else ()
        return next((text for place, text in named if math.isclose(place, value, abs_tol=1e-9)), "")

    def marked(self, pixels: float, room_for: Callable[[str], float]) -> list[Tick]:
        """Choose the ticks, as many as have room for their texts along this many pixels."""
        if self.calendar:
            return self.calendar.ticks(
                *self.ends, lambda ticks: self._thinned(ticks, pixels / 1.25, room_for)
            )
        if not callable(self.ticks):
            inside = [tick for tick in sorted(self.ticks or ()) if self.low <= tick[0] <= self.high]
            return self._thinned(inside, pixels, room_for)
        low, high = self.scaled(self.ends).tolist()
        if self.log and high - low < 3:
            powers = range(math.floor(low), math.ceil(high) + 1)
            for values in (
                [step * 10.0**power for power in powers for step in steps] for steps in ((1, 2, 5), (1, 3))
            ):
                ticks = self._written([value for value in values if self.low <= value <= self.high])
                if len(ticks) > 2 and ticks == self._thinned(ticks, pixels / 1.3, room_for):
                    return ticks
        in_powers = (self.log or self.ticks is power_of_ten) and math.floor(high) > math.ceil(low)
        start, stop = (low, high) if in_powers else self.ends
        step, finer = round_up(max((stop - start) / 8.5, in_powers), (1, 2, 5, 10)), list[Tick]()
        while True:
            multiples = range(math.ceil(start / step - 1e-9), math.floor(stop / step + 1e-9) + 1)
            values = [float(f"{each * step:.12g}") for each in multiples]
            ticks = self._written(self.unscaled(values).tolist() if in_powers else values)
            if len(ticks) < 2 and finer:  # One tick gives no scale.
                return self._thinned(finer, pixels, room_for)
            widest = max((room_for(text) for _, text in ticks), default=0)
            if step / (stop - start) * pixels >= 1.6 * widest or len(ticks) <= 2:
                return self._thinned(ticks, pixels, room_for) if self.log else ticks
            step, finer = round_up(step * 1.01, (1, 2, 5, 10)), ticks

    def _written(self, values: list[float]) -> list[Tick]:
        """Write all the ticks in one format: in digits, unless some would need too many."""
        assert callable(self.ticks)
        write, (least, most) = self.ticks, _SPELLED_POWERS
        if write is power_of_ten and all(least <= value <= most for value in values):
            return [(value, decimal(float(f"{10**value:.4g}"))) for value in values]
        largest, span = max(map(abs, self.ends)), self.high - self.low
        spelled = 10**least <= self.low and largest <= 10**most if self.log else 1e-6 < largest < 1e11
        if write is decimal and not spelled and span > largest / 100:
            write = _scientific
        possible = [value for value in values if self.lowest_tick <= value <= self.highest_tick]
        return [(value, text) for value in possible if (text := write(value))]

    def _thinned(self, ticks: list[Tick], pixels: float, room_for: Callable[[str], float]) -> list[Tick]:
        low, high, *places = self.scaled([*self.ends, *(value for value, _ in ticks)]).tolist()
        kept, taken_upto = [], -math.inf
        for tick, place in zip(ticks, places, strict=True):
            middle, half = (place - low) / (high - low) * pixels, room_for(tick[1]) / 2
            if middle - half >= taken_upto:
                kept.append(tick)
                taken_upto = middle + half
        return kept


NO_AXIS = Axis(0, 1, ticks=None)


class Frame:
    """Maps the values of a plot to the pixels of its `area`, and back."""

    def __init__(self, area: QRectF, x: Axis, y: Axis) -> None:
        self.area, self.x, self.y = area, x, y
        (left, right), (bottom, top) = x.scaled(x.ends).tolist(), y.scaled(y.ends).tolist()
        self._x_scale = max(area.width(), 1) / (right - left)
        self._y_scale = -max(area.height(), 1) / (top - bottom)
        self._x_origin = area.left() - left * self._x_scale
        self._y_origin = area.bottom() - bottom * self._y_scale
        self.is_zoomed = bool(x.before_zoom or y.before_zoom)

    def across(self, x: ArrayLike) -> Floats:
        pixels: Floats = np.multiply(self.x.scaled(x) if self.x.log else x, self._x_scale) + self._x_origin
        return pixels

    def down(self, y: ArrayLike) -> Floats:
        pixels: Floats = np.multiply(self.y.scaled(y) if self.y.log else y, self._y_scale) + self._y_origin
        return pixels

    def pixel(self, x: float, y: float) -> tuple[float, float]:
        x, y = float(self.x.scaled(x) if self.x.log else x), float(self.y.scaled(y) if self.y.log else y)
        return x * self._x_scale + self._x_origin, y * self._y_scale + self._y_origin

    def point(self, x: float, y: float) -> QPointF:
        return QPointF(*self.pixel(x, y))

    def value_at(self, point: QPointF) -> tuple[float, float]:
        x, y = (point.x() - self._x_origin) / self._x_scale, (point.y() - self._y_origin) / self._y_scale
        return float(self.x.unscaled(x)) if self.x.log else x, float(self.y.unscaled(y)) if self.y.log else y

    def shares_at(self, point: QPointF) -> tuple[float, float]:
        """Return how far along each axis a pixel lies, which is from 0 to 1 inside the area."""
        area = self.area
        return (point.x() - area.left()) / area.width(), (area.bottom() - point.y()) / area.height()
