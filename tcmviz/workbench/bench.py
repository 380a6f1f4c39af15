"""All the state of one window. Controls change it, `tick` moves it on, and panels draw its `view`.

`SessionEditor` holds what the user has asked for. `Workbench` adds the runs that answer it.
"""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from time import perf_counter
from typing import Any, Self, TypeVar

from tcmviz.errors import OUT_OF_MEMORY, Refusal, is_out_of_memory
from tcmviz.experiment import Experiment
from tcmviz.formats.privacy import display_for_others, left_out_columns
from tcmviz.formats.session import MAX_PINS, Display, Session, TabName
from tcmviz.support.limits import require_delta
from tcmviz.support.progress import Progress
from tcmviz.teachers.teacher import IDEAL
from tcmviz.workbench.document import Document, History, Snapshot, is_own_drawing, new_key, runs_of
from tcmviz.workbench.playback import Phase, Playback
from tcmviz.workbench.runner import Runner
from tcmviz.workbench.view import Comparison, Focus, View, line_up
from tcmviz.workbench.worker import LatestJobWorker

_READABLE_TRIALS_A_SECOND = 5
_Part = TypeVar("_Part")


@dataclass(frozen=True)
class Remedy:
    """A button beside a notice, and what it does."""

    text: str
    apply: Callable[[], object]


@dataclass(frozen=True, eq=False)
class Notice:
    """A message for the bar at the top of the window: news, a refusal or a fault."""

    text: str
    details: str = ""
    """A traceback, if the cause is a fault of the program and not of its input."""
    cause: Exception | None = None
    remedy: Remedy | None = None

    @classmethod
    def of(cls, cause: Exception, remedy: Remedy | None = None) -> Self:
        if isinstance(cause, Refusal):
            return cls(str(cause), "", cause, remedy)
        if is_out_of_memory(cause):
            return cls(OUT_OF_MEMORY, "", cause, remedy)
        text = f"Something went wrong in tcmviz ({type(cause).__name__}). You can carry on."
        return cls(text, _where_raised(cause), cause, remedy)


def _where_raised(fault: BaseException) -> str:
    """Return a traceback without the messages, which often quote a cell of the user's table."""
    earlier = fault.__cause__ or (None if fault.__suppress_context__ else fault.__context__)
    frames = "".join(traceback.format_tb(fault.__traceback__))
    own = f"Traceback (most recent call last):\n{frames}{type(fault).__name__}\n"
    return f"{_where_raised(earlier)}\nThat led to:\n\n{own}" if earlier else own


class SessionEditor:
    """What the user has asked for and is looking at, with its document and undo. It runs nothing."""

    def __init__(self, session: Session) -> None:
        self.playback = Playback()
        self.history: History[Snapshot] = History()
        self.document = Document()
        self.displaced: list[Snapshot] = []
        """Work that has left the screen, and that the autosave has not yet collected."""
        self.line_up = lru_cache(maxsize=4)(line_up)
        self._adopt(session)

    def _adopt(self, session: Session) -> None:
        self.wanted, self.pins = session.experiment, session.pins
        self.delta, self.display = session.delta, session.display
        self.tab, self.page = session.tab, session.page
        self._pages_left: dict[TabName, str] = {}
        self.enlarged: tuple[str, ...] = ()
        """The keys of the panels that fill the page. It is empty when all are shown."""
        self.focus = Focus()
        self.playback.seek(session.trial)

    @property
    def session(self) -> Session:
        trial = min(self.playback.trial, self.wanted.length)
        return Session(self.wanted, self.delta, trial, self.tab, self.page, self.display, self.pins)

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.session, self.document)

    def go_to(self, tab: TabName, page: str | None = None) -> None:
        """Show a page of a tab. With no page, show the one at which that tab was left."""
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
        """Hand the present work to the autosave, under a key that later edits will not overwrite."""
        self.displaced.append(Snapshot(self.session, replace(self.document)))
        self.document.key = new_key()

    def agree_with_file(self, path: Path, contents: Session) -> None:
        """Record a file's contents in every document of it, including those that undo can restore."""
        for document in self._openings(path):
            document.baseline, document.baseline_time = contents, perf_counter()

    def _openings(self, path: Path) -> list[Document]:
        return [document for _, document in (self.snapshot, *self.history.states) if document.path == path]

    def change(self, experiment: Experiment, gesture: object = None) -> None:
        """Ask for another experiment. Consecutive changes with one `gesture` are undone together."""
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

    def pin_and_change(self, experiment: Experiment) -> None:
        """Pin the present run, if there is room for it, and ask for another, as one step of undo."""
        self._edit(experiment, (*self.pins, self.wanted) if self.can_pin else self.pins)

    def unpin(self, index: int) -> None:
        self._edit(self.wanted, self.pins[:index] + self.pins[index + 1 :])

    def set_delta(self, delta: float) -> None:
        require_delta(delta)
        self.delta = delta


