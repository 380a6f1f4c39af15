"""Doing to a window what a user would, and looking at it as one would."""

from itertools import combinations

from pyqtgraph import AxisItem
from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt
from PySide6.QtGui import QAction, QKeySequence, QMouseEvent, QPainter, QPicture, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication

from tcmviz.gui import theme
from tcmviz.gui.files.controller import FileController
from tcmviz.gui.plotting.marks import TextMark
from tcmviz.gui.plotting.plot import Plot
from tcmviz.gui.tabs.layout import PURPOSES, tab_named
from tcmviz.gui.text import Text
from tests.settling import settle

LEFT, NO_BUTTON, NO_KEYS = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
SHIFT, CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


def control_named(window, name):
    """The first of that name that applies now, or else the first."""
    sections = window.sidebar.sections.values()
    named = [control for section in sections for item, control in section.controls if item.name == name]
    return next((control for control in named if control.sync()), named[0])


def click(window, widget):
    assert widget.isVisible() and widget.isEnabled()
    QTest.mouseClick(widget, LEFT, pos=QPoint(min(8, widget.width() // 2), widget.height() // 2))
    settle(window.bridge)


def press(window, keys):
    QTest.keySequence(window.focusWidget() or window, QKeySequence(keys))
    settle(window.bridge)


def choose(window, text):
    """Trigger the menu entry with this text."""
    next(action for action in window.findChildren(QAction) if action.text() == text).trigger()
    settle(window.bridge)


def pick(window, combo, text):
    """Pick the first entry of a drop-down list that starts with this text."""
    index = combo.findText(text, Qt.MatchFlag.MatchStartsWith)
    assert index >= 0
    combo.setCurrentIndex(index)
    combo.activated.emit(index)
    settle(window.bridge)


def type_into(window, box, text):
    box.setFocus()
    box.selectAll()
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Qt.Key.Key_Return)
    settle(window.bridge)


def drag(window, widget, *points, wait=True, keys=NO_KEYS):
    """Press at the first point and let go at the last, with a frame after each move."""
    QTest.mousePress(widget, LEFT, keys, pos=points[0])
    for point in points[1:]:
        QTest.mouseMove(widget, point)
        window.bridge.frame()
    QTest.mouseRelease(widget, LEFT, pos=points[-1])
    if wait:
        settle(window.bridge)


def slide(window, slider, *shares, wait=True):
    drag(window, slider, *(QPoint(round(share * slider.width()), 8) for share in shares), wait=wait)


def drag_in(window, plot, *values, **how):
    """With one (x, y), a click."""
    drag(window, plot.viewport(), *(plot.frame.point(x, y).toPoint() for x, y in values), **how)


def turn_wheel(plot, point, notches, keys=NO_KEYS):
    point, turn = QPointF(point), QPoint(0, round(120 * notches))
    event = QWheelEvent(point, point, QPoint(), turn, NO_BUTTON, keys, Qt.ScrollPhase.NoScrollPhase, False)
    QApplication.sendEvent(plot.viewport(), event)


def hover(plot, point, read=True):
    """Returns the lines that are read out."""
    point = QPointF(point)
    event = QMouseEvent(QEvent.Type.MouseMove, point, point, NO_BUTTON, NO_BUTTON, NO_KEYS)
    QApplication.sendEvent(plot.viewport(), event)
    readout = read and plot.canvas.pointer is not None and plot.readout_at(plot.canvas.pointer)
    return [text for text, _ in readout.lines] if readout else []


def open_path(window, path):
    """Open a file as the menu does, without waiting for it."""
    FileController.of(window).open_path(path)


def every_panel():
    """Each tab's name, page and kind of panel. One that is on several pages comes once for each."""
    return [
        (name, page, panel) for name in PURPOSES for page in tab_named(name).pages for panel in page.panels
    ]


def mark(plot, name):
    return next(each for each in plot.marks if getattr(each, "name", "") == name)


def words_in(widget):
    """Everything that can be read in a widget, a line each."""
    lines = [text.text() for text in widget.findChildren(Text) if text.isVisible()]
    for plot in filter(Plot.isVisible, widget.findChildren(Plot)):
        lines += [each.text for each in plot.marks if isinstance(each, TextMark)]
        lines += [label.text for label in plot.canvas.labels] + [plot.canvas.message]
    return "\n".join(lines)


def layout_problems(window):
    """What is clipped, overlapping or blank."""
    window.grab()  # Labels are placed as they are painted.
    problems = [
        f"clipped: {text.text()}" for text in window.findChildren(Text) if text.isVisible() and text.clipped
    ]
    for button in filter(QAbstractButton.isVisible, window.findChildren(QAbstractButton)):
        box = QRect(button.mapTo(window, QPoint()), button.size())
        if button.text() and (button.width() < button.sizeHint().width() - 6 or box.right() > window.width()):
            problems.append(f"clipped: button {button.text()}")
    for panel in window.panel_area.panels:
        for plot in filter(Plot.isVisible, panel.findChildren(Plot)):
            with theme.magnified(plot.canvas.magnification):
                problems += [f"{panel.key}: {problem}" for problem in _plot_problems(plot)]
            if not panel.rect().contains(QRect(plot.mapTo(panel, QPoint()), plot.size())):
                problems.append(f"{panel.key}: a plot sticks out")
    return problems


def _plot_problems(plot):
    frame, canvas = plot.frame, plot.canvas
    if not plot.marks and not canvas.message:
        yield "blank"
    if min(frame.area.width(), frame.area.height()) < 30:
        yield "too small to read"
    for axis in (item for item in plot.items() if isinstance(item, AxisItem) and item.isVisible()):
        picture = QPicture()
        with QPainter(picture) as painter:
            written = axis.generateDrawSpecs(painter)[2]
        ticks = [
            text for value, text in axis._tickLevels[0] if text and axis.range[0] <= value <= axis.range[1]
        ]
        on_screen = [
            text
            for box, _, text in written
            if QRectF(plot.rect()).adjusted(-2, -3, 2, 3).contains(axis.mapRectToScene(box))
        ]
        yield from (f"lost tick: {text}" for text in ticks if text not in on_screen)
    boxes = [(each.text, each.box(frame)) for each in plot.marks if isinstance(each, TextMark)]
    boxes += [(label.text, box) for label, box in canvas.placed]
    boxes = [(text, box.adjusted(1.5, 2.5, -1.5, -2.5)) for text, box in boxes if text.strip()]
    yield from (f"cut off: {text}" for text, box in boxes if not canvas.geometry().contains(box))
    yield from (
        f"overlap: {a} / {b}" for (a, one), (b, other) in combinations(boxes, 2) if one.intersects(other)
    )
