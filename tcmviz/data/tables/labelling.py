"""Which column is the label, and which of its cells name the same label."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import numpy as np

from tcmviz.arrays import Ints
from tcmviz.data.labels import ordered_labels
from tcmviz.data.tables.columns import FEW, MANY, Column, Texts, word_key
from tcmviz.data.tables.preview import listed, quoted
from tcmviz.data.tables.spelling import SPREADSHEET_ERRORS, read_number, tidy
from tcmviz.errors import Refusal
from tcmviz.limits import MAX_LABELS
from tcmviz.progress import Progress

_SURE_NAME = re.compile(r"(class|label|target)(e?s)?([ ._-]?(label|name|id|class))?", re.IGNORECASE)
_LIKELY_NAME = re.compile(r"y|outcome|diagnosis|species|variety|digit|response|survived", re.IGNORECASE)
# How programs write a missing value. Words that a person might mean, such as None or null, are not here.
_NO_LABEL = frozenset({"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "<NA>", "\\N"})
_PRINTED_FLOAT = re.compile(r"[-+]?\d+([.,]\d*([eE][-+]?\d+)?|[eE][-+]\d\d)")
_CODE = re.compile(r"0\d+|-?\d{16,}")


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
            notes.append(
                f"Merged in {quoted(column)}: {listed(groups, 5)}. To keep words apart: --keep-case."
            )
        names = set(self.names)
        if twins := [name for name in self.names if name[-1] in ".,;:" and name[:-1] in names]:
            pairs = listed([f"{quoted(name)} from {quoted(name[:-1])}" for name in twins], 5)
            notes.append(f"Kept apart in {quoted(column)}: {pairs}. If they mean the same, correct the file.")
        return notes


def label_candidates(columns: list[Column], rows: int) -> list[Column]:
    """Columns of a few recurring values, likeliest first."""

    def could_be(column: Column) -> bool:
        if column.kind == "number":
            most = MAX_LABELS if column.whole else 2
            return not column.flaw and column.distinct <= min(most, max(2, (rows - column.missing) // 2))
        return column.kind == "text" and not column.flaw

    def unlikeliness(column: Column) -> tuple[bool, ...]:
        named = _SURE_NAME.fullmatch(column.name) or _LIKELY_NAME.fullmatch(column.name)
        at_edge = column is columns[0] or column is columns[-1]
        return (
            not named,
            not _is_categorical(column),
            not at_edge,
            column.distinct > 2,
            column is not columns[-1],
        )

    return sorted(filter(could_be, columns), key=unlikeliness)


def _is_categorical(column: Column) -> bool:
    return column.kind == "text" or column.distinct <= FEW


def evident_label(columns: list[Column], candidates: list[Column]) -> Column | None:
    """The one column that is named like a label, or else the only one that holds categories."""
    sure = [column for column in columns if _SURE_NAME.fullmatch(column.name)]
    has_x = any(column.name.lower() == "x" for column in columns)
    likely = [
        c for c in candidates if _LIKELY_NAME.fullmatch(c.name) and not (has_x and c.name.lower() == "y")
    ]
    categorical = [column for column in candidates if _is_categorical(column)]
    # Many classes numbered in turn, which an age or a count seldom is.
    numbered = [column for column in candidates if column.numbers is not None and _counts_up(column)]
    for tier in (sure, likely, categorical, numbered if len(candidates) == 1 else []):
        if tier:
            return tier[0] if len(tier) == 1 else None
    return None


def _counts_up(column: Column) -> bool:
    assert column.numbers is not None
    low, high = np.nanmin(column.numbers), np.nanmax(column.numbers)
    return bool(low in (0, 1) and high - low + 1 == column.distinct)


def ask_for_label(candidates: list[Column]) -> Refusal:
    if not candidates:
        return Refusal(
            f"No column holds from 2 to {MAX_LABELS} recurring labels: add a column of classes, "
            "or choose one (--label)."
        )
    names = listed([quoted(column.name) for column in candidates], 6)
    return Refusal(f"No column stands out as the label: choose one (--label), such as {names}.")


def read_labels(column: Column, rows: int, decimal: str, merge_case: bool, progress: Progress) -> Categories:
    name = quoted(column.name)
    most_values = max(2 * FEW, rows // 2) if column.whole else max(2, min(2 * FEW, rows // 2))
    if column.kind == "number" and column.distinct > most_values:
        raise Refusal(
            f"The label column {name} is a continuous measurement: choose a column of classes (--label)."
        )
    too_many = Refusal(
        f"The label column {name} has more than the limit of {MAX_LABELS} labels: choose a column of classes "
        "(--label)."
    )
    if column.kind == "number" and column.distinct >= MANY:
        raise too_many
    texts = column.texts(progress)
    if len(texts.spellings) > 100 * MAX_LABELS:
        raise too_many
    words = {tidy(cell) for cell in texts.spellings}
    absent = _NO_LABEL | {word for word in words if word.lower() in SPREADSHEET_ERRORS}
    if column.kind == "number":
        absent |= {".", "-"}
    elif words - absent and all(re.fullmatch("[A-Z]{2}", word) for word in words - absent):
        # Among other two-letter codes, NA is Namibia or North America.
        absent -= {"NA"}
    labels = categories(texts, lambda cell: tidy(cell) in absent, decimal, merge_case)
    if len(labels.names) > MAX_LABELS:
        raise too_many
    if len(labels.names) < 2:
        holds = f"only one label, {quoted(labels.names[0])}" if labels.names else "no labels"
        raise Refusal(f"The label column {name} has {holds}: choose a column with at least two (--label).")
    return labels


def categories(texts: Texts, is_absent: Callable[[str], bool], decimal: str, merge_case: bool) -> Categories:
    """Groups the spellings of each word or number, under the commonest."""
    groups: dict[Hashable, list[int]] = {}
    for code in np.argsort(-texts.counts, kind="stable").tolist():
        cell = texts.spellings[code]
        if not is_absent(cell):
            value = None if _CODE.fullmatch(cell.strip()) else read_number(cell, decimal)
            groups.setdefault(word_key(cell) if value is None else value, []).append(code)
    members: dict[str, list[int]] = {}
    for key, group in groups.items():
        spellings = [texts.spellings[code] for code in group]
        if isinstance(key, float):
            shortest = min(map(tidy, spellings), key=len)
            printed = f"{key + 0.0!r}".removesuffix(".0")
            members.setdefault(printed if _PRINTED_FLOAT.fullmatch(shortest) else shortest, []).extend(group)
        elif merge_case or len(group) == 1:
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
