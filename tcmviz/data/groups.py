"""Sort rows into groups by one column of their source. Start at `grouped`.

Categories are groups as they are, numbers are cut into equally full bins, and dates into calendar periods.
The rule looks at neither labels nor errors, so a run can calibrate each group, and new rows can follow it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tcmviz.data.dataset import Dataset, SourceColumn
from tcmviz.data.tables.spelling import is_date, is_named_a_time, seconds_of_numbers, seconds_of_texts
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats, Ints, SmallInt, SmallInts
from tcmviz.text.wording import listed, quoted

MOST_GROUPS = 100
MISSING = "(missing)"
"""The name of the group of rows whose cell is blank."""
UNSEEN = -1
"""Stands for the group of a new row that belongs to none of the known groups."""

_SLICES, _SLICING_SAMPLE = 12, 20_000
# Dates are grouped by the shortest of these periods that gives no more than `_MOST_PERIODS` groups.
_PERIODS, _MOST_PERIODS = ("minute", "hour", "day", "week", "month", "quarter", "year"), 31
_SECONDS_IN = {"minute": 60, "hour": 3_600, "day": 86_400, "week": 7 * 86_400}
_FIRST_MONDAY = 4 * 86_400

_Rule = Callable[[Floats], Ints]
"""Gives the group of each value, or `UNSEEN`. No value is missing."""


@dataclass(frozen=True, eq=False)
class Groups:
    column: str
    names: tuple[str, ...]
    of_example: NDArray[np.int16]
    """Each example's group, as a position in `names`."""
    place: Callable[[SourceColumn], Ints] | None = None
    """Gives the group of each row in the same column of other rows, or `UNSEEN`. Labels have no such rule."""


def label_heading(dataset: Dataset) -> str:
    return (dataset.origin and dataset.origin.label) or "label"


def column_named(wanted: str, columns: Sequence[SourceColumn], dataset: Dataset) -> str | None:
    """Return the exact name of one of `columns`, or the label's, given in any case or by number from 1."""
    names = [*(column.name for column in columns), label_heading(dataset)]
    header = dataset.origin.header if dataset.origin else names
    spellings = {str(number): name for number, name in enumerate(header, 1)}
    spellings |= {name.casefold(): name for name in names}
    name = wanted if wanted in names else spellings.get(wanted.strip().casefold())
    return name if name in names else None


def columns_to_calibrate(dataset: Dataset) -> list[SourceColumn]:
    """Return the columns whose cells are known before a row's label is. Only those can choose its rivals."""
    label_time = dataset.origin.label_time if dataset.origin else ""
    return [column for column in dataset.columns if column.name != label_time]


def column_to_calibrate(dataset: Dataset, wanted: str) -> SourceColumn:
    """Return the column that `--by-group` names, or refuse it."""
    name, columns = column_named(wanted, dataset.columns, dataset), columns_to_calibrate(dataset)
    if column := next((each for each in columns if each.name == name), None):
        return column
    if name == label_heading(dataset):
        raise Refusal(f"{quoted(name)} is the label, which a new row lacks: use --by-label in its place.")
    offered = listed([quoted(each.name) for each in sorted(columns, key=lambda each: not each.categories)])
    fault = f"{quoted(name)} is known only with the label" if name else f"There is no column {quoted(wanted)}"
    raise Refusal(f"{fault}, so its groups cannot be calibrated: give --by-group one of {offered}.")


def grouped(
    column: SourceColumn, rows: Ints, day_first: bool | None = None, population: Floats | None = None
) -> Groups:
    """Group these rows, counted from 1, by a column. `day_first` settles dates such as 01/02/2024.

    Bins are cut from the values of the `population`, if it is given, so that they do not depend on which rows
    a run happens to have.
    """
    seconds = _calendar_times(column, day_first)
    values = (column.values if seconds is None else seconds)[rows - 1]
    known = values[~np.isnan(values)]
    if not len(known):
        names, rule = list[str](), _among(known)
    elif seconds is not None:
        names, rule = _periods(known)
    elif column.categories:
        names, rule = _categories(known, column.categories)
    else:
        names, rule = _bins(known, known if population is None else population[~np.isnan(population)])
    blank = len(names) if len(known) < len(values) else UNSEEN

    def groups_of(values: Floats) -> Ints:
        groups, present = np.full(len(values), blank), ~np.isnan(values)
        groups[present] = rule(values[present])
        return groups

    def place(other: SourceColumn) -> Ints:
        if seconds is not None:
            times = _calendar_times(other, day_first)
            return np.where(np.isnan(other.values), blank, UNSEEN) if times is None else groups_of(times)
        return groups_of(other.values if column.categories is None else _recoded(other, column.categories))

    names += [] if blank == UNSEEN else [MISSING]
    return Groups(column.name, tuple(names), groups_of(values).astype(np.int16), place)


def _recoded(column: SourceColumn, categories: tuple[str, ...]) -> Floats:
    """Return each cell's position among other `categories`: −1 if it is none of them, and NaN if blank."""
    positions = {name: position for position, name in enumerate(categories)}
    table = np.array([*(positions.get(name, -1) for name in column.categories or ()), np.nan])
    return table[np.nan_to_num(column.values, nan=-1).astype(np.int64)]


def _among(distinct: Floats | Ints, groups: Ints | None = None) -> _Rule:
    """Return the rule that gives these ascending values their `groups`, or one each, and others none."""
    table = np.append(np.arange(len(distinct)) if groups is None else groups, UNSEEN)
    padded = np.append(distinct, np.nan)

    def rule(values: Floats) -> Ints:
        places = np.searchsorted(distinct, values)
        return np.where(padded[places] == values, table[places], UNSEEN)

    return rule


