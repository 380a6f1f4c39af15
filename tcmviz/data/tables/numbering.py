"""Whole numbers that tell rows apart, and measure nothing."""

import re
from dataclasses import replace

import numpy as np

from tcmviz.data.tables.columns import DATES, FEW, MANY, Column
from tcmviz.support.arrays import Floats
from tcmviz.text.wording import quoted

_DATE_NAME = re.compile(r"(?<![a-z])date(?![a-z])", re.IGNORECASE)
_SUBJECT = "sample|case|record|serial|patient|subject|participant|student|customer|user"
_IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[ ._-])?(id|no\.?|nr\.?|idx)|id[ ._-].*|index|row[ ._]?(names?|num(ber)?|index|id)?|#"
    rf"|unnamed: 0(\.\d+)*|({_SUBJECT})([ ._-]?(code )?(number|id|index))?)|.*[a-z]I[dD]|__index_level_\d__"
)
# Spreadsheets store a date as the number of days since 1900.
_SERIAL_OF_1955, _SERIAL_OF_2000, _SERIAL_OF_2040 = 20_090, 36_526, 51_136
_SMALLEST_CODE = 10_000
# Shares of the rows: that step by one in an index, that may have been deleted, and that fit a rule for codes.
_STEPPING, _DELETED, _NEARLY_ALL = 0.7, 0.05, 0.9


def with_numbering_flawed(columns: list[Column], header: list[str] | None) -> list[Column]:
    """Beside nothing but a label, even 1, 2, 3, … is data."""

    def flaw(column: Column) -> str:
        numbers, has_other_features = column.numbers, len(columns) > 2
        if numbers is None or not column.whole or column.distinct < 3:
            return ""
        if _DATE_NAME.search(column.name) and np.nanmin(numbers) > _SERIAL_OF_1955:
            return DATES
        varied = column.distinct == MANY or 2 * column.distinct > len(numbers) - column.missing
        is_first = column is columns[0]
        # The index of frames that were joined starts again with each.
        if is_first and header and not header[0] and (varied or np.mean(np.diff(numbers) == 1) > _STEPPING):
            return "row numbers"
        named = varied and _IDENTIFIER_NAME.fullmatch(column.name) is not None
        is_telling = has_other_features and len(numbers) >= FEW
        if (named or is_telling) and _count_the_rows(numbers):
            return "row numbers"
        unnamed_codes = is_first and header is None and is_telling and _look_like_codes(numbers)
        return "identifiers" if named or unnamed_codes else ""

    return [replace(column, flaw=found) if (found := flaw(column)) else _noted(column) for column in columns]


def _noted(column: Column) -> Column:
    days = column.numbers if column.whole else None
    if days is None or not _SERIAL_OF_2000 <= np.nanmin(days) < np.nanmax(days) < _SERIAL_OF_2040:
        return column
    note = f"{quoted(column.name)} may hold a spreadsheet's dates, as days since 1900: if so, leave it out."
    return replace(column, notes=[*column.notes, note])


def _count_the_rows(numbers: Floats) -> bool:
    """Counting may skip a few rows that were deleted, or be shuffled."""
    if not len(numbers) <= numbers.max() - numbers.min() + 1 <= (1 + _DELETED) * len(numbers):
        return False
    if (np.diff(numbers) > 0).all():
        return True
    return numbers.min() in (0, 1) and len(np.unique(numbers)) == len(numbers)


def _look_like_codes(numbers: Floats) -> bool:
    """Long and seldom repeated, and not rounded as prices are."""
    some = numbers[:2_000]
    long, different = (some >= _SMALLEST_CODE).mean(), len(np.unique(some)) / len(some)
    return bool(min(long, different) > _NEARLY_ALL and 2 * np.count_nonzero(some % 10) > len(some))
