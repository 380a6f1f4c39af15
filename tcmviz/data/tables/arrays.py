"""Datasets from arrays, lists and data frames."""

import re
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from tcmviz.data.dataset import Dataset
from tcmviz.data.tables.assembly import assemble
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.data.tables.columns import CONSTANT, DATES, MANY, Column, Place, Texts, mixed_column, text_column
from tcmviz.data.tables.files import require_shape
from tcmviz.data.tables.leaks import COPY
from tcmviz.data.tables.numbering import with_numbering_flawed
from tcmviz.data.tables.preview import Preview
from tcmviz.data.tables.spelling import guess_decimal
from tcmviz.data.tables.table import PREVIEW_ROWS, ParsedTable, unique_names
from tcmviz.errors import Refusal
from tcmviz.support.progress import Progress

AS_GIVEN = ImportChoices(keep_case=True)


def dataset_from_arrays(X: Any, y: Any, choices: ImportChoices = AS_GIVEN) -> Dataset:
    """`X` is a data frame, or has shape (n,), (n, features) or, for images, (n, side, side).

    `y` has n labels, or is None if `choices` names a column. What is filled in or left out is a warning.
    """
    # pandas pairs rows by their index and numpy by their position, so the two must agree.
    are_indexed = all(hasattr(getattr(each, "index", None), "equals") for each in (X, y))
    if are_indexed and not X.index.equals(y.index) and set(X.index) == set(y.index):
        raise Refusal(
            "X and y have the same index in different orders: give y.loc[X.index] to pair rows by index, "
            "or y.to_numpy() to pair them by position."
        )

    def for_python(sentence: str) -> str:
        if y is not None:
            sentence = sentence.replace("choose a column of classes (--label)", "give classes as y")
        sentence = sentence.replace("--no-images", "images=False").replace("--keep-case", "keep_case=True")
        return re.sub(r"\(--([a-z-]+)\)", lambda flag: f"({flag[1].replace('-', '_')}=)", sentence)

    try:
        dataset, preview = assemble(matrix_table(X, y), choices, Progress())
    except Refusal as refusal:
        raise Refusal(for_python(str(refusal))) from None
    for line in (*preview.left_out_lines(), *preview.notes):
        warnings.warn(for_python(line), stacklevel=2)
    if nw.dependencies.is_pandas_dataframe(X):
        kept = [column.role != "label" and column.reason != COPY for column in preview.columns]
        return replace(dataset, frame=X.loc[:, kept[: X.shape[1]]].copy())
    return dataset


def matrix_table(X: Any, y: Any, label: str = "y") -> ParsedTable:
    if nw.dependencies.is_pandas_dataframe(X):  # narwhals wants names that are distinct strings.
        X = X.set_axis(unique_names(map(str, X.columns)), axis=1)
    frame = nw.from_native(X, pass_through=True, allow_series=True)
    frame = frame.to_frame() if isinstance(frame, nw.Series) else frame
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    if isinstance(frame, nw.DataFrame) and all(frame.shape):
        require_shape(*frame.shape)
        names, series = [*map(str, frame.columns)], frame.iter_columns()
        cells = [np.fromiter(s.to_list(), object) if s.dtype.is_nested() else s.to_numpy() for s in series]
        nominal, stacked = [kind in (nw.Categorical, nw.Enum) for kind in frame.schema.values()], False
    else:
        objects = _as_array("X", X)
        stacked = objects.ndim == 3 and objects.shape[1] == objects.shape[2] > 1
        if objects.ndim > 2 and not stacked:
            raise Refusal(f"X has shape {objects.shape}: give (rows, features), or (rows, side, side).")
        require_shape(len(objects), objects[:1].size)
        cells = list(objects.reshape(len(objects), -1).T)
        names, nominal = [f"x{number}" for number in range(1, len(cells) + 1)], []
    if y is None:
        table = array_table(names, cells, nominal)
        return replace(table, columns=with_numbering_flawed(table.columns, names))
    if (labels := _as_array("y", y)).shape[1:] not in ((), (1,)):
        raise Refusal(f"y has shape {labels.shape}: give one label for each row.")
    if len(cells[0]) != len(labels):
        raise Refusal(f"X has {len(cells[0]):,} rows and y has {len(labels):,}: give one label for each row.")
    table = array_table([*names, label], [*cells, labels.ravel()], nominal)
    # Whoever builds X has chosen its columns.
    columns = [replace(c, flaw="") if (c.kind, c.flaw) == ("number", CONSTANT) else c for c in table.columns]
    return replace(table, columns=columns, stacked_images=stacked).noting(label=columns[-1].name)


def array_table(header: list[str], cells: list[NDArray[Any]], nominal: list[bool]) -> ParsedTable:
    """`nominal` says which columns are declared to hold categories."""
    first_rows = tuple(zip(*(_as_strings(values[:PREVIEW_ROWS]).tolist() for values in cells), strict=True))
    table = ParsedTable([], Preview(len(cells[0]), (), first_rows))
    for index, (name, values) in enumerate(zip(unique_names(header), cells, strict=True)):
        is_nominal = index < len(nominal) and nominal[index]
        column = None if is_nominal else _column(name, values, table.place)
        table.columns.append(column or text_column(name, _texts(values)))
    return table


def _as_array(name: str, values: Any) -> NDArray[Any]:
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
    return array


def _as_strings(values: NDArray[Any]) -> NDArray[np.str_]:
    if values.dtype.kind in "cV":
        raise Refusal(f"A column has type {values.dtype}: give real numbers or strings.")
    if values.dtype.kind not in "OST":
        return values.astype(str)
    cells = (value.decode(errors="replace") if isinstance(value, bytes) else value for value in values)
    return np.array(["" if cell is None else str(cell) for cell in cells])


def _texts(values: NDArray[Any]) -> Texts:
    comparable = _as_strings(values) if values.dtype == object else values
    distinct, codes = np.unique(comparable, return_inverse=True)
    return Texts(_as_strings(distinct).tolist(), codes)


def _column(name: str, values: NDArray[Any], place: Place) -> Column | None:
    """None if it holds text."""
    if values.dtype.kind in "mM":
        return Column(name, "date", lambda _: _texts(values), int(np.isnat(values).sum()), MANY, DATES)
    if values.dtype.kind == "O":
        # pandas has a missing value of its own, which float() refuses.
        values = np.where([type(value).__name__ == "NAType" for value in values], np.array(None), values)
    numbers, others, decimal = np.full(len(values), np.nan), None, "."
    with suppress(TypeError, ValueError, OverflowError):
        numbers = values.astype(np.float64)
    if (unread := ~np.isfinite(numbers)).any():
        texts = _texts(values[unread])
        others = Texts([*texts.spellings, ""], np.full(len(values), len(texts.spellings)))
        others.codes[unread] = texts.codes
        decimal = guess_decimal(texts.spellings)[0] or "."
    return mixed_column(name, numbers, others, lambda _: _texts(values), decimal, place)
