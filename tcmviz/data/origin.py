"""The columns that a dataset was made from, as its source has them."""

import math
from dataclasses import dataclass

import numpy as np
from msgspec import Struct

from tcmviz.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class SourceColumn:
    name: str
    values: Floats
    """For every row of the source, labelled or not: a number or a position in `categories`, else NaN."""
    categories: tuple[str, ...] | None = None

    def cell(self, row: int) -> str:
        """Rows count from 1."""
        if math.isnan(value := float(self.values[row - 1])):
            return ""
        return f"{value:.15g}" if self.categories is None else self.categories[int(value)]


class Origin(Struct, frozen=True, forbid_unknown_fields=True):
    """The part that each column of a table played, which new rows must follow."""

    header: tuple[str, ...]
    label: str
    features: tuple[str, ...]
    keep_case: bool = False


def columns_of_matrix(objects: Floats, names: tuple[str, ...], rows: Ints) -> tuple[SourceColumn, ...]:
    if not np.array_equal(rows, np.arange(1, len(rows) + 1)):
        objects, given = np.full((rows.max(), len(names)), np.nan), objects
        objects[rows - 1] = given
    return tuple(map(SourceColumn, names, objects.T))
