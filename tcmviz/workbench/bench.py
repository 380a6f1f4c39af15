"""All the state of one window. Controls change it, `tick` moves it on, and panels draw its `view`."""

from collections.abc import Callable
from typing import Any, TypeVar

from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.formats.session import Session
from tcmviz.support.progress import Progress
from tcmviz.teachers.teacher import IDEAL
from tcmviz.workbench.document import Document, runs_of
from tcmviz.workbench.editing import SessionEditor
from tcmviz.workbench.notices import Notice, Remedy
from tcmviz.workbench.playback import Phase
from tcmviz.workbench.runner import Runner
from tcmviz.workbench.view import Comparison, View
from tcmviz.workbench.worker import LatestJobWorker

_READABLE_TRIALS_A_SECOND = 5
_Part = TypeVar("_Part")


class Workbench(SessionEditor):
    """Used from one thread only. Background work comes back through workers, in `tick`."""

    def __init__(self, session: Session | None = None) -> None:
        super().__init__(session or Session())
        self._last_shown = Document()
        """The document that the run on screen belongs to."""
        self.runner = Runner(self._run_failed, self.fail)
        self.notice: Notice | None = None
        self.news = 0
        """Rises whenever background work delivers something."""
        self._workers: dict[str, LatestJobWorker[Any, Any]] = {
            "run": self.runner.runs,
            "estimate": self.runner.estimates,
            "pins": self.runner.companions,
        }
        self._parts: dict[object, Any] = {}

    @property
    def settings(self) -> tuple[object, ...]:
        """Changes whenever something that a control shows does, except δ, the playhead and zoom."""
        looking = (self.document, self.display.unzoomed(), self.tab, self.page, self.enlarged)
        return (self.wanted, self.pins, *looking, self.playback.playing, self.playback.speed, self.notice)

    @property
    def trial(self) -> int:
        """The playhead, within what has been computed."""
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

    def worker(self, name: str) -> LatestJobWorker[Any, Any]:
        """A background thread for a panel or dialog. It is polled, and closed, with the workbench."""
        if name not in self._workers:
            self._workers[name] = LatestJobWorker(name, self.fail)
        return self._workers[name]

    def part(self, kind: Callable[["Workbench"], _Part]) -> _Part:
        """This workbench's one instance of some state that panels share, such as `Tuning`."""
        if kind not in self._parts:
            self._parts[kind] = kind(self)
        part: _Part = self._parts[kind]
        return part

    def tell(self, text: str, remedy: Remedy | None = None) -> None:
        self.notice = Notice(text, remedy=remedy)

    def fail(self, cause: Exception, remedy: Remedy | None = None) -> None:
        self.notice = Notice.of(cause, remedy)

    def dismiss_refusal(self) -> None:
        """A complaint about input is out of date once other input has been taken."""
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
        """Of the run that the controls describe, until it is finished."""
        return self.runner.runs.progress

    def tick(self, seconds: float = 0.0) -> None:
        self.news += sum([worker.collect() for worker in list(self._workers.values())])
        self.runner.follow(self.wanted, self.playback.trial)
        if shown := self.runner.shown:
            experiment = shown.trace.experiment
            if experiment == self.wanted:
                self._last_shown = self.document
            self.runner.accompany((*self.line_up(self.pins, experiment)[0], *self._ideal_twin(experiment)))
            self.playback.advance(seconds, len(shown.trace), max(experiment.length, self.wanted.length))

    def _ideal_twin(self, experiment: Experiment) -> tuple[Experiment, ...]:
        wanted = self.display.ideal_behind and experiment.teacher != IDEAL
        return (experiment.but(teacher=IDEAL),) if wanted else ()

    @property
    def view(self) -> View | None:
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
            self.significance,
            self.trial,
            playback.phase if self.trial else Phase.TEACHER,
            self.display,
            self.runner.theory,
            tuple(
                Comparison(name, ready, pin)
                for run, name, pin in others
                if (ready := self.runner.companion(run))
            ),
            names[-1],
            self.focus,
            playback.playing and playback.trials_a_second(experiment.length) > _READABLE_TRIALS_A_SECOND,
        )

    @property
    def idle(self) -> bool:
        return self.runner.runs.wants(self.wanted) and not any(
            worker.busy for worker in self._workers.values()
        )

    def close(self) -> None:
        for worker in self._workers.values():
            worker.cancel()
        for worker in self._workers.values():
            worker.close()
