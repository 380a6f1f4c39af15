"""The column of controls that serves every tab. `_SECTIONS` lists them in order."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QScrollArea, QVBoxLayout, QWidget

from tcmviz.formats.session import MAX_PINS, ControlName
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.buttons import flat_button, push_button
from tcmviz.gui.controls import data, delta, predictor, teacher
from tcmviz.gui.controls.bound import Control
from tcmviz.gui.text import Text
from tcmviz.workbench.view import tag


class Pins(Control):
    """The list of pinned runs at the foot of the sidebar, with the button that pins another."""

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


@dataclass(frozen=True)
class _Item:
    name: ControlName
    make: Callable[[Bridge], Control]
    folded: bool = False
    """Whether the control is hidden until the user clicks "more"."""


_SECTIONS = {
    "Data": (
        _Item("data", data.source_choice),
        _Item("data", data.model_choice),
        _Item("length", data.length_control),
        _Item("noise", data.noise_control),
        _Item("seed", data.seed_control),
        _Item("order", data.order_choice, folded=True),
        _Item("scale", data.scale_switch, folded=True),
        _Item("shift", data.shift_control, folded=True),
        _Item("shift", data.shift_length_control, folded=True),
        _Item("assumption", data.assumption_note),
    ),
    "Significance": (
        _Item("delta", delta.delta_control),
        _Item("levels", delta.levels_switch),
    ),
    "Teacher": (
        _Item("lag", teacher.lag_control),
        _Item("lag", partial(teacher.label_choice, "lag")),
        _Item("laziness", teacher.laziness_control),
        _Item("laziness", partial(teacher.label_choice, "laziness")),
        _Item("laziness", teacher.besides_control),
        _Item("promise", teacher.promise_note),
        _Item("ideal", teacher.ideal_switch),
    ),
    "Predictor": (
        _Item("predictor", predictor.predictor_choice),
        _Item("k", predictor.neighbours_control),
        *(_Item("k", make) for make in predictor.PARAMETER_SLIDERS),
        *(_Item("model", make) for make in predictor.PARAMETER_LISTS),
        _Item("k-factors", predictor.scale_control),
        _Item("k-factors", predictor.log_power_control, folded=True),
        _Item("k", predictor.schedule_note),
        _Item("by-label", predictor.by_label_switch),
        _Item("by-group", data.by_group_choice, folded=True),
        _Item("deterministic", partial(predictor.switch, "deterministic"), folded=True),
        _Item("restart", partial(predictor.switch, "restart"), folded=True),
        _Item("adapt", delta.adapt_switch, folded=True),
        _Item("adapt", delta.step_control),
        _Item("naive-sets", delta.naive_sets_switch, folded=True),
    ),
    "": (_Item("pins", Pins),),
}


_ESSENTIAL: tuple[ControlName, ...] = (
    "data",
    "assumption",
    "delta",
    "lag",
    "laziness",
    "promise",
    "predictor",
    "k",
    "model",
)
"""The controls that are offered in presentation mode."""


class _Section(QWidget):
    def __init__(self, bridge: Bridge, title: str, items: tuple[_Item, ...]) -> None:
        super().__init__()
        self.controls = [(item, item.make(bridge)) for item in items]
        self.more = flat_button(
            "", f"Show or hide the less used {title.lower()} controls", bridge.refresh, "quiet"
        )
        self.more.setCheckable(True)
        column, top = QVBoxLayout(self), QHBoxLayout()
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        if title:
            top.addWidget(Text(title.upper(), size=11, bold=True, tone="muted"), 1)
            top.addWidget(self.more)
            column.addLayout(top)
        for _, control in self.controls:
            column.addWidget(control)

    def sync(self, only: Collection[ControlName] | None) -> None:
        unfolded = self.more.isChecked()
        self.more.setText("less ▴" if unfolded else "more ▾")
        if self.more.parent():  # An untitled section has no heading to hold it.
            self.more.setVisible(only is None and any(item.folded for item, _ in self.controls))
        for item, control in self.controls:
            offered = (unfolded or not item.folded) if only is None else item.name in only
            control.setVisible(control.sync() and offered)
        self.setVisible(any(not control.isHidden() for _, control in self.controls))


class Sidebar(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self.only: Collection[ControlName] | None = None
        """The controls on offer in a lesson; None offers the usual ones."""
        self.sections = {title: _Section(bridge, title, items) for title, items in _SECTIONS.items()}
        *scrolling, pins = self.sections.values()
        inner = QWidget()
        inner.setObjectName("side")
        self.column = QVBoxLayout(inner)
        self.column.setContentsMargins(14, 4, 12, 4)
        self.column.setSpacing(7)
        for section in scrolling:
            self.column.addWidget(section)
        self.column.addStretch(1)
        self.scroller = QScrollArea(widgetResizable=True)
        self.scroller.setObjectName("controls")
        self.scroller.setWidget(inner)
        self.scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        pins.setContentsMargins(14, 4, 12, 6)
        outer = QVBoxLayout(self)
        outer.setContentsMargins(0, 0, 0, 0)
        outer.setSpacing(0)
        outer.addWidget(self.scroller, 1)
        outer.addWidget(pins)
        bridge.settings_changed.connect(self.sync)

    def sync(self) -> None:
        """Bring every control up to date, and show those that apply."""
        only = _ESSENTIAL if self.only is None and theme.current().presenting else self.only
        for section in self.sections.values():
            section.sync(only)
