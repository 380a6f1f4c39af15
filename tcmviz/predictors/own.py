"""A user's own strangeness measure, run transductively as in equation (5) of Vovk (2004)."""

from collections.abc import Callable
from dataclasses import dataclass
from reprlib import repr as brief
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.errors import Refusal
from tcmviz.predictors.base import Predictor
from tcmviz.predictors.breakdowns import ScoreBreakdown
from tcmviz.predictors.measure import (
    NO_EXAMPLES,
    Bag,
    Categories,
    Examples,
    Learner,
    Measure,
    MeasureData,
    Output,
    Probes,
    RunInput,
    p_values_among,
)
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.limits import MAX_ROWS_OWN_MEASURE
from tcmviz.support.progress import Progress
from tcmviz.text.wording import counted, shortened

ScoreFunction = Callable[[Floats, Ints], ArrayLike]

_FIRST_CHECK = 50
_ROUNDING = 1e-6


class Transductive(Predictor, frozen=True, kw_only=True, tag="own-measure"):
    """The predictor for a function that is given as `measure=` in Python."""

    function: ScoreFunction

    python_object: ClassVar = "measure"

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise Refusal(f"measure cannot be {brief(self.function)}: give a function f(objects, labels).")

    @property
    def name(self) -> str:
        name = getattr(self.function, "__name__", "")
        return f"your measure {shortened(name, 24)}" if name.isidentifier() else "your measure"

    def measure(self, data: MeasureData) -> Measure:
        return OwnMeasure(self.function)

    def longest_run(self, features: int) -> tuple[int, str]:
        return MAX_ROWS_OWN_MEASURE, "scores the whole bag again for each label of each trial"


@dataclass(frozen=True)
class OwnMeasure(Measure):
    """A measure that calls a function to score the whole bag, once for each candidate label."""

    function: ScoreFunction

    def scores(self, objects: Floats, labels: Ints) -> Floats:
        """Call the function, and refuse its result unless that is one number for each example."""
        if len(labels) < 2:
            return np.zeros(len(labels))
        bag = f"a bag of {len(labels):,} examples with {counted(len(set(labels.tolist())), 'label')}"
        try:
            scores = np.array(self.function(objects.copy(), labels.copy()), dtype=float)
        except Exception as error:
            said = shortened(f"{type(error).__name__}: {error}", 300)
            raise Refusal(f"Your measure failed on {bag} ({said}): it must score any bag.") from error
        if scores.shape != labels.shape:
            raise Refusal(f"Your measure gave shape {scores.shape} for {bag}: return a score for each.")
        if np.isnan(scores).any():
            raise Refusal(f"Your measure gave NaN for {bag}: give a number for cases such as 0/0 and ∞/∞.")
        return scores

    def _require_any_order(self, examples: Examples, members: Ints) -> None:
        """Refuse a function whose scores change when these examples are given in another order."""
        objects, labels = examples.objects[members], examples.labels[members]
        scores = self.scores(objects, labels)
        noise = _ROUNDING * np.abs(scores[np.isfinite(scores)]).max(initial=0)
        for order in (np.argsort(examples.sigma[members]), np.arange(len(members))[::-1]):
            if not np.allclose(self.scores(objects[order], labels[order]), scores[order], 0, noise):
                raise Refusal(
                    f"Your measure's scores depend on the order of the bag (seen with {len(members):,} "
                    "examples), which voids the guarantee: use no positions or random numbers, even for ties."
                )

    def learner(self, inputs: RunInput, output: Output, progress: Progress) -> Learner:
        self._require_any_order(inputs.examples, np.arange(min(len(inputs.examples), _FIRST_CHECK)))
        return super().learner(inputs, output, progress)

    def bag(self, examples: Examples, members: Ints, categories: Categories, progress: Progress) -> Bag:
        if len(members).bit_count() == 1:  # The check is repeated whenever the bag has doubled.
            self._require_any_order(examples, members)
        return _OwnBag(self, examples, members, categories)


class _OwnBag(Bag):
    def __init__(
        self, measure: OwnMeasure, examples: Examples, members: Ints, categories: Categories
    ) -> None:
        self.members, self._scores = members, measure.scores
        self._categories, self._table = categories.of_members(examples, members), categories.table
        self._objects, self._labels = examples.objects[members], examples.labels[members]
        self._sigma, self._label_count = examples.sigma[members], examples.label_count

    def _with(self, new_object: Floats, sigma: float, label: int) -> Floats:
        """Return the members' scores once the new example has joined them, followed by its own.

        The function gets the examples in the order of σ, so that not even rounding can tell which is new.
        """
        order, scores = np.argsort(np.append(self._sigma, sigma)), np.empty(len(self.members) + 1)
        objects, labels = np.vstack([self._objects, new_object]), np.append(self._labels, label)
        scores[order] = self._scores(objects[order], labels[order])
        return scores

    def p_values(self, probes: Probes, progress: Progress) -> Floats:
        p_values = np.empty((len(probes.objects), self._label_count))
        for row, label in np.ndindex(p_values.shape):
            progress.check()
            scores = self._with(probes.objects[row], float(probes.sigma[row]), label)
            rivals = scores[:-1][self._categories == self._table[probes.groups[row], label]]
            p_values[row, label] = p_values_among(np.sort(rivals), scores[-1], probes.tau[row])
        return p_values

    def breakdown(self, new_object: Floats, sigma: float, label: int) -> ScoreBreakdown:
        order, before = np.argsort(self._sigma), np.empty(len(self.members))
        before[order] = self._scores(self._objects[order], self._labels[order])
        scores = self._with(new_object, sigma, label)
        return ScoreBreakdown(before, scores[:-1], float(scores[-1]), NO_EXAMPLES, np.empty(0))
