"""The Tuning tab's state: what to compare, and the study that belongs to the present experiment."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache, partial
from typing import Literal

from tcmviz.analysis.optimum import optimum_key
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.cache import Cache
from tcmviz.support.limits import require_whole
from tcmviz.support.progress import Progress
from tcmviz.sweep.cost import seconds_a_seed
from tcmviz.sweep.criteria import AUTOMATIC
from tcmviz.sweep.plan import (
    Plan,
    Setting,
    plan_for_k,
    plan_for_teachers,
    power_schedule,
    usual_k_powers,
    usual_k_values,
)
from tcmviz.sweep.results import Study, SweepResult
from tcmviz.sweep.study import DEFAULT_SEEDS, begin_study, grow
from tcmviz.workbench.bench import Workbench

Family = Literal["constant", "power", "fixed"]
"""Constants beside the default schedule, exponents, or constants for a predictor whose k cannot grow."""

MOST_SEEDS = 200
MOST_VALUES = 16
_CHEAP_SECONDS = 30
_WORK_BETWEEN_FRAMES_SECONDS = 0.4
_CACHE_BYTES = 64 * 2**20
_TEN_THOUSANDTHS = (*range(1, 10), *range(10, 100, 5), *range(100, 1000, 25), *range(100, 3000, 10))
LEVELS = frozenset(each / 10_000 for each in (*_TEN_THOUSANDTHS, *range(3000, 10_000, 100), 9990))
"""Counted in every study, so that moving δ needs no new one. They include all the slider's stops."""


class State(Enum):
    WAITING = auto()
    """Too costly to start unasked."""
    RUNNING = auto()
    STOPPED = auto()
    FINISHED = auto()
    REFUSED = auto()


@dataclass(eq=False)
class _Attempt:
    plan: Plan
    seeds: int
    state: State
    study: Study | None = None


