"""Where a table starts in its text, and what its columns are called."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

from tcmviz.data.tables.lines import Lines
from tcmviz.data.tables.spelling import MISSING_NUMBER, is_date, is_missing, looks_numeric
from tcmviz.data.tables.splitting import COLUMNS_EXAMINED, LAST_ROWS, Record, split_head, split_lines
from tcmviz.errors import Refusal

_UNIT = re.compile(r"[(\[].*[)\]]|[kcmµn]?[mgsl][²³23]?|%|°[CF]?|years?|days?|units?|EUR|USD|[$€£-]")
_MOST_ROWS_ABOVE = 60
# Data seldom count 0, 1, 2, 3, 4 along a row, but may well count 0, 1, 2, and any two numbers make a step.
_LONG_COUNT, _SHORT_COUNT = 5, 3
_EARLIEST_YEAR = 1901
# Row names differ, but for a few slips.
_SHARE_DIFFERENT = 0.9


@dataclass(frozen=True)
class TextLayout:
    header: list[str] | None
    header_line: int | None
    first_line: int
    """Where the data start."""
    width: int
    """The number of columns."""
    longest: int
    """The most cells, filled or not, seen on a line."""
    skipped: list[int]
    """Titles, units and other lines above the data that are not the header."""


class _Evidence:
    """What the columns usually hold, and so whether a row is one of the data."""

    def __init__(self, records: list[Record]) -> None:
        # Each distinct row counts once, so that a repeated header does not vouch for itself.
        rows = list(dict.fromkeys(tuple(record.cells) for record in records))
        self.length = Counter(len(record.cells) for record in reversed(records)).most_common(1)[0][0]
        self.filled = median_low(record.filled for record in records[len(records) // 2 :])
        rows = [row for row in rows if len(row) == self.length]
        self.counts = {
            c: Counter(row[c].lower() for row in rows if not is_missing(row[c], MISSING_NUMBER))
            for c in (0, *range(self.length)[-COLUMNS_EXAMINED:])
        }
        self.numeric = {column: self._mostly_values(counts) for column, counts in self.counts.items()}

    @staticmethod
    def _mostly_values(counts: Counter[str]) -> bool:
        last = list(counts.items())[-LAST_ROWS:]
        return 0 < sum(n for _, n in last) <= 2 * sum(n for cell, n in last if _is_value(cell))

    def weigh(self, record: Record) -> tuple[float, float]:
        """The evidence that the row holds data, and that it holds names."""
        data = names = 0.0
        for column, counts in self.counts.items():
            cell = record.cells[column] if column < len(record.cells) else ""
            if is_missing(cell, MISSING_NUMBER):
                continue
            if self.numeric[column]:
                data += _is_value(cell)
                names += not _is_value(cell)
            elif counts[cell.lower()] > 1:
                data += 1
            elif 2 * len(counts) <= counts.total() + 3:
                names += 0.5  # A word seen once, where the others recur, is weak evidence.
        return data, names

    def is_data(self, record: Record) -> bool:
        data, names = self.weigh(record)
        return data > 0 and data >= names and not self.names_the_label(record)

    def names_the_label(self, record: Record) -> bool:
        """Such a row is the header, even if the other columns are called after numbers."""
        return len(record.cells) == self.length and any(
            counts[record.cells[column].lower()] == 1 and record.cells[column].lower() in ("class", "label")
            for column, counts in self.counts.items()
        )

    def has_numbered_names(self, record: Record) -> bool:
        """Whether the columns are called 0, 1, 2, … or after years or wavelengths."""
        numbers = {i: int(cell) for i, cell in enumerate(record.cells) if re.fullmatch(r"[0-9]{1,9}", cell)}
        steps = {after - before for before, after in pairwise(numbers.values())}
        is_series = len(numbers) == sum(map(looks_numeric, record.cells)) and len(steps) == 1
        # No name would recur further down its column.
        words = [(c, cell.lower()) for c, cell in enumerate(record.cells) if not self.numeric.get(c, True)]
        if not is_series or min(steps) <= 0 or any(self.counts[c][word] > 1 for c, word in words):
            return False
        from_zero = list(numbers.values()) == list(range(len(numbers)))
        fractions_below = any(
            2 * sum(n for cell, n in self.counts[column].items() if not cell.lstrip("-").isdigit())
            > self.counts[column].total()
            for column in numbers.keys() & self.counts.keys()
        )
        named, counts_up = self.weigh(record)[1] > 0, len(numbers) >= _SHORT_COUNT
        if from_zero:
            has_index = record.cells[0] == "" and len(numbers) == len(record.cells) - 1
            return named or len(numbers) >= _LONG_COUNT or (fractions_below and (counts_up or has_index))
        if list(numbers.values()) == list(range(1, len(record.cells) + 1)):
            return counts_up and fractions_below and self.counts[len(numbers) - 1][record.cells[-1]] < 2
        return named and (counts_up or fractions_below or min(numbers.values()) >= _EARLIEST_YEAR)


def _is_value(cell: str) -> bool:
    return looks_numeric(cell) or is_date(cell)


def find_layout(lines: Lines, separator: str, header: bool | None) -> TextLayout:
    records = split_head(lines, separator)
    if not records:
        raise Refusal("The file is empty, or starts with no readable row: choose one that holds a table.")
    evidence = _Evidence(records)
    above = _rows_above_data(records, evidence)
    names = None if header is False else _header(above, evidence)
    if names is not None:
        # Beneath the names may come units, which hold no data at all.
        below = records[records.index(names) + 1 :]
        data = below[1:] if below and _is_units(below[0]) and not evidence.weigh(below[0])[0] else below
    else:
        data = _without_titles(records, len(above), evidence)
        if header is not False:
            names = _commented_header(lines.remarks, data[0], separator)
        if header and names is None:
            names, data = data[0], data[1:]
    if not data:
        raise Refusal("The file has no data beneath its first row: choose one that holds a table.")
    skipped = [record.line for record in records if record.line < data[0].line and record is not names]
    cells, width = _names_and_width(names, data)
    longest = max(width, *(len(record.cells) for record in data))
    return TextLayout(cells, names.line if names else None, data[0].line, width, longest, skipped)


def _rows_above_data(records: list[Record], evidence: _Evidence) -> list[Record]:
    def is_full(record: Record) -> bool:
        return record.filled >= evidence.filled - (record.cells[0] == "")

    first_full = next((record for record in records if is_full(record)), None)
    for index, record in enumerate(records[:_MOST_ROWS_ABOVE]):
        if record is first_full and evidence.has_numbered_names(record):
            return records[: index + 1]
        if evidence.is_data(record) and (is_full(record) or evidence.weigh(record)[0] > 1):
            return records[:index]
    return records[:1]


def _header(above: list[Record], evidence: _Evidence) -> Record | None:
    """The row with the most distinct names, and the lowest of those."""
    fewest = max(min(evidence.filled, 2), evidence.filled // 2)
    rows = [
        record
        for record in above
        if (record.filled >= fewest or len(record.cells) >= evidence.length == record.reach)
        and (evidence.has_numbered_names(record) or not evidence.is_data(record))
    ]
    rows = [record for record in rows if not _is_units(record)] or rows

    def merit(record: Record) -> tuple[bool, int, bool]:
        distinct = len({*record.cells[: evidence.length], ""})
        return record.reach <= evidence.length, distinct, evidence.names_the_label(record)

    return max(reversed(rows), key=merit, default=None)


def _is_units(record: Record) -> bool:
    return 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in record.cells) > record.filled


def _without_titles(records: list[Record], rows_above: int, evidence: _Evidence) -> list[Record]:
    for index, record in enumerate(records[:rows_above]):
        if record.filled >= evidence.filled or (record.filled > 1 and evidence.is_data(record)):
            return records[index:]
    return records[rows_above:] or records


def _commented_header(remarks: dict[int, str], first: Record, separator: str) -> Record | None:
    """Names in a comment just above the data, as numpy's savetxt writes them."""
    for record in split_lines([first.line - 1], [remarks.get(first.line - 1, "").lstrip("# ")], separator):
        if record.reach == len(first.cells) > 1 and not any(map(looks_numeric, record.cells)):
            return record
    return None


def _names_and_width(names: Record | None, data: list[Record]) -> tuple[list[str] | None, int]:
    length = Counter(len(record.cells) for record in data).most_common(1)[0][0]
    if names is None:
        return None, max((record.reach for record in data if len(record.cells) == length), default=length)
    reach = median_low(record.reach for record in data)
    starts = {cell for record in data if (cell := record.cells[0]).isdigit() or not looks_numeric(cell)}
    if len(names.cells) == names.reach == reach - 1 and len(starts) > _SHARE_DIFFERENT * len(data):
        # R leaves out the name of its column of row names.
        return ["", *names.cells], reach
    width = max(names.reach, reach)
    return (names.cells + [""] * width)[:width], width
