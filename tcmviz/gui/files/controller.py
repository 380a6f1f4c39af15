"""Open an experiment, a table or a lesson in place of what the window shows, and save the experiment."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QMessageBox

from tcmviz.data.loading import TableMoved, digest_of, open_table, require_unchanged
from tcmviz.data.sources import Table
from tcmviz.data.tables.choices import ImportChoices, OtherModel
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.formats.lessons.reading import LESSON_SUFFIX
from tcmviz.formats.saved.files import is_experiment_file, load_session, save_session
from tcmviz.formats.saved.rereading import with_tables_read_again
from tcmviz.formats.saved.tables import moved_tables, with_table
from tcmviz.formats.session import Session
from tcmviz.gui.background import BackgroundTask
from tcmviz.gui.files.importing import TableImporter
from tcmviz.gui.files.locating import Locator
from tcmviz.gui.files.watching import TableWatcher
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.pickers import ask_to_save
from tcmviz.gui.window import Window, WindowPart
from tcmviz.support.progress import Progress
from tcmviz.text.wording import quoted, shortened
from tcmviz.workbench.bench import Notice, Remedy
from tcmviz.workbench.document import Document, Snapshot, is_laborious, runs_of
from tcmviz.workbench.settings import WHERE_KEPT

if TYPE_CHECKING:
    from tcmviz.gui.dialogs.import_table import ImportDialog


class FileController(WindowPart):
    """Opens files in the background. Whatever goes wrong becomes a notice, and what is on screen stays."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self.window, self.store, self._bench = window, window.store, window.bench
        self._news: Notice | None = None
        self._task = BackgroundTask(window.bridge, "files", self)
        self._importer = TableImporter(window, self._task)
        self._locator = Locator(window, self.open_session)
        self.watcher = TableWatcher(window, self.open_session)
        self.saver = Saver(window, self._tell)
        self._lessons = LessonController.of(window)
        self._lessons.ended.connect(self._after_lesson)

    @property
    def preview(self) -> "ImportDialog | None":
        return self._importer.dialog

    def open_path(self, path: Path) -> None:
        """Start reading any file. An experiment or a lesson takes the window over; a table is previewed."""
        if path.suffix.lower() == LESSON_SUFFIX:
            self._lessons.open(path)
        elif is_experiment_file(path):
            self.saver.ask_first(partial(self.open_session, lambda _: self._read(path)))
        else:
            self.saver.ask_first(partial(self.open_table, path, ImportChoices(), self._experiment_on))

    def _experiment_on(self, table: Table) -> Experiment:
        return self._bench.wanted.with_source(table)

    def _read(self, path: Path) -> Snapshot:
        """Read a saved experiment. An autosaved one gets no path, so that Save never writes to it."""
        session, path = load_session(path), path.absolute()
        return Snapshot(session, Document() if path.parent == self.store.folder else Document(path, session))

    def open_session(
        self,
        job: Callable[[Progress], Snapshot],
        news: str = "",
        on_failure: Callable[[], object] = lambda: None,
    ) -> None:
        """Open what `job` makes, once its tables are known to be unchanged, and then show `news`."""

        def checked(progress: Progress) -> tuple[Snapshot, TableMoved | None, list[str]]:
            saved, document = opened = job(progress)
            if moved := next(moved_tables(saved), None):
                return opened, moved, []
            session, notices = with_tables_read_again(saved, progress)
            if document.baseline == saved and not notices:
                document.baseline = session
            return Snapshot(session, document), None, notices

        def take(answer: tuple[Snapshot, TableMoved | None, list[str]] | Exception) -> None:
            if isinstance(answer, Exception):
                self._bench.fail(answer)
                on_failure()
                return
            opened, moved, notices = answer
            if moved:
                self._locator.offer(moved, opened)
                on_failure()
            else:
                self._adopt(*opened, " ".join([*notices, news]).strip())

        self._importer.put_away()
        self._task.start(checked, take, "Opening the experiment…")

    def open_table(
        self, path: Path, choices: ImportChoices, experiment_on: Callable[[Table], Experiment]
    ) -> None:
        """Preview a table. `experiment_on` gives the settings that the preview starts from."""

        def take(experiment: Experiment) -> None:
            assert isinstance(experiment.source, Table)
            now, news = self._bench.session, self._bench.notice
            if news and not (news.cause or news.remedy):  # Such as that a report of the last data was saved.
                self._bench.notice = None
            self._adopt(replace(now, experiment=experiment, display=now.display.for_other_data()), Document())
            if experiment.source.facts.model_outputs:  # An audit is about the whole log, not its first rows.
                self._bench.seek(experiment.length)
            else:
                self.play()
            self.store.add_recent(Path(experiment.source.path))
            if experiment.source.facts.model_outputs and not self._bench.notice:
                audit = Remedy("Audit the model", partial(self._bench.go_to, "calibration", "model"))
                self._tell("These are a model's outputs. Are its probabilities true?", audit)

        self._importer.start(path, choices, experiment_on, take)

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

        self._importer.start(Path(table.path), table.choices, partial(with_table, before), take)

    def add_model(self, path: Path) -> None:
        """Read another model's outputs for the rows on screen, and turn to the page that compares them."""
        if not isinstance(table := self._bench.wanted.source, Table):
            return
        versus = (*(table.choices.versus or ()), OtherModel(file=str(path.absolute())))

        def read(progress: Progress) -> tuple[Table, list[str]]:
            require_unchanged(table)
            if digest_of(path) in {table.sha256, *(each.sha256 for each in versus)}:
                raise Refusal(f"The outputs in {path.name} are here already: choose another model's file.")
            found, reading = open_table(Path(table.path), replace(table.choices, versus=versus), progress)
            added = quoted(found.facts.models[-1])  # Each note about a further model begins with its name.
            return found, [note for note in reading.preview.notes if note.startswith(added)]

        def take(answer: tuple[Table, list[str]] | Exception) -> None:
            if isinstance(answer, Exception):
                self._bench.fail(answer)
            elif self._bench.wanted.source == table:
                self._bench.change(with_table(self._bench.wanted, replace(answer[0], model=table.model)))
                self._bench.go_to("tuning", "predictors")
                self._tell(" ".join(answer[1]))

        self._task.start(read, take, f"Reading {path.name}…")

    def new(self) -> None:
        def begin() -> None:
            self._importer.put_away()
            self._task.cancel()
            self._adopt(Session(), Document())
            self.play()

        self.saver.ask_first(begin)

    def play(self) -> None:
        self._bench.seek(0)
        self._bench.playback.playing = True

    def _adopt(self, session: Session, document: Document, news: str = "") -> None:
        """Put the session on screen. If that displaces laborious unsaved work, offer a way back to it."""
        left = self._lessons.own_work
        self._lessons.leave()
        self._bench.open(session, document)
        self._tell(news)
        if document.path:
            self.store.add_recent(document.path)
        if not news and left.is_unsaved and is_laborious(left.session) and left.document is not document:
            self._offer_way_back("Your unsaved experiment", left)

    def _after_lesson(self) -> None:
        before = self._bench.document.before_lesson
        if before and (before.path or runs_of(before.left_as) != runs_of(Session())):
            self._offer_way_back("Your experiment from before the lesson", Snapshot(before.left_as, before))

    def _offer_way_back(self, what: str, left: Snapshot) -> None:
        def go_back() -> None:
            self._adopt(left.document.left_as, left.document)

        where = f", under {WHERE_KEPT}" if left.is_unsaved else ""
        self._tell(
            f"{what} was kept{where}.", Remedy("Go back to it", partial(self.saver.ask_first, go_back))
        )

    def _tell(self, news: str = "", remedy: Remedy | None = None) -> None:
        """Show `news`, or with none just remove what was said about the last file."""
        self._bench.dismiss_refusal()
        if news:
            self._bench.tell(news, remedy)
            self._news = self._bench.notice
        elif self._bench.notice is self._news:
            self._bench.notice = None


