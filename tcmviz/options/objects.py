"""Takes the inputs that only Python can give: arrays, a model's probabilities and a learning function."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count
from reprlib import repr as brief
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.data.dataset import Dataset, SourceColumn
from tcmviz.data.groups import Groups, grouped, label_heading
from tcmviz.data.loading import load
from tcmviz.data.probabilities import sum_to_one
from tcmviz.data.sources import Arrays, Known, PlacedPoints, Source, with_model
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.engine.trace import Trace
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.options.building import import_choices, print_report, teacher_of
from tcmviz.options.table import Given, all_options, of_part
from tcmviz.support.progress import Progress
from tcmviz.teachers.teacher import IDEAL, OwnTeacher
from tcmviz.text.wording import listed, percent

NOT_ARRAYS = (str, os.PathLike, Experiment, Trace, type(None))
_FILE_OPTIONS = ("header", "separator", "decimal", "encoding", "sheet")
COLUMN_OPTIONS = tuple(name for name in of_part(all_options(), "table") if name not in _FILE_OPTIONS)
"""The options for reading a table that also apply to arrays and data frames."""
_FAR_BEYOND_CHANCE = 5  # In standard deviations.
LearningFunction = Callable[[int], int | None] | Sequence[int | None]


def source_of_arrays(objects: Any, labels: ArrayLike | None, given: Given) -> Arrays:
    """Make a source from the objects X with their labels y, or from a data frame that holds both."""
    from tcmviz.data.tables.reader import dataset_from_arrays

    if isinstance(objects, NOT_ARRAYS):
        raise Refusal(
            "y goes only with an array of objects: give run(X, y), or name each option, as in n=500."
        )
    if labels is None and not (given.keys() & {"label", "label_file"} or hasattr(objects, "columns")):
        raise Refusal('The objects have no labels: give them as y, as in run(X, y), or name label="column".')
    if labels is not None and (others := given.keys() & {"label", "label_file"}):
        raise Refusal(f"y and {min(others)} both give the labels: keep one.")
    if "noise" in given or "drawing" in given:
        raise Refusal("noise and drawing apply only to a built-in source: leave them out.")
    is_own_model = not isinstance(given.get("model", ""), str)
    return Arrays(dataset_from_arrays(objects, labels, _choices(given), for_own_model=is_own_model))


def source_of_outputs(objects: Any, outputs: Any, labels: ArrayLike, given: Given) -> Arrays:
    """Make a source from a model's outputs: a matrix, a tensor, a data frame, or rows of lists or dicts."""
    from tcmviz.data.tables.reader import read_arrays

    if isinstance(outputs, str) or (
        isinstance(outputs, list | tuple)
        and outputs
        and all(isinstance(each, str) for each in outputs)
        and hasattr(objects, "columns")
    ):
        return source_of_arrays(
            objects, labels, {**given, "model_outputs": outputs if isinstance(outputs, str) else (*outputs,)}
        )
    if objects is not None:
        warnings.warn("Given model_outputs, the objects X play no part.", stacklevel=3)
    others: dict[str, Any] = {}
    if isinstance(outputs, Mapping):
        (name, outputs), *rest = _by_name(outputs, labels).items()
        given, others = {**given, "model_name": name}, dict(rest)
    dataset, preview = read_arrays(
        outputs, labels, _choices(given), name="model_outputs", other_models=others
    )
    print_report(list(preview.notes))
    return Arrays(dataset)


def _by_name(models: Mapping[Any, Any], labels: ArrayLike = ()) -> dict[str, Any]:
    """Check the names in a dict of models."""
    named = {str(name).strip(): outputs for name, outputs in models.items()}
    if not named or len(named) < len(models) or any(not name or "=" in name for name in named):
        raise Refusal("model_outputs needs a name of its own for each model, without =, as in {'old': P}.")
    if np.ndim(labels) == 1 and named.keys() == {*map(str, np.asarray(labels).tolist())}:
        raise Refusal(
            "A dict of model_outputs has an entry for each model, and these are named after the labels: give "
            "one model's columns as a data frame."
        )
    return named


def options_for_models(models: object) -> dict[str, Any]:
    """Turn a dict that names each model's columns into options. Anything else gives none."""
    if not (isinstance(models, Mapping) and models and all(map(_names_columns, models.values()))):
        return {}
    (name, first), *others = _by_name(models).items()
    versus = [f"{title}={each if isinstance(each, str) else '+'.join(each)}" for title, each in others]
    return {"model_outputs": first, "model_name": name, "versus": versus}


def _names_columns(value: object) -> bool:
    is_list = isinstance(value, list | tuple) and value and all(isinstance(each, str) for each in value)
    return isinstance(value, str) or bool(is_list)


def _choices(given: Given) -> ImportChoices:
    # Values from Python were not typed by hand, so labels that differ only in case are kept apart.
    return import_choices(
        {name: given[name] for name in COLUMN_OPTIONS if name in given}, ImportChoices(keep_case=True)
    )


