"""The Lessons menu, and the lesson in progress."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QMenu

from tcmviz.errors import Refusal
from tcmviz.formats.lessons.course import LECTURES, course_lessons
from tcmviz.formats.lessons.reading import LESSON_SUFFIX, Lesson, load_lesson, step_refusal
from tcmviz.gui import theme
from tcmviz.gui.background import BackgroundTask
from tcmviz.gui.buttons import literal
from tcmviz.gui.lessons.card import LessonCard, LessonNavigation
from tcmviz.gui.pickers import ask_to_open
from tcmviz.gui.tabs.layout import panel_keys, tab_named
from tcmviz.gui.window import Window, WindowPart
from tcmviz.support.progress import Progress
from tcmviz.workbench.bench import Notice
from tcmviz.workbench.document import Snapshot
from tcmviz.workbench.lesson_player import LessonPlayer

_EXTRA_WIDTH, _PRESENTING_WIDTH = 44, 236
_WATCHING_MILLISECONDS = 400


class LessonController(WindowPart):
    """Opens a lesson, turns its slides, and reloads it whenever its author saves the file."""

    ended = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._bench = window, window.bench
        self._usual_width = window.side_width
        self._task = BackgroundTask(window.bridge, "lesson", self)
        self._stamps: dict[Path, object] = {}
        """The time and size that each file had when it was last read."""
        self._presented: object = None
        self._has_turned = False
        # The file is polled, because editors save by replacing it and a QFileSystemWatcher then loses it.
        self.watcher = QTimer(self, interval=_WATCHING_MILLISECONDS)
        self.watcher.timeout.connect(self._reload_if_changed)
        self.player: LessonPlayer | None = None
        self.card = LessonCard(self._guess, self.leave, self._download)
        self.navigation = LessonNavigation(self.turn, partial(self.turn, 0), window.bridge.refresh)
        window.sidebar.column.insertWidget(0, self.card)
        window.side_column.addWidget(self.navigation)
        self._first_command = window.command("Lessons", "Open a lesson file…", self._browse)
        window.menus["Lessons"].aboutToShow.connect(self._fill_menu)
        window.command("Play", "Next slide, or next trial", partial(self.turn, 1), "PgDown")
        window.command("Play", "Slide before, or trial before", partial(self.turn, -1), "PgUp")
        window.bridge.ticked.connect(self._follow)
        window.bridge.settings_changed.connect(self._sync)

    @property
    def own_work(self) -> Snapshot:
        """The user's own work: what is on screen, or what a lesson displaced.

        After the lesson it is still what was displaced, until the user changes or saves what the last slide
        left.
        """
        on_screen = self._bench.snapshot
        before = on_screen.document.before_lesson
        is_taken_up = on_screen.is_unsaved or on_screen.document.path
        return Snapshot(before.left_as, before) if before and (self.player or not is_taken_up) else on_screen

    def _fill_menu(self) -> None:
        """List the built-in lessons when the menu is first opened, so that the launch need not read them."""
        menu = self._window.menus["Lessons"]
        if menu.actions()[0] is self._first_command:
            for place, lecture in enumerate(LECTURES, start=1):
                lessons = QMenu(f"Lecture &{place}. {lecture.title}", menu)
                lessons.addAction(lecture.aim).setEnabled(False)
                lessons.addSeparator()
                for lesson in lecture.lessons:
                    title = f"{literal(lesson.title)}\tlesson {lesson.number}"
                    self._window.command(lessons, title, partial(self.open, lesson.path))
                menu.insertMenu(self._first_command, lessons)
            menu.insertSeparator(self._first_command)

    def _browse(self) -> None:
        ask_to_open(self._window, "Open a lesson", Path(), [f"Lessons (*{LESSON_SUFFIX})"], self.open)

    def open(
        self, path: Path, *, download: bool = False, step: int = 1, notice: Notice | None = None
    ) -> None:
        """Read a lesson, and then show this step of it, with `notice` if one is given."""
        self._read(path, partial(self._begin, step, notice), download)

    @property
    def is_reading(self) -> bool:
        return self._task.is_running

    def _begin(self, step: int, notice: Notice | None, lesson: Lesson) -> None:
        self.player = LessonPlayer(self._bench, lesson, self.own_work.document, step)
        self._bench.notice = notice
        self.watcher.start()

    def _reload_if_changed(self) -> None:
        if self.player and not self._task.is_running:
            path = self.player.lesson.path
            if _stamp(path) not in (None, self._stamps[path]):
                self._read(path, self._revise)

    def _revise(self, lesson: Lesson) -> None:
        if self.player:
            self.player.revise(lesson)
            self._bench.dismiss_refusal()

    def _read(self, path: Path, then: Callable[[Lesson], None], download: bool = False) -> None:
        """Read a lesson in the background, since it may need a table or USPS, and then call `then`."""

        def job(progress: Progress) -> Lesson:
            from tcmviz.data import usps

            if download:
                usps.load(progress)
            return load_lesson(path, progress, usps_wanted=usps.is_at_hand())

        def take(lesson: Lesson | Exception) -> None:
            if isinstance(lesson, Exception):
                self._bench.fail(lesson)
                return
            try:
                require_known_places(lesson)
                then(lesson)
                self._turned()
            except Refusal as refusal:
                self._bench.fail(refusal)

        self._stamps[path] = _stamp(path)
        self._task.start(job, take)

    def _download(self) -> None:
        if self.player:
            self._bench.tell("Downloading USPS. The lesson will start again when it has arrived.")
            self.open(self.player.lesson.path, download=True)

    def _follow(self) -> None:
        if self.player:
            self.navigation.come_back.setVisible(self.player.wandered)
            self._present(self.player)
        self._window.panel_area.show_waiting(self.player is not None and self.player.waiting)

    def _present(self, player: LessonPlayer) -> None:
        """Show the slide's words, if they or their room have changed. Fitting them is slow."""
        sidebar = self._window.sidebar
        room = sidebar.scroller.maximumViewportSize()
        # Words that fit only without the scroll bar would keep it there, once it had appeared.
        room.setWidth(room.width() - sidebar.scroller.verticalScrollBar().sizeHint().width())
        others = [section.isHidden() or section.sizeHint() for section in sidebar.sections.values()]
        inputs = (player.lesson, player.index, player.guesses.copy(), theme.current(), room, others)
        if inputs != self._presented:
            self._presented = inputs
            self.card.present(player, sidebar.column, room)
        if self._has_turned and self.card.isVisible():
            self._has_turned = False
            if self.card.number.isVisible():
                self.card.number.setFocus()  # Otherwise the digits of an answer would switch tabs.

    def _sequel(self) -> Path | None:
        """Return the built-in lesson that follows this one in the course, if there is one."""
        sequels = dict(pairwise(lesson.path for lesson in course_lessons()))
        return sequels.get(self.player.lesson.path) if self.player else None

    def turn(self, slides: int) -> None:
        """Move by this many slides or, outside a lesson, by this many trials."""
        if self.player is None:
            self._bench.step(slides)
        elif slides <= 0 or not self.player.at_end:
            self.player.turn(slides)
            self._turned()
        elif sequel := self._sequel():
            self.open(sequel)
        else:
            self.leave()

    def _guess(self, guess: int | str) -> None:
        if self.player:
            try:
                self.player.guess(guess)
                self._bench.dismiss_refusal()
                self._turned()
            except Refusal as refusal:
                self._bench.fail(refusal)

    def _turned(self) -> None:
        self.card.number.clear()
        self._has_turned = True
        if self.card.number.hasFocus():
            self._window.setFocus()
        self._window.sidebar.scroller.verticalScrollBar().setValue(0)
        self._window.bridge.refresh()

    def leave(self) -> None:
        player, self.player = self.player, None
        self._task.cancel()
        self.watcher.stop()
        if player:
            self._bench.enlarged, self._bench.playback.concealed = (), False
            self._window.bridge.refresh()
            self.ended.emit()

    def _sync(self) -> None:
        """Show or hide the card, and narrow the sidebar to the controls that the slide names."""
        window, player = self._window, self.player
        self.card.setVisible(player is not None)
        self.navigation.setVisible(player is not None)
        only = player.slide.controls if player and not self.navigation.all_controls.isChecked() else None
        is_bare = only is not None and theme.current().presenting
        width = _PRESENTING_WIDTH if is_bare else self._usual_width + (_EXTRA_WIDTH if player else 0)
        if (only, width, is_bare) != (window.sidebar.only, window.side_width, window.header.is_bare):
            window.sidebar.only, window.side_width, window.header.is_bare = only, width, is_bare
            window.bridge.refresh()
        if player:
            self.navigation.present(player, self._sequel() is not None)


def _stamp(path: Path) -> object:
    """Return the file's time and size, or None if it is missing, as it briefly is while an editor saves."""
    with suppress(OSError):
        status = path.stat()
        return status.st_mtime_ns, status.st_size
    return None


def require_known_places(lesson: Lesson) -> None:
    """Refuse a lesson that names a page or a panel that the window does not have."""
    for slide in lesson.slides:
        tab, refusal = tab_named(slide.session.tab), partial(step_refusal, lesson.path, slide.step)
        pages = [page.key for page in tab.pages]
        if slide.session.page not in ("", *pages):
            raise refusal(
                f"its tab has no page {slide.session.page!r}; choose from {', '.join(pages)}.", "page"
            )
        panels = [panel.key for panel in tab.page(slide.session.page).panels]
        if unknown := [key for key in slide.panels if key not in panels]:
            raise refusal(f"its page has no panel {unknown[0]!r}; choose from {', '.join(panels)}.", "panels")
        for key in (each.partition("/")[0] for each in slide.session.display.plots):
            # A zoom may carry over from another page. This page is tried first, to spare importing every tab.
            if key not in panels and key not in (known := panel_keys()):
                raise refusal(f"no panel is named {key!r}; choose from {', '.join(known)}.", "display")
