"""Whole numbers that tell rows apart, and measure nothing."""

from dataclasses import replace

import numpy as np

from tcmviz.data.tables.columns import DATES, FEW, MANY, Column
from tcmviz.data.tables.names import DATE_NAME, IDENTIFIER_NAME
from tcmviz.support.arrays import Floats

# Spreadsheets store a date as the number of days since 1900.
_SERIAL_OF_1955 = 20_090
_SMALLEST_CODE = 10_000


def with_numbering_flawed(columns: list[Column], header: list[str] | None) -> list[Column]:
    """Beside nothing but a label, even 1, 2, 3, … is data."""

    def flaw(column: Column) -> str:
        numbers, has_company = column.numbers, len(columns) > 2
        if numbers is None or not column.whole or column.distinct < 3:
            return ""
        if DATE_NAME.search(column.name) and np.nanmin(numbers) > _SERIAL_OF_1955:
            return DATES
        varied = column.distinct == MANY or 2 * column.distinct > len(numbers) - column.missing
        is_first = column is columns[0]
        # The index of frames that were joined starts again with each.
        if is_first and header and not header[0] and (varied or np.mean(np.diff(numbers) == 1) > 0.7):
            return "row numbers"
        named = varied and IDENTIFIER_NAME.fullmatch(column.name) is not None
        is_telling = has_company and len(numbers) >= FEW
        if (named or is_telling) and _count_the_rows(numbers):
            return "row numbers"
        unnamed_codes = is_first and header is None and is_telling and _look_like_codes(numbers)
        return "identifiers" if named or unnamed_codes else ""

    return [replace(column, flaw=found) if (found := flaw(column)) else column for column in columns]


def _count_the_rows(numbers: Floats) -> bool:
    """Counting may skip a few rows that were deleted, or be shuffled."""
    if not len(numbers) <= numbers.max() - numbers.min() + 1 <= 1.05 * len(numbers):
        return False
    if (np.diff(numbers) > 0).all():
        return True
    return numbers.min() in (0, 1) and len(np.unique(numbers)) == len(numbers)


def _look_like_codes(numbers: Floats) -> bool:
    """Long and seldom repeated, and not rounded as prices are."""
    some = numbers[:2_000]
    return bool(
        (some >= _SMALLEST_CODE).mean() > 0.9
        and len(np.unique(some)) > 0.9 * len(some)
        and (some % 10 == 0).mean() < 0.5
    )
