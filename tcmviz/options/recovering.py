"""From an experiment back to the fewest options that rebuild it."""

from typing import Any

from tcmviz.data.sources import (
    BUILT_IN,
    STARTING_DRAWINGS,
    Arrays,
    DrawnLine,
    DrawnPlane,
    Source,
    Synthetic,
    Table,
)
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment, Predictor, default_length, default_scale
from tcmviz.options.names import TABLE_OPTIONS, Options
from tcmviz.schedules import Schedule
from tcmviz.teachers import lags, laziness
from tcmviz.teachers.teacher import OwnTeacher, Teacher


def options_of(experiment: Experiment) -> Options:
    if isinstance(experiment.source, Arrays):
        raise Refusal("Arrays given from Python have no options: copy as Python, or save the experiment.")
    if isinstance(experiment.teacher, OwnTeacher):
        raise Refusal("Your own learning function has no options: copy as Python, or save the experiment.")
    return nameable_options(experiment)


def nameable_options(experiment: Experiment) -> Options:
    """All but arrays and a learning function, which only Python can give."""
    source, shift = experiment.source, experiment.shift
    return Options(
        **_source(source),
        n=_unless(experiment.length, default_length(source)),
        seed=experiment.seed,
        order=_unless(experiment.order, "shuffled"),
        scale=_unless(experiment.scale, default_scale(source)),
        shift_objects=shift.trial if shift and shift.kind == "objects" else None,
        shift_labels=shift.trial if shift and shift.kind == "labels" else None,
        predictor=experiment.predictor.kind,
        **_predictor(experiment.predictor),
        **_teacher(experiment.teacher),
    )


def built_in_name(source: Source) -> str | None:
    """The name under which a source, or the drawing that it began as, is offered."""
    if isinstance(source, DrawnLine | DrawnPlane):
        return next(name for name, start in STARTING_DRAWINGS.items() if type(start) is type(source))
    return None if isinstance(source, Table | Arrays) else source.name


def _unless(value: Any, default: object) -> Any:
    return None if value == default else value


def _source(source: Source) -> dict[str, Any]:
    if isinstance(source, Arrays):
        return {}
    if isinstance(source, Table):
        choices = source.choices
        named = {name: getattr(choices, name) for name in TABLE_OPTIONS if name != "keep_case"}
        return {"data": source.path, "keep_case": _unless(not choices.merge_case, False), **named}
    options: dict[str, Any] = {"data": built_in_name(source)}
    if isinstance(source, Synthetic):
        options["noise"] = source.noise
    elif isinstance(source, DrawnLine | DrawnPlane) and source not in BUILT_IN.values():
        options["drawing"] = source.heights if isinstance(source, DrawnLine) else source.classes
    return options


def _predictor(predictor: Predictor) -> dict[str, Any]:
    options: dict[str, Any] = {
        name: getattr(predictor, name) or None for name in ("by_label", "deterministic")
    }
    schedule = predictor.schedule
    if predictor.kind == "ratio":
        options["k"] = _unless(predictor.neighbours, 1)
    elif predictor.kind == "universal":
        options["interleave"] = predictor.interleaved or None
        if schedule.is_constant:
            options["k"] = schedule.at(1)
        elif schedule != Schedule():
            powers = (schedule.power, schedule.log_power) if schedule.log_power else (schedule.power,)
            options["k_growth"] = (schedule.scale, *powers)
    return options


def _teacher(teacher: Teacher | OwnTeacher) -> dict[str, Any]:
    return {} if isinstance(teacher, OwnTeacher) else {**_lag(teacher.lag), **_laziness(teacher.laziness)}


def _lag(lag: lags.Lag) -> dict[str, Any]:
    match lag:
        case lags.FixedLag(trials=trials):
            return {"lag": _unless(trials, 0)}
        case lags.GrowingLag(share=share):
            return {"lag_growth": share}
        case lags.RandomLag(longest=longest):
            return {"lag_random": longest}


def _laziness(lazy: laziness.Laziness) -> dict[str, Any]:
    match lazy:
        case laziness.Every(k=k):
            return {"every": _unless(k, 1)}
        case laziness.ByChance(probability=probability):
            return {"probability": probability}
        case laziness.StopsAfter(labels=labels):
            return {"stop_after": labels}
        case laziness.Power(exponent=exponent):
            return {"sparse": f"k^{exponent}"}
        case laziness.Geometric(base=base):
            return {"sparse": f"{base}^k"}
        case laziness.Root():
            return {"sparse": "exp(sqrt(k))"}
        case laziness.RootOverLog():
            return {"sparse": "exp(sqrt(k)/ln(k))"}
