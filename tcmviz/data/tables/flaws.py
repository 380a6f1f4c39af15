"""Find the columns that should not be features, and those that should be although they hardly look it.

Row numbers, identifiers and times measure nothing, and a copy of the label gives it away. Ticks, letter codes
and the constant pixels at a picture's edge are features after all.
"""

import re
from dataclasses import replace
from math import isqrt

import numpy as np

from tcmviz.data.tables.columns import (
    CONSTANT,
    DATES,
    FEW,
    IDENTIFIERS,
    MANY,
    Column,
    ColumnCategories,
    ParsedTable,
    as_categories,
    categories_of,
)
from tcmviz.data.tables.spelling import (
    IDENTIFIER_NAME,
    MISSING_TEXT,
    NO_VALUE,
    SERIAL_OF_1955,
    SERIAL_OF_2000,
    SERIAL_OF_2040,
    is_missing,
    is_named_a_time,
    seconds_of_numbers,
    word_key,
    words_of,
)
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress
from tcmviz.text.wording import quoted

ROW_NUMBERS, COPY = "row numbers", "a copy of the label"

_DATE_NAME = re.compile(r"(?<![a-z])date(?![a-z])", re.IGNORECASE)
_SMALLEST_CODE = 10_000
# Shares of the rows: that step by one in an index, that may have been deleted, and that fit a rule for codes.
_STEPPING, _DELETED, _NEARLY_ALL = 0.7, 0.05, 0.9
_TICKS = {"t", "x", "y", "1", "1.0", "yes", "true", "on", "checked", "ja", "oui", "✓", "✔", "☑"}
# A letter among digits is a code if it recurs this often, and a column of ones is ticks if it is this blank.
_RECURRING, _BLANK_AMONG_ONES = 5, 0.1
# So few rows clear nearly every column, at little cost.
_ROWS_TRIED_FIRST = 200
# With fewer rows for each group, a column may decide the label by chance.
_ROWS_IN_A_GROUP = 5
_SMALLEST_GUESSED_SIDE = 8
_ROWS_EXAMINED = 300
# Neighbours must differ by less than this share of what distant pixels do. In noise the share is 1.
_CLEARLY_CLOSER = 0.9


def with_flaws_found(table: ParsedTable, earlier_rules: bool, progress: Progress) -> ParsedTable:
    """Judge each column by itself, before the label is known."""
    if table.matrix is None:  # Whoever builds a matrix has chosen its columns.
        table = table.replacing(
            replace(c, flaw=flaw) if (flaw := _numbering(c, table)) else _noted(c) for c in table.columns
        )
    if earlier_rules:
        return table
    times = [replace(c, flaw=DATES) for c in table.columns if _holds_epoch_times(c, table.matrix is None)]
    rows = table.preview.row_count
    coded = [as_categories(c, progress) for c in table.columns if _has_letter_codes(c)]
    ticks = [
        replace(as_categories(c, progress), flaw="") for c in table.columns if _holds_ticks(c, rows, progress)
    ]
    return table.replacing([*times, *coded, *ticks])


def _numbering(column: Column, table: ParsedTable) -> str:
    """Return the flaw of whole numbers that tell rows apart and measure nothing, or "" for any others."""
    if (numbers := column.numbers) is None or not column.whole or column.distinct < 3:
        return ""
    if _DATE_NAME.search(column.name) and np.nanmin(numbers) > SERIAL_OF_1955:
        return DATES
    varied = column.distinct >= MANY or 2 * column.distinct > len(numbers) - column.missing
    is_unnamed_first, has_header = (
        column.name == "column 1",
        table.preview.header or bool(table.preview.format),
    )
    # The index of frames that were joined starts again with each.
    if is_unnamed_first and has_header and (varied or np.mean(np.diff(numbers) == 1) > _STEPPING):
        return ROW_NUMBERS
    named = varied and IDENTIFIER_NAME.fullmatch(column.name) is not None
    # Beside nothing but a label, even 1, 2, 3, … is data.
    is_telling = len(table.columns) > 2 and len(numbers) >= FEW
    if (named or is_telling) and _count_the_rows(numbers):
        return ROW_NUMBERS
    unnamed_codes = is_unnamed_first and not has_header and is_telling and _look_like_codes(numbers)
    return IDENTIFIERS if named or unnamed_codes else ""


def _noted(column: Column) -> Column:
    days = column.numbers if column.whole else None
    if days is None or not SERIAL_OF_2000 <= np.nanmin(days) < np.nanmax(days) < SERIAL_OF_2040:
        return column
    note = f"{quoted(column.name)} may hold a spreadsheet's dates, as days since 1900: if so, leave it out."
    return replace(column, notes=[*column.notes, note])


def _count_the_rows(numbers: Floats) -> bool:
    """Return whether the numbers count the rows, allowing for a shuffle or for a few deleted rows."""
    if not len(numbers) <= numbers.max() - numbers.min() + 1 <= (1 + _DELETED) * len(numbers):
        return False
    if (np.diff(numbers) > 0).all():
        return True
    return numbers.min() in (0, 1) and len(np.unique(numbers)) == len(numbers)


def _look_like_codes(numbers: Floats) -> bool:
    """Return whether the numbers are long, seldom repeated, and not rounded as prices are."""
    some = numbers[:2_000]
    long, different = (some >= _SMALLEST_CODE).mean(), len(np.unique(some)) / len(some)
    return bool(min(long, different) > _NEARLY_ALL and 2 * np.count_nonzero(some % 10) > len(some))


