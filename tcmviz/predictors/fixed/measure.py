"""`FixedScores`, the measure that ranks scores made from probabilities, with its learner and its bag.

The probabilities may be given, be the true ones of a synthetic source, or come from a model that is fitted as
the run goes.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from tcmviz.predictors.breakdowns import ScoreBreakdown
from tcmviz.predictors.fixed.models import Model
from tcmviz.predictors.fixed.scores import ProbabilityBreakdown, Score, scores_of
from tcmviz.predictors.measure import (
    NO_EXAMPLES,
    Bag,
    Categories,
    Examples,
    Learner,
    Measure,
    Output,
    Probes,
    RunInput,
    Steps,
    p_values_among,
)
from tcmviz.predictors.ranking import SortedScores, add, p_value, rank_each, rank_of
from tcmviz.support.arrays import Floats, Ints, read_only
from tcmviz.support.compiled import int64, lean_kernel, step
from tcmviz.support.progress import Progress

# A model is asked about many examples at once, since each call costs much more than each row.
_FEWEST_ROWS_SCORED = 256
_MOST_SCORES_AT_ONCE = 200_000
_MOST_STEPS_IN_A_BATCH, _SCORES_IN_A_BATCH = 16, 32


@dataclass(frozen=True)
class FixedScores(Measure):
    """Scores each example by a model's probabilities alone, so that no other member changes its score."""

    model: Model
    score: Score
    deterministic: bool = False
    """Whether to use σ = 1 in place of each example's random σ. Only the score "aps" depends on it."""
    fit: Callable[[Ints, Progress], Model] | None = None
    """A function that fits a model on some of the examples, or None if the model is given."""

    def trained_on(self, training: Ints, progress: Progress) -> Self:
        return replace(self, model=self.fit(training, progress)) if self.fit else self

    def bag(self, examples: Examples, members: Ints, categories: Categories, progress: Progress) -> Bag:
        return _FixedBag(self, examples, members, categories)

    def learner(self, inputs: RunInput, output: Output, progress: Progress) -> Learner:
        return _FixedLearner(self, inputs, output)

    @classmethod
    def learners(
        cls, measures: Sequence[Self], inputs: RunInput, progress: Progress
    ) -> Iterator[tuple[Learner, list[Output]]]:
        """Start runs of measures that differ only in their score, sharing the first one's fitted models."""
        sharing = [replace(measures[0], score=each.score) for each in measures]
        return super().learners(sharing, inputs, progress)

    def scores_from(self, probabilities: Floats, sigma: Floats | float) -> Floats:
        """Turn rows of probabilities into rows of scores. Before the first fit, all scores are 0."""
        if not self.model.name:
            return np.zeros_like(probabilities)
        return scores_of(probabilities, self.score, 1.0 if self.deterministic else sigma)

    def scores(self, examples: Examples, chosen: Ints | slice) -> Floats:
        """Return a row for each of these examples, with the score of each label."""
        return self.scores_from(self.model.of_examples(examples, chosen), examples.sigma[chosen, None])

    def own_scores(self, examples: Examples, chosen: Ints) -> Floats:
        """Return the score of each of these examples under its true label."""
        scores, rows = np.empty(len(chosen)), _MOST_SCORES_AT_ONCE // examples.label_count
        for start in range(0, len(chosen), rows):
            part = chosen[start : start + rows]
            every_label = self.scores(examples, part)
            scores[start : start + rows] = every_label[range(len(part)), examples.labels[part]]
        return scores


