import numpy as np
import pytest
from scipy import stats

from tcmviz.sweep.statistics import mean_over_seeds, rank


def ranked(losses):
    losses = np.array(losses, dtype=float)
    return rank(losses, np.zeros_like(losses), np.full(losses.shape[1], True), resolution=0.01)


def test_the_interval_is_students():
    values = np.random.default_rng(0).random((7, 3))
    estimate = mean_over_seeds(values)
    np.testing.assert_allclose(
        [estimate.low, estimate.high], stats.ttest_1samp(values, 0).confidence_interval()
    )


def test_pairing_finds_a_difference_that_overlapping_intervals_hide():
    random = np.random.default_rng(0)
    losses = random.normal(0.5, 0.05, (20, 1)) + random.normal([0.01, 0, 0.0001], 0.002, (20, 3))
    estimate, ranking = mean_over_seeds(losses), ranked(losses)
    assert estimate.low[0] < estimate.high[1]
    assert {ranking.best, *ranking.rivals} == {1, 2}


def test_equally_good_settings_are_seldom_told_apart_although_the_best_is_picked_afterwards():
    studies = np.random.default_rng(0).normal(size=(600, 20, 10))
    assert np.mean([len(ranked(losses).rivals) < 9 for losses in studies]) <= 0.05


def test_one_seed_has_no_interval_and_tells_nothing_apart():
    ranking = ranked([[0.9, 0.1, 0.5]])
    assert (ranking.best, ranking.rivals) == (1, [0, 2])
    assert np.isnan(mean_over_seeds(np.ones((1, 2))).low).all()


def test_ties_are_broken_but_not_told_apart():
    ranking = rank(np.zeros((5, 3)), np.tile([0.3, 0.1, 0.2], (5, 1)), np.full(3, True), 0.01)
    assert (ranking.best, ranking.rivals) == (1, [0, 2])
    assert ranking.identical.all()


def test_a_setting_that_may_not_win_is_told_apart_only_if_it_is_clearly_more_uncertain():
    uncertain = np.array([[0, 0.06, 0.3], [0.01, 0, 0.31], [0, 0.01, 0.29], [0, 0, 0.3]])
    assert rank(np.zeros((4, 3)), uncertain, np.array([True, False, False]), 0.01).rivals == [1]


@pytest.mark.parametrize(("seeds", "rivals"), [(2, [1]), (20, [])])
def test_the_same_small_difference_twice_is_not_certainty(seeds, rivals):
    assert ranked([[0.2, 0.21]] * seeds).rivals == rivals
