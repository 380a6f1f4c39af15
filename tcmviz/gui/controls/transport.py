"""The transport bar, with which the user plays, pauses, steps and scrubs through the run."""

from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap, QResizeEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton

from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.buttons import push_button
from tcmviz.gui.controls.bound import Choice, Entry
from tcmviz.gui.controls.number import Slider
from tcmviz.gui.text import Text, describe
from tcmviz.text.wording import counted
from tcmviz.workbench.playback import SPEEDS

# The font has no pause or skip signs. Each shape is a triangle (base x, tip x) or a bar (left x, width).
_ICONS: dict[str, tuple[tuple[str, float, float], ...]] = {
    "start": (("bar", 4, 5), ("triangle", 24, 9), ("triangle", 38, 23)),
    "back": (("triangle", 25, 5), ("bar", 28, 6)),
    "play": (("triangle", 10, 34),),
    "pause": (("bar", 9, 8), ("bar", 23, 8)),
    "forward": (("bar", 6, 6), ("triangle", 15, 35)),
    "end": (("triangle", 2, 17), ("triangle", 16, 31), ("bar", 31, 5)),
}
_ROOM_FOR_SPEED = 760
_SPEEDS: list[Entry] = [
    (f"{counted(speed, 'trial')} a second" if speed > 0 else f"All in {-speed} seconds", speed, "")
    for speed in SPEEDS
]


def _icon(name: str, colour: str) -> QIcon:
    pixmap = QPixmap(80, 80)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(2, 2)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        for shape, first, second in _ICONS[name]:
            if shape == "bar":
                painter.drawRect(QRectF(first, 7, second, 26))
            else:
                painter.drawPolygon([QPointF(first, 7), QPointF(second, 20), QPointF(first, 33)])
    return QIcon(pixmap)


class Transport(QFrame):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self.setObjectName("transport")
        self._bench = bench = bridge.bench
        self._painted: object = None
        self.buttons: dict[str, QPushButton] = {
            "start": push_button("", "Back to the start (Home)", lambda: bench.seek(0)),
            "back": push_button("", "One trial back (←)", lambda: bench.step(-1)),
            "play": push_button("", "Play or pause (Space)", bench.play_or_pause, primary=True),
            "forward": push_button("", "One trial on (→)", lambda: bench.step(1)),
            "end": push_button("", "To the end (End)", lambda: bench.seek(bench.wanted.length)),
        }
        self.slow = push_button("Slow step", "Play the next trial phase by phase (S)", bench.slow_step)
        self.scrubber = Slider()
        describe(self.scrubber, "Playhead", "Drag to any trial")
        self.scrubber.valueChanged.connect(bench.seek)
        self.position = Text(bold=True, align=Qt.AlignmentFlag.AlignCenter)
        self.speed = Choice(
            bridge,
            "Speed",
            "How fast trials go by ([ and ])",
            lambda: (_SPEEDS, bench.playback.speed),
            self._set_speed,
        )
        row = QHBoxLayout(self)
        row.setContentsMargins(14, 6, 12, 6)
        row.setSpacing(5)
        for widget in (*self.buttons.values(), self.slow):
            row.addWidget(widget)
        row.addSpacing(8)
        row.addWidget(self.scrubber, 1)
        row.addWidget(self.position)
        row.addWidget(self.speed)
        bridge.settings_changed.connect(self._sync)
        bridge.view_changed.connect(self._follow)

    def _set_speed(self, speed: int) -> None:
        self._bench.playback.speed = speed

    def change_speed(self, steps: int) -> None:
        present = SPEEDS.index(self._bench.playback.speed)
        self._set_speed(SPEEDS[min(max(present + steps, 0), len(SPEEDS) - 1)])

    def _sync(self) -> None:
        look, playing = theme.current(), self._bench.playback.playing
        self.speed.sync()
        self.speed.setVisible(not look.presenting or self.width() > look.px(_ROOM_FOR_SPEED))
        self.speed.setFixedWidth(look.px(188))
        self.position.setFixedWidth(look.px(86 + 16.5 * len(f"{self._bench.wanted.length:,}")))
        if (look, playing) != self._painted:
            self._painted = (look, playing)
            for name, button in self.buttons.items():
                shape = "pause" if name == "play" and playing else name
                button.setIcon(_icon(shape, look.paper if name == "play" else look.ink))
                button.setIconSize(QSize(look.px(15), look.px(15)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._sync()

    def _follow(self) -> None:
        bench, shown = self._bench, self._bench.runner.shown
        length = shown.trace.experiment.length if shown else bench.wanted.length
        self.scrubber.blockSignals(True)
        self.scrubber.setRange(0, length)
        self.scrubber.setPageStep(max(length // 10, 1))
        self.scrubber.setValue(bench.playback.trial)
        self.scrubber.blockSignals(False)
        self.position.say(f"Trial {bench.trial:,} of {length:,}")
