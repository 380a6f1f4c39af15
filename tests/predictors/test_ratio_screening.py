"""The bounds and what is kept of them, seen through the ratio measure."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_info, threadpool_limits

from tcmviz.errors import Cancelled, Refusal
from tcmviz.one_thread import one_blas_thread
from tcmviz.predictors.base import Output
from tcmviz.predictors.pairs import archive
from tcmviz.predictors.pairs.nearest import candidates_near
from tcmviz.predictors.pairs.open_ended import RatioTCM
from tcmviz.predictors.pairs.ratio import Ratio
from tcmviz.predictors.pairs.screen import Screen, screen_for
from tcmviz.predictors.pairs.search import squared_distances
from tcmviz.progress import Progress
from tests.predictors.contract import make_course, replayed, slow_and_lazy
from tests.predictors.pairs_courses import AWKWARD_OBJECTS, afresh, assert_same, awkward_course


def all_squares(objects):
    return np.array([squared_distances(objects, np.arange(len(objects)), x) for x in objects])


def archive_of(course):
    data = course.examples
    return archive.archive_for(data, screen_for(data, Progress()), data.label_count)


@pytest.mark.parametrize("kind", AWKWARD_OBJECTS)
@pytest.mark.parametrize("features", [1, 5, 3_000])
def test_bounds_lie_below_the_truth_and_within_their_slack(kind, features):
    objects = awkward_course(kind, 30, features).examples.objects
    screen, everyone = Screen(objects, Progress()), slice(None)
    bounds = (screen.queries_at(everyone) @ screen.vectors.T).astype(float)
    truth = all_squares(objects) * screen.scale**2
    assert np.all(bounds <= truth)
    assert np.all(truth <= 1.005 * (bounds + screen.slack_at(everyone)[:, np.newaxis]))


def test_equal_distances_stay_equal_wherever_the_differences_lie():
    objects = awkward_course("one-hot", 41, 22).examples.objects
    squares, differences = all_squares(objects), (objects[:, np.newaxis] != objects).sum(axis=2)
    assert_array_equal(squares, squares.T)
    assert not squares.diagonal().any()
    assert len(np.unique(squares)) == len(np.unique(differences))


@pytest.mark.parametrize("kind", ["plain", "huge offset", "mixed scales", "vast"])
def test_screening_leaves_few_candidates(kind):
    data = awkward_course(kind, 2_000, 8).examples
    candidates, _ = candidates_near(data, np.arange(1_999), 3, 1_999, 1)
    assert 3 <= len(candidates) < 40


def test_a_probe_too_far_off_for_single_precision():
    data, probe = awkward_course("plain", 80, 2).examples, np.array([[1e60, -3.0]])
    tcm = RatioTCM(range(3))
    for x, label in zip(data.objects, data.labels, strict=True):
        tcm.learn_one(x, label)
    bag = Ratio().bag(data, np.arange(80), False, Progress())
    assert bag.p_values(probe, 0.5, 0.3, Progress())[0].tolist() == [*tcm.predict_one(probe[0], 0.3).values()]


def test_a_change_of_teacher_multiplies_nothing():
    course = awkward_course("plain", 300, 60)
    replayed(Ratio(), course)
    slow = replace(course, taught=slow_and_lazy(300, 20, 2))
    with patch.object(np, "matmul", side_effect=AssertionError):
        output = replayed(Ratio(), slow)
    assert_same(output, replayed(Ratio(), afresh(slow)))


def test_only_one_archive_is_kept_and_only_while_its_examples_live():
    first, second = (awkward_course("plain", 20, 60, seed=seed) for seed in (1, 2))
    earlier, later = weakref.ref(archive_of(first)), weakref.ref(archive_of(second))
    assert earlier() is None
    assert later() is archive_of(second)
    del second
    gc.collect()
    assert later() is None


def test_nothing_is_archived_beyond_the_budget():
    course = awkward_course("plain", 100, 60)
    with patch.object(archive, "BUDGET_BYTES", 10_000):
        assert archive_of(course) is None
        output = replayed(Ratio(), course)
    assert_same(output, replayed(Ratio(), course))


def test_threads_share_one_set_of_examples():
    course = awkward_course("plain", 900, 60)
    courses = [replace(course, taught=slow_and_lazy(900, lag)) for lag in range(4)]
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(lambda each: replayed(Ratio(), each), courses))
    for output, each in zip(outputs, courses, strict=True):
        assert_same(output, replayed(Ratio(), afresh(each)))


def test_the_first_trials_come_at_once_and_a_cancelled_run_spoils_nothing():
    course, progress = awkward_course("plain", 900, 60), Progress()
    replay = Ratio().replay(course, Output.for_course(course), progress)
    assert next(replay) < 100
    progress.cancel()
    with pytest.raises(Cancelled):
        next(replay)
    assert_same(replayed(Ratio(), course), replayed(Ratio(), afresh(course)))


@pytest.mark.parametrize("value", [1e200, np.inf, np.nan])
def test_features_that_give_no_distance_are_refused(value):
    course = make_course([[0.0], [value]], [0, 1], [0, 0], [0, 0], [0, 1], 2)
    with pytest.raises(Refusal, match="gives no distance"):
        replayed(Ratio(), course)


def test_blas_gets_its_threads_back_when_overlapping_products_end():
    def threads():
        return [library["num_threads"] for library in threadpool_info()]

    with threadpool_limits(2, user_api="blas"):
        before, first, second = threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        with second:
            limited = threads()
            first.__exit__(None, None, None)
            assert threads() == limited
        assert threads() == before
