"""What an exported picture shows: a page or one panel, without its controls, above a caption."""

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
from tcmviz.gui.export.faults import faults_raised
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.plotting.plot import Plot
from tcmviz.gui.stage import Stage
from tcmviz.gui.tabs.catalogue import tab_named
from tcmviz.wording import level
from tcmviz.workbench.view import View

_MARGIN, _GAP = 12, 6
_CAPTION_SIZE = 11
_WRAPPED = Qt.AlignmentFlag.AlignLeft.value | Qt.TextFlag.TextWordWrap.value
_FIELDS = (QAbstractSlider, QAbstractSpinBox, QComboBox, QLineEdit)
_CONTROLS = (*_FIELDS, QAbstractButton, QProgressBar, Control)


def view_on_show(bridge: Bridge) -> View:
    if bridge.view is None:
        raise Refusal("There is nothing to export yet: wait for the run to start.")
    return bridge.view


@dataclass(frozen=True)
class Sheet:
    """It holds no picture of its own: it is always what the stage shows at the moment."""

    bridge: Bridge
    stage: Stage
    panel: Panel | None = None
    """None for the whole page."""

    @property
    def panels(self) -> list[Panel]:
        return [self.panel] if self.panel else self.stage.panels

    @property
    def name(self) -> str:
        """A name for its file."""
        bench = self.bridge.bench
        if len(self.panels) == 1:
            return self.panels[0].key
        return f"{bench.tab}-{tab_named(bench.tab).page(bench.page).key}"

    @property
    def caption(self) -> str:
        view = view_on_show(self.bridge)
        experiment = view.experiment
        lines = [
            caption(experiment),
            f"δ = {level(view.significance)} · trial {view.trial:,} of {experiment.length:,}",
        ]
        if view.comparisons:
            lines.append("Compared with " + " · ".join(other.title for other in view.comparisons))
        return "\n".join(lines)

    @property
    def size(self) -> QSize:
        corner, margin = self._caption_box().bottomRight(), theme.current().px(_MARGIN)
        return QSize(corner.x() + 1 + margin, corner.y() + 1 + margin)

    def paint(self, painter: QPainter) -> None:
        """Fills `size`, from the painter's origin."""
        look, box = theme.current(), self._caption_box()
        origin = QPoint(look.px(_MARGIN), look.px(_MARGIN)) - self._area().topLeft()
        with faults_raised():
            for part in self._parts():
                _paint_widget(painter, part, origin + part.mapTo(self.stage, QPoint()))
        painter.fillRect(box.left(), box.top() - look.px(_GAP), box.width(), 1, QColor(look.rule))
        painter.setFont(look.font(_CAPTION_SIZE))
        painter.setPen(QColor(look.muted))
        painter.drawText(box, _WRAPPED | Qt.TextFlag.TextDontClip.value, self.caption)

    def _parts(self) -> list[QWidget]:
        """A banner that reports belongs to the page. One that is a form does not."""
        banner = self.stage.banner
        if banner is None or len(self.panels) == 1 or any(map(banner.findChild, _FIELDS)):
            return [*self.panels]
        return [banner, *self.panels]

    def _area(self) -> QRect:
        boxes = (QRect(part.mapTo(self.stage, QPoint()), part.size()) for part in self._parts())
        return reduce(QRect.united, boxes, QRect())

    def _caption_box(self) -> QRect:
        look, area = theme.current(), self._area()
        box = QRect(look.px(_MARGIN), look.px(_MARGIN + 2 * _GAP) + area.height(), area.width(), 0)
        metrics = QFontMetrics(look.font(_CAPTION_SIZE))
        box.setHeight(metrics.boundingRect(box, _WRAPPED, self.caption).height())
        return box


def _paint_widget(painter: QPainter, widget: QWidget, corner: QPoint) -> None:
    """Drawn afresh, not copied from the screen, so that it is sharp at any scale and text stays text."""
    painter.save()
    painter.translate(corner)
    painter.setClipRect(widget.rect(), Qt.ClipOperation.IntersectClip)
    if isinstance(widget, Plot):
        widget.render(painter, QRectF(widget.rect()), widget.rect())
    else:
        widget.render(painter, QPoint(), QRegion(), QWidget.RenderFlag(0))
        for child in widget.children():
            if isinstance(child, QWidget) and _is_content(child):
                _paint_widget(painter, child, child.pos())
    painter.restore()


def _is_content(widget: QWidget) -> bool:
    return widget.isVisible() and not widget.isWindow() and not isinstance(widget, _CONTROLS)
