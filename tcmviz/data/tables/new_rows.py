"""Rows with no label, encoded just as the known ones were."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from tcmviz.data.dataset import Dataset
from tcmviz.data.origin import Origin, SourceColumn
from tcmviz.data.probabilities import require_probabilities, with_complement
from tcmviz.data.sources import Source, Table
from tcmviz.data.tables.arrays import matrix_table
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.data.tables.columns import Column, word_key
from tcmviz.data.tables.files import require_shape
from tcmviz.data.tables.reader import TableFile
from tcmviz.data.tables.source_columns import source_column
from tcmviz.data.tables.spelling import LARGEST_NUMBER, read_number
from tcmviz.data.tables.table import ParsedTable, unique_names
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress
from tcmviz.text.wording import counted, listed, quoted


@dataclass(frozen=True, eq=False)
class NewObjects:
    objects: Floats
    """With the features of the known dataset, unscaled."""
    rows: Ints
    """In their own source, counted from 1."""
    columns: tuple[SourceColumn, ...]
    notes: tuple[str, ...]
    frame: Any = None
    """As a pandas data frame with the known one's columns, if both are one."""
    identifiers: tuple[SourceColumn, ...] = ()
    """The columns that name the new rows, such as `id`. `column.cell(row)` is the text for one of `rows`."""


def new_objects(given: Any, known: Dataset, source: Source, progress: Progress) -> NewObjects:
    """From a file's `Path`, an array or a data frame; or with None, the known table's rows with no label."""
    if isinstance(given, Path):
        return _rows_of_file(given, known, source, progress)
    return _own_rows(known) if given is None else _rows_of_arrays(given, known)


def unlabelled_rows(known: Dataset) -> Ints:
    count = len(known.own_columns[0].values) if known.own_columns else 0
    return np.setdiff1d(np.arange(1, count + 1), known.rows, assume_unique=True)


def _own_rows(known: Dataset) -> NewObjects:
    if not len(rows := unlabelled_rows(known)):
        raise Refusal("Every row has a label, so none is left to predict: give new rows, with --new or new=.")
    new = _encoded(known, _features(known), rows, [])
    return replace(
        new, columns=known.columns, frame=None if known.frame is None else known.frame.iloc[rows - 1]
    )


def _rows_of_file(path: Path, known: Dataset, source: Source, progress: Progress) -> NewObjects:
    """It may be in another format. What it leaves in doubt is taken to be as in the known table."""
    usual = source.choices if isinstance(source, Table) else ImportChoices()
    file = TableFile(path)
    header = False if _are_unnamed(_origin(known).header) else usual.header or None
    table = file.parse(ImportChoices(header=header), progress)[0]
    is_legacy = all(each and not each.startswith("utf") for each in (usual.encoding, table.preview.encoding))
    if table.doubt or is_legacy:
        choices = ImportChoices(
            header=header,
            decimal=(usual.decimal or ".") if table.doubt else None,
            encoding=usual.encoding if is_legacy else None,
        )
        table = file.parse(choices, progress)[0]
    return _rows_of_table(table, not _are_unnamed(list(table.by_name)), known, progress)


def _are_unnamed(names: Sequence[str]) -> bool:
    return list(names) == unique_names([""] * len(names))


def _rows_of_arrays(objects: Any, known: Dataset) -> NewObjects:
    is_named = hasattr(objects, "columns")
    new = _rows_of_table(matrix_table(objects, None), is_named, known, Progress())
    if known.frame is not None and nw.dependencies.is_pandas_dataframe(objects) and objects.columns.is_unique:
        return replace(new, frame=objects.reindex(columns=known.frame.columns))
    return new


def _origin(known: Dataset) -> Origin:
    return known.origin or Origin(known.feature_names, "", known.feature_names)


def _features(known: Dataset) -> list[SourceColumn]:
    by_name = {column.name: column for column in known.columns}
    return [by_name[name] for name in _origin(known).features]


