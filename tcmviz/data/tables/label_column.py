"""Which column is the label."""

import re

import numpy as np

from tcmviz.data.tables.choices import ImportChoices
from tcmviz.data.tables.columns import FEW, Column
from tcmviz.data.tables.features import look_like_pictures
from tcmviz.data.tables.table import ParsedTable
from tcmviz.errors import Refusal
from tcmviz.support.limits import MAX_LABELS
from tcmviz.text.wording import listed, quoted

_SURE_NAME = re.compile(r"(class|label|target)(e?s)?([ ._-]?(label|name|id|class))?", re.IGNORECASE)
_LIKELY_NAME = re.compile(r"y|outcome|diagnosis|species|variety|digit|response|survived", re.IGNORECASE)
# A pixel at the edge is blank in at least this share of the pictures, and no label is so common.
_BLANK_SHARE = 0.8


def is_named_like_a_label(name: str) -> bool:
    return bool(_SURE_NAME.fullmatch(name) or _LIKELY_NAME.fullmatch(name))


def label_candidates(columns: list[Column], rows: int) -> list[Column]:
    """Columns of a few recurring values, likeliest first."""

    def could_be(column: Column) -> bool:
        if column.kind == "number":
            most = MAX_LABELS if column.whole else 2
            return not column.flaw and column.distinct <= min(most, max(2, (rows - column.missing) // 2))
        return column.kind == "text" and not column.flaw

    def unlikeliness(column: Column) -> tuple[bool, ...]:
        is_named, is_last = is_named_like_a_label(column.name), column is columns[-1]
        at_edge = is_last or column is columns[0]
        return not is_named, not _is_categorical(column), not at_edge, column.distinct > 2, not is_last

    return sorted(filter(could_be, columns), key=unlikeliness)


def _is_categorical(column: Column) -> bool:
    return column.kind == "text" or column.distinct <= FEW


def _evident_label(columns: list[Column], candidates: list[Column]) -> Column | None:
    """The one column that is named like a label, or else the only one that holds categories."""
    sure = [column for column in columns if _SURE_NAME.fullmatch(column.name)]
    # Beside x, y is a coordinate.
    coordinate = "y" if any(column.name.lower() == "x" for column in columns) else None
    named = [c for c in columns if _LIKELY_NAME.fullmatch(c.name) and c.name.lower() != coordinate]
    likely = [column for column in named if column in candidates]
    categorical = [column for column in candidates if _is_categorical(column)]
    if [column.name.lower() for column in sure] == ["class"]:
        # A passenger's class, or an animal's, is often a feature, and the label is often last.
        sure += likely or [column for column in categorical if column is columns[-1] and column not in sure]
    elif not sure and not likely and any(column.kind == "number" and not column.flaw for column in named):
        return None  # The outcome is a measurement, so a column of categories is only a feature.
    # Many classes numbered in turn, which an age or a count seldom is.
    numbered = [column for column in candidates if column.numbers is not None and _counts_up(column)]
    for tier in (sure, likely, categorical, numbered if len(candidates) == 1 else []):
        if tier:
            return tier[0] if len(tier) == 1 else None
    return None


def require_classes(guessed: Column) -> None:
    """Many whole numbers are taken for classes only if they are numbered in turn, or the user says so."""
    if guessed.numbers is not None and guessed.distinct > 2 * FEW and not _counts_up(guessed):
        raise Refusal(
            f"The {guessed.distinct} different numbers in {quoted(guessed.name)} look like a continuous "
            "measurement: choose a column of classes (--label), or name this one if they are classes."
        )


def _counts_up(column: Column) -> bool:
    assert column.numbers is not None
    low, high = np.nanmin(column.numbers), np.nanmax(column.numbers)
    return bool(low in (0, 1) and high - low + 1 == column.distinct)


def _ask_for_label(candidates: list[Column]) -> Refusal:
    if not candidates:
        return Refusal(
            f"No column holds from 2 to {MAX_LABELS} recurring labels: add a column of classes, "
            "or choose one (--label)."
        )
    names = listed([quoted(column.name) for column in candidates], 6)
    return Refusal(f"No column stands out as the label: choose one (--label), such as {names}.")


def label_column(table: ParsedTable, choices: ImportChoices, candidates: list[Column]) -> Column:
    if name := choices.label or table.preview.label:
        return table.column(name)
    if len(table.columns) == 1:
        raise Refusal("The table has only one column: check the separator (--separator), or add a label.")
    features = {table.column(name) for name in choices.features or choices.model_outputs or ()}
    columns = [column for column in table.columns if column not in features]
    candidates = [column for column in candidates if column not in features]
    label = _evident_label(columns, candidates) or _label_beside_pictures(columns, candidates)
    if label is None:
        raise _ask_for_label(candidates)
    return label


def _label_beside_pictures(columns: list[Column], candidates: list[Column]) -> Column | None:
    """Pixels may hold few values too, but the label is at one end and is not nearly constant."""
    ends = [column for column in candidates if column is columns[0] or column is columns[-1]]
    ends = [
        column for column in ends if column.numbers is None or np.mean(column.numbers == 0) < _BLANK_SHARE
    ]
    if len(ends) == 1 and look_like_pictures([column for column in columns if column is not ends[0]]):
        return ends[0]
    return None
