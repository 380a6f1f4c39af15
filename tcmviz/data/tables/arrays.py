"""Read what Python gives as a table of typed columns: arrays, tensors, lists and data frames."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from tcmviz.data.tables.choices import Preview
from tcmviz.data.tables.columns import (
    CONSTANT,
    COUNTED,
    DATES,
    PREVIEW_ROWS,
    Column,
    ParsedTable,
    Place,
    Texts,
    mixed_column,
    text_column,
    unique_names,
)
from tcmviz.data.tables.files import require_shape
from tcmviz.data.tables.spelling import guess_decimal
from tcmviz.errors import Refusal

# A matrix is turned into columns a few rows at a time, so that those rows stay in the cache.
_BLOCK_ROWS = 256


def matrix_table(X: Any, y: Any, *, matrix: str = "X", label: str = "y") -> ParsedTable:
    """Make a table of the columns of `X` and, unless `y` is None, of a last column that holds the labels.

    `X` is a data frame, or has shape (n,), (n, features) or, for images, (n, side, side). `matrix` and
    `label` are what the source calls the two.
    """
    if nw.dependencies.is_pandas_dataframe(X):  # narwhals wants names that are distinct strings.
        X = X.set_axis(unique_names(map(str, X.columns)), axis=1)
    frame = nw.from_native(X, pass_through=True, allow_series=True)
    frame = frame.to_frame() if isinstance(frame, nw.Series) else frame
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    if isinstance(frame, nw.DataFrame) and all(frame.shape):
        require_shape(*frame.shape)
        names, series = [*map(str, frame.columns)], frame.iter_columns()
        # The columns are copied, since the owner of the frame may change it later.
        cells = [
            np.fromiter(s.to_list(), object) if s.dtype.is_nested() else s.to_numpy().copy() for s in series
        ]
        nominal, stacked = [kind in (nw.Categorical, nw.Enum) for kind in frame.schema.values()], False
    else:
        objects = as_array(matrix, X)
        stacked = objects.ndim == 3 and objects.shape[1] == objects.shape[2] > 1
        if objects.ndim > 2 and not stacked:
            raise Refusal(
                f"{matrix} has shape {objects.shape}: give (rows, features), or (rows, side, side)."
            )
        require_shape(len(objects), objects[:1].size)
        cells = _columns_of(objects.reshape(len(objects), -1))
        names, nominal = [f"x{number}" for number in range(1, len(cells) + 1)], []
    if y is None:
        return replace(array_table(names, cells, nominal), stacked_images=stacked)
    if len(cells[0]) != len(labels := label_vector(y)):
        raise Refusal(
            f"{matrix} has {len(cells[0]):,} rows and y has {len(labels):,}: give one label for each row."
        )
    table = array_table([*names, label], [*cells, labels], nominal)
    # Whoever builds X has chosen its columns.
    columns = [replace(c, flaw="") if (c.kind, c.flaw) == ("number", CONSTANT) else c for c in table.columns]
    return replace(table, columns=columns, stacked_images=stacked, matrix=matrix).noting(
        label=columns[-1].name
    )


def label_vector(y: Any) -> NDArray[Any]:
    """Return one label for each row, from a vector, a single column or one-hot rows."""
    labels = as_array("y", y)
    if labels.shape[1:] in ((), (1,)):
        return labels.ravel()
    if labels.ndim == 2 and labels.dtype.kind in "biuf" and is_one_hot(labels):
        return np.asarray(labels.argmax(axis=1))
    raise Refusal(f"y has shape {labels.shape}: give one label for each row.")


def is_one_hot(rows: NDArray[Any]) -> bool:
    return all(
        (np.count_nonzero(part, axis=1) == 1).all() and (part.max(axis=1) == 1).all()
        for part in (rows[:1], rows)
    )


def array_table(header: list[str], cells: list[NDArray[Any]], nominal: Sequence[bool] = ()) -> ParsedTable:
    """Make a table from an array for each column. `nominal` says which are declared to hold categories."""
    first_rows = tuple(zip(*(_shown(values[:PREVIEW_ROWS]) for values in cells), strict=True))
    table = ParsedTable([], Preview(len(cells[0]), (), first_rows))
    for index, (name, values) in enumerate(zip(unique_names(header), cells, strict=True)):
        is_nominal = index < len(nominal) and nominal[index]
        column = None if is_nominal else _column(name, values, table.place)
        table.columns.append(column or text_column(name, _texts(values)))
    return table


def as_array(name: str, values: Any) -> NDArray[Any]:
    """Convert a list, a tensor or anything that numpy knows. `name` is what messages call it."""
    if hasattr(values, "toarray"):
        raise Refusal(f"{name} is a sparse matrix: pass {name}.toarray().")
    if isinstance(values, list | tuple) and values:
        if all(isinstance(each, str) for each in values) or _holds_mappings(values[0]):
            return np.fromiter(values, object, len(values))  # numpy would pad each text to the longest.
        values = [*map(_without_tensor, values)] if hasattr(values[0], "detach") else values
    try:
        array = np.asarray(_without_tensor(values))
    except ValueError as error:
        raise Refusal(f"The rows of {name} differ in length: give every row the same features.") from error
    if np.ma.isMaskedArray(values):
        array = np.where(np.ma.getmaskarray(values), np.array(None), array)
    if array.ndim == 0 or array.size == 0:
        problem = "holds no rows" if array.ndim else f"is a single {type(values).__name__}, with no rows"
        raise Refusal(f"{name} {problem}: give an array, a list or a data frame.")
    return array.astype(np.float64) if array.dtype.name == "bfloat16" else array


def _holds_mappings(row: Any) -> bool:
    return isinstance(row[0] if isinstance(row, list) and row else row, Mapping)


def _without_tensor(values: Any) -> Any:
    """Return a PyTorch tensor as an array, whatever its device, precision or gradient."""
    if not hasattr(values, "detach"):
        return values
    tensor = values.detach().cpu()
    return (tensor.double() if tensor.is_floating_point() else tensor).numpy()


def _columns_of(matrix: NDArray[Any]) -> list[NDArray[Any]]:
    """Split a matrix. Floats are laid out column by column, in which form each is read many times faster."""
    if matrix.dtype.kind != "f":
        return list(matrix.T)
    columns = np.empty(matrix.shape[::-1])
    for first in range(0, len(matrix), _BLOCK_ROWS):
        columns[:, first : first + _BLOCK_ROWS] = matrix[first : first + _BLOCK_ROWS].T
    return list(columns)


def _shown(values: NDArray[Any]) -> list[str]:
    """Return cells for the preview, where the 17 digits of a network's outputs would only be clutter."""
    return [f"{value:.8g}" for value in values] if values.dtype.kind == "f" else _as_strings(values)


