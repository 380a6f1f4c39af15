"""Find the true label: which column holds it, what its cells say, and how a second file supplies it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tcmviz.data.tables.columns import (
    COUNTED,
    FEW,
    IDENTIFIERS,
    MANY,
    Column,
    ColumnCategories,
    ParsedTable,
    Texts,
    merged_spellings,
    numeric_column,
)
from tcmviz.data.tables.spelling import (
    IDENTIFIER_NAME,
    LIKELY_LABEL_NAME,
    PREDICTION_NAME,
    SPREADSHEET_ERRORS,
    SURE_LABEL_NAME,
    TRUTH_NAME,
    is_named_a_label,
    read_number,
    tidy,
    word_key,
    words_of,
)
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Ints
from tcmviz.support.limits import MAX_LABELS
from tcmviz.support.progress import Progress
from tcmviz.text.wording import counted, listed, quoted

# How programs write a missing value. Words that a person might mean, such as None or null, are not here.
_NO_LABEL = frozenset({"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "<NA>", "\\N"})
# A label may be typed in this many ways.
_SPELLINGS_OF_A_LABEL = 100
_SHORT_TABLE, _NEARLY_ALL = 30, 0.8
_LABEL_FILE_WORDS = {
    "y",
    "label",
    "labels",
    "target",
    "targets",
    "true",
    "truth",
    "gt",
    "ground",
    "gold",
    "ids",
}


def label_candidates(columns: list[Column], rows: int) -> list[Column]:
    """Return the columns of a few recurring values, the likeliest label first."""

    def could_be(column: Column) -> bool:
        if column.flaw or not 1 < column.distinct < MANY:
            return False
        if column.kind == "number":
            return column.distinct <= (max(2, (rows - column.missing) // 2) if column.whole else 2)
        return column.kind == "text"

    def unlikeliness(column: Column) -> tuple[bool, ...]:
        is_named, is_last = is_named_a_label(column.name), column is columns[-1]
        at_edge = is_last or column is columns[0]
        return not is_named, not _is_categorical(column), not at_edge, column.distinct > 2, not is_last

    return sorted(filter(could_be, columns), key=unlikeliness)


def _is_categorical(column: Column) -> bool:
    return column.kind == "text" or column.distinct <= FEW


def evident_label(columns: list[Column], candidates: list[Column]) -> Column | None:
    """Return the one column that is named like a label, or else the only one that holds categories."""
    sure = [column for column in columns if SURE_LABEL_NAME.fullmatch(column.name)]
    # Beside x, y is a coordinate.
    coordinate = "y" if any(column.name.lower() == "x" for column in columns) else None
    named = [c for c in columns if LIKELY_LABEL_NAME.fullmatch(c.name) and c.name.lower() != coordinate]
    likely = [column for column in named if column in candidates]
    categorical = [column for column in candidates if _is_categorical(column)]
    if [column.name.lower() for column in sure] == ["class"]:
        # A passenger's class, or an animal's, is often a feature, and the label is often last.
        sure += likely or [column for column in categorical if column is columns[-1] and column not in sure]
    elif not sure and not likely and any(column.kind == "number" and not column.flaw for column in named):
        return None  # The outcome is a measurement, so a column of categories is only a feature.
    # Many classes numbered in turn, which an age or a count seldom is.
    numbered = [column for column in candidates if column.numbers is not None and _counts_up(column)]
    true = [column for column in candidates if TRUTH_NAME.fullmatch(column.name)]
    for tier in (sure, likely, true, categorical, numbered if len(candidates) == 1 else []):
        if tier:
            return tier[0] if len(tier) == 1 else None
    return None


def require_classes(guessed: Column) -> None:
    """Refuse a guessed label of many whole numbers, unless they are numbered in turn as classes are."""
    if guessed.numbers is not None and guessed.distinct > 2 * FEW and not _counts_up(guessed):
        raise Refusal(
            f"The {guessed.distinct} different numbers in {quoted(guessed.name)} look like a continuous "
            "measurement: choose a column of classes (--label), or name this one if they are classes."
        )


def _counts_up(column: Column) -> bool:
    assert column.numbers is not None
    low, high = np.nanmin(column.numbers), np.nanmax(column.numbers)
    return bool(low in (0, 1) and high - low + 1 == column.distinct)


def question_for_label(candidates: list[Column]) -> Refusal:
    if not candidates:
        return Refusal(
            f"No column holds from 2 to {MAX_LABELS} recurring labels: add a column of classes, choose one "
            "(--label), or give the file that holds the labels (--label-file)."
        )
    names = listed([quoted(column.name) for column in candidates], 6)
    return Refusal(f"No column stands out as the label: choose one (--label), such as {names}.")


def read_labels(
    column: Column,
    table: ParsedTable,
    keep_case: bool,
    unlabelled: Sequence[str],
    most: int,
    progress: Progress,
) -> ColumnCategories:
    """Read a column as at most `most` labels. Blanks, and the values in `unlabelled`, are no label."""
    subject, mend = f"The label column {quoted(column.name)}", "choose a column of classes (--label)"
    too_many = Refusal(f"{subject} has more than the limit of {most:,} labels: merge some, or {mend}.")
    if column.whole and column.distinct > most + len(unlabelled) + 1:
        raise too_many
    if _is_continuous(column, table.preview.row_count) and not (column.whole and most > MAX_LABELS):
        raise Refusal(f"{subject} is a continuous measurement: {mend}.")
    texts = column.texts(progress)
    if len(texts.spellings) > _SPELLINGS_OF_A_LABEL * most:
        raise too_many
    words = {tidy(cell) for cell in texts.spellings}
    absent = _NO_LABEL | {word for word in words if word.lower() in SPREADSHEET_ERRORS}
    if column.kind == "number":
        absent |= {".", "-"}
    elif words - absent and all(re.fullmatch("[A-Z]{2}", word) for word in words - absent):
        # Among other two-letter codes, NA is Namibia or North America.
        absent -= {"NA"}
    waiting = {*map(_value_of, unlabelled)}
    absent |= {word for word in words if _value_of(word) in waiting} if waiting else set()
    labels = merged_spellings(
        texts, lambda cell: tidy(cell) in absent, table.preview.decimal, keep_case or column.is_declared
    )
    # Beside a model's outputs, one more value may turn out to mean no label yet.
    if len(labels.names) > most + (most > MAX_LABELS):
        raise too_many
    if len(labels.names) < 2:
        holds = f"only one label, {quoted(labels.names[0])}" if labels.names else "no labels"
        if blanks := sorted(words & absent - {""}):
            holds += f", since {quoted(blanks[0])} stands for a missing one unless it is renamed"
        raise Refusal(f"{subject} has {holds}: at least two are needed, so {mend}.")
    return labels


def _value_of(cell: str) -> float | str:
    return word_key(cell) if (number := read_number(cell, ".")) is None else number


def _is_continuous(column: Column, rows: int) -> bool:
    if column.numbers is None:
        return False
    if not column.whole:
        return column.distinct > max(2, min(2 * FEW, rows // 2))
    # In a short table classes too may seldom recur, but their numbers lie close together.
    is_scattered = column.distinct > 3 and np.nanmax(column.numbers) - np.nanmin(column.numbers) > 2 * rows
    most = _NEARLY_ALL * rows if is_scattered and rows < _SHORT_TABLE else max(2 * FEW, rows // 2)
    return min(column.distinct, MANY) > most


def label_file_beside(path: Path, rows: int) -> Path | None:
    """Return the one npy file in the same folder that is named as this file's labels, and has its length.

    For test_logits.npy that may be test_labels.npy or targets.npy, but never train_labels.npy.
    """
    own, found = {*words_of(path.stem)}, []
    for other in sorted(path.parent.glob("*.npy")):
        words = {*words_of(other.stem)}
        if other != path and words & _LABEL_FILE_WORDS and words - _LABEL_FILE_WORDS <= own:
            try:
                if other.is_file() and np.load(other, mmap_mode="r").shape[:1] == (rows,):
                    found.append((len(words & own), other))
            except (OSError, ValueError, EOFError, AttributeError):
                continue  # It is not an array that could be read, so it is no candidate.
    closest = [other for shared, other in found if shared == max(found)[0]]
    return closest[0] if len(closest) == 1 else None


def with_labels_joined(
    table: ParsedTable, labels: ParsedTable, name: str, identifier: str | None, progress: Progress
) -> ParsedTable:
    """Add the columns of the label file called `name`, joined by an identifier, or else by position."""
    count, keys = table.preview.row_count, join_columns(table, labels, identifier, progress)
    columns = [column for column in labels.columns if all(column is not other for _, other in keys)]
    if not columns:
        raise Refusal(f"{name} holds only identifiers: give a file that also has the labels (--label-file).")
    if keys:
        places = _places(keys, columns, labels, name, progress)
        how = f"by {listed([quoted(own.name) for own, _ in keys])}"
        if spare := labels.preview.row_count - len(np.unique(places[places >= 0])):
            how += f"; {counted(spare, 'row')} of it matched no row here, or came twice"
    elif labels.preview.row_count == count:
        places, how = np.arange(count), "row by row"
    else:
        raise Refusal(
            f"{name} has {counted(labels.preview.row_count, 'row')} and the table has {count:,}, with no "
            "identifier in common: give both the same column of identifiers, or one label for each row."
        )
    joined = [reordered(column, places, progress) for column in columns]
    first = [
        [texts.spellings[code] for code in texts.codes[: len(table.preview.first_rows)]]
        for texts in (c.texts(progress) for c in joined)
    ]
    table = table.beside(
        replace(labels, columns=joined).noting(first_rows=tuple(zip(*first, strict=True))), ""
    )
    table = replace(table, joined=tuple(column.name for column in joined))
    return table.noting(f"The labels are joined from {name}, {how}.", label=None)


def join_columns(
    table: ParsedTable, labels: ParsedTable, identifier: str | None, progress: Progress
) -> list[tuple[Column, Column]]:
    """Return the pairs of columns, one from each file, whose values say which rows belong together."""

    def identifiers(of: ParsedTable) -> list[Column]:
        named = [c for c in of.columns if IDENTIFIER_NAME.fullmatch(c.name) and not is_named_a_label(c.name)]
        return [
            c
            for c in of.columns
            if c in named
            or c.flaw == IDENTIFIERS
            or (c.whole and c.distinct >= min(of.preview.row_count, COUNTED))
        ]

    if len(labels.columns) == 1 and not identifier:
        return []
    own, others = [table.column(identifier)] if identifier else identifiers(table), identifiers(labels)
    by_name = {word_key(column.name): column for column in labels.columns}
    shared = [
        (c, by_name[word_key(c.name)])
        for c in table.columns
        if word_key(c.name) in by_name and not re.fullmatch(r"column \d+|Unnamed: \d+", c.name)
    ]
    if keys := [
        (mine, other) for mine, other in shared if mine in own or (other in others and not identifier)
    ]:
        # A patient's identifier needs the number or the date of the visit beside it.
        rows = keys_of([other for _, other in keys], progress)
        more = [
            pair
            for pair in shared
            if pair not in keys
            and not (is_named_a_label(pair[0].name) or PREDICTION_NAME.fullmatch(pair[0].name))
        ]
        return keys if len(set(rows)) == len(rows) or len(keys + more) == len(labels.columns) else keys + more
    # Identifiers that are named differently are told by their values. An unnamed index is the last resort.
    pairs = [
        (mine, other)
        for mine in own
        for other in others
        if {*keys_of([mine], progress)} & {*keys_of([other], progress)}
    ]
    pairs = [pair for pair in pairs if not any(c.name.startswith("column ") for c in pair)] or pairs
    if len(pairs) > 1 or (not pairs and (identifier or (own and others))):
        raise Refusal(
            f"The table and the label file have {'several identifiers' if pairs else 'no identifier'} in "
            "common: give the column to join by the same name in both, or choose it (--identifier)."
        )
    return pairs


def keys_of(columns: Sequence[Column], progress: Progress) -> list[tuple[str, ...]]:
    """Return each row's identifiers as text, in which 7, 7.0 and 007 are alike."""
    parts = []
    for texts in (column.texts(progress) for column in columns):
        plain = [re.sub(r"^0*(\d+)(\.0*)?$", r"\1", tidy(cell)) for cell in texts.spellings]
        parts.append([plain[code] for code in texts.codes.tolist()])
    return list(zip(*parts, strict=True))


