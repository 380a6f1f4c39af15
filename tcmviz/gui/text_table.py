"""A scrolling table that asks only for the cells on show, so that its length costs nothing."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRect, Qt
from PySide6.QtGui import QColor, QFontMetrics, QPainter
from PySide6.QtWidgets import QFrame, QHeaderView, QTableView

from tcmviz.gui import theme
from tcmviz.gui.text import describe, plain_tooltip
from tcmviz.text.wording import shortened

Index = QModelIndex | QPersistentModelIndex
# As plain numbers, since Qt asks for several roles of every cell on every paint.
_TEXT, _COLOUR, _TOOLTIP = (
    Qt.ItemDataRole[name].value for name in ("DisplayRole", "ForegroundRole", "ToolTipRole")
)

_ROWS_MEASURED, _CELLS_MEASURED, _MOST_LETTERS = 30, 1_500, 24


class TextCell(NamedTuple):
    text: str
    tone: str = "ink"
    """A colour, or the name of one of the theme's."""
    most_letters: int = _MOST_LETTERS
    """A longer text is cut short in its cell, and can be read in the tooltip."""


class _Cells(QAbstractTableModel):
    headings: Sequence[str] = ()
    count = 0
    cell: Callable[[int, int], TextCell]

    def rowCount(self, parent: Index | None = None) -> int:
        return self.count

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.headings)

    def data(self, index: Index, role: int = _TEXT) -> Any:
        if role not in (_TEXT, _COLOUR, _TOOLTIP):
            return None
        text, tone, most_letters = self.cell(index.row(), index.column())
        if role == _COLOUR:
            return QColor(theme.of_widgets().of_tone(tone))
        if role == _TOOLTIP:
            return plain_tooltip(shortened(text, 500))
        return shortened(text, most_letters)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _TEXT) -> Any:
        is_heading = role == _TEXT and orientation == Qt.Orientation.Horizontal
        return shortened(self.headings[section], _MOST_LETTERS) if is_heading else None


class TextTable(QTableView):
    def __init__(self, name: str, explanation: str) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        describe(self, name, explanation)
        self._cells = _Cells(self)
        self.setModel(self._cells)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setMinimumSectionSize(1)
        self.horizontalHeader().setDefaultAlignment(
            Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        )
        self.horizontalHeader().setHighlightSections(False)
        self.setMinimumSize(1, 1)

        self.widest: dict[str, str] = {}
        """A text to leave room for under a heading, since only a sample of the rows is measured."""

    def show_cells(self, headings: Sequence[str], count: int, cell: Callable[[int, int], TextCell]) -> None:
        """Fill the table from `cell`, which takes a row and a column. The scroll bars stay where they are."""
        cells, down, across = self._cells, self.verticalScrollBar(), self.horizontalScrollBar()
        places = down.value(), across.value()
        cells.beginResetModel()
        cells.headings, cells.count, cells.cell = headings, count, cell
        cells.endResetModel()
        self._fit()
        self.updateGeometries()
        down.setValue(places[0])
        across.setValue(places[1])

    def _fit(self) -> None:
        look, cells = theme.of_widgets(), self._cells
        metrics = QFontMetrics(look.font(theme.SMALL))
        self.verticalHeader().setDefaultSectionSize(metrics.height() + look.px(4))
        sampled = min(cells.count, _ROWS_MEASURED, _CELLS_MEASURED // max(len(cells.headings), 1))
        rows = [(cells.count - 1) * place // max(sampled - 1, 1) for place in range(sampled)]
        for column, heading in enumerate(cells.headings):
            sample = (cells.cell(row, column) for row in rows)
            longest = max((shortened(cell.text, cell.most_letters) for cell in sample), key=len, default="")
            texts = shortened(heading, _MOST_LETTERS), longest, self.widest.get(heading.lstrip("▲▼ "), "")
            widths = map(metrics.horizontalAdvance, texts)
            self.setColumnWidth(column, max(widths) + look.px(16))

    def cover_cut_cells(self, painter: QPainter) -> None:
        """In an exported picture, cover the cells that are cut off, and count the rows left out."""
        look, view, line = theme.of_widgets(), self.viewport().geometry(), self.rowHeight(0)
        if (column := self.columnAt(view.width())) > 0:
            left = view.left() + self.columnViewportPosition(column)
            painter.fillRect(left, 0, self.width(), self.height(), QColor(look.paper))
        if self.rowAt(view.height()) > 0:
            row = max(self.rowAt(view.height() - line), 0)
            rest = QRect(0, view.top() + self.rowViewportPosition(row), self.width(), self.height())
            painter.fillRect(rest, QColor(look.paper))
            painter.setFont(look.font(theme.SMALL))
            painter.setPen(QColor(look.muted))
            painter.drawText(rest.adjusted(look.px(3), 2, 0, 0), f"… and {self._cells.count - row:,} more")

    def scroll_to(self, row: int) -> None:
        self.scrollTo(self._cells.index(row, max(self.columnAt(0), 0)))
