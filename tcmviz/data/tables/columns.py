"""The third step: a table as typed columns, before any of them is given a role.

A column holds numbers, text, dates or lists. Its text can be grouped into `ColumnCategories`, under which the
spellings of one word or number are merged.
"""

import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from tcmviz.data.dataset import ordered_labels
from tcmviz.data.tables.choices import Kind, Preview
from tcmviz.data.tables.spelling import (
    MISSING_NUMBER,
    MISSING_TEXT,
    NO_VALUE,
    is_date,
    is_missing,
    looks_numeric,
    read_number,
    tidy,
    word_key,
)
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.limits import MAX_FEATURES, MAX_LABELS, MAX_OUTPUT_LABELS
from tcmviz.support.progress import Progress
from tcmviz.text.wording import counted, listed, quoted

FEW = 10
"""The most different numbers that may be taken for categories unasked."""
MANY = MAX_LABELS + 1
"""A column with this many different values does not hold categories."""
COUNTED = MAX_OUTPUT_LABELS + FEW
"""Different values are counted no further than this."""
PREVIEW_ROWS, _SAMPLE_ROWS, _SAMPLE_CELLS = 20, 300, 30_000

CONSTANT, DATES, IDENTIFIERS, FREE_TEXT = "constant", "dates or times", "identifiers", "free text"
TOO_VARIED = f"more than {MAX_LABELS} categories"

_WITH_UNIT = re.compile(r"[-+]?[\d.,]+ ?[^\d_-]{1,4}")
_BOUND = re.compile(r"(?:[<>]=?|[≤≥]) ?(-?[\d.,]+)|([\d.,]+) ?(?:\+|(?:or )?more)")
_CODE = re.compile(r"[A-Z][A-Z\d./ -]*\d")
# A column has codes, not slips, if at least this many different ones fill this share of its rows.
_FEWEST_CODES, _SHARE_OF_CODES = 3, 0.01
# A fifth of the rows are too many to be slips, and a sentence has more words than a name.
_NUMBERS_FOR_EACH_SLIP, _WORDS_IN_A_NAME = 4, 2.5
# A vector, a list of labels and scores or a mapping, as JSON, Python, numpy, PyTorch or Spark prints it.
_LIST = re.compile(r"""(\w+\()?(\[+\s*[-\d.({n]|\{["']|\(\d+, ?\[)(?=.*\d[.e]).*[]}](,.*)?\)?""", re.DOTALL)
_PRINTED_FLOAT = re.compile(r"[-+]?\d+([.,]\d*([eE][-+]?\d+)?|[eE][-+]\d\d)")
# Grades such as 1- and 1+, and (1) or $1, are words here.
_NUMERAL = re.compile(r"\s*[-+−]?[\d.,]+([eE][-+]?\d+)?\s*")
_NUMERIC_CODE = re.compile(r"0\d+|-?\d{16,}|.*[eE]\+?\d{3,}")

Place = Callable[[int], str]
"""Says where a data row, counted from 0, is in its file."""
TextSource = Callable[[Progress], "Texts"]


@dataclass(frozen=True)
class Texts:
    """A column's cells, as positions in a list of their distinct spellings."""

    spellings: list[str]
    codes: Ints
    is_sorted: bool = False
    """Whether the spellings are known to be in order already."""

    @staticmethod
    def of_used(spellings: list[str], codes: Ints) -> "Texts":
        """Return the texts without the spellings that no cell has."""
        used = np.bincount(codes, minlength=len(spellings)) > 0
        return Texts(
            [spellings[code] for code in np.flatnonzero(used).tolist()], (np.cumsum(used) - 1)[codes]
        )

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
    """The number of different values, counted no further than `COUNTED`."""
    flaw: str = ""
    """Why it is not a feature unless the user chooses it."""
    numbers: Floats | None = None
    """The values of a column of numbers, with NaN where one is missing."""
    whole: bool = False
    notes: list[str] = field(default_factory=list)
    """What the user must be told if it is a feature."""
    has_bounds: bool = False
    """Whether cells such as 90+ were read as their bounds."""
    strays: Texts | None = None
    """The words among its numbers, if there are any. Every other cell is empty here."""
    is_declared: bool = False
    """Whether the file lists its categories, which then stay apart even if they differ only in case."""


