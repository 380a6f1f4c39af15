"""Help the user to find a table that has moved or changed since an experiment was saved."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QMessageBox

from tcmviz.data.loading import TableMoved
from tcmviz.errors import Refusal
from tcmviz.formats.saved.tables import is_copy, reads, relocated, with_changes_accepted
from tcmviz.formats.session import Session
from tcmviz.gui.background import BackgroundTask
from tcmviz.gui.pickers import TABLE_FILTERS, ask_to_open
from tcmviz.gui.window import Window
from tcmviz.support.progress import Progress
from tcmviz.workbench.bench import Remedy
from tcmviz.workbench.document import Snapshot

Opener = Callable[[Callable[[Progress], Snapshot], str], object]
"""Opens a session. It takes a job that makes the session, and what to say once that is open."""


class Locator(QObject):
    """Offers to locate a table that is missing, whether on opening a file or in the middle of a run."""

    def __init__(self, window: Window, open_session: Opener) -> None:
        super().__init__(window)
        self.window, self.open_session = window, open_session
        self.task = BackgroundTask(window.bridge, "files-compare", self)
        self._before = window.bench.snapshot
        window.bridge.settings_changed.connect(self._watch)

    def offer(self, moved: TableMoved, wanted: Snapshot) -> None:
        """Show a notice with a button to locate the table. `wanted` is opened once it is found."""
        search = _Search(self, moved, wanted)
        text = f"The table {moved.table.path} {moved.what_happened}."
        if moved.changed:
            remedy = Remedy("Locate it or accept…", partial(search.ask, Path(moved.table.path)))
        else:
            remedy = Remedy("Locate it…", search.ask if search.is_only_pinned else search.browse)
        self.window.bench.fail(Refusal(text), remedy)

    def _watch(self) -> None:
        bench = self.window.bench
        before, self._before = self._before, bench.snapshot
        if bench.notice and isinstance(moved := bench.notice.cause, TableMoved):
            # A run that fails is given up, so the session that wanted the table may be the one before.
            self.offer(moved, before if reads(before.session.experiment, moved.table) else bench.snapshot)


class _Search:
    """The dialogs that settle what to do about one table of one session."""

    def __init__(self, locator: Locator, moved: TableMoved, wanted: Snapshot) -> None:
        self._locator, self._table, (self._session, self._document) = locator, moved.table, wanted
        self._name = moved.table.facts.title
        self._offer_again = partial(locator.offer, moved, wanted)
        self.is_only_pinned = not reads(self._session.experiment, moved.table)

    def browse(self) -> None:
        self._offer_again()  # The offer stands if the question goes unanswered.
        folder = (self._document.path or Path(self._table.path)).parent
        ask_to_open(self._locator.window, f"Locate {self._name}", folder, TABLE_FILTERS, self._compare)

    def ask(self, different: Path | None = None) -> None:
        """Ask what to do. `different` is a file that could replace the table, although it differs."""
        self._offer_again()
        box = QMessageBox(self._locator.window)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setWindowTitle("Locate the table")
        answers: dict[str, Callable[[], object]] = {"Locate the original…": self.browse}
        if different:
            box.setText(
                f"{different} does not hold what {self._name} held when the experiment was made.\n\n"
                "It can be used with the same settings, but the results will not be the saved ones."
            )
            answers["Use it as it is now"] = partial(self._accept, different)
        else:
            box.setText(f"{self._name} cannot be found. Only pinned runs use it.")
        if self.is_only_pinned:
            answers["Leave those pinned runs out"] = self._unpin
        for text, act in answers.items():
            box.addButton(text, QMessageBox.ButtonRole.AcceptRole).clicked.connect(lambda *_, act=act: act())
        box.addButton(QMessageBox.StandardButton.Cancel)
        box.open()

    def _compare(self, found: Path) -> None:
        def take(is_same: bool | Exception) -> None:
            if isinstance(is_same, Exception):
                self._locator.window.bench.fail(is_same)
            elif is_same:
                news = f"{self._name} is found. Save the experiment to keep its new place."
                self._open(lambda _: relocated(self._session, self._table, found), news)
            else:
                self.ask(found)

        self._locator.task.start(lambda _: is_copy(found, self._table), take, f"Checking {found.name}…")

    def _accept(self, different: Path) -> None:
        news = f"{different.name} is used as it is now, so the results are not the saved ones."
        self._open(partial(with_changes_accepted, self._session, self._table, different), news)

    def _unpin(self) -> None:
        pins = tuple(pin for pin in self._session.pins if not reads(pin, self._table))
        self._open(
            lambda _: replace(self._session, pins=pins), f"The runs pinned on {self._name} are left out."
        )

    def _open(self, job: Callable[[Progress], Session], news: str) -> None:
        self._locator.open_session(lambda progress: Snapshot(job(progress), self._document), news)
