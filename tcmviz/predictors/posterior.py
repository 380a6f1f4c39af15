"""The Bayes TCM: equation (11) with the true P(y | x) in place of the vote."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tcmviz.predictors.bayes import BayesBreakdown
from tcmviz.predictors.measure import NO_EXAMPLES, Bag, Examples, Measure, Output, ReplayInput, ScoreBreakdown
from tcmviz.predictors.vote_arithmetic import IntCounts, group_of, p_value
from tcmviz.support.arrays import Floats, Ints, read_only
from tcmviz.support.compiled import lean_kernel, step
from tcmviz.support.progress import Progress

Posterior = Callable[[Floats], Floats]

_ROWS_AT_A_TIME = 65_536
_P_VALUES_IN_A_CHUNK = 200_000


class _Verdicts(NamedTuple):
    """Equations (9) and (10) for some objects."""

    predictability: Floats
    likeliest: Ints

    def scores(self, labels: Ints | int) -> Floats:
        """Equation (11)."""
        return np.where(self.likeliest == labels, -self.predictability, self.predictability)


class _Ranked(NamedTuple):
    """Examples whose predictabilities are replaced by their ranks among the distinct values, from 1."""

    ranks: Ints
    distinct: int
    likeliest: Ints
    labels: Ints


def _verdicts(posterior: Posterior, objects: Floats, progress: Progress) -> _Verdicts:
    verdicts = _Verdicts(np.empty(len(objects)), np.empty(len(objects), dtype=np.int64))
    for first in range(0, len(objects), _ROWS_AT_A_TIME):
        progress.check()
        rows = slice(first, first + _ROWS_AT_A_TIME)
        shares = posterior(objects[rows])
        verdicts.predictability[rows], verdicts.likeliest[rows] = shares.max(axis=1), shares.argmax(axis=1)
    return verdicts


@step
def _position(ranked: _Ranked, example: int, label: int) -> int:
    """The place of this example's score among all possible scores, the strangest being 1."""
    rank = ranked.ranks[example]
    return int(ranked.distinct + (rank if ranked.likeliest[example] == label else 1 - rank))


@step
def _count_up_to(tree: IntCounts, position: int) -> int:
    """A prefix sum of a Fenwick tree."""
    total = 0
    while position:
        total += tree[position]
        position &= position - 1
    return total


@step
def _insert(tree: IntCounts, position: int) -> None:
    tree[0] += 1  # A Fenwick tree leaves this cell free, so it holds the total.
    while position < len(tree):
        tree[position] += 1
        position += position & -position


@step
def _ranked_p_value(tree: IntCounts, position: int, tau: float) -> float:
    stranger = _count_up_to(tree, position - 1)
    return p_value(stranger, _count_up_to(tree, position) - stranger + 1, tau, tree[0] + 1)


@lean_kernel
def _run_trials(
    ranked: _Ranked,
    trees: IntCounts,
    teaching: tuple[Floats, Ints, bool, bool],
    trials: tuple[int, int],
    output: tuple[Floats, Floats],
    cancelled: NDArray[np.uint8],
) -> None:
    (tau, taught, by_label, smoothed), (p_values, feedback) = teaching, output
    for trial in range(trials[0], trials[1]):
        if cancelled[0]:
            return
        for label in range(p_values.shape[1]):
            tree, position = trees[group_of(label, by_label)], _position(ranked, trial, label)
            p_values[trial, label] = _ranked_p_value(tree, position, tau[trial] * smoothed)
        example = taught[trial]
        if example >= 0:
            label = ranked.labels[example]
            tree, position = trees[group_of(label, by_label)], _position(ranked, example, label)
            feedback[trial] = _ranked_p_value(tree, position, tau[example])
            _insert(tree, position)


@lean_kernel
def _fill_p_values(stranger: Ints, tied: Ints, tau: float, size: int, p_values: Floats) -> None:
    for index in range(len(p_values)):
        p_values[index] = p_value(stranger[index], tied[index], tau, size)


class BayesBag(Bag):
    def __init__(self, posterior: Posterior, members: Ints, scores: Floats, rivals: list[Floats]) -> None:
        """`rivals` holds, for each label, the ascending scores with which it is compared."""
        self.members, self._posterior, self._scores, self._rivals = members, posterior, scores, rivals

    def p_values(self, objects: Floats, sigma: float, tau: float, progress: Progress) -> Floats:
        verdicts = _verdicts(self._posterior, objects, progress)
        p_values = np.empty((len(self._rivals), len(objects)))
        for label, rivals in enumerate(self._rivals):
            scores = verdicts.scores(label)
            below, up_to = np.searchsorted(rivals, scores, "left"), np.searchsorted(rivals, scores, "right")
            stranger, tied = len(rivals) - up_to, up_to - below + 1
            _fill_p_values(stranger, tied, float(tau), len(rivals) + 1, p_values[label])
        return np.ascontiguousarray(p_values.T)

    def breakdown(self, new_object: Floats, sigma: float, label: int) -> ScoreBreakdown:
        objects = new_object.reshape(1, -1)
        score = float(_verdicts(self._posterior, objects, Progress()).scores(label)[0])
        shares = self._posterior(objects)[0]
        return BayesBreakdown(self._scores, self._scores, score, NO_EXAMPLES, np.empty(0), shares)


@dataclass(frozen=True)
class BayesMeasure(Measure):
    """Scores ignore the rest of the bag, so after one sort each p-value takes O(log n).

    `posterior` maps objects of shape (count, features) to P(y | x) of shape (count, labels).
    """

    posterior: Posterior

    def replay(
        self, inputs: ReplayInput, output: Output, progress: Progress, chunk: int | None = None
    ) -> Iterator[int]:
        count, label_count = len(inputs.examples), inputs.examples.label_count
        _, ranked = self._prepared(inputs.examples, progress)
        trees = np.zeros((label_count if inputs.by_label else 1, 2 * ranked.distinct + 1), dtype=np.int32)
        teaching = read_only(inputs.tau), read_only(inputs.taught), inputs.by_label, inputs.smoothed
        chunk = chunk or _P_VALUES_IN_A_CHUNK // label_count
        for first in range(0, count, chunk):
            trials = first, min(first + chunk, count)
            _run_trials(ranked, trees, teaching, trials, (output.p_values, output.feedback), progress.flag)
            progress.check()
            yield trials[1]

    def bag(self, examples: Examples, members: Ints, by_label: bool, progress: Progress) -> Bag:
        verdicts, _ = self._prepared(examples, progress)
        labels = examples.labels[members]
        scores = _Verdicts(verdicts.predictability[members], verdicts.likeliest[members]).scores(labels)
        if by_label:
            rivals = [np.sort(scores[labels == label]) for label in range(examples.label_count)]
        else:
            rivals = [np.sort(scores)] * examples.label_count
        return BayesBag(self.posterior, members, read_only(scores), rivals)

    def _prepared(self, examples: Examples, progress: Progress) -> tuple[_Verdicts, _Ranked]:
        def rank() -> tuple[_Verdicts, _Ranked]:
            verdicts = _verdicts(self.posterior, examples.objects, progress)
            values, ranks = np.unique(verdicts.predictability, return_inverse=True)
            return verdicts, _Ranked(ranks + 1, len(values), verdicts.likeliest, read_only(examples.labels))

        return examples.derive(self, rank)
