"""A heat map with its colour scale beside it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tcmviz.gui import theme
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.painting import packed
from tcmviz.gui.plotting.plot import Plot
from tcmviz.support.arrays import Floats

# Viridis: its lightness rises steadily, and neither end is near either theme's paper.
_ANCHORS = ("#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#a0da39", "#fde725")
_SHADES_AN_ANCHOR = 16
_PIXELS = np.array(
    [
        packed(theme.mix(first, second, step / _SHADES_AN_ANCHOR))
        for first, second in pairwise(_ANCHORS)
        for step in range(_SHADES_AN_ANCHOR)
    ],
    dtype=np.uint32,
)
_DARK_BELOW = 0.45
_CELL_TYPE_SIZES = (theme.SMALL, 11, 10, 9)
_SCALE_WIDTH, _AXES_WIDTH = 92, 70


@dataclass(frozen=True)
class ColourScale:
    low: float
    high: float
    written: Callable[[float], str]
    power: float = 1.0
    """Below 1, more of the colours go to the low values."""

    def heights(self, values: Floats) -> Floats:
        """From 0 to 1."""
        return np.asarray(np.clip((values - self.low) / (self.high - self.low), 0, 1) ** self.power)

    def value_at(self, height: float) -> float:
        return float(self.low + (self.high - self.low) * height ** (1 / self.power))

    def ink_on(self, value: float) -> str:
        """A colour of text that reads on this value's cell."""
        return theme.LIGHT.paper if self.heights(np.array(value)) < _DARK_BELOW else theme.LIGHT.ink


def _pixels(heights: Floats) -> NDArray[np.uint32]:
    """The first row goes at the bottom. NaN is left blank."""
    shades = _PIXELS[np.nan_to_num(heights * (len(_PIXELS) - 1)).round().astype(int)]
    return np.where(np.isnan(heights), np.uint32(packed(theme.current().paper)), shades)[::-1].copy()


def draw_heat_map(plot: Plot, columns: Axis, rows: Axis, values: Floats, scale: ColourScale) -> None:
    """Cells are centred on whole numbers from 0, and each axis spans its cells. There may be room above."""
    look = theme.current()
    room = max(plot.width() - look.px(_SCALE_WIDTH + _AXES_WIDTH), 1)
    margin = values.shape[1] * look.px(_SCALE_WIDTH) / room
    plot.begin(replace(columns, high=columns.high + margin), rows)
    plot.picture(_pixels(scale.heights(values)), columns.ends, (-0.5, len(values) - 0.5), values)
    # The scale keeps its place while the cells are zoomed.
    across, up = plot.x_axis, plot.y_axis
    edge = 1 - margin / (across.unzoomed.high - across.unzoomed.low)
    start, left, right, words = across.at(edge + (1 - edge) * np.array([0, 0.1, 0.24, 0.29])).tolist()
    plot.boxes((start, across.high), up.ends, look.paper)
    plot.picture(_pixels(np.linspace(0, 1, len(_PIXELS))[:, None]), (left, right), up.ends)
    for height in (0, 0.5, 1):
        plot.text(
            scale.written(scale.value_at(height)), words, float(up.at(height)), look.muted, (0, 1 - height)
        )


def write_cells(plot: Plot, texts: dict[tuple[int, int], str], values: Floats, scale: ColourScale) -> None:
    """In the largest type that fits them all, or not at all."""
    room = plot.frame.point(1, 0) - plot.frame.point(0, 1)
    for size in _CELL_TYPE_SIZES:
        width, height = np.max([plot.text_size(text, size) for text in texts.values()], axis=0)
        if width < room.x() - 2 and height < room.y():
            for (row, column), text in texts.items():
                plot.text(text, column, row, scale.ink_on(values[row, column]), size=size)
            return


def cell_at(x: float, y: float, shape: tuple[int, ...]) -> tuple[int, int] | None:
    """The row and column under a point, if any."""
    row, column = round(y), round(x)
    return (row, column) if 0 <= row < shape[0] and 0 <= column < shape[1] else None
