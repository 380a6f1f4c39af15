"""Which cells of a column name the same label, or the same category."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np

from tcmviz.data.labels import ordered_labels
from tcmviz.data.tables.columns import FEW, MANY, Column, Texts, word_key
from tcmviz.data.tables.spelling import MISSING_TEXT, SPREADSHEET_ERRORS, is_missing, read_number, tidy
from tcmviz.data.tables.table import ParsedTable
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Ints
from tcmviz.support.limits import MAX_FEATURES, MAX_LABELS
from tcmviz.support.progress import Progress
from tcmviz.text.wording import listed, quoted

# How programs write a missing value. Words that a person might mean, such as None or null, are not here.
_NO_LABEL = frozenset({"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "<NA>", "\\N"})
_PRINTED_FLOAT = re.compile(r"[-+]?\d+([.,]\d*([eE][-+]?\d+)?|[eE][-+]\d\d)")
# Grades such as 1- and 1+, and (1) or $1, are words here.
_NUMERAL = re.compile(r"\s*[-+−]?[\d.,]+([eE][-+]?\d+)?\s*")
_CODE = re.compile(r"0\d+|-?\d{16,}|.*[eE]\+?\d{3,}")
# Room for every label to be typed in many ways.
_MOST_SPELLINGS = 100 * MAX_LABELS
_SHORT_TABLE, _NEARLY_ALL = 30, 0.8


@dataclass(frozen=True)
class Categories:
    names: tuple[str, ...]
    codes: Ints
    """Positions in `names`, or -1 where missing."""
    merged: tuple[tuple[str, tuple[str, ...]], ...]

    def notes(self, column: str) -> list[str]:
        """What was merged, and what looks like a slip of the keyboard but was not."""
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


def read_labels(column: Column, table: ParsedTable, keep_case: bool, progress: Progress) -> Categories:
    subject, mend = f"The label column {quoted(column.name)}", "choose a column of classes (--label)"
    too_many = Refusal(f"{subject} has more than the limit of {MAX_LABELS} labels: merge some, or {mend}.")
    if column.whole and column.distinct >= MANY:
        raise too_many
    if _is_continuous(column, table.preview.row_count):
        raise Refusal(f"{subject} is a continuous measurement: {mend}.")
    texts = column.texts(progress)
    if len(texts.spellings) > _MOST_SPELLINGS:
        raise too_many
    words = {tidy(cell) for cell in texts.spellings}
    absent = _NO_LABEL | {word for word in words if word.lower() in SPREADSHEET_ERRORS}
    if column.kind == "number":
        absent |= {".", "-"}
    elif words - absent and all(re.fullmatch("[A-Z]{2}", word) for word in words - absent):
        # Among other two-letter codes, NA is Namibia or North America.
        absent -= {"NA"}
    labels = _categories(texts, lambda cell: tidy(cell) in absent, table.preview.decimal, keep_case)
    if len(labels.names) > MAX_LABELS:
        raise too_many
    if len(labels.names) < 2:
        holds = f"only one label, {quoted(labels.names[0])}" if labels.names else "no labels"
        if blanks := sorted(words & absent - {""}):
            holds += f", since {quoted(blanks[0])} stands for a missing one unless it is renamed"
        raise Refusal(f"{subject} has {holds}: at least two are needed, so {mend}.")
    return labels


def feature_categories(column: Column, decimal: str, keep_case: bool, progress: Progress) -> Categories:
    texts = column.texts(progress)
    if len(texts.spellings) > 2 * MAX_FEATURES:
        raise too_many_features(f"{quoted(column.name)} has {len(texts.spellings):,} different values")
    return _categories(texts, lambda cell: is_missing(cell, MISSING_TEXT), decimal, keep_case)


def too_many_features(cause: str) -> Refusal:
    return Refusal(f"{cause}; the limit is {MAX_FEATURES:,} features: choose fewer columns (--features).")


def _is_continuous(column: Column, rows: int) -> bool:
    if column.numbers is None:
        return False
    if not column.whole:
        return column.distinct > max(2, min(2 * FEW, rows // 2))
    # In a short table classes too may seldom recur, but their numbers lie close together.
    is_scattered = column.distinct > 3 and np.nanmax(column.numbers) - np.nanmin(column.numbers) > 2 * rows
    most = _NEARLY_ALL * rows if is_scattered and rows < _SHORT_TABLE else max(2 * FEW, rows // 2)
    return column.distinct > most


def _categories(texts: Texts, is_absent: Callable[[str], bool], decimal: str, keep_case: bool) -> Categories:
    """Groups the spellings of each word or number, under the commonest."""
    groups: dict[Hashable, list[int]] = {}
    for code in np.argsort(-texts.counts, kind="stable").tolist():
        cell = texts.spellings[code]
        if not is_absent(cell):
            is_number = _NUMERAL.fullmatch(cell) and not _CODE.fullmatch(cell.strip())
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
    return Categories(names, positions[texts.codes], tuple(entry for entry in merged if len(entry[1]) > 1))


def _with_padding_shown(cell: str) -> str:
    return "␣" * (len(cell) - len(cell.lstrip())) + tidy(cell) + "␣" * (len(cell) - len(cell.rstrip()))
