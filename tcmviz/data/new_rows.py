"""Rows that have no label, read and encoded just as the known ones were."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec
import narwhals.stable.v2 as nw
import numpy as np

from tcmviz.data.dataset import Dataset, Origin, SourceColumn
from tcmviz.data.probabilities import scale_of
from tcmviz.data.sources import Source, Table
from tcmviz.data.tables.arrays import TextRows, array_table, matrix_table
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.data.tables.columns import IDENTIFIERS, Column, ParsedTable, unique_names
from tcmviz.data.tables.examples import looked_up, objects_of, source_column, text_as_typed
from tcmviz.data.tables.flaws import ROW_NUMBERS, with_flaws_found
from tcmviz.data.tables.outputs import entries_of, matrix_of, with_ranked_scores_named
from tcmviz.data.tables.reader import TableFile
from tcmviz.data.tables.spelling import (
    IDENTIFIER_NAME,
    LARGEST_NUMBER,
    is_named_a_label,
    read_number,
    word_key,
)
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress
from tcmviz.text.wording import counted, listed, quoted

_TRUTH_VALUES = {"false": 0.0, "true": 1.0}


@dataclass(frozen=True, eq=False)
class NewObjects:
    objects: Floats
    """With the features of the known dataset, unscaled."""
    rows: Ints
    """In their own source, counted from 1."""
    columns: tuple[SourceColumn, ...]
    notes: tuple[str, ...]
    frame: Any = None
    """The same rows in the form of the known dataset's `frame`, if that has one."""
    identifiers: tuple[SourceColumn, ...] = ()
    """The columns that name the new rows, such as `id`. `column.cell(row)` is the text for one of `rows`."""
    column_like: Callable[[SourceColumn], SourceColumn | None] = lambda known: None
    """Given any column of the known rows, it reads the same column of the new ones, if they have it."""


def new_objects(given: Any, known: Dataset, source: Source, progress: Progress) -> NewObjects:
    """Read new rows from a `Path`, an array or a data frame. None stands for the unlabelled known rows."""
    if given is None:
        return _own_rows(known, progress)
    if isinstance(given, Path):
        table = _table_of_file(given, known, source, progress)
        is_named = (
            table.matrix is None and table.preview.format != "npy" and not _are_unnamed(list(table.by_name))
        )
        is_named = is_named or (
            {*_origin(known).features} <= table.by_name.keys() and not _are_unnamed(list(table.by_name))
        )
        return _rows_of_table(table, is_named, known, progress)
    new = _rows_of_table(matrix_table(given, None), hasattr(given, "columns"), known, progress)
    if all(map(nw.dependencies.is_pandas_dataframe, (given, known.frame))) and given.columns.is_unique:
        return replace(new, frame=given.reindex(columns=known.frame.columns).iloc[new.rows - 1])
    return new


def with_groups(new: NewObjects, values: Any, known: Dataset, progress: Progress) -> NewObjects:
    """Return the new rows with their groups taken from an array, which has a value for each of them."""
    table, count = matrix_table(values, None), len(new.columns[0].values)
    if len(table.columns) > 1 or table.preview.row_count != count:
        raise Refusal(f"groups is not one value for each of the {count:,} rows: give those.")
    keep_case = _origin(known).keep_case
    return replace(new, column_like=lambda like: _read_like(like, table.columns[0], ".", keep_case, progress))


def unlabelled_rows(known: Dataset) -> Ints:
    """Return the rows of the known table, counted from 1, that have no label and so can be predicted."""
    count = len(known.own_columns[0].values) if known.own_columns else 0
    return np.setdiff1d(np.arange(1, count + 1), np.concatenate([known.rows, known.set_aside]))


def _own_rows(known: Dataset, progress: Progress) -> NewObjects:
    if not len(rows := unlabelled_rows(known)):
        raise Refusal("Every row has a label, so none is left to predict: give new rows, with --new or new=.")
    return replace(
        _encoded(known, _features(known), rows, [], progress),
        columns=known.columns,
        column_like=lambda like: like,
        frame=None if known.frame is None else known.frame.iloc[rows - 1],
        identifiers=tuple(column for column in known.columns if column.name in _origin(known).identifiers),
    )


def _table_of_file(path: Path, known: Dataset, source: Source, progress: Progress) -> ParsedTable:
    """Read a file, which may be in another format. What it leaves in doubt is taken from the known table."""
    usual, file = source.choices if isinstance(source, Table) else ImportChoices(), TableFile(path)
    header = False if _are_unnamed(_origin(known).header) else usual.header or None
    choices = ImportChoices(header=header, earlier_rules=usual.earlier_rules)
    table = file.parse(choices, progress)[0]
    is_legacy = all(each and not each.startswith("utf") for each in (usual.encoding, table.preview.encoding))
    if table.doubt or is_legacy:
        decimal = (usual.decimal or ".") if table.doubt else None
        choices = msgspec.structs.replace(
            choices, decimal=decimal, encoding=usual.encoding if is_legacy else None
        )
        table = file.parse(choices, progress)[0]
    return table if table.first_index is None else _with_known_indices(table, _origin(known))


