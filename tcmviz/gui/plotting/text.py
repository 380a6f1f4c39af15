"""Text on a plot. Each text is laid out once and then reused, as most recur on every frame."""

from dataclasses import dataclass
from functools import lru_cache

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen, QStaticText

from tcmviz.gui import theme
from tcmviz.gui.plotting.frame import Frame

_LINE_BREAK = "\N{LINE SEPARATOR}"


@dataclass(frozen=True, eq=False)
class LaidOutText:
    laid_out: QStaticText
    font: QFont
    width: float
    height: float

    def paint(self, painter: QPainter, left: float, top: float, colour: str) -> None:
        painter.setFont(self.font)
        painter.setPen(_pen(colour))
        painter.drawStaticText(QPointF(round(left), round(top)), self.laid_out)


def laid_out_text(text: str, size: float = theme.SMALL, bold: bool = False) -> LaidOutText:
    return _laid_out_text(text, size, bold, theme.current().scale)


@lru_cache(maxsize=2048)
def _laid_out_text(text: str, size: float, bold: bool, scale: float) -> LaidOutText:
    font, laid_out = theme.current().font(size, bold), QStaticText(text.replace("\n", _LINE_BREAK))
    laid_out.setTextFormat(Qt.TextFormat.PlainText)
    extent = QFontMetricsF(font).size(0, text)
    return LaidOutText(laid_out, font, extent.width(), extent.height())


@lru_cache(maxsize=256)
def _pen(colour: str) -> QPen:
    return QPen(QColor(colour))


@dataclass(slots=True, eq=False)
class TextMark:
    """Text that stays where it is put."""

    text: str
    x: float
    y: float
    colour: str
    anchor: tuple[float, float]
    """The point of the text that lies at (x, y): (0, 0) is its top left, (1, 1) its bottom right."""
    size: float
    bold: bool
    series: str = ""
    """What a click hides."""

    def _placed(self, frame: Frame) -> tuple[LaidOutText, float, float]:
        text, (across, down) = laid_out_text(self.text, self.size, self.bold), frame.pixel(self.x, self.y)
        return text, across - self.anchor[0] * text.width, down - self.anchor[1] * text.height

    def box(self, frame: Frame) -> QRectF:
        text, left, top = self._placed(frame)
        return QRectF(left, top, text.width, text.height)

    def paint(self, painter: QPainter, frame: Frame) -> None:
        text, left, top = self._placed(frame)
        text.paint(painter, left, top, self.colour)
