"""Plans that set predictors of any kinds side by side."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from reprlib import repr as brief
from typing import Any

from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.predictors.base import Predictor
from tcmviz.predictors.inductive import Inductive
from tcmviz.predictors.own import Transductive
from tcmviz.predictors.registry import PREDICTORS
from tcmviz.predictors.schedules import Schedule
from tcmviz.predictors.vote import Vote
from tcmviz.sweep.plan import OF_PREDICTORS, Plan, Setting, checkpoints_of, require_few_enough


def plan_for_predictors(
    experiment: Experiment,
    entries: Iterable[Any] | Mapping[str, Any] = (),
    scores: Sequence[str] = (),
    ks: Sequence[int | Schedule] = (),
) -> Plan:
    """An entry is a name, an estimator, a measure or a `Predictor`. With none: the usual ones.

    Each is tried with all the `scores` and `ks` that it can take.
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
            names.setdefault(
                each, title + f", {detail}" * (len(varied) > 1) if title else each.name_among_kinds
            )
    require_few_enough(names)
    settings = (
        Setting(experiment.but(predictor=each), name, name)
        for each, name in zip(names, _told_apart(names.values()), strict=True)
    )
    return Plan(OF_PREDICTORS, tuple(settings), checkpoints_of(experiment))


def plan_for_scores(experiment: Experiment, scores: Sequence[str], ks: Sequence[int | Schedule]) -> Plan:
    """These or the usual scores, for its own predictor or, if that takes none, for the usual ones."""
    own = experiment.predictor
    entries = [*own.variants(experiment.source.facts), own] if _has_score(own) else []
    return plan_for_predictors(experiment, entries, scores, ks)


def _kinds_like(own: Predictor) -> list[Predictor]:
    """One of each kind, with those of this one's settings that it has."""
    return [own if isinstance(own, kind) else kind().replacing(own) for kind in PREDICTORS.values()]


def meant_by(entry: Any, own: Predictor) -> list[Predictor]:
    """`own` lends its settings, such as K, the first fit and calibrating by label."""
    kinds = dict(zip(PREDICTORS, _kinds_like(own), strict=True))
    if isinstance(entry, Predictor):
        return [entry]
    if hasattr(entry, "fit"):
        return [kinds[Inductive().kind].with_options({"model": entry})]
    if callable(entry):
        return [Transductive(function=entry).replacing(own)]
    named = {kind: list(each.alternatives().values()) for kind, each in kinds.items()}
    named |= {name: [each] for kind in kinds.values() for name, each in kind.alternatives().items()}
    named["vote"] = named[Vote().kind]
    if not isinstance(entry, str) or entry.lower() not in named:
        raise Refusal(f"There is no predictor {brief(entry)}: choose from {', '.join(named)}.")
    return named[entry.lower()]


def usual_predictors(experiment: Experiment) -> list[Predictor]:
    """All that can run it whole, each with a few K or scores, and its own. Given outputs have no rivals."""
    own, facts = experiment.predictor, experiment.source.facts
    learners = [kind for kind in _kinds_like(own) if not kind.knows_distribution and not facts.model_outputs]
    offered = [*(each for kind in learners for each in kind.alternatives().values()), own]
    found = dict.fromkeys([*(variant for each in offered for variant in each.variants(facts)), own])
    families = [each.family for each in found]
    suited = [each for each in found if _can_run(experiment, each)]
    return sorted(suited, key=lambda each: families.index(each.family))


def _can_run(experiment: Experiment, predictor: Predictor) -> bool:
    try:
        experiment.but(predictor=predictor)
    except Refusal:
        return False
    return True


def _has_score(predictor: Predictor) -> bool:
    return "score" in predictor.option_names()


def _ks_for(predictor: Predictor, ks: Sequence[int | Schedule]) -> list[int | Schedule]:
    return [k for k in ks if predictor.k_schedule or (predictor.k_symbol and not isinstance(k, Schedule))]


def _varied(
    predictor: Predictor, scores: Sequence[str], ks: Sequence[int | Schedule]
) -> dict[str, Predictor]:
    if scores and _has_score(predictor):
        return {score: predictor.with_options({"score": score}) for score in scores}
    by_k = {f"{predictor.k_symbol} = {k}": predictor.with_k(k) for k in _ks_for(predictor, ks)}
    return by_k or {"": predictor}


def _told_apart(names: Iterable[str]) -> Iterable[str]:
    """Two estimators of one class have the same name."""
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        yield name + f" ({seen[name]})" * (seen[name] > 1)
