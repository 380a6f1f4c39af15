"""Inputs that strain the bounding of distances, and a way to run each path through it."""

from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tcmviz.predictors.pairs import bounds, bounds_cache, sieve, tree
from tests.predictors.contract import (
    make_input,
    out_of_order,
    output_of,
    run_inputs,
    slow_and_lazy,
)


def _one_hot(rng, shape):
    return 0.1 * np.eye(3)[rng.integers(3, size=shape)].reshape(shape[0], -1)


def _wild_row(rng, shape):
    objects = rng.normal(size=shape)
    objects[rng.integers(shape[0])] = 1e40
    return objects


AWKWARD_OBJECTS = {
    "one-hot": _one_hot,
    "duplicates": lambda rng, shape: rng.normal(size=(5, shape[1]))[rng.integers(5, size=shape[0])],
    "huge offset": lambda rng, shape: 1e12 + rng.normal(size=shape),
    "mixed scales": lambda rng, shape: rng.normal(size=shape) * np.logspace(-9, 9, shape[1]),
    "far clusters": lambda rng, shape: rng.normal(size=shape) + 1e4 * rng.integers(2, size=(shape[0], 1)),
    "near ties": lambda rng, shape: rng.integers(3, size=shape) + 1e-9 * rng.normal(size=shape),
    "wild row": _wild_row,
    "tiny": lambda rng, shape: 1e-140 * rng.normal(size=shape),
    "vast": lambda rng, shape: 1e140 * rng.normal(size=shape),
    "plain": lambda rng, shape: rng.normal(size=shape),
}


def awkward_input(kind, count, features, label_count=3, seed=0, teacher=(0, 1), by_label=False):
    rng = np.random.default_rng(seed)
    objects, labels = AWKWARD_OBJECTS[kind](rng, (count, features)), rng.integers(label_count, size=count)
    taught = out_of_order(count, rng) if teacher == "out of order" else slow_and_lazy(count, *teacher)
    return make_input(objects, labels, *rng.random((2, count)), taught, label_count, by_label)


def awkward_inputs_strategy(counts):
    return st.builds(
        awkward_input,
        kind=st.sampled_from(list(AWKWARD_OBJECTS)),
        count=counts,
        features=st.sampled_from([1, 2, 7]),
        label_count=st.integers(2, 4),
        seed=st.integers(0, 2**32),
        teacher=st.sampled_from([(0, 1), (9, 1), (2, 3), "out of order"]),
        by_label=st.booleans(),
    )


def small_inputs():
    return run_inputs(features=st.integers(1, 5), max_count=18) | awkward_inputs_strategy(st.integers(8, 18))


def afresh(inputs):
    """The same input, with nothing kept from earlier runs."""
    return replace(inputs, examples=replace(inputs.examples))


@contextmanager
def unscreened():
    """Bounds of 0 with unlimited slack rule out nothing, so every distance is taken exactly."""
    with (
        patch.object(bounds, "_as_query_vectors", np.zeros_like),
        patch.object(bounds.DistanceBounds, "_slack_of", lambda _, norms: np.full(len(norms), np.inf)),
    ):
        yield


def assert_same(output, expected):
    assert_array_equal(output.p_values, expected.p_values)
    assert_array_equal(output.feedback, expected.feedback)


@contextmanager
def through_a_tree():
    """Small leaves make a deep tree of few examples."""
    with (
        patch.object(tree, "_is_worth_a_tree", lambda objects, count: count > 0),
        patch.object(tree, "_LEAF_SIZE", 4),
    ):
        yield


def through_a_sieve():
    return patch.object(sieve, "FEWEST_MEMBERS_A_SHELF", 0)


def check_every_path(measure, inputs):
    """Bounded, by tree or sieve, cached, or cached under another teacher: all agree with no bounding."""
    with unscreened():
        expected = output_of(measure, afresh(inputs))
    assert_same(output_of(measure, afresh(inputs)), expected)
    for path in through_a_tree, through_a_sieve:
        with path():
            assert_same(output_of(measure, afresh(inputs)), expected)
    with patch.object(bounds_cache, "FEWEST_FEATURES", 1):
        assert_same(output_of(measure, afresh(inputs)), expected)
        output_of(measure, replace(inputs, learned_at=slow_and_lazy(len(inputs.examples), 3, 2)))
        assert_same(output_of(measure, inputs), expected)
