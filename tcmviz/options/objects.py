"""What only Python can give: arrays, a model's probabilities and a learning function."""

import dataclasses
import os
import warnings
from collections.abc import Callable, Sequence
from reprlib import repr as brief
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.data.origin import Origin, SourceColumn
from tcmviz.data.probabilities import dataset_of_outputs
from tcmviz.data.sources import Arrays
from tcmviz.engine.trace import Trace
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.options.building import import_choices, print_report, teacher_of
from tcmviz.options.table import Given
from tcmviz.teachers.teacher import IDEAL, OwnTeacher

NOT_ARRAYS = (str, os.PathLike, Experiment, Trace, type(None))
COLUMN_OPTIONS = ("label", "features", "categorical", "model_outputs", "keep_case", "images")
LearningFunction = Callable[[int], int | None] | Sequence[int | None]


def source_of_arrays(objects: Any, labels: ArrayLike | None, given: Given) -> Arrays:
    from tcmviz.data.tables.arrays import AS_GIVEN, dataset_from_arrays

    if isinstance(objects, NOT_ARRAYS):
        raise Refusal(
            "y goes only with an array of objects: give run(X, y), or name each option, as in n=500."
        )
    if labels is None and "label" not in given:
        raise Refusal('The objects have no labels: give them as y, as in run(X, y), or name label="column".')
    if labels is not None and "label" in given:
        raise Refusal("y and label both give the labels: keep one.")
    if "noise" in given or "drawing" in given:
        raise Refusal("noise and drawing apply only to a built-in source: leave them out.")
    choices = import_choices({name: given[name] for name in COLUMN_OPTIONS if name in given}, AS_GIVEN)
    return Arrays(dataset_from_arrays(objects, labels, choices))


def source_of_outputs(objects: Any, outputs: Any, labels: ArrayLike) -> Arrays:
    from tcmviz.data.tables.arrays import dataset_from_arrays

    if objects is not None:
        warnings.warn("Given model_outputs, the objects X play no part.", stacklevel=3)
    try:
        values = np.array(outputs, dtype=float)
        values = values[:, None] if values.ndim == 1 else values
        count, columns = values.shape
    except (TypeError, ValueError):
        raise Refusal(
            "model_outputs is not a matrix of numbers: give a probability for each label."
        ) from None
    if count != len(np.atleast_1d(labels)):
        raise Refusal(f"model_outputs has {count:,} rows, and y has not: give one label for each row.")
    # The labels are read as they are beside any X, which also checks the index of a data frame.
    read = dataset_from_arrays(
        outputs.iloc[:, :1] if hasattr(outputs, "columns") and hasattr(outputs, "iloc") else values[:, 0],
        labels,
    )
    names = [str(name) for name in getattr(outputs, "columns", [f"column{n}" for n in range(1, columns + 1)])]
    labelled = values if len(read.rows) == count else values[read.rows - 1]
    dataset, notes = dataset_of_outputs(labelled, names, read.labels, read.label_names, read.rows)
    print_report(notes)
    origin, own = Origin(tuple(names), "", tuple(names)), tuple(map(SourceColumn, names, values.T))
    return Arrays(dataclasses.replace(dataset, origin=origin, own_columns=own))


def own_teacher(teacher: LearningFunction, length: int, given: Given) -> OwnTeacher:
    if teacher_of(given, IDEAL) is not IDEAL:
        raise Refusal("teacher= decides when every label comes: leave out lag, every and their like.")
    if callable(teacher):
        return OwnTeacher.from_function(teacher, length)
    if not isinstance(teacher, list | tuple | range | np.ndarray):
        raise Refusal(f"teacher cannot be {brief(teacher)}: give a function of the trial, or a list.")
    values = [*teacher[:length], *[None] * (length - len(teacher))]
    return OwnTeacher.from_function(lambda trial: values[trial - 1], length)
