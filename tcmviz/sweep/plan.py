"""Which experiments a study compares: values of K, teachers, or predictors of any kinds."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass, replace
from itertools import groupby, product
from reprlib import repr as brief
from typing import Any

from tcmviz.data.sources import Known, with_model
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.options.recovering import predictor_options
from tcmviz.options.values import as_words
from tcmviz.predictors.base import Predictor
from tcmviz.predictors.neighbours import Vote
from tcmviz.predictors.own import Transductive
from tcmviz.predictors.probabilistic import GivenOutputs, Inductive
from tcmviz.predictors.registry import PREDICTORS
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
_CHECKPOINT_GAP = 1.3
"""The end of a run is more than this many times as late as the checkpoint before it."""
_LAZINESSES = (1, 2, 5, 10, 30)

LANDSCAPE_SCALES = (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)
LANDSCAPE_POWERS = tuple(tenths / 10 for tenths in range(8))
_LANDSCAPE_REACH = 5
"""A schedule of the landscape may reach this many times the largest usual K."""
_HELD_OUT_SHARE = 0.2


@dataclass(frozen=True)
class Setting:
    """One of the choices that a study compares."""

    experiment: Experiment
    """Its run at the study's first seed."""
    value: str
    """Its short name, such as "30" or "n^0.4"."""
    name: str
    """Its full name, such as "K = 30"."""
    model: str = ""
    """The name of its model, if the study compares several whose outputs were given."""

    @property
    def options(self) -> list[str]:
        """The words that make `tcmviz run` use this value."""
        predictor = self.experiment.predictor
        # These are named even at their defaults, since a saved experiment may have others.
        varied = [name for name in ("k", "score") if hasattr(predictor, name)]
        options = predictor_options(predictor) | {name: getattr(predictor, name) for name in varied}
        return as_words(({"use_model": self.model} if self.model else {}) | options)


@dataclass(frozen=True)
class Plan:
    """The settings of a study. They have the same rows and first seed."""

    subject: str
    """What differs between the settings: "K" or "k" for the neighbours, `OF_TEACHERS` or `OF_PREDICTORS`."""
    settings: tuple[Setting, ...]
    checkpoints: tuple[int, ...]
    """The trials after which runs are scored, ending with the last."""
    pilot_of: "Plan | None" = None
    """The plan that this one was cut from, if its runs are shorter than its settings' experiments say."""

    @property
    def experiment(self) -> Experiment:
        """The first setting's experiment, from which to read what all of them share."""
        return self.settings[0].experiment

    @property
    def length(self) -> int:
        """The number of trials in each run."""
        return self.checkpoints[-1]

    @property
    def whole(self) -> "Plan":
        """The plan with runs of their full length."""
        return self.pilot_of or self

    def cut_to(self, length: int) -> "Plan":
        """Return a pilot, which tries the same settings on runs of only this many trials."""
        return replace(self, checkpoints=_ending_at(length, self.checkpoints), pilot_of=self.whole)

    @property
    def fits_models(self) -> bool:
        return any(each.experiment.predictor.fit_sizes(self.length) for each in self.settings)

    @property
    def held_out(self) -> int:
        """How many of the last examples are also scored as new objects, with their labels withheld.

        Whole runs would rank predictors by how they start: a model says nothing before its first fit, and
        little after each refit. Values of K and teachers are about the run itself, so they hold nothing out.
        """
        return math.ceil(_HELD_OUT_SHARE * self.length) if self.subject == OF_PREDICTORS else 0

    @property
    def overlap(self) -> float:
        """The held-out rows over the table's other rows, if each seed draws them anew, and otherwise 0."""
        source = self.experiment.source
        if isinstance(source, Known) or self.experiment.keeps_own_order:
            return 0
        return self.held_out / max((source.facts.rows or 0) - self.held_out, 1)

    @property
    def families(self) -> list[list[Experiment]]:
        """The experiments in order, split into lists that differ only in K or the score and so share work."""
        experiments = (setting.experiment.with_length(self.length) for setting in self.settings)
        runs = groupby(experiments, lambda each: (each.source, family_of(each.predictor), each.teacher))
        return [list(run) for _, run in runs]

    @property
    def schedules(self) -> list[Schedule]:
        """Each setting's schedule, if the plan varies a K that can grow. Otherwise this is empty."""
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
    """Vary the K or k of the experiment's predictor. By default, try the usual constants and its own K."""
    predictor, values = experiment.predictor, list(k_values)
    if not predictor.k_symbol:
        raise Refusal(
            f"This predictor ({predictor.name}) has no K to sweep: compare predictors and scores instead, "
            "with `tcmviz sweep --predictors` or sweep_predictors."
        )
    if not values:
        values = [*usual_k_values(experiment), predictor.k_schedule or predictor.k_at(1) or 1]
    _require_few_enough(set(values))
    settings = (
        Setting(experiment.but(predictor=predictor.with_k(k)), str(k), f"{predictor.k_symbol} = {k}")
        for k in values
    )
    return Plan(predictor.k_symbol, tuple(dict.fromkeys(settings)), checkpoints_of(experiment))


