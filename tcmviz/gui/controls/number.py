"""A slider with a box for typing an exact value."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QFocusEvent, QKeyEvent, QMouseEvent, QWheelEvent
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QMenu, QSlider, QStyle, QVBoxLayout

from tcmviz.errors import Refusal
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.controls.bound import Control
from tcmviz.gui.text import Text, describe
from tcmviz.support.value import Parameter


@dataclass(frozen=True)
class NumberScale:
    """The name, range and format of the number that a control stands for at the moment."""

    name: str
    explanation: str
    stops: Sequence[float]
    """The values at which the slider can rest. Any value can be typed. If it is empty, no number shows."""
    unit: str = ""
    """The unit that follows the box. If it is "%", the box shows and takes hundredths."""
    whole: bool = False

    @classmethod
    def of(cls, parameter: Parameter) -> Self:
        stops, whole = parameter.slider_stops, parameter.type is int
        return cls(parameter.title, parameter.explanation, stops, parameter.unit, whole)

    @property
    def factor(self) -> int:
        return 100 if self.unit == "%" else 1

    def written(self, value: float) -> str:
        return f"{int(value):,}" if self.whole else f"{value * self.factor:.8g}"

    def parse(self, typed: str) -> float:
        text = re.sub(r"\s|%$|(?<=\d)(st|nd|rd|th)$", "", typed.strip()).replace("−", "-")
        if self.whole and not text.startswith("0"):
            # A comma or point before exactly three digits can only group thousands here.
            text = re.sub(r"[,.'_](?=\d{3}(?!\d))", "", text)
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = float("nan")
        if not np.isfinite(value) or (self.whole and value % 1):
            kind = "whole number" if self.whole else "number"
            raise Refusal(f"{self.name} cannot be {typed!r}: type a {kind}.")
        return int(value) if self.whole else float(f"{value / self.factor:.12g}")


class Slider(QSlider):
    """A slider that jumps to a click, and leaves the wheel free to scroll the sidebar."""

    def __init__(self) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.setSliderDown(True)
            self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.isSliderDown():
            handle = theme.of_widgets().px(16)
            along, length = round(event.position().x() - handle / 2), self.width() - handle
            self.setValue(QStyle.sliderValueFromPosition(self.minimum(), self.maximum(), along, length))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self.setSliderDown(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class NumberBox(QLineEdit):
    def __init__(self) -> None:
        super().__init__(alignment=Qt.AlignmentFlag.AlignRight)
        self.setProperty("compact", True)
        self.setMaxLength(24)
        self._just_focused = False

    def show_value(self, text: str) -> None:
        """Show a value, unless the user is in the middle of typing another."""
        if not (self.hasFocus() and self.isModified()):
            self.setText(text)
            self.setCursorPosition(0)
        self.setFixedWidth(theme.of_widgets().px(max(46, 14 + 8.4 * min(len(text), 10))))

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        self._just_focused = event.reason() == Qt.FocusReason.MouseFocusReason

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._just_focused:
            self._just_focused = False
            self.selectAll()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            while self.isUndoAvailable():
                self.undo()
        super().keyPressEvent(event)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
            event.accept()
            self.clearFocus()


class NumberControl(Control):
    """A name, a box and a slider for one number.

    `read` returns the scale and the value, or None to hide the control. `write` is given a new value and a
    gesture. The gesture is the same object all through one drag, so that the drag is a single step of undo.

    With `kinds`, the name is a menu that chooses what the control stands for. With `wording`, the name is
    made from the value.
    """

    def __init__(
        self,
        bridge: Bridge,
        read: Callable[[], tuple[NumberScale, float] | None],
        write: Callable[[float, object], object],
        kinds: Mapping[str, Callable[[], object]] | None = None,
        wording: Callable[[float], str] | None = None,
    ) -> None:
        super().__init__(bridge)
        self._read, self._write, self._wording = read, write, wording
        self.scale = NumberScale("", "", ())
        self._gesture: object = None
        self.box, self.slider, self._unit = NumberBox(), Slider(), Text(tone="muted", hug=True)
        self._name = flat_button("", "", self._menu_of(kinds), "caption") if kinds else Text()
        self.top = QHBoxLayout()
        self.top.setSpacing(4)
        self.top.addWidget(self._name, 0 if kinds else 1000)
        self.top.addStretch(1)
        self.top.addWidget(self.box)
        self.top.addWidget(self._unit)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(1)
        column.addLayout(self.top)
        column.addWidget(self.slider)
        self.slider.valueChanged.connect(self._slid)
        self.slider.sliderPressed.connect(self._grab)
        self.slider.sliderReleased.connect(bridge.refresh)
        self.box.editingFinished.connect(self._typed)

    def _menu_of(self, kinds: Mapping[str, Callable[[], object]]) -> QMenu:
        menu = QMenu(self)
        for text, choose in kinds.items():
            menu.addAction(text, partial(self.attempt, choose))
        return menu

    def offer_kind(self, text: str, offered: bool) -> None:
        """Show or hide the entry of the menu that has this text, if there is one."""
        for action in self.findChildren(QAction):
            if action.text() == text:
                action.setVisible(offered)

    def _grab(self) -> None:
        self._gesture = object()

    def _slid(self, position: int) -> None:
        if (reading := self._read()) is None or reading[0].stops != self.scale.stops:
            return  # After Undo in mid-drag, this is the slider of another setting until the next frame.
        gesture = self._gesture if self.slider.isSliderDown() else None
        self.attempt(lambda: self._write(self.scale.stops[position], gesture), dragging=gesture is not None)

    def _typed(self) -> None:
        if self.box.isModified():
            self.box.setModified(False)
            self.attempt(lambda: self._write(self.scale.parse(self.box.text()), None))

    def sync(self) -> bool:
        if (reading := self._read()) is None:
            return False
        scale, value = reading
        self.slider.blockSignals(True)
        if scale != self.scale:
            self._set_scale(scale)
        if scale.stops:
            self.slider.setValue(int(np.argmin(np.abs(np.array(scale.stops) - value))))
            self.box.show_value(scale.written(value))
        self.slider.blockSignals(False)
        if isinstance(self._name, Text):
            self._name.say(self._wording(value) if self._wording else scale.name)
        return True

    def _set_scale(self, scale: NumberScale) -> None:
        self.scale = scale
        if not isinstance(self._name, Text):
            self._name.setText(f"{scale.name} ▾")
        self._unit.say(scale.unit)
        self._unit.setVisible(bool(scale.unit))
        self.slider.setRange(0, max(len(scale.stops) - 1, 0))
        self.slider.setVisible(len(scale.stops) > 1)
        self.box.setVisible(bool(scale.stops))
        for widget, role in ((self._name, ""), (self.slider, " slider"), (self.box, " value")):
            describe(widget, scale.name + role, scale.explanation)
