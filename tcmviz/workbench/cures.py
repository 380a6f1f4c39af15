"""Tries the cures for the verdict's findings in the background, and applies the one that the user picks."""

from collections.abc import Iterator
from functools import partial

from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.calibration.suggestions import Cure, Findings, Suggestion, suggestions_for
from tcmviz.analysis.counts import RunCounts
from tcmviz.engine.trace import Trace
from tcmviz.experiment import Experiment
from tcmviz.support.progress import Progress
from tcmviz.workbench.audit import Audit
from tcmviz.workbench.bench import Workbench

# Cures found for another δ or trial may stay on screen this long, which looks better than a flicker.
_PATIENCE_SECONDS = 1.0
_PAGES: dict[Cure, str] = {"adapt": "adaptive", "by-label": "labels", "by-group": "groups"}
"""The page that shows best what a cure has done. For the others it is the page of errors."""


class Cures:
    """The cures for the run on screen. They may trail δ and the playhead a little."""

    def __init__(self, bench: Workbench) -> None:
        self._bench, self._worker = bench, bench.worker("cures", of_run=True)
        self._trace: Trace | None = None
        self._runs: dict[Experiment, CalibrationStats] = {}
        """The statistics of the run on screen, and of the run that each cure would give.

        Only the worker reads them, since statistics keep their latest δ.
        """

    def offered(self, audit: Audit, findings: Findings) -> tuple[Suggestion, ...]:
        """Return the cures that have been found to help so far. This may be called on every frame."""
        trace, view = audit.stats.trace, audit.view
        if trace is not self._trace:
            self._worker.cancel()
            self._trace, self._runs = trace, {}
        if not (findings and trace.finished):
            return ()
        job = partial(self._try, audit.stats.run_counts, self._runs, findings, view.delta, view.scored)
        # The cures of one column of groups must not linger for another, or in an export that withholds it.
        key = ((trace, findings.group and findings.group.column), findings, view.delta, view.scored)
        self._worker.request(key, job, interrupt=False)
        if (outcome := self._worker.outcome) is None or outcome.key[0] != key[0]:
            return ()
        is_current = outcome.key == key or self._worker.seconds_since_request < _PATIENCE_SECONDS
        return outcome.value if is_current else ()

    def give_up(self) -> None:
        """Stop any second run, which is not worth finishing once no cure is on screen."""
        self._worker.cancel()

    def apply(self, suggestion: Suggestion) -> None:
        """Pin the present run, change to the cured one, and turn to the page that compares them."""
        if self._trace and self._trace.experiment == self._bench.wanted:
            if suggestion.kind == "order":
                # The shuffled run is nothing to compare with, and drift shows only over all the rows.
                self._bench.change(suggestion.experiment)
                self._bench.step(suggestion.experiment.length)
            else:
                self._bench.pin_and_change(suggestion.experiment)
            self._bench.go_to("calibration", _PAGES.get(suggestion.kind, "errors"))

    def _try(
        self,
        run_counts: RunCounts,
        runs: dict[Experiment, CalibrationStats],
        findings: Findings,
        delta: float,
        trial: int,
        progress: Progress,
    ) -> Iterator[tuple[Suggestion, ...]]:
        trace, is_first = run_counts.trace, not runs
        if is_first:
            runs[trace.experiment] = CalibrationStats(RunCounts(trace, run_counts.band))
        suggest = partial(suggestions_for, findings, runs[trace.experiment], delta, trial)
        if is_first:  # The adaptive level needs no second run, so it need not wait for those that do.
            yield tuple(each for each in suggest(runs.get) if each.price)

        def cured_run(cured: Experiment) -> CalibrationStats | None:
            if cured not in runs and not trace.is_large:
                made = self._bench.runner.finished_run(cured, progress)
                runs[cured] = CalibrationStats(RunCounts(made.trace, made.band))
            return runs.get(cured)

        yield suggest(cured_run)


def cures_of(bench: Workbench) -> Cures:
    return bench.part(Cures, of_run=True)
