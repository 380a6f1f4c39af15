"""Answering the window's questions, and the rule that unsaved work can always be reached."""

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox

from tcmviz.formats.saved.files import load_session
from tcmviz.formats.session import Session
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.workbench.settings import SettingsStore, UnsavedWork
from tests.gui.user import LEFT
from tests.settling import settle


def answer(window, text):
    """Press this button of the question on show."""
    box = next(filter(QMessageBox.isVisible, window.findChildren(QMessageBox)))
    QTest.mouseClick(next(each for each in box.buttons() if each.text() == text), LEFT)
    if window.isVisible():
        settle(window.bridge)


def runs(session):
    return session.experiment, session.pins


def kept_runs():
    """What File ▸ Unsaved work would offer at the next launch."""
    return [runs(each.session) for each in UnsavedWork(SettingsStore()).newest_first()]


class WorkLedger:
    """Notes all that leaves the screen, unless it is the defaults, a slide, or in a file of `folder`."""

    def __init__(self, window, folder):
        self._window, self._folder, self.owed, self._given = window, folder, [], {runs(Session())}
        adopt = window.bench._adopt

        def noting(session):
            self._note()
            adopt(session)

        window.bench._adopt = noting
        window.closing.connect(self._note)
        window.bridge.ticked.connect(self.note_slides)

    def note_slides(self):
        if player := LessonController.of(self._window).player:
            self._given |= {runs(slide.session) for slide in player.lesson.slides}

    def _note(self):
        on_file = [runs(load_session(path)) for path in self._folder.glob("saved*.json")]
        if (leaving := runs(self._window.bench.session)) not in (*self._given, *on_file):
            self.owed.append(leaving)

    def lost(self):
        """Call it once the window is at rest, or closed."""
        return set(self.owed) - {*kept_runs(), *self._given}

    def title_is_true(self):
        """It names the file that Save writes, with a * just when that would change the file."""
        window, path, now = self._window, self._window.bench.document.path, self._window.bench.session
        if path is None:
            return (window.windowTitle(), window.isWindowModified()) == ("tcmviz", False)
        on_file = load_session(path)
        differs = (runs(on_file), on_file.delta) != (runs(now), now.delta)
        return window.windowTitle().startswith(path.name) and window.isWindowModified() == differs
