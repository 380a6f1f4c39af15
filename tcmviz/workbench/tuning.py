"""The Tuning tab's state: what to compare, and the study that belongs to the present experiment."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Literal

from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.cache import Cache
from tcmviz.support.limits import require_whole
from tcmviz.sweep.criteria import AUTOMATIC
from tcmviz.sweep.plan import (
    Plan,
    Setting,
    plan_for_k,
    plan_for_landscape,
    plan_for_teachers,
    power_schedule,
    usual_k_powers,
    usual_k_values,
)
from tcmviz.sweep.predictors import plan_for_predictors, usual_predictors
from tcmviz.sweep.results import Study, SweepResult
from tcmviz.sweep.study import DEFAULT_SEEDS
from tcmviz.theory.estimate import optimum_key
from tcmviz.workbench.attempts import Attempt, State, continue_study, new_attempt
from tcmviz.workbench.bench import Workbench

Family = Literal["constant", "power", "fixed"]
"""Constants and any schedules, exponents, or constants for a predictor whose k cannot grow."""
Field = Literal["all", "unfitted", "own"]
"""The predictors to compare: the usual ones, those that fit no model, or the variants of the one in use."""
Values = tuple[float | Schedule, ...]

MOST_SEEDS = 200
MOST_VALUES = 16
_CACHE_BYTES = 64 * 2**20


class Tuning:
    """Only the study on show runs. One that is left is paused, and goes on from its last whole seed."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._plan: Callable[..., Plan] = lru_cache(maxsize=4)(lambda make, *arguments: make(*arguments))
        self._compared: tuple[Field, Plan] | None = None
        self.given: Study | None = None
        """A finished study to show, in place of any that the page would make."""
        self._worker = bench.worker("tuning")
        self.reset()
        self.refusal = ""
        """Why the present experiment cannot be studied, if it cannot."""
        self.reading: SweepResult | None = None
        """Of the present experiment, at δ or else the nearest level counted."""
        self._attempt: Attempt | None = None
        self._read_as: object = None
        self._attempts: Cache[tuple[Plan, int], Attempt] = Cache(
            _CACHE_BYTES, lambda attempt: attempt.study.nbytes if attempt.study else 0
        )

    def reset(self) -> None:
        self.growing = False
        """Whether to sweep the exponent a, where the predictor has one."""
        self.seeds, self.criterion = DEFAULT_SEEDS, AUTOMATIC
        self.field: Field = "all"
        self._typed: dict[Family, Values] = {}

    @property
    def form(self) -> tuple[object, ...]:
        """All that the user can choose about a study."""
        return self.growing, self.field, self.seeds, self.criterion, self.values

    @property
    def of_teachers(self) -> bool:
        return self._bench.page == "teachers"

    @property
    def of_predictors(self) -> bool:
        return self._bench.page == "predictors"

    @property
    def takes_values(self) -> bool:
        """Whether the page sweeps values of K that the user can choose."""
        is_typed = self._bench.page not in ("teachers", "predictors", "landscape")
        return is_typed and bool(self._bench.wanted.predictor.k_symbol)

    @property
    def family(self) -> Family:
        if self._bench.wanted.predictor.k_schedule is None:
            return "fixed"
        return "power" if self.growing else "constant"

    @property
    def values(self) -> Values:
        wanted, family = self._bench.wanted, self.family
        usual = usual_k_powers(wanted) if family == "power" else usual_k_values(wanted)
        # Constants stand beside the default schedule, which a recommendation would replace.
        return self._typed.get(family) or ((*usual, Schedule()) if family == "constant" else usual)

    def set_values(self, values: Values) -> None:
        """With none, go back to the usual ones."""
        numbers = sorted(each for each in values if not isinstance(each, Schedule))
        ordered = tuple(dict.fromkeys([*numbers, *values]))
        if len(ordered) > MOST_VALUES:
            raise Refusal(f"The plots have no room for {len(ordered)} values: type at most {MOST_VALUES}.")
        _plan_for_values(self._bench.wanted, self.family, ordered)
        self._typed[self.family] = ordered

    def set_seeds(self, seeds: int) -> None:
        require_whole("The number of seeds", seeds, 1, MOST_SEEDS)
        self.seeds = seeds

    def show(self, reading: SweepResult) -> None:
        self.given, self.seeds, self.criterion = reading.study, reading.study.seeds, reading.criterion.key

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
        """Catch up with the workbench, starting or pausing work. For every frame that shows a study."""
        self._collect()
        self._attempt = attempt = self._present_attempt()
        if attempt and attempt.state is State.RUNNING and (self._worker.wants(attempt) or self._has_theory):
            job = partial(
                continue_study, attempt.plan, attempt.study, attempt.seeds, self._bench.significance
            )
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
            self._attempts.put((attempt.plan, self.seeds), Attempt(attempt.plan, self.seeds, State.RUNNING))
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

    def _present_attempt(self) -> Attempt | None:
        self.refusal = ""
        if self.given:
            return Attempt(self.given.plan, self.seeds, State.FINISHED, self.given)
        try:
            plan = self._present_plan()
        except Refusal as refusal:
            self.refusal = str(refusal)
            return None
        return self._attempts.get_or_make((plan, self.seeds), partial(new_attempt, plan, self.seeds))

    def _present_plan(self) -> Plan:
        wanted = self._bench.wanted
        if self.of_predictors:
            # Using the winner must not start another study, though the one in use before would drop out.
            field, plan = self._compared or (None, None)
            if not (
                plan and field == self.field and any(each.experiment == wanted for each in plan.settings)
            ):
                plan = _plan_for_field(wanted, self.field)
                self._compared = self.field, plan
            return plan
        if self.of_teachers:
            return self._plan(plan_for_teachers, wanted)
        if not wanted.predictor.k_symbol:
            raise Refusal("This predictor has no K to sweep: the Predictors page compares it with others.")
        if self.takes_values:
            return self._plan(_plan_for_values, wanted, self.family, self.values)
        return self._plan(plan_for_landscape, wanted)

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


def _plan_for_values(experiment: Experiment, family: Family, values: Values) -> Plan:
    k_of = power_schedule if family == "power" else int
    return plan_for_k(experiment, (each if isinstance(each, Schedule) else k_of(each) for each in values))


def _plan_for_field(experiment: Experiment, field: Field) -> Plan:
    own, usual = experiment.predictor, usual_predictors(experiment)
    chosen = {
        "all": usual,
        "unfitted": [each for each in usual if each == own or not each.fit_sizes(experiment.length)],
        "own": [each for each in usual if each.family == own.family],
    }
    return plan_for_predictors(experiment, chosen[field])
