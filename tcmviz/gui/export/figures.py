"""Turn the panels of a page into figures for a web page, as handouts and reports need them.

A picture that is shrunk to fit a phone cannot be read. So each panel is laid out twice, at the width of a
column and at the width of a phone, and the browser shows one of the two at its full size.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations

from PIL import Image
from PySide6.QtCore import QPoint, QRect, QSize
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QBoxLayout, QWidget

from tcmviz.formats.web_page import Figure, PageImage, PageLine
from tcmviz.gui import theme
from tcmviz.gui.export.offscreen import drive
from tcmviz.gui.export.page import ExportPage, content_of, faults_raised, paint_widget
from tcmviz.gui.export.writing import until_settled
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.plotting.marks import TextMark
from tcmviz.gui.plotting.plot import Plot
from tcmviz.gui.plotting.surface import DRAG_HINT
from tcmviz.gui.text import Text
from tcmviz.gui.text_table import TextTable

PAGE_SIZE = QSize(1100, 640)
"""The size of the hidden window's page, from which each panel takes its height."""

PHONE, COLUMN, WIDEST = 344, 440, 700
"""The widths of a panel on a phone, beside another on a large screen, and alone there."""
_WIDTHS = (PHONE, COLUMN, 560, WIDEST)
_LOWEST_STRIP, _LOWEST, _HIGHEST = 210, 300, 370
_NARROWEST_PLOT, _NARROWEST_MAIN_PLOT = 115, 190
_UNBOUNDED = 2**24 - 1


@dataclass(frozen=True)
class Shape:
    """How one panel is laid out."""

    width: int
    height: int
    stacked: bool = False
    """Whether plots that usually stand side by side go one above another."""


Layout = dict[Panel, Shape]


def layouts_of(export_page: ExportPage) -> tuple[Layout, Layout]:
    """Choose the shapes of the panels on show: for a large screen, and for a phone."""
    drawn = [panel for panel in export_page.panels if not _drawn_part(panel).isEmpty()]
    large, small = {}, {}
    for panel in drawn:
        is_strip = panel.width() > 0.9 * export_page.panel_area.width()
        height = min(max(panel.height(), _LOWEST_STRIP if is_strip else _LOWEST), _HIGHEST)
        large[panel] = Shape(WIDEST if is_strip or len(drawn) == 1 else COLUMN, height)
        small[panel] = Shape(PHONE, height)
    return roomy(export_page, large), roomy(export_page, small)


def roomy(export_page: ExportPage, layout: Layout) -> Layout:
    """Return the layout with each panel stacked or widened for as long as it is crowded."""
    while True:
        with laid_out(export_page, layout):
            roomier = {panel: _roomier(panel, shape) for panel, shape in layout.items()}
        if roomier == layout:
            return layout
        layout = roomier


def _roomier(panel: Panel, shape: Shape) -> Shape:
    plots = shown_plots(panel)
    if len(plots) > 1 and not shape.stacked and max(plot.width() for plot in plots) < _NARROWEST_MAIN_PLOT:
        return Shape(shape.width, shape.height + _LOWEST_STRIP * (len(plots) - 1), stacked=True)
    if _is_crowded(panel):
        return replace(shape, width=next((each for each in _WIDTHS if each > shape.width), shape.width))
    return shape


def _is_crowded(panel: Panel) -> bool:
    """Say whether any words that are written in a plot overlap, or run out of it."""
    for plot in shown_plots(panel):
        texts = (mark for mark in plot.marks if isinstance(mark, TextMark) and mark.text)
        boxes = [text.box(plot.frame).adjusted(0, 3, 0, -3) for text in texts]  # Lines may touch.
        if any(box.left() < -1 or box.right() > plot.width() + 1 for box in boxes):
            return True
        if any(one.intersects(other) for one, other in combinations(boxes, 2)):
            return True
    return False


def shown_plots(panel: Panel) -> list[Plot]:
    return [plot for plot in panel.plots if plot.isVisible()]


