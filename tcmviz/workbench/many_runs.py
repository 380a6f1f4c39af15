"""One experiment repeated over many seeds, in the background."""

from collections.abc import Iterator
from functools import partial

from tcmviz.analysis.calibration.fan import ErrorGrid, error_grid
from tcmviz.engine.replay import run
from tcmviz.engine.stream import build_stream
from tcmviz.experiment import Experiment
from tcmviz.support.progress import Progress
from tcmviz.workbench.bench import Workbench

DEFAULT_RUNS = 50

_CHEAP_TRIALS = 20_000
_CHEAP_SECONDS = 0.3
_CHEAP_PAIR_FEATURES = 250_000_000


def is_cheap(experiment: Experiment) -> bool:
    """Whether many runs take only seconds, so that they need not be asked for."""
    facts = experiment.source.facts
    # However few its features, a pair costs about as much as ten of them.
    pair_features = experiment.length**2 * max(facts.features, 10)
    if experiment.predictor.compares_all_pairs(facts.features) and pair_features > _CHEAP_PAIR_FEATURES:
        return False
    seconds = experiment.length * experiment.predictor.seconds_a_trial(facts.features, experiment.length)
    seconds += experiment.predictor.seconds_fitting(facts, experiment.length)
    return max(experiment.length, facts.rows or 0) <= _CHEAP_TRIALS and seconds <= _CHEAP_SECONDS


def error_grids(
    experiment: Experiment, count: int, progress: Progress, done: tuple[ErrorGrid, ...] = ()
) -> Iterator[tuple[ErrorGrid, ...]]:
    """Ever more of the seeds 0, 1, …, `count` − 1, carrying on from those that are `done`."""
    for seed in range(len(done), count):
        progress.check()
        reseeded = experiment.but(seed=seed)
        done = (*done, error_grid(run(reseeded, progress, build_stream(reseeded, progress))))
        yield done


class ManyRuns:
    """Seeds count from 0 whatever the seed on screen, so changing that one, like δ, costs nothing."""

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
        """Carries on after a cancel or a failure."""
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
        """The runs that are finished stay."""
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
