"""Small controls that read and write the workbench, and hold no state of their own."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.text import Text, describe, plain_tooltip
from tcmviz.theory.promises import Promise

Entry = tuple[str, object, str]
"""The text, value and tooltip of one entry in a list. An entry with no text is a dividing line."""
DIVIDER: Entry = ("", None, "")
_LINE_WIDTH, _PRESENTING_LINE_WIDTH = 262, 225


class Control(QWidget):
    """The base of every control. Its owner calls `sync` whenever the settings have changed."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self.bridge, self.bench = bridge, bridge.bench
        self._note_document()
        bridge.settings_changed.connect(self._note_document)

    def _note_document(self) -> None:
        self._document = self.bench.document

    def sync(self) -> bool:
        """Show the workbench's state, and say whether this control applies to it."""
        raise NotImplementedError

    def attempt(self, change: Callable[[], object], *, dragging: bool = False) -> None:
        """Make a change. If it is refused, tell the user why, and let the control spring back."""
        if self._document is not self.bench.document:
            return  # A file opened within this frame, and the control still shows the one before.
        try:
            change()
            self.bench.dismiss_refusal()
        except Refusal as refusal:
            self.bench.fail(refusal)
        if not dragging:
            self.bridge.refresh()

    def hold(self, *widgets: QWidget) -> None:
        """Lay out these widgets in a row that fills the control."""
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        for widget in widgets:
            row.addWidget(widget)


class Combo(QComboBox):
    """A drop-down list as wide as its layout. It ignores the wheel, whose every notch would start a run."""

    def __init__(self, name: str, explanation: str) -> None:
        super().__init__(maxVisibleItems=30)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        describe(self, name, explanation)
        self.entries: Sequence[Entry] = ()
        self._clicked = False

    def offer(self, entries: Sequence[Entry], value: object) -> None:
        """Show these entries, and select the one that has this value."""
        if entries != self.entries:
            self.entries = entries
            self.clear()
            for index, (text, _, tooltip) in enumerate(entries):
                if text:
                    self.addItem(text)
                else:
                    self.insertSeparator(index)
                self.setItemData(index, plain_tooltip(tooltip), Qt.ItemDataRole.ToolTipRole)
        self.setCurrentIndex(
            next((i for i, entry in enumerate(entries) if entry[0] and entry[1] == value), -1)
        )

    @property
    def value(self) -> object:
        return self.entries[self.currentIndex()][1]

    def showPopup(self) -> None:
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 16)
        super().showPopup()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._clicked = True
        super().mousePressEvent(event)

    def hidePopup(self) -> None:
        """After a choice by mouse, Space and the arrows go back to the run."""
        super().hidePopup()
        if self._clicked:
            self._clicked = False
            self.window().setFocus()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Choice(Control):
    """A drop-down list. `read` returns its entries and the present value, or None to hide it."""

    def __init__(
        self,
        bridge: Bridge,
        name: str,
        explanation: str,
        read: Callable[[], tuple[Sequence[Entry], object] | None],
        write: Callable[[Any], object],
    ) -> None:
        super().__init__(bridge)
        self._read, self.combo = read, Combo(name, explanation)
        self.combo.activated.connect(lambda: self.attempt(lambda: write(self.combo.value)))
        self.hold(self.combo)

    def sync(self) -> bool:
        if reading := self._read():
            self.combo.offer(*reading)
        return reading is not None


class Switch(Control):
    """A check box. `read` returns its state, or None to hide it."""

    def __init__(
        self,
        bridge: Bridge,
        text: str,
        explanation: str,
        read: Callable[[], bool | None],
        write: Callable[[bool], object],
    ) -> None:
        super().__init__(bridge)
        self._read, self.box = read, QCheckBox(text)
        self.box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        describe(self.box, text, explanation)
        self.box.clicked.connect(lambda: self.attempt(lambda: write(self.box.isChecked())))
        self.hold(self.box)

    def sync(self) -> bool:
        state = self._read()
        self.box.setChecked(bool(state))
        return state is not None


def display_switch(
    field: str,
    text: str,
    explanation: str,
    bridge: Bridge,
    applies: Callable[[Experiment], bool] = lambda experiment: True,
) -> Control:
    """Make a check box for one field of the session's `Display`."""
    bench = bridge.bench

    def write(on: bool) -> None:
        bench.display = bench.display.switched(field, on)

    def read() -> bool | None:
        return getattr(bench.display, field) if applies(bench.wanted) else None

    return Switch(bridge, text, explanation, read, write)


def promise_line(promise: Promise) -> tuple[str, str]:
    """Return the text and the tone, which is the name of a colour, in which a promise is shown."""
    sign, tone = {"proved": ("✓", "good"), "open": ("–", "muted"), "void": ("✕", "error")}[promise.standing]
    return f"{sign} {promise.text}", tone


class Note(Control):
    """A few lines of small text. `read` returns the text and tone of each, or no lines to hide the note."""

    def __init__(
        self, bridge: Bridge, name: str, explanation: str, read: Callable[[], Sequence[tuple[str, str]]]
    ) -> None:
        super().__init__(bridge)
        self._read = read
        self.lines: list[Text] = []
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(0, 0, 0, 0)
        self._column.setSpacing(0)
        self._described = (name, explanation)

    def sync(self) -> bool:
        wanted, look = self._read(), theme.current()
        width = look.px(_PRESENTING_LINE_WIDTH if look.presenting else _LINE_WIDTH)
        while len(self.lines) < len(wanted):
            self.lines.append(Text(size=theme.SMALL))
            describe(self.lines[-1], *self._described)
            self._column.addWidget(self.lines[-1])
        for index, line in enumerate(self.lines):
            line.setVisible(index < len(wanted))
            if index < len(wanted):
                line.say(*wanted[index])
                line.set_lines(1 + line.natural_width() // width)
        return bool(wanted)
