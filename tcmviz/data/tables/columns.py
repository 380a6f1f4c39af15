"""Columns as numbers, categories or dates, with what makes one useless as a feature."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from tcmviz.data.tables.preview import Kind, listed, quoted
from tcmviz.data.tables.spelling import (
    MISSING_NUMBER,
    MISSING_TEXT,
    NO_VALUE,
    is_date,
    is_missing,
    looks_numeric,
    read_number,
    tidy,
)
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.limits import MAX_LABELS
from tcmviz.support.progress import Progress
from tcmviz.text.wording import counted

MANY = MAX_LABELS + 1
FEW = 10
CONSTANT = "constant"
DATES = "dates or times"
_WITH_UNIT = re.compile(r"[-+]?[\d.,]+ ?[^\d_-]{1,4}")

Place = Callable[[int], str]
"""Says where a data row, counted from 0, is in its file."""


@dataclass(frozen=True)
class Texts:
    """A column's cells, as positions in a list of their distinct spellings."""

    spellings: list[str]
    codes: Ints

    @staticmethod
    def of_used(spellings: list[str], codes: Ints) -> "Texts":
        used = np.bincount(codes, minlength=len(spellings)) > 0
        return Texts([spellings[code] for code in np.flatnonzero(used)], (np.cumsum(used) - 1)[codes])

    @property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.spellings))


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    kind: Kind
    texts: Callable[[Progress], Texts]
    """The cells as typed. They are fetched on demand, as few numeric columns ever need them."""
    missing: int
    distinct: int
    """Counted no further than `MANY`."""
    flaw: str = ""
    """Why it is no feature unless the user chooses it."""
    numbers: Floats | None = None
    """NaN where missing."""
    whole: bool = False
    notes: list[str] = field(default_factory=list)
    """What the user must be told if it is a feature."""


def numeric_column(
    name: str, numbers: Floats, texts: Callable[[Progress], Texts], notes: Sequence[str] = ()
) -> Column:
    absent = np.isnan(numbers)
    present = numbers[~absent] if absent.any() else numbers
    # The first rows nearly always settle both questions.
    first = present[:2_000]
    whole = all((part == np.rint(part)).all() for part in (first, present))
    distinct = len(np.unique(first))
    if distinct < MANY and len(first) < len(present):
        distinct = len(np.unique(present))
    missing = len(numbers) - len(present)
    if not distinct:
        return Column(
            name, "empty", texts, missing, 0, "no number read" if notes else "empty", notes=list(notes)
        )
    flaw = CONSTANT if distinct == 1 else ""
    return Column(name, "number", texts, missing, min(distinct, MANY), flaw, numbers, whole, list(notes))


def text_column(name: str, texts: Texts) -> Column:
    present = [code for code, cell in enumerate(texts.spellings) if not is_missing(cell, MISSING_TEXT)]
    cells = [texts.spellings[code] for code in present]
    filled = int(texts.counts[present].sum())
    distinct = len({word_key(cell) for cell in cells})
    kind, flaw = text_kind(cells, distinct, filled)
    return Column(name, kind, lambda _: texts, len(texts.codes) - filled, min(distinct, MANY), flaw)


def text_kind(cells: list[str], distinct: int, filled: int) -> tuple[Kind, str]:
    """The kind and flaw of a column of text, from its distinct cells."""
    if not filled:
        return "empty", "empty"
    some = cells[:200]
    if 2 * sum(map(is_date, some)) > len(some):
        return "date", DATES
    if distinct == 1:
        return "text", CONSTANT
    if distinct == filled or (distinct > FEW and 2 * distinct > filled):
        if 2 * sum(bool(_WITH_UNIT.fullmatch(cell.strip())) for cell in some) > len(some):
            return "text", f"numbers with units, such as {quoted(some[0])}; remove the units to use them"
        is_wordy = sum(len(cell.split()) for cell in some) > 2.5 * len(some)
        return "text", "free text" if is_wordy else "identifiers"
    return "text", f"more than {MANY - 1} categories" if distinct >= MANY else ""


def word_key(cell: str) -> str:
    """Equal for words that differ only in case or space. Single letters keep their case."""
    word = tidy(cell)
    return unicodedata.normalize("NFKC", word).casefold() if len(word) > 1 else word


def complete_numbers(
    name: str, plain: Floats, others: Texts, decimal: str, place: Place, progress: Progress
) -> tuple[Floats, list[str]] | None:
    """Adds the numbers in `others` to the plain ones, with notes. None if the column holds categories."""
    values = np.full(len(others.spellings), np.nan)
    is_stray = np.zeros(len(others.spellings), dtype=bool)
    for code, cell in enumerate(others.spellings):
        progress.check()
        if (value := read_number(cell, decimal)) is not None:
            values[code] = value
        else:
            is_stray[code] = not is_missing(cell, MISSING_NUMBER)
    numbers = np.where(np.isnan(plain), values[others.codes], plain)
    stray_rows = np.flatnonzero(is_stray[others.codes])
    words = [code for code in np.flatnonzero(is_stray) if not looks_numeric(others.spellings[code])]
    meaningful = [code for code in words if not is_missing(others.spellings[code], NO_VALUE)]
    if _are_categories(numbers, others.counts[words if np.isnan(numbers).all() else meaningful]):
        return None
    notes = []
    dressed_rows = np.flatnonzero(~np.isnan(values[others.codes]))
    if len(dressed_rows):
        row = int(dressed_rows[0])
        notes.append(
            f"In {quoted(name)}, {counted(len(dressed_rows), 'cell')} with signs or separators became "
            f"numbers: {quoted(others.spellings[others.codes[row]])} in {place(row)} is {numbers[row]:.15g}."
        )
    if len(stray_rows):
        mend = "Correct the file to use them."
        if len(words) < is_stray.sum():
            mend = f"The decimal mark is {decimal!r}: correct the file, or choose the other (--decimal)."
        shown = [f"{quoted(others.spellings[others.codes[row]])} in {place(row)}" for row in stray_rows[:5]]
        notes.append(
            f"In {quoted(name)}, {counted(len(stray_rows), 'cell is', 'cells are')} not a number and "
            f"taken as missing: {listed(shown, 5, len(stray_rows))}. {mend}"
        )
    return numbers, notes


def _are_categories(numbers: Floats, word_counts: Ints) -> bool:
    """Stray words are rare. Categories such as 2, 3, 4 and "5 or more" recur, among few numbers."""
    words, present = int(word_counts.sum()), numbers[~np.isnan(numbers)]
    if words == 0 or 4 * words < len(present):
        return False
    if len(np.unique(present)) > FEW:
        return words > len(present) and len(word_counts) > 3
    return words > len(present) or int(word_counts.max()) >= FEW
