"""The habits of teachers who look at the data, whom Theorem 1 of Ryabko, Vovk and Gammerman does not cover.

People review the uncertain cases, customers report only mistakes, and fraud is confirmed late. The examples
are still i.i.d., but the bag is no longer a fair sample of them.
"""

from abc import abstractmethod
from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec.structs import asdict

from tcmviz.errors import Refusal
from tcmviz.support.arrays import Bools, Floats, Ints
from tcmviz.support.randomness import Purpose, uniforms
from tcmviz.support.value import Parameter, even_stops, round_stops
from tcmviz.teachers.habit import Habit, RunFacts
from tcmviz.teachers.lags import MAX_LAG
from tcmviz.text.wording import counted, level, named

_UNCERTAIN_AT = Parameter(
    "Only if uncertain at",
    "The teacher reveals a label only if the region at this level is not exactly one label. The level is the "
    "teacher's own, and does not follow the δ on screen.",
    low=0.0001,
    high=0.9999,
    stops=[0.001, 0.002, 0.005, *even_stops(0.01, 0.5, 0.01)],
    unit="%",
)
_ERRORS_AT = replace(
    _UNCERTAIN_AT,
    title="Only errors at",
    explanation=_UNCERTAIN_AT.explanation.replace("is not exactly one label", "misses it"),
)
BESIDES = Parameter(
    "Other labels, at random",
    "The share of the other labels that the teacher reveals too, at random. That dilutes the bias, and does "
    "not remove it.",
    high=1,
    stops=even_stops(0, 1, 0.01),
    unit="%",
    type=float,
)
_LATE_BY = Parameter(
    "One label late by",
    "How many trials one label takes to arrive. Every other label comes at once.",
    high=MAX_LAG,
    stops=round_stops(0, 5000),
    unit="trials",
)


class _Asking(Habit, frozen=True, kw_only=True):
    """A laziness that picks labels by looking. It may reveal a random share of the others `besides`."""

    besides: Annotated[float, BESIDES] = 0.0

    @property
    @abstractmethod
    def picked(self) -> str:
        """The labels that it picks, in words."""

    def anyway(self, run: RunFacts) -> Bools:
        """Mark the labels that are revealed whether or not they are picked."""
        return uniforms(run.seed, Purpose.LAZINESS, run.count) < self.besides

    @property
    def bias(self) -> str:
        if self.besides == 1:
            return ""
        return f"{'favours' if self.besides else 'reveals only'} {self.picked}"

    def _options_with(self, ask: str) -> dict[str, Any]:
        """Return this value of `--ask`, with an option for each field that it alone would set otherwise."""
        usual = asdict(asking_laziness(ask))
        changed = {f"ask_{name}": value for name, value in asdict(self).items() if value != usual[name]}
        return {"ask": ask, **changed}

    def _with_the_rest(self, words: str) -> str:
        return f"{words} and {level(self.besides)} of the rest" if self.besides else f"only {words}"


class AskByRegion(_Asking, frozen=True):
    """A laziness that decides on each label when it has seen the example's region, at a level of its own."""

    delta: float = 0.05

    ask: ClassVar[str]
    """The value of `--ask` that chooses it."""

    @abstractmethod
    def asks(self, p_values: Floats, labels: Ints) -> Bools:
        """Given some trials' p-values and true labels, mark those whose labels it picks."""

    def chosen(self, run: RunFacts) -> Ints:
        """Return every example, since any may be picked."""
        return np.arange(1, run.count + 1)

    def options(self) -> dict[str, Any]:
        return self._options_with(self.ask)

    def __str__(self) -> str:
        return self._with_the_rest(f"{self.picked} at {level(self.delta)}")


class AskUncertain(AskByRegion, frozen=True, tag="uncertain"):
    """Reveals the label when the region is not exactly one label, as when people review the hard cases."""

    delta: Annotated[float, _UNCERTAIN_AT] = 0.05

    menu_title: ClassVar = "Only the uncertain cases"
    ask: ClassVar = "uncertain"

    @property
    def picked(self) -> str:
        return "uncertain cases"

    def asks(self, p_values: Floats, labels: Ints) -> Bools:
        is_not_one: Bools = np.add.reduce(p_values > self.delta, axis=1) != 1
        return is_not_one


class AskErrors(AskByRegion, frozen=True, tag="errors"):
    """Reveals the label when the region misses it, as when customers report only mistakes."""

    delta: Annotated[float, _ERRORS_AT] = 0.05

    menu_title: ClassVar = "Only the errors"
    ask: ClassVar = "errors"

    @property
    def picked(self) -> str:
        return "errors"

    def asks(self, p_values: Floats, labels: Ints) -> Bools:
        return p_values[np.arange(len(labels)), labels] <= self.delta


class AskLabel(_Asking, frozen=True, tag="label"):
    """Reveals one label whenever it is the true one."""

    label: str

    menu_title: ClassVar = "Only one label"
    explanation: ClassVar = "The teacher reveals one label whenever it is the true one."

    def options(self) -> dict[str, Any]:
        return self._options_with(f"label={self.label}")

    @property
    def picked(self) -> str:
        return named(self.label)

    def chosen(self, run: RunFacts) -> Ints:
        return np.flatnonzero(run.has_label(self.label) | self.anyway(run)) + 1

    def __str__(self) -> str:
        return self._with_the_rest(self.picked)


class LabelLag(Habit, frozen=True, tag="label"):
    """One label waits for some trials, and the others come at once."""

    label: str
    trials: Annotated[int, _LATE_BY] = 1000

    menu_title: ClassVar = "One label comes late"

    def delays(self, run: RunFacts) -> Ints:
        return np.where(run.has_label(self.label), self.trials, 0)

    def options(self) -> dict[str, Any]:
        return {"lag_label": f"{self.label}={self.trials}"}

    @property
    def bias(self) -> str:
        return f"reveals {named(self.label)} later than the other labels" if self.trials else ""

    def __str__(self) -> str:
        return f"{named(self.label)} {counted(self.trials, 'trial')} late" if self.trials else ""


def asking_laziness(text: str) -> AskUncertain | AskErrors | AskLabel:
    """Return the laziness that a value of `--ask` stands for."""
    if text.startswith("label="):
        return AskLabel(text.removeprefix("label="))
    if text not in (AskUncertain.ask, AskErrors.ask):
        raise Refusal(f"--ask cannot be {text!r}: give uncertain, errors or label=NAME.")
    return AskUncertain() if text == AskUncertain.ask else AskErrors()


def label_lag(text: str) -> LabelLag:
    """Return the lag that a value of `--lag-label`, such as fraud=1000, stands for."""
    name, sign, trials = text.rpartition("=")
    if not (sign and (digits := trials.strip().replace(",", "")).isdecimal()):
        raise Refusal(f"--lag-label cannot be {text!r}: give a label and a number of trials, as in yes=1000.")
    return LabelLag(name, int(digits))