@dataclass(frozen=True)
class ParsedTable:
    columns: list[Column]
    preview: Preview
    """All that is known so far: the layout, the first rows, a label that the file declares, and notes."""
    place: Place = lambda row: f"row {row + 1}"
    doubt: str = ""
    """A question that the user must settle before the numbers can be trusted."""
    stacked_images: bool = False
    """Whether the source stores each row as a square array."""
    matrix: str | None = None
    """The name of the array that the columns came from, such as X or logits, if they came from one."""
    first_index: int | None = None
    """In a LIBSVM file, the index of the feature x1, which is 0 or 1."""
    joined: tuple[str, ...] = ()
    """The names of the columns that came from a label file."""

    def noting(self, *notes: str, **facts: Any) -> "ParsedTable":
        """Return the table with more notes, and with these fields of its preview changed."""
        return replace(self, preview=replace(self.preview, notes=(*self.preview.notes, *notes), **facts))

    def replacing(self, columns: Iterable[Column]) -> "ParsedTable":
        """Return the table with each of these columns in place of the one that has its name."""
        return replace(self, columns=[*(self.by_name | {column.name: column for column in columns}).values()])

    def beside(self, other: "ParsedTable", flaw: str) -> "ParsedTable":
        """Add another table's columns, with a flaw. Where two names clash, the added column keeps its own."""
        kept = [
            f"{c.name} ({n})" if c.name in other.by_name else c.name for n, c in enumerate(self.columns, 1)
        ]
        columns = [*self.columns, *(replace(column, flaw=column.flaw or flaw) for column in other.columns)]
        names = unique_names([*kept, *other.by_name])
        rows = zip(self.preview.first_rows, other.preview.first_rows, strict=False)
        table = replace(self, columns=[replace(c, name=name) for c, name in zip(columns, names, strict=True)])
        return table.noting(first_rows=tuple((*own, *more) for own, more in rows))

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def column(self, wanted: str) -> Column:
        """Find a column by name, else by name in any case, else by number from 1, as in 3 or "column 3"."""
        if wanted in self.by_name:
            return self.by_name[wanted]
        key = wanted.strip().casefold()
        found = [column for column in self.columns if column.name.casefold() == key]
        found = found or [c for n, c in enumerate(self.columns, 1) if key in (str(n), f"column {n}")]
        if not found:
            names = listed([quoted(column.name) for column in self.columns])
            numbers = f"a number from 1 to {len(self.columns):,}"
            raise Refusal(f"There is no column {quoted(wanted)}: give {numbers} or one of {names}.")
        return found[0]

    def matching(self, wanted: Iterable[str]) -> list[Column]:
        """Find the columns in the order given. Each may also be a pattern, such as p_*, for several."""
        found: list[Column] = []
        for each in wanted:
            is_pattern = each not in self.by_name and not {"*", "?"}.isdisjoint(each)
            pattern = each.casefold().replace("[", "[[]")
            fitting = (
                [c for c in self.columns if fnmatchcase(c.name.casefold(), pattern)] if is_pattern else []
            )
            found += fitting or [self.column(each)]
        return list(dict.fromkeys(found))


