"""Find the layout of a delimited text: its lines, its separator, its header and its first row of data.

People put titles, units and comments above a table, and often leave out the header. So each guess here is
made from the first few hundred lines, by asking which reading makes the columns most regular.
"""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

import numpy as np

from tcmviz.data.tables.choices import SEPARATOR_NAMES, WHITE_SPACE
from tcmviz.data.tables.files import require_shape
from tcmviz.data.tables.spelling import MISSING_NUMBER, is_date, is_missing, looks_numeric, tidy
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Bools, Ints
from tcmviz.support.limits import MAX_ROWS

MAX_LINE_BYTES = 1_000_000
_BLOCK_BYTES = 2**19
# Room for titles, comments and other lines that are no rows.
_SPARE_LINES = MAX_ROWS // 100
_HEAD_LINES, _FEWEST_HEAD_LINES, _HEAD_BYTES = 200, 20, 100_000
# A bare "#" may begin data, as in #3, #N/A or #ff0000, so a comment needs a space or another # after it.
_REMARK = re.compile(r"#(?:[ #].*)?|[+|: ]*[-=]{3}[-=+|: ]*")
_COLUMNS_EXAMINED = 300
_LAST_ROWS = 20
"""The end of the head is past any titles, so this many of its rows show what the data are like."""
_BLANKS = re.compile("[ \t\N{NO-BREAK SPACE}]+")
_UNIT = re.compile(r"[(\[].*[)\]]|[kcmµn]?[mgsl][²³23]?|%|°[CF]?|years?|days?|units?|EUR|USD|[$€£-]")
_MOST_ROWS_ABOVE = 60
# Data seldom count 0, 1, 2, 3, 4 along a row, but may well count 0, 1, 2, and any two numbers make a step.
_LONG_COUNT, _SHORT_COUNT = 5, 3
_EARLIEST_YEAR = 1901
# Row names differ, but for a few slips.
_SHARE_DIFFERENT = 0.9


