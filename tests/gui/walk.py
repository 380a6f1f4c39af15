"""A seeded random walk over whatever real widgets the window shows."""

import random
import threading
from collections import Counter

import numpy as np
from msgspec.structs import replace
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
    QPlainTextEdit,
    QSlider,
    QTableView,
    QToolButton,
)

import tcmviz
from tcmviz.data import usps
from tcmviz.data.sources import DrawnLine
from tcmviz.engine.online import run
from tcmviz.engine.stream import build_stream
from tcmviz.errors import Refusal
from tcmviz.formats.lessons.reading import built_in_lessons
from tcmviz.gui.appearance import Appearance
from tcmviz.gui.background import ProgressDialog
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.dialogs.import_table_cells import USE_ROW
from tcmviz.gui.dialogs.new_objects import NewObjectsDialog
from tcmviz.gui.files.controller import FileController
from tcmviz.gui.files.watching import TableWatcher
from tcmviz.gui.header import NoticeBar
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.lessons.step_dialog import StepDialog
from tcmviz.gui.panel_area import PanelArea
from tcmviz.gui.panels.calibration.cures import CureOffers
from tcmviz.gui.panels.examples.panel import ScatterMenu
from tcmviz.gui.plotting.marks import Boxes, Points
from tcmviz.gui.plotting.plot import Plot
from tcmviz.gui.tabs.layout import tab_named
from tcmviz.gui.text_table import TextTable
from tcmviz.gui.welcome import Welcome
from tcmviz.support.progress import Progress
from tcmviz.workbench.bench import Workbench
from tests.combinations import random_options
from tests.gui.unsaved import WorkLedger
from tests.gui.user import CONTROL, LEFT, NO_KEYS, SHIFT, control_named, drag, hover, turn_wheel, words_in
from tests.logs import write_full_log
from tests.settling import settle

TYPED = [
    "0",
    "1",
    "2",
    "7",
    "30",
    "99.99",
    "0.01",
    "-1",
    "1e9",
    "2,5",
    "1,000",
    "",
    "nan",
    "<b>x",
    "1, 5, 20",
]
FILES = {
    "empty.csv": b"",
    "noise.xlsx": bytes(range(256)) * 9,
    "cut.json": b'{"format": "tcmviz", "vers',
    "one-label.csv": b"x,label\n1,a\n2,a\n",
    "wrong.toml": b"format = [",
    "good.csv": b"x,z,label\n" + b"".join(b"%d.5,%d,<b>%d\n" % (i * 7 % 31, i % 5, i % 3) for i in range(90)),
}
SAVED = ("saved-a.json", "saved-b.json")
# Longer runs are started and interrupted, but are shortened before the walk waits for one.
LONGEST_AWAITED = 10_000


def worker_threads():
    for thread in threading.enumerate():
        if thread.name in ("tcmviz-library", "tcmviz-interrupt"):
            thread.join(10)  # A fit that has been abandoned takes a moment to end.
    return [thread.name for thread in threading.enumerate() if thread.name.startswith("tcmviz")]


