"""The trials of a run as a list: its columns, and the queries that filter and sort it."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from tcmviz.analysis.groups import groups_of, has_column
from tcmviz.analysis.placement import parts_of
from tcmviz.data.dataset import SourceColumn
from tcmviz.engine.regions import in_region, regions_in_full
from tcmviz.engine.trace import Trace
from tcmviz.support.arrays import Bools, Ints, SmallInt
from tcmviz.text.wording import counted, shortened

OutcomeFilter = Literal["all", "errors", "empty", "uncertain", "right"]
OUTCOMES = ("right", "uncertain", "error", "error, uncertain", "error, empty")
Chosen = Ints | slice


class TrialQuery(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Which trials to list, and in what order.

    A query describes its trials and does not number them, so it stays true as δ, the seed or the predictor
    changes.
    """

    outcome: OutcomeFilter = "all"
    label: str | None = None
    size: int | None = None
    """The number of labels in the region."""
    largest_size: int | None = None
    """If given, the list takes the regions of all sizes from `size` up to this one."""
    uncertain: bool = False
    holds: str | None = None
    """A label that must be in the region."""
    group: tuple[str, str] | None = None
    """The name of a column, and that of one of its groups."""
    part: int | None = None
    """A part of the object space, as numbered by `placement.parts_of`."""
    rows: tuple[int, ...] = ()
    sort: int = 0
    """The position of the column that the list is sorted by."""
    descending: bool = False
    upto: int = 0
    """The list reaches this trial even when the playhead has gone back to look at one."""

    def in_words(self) -> str:
        sizes = counted(self.size or 0, "label")
        if self.largest_size is not None:
            sizes = f"{self.size} to {self.largest_size:,} labels"
        conditions = (
            self.outcome != "all" and self.outcome,
            self.uncertain and "several labels",
            self.label is not None and f"true label {self.label}",
            self.size is not None and f"regions of {sizes}",
            self.holds is not None and f"{self.holds} in the region",
            self.group and " = ".join(self.group),
            self.part is not None and "one part of the object space",
            self.rows and f"{'rows' if len(self.rows) > 1 else 'row'} {', '.join(map(str, self.rows))}",
        )
        return " · ".join(shortened(each, 50) for each in conditions if each)


class ListColumn(NamedTuple):
    heading: str
    keys: Callable[[Chosen], NDArray[Any]]
    """Gives the values that the column is sorted by, for the chosen trials."""
    texts: Callable[[Ints], Sequence[str]] | None = None
    """Gives the cells of the chosen trials, if the column does not show its keys as they are."""
    follows_delta: bool = False

    def cells(self, trials: Ints) -> Sequence[object]:
        return self.texts(trials) if self.texts else list(self.keys(trials).tolist())


def outcomes_of(trace: Trace, delta: float, chosen: Chosen) -> NDArray[np.int8]:
    """Return the outcome of each chosen trial, as a position in `OUTCOMES`."""
    levels = trace.levels(delta)[chosen]
    right, some, several = (
        in_region(p[chosen], levels).view(np.int8) for p in (trace.true_p, trace.largest_p, trace.second_p)
    )
    return np.asarray(several + 2 * (2 - right - some), dtype=np.int8)


def list_columns(trace: Trace, delta: float, source_columns: Sequence[SourceColumn]) -> list[ListColumn]:
    rows = trace.stream.rows[: len(trace)]
    names = trace.label_names
    outcomes = partial(outcomes_of, trace, delta)
    numbers = np.arange(1, len(trace) + 1)

    def own(column: SourceColumn) -> ListColumn:
        return ListColumn(
            column.name, lambda t: column.values[rows[t] - 1], lambda t: [*map(column.cell, rows[t].tolist())]
        )

    return [
        ListColumn("trial", lambda t: numbers[t]),
        ListColumn("row", lambda t: rows[t]),
        ListColumn(
            "label", lambda t: trace.labels[t], lambda t: [names[y] for y in trace.labels[t].tolist()]
        ),
        ListColumn(
            "region",
            lambda t: trace.sizes(delta)[t].astype(SmallInt),
            lambda t: regions_in_full(trace.p_values[t], trace.levels(delta)[t], names),
            follows_delta=True,
        ),
        ListColumn("outcome", outcomes, lambda t: [OUTCOMES[each] for each in outcomes(t).tolist()], True),
        *([ListColumn("level", lambda t: trace.levels(delta)[t], None, True)] if trace.adaptive else []),
        ListColumn("confidence", lambda t: 1 - trace.second_p[t]),
        ListColumn("credibility", lambda t: trace.largest_p[t]),
        *map(own, source_columns),
    ]


def in_order(column: ListColumn, descending: bool) -> Ints:
    """Sort all the trials, counted from 0, by a column. Ties keep their order; missing values come last."""
    keys = column.keys(slice(None))
    return np.argsort(-keys if descending else keys, kind="stable")


def matching(trace: Trace, delta: float, query: TrialQuery) -> Bools:
    """Flag the trials that meet every condition of the query."""
    chosen = np.ones(len(trace), dtype=bool)
    for condition in _conditions(trace, delta, query):
        chosen &= condition[: len(trace)]
    return chosen


def _conditions(trace: Trace, delta: float, query: TrialQuery) -> Iterator[Bools]:
    """Yield the flags of each condition. A label or group that this run lacks matches no trial."""
    stream, names, nothing = trace.stream, trace.label_names, np.zeros(len(trace), dtype=bool)
    if query.outcome != "all":
        yield ~trace.errors(delta) if query.outcome == "right" else getattr(trace, query.outcome)(delta)
    if query.uncertain:
        yield trace.uncertain(delta)
    if query.label is not None:
        yield trace.labels == names.index(query.label) if query.label in names else nothing
    if query.size is not None:
        sizes = trace.sizes(delta)
        yield (sizes >= query.size) & (sizes <= (query.largest_size or query.size))
    if query.holds is not None:
        levels = trace.levels(delta)
        yield (
            in_region(trace.p_values[:, names.index(query.holds)], levels)
            if query.holds in names
            else nothing
        )
    if query.group:
        column, name = query.group
        groups = groups_of(stream, column) if has_column(stream, column) else None
        yield groups.of_example == groups.names.index(name) if groups and name in groups.names else nothing
    if query.part is not None:
        yield parts_of(stream).of_example == query.part
    if query.rows:
        yield np.isin(stream.rows, query.rows)
