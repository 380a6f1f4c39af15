"""Where the work in the window came from, whether it is unsaved, and the history of undo."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from time import perf_counter
from typing import Generic, NamedTuple, TypeVar
from uuid import uuid4

from tcmviz.data.sources import BUILT_IN, Editable, Source
from tcmviz.formats.session import Session

State = TypeVar("State")

_MOST_STEPS = 200


def new_key() -> str:
    return uuid4().hex[:12]


@dataclass(eq=False)
class Document:
    """One piece of work. New, Open and each slide of a lesson begin a document, and edits stay within it."""

    path: Path | None = None
    """The file that Save writes, if there is one."""
    baseline: Session = field(default_factory=Session)
    """The session that can be had again without saving: the file's contents, the slide, or the defaults."""
    baseline_time: float = field(default_factory=perf_counter)
    """When the file was last read or written."""
    before_lesson: "Document | None" = None
    """For a slide, the user's own work that its lesson displaced."""
    left_as: Session = field(default_factory=Session)
    """The session as it stood when another document took this one's place."""
    key: str = field(default_factory=new_key)
    """The name of the copy that is kept while the document is unsaved."""


class Snapshot(NamedTuple):
    """A session and the document to which it belongs. Each step of undo is one of these."""

    session: Session
    document: Document

    @property
    def is_unsaved(self) -> bool:
        """Whether the runs differ from the baseline or, if there is a file, δ does."""
        now, baseline = self.session, self.document.baseline
        is_level_unsaved = self.document.path is not None and now.delta != baseline.delta
        return is_level_unsaved or runs_of(now) != runs_of(baseline)


def runs_of(session: Session) -> object:
    return session.experiment, session.pins


def is_own_drawing(source: Source) -> bool:
    """Say whether the source is a drawn distribution, or placed points, that the user has edited."""
    return isinstance(source, Editable) and source not in BUILT_IN.values()


def is_laborious(session: Session) -> bool:
    """Say whether the session would take more than a few settings to make again."""
    return bool(session.pins) or is_own_drawing(session.experiment.source)


class History(Generic[State]):
    """The states that undo and redo can return to."""

    def __init__(self) -> None:
        self._past: deque[State] = deque(maxlen=_MOST_STEPS)
        self._future: list[State] = []
        self._gesture: object = None

    def record(self, before: State, gesture: object = None) -> None:
        """Add a step of undo. Consecutive changes with the same `gesture`, such as a drag, make one step."""
        if gesture is None or gesture is not self._gesture:
            self._past.append(before)
        self._gesture = gesture
        self._future.clear()

    def forget_since(self, is_the_state: Callable[[State], bool]) -> None:
        """Drop the steps back to the latest that passes the test, as after a run that failed."""
        if any(map(is_the_state, self._past)):
            while not is_the_state(self._past.pop()):
                pass
        self._gesture = None

    @property
    def states(self) -> list[State]:
        return [*self._past, *self._future]

    @property
    def can_undo(self) -> bool:
        return bool(self._past)

    @property
    def can_redo(self) -> bool:
        return bool(self._future)

    def undo(self, present: State) -> State:
        self._gesture = None
        self._future.append(present)
        return self._past.pop()

    def redo(self, present: State) -> State:
        self._gesture = None
        self._past.append(present)
        return self._future.pop()