def _with_known_indices(table: ParsedTable, origin: Origin) -> ParsedTable:
    """Name the features of a LIBSVM file as the known ones are, whichever indices each file uses."""
    assert table.first_index is not None
    label = table.column("label")
    by_index = dict(enumerate((c.numbers for c in table.columns if c is not label), table.first_index))
    names = [name for name in origin.header if name != origin.label]
    zeros = np.zeros(table.preview.row_count)
    first = table.first_index if origin.first_index is None else origin.first_index
    cells = [
        zeros if (values := by_index.pop(index, None)) is None else values
        for index in range(first, first + len(names))
    ]
    unknown = [str(index) for index, values in by_index.items() if np.any(values)]
    notes = (
        [f"Ignored in the new rows, since no known row has it: index {listed(unknown)}."] if unknown else []
    )
    return array_table(names, cells).noting(*notes)


def _are_unnamed(names: Sequence[str]) -> bool:
    return list(names) == unique_names([""] * len(names))


def _origin(known: Dataset) -> Origin:
    origin = known.origin or Origin(known.feature_names, "", known.feature_names)
    if not known.model_outputs or origin.output_order:
        return origin
    # Arrays that were saved in format 2 have their outputs in the labels' order, or one label's alone.
    order = tuple(range(len(known.label_names)))
    is_first = len(origin.features) == 1 and np.array_equal(
        known.columns[0].values[known.rows - 1], known.objects[:, 0]
    )
    return msgspec.structs.replace(origin, output_order=order[::-1] if is_first else order)


def _features(known: Dataset) -> list[SourceColumn]:
    """Return the known columns that the objects were made from. Hundreds of outputs are kept only by name."""
    by_name = {column.name: column for column in known.columns}
    return [by_name.get(name) or SourceColumn(name, np.zeros(0)) for name in _origin(known).features]


def _rows_of_table(table: ParsedTable, is_named: bool, known: Dataset, progress: Progress) -> NewObjects:
    table = with_ranked_scores_named(table)
    origin, decimal, notes = _origin(known), table.preview.decimal, list(table.preview.notes)
    names = list(table.by_name) if is_named else _names_by_position(table, origin)
    found = {name: replace(column, name=name) for name, column in zip(names, table.columns, strict=True)}
    if not is_named and origin.label in found:
        notes.append(
            f"Column {names.index(origin.label) + 1} of the new rows is taken as the label, and ignored."
        )
    lists = [
        c
        for c in found.values()
        if c.kind == "list" and any(name.startswith(f"{c.name}[") for name in origin.features)
    ]
    found |= {entry.name: entry for column in lists for entry in entries_of(column, progress)}
    spare = {word_key(name): found[name] for name in found.keys() - {*origin.header}}
    texts = [column for column in found.values() if column.kind == "text"]
    if len(origin.features) == len(origin.lengths) == len(texts) == 1:
        # A list of texts has no name to go by.
        found[origin.features[0]] = texts[0]
    matches = {name: found.get(name) or spare.get(word_key(name)) for name in origin.features}
    if absent := [quoted(name) for name, column in matches.items() if column is None]:
        raise Refusal(
            f"The new rows have no column {listed(absent)}: they need every feature of the known rows, by "
            "name."
        )
    columns = []
    for like, column in zip(_features(known), filter(None, matches.values()), strict=True):
        column = replace(column, name=like.name)
        if like.name in origin.lengths:
            columns.append(text_as_typed(column, progress))
        elif like.categories is not None:
            # The known categories may differ only in case, and new cells are matched to them later.
            columns.append(
                source_column(
                    replace(column, numbers=None), decimal, origin.keep_case, progress, is_used=True
                )
            )
        elif known.model_outputs and column.numbers is not None:
            columns.append(
                SourceColumn(like.name, _numbers(entries_of(column, progress)[0], decimal, progress))
            )
        else:
            columns.append(SourceColumn(like.name, _numbers(column, decimal, progress)))
            notes += column.notes
    new = _encoded(known, columns, np.arange(1, table.preview.row_count + 1), notes, progress)
    flawed = with_flaws_found(table, False, progress).columns
    identifiers = [
        text_as_typed(replace(column, name=name), progress)
        for name, column in zip(names, flawed, strict=True)
        if name not in (*origin.features, origin.label)
        and (
            name in origin.identifiers
            or (name not in origin.header and column.flaw in (IDENTIFIERS, ROW_NUMBERS))
            or (IDENTIFIER_NAME.fullmatch(name) and not is_named_a_label(name))
        )
    ]
    frame = None if known.frame is None else _frame_like(known, spare | found, new.rows, progress)

    def column_like(like: SourceColumn) -> SourceColumn | None:
        column = found.get(like.name) or spare.get(word_key(like.name))
        return _read_like(like, column, decimal, origin.keep_case, progress) if column else None

    return replace(new, identifiers=tuple(identifiers), frame=frame, column_like=column_like)


