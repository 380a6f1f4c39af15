"""The commands for a lesson's author: add the present view as a step, and save the lesson as a web page."""

import sys
from collections.abc import Generator
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QProcess, Qt
from PySide6.QtWidgets import QCheckBox, QDialog, QHBoxLayout, QPlainTextEdit, QVBoxLayout

from tcmviz.errors import Refusal
from tcmviz.formats.lessons.format import MAX_CHARACTERS
from tcmviz.formats.lessons.reading import LESSON_SUFFIX, built_in_lessons
from tcmviz.gui import theme
from tcmviz.gui.background import BackgroundTask, ProgressDialog
from tcmviz.gui.buttons import push_button
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.pickers import Chooser, ask_to_save
from tcmviz.gui.text import Text, describe
from tcmviz.gui.window import Window
from tcmviz.workbench.bench import Remedy
from tcmviz.workbench.lesson_player import slide_on_show


def add_authoring(window: Window) -> None:
    def ask() -> None:
        (window.findChild(StepDialog) or StepDialog(window)).ask()

    window.command("Lessons", "Add this view as a step…", ask, "Ctrl+L")


class StepDialog(QDialog):
    """Asks for a step's words. Closing only hides it, so it remembers its file and the words."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._bench, self._lessons = window.bench, LessonController.of(window)
        self._task = BackgroundTask(window.bridge, "add-step", self)
        self.path: Path | None = None
        self.setWindowTitle("Add this view as a step")
        self.setMinimumWidth(theme.current().px(520))
        self.words = QPlainTextEdit(tabChangesFocus=True)
        self.words.setPlaceholderText("What should the class see here? *Italic*, **bold** and lists work.")
        describe(self.words, "Words", "What the step says. A blank line starts a paragraph")
        self.conceal = QCheckBox("Hide this trial's p-values, region and label")
        describe(self.conceal, "Conceal", "So that the class can predict them")
        self.destination = Text(tone="muted")
        self.complaint = Text(size=theme.SMALL, tone="error", lines=3)
        self.choose = push_button("Change…", "A lesson to add to, or a name for a new one", self._choose)
        self.add = push_button(
            "Add", "Write the step at the lesson's end (Ctrl+Enter)", self._add, primary=True
        )
        self.add.setShortcut("Ctrl+Return")
        self.add.setDefault(True)
        column, buttons = QVBoxLayout(self), QHBoxLayout()
        for widget in (self.words, self.conceal, self.complaint):
            column.addWidget(widget)
        buttons.addWidget(self.destination, 1)
        for button in (self.choose, push_button("Cancel", "Add nothing", self.reject), self.add):
            buttons.addWidget(button)
        column.addLayout(buttons)

    def ask(self) -> None:
        self._slide, player = slide_on_show(self._bench), self._lessons.player
        self._bench.playback.playing = False
        if player and player.lesson.path not in built_in_lessons():
            self.path = player.lesson.path
        self.conceal.setChecked(self._slide.conceal)
        self._set_path(self.path)
        self.words.setFocus(Qt.FocusReason.OtherFocusReason)
        self.open()

    def _set_path(self, path: Path | None) -> None:
        self.path = path
        self.destination.say(f"Adds to {path.name}" if path else "Next you will choose the lesson's file.")
        self.choose.setVisible(path is not None)
        self.add.setEnabled(True)
        self.complaint.say("")

    def _choose(self, *, then_add: bool = False) -> None:
        def chosen(path: Path) -> None:
            self._set_path(path)
            if then_add:
                self._add()

        suggestion = self.path or Path(f"My lesson{LESSON_SUFFIX}")
        ask_to_save(self, "A lesson to add to, or a new one", suggestion, "Lessons", chosen, adds=True)

    def _add(self) -> None:
        from tcmviz.formats.lessons.writing import add_step  # The launch need not load tomlkit.

        text = self.words.toPlainText().strip()
        if not 0 < len(text) <= MAX_CHARACTERS:
            self.complaint.say(f"Give the step some words, up to {MAX_CHARACTERS:,} characters.")
        elif self.path is None:
            self._choose(then_add=True)
        else:
            self.add.setEnabled(False)
            slide = replace(self._slide, text=text, conceal=self.conceal.isChecked())
            self._task.start(partial(add_step, self.path, slide), partial(self._added, self.path))

    def _added(self, path: Path, step: int | Exception) -> None:
        self.add.setEnabled(True)
        if isinstance(step, Refusal):
            self.complaint.say(str(step))
        elif isinstance(step, Exception):
            self._bench.fail(step)
        else:
            self.words.clear()
            self.accept()
            show = Remedy("Show it", partial(self._lessons.open, path, step=step))
            self._bench.tell(f"Added step {step} to {path.name}.", show)


def add_handouts(window: Window) -> None:
    chooser = Chooser(window, window.bridge)

    def ask() -> None:
        player = LessonController.of(window).player
        if player is None:
            raise Refusal("Open a lesson first, and then save it as a web page.")
        lesson = player.lesson.path
        chooser.ask(
            f"{lesson.stem}.html",
            lambda path: ProgressDialog(window, f"Writing {path.name}…", _write(window, lesson, path)).open(),
        )

    window.command("Lessons", "Save this lesson as a web page…", ask)


def _write(window: Window, lesson: Path, path: Path) -> Generator[float, None, None]:
    """Run `tcmviz handout`, and yield the share that is done.

    It needs a process of its own, since all the widgets of one process share a theme and a size of type.
    """
    process, share = QProcess(), 0.0
    words = ["handout", str(lesson.absolute()), "-o", str(path.absolute()), "--progress"]
    process.start(sys.executable, ["-P", "-m", "tcmviz", *words])
    try:
        while process.state() != QProcess.ProcessState.NotRunning:
            while process.canReadLine():
                share = float(process.readLine().data())
            yield share
    finally:
        process.kill()
        process.waitForFinished()
    if process.exitCode() or process.error() != QProcess.ProcessError.UnknownError:
        complaints = bytes(process.readAllStandardError().data()).decode(errors="replace").splitlines()
        raise Refusal(complaints[-1].removeprefix("tcmviz: ") if complaints else f"{path} was not written.")
    window.bench.tell(f"Saved {path}")
