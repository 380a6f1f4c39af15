"""The choice of a scatter's axes and colours."""

from functools import partial
from typing import Any

from msgspec.structs import replace
from PySide6.QtWidgets import QMenu, QWidget

from tcmviz.analysis.placement import axis_columns
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.buttons import literal
from tcmviz.text.wording import shortened

_MOST_OFFERED = 300


class ScatterMenu(QMenu):
    def __init__(self, bridge: Bridge, parent: QWidget) -> None:
        super().__init__(parent)
        self._bridge, self._bench = bridge, bridge.bench
        self.axes = QMenu("Across", self), QMenu("Up", self)
        self.aboutToShow.connect(self.fill)

    def fill(self) -> None:
        if not (view := self._bridge.view):
            return
        display, names = self._bench.display, list(axis_columns(view.trace.stream))
        chosen = display.scatter_axes if all(name in names for name in display.scatter_axes or ()) else None
        for menu in (self, *self.axes):
            menu.clear()
        self._add(self, "Colour by label", not display.by_outcome, by_outcome=False)
        self._add(self, "Colour by outcome", display.by_outcome, by_outcome=True)
        if not names:
            return
        self.addSeparator()
        self._add(self, "Principal components", not chosen, scatter_axes=None)
        for axis, menu in enumerate(self.axes):
            self.addMenu(menu)
            for name in names[:_MOST_OFFERED]:
                other = chosen[1 - axis] if chosen else next(each for each in names if each != name)
                pair = (other, name) if axis else (name, other)
                self._add(menu, literal(shortened(name, 40)), pair == chosen, scatter_axes=pair)

    def _add(self, menu: QMenu, text: str, on: bool, **changes: Any) -> None:
        action = menu.addAction(text, partial(self._change, changes))
        action.setCheckable(True)
        action.setChecked(on)

    def _change(self, changes: dict[str, Any]) -> None:
        display = replace(self._bench.display, **changes)
        if "scatter_axes" in changes:
            display = display.with_plot("examples", x=None, y=None).with_plot("why-object", x=None, y=None)
        self._bench.display = display