def _read_like(
    known: SourceColumn, column: Column, decimal: str, keep_case: bool, progress: Progress
) -> SourceColumn:
    """Read a new column as a known one was read: as numbers, or as categories in the known spelling."""
    column = replace(column, name=known.name)
    if known.categories is None:
        return SourceColumn(known.name, _numbers(column, decimal, progress))
    read = source_column(replace(column, numbers=None), decimal, keep_case, progress, is_used=True)
    spellings = {} if keep_case else {word_key(name): name for name in known.categories}
    exact = {*known.categories}
    names = (name if name in exact else spellings.get(word_key(name), name) for name in read.categories or ())
    return replace(read, categories=tuple(names))


def _names_by_position(table: ParsedTable, origin: Origin) -> list[str]:
    unlabelled = [name for name in origin.header if name != origin.label]
    # An npz file has its labels last, and a known LIBSVM file had them first.
    labelled = [*unlabelled, origin.label] if table.preview.label else origin.header
    for names in (labelled, unlabelled, origin.features):
        if len(names) == len(table.columns):
            return list(names)
    raise Refusal(
        f"The new rows have {counted(len(table.columns), 'unnamed column')}, and the known ones "
        f"{counted(len(unlabelled), 'column')} beside the label: give the same, in the same order."
    )


def _numbers(column: Column, decimal: str, progress: Progress) -> Floats:
    """Return a column's numbers. They may have been taken for text, as True and False are in a file."""
    if column.numbers is not None:
        return column.numbers
    cells = source_column(column, decimal, False, progress, is_used=True)
    values = {
        word: _TRUTH_VALUES.get(word.lower(), read_number(word, decimal)) for word in cells.categories or ()
    }
    if words := [word for word, value in values.items() if value is None]:
        raise Refusal(
            f"{quoted(column.name)} holds numbers in the known rows, and {quoted(words[0])} in the new: "
            "correct it."
        )
    return looked_up(list(values.values()), cells.values)


def _encoded(
    known: Dataset, columns: list[SourceColumn], rows: Ints, notes: list[str], progress: Progress
) -> NewObjects:
    origin = _origin(known)
    if known.model_outputs:
        outputs = [column.values for column in columns if column.categories is None]
        is_blank = np.logical_or.reduce([np.isnan(values[rows - 1]) for values in outputs])
        if is_blank.all():
            raise Refusal("Every new row lacks a model output: give the score of every label.")
        if is_blank.any():
            notes.append(
                "Left out for a blank model output: row "
                f"{listed([*map(str, rows[is_blank][:8])], 8, int(is_blank.sum()))}."
            )
        rows = rows[~is_blank]
        # Probabilities are unmistakable, and a second softmax would flatten them.
        if (
            len(outputs) > 1
            and origin.output_scale != "unnormalised"
            and scale_of(matrix_of(outputs, rows[:200] - 1)) == "probabilities"
        ):
            origin = msgspec.structs.replace(origin, output_scale="probabilities")
    elif too_large := [column.name for column in columns if (np.abs(column.values) > LARGEST_NUMBER).any()]:
        raise Refusal(f"{quoted(too_large[0])} passes the limit of ±1e150 in the new rows: correct it.")
    objects, filled = objects_of(columns, _features(known), rows, origin, known.label_names, progress)
    return NewObjects(objects, rows, tuple(columns), (*notes, *filled))


def _frame_like(known: Dataset, found: dict[str, Column], rows: Ints, progress: Progress) -> Any:
    """Return the new rows as a data frame, a Series or a list of texts, whichever the known ones were."""
    frame, origin = known.frame, _origin(known)

    def cells(name: str, like: Any) -> Any:
        if (column := found.get(name) or found.get(word_key(name))) is None:
            return np.full(len(rows), np.nan)
        if column.numbers is not None and like.dtype.kind in "iuf":
            return column.numbers[rows - 1]
        texts = column.texts(progress)
        # True, or a category that is a number, gets back the type that it has in the known rows.
        typed = (
            {}
            if name in origin.lengths
            else {str(value).lower(): value for value in like.unique() if not isinstance(value, str)}
            if like.dtype.name in ("bool", "boolean", "category")
            else {}
        )
        values = np.fromiter((typed.get(cell.lower(), cell) for cell in texts.spellings), object)[
            texts.codes[rows - 1]
        ]
        return type(like)(values).astype(like.dtype).array if like.dtype.kind in "bM" else values

    if frame.ndim == 1:
        values = cells(origin.features[0], frame)
        return values.view(TextRows) if isinstance(frame, TextRows) else type(frame)(values, name=frame.name)
    names = unique_names(map(str, frame.columns))
    made = type(frame)({name: cells(name, frame.iloc[:, place]) for place, name in enumerate(names)})
    return made.set_axis(frame.columns, axis=1)
