"""A `Dataset` is a finite collection of labelled objects, with a record of the columns that it came from."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from tcmviz.support.arrays import Floats, Ints

OutputScale = Literal["probabilities", "unnormalised", "percentages", "log-probabilities", "logits"]


@dataclass(frozen=True, eq=False)
class SourceColumn:
    name: str
    values: Floats
    """For every row of the source, labelled or not: a number or a position in `categories`, else NaN."""
    categories: tuple[str, ...] | None = None

    def cell(self, row: int) -> str:
        """Return the text of a row's cell. Rows count from 1."""
        if math.isnan(value := float(self.values[row - 1])):
            return ""
        return f"{value:.15g}" if self.categories is None else self.categories[int(value)]


class Origin(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The part that each column of a table played, and how it was read. New rows are read the same way."""

    header: tuple[str, ...]
    label: str
    features: tuple[str, ...]
    """The columns that the objects were made from, whether they are features or a model's outputs."""
    keep_case: bool = False
    output_scale: OutputScale = "probabilities"
    output_order: tuple[int, ...] = ()
    """For each label, the position of its output. A single column is second, after its complement."""
    lengths: tuple[str, ...] = ()
    """The features that are free text for a user's own model. The objects hold only their lengths."""
    ticks: tuple[str, ...] = ()
    """The features whose cells are a tick or blank. Each becomes one feature, 1 or 0."""
    first_index: int | None = None
    """In a LIBSVM file, the index of the feature x1."""
    identifiers: tuple[str, ...] = ()
    time: str = ""
    """The column whose order the user has asked the run to follow."""
    label_time: str = ""
    day_first: bool | None = None


def columns_of_matrix(objects: Floats, names: tuple[str, ...], rows: Ints) -> tuple[SourceColumn, ...]:
    """Return the columns of a source that has nothing but its objects. They are views wherever possible."""
    if not np.array_equal(rows, np.arange(1, len(rows) + 1)):
        objects, given = np.full((rows.max(), len(names)), np.nan), objects
        objects[rows - 1] = given
    return tuple(map(SourceColumn, names, objects.T))


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows in the source's own order, unscaled, with no missing values."""

    objects: Floats
    """Shape (rows, features), C-contiguous."""
    labels: Ints
    """Positions in `label_names`."""
    label_names: tuple[str, ...]
    """Ordered by value when all are numbers, else alphabetically."""
    feature_names: tuple[str, ...]
    rows: Ints
    """Each example's data row in the source, counted from 1."""
    image_side: int | None = None
    """Set when each row is a square picture, stored line by line."""
    model_outputs: bool = False
    """Set when the objects are a trained model's probabilities, a column for each label."""
    frame: Any = None
    """The pandas data frame, Series or texts that it was read from, for a user's model. It has every row."""
    origin: Origin | None = None
    """None for built-in data."""
    own_columns: tuple[SourceColumn, ...] = ()
    """The source's columns, kept only if `objects` do not show them all as they were."""
    times: Floats | None = None
    """When each example came, if the source has a time column. No time is missing, and they may tie."""
    time_name: str = ""
    """The name of that column."""
    calendar_times: bool = False
    """Whether the times are seconds since 1970 in UTC. If not, they are plain numbers, such as steps."""
    label_times: Floats | None = None
    """When each example's label came, on the scale of `times`, or NaN for never."""
    row_times: Floats | None = None
    """The time of every row of the source, labelled or not. It is kept only beside `label_times`."""
    set_aside: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """Rows of the source that are neither examples nor to be predicted, such as a subject's further rows."""
    predictability: Floats | None = None
    """The true probability of each object's likeliest label, if the user knows P(y | x) and has given it."""
    model_name: str = ""
    """What the model whose outputs these are is called, if it is one of several."""
    other_models: tuple["Dataset", ...] = ()
    """The same examples with the outputs of each further model. Only the first model's dataset has them."""

    @property
    def models(self) -> dict[str, "Dataset"]:
        """The dataset of each model by its name, this one first. It is empty unless there are several."""
        return {each.model_name: each for each in (self, *self.other_models)} if self.other_models else {}

    def for_each_model(self, change: Callable[["Dataset"], "Dataset"]) -> "Dataset":
        """Return a changed copy, in which the datasets of any other models are changed likewise."""
        return replace(change(self), other_models=tuple(map(change, self.other_models)))

    @cached_property
    def columns(self) -> tuple[SourceColumn, ...]:
        """Every column but the label, in the source's own words and units, whether it is a feature or not."""
        return self.own_columns or columns_of_matrix(self.objects, self.feature_names, self.rows)

    @property
    def output_names(self) -> set[str]:
        """The names among `columns` that stand for a model's outputs, whichever way those are named."""
        in_source = self.origin.features if self.origin and self.own_columns else self.feature_names
        return set(in_source if self.model_outputs else ())

    @cached_property
    def repeats(self) -> int:
        """The number of rows that have the object of an earlier row."""
        mixture = np.sqrt(np.pi + np.arange(self.objects.shape[1]))  # Different objects get different sums.
        return len(self.objects) - len(np.unique(np.einsum("ij,j->i", self.objects, mixture)))


def ordered_labels(names: Iterable[str]) -> tuple[str, ...]:
    """Return the distinct names, by value if all are numbers, and else alphabetically in any case."""
    distinct = set(names)
    try:
        if all(math.isfinite(float(name)) for name in distinct):
            return tuple(sorted(distinct, key=lambda name: (float(name), name)))
    except ValueError:
        pass
    return tuple(sorted(distinct, key=lambda name: (name.casefold(), name)))
