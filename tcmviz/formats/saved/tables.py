"""The tables that a session refers to, and pointing it at one that has moved or changed."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from tcmviz.data.loading import TableMoved, digest_of, open_table, require_unchanged
from tcmviz.data.sources import Table
from tcmviz.data.tables.choices import OtherModel
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.formats.session import Session
from tcmviz.support.progress import Progress


def tables_in(session: Session) -> list[Table]:
    """Return one table for each file, the experiment's own first."""
    files: dict[tuple[str, str], Table] = {}
    for run in session.experiments:
        if isinstance(run.source, Table):
            files.setdefault((run.source.path, run.source.sha256), run.source)
    return list(files.values())


def moved_tables(session: Session) -> Iterator[TableMoved]:
    for table in tables_in(session):
        try:
            require_unchanged(table)
        except TableMoved as moved:
            yield moved


def reads(experiment: Experiment, table: Table) -> bool:
    """Return whether the experiment uses the same contents, however it understands them."""
    return isinstance(experiment.source, Table) and experiment.source.sha256 == table.sha256


def is_copy(path: Path, table: Table) -> bool:
    return digest_of(path) == table.sha256


def relocated(session: Session, table: Table, path: Path) -> Session:
    """Return the session pointed at `path`, which holds a copy of the table."""

    def moved(old: Table) -> Table:
        new = replace(old, path=str(path.resolve()))
        # The label file is looked for beside the table, unless it has stayed where it was.
        if new.label_path and old.label_path and digest_of(new.label_path) != old.label_sha256:
            new = replace(new, choices=replace(old.choices, label_file=str(old.label_path)))
        versus = tuple(model_moved(each, Path(old.path).parent) for each in old.choices.versus or ())
        return replace(new, choices=replace(new.choices, versus=versus or None))

    def model_moved(model: OtherModel, old_folder: Path) -> OtherModel:
        has_stayed = model.file and digest_of(path.resolve().parent / model.file) != model.sha256
        return replace(model, file=os.path.normpath(old_folder / model.file)) if has_stayed else model

    return _with_each(session, table, moved)


def with_changes_accepted(session: Session, table: Table, path: Path, progress: Progress) -> Session:
    """Put `path` in the table's place although it differs, and read it with the choices on record."""

    def successor(old: Table) -> Table:
        with suppress(Refusal):
            return open_table(path, old.choices, progress)[0]
        # It may have been saved again in another encoding.
        return open_table(path, replace(old.choices, encoding=None), progress)[0]

    return _with_each(session, table, cache(lambda old: replace(successor(old), model=old.model)))


def with_table_found(
    session: Session, path: Path, progress: Progress, report: Callable[[list[str]], None]
) -> Session | None:
    """Return the session pointed at `path`, if that has a moved or changed table's contents or name."""
    moved = [each.table for each in moved_tables(session)]
    for table in moved:
        if is_copy(path, table):
            return relocated(session, table, path)
    for table in moved:
        if Path(table.path).name == path.name:
            report(
                [f"{path} has changed since the experiment was saved: the results are not the saved ones."]
            )
            return with_changes_accepted(session, table, path, progress)
    if isinstance(own := session.experiment.source, Table) and not is_copy(path, own):
        report([f"{path} is not the table that the experiment was saved with: it is read afresh."])
    return None


def with_table(experiment: Experiment, table: Table) -> Experiment:
    """Keep the settings, as far as they fit, on another reading of the table. A whole run stays whole."""
    before, moved = experiment.source.facts, experiment.with_source(table)
    is_alike = before.model_outputs == table.facts.model_outputs
    if is_alike and (before.features == 1) == (table.features == 1):
        with suppress(Refusal):  # Too many features to interleave.
            moved = moved.with_predictor(experiment.predictor)
    moved = moved.with_length(table.rows if experiment.length == before.rows else experiment.length)
    shift = experiment.shift if experiment.shift and experiment.shift.trial <= moved.length else None
    scale = experiment.scale if is_alike and before.images == table.images else moved.scale
    is_order_kept = before.in_time_order == table.facts.in_time_order and (
        experiment.order != "time" or table.time_name
    )
    order = experiment.order if is_order_kept else moved.order
    return moved.but(order=order, scale=scale, shift=shift, by_group=experiment.by_group)


def _with_each(session: Session, table: Table, successor: Callable[[Table], Table]) -> Session:
    def renewed(run: Experiment) -> Experiment:
        if isinstance(run.source, Table) and reads(run, table):
            return with_table(run, successor(run.source))
        return run

    return replace(session, experiment=renewed(session.experiment), pins=tuple(map(renewed, session.pins)))