def _rows_of_table(table: ParsedTable, is_named: bool, known: Dataset, progress: Progress) -> NewObjects:
    origin, decimal, notes = _origin(known), table.preview.decimal, list(table.preview.notes)
    names = list(table.by_name) if is_named else _names_by_position(len(table.columns), origin)
    found, columns = dict(zip(names, table.columns, strict=True)), []
    if not is_named and origin.label in found:
        notes.append(
            f"Column {names.index(origin.label) + 1} of the new rows is taken as the label, and ignored."
        )
    spare = {word_key(name): found[name] for name in found.keys() - {*origin.header}}
    matches = {name: found.get(name) or spare.get(word_key(name)) for name in origin.features}
    if absent := [quoted(name) for name, column in matches.items() if column is None]:
        raise Refusal(
            f"The new rows have no column {listed(absent)}: they need every feature of the known rows, by "
            "name."
        )
    for like, column in zip(_features(known), filter(None, matches.values()), strict=True):
        if like.categories is None:
            columns.append(SourceColumn(like.name, _numbers(column, decimal, progress)))
            notes += column.notes
        else:
            as_text = replace(column, name=like.name, numbers=None)
            columns.append(source_column(as_text, decimal, origin.keep_case, progress))
    new = _encoded(known, columns, np.arange(1, table.preview.row_count + 1), notes)
    named = [column for column in table.columns if column.flaw in ("identifiers", "row numbers")]
    cells = {column.name: column.texts(progress) for column in named if column.name not in origin.features}
    identifiers = (SourceColumn(name, each.codes * 1.0, (*each.spellings,)) for name, each in cells.items())
    return replace(new, identifiers=tuple(identifiers))


def _names_by_position(count: int, origin: Origin) -> Sequence[str]:
    layouts = (origin.header, [name for name in origin.header if name != origin.label], origin.features)
    for names in layouts:
        if len(names) == count:
            return names
    raise Refusal(
        f"The new rows have {counted(count, 'unnamed column')}, and the known ones "
        f"{counted(len(layouts[1]), 'column')} beside the label: give the same, in the same order."
    )


def _numbers(column: Column, decimal: str, progress: Progress) -> Floats:
    if column.numbers is not None:
        return column.numbers
    cells = source_column(column, decimal, False, progress)
    if word := next((each for each in cells.categories or () if read_number(each, decimal) is None), None):
        raise Refusal(
            f"{quoted(column.name)} holds numbers in the known rows, and {quoted(word)} in the new: correct "
            "it."
        )
    return _looked_up([read_number(each, decimal) for each in cells.categories or ()], cells.values)


def _looked_up(table: Sequence[float | None], positions: Floats) -> Floats:
    """NaN stays NaN."""
    places: Ints = np.nan_to_num(positions, nan=-1).astype(np.int64)
    return np.array([*table, None], dtype=float)[places]


def _encoded(known: Dataset, columns: list[SourceColumn], rows: Ints, notes: list[str]) -> NewObjects:
    require_shape(len(rows), len(known.feature_names))
    if known.model_outputs:
        return NewObjects(_outputs(known, columns, rows), rows, tuple(columns), tuple(notes))
    parts, filled, unseen = [], [], []
    for like, column in zip(_features(known), columns, strict=True):
        values, name = column.values[rows - 1], quoted(like.name)
        if like.categories is None:
            if (np.abs(values) > LARGEST_NUMBER).any():
                raise Refusal(f"{name} passes the limit of ±1e150 in the new rows: correct it.")
            if count := np.count_nonzero(np.isnan(values)):
                values = np.where(np.isnan(values), np.nanmedian(like.values), values)
                filled.append(f"{name} {count:,}")
            parts.append(values[:, None])
            continue
        places = _looked_up(_places(column, like.categories, _origin(known).keep_case), values)
        width = len(like.categories) + np.isnan(like.values).any()
        parts.append(np.nan_to_num(places, nan=len(like.categories))[:, None] == np.arange(width))
        if len(unmatched := rows[~parts[-1].any(axis=1)]):
            example = quoted(cell) if (cell := column.cell(unmatched[0])) else "a blank"
            unseen.append(f"{name} in {counted(len(unmatched), 'row')}, such as {example}")
    if filled:
        notes.append(f"Missing numbers filled with the known column's median: {listed(filled)}.")
    if unseen:
        notes.append(f"Unseen categories, which match none of the known: {'; '.join(unseen)}.")
    return NewObjects(np.hstack(parts, dtype=float), rows, tuple(columns), tuple(notes))


def _places(column: SourceColumn, known: tuple[str, ...], keep_case: bool) -> list[int]:
    """Of the column's categories among the known ones, or −1."""
    key = str if keep_case else word_key
    places = {key(name): place for place, name in enumerate(known)}
    return [places.get(key(name), -1) for name in column.categories or ()]


def _outputs(known: Dataset, columns: list[SourceColumn], rows: Ints) -> Floats:
    outputs = np.column_stack([column.values[rows - 1] for column in columns])
    require_probabilities(outputs, rows)
    if len(columns) == len(known.label_names):
        return outputs
    is_second = np.array_equal(_features(known)[0].values[known.rows - 1], known.objects[:, 1])
    both = with_complement(outputs[:, 0])
    return both if is_second else both[:, ::-1].copy()
