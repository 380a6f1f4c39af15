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
from tcmviz.predictors.measure import Categories, Output, Probes
from tcmviz.predictors.pairs import bounds_cache
from tcmviz.predictors.pairs.bounds import DistanceBounds, distance_bounds_for
from tcmviz.predictors.pairs.learner import candidates_near
from tcmviz.predictors.pairs.open_ended import RatioTCM
from tcmviz.predictors.pairs.ratio import RatioMeasure
from tcmviz.predictors.pairs.shortlist import squared_distances
from tcmviz.support.blas import one_blas_thread
from tcmviz.support.progress import Progress
from tests.predictors.contract import (
    make_input,
    output_of,
    played,
    random_input,
    slow_and_lazy,
)
from tests.predictors.pairs_inputs import AWKWARD_OBJECTS, afresh, assert_same, awkward_input


def all_squares(objects):
    return np.array([squared_distances(objects, np.arange(len(objects)), x) for x in objects])


def bounds_cache_of(inputs):
    data = inputs.examples
    return bounds_cache.bounds_cache_for(data, distance_bounds_for(data, Progress()), data.label_count)


@pytest.mark.parametrize("kind", AWKWARD_OBJECTS)
@pytest.mark.parametrize("features", [1, 5, 3_000])
def test_bounds_lie_below_the_truth_and_within_their_slack(kind, features):
    objects = awkward_input(kind, 30, features).examples.objects
    bounder, everyone = DistanceBounds(objects, Progress()), slice(None)
    bounds = (bounder.query_vectors_at(everyone) @ bounder.vectors.T).astype(float)
    truth = all_squares(objects) * bounder.scale**2
    assert np.all(bounds <= truth)
    assert np.all(truth <= 1.005 * (bounds + bounder.slack_at(everyone)[:, np.newaxis]))


def test_equal_distances_stay_equal_wherever_the_differences_lie():
    objects = awkward_input("one-hot", 41, 22).examples.objects
    squares, differences = all_squares(objects), (objects[:, np.newaxis] != objects).sum(axis=2)
    assert_array_equal(squares, squares.T)
    assert not squares.diagonal().any()
    assert len(np.unique(squares)) == len(np.unique(differences))


@pytest.mark.parametrize("kind", ["plain", "huge offset", "mixed scales", "vast"])
def test_screening_leaves_few_candidates(kind):
    data = awkward_input(kind, 2_000, 8).examples
    candidates, _ = candidates_near(data, np.arange(1_999), 3, 1_999, 1)
    assert 3 <= len(candidates) < 40


def test_a_probe_too_far_off_for_single_precision():
    data, probe = awkward_input("plain", 80, 2).examples, np.array([[1e60, -3.0]])
    tcm = RatioTCM(range(3))
    for x, label in zip(data.objects, data.labels, strict=True):
        tcm.learn_one(x, label)
    bag = RatioMeasure().bag(data, np.arange(80), Categories.of(data), Progress())
    assert bag.p_values(Probes.alike(probe, 0.5, 0.3), Progress())[0].tolist() == [
        *tcm.predict_one(probe[0], 0.3).values()
    ]


def test_a_change_of_teacher_multiplies_nothing():
    inputs = awkward_input("plain", 300, 60)
    output_of(RatioMeasure(), inputs)
    slow = replace(inputs, learned_at=slow_and_lazy(300, 20, 2))
    with patch.object(np, "matmul", side_effect=AssertionError):
        output = output_of(RatioMeasure(), slow)
    assert_same(output, output_of(RatioMeasure(), afresh(slow)))


def test_a_bounds_cache_is_kept_only_while_its_examples_live():
    inputs = random_input(1, 40, features=48)
    later = weakref.ref(bounds_cache_of(inputs))
    assert later() is bounds_cache_of(inputs)
    del inputs
    gc.collect()
    assert later() is None


def test_nothing_is_archived_beyond_the_budget():
    inputs = awkward_input("plain", 100, 60)
    with patch.object(bounds_cache, "BUDGET_BYTES", 10_000):
        assert bounds_cache_of(inputs) is None
        output = output_of(RatioMeasure(), inputs)
    assert_same(output, output_of(RatioMeasure(), inputs))


def test_threads_share_one_set_of_examples():
    inputs = awkward_input("plain", 900, 60)
    run_inputs = [replace(inputs, learned_at=slow_and_lazy(900, lag)) for lag in range(4)]
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(lambda each: output_of(RatioMeasure(), each), run_inputs))
    for output, each in zip(outputs, run_inputs, strict=True):
        assert_same(output, output_of(RatioMeasure(), afresh(each)))


def test_the_first_trials_come_at_once_and_a_cancelled_run_spoils_nothing():
    inputs, progress = awkward_input("plain", 900, 60), Progress()
    output = Output.for_examples(inputs.examples)
    run = played(RatioMeasure().learner(inputs.run_input, output, progress), output, inputs, progress)
    assert next(run) < 100
    progress.cancel()
    with pytest.raises(Cancelled):
        next(run)
    assert_same(output_of(RatioMeasure(), inputs), output_of(RatioMeasure(), afresh(inputs)))


@pytest.mark.parametrize("value", [1e200, np.inf, np.nan])
def test_features_that_give_no_distance_are_refused(value):
    inputs = make_input([[0.0], [value]], [0, 1], [0, 0], [0, 0], [0, 1], 2)
    with pytest.raises(Refusal, match="gives no distance"):
        output_of(RatioMeasure(), inputs)


def test_blas_gets_its_threads_back_when_overlapping_products_end():
    def threads():
        return [library["num_threads"] for library in threadpool_info()]

    with threadpool_limits(2, user_api="blas"):
        before, first, inputs = threads(), one_blas_thread(), one_blas_thread()
        first.__enter__()
        with inputs:
            limited = threads()
            first.__exit__(None, None, None)
            assert threads() == limited
        assert threads() == before
