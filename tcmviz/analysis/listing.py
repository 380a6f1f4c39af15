"""The trials of a run as a list, chosen and sorted."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from tcmviz.analysis.groups import groups_of, has_column
from tcmviz.analysis.placement import parts_of
from tcmviz.data.origin import SourceColumn
from tcmviz.engine.regions import in_region, regions_in_full
from tcmviz.engine.trace import Trace
from tcmviz.support.arrays import Bools, Ints, SmallInt
from tcmviz.text.wording import counted, shortened

OutcomeFilter = Literal["all", "errors", "empty", "uncertain", "right"]
OUTCOMES = ("right", "uncertain", "error", "error, uncertain", "error, empty")
Chosen = Ints | slice


class TrialQuery(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """It describes its trials, and so stays true as δ, the seed or the predictor changes."""

    outcome: OutcomeFilter = "all"
    label: str | None = None
    size: int | None = None
    """Of the region."""
    largest_size: int | None = None
    """If given, the list takes the regions of all sizes from `size` up to this one."""
    uncertain: bool = False
    holds: str | None = None
    """A label in the region."""
    group: tuple[str, str] | None = None
    """A column, and one of its groups."""
    part: int | None = None
    """Of the object space."""
    rows: tuple[int, ...] = ()
    sort: int = 0
    """A position among the list's columns."""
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
    """What it is sorted by, for these trials."""
    texts: Callable[[Ints], Sequence[str]] | None = None
    """If it does not show the keys themselves."""
    follows_delta: bool = False

    def cells(self, trials: Ints) -> Sequence[object]:
        return self.texts(trials) if self.texts else list(self.keys(trials).tolist())


def outcomes_of(trace: Trace, delta: float, chosen: Chosen) -> NDArray[np.int8]:
    """Positions in `OUTCOMES`."""
    right, some, several = (
        in_region(p[chosen], delta).view(np.int8) for p in (trace.true_p, trace.largest_p, trace.second_p)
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
            lambda t: regions_in_full(trace.p_values[t], delta, names),
            follows_delta=True,
        ),
        ListColumn("outcome", outcomes, lambda t: [OUTCOMES[each] for each in outcomes(t).tolist()], True),
        ListColumn("confidence", lambda t: 1 - trace.second_p[t]),
        ListColumn("credibility", lambda t: trace.largest_p[t]),
        *map(own, source_columns),
    ]


def in_order(column: ListColumn, descending: bool) -> Ints:
    """All the trials, counted from 0. Ties stay in their order, and missing values come last."""
    keys = column.keys(slice(None))
    return np.argsort(-keys if descending else keys, kind="stable")


def matching(trace: Trace, delta: float, query: TrialQuery) -> Bools:
    chosen = np.ones(len(trace), dtype=bool)
    for condition in _conditions(trace, delta, query):
        chosen &= condition[: len(trace)]
    return chosen


def _conditions(trace: Trace, delta: float, query: TrialQuery) -> Iterator[Bools]:
    """A name that this run lacks matches nothing."""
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
        yield (
            in_region(trace.p_values[:, names.index(query.holds)], delta) if query.holds in names else nothing
        )
    if query.group:
        column, name = query.group
        groups = groups_of(stream, column) if has_column(stream, column) else None
        yield groups.members == groups.names.index(name) if groups and name in groups.names else nothing
    if query.part is not None:
        yield parts_of(stream).members == query.part
    if query.rows:
        yield np.isin(stream.rows, query.rows)
