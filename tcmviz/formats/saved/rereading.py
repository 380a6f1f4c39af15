"""Read again the tables of format 1, which records too little of them and may record a misreading."""

from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from tcmviz.data.loading import digest_of, open_table
from tcmviz.data.sources import Table
from tcmviz.data.tables.choices import ENCODINGS, ImportChoices
from tcmviz.data.tables.columns import Column, ParsedTable
from tcmviz.data.tables.flaws import COPY
from tcmviz.data.tables.spelling import LARGEST_NUMBER
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.formats.saved.tables import with_table
from tcmviz.formats.session import Session
from tcmviz.support.progress import Progress
from tcmviz.text.wording import counted, listed, quoted

if TYPE_CHECKING:
    from tcmviz.data.tables.reader import TableFile


def with_tables_read_again(session: Session, progress: Progress) -> tuple[Session, list[str]]:
    """Return the session, and a notice for each table whose results change. One that has moved waits."""
    notices: list[str] = []

    @cache
    def read_again(table: Table) -> Table:
        if digest_of(Path(table.path)) != table.sha256:
            return table
        found, notice = _read_again(table, progress)
        if notice:
            notices.append(notice)
        return found

    def renewed(run: Experiment) -> Experiment:
        if isinstance(run.source, Table) and run.source.labels is None:
            return with_table(run, read_again(run.source))
        return run

    experiment, *pins = map(renewed, session.experiments)
    trial = min(session.trial, experiment.length) if notices else session.trial
    return replace(session, experiment=experiment, pins=tuple(pins), trial=trial), notices


def _read_again(table: Table, progress: Progress) -> tuple[Table, str]:
    from tcmviz.data.tables.reader import TableFile

    file = TableFile(Path(table.path))
    choices = replace(table.choices, encoding=_encoding(file, table.choices, progress))
    parsed = file.parse(choices, progress)[0]
    label = _column(parsed, choices.label or "")
    named = [_column(parsed, name) for name in choices.features or ()]
    chosen = [column for column in named if column] if label and all(named) else []
    choices = replace(choices, label=label.name if label else None, features=None)

    def read(columns: list[Column]) -> Table:
        """Read the table with these features, or with the usual ones if there are none."""
        features = tuple(column.name for column in columns) or None
        return open_table(file, replace(choices, features=features), progress)[0]

    reasons = {column.name: "numbers beyond ±1e150" for column in parsed.columns if _is_too_large(column)}
    with suppress(Refusal):
        usual = open_table(file, choices, progress)[1].preview.columns
        # A copy of the label was a feature by default, unless the user picked the features by hand.
        if {column.name for column in usual if column.role == "feature"} <= {c.name for c in chosen}:
            reasons |= {column.name: COPY for column in usual if column.reason == COPY}
    if label and not any(column.name in reasons or column.has_bounds for column in chosen):
        with suppress(Refusal):
            if (same := read(chosen)).rows == table.rows and same.features == table.features:
                return replace(same, path=table.path), ""
    reasons |= {column.name: column.flaw for column in chosen if column.flaw and column.numbers is None}
    found = read([column for column in chosen if column.name not in reasons])
    left_out = [f"{quoted(c.name)} ({reasons[c.name]})" for c in chosen if c.name in reasons]
    notice = (
        f"{table.facts.title} was misread when this experiment was saved, so its results have changed. "
        f"It now gives {counted(found.rows, 'row')} of {counted(found.features, 'feature')}"
    )
    return found, f"{notice}, without {listed(left_out)}." if left_out else f"{notice}."


def _encoding(file: "TableFile", choices: ImportChoices, progress: Progress) -> str | None:
    """Return the encoding that gives the column names on record, since format 1 does not name it."""
    accented = [name for name in (choices.label or "", *(choices.features or ())) if not name.isascii()]
    for encoding in (None, *ENCODINGS) if accented else ():
        with suppress(Refusal):
            parsed = file.parse(replace(choices, encoding=encoding), progress)[0]
            if all(_column(parsed, name) for name in accented):
                return encoding
    return None


def _column(parsed: ParsedTable, name: str) -> Column | None:
    """Find a column by a name on record, which may have kept its single quotes or stand for a position."""
    if name.startswith("column "):
        with suppress(Refusal):
            return parsed.column(name)
    return parsed.by_name.get(name) or parsed.by_name.get(name.strip("'"))


def _is_too_large(column: Column) -> bool:
    return column.numbers is not None and bool(np.nanmax(np.abs(column.numbers)) > LARGEST_NUMBER)