class Walk:
    def __init__(self, window, folder, seed):
        self.window, self.bench, self.folder, self.random = window, window.bench, folder, random.Random(seed)
        self.log, self.ledger = [], WorkLedger(window, folder)
        for name, contents in FILES.items():
            (folder / name).write_bytes(contents)
        self.table, self.rows = write_full_log(folder / "log.csv"), 300
        self.lesson = folder / "mine.toml"
        Welcome(window)
        self.used = Counter()
        """How often each control was used, and each page was on show, by name."""
        self._moves = {
            self.combine: 4,
            self.turn_page: 8,
            self.take_cure: 3,
            self.take_remedy: 2,
            self.grow_log: 1,
            self.use_panel_menu: 3,
            self.edit_lesson: 2,
            self.click: 26,
            self.slide: 20,
            self.command: 20,
            self.pick: 10,
            self.poke: 10,
            self.turn_wheel: 8,
            self.click_name: 3,
            self.click_mark: 4,
            self.use_table: 4,
            self.choose_axes: 1,
            self.type: 7,
            self.open_file: 2,
            self.leave_work: 5,
            self.draw: 1,
            self.open_lesson: 1,
            self.save: 2,
            self.resize: 0.5,
        }

    def step(self):
        """One action and one frame, without waiting for any background work."""
        dialogs = self._visible(QDialog)
        move = (
            self.answer if dialogs else self.random.choices(list(self._moves), list(self._moves.values()))[0]
        )
        self.log = [*self.log[-11:], f"{move.__name__} {move()}"]
        self.window.bridge.frame()
        self.ledger.note_slides()  # A lesson that opens late in this frame may be gone by the next.
        self.used[f"page {self.bench.tab}/{self.bench.page}"] += 1
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        notice = self.bench.notice
        assert not (notice and notice.details), f"{notice.details}\n{self.bench.session}\n{self.log}"

    def _visible(self, kind):
        return [each for each in self.window.findChildren(kind) if each.isVisible() and each.isEnabled()]

    def _any(self, options):
        return self.random.choice(options) if options else None

    def _rarely_used(self, controls):
        """Choose a control or a menu entry. Those that have been used least are the likeliest."""
        if not controls:
            return None
        names = [each.text() if isinstance(each, QAction) else each.accessibleName() for each in controls]
        weights = [1 / (1 + self.used[name]) for name in names]
        name, control = self.random.choices(list(zip(names, controls, strict=True)), weights)[0]
        self.used[name] += 1
        return control

    def _points(self, widget):
        size = widget.size()
        spot = lambda length: self.random.choice([0, length - 1, *(self.random.randrange(length or 1),) * 6])  # noqa: E731
        return [QPoint(spot(size.width()), spot(size.height())) for _ in range(self.random.randint(1, 4))]

    def _clickable(self):
        # A menu's button would block, so `command` tries the entries. No test may download.
        return [
            each
            for each in self._visible(QAbstractButton)
            if not (isinstance(each, QToolButton) and each.menu()) and "Download" not in each.text()
        ]

    def click(self):
        button = self._rarely_used(self._clickable())
        name = button.accessibleName()
        spot = button.mapTo(self.window, QPoint(8, button.height() // 2))
        QTest.mouseClick(button, LEFT, pos=QPoint(8, button.height() // 2))
        if self.random.random() < 0.1:  # A double click's second half goes to whatever is there by then.
            self.window.bridge.frame()
            QApplication.processEvents()
            under = self.window.childAt(spot)
            if not self._visible(QDialog) and under in self._clickable():
                QTest.mouseClick(under, LEFT, pos=under.mapFrom(self.window, spot))
        return name

    def slide(self):
        slider = self._rarely_used(self._visible(QSlider))
        drag(self.window, slider, *self._points(slider), wait=False)
        return slider.accessibleName(), slider.value()

    def poke(self):
        if plot := self._any(self._visible(Plot)):
            keys = self._any([NO_KEYS, NO_KEYS, SHIFT, CONTROL])
            drag(self.window, plot.viewport(), *self._points(plot), wait=False, keys=keys)
            hover(plot, self._points(plot)[0])
        return plot and plot.accessibleName()

    def turn_wheel(self):
        if plot := self._any(self._visible(Plot)):
            notches = self._any([0.1, 1, 3, 12, 60, -1, -5])
            turn_wheel(plot, self._points(plot)[0], notches, self._any([NO_KEYS, NO_KEYS, NO_KEYS, SHIFT]))
        return plot and plot.accessibleName()

    def click_name(self):
        names = [
            (plot, *each) for plot in self._visible(Plot) for each in plot.canvas.placed if each[0].series
        ]
        if name := self._any(names):
            plot, label, box = name
            drag(self.window, plot.viewport(), box.center().toPoint(), wait=False)
            return label.text
        return None

    def click_mark(self):
        if self.random.random() < 0.5:
            self.bench.go_to("calibration", self._any(["groups", "regions", "sizes", "labels"]))
            self.window.bridge.frame()
        marks = [
            (plot, each)
            for plot in self._visible(Plot)
            for each in plot.marks
            if isinstance(each, Boxes | Points)
        ]
        if found := self._any(marks):
            plot, mark = found
            x, y = (
                (mark.x, mark.y)
                if isinstance(mark, Points)
                else ((mark.left + mark.right) / 2, (mark.bottom + mark.top) / 2)
            )
            spot = plot.frame.point(*self._any(list(zip(x, y, strict=True))))
            if plot.frame.area.contains(spot):
                drag(self.window, plot.viewport(), spot.toPoint(), wait=False)
        return self.bench.display.trials

    def use_table(self):
        if not (table := self._any(self._visible(TextTable))):
            return self.bench.go_to("calibration", "trials")
        part = self._any([table.viewport(), table.horizontalHeader().viewport()])
        QTest.mouseClick(part, LEFT, pos=(spot := self._points(part)[0]))
        if self.random.random() < 0.5:
            QTest.mouseDClick(part, LEFT, pos=spot)
        table.verticalScrollBar().setValue(self.random.randrange(500))
        return table.accessibleName()

    def choose_axes(self):
        if menu := self._any(self.window.findChildren(ScatterMenu)):
            menu.fill()
            self._any([*menu.actions()[:2], *self._any(menu.axes).actions()]).trigger()
        return self.bench.display.scatter_axes

    def pick(self):
        if not (combo := self._rarely_used(self._visible(QComboBox))):  # A lesson may hide them all.
            return None
        texts = [combo.itemText(index) for index in range(combo.count())]
        text = self._any([each for each in texts if each and ("USPS" not in each or usps.is_at_hand())])
        if text is None:
            return None
        self.used[f"{combo.accessibleName()}: {text}"] += 1
        combo.setCurrentIndex(texts.index(text))
        combo.activated.emit(texts.index(text))
        return text

    def type(self):
        if box := self._rarely_used(self._visible(QLineEdit)):
            box.selectAll()
            QTest.keyClicks(box, text := self._any(TYPED))
            QTest.keyClick(box, Qt.Key.Key_Return)
            return box.accessibleName(), text
        return None

    def command(self):
        actions = [each for menu in self.window.findChildren(QMenu) for each in menu.actions()]
        action = self._rarely_used(
            [
                each
                for each in actions
                if each.isEnabled() and not each.menu() and each.text() not in ("", "Quit")
            ]
        )
        text = action.text()
        action.trigger()
        return text

    def use_panel_menu(self):
        if not self.window.panel_area.panels:
            return None
        menu = QMenu(self.window)
        self.window.panel_menu_opening.emit(menu, self._any(self.window.panel_area.panels))
        entries = [each for each in menu.actions() if each.text() and each.isEnabled() and not each.menu()]
        action = self._rarely_used(entries)
        text = action.text()
        action.trigger()
        menu.deleteLater()
        return text

    def answer(self):
        """Answer a dialog in one of the ways that it offers, or cancel it."""
        dialog = self._visible(QDialog)[-1]
        if dialog is FileController.of(self.window).preview and self.random.random() < 0.9:
            self._fill_in_preview(dialog)
        elif isinstance(dialog, StepDialog) and self.random.random() < 0.8:
            for box in dialog.findChildren(QPlainTextEdit):
                box.setPlainText(self._any(["Look here.", "Look here.", "yes\nno", "", "<b>x"]))
            dialog.answer.setText(self._any(["1", "1", "", "9"]))
            dialog.takes_view.setChecked(self.random.random() < 0.5)
            dialog.add.click()
            self._settle_if_quick()
        elif isinstance(dialog, QFileDialog) and (path := self._destination(dialog)):
            self.used[f"write {path.suffix}"] += 1
            dialog.reject()
            dialog.fileSelected.emit(str(path))
        elif isinstance(dialog, ProgressDialog) and self.random.random() < 0.98:
            QTest.qWait(20)
        elif isinstance(dialog, NewObjectsDialog) and self.random.random() < 0.7:
            dialog.predict(self.folder / self._any([*FILES, "missing.csv", *["log.csv"] * 5]))
        elif isinstance(dialog, QMessageBox) and dialog.windowTitle() == "Unsaved changes":
            self._any(dialog.buttons()).click()
        else:
            dialog.reject()
        return type(dialog).__name__

    def _fill_in_preview(self, dialog):
        self._settle_if_quick()
        combos = [each for each in dialog.findChildren(QComboBox) if each.isVisible() and each.count()]
        tables = [each for each in dialog.findChildren(QTableView) if each.isVisible()]
        if self.random.random() < 0.5 and tables and (columns := tables[0].model().columnCount()):
            tables[0].setCurrentIndex(tables[0].model().index(USE_ROW, self.random.randrange(columns)))
            QTest.keyClick(tables[0], Qt.Key.Key_Return)
            if role := self._rarely_used(tables[0].menu.actions()):
                role.trigger()
            tables[0].menu.hide()
        elif self.random.random() < 0.5 and (combo := self._rarely_used(combos)):
            combo.setCurrentIndex(index := self.random.randrange(combo.count()))
            combo.activated.emit(index)
        else:
            QTest.keyClick(dialog, Qt.Key.Key_Return)

    def _destination(self, picker):
        """Return where to write a lesson or an export, or None to cancel."""
        if isinstance(picker.parent(), StepDialog):
            return self.lesson
        if picker.windowTitle() == "Export" and self._is_quick():
            return self.folder / f"export.{picker.selectedFiles()[0].rpartition('.')[2]}"
        return None

    def _is_quick(self):
        """Say whether waiting for the background work would take only a moment."""
        bench = self.bench
        is_short = all(each.length <= 1000 for each in (bench.wanted, *bench.pins))
        return is_short and bench.tab != "tuning" and bench.page != "many-runs" and not bench.playback.playing

    def _settle_if_quick(self, chance=1):
        if self.random.random() < chance and self._is_quick():
            settle(self.window.bridge)

    def combine(self):
        """Leap to a mixture of options that single controls would take very long to reach."""
        try:
            wanted = tcmviz.make_experiment(**(options := random_options(self.random, self.table)))
        except Refusal:
            return None
        if wanted.shift and self.random.random() < 0.5:  # The verdict needs a longer run to find a shift.
            wanted = wanted.with_length(1000)
        self.bench.change(wanted)
        self.bench.playback.playing = False
        self.bench.seek(wanted.length)
        if wanted.source.facts.time_name and self.random.random() < 0.5:
            self._settle_if_quick()
            self.bench.display = replace(self.bench.display, group="ward")
        self._settle_if_quick(0.7)
        return options

    def turn_page(self):
        tab = self._any(["live", "calibration", "calibration", "calibration", "tuning", "theory"])
        offered = tab_named(tab).offered(self.bench.wanted, "mistakes")
        page = min(offered, key=lambda each: self.used[f"page {tab}/{each.key}"] * self.random.random())
        self.window.header.go(tab, page.key)
        self._settle_if_quick(0.7)
        return tab, page.key

    def take_cure(self):
        if self.bench.tab != "calibration":
            self.window.header.go("calibration", "errors")
        self._settle_if_quick()
        offers = [offer for each in self._visible(CureOffers) for offer in each.offers if offer.isVisible()]
        if offer := self._any(offers):
            self.used[f"cure {offer.suggestion.kind}"] += 1
            QTest.mouseClick(offer.button, LEFT)
        return offer and offer.button.text()

    def take_remedy(self):
        if (remedy := self.window.findChild(NoticeBar).remedy).isVisible():
            self.used[remedy.text()] += 1
            QTest.mouseClick(remedy, LEFT)
        return remedy.text()

    def grow_log(self):
        """If the log is on screen, add rows to it on disk, and take the offer to load it again."""
        if getattr(self.bench.wanted.source, "path", None) != str(self.table) or not self._is_quick():
            return None
        settle(self.window.bridge)
        self.rows = min(self.rows + 7, 1000)
        write_full_log(self.table, self.rows)
        self.bench.notice = None
        self.window.findChild(TableWatcher).look()
        settle(self.window.bridge)
        self.take_remedy()
        settle(self.window.bridge)
        return self.rows

    def edit_lesson(self):
        controller = LessonController.of(self.window)
        if self.lesson.exists() and not (controller.player and controller.player.lesson.path == self.lesson):
            return controller.open(self.lesson)
        entries = [each for each in self.window.menus["Lessons"].actions() if " step" in each.text()]
        entry = self._rarely_used([each for each in entries if each.isVisible() and each.isEnabled()])
        entry.trigger()
        return entry.text()

    def open_file(self):
        name = self._any([*FILES, "missing.csv", *["log.csv"] * 3])
        FileController.of(self.window).open_path(self.folder / name)
        return name

    def open_lesson(self):
        self.window.findChild(LessonController).open(path := self._any(built_in_lessons()))
        return path.name

    def save(self):
        files = FileController.of(self.window).saver
        files.save() if self.bench.document.path else files.save_to(self.folder / self._any(SAVED))

    def leave_work(self):
        """The ways in which one piece of work takes the place of another."""
        files, kept = FileController.of(self.window), sorted(self.window.store.folder.glob("unsaved-*"))
        path = self._any([*(self.folder / name for name in SAVED), *kept[:1]])
        way = self._any([files.new, self.bench.undo, self.bench.redo, *[lambda: files.open_path(path)] * 2])
        way()
        return way.__name__, path.name

    def draw(self):
        heights = tuple((self.random.random(), self.random.random(), 0.5) for _ in range(2))
        self.bench.change(self.bench.wanted.with_source(DrawnLine(heights)))

    def resize(self):
        self.window.resize(*(size := self._any([(1000, 600), (1280, 720), (1600, 900)])))
        return size

    def come_to_rest(self):
        bench = self.bench
        for _ in range(2):  # A file or lesson that is still being read may change everything once more.
            while self._visible(QDialog):
                self.answer()
            bench.playback.playing = False
            bench.seek(bench.playback.trial)
            if bench.tab == "tuning" or bench.page == "many-runs":
                bench.go_to("live")
            for index in reversed(range(len(bench.pins))):
                if bench.pins[index].length > LONGEST_AWAITED:
                    bench.unpin(index)
            bench.change(bench.wanted.with_length(min(bench.wanted.length, LONGEST_AWAITED)))
            self.window.findChild(Appearance).restyle()  # After a resize it would come on a timer.
            self.window.bridge.frame()
            settle(self.window.bridge)

    def check_at_rest(self):
        """The controls show the experiment on screen, and every figure is that of a fresh run of it."""
        self.come_to_rest()
        window, wanted, view = self.window, self.bench.wanted, self.window.bridge.view
        context = f"{self.bench.session}\n{self.log}"
        assert view.experiment == wanted, context
        assert not self.ledger.lost(), f"{self.ledger.lost()}\n{context}"
        assert self.ledger.title_is_true(), context
        boxes = [control_named(window, name).box.text() for name in ("length", "seed")]
        has_no_length = int(wanted.source.facts.by_hand)
        assert boxes[has_no_length:] == [f"{wanted.length:,}", f"{wanted.seed:,}"][has_no_length:], context
        fresh = run(wanted, stream=build_stream(wanted, Progress()))
        assert np.array_equal(view.trace.p_values, fresh.p_values), context
        shown, expected = _lines(window.panel_area), self._lines_of_a_fresh_panel_area()
        assert shown == expected, f"{shown - expected} for {expected - shown}\n{context}"

    def _lines_of_a_fresh_panel_area(self):
        bench = Workbench(self.bench.session)
        bench.enlarged, bench.focus = self.bench.enlarged, self.bench.focus
        bridge = Bridge(bench)
        panel_area = PanelArea(bridge)
        panel_area.setFixedSize(self.window.panel_area.size())
        panel_area.show()
        settle(bridge)
        lines = _lines(panel_area)
        bench.close()
        panel_area.close()
        for each in (panel_area, bridge):
            each.deleteLater()
        return lines


def _lines(panel_area):
    # `splitlines` would drop a last empty line, and which plot comes last depends on the window's past.
    return Counter(words_in(panel_area).split("\n"))
