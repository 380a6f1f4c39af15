"""The bag of any vote, on the line or not, while K is at least its size."""

import numpy as np

from tcmviz.predictors.measure import Bag, Examples, ScoreBreakdown
from tcmviz.predictors.vote import VoteBreakdown
from tcmviz.predictors.vote_arithmetic import even_p_value, even_strangeness
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress


class EvenBag(Bag):
    """Every label's share is 1/|Y|."""

    def __init__(self, examples: Examples, members: Ints, by_label: bool) -> None:
        self.members, self._labels, self._by_label = members, examples.labels[members], by_label
        self._label_sizes = np.bincount(self._labels, minlength=examples.label_count)

    def p_values(self, objects: Floats, sigma: float, tau: float, progress: Progress) -> Floats:
        sizes = self._label_sizes
        row = [even_p_value(sizes, label, float(tau), self._by_label) for label in range(len(sizes))]
        return np.tile(row, (len(objects), 1))

    def predictability(self, objects: Floats, sigma: float, progress: Progress) -> Floats:
        return np.full(len(objects), 1 / len(self._label_sizes))

    def breakdown(self, new_object: Floats, sigma: float, label: int) -> ScoreBreakdown:
        count = len(self._label_sizes)
        scores = even_strangeness(np.append(self._labels, label), count)
        nobody, shares = np.empty(0, dtype=np.int64), np.full(count, 1 / count)
        return VoteBreakdown(scores[:-1], scores[:-1], float(scores[-1]), nobody, np.empty(0), shares)
