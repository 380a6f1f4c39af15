"""The first rows of a table, under each column's role and type. A click on a role offers the others."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QActionGroup, QColor, QFontMetrics, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView

from tcmviz.data.tables.choices import ColumnPreview, Preview, Role
from tcmviz.gui import theme
from tcmviz.gui.text import describe, plain_tooltip
from tcmviz.text.wording import shortened

USE_ROW, TYPE_ROW, CATEGORY_ROW, FIRST_DATA_ROW = range(4)
_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_COLUMNS_MEASURED = 100
_NARROWEST, _USUAL_WIDTH, _WIDEST = 112, 112, 220
_TICK_WIDTH = 24
_ROLES: dict[Role, tuple[str, str]] = {
    "label": ("Label", "the true class, which is to be predicted"),
    "feature": ("Feature", "used to predict the label"),
    "output": ("Output", "a trained model's probability or logit for a label"),
    "prediction": ("Prediction", "the label that the model itself chose"),
    "identifier": ("Identifier", "names the row, and joins the label file"),
    "subject": ("Subject", "who gave the row; one random row of each is used"),
    "time": ("Time", "when the row came; choose it to run in that order"),
    "label time": ("Label time", "when the row's label came"),
    "left out": ("Left out", "plays no part in the run"),
}
"""Each role's name, and what a column in that role is."""


