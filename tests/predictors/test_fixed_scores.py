import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tcmviz.predictors.fixed.measure import FixedScores
from tcmviz.predictors.fixed.models import Model
from tcmviz.predictors.measure import Categories
from tcmviz.support.progress import Progress
from tests import brute_force
from tests.predictors import contract
from tests.predictors.contract import random_input, run_inputs

any_inputs = run_inputs(features=st.integers(1, 2))
scores = st.sampled_from(["lac", "aps", "margin", "paper"])


def posterior_for(inputs):
    """Peaks at 0, 1, 2, ..., so that whole and half objects tie."""

    def posterior(objects):
        weights = 1 / (1 + np.abs(objects[:, :1] - np.arange(inputs.examples.label_count)))
        return weights / weights.sum(axis=1, keepdims=True)

    return posterior


def measure_for(inputs, score="paper"):
    return FixedScores(Model("P", posterior_for(inputs)), score, not inputs.smoothed)


@given(any_inputs, scores)
def test_run_matches_the_brute_force(inputs, score):
    literal = brute_force.from_probabilities(posterior_for(inputs), score, inputs.smoothed)
    contract.check_brute_force(measure_for(inputs, score), literal, inputs)


@given(any_inputs, scores, st.integers(1, 9))
def test_the_contract_holds(inputs, score, chunk):
    measure = measure_for(inputs, score)
    contract.check_chunks(measure, inputs, chunk)
    contract.check_order_invariance(measure, inputs)
    contract.check_nested_regions(measure, inputs)
    contract.check_bag(measure, inputs)
    contract.check_neighbours(measure, inputs)


def test_a_long_run_agrees_with_rebuilt_bags():
    inputs = random_input(0, 70_000, teacher=(5, 2), by_label=True)
    contract.check_bag(measure_for(inputs, "aps"), inputs)


def test_the_breakdown_shows_the_probabilities_and_the_working():
    inputs = random_input(0, 5, label_count=2)
    for score, value, words in [
        ("paper", 2 / 3, "a is likeliest, so α = 0.667."),
        ("lac", 2 / 3, "α = 1 − 0.333 = 0.667."),
        ("aps", 5 / 6, "0.667 + 0.5 · 0.333 = 0.833."),
        ("margin", 1 / 3, "0.667 − 0.333 = 0.333."),
    ]:
        bag = measure_for(inputs, score).bag(
            inputs.examples, np.arange(5), Categories.of(inputs.examples), Progress()
        )
        breakdown = bag.breakdown(np.array([0.0]), 0.5, 1)
        assert_allclose([*(bar.length for bar in breakdown.bars(1)), breakdown.score], [2 / 3, 1 / 3, value])
        assert breakdown.in_words(1, ("a", "b"), "").endswith(words)


def test_cancelling_stops_a_run():
    inputs = random_input(0, 5)
    contract.check_cancellation(measure_for(inputs), inputs)
