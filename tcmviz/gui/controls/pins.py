"""The sidebar's list of pinned runs."""

from functools import partial

from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from tcmviz.formats.session import MAX_PINS
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.buttons import flat_button, push_button
from tcmviz.gui.controls.bound import Control
from tcmviz.gui.text import Text
from tcmviz.workbench.view import tag


class Pins(Control):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(1)
        self._rows: list[tuple[QWidget, Text]] = []
        for index in range(MAX_PINS):
            row, name = QWidget(), Text(size=theme.SMALL)
            layout = QHBoxLayout(row)
            layout.setContentsMargins(0, 0, 0, 0)
            layout.addWidget(name, 1)
            layout.addWidget(
                flat_button("✕", f"Remove pin {index + 1}", partial(self.bench.unpin, index), "quiet")
            )
            column.addWidget(row)
            self._rows.append((row, name))
        explanation = (
            f"Keep this run's curves on the plots while you change the controls (P). Up to {MAX_PINS} runs."
        )
        self.button = push_button("Pin this run to compare", explanation, self.bench.pin)
        column.addWidget(self.button)

    def sync(self) -> bool:
        pins = self.bench.pins
        names = self.bench.line_up(pins, self.bench.wanted)[1]
        for index, (row, name) in enumerate(self._rows):
            row.setVisible(index < len(pins))
            name.say(f"{tag(index)} {names[index]}" if index < len(pins) else "")
        self.button.setEnabled(self.bench.can_pin)
        waiting = "Six runs are pinned" if len(pins) == MAX_PINS else "Pinned: now change a control"
        self.button.setText("Pin this run to compare" if self.bench.can_pin else waiting)
        return True