def _calendar_times(column: SourceColumn, day_first: bool | None) -> Floats | None:
    """Return each row's seconds since 1970, if the column holds dates that can be read without doubt."""
    if np.isnan(column.values).all():
        return None
    if column.categories is None:
        return seconds_of_numbers(column.values, column.name) if is_named_a_time(column.name) else None
    some = column.categories[:MOST_GROUPS]
    if (
        2 * sum(map(is_date, some)) <= len(some)
        or (seconds := seconds_of_texts(column.categories, day_first)) is None
    ):
        return None
    places = np.nan_to_num(column.values, nan=-1).astype(np.int64)
    return None if np.isnan(seconds).all() else np.append(seconds, np.nan)[places]


def _periods(seconds: Floats) -> tuple[list[str], _Rule]:
    """Return the names of the calendar periods in which these times fall, and the rule for a time."""
    # Dates that have no time of day are not named as if they were midnight.
    for period in _PERIODS[2:] if not (np.floor(seconds) % _SECONDS_IN["day"]).any() else _PERIODS:
        distinct, members = np.unique(_starts(seconds, period), return_inverse=True)
        if len(distinct) <= _MOST_PERIODS:
            break
    names = [_period_name(text, period) for text in distinct.astype("datetime64[s]").astype(str)]
    names, of_period = _categories(members.astype(float), tuple(names))
    of_start = _among(distinct, of_period(np.arange(len(distinct), dtype=float)))
    return names, lambda times: of_start(_starts(times, period).astype(float))


def _starts(seconds: Floats, period: str) -> Ints:
    """Return the second at which the period of each time begins."""
    whole = np.floor(seconds).astype(np.int64)
    if period in _SECONDS_IN:
        return whole - (whole - _FIRST_MONDAY) % _SECONDS_IN[period]
    months = whole.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)
    months -= months % {"month": 1, "quarter": 3, "year": 12}[period]
    return months.astype("datetime64[M]").astype("datetime64[s]").astype(np.int64)


def _period_name(start: str, period: str) -> str:
    """Name a period from its start, which is written as 2024-01-31T09:30:00."""
    names = {"day": start[:10], "week": f"week of {start[:10]}", "month": start[:7], "year": start[:4]}
    names["quarter"] = f"{start[:4]} Q{(int(start[5:7]) + 2) // 3}"
    return names.get(period, start[:16].replace("T", " "))


def _categories(values: Floats, categories: tuple[str, ...]) -> tuple[list[str], _Rule]:
    """Name the categories that occur, and give their rule. Of very many, the rarer are put together."""
    counts = np.bincount(values.astype(np.int64))
    occurring = np.flatnonzero(counts)
    kept = np.sort(np.argsort(-counts, kind="stable")[: min(len(occurring), MOST_GROUPS)])
    places = np.full(len(counts), len(kept))
    places[kept] = np.arange(len(kept))
    others = ["(all others)"] if len(occurring) > len(kept) else []
    return [*(categories[code] for code in kept), *others], _among(occurring, places[occurring])


def _bins(values: Floats, population: Floats) -> tuple[list[str], _Rule]:
    """Cut bins that are about equally full in the population. Each is named by the ends of its `values`."""
    edges = equally_full(np.sort(population))
    counts = np.bincount(slice_of(values, edges), minlength=len(edges) - 1)
    stops = np.cumsum(counts[counts > 0])
    ends = np.sort(values)[np.column_stack([stops - counts[counts > 0], stops - 1])]
    for digits in range(3, 18):
        texts = [[_rounded(end, digits, max(map(abs, pair))) for end in pair] for pair in ends.tolist()]
        names = [" to ".join(dict.fromkeys(pair)) for pair in texts]
        are_ends_apart = [low != high for low, high in texts] == (ends[:, 0] != ends[:, 1]).tolist()
        if are_ends_apart and len(set(names)) == len(names):
            break
    if (ends[:, 0] == ends[:, 1]).all():
        # Each bin holds one value. Such values may be codes, so a new one must not join a bin nearby.
        return names, _among(ends[:, 0])
    groups = np.where(counts > 0, np.cumsum(counts > 0) - 1, UNSEEN)
    return names, lambda numbers: groups[slice_of(numbers, edges)]


def _rounded(value: float, digits: int, largest: float) -> str:
    """Round to the place at which `largest` has this many digits, but never beyond a whole number."""
    if 0 < largest < 10**digits:
        value = round(value, digits - 1 - math.floor(math.log10(largest))) + 0.0  # Never −0.
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"


def equally_full(values: Floats) -> Floats:
    """Return the edges of slices that hold about equally many values.

    Edges lie midway between values, so that a feature with few values gives each of them its own slice.
    """
    sample = np.sort(values[:: -(-len(values) // _SLICING_SAMPLE)])
    distinct = np.unique(sample)
    if len(distinct) == 1:
        return np.asarray(distinct[0] + np.array([-0.5, 0.5]) * max(abs(distinct[0]), 1))
    gaps = np.arange(len(distinct) - 1)
    if len(distinct) > _SLICES:
        cuts = sample[np.arange(1, _SLICES) * len(sample) // _SLICES]
        gaps = np.unique(np.minimum(np.searchsorted(distinct, cuts), gaps[-1]))
    return np.concatenate([[values.min()], distinct[gaps] / 2 + distinct[gaps + 1] / 2, [values.max()]])


def slice_of(values: Floats, edges: Floats) -> SmallInts:
    """Return the slice, counted from 0, that each value falls in."""
    return np.searchsorted(edges[1:-1], values).astype(SmallInt)
