"""The k-d tree, the sieve and growing a bag change no p-value. `check_every_path` has larger inputs."""

from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tcmviz.predictors.measure import Probes
from tcmviz.predictors.pairs.ratio import RatioMeasure
from tcmviz.predictors.pairs.tree import NO_TREE, tree_for
from tcmviz.predictors.pairs.vote import EuclideanVote
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.arrays import read_only
from tcmviz.support.progress import Progress
from tests.predictors import contract
from tests.predictors.contract import output_of, random_input, schedules
from tests.predictors.pairs_inputs import (
    assert_same,
    awkward_inputs_strategy,
    small_inputs,
    through_a_sieve,
    through_a_tree,
)

measures = schedules().map(EuclideanVote) | st.sampled_from([1, 3]).map(RatioMeasure)
inputs_with_ties = small_inputs() | awkward_inputs_strategy(st.just(150))


@given(inputs_with_ties, measures)
def test_ties_in_sigma_too_are_broken_alike(inputs, measure):
    coarse = replace(inputs.examples, sigma=read_only(np.round(4 * inputs.examples.sigma) / 4))
    inputs = replace(inputs, examples=coarse)
    expected = output_of(measure, inputs)
    with through_a_tree():
        assert_same(output_of(measure, inputs), expected)


@given(inputs_with_ties, measures, st.sampled_from([through_a_tree, through_a_sieve]))
def test_a_bag_filled_through_a_tree_or_a_sieve_can_be_probed(inputs, measure, path):
    with path():
        contract.check_bag(measure, inputs)


@pytest.mark.parametrize("path", [nullcontext, through_a_tree, through_a_sieve])
@pytest.mark.parametrize("measure", [EuclideanVote(Schedule(1.0, 0.7)), RatioMeasure(2)])
@pytest.mark.parametrize(("features", "kind"), [(3, "tied"), (50, "continuous")])
def test_a_grown_bag_is_like_one_built_whole_and_leaves_the_smaller_unchanged(path, measure, features, kind):
    inputs = random_input(0, 400, features, kind=kind, teacher="out of order", group_count=2)
    data, members = inputs.examples, inputs.timetable.taught
    probes = Probes(data.objects, data.sigma, inputs.tau, inputs.categories.groups)

    def built(count):
        return measure.bag(data, members[:count], inputs.categories, Progress())

    with path():
        smaller = built(250)
        larger = smaller.grown(members[:251], Progress()).grown(members[:270], Progress())
    for bag, whole in (larger, built(270)), (smaller, built(250)):
        assert_array_equal(bag.p_values(probes, Progress()), whole.p_values(probes, Progress()))
        assert_array_equal(*(each.breakdown_of_example(data, 399, 1).after for each in (bag, whole)))


@pytest.mark.parametrize(
    ("count", "features", "kind", "has_tree"),
    [
        (5_000, 2, "continuous", False),
        (10_000, 2, "continuous", True),
        (50_000, 3, "continuous", False),
        (10_000, 20, "equal", True),
    ],
)
def test_many_examples_with_few_features_or_few_objects_get_a_tree(count, features, kind, has_tree):
    examples, members = random_input(0, count, features, kind=kind).examples, np.arange(count)
    assert (tree_for(examples, members, examples.label_count, 1.0) is not NO_TREE) == has_tree
