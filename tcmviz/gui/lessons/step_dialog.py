"""The dialog in which an author writes the words of a lesson's step. `authoring` opens it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPlainTextEdit,
    QVBoxLayout,
)

from tcmviz.errors import Refusal
from tcmviz.formats.lessons.reading import LESSON_SUFFIX, read_lesson_file
from tcmviz.gui import theme
from tcmviz.gui.buttons import push_button
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.pickers import ask_to_save
from tcmviz.gui.text import Text, describe
from tcmviz.gui.window import Window
from tcmviz.workbench.bench import Remedy
from tcmviz.workbench.lesson_player import LessonPlayer, slide_on_show

if TYPE_CHECKING:  # The launch need not load tomlkit.
    from tcmviz.formats.lessons.writing import LessonDraft, Wording

Change = Callable[["LessonDraft"], int | None]
"""Changes a draft, and returns the number of a step that it adds."""
Then = Callable[[int | Exception | None], object]
"""Takes what a `Change` has returned or raised."""
_LONGEST_TITLE = 120


def _line(name: str, hint: str) -> QLineEdit:
    box = QLineEdit(placeholderText=hint, maxLength=_LONGEST_TITLE)
    describe(box, name, hint)
    return box


def _lines(name: str, hint: str, lines: int) -> QPlainTextEdit:
    box = QPlainTextEdit(tabChangesFocus=True, placeholderText=hint)
    box.setFixedHeight(theme.current().px(16 * lines + 12))
    describe(box, name, hint)
    return box


class StepDialog(QDialog):
    """Asks for a step's words. Closing only hides it, so it remembers its file and a new step's words."""

    def __init__(self, window: Window, apply: Callable[[Path, Change, Then], None]) -> None:
        super().__init__(window)
        self._bench, self._lessons, self._apply = window.bench, LessonController.of(window), apply
        self.path: Path | None = None
        self._edited: tuple[int, bool] | None = None
        """The step that is being edited, and whether its reveal is on screen. None is for a new step."""
        self.lesson_title = _line("Lesson", "The lesson's title. If left empty, it is the file's name")
        self.title = _line("Step", "A title for this step, if it needs one")
        self.words = _lines("Words", "What should the class see here? *Italic*, **bold** and lists work.", 6)
        self.question = _lines("Question", "Something for the class to predict, if you wish", 2)
        self.choices = _lines("Choices", "Up to six, one on each line. With none, the answer is typed.", 3)
        self.answer = _line("Answer", "Which choice is right, such as 2, or the number to type, such as 3/8")
        self.reveal = _lines("Then say", "The words to show once the class has answered", 3)
        self.conceal = QCheckBox("Hide this trial's p-values, region and label")
        describe(self.conceal, "Conceal", "So that the class can predict them")
        self.takes_view = QCheckBox("Replace its picture with the view on screen")
        describe(self.takes_view, "Replace the picture", "Otherwise only the words change")
        self.destination = Text(tone="muted")
        self.complaint = Text(size=theme.SMALL, tone="error", lines=2)
        self.choose = push_button("Change…", "A lesson to add to, or a name for a new one", self._choose)
        self.add = push_button(
            "Add", "Write the step to the lesson's file (Ctrl+Enter)", self._write, primary=True
        )
        self.add.setDefault(True)
        self._lay_out()
        self.question.textChanged.connect(self._show_rows)
        self.takes_view.toggled.connect(self._show_rows)

    def _lay_out(self) -> None:
        column, self._form, buttons = QVBoxLayout(self), QFormLayout(), QHBoxLayout()
        column.setSizeConstraint(QVBoxLayout.SizeConstraint.SetFixedSize)
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for box in (
            self.lesson_title,
            self.title,
            self.words,
            self.question,
            self.choices,
            self.answer,
            self.reveal,
        ):
            box.setMinimumWidth(theme.current().px(520))
            self._form.addRow(box.accessibleName(), box)
        for switch in (self.takes_view, self.conceal):
            self._form.addRow("", switch)
        column.addLayout(self._form)
        column.addWidget(self.complaint)
        buttons.addWidget(self.destination, 1)
        for button in (self.choose, push_button("Cancel", "Change nothing", self.reject), self.add):
            buttons.addWidget(button)
        column.addLayout(buttons)

    def _show_rows(self) -> None:
        for box in (self.choices, self.answer, self.reveal):
            self._form.setRowVisible(box, bool(self.question.toPlainText().strip()))
        self._form.setRowVisible(self.takes_view, self._edited is not None)
        self._form.setRowVisible(self.conceal, self._edited is None or self.takes_view.isChecked())

    def ask_to_add(self, player: LessonPlayer | None) -> None:
        if self._edited:
            self._clear()
        self._edited = None
        self._ask("Add this view as a step", "Add", player.lesson.path if player else self.path)

    def ask_to_edit(self, player: LessonPlayer) -> None:
        from tcmviz.formats.lessons.writing import Wording

        step = player.slide.step
        wording = Wording.of(read_lesson_file(player.lesson.path), step)
        self._edited = step, player.index > player.lesson.indices_of(step)[0]
        self.title.setText(wording.title)
        self.words.setPlainText(wording.text)
        self.question.setPlainText(wording.question)
        self.choices.setPlainText("\n".join(wording.choices))
        self.answer.setText(wording.answer)
        self.reveal.setPlainText(wording.reveal)
        self.takes_view.setChecked(False)
        self._ask(f"Edit step {step}", "Save", player.lesson.path)

    def _ask(self, title: str, verb: str, path: Path | None) -> None:
        self._slide = slide_on_show(self._bench)
        self._bench.playback.playing = False
        self.setWindowTitle(title)
        self.add.setText(verb)
        self.add.setShortcut("Ctrl+Return")  # A new text removes the shortcut.
        self.conceal.setChecked(self._slide.conceal)
        self._set_path(path)
        self._show_rows()
        self.words.setFocus(Qt.FocusReason.OtherFocusReason)
        self.open()

    def _clear(self) -> None:
        for box in (self.title, self.words, self.question, self.choices, self.answer, self.reveal):
            box.clear()

    def _set_path(self, path: Path | None) -> None:
        """Take this file, and show its title if it is a lesson already."""
        if path:
            with suppress(Refusal):
                self.lesson_title.setText(read_lesson_file(path).title)
        self.path = path
        self.destination.say(f"In {path.name}" if path else "Next you will choose the lesson's file.")
        self.choose.setVisible(path is not None and not self._edited)
        self.add.setEnabled(True)
        self.complaint.say("")

    def _choose(self, *, then_write: bool = False) -> None:
        def chosen(path: Path) -> None:
            if self.path and path != self.path:  # The title on show is the other lesson's.
                self.lesson_title.clear()
            self._set_path(path)
            if then_write:
                self._write()

        suggestion = self.path or Path(f"My lesson{LESSON_SUFFIX}")
        ask_to_save(self, "A lesson to add to, or a new one", suggestion, "Lessons", chosen, adds=True)

    def _wording(self) -> "Wording":
        from tcmviz.formats.lessons.writing import Wording

        return Wording(
            self.words.toPlainText().strip(),
            self.title.text().strip(),
            self.question.toPlainText().strip(),
            tuple(filter(None, map(str.strip, self.choices.toPlainText().splitlines()))),
            self.answer.text().strip(),
            self.reveal.toPlainText().strip(),
        )

    def _write(self) -> None:
        wording, title, edited = self._wording(), self.lesson_title.text().strip(), self._edited
        slide = replace(self._slide, conceal=self.conceal.isChecked())
        takes_view = self.takes_view.isChecked()

        def change(draft: "LessonDraft") -> int | None:
            if title:
                draft.retitle(title)
            if edited is None:
                return draft.add(slide, wording)
            if takes_view:
                draft.show(edited[0], slide, in_reveal=edited[1])
            draft.reword(edited[0], wording)
            return None

        try:
            wording.check()
        except Refusal as refusal:
            self.complaint.say(str(refusal))
            return
        if self.path is None:
            self._choose(then_write=True)
        else:
            self.add.setEnabled(False)
            self._apply(self.path, change, partial(self._written, self.path))

    def _written(self, path: Path, added: int | Exception | None) -> None:
        """Close the dialog unless the change was refused. An open lesson notices its new file by itself."""
        self.add.setEnabled(True)
        if isinstance(added, Refusal):
            self.complaint.say(str(added))
        elif isinstance(added, Exception):
            self._bench.fail(added)
        else:
            self._clear()
            self.accept()
            if added:
                show = Remedy("Show it", partial(self._lessons.open, path, step=added))
                self._bench.tell(f"Added step {added} to {path.name}.", show)
