"""The ledgers behind the Calibration tab, made in the background."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from tcmviz.analysis.calibration.file_order import FileOrder, check_file_order, file_order_run
from tcmviz.analysis.calibration.ledger import Ledger
from tcmviz.analysis.tally import Tally
from tcmviz.experiment import Experiment
from tcmviz.progress import Progress
from tcmviz.replay import run
from tcmviz.trace import Trace
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.playback import Phase
from tcmviz.workbench.view import Comparison, View

_PATIENCE_SECONDS = 0.5
_TWIN_LANE = "by-label twin"


@dataclass(frozen=True)
class Overlay:
    run: Comparison
    ledger: Ledger
    scored: int
    """At least 1, and at most the playhead."""

    @property
    def title(self) -> str:
        return self.run.title


@dataclass(frozen=True)
class Audit:
    view: View
    """Of the ledger's own run, which may trail the workbench's for a moment."""
    ledger: Ledger
    overlays: tuple[Overlay, ...]


def current_audit(bench: Workbench, view: View) -> Audit | None:
    """None while there is nothing fit to show. May be called on every frame."""
    lane = bench.lane("audit")
    ready: dict[Tally, Ledger] = lane.outcome.value if lane.outcome else {}
    wanted = (view.tally, *(other.tally for other in view.overlays))
    lane.request(wanted, partial(_prepare, wanted, ready), interrupt=False)
    ledger = ready.get(view.tally)
    if ledger is None:
        ledger = next(iter(ready.values()), None)
        if ledger is None or not _can_stand_in(ledger.trace, view, lane.seconds_since_request):
            return None
        trial = min(view.scored, len(ledger.trace))
        view = replace(view, tally=ledger.tally, trial=trial, phase=Phase.TEACHER)
    overlays = (
        Overlay(other, ready[other.tally], scored)
        for other in view.overlays
        if other.tally in ready and (scored := min(view.scored, len(other.tally.trace)))
    )
    return Audit(view, ledger, tuple(overlays))


def _can_stand_in(trace: Trace, view: View, seconds_waited: float) -> bool:
    """A moment's delay while a slider is dragged is kinder than a flicker, but not with other data."""
    if trace.experiment == view.experiment:
        return len(trace) > 0
    return (
        trace.experiment.source.facts == view.experiment.source.facts and seconds_waited < _PATIENCE_SECONDS
    )


def _prepare(
    wanted: tuple[Tally, ...], ready: dict[Tally, Ledger], progress: Progress
) -> Iterator[dict[Tally, Ledger]]:
    ledgers = {}
    for tally in wanted:
        progress.check()
        ledgers[tally] = ready.get(tally) or Ledger(tally)
        if tally not in ready:
            ledgers[tally].prepare()
    yield ledgers


def file_order_of(bench: Workbench, view: View) -> FileOrder | None:
    """None for a distribution, and until the test is done. It waits for the run on screen."""
    lane, tested = bench.lane("file order"), file_order_run(view.experiment)
    if tested and view.trace.finished:
        lane.request(tested, lambda progress: [check_file_order(tested, progress)])
    return lane.value_for(tested)


def by_label_twin(bench: Workbench, audit: Audit) -> Ledger | None:
    """The same run with the by-label switch the other way, once it is ready."""
    lane, trace = bench.lane(_TWIN_LANE), audit.ledger.trace
    predictor = trace.experiment.predictor
    twin = trace.experiment.but(predictor=predictor.but(by_label=not predictor.by_label))
    pair: dict[Experiment, Ledger] = lane.outcome.value if lane.outcome else {}
    if twin not in pair and trace.finished:
        lane.request(twin, partial(_run_twin, twin, audit.ledger))
    else:
        lane.cancel()
    return pair.get(twin)


def give_up_twin(bench: Workbench) -> None:
    """It is a whole run, and not worth finishing once nothing shows it."""
    bench.lane(_TWIN_LANE).cancel()


def _run_twin(twin: Experiment, ledger: Ledger, progress: Progress) -> Iterator[dict[Experiment, Ledger]]:
    """Keeps both, so that flipping the switch needs no new twin."""
    other = Ledger(Tally(run(twin, progress, ledger.trace.stream), ledger.tally.band))
    other.prepare()
    yield {ledger.trace.experiment: ledger, twin: other}
