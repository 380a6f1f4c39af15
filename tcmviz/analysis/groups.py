"""The columns by which a run's trials can be grouped, and the search for one by a user's spelling."""

import numpy as np

from tcmviz.data.groups import MOST_GROUPS, Groups, column_named, columns_to_calibrate, label_heading
from tcmviz.engine.stream import Stream
from tcmviz.engine.trace import Trace
from tcmviz.errors import Refusal
from tcmviz.text.wording import listed, quoted


def usual_groupings(stream: Stream) -> list[str]:
    """Return the names of the columns worth offering: categories and dates, then numbers, then the label."""
    few = [
        column
        for column in stream.columns
        if len(column.categories or ()) <= MOST_GROUPS or column.name == stream.dataset.time_name
    ]
    return [
        *(column.name for column in sorted(few, key=lambda each: not each.categories)),
        label_heading(stream.dataset),
    ]


def has_column(stream: Stream, wanted: str) -> bool:
    return column_named(wanted, stream.columns, stream.dataset) is not None


def groups_of(stream: Stream, wanted: str) -> Groups:
    """Group the examples by a column, given by its name in any case or by its number from 1."""
    if (name := column_named(wanted, stream.columns, stream.dataset)) is None:
        offered = listed([*map(quoted, usual_groupings(stream))])
        raise Refusal(f"There is no column {quoted(wanted)} to group by: give one of {offered}.")
    if any(column.name == name for column in stream.columns):
        return stream.groups(name)
    return stream.examples.derive(
        Groups, lambda: Groups(name, stream.label_names, stream.labels.astype(np.int16))
    )


def groups_asked_for(trace: Trace, wanted: str) -> Groups | None:
    """Return the groups of the column that the user has chosen, or else of the one that the run calibrates.

    A column that was chosen for other data, and that this data lacks, counts as no choice.
    """
    column = wanted if has_column(trace.stream, wanted) else trace.experiment.by_group
    return groups_of(trace.stream, column) if column else None


def can_calibrate(stream: Stream, groups: Groups) -> bool:
    """Say whether `by_group` can name these groups, as it cannot for labels or for an array's groups."""
    is_named = any(column.name == groups.column for column in columns_to_calibrate(stream.dataset))
    return is_named and groups is groups_of(stream, groups.column)