class Saver(QObject):
    """Saves the experiment, updates the title, and asks before changes to a file are discarded."""

    def __init__(self, window: Window, tell: Callable[[str], object]) -> None:
        super().__init__(window)
        self._window, self._bench, self._tell = window, window.bench, tell
        window.bridge.settings_changed.connect(self._show_title)
        window.bridge.delta_changed.connect(self._show_title)
        window.installEventFilter(self)

    @property
    def _changed_file(self) -> Path | None:
        return self._bench.document.path if self._bench.snapshot.is_unsaved else None

    def save(self) -> None:
        if path := self._bench.document.path:
            self.save_to(path)
        else:
            self.save_as()

    def save_as(self) -> None:
        source = self._bench.wanted.source
        if self._bench.document.path:
            suggestion = self._bench.document.path.with_suffix(".json")
        elif isinstance(source, Table):
            suggestion = Path(source.path).with_suffix(".json")
        else:
            suggestion = self._window.store.latest_folder / "experiment.json"
        ask_to_save(self._window, "Save the experiment", suggestion, "Experiments", self.save_to)

    def save_to(self, path: Path) -> bool:
        bench, session = self._bench, self._bench.session
        try:
            save_session(session, path)
        except Refusal as refusal:
            bench.fail(refusal)
            return False
        bench.document.path = path.absolute()
        bench.agree_with_file(path.absolute(), session)
        self._window.store.add_recent(path)
        self._tell(f"Saved {path}")
        self._show_title()
        return True

    def ask_first(self, then: Callable[[], object]) -> None:
        """Offer to save any changes to a named file, and call `then` unless the save fails."""
        if (path := self._changed_file) is None:
            then()
            return

        def save_and_go_on() -> None:
            # While the question was open, a file that was still being read may have taken the window over.
            if self._changed_file != path or self.save_to(path):
                then()

        question = f"Save the changes to {shortened(path.name, 60)}?"
        box = QMessageBox(QMessageBox.Icon.NoIcon, "Unsaved changes", question, parent=self._window)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setTextFormat(Qt.TextFormat.PlainText)
        if not self._window.store.problem:
            box.setInformativeText(f"If not, a copy is kept under {WHERE_KEPT}.")
        save = box.addButton("Save", QMessageBox.ButtonRole.AcceptRole)
        save.clicked.connect(save_and_go_on)
        box.addButton("Don’t save", QMessageBox.ButtonRole.DestructiveRole).clicked.connect(lambda: then())
        box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole)
        box.setDefaultButton(save)
        box.open()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Ask before the close button, or the system's Quit, discards changes."""
        if event.type() != QEvent.Type.Close or self._window.is_told_to_close or self._changed_file is None:
            return False
        event.ignore()
        self.ask_first(self._window.close)
        return True

    def _show_title(self) -> None:
        path = self._bench.document.path
        # Qt puts its mark of unsaved changes at [*], so those characters in a name must be doubled.
        name = path.name.replace("[*]", "[*][*]") if path else ""
        self._window.setWindowTitle(f"{name}[*] – tcmviz" if name else "tcmviz")
        # Qt rebuilds the title even if nothing has changed, and this runs at every frame of a drag.
        if self._window.isWindowModified() != (is_modified := self._changed_file is not None):
            self._window.setWindowModified(is_modified)
