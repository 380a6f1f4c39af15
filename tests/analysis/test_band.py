import numpy as np
import pytest
from scipy import stats

from tcmviz.analysis.band import BandTable, error_band, variance_inflation
from tcmviz.teachers.habit import RunFacts
from tcmviz.teachers.teacher import IDEAL
from tests.experiments import experiment

TEACHERS = [
    {"lag": 9},
    {"every": 4},
    {"lag_random": 12, "probability": 0.5},
    {"sparse": "k^2"},
    {"stop_after": 0},
]


def timetable_of(count, **options):
    return experiment(**options).teacher.timetable(RunFacts(count, 0))


@pytest.mark.parametrize("delta", [1e-4, 0.01, 0.05, 0.5, 0.97, 0.9999])
def test_the_ideal_teachers_band_is_the_exact_binomial(delta):
    trials = np.unique(np.geomspace(1, 2_000_000, 300).astype(int))
    band = BandTable(IDEAL.timetable(RunFacts(10, 0))).limits(delta, trials)
    assert np.array_equal(band, stats.binom.interval(0.95, trials, delta))


@pytest.mark.parametrize("options", TEACHERS)
def test_the_variance_is_the_formula_read_literally(options):
    timetable, rarity = timetable_of(80, **options), 0.1
    known = [int((timetable.learned_at < j).sum()) for j in range(80)]
    weight = [rarity * m / (1 + rarity * m) for m in known]
    shared = [sum(weight[i] for i in range(j) if timetable.learned_at[i] >= j) for j in range(80)]
    expected = [1 + 2 * sum(shared[j] / (known[j] + 2) for j in range(n)) / n for n in range(1, 81)]
    assert variance_inflation(timetable, 0.9) == pytest.approx(expected)


@pytest.mark.parametrize("options", TEACHERS)
def test_the_drawn_band_is_the_reported_one(options):
    timetable = timetable_of(30_000, **options)
    table = BandTable(timetable)
    for delta in (0.003, 0.05, 0.7):
        for trials in (1, 77, 12_345, 30_000):
            low, high = error_band(timetable, delta, trials)
            assert table.limits(delta, trials) == pytest.approx((low, high), abs=1 + 0.005 * (high - low))
