import numpy as np
import pytest

from tcmviz.predictors.ranking import SortedScores, add, rank_of, remove
from tcmviz.support.compiled import lean_kernel

SCORES = {
    "distinct": lambda rng, count: rng.normal(size=count),
    "few values": lambda rng, count: rng.choice([-1.0, 0.0, 0.5, np.inf], count),
    "rising": lambda rng, count: np.sort(rng.normal(size=count)),
    "falling": lambda rng, count: -np.sort(rng.integers(99, size=count)) / 9,
}


@lean_kernel
def rank(ranking, category, score):
    return rank_of(ranking, category, score)


@pytest.mark.parametrize("kind", SCORES)
def test_ranks_are_those_of_plain_lists_while_scores_come_and_go(kind):
    rng, ranking, lists = np.random.default_rng(0), SortedScores.empty(np.array([300, 0, 40])), ([], [], [])
    for score in SCORES[kind](rng, 3000):
        category = rng.choice([0, 2])
        own = lists[category]
        if len(own) == (40 if category else 300) or (own and rng.random() < 0.3):
            remove(ranking, category, own.pop(rng.choice([0, rng.integers(len(own))])))
        add(ranking, category, score)
        own.append(score)
        for each, asked in (category, rng.choice(own)), (category, rng.normal()), (1, score):
            assert rank(ranking, each, asked) == (
                sum(a > asked for a in lists[each]),
                lists[each].count(asked),
            )
