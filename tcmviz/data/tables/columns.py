"""Columns as numbers, categories or dates, with what makes one useless as a feature."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from tcmviz.data.tables.preview import Kind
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
from tcmviz.text.wording import counted, listed, quoted

MANY = MAX_LABELS + 1
FEW = 10
"""The most different numbers that may be taken for categories unasked."""
CONSTANT = "constant"
DATES = "dates or times"
_WITH_UNIT = re.compile(r"[-+]?[\d.,]+ ?[^\d_-]{1,4}")
_BOUND = re.compile(r"(?:[<>]=?|[≤≥]) ?(-?[\d.,]+)|([\d.,]+) ?(?:\+|(?:or )?more)")
_CODE = re.compile(r"[A-Z][A-Z\d./ -]*\d")
# A column has codes, not slips, if at least this many different ones fill this share of its rows.
_FEWEST_CODES, _SHARE_OF_CODES = 3, 0.01
# A fifth of the rows are too many to be slips, and a sentence has more words than a name.
_NUMBERS_FOR_EACH_SLIP, _WORDS_IN_A_NAME = 4, 2.5

Place = Callable[[int], str]
"""Says where a data row, counted from 0, is in its file."""
TextSource = Callable[[Progress], "Texts"]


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
    texts: TextSource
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
    has_bounds: bool = False
    """Whether cells such as 90+ were read as their bounds."""


def _numeric_column(name: str, numbers: Floats, texts: TextSource, notes: list[str]) -> Column:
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
        return Column(name, "empty", texts, missing, 0, "no number read" if notes else "empty", notes=notes)
    flaw = CONSTANT if distinct == 1 else ""
    return Column(name, "number", texts, missing, min(distinct, MANY), flaw, numbers, whole, notes)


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
        is_wordy = sum(len(cell.split()) for cell in some) > _WORDS_IN_A_NAME * len(some)
        return "text", "free text" if is_wordy else "identifiers"
    return "text", f"more than {MANY - 1} categories" if distinct >= MANY else ""


def word_key(cell: str) -> str:
    """Equal for words that differ only in case or space. Single letters keep their case."""
    word = tidy(cell)
    return unicodedata.normalize("NFKC", word).casefold() if len(word) > 1 else word


def mixed_column(
    name: str, plain: Floats, others: Texts | None, texts: TextSource, decimal: str, place: Place
) -> Column | None:
    """From the plainly written numbers, and the other cells if there are any. None if it holds text."""
    if others is None:
        return _numeric_column(name, plain, texts, [])
    values = np.full(len(others.spellings), np.nan)
    is_stray, has_bounds = np.zeros(len(others.spellings), dtype=bool), False
    for code, cell in enumerate(others.spellings):
        if bound := _BOUND.fullmatch(cell.strip()):
            cell, has_bounds = bound[1] or bound[2], True
        if (value := read_number(cell, decimal)) is not None:
            values[code] = value
        else:
            is_stray[code] = not is_missing(cell, MISSING_NUMBER)
    numbers = np.where(np.isfinite(plain), plain, values[others.codes])
    present, stray_rows = numbers[~np.isnan(numbers)], np.flatnonzero(is_stray[others.codes])
    strays = zip(compress(others.spellings, is_stray), others.counts[is_stray].tolist(), strict=True)
    words = {cell: count for cell, count in strays if not looks_numeric(cell)}
    if _are_text(present, words, has_bounds):
        return None
    notes = []

    def shown(row: int) -> str:
        return f"{quoted(others.spellings[others.codes[row]])} in {place(row)}"

    if len(formatted := np.flatnonzero(~np.isnan(values[others.codes]))):
        cells = counted(len(formatted), "cell")
        example = f"{shown(formatted[0])} is {numbers[formatted[0]]:.15g}"
        notes.append(f"In {quoted(name)}, {cells} with signs or separators became numbers: {example}.")
    if len(stray_rows):
        mend = "Correct the file to use them."
        if len(words) < is_stray.sum():
            mend = f"The decimal mark is {decimal!r}: correct the file, or choose the other (--decimal)."
        cells = f"{counted(len(stray_rows), 'cell is', 'cells are')} not a number and taken as missing"
        examples = listed([*map(shown, stray_rows[:5])], 5, len(stray_rows))
        notes.append(f"In {quoted(name)}, {cells}: {examples}. {mend}")
    return replace(_numeric_column(name, numbers, texts, notes), has_bounds=has_bounds)


def _are_text(numbers: Floats, words: dict[str, int], has_bounds: bool) -> bool:
    """Stray words are rare. Categories such as 2, 3 and "many" recur, among few numbers, and 3+ is one."""
    counts = [count for word, count in words.items() if not len(numbers) or not is_missing(word, NO_VALUE)]
    codes = [count for word, count in words.items() if _CODE.fullmatch(word.strip())]
    has_codes = len(codes) >= _FEWEST_CODES and sum(codes) > _SHARE_OF_CODES * len(numbers)
    if has_codes and 2 * np.count_nonzero(numbers % 1) <= len(numbers):
        return True
    if not has_bounds and (not counts or _NUMBERS_FOR_EACH_SLIP * sum(counts) < len(numbers)):
        return False
    if len(np.unique(numbers)) > FEW:
        return sum(counts) > len(numbers) and len(counts) > _FEWEST_CODES
    return has_bounds or sum(counts) > len(numbers) or max(counts) >= FEW
