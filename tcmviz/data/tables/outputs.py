"""Columns that hold a trained model's probabilities."""

import numpy as np

from tcmviz.data.dataset import Dataset
from tcmviz.data.probabilities import better_order, columns_by_name, dataset_of_outputs, sum_to_one
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.data.tables.columns import Column
from tcmviz.data.tables.labelling import Categories
from tcmviz.data.tables.table import ParsedTable
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.limits import MAX_LABELS
from tcmviz.text.wording import listed, quoted

_ROWS_TRIED_FIRST = 50


def chosen_outputs(
    table: ParsedTable, label: Column, labels: Categories, choices: ImportChoices
) -> list[Column]:
    """Those that are asked for, or else a whole matrix of probabilities that is not called X."""
    if choices.model_outputs is None and choices.features is None and table.may_be_outputs:
        others = [column for column in table.columns if column is not label]
        return others if len(offered_outputs(table, label, labels)) == len(others) else []
    return [table.column(name) for name in choices.model_outputs or ()]


def outputs_dataset(outputs: list[Column], label: Column, labels: Categories) -> tuple[Dataset, list[str]]:
    if unfit := [column for column in outputs if column is label or column.numbers is None]:
        problem = "is the label" if unfit[0] is label else "holds no numbers"
        raise Refusal(f"{quoted(unfit[0].name)} {problem}: name columns of probabilities (--model-outputs).")
    rows, names = np.flatnonzero(labels.codes >= 0), [column.name for column in outputs]
    return dataset_of_outputs(_matrix(outputs, rows), names, labels.codes[rows], labels.names, rows + 1)


def offered_outputs(table: ParsedTable, label: Column, labels: Categories) -> tuple[str, ...]:
    """Columns that sum to one, with one for each label and in the labels' order, if there are any."""
    rows, count = np.flatnonzero(labels.codes >= 0), len(labels.names)
    first = rows[:_ROWS_TRIED_FIRST]
    shares = [
        c for c in table.columns if c is not label and c.numbers is not None and _are_shares(c.numbers[first])
    ]
    groups = [shares[start : start + count] for start in range(len(shares) - count + 1)]
    if count < len(shares) <= MAX_LABELS and {*labels.names} <= {*map(str, range(len(shares)))}:
        groups.append(shares)  # Labels that count the columns from 0 need not all occur.
    # Columns of 0 and 1 that sum to one are a category, written one-hot.
    for group in (group for group in groups if not all(column.whole for column in group)):
        if sum_to_one(_matrix(group, first)) and sum_to_one(values := _matrix(group, rows)):
            names = [column.name for column in group]
            if len(group) == count:
                order = better_order(values, labels.codes[rows]) or columns_by_name(names, labels.names)
                names = [names[column] for column in order] if order else names
            return tuple(names)
    return ()


def offer_note(names: tuple[str, ...]) -> str:
    return (
        f"{listed([*map(quoted, names)])} sum to one. If they are a trained model's probabilities, "
        "use them as model outputs (--model-outputs)."
    )


def _are_shares(values: Floats) -> bool:
    return bool(values.min() >= 0 and values.max() <= 1)


def _matrix(columns: list[Column], rows: Ints) -> Floats:
    return np.column_stack([column.numbers[rows] for column in columns if column.numbers is not None])
