"""The named marks of an export page's plots as one tidy table: a row for each point."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tcmviz.errors import Refusal
from tcmviz.formats.export.kinds import CURVES
from tcmviz.formats.export.tables import write_csv
from tcmviz.gui.export.page import ExportPage
from tcmviz.gui.plotting.axes import Axis, power_of_ten
from tcmviz.gui.plotting.marks import Band, Boxes, DataMark, Picture
from tcmviz.gui.plotting.plot import Plot
from tcmviz.support.arrays import Floats

_HEADER = (
    "panel",
    "plot",
    "series",
    "mark",
    "x_axis",
    "y_axis",
    "x",
    "y",
    "x_end",
    "y_end",
    "x_tick",
    "y_tick",
    "value",
)


def curve_rows(export_page: ExportPage) -> list[tuple[object, ...]]:
    rows = [
        (panel.key, number, *row)
        for panel in export_page.panels
        for number, plot in enumerate(filter(Plot.isVisible, panel.plots), start=1)
        for row in _plot_rows(plot)
    ]
    if not rows:
        raise Refusal("No curves are plotted here: choose another panel or trial, or export the trials.")
    return rows


def save_curves(export_page: ExportPage, path: Path) -> None:
    write_csv(path, CURVES, _HEADER, curve_rows(export_page))


def _plot_rows(plot: Plot) -> Iterator[tuple[object, ...]]:
    axes = _axis_name(plot.x_axis), _axis_name(plot.y_axis)
    for mark in plot.marks:
        if isinstance(mark, DataMark) and mark.name:
            table = np.column_stack(np.broadcast_arrays(*_coordinates(mark)))
            for x, y, x_end, y_end in table[~np.isnan(table[:, :2]).any(axis=1)].tolist():
                ticks = _tick(plot.x_axis, x, x_end), _tick(plot.y_axis, y, y_end)
                yield (mark.name, type(mark).__name__.lower(), *axes, x, y, x_end, y_end, *ticks, "")
        elif isinstance(mark, Picture) and mark.values is not None:
            for (y, x), value in np.ndenumerate(mark.values):
                ticks = _tick(plot.x_axis, x, math.nan), _tick(plot.y_axis, y, math.nan)
                yield ("heat map", "cell", *axes, x, y, math.nan, math.nan, *ticks, float(value))


def _tick(axis: Axis, start: float, end: float) -> str:
    """On an axis of names, such as labels or values of K, a position alone says nothing."""
    return axis.name_at(start if math.isnan(end) else (start + end) / 2)


def _axis_name(axis: Axis) -> str:
    return f"log10 {axis.title}".rstrip() if axis.ticks is power_of_ten else axis.title


def _coordinates(mark: DataMark) -> tuple[Floats | float, ...]:
    """x, y, x_end and y_end."""
    if isinstance(mark, Band):
        return mark.x, mark.low, np.nan, mark.high
    if isinstance(mark, Boxes):
        return mark.left, mark.bottom, mark.right, mark.top
    return mark.x, mark.y, np.nan, np.nan
