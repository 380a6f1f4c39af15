"""The state of the Many runs page, which repeats one experiment with many seeds in the background."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial

from tcmviz.analysis.calibration.fan import ErrorGrid, error_grid
from tcmviz.engine.cost import seconds_a_seed
from tcmviz.engine.online import run
from tcmviz.engine.stream import build_stream
from tcmviz.experiment import Experiment
from tcmviz.support.progress import Progress
from tcmviz.sweep.seeds import over_seeds
from tcmviz.workbench.bench import Workbench

DEFAULT_RUNS = 50

_CHEAP_P_VALUES = 2_000_000
_CHEAP_ROWS = 20_000
_CHEAP_SECONDS_A_RUN = 0.3


def is_cheap(experiment: Experiment) -> bool:
    """Whether many runs take only seconds, so that they need not be asked for."""
    rows = max(experiment.length, experiment.source.facts.rows or 0)
    if rows * (experiment.source.facts.labels or 1) > _CHEAP_P_VALUES:
        return False
    return rows <= _CHEAP_ROWS and seconds_a_seed([experiment]) <= _CHEAP_SECONDS_A_RUN


def error_grids(
    experiment: Experiment, count: int, progress: Progress, done: tuple[ErrorGrid, ...] = ()
) -> Iterator[tuple[ErrorGrid, ...]]:
    """Yield the errors of ever more of the seeds 0, 1, …, `count` − 1, after those that are `done`."""

    def job(seed: int, own_progress: Progress) -> ErrorGrid:
        reseeded = experiment.but(seed=seed)
        return error_grid(run(reseeded, own_progress, build_stream(reseeded, own_progress)))

    with closing(over_seeds(job, [experiment], range(count), len(done), progress)) as grids:
        for grid in grids:
            done = (*done, grid)
            yield done


class ManyRuns:
    """Runs the seeds from 0 on, whatever the seed on screen, so that changing that seed costs nothing."""

    def __init__(self, bench: Workbench) -> None:
        self.count = DEFAULT_RUNS
        self._worker = bench.worker("many runs")
        self._experiment: Experiment | None = None
        self._cancelled = False

    def follow(self, experiment: Experiment) -> None:
        """Give up the runs of any other experiment."""
        if experiment.but(seed=0) != self._experiment:
            self._worker.cancel()
            self._experiment, self._cancelled = experiment.but(seed=0), False

    def start_if_cheap(self) -> None:
        if self._experiment and is_cheap(self._experiment) and not self._cancelled:
            self._request()

    def start(self) -> None:
        """Start the runs, or carry on after they were cancelled or failed."""
        self._worker.cancel()
        self._cancelled = False
        self._request()

    def _request(self) -> None:
        experiment = self._experiment
        if experiment and not self.finished:
            self._worker.request(
                (experiment, self.count), partial(error_grids, experiment, self.count, done=self.grids)
            )

    def cancel(self) -> None:
        """Stop, and keep the runs that are finished."""
        self._worker.cancel()
        self._cancelled = True

    def set_count(self, count: int) -> None:
        was_running, self.count = self.running, count
        self._worker.cancel()
        if was_running:
            self.start()

    @property
    def grids(self) -> tuple[ErrorGrid, ...]:
        outcome = self._worker.outcome
        return outcome.value[: self.count] if outcome and outcome.key[0] == self._experiment else ()

    @property
    def running(self) -> bool:
        return self._worker.progress is not None

    @property
    def finished(self) -> bool:
        return len(self.grids) == self.count
