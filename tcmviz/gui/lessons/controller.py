"""The Lessons menu, and the lesson in progress."""

from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from tcmviz.errors import Refusal
from tcmviz.formats.lessons.reading import (
    LESSON_SUFFIX,
    Lesson,
    built_in_lessons,
    load_lesson,
    read_lesson_file,
)
from tcmviz.gui.buttons import literal
from tcmviz.gui.files.pickers import ask_to_open
from tcmviz.gui.lessons.card import LessonCard, LessonNavigation
from tcmviz.gui.tabs.catalogue import panel_keys, tab_named
from tcmviz.gui.window import Window
from tcmviz.support.progress import Progress
from tcmviz.workbench.document import Snapshot
from tcmviz.workbench.lesson_player import LessonPlayer

_EXTRA_WIDTH = 44


class LessonController(QObject):
    ended = Signal()

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._bench = window, window.bench
        self._usual_width = window.side_width
        self._worker = self._bench.worker("lesson")
        self._awaited: object = None
        self.player: LessonPlayer | None = None
        self.card = LessonCard(self._guess, self.leave, self._download)
        self.navigation = LessonNavigation(self.turn, partial(self.turn, 0), window.bridge.refresh)
        window.sidebar.column.insertWidget(0, self.card)
        window.side_column.addWidget(self.navigation)
        window.menus["Lessons"].aboutToShow.connect(self._fill_menu)
        window.command("Play", "Next slide, or next trial", partial(self.turn, 1), "PgDown")
        window.command("Play", "Slide before, or trial before", partial(self.turn, -1), "PgUp")
        window.bridge.ticked.connect(self._follow)
        window.bridge.settings_changed.connect(self._sync)

    @classmethod
    def of(cls, window: Window) -> "LessonController":
        lessons = window.findChild(cls)
        assert lessons is not None
        return lessons

    @property
    def own_work(self) -> Snapshot:
        """What a lesson displaced, until it is over and the user has changed or saved what it left."""
        on_screen = self._bench.snapshot
        before, is_taken_up = (
            on_screen.document.before_lesson,
            on_screen.is_unsaved or on_screen.document.path,
        )
        return Snapshot(before.left_as, before) if before and (self.player or not is_taken_up) else on_screen

    def _fill_menu(self) -> None:
        """When first opened, so that the launch does not read every lesson."""
        window = self._window
        if window.menus["Lessons"].isEmpty():
            for number, path in enumerate(built_in_lessons(), start=1):
                window.command(
                    "Lessons", literal(f"{number}. {read_lesson_file(path).title}"), partial(self.open, path)
                )
            window.menus["Lessons"].addSeparator()
            window.command("Lessons", "Open a lesson file…", self._browse)

    def _browse(self) -> None:
        ask_to_open(self._window, "Open a lesson", Path(), [f"Lessons (*{LESSON_SUFFIX})"], self.open)

    def open(self, path: Path, *, download: bool = False) -> None:
        """In the background, since a lesson may read a table or fetch USPS."""

        def job(progress: Progress) -> Iterator[Lesson]:
            from tcmviz.data import usps

            if download:
                usps.load(progress)
            yield load_lesson(path, progress, usps_wanted=usps.is_at_hand())

        self._awaited = object()
        self._worker.request(self._awaited, job)

    def _download(self) -> None:
        if self.player:
            self._bench.tell("Downloading USPS. The lesson will start again when it has arrived.")
            self.open(self.player.lesson.path, download=True)

    def _follow(self) -> None:
        if lesson := self._worker.value_for(self._awaited):
            self._awaited = None
            try:
                _require_known_places(lesson)
                self.player = LessonPlayer(self._bench, lesson, self.own_work.document)
                self._bench.notice = None
                self._turned()
            except Refusal as refusal:
                self._bench.fail(refusal)
        if self.player:
            self.navigation.come_back.setVisible(self.player.wandered)
        self._window.panel_area.veil(self.player is not None and self.player.waiting)

    def _sequel(self) -> Path | None:
        series = built_in_lessons()
        return dict(pairwise(series)).get(self.player.lesson.path) if self.player else None

    def turn(self, slides: int) -> None:
        """A presenter's remote sends Page Down and Page Up. Outside a lesson they step through trials."""
        if self.player is None:
            self._bench.step(slides)
        elif slides > 0 and self.player.at_end:
            self.open(sequel) if (sequel := self._sequel()) else self.leave()
        else:
            self.player.turn(slides)
            self._turned()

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
        if self.card.number.hasFocus():
            self._window.setFocus()
        self._window.sidebar.scroller.verticalScrollBar().setValue(0)
        self._window.bridge.refresh()

    def leave(self) -> None:
        player, self.player, self._awaited = self.player, None, None
        if player:
            self._bench.enlarged, self._bench.playback.concealed = (), False
            self._window.bridge.refresh()
            self.ended.emit()

    def _sync(self) -> None:
        window, player = self._window, self.player
        self.card.setVisible(player is not None)
        self.navigation.setVisible(player is not None)
        only = player.slide.controls if player and not self.navigation.all_controls.isChecked() else None
        width = self._usual_width + (_EXTRA_WIDTH if player else 0)
        if (only, width) != (window.sidebar.only, window.side_width):
            window.sidebar.only, window.side_width = only, width
            window.bridge.refresh()
        if player:
            self.card.present(player)
            self.navigation.present(player, self._sequel() is not None)


def _require_known_places(lesson: Lesson) -> None:
    for slide in lesson.slides:
        tab, where = tab_named(slide.session.tab), f"Step {slide.step} of {lesson.path.name}"
        pages = [page.key for page in tab.pages]
        if slide.session.page not in ("", *pages):
            raise Refusal(
                f"{where}: its tab has no page {slide.session.page!r}; choose from {', '.join(pages)}."
            )
        panels = [place.panel.key for place in tab.page(slide.session.page).places]
        if unknown := [key for key in slide.panels if key not in panels]:
            raise Refusal(f"{where}: its page has no panel {unknown[0]!r}; choose from {', '.join(panels)}.")
        for key in (each.partition("/")[0] for each in slide.session.display.plots):
            # A display carries over to other pages. Looking at a tab imports it, so this page comes first.
            if key not in panels and key not in (known := panel_keys()):
                raise Refusal(f"{where}: no panel is named {key!r}; choose from {', '.join(known)}.")
