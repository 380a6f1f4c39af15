import math
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tcmviz.errors import Refusal
from tcmviz.predictors.measure import Categories
from tcmviz.predictors.pairs import bounds_cache
from tcmviz.predictors.pairs.ratio import RatioMeasure
from tcmviz.support.progress import Progress
from tests import brute_force
from tests.experiments import trace_of
from tests.predictors import contract
from tests.predictors.contract import make_input, output_of, random_input
from tests.predictors.pairs_inputs import (
    awkward_input,
    awkward_inputs_strategy,
    check_every_path,
    small_inputs,
)
from tests.predictors.peer import online_cp_p_values
from tests.shared_files import CASES

ks = st.sampled_from([1, 1, 2, 3, 100])


def test_reference_cases():
    cases = contract.reference_cases("ratio")
    assert cases
    for name, inputs, _, expected in cases:
        assert_allclose(output_of(RatioMeasure(), inputs).p_values, expected, rtol=0, atol=1e-9, err_msg=name)


@given(small_inputs(), ks)
def test_matches_brute_force(inputs, k):
    contract.check_brute_force(RatioMeasure(k), brute_force.ratio(k), inputs)


@given(awkward_inputs_strategy(st.integers(300, 600)), st.sampled_from([1, 1, 3, 20]))
def test_screening_changes_no_p_value(inputs, k):
    check_every_path(RatioMeasure(k), inputs)


@given(small_inputs(), ks, st.integers(1, 7))
def test_chunks_order_and_nesting(inputs, k, chunk):
    contract.check_chunks(RatioMeasure(k), inputs, chunk)
    contract.check_order_invariance(RatioMeasure(k), inputs)
    contract.check_nested_regions(RatioMeasure(k), inputs)


@given(small_inputs() | awkward_inputs_strategy(st.just(200)), ks)
def test_a_bag_reproduces_the_run(inputs, k):
    contract.check_bag(RatioMeasure(k), inputs)


@pytest.mark.parametrize(("features", "label_count", "count"), [(10_000, 2, 40), (3, 100, 400)])
def test_at_the_limits_of_features_and_labels(features, label_count, count):
    contract.check_bag(RatioMeasure(2), awkward_input("plain", count, features, label_count), [count - 1])


def test_ties_on_paper_are_ties():
    options = {"order": "file", "scale": "none", "predictor": "ratio", "deterministic": True}
    assert trace_of(data=str(CASES / "eight-points.csv"), **options).p_values[-1, 1] == 0.75


@pytest.mark.parametrize("k", [1, 2, 3])
def test_whole_number_grids_give_the_p_values_of_exact_arithmetic(k):
    rng = np.random.default_rng(k)
    for _ in range(100):
        numbers = (rng.integers(6, size=(8, 2)), rng.integers(2, size=8), rng.random(8), rng.random(8))
        contract.check_brute_force(
            RatioMeasure(k), brute_force.ratio(k), contract.make_input(*numbers, range(8), 2)
        )


@settings(max_examples=15)
@given(small_inputs(), ks)
def test_breakdown_shows_the_scores_of_the_definition(inputs, k):
    data, last = inputs.examples, len(inputs.examples) - 1
    members = contract.members_at(inputs, last)
    known = [(data.objects[i].tolist(), 0.0, data.labels[i]) for i in members]
    breakdown = (
        RatioMeasure(k)
        .bag(data, members, Categories.of(data), Progress())
        .breakdown(data.objects[last], 0.0, 1)
    )
    after = brute_force.ratio(k)([*known, (data.objects[last].tolist(), 0.0, 1)])
    assert_allclose(breakdown.before, list(map(float, brute_force.ratio(k)(known))), rtol=1e-11)
    assert_allclose([*breakdown.after, breakdown.score], list(map(float, after)), rtol=1e-11)
    same = data.labels[breakdown.neighbours] == 1
    means = [
        part.mean() if len(part) else math.inf
        for part in (breakdown.distances[same], breakdown.distances[~same])
    ]
    assert [breakdown.same, breakdown.other] == pytest.approx(means)


@given(awkward_inputs_strategy(st.integers(1, 300)), ks, st.booleans())
def test_neighbours_are_the_k_nearest_of_each_label(inputs, k, cached):
    if cached:
        with patch.object(bounds_cache, "FEWEST_FEATURES", 1):
            output_of(RatioMeasure(k), inputs)
        assert bounds_cache.BoundsCache in inputs.examples.derived
    data, last = inputs.examples, len(inputs.examples) - 1
    members, objects = contract.members_at(inputs, last), data.objects.tolist()
    squares = np.array([brute_force.squared_distance([x], [objects[last]]) for x in objects])
    found = RatioMeasure(k).neighbours(data, inputs.learned_at, last, len(members) + 1)
    assert set(found) <= set(members)
    assert_array_equal(squares[found], np.sort(squares[found]))
    for label in range(data.label_count):
        expected = np.sort(squares[members[data.labels[members] == label]])[:k]
        assert_array_equal(squares[found[data.labels[found] == label]], expected)


@pytest.mark.parametrize("k", [1, 3])
def test_equals_online_cp(k):
    inputs = random_input(5, 50, features=4)
    assert_allclose(
        output_of(RatioMeasure(k), inputs).p_values, online_cp_p_values(inputs, k), rtol=0, atol=1e-12
    )


def test_zero_over_zero_is_one_where_online_cp_takes_it_as_strangest():
    objects, labels = [[0.0], [0.0], [5.0], [5.1], [5.3], [0.0]], [0, 1, 0, 1, 0, 0]
    inputs = make_input(objects, labels, np.zeros(6), np.zeros(6), range(6), 2)
    contract.check_brute_force(RatioMeasure(), brute_force.ratio(), inputs)
    assert output_of(RatioMeasure(), inputs).p_values[-1, 0] == 1
    assert online_cp_p_values(inputs, 1)[-1, 0] == 2 / 6


def test_cancellation():
    contract.check_cancellation(RatioMeasure(), random_input(0, 10, features=2))


def test_a_teacher_who_reveals_nothing_leaves_only_tau():
    inputs = replace(random_input(0, 9, features=2), learned_at=np.full(9, 99))
    assert_array_equal(output_of(RatioMeasure(), inputs).p_values[:, 0], 1 - inputs.tau)


@pytest.mark.parametrize("k", [0, 101, 1.5, True])
def test_k_out_of_range_is_refused(k):
    with pytest.raises(Refusal, match="from 1 to 100"):
        RatioMeasure(k)
