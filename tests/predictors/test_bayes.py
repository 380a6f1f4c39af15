import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tcmviz.predictors.bayes import Bayes
from tcmviz.progress import Progress
from tests import brute_force
from tests.predictors import contract
from tests.predictors.contract import courses, random_course

any_courses = courses(features=st.integers(1, 2))


def posterior_for(course):
    """Peaks at 0, 1, 2, ..., so that whole and half objects tie."""

    def posterior(objects):
        weights = 1 / (1 + np.abs(objects[:, :1] - np.arange(course.examples.label_count)))
        return weights / weights.sum(axis=1, keepdims=True)

    return posterior


@given(any_courses)
def test_replay_matches_the_brute_force(course):
    posterior = posterior_for(course)
    contract.check_brute_force(Bayes(posterior), brute_force.bayes(posterior), course)


@given(any_courses, st.integers(1, 9))
def test_the_contract_holds(course, chunk):
    measure = Bayes(posterior_for(course))
    contract.check_chunks(measure, course, chunk)
    contract.check_order_invariance(measure, course)
    contract.check_nested_regions(measure, course)
    contract.check_bag(measure, course)
    contract.check_neighbours(measure, course)


def test_a_long_run_agrees_with_rebuilt_bags():
    course = random_course(0, 70_000, teacher=(5, 2), by_label=True)
    contract.check_bag(Bayes(posterior_for(course)), course)


def test_the_working_shows_the_true_probabilities():
    course = random_course(0, 5, label_count=2)
    bag = Bayes(posterior_for(course)).bag(course.examples, np.arange(5), False, Progress())
    working = bag.working(np.array([0.0]), 0.5, 1)
    assert_allclose([*working.shares, working.score], [2 / 3, 1 / 3, 2 / 3])


def test_cancelling_stops_a_replay():
    course = random_course(0, 5)
    contract.check_cancellation(Bayes(posterior_for(course)), course)
