"""The examples grouped by any column of their source, without a look at errors."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tcmviz.analysis.placement import equally_full, slice_of
from tcmviz.data.origin import SourceColumn
from tcmviz.engine.stream import Stream
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import listed, quoted

MOST_GROUPS = 100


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
    """The names of the columns worth offering: categories, then numbers, then the label."""
    few = [column for column in stream.columns if len(column.categories or ()) <= MOST_GROUPS]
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
    """By the column's name, in any case, or by its number from 1."""
    if (name := _name_of(stream, wanted)) is None:
        offered = listed([*map(quoted, usual_groupings(stream))])
        raise Refusal(f"There is no column {quoted(wanted)} to group by: give one of {offered}.")
    columns = {column.name: column for column in stream.columns}
    if name not in columns:
        return stream.examples.derive(
            Groups, lambda: Groups(name, stream.label_names, stream.labels.astype(np.int16))
        )
    return stream.examples.derive((Groups, name), lambda: grouped(columns[name], stream.rows))


def grouped(column: SourceColumn, rows: Ints) -> Groups:
    values = column.values[rows - 1]
    present = ~np.isnan(values)
    names, members = list[str](), np.zeros(len(rows), dtype=np.int16)
    if present.any():
        known = values[present]
        names, members[present] = _categories(known, column.categories) if column.categories else _bins(known)
    if not present.all():
        names, members[~present] = [*names, "(missing)"], len(names)
    return Groups(column.name, tuple(names), members)


def _categories(values: Floats, categories: tuple[str, ...]) -> tuple[list[str], Ints]:
    """Those that occur. Of very many, the rarer are put together."""
    codes = values.astype(np.int64)
    counts = np.bincount(codes)
    kept = np.sort(np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_GROUPS)])
    places = np.full(len(counts), len(kept))
    places[kept] = np.arange(len(kept))
    others = ["(all others)"] if np.count_nonzero(counts) > len(kept) else []
    return [*(categories[code] for code in kept), *others], places[codes]


def _bins(values: Floats) -> tuple[list[str], Ints]:
    """About equally full, and named by the least and the greatest value in each."""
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
    """To the place at which `largest` has this many digits, but to a whole number at most."""
    if 0 < largest < 10**digits:
        value = round(value, digits - 1 - math.floor(math.log10(largest))) + 0.0  # Never −0.
    return f"{value:.0f}" if 10**digits <= abs(value) < 1e15 else f"{value:.{digits}g}"