def sample_size(columns: int) -> int:
    """Return how many rows to look at before typing this many columns."""
    return min(max(_SAMPLE_CELLS // columns, 10), _SAMPLE_ROWS)


def unique_names(header: Iterable[str]) -> list[str]:
    """Call an unnamed column "column 3", and add its number to a name that an earlier column has."""
    names: dict[str, None] = {}
    for number, given in enumerate(header, 1):
        name = given or f"column {number}"
        while name in names:
            name += f" ({number})"
        names[name] = None
    return list(names)


def numeric_column(name: str, numbers: Floats, texts: TextSource, notes: list[str]) -> Column:
    absent = np.isnan(numbers)
    present = numbers[~absent] if absent.any() else numbers
    # The first rows nearly always settle both questions.
    first = present[:2_000]
    whole = all((part == np.rint(part)).all() for part in (first, present))
    distinct = len(np.unique(first))
    if distinct < COUNTED and len(first) < len(present):
        distinct = len(np.unique(present))
    missing = len(numbers) - len(present)
    if not distinct:
        return Column(name, "empty", texts, missing, 0, "no number read" if notes else "empty", notes=notes)
    flaw = CONSTANT if distinct == 1 else ""
    return Column(name, "number", texts, missing, min(distinct, COUNTED), flaw, numbers, whole, notes)


def text_column(name: str, texts: Texts) -> Column:
    present = [code for code, cell in enumerate(texts.spellings) if not is_missing(cell, MISSING_TEXT)]
    cells = [texts.spellings[code] for code in present]
    filled = int(texts.counts[present].sum())
    distinct = len({word_key(cell) for cell in cells})
    kind, flaw = text_kind(cells, distinct, filled)
    return Column(name, kind, lambda _: texts, len(texts.codes) - filled, min(distinct, COUNTED), flaw)


def text_kind(cells: list[str], distinct: int, filled: int) -> tuple[Kind, str]:
    """Return the kind and the flaw of a column of text, judged by its distinct cells."""
    if not filled:
        return "empty", "empty"
    some = cells[:200]
    if 2 * sum(map(is_date, some)) > len(some):
        return "date", DATES
    if distinct > 1 and all(_LIST.fullmatch(cell.strip()) for cell in some[:PREVIEW_ROWS]):
        return "list", "a list in each cell" if _are_mostly_different(
            distinct, filled
        ) or distinct >= MANY else ""
    if distinct == 1:
        return "text", CONSTANT
    if _are_mostly_different(distinct, filled):
        if 2 * sum(bool(_WITH_UNIT.fullmatch(cell.strip())) for cell in some) > len(some):
            return "text", f"numbers with units, such as {quoted(some[0])}; remove the units to use them"
        return "text", FREE_TEXT if is_wordy(some) else IDENTIFIERS
    return "text", TOO_VARIED if distinct >= MANY else ""


def _are_mostly_different(distinct: int, filled: int) -> bool:
    return distinct == filled or (distinct > FEW and 2 * distinct > filled)


def is_wordy(cells: list[str]) -> bool:
    """Return whether the cells are sentences rather than names."""
    return sum(len(cell.split()) for cell in cells) > _WORDS_IN_A_NAME * len(cells)


def as_categories(column: Column, progress: Progress) -> Column:
    """Return the column as text that holds categories, however its cells are written."""
    text = replace(text_column(column.name, column.texts(progress)), is_declared=column.is_declared)
    return text if text.flaw in ("empty", CONSTANT) else replace(text, kind="text", flaw="")


def mixed_column(
    name: str, plain: Floats, others: Texts | None, texts: TextSource, decimal: str, place: Place
) -> Column | None:
    """Make a column from its plainly written numbers and its other cells. Return None if it holds text."""
    if others is None:
        return numeric_column(name, plain, texts, [])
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
    column = replace(numeric_column(name, numbers, texts, notes), has_bounds=has_bounds)
    if not len(stray_rows):
        return column
    codes = np.where(is_stray[others.codes], others.codes + 1, 0)
    return replace(column, strays=Texts.of_used(["", *others.spellings], codes))


def _are_text(numbers: Floats, words: dict[str, int], has_bounds: bool) -> bool:
    """Return whether the words among some numbers make the column text, or are only slips.

    Slips are rare. Categories such as 2, 3, "many" and "3+" recur, and stand among few different numbers.
    """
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


@dataclass(frozen=True)
class ColumnCategories:
    names: tuple[str, ...]
    codes: Ints
    """Positions in `names`, or -1 where missing."""
    merged: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """Each name that was typed in several ways, with those spellings."""

    def notes(self, column: str) -> list[str]:
        """Say what was merged, and what looks like a slip of the keyboard but was kept apart."""
        notes = []
        if self.merged:
            groups = [f"{quoted(name)} ({listed([*map(quoted, typed)], 4)})" for name, typed in self.merged]
            has_words = not all(_NUMERAL.fullmatch(name) for name, _ in self.merged)
            mend = " To keep words apart: --keep-case." if has_words else ""
            notes.append(f"Merged in {quoted(column)}: {listed(groups, 5)}.{mend}")
        names = set(self.names)
        if twins := [name for name in self.names if name[-1] in ".,;:" and name[:-1] in names]:
            pairs = listed([f"{quoted(name)} from {quoted(name[:-1])}" for name in twins], 5)
            notes.append(f"Kept apart in {quoted(column)}: {pairs}. If they mean the same, correct the file.")
        return notes


def categories_of(column: Column, decimal: str, keep_case: bool, progress: Progress) -> ColumnCategories:
    """Return the categories of a column that is a feature, or that rows are grouped by."""
    texts = column.texts(progress)
    if len(texts.spellings) > 2 * MAX_FEATURES:
        raise too_many_features(f"{quoted(column.name)} has {len(texts.spellings):,} different values")
    return merged_spellings(
        texts, lambda cell: is_missing(cell, MISSING_TEXT), decimal, keep_case or column.is_declared
    )


def too_many_features(cause: str) -> Refusal:
    return Refusal(f"{cause}; the limit is {MAX_FEATURES:,} features: choose fewer columns (--features).")


def merged_spellings(
    texts: Texts, is_absent: Callable[[str], bool], decimal: str, keep_case: bool
) -> ColumnCategories:
    """Group the spellings of each word or number into one category, which is named by the commonest."""
    groups: dict[Hashable, list[int]] = {}
    for code in np.argsort(-texts.counts, kind="stable").tolist():
        cell = texts.spellings[code]
        if not is_absent(cell):
            is_number = _NUMERAL.fullmatch(cell) and not _NUMERIC_CODE.fullmatch(cell.strip())
            value = read_number(cell, decimal) if is_number else None
            groups.setdefault(word_key(cell) if value is None else value, []).append(code)
    members: dict[str, list[int]] = {}
    for key, group in groups.items():
        spellings = [texts.spellings[code] for code in group]
        if isinstance(key, float):
            shortest = min(map(tidy, spellings), key=len)
            printed = f"{key + 0.0!r}".removesuffix(".0")
            members.setdefault(printed if _PRINTED_FLOAT.fullmatch(shortest) else shortest, []).extend(group)
        elif not keep_case or len(group) == 1:
            members.setdefault(tidy(spellings[0]), []).extend(group)
        else:
            for code, cell in zip(group, spellings, strict=True):
                members.setdefault(_with_padding_shown(cell), []).append(code)
    names = ordered_labels(members)
    positions = np.full(len(texts.spellings), -1)
    for position, name in enumerate(names):
        positions[members[name]] = position
    merged = [(name, tuple(texts.spellings[code] for code in members[name])) for name in names]
    return ColumnCategories(
        names, positions[texts.codes], tuple(entry for entry in merged if len(entry[1]) > 1)
    )


def _with_padding_shown(cell: str) -> str:
    return "␣" * (len(cell) - len(cell.lstrip())) + tidy(cell) + "␣" * (len(cell) - len(cell.rstrip()))
