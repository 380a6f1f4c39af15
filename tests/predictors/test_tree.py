"""The k-d tree changes no p-value. `check_every_path` tries it on larger inputs."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcmviz.predictors.pairs.ratio import RatioMeasure
from tcmviz.predictors.pairs.tree import NO_TREE, tree_for
from tcmviz.predictors.pairs.vote import EuclideanVote
from tcmviz.support.arrays import read_only
from tests.predictors import contract
from tests.predictors.contract import output_of, random_input, schedules
from tests.predictors.pairs_inputs import assert_same, awkward_inputs_strategy, small_inputs, through_a_tree

measures = schedules().map(EuclideanVote) | st.sampled_from([1, 3]).map(RatioMeasure)
inputs_with_ties = small_inputs() | awkward_inputs_strategy(st.just(150))


@given(inputs_with_ties, measures)
def test_ties_in_sigma_too_are_broken_alike(inputs, measure):
    coarse = replace(inputs.examples, sigma=read_only(np.round(4 * inputs.examples.sigma) / 4))
    inputs = replace(inputs, examples=coarse)
    expected = output_of(measure, inputs)
    with through_a_tree():
        assert_same(output_of(measure, inputs), expected)


@given(inputs_with_ties, measures)
def test_a_bag_filled_through_a_tree_can_be_probed(inputs, measure):
    with through_a_tree():
        contract.check_bag(measure, inputs)


@pytest.mark.parametrize(
    ("count", "features", "kind", "has_tree"),
    [
        (5_000, 2, "continuous", False),
        (10_000, 2, "continuous", True),
        (10_000, 20, "continuous", False),
        (10_000, 20, "equal", True),
    ],
)
def test_many_examples_with_few_features_or_few_objects_get_a_tree(count, features, kind, has_tree):
    examples, members = random_input(0, count, features, kind=kind).examples, np.arange(count)
    assert (tree_for(examples, members, examples.label_count, 1.0) is not NO_TREE) == has_tree
