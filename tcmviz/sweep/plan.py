"""Which experiments a study compares. Each stands for the same run at every seed."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.limits import MAX_SEED, require_between
from tcmviz.schedules import Schedule
from tcmviz.teachers.lags import FixedLag
from tcmviz.teachers.laziness import Every
from tcmviz.teachers.teacher import Teacher

MAX_SETTINGS = 100

_HALF_DECADES = tuple(step * 10**power for power in range(7) for step in (1, 3))
_SMALL_KS = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200)
_CHECKPOINTS = tuple(step * 10**power for power in range(1, 7) for step in (1, 2, 5))
_LAZINESSES = (1, 2, 5, 10, 30)


@dataclass(frozen=True)
class Setting:
    experiment: Experiment
    """At the study's first seed."""
    value: str
    """Such as 30 or n^0.4."""
    name: str
    """Such as K = 30."""

    @property
    def options(self) -> list[str]:
        """The words that make `tcmviz run` use this value."""
        predictor, schedule = self.experiment.predictor, self.experiment.predictor.schedule
        value = ["--k", self.value]
        if predictor.kind == "universal" and not schedule.is_constant:
            terms = (schedule.scale, schedule.power, schedule.log_power)[: 3 if schedule.log_power else 2]
            value = ["--k-growth", ",".join(f"{term:.12g}" for term in terms)]
        return ["--predictor", predictor.kind, *value]


@dataclass(frozen=True)
class Plan:
    subject: Literal["K", "k", "teacher"]
    """The vote's K, the ratio's k, or the teacher."""
    settings: tuple[Setting, ...]
    checkpoints: tuple[int, ...]
    """The trials after which runs are scored, ending with the last."""

    @property
    def experiment(self) -> Experiment:
        """The first setting's, for what all of them share."""
        return self.settings[0].experiment

    @property
    def compares_all_pairs(self) -> bool:
        return self.experiment.predictor.compares_all_pairs(self.experiment.source.facts.features)

    def seed(self, index: int) -> int:
        return (self.experiment.seed + index) % (MAX_SEED + 1)


def plan_for_k(
    experiment: Experiment,
    k_values: Iterable[int] = (),
    k_powers: Iterable[float] = (),
    schedules: Iterable[Schedule] = (),
) -> Plan:
    """The K or k of the experiment's own predictor. With no values: the usual constants, and its own."""
    predictor, constants = experiment.predictor, tuple(k_values)
    if predictor.kind == "bayes":
        raise Refusal("The Bayes predictor has no K to sweep: choose the vote or the ratio.")
    others = (*map(_power_schedule, k_powers), *schedules)
    if not constants and not others:
        constants = usual_k_values(experiment)
        if predictor.kind == "ratio":
            constants = tuple(sorted({*constants, predictor.neighbours}))
        else:
            others = (predictor.schedule,)
    if (count := len({*constants, *others})) > MAX_SETTINGS:
        raise Refusal(f"A sweep cannot compare {count:,} values: give at most {MAX_SETTINGS}.")
    is_ratio = experiment.predictor.kind == "ratio"
    if is_ratio and others:
        raise Refusal(
            "The ratio predictor's k cannot grow: give constants, or choose the vote as the predictor."
        )
    if is_ratio:
        settings = [_ratio_setting(experiment, k) for k in constants]
    else:
        settings = [_vote_setting(experiment, each) for each in (*map(Schedule.constant, constants), *others)]
    earlier = [trial for trial in _CHECKPOINTS if 1.3 * trial < experiment.length]
    return Plan("k" if is_ratio else "K", tuple(dict.fromkeys(settings)), (*earlier, experiment.length))


def _power_schedule(power: float) -> Schedule:
    require_between("The exponent a of K", power, 0, 1)
    return Schedule(1.0, float(power))


def _ratio_setting(experiment: Experiment, k: int) -> Setting:
    return Setting(experiment.but(predictor=experiment.predictor.but(neighbours=k)), str(k), f"k = {k}")


def _vote_setting(experiment: Experiment, schedule: Schedule) -> Setting:
    predictor = experiment.predictor.but(schedule=schedule)
    return Setting(experiment.but(predictor=predictor), str(schedule), f"K = {schedule}")


def _largest_usual_k(experiment: Experiment) -> int:
    """Neighbours cost far more where all pairs are compared."""
    if experiment.predictor.kind == "ratio":
        return 20
    return 1000 if experiment.source.facts.features == 1 or experiment.predictor.interleaved else 100


def usual_k_values(experiment: Experiment) -> tuple[int, ...]:
    largest = min(max(experiment.length // 3, 3), _largest_usual_k(experiment))
    return tuple(k for k in (_HALF_DECADES if largest >= 300 else _SMALL_KS) if k <= largest)


def usual_k_powers(experiment: Experiment) -> tuple[float, ...]:
    """From 0, which is K = 1, to well past the ½ of condition (7) where that is affordable."""
    powers = (tenths / 10 for tenths in range(9))
    return tuple(a for a in powers if a <= 0.5 or experiment.length**a <= 2 * _largest_usual_k(experiment))


def teacher_grid(length: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The lags, and the k of "every k-th label", that suit a run of this length."""
    lags = [lag for lag in _HALF_DECADES if lag <= max(length // 2, 1)]
    return (0, *lags[-4:]), tuple(k for k in _LAZINESSES if k <= max(length // 2, 2))


def plan_for_teachers(experiment: Experiment) -> Plan:
    """The experiment's own predictor under each teacher of the grid, a lag at a time."""
    lags, lazinesses = teacher_grid(experiment.length)
    teachers = [Teacher(FixedLag(lag), Every(k)) for lag in lags for k in lazinesses]
    settings = tuple(Setting(experiment.but(teacher=each), str(each), str(each)) for each in teachers)
    return Plan("teacher", settings, (experiment.length,))
