"""Courses that strain the screening of distances, and a way to run each path through it."""

from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from tcmviz.predictors.pairs import archive, screen
from tests.predictors.contract import courses, make_course, out_of_order, replayed, slow_and_lazy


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


def awkward_course(kind, count, features, label_count=3, seed=0, teacher=(0, 1), by_label=False):
    rng = np.random.default_rng(seed)
    objects, labels = AWKWARD_OBJECTS[kind](rng, (count, features)), rng.integers(label_count, size=count)
    taught = out_of_order(count, rng) if teacher == "out of order" else slow_and_lazy(count, *teacher)
    return make_course(objects, labels, *rng.random((2, count)), taught, label_count, by_label)


def awkward_courses(counts):
    return st.builds(
        awkward_course,
        kind=st.sampled_from(list(AWKWARD_OBJECTS)),
        count=counts,
        features=st.sampled_from([1, 2, 7]),
        label_count=st.integers(2, 4),
        seed=st.integers(0, 2**32),
        teacher=st.sampled_from([(0, 1), (9, 1), (2, 3), "out of order"]),
        by_label=st.booleans(),
    )


def small_courses():
    return courses(features=st.integers(1, 5), max_count=18) | awkward_courses(st.integers(8, 18))


def afresh(course):
    """The same course, with nothing kept from earlier runs."""
    return replace(course, examples=replace(course.examples))


@contextmanager
def unscreened():
    """Bounds of 0 with unlimited slack rule out nothing, so every distance is taken exactly."""
    with (
        patch.object(screen, "_as_queries", np.zeros_like),
        patch.object(screen.Screen, "_slack_of", lambda _, norms: np.full(len(norms), np.inf)),
    ):
        yield


def assert_same(output, expected):
    assert_array_equal(output.p_values, expected.p_values)
    assert_array_equal(output.feedback, expected.feedback)


def check_every_path(measure, course):
    """Screened, archived, or archived under another teacher: all agree with no screening at all."""
    with unscreened():
        expected = replayed(measure, afresh(course))
    assert_same(replayed(measure, afresh(course)), expected)
    with patch.object(archive, "FEWEST_FEATURES", 1):
        assert_same(replayed(measure, afresh(course)), expected)
        replayed(measure, replace(course, taught=slow_and_lazy(len(course.examples), 3, 2)))
        assert_same(replayed(measure, course), expected)
