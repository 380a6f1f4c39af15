import math
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tcmviz.errors import Refusal
from tcmviz.predictors.pairs import archive
from tcmviz.predictors.pairs.ratio import Ratio
from tcmviz.progress import Progress
from tests import brute_force
from tests.experiments import trace_of
from tests.predictors import contract
from tests.predictors.contract import make_course, random_course, replayed
from tests.predictors.pairs_courses import awkward_course, awkward_courses, check_every_path, small_courses
from tests.predictors.peer import online_cp_p_values
from tests.shared_files import CASES

ks = st.sampled_from([1, 1, 2, 3, 100])


def test_reference_cases(shared):
    cases = contract.reference_cases(shared, "ratio")
    assert cases
    for name, course, _, expected in cases:
        assert_allclose(replayed(Ratio(), course).p_values, expected, rtol=0, atol=1e-9, err_msg=name)


@given(small_courses(), ks)
def test_matches_brute_force(course, k):
    contract.check_brute_force(Ratio(k), brute_force.ratio(k), course)


@given(awkward_courses(st.integers(300, 600)), st.sampled_from([1, 1, 3, 20]))
def test_screening_changes_no_p_value(course, k):
    check_every_path(Ratio(k), course)


@given(small_courses(), ks, st.integers(1, 7))
def test_chunks_order_and_nesting(course, k, chunk):
    contract.check_chunks(Ratio(k), course, chunk)
    contract.check_order_invariance(Ratio(k), course)
    contract.check_nested_regions(Ratio(k), course)


@given(small_courses() | awkward_courses(st.just(200)), ks)
def test_a_bag_reproduces_the_replay(course, k):
    contract.check_bag(Ratio(k), course)


@pytest.mark.parametrize(("features", "label_count", "count"), [(10_000, 2, 40), (3, 100, 400)])
def test_at_the_limits_of_features_and_labels(features, label_count, count):
    contract.check_bag(Ratio(2), awkward_course("plain", count, features, label_count), [count - 1])


def test_ties_on_paper_are_ties():
    options = {"order": "file", "scale": "none", "predictor": "ratio", "deterministic": True}
    assert trace_of(data=str(CASES / "eight-points.csv"), **options).p_values[-1, 1] == 0.75


@pytest.mark.parametrize("k", [1, 2, 3])
def test_whole_number_grids_give_the_p_values_of_exact_arithmetic(k):
    rng = np.random.default_rng(k)
    for _ in range(100):
        numbers = (rng.integers(6, size=(8, 2)), rng.integers(2, size=8), rng.random(8), rng.random(8))
        contract.check_brute_force(
            Ratio(k), brute_force.ratio(k), contract.make_course(*numbers, range(8), 2)
        )


@settings(max_examples=15)
@given(small_courses(), ks)
def test_working_shows_the_scores_of_the_definition(course, k):
    data, last = course.examples, len(course.examples) - 1
    members = contract.members_at(course, last)
    known = [(data.objects[i].tolist(), 0.0, data.labels[i]) for i in members]
    working = Ratio(k).bag(data, members, False, Progress()).working(data.objects[last], 0.0, 1)
    after = brute_force.ratio(k)([*known, (data.objects[last].tolist(), 0.0, 1)])
    assert_allclose(working.before, list(map(float, brute_force.ratio(k)(known))), rtol=1e-11)
    assert_allclose([*working.after, working.score], list(map(float, after)), rtol=1e-11)
    same = data.labels[working.neighbours] == 1
    means = [
        part.mean() if len(part) else math.inf for part in (working.distances[same], working.distances[~same])
    ]
    assert working.ratio == pytest.approx(means)


@given(awkward_courses(st.integers(1, 300)), ks, st.booleans())
def test_neighbours_are_the_k_nearest_of_each_label(course, k, archived):
    if archived:
        with patch.object(archive, "FEWEST_FEATURES", 1):
            replayed(Ratio(k), course)
        assert archive.archive_at_hand(course.examples)
    data, last = course.examples, len(course.examples) - 1
    members, objects = contract.members_at(course, last), data.objects.tolist()
    squares = np.array([brute_force.squared_distance([x], [objects[last]]) for x in objects])
    found = Ratio(k).neighbours(data, contract.learned_at(course), last, len(members) + 1)
    assert set(found) <= set(members)
    assert_array_equal(squares[found], np.sort(squares[found]))
    for label in range(data.label_count):
        expected = np.sort(squares[members[data.labels[members] == label]])[:k]
        assert_array_equal(squares[found[data.labels[found] == label]], expected)


@pytest.mark.parametrize("k", [1, 3])
def test_equals_online_cp(k):
    course = random_course(5, 50, features=4)
    assert_allclose(replayed(Ratio(k), course).p_values, online_cp_p_values(course, k), rtol=0, atol=1e-12)


def test_zero_over_zero_is_one_where_online_cp_takes_it_as_strangest():
    objects, labels = [[0.0], [0.0], [5.0], [5.1], [5.3], [0.0]], [0, 1, 0, 1, 0, 0]
    course = make_course(objects, labels, np.zeros(6), np.zeros(6), range(6), 2)
    contract.check_brute_force(Ratio(), brute_force.ratio(), course)
    assert replayed(Ratio(), course).p_values[-1, 0] == 1
    assert online_cp_p_values(course, 1)[-1, 0] == 2 / 6


def test_cancellation():
    contract.check_cancellation(Ratio(), random_course(0, 10, features=2))


def test_a_teacher_who_reveals_nothing_leaves_only_tau():
    course = replace(random_course(0, 9, features=2), taught=np.full(9, -1))
    assert_array_equal(replayed(Ratio(), course).p_values[:, 0], 1 - course.tau)


@pytest.mark.parametrize("k", [0, 101, 1.5, True])
def test_k_out_of_range_is_refused(k):
    with pytest.raises(Refusal, match="from 1 to 100"):
        Ratio(k)
