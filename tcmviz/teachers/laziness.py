"""Which labels are ever revealed. `chosen` gives their examples, counted from 1 and rising."""

import re
from collections.abc import Callable

import numpy as np
from msgspec import Struct

from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.limits import MAX_ROWS, require_between, require_whole
from tcmviz.support.randomness import Purpose, uniforms
from tcmviz.text.wording import counted, level, ordinal


def _sparse(formula: Callable[[Floats], Floats], count: int) -> Ints:
    """n_k = max(n_{k−1} + 1, ⌈formula(k)⌉), as far as `count`."""
    k = np.arange(1, count + 1)
    with np.errstate(over="ignore"):
        wanted = np.ceil(np.minimum(formula(k.astype(float)), count + 1) * (1 - 1e-12)).astype(np.int64)
    trials = np.maximum.accumulate(np.maximum(wanted - k, 0)) + k
    return np.asarray(trials[trials <= count])


class _Laziness(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind"):
    pass


class Every(_Laziness, frozen=True, tag="every"):
    k: int = 1

    def __post_init__(self) -> None:
        require_whole("The k of 'every k-th label'", self.k, 1, 5 * MAX_ROWS)

    def chosen(self, count: int, seed: int) -> Ints:
        return np.arange(self.k, count + 1, self.k)

    def __str__(self) -> str:
        return f"every {ordinal(self.k)} label" if self.k > 1 else ""


class ByChance(_Laziness, frozen=True, tag="chance"):
    """Each example has its own random number, so a smaller probability teaches a subset."""

    probability: float = 0.5

    def __post_init__(self) -> None:
        require_between("The probability of a label", self.probability, 0, 1)

    def chosen(self, count: int, seed: int) -> Ints:
        return np.flatnonzero(uniforms(seed, Purpose.LAZINESS, count) < self.probability) + 1

    def __str__(self) -> str:
        return f"each label with probability {level(self.probability)}" if self.probability < 1 else ""


class Power(_Laziness, frozen=True, tag="power"):
    exponent: float = 2.0

    def __post_init__(self) -> None:
        require_between("The exponent a of n_k = k^a", self.exponent, 1, 10)

    def chosen(self, count: int, seed: int) -> Ints:
        return _sparse(lambda k: k**self.exponent, count)

    def __str__(self) -> str:
        return f"labels at k^{self.exponent:g}"

    @property
    def formula(self) -> str:
        return f"k^{self.exponent}"


class RootOverLog(_Laziness, frozen=True, tag="exp-root-over-log"):
    formula = "exp(sqrt(k)/ln(k))"

    def chosen(self, count: int, seed: int) -> Ints:
        # The formula has no value at k = 1, so the first label comes at once.
        return _sparse(lambda k: np.where(k > 1, np.exp(np.sqrt(k) / np.log(np.maximum(k, 2))), 1), count)

    def __str__(self) -> str:
        return "labels at exp(√k / ln k)"


class Root(_Laziness, frozen=True, tag="exp-root"):
    formula = "exp(sqrt(k))"

    def chosen(self, count: int, seed: int) -> Ints:
        return _sparse(lambda k: np.exp(np.sqrt(k)), count)

    def __str__(self) -> str:
        return "labels at exp(√k)"


class Geometric(_Laziness, frozen=True, tag="geometric"):
    base: float = 2.0

    def __post_init__(self) -> None:
        require_between("The base c of n_k = c^k", self.base, 1.001, 10)

    def chosen(self, count: int, seed: int) -> Ints:
        return _sparse(lambda k: self.base**k, count)

    def __str__(self) -> str:
        return f"labels at {self.base:g}^k"

    @property
    def formula(self) -> str:
        return f"{self.base}^k"


class StopsAfter(_Laziness, frozen=True, tag="stops"):
    labels: int = 50

    def __post_init__(self) -> None:
        require_whole("The number of labels before the teacher stops", self.labels, 0, MAX_ROWS)

    def chosen(self, count: int, seed: int) -> Ints:
        return np.arange(1, min(self.labels, count) + 1)

    def __str__(self) -> str:
        return f"stops after {counted(self.labels, 'label')}"


Laziness = Every | ByChance | Power | RootOverLog | Root | Geometric | StopsAfter


def sparse_laziness(formula: str) -> Laziness:
    text = re.sub(r"[\s()]", "", formula).replace("**", "^").replace("√", "sqrt").replace("log", "ln").lower()
    number = r"(\d+\.?\d*)"
    if power := re.fullmatch(rf"k\^{number}", text):
        return Power(float(power[1]))
    if geometric := re.fullmatch(rf"{number}\^k", text):
        return Geometric(float(geometric[1]))
    if text in ("expsqrtk", "expsqrtk/lnk"):
        return Root() if text == "expsqrtk" else RootOverLog()
    raise Refusal(
        f"--sparse cannot be {formula!r}: give k^A, C^k, exp(sqrt(k)) or exp(sqrt(k)/ln(k)), such as k^2."
    )
