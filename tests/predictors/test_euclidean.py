from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tcmviz.errors import Refusal
from tcmviz.predictors.measure import Categories
from tcmviz.predictors.pairs import vote
from tcmviz.predictors.pairs.vote import EuclideanVote
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.progress import Progress
from tests import brute_force
from tests.predictors import contract
from tests.predictors.contract import make_input, output_of, outputs_of, random_input, schedules
from tests.predictors.pairs_inputs import (
    assert_same,
    awkward_input,
    awkward_inputs_strategy,
    check_every_path,
    small_inputs,
)


def by_definition(k_of, inputs):
    return brute_force.vote(k_of, inputs.examples.label_count, brute_force.euclidean_distance)


@given(small_inputs(), schedules())
def test_matches_brute_force(inputs, schedule):
    contract.check_brute_force(EuclideanVote(schedule), by_definition(schedule.at, inputs), inputs)


@settings(max_examples=25)
@given(
    awkward_inputs_strategy(st.integers(300, 500)),
    st.sampled_from([Schedule(), *map(Schedule.constant, (1, 4, 40))]),
)
def test_screening_changes_no_p_value(inputs, schedule):
    check_every_path(EuclideanVote(schedule), inputs)


@given(small_inputs(), schedules(), st.integers(1, 7))
def test_chunks_order_and_nesting(inputs, schedule, chunk):
    contract.check_chunks(EuclideanVote(schedule), inputs, chunk)
    contract.check_order_invariance(EuclideanVote(schedule), inputs)
    contract.check_nested_regions(EuclideanVote(schedule), inputs)


@given(small_inputs() | awkward_inputs_strategy(st.just(150)), schedules())
def test_a_bag_reproduces_the_run(inputs, schedule):
    contract.check_bag(EuclideanVote(schedule), inputs)
    contract.check_neighbours(EuclideanVote(schedule), inputs)


@pytest.mark.parametrize(("features", "label_count", "count"), [(10_000, 2, 40), (3, 100, 400)])
def test_at_the_limits_of_features_and_labels(features, label_count, count):
    inputs = awkward_input("plain", count, features, label_count)
    contract.check_bag(EuclideanVote(Schedule()), inputs, [count - 1])


@given(small_inputs(), schedules())
def test_breakdown_and_predictability_follow_the_definition(inputs, schedule):
    data, last = inputs.examples, len(inputs.examples) - 1
    members = contract.members_at(inputs, last)
    known = [(data.objects[i].tolist(), data.sigma[i], data.labels[i]) for i in members]
    scores = by_definition(lambda _: schedule.at(len(members) + 1), inputs)
    *after, score = scores([*known, (data.objects[last].tolist(), 0.5, 1)])
    bag = EuclideanVote(schedule).bag(data, members, Categories.of(data), Progress())
    breakdown = bag.breakdown(data.objects[last], 0.5, 1)
    assert_allclose(breakdown.before, list(scores(known)))
    assert_allclose([*breakdown.after, breakdown.score], [*after, score])
    assert breakdown.shares.max() == pytest.approx(abs(score))
    assert_allclose(bag.predictability(data.objects[last:], 0.5, Progress()), [abs(score)])


@settings(max_examples=20)
@given(
    awkward_inputs_strategy(st.integers(1, 120)),
    st.lists(schedules(), min_size=1, max_size=5),
    st.sampled_from([1, 500, 10**6]),
)
def test_a_sweep_equals_its_runs_one_by_one(inputs, sweep, room):
    measures = [EuclideanVote(schedule) for schedule in sweep]
    with patch.object(vote, "_P_VALUES_AT_ONCE", room):
        outputs = list(outputs_of(measures, inputs))
    for measure, output in zip(measures, outputs, strict=True):
        assert_same(output, output_of(measure, inputs))


def test_sigma_breaks_a_tie_between_opposite_sides():
    objects, sigma = [[1.0, 0.0], [0.0, -1.0], [-1.0, 0.0], [0.0, 0.0]], [0.9, 0.1, 0.45, 0.4]
    inputs = make_input(objects, [0, 1, 0, 1], sigma, np.zeros(4), range(4), 2)
    found = EuclideanVote(Schedule.constant(2)).neighbours(inputs.examples, np.arange(4), 3, 4)
    assert_array_equal(found, [2, 1])


def test_cancellation():
    contract.check_cancellation(EuclideanVote(Schedule()), random_input(0, 10, features=2))


def test_more_neighbours_than_memory_holds_are_refused():
    with pytest.raises(Refusal, match="keep K at or below 500"):
        output_of(EuclideanVote(Schedule(1.0, 0.7)), random_input(0, 100_000, features=2))


def test_k_beyond_every_bag_needs_no_storage():
    inputs = random_input(0, 300, features=2)
    with patch.object(vote, "MAX_LISTED_NEIGHBOURS", 300):
        output = output_of(EuclideanVote(Schedule.constant(2_000_000)), inputs)
    assert_array_equal(output.p_values[:, 1], output.p_values[:, 2])