def column_of_groups(values: object, dataset: Dataset, keyword: str) -> SourceColumn:
    """Read an array that has a group for each row of the data. `keyword` is how the user gave it."""
    from tcmviz.data.tables.arrays import matrix_table
    from tcmviz.data.tables.examples import source_column

    columns, rows = matrix_table(values, None).columns, len(dataset.columns[0].values)
    column = source_column(columns[0], ".", True, Progress())
    if len(columns) > 1 or len(column.values) != rows:
        raise Refusal(
            f"{keyword} is not one value for each of the {rows:,} rows: give those, or a column's name."
        )
    name = getattr(values, "name", None)  # A pandas Series has one.
    return replace(column, name=name if isinstance(name, str) and name else "group")


def groups_of_array(values: object, trace: Trace) -> Groups:
    """Group the trials of a run by an array, given as `group=`, that has a value for each row of its data."""
    return grouped(column_of_groups(values, trace.stream.dataset, "group"), trace.stream.rows)


def calibrated_by_array(experiment: Experiment, values: object) -> Experiment:
    """Return the experiment calibrated by an array of groups, which joins its data as a further column."""
    if isinstance(experiment.source, Known | PlacedPoints):
        raise Refusal(
            'This source makes its own rows, so no array can group them: name a column, such as "x".'
        )
    dataset = load(experiment.source, Progress())
    column = column_of_groups(values, dataset, "by_group")
    for own in dataset.columns:
        is_named_so = (own.name, own.categories) == (column.name, column.categories)
        if is_named_so and np.array_equal(own.values, column.values, equal_nan=True):
            return experiment.but(by_group=own.name)
    cells = column.values[dataset.rows - 1]
    pairs = len(np.unique(np.column_stack([np.nan_to_num(cells, nan=np.inf), dataset.labels]), axis=0))
    if pairs == len(np.unique(cells)) == len(np.unique(dataset.labels)):
        raise Refusal("by_group repeats the labels, which a new row lacks: give by_label=True in its place.")
    taken = {label_heading(dataset), *(own.name for own in dataset.columns)}
    names = chain([column.name], (f"{column.name} {number}" for number in count(2)))
    column = replace(column, name=next(each for each in names if each not in taken))
    source = _changed(experiment.source, lambda each: replace(each, own_columns=(*each.columns, column)))
    return experiment.but(source=source, by_group=column.name)


def with_posterior(experiment: Experiment, posterior: ArrayLike) -> Experiment:
    """Return the experiment with the true P(y | x) of each row, which makes its success curves exact."""
    if isinstance(experiment.source, Known | PlacedPoints):
        raise Refusal("posterior= is for your own rows, and this source makes its own: leave it out.")
    dataset = load(experiment.source, Progress())
    rows, names = len(dataset.columns[0].values), dataset.label_names
    wanted = f"a line for each of the {rows:,} rows, and a column for each label: {listed([*names])}"
    try:
        given = np.asarray(posterior, dtype=np.float64)
    except (TypeError, ValueError):
        raise Refusal(f"posterior is not an array of numbers: give {wanted}.") from None
    if given.ndim == 1 and len(names) == 2:
        given = np.column_stack([1 - given, given])
    if given.shape != (rows, len(names)):
        raise Refusal(f"posterior has the shape {given.shape}: give {wanted}.")
    given = given[dataset.rows - 1]
    if not (given.min() >= 0 and sum_to_one(given)):
        raise Refusal("posterior does not hold probabilities: each line must be at least 0, and sum to 1.")
    predictability = given.max(axis=1) / given.sum(axis=1)
    right = np.mean(given.argmax(axis=1) == dataset.labels)
    # An "exact" curve from a wrong P would mislead, so a gap that chance cannot explain is refused.
    noise = (np.sqrt(predictability @ (1 - predictability)) + 1) / len(given)
    if abs(right - predictability.mean()) > _FAR_BEYOND_CHANCE * noise:
        raise Refusal(
            f"posterior cannot be the true P(y | x): its likeliest label should be right on "
            f"{percent(predictability.mean())} of the rows, and is on {percent(right)}. Put its columns in "
            f"the order {listed([*names])}, or give a model's probabilities as model_outputs."
        )
    return experiment.but(source=_changed(experiment.source, partial(replace, predictability=predictability)))


def _changed(source: Source, change: Callable[[Dataset], Dataset]) -> Source:
    """Return a finite source as arrays, with the dataset of each of its models changed alike."""
    first = with_model(source, "")
    assert not isinstance(first, Known)
    return with_model(Arrays(load(first, Progress()).for_each_model(change)), source.facts.model)


def own_teacher(teacher: LearningFunction, length: int, given: Given) -> OwnTeacher:
    """Make a teacher from a learning function, or from a list of its values."""
    if teacher_of(given, IDEAL) is not IDEAL:
        raise Refusal("teacher= decides when every label comes: leave out lag, every and their like.")
    if callable(teacher):
        return OwnTeacher.from_function(teacher, length)
    if not isinstance(teacher, list | tuple | range | np.ndarray):
        raise Refusal(f"teacher cannot be {brief(teacher)}: give a function of the trial, or a list.")
    values = [*teacher[:length], *[None] * (length - len(teacher))]
    return OwnTeacher.from_function(lambda trial: values[trial - 1], length)
