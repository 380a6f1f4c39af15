"""A trained model's probabilities as a dataset, whose objects they are: a column for each label."""

import math
import re
from collections.abc import Sequence

import numpy as np

from tcmviz.data.dataset import Dataset
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import counted, number, shortened

HELD_OUT = "Model outputs must be held-out predictions: those for a model's training rows void the guarantee."

_NOISE = 1e-6
_MOST_ROUNDING = 0.15
# How often a model that knows nothing may be taken for one whose columns are in another order.
_FALSE_ALARMS = 1e-3
_ROWS_COMPARED = 10_000


def dataset_of_outputs(
    outputs: Floats, column_names: Sequence[str], labels: Ints, label_names: tuple[str, ...], rows: Ints
) -> tuple[Dataset, list[str]]:
    """With notes for the user. `outputs` has a line for each of `rows`, and NaN where a value is missing."""
    require_probabilities(outputs, rows)
    notes = [HELD_OUT]
    if outputs.shape[1] == 1 and len(label_names) == 2:
        outputs, whose = _of_two_labels(outputs[:, 0], column_names[0], labels, label_names)
        notes.append(f"The one column is taken as the probability of {_listed([label_names[whose]])}.")
    else:
        labels, label_names = _one_label_a_column(labels, label_names, outputs.shape[1])
        _require_order(outputs, column_names, labels, label_names)
    names = tuple(f"probability of {name}" for name in label_names)
    return Dataset(np.ascontiguousarray(outputs), labels, label_names, names, rows, model_outputs=True), notes


def sum_to_one(outputs: Floats) -> bool:
    """Whether every row does, as far as its rounding allows."""
    return not len(_rows_off_one(outputs))


def columns_by_name(column_names: Sequence[str], label_names: Sequence[str]) -> list[int] | None:
    """The column of each label, if names such as p_cat and P(dog) say so for all of them."""
    named = [_named_label(name, label_names) for name in column_names]
    wanted = range(len(label_names))
    return [named.index(label) for label in wanted] if set(named) == set(wanted) else None


def _named_label(column_name: str, label_names: Sequence[str]) -> int | None:
    """The longest that stands in the name as a word of its own. A number such as the 1 of x1 does not."""
    found = [
        label
        for label, name in enumerate(label_names)
        if re.search(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", column_name, re.IGNORECASE)
    ]
    return max(found, key=lambda label: len(label_names[label]), default=None)


def _listed(names: Sequence[str]) -> str:
    return shortened(", ".join(f"“{name}”" for name in names), 120)


def _rows_off_one(outputs: Floats) -> Ints:
    first = outputs[:_ROWS_COMPARED]
    decimals = next((n for n in (1, 2) if np.allclose(first, first.round(n), rtol=0, atol=_NOISE)), 3)
    rounding = min(outputs.shape[1] * 10.0**-decimals / 2, _MOST_ROUNDING)
    return np.flatnonzero(~(np.abs(np.einsum("ij->i", outputs) - 1) <= rounding + _NOISE))


def require_probabilities(outputs: Floats, rows: Ints) -> None:
    mend = "give probabilities, such as those of predict_proba or a softmax"
    if not (outputs.min() >= -_NOISE and outputs.max() <= 1 + _NOISE):
        line, column = np.argwhere(~(np.abs(outputs - 0.5) <= 0.5 + _NOISE))[0]
        value = outputs[line, column]
        found = "lack a number" if np.isnan(value) else f"hold {number(value)}"
        raise Refusal(f"The model outputs {found} in row {rows[line]:,}: {mend}.")
    if outputs.shape[1] > 1 and len(off := _rows_off_one(outputs)):
        total = number(outputs[off[0]].sum())
        raise Refusal(f"The model outputs of row {rows[off[0]]:,} sum to {total}, not 1: {mend}.")


def with_complement(column: Floats) -> Floats:
    # Rounded, so that 1 − 0.7 ties with 0.3.
    return np.column_stack([(1 - column).round(15), column])


def _of_two_labels(
    column: Floats, name: str, labels: Ints, label_names: tuple[str, ...]
) -> tuple[Floats, int]:
    """Both columns, and the given one's label: the second, unless its name or its values say otherwise."""
    both = with_complement(column)
    is_first = better_order(both, labels) or _named_label(name, label_names) == 0
    if is_first and not better_order(both[:, ::-1], labels):
        return both[:, ::-1], 0
    return both, 1


def _one_label_a_column(labels: Ints, names: tuple[str, ...], columns: int) -> tuple[Ints, tuple[str, ...]]:
    """Labels that count the columns from 0 need not all occur."""
    if len(names) == columns:
        return labels, names
    positions = tuple(map(str, range(columns)))
    if not set(names) <= set(positions):
        raise Refusal(
            f"There are {len(names)} labels and {counted(columns, 'column')} of model outputs: "
            f"give one for each of {_listed(names)}, in that order."
        )
    return np.array([int(name) for name in names])[labels], positions


def _require_order(outputs: Floats, names: Sequence[str], labels: Ints, label_names: tuple[str, ...]) -> None:
    by_name, by_value = columns_by_name(names, label_names), better_order(outputs, labels)
    if (order := by_value or by_name) and order != sorted(order):
        raise Refusal(
            f"By their {'values' if by_value else 'names'}, the model outputs are in another order than the "
            f"labels, {_listed(label_names)}: give them as {_listed([names[column] for column in order])}."
        )


def better_order(outputs: Floats, labels: Ints) -> list[int] | None:
    """The column that is highest for each label, if that is clearly not the label's own."""
    step, count = 1 + len(labels) // _ROWS_COMPARED, outputs.shape[1]
    # Centred, since a rare label's column can be low even on its own rows.
    excess, labels = outputs[::step] - outputs[::step].mean(axis=0), labels[::step]
    totals = np.stack([np.bincount(labels, column, count) for column in excess.T], axis=1)
    if (totals.argmax(axis=1) == np.arange(count)).all():
        return None
    from scipy.optimize import linear_sum_assignment

    order, lines = linear_sum_assignment(totals, maximize=True)[1], np.arange(len(labels))
    gains = excess[lines, order[labels]] - excess[lines, labels]
    # A tail bound, shared among all the ways to move that many columns.
    log_ways = np.count_nonzero(order != np.arange(count)) * math.log(count)
    is_clear = gains.sum() ** 2 > 2 * (log_ways - math.log(_FALSE_ALARMS)) * (gains**2).sum()
    return list(order.tolist()) if is_clear else None
