"""The y range that suits the marks that are left in view."""

import math
from collections.abc import Sequence

import numpy as np

from tcmviz.formats.display import Range, is_drawable
from tcmviz.gui.plotting.axes import Axis, whole
from tcmviz.gui.plotting.marks import Band, Boxes, DataMark, Mark
from tcmviz.text.wording import round_up

_SETTLING_SHARE = 1 / 8
_MOST_STRETCH_FOR_THEORY = 5
_PADDING = 0.08
_FEWEST_COUNTS = 4


def fitted_range(marks: Sequence[Mark], x: Axis, usual: Axis) -> Range | None:
    """In round steps, so that it seldom changes. `usual` is the y axis that the panel asked for."""
    close_up = x.before_zoom is not None
    named = [mark for mark in marks if isinstance(mark, DataMark) and mark.name]
    extents = [(mark, extent) for mark in named if (extent := _extent(mark, x, close_up))]
    if not extents or usual.log or not callable(usual.ticks):
        return None
    low, high = _union([extent for _, extent in extents])
    if not close_up:
        if usual.low > 0 or high <= 0:
            return None
        top = min(round_up(1.1 * high), usual.high)
        return min(usual.low * top / usual.high, max(low, usual.low)), top
    observed = [extent for mark, extent in extents if "theory" not in mark.series.split("/")]
    if observed and x.against_n:
        # Among a few of many trials, a far theory line would flatten the steps that were zoomed in on.
        least, most = _union(observed)
        if high - low > _MOST_STRETCH_FOR_THEORY * (most - least):
            low, high = least, most
    span = high - low or abs(high) / 1000 or usual.high - usual.low
    span = max(span, _FEWEST_COUNTS) if usual.ticks is whole else span
    step, padding = round_up(span / 8, (1, 2, 5, 10)), max(_PADDING * span, (span - high + low) / 2)
    bottom, top = math.floor((low - padding) / step) * step, math.ceil((high + padding) / step) * step
    if low >= usual.low:
        bottom = max(bottom, usual.low)
    if high <= usual.high:
        top = min(top, usual.high)
    return (bottom, top) if is_drawable((bottom, top)) else None


def _union(extents: list[Range]) -> Range:
    lows, highs = zip(*extents, strict=True)
    return min(lows), max(highs)


def _extent(mark: DataMark, axis: Axis, close_up: bool) -> Range | None:
    if isinstance(mark, Boxes):
        seen, lows, highs = (mark.right >= axis.low) & (mark.left <= axis.high), mark.bottom, mark.top
    else:
        # In the first few trials a rate swings from 0 to 1, and would flatten the rest.
        first = mark.x[-1] * _SETTLING_SHARE if axis.against_n and not (close_up or axis.log) else axis.low
        seen = (mark.x >= first) & (mark.x <= axis.high)
        lows, highs = (mark.low, mark.high) if isinstance(mark, Band) else (mark.y, mark.y)
    low = np.fmin.reduce(lows, where=seen, initial=math.inf)
    high = np.fmax.reduce(highs, where=seen, initial=-math.inf)
    return (float(low), float(high)) if math.isfinite(low) and math.isfinite(high) else None