class Cells(QAbstractTableModel):
    """Nothing is made for a cell until it is looked at, so width costs nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.preview = Preview(0, ())
        self.ticked: set[str] = set()
        """The features, or else the outputs. This is ahead of the preview while a change is being read."""
        self.categorical: set[str] = set()
        self.has_outputs = False

    def role_of(self, column: ColumnPreview) -> Role:
        if column.name in self.ticked:
            return "output" if self.has_outputs else "feature"
        return "left out" if column.role in ("feature", "output") else column.role

    def has_tick(self, column: ColumnPreview) -> bool:
        return column.role in ("feature", "output", "left out")

    def may_be_categories(self, column: ColumnPreview) -> bool:
        is_fit = column.kind in ("number", "date") or column.name in self.categorical
        return is_fit and column.role in ("feature", "identifier", "left out") and not self.has_outputs

    def rowCount(self, parent: _Index | None = None) -> int:
        return FIRST_DATA_ROW + len(self.preview.first_rows) if self.preview.columns else 0

    def columnCount(self, parent: _Index | None = None) -> int:
        return len(self.preview.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            captions = {USE_ROW: "Role", TYPE_ROW: "Type", CATEGORY_ROW: "Read as"}
            caption = captions.get(section, str(section - CATEGORY_ROW))
            return caption if role == _Role.DisplayRole else None
        if role not in (_Role.DisplayRole, _Role.ToolTipRole) or section >= len(self.preview.columns):
            return None
        name = self.preview.columns[section].name
        return shortened(name, 60) if role == _Role.DisplayRole else plain_tooltip(name)

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        row, column, look = index.row(), self.preview.columns[index.column()], theme.current()
        is_label, is_feature = column.role == "label", column.name in self.ticked
        match role:
            case _Role.DisplayRole:
                return self.text(row, index.column())
            case _Role.ToolTipRole if row == CATEGORY_ROW and self.may_be_categories(column):
                return plain_tooltip(f"Tick it if the values of {column.name} are codes, not amounts.")
            case _Role.CheckStateRole if row == CATEGORY_ROW and self.may_be_categories(column):
                return Qt.CheckState.Checked if column.name in self.categorical else Qt.CheckState.Unchecked
            case _Role.ToolTipRole:
                return plain_tooltip(
                    self._role_in_words(column) if row < FIRST_DATA_ROW else self.text(row, index.column())
                )
            case _Role.CheckStateRole if row == USE_ROW and self.has_tick(column):
                return Qt.CheckState.Checked if is_feature else Qt.CheckState.Unchecked
            case _Role.FontRole:
                return look.font(theme.SMALL, bold=is_label and row == USE_ROW)
            case _Role.BackgroundRole if is_label or row < FIRST_DATA_ROW:
                return QColor(look.wash if is_label else look.surface)
            case _Role.ForegroundRole if row == USE_ROW and not self.has_tick(column):
                return QColor(look.accent)
            case _Role.ForegroundRole if row in (TYPE_ROW, CATEGORY_ROW) or not (is_label or is_feature):
                return QColor(look.muted if row < FIRST_DATA_ROW else look.faint)
        return None

    def text(self, row: int, position: int) -> str:
        column = self.preview.columns[position]
        if row == USE_ROW:
            return f"{_ROLES[self.role_of(column)][0]} ▾"
        if row == CATEGORY_ROW:
            return "categories" if self.may_be_categories(column) else ""
        if row == TYPE_ROW:
            return f"{column.kind}, {column.missing:,} missing" if column.missing else column.kind
        cells = self.preview.first_rows[row - FIRST_DATA_ROW]
        return shortened(cells[position], 200) if position < len(cells) else ""

    def _role_in_words(self, column: ColumnPreview) -> str:
        role = self.role_of(column)
        meaning = column.reason if role == "left out" and column.reason else _ROLES[role][1]
        return f"{_ROLES[role][0]}: {meaning}. Click to give {column.name} another role."


class CellsView(QTableView):
    ticks_changed = Signal()
    role_chosen = Signal(str, str)
    """A column's name, and its new role."""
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
            "Click a column's role, or press Enter on it, to change it. Space ticks or unticks the column.",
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
        self.menu = QMenu(self)

    def show_preview(self, preview: Preview) -> None:
        """Show a preview. The view stays where it was scrolled to, unless the table has another shape."""
        cells, before = self.cells, self.cells.preview
        is_new = (before.first_rows, len(before.columns)) != (preview.first_rows, len(preview.columns))
        if is_new:
            cells.beginResetModel()
        cells.preview = preview
        cells.has_outputs = bool(preview.named("output"))
        cells.ticked = {*preview.named("feature"), *preview.named("output")}
        cells.categorical = set(preview.categorical)
        if is_new:
            cells.endResetModel()
            self._fit_columns()
        self.setRowHidden(CATEGORY_ROW, cells.has_outputs)
        self.viewport().update()

    def tick(self, names: set[str]) -> None:
        self.cells.ticked = names
        self.viewport().update()
        self.ticks_changed.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentIndex().isValid():
            self._toggle(self.currentIndex())
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().row() == USE_ROW:
            self._offer_roles(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        index = self.indexAt(point := event.position().toPoint())
        if event.button() != Qt.MouseButton.LeftButton or index.row() not in (USE_ROW, CATEGORY_ROW):
            return
        is_on_tick = point.x() - self.visualRect(index).left() < theme.current().px(_TICK_WIDTH)
        if index.row() == CATEGORY_ROW or (
            is_on_tick and self.cells.has_tick(self.cells.preview.columns[index.column()])
        ):
            self._toggle(index)
        else:
            self._offer_roles(index)

    def _offer_roles(self, index: QModelIndex) -> None:
        column = self.cells.preview.columns[index.column()]
        self.menu.clear()
        group = QActionGroup(self.menu)
        for role, (name, meaning) in _ROLES.items():
            action = group.addAction(self.menu.addAction(f"{name}: {meaning}"))
            action.setCheckable(True)
            action.setChecked(role == self.cells.role_of(column))
            action.triggered.connect(lambda _=False, role=role: self.role_chosen.emit(column.name, role))
        self.menu.popup(self.viewport().mapToGlobal(self.visualRect(index).bottomLeft()))

    def _toggle(self, index: QModelIndex) -> None:
        cells, column = self.cells, self.cells.preview.columns[index.column()]
        if index.row() != CATEGORY_ROW and column.role != "label":
            self.tick(cells.ticked ^ {column.name})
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
