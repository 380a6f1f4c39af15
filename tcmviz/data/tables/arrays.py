"""Datasets from arrays, lists and data frames, and from npz files."""

import io
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tcmviz.data.dataset import Dataset
from tcmviz.data.tables.assembly import assemble
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.data.tables.columns import (
    CONSTANT,
    Column,
    Texts,
    complete_numbers,
    numeric_column,
    text_column,
)
from tcmviz.data.tables.files import require_shape
from tcmviz.data.tables.names import unique_names
from tcmviz.data.tables.preview import Preview, listed, quoted
from tcmviz.data.tables.spelling import LARGEST_NUMBER, guess_decimal
from tcmviz.data.tables.table import PREVIEW_ROWS, ParsedTable
from tcmviz.errors import Refusal
from tcmviz.support.progress import Progress


def dataset_from_arrays(X: ArrayLike, y: ArrayLike) -> Dataset:
    """`X` is (n,) for one feature, (n, features), or (n, side, side) for images; `y` has n labels.

    Whatever is filled in or left out is reported as a warning.
    """
    _require_same_order(X, y)
    table = _array_table(X, y, Progress())
    table = _without_copy_of_label(table, getattr(y, "name", None))
    choices = ImportChoices(label=table.preview.label, keep_case=True, images=table.stacked_images or None)
    try:
        dataset, preview = assemble(table, choices, Progress())
    except Refusal as refusal:
        # The mend would name options of the command line.
        raise Refusal(f"{str(refusal).rpartition(': ')[0]}: pass features as X and classes as y.") from None
    for line in (*preview.left_out_lines(), *preview.notes):
        warnings.warn(line, stacklevel=2)
    return dataset


def _require_same_order(X: Any, y: Any) -> None:
    """pandas pairs rows by their index and numpy by their position, so the two must agree."""
    are_indexed = all(hasattr(getattr(each, "index", None), "equals") for each in (X, y))
    if are_indexed and not X.index.equals(y.index) and set(X.index) == set(y.index):
        raise Refusal(
            "X and y have the same index in different orders: give y.loc[X.index] to pair rows by index, "
            "or y.to_numpy() to pair them by position."
        )


def _without_copy_of_label(table: ParsedTable, name: object) -> ParsedTable:
    """A whole data frame is easily given as X beside one of its columns as y."""
    *features, label = table.columns

    def is_copy(column: Column) -> bool:
        return column.name == str(name) and np.array_equal(
            column.texts(Progress()).codes, label.texts(Progress()).codes
        )

    features = [replace(column, flaw="a copy of y") if is_copy(column) else column for column in features]
    return replace(table, columns=[*features, label])


def npz_table(data: bytes, progress: Progress) -> ParsedTable:
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            names = {name.lower(): name for name in archive.files}
            arrays = [archive[names[key]] for key in "xy" if key in names]
    except Exception as error:
        # numpy passes on whatever its zip, zlib and header parsers raise.
        raise Refusal(
            "The npz file is damaged or holds Python objects, which are never loaded: save X and y as arrays "
            "of numbers or strings."
        ) from error
    if len(arrays) < 2:
        held = listed([quoted(name) for name in names.values()])
        raise Refusal(f"The npz file holds {held}, not X and y: save it with numpy.savez(path, X=X, y=y).")
    return _array_table(arrays[0], arrays[1], progress)


def _array_table(X: ArrayLike, y: ArrayLike, progress: Progress) -> ParsedTable:
    objects, labels = _as_array("X", X), _as_array("y", y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise Refusal(f"y has shape {labels.shape}: give one label for each row.")
    stacked_images = objects.ndim == 3 and objects.shape[1] == objects.shape[2] > 1
    if objects.ndim > 2 and not stacked_images:
        raise Refusal(
            f"X has shape {objects.shape}: give (rows, features), or (rows, side, side) for images."
        )
    if len(objects) != len(labels):
        raise Refusal(f"X has {len(objects):,} rows and y has {len(labels):,}: give one label for each row.")
    objects = objects.reshape(len(objects), -1)
    require_shape(*objects.shape)
    header = getattr(X, "columns", [f"x{number}" for number in range(1, objects.shape[1] + 1)])
    names = unique_names([*map(str, header), "y"])
    cells = [*objects.T, labels]
    columns = [_column(name, values, progress) for name, values in zip(names, cells, strict=True)]
    first_rows = tuple(zip(*(_as_strings(values[:PREVIEW_ROWS]).tolist() for values in cells), strict=True))
    preview = Preview(len(labels), (), first_rows, label=names[-1])
    return ParsedTable(columns, preview, _place, stacked_images=stacked_images)


def _as_array(name: str, values: ArrayLike) -> NDArray[Any]:
    if hasattr(values, "toarray"):
        raise Refusal(f"{name} is a sparse matrix: pass {name}.toarray().")
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise Refusal(f"The rows of {name} differ in length: give every row the same features.") from error
    if np.ma.isMaskedArray(values):
        array = np.where(np.ma.getmaskarray(values), np.array(None), array)
    if array.ndim == 0 or array.size == 0:
        problem = "holds no rows" if array.ndim else f"is a single {type(values).__name__}, with no rows"
        raise Refusal(f"{name} {problem}: give an array, a list or a data frame.")
    if array.dtype.kind in "cV":
        raise Refusal(f"{name} has type {array.dtype}: give real numbers or strings.")
    return array


def _place(row: int) -> str:
    return f"row {row + 1}"


def _as_strings(values: NDArray[Any]) -> NDArray[np.str_]:
    if values.dtype.kind == "S":
        return np.char.decode(values, "utf-8", "replace")
    if values.dtype.kind in "OT":
        return np.array(["" if value is None else str(value) for value in values])
    return values.astype(str)


def _texts(values: NDArray[Any]) -> Texts:
    distinct, codes = np.unique(
        _as_strings(values) if values.dtype.kind == "O" else values, return_inverse=True
    )
    return Texts(_as_strings(distinct).tolist(), codes)


def _column(name: str, values: NDArray[Any], progress: Progress) -> Column:
    progress.check()
    numbers = np.full(len(values), np.nan)
    if values.dtype.kind == "O":
        # pandas has a missing value of its own, which float() refuses.
        values = np.where([type(value).__name__ == "NAType" for value in values], np.array(None), values)
    if values.dtype.kind not in "mM":
        with suppress(TypeError, ValueError, OverflowError):
            numbers = values.astype(np.float64)
    numbers[np.abs(numbers) > LARGEST_NUMBER] = np.nan
    notes: list[str] = []
    if (unread := np.isnan(numbers)).any():
        others = _texts(values[unread])
        codes = np.full(len(values), len(others.spellings))
        codes[unread] = others.codes
        decimal = guess_decimal(others.spellings[:1_000], ",") or "."
        completed = complete_numbers(
            name, numbers, Texts([*others.spellings, ""], codes), decimal, _place, progress
        )
        if completed is None:
            return text_column(name, _texts(values))
        numbers, notes = completed
    column = numeric_column(name, numbers, lambda _: _texts(values), notes)
    # Whoever builds X has chosen its columns.
    return replace(column, flaw="") if column.flaw == CONSTANT else column
