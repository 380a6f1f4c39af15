"""The blind kinds of laziness, which say which labels are ever revealed.

Each has a method `chosen`, which returns the examples with those labels, counted from 1 and in rising order.
"""

import re
from collections.abc import Callable
from typing import Annotated, Any, ClassVar

import numpy as np

from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.limits import MAX_ROWS
from tcmviz.support.randomness import Purpose, uniforms
from tcmviz.support.value import Parameter, even_stops, round_stops
from tcmviz.teachers.habit import Habit, RunFacts
from tcmviz.text.wording import counted, level, ordinal

SPARSE = "The k-th label revealed is that of example nₖ. The others are never revealed."
_EVERY = Parameter(
    "Laziness: 1 label in",
    "The teacher reveals only every k-th label.",
    low=1,
    high=5 * MAX_ROWS,
    stops=round_stops(1, 500),
    metavar="K",
)
_CHANCE = Parameter(
    "Laziness: chance",
    "The chance that a label is ever revealed. A smaller one reveals a subset of the same labels.",
    high=1,
    stops=even_stops(0, 1, 0.01)[::-1],
    unit="%",
    metavar="P",
)
_POWER = Parameter("Labels at k^a, a =", SPARSE, low=1, high=10, stops=even_stops(1, 4, 0.05))
_BASE = Parameter(
    "Labels at c^k, c =", SPARSE, low=1.001, high=10, stops=[1.01, 1.02, *even_stops(1.05, 3, 0.05)]
)
_STOPS = Parameter(
    "Stops after",
    "The teacher reveals the first labels, then no more.",
    high=MAX_ROWS,
    stops=round_stops(0, 5000),
    unit="labels",
    metavar="M",
)


def _sparse(formula: Callable[[Floats], Floats], count: int) -> Ints:
    """Return the examples n_k = max(n_{k−1} + 1, ⌈formula(k)⌉) for k = 1, 2, …, up to `count`."""
    k = np.arange(1, count + 1)
    with np.errstate(over="ignore"):
        wanted = np.ceil(np.minimum(formula(k.astype(float)), count + 1) * (1 - 1e-12)).astype(np.int64)
    trials = np.maximum.accumulate(np.maximum(wanted - k, 0)) + k
    return np.asarray(trials[trials <= count])


class Every(Habit, frozen=True, tag="every"):
    k: Annotated[int, _EVERY] = 1

    menu_title: ClassVar = "Every k-th label"
    option: ClassVar = "every"

    def chosen(self, run: RunFacts) -> Ints:
        return np.arange(self.k, run.count + 1, self.k)

    def __str__(self) -> str:
        return f"every {ordinal(self.k)} label" if self.k > 1 else ""


class ByChance(Habit, frozen=True, tag="chance"):
    """Reveals each label with a probability. A smaller probability reveals a subset of the same labels."""

    probability: Annotated[float, _CHANCE] = 0.5

    menu_title: ClassVar = "Each label with a probability"
    option: ClassVar = "probability"

    def chosen(self, run: RunFacts) -> Ints:
        return np.flatnonzero(uniforms(run.seed, Purpose.LAZINESS, run.count) < self.probability) + 1

    def __str__(self) -> str:
        return f"each label with probability {level(self.probability)}" if self.probability < 1 else ""


class Power(Habit, frozen=True, tag="power"):
    exponent: Annotated[float, _POWER] = 2.0

    menu_title: ClassVar = "Labels at k^a"

    def chosen(self, run: RunFacts) -> Ints:
        return _sparse(lambda k: k**self.exponent, run.count)

    def __str__(self) -> str:
        return f"labels at k^{self.exponent:g}"

    def options(self) -> dict[str, Any]:
        return {"sparse": f"k^{self.exponent}"}


class RootOverLog(Habit, frozen=True, tag="exp-root-over-log"):
    menu_title: ClassVar = "Labels at exp(√k / ln k)"

    def options(self) -> dict[str, Any]:
        return {"sparse": "exp(sqrt(k)/ln(k))"}

    def chosen(self, run: RunFacts) -> Ints:
        # The formula has no value at k = 1, so the first label comes at once.
        return _sparse(lambda k: np.where(k > 1, np.exp(np.sqrt(k) / np.log(np.maximum(k, 2))), 1), run.count)

    def __str__(self) -> str:
        return "labels at exp(√k / ln k)"


class Root(Habit, frozen=True, tag="exp-root"):
    menu_title: ClassVar = "Labels at exp(√k)"

    def options(self) -> dict[str, Any]:
        return {"sparse": "exp(sqrt(k))"}

    def chosen(self, run: RunFacts) -> Ints:
        return _sparse(lambda k: np.exp(np.sqrt(k)), run.count)

    def __str__(self) -> str:
        return "labels at exp(√k)"


class Geometric(Habit, frozen=True, tag="geometric"):
    base: Annotated[float, _BASE] = 2.0

    menu_title: ClassVar = "Labels at c^k"

    def chosen(self, run: RunFacts) -> Ints:
        return _sparse(lambda k: self.base**k, run.count)

    def __str__(self) -> str:
        return f"labels at {self.base:g}^k"

    def options(self) -> dict[str, Any]:
        return {"sparse": f"{self.base}^k"}


class StopsAfter(Habit, frozen=True, tag="stops"):
    labels: Annotated[int, _STOPS] = 50

    menu_title: ClassVar = "Stops after m labels"
    option: ClassVar = "stop_after"

    def chosen(self, run: RunFacts) -> Ints:
        return np.arange(1, min(self.labels, run.count) + 1)

    def __str__(self) -> str:
        return f"stops after {counted(self.labels, 'label')}"


def sparse_laziness(formula: str) -> Power | RootOverLog | Root | Geometric:
    """Return the laziness that a formula for `--sparse` stands for, such as k^2 or exp(sqrt(k))."""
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
