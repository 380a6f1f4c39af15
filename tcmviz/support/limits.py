"""The stated limits, and the checks that refuse a value out of range."""

import math
from numbers import Integral, Real
from typing import get_args

from tcmviz.errors import Refusal

MAX_LABELS = 100
"""The most labels for any source but a model's outputs. The kernels of the vote hold a label in 7 bits."""
MAX_OUTPUT_LABELS = 1_000
"""The most labels for a trained model's outputs, which only the predictors with fixed scores take."""
MAX_FEATURES = 10_000
MAX_ROWS = 2_000_000
MAX_ROWS_ALL_PAIRS = 100_000
MAX_ROWS_OWN_MEASURE = 2_000
MAX_INTERLEAVED_FEATURES = 8
MAX_RATIO_NEIGHBOURS = 100
MAX_SEED = 2**32 - 1


def most_labels(model_outputs: bool) -> int:
    """Return how many labels a data set may have, given whether its objects are a model's outputs."""
    return MAX_OUTPUT_LABELS if model_outputs else MAX_LABELS


def require_whole(name: str, value: object, low: int, high: int) -> None:
    """Refuse anything but a whole number from `low` to `high`. The message starts with `name`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise Refusal(f"{name} cannot be {value!r}: give a whole number from {low:,} to {high:,}.")


def require_between(name: str, value: object, low: float, high: float) -> None:
    """Refuse anything but a number from `low` to `high`. The message starts with `name`."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise Refusal(f"{name} cannot be {value!r}: give a number from {low:g} to {high:g}.")


def require_choice(name: str, value: str, choices: object) -> None:
    """Refuse anything but one of the values of `choices`, which is a `Literal` type."""
    if value not in get_args(choices):
        raise Refusal(f"{name} cannot be {value!r}: choose from {', '.join(get_args(choices))}.")


def require_delta(value: float) -> None:
    """Refuse a δ that is not strictly between 0 and 1, with a hint if it looks like a percentage."""
    if 0 < value < 1:
        return
    mend = "give a share between 0 and 1, such as 0.05"
    if math.isfinite(value) and 1 <= value < 100:
        mend += f"; {value:g}% is {value / 100:g}"
        if value > 50:
            mend += f", and {value:g}% coverage is δ = {1 - value / 100:.6g}"
    raise Refusal(f"δ cannot be {value:g}: {mend}.")
