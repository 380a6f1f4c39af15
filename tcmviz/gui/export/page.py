"""What an exported picture shows: a page or one panel, without its controls, and a caption."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce

from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter, QRegion
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QProgressBar,
    QWidget,
)

from tcmviz.captions import caption
from tcmviz.errors import Refusal
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.controls.bound import Control
from tcmviz.gui.panel_area import PanelArea
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.plotting.plot import Plot
from tcmviz.gui.tabs.layout import tab_named
from tcmviz.gui.text import EXPORTED_AS_WORDS, WINDOW_ONLY
from tcmviz.gui.text_table import TextTable
from tcmviz.text.wording import level, typeset
from tcmviz.workbench.view import View

_MARGIN, _GAP = 12, 6
_CAPTION_SIZE = 11
_WRAPPED = Qt.AlignmentFlag.AlignLeft.value | Qt.TextFlag.TextWordWrap.value
_CONTROLS = (QAbstractButton, QAbstractSlider, QAbstractSpinBox, QComboBox, QLineEdit, QProgressBar, Control)


def view_on_show(bridge: Bridge) -> View:
    if bridge.view is None:
        raise Refusal("There is nothing to export yet: wait for the run to start.")
    return bridge.view


@dataclass(frozen=True)
class ExportPage:
    """A page or a panel to export. It always paints what the panels show at that moment."""

    bridge: Bridge
    panel_area: PanelArea
    panel: Panel | None = None
    """The panel to export, or None for the whole page."""
    captioned: bool = True

    @property
    def panels(self) -> list[Panel]:
        return [self.panel] if self.panel else self.panel_area.panels

    @property
    def name(self) -> str:
        """The name to suggest for its file, without a suffix."""
        bench = self.bridge.bench
        page = f"{bench.tab}-{tab_named(bench.tab).page(bench.page).key}"
        return self.panel.key if self.panel else "-".join(bench.enlarged) or page

    @property
    def caption(self) -> str:
        view = view_on_show(self.bridge)
        experiment = view.experiment
        lines = [
            typeset(caption(experiment)),
            f"δ = {level(view.delta)} · trial {view.trial:,} of {experiment.length:,}",
        ]
        if view.comparisons:
            lines.append("Compared with " + " · ".join(other.title for other in view.comparisons))
        return "\n".join(lines)

    @property
    def size(self) -> QSize:
        margin = theme.current().px(_MARGIN)
        if not self.captioned:
            return self._area().size() + QSize(2 * margin, 2 * margin)
        corner = self._caption_box().bottomRight()
        return QSize(corner.x() + 1 + margin, corner.y() + 1 + margin)

    @contextmanager
    def drawn_for_others(self) -> Iterator[None]:
        """Within this block, the panels show nothing of the columns that the experiment leaves out."""
        bench = self.bridge.bench
        if bench.for_others or not bench.left_out:
            yield
            return
        try:
            with bench.shown_to_others():
                self.bridge.frame()
                yield
        finally:
            self.bridge.frame()

    def paint(self, painter: QPainter) -> None:
        """Paint the picture, which takes up `size` from the painter's origin."""
        look, box = theme.current(), self._caption_box()
        origin = QPoint(look.px(_MARGIN), look.px(_MARGIN)) - self._area().topLeft()
        with self.drawn_for_others(), faults_raised():
            for part in self._parts():
                paint_widget(painter, part, origin + part.mapTo(self.panel_area, QPoint()))
        if not self.captioned:
            return
        painter.fillRect(box.left(), box.top() - look.px(_GAP), box.width(), 1, QColor(look.rule))
        painter.setFont(look.font(_CAPTION_SIZE))
        painter.setPen(QColor(look.muted))
        painter.drawText(box, _WRAPPED | Qt.TextFlag.TextDontClip.value, self.caption)

    def _parts(self) -> list[QWidget]:
        """Return the widgets to paint. The tab's banner belongs to a whole page, but not to one panel."""
        banner = None if self.panel or self.bridge.bench.enlarged else self.panel_area.banner
        return [*(content_of(banner) if banner else []), *self.panels]

    def _area(self) -> QRect:
        boxes = (QRect(part.mapTo(self.panel_area, QPoint()), part.size()) for part in self._parts())
        return reduce(QRect.united, boxes, QRect())

    def _caption_box(self) -> QRect:
        look, area = theme.current(), self._area()
        box = QRect(look.px(_MARGIN), look.px(_MARGIN + 2 * _GAP) + area.height(), area.width(), 0)
        metrics = QFontMetrics(look.font(_CAPTION_SIZE))
        box.setHeight(metrics.boundingRect(box, _WRAPPED, self.caption).height())
        return box


def paint_widget(painter: QPainter, widget: QWidget, corner: QPoint) -> None:
    """Paint a widget and its content afresh, so that it is sharp and its text stays text."""
    painter.save()
    painter.translate(corner)
    painter.setClipRect(widget.rect(), Qt.ClipOperation.IntersectClip)
    if isinstance(widget, Plot):
        widget.render(painter, QRectF(widget.rect()), widget.rect())
    elif widget.property(EXPORTED_AS_WORDS):
        look = theme.current()
        painter.setFont(look.font(theme.SMALL, bold=True))
        painter.setPen(QColor(look.ink))
        painter.drawText(widget.rect(), Qt.AlignmentFlag.AlignVCenter.value, f"{widget.accessibleName()}:")
    else:
        widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag(0))
        for child in content_of(widget):
            paint_widget(painter, child, child.pos())
    if isinstance(widget, TextTable):
        widget.cover_cut_cells(painter)
    painter.restore()


def content_of(widget: QWidget) -> list[QWidget]:
    """Return the children that an export shows, which are all but the controls and the hints."""
    shown = (child for child in widget.children() if isinstance(child, QWidget) and child.isVisible())
    return [
        child
        for child in shown
        if child.property(EXPORTED_AS_WORDS)
        or not (child.isWindow() or isinstance(child, _CONTROLS) or child.property(WINDOW_ONLY))
    ]


@contextmanager
def faults_raised() -> Iterator[None]:
    """Raise any exception that a slot or a paint meets in this block, so that a faulty picture is never
    saved.

    Qt itself hands such an exception to `sys.excepthook`, and carries on.
    """
    faults: list[BaseException] = []
    earlier_hook, sys.excepthook = sys.excepthook, lambda kind, fault, trace: faults.append(fault)
    try:
        yield
    finally:
        sys.excepthook = earlier_hook
    if faults:
        raise faults[0]