def _holds_epoch_times(column: Column, by_values_alone: bool) -> bool:
    if column.numbers is None or column.distinct < 2:
        return False
    if is_named_a_time(column.name) and not IDENTIFIER_NAME.fullmatch(column.name):
        return (
            "".join(words_of(column.name)) == "timestamp"
            or seconds_of_numbers(column.numbers, column.name) is not None
        )
    if column.flaw or not (by_values_alone and column.whole and column.distinct > FEW):
        return False
    return seconds_of_numbers(column.numbers, column.name) is not None


def _has_letter_codes(column: Column) -> bool:
    """Return whether short words recur among a few whole numbers, as in the bands 1 to 5, C and U."""
    if column.strays is None or not column.whole or column.distinct > 2 * FEW:
        return False
    counts = zip(column.strays.spellings, column.strays.counts.tolist(), strict=True)
    return any(
        count >= _RECURRING and re.fullmatch(r"[^\W\d]{1,3}", word.strip()) and not is_missing(word, NO_VALUE)
        for word, count in counts
    )


def _holds_ticks(column: Column, rows: int, progress: Progress) -> bool:
    """Return whether a column that seems constant has a tick in some cells and nothing in the rest."""
    if column.flaw != CONSTANT or not column.missing:
        return False
    if column.numbers is not None and column.missing < _BLANK_AMONG_ONES * rows:
        return False
    cells = [cell for cell in column.texts(progress).spellings if not is_missing(cell, MISSING_TEXT)]
    return column.is_declared or word_key(cells[0]).lower() in {*_TICKS, word_key(column.name)}


def leaks(
    features: list[Column], labels: ColumnCategories, earlier_rules: bool, progress: Progress
) -> list[Column]:
    """Return each feature that decides the label, with a note. A copy of the label also gets a flaw."""
    noted, copies, step = {}, [], len(labels.codes) // _ROWS_TRIED_FIRST + 1
    indicators: dict[Column, int] = {}
    for column in features if len(features) > 1 else ():
        if (values := column.numbers) is None:
            codes = categories_of(column, ".", False, progress).codes
            values = np.where(codes < 0, np.nan, codes)
        if (
            column.distinct <= 2
            and not earlier_rules
            and (label := _indicated(values, labels.codes)) is not None
        ):
            indicators[column] = label
        if _groups(values[::step], labels.codes[::step], column.distinct < MANY):
            groups = _groups(values, labels.codes, column.distinct < MANY)
            known = np.count_nonzero((labels.codes >= 0) & ~np.isnan(values))
            is_copy = groups == column.distinct == len(labels.names)
            if 2 * column.missing < len(values) and (is_copy or 1 < groups <= known / _ROWS_IN_A_GROUP):
                note = f"{quoted(column.name)} alone decides the label: if it gives it away, leave it out."
                noted[column] = replace(column, notes=[*column.notes, note])
                if is_copy:
                    copies.append(column)
    # In a zoo only mammals give milk, and that is no leak. One-hot columns cover the labels or name them.
    are_one_hot = len({*indicators.values()}) >= max(len(labels.names) - 1, 2)
    for column, label in indicators.items():
        is_named = len(labels.names[label]) > 1 and {*words_of(labels.names[label])} <= {
            *words_of(column.name)
        }
        copies += [column] if (are_one_hot or is_named) and column not in copies else []
    if len(copies) < len(features):
        noted |= {column: replace(noted.get(column, column), flaw=COPY) for column in copies}
    return list(noted.values())


def _indicated(values: Floats, labels: Ints) -> int | None:
    """Return the label that a column of two values marks in exactly that label's rows, if there is one."""
    if not (is_marked := values[labels >= 0] == np.nanmax(values)).any():
        return None
    label = int(labels[labels >= 0][is_marked.argmax()])
    is_same = is_marked.sum() >= _ROWS_IN_A_GROUP and np.array_equal(is_marked, labels[labels >= 0] == label)
    return label if is_same else None


def _groups(values: Floats, labels: Ints, are_few: bool) -> int:
    """Return how many values, or ranges of them, have one label each; or 0 if they do not tell the label."""
    rows = np.flatnonzero((labels >= 0) & ~np.isnan(values))
    rows = rows[np.argsort(values[rows])]
    steps, changes = np.diff(values[rows]) > 0, np.diff(labels[rows]) != 0
    in_ranges = changes.sum() < len(np.unique(labels[rows]))
    tells = not (changes & ~steps).any() and (in_ranges or are_few)
    return int((changes if in_ranges else steps).sum()) + 1 if tells else 0


def square_side(columns: list[Column]) -> int | None:
    side = isqrt(len(columns))
    is_square = side > 1 and side * side == len(columns)
    return side if is_square and all(column.numbers is not None for column in columns) else None


def look_like_pictures(columns: list[Column]) -> bool:
    """Return whether the columns are the pixels of square pictures."""
    numbers = [column.numbers for column in columns if column.numbers is not None]
    return square_side(columns) is not None and are_pixels(numbers)


def are_pixels(pixels: list[Floats]) -> bool:
    """Return whether these columns of numbers are the pixels of square pictures.

    A pixel resembles the one beside it and the one a line below, more than one half a line away.
    In a spectrum or a time series the resemblance only fades with distance.
    """
    side = isqrt(len(pixels))
    if side**2 != len(pixels) or side < _SMALLEST_GUESSED_SIDE:
        return False
    step = max(len(pixels[0]) // _ROWS_EXAMINED, 1)
    sample = np.nan_to_num(np.array([values[::step] for values in pixels]))
    sample -= sample.mean(axis=1, keepdims=True)

    def difference(lag: int) -> float:
        return float(np.abs(sample[lag:] - sample[:-lag]).mean())

    return max(difference(1), difference(side)) < _CLEARLY_CLOSER * difference(side // 2)
