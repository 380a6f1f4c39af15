"""Which columns are features, and how they become a matrix with nothing missing."""

from math import isqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tcmviz.data.tables.choices import ImportChoices
from tcmviz.data.tables.columns import CONSTANT, Column
from tcmviz.data.tables.files import require_shape
from tcmviz.data.tables.labelling import Categories, feature_categories, too_many_features
from tcmviz.data.tables.spelling import LARGEST_NUMBER
from tcmviz.data.tables.table import ParsedTable
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.limits import MAX_FEATURES
from tcmviz.support.progress import Progress
from tcmviz.text.wording import listed, quoted

# Columns are written into a few rows at a time, so that those rows stay in the cache.
_BLOCK_ROWS = 4096
_SMALLEST_GUESSED_SIDE = 8
_ROWS_EXAMINED = 300
# Neighbours must differ by less than this share of what distant pixels do. In noise the share is 1.
_CLEARLY_CLOSER = 0.9


def choose_features(
    table: ParsedTable, label: Column | None, choices: ImportChoices
) -> tuple[list[Column], int | None]:
    """The feature columns in the table's order, and their side if they are pictures."""
    if choices.features is None:
        features = [column for column in table.columns if column is not label and not column.flaw]
        pixels = [column for column in table.columns if column is not label and column.flaw in ("", CONSTANT)]
    else:
        wanted = set(map(table.column, choices.features))
        if label is not None and label in wanted:
            raise Refusal(f"{quoted(label.name)} is the label: take it out of the features (--features).")
        features = pixels = [column for column in table.columns if column in wanted]
    if choices.images or (choices.images is None and (table.stacked_images or look_like_pictures(pixels))):
        if side := _square_side(pixels):
            return pixels, side
        raise Refusal(
            f"Images need a square number of numeric features, which these {len(pixels):,} columns are not: "
            "choose the pixel columns (--features), or turn images off (--no-images)."
        )
    return features, None


def _square_side(columns: list[Column]) -> int | None:
    side = isqrt(len(columns))
    is_square = side > 1 and side * side == len(columns)
    return side if is_square and all(column.numbers is not None for column in columns) else None


def look_like_pictures(columns: list[Column]) -> bool:
    """A pixel resembles the one beside it and the one a line below, more than one half a line away.

    In a spectrum or a time series the resemblance only fades with distance.
    """
    side = _square_side(columns)
    if side is None or side < _SMALLEST_GUESSED_SIDE:
        return False
    pixels = [column.numbers for column in columns if column.numbers is not None]
    step = max(len(pixels[0]) // _ROWS_EXAMINED, 1)
    sample = np.nan_to_num(np.array([values[::step] for values in pixels]))
    sample -= sample.mean(axis=1, keepdims=True)

    def difference(lag: int) -> float:
        return float(np.abs(sample[lag:] - sample[:-lag]).mean())

    return max(difference(1), difference(side)) < _CLEARLY_CLOSER * difference(side // 2)


def encode(
    table: ParsedTable, features: list[Column], rows: Ints, keep_case: bool, progress: Progress
) -> tuple[Floats, tuple[str, ...], list[str]]:
    """The objects, their features' names, and notes. Missing cells are filled from their own column alone."""
    if not features:
        raise Refusal("No column is left to be a feature: choose some (--features), or check the separator.")
    if empty := [column for column in features if column.kind == "empty"]:
        raise Refusal(f"{quoted(empty[0].name)} is empty: take it out of the features (--features).")
    decimal = table.preview.decimal
    texts = {c: feature_categories(c, decimal, keep_case, progress) for c in features if c.numbers is None}
    names = [_feature_names(column, texts.get(column)) for column in features]
    count = sum(map(len, names))
    if count > MAX_FEATURES:
        raise too_many_features(f"The columns make {count:,} features")
    require_shape(len(rows), count)
    notes = [note for column in features for note in column.notes]
    notes += [note for column, found in texts.items() for note in found.notes(column.name)]
    parts, filled = [], {}
    for column, own_names in zip(features, names, strict=True):
        progress.check()
        values = texts[column].codes if column.numbers is None else column.numbers
        if len(too_large := np.flatnonzero((values > LARGEST_NUMBER) | (values < -LARGEST_NUMBER))):
            cause = f"{quoted(column.name)} passes the limit of ±1e150 in {table.place(too_large[0])}"
            raise Refusal(f"{cause}: correct it, use larger units, or leave the column out (--features).")
        if (missing := values < 0 if column in texts else np.isnan(values)).any():
            filling = len(own_names) - 1 if column in texts else np.nanmedian(values)
            values = np.where(missing, filling, values)
            filled[column] = int(missing[rows].sum())
        parts.append((values if len(rows) == len(values) else values[rows], len(own_names)))
    for is_text, how in (False, "numbers filled with the column's median"), (True, "text kept as a category"):
        if counts := {c: count for c, count in filled.items() if count and (c in texts) == is_text}:
            each = listed([f"{quoted(column.name)} {count:,}" for column, count in counts.items()])
            notes.append(f"Missing {how}, {sum(counts.values()):,} in all: {each}.")
    return _matrix(parts, progress), tuple(name for own in names for name in own), notes


def _matrix(parts: list[tuple[NDArray[Any], int]], progress: Progress) -> Floats:
    """Each part is a column of numbers, or of category codes with the number of features it takes."""
    objects = np.zeros((len(parts[0][0]), sum(width for _, width in parts)))
    for first in range(0, len(objects), _BLOCK_ROWS):
        progress.check()
        rows, start = slice(first, first + _BLOCK_ROWS), 0
        block = objects[rows]
        for values, width in parts:
            if values.dtype.kind == "f":
                block[:, start] = values[rows]
            else:
                block[np.arange(len(block)), start + values[rows]] = 1
            start += width
    return objects


def _feature_names(column: Column, texts: Categories | None) -> list[str]:
    if texts is None:
        return [column.name]
    names = [f"{column.name} = {name}" for name in texts.names]
    return [*names, f"{column.name} is missing"] if (texts.codes < 0).any() else names
