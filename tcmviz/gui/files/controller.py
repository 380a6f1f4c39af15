"""Opening and saving, for one window."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from tcmviz.data.loading import TableMoved
from tcmviz.data.sources import Table
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.formats.lessons.reading import LESSON_SUFFIX
from tcmviz.formats.saved.files import is_experiment_file, load_session, save_session
from tcmviz.formats.saved.tables import moved_tables, with_table
from tcmviz.formats.session import Session
from tcmviz.gui.files.background import BackgroundTask
from tcmviz.gui.files.locating import Locator
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.window import Window
from tcmviz.support.progress import Progress
from tcmviz.workbench.notices import Notice, Remedy

if TYPE_CHECKING:
    from tcmviz.gui.dialogs.import_table import ImportDialog
    from tcmviz.gui.dialogs.import_table_draft import Draft

SessionJob = Callable[[Progress], Session]


@dataclass(frozen=True)
class _SetAside:
    session: Session
    path: Path | None
    on_file: object


class FileController(QObject):
    """Whatever goes wrong becomes a notice, and what is on screen stays."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.window, self.store, self._bench = window, window.store, window.bench
        self.path: Path | None = None
        """Where Save writes."""
        self.preview: ImportDialog | None = None
        self._news: Notice | None = None
        self._task = BackgroundTask(window.bridge, "files", self)
        self._locator = Locator(window, self.open_session, lambda: self.path)
        self._on_file: object = None
        self._before_lesson: _SetAside | None = None
        self._lesson_left_on: object = None
        self._lessons = LessonController.of(window)
        self._lessons.began.connect(self._set_aside)
        self._lessons.ended.connect(self._offer_way_back)
        window.bridge.settings_changed.connect(self._mark_changes)

    @classmethod
    def of(cls, window: Window) -> "FileController":
        files = window.findChild(cls)
        assert files is not None
        return files

    def open_path(self, path: Path) -> None:
        """Start reading any file. An experiment or a lesson takes the window over; a table is previewed."""
        if path.suffix.lower() == LESSON_SUFFIX:
            self._lessons.open(path)
        elif is_experiment_file(path):
            self.open_session(lambda _: load_session(path), path)
        else:
            self.open_table(path, ImportChoices(), lambda table: self._bench.wanted.with_source(table))

    def open_session(
        self,
        job: SessionJob,
        path: Path | None,
        news: str = "",
        on_failure: Callable[[], object] = lambda: None,
    ) -> None:
        """Open what `job` makes of the file at `path`, once every table in it is found as it was."""

        def checked(progress: Progress) -> tuple[Session, TableMoved | None]:
            session = job(progress)
            return session, next(moved_tables(session), None)

        def take(answer: tuple[Session, TableMoved | None] | Exception) -> None:
            if isinstance(answer, Exception):
                self._bench.fail(answer)
            elif answer[1]:
                self._locator.offer(answer[1], answer[0], path)
            else:
                self._adopt(answer[0], path, news)
                return
            on_failure()

        self._put_preview_away()
        self._task.start(checked, take, "Opening the experiment…")

    def open_table(
        self,
        path: Path,
        choices: ImportChoices,
        experiment_on: Callable[[Table], Experiment],
        on_accepted: Callable[[Experiment], object] | None = None,
    ) -> None:
        """Preview a table. `experiment_on` gives the settings that the preview starts from."""
        from tcmviz.gui.dialogs.import_table_draft import Draft, read_draft

        def take(draft: Draft | Exception) -> None:
            if isinstance(draft, Exception):
                self._bench.fail(draft)
            elif draft.preview is None:
                self._bench.fail(Refusal(draft.problem_with_name))
            else:
                self._show_preview(draft, experiment_on, on_accepted or self._adopt_table)

        self._put_preview_away()
        self._task.start(partial(read_draft, path, choices), take, f"Reading {path.name}…")

    def revise_import(self) -> None:
        """Preview the table on screen again, keeping the experiment's other settings."""
        before = self._bench.wanted
        if not isinstance(table := before.source, Table):
            return

        def take(experiment: Experiment) -> None:
            self._tell()
            self._bench.change(experiment)
            if isinstance(experiment.source, Table) and experiment.source.sha256 != table.sha256:
                self._tell(f"{table.facts.title} has changed on disk. This is its new content.")

        self.open_table(Path(table.path), table.choices, partial(with_table, before), take)

    def new(self) -> None:
        self._put_preview_away()
        self._task.cancel()
        self._adopt(Session(), None)
        self.play()

    def play(self) -> None:
        self._bench.seek(0)
        self._bench.playback.playing = True

    def save_to(self, path: Path) -> None:
        try:
            save_session(self._bench.session, path)
        except Refusal as refusal:
            self._bench.fail(refusal)
        else:
            self._tell(f"Saved {path}")
            self.attach(path)

    def attach(self, path: Path | None) -> None:
        """Name the window after this file. The program's own copies are never the target of Save."""
        self.path = path.absolute() if path and path.absolute().parent != self.store.folder else None
        # Qt takes a lone [*] for the place of its mark of unsaved changes.
        name = self.path.name.replace("[*]", "[*][*]") if self.path else ""
        self.window.setWindowTitle(f"{name}[*] – tcmviz" if name else "tcmviz")
        self._on_file = self._runs
        if path:
            self._lesson_left_on = None
        self._mark_changes()
        if self.path:
            self.store.add_recent(self.path)

    @property
    def _runs(self) -> object:
        return self._bench.wanted, self._bench.pins

    def _mark_changes(self) -> None:
        self.window.setWindowModified(self._runs != self._on_file and self.path is not None)

    @property
    def own_session(self) -> Session:
        """The user's own work: what a lesson set aside, for as long as that lesson's run is on screen."""
        on_screen = self._lessons.player is not None or self._runs == self._lesson_left_on
        return self._before_lesson.session if self._before_lesson and on_screen else self._bench.session

    def _set_aside(self) -> None:
        """During a lesson, Save must not write over the file that was open."""
        if self._runs != self._lesson_left_on:
            untouched = (self._runs, self.path) == ((Experiment(), ()), None)
            self._before_lesson = (
                None if untouched else _SetAside(self._bench.session, self.path, self._on_file)
            )
        self.attach(None)

    def _offer_way_back(self) -> None:
        self._lesson_left_on = self._runs
        if self._before_lesson:
            remedy = Remedy("Go back to it", partial(self._go_back, self._before_lesson))
            self._bench.tell("Your experiment from before the lesson was kept.", remedy)
            self._news = self._bench.notice

    def _go_back(self, kept: _SetAside) -> None:
        self._adopt(kept.session, kept.path)
        self._on_file = kept.on_file
        self._mark_changes()

    def _tell(self, news: str = "") -> None:
        """What was said of the last file is out of date now."""
        self._bench.dismiss_refusal()
        if news:
            self._bench.tell(news)
            self._news = self._bench.notice
        elif self._bench.notice is self._news:
            self._bench.notice = None

    def _adopt(self, session: Session, path: Path | None, news: str = "") -> None:
        self._lessons.leave()
        self._bench.open(session)
        self._tell(news)
        self.attach(path)

    def _adopt_table(self, experiment: Experiment) -> None:
        assert isinstance(experiment.source, Table)
        self._lessons.leave()
        self._tell()
        self._bench.change(experiment)
        self.play()
        self.attach(None)
        self.store.add_recent(Path(experiment.source.path))

    def _show_preview(
        self,
        draft: "Draft",
        experiment_on: Callable[[Table], Experiment],
        on_accepted: Callable[[Experiment], object],
    ) -> None:
        from tcmviz.gui.dialogs.import_table import ImportDialog

        self.preview = ImportDialog(self.window, draft, experiment_on)
        self.preview.chosen.connect(on_accepted)
        self.preview.finished.connect(self._forget_preview)
        self.preview.open()

    def _forget_preview(self) -> None:
        self.preview = None

    def _put_preview_away(self) -> None:
        if self.preview:
            self.preview.reject()
