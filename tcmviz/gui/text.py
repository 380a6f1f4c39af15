"""Text that never moves the layout, is never read as markup, and shrinks before it is cut."""

import html
from collections.abc import Sequence
from functools import lru_cache
from itertools import product

from PySide6.QtCore import QEvent, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from tcmviz.gui import theme

LegendEntry = tuple[str, str, str]

_SHRINK_STEPS = (1.0, 0.93, 0.86, 0.79)
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


def plain_tooltip(text: str) -> str:
    """Escape a tooltip, so that Qt wraps it and shows it as typed, and does not guess that it is markup."""
    return f"<qt>{html.escape(text).replace(chr(10), '<br>')}</qt>" if text else ""


def describe(widget: QWidget, name: str, explanation: str) -> None:
    """Give a control its accessible name and its tooltip."""
    widget.setAccessibleName(name)
    widget.setAccessibleDescription(explanation)
    widget.setToolTip(plain_tooltip(explanation))


WINDOW_ONLY = "window only"
"""A widget with this property, such as a hint on using the mouse, is left out of every export."""
EXPORTED_AS_WORDS = "exported as words"
"""A button with this property names what stands beside it, so an export keeps its name as plain text."""


@lru_cache(maxsize=512)
def _advance(text: str, pixels: int, bold: bool) -> int:
    return QFontMetrics(theme.font_of(pixels, bold)).horizontalAdvance(text)


class Text(QWidget):
    """A text with a fixed number of lines, as wide as the layout allows. `tone` names a theme's colour."""

    def __init__(
        self,
        text: str = "",
        *,
        size: int = theme.NORMAL,
        bold: bool = False,
        tone: str = "ink",
        lines: int = 1,
        align: Qt.AlignmentFlag = _LEFT,
        hug: bool = False,
    ) -> None:
        """With `hug` the widget is only as wide as its text, so a new text does move the layout."""
        super().__init__()
        self._size, self._bold, self._tone, self._lines, self._align = size, bold, tone, lines, align
        self._hug, policy = hug, QSizePolicy.Policy
        self.setSizePolicy(policy.Fixed if hug else policy.Preferred, policy.Fixed)
        self._text = ""
        self.say(text)

    def text(self) -> str:
        return self._text

    @property
    def colour(self) -> str:
        return theme.of_widgets().of_tone(self._tone)

    @property
    def is_bold(self) -> bool:
        return self._bold

    def say(self, text: str, tone: str | None = None) -> None:
        """Change the text. Unlike a `QLabel` this lays nothing out, so it can be done on every frame."""
        if (text, tone or self._tone) != (self._text, self._tone):
            self._text, self._tone = text, tone or self._tone
            self.setAccessibleName(text)
            self.update()
            if self._hug:
                self.updateGeometry()

    def set_lines(self, lines: int) -> None:
        if lines != self._lines:
            self._lines = lines
            self.updateGeometry()

    def natural_width(self) -> int:
        return _advance(self._text, theme.of_widgets().px(self._size), self._bold) + 2

    def sizeHint(self) -> QSize:
        line = QFontMetrics(theme.of_widgets().font(self._size)).lineSpacing()
        return QSize(self.natural_width() if self._hug else 0, line * self._lines + 2)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    @property
    def _flags(self) -> int:
        wrapping = Qt.TextFlag.TextWordWrap if self._lines > 1 else Qt.TextFlag.TextSingleLine
        return self._align.value | wrapping.value

    def _fitting_font(self) -> QFont | None:
        for step in _SHRINK_STEPS:
            font = theme.of_widgets().font(self._size * step, self._bold)
            if self._lines == 1 and _advance(self._text, font.pixelSize(), self._bold) <= self.width():
                return font
            needed = QFontMetrics(font).boundingRect(self.rect(), self._flags, self.text())
            if needed.width() <= self.width() and needed.height() <= self.height():
                return font
        return None

    @property
    def clipped(self) -> bool:
        return bool(self.text()) and self._fitting_font() is None

    def paintEvent(self, event: QPaintEvent) -> None:
        look, font, text = theme.of_widgets(), self._fitting_font(), self.text()
        if font is None:
            font = look.font(self._size * _SHRINK_STEPS[-1], self._bold)
            room = self.width() * (1 if self._lines == 1 else 0.85 * self._lines)
            text = QFontMetrics(font).elidedText(text, Qt.TextElideMode.ElideRight, int(room))
        with QPainter(self) as painter:
            painter.setFont(font)
            painter.setPen(QColor(self.colour))
            painter.drawText(self.rect(), self._flags, text)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and not self.accessibleDescription():
            self.setToolTip(plain_tooltip(self.text()) if self.clipped else "")
        return super().event(event)


class Legend(QWidget):
    """A right-aligned row of (symbol, colour, meaning). Entries that cannot fit are left off the end."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: tuple[LegendEntry, ...] = ()
        self._briefer: Sequence[Sequence[LegendEntry]] = ()
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def list_out(self, entries: Sequence[LegendEntry], *briefer: Sequence[LegendEntry]) -> None:
        """Show the entries or, if they do not fit, the first of the `briefer` lists that does."""
        if tuple(entries) != self.entries:
            self.entries, self._briefer = tuple(entries), briefer
            self.setAccessibleName("Legend: " + ", ".join(meaning for _, _, meaning in entries))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        look = theme.of_widgets()
        for entries, step in product((self.entries, *self._briefer), _SHRINK_STEPS[:3]):
            font = look.font(theme.SMALL * step)
            advance = QFontMetrics(font).horizontalAdvance
            widths = [advance(f"{symbol} {meaning}   ") for symbol, _, meaning in entries]
            if sum(widths) <= self.width():
                break
        while sum(widths) > self.width():
            widths.pop()
        left = self.width() - sum(widths) + advance("  ")
        with QPainter(self) as painter:
            painter.setFont(font)
            for (symbol, colour, meaning), width in zip(entries, widths, strict=False):
                for offset, text, ink in ((0, symbol, colour), (advance(f"{symbol} "), meaning, look.muted)):
                    painter.setPen(QColor(ink))
                    painter.drawText(QRect(left + offset, 0, width, self.height()), _LEFT.value, text)
                left += width
