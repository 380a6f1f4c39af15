"""The verdict for a command or a script, which can wait for the further runs that it needs.

Those are a run of the table in its own order, and a second run to price each cure. The window makes the same
runs in the background: see `workbench/audit.py` and `workbench/cures.py`.
"""

from dataclasses import replace
from functools import partial

from tcmviz.analysis.calibration.file_order import check_file_order
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.calibration.suggestions import MOST_RESTARTS, suggestions_for
from tcmviz.analysis.calibration.verdict import Verdict, verdict_of
from tcmviz.analysis.counts import RunCounts
from tcmviz.analysis.teacher_bias import teacher_bias
from tcmviz.data.groups import Groups
from tcmviz.engine.cost import seconds_a_seed
from tcmviz.engine.online import run_in_steps
from tcmviz.engine.trace import Trace
from tcmviz.experiment import Experiment
from tcmviz.support.progress import Progress

_SECONDS_FOR_CURES = 2.0
"""The time that second runs may take. It is guessed, not timed, so a busy machine prints the same."""


class RunChecks:
    """The checks of a finished run. Each further run serves every δ, unless it is too large to keep."""

    def __init__(
        self,
        trace: Trace,
        progress: Progress,
        groups: Groups | None = None,
        seconds: float = _SECONDS_FOR_CURES,
    ) -> None:
        """`seconds` is roughly how long all the second runs together, which price the cures, may take."""
        self._groups, self._seconds_left = groups, seconds
        self.stats, self.file_order = CalibrationStats(RunCounts(trace)), check_file_order(trace, progress)
        self._cured: dict[Experiment, CalibrationStats | None] = {}

    def verdict(self, delta: float, progress: Progress) -> Verdict:
        stats, trials = self.stats, len(self.stats.trace)
        verdict = verdict_of(stats, delta, trials, self.file_order, self._groups)
        cured_run = partial(self._cured_run, progress=progress)
        return replace(verdict, suggestions=suggestions_for(verdict.to_mend, stats, delta, trials, cured_run))

    def alarms(self, verdict: Verdict) -> list[str]:
        """Return a sentence for each reason why `--check` should stop a pipeline."""
        found = [verdict.finding] if verdict.flagged else []
        bias = teacher_bias(self.stats.trace)
        if bias.outside_the_run or (bias.tests and verdict.to_mend.teacher):
            found.append(str(bias))
        # A shuffled run passes whatever the rows are like, so their own order has to speak for them.
        return [*found, verdict.to_mend.hidden_drift] if verdict.to_mend.hidden_drift else found

    def _cured_run(self, cured: Experiment, progress: Progress) -> CalibrationStats | None:
        if cured not in self._cured:
            if (seconds := seconds_a_seed([cured])) > self._seconds_left:
                return None
            self._seconds_left -= seconds
            if self.stats.trace.is_large:
                self._cured.clear()
            self._cured[cured] = self._run(cured, progress)
        return self._cured[cured]

    def _run(self, cured: Experiment, progress: Progress) -> CalibrationStats | None:
        """Make a second run. One that tries restarting is given up as soon as that is seen not to fit."""
        tries_restart = cured.predictor.restart and not self.stats.trace.experiment.predictor.restart
        for trace in run_in_steps(cured, progress, self.stats.trace.stream):
            if tries_restart and len(trace.restarts) > MOST_RESTARTS:
                return None
        return CalibrationStats(RunCounts(trace))

    @property
    def drift(self) -> str:
        """Where the martingale's alarm rings, in the run or in the table's own order; else nothing."""
        if self.file_order and self.file_order.drifts:
            return str(self.file_order)
        trial = self.stats.feedback.first_reached()
        return f"the alarm rings at trial {trial:,}" if trial else ""
