"""The statistics behind the Calibration tab. They are made in the background, so no frame waits for them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from tcmviz.analysis.calibration.file_order import FileOrder, check_file_order, file_order_runs
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.counts import RunCounts
from tcmviz.experiment import Experiment
from tcmviz.support.progress import Progress
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.following import may_stand_in
from tcmviz.workbench.playback import Phase
from tcmviz.workbench.view import Comparison, View

# The verdict may price one kind of twin while a page shows the other, so each kind has a worker.
_TWIN_WORKERS = ("by-label twin", "by-group twin")


@dataclass(frozen=True)
class Overlay:
    """A pinned or ideal run that is drawn behind the present one, with its statistics."""

    run: Comparison
    stats: CalibrationStats
    scored: int
    """How many of its trials are shown: at least 1, and at most as many as the playhead has passed."""

    @property
    def title(self) -> str:
        return self.run.title


@dataclass(frozen=True)
class Audit:
    """Everything that a panel of the Calibration tab draws from."""

    view: View
    """The view of the run in `stats`, which may trail the workbench's for a moment."""
    stats: CalibrationStats
    overlays: tuple[Overlay, ...]


def current_audit(bench: Workbench, view: View) -> Audit | None:
    """Return the newest statistics that are fit to show, or None. This may be called on every frame."""
    if view.trace.is_large and not view.trace.finished:
        return None  # The statistics of one part and of the next would not fit in memory together.
    worker = bench.worker("audit", of_run=True)
    ready: dict[RunCounts, CalibrationStats] = worker.outcome.value if worker.outcome else {}
    wanted = (view.run_counts, *(other.run_counts for other in view.overlays))
    worker.request(wanted, partial(_prepare, wanted, ready), interrupt=False)
    stats = ready.get(view.run_counts)
    if stats is None:
        stats = next(iter(ready.values()), None)
        if stats is None or not len(stats.trace):
            return None
        done_for = stats.trace.experiment
        if done_for != view.experiment and not may_stand_in(done_for, view.experiment, worker):
            return None
        trial = min(view.scored, len(stats.trace))
        view = replace(view, run_counts=stats.run_counts, trial=trial, phase=Phase.TEACHER)
    overlays = (
        Overlay(other, ready[other.run_counts], scored)
        for other in view.overlays
        if other.run_counts in ready and (scored := min(view.scored, len(other.run_counts.trace)))
    )
    return Audit(view, stats, tuple(overlays))


def _prepare(
    wanted: tuple[RunCounts, ...], ready: dict[RunCounts, CalibrationStats], progress: Progress
) -> Iterator[dict[RunCounts, CalibrationStats]]:
    all_stats = {}
    for run_counts in wanted:
        progress.check()
        all_stats[run_counts] = ready.get(run_counts) or CalibrationStats(run_counts)
        if run_counts not in ready:
            all_stats[run_counts].prepare()
        if claims := all_stats[run_counts].claims:
            claims.prepare()
    yield all_stats


def file_order_of(bench: Workbench, view: View) -> FileOrder | None:
    """Return the test of the table's own order once it is done. It starts when the run on screen ends."""
    worker = bench.worker("file order", of_run=True)
    tested, trace = file_order_runs(view.experiment), view.trace
    if tested and trace.finished:
        worker.request(tested, lambda progress: [check_file_order(trace, progress)])
    return worker.value_for(tested)


def twin_of(bench: Workbench, audit: Audit, twin: Experiment) -> CalibrationStats | None:
    """Return the run of another experiment on the same examples, once the background has made it."""
    trace = audit.stats.trace
    worker = bench.worker(_TWIN_WORKERS[twin.by_group != trace.experiment.by_group], of_run=True)
    pair: dict[Experiment, CalibrationStats] = worker.outcome.value if worker.outcome else {}
    if twin not in pair and trace.finished and not trace.is_large:
        worker.request(twin, partial(_run_twin, bench, twin, audit.stats))
    else:
        worker.cancel()
    return pair.get(twin)


def give_up_twin(bench: Workbench) -> None:
    """Stop the twin's run, which is not worth finishing once nothing shows it."""
    for name in _TWIN_WORKERS:
        bench.worker(name).cancel()


def _run_twin(
    bench: Workbench, twin: Experiment, stats: CalibrationStats, progress: Progress
) -> Iterator[dict[Experiment, CalibrationStats]]:
    """Yield both runs, so that changing from one to the other needs no new twin."""
    made = bench.runner.finished_run(twin, progress)
    other = CalibrationStats(RunCounts(made.trace, made.band))
    other.prepare()
    yield {stats.trace.experiment: stats, twin: other}