class _FixedLearner(Learner):
    """Has the model score the trials some way ahead, and ranks those scores as the steps reach them.

    `_ahead` has every label's score for the trials from `_first_ahead` on. `_own_scores` has the true label's
    score for the examples from `_first_own` on, which is kept because a label may come much later.
    """

    def __init__(self, measure: FixedScores, inputs: RunInput, output: Output) -> None:
        examples, categories = inputs.examples, inputs.categories
        self._measure, self._examples, self._output = measure, examples, output
        self._fixed = examples.labels, inputs.tau, bool(inputs.smoothed), categories.groups, categories.table
        joining = categories.of_members(examples, inputs.may_join)
        self._ranking = SortedScores.empty(np.bincount(joining, minlength=categories.count))
        self._own_scores = np.empty(len(examples))
        self._batch = _Batch.empty(examples.label_count)
        self._forget_scores(_FEWEST_ROWS_SCORED)

    def _forget_scores(self, rows_ahead: int) -> None:
        """Drop the scores of the last model. The next will first be asked about `rows_ahead` trials."""
        self._rows_ahead, self._ahead = rows_ahead, np.empty((0, self._examples.label_count))
        self._first_ahead = self._first_own = len(self._examples)

    def reset(self, training: Ints, progress: Progress) -> None:
        self._ranking.clear()
        model, self._measure = self._measure.model, self._measure.trained_on(training, progress)
        if self._measure.model is not model:  # Usually as many trials again will pass before the next fit.
            self._forget_scores(max(len(training), _FEWEST_ROWS_SCORED))

    def advance(self, steps: Steps, progress: Progress) -> None:
        progress.check()
        first, stop = steps.trials
        if first < stop and not self._first_ahead <= first < stop <= self._first_ahead + len(self._ahead):
            self._score_ahead(first, stop)
        if self._first_own:
            self._score_late_labels(steps)
        scores = self._ahead, self._first_ahead, self._own_scores
        _take_steps(self._ranking, steps, self._fixed, scores, self._batch, self._output)

    def _score_ahead(self, first: int, stop: int) -> None:
        """Score the trials from `first` to at least `stop`, and look twice as far ahead next time."""
        examples = self._examples
        rows = min(self._rows_ahead, _MOST_SCORES_AT_ONCE // examples.label_count)
        part = slice(first, min(max(stop, first + rows), len(examples)))
        self._ahead, self._first_ahead = np.ascontiguousarray(self._measure.scores(examples, part)), first
        self._own_scores[part] = np.take_along_axis(self._ahead, examples.labels[part, None], 1)[:, 0]
        self._rows_ahead, self._first_own = 2 * rows, min(self._first_own, first)

    def _score_late_labels(self, steps: Steps) -> None:
        """Score the examples whose trials came before the present model was fitted."""
        if (earliest := steps.examples.min(where=steps.learns, initial=self._first_own)) < self._first_own:
            late = np.arange(earliest, min(self._first_own, steps.trials[1]))
            self._own_scores[late], self._first_own = self._measure.own_scores(self._examples, late), earliest


class _Batch(NamedTuple):
    """Scratch space for a few consecutive steps, whose scores are ranked together, since that is quicker.

    They are ranked among the members that came before the batch. The batch's own newcomers are then counted
    one by one.
    """

    scores: Floats
    """Every label's score for each step that predicts, one after another."""
    categories: Ints
    ranks: Ints
    """The result of `rank_each` for those scores."""
    new_scores: Floats
    """The score of each newcomer."""
    new_categories: Ints

    @classmethod
    def empty(cls, label_count: int) -> Self:
        steps = min(_SCORES_IN_A_BATCH // label_count + 1, _MOST_STEPS_IN_A_BATCH)
        whole = np.empty((4, steps * label_count), dtype=np.int64)
        return cls(
            np.empty(whole.shape[1]), whole[0], whole[1:], np.empty(steps), np.empty(steps, dtype=np.int64)
        )


@step
def _p_value_with_newcomers(
    ranking: SortedScores,
    batch: _Batch,
    newcomers: int,
    category: int,
    score: float,
    rank: tuple[int, int],
    tau: float,
) -> float:
    """Return a score's p-value, given how many of the earlier members are stranger and how many are tied."""
    (stranger, tied), size = rank, ranking.sizes[category]
    for i in range(newcomers):
        is_rival = batch.new_categories[i] == category
        stranger += is_rival & (batch.new_scores[i] > score)
        tied += is_rival & (batch.new_scores[i] == score)
        size += is_rival
    return p_value(stranger, tied + 1, tau, size + 1)


@lean_kernel
def _take_steps(
    ranking: SortedScores,
    steps: Steps,
    fixed: tuple[Ints, Floats, bool, Ints, Ints],
    scores: tuple[Floats, int, Floats],
    batch: _Batch,
    output: Output,
) -> None:
    """Rank the scores of each example that is predicted, and add the score of each that is learned."""
    (labels, tau, smoothed, groups, table), (ahead, first_ahead, own_scores) = fixed, scores
    for first in range(0, len(steps.examples), len(batch.new_scores)):
        examples, count = steps.examples[first : first + len(batch.new_scores)], 0
        for index, example in enumerate(examples, first):
            if steps.predicts[index]:
                for label, category in enumerate(table[groups[example]]):
                    batch.scores[count], batch.categories[count] = (
                        ahead[example - first_ahead, label],
                        category,
                    )
                    count += 1
        rank_each(ranking, batch.categories[:count], batch.scores[:count], batch.ranks)

        count = newcomers = int64(0)
        for index, example in enumerate(examples, first):
            if steps.predicts[index]:
                for label, category in enumerate(table[groups[example]]):
                    score, rank = batch.scores[count], (batch.ranks[0, count], batch.ranks[1, count])
                    output.p_values[example, label] = _p_value_with_newcomers(
                        ranking, batch, newcomers, category, score, rank, tau[example] * smoothed
                    )
                    count += 1
            if steps.learns[index]:
                category, score = table[groups[example], labels[example]], own_scores[example]
                if steps.predicts[index] and smoothed:
                    output.feedback[example] = output.p_values[example, labels[example]]
                else:
                    output.feedback[example] = _p_value_with_newcomers(
                        ranking,
                        batch,
                        newcomers,
                        category,
                        score,
                        rank_of(ranking, category, score),
                        tau[example],
                    )
                batch.new_scores[newcomers], batch.new_categories[newcomers] = score, category
                newcomers += 1

        for i in range(newcomers):
            add(ranking, batch.new_categories[i], batch.new_scores[i])


class _FixedBag(Bag):
    """A fixed bag, which is the members' scores in sorted order for each category."""

    def __init__(
        self, measure: FixedScores, examples: Examples, members: Ints, categories: Categories
    ) -> None:
        self.members, self._measure, self._model = members, measure, measure.model
        self._scores, self._table = read_only(measure.own_scores(examples, members)), categories.table
        own = categories.of_members(examples, members)
        ends = np.cumsum(np.bincount(own, minlength=categories.count))
        by_category = np.split(self._scores[np.argsort(own, kind="stable")], ends[:-1])
        self._rivals = [np.sort(scores) for scores in by_category]

    def p_values(self, probes: Probes, progress: Progress) -> Floats:
        progress.check()
        probabilities = self._model.of_new(probes.objects, probes.frame)
        values = self._measure.scores_from(probabilities, probes.sigma[:, None])
        for group in np.unique(probes.groups):
            rows = np.flatnonzero(probes.groups == group)
            for label, category in enumerate(self._table[group]):
                values[rows, label] = p_values_among(
                    self._rivals[category], values[rows, label], probes.tau[rows]
                )
        return values

    def breakdown(self, new_object: Floats, sigma: float, label: int) -> ScoreBreakdown:
        return self._breakdown(self._model.predict(new_object[None, :]), sigma, label)

    def breakdown_of_example(self, examples: Examples, example: int, label: int) -> ScoreBreakdown:
        probabilities = self._model.of_examples(examples, np.array([example]))
        return self._breakdown(probabilities, float(examples.sigma[example]), label)

    def _breakdown(self, probabilities: Floats, sigma: float, label: int) -> ScoreBreakdown:
        measure = self._measure
        return ProbabilityBreakdown(
            before=self._scores,
            after=self._scores,
            score=float(measure.scores_from(probabilities, sigma)[0, label]),
            neighbours=NO_EXAMPLES,
            distances=np.empty(0),
            probabilities=probabilities[0],
            rule=measure.score,
            sigma=1 if measure.deterministic else sigma,
            model=self._model.name,
        )