def _require_few_enough(values: Sized) -> None:
    if len(values) > MAX_SETTINGS:
        raise Refusal(f"A sweep cannot compare {len(values):,} values: give at most {MAX_SETTINGS}.")


def checkpoints_of(experiment: Experiment) -> tuple[int, ...]:
    return _ending_at(experiment.length, _CHECKPOINTS)


def _ending_at(length: int, checkpoints: tuple[int, ...]) -> tuple[int, ...]:
    """Return those checkpoints that come well before the end of a run, and then the end itself."""
    return *(trial for trial in checkpoints if _CHECKPOINT_GAP * trial < length), length


def power_schedule(power: float) -> Schedule:
    require_between("The exponent a of K", power, 0, 1)
    return Schedule(1.0, float(power))


def _largest_usual_k(experiment: Experiment) -> int:
    predictor = experiment.predictor
    if not predictor.k_schedule:
        return 20
    return 100 if predictor.compares_all_pairs(experiment.source.facts.features) else 1000


def usual_k_values(experiment: Experiment) -> tuple[int, ...]:
    largest = min(max(experiment.length // 3, 3), _largest_usual_k(experiment))
    return tuple(k for k in (_HALF_DECADES if largest >= 300 else _SMALL_KS) if k <= largest)


def usual_k_powers(experiment: Experiment) -> tuple[float, ...]:
    """Return exponents from 0, which is K = 1, to well past the ½ of condition (7) if that is affordable."""
    powers = (tenths / 10 for tenths in range(9))
    return tuple(a for a in powers if a <= 0.5 or experiment.length**a <= 2 * _largest_usual_k(experiment))


def landscape_cells(experiment: Experiment) -> dict[tuple[int, int], Schedule]:
    """Return the schedules K = c·n^a by the row of c and the column of a, except those that cost too much."""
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
    """Return the lags, and the values of k in "every k-th label", that suit a run of this length."""
    lags = [lag for lag in _HALF_DECADES if lag <= max(length // 2, 1)]
    return (0, *lags[-4:]), tuple(k for k in _LAZINESSES if k <= max(length // 2, 2))


def plan_for_teachers(experiment: Experiment) -> Plan:
    """Try the experiment's predictor under each teacher of the grid, in order of lag and then laziness."""
    lags, lazinesses = teacher_grid(experiment.length)
    teachers = [Teacher(FixedLag(lag), Every(k)) for lag in lags for k in lazinesses]
    settings = tuple(Setting(experiment.but(teacher=each), str(each), str(each)) for each in teachers)
    return Plan(OF_TEACHERS, settings, (experiment.length,))


def plan_for_predictors(
    experiment: Experiment,
    entries: Iterable[Any] | Mapping[str, Any] = (),
    scores: Sequence[str] = (),
    ks: Sequence[int | Schedule] = (),
) -> Plan:
    """Compare predictors of any kinds, each with all the `scores` and `ks` that it can take.

    An entry is a name, an estimator, a measure or a `Predictor`. With no entries the usual ones are compared.
    If the data holds the outputs of several models, every entry is tried on each of them.
    """
    titled = entries.items() if isinstance(entries, Mapping) else [("", entry) for entry in entries]
    given = [(str(title), each) for title, entry in titled for each in meant_by(entry, experiment.predictor)]
    given = given or [("", each) for each in usual_predictors(experiment)]
    if scores and not any(_has_score(each) for _, each in given):
        raise Refusal("None of these predictors has a score: add a model, such as forest.")
    if ks and not any(_ks_for(each, ks) for _, each in given):
        raise Refusal("None of these predictors takes such a K: add the vote, universal.")
    names: dict[Predictor, str] = {}
    for title, predictor in given:
        varied = _varied(predictor, scores, ks)
        for detail, each in varied.items():
            titled_name = f"{title}, {detail}" if len(varied) > 1 else title
            names.setdefault(each, titled_name if title else each.name_among_kinds)
    models = experiment.source.facts.models or ("",)
    _require_few_enough([*product(models, names)])
    settings = []
    for model, (each, name) in product(models, zip(names, _told_apart(names.values()), strict=True)):
        if model:  # The model's name takes the place of the words "given probabilities".
            name = f"{model}, {name.removeprefix(GivenOutputs().name.removesuffix('lac'))}"
        run = experiment.but(source=with_model(experiment.source, model), predictor=each)
        settings.append(Setting(run, name, name, model))
    return Plan(OF_PREDICTORS, tuple(settings), checkpoints_of(experiment))


def plan_for_scores(experiment: Experiment, scores: Sequence[str], ks: Sequence[int | Schedule]) -> Plan:
    """Compare scores for the experiment's predictor or, if that has no score, for the usual predictors."""
    own = experiment.predictor
    entries = [*own.variants(experiment.source.facts), own] if _has_score(own) else []
    return plan_for_predictors(experiment, entries, scores, ks)


def _kinds_like(own: Predictor) -> list[Predictor]:
    """Return a predictor of each kind, with the switches of `own`, such as calibrating by label."""
    return [own if isinstance(own, kind) else kind().replacing(own) for kind in PREDICTORS.values()]


def meant_by(entry: Any, own: Predictor) -> list[Predictor]:
    """Return the predictors that an entry names. They take what they can from `own`, such as its K."""
    kinds = dict(zip(PREDICTORS, _kinds_like(own), strict=True))
    if isinstance(entry, Predictor):
        return [entry]
    if hasattr(entry, "fit"):
        return [kinds[Inductive().kind].with_options({"model": entry})]
    if callable(entry):
        return [Transductive(function=entry).replacing(own)]
    named = {kind: list(_alternatives(each).values()) for kind, each in kinds.items()}
    named |= {name: [each] for kind in kinds.values() for name, each in _alternatives(kind).items()}
    named["vote"] = named[Vote().kind]
    if not isinstance(entry, str) or entry.lower() not in named:
        raise Refusal(f"There is no predictor {brief(entry)}: choose from {', '.join(named)}.")
    return named[entry.lower()]


def usual_predictors(experiment: Experiment, also: Iterable[Predictor] = ()) -> list[Predictor]:
    """Return the experiment's predictor and every other that can run it, each with its usual K or scores.

    The values of K include all that a sweep of K tries, so that no kind loses for want of tuning. For a
    model's given probabilities only the scores are varied.
    """
    own, facts = experiment.predictor, experiment.source.facts
    learners = [kind for kind in _kinds_like(own) if not kind.knows_distribution and not facts.model_outputs]
    found: list[Predictor] = []
    for each in [*(each for kind in learners for each in _alternatives(kind).values()), own]:
        if each.k_symbol and _can_run(experiment, each):
            found += map(each.with_k, usual_k_values(experiment.but(predictor=each)))
        found += each.variants(facts)
    suited = [each for each in dict.fromkeys([*found, own, *also]) if _can_run(experiment, each)]
    families = [family_of(each) for each in suited]
    return sorted(suited, key=lambda each: families.index(family_of(each)))


def _can_run(experiment: Experiment, predictor: Predictor) -> bool:
    try:
        experiment.but(predictor=predictor)
    except Refusal:
        return False
    return True


def _alternatives(predictor: Predictor) -> dict[str, Predictor]:
    """Return the predictors of this kind that a comparison offers by name: one for each model, or itself."""
    models = [entry.fields["model"] for entry in predictor.menu if entry.fields and "model" in entry.fields]
    return {name: predictor.with_options({"model": name}) for name in models} or {predictor.kind: predictor}


def family_of(predictor: Predictor) -> Predictor:
    """Return a value that is equal for predictors that differ only in K or the score, and so share work."""
    if _has_score(predictor):
        return predictor.but(score="lac")
    return predictor.with_k(1) if predictor.k_symbol else predictor


def _has_score(predictor: Predictor) -> bool:
    return "score" in predictor.parameters()


def _ks_for(predictor: Predictor, ks: Sequence[int | Schedule]) -> list[int | Schedule]:
    return [k for k in ks if predictor.k_schedule or (predictor.k_symbol and not isinstance(k, Schedule))]


def _varied(
    predictor: Predictor, scores: Sequence[str], ks: Sequence[int | Schedule]
) -> dict[str, Predictor]:
    """Return the predictor with each score or K that it can take, under the words that tell them apart."""
    if scores and _has_score(predictor):
        return {score: predictor.with_options({"score": score}) for score in scores}
    by_k = {f"{predictor.k_symbol} = {k}": predictor.with_k(k) for k in _ks_for(predictor, ks)}
    return by_k or {"": predictor}


def _told_apart(names: Iterable[str]) -> Iterable[str]:
    """Number any names that repeat, as those of two estimators of one class do."""
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield f"{name} ({seen[name]})" if seen[name] > 1 else name
