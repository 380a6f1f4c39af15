"""What the user has asked for and is looking at, the document that it belongs to, and undo."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from time import perf_counter

from tcmviz.experiment import Experiment
from tcmviz.formats.session import MAX_PINS, Session, TabName
from tcmviz.support.limits import require_significance
from tcmviz.workbench.document import Document, Snapshot, is_own_drawing, new_key
from tcmviz.workbench.history import History
from tcmviz.workbench.pins import line_up
from tcmviz.workbench.playback import Playback
from tcmviz.workbench.view import Focus


class SessionEditor:
    """The half of the `Workbench` that runs nothing."""

    def __init__(self, session: Session) -> None:
        self.playback = Playback()
        self.history: History[Snapshot] = History()
        self.document = Document()
        self.displaced: list[Snapshot] = []
        """Work that has left the screen, until whoever keeps it has taken it."""
        self.line_up = lru_cache(maxsize=4)(line_up)
        self._adopt(session)

    def _adopt(self, session: Session) -> None:
        self.wanted, self.pins = session.experiment, session.pins
        self.significance, self.display = session.significance, session.display
        self.tab, self.page = session.tab, session.page
        self._pages_left: dict[TabName, str] = {}
        self.enlarged: tuple[str, ...] = ()
        """The panels that fill the page, if not all of them."""
        self.focus = Focus()
        self.playback.seek(session.trial)

    @property
    def session(self) -> Session:
        trial = min(self.playback.trial, self.wanted.length)
        return Session(self.wanted, self.significance, trial, self.tab, self.page, self.display, self.pins)

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.session, self.document)

    def go_to(self, tab: TabName, page: str | None = None) -> None:
        """With no page, the one at which that tab was left."""
        self._pages_left[self.tab] = self.page
        self.tab, self.page, self.enlarged = tab, self._pages_left.get(tab, "") if page is None else page, ()

    def ask_why(self, probe: tuple[float, ...] | None = None) -> None:
        """Pause, and explain the region of this trial's object, or of an imagined one."""
        self.playback.playing, self.focus = False, Focus(probe, self.focus.candidate if probe else None)
        if (self.tab, self.page) != ("live", "why"):
            self.go_to("live", "why")

    def open(self, session: Session, document: Document | None = None) -> None:
        """Replace the experiment, the way it is looked at, and its file. Undo brings all three back."""
        self.history.record(self.snapshot)
        self._switch(session, document or Document())

    def _switch(self, session: Session, document: Document) -> None:
        self._set_aside()
        self.document.left_as = self.session
        self.document, self.playback.playing = document, False
        self._adopt(session)
        if document.path:  # The file may have been saved over since this document read it.
            latest = max(self._openings(document.path), key=lambda each: each.baseline_time)
            self.agree_with_file(document.path, latest.baseline)

    def _set_aside(self) -> None:
        """The document takes a new key, so that nothing done later changes the copy of this moment."""
        self.displaced.append(Snapshot(self.session, replace(self.document)))
        self.document.key = new_key()

    def agree_with_file(self, path: Path, contents: Session) -> None:
        """Undo may bring back an earlier opening of the same file, which must know what it holds now."""
        for document in self._openings(path):
            document.baseline, document.baseline_time = contents, perf_counter()

    def _openings(self, path: Path) -> list[Document]:
        return [document for _, document in (self.snapshot, *self.history.states) if document.path == path]

    def change(self, experiment: Experiment, gesture: object = None) -> None:
        """Changes in a row with the same `gesture` object are one step of undo."""
        self._edit(experiment, self.pins, gesture)

    def _edit(self, experiment: Experiment, pins: tuple[Experiment, ...], gesture: object = None) -> None:
        if (experiment, pins) != (self.wanted, self.pins):
            self.history.record(self.snapshot, gesture)
            source = self.wanted.source
            if is_own_drawing(source) and experiment.source.facts.title != source.facts.title:
                self._set_aside()
            self._want(experiment, pins)

    def _want(self, experiment: Experiment, pins: tuple[Experiment, ...]) -> None:
        if experiment.source.facts != self.wanted.source.facts:
            self.focus, self.display = Focus(), self.display.for_other_data()
        self.wanted, self.pins = experiment, pins

    def undo(self) -> None:
        if self.history.can_undo:
            self._return_to(*self.history.undo(self.snapshot))

    def redo(self) -> None:
        if self.history.can_redo:
            self._return_to(*self.history.redo(self.snapshot))

    def _return_to(self, session: Session, document: Document) -> None:
        if document is self.document:
            self._want(session.experiment, session.pins)
        else:
            self._switch(session, document)

    @property
    def can_pin(self) -> bool:
        return len(self.pins) < MAX_PINS and self.wanted not in self.line_up(self.pins, self.wanted)[0]

    def pin(self) -> None:
        if self.can_pin:
            self._edit(self.wanted, (*self.pins, self.wanted))

    def unpin(self, index: int) -> None:
        self._edit(self.wanted, self.pins[:index] + self.pins[index + 1 :])

    def set_significance(self, significance: float) -> None:
        require_significance(significance)
        self.significance = significance