def _places(
    keys: list[tuple[Column, Column]],
    columns: list[Column],
    labels: ParsedTable,
    name: str,
    progress: Progress,
) -> Ints:
    """Return the row of the label file that goes with each row of the table, or −1."""
    own, others = (keys_of(side, progress) for side in zip(*keys, strict=True))
    values = keys_of([column for column in columns if is_named_a_label(column.name)] or columns, progress)
    rows: dict[tuple[str, ...], int] = {}
    for row, key in enumerate(others):
        if any(key) and values[earlier := rows.setdefault(key, row)] != values[row]:
            raise Refusal(
                f"In {name}, {quoted(', '.join(key))} has different labels in {labels.place(earlier)} and "
                f"{labels.place(row)}: keep one of them."
            )
    places = np.array([rows.get(key, -1) for key in own])
    if (places < 0).all():
        raise Refusal(
            f"No value of {quoted(keys[0][0].name)} is in {name}: give the labels of these rows "
            "(--label-file)."
        )
    return places


def reordered(column: Column, places: Ints, progress: Progress) -> Column:
    """Return the column's cells at these places, with a blank at −1."""
    texts = column.texts(progress)
    moved = Texts.of_used([*texts.spellings, ""], np.append(texts.codes, len(texts.spellings))[places])
    if column.numbers is None:
        return replace(column, texts=lambda _: moved, missing=column.missing + int((places < 0).sum()))
    return numeric_column(
        column.name, np.append(column.numbers, np.nan)[places], lambda _: moved, column.notes
    )
