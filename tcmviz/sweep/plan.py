"""Which experiments a study compares. Each stands for the same run at every seed."""

import math
from collections.abc import Iterable, Sized
from dataclasses import dataclass, replace
from itertools import groupby

from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.options.recovering import predictor_options
from tcmviz.options.words import as_words
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.limits import MAX_SEED, require_between
from tcmviz.teachers.lags import FixedLag
from tcmviz.teachers.laziness import Every
from tcmviz.teachers.teacher import Teacher

MAX_SETTINGS = 100
OF_TEACHERS, OF_PREDICTORS = "teacher", "predictor"

_HALF_DECADES = tuple(step * 10**power for power in range(7) for step in (1, 3))
_SMALL_KS = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200)
_CHECKPOINTS = tuple(step * 10**power for power in range(1, 7) for step in (1, 2, 5))
_LAZINESSES = (1, 2, 5, 10, 30)

LANDSCAPE_SCALES = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
LANDSCAPE_POWERS = tuple(tenths / 10 for tenths in range(8))
_LANDSCAPE_REACH = 5
"""How many times the largest usual K a schedule of the landscape may reach."""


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
        predictor = self.experiment.predictor
        # These are named even at their defaults, since a saved experiment may have others.
        varied = [each.field for each in predictor.parameters if each.field in ("k", "score")]
        return as_words(predictor_options(predictor) | {name: getattr(predictor, name) for name in varied})


@dataclass(frozen=True)
class Plan:
    subject: str
    """The predictor's `k_symbol`, `OF_TEACHERS` or `OF_PREDICTORS`."""
    settings: tuple[Setting, ...]
    checkpoints: tuple[int, ...]
    """The trials after which runs are scored, ending with the last."""

    @property
    def experiment(self) -> Experiment:
        """The first setting's, for what all of them share."""
        return self.settings[0].experiment

    @property
    def compares_all_pairs(self) -> bool:
        features = self.experiment.source.facts.features
        return any(each.experiment.predictor.compares_all_pairs(features) for each in self.settings)

    @property
    def families(self) -> list[list[Experiment]]:
        """The settings in order, in runs that differ only in K or the score, and so can share work."""
        experiments = (setting.experiment for setting in self.settings)
        return [list(run) for _, run in groupby(experiments, lambda e: (e.predictor.family, e.teacher))]

    @property
    def schedules(self) -> list[Schedule]:
        """Each setting's, where K is swept and can grow."""
        found = (setting.experiment.predictor.k_schedule for setting in self.settings)
        return [each for each in found if each and self.is_of_k]

    @property
    def is_of_k(self) -> bool:
        return self.subject not in (OF_TEACHERS, OF_PREDICTORS)

    def seed(self, index: int) -> int:
        return (self.experiment.seed + index) % (MAX_SEED + 1)


def plan_for_k(
    experiment: Experiment,
    k_values: Iterable[int | Schedule] = (),
) -> Plan:
    """The K or k of the experiment's own predictor. With no values: the usual constants, and its own."""
    predictor, values = experiment.predictor, list(k_values)
    if not predictor.k_symbol:
        raise Refusal(
            f"This predictor ({predictor.name}) has no K to sweep: compare predictors and scores instead, "
            "with `tcmviz sweep --predictors` or sweep_predictors."
        )
    if not values:
        values = [*usual_k_values(experiment), predictor.k_schedule or predictor.k_at(1) or 1]
    require_few_enough(set(values))
    settings = (
        Setting(experiment.but(predictor=predictor.with_k(k)), str(k), f"{predictor.k_symbol} = {k}")
        for k in values
    )
    return Plan(predictor.k_symbol, tuple(dict.fromkeys(settings)), checkpoints_of(experiment))


def require_few_enough(values: Sized) -> None:
    if len(values) > MAX_SETTINGS:
        raise Refusal(f"A sweep cannot compare {len(values):,} values: give at most {MAX_SETTINGS}.")


def checkpoints_of(experiment: Experiment) -> tuple[int, ...]:
    return *(trial for trial in _CHECKPOINTS if 1.3 * trial < experiment.length), experiment.length


def power_schedule(power: float) -> Schedule:
    require_between("The exponent a of K", power, 0, 1)
    return Schedule(1.0, float(power))


def _largest_usual_k(experiment: Experiment) -> int:
    return experiment.predictor.largest_usual_k(experiment.source.facts.features)


def usual_k_values(experiment: Experiment) -> tuple[int, ...]:
    largest = min(max(experiment.length // 3, 3), _largest_usual_k(experiment))
    return tuple(k for k in (_HALF_DECADES if largest >= 300 else _SMALL_KS) if k <= largest)


def usual_k_powers(experiment: Experiment) -> tuple[float, ...]:
    """From 0, which is K = 1, to well past the ½ of condition (7) where that is affordable."""
    powers = (tenths / 10 for tenths in range(9))
    return tuple(a for a in powers if a <= 0.5 or experiment.length**a <= 2 * _largest_usual_k(experiment))


def landscape_cells(experiment: Experiment) -> dict[tuple[int, int], Schedule]:
    """K = c·n^a by the places of c and a in their lists. Those whose K gets too costly are left out."""
    cells = {
        (row, column): Schedule(scale, power) if power else Schedule.constant(math.ceil(scale))
        for column, power in enumerate(LANDSCAPE_POWERS)
        for row, scale in enumerate(LANDSCAPE_SCALES)
    }
    most = _LANDSCAPE_REACH * _largest_usual_k(experiment)
    return {cell: each for cell, each in cells.items() if each.at(experiment.length) <= most}


def plan_for_landscape(experiment: Experiment) -> Plan:
    plan = plan_for_k(experiment, landscape_cells(experiment).values())
    return replace(plan, checkpoints=(experiment.length,))


def teacher_grid(length: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The lags, and the k of "every k-th label", that suit a run of this length."""
    lags = [lag for lag in _HALF_DECADES if lag <= max(length // 2, 1)]
    return (0, *lags[-4:]), tuple(k for k in _LAZINESSES if k <= max(length // 2, 2))


def plan_for_teachers(experiment: Experiment) -> Plan:
    """The experiment's own predictor under each teacher of the grid, a lag at a time."""
    lags, lazinesses = teacher_grid(experiment.length)
    teachers = [Teacher(FixedLag(lag), Every(k)) for lag in lags for k in lazinesses]
    settings = tuple(Setting(experiment.but(teacher=each), str(each), str(each)) for each in teachers)
    return Plan(OF_TEACHERS, settings, (experiment.length,))
