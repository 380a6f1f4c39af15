"""Group the examples by any column of their source, without looking at errors.

Categories are groups as they are, numbers are cut into equally full bins, and dates into calendar periods.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tcmviz.analysis.placement import equally_full, slice_of
from tcmviz.data.dataset import SourceColumn
from tcmviz.data.tables.spelling import is_date, is_named_a_time, seconds_of_numbers, seconds_of_texts
from tcmviz.engine.stream import Stream
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import listed, quoted

MOST_GROUPS = 100
# Dates are grouped by the shortest of these periods that gives no more than `_MOST_PERIODS` groups.
_PERIODS, _MOST_PERIODS = ("minute", "hour", "day", "week", "month", "quarter", "year"), 31
_SECONDS_IN = {"minute": 60, "hour": 3_600, "day": 86_400, "week": 7 * 86_400}
_FIRST_MONDAY = 4 * 86_400


@dataclass(frozen=True, eq=False)
class Groups:
    column: str
    names: tuple[str, ...]
    members: NDArray[np.int16]
    """Each example's group, as a position in `names`."""


def label_heading(stream: Stream) -> str:
    origin = stream.dataset.origin
    return (origin and origin.label) or "label"


def usual_groupings(stream: Stream) -> list[str]:
    """Return the names of the columns worth offering: categories and dates, then numbers, then the label."""
    few = [
        column
        for column in stream.columns
        if len(column.categories or ()) <= MOST_GROUPS or column.name == stream.dataset.time_name
    ]
    return [
        *(column.name for column in sorted(few, key=lambda each: not each.categories)),
        label_heading(stream),
    ]


def _name_of(stream: Stream, wanted: str) -> str | None:
    names = [*(column.name for column in stream.columns), label_heading(stream)]
    origin = stream.dataset.origin
    spellings = {str(number): name for number, name in enumerate(origin.header if origin else names, 1)}
    spellings |= {name.casefold(): name for name in names}
    name = wanted if wanted in names else spellings.get(wanted.strip().casefold())
    return name if name in names else None


def has_column(stream: Stream, wanted: str) -> bool:
    return _name_of(stream, wanted) is not None


def groups_of(stream: Stream, wanted: str) -> Groups:
    """Group the examples by a column, given by its name in any case or by its number from 1."""
    if (name := _name_of(stream, wanted)) is None:
        offered = listed([*map(quoted, usual_groupings(stream))])
        raise Refusal(f"There is no column {quoted(wanted)} to group by: give one of {offered}.")
    columns = {column.name: column for column in stream.columns}
    if name not in columns:
        return stream.examples.derive(
            Groups, lambda: Groups(name, stream.label_names, stream.labels.astype(np.int16))
        )
    day_first = stream.dataset.origin.day_first if stream.dataset.origin else None
    return stream.examples.derive((Groups, name), lambda: grouped(columns[name], stream.rows, day_first))


def grouped(column: SourceColumn, rows: Ints, day_first: bool | None = None) -> Groups:
    """Group these rows, counted from 1, by a column. `day_first` settles dates such as 01/02/2024."""
    seconds = _calendar_times(column, day_first)
    values = (column.values if seconds is None else seconds)[rows - 1]
    present = ~np.isnan(values)
    names, members = list[str](), np.zeros(len(rows), dtype=np.int16)
    if present.any():
        known = values[present]
        if seconds is not None:
            names, members[present] = _periods(known)
        else:
            names, members[present] = (
                _categories(known, column.categories) if column.categories else _bins(known)
            )
    if not present.all():
        names, members[~present] = [*names, "(missing)"], len(names)
    return Groups(column.name, tuple(names), members)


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


def _periods(seconds: Floats) -> tuple[list[str], Ints]:
    """Return the names of the calendar periods in which these times fall, and each time's period."""
    whole = np.floor(seconds).astype(np.int64)
    # Dates that have no time of day are not named as if they were midnight.
    for period in _PERIODS[2:] if not (whole % _SECONDS_IN["day"]).any() else _PERIODS:
        if period in _SECONDS_IN:
            starts = whole - (whole - _FIRST_MONDAY) % _SECONDS_IN[period]
        else:
            months = whole.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)
            months -= months % {"month": 1, "quarter": 3, "year": 12}[period]
            starts = months.astype("datetime64[M]").astype("datetime64[s]").astype(np.int64)
        distinct, members = np.unique(starts, return_inverse=True)
        if len(distinct) <= _MOST_PERIODS:
            break
    names = [_period_name(text, period) for text in distinct.astype("datetime64[s]").astype(str)]
    return _categories(members.astype(float), tuple(names))


def _period_name(start: str, period: str) -> str:
    """Name a period from its start, which is written as 2024-01-31T09:30:00."""
    names = {"day": start[:10], "week": f"week of {start[:10]}", "month": start[:7], "year": start[:4]}
    names["quarter"] = f"{start[:4]} Q{(int(start[5:7]) + 2) // 3}"
    return names.get(period, start[:16].replace("T", " "))


def _categories(values: Floats, categories: tuple[str, ...]) -> tuple[list[str], Ints]:
    """Return the categories that occur, and each value's. Of very many, the rarer are put together."""
    codes = values.astype(np.int64)
    counts = np.bincount(codes)
    kept = np.sort(np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_GROUPS)])
    places = np.full(len(counts), len(kept))
    places[kept] = np.arange(len(kept))
    others = ["(all others)"] if np.count_nonzero(counts) > len(kept) else []
    return [*(categories[code] for code in kept), *others], places[codes]


def _bins(values: Floats) -> tuple[list[str], Ints]:
    """Cut the values into about equally full bins, each named by its least and its greatest value."""
    slices = slice_of(values, equally_full(values))
    counts = np.bincount(slices)
    stops = np.cumsum(counts[counts > 0])
    ends = np.sort(values)[np.column_stack([stops - counts[counts > 0], stops - 1])]
    for digits in range(3, 18):
        texts = [[_rounded(end, digits, max(map(abs, pair))) for end in pair] for pair in ends.tolist()]
        names = [" to ".join(dict.fromkeys(pair)) for pair in texts]
        are_ends_apart = [low != high for low, high in texts] == (ends[:, 0] != ends[:, 1]).tolist()
        if are_ends_apart and len(set(names)) == len(names):
            break
    return names, (np.cumsum(counts > 0) - 1)[slices]


def _rounded(value: float, digits: int, largest: float) -> str:
    """Round to the place at which `largest` has this many digits, but never beyond a whole number."""
    if 0 < largest < 10**digits:
        value = round(value, digits - 1 - math.floor(math.log10(largest))) + 0.0  # Never −0.
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"
