"""The one measure behind given probabilities, the true ones, and a model that is fitted as the run goes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tcmviz.predictors.fixed.models import Model
from tcmviz.predictors.fixed.ranking import SortedScores, run_trials
from tcmviz.predictors.fixed.scores import Probabilistic, ProbabilityBreakdown, scores_of
from tcmviz.predictors.measure import (
    NO_EXAMPLES,
    Bag,
    Examples,
    Measure,
    Output,
    ReplayInput,
    ScoreBreakdown,
    p_values_among,
)
from tcmviz.support.arrays import Floats, Ints, read_only
from tcmviz.support.progress import Progress

_SCORES_IN_A_CHUNK = 200_000


@dataclass(frozen=True)
class FixedScores(Measure):
    """Each fit empties the bag, so that no example is ranked by a model that was fitted on it."""

    predictor: Probabilistic
    model_for: Callable[[Ints, Progress], Model]
    """From the examples to fit on: none before the first fit, or if there are no fits."""

    def replay(
        self, inputs: ReplayInput, output: Output, progress: Progress, chunk: int | None = None
    ) -> Iterator[int]:
        count, trials = len(inputs.examples), np.flatnonzero(inputs.taught >= 0)
        sizes = self.predictor.fit_sizes(len(trials))
        starts = [0, *(int(trials[size - 1]) + 1 for size in sizes)]
        chunk = chunk or _SCORES_IN_A_CHUNK // inputs.examples.label_count
        for size, start, stop in zip([0, *sizes], starts, [*starts[1:], count], strict=True):
            if start < stop:
                model = self.model_for(inputs.taught[trials[:size]], progress)
                yield from self._replay_between_fits(
                    model, inputs, output, range(start, stop, chunk), progress
                )

    def _replay_between_fits(
        self, model: Model, inputs: ReplayInput, output: Output, firsts: range, progress: Progress
    ) -> Iterator[int]:
        examples, start = inputs.examples, firsts.start
        parts = [slice(first, min(first + firsts.step, firsts.stop)) for first in firsts]
        for part in parts:
            progress.check()
            output.p_values[part] = self.scores(model, examples, part)
        taught = inputs.taught[start : firsts.stop]
        labels, joins = np.where(taught >= 0, examples.labels[taught], -1), taught >= 0
        scores, late = output.p_values[taught, labels], joins & (taught < start)
        scores[late] = self.own_scores(model, examples, taught[late])
        bag = SortedScores.empty(scores[joins], labels[joins], examples.label_count, inputs.by_label)
        for part in parts:
            tau, own = inputs.tau[part] * inputs.smoothed, slice(part.start - start, part.stop - start)
            learned = labels[own], scores[own], inputs.tau[taught[own]]
            progress.check()
            run_trials(bag, output.p_values[part], tau, learned, output.feedback[part])
            yield part.stop

    @classmethod
    def replay_each(
        cls, measures: Sequence[Self], inputs: ReplayInput, progress: Progress
    ) -> Iterator[Output]:
        """They differ only in their score, so the first one's fits and predictions serve them all."""
        sharing = [replace(each, model_for=measures[0].model_for) for each in measures]
        return super().replay_each(sharing, inputs, progress)

    def bag(self, examples: Examples, members: Ints, by_label: bool, progress: Progress) -> Bag:
        size = max(self.predictor.fit_sizes(len(members)), default=0)
        return FixedBag(self, self.model_for(members[:size], progress), examples, members[size:], by_label)

    def scores_from(self, model: Model, probabilities: Floats, sigma: Floats | float) -> Floats:
        if not model.name:
            return np.zeros_like(probabilities)
        return scores_of(probabilities, self.predictor.score, 1.0 if self.predictor.deterministic else sigma)

    def scores(self, model: Model, examples: Examples, chosen: Ints | slice) -> Floats:
        return self.scores_from(model, model.of_examples(examples, chosen), examples.sigma[chosen, None])

    def own_scores(self, model: Model, examples: Examples, chosen: Ints) -> Floats:
        """Each with its true label."""
        own, step = np.empty(len(chosen)), _SCORES_IN_A_CHUNK // examples.label_count
        for start in range(0, len(chosen), step):
            part = chosen[start : start + step]
            scores = self.scores(model, examples, part)
            own[start : start + step] = scores[np.arange(len(part)), examples.labels[part]]
        return own


class FixedBag(Bag):
    def __init__(
        self, measure: FixedScores, model: Model, examples: Examples, members: Ints, by_label: bool
    ) -> None:
        self.members, self._measure, self._model = members, measure, model
        self._scores = read_only(measure.own_scores(model, examples, members))
        if by_label:
            labels = examples.labels[members]
            self._rivals = [np.sort(self._scores[labels == label]) for label in range(examples.label_count)]
        else:
            self._rivals = [np.sort(self._scores)] * examples.label_count

    def p_values(self, objects: Floats, sigma: float, tau: float, progress: Progress) -> Floats:
        progress.check()
        return self._ranked(self._model.predict(objects), sigma, tau)

    def p_values_of_each(
        self, objects: Floats, sigma: Floats, tau: Floats, progress: Progress, frame: Any = None
    ) -> Floats:
        progress.report("Predicting")
        return self._ranked(self._model.of_new(objects, frame), sigma[:, None], tau)

    def _ranked(self, probabilities: Floats, sigma: Floats | float, tau: Floats | float) -> Floats:
        scores = self._measure.scores_from(self._model, probabilities, sigma)
        return np.column_stack(
            [p_values_among(*each, tau) for each in zip(self._rivals, scores.T, strict=True)]
        )

    def breakdown(self, new_object: Floats, sigma: float, label: int) -> ScoreBreakdown:
        return self._breakdown(self._model.predict(new_object[None, :]), sigma, label)

    def breakdown_of_example(self, examples: Examples, example: int, label: int) -> ScoreBreakdown:
        probabilities = self._model.of_examples(examples, np.array([example]))
        return self._breakdown(probabilities, float(examples.sigma[example]), label)

    def _breakdown(self, probabilities: Floats, sigma: float, label: int) -> ScoreBreakdown:
        predictor = self._measure.predictor
        score = self._measure.scores_from(self._model, probabilities, sigma)
        return ProbabilityBreakdown(
            before=self._scores,
            after=self._scores,
            score=float(score[0, label]),
            neighbours=NO_EXAMPLES,
            distances=np.empty(0),
            probabilities=probabilities[0],
            rule=predictor.score,
            sigma=1 if predictor.deterministic else sigma,
            model=self._model.name,
        )
