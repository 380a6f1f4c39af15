"""Turn a trained model's outputs into probabilities, and check that they fit the labels.

Outputs come on several scales, which `scale_of` tells apart by their values. A matrix has a line for each
row and a column for each label, and a single column stands for the second of two labels.
"""

import math

import numpy as np

from tcmviz.data.dataset import OutputScale
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Bools, Floats, Ints
from tcmviz.text.wording import number

HELD_OUT = "Model outputs must be held-out predictions: those for a model's training rows void the guarantee."

_NOISE = 1e-6
_MOST_ROUNDING = 0.15
# bfloat16 keeps 8 bits, so a softmax in it sums to 1 only within about a hundredth.
_HALF_PRECISION = 0.02
# How often a model that knows nothing may be taken for one whose columns are in another order.
_FALSE_ALARMS = 1e-3
_ROWS_COMPARED, _ROWS_FOR_SCALE = 10_000, 200
# The smallest ordinary float64 is about exp(−708). Logarithms below the first number are squeezed into the
# span of the second, so that no probability becomes 0 and their order stays.
_SQUEEZED_BELOW, _SQUEEZED_SPAN = -600.0, 100.0


def scale_of(outputs: Floats) -> OutputScale:
    """Guess the scale from what most of the first rows are like, so that one slip does not decide it."""
    first = outputs[:_ROWS_FOR_SCALE]

    def mostly(rows: Bools) -> bool:
        return bool(rows.mean() > 0.9)

    low, high = first.min(axis=1), first.max(axis=1)
    if mostly((low >= -_NOISE) & (high <= 1 + _HALF_PRECISION)):
        return "probabilities" if outputs.shape[1] == 1 or _are_exact(outputs) else "unnormalised"
    if outputs.shape[1] == 1:
        return "percentages" if low.min() >= 0 else "logits" if high.max() > 0 else "log-probabilities"
    if low.min() >= 0 and mostly(_sum_nearly_to_one(first / 100)):
        return "percentages"
    return (
        "log-probabilities"
        if high.max() <= _NOISE and mostly(_sum_nearly_to_one(np.exp(first)))
        else "logits"
    )


def as_probabilities(outputs: Floats, scale: OutputScale, rows: Ints) -> Floats:
    """Convert outputs in place, or refuse them and name one of `rows`. A single column gives two."""
    is_single = outputs.shape[1] == 1
    if scale == "logits" and is_single:
        return _softmax(np.column_stack([np.zeros(len(outputs)), outputs]))
    if scale in ("logits", "log-probabilities") and not is_single:
        return _softmax(outputs)
    total = 100 if scale == "percentages" else 1
    if scale != "probabilities":
        outputs = np.exp(outputs) if scale == "log-probabilities" else np.divide(outputs, total, out=outputs)
    mend = (
        "give a probability for every label, as predict_proba does, or say that these are logits (--logits)"
    )
    highest = 1 + _HALF_PRECISION
    if outputs.min() < -_NOISE or outputs.max() > highest:
        line, column = np.argwhere((outputs < -_NOISE) | (outputs > highest))[0]
        value = number(total * outputs[line, column])
        raise Refusal(f"The model outputs hold {value} in row {rows[line]:,}: {mend}.")
    if is_single:
        # The complement is rounded, so that 1 − 0.7 ties with 0.3.
        second = outputs.clip(max=1)
        return np.column_stack([(1 - second).round(15), second])
    if len(off := np.flatnonzero(~_sum_nearly_to_one(outputs))):
        found = number(total * outputs[off[0]].sum())
        raise Refusal(f"The model outputs of row {rows[off[0]]:,} sum to {found}, not {total}: {mend}.")
    if scale != "probabilities" or not _are_exact(outputs):
        outputs /= outputs.sum(axis=1, keepdims=True)
    return outputs


def _are_exact(outputs: Floats) -> bool:
    return bool(outputs.max() <= 1 + _NOISE) and sum_to_one(outputs)


def _softmax(logits: Floats) -> Floats:
    logits -= logits.max(axis=1, keepdims=True)
    if logits.min() < _SQUEEZED_BELOW:
        is_low = (logits < _SQUEEZED_BELOW) & np.isfinite(logits)
        excess = _SQUEEZED_BELOW - logits[is_low]
        logits[is_low] = _SQUEEZED_BELOW - _SQUEEZED_SPAN * (excess / (excess + _SQUEEZED_SPAN))
    np.exp(logits, out=logits)
    logits /= logits.sum(axis=1, keepdims=True)
    return logits


def sum_to_one(outputs: Floats) -> bool:
    """Return whether every row sums to one, as far as rounding to its number of decimals allows."""
    return bool(_sum_nearly_to_one(outputs, 0).all())


def _sum_nearly_to_one(outputs: Floats, slack: float = _HALF_PRECISION) -> Bools:
    first = outputs[: 1 + _ROWS_COMPARED * 10 // outputs.shape[1]]
    decimals = next((n for n in (1, 2) if np.allclose(first, first.round(n), rtol=0, atol=_NOISE)), 3)
    rounding = min(outputs.shape[1] * 10.0**-decimals / 2, _MOST_ROUNDING)
    return np.asarray(np.abs(np.einsum("ij->i", outputs) - 1) <= max(rounding, slack) + _NOISE)


def better_order(outputs: Floats, labels: Ints) -> list[int] | None:
    """Return the column that is highest for each label, or None unless that clearly beats its own."""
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
