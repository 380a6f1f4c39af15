"""The first lines of a text split into cells, and which separator splits them best."""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from tcmviz.data.tables.choices import SEPARATOR_NAMES, WHITE_SPACE
from tcmviz.data.tables.files import require_shape
from tcmviz.data.tables.lines import Lines
from tcmviz.data.tables.spelling import MISSING_NUMBER, is_missing, looks_numeric, tidy
from tcmviz.errors import Refusal

COLUMNS_EXAMINED = 300
LAST_ROWS = 20
"""The end of the head is past any titles, so this many of its rows show what the data are like."""
_BLANKS = re.compile("[ \t\N{NO-BREAK SPACE}]+")


@dataclass(frozen=True)
class Record:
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
    """The first rows that hold anything."""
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
    """The one that gives rows of equal length and the most numbers. A tie goes to the rarer in text."""
    fitness: dict[str, float] = {}
    for separator in SEPARATOR_NAMES:
        try:
            fitness[separator] = _fitness(split_head(lines, separator))
        except Refusal:  # Too many columns, unless they are only the words in another separator's cells.
            if separator != WHITE_SPACE or not any(fitness.values()):
                raise
    return max(fitness, key=fitness.__getitem__)


def has_spaces_inside_cells(lines: Lines) -> bool:
    """Whether columns are aligned by wide gaps, and a lone space is part of a cell such as New York."""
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
    rows = [record.cells for record in records if len(record.cells) == length][count // 2 :][-LAST_ROWS:]
    cells = [cell for row in rows for cell in row[:COLUMNS_EXAMINED] if not is_missing(cell, MISSING_NUMBER)]
    numeric = sum(map(looks_numeric, cells)) / max(len(cells), 1)
    return (lengths.total() + count) / len(records) * (1 + numeric)
