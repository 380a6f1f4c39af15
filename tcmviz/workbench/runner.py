"""Keep the run on screen, its success curves and its companions in step with what the controls ask for.

A *companion* is a run that is drawn beside it: a pin, or the same experiment with the ideal teacher.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic

from tcmviz.analysis.counts import RunCounts
from tcmviz.data.sources import Known
from tcmviz.engine.online import run, run_in_steps
from tcmviz.engine.stream import data_key
from tcmviz.engine.trace import Trace
from tcmviz.experiment import Experiment
from tcmviz.support.cache import Cache
from tcmviz.support.progress import Progress
from tcmviz.theory.estimate import optimum_key, success_curves
from tcmviz.theory.success import SuccessCurves
from tcmviz.workbench.worker import LatestJobWorker

_CACHE_BYTES = 96 * 2**20
_SECONDS_BETWEEN_PARTS = 0.1
# While a slider is dragged, a run gets this long to reach the screen before the next replaces it.
_PATIENCE_SECONDS = 0.4


def _run_cache() -> Cache[Experiment, RunCounts]:
    return Cache(_CACHE_BYTES, lambda run_counts: run_counts.trace.nbytes)


@dataclass(frozen=True)
class _Result:
    run_counts: RunCounts
    exact_theory: SuccessCurves | None


class Runner:
    def __init__(
        self, on_run_failure: Callable[[Exception], None], on_failure: Callable[[Exception], None]
    ) -> None:
        self.runs: LatestJobWorker[Experiment, _Result] = LatestJobWorker("run", on_run_failure)
        self.estimates: LatestJobWorker[object, SuccessCurves] = LatestJobWorker("estimate", on_failure)
        self.companions: LatestJobWorker[tuple[Experiment, ...], dict[Experiment, RunCounts]] = (
            LatestJobWorker("pins", on_failure)
        )
        self._shown: _Result | None = None
        self._finished = _run_cache()
        self.large_runs_dropped = 0
        """Rises when a large run leaves the screen, so that whatever refers to that run can let go."""

    @property
    def shown(self) -> RunCounts | None:
        return self._shown.run_counts if self._shown else None

    def theory_at(self, trial: int) -> SuccessCurves | None:
        """Return the success curves at a trial of the run on screen, or None until they are found."""
        if self._shown is None:
            return None
        experiment = self._shown.run_counts.trace.experiment
        if self._shown.exact_theory and experiment.shift:
            return success_curves(experiment, Progress(), trial)
        return self._shown.exact_theory or self.estimates.value_for(optimum_key(experiment))

    def remember(self, trace: Trace) -> None:
        """Take in a finished run that was made elsewhere, so that it is not made again."""
        run_counts = RunCounts(trace)
        run_counts.prepare()
        self._finished.put(trace.experiment.at_fixed_level(), run_counts)

    def companion(self, experiment: Experiment) -> RunCounts | None:
        return self.companions.outcome.value.get(experiment) if self.companions.outcome else None

    def follow(self, wanted: Experiment, playhead: int) -> None:
        """Show the newest run once it reaches the playhead, and start the wanted one."""
        if (newest := self.runs.outcome) and self._is_ready(newest.value.run_counts.trace, playhead):
            self._show(newest.value)
        if self._clear_for(wanted):
            return  # The run starts on the next tick, once the window has let go of the old one.
        on_screen = self.shown is not None and self.runs.wants(self.shown.trace.experiment)
        if on_screen or not self.runs.progress or self.runs.seconds_since_request > _PATIENCE_SECONDS:
            self.runs.request(wanted, partial(self._run, wanted))
        if self._shown and self._shown.exact_theory is None:
            experiment = self._shown.run_counts.trace.experiment
            self.estimates.request(
                optimum_key(experiment), lambda progress: [success_curves(experiment, progress)]
            )
        elif self.estimates.progress:
            self.estimates.cancel()

    def _show(self, result: _Result) -> None:
        old = self.shown.trace if self.shown else None
        if old is not None and old.is_large and old.experiment != result.run_counts.trace.experiment:
            self._drop_large_run()
        self._shown = result

    def _clear_for(self, wanted: Experiment) -> bool:
        """Drop the trials of a large run if other examples are wanted, since those need the room at once."""
        shown = self._shown
        if not (shown and (old := shown.run_counts.trace).is_large and len(old)):
            return False
        if data_key(old.experiment) == data_key(wanted):
            return False
        self.runs.forget()
        self._drop_large_run()
        self._shown = replace(shown, run_counts=RunCounts(old.without_trials()))
        return True

    def _drop_large_run(self) -> None:
        self._finished = _run_cache()  # A cache keeps its newest value, whatever its size.
        self.large_runs_dropped += 1

    def _is_ready(self, trace: Trace, playhead: int) -> bool:
        """Say whether this trace reaches the playhead, or adds to the one on screen."""
        if self.shown is None:
            return True
        old = self.shown.trace
        if old.is_large and trace.experiment != old.experiment:
            return len(trace) > 0  # The old run makes room before the new one has filled as much again.
        fills_in = len(trace) > len(old) and (trace.experiment == old.experiment or not len(old))
        return fills_in or len(trace) >= min(playhead or 1, trace.experiment.length)

    def accompany(self, experiments: tuple[Experiment, ...]) -> None:
        """Make these the companions, and run those that are not at hand."""
        if self.companions.wants(experiments):
            return
        at_hand = {each: run_counts for each in experiments if (run_counts := self.companion(each))}
        if self.shown and self.shown.trace.finished and self.shown.trace.experiment in experiments:
            at_hand[self.shown.trace.experiment] = self.shown
        self.companions.request(experiments, partial(self._run_each, experiments, at_hand))

    def finished_run(self, experiment: Experiment, progress: Progress) -> RunCounts:
        """Recall a run, or make it and keep it in case the user asks for it. Any worker may call this."""
        if (run_counts := self._recall(experiment)) is None:
            run_counts = RunCounts(run(experiment, progress))
            run_counts.prepare()
            self._finished.put(experiment.at_fixed_level(), run_counts)
        return run_counts

    def _recall(self, experiment: Experiment) -> RunCounts | None:
        """Return a finished run of this experiment, if one with the same p-values has been kept."""
        plain, shown = experiment.at_fixed_level(), self.shown
        is_shown = shown and shown.trace.finished and shown.trace.experiment.at_fixed_level() == plain
        found = shown if is_shown else self._finished.get(plain)  # A long run may have left the cache.
        if found and found.trace.experiment != experiment:
            found = RunCounts(found.trace.adapted(experiment.adapt, experiment.adapt_step), found.band)
            found.prepare()
        return found

    def _run(self, experiment: Experiment, progress: Progress) -> Iterator[_Result]:
        """Yield longer and longer parts of the run, so that the screen fills in while it is computed."""
        theory = success_curves(experiment, progress) if isinstance(experiment.source, Known) else None
        if cached := self._recall(experiment):
            yield _Result(cached, theory)
            return
        band, next_part = None, 0.0
        for trace in run_in_steps(experiment, progress):
            if trace.finished or monotonic() >= next_part:
                started, run_counts = monotonic(), RunCounts(trace, band)
                run_counts.prepare()
                if trace.finished:
                    self._finished.put(experiment.at_fixed_level(), run_counts)
                yield _Result(run_counts, theory)
                # Preparing the parts for the screen must stay a small share of the work.
                band = run_counts.band
                next_part = monotonic() + max(_SECONDS_BETWEEN_PARTS, 5 * (monotonic() - started))

    def _run_each(
        self, experiments: tuple[Experiment, ...], ready: dict[Experiment, RunCounts], progress: Progress
    ) -> Iterator[dict[Experiment, RunCounts]]:
        yield ready
        for experiment in experiments:
            if experiment not in ready:
                run_counts = self._recall(experiment) or RunCounts(run(experiment, progress))
                run_counts.prepare()
                ready = {**ready, experiment: run_counts}
                yield ready
