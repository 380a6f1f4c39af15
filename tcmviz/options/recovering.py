"""Finds the options that rebuild an experiment, for "Copy as command" and for writing lessons."""

from pathlib import Path
from typing import Any

from msgspec.structs import asdict, astuple

from tcmviz.data.sources import BUILT_IN, STARTING_DRAWINGS, Arrays, Editable, Source, Synthetic, Table
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment, default_length, default_order, default_scale
from tcmviz.options.table import SHIFT_OPTIONS, Given, Part, all_options
from tcmviz.predictors.base import Predictor, require_no_python_object
from tcmviz.predictors.registry import default_predictor
from tcmviz.teachers.recorded import RecordedLag
from tcmviz.teachers.teacher import IDEAL, OwnTeacher, Teacher


def options_of(experiment: Experiment) -> Given:
    """Return the options that rebuild an experiment. Refuse one that holds objects from Python."""
    if isinstance(experiment.source, Arrays):
        raise Refusal("Arrays given from Python have no options: copy as Python, or save the experiment.")
    if isinstance(experiment.teacher, OwnTeacher):
        raise Refusal("Your own learning function has no options: copy as Python, or save the experiment.")
    return nameable_options(experiment)


def nameable_options(experiment: Experiment) -> Given:
    """Return an experiment's options, leaving out any arrays and learning function, which have none."""
    source, shift, teacher = experiment.source, experiment.shift, experiment.teacher
    usual: dict[str, Any] = {"n": default_length(source), "order": default_order(source), "by_group": ""}
    usual |= {"scale": default_scale(source), "adapt": False}
    own = {
        name: value for name, value in _fields(experiment, "experiment").items() if value != usual.get(name)
    }
    options = _source(source) | own
    if shift:
        options[SHIFT_OPTIONS[shift.kind][0]] = shift.trial
        options["shift_over"] = shift.over if shift.over > 1 else None
    options |= predictor_options(experiment.predictor)
    switches = _fields(default_predictor(source.facts)[0], "switch")
    options |= {
        name: on for name, on in _fields(experiment.predictor, "switch").items() if on != switches[name]
    }
    if isinstance(teacher, Teacher):
        usual_lag = RecordedLag() if source.facts.label_times else IDEAL.lag
        for habit, usual_habit in ((teacher.lag, usual_lag), (teacher.laziness, IDEAL.laziness)):
            options |= {} if habit == usual_habit else habit.options()
    return {name: value for name, value in options.items() if value is not None}


def predictor_options(predictor: Predictor) -> dict[str, Any]:
    """Return a predictor's options. They always name its kind, since the default depends on the data."""
    require_no_python_object(predictor, "written as options")
    return {"predictor": predictor.kind, **predictor.options()}


def built_in_name(source: Source) -> str | None:
    """Return the name of a built-in source, or of the drawing that it began as. A user's data has none."""
    if isinstance(source, Editable):
        return next(
            name for name, start in STARTING_DRAWINGS.items() if start.facts.title == source.facts.title
        )
    return None if isinstance(source, Table | Arrays) else source.name


def _fields(value: Any, part: Part) -> dict[str, Any]:
    """Return the fields of `value` that the options of one part set, by the names of those options."""
    return {
        name: asdict(value)[each.field or name] for name, each in all_options().items() if each.part == part
    }


def _source(source: Source) -> dict[str, Any]:
    if isinstance(source, Table):
        choices = _fields(source.choices, "table")
        choices |= {name: choices[name] or None for name in ("keep_case", "earlier_rules")}
        versus = tuple(each.written(Path(source.path).parent) for each in source.choices.versus or ())
        choices |= {"versus": versus or None, "use_model": source.model or None}
        return {"data": source.path, **choices, "label_file": source.label_path and str(source.label_path)}
    options: dict[str, Any] = {"data": built_in_name(source)}
    if isinstance(source, Synthetic):
        options["noise"] = source.noise
    elif isinstance(source, Editable) and source not in BUILT_IN.values():
        # A dragged drawing holds numpy's numbers, whose `repr` would not run.
        options["drawing"] = tuple(tuple(map(float, row)) for row in astuple(source)[0])
    return options
