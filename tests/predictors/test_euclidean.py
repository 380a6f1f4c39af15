from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tcmviz.errors import Refusal
from tcmviz.predictors.pairs import euclidean
from tcmviz.predictors.pairs.euclidean import EuclideanVote
from tcmviz.progress import Progress
from tcmviz.schedules import Schedule
from tests import brute_force
from tests.predictors import contract
from tests.predictors.contract import make_course, random_course, replayed, schedules
from tests.predictors.pairs_courses import (
    assert_same,
    awkward_course,
    awkward_courses,
    check_every_path,
    small_courses,
)


def by_definition(k_of, course):
    return brute_force.vote(k_of, course.examples.label_count, brute_force.euclidean_distance)


@given(small_courses(), schedules())
def test_matches_brute_force(course, schedule):
    contract.check_brute_force(EuclideanVote(schedule), by_definition(schedule.at, course), course)


@settings(max_examples=25)
@given(
    awkward_courses(st.integers(300, 500)), st.sampled_from([Schedule(), *map(Schedule.constant, (1, 4, 40))])
)
def test_screening_changes_no_p_value(course, schedule):
    check_every_path(EuclideanVote(schedule), course)


@given(small_courses(), schedules(), st.integers(1, 7))
def test_chunks_order_and_nesting(course, schedule, chunk):
    contract.check_chunks(EuclideanVote(schedule), course, chunk)
    contract.check_order_invariance(EuclideanVote(schedule), course)
    contract.check_nested_regions(EuclideanVote(schedule), course)


@given(small_courses() | awkward_courses(st.just(150)), schedules())
def test_a_bag_reproduces_the_replay(course, schedule):
    contract.check_bag(EuclideanVote(schedule), course)
    contract.check_neighbours(EuclideanVote(schedule), course)


@pytest.mark.parametrize(("features", "label_count", "count"), [(10_000, 2, 40), (3, 100, 400)])
def test_at_the_limits_of_features_and_labels(features, label_count, count):
    course = awkward_course("plain", count, features, label_count)
    contract.check_bag(EuclideanVote(Schedule()), course, [count - 1])


@given(small_courses(), schedules())
def test_working_and_predictability_follow_the_definition(course, schedule):
    data, last = course.examples, len(course.examples) - 1
    members = contract.members_at(course, last)
    known = [(data.objects[i].tolist(), data.sigma[i], data.labels[i]) for i in members]
    scores = by_definition(lambda _: schedule.at(len(members) + 1), course)
    *after, score = scores([*known, (data.objects[last].tolist(), 0.5, 1)])
    bag = EuclideanVote(schedule).bag(data, members, False, Progress())
    working = bag.working(data.objects[last], 0.5, 1)
    assert_allclose(working.before, list(scores(known)))
    assert_allclose([*working.after, working.score], [*after, score])
    assert working.shares.max() == pytest.approx(abs(score))
    assert_allclose(bag.predictability(data.objects[last:], 0.5, Progress()), [abs(score)])


@settings(max_examples=20)
@given(
    awkward_courses(st.integers(1, 120)), st.lists(schedules(), max_size=5), st.sampled_from([1, 500, 10**6])
)
def test_a_sweep_equals_its_runs_one_by_one(course, sweep, room):
    measures = [EuclideanVote(schedule) for schedule in sweep]
    with patch.object(euclidean, "_P_VALUES_AT_ONCE", room):
        outputs = list(EuclideanVote.replay_each(measures, course, Progress()))
    for measure, output in zip(measures, outputs, strict=True):
        assert_same(output, replayed(measure, course))


def test_sigma_breaks_a_tie_between_opposite_sides():
    objects, sigma = [[1.0, 0.0], [0.0, -1.0], [-1.0, 0.0], [0.0, 0.0]], [0.9, 0.1, 0.45, 0.4]
    course = make_course(objects, [0, 1, 0, 1], sigma, np.zeros(4), range(4), 2)
    found = EuclideanVote(Schedule.constant(2)).neighbours(course.examples, np.arange(4), 3, 4)
    assert_array_equal(found, [2, 1])


def test_cancellation():
    contract.check_cancellation(EuclideanVote(Schedule()), random_course(0, 10, features=2))


def test_more_neighbours_than_memory_holds_are_refused():
    with pytest.raises(Refusal, match="keep K at or below 500"):
        replayed(EuclideanVote(Schedule(1.0, 0.7)), random_course(0, 100_000, features=2))


def test_k_beyond_every_bag_needs_no_storage():
    course = random_course(0, 300, features=2)
    with patch.object(euclidean, "MAX_LISTED_NEIGHBOURS", 300):
        output = replayed(EuclideanVote(Schedule.constant(2_000_000)), course)
    assert_array_equal(output.p_values[:, 1], output.p_values[:, 2])
