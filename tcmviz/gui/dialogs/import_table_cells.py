"""The first rows of a table, under each column's use and type."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QFontMetrics, QKeyEvent
from PySide6.QtWidgets import QHeaderView, QTableView

from tcmviz.data.tables.preview import ColumnPreview, Preview
from tcmviz.gui import theme
from tcmviz.gui.text import describe, plain_tooltip
from tcmviz.text.wording import shortened

USE_ROW, TYPE_ROW, CATEGORY_ROW, FIRST_DATA_ROW = range(4)
_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_COLUMNS_MEASURED = 100
_NARROWEST, _USUAL_WIDTH, _WIDEST = 100, 104, 220


class Cells(QAbstractTableModel):
    """Nothing is made for a cell until it is looked at, so width costs nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.preview = Preview(0, ())
        self.features: set[str] = set()
        """Ahead of the preview while a change is being read."""
        self.categorical: set[str] = set()

    def may_be_categories(self, column: ColumnPreview) -> bool:
        is_fit = column.kind in ("number", "date") or column.name in self.categorical
        return is_fit and column.role != "label" and not self.preview.model_outputs

    def rowCount(self, parent: _Index | None = None) -> int:
        return FIRST_DATA_ROW + len(self.preview.first_rows) if self.preview.columns else 0

    def columnCount(self, parent: _Index | None = None) -> int:
        return len(self.preview.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            captions = {USE_ROW: "Use", TYPE_ROW: "Type", CATEGORY_ROW: "Read as"}
            caption = captions.get(section, str(section - CATEGORY_ROW))
            return caption if role == _Role.DisplayRole else None
        if role not in (_Role.DisplayRole, _Role.ToolTipRole) or section >= len(self.preview.columns):
            return None
        name = self.preview.columns[section].name
        return shortened(name, 60) if role == _Role.DisplayRole else plain_tooltip(name)

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        row, column, look = index.row(), self.preview.columns[index.column()], theme.current()
        is_label, is_feature = column.role == "label", column.name in self.features
        match role:
            case _Role.DisplayRole:
                return self.text(row, index.column())
            case _Role.ToolTipRole if row == CATEGORY_ROW and self.may_be_categories(column):
                return plain_tooltip(f"Tick it if the values of {column.name} are codes, not amounts.")
            case _Role.CheckStateRole if row == CATEGORY_ROW and self.may_be_categories(column):
                return Qt.CheckState.Checked if column.name in self.categorical else Qt.CheckState.Unchecked
            case _Role.ToolTipRole:
                return plain_tooltip(
                    _use_in_words(column) if row < FIRST_DATA_ROW else self.text(row, index.column())
                )
            case _Role.CheckStateRole if row == USE_ROW and not is_label:
                return Qt.CheckState.Checked if is_feature else Qt.CheckState.Unchecked
            case _Role.FontRole:
                return look.font(theme.SMALL, bold=is_label and row == USE_ROW)
            case _Role.BackgroundRole if is_label or row < FIRST_DATA_ROW:
                return QColor(look.wash if is_label else look.surface)
            case _Role.ForegroundRole if row in (TYPE_ROW, CATEGORY_ROW) or not (is_label or is_feature):
                return QColor(look.muted if row < FIRST_DATA_ROW else look.faint)
            case _Role.ForegroundRole if is_label and row == USE_ROW:
                return QColor(look.accent)
        return None

    def text(self, row: int, position: int) -> str:
        column = self.preview.columns[position]
        if row == USE_ROW:
            use = "Output" if self.preview.model_outputs else "Feature"
            return "Label" if column.role == "label" else use if column.name in self.features else "Left out"
        if row == CATEGORY_ROW:
            return "categories" if self.may_be_categories(column) else ""
        if row == TYPE_ROW:
            return f"{column.kind}, {column.missing:,} missing" if column.missing else column.kind
        cells = self.preview.first_rows[row - FIRST_DATA_ROW]
        return shortened(cells[position], 200) if position < len(cells) else ""


def _use_in_words(column: ColumnPreview) -> str:
    if column.role == "label":
        return f"{column.name} is what is predicted."
    if column.role == "feature":
        return f"{column.name} is used to predict the label. Click to leave it out."
    return f"{column.name} is left out ({column.reason}). Click to use it."


class CellsView(QTableView):
    features_changed = Signal()
    categories_changed = Signal(object)
    """The names of the columns to read as categories, or None."""

    def __init__(self) -> None:
        super().__init__()
        self.cells = Cells()
        self.cells.setParent(self)
        self.setModel(self.cells)
        describe(
            self,
            "The first rows",
            "Tick the columns to use as features: click in the Use row, or press Space.",
        )
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setWordWrap(False)
        look, across, down = theme.current(), self.horizontalHeader(), self.verticalHeader()
        across.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        across.setTextElideMode(Qt.TextElideMode.ElideRight)
        across.setDefaultSectionSize(look.px(_USUAL_WIDTH))
        down.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        down.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        down.setDefaultSectionSize(look.px(22))
        self.clicked.connect(self._click)

    def show_preview(self, preview: Preview) -> None:
        """The view stays where it was scrolled to, unless the table has another shape."""
        cells, before = self.cells, self.cells.preview
        is_new = (before.first_rows, len(before.columns)) != (preview.first_rows, len(preview.columns))
        if is_new:
            cells.beginResetModel()
        cells.preview = preview
        cells.features = {column.name for column in preview.columns if column.role == "feature"}
        cells.categorical = set(preview.categorical)
        if is_new:
            cells.endResetModel()
            self._fit_columns()
        self.viewport().update()

    def choose_features(self, names: set[str]) -> None:
        self.cells.features = names
        self.viewport().update()
        self.features_changed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentIndex().isValid():
            self._toggle(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _click(self, index: QModelIndex) -> None:
        if index.row() < FIRST_DATA_ROW:
            self._toggle(index)

    def _toggle(self, index: QModelIndex) -> None:
        cells, column = self.cells, self.cells.preview.columns[index.column()]
        if index.row() != CATEGORY_ROW and column.role != "label":
            self.choose_features(cells.features ^ {column.name})
        elif index.row() == CATEGORY_ROW and cells.may_be_categories(column):
            cells.categorical ^= {column.name}
            self.viewport().update()
            names = tuple(each.name for each in cells.preview.columns if each.name in cells.categorical)
            self.categories_changed.emit(names or None)

    def _fit_columns(self) -> None:
        look, cells = theme.current(), self.cells
        plain, bold = (QFontMetrics(look.font(theme.SMALL, bold)).horizontalAdvance for bold in (False, True))
        for position, column in enumerate(cells.preview.columns[:_COLUMNS_MEASURED]):
            longest = max((cells.text(row, position) for row in range(cells.rowCount())), key=len)
            needed = max(plain(longest), bold(column.name)) + look.px(16)
            self.setColumnWidth(position, min(max(needed, look.px(_NARROWEST)), look.px(_WIDEST)))