class Lines:
    """A UTF-8 text as lines indexed from 0, handled in bulk so that Python never loops over a long file.

    Every line ends in a line feed. `unit` is what messages call a line, such as "sheet row".
    """

    def __init__(self, text: bytes, unit: str = "line") -> None:
        # The csv module's own limit on a cell is shorter than a line may be. duckdb's is two lines' worth.
        csv.field_size_limit(max(csv.field_size_limit(), 3 * MAX_LINE_BYTES))
        self.text, self.unit, self.remarks = b"", unit, dict[int, str]()
        self.hold(text)

    def hold(self, text: bytes) -> None:
        """Index `text`. A text that replaces another must have the same lines, though other quotes."""
        if text is self.text:
            return
        self.text, self.codes = text, np.frombuffer(text, dtype=np.uint8)
        starts, count = [np.zeros(1, dtype=np.int64)], 0
        # A block at a time, which stays in the cache and stops early in a file that is too long.
        for at in range(0, len(text), _BLOCK_BYTES):
            starts.append(np.flatnonzero(self.codes[at : at + _BLOCK_BYTES] == ord("\n")) + (at + 1))
            count += len(starts[-1])
            # Some programs follow every row with a blank line.
            require_shape(max(count // 2 - _SPARE_LINES, 1), 1)
        self.starts: Ints = np.concatenate(starts)
        if (lengths := np.diff(self.starts) - 1).max(initial=0) > MAX_LINE_BYTES:
            raise Refusal(f"Line {lengths.argmax() + 1:,} is over 1 MB long: put each row on its own line.")
        lengths[[*self.remarks]] = 0
        self.filled: Ints = np.flatnonzero(lengths)
        """The lines that are neither empty nor remarks."""

    def release(self) -> None:
        del self.text, self.codes

    def __getitem__(self, index: int) -> str:
        return self.text[self.starts[index] : self.starts[index + 1] - 1].decode()

    def head(self) -> list[int]:
        """Return the indices of enough of the first filled lines to tell the layout."""
        within_size = int(np.searchsorted(self.starts[self.filled[:_HEAD_LINES]], _HEAD_BYTES))
        return list(self.filled[: max(within_size, _FEWEST_HEAD_LINES)].tolist())

    def have(self, characters: bytes, indices: Ints, offset: int = 0) -> Bools:
        """Return whether each of these lines has one of the characters at this offset from its start."""
        return np.isin(np.arange(256), list(characters))[self.codes[self.starts[indices] + offset]]

    def skip_remarks(self, also: list[int]) -> None:
        """Set aside comments, ruled lines and the lines in `also`, so that they are not taken for rows."""
        may_be = self.filled[self.have(b"#|+-=:", self.filled)]
        may_be = may_be[~self.have(b"0123456789", may_be, 1)]
        # With an odd number of quotes, the line is the end of a quoted cell.
        found = [i for i in may_be.tolist() if _REMARK.fullmatch(self[i]) and self[i].count('"') % 2 == 0]
        self.remarks = {index: self[index] for index in (*also, *found)}
        self.filled = np.delete(self.filled, self.filled.searchsorted([*self.remarks]))


def with_standard_quotes(text: bytes, separator: str) -> bytes:
    """Rewrite what duckdb cannot read: single quotes, a quote after padding, and R's \\" inside a cell."""
    edge = rb"[ \t\n]" if separator == WHITE_SPACE else rb"(?:%b|\n)" % re.escape(separator.encode())
    if b'"' in text:
        if separator == WHITE_SPACE:
            return text.replace(b'\\"', b'""')
        return re.sub(rb'(^|%b) {2,}"' % edge, rb'\1 "', text) if b" " in text and b'  "' in text else text
    cell = rb"(^|%b) ?'((?:%b|''|\\.)*+)'(?= *%b)"
    # The apostrophes of '90s,kids' quote nothing, so some quoted cell must be free of the separator.
    if b"'" not in text or not re.search(cell % (edge, rb"(?!%b)[^'\\]" % edge, edge), text[:_HEAD_BYTES]):
        return text
    text = re.sub(cell % (edge, rb"[^'\\\n]", edge), rb'\1"\2"', text)
    return text.replace(b"''", b"'").replace(b"\\'", b"'")


def squeezed(text: bytes, keep_lone_spaces: bool) -> bytes:
    """Return the text with one space between cells, and none at the ends of a line."""
    if keep_lone_spaces:
        # Python takes this control character for white space, so tidying a cell turns it back.
        text = re.sub(rb" (?<=\S )(?=\S)", b"\x1f", text)
    text = text.replace(b"\t", b" ").replace("\N{NO-BREAK SPACE}".encode(), b" ")
    while b"  " in text:
        text = text.replace(b"  ", b" ")
    return text.replace(b" \n", b"\n").replace(b"\n ", b"\n").removeprefix(b" ")


@dataclass(frozen=True)
class Record:
    """The tidy cells of one row, and the index of the line on which it starts."""

    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def reach(self) -> int:
        """The number of cells up to the last filled one."""
        return max((index + 1 for index, cell in enumerate(self.cells) if cell), default=0)


def split_head(lines: Lines, separator: str) -> list[Record]:
    """Return the first rows that hold anything."""
    return split_lines(lines.head(), [lines[index] for index in lines.head()], separator)


def split_lines(indices: list[int], texts: list[str], separator: str) -> list[Record]:
    if separator == WHITE_SPACE:
        texts = [_BLANKS.sub(" ", text).strip(" ") for text in texts]
    reader = csv.reader((text + "\n" for text in texts), delimiter=separator, skipinitialspace=True)
    records, start = [], 0
    # An unclosed quote may make an overlong cell. The full read judges it, and names its line.
    with suppress(csv.Error):
        for cells in reader:
            require_shape(1, len(cells))
            records.append(Record(indices[start], [tidy(cell) for cell in cells]))
            start = reader.line_num
    return [record for record in records if record.filled]


def guess_separator(lines: Lines) -> str:
    """Return the separator that gives the evenest rows and most numbers. A tie goes to the rarer in prose."""
    fitness: dict[str, float] = {}
    for separator in SEPARATOR_NAMES:
        try:
            fitness[separator] = _fitness(split_head(lines, separator))
        except Refusal:  # Too many columns, unless they are only the words in another separator's cells.
            if separator != WHITE_SPACE or not any(fitness.values()):
                raise
    return max(fitness, key=fitness.__getitem__)


def has_spaces_inside_cells(lines: Lines) -> bool:
    """Return whether wide gaps align the columns, so that a lone space is part of a cell such as New York."""
    texts = [text for index in lines.head() if (text := lines[index].strip())]
    by_gaps = [len(re.split(r"\s{2,}|\t", text)) for text in texts]
    by_spaces = [len(text.split()) for text in texts]
    body = len(texts) // 4
    if len(set(by_gaps[body:])) != 1 or by_gaps[-1] < 2 or any('"' in text for text in texts):
        return False
    width = by_gaps[-1]
    if len(set(by_spaces[body:])) > 1:
        return True
    pairs = zip(by_gaps, by_spaces, strict=True)
    return by_spaces[-1] == width and any(1 < gaps >= width - 1 and spaces > width for gaps, spaces in pairs)


def _fitness(records: list[Record]) -> float:
    lengths = Counter(len(record.cells) for record in records if len(record.cells) > 1)
    if not lengths or 3 * lengths.total() < len(records):
        return 0
    length, count = lengths.most_common(1)[0]
    rows = [record.cells for record in records if len(record.cells) == length][count // 2 :][-_LAST_ROWS:]
    cells = [cell for row in rows for cell in row[:_COLUMNS_EXAMINED] if not is_missing(cell, MISSING_NUMBER)]
    numeric = sum(map(looks_numeric, cells)) / max(len(cells), 1)
    # Spaces cut dates such as 1 Mar 2026 into numbers, but then they do not fit the header.
    fits_every_line = count == len(records) and length > 2
    return (lengths.total() + count) / len(records) * (1 + numeric + fits_every_line / 2)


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
            for c in (0, *range(self.length)[-_COLUMNS_EXAMINED:])
        }
        self.numeric = {column: self._mostly_values(counts) for column, counts in self.counts.items()}

    @staticmethod
    def _mostly_values(counts: Counter[str]) -> bool:
        last = list(counts.items())[-_LAST_ROWS:]
        return 0 < sum(n for _, n in last) <= 2 * sum(n for cell, n in last if _is_value(cell))

    def weigh(self, record: Record) -> tuple[float, float]:
        """Return the evidence that the row holds data, and the evidence that it holds names."""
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
        """Return whether a cell says "class" or "label", which marks a header even among numbers."""
        return len(record.cells) == self.length and any(
            counts[record.cells[column].lower()] == 1 and record.cells[column].lower() in ("class", "label")
            for column, counts in self.counts.items()
        )

    def has_numbered_names(self, record: Record) -> bool:
        """Return whether the row calls the columns 0, 1, 2, … or after years or wavelengths."""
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
    """Find the header and the data. `header` says whether there is a header, or is None to guess."""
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
    """Return the row above the data that has the most distinct names. A tie goes to the lowest."""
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
    """Return the names in a comment just above the data, as numpy's savetxt writes them."""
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
