"""Keep the columns that an experiment leaves out from reaching other people.

A table often has columns, such as names or diagnoses, that play no part in the experiment. The window shows
them, but no file or picture may hold their values. A column is *used* if it is the label, a feature or a
model's output, or if the user has chosen to group or to calibrate by it. Every other column is *left out*.

There are two ways out of the program, and each passes through this module:

- Saved experiments, autosaves and lessons are written from `session_for_others`.
- Pictures, animations, handouts and CSV files are made while `Workbench.for_others` is set. The workbench
  then gives panels `display_for_others`, and `View.columns` lacks the `left_out_columns`.
"""

import dataclasses
from collections.abc import Collection
from functools import cache, partial

from msgspec.structs import replace

from tcmviz.analysis.groups import groups_of, has_column, usual_groupings
from tcmviz.analysis.listing import TrialQuery
from tcmviz.data.dataset import Dataset, Origin
from tcmviz.data.sources import Arrays, Table
from tcmviz.engine.stream import Stream, stream_of
from tcmviz.experiment import Experiment
from tcmviz.formats.session import Display, Session
from tcmviz.support.progress import Progress

_SCATTER_PLOTS = ("examples", "why-object")
_GROUP_PLOTS = ("errors-by-group", "uncertain-by-group", "size-by-group")
_FIRST_SOURCE_COLUMN = 7
"""In the list of trials, the source's own columns come after this many that describe the trial."""


def _roles(origin: Origin) -> set[str]:
    """Return the names of the columns that play a part in the run."""
    return {origin.label, *origin.features, origin.time, origin.label_time}


def left_out_columns(experiment: Experiment, stream: Stream, group: str) -> frozenset[str]:
    """Return the names of the columns that neither play a part in the run nor are the chosen `group`."""
    if not (origin := stream.dataset.origin):
        return frozenset()
    used = {*_roles(origin), experiment.by_group, _full_name(stream, group)}
    return frozenset(column.name for column in stream.columns) - used


def display_for_others(display: Display, experiment: Experiment, stream: Stream) -> Display:
    """Return the display with which to draw `stream` for others. None of its choices is a left-out column."""
    if not (left_out := left_out_columns(experiment, stream, display.group)):
        return display
    display = _without_columns(display, stream, left_out)
    # With no column chosen, the Groups page shows the first on offer, which may be left out.
    is_chosen = _full_name(stream, display.group) or experiment.by_group
    if not is_chosen and (offered := usual_groupings(stream))[0] in left_out:
        group = next(name for name in offered if name not in left_out)
        return _unzoomed(replace(display, group=group), _GROUP_PLOTS)
    return display


def session_for_others(session: Session) -> Session:
    """Return the session as it may be written to a file. It gives the same p-values."""
    source, display = session.experiment.source, session.display
    if isinstance(source, Table):
        # The table stays where it is and reopens whole, so choices that only name a column can be kept.
        choices = source.choices
        used = {choices.label, *(choices.features or ()), *(choices.model_outputs or ()), display.group}
        used |= {source.time_name if choices.time else None, choices.label_time, session.experiment.by_group}
        named = {*(display.scatter_axes or ()), *(display.trials.group or ())[:1]}
        display = _without_values(display, named - used)
    elif isinstance(source, Arrays) and _may_leave_out(source):
        stream = stream_of(session.experiment, Progress())
        display = replace(display, group=_full_name(stream, display.group) or display.group)
        display = _without_columns(
            display, stream, left_out_columns(session.experiment, stream, display.group)
        )

    def narrowed(dataset: Dataset, calibrated: set[str]) -> Dataset:
        assert dataset.origin
        kept = {*_roles(dataset.origin), display.group, *calibrated}
        if not dataset.origin.time and all(run.order != "time" for run in session.experiments):
            dataset = dataclasses.replace(dataset, times=None, time_name="", calendar_times=False)
        columns = tuple(column for column in dataset.own_columns if column.name in kept)
        return dataclasses.replace(dataset, own_columns=columns)

    @cache  # Pinned runs share their arrays with the experiment, and must still do so in the file.
    def all_narrowed(dataset: Dataset) -> Dataset:
        runs = (run for run in session.experiments if getattr(run.source, "dataset", None) is dataset)
        return dataset.for_each_model(partial(narrowed, calibrated={run.by_group for run in runs}))

    def private(run: Experiment) -> Experiment:
        if isinstance(run.source, Arrays) and _may_leave_out(run.source):
            return run.but(source=replace(run.source, dataset=all_narrowed(run.source.dataset)))
        return run

    experiment, *pins = map(private, session.experiments)
    return replace(session, experiment=experiment, pins=tuple(pins), display=display)


def _may_leave_out(arrays: Arrays) -> bool:
    origin = arrays.dataset.origin
    return origin is not None and not _roles(origin) >= {each.name for each in arrays.dataset.own_columns}


def _full_name(stream: Stream, group: str) -> str:
    """Return the name of the column that the user gave by number or in any case, or "" if there is none."""
    return groups_of(stream, group).column if group and has_column(stream, group) else ""


def _without_values(display: Display, left_out: Collection[str]) -> Display:
    """Drop the choices that hold values of these columns: a selected group, and a scatter's zoom."""
    if display.trials.group and display.trials.group[0] in left_out:
        display = replace(display, trials=replace(display.trials, group=None))
    return _unzoomed(display, _SCATTER_PLOTS) if _is_scatter_along(display, left_out) else display


def _without_columns(display: Display, stream: Stream, left_out: Collection[str]) -> Display:
    """Make the display fit a stream from which these columns are gone."""
    display = _without_values(display, left_out)
    axes = None if _is_scatter_along(display, left_out) else display.scatter_axes
    names = [column.name for column in stream.columns]
    return replace(display, scatter_axes=axes, trials=_sorted_without(display.trials, names, left_out))


def _sorted_without(query: TrialQuery, names: list[str], left_out: Collection[str]) -> TrialQuery:
    """Renumber the column that the list is sorted by. If that is left out, sort by trial."""
    if not 0 <= (place := query.sort - _FIRST_SOURCE_COLUMN) < len(names):
        return query
    if names[place] in left_out:
        return replace(query, sort=0, descending=False)
    return replace(query, sort=query.sort - sum(name in left_out for name in names[:place]))


def _is_scatter_along(display: Display, columns: Collection[str]) -> bool:
    return any(name in columns for name in display.scatter_axes or ())


def _unzoomed(display: Display, plots: tuple[str, ...]) -> Display:
    for key in plots:
        display = display.with_plot(key, x=None, y=None)
    return display
