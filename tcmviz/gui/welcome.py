"""The line that tells a newcomer what the window shows, with links to a lesson and to their own data."""

from PySide6.QtWidgets import QFrame, QHBoxLayout

from tcmviz.formats.lessons.reading import built_in_lessons
from tcmviz.gui import theme
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.text import Text
from tcmviz.gui.window import Window

_WORDS = "This is conformal prediction: sets of labels that miss as rarely as you choose."


class Welcome(QFrame):
    """Stays above the panels, from launch to launch, until the user dismisses it or opens something."""

    def __init__(self, window: Window) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._window, self._document = window, window.bench.document
        self.text = Text(_WORDS, lines=2)
        self.lesson = flat_button(
            "Take the first lesson",
            "Work one prediction out by hand, in five minutes",
            lambda: LessonController.of(window).open(built_in_lessons()[0]),
            "link",
        )
        self.own_data = flat_button(
            "Open my table or my model's predictions…",
            "A table of labelled examples, or of a model's outputs and the true labels",
            window.bridge.table_wanted.emit,
            "link",
        )
        self.dismiss = flat_button("✕", "Do not show this again", self._leave)
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 0, 6, 0)
        row.addWidget(self.text, 1)
        for button in (self.lesson, self.own_data, self.dismiss):
            row.addWidget(button)
        window.main_column.insertWidget(0, self)
        window.bridge.settings_changed.connect(self._sync)

    def _sync(self) -> None:
        if self._window.bench.document is not self._document:  # A file or a lesson has been opened.
            self._leave()
        else:
            self.setVisible(not theme.current().presenting)

    def _leave(self) -> None:
        self._window.bridge.settings_changed.disconnect(self._sync)
        self._window.store.update(welcomed=True)
        self.hide()
