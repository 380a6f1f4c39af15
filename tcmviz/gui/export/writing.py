"""Write an export page as a picture (PNG, PDF or SVG), as an animated GIF, or as a CSV of its curves."""

import math
from collections.abc import Generator, Iterator
from pathlib import Path

import numpy as np
from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QRect, QSize, QSizeF
from PySide6.QtGui import QColor, QImage, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from tcmviz.errors import Refusal
from tcmviz.formats.destination import writing
from tcmviz.formats.export.kinds import BY_SUFFIX, CURVES, SIGNATURE, FrameRange
from tcmviz.formats.export.tables import write_csv
from tcmviz.gui import theme
from tcmviz.gui.export.page import ExportPage
from tcmviz.gui.plotting.axes import Axis, power_of_ten
from tcmviz.gui.plotting.marks import Band, Boxes, DataMark, Picture
from tcmviz.gui.plotting.painting import packed
from tcmviz.gui.plotting.plot import Plot
from tcmviz.support.arrays import Floats
from tcmviz.workbench.bench import Workbench

PICTURE_SUFFIXES = (".png", ".pdf", ".svg")
# A reader who lacks the window's own font gets Verdana, which is about as wide.
_SVG_FONTS = f"'{theme.FAMILY}', Verdana, sans-serif"
_SLIDE_WIDTH = 1920
_POINTS_AN_INCH = 72
# The first frame draws the last background result. That may resize a plot, which the second then fills.
_QUIET_FRAMES = 2
_HEADER = "panel,plot,series,mark,x_axis,y_axis,x,y,x_end,y_end,x_tick,y_tick,value"


def image_of(export_page: ExportPage, size: QSize | None = None) -> QImage:
    """Paint the page into an image. By default that is at least twice its size, and fills a slide."""
    natural = export_page.size
    if size is None:
        size = natural * max(2, math.ceil(_SLIDE_WIDTH / max(natural.width(), natural.height())))
    # With an alpha channel Qt smooths text in grey, and not with colour fringes that suit only one screen.
    image = QImage(size, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(min(size.width() / natural.width(), size.height() / natural.height()))
    image.fill(QColor(theme.current().paper))
    with QPainter(image) as painter:
        export_page.paint(painter)
    image.setDevicePixelRatio(1)
    return image.convertToFormat(QImage.Format.Format_RGB32)


def save_picture(export_page: ExportPage, path: Path, size: QSize | None = None) -> None:
    """Save a picture in the format that the path's suffix names. `size` gives the pixels of a PNG."""
    # Qt does not say when a disk is full, so it writes to memory.
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if path.suffix.lower() == ".pdf":
        _write_pdf(export_page, buffer)
    elif path.suffix.lower() == ".svg":
        buffer.write(svg_of(export_page))
    else:
        image = image_of(export_page, size)
        image.setText("Description", export_page.caption)
        image.setText("Software", SIGNATURE)
        image.save(buffer, "PNG")  # type: ignore[call-overload]
    with writing(path, BY_SUFFIX[path.suffix.lower()]) as file:
        file.write(buffer.data().data())


def svg_of(export_page: ExportPage) -> bytes:
    # Qt clips only in SVG 1.1. Without clipping, a zoomed curve would run out of its plot.
    writer, buffer, size = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11), QBuffer(), export_page.size
    writer.setOutputDevice(buffer)
    writer.setResolution(export_page.panel_area.logicalDpiX())
    writer.setSize(size)
    writer.setViewBox(QRect(QPoint(), size))
    writer.setTitle(SIGNATURE)
    writer.setDescription(export_page.caption)
    with QPainter(writer) as painter:
        painter.fillRect(writer.viewBox(), QColor(theme.current().paper))
        export_page.paint(painter)
    return bytes(buffer.data().data()).replace(
        f'font-family="{theme.FAMILY}"'.encode(), f'font-family="{_SVG_FONTS}"'.encode()
    )


def _write_pdf(export_page: ExportPage, buffer: QBuffer) -> None:
    writer, size, resolution = QPdfWriter(buffer), export_page.size, export_page.panel_area.logicalDpiX()
    # At any other resolution, the axes' text would be scaled twice.
    writer.setResolution(resolution)
    points = QSizeF(size) * (_POINTS_AN_INCH / resolution)
    writer.setPageSize(QPageSize(points, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch))
    writer.setPageMargins(QMarginsF())
    writer.setTitle(export_page.caption.replace("\n", " · "))
    writer.setCreator(SIGNATURE)
    with QPainter(writer) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        painter.fillRect(-1, -1, size.width() + 2, size.height() + 2, QColor(theme.current().paper))
        export_page.paint(painter)


def record(
    export_page: ExportPage, stretch: FrameRange, path: Path, size: QSize | None = None
) -> Generator[float, None, None]:
    """Play a stretch of trials and write it as a GIF, one settled frame at a time.

    This never blocks: whenever the bridge must draw a frame, it yields the share that is done. Closing it
    early leaves no file. In either case the playhead returns to where it was.
    """
    from tcmviz.formats.export.gif import writing_gif

    bench, frames = export_page.bridge.bench, stretch.frames()
    size, playhead = export_page.size if size is None else size, bench.playback.trial
    bench.playback.playing = False
    try:
        with (
            bench.shown_to_others(),
            writing_gif(path, (size.width(), size.height()), _theme_colours()) as gif,
        ):
            for index, (trial, milliseconds) in enumerate(frames):
                bench.seek(trial)
                for _ in until_settled(bench):
                    yield index / len(frames)
                image = image_of(export_page, size)
                pixels = np.frombuffer(image.constBits(), np.uint32).reshape(size.height(), size.width())
                gif.add(pixels, milliseconds)
    finally:
        bench.seek(playhead)


def until_settled(bench: Workbench) -> Iterator[None]:
    """Yield for each frame that must be drawn before the picture is final. Raise any failure."""
    quiet, earlier = 0, bench.notice
    while quiet < _QUIET_FRAMES:
        yield
        if bench.notice and bench.notice.cause and bench.notice is not earlier:
            raise bench.notice.cause
        quiet = quiet + 1 if bench.idle else 0


def _theme_colours() -> list[int]:
    look = theme.current()
    meanings = (look.paper, look.ink, look.muted, look.error, look.uncertain, look.empty)
    return [packed(colour) for colour in (*meanings, *look.labels)]


def curve_rows(export_page: ExportPage) -> list[tuple[object, ...]]:
    """Return a row for each point of the named marks that the plots show."""
    with export_page.drawn_for_others():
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
    write_csv(path, CURVES, _HEADER.split(","), curve_rows(export_page))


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
    """Return the name at this position, on an axis of names such as labels or values of K."""
    return axis.name_at(start if math.isnan(end) else (start + end) / 2)


def _axis_name(axis: Axis) -> str:
    return f"log10 {axis.title}".rstrip() if axis.ticks is power_of_ten else axis.title


def _coordinates(mark: DataMark) -> tuple[Floats | float, ...]:
    """Return a mark's columns x, y, x_end and y_end."""
    if isinstance(mark, Band):
        return mark.x, mark.low, np.nan, mark.high
    if isinstance(mark, Boxes):
        return mark.left, mark.bottom, mark.right, mark.top
    return mark.x, mark.y, np.nan, np.nan