def _as_strings(values: NDArray[Any]) -> list[str]:
    if values.dtype.kind in "cV":
        raise Refusal(f"A column has type {values.dtype}: give real numbers or strings.")
    return list(values.astype(str).tolist()) if values.dtype.kind not in "OST" else [*map(_as_string, values)]


def _as_string(value: Any) -> str:
    if isinstance(value, list | tuple | dict | np.ndarray):  # numpy's own text would drop digits and entries.
        return json.dumps(
            value, default=lambda each: each.tolist() if hasattr(each, "tolist") else str(each), skipkeys=True
        )
    return "" if value is None else value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _texts(values: NDArray[Any]) -> Texts:
    if values.dtype != object:
        distinct, codes = np.unique(values, return_inverse=True)
        return Texts(_as_strings(distinct), codes)
    cells = _as_strings(values)
    places = {cell: place for place, cell in enumerate(sorted(set(cells)))}
    return Texts(list(places), np.fromiter(map(places.__getitem__, cells), np.int64, len(cells)))


def _column(name: str, values: NDArray[Any], place: Place) -> Column | None:
    """Return a column of numbers or dates, or None if it holds text."""
    if values.dtype.kind in "mM":
        return Column(name, "date", lambda _: _texts(values), int(np.isnat(values).sum()), COUNTED, DATES)
    if values.dtype.kind == "O":
        # pandas has a missing value of its own, which float() refuses.
        values = np.where([type(value).__name__ == "NAType" for value in values], np.array(None), values)
    numbers, others, decimal = np.full(len(values), np.nan), None, "."
    with suppress(TypeError, ValueError, OverflowError):
        numbers = values.astype(np.float64, copy=False)
    if (unread := ~np.isfinite(numbers)).any():
        texts = _texts(values[unread])
        others = Texts([*texts.spellings, ""], np.full(len(values), len(texts.spellings)))
        others.codes[unread] = texts.codes
        decimal = guess_decimal(texts.spellings)[0] or "."
    return mixed_column(name, numbers, others, lambda _: _texts(values), decimal, place)


class TextRows(np.ndarray[Any, Any]):
    """A list of texts that stands in for a pandas Series, as far as picking rows goes."""

    @property
    def iloc(self) -> "TextRows":
        return self
