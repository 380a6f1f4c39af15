"""The columns that a dataset was made from, as its source has them."""

import math
from dataclasses import dataclass
from typing import Literal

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
