"""Notices when the table on screen changes on disk, as a log does, and offers to load it again."""

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QObject, QTimer

from tcmviz.data.loading import digest_of
from tcmviz.data.sources import Table
from tcmviz.formats.saved.tables import with_changes_accepted
from tcmviz.gui.background import BackgroundTask
from tcmviz.gui.window import Window
from tcmviz.support.progress import Progress
from tcmviz.text.wording import shortened
from tcmviz.workbench.bench import Notice, Remedy
from tcmviz.workbench.document import Snapshot

_MILLISECONDS_BETWEEN_LOOKS = 2000


def _files_of(table: Table) -> dict[Path, str]:
    """Return the table's file, and those of its labels and other models, each with its digest on record."""
    digests = (each.sha256 for each in table.choices.versus or () if each.file)
    files = {Path(table.path): table.sha256} | dict(zip(table.model_paths, digests, strict=True))
    return files | ({table.label_path: table.label_sha256} if table.label_path else {})


def _stamps(table: Table) -> list[tuple[int, int]] | None:
    try:
        return [(found.st_mtime_ns, found.st_size) for found in map(Path.stat, _files_of(table))]
    except OSError:  # A program that replaces the file may leave none for a moment.
        return None


class TableWatcher(QObject):
    """Looks at the files now and then. Qt's own watcher loses a file that is replaced, or on a network drive.

    The offer is made once for each reading of a table, so a log that keeps growing does not nag.
    """

    def __init__(
        self, window: Window, open_session: Callable[[Callable[[Progress], Snapshot], str], object]
    ) -> None:
        super().__init__(window)
        self._bench, self._open_session = window.bench, open_session
        self._task = BackgroundTask(window.bridge, "files-watch", self)
        self._seen: tuple[Table, list[tuple[int, int]]] | None = None
        self._changed: Table | None = None
        self._offer: Notice | None = None
        timer = QTimer(self, interval=_MILLISECONDS_BETWEEN_LOOKS)
        timer.timeout.connect(self.look)
        timer.start()
        window.closing.connect(timer.stop)
        window.bridge.settings_changed.connect(self._forget_other_table)

    def look(self) -> None:
        """Compare the contents in the background, if the files' times or sizes are new."""
        table = self._bench.wanted.source
        if not isinstance(table, Table) or self._task.is_running:
            return
        if table == self._changed:
            self._make_offer(table)
        elif (stamps := _stamps(table)) and (table, stamps) != self._seen:
            self._seen = table, stamps

            def has_changed(progress: Progress) -> bool:
                return any(digest_of(path) not in (None, known) for path, known in _files_of(table).items())

            def take(answer: bool | Exception) -> None:
                if answer is True and table == self._bench.wanted.source:
                    self._changed = table
                    self._make_offer(table)

            self._task.start(has_changed, take)

    def _make_offer(self, table: Table) -> None:
        """Make the offer, unless it has been made or must wait for a notice that matters more."""
        notice = self._bench.notice
        if self._offer is None and not (notice and (notice.remedy or notice.cause)):
            others = " or a file that goes with it" if len(_files_of(table)) > 1 else ""
            name = shortened(table.facts.title, 60) + others
            self._bench.tell(
                f"{name} has changed on disk.", Remedy("Load it again", lambda: self._load(table))
            )
            self._offer = self._bench.notice

    def _forget_other_table(self) -> None:
        if self._changed and self._changed != self._bench.wanted.source:
            if self._bench.notice is self._offer:
                self._bench.notice = None
            self._changed = self._offer = None

    def _load(self, table: Table) -> None:
        """Load the table with the same settings. A playhead at the end stays at the end."""
        before, document = self._bench.snapshot
        # If the file is only half written, its next change is offered too.
        self._changed = self._offer = None

        def job(progress: Progress) -> Snapshot:
            session = with_changes_accepted(replace(before, trial=0), table, Path(table.path), progress)
            length = session.experiment.length
            trial = length if before.trial == before.experiment.length else min(before.trial, length)
            return Snapshot(replace(session, trial=trial), document)

        self._open_session(job, f"{shortened(table.facts.title, 60)} is loaded as it is now.")
