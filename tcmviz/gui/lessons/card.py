"""The widgets of a lesson: its words and choices at the top of the sidebar, and its buttons at the foot."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QLineEdit, QPushButton, QVBoxLayout

from tcmviz.gui import theme
from tcmviz.gui.buttons import flat_button, push_button
from tcmviz.gui.text import Text, describe
from tcmviz.workbench.lesson_player import LessonPlayer

_MOST_CHOICES = 6
_USUAL_TYPE, _PRESENTING_TYPE, _SMALLEST_TYPE = 15, 18, 12
_SHORT_EQUATION = re.compile(r"\b(\w₀?) = (?=\d)")
_STYLE = (
    "<style>p, ul, ol {{ margin: 0 0 {gap}px 0 }} li {{ margin-bottom: 2px }}"
    "ul, ol {{ -qt-list-indent: 0; margin-left: {indent}px }}</style>"
)


def _prose(name: str, text_format: Qt.TextFormat = Qt.TextFormat.PlainText) -> QLabel:
    label = QLabel(wordWrap=True, textFormat=text_format)
    label.setObjectName(name)
    label.setMinimumWidth(1)
    return label


class LessonCard(QFrame):
    def __init__(
        self,
        guess: Callable[[int | str], object],
        close: Callable[[], object],
        download: Callable[[], object],
    ) -> None:
        super().__init__()
        self.setObjectName("lesson")
        self.title, self.outcome = _prose("lesson-title"), _prose("lesson-strong")
        self.heading = _prose("lesson-strong")
        self.text = _prose("lesson-text", Qt.TextFormat.RichText)
        self.question = _prose("lesson-strong", Qt.TextFormat.RichText)
        self.number = QLineEdit(placeholderText="A number, then Enter", maxLength=30)
        describe(self.number, "Your answer", "A number such as 0.375, 3/8 or 37.5%. Press Enter to check it")
        self.number.returnPressed.connect(lambda: guess(self.number.text()))
        self.download = flat_button("Download USPS and use it", "About 2 MB, once", download, "link")
        self.close_button = flat_button("✕", "Leave the lesson", close, "quiet")
        top = QHBoxLayout()
        self._column = column = QVBoxLayout(self)
        column.setSpacing(6)
        top.addWidget(self.title, 1)
        top.addWidget(self.close_button, 0, Qt.AlignmentFlag.AlignTop)
        column.addLayout(top)
        for widget in (self.heading, self.outcome, self.text, self.question, self.number, self.download):
            column.addWidget(widget)
        self.choices: list[tuple[QPushButton, Text]] = []
        for index in range(_MOST_CHOICES):
            button, words = push_button("", "", partial(guess, index)), Text()
            inside = QHBoxLayout(button)
            inside.setContentsMargins(9, 0, 6, 0)
            inside.addWidget(words)
            column.addWidget(button)
            self.choices.append((button, words))

    def present(self, player: LessonPlayer, column: QVBoxLayout, room: QSize) -> None:
        """Show the slide in the largest type at which `column`, which holds the card, fits into `room`."""
        look = theme.current()
        self._frame(look.presenting)
        self._offer(player, room.width() - look.px(26) - 40)
        for pixels in range(
            look.px(_PRESENTING_TYPE * look.enlargement if look.presenting else _USUAL_TYPE),
            look.px(_SMALLEST_TYPE) - 1,
            -1,
        ):
            self._say(player, pixels)
            self._column.invalidate()
            self.updateGeometry()
            if column.totalHeightForWidth(room.width()) <= room.height():
                break

    def _frame(self, presenting: bool) -> None:
        """Remove the card's border and margins in a presentation, to leave more room for the words."""
        self.setStyleSheet("#lesson { background: none; border: none; }" if presenting else "")
        self._column.setContentsMargins(*((0, 2, 0, 0) if presenting else (11, 8, 9, 10)))

    def _say(self, player: LessonPlayer, pixels: int) -> None:
        slide = player.slide
        self.title.setText(player.lesson.title)
        self.download.setVisible(player.lesson.uses_stand_in and player.index == 0)
        style = _STYLE.format(gap=round(0.6 * pixels), indent=round(1.5 * pixels))
        for label, text in (
            (self.heading, slide.title),
            (self.outcome, _outcome(player)),
            (self.text, style + _unbroken(player.lesson.html(slide.text))),
            (self.question, slide.question and style + _unbroken(player.lesson.html(slide.question))),
        ):
            label.setText(text or "")
            label.setStyleSheet(f"QLabel#{label.objectName()} {{ font-size: {pixels}px; }}")
            label.setVisible(bool(text))

    def _offer(self, player: LessonPlayer, width: int) -> None:
        slide, look = player.slide, theme.current()
        self.number.setVisible(bool(slide.question and slide.number))
        offered = slide.choices if slide.question else ()
        for index, (button, words) in enumerate(self.choices):
            button.setVisible(index < len(offered))
            if index < len(offered):
                words.say(offered[index])
                words.set_lines(1 + words.natural_width() // max(width, 1))
                button.setFixedHeight(words.sizeHint().height() + look.px(9))
                describe(button, offered[index], "Predict this, and see what happens")


def _unbroken(words: str) -> str:
    """Keep the likes of "δ = 5%" on one line of the narrow card."""
    return _SHORT_EQUATION.sub("\\1\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}", words)


def _outcome(player: LessonPlayer) -> str:
    """Return the line that gives the right answer, and says whether the class's guess was right."""
    slide = player.slide
    if not slide.answer_text:
        return ""
    guess = player.guesses.get(slide.step)
    opening = "Answer" if guess is None else "✓ Yes" if slide.accepts(guess) else "✕ Not so. The answer"
    return f"{opening}: {slide.answer_text}"


class LessonNavigation(QFrame):
    def __init__(
        self, turn: Callable[[int], object], come_back: Callable[[], object], refresh: Callable[[], object]
    ) -> None:
        super().__init__()
        self.back = push_button("Back", "The slide before (Page Up)", partial(turn, -1))
        self.next = push_button("Next", "The next slide (Page Down)", partial(turn, 1), primary=True)
        self.place = Text(size=theme.SMALL, tone="muted", align=Qt.AlignmentFlag.AlignCenter)
        self.come_back = flat_button(
            "Back to this step", "Put the window back as the words describe it", come_back, "link"
        )
        self.all_controls = flat_button(
            "", "Show or hide the controls that this step does not need", refresh, "quiet"
        )
        self.all_controls.setCheckable(True)
        column, upper, lower = QVBoxLayout(self), QHBoxLayout(), QHBoxLayout()
        column.setContentsMargins(14, 2, 12, 6)
        column.setSpacing(3)
        upper.addWidget(self.all_controls)
        upper.addStretch(1)
        upper.addWidget(self.come_back)
        lower.addWidget(self.back)
        lower.addWidget(self.place, 1)
        lower.addWidget(self.next)
        column.addLayout(upper)
        column.addLayout(lower)

    def present(self, player: LessonPlayer, has_sequel: bool) -> None:
        slide, steps, is_narrow = player.slide, player.lesson.slides[-1].step, theme.current().presenting
        self.place.say(f"{slide.step} / {steps}" if is_narrow else f"Step {slide.step} of {steps}")
        self.come_back.setText("↩ This step" if is_narrow else "↩ Back to this step")
        self.back.setEnabled(player.index > 0)
        ending = "Next lesson" if has_sequel else "Finish"
        self.next.setText(ending if player.at_end else "Reveal" if slide.question else "Next")
        self.all_controls.setText("fewer controls ▴" if self.all_controls.isChecked() else "all controls ▾")
