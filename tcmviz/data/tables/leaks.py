"""Features that give the label away."""

from dataclasses import replace

import numpy as np

from tcmviz.data.tables.columns import MANY, Column
from tcmviz.data.tables.labelling import Categories, feature_categories
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress
from tcmviz.text.wording import quoted

COPY = "a copy of the label"
# So few rows clear nearly every column, at little cost.
_ROWS_TRIED_FIRST = 200
# With fewer rows for each group, a column may decide the label by chance.
_ROWS_IN_A_GROUP = 5


def leaks(features: list[Column], labels: Categories, progress: Progress) -> dict[Column, Column]:
    """Each feature that decides the label, with a note, and with a flaw if it is a copy beside others."""
    noted, copies, step = {}, [], len(labels.codes) // _ROWS_TRIED_FIRST + 1
    for column in features if len(features) > 1 else ():
        if (values := column.numbers) is None:
            codes = feature_categories(column, ".", False, progress).codes
            values = np.where(codes < 0, np.nan, codes)
        if _groups(values[::step], labels.codes[::step], column.distinct < MANY):
            groups = _groups(values, labels.codes, column.distinct < MANY)
            known = np.count_nonzero((labels.codes >= 0) & ~np.isnan(values))
            is_copy = groups == column.distinct == len(labels.names)
            if 2 * column.missing < len(values) and (is_copy or 1 < groups <= known / _ROWS_IN_A_GROUP):
                note = f"{quoted(column.name)} alone decides the label: if it gives it away, leave it out."
                noted[column] = replace(column, notes=[*column.notes, note])
                if is_copy:
                    copies.append(column)
    return noted | {c: replace(noted[c], flaw=COPY) for c in copies if len(copies) < len(features)}


def _groups(values: Floats, labels: Ints, are_few: bool) -> int:
    """How many values, or ranges of them, have one label each. 0 if they do not tell the label."""
    rows = np.flatnonzero((labels >= 0) & ~np.isnan(values))
    rows = rows[np.argsort(values[rows])]
    steps, changes = np.diff(values[rows]) > 0, np.diff(labels[rows]) != 0
    in_ranges = changes.sum() < len(np.unique(labels[rows]))
    tells = not (changes & ~steps).any() and (in_ranges or are_few)
    return int((changes if in_ranges else steps).sum()) + 1 if tells else 0