@contextmanager
def laid_out(export_page: ExportPage, layout: Layout) -> Iterator[None]:
    """Within this block the panels have these shapes. They may overlap, since each is painted alone."""
    for panel, shape in layout.items():
        panel.setFixedSize(shape.width, shape.height)
        _arrange_plots(panel, shape.stacked, _NARROWEST_PLOT)
    try:
        export_page.bridge.redraw()
        drive(export_page.bridge, until_settled(export_page.bridge.bench))
        yield
    finally:
        for panel in layout:
            panel.setMinimumSize(0, 0)
            panel.setMaximumSize(_UNBOUNDED, _UNBOUNDED)
            _arrange_plots(panel, False, 0)


def _arrange_plots(panel: Panel, stacked: bool, narrowest: int) -> None:
    for plot in panel.plots:
        plot.setMinimumWidth(narrowest)
    for row in panel.body.findChildren(QBoxLayout):
        if len(panel.plots) > 1 and all(row.indexOf(plot) >= 0 for plot in panel.plots):
            row.setDirection(
                QBoxLayout.Direction.TopToBottom if stacked else QBoxLayout.Direction.LeftToRight
            )


def figures_of(export_page: ExportPage, layouts: Sequence[Layout], density: float) -> tuple[Figure, ...]:
    """Return a figure for each panel on show, with the first layout's words and every layout's picture."""
    versions = []
    for layout in layouts:
        with laid_out(export_page, layout):
            versions.append([figure_of(panel, density) for panel in export_page.panels])
    return tuple(
        replace(own[0], pictures=tuple(dict.fromkeys(each for figure in own for each in figure.pictures)))
        for own in zip(*versions, strict=True)
    )


def figure_of(panel: Panel, density: float) -> Figure:
    """Return the panel as it is now laid out. Its picture has `density` pixels for each of the panel's."""
    part = _drawn_part(panel)
    texts = [text for text in _texts_of(panel) if text is not panel.heading]
    above = [text for text in texts if text.y() < part.top()]
    return Figure(
        panel.heading.text(),
        panel.legend.entries,
        tuple(map(_line_of, above)),
        () if part.isEmpty() else (_picture_of(panel, part, density),),
        tuple(_line_of(text) for text in texts if text not in above),
        _description(panel),
        panel.as_table(),
    )


def lines_of(widget: QWidget) -> tuple[PageLine, ...]:
    return tuple(map(_line_of, _texts_of(widget)))


def _texts_of(widget: QWidget) -> list[Text]:
    texts = (child for child in content_of(widget) if isinstance(child, Text) and child.text())
    return sorted(texts, key=QWidget.y)


def _line_of(text: Text) -> PageLine:
    return PageLine(text.text(), text.colour, text.is_bold)


def _drawn_part(panel: Panel) -> QRect:
    """Return the part of a panel that is not words, and so needs a picture."""
    if panel.as_table():
        return QRect()
    boxes = (child.geometry() for child in content_of(panel) if isinstance(child, Plot | TextTable))
    return reduce(QRect.united, boxes, QRect())


def _picture_of(panel: Panel, part: QRect, density: float) -> PageImage:
    for plot in panel.plots:
        plot.canvas.forget_places()
    image = QImage(part.size() * density, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(density)
    image.fill(QColor(theme.current().paper))
    with QPainter(image) as painter, faults_raised():
        paint_widget(painter, panel, QPoint() - part.topLeft())
    pixels = Image.frombytes("RGB", (image.width(), image.height()), bytes(image.constBits()), "raw", "BGRX")
    return PageImage.of(pixels, part.width(), part.height())


def _description(panel: Panel) -> str:
    """Return the panel's title, and the words that are written in its plots."""
    words = [panel.heading.text()]
    for plot in shown_plots(panel):
        if plot.x_axis.title and plot.y_axis.title:
            words.append(f"{plot.y_axis.title} against {plot.x_axis.title}")
        words += [label.text.removesuffix(DRAG_HINT) for label in plot.canvas.labels]
        words += [mark.text for mark in plot.marks if isinstance(mark, TextMark)]
        words.append(plot.canvas.message)
    return "; ".join(" ".join(each.split()) for each in words if each.strip())