class Tuning:
    """Only the study on show runs. One that is left is paused, and goes on from its last whole seed."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._plan, self._teachers_plan = lru_cache(maxsize=2)(_plan), lru_cache(maxsize=1)(plan_for_teachers)
        self._worker = bench.worker("tuning")
        self.reset()
        self.refusal = ""
        """Why the present experiment cannot be studied, if it cannot."""
        self.reading: SweepResult | None = None
        """Of the present experiment, at δ or else the nearest level counted."""
        self._attempt: _Attempt | None = None
        self._read_as: object = None
        self._attempts: Cache[tuple[Plan, int], _Attempt] = Cache(
            _CACHE_BYTES, lambda attempt: attempt.study.nbytes if attempt.study else 0
        )

    def reset(self) -> None:
        self.growing = False
        """Whether to sweep the exponent a, where the predictor has one."""
        self.seeds, self.criterion = DEFAULT_SEEDS, AUTOMATIC
        self._typed: dict[Family, tuple[float, ...]] = {}

    @property
    def form(self) -> tuple[object, ...]:
        """All that the user can choose about a study."""
        return self.growing, self.seeds, self.criterion, self.values

    @property
    def of_teachers(self) -> bool:
        return self._bench.page == "teachers"

    @property
    def family(self) -> Family:
        if self._bench.wanted.predictor.k_schedule is None:
            return "fixed"
        return "power" if self.growing else "constant"

    @property
    def values(self) -> tuple[float, ...]:
        usual = usual_k_powers if self.family == "power" else usual_k_values
        return self._typed.get(self.family) or usual(self._bench.wanted)

    def set_values(self, values: tuple[float, ...]) -> None:
        """With none, go back to the usual ones."""
        ordered = tuple(sorted(set(values)))
        if len(ordered) > MOST_VALUES:
            raise Refusal(f"The plots have no room for {len(ordered)} values: type at most {MOST_VALUES}.")
        _plan(self._bench.wanted, self.family, ordered)
        self._typed[self.family] = ordered

    def set_seeds(self, seeds: int) -> None:
        require_whole("The number of seeds", seeds, 1, MOST_SEEDS)
        self.seeds = seeds

    @property
    def plan(self) -> Plan | None:
        return self._attempt.plan if self._attempt else None

    @property
    def state(self) -> State:
        return self._attempt.state if self._attempt else State.REFUSED

    @property
    def is_exact(self) -> bool:
        """Whether the reading is at the δ in force."""
        return self.reading is None or self.reading.significance == self._bench.significance

    @property
    def fraction(self) -> float:
        done = self.reading.study.seeds / self.seeds if self.reading else 0.0
        running = self._worker.progress if self._worker.wants(self._attempt) else None
        return max(done, running.fraction or 0.0) if running else done

    def follow(self) -> None:
        """Catch up with the workbench, starting or pausing work. For every frame that shows the tab."""
        self._collect()
        self._attempt = attempt = self._present_attempt()
        if attempt and attempt.state is State.RUNNING and (self._worker.wants(attempt) or self._has_theory):
            job = partial(_continue, attempt.plan, attempt.study, attempt.seeds, self._bench.significance)
            self._worker.request(attempt, job)
        else:
            self._worker.cancel()
        self._read(attempt.study if attempt else None)

    def pause(self) -> None:
        self._collect()
        self._worker.cancel()

    def start(self) -> None:
        """Begin or go on. A study that did not count the δ in force is begun afresh, so that it does."""
        self.follow()
        if (attempt := self._attempt) and not self.is_exact:
            self._attempts.put((attempt.plan, self.seeds), _Attempt(attempt.plan, self.seeds, State.RUNNING))
        elif attempt and attempt.state is not State.FINISHED:
            attempt.state = State.RUNNING
        self.follow()

    def cancel(self) -> None:
        if self._attempt and self._attempt.state is State.RUNNING:
            self._attempt.state = State.STOPPED
        self.follow()

    def apply(self, setting: Setting) -> None:
        self._bench.change(setting.experiment)

    def open_in_live(
        self, setting: Setting, trial: int | None = None, significance: float | None = None
    ) -> None:
        """The setting's run at the first seed, paused at a trial or else at its end."""
        bench = self._bench
        self.apply(setting)
        bench.playback.playing = False
        bench.seek(trial or setting.experiment.length)
        bench.set_significance(significance or bench.significance)
        bench.go_to("live", "")

    def _collect(self) -> None:
        attempt = self._attempt
        if attempt is None or not self._worker.wants(attempt):
            return
        attempt.study = self._worker.value_for(attempt) or attempt.study
        if self._worker.progress is None:  # It has ended, or failed with a notice.
            finished = attempt.study is not None and attempt.study.seeds == attempt.seeds
            attempt.state = State.FINISHED if finished else State.STOPPED

    def _present_attempt(self) -> _Attempt | None:
        wanted = self._bench.wanted
        try:
            plan = (
                self._teachers_plan(wanted)
                if self.of_teachers
                else self._plan(wanted, self.family, self.values)
            )
        except Refusal as refusal:
            self.refusal = str(refusal)
            return None
        self.refusal = ""
        return self._attempts.get_or_make((plan, self.seeds), partial(_new_attempt, plan, self.seeds))

    @property
    def _has_theory(self) -> bool:
        """Until then a study would load the same data and make the same estimate beside the runner."""
        runner, wanted = self._bench.runner, self._bench.wanted
        on_screen = runner.shown and optimum_key(runner.shown.trace.experiment) == optimum_key(wanted)
        return bool(on_screen) and not runner.estimates.busy

    def _read(self, study: Study | None) -> None:
        significance = self._bench.significance
        if (study, significance, self.criterion) != self._read_as:
            self._read_as = (study, significance, self.criterion)
            self.reading = study.at(study.nearest_level(significance), self.criterion) if study else None


def _new_attempt(plan: Plan, seeds: int) -> _Attempt:
    is_cheap = seconds_a_seed(plan) * seeds <= _CHEAP_SECONDS
    return _Attempt(plan, seeds, State.RUNNING if is_cheap else State.WAITING)


def _plan(experiment: Experiment, family: Family, values: tuple[float, ...]) -> Plan:
    if family == "power":
        return plan_for_k(experiment, map(power_schedule, values))
    # Constants stand beside the default schedule, which a recommendation would replace.
    growing = () if family == "fixed" else (Schedule(),)
    return plan_for_k(experiment, [*map(int, values), *growing])


def _continue(
    plan: Plan, study: Study | None, seeds: int, significance: float, progress: Progress
) -> Iterator[Study]:
    """Quick seeds are shown a few at a time, so that drawing stays a small share of the work."""
    at_once = math.ceil(_WORK_BETWEEN_FRAMES_SECONDS / seconds_a_seed(plan))
    for grown in grow(study or begin_study(plan, LEVELS | {significance}, progress), seeds, progress):
        if grown.seeds in (1, seeds) or grown.seeds % at_once == 0:
            yield grown
