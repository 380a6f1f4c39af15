import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tcmviz.predictors.posterior import BayesMeasure
from tcmviz.support.progress import Progress
from tests import brute_force
from tests.predictors import contract
from tests.predictors.contract import random_input, replay_inputs

any_inputs_strategy = replay_inputs(features=st.integers(1, 2))


def posterior_for(inputs):
    """Peaks at 0, 1, 2, ..., so that whole and half objects tie."""

    def posterior(objects):
        weights = 1 / (1 + np.abs(objects[:, :1] - np.arange(inputs.examples.label_count)))
        return weights / weights.sum(axis=1, keepdims=True)

    return posterior


@given(any_inputs_strategy)
def test_replay_matches_the_brute_force(inputs):
    posterior = posterior_for(inputs)
    contract.check_brute_force(BayesMeasure(posterior), brute_force.bayes(posterior), inputs)


@given(any_inputs_strategy, st.integers(1, 9))
def test_the_contract_holds(inputs, chunk):
    measure = BayesMeasure(posterior_for(inputs))
    contract.check_chunks(measure, inputs, chunk)
    contract.check_order_invariance(measure, inputs)
    contract.check_nested_regions(measure, inputs)
    contract.check_bag(measure, inputs)
    contract.check_neighbours(measure, inputs)


def test_a_long_run_agrees_with_rebuilt_bags():
    inputs = random_input(0, 70_000, teacher=(5, 2), by_label=True)
    contract.check_bag(BayesMeasure(posterior_for(inputs)), inputs)


def test_the_breakdown_shows_the_true_probabilities():
    inputs = random_input(0, 5, label_count=2)
    bag = BayesMeasure(posterior_for(inputs)).bag(inputs.examples, np.arange(5), False, Progress())
    breakdown = bag.breakdown(np.array([0.0]), 0.5, 1)
    assert_allclose([*breakdown.shares, breakdown.score], [2 / 3, 1 / 3, 2 / 3])


def test_cancelling_stops_a_replay():
    inputs = random_input(0, 5)
    contract.check_cancellation(BayesMeasure(posterior_for(inputs)), inputs)