class Workbench(SessionEditor):
    """A session and its runs. Only the window's thread may use it; background work comes back in `tick`."""

    def __init__(self, session: Session | None = None) -> None:
        super().__init__(session or Session())
        self._last_shown = Document()
        """The document to which the run on screen belongs."""
        self.runner = Runner(self._run_failed, self.fail)
        self.notice: Notice | None = None
        self.news = 0
        """A counter that rises whenever background work delivers something."""
        self._workers: dict[str, LatestJobWorker[Any, Any]] = {
            "run": self.runner.runs,
            "estimate": self.runner.estimates,
            "pins": self.runner.companions,
        }
        self._parts: dict[object, Any] = {}
        self._workers_of_run: set[str] = set()
        self._parts_of_run: dict[object, Any] = {}
        self.for_others = False
        """Whether the panels are being drawn for an export, which must not show left-out columns."""

    @property
    def display(self) -> Display:
        if self.for_others and self.runner.shown:
            trace = self.runner.shown.trace
            return display_for_others(self._display, trace.experiment, trace.stream)
        return self._display

    @display.setter
    def display(self, display: Display) -> None:
        self._display = display

    @property
    def left_out(self) -> frozenset[str]:
        """The names of the columns that the run on screen does not use."""
        if not (shown := self.runner.shown):
            return frozenset()
        return left_out_columns(shown.trace.experiment, shown.trace.stream, self._display.group)

    @contextmanager
    def shown_to_others(self) -> Iterator[None]:
        """Within this block, `view` and `display` hold nothing of the columns that the run leaves out."""
        before, self.for_others = self.for_others, True
        try:
            yield
        finally:
            self.for_others = before

    @property
    def settings(self) -> tuple[object, ...]:
        """A value that changes whenever a control must be redrawn, except for δ, the playhead and zoom."""
        looking = (self.document, self.display.unzoomed(), self.tab, self.page, self.enlarged)
        return (self.wanted, self.pins, *looking, self.playback.playing, self.playback.speed, self.notice)

    @property
    def trial(self) -> int:
        """The playhead, held back to the trials that have been computed."""
        return min(self.playback.trial, len(self.runner.shown.trace) if self.runner.shown else 0)

    def seek(self, trial: int) -> None:
        self.playback.seek(min(trial, self.wanted.length))

    def step(self, trials: int) -> None:
        self.playback.playing = False
        self.seek(self.trial + trials)

    def slow_step(self) -> None:
        if self.runner.shown and len(self.runner.shown.trace):
            self.playback.slow_step(min(self.trial + 1, len(self.runner.shown.trace)))

    def play_or_pause(self) -> None:
        at_end = self.playback.trial >= self.wanted.length
        self.playback.playing = not self.playback.playing
        self.seek(0 if at_end and self.playback.playing else self.playback.trial)

    def worker(self, name: str, *, of_run: bool = False) -> LatestJobWorker[Any, Any]:
        """Return the background thread of this name. The workbench polls it, and closes it in the end.

        A worker `of_run` refers to the run on screen, and forgets its work when a large run leaves.
        """
        if name not in self._workers:
            self._workers[name] = LatestJobWorker(name, self.fail)
        if of_run:
            self._workers_of_run.add(name)
        return self._workers[name]

    def part(self, kind: Callable[["Workbench"], _Part], *, of_run: bool = False) -> _Part:
        """Return this workbench's one instance of some state that panels share, such as `Tuning`.

        A part `of_run` refers to the run on screen, and is made anew when a large run leaves.
        """
        parts = self._parts_of_run if of_run else self._parts
        if kind not in parts:
            parts[kind] = kind(self)
        part: _Part = parts[kind]
        return part

    def _let_go_of_run(self) -> None:
        self._parts_of_run.clear()
        for name in self._workers_of_run:
            self._workers[name].forget()

    def tell(self, text: str, remedy: Remedy | None = None) -> None:
        self.notice = Notice(text, remedy=remedy)

    def fail(self, cause: Exception, remedy: Remedy | None = None) -> None:
        self.notice = Notice.of(cause, remedy)

    def dismiss_refusal(self) -> None:
        """Remove a complaint about input, which is out of date once other input has been accepted."""
        if self.notice and isinstance(self.notice.cause, Refusal):
            self.notice = None

    def _run_failed(self, cause: Exception) -> None:
        self.fail(cause)
        if self.runner.runs.wants(self.wanted):
            self.abandon_run()

    def abandon_run(self) -> None:
        """Give up the wanted experiment, and return the controls and the file to the one on screen."""
        fallback = self.runner.shown.trace.experiment if self.runner.shown else Experiment()
        if fallback == self.wanted:
            return
        self.runner.runs.cancel()
        document = self._last_shown
        session = Session(fallback, pins=self.pins) if document is self.document else document.left_as
        self.history.forget_since(
            lambda step: step.document is document and runs_of(step.session) == runs_of(session)
        )
        self._return_to(session, document)

    @property
    def progress(self) -> Progress | None:
        """The progress of the run that the controls describe, or None once it is finished."""
        return self.runner.runs.progress

    def tick(self, seconds: float = 0.0) -> None:
        """Collect finished work, start whatever is wanted, and let `seconds` of playback pass."""
        self.news += sum([worker.collect() for worker in list(self._workers.values())])
        dropped = self.runner.large_runs_dropped
        self.runner.follow(self.wanted, self.playback.trial)
        if self.runner.large_runs_dropped > dropped:
            self._let_go_of_run()
        if shown := self.runner.shown:
            experiment = shown.trace.experiment
            if experiment == self.wanted:
                self._last_shown = self.document
            self.runner.accompany((*self.line_up(self.pins, experiment)[0], *self._ideal_twin(experiment)))
            self.playback.advance(seconds, len(shown.trace), max(experiment.length, self.wanted.length))

    def _ideal_twin(self, experiment: Experiment) -> tuple[Experiment, ...]:
        """Return the same experiment with the ideal teacher, if the display asks for its curves."""
        wanted = self.display.ideal_behind and experiment.teacher != IDEAL
        return (experiment.but(teacher=IDEAL),) if wanted else ()

    @property
    def view(self) -> View | None:
        """What the panels should draw now, or None until the first run has begun."""
        run_counts = self.runner.shown
        if run_counts is None:
            return None
        experiment, playback = run_counts.trace.experiment, self.playback
        pinned, names = self.line_up(self.pins, experiment)
        others: list[tuple[Experiment, str, int | None]] = [
            *((twin, "ideal teacher", None) for twin in self._ideal_twin(experiment)),
            *((run, names[index], index) for index, run in enumerate(pinned)),
        ]
        return View(
            run_counts,
            self.delta,
            self.trial,
            playback.phase if self.trial else Phase.TEACHER,
            self.display,
            self.runner.theory_at(self.trial),
            tuple(
                Comparison(name, ready, pin)
                for run, name, pin in others
                if (ready := self.runner.companion(run))
            ),
            names[-1],
            self.focus,
            playback.playing and playback.trials_a_second(experiment.length) > _READABLE_TRIALS_A_SECOND,
            self.left_out if self.for_others else frozenset(),
        )

    @property
    def idle(self) -> bool:
        """Whether the wanted run has been started and no background work is left."""
        return self.runner.runs.wants(self.wanted) and not any(
            worker.busy for worker in self._workers.values()
        )

    def close(self) -> None:
        for worker in self._workers.values():
            worker.cancel()
        for worker in self._workers.values():
            worker.close()
