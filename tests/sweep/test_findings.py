"""What sweeps show, and how it is put in words. tests/benchmarks/tuning_study.py has the larger versions."""

from itertools import product

import numpy as np
import pytest

from tcmviz.predictors.schedules import PRESETS, Schedule
from tcmviz.sweep.advice import caveats, recommendation
from tcmviz.sweep.criteria import EMPTY, ERROR, UNCERTAIN
from tcmviz.sweep.results import map_by_delta, map_by_trial
from tcmviz.sweep.study import sweep
from tcmviz.theory.growth import on_speed, on_universality, staircase
from tests.benchmarks.tuning_study import WAVE_REFERENCE, bayes_gap, gaps_by_length
from tests.experiments import experiment, trace_of


@pytest.fixture(scope="module")
def wave():
    return sweep(experiment(data="wave"), k_values=WAVE_REFERENCE, seeds=8, significances=(0.05, 0.4))


def test_the_wave_table(wave):
    result = wave.at(0.05)
    np.testing.assert_allclose(result.estimate(UNCERTAIN).mean, list(WAVE_REFERENCE.values()), atol=0.03)
    np.testing.assert_allclose(result.estimate(ERROR).mean, 0.05, atol=0.005)
    assert result.best.value in ("30", "100")


def test_empty_regions_never_outrank_uncertain_ones():
    study = sweep(experiment(data="wine"), seeds=5, significances=(0.01, 0.05, 0.1, 0.2, 0.4))
    for delta, criterion in product(study.levels, ("auto", "empty")):
        result = study.at(delta, criterion)
        uncertain = result.estimate(UNCERTAIN).mean
        assert uncertain[[result.ranking.best]].max() <= uncertain.min() + 0.01
    assert study.at(0.01).criterion is UNCERTAIN and study.at(0.01).best.value != "1"
    found = map_by_delta(study.at(0.01))
    assert found.best.tolist() == [study.at(level).ranking.best for level in study.levels]


def test_the_worst_label_is_pooled_over_the_seeds():
    result = sweep(experiment(data="imbalanced", n=800), k_values=[1, 20], seeds=3).at(0.05)
    for k, (name, rate) in zip((1, 20), result.whole_runs.worst_labels, strict=True):
        runs = [trace_of(data="imbalanced", n=800, k=k, seed=seed) for seed in range(3)]
        assert (name, rate) == (
            "rare",
            np.concatenate([run.errors()[run.labels == 1] for run in runs]).mean(),
        )
    assert "misses “rare”" in caveats(result)[0]


def test_once_uncertainty_is_gone_the_most_empty_regions_win(wave):
    result = wave.at(0.4)
    assert result.criterion is EMPTY
    assert result.ranking.best == result.estimate(EMPTY).mean.argmax()
    assert (result.gaps.mean[:, -1] > 0).all() and (result.gaps.low <= result.gaps.high).all()
    assert [column.criterion for column in map_by_delta(result).columns] == [UNCERTAIN, EMPTY]


def test_the_best_k_grows_with_n(wave):
    best = map_by_trial(wave.at(0.05)).best
    assert best[2] < best[-1] == wave.at(0.05).ranking.best


def test_the_bayes_tcm_reaches_the_success_curve():
    assert abs(bayes_gap("wave", 100_000, seeds=1).mean[0, -1]) < 0.02


@pytest.mark.parametrize(("data", "length", "seeds"), [("wave", 100_000, 2), ("moons", 5_000, 2)])
def test_the_default_schedules_gap_shrinks_and_a_single_neighbours_does_not(data, length, seeds):
    single, default = gaps_by_length(data, (1_000, length), seeds).mean
    assert default[1] < 0.8 * default[0]
    assert single[1] > max(0.8 * single[0], 3 * default[1])


def test_intervals_of_the_error_rate_allow_for_a_lazy_teacher():
    errors = sweep(experiment(n=2000, every=50), k_values=[3], seeds=40).at(0.05).estimate(ERROR)
    assert errors.low[0] < 0.05 < errors.high[0]
    assert errors.high[0] - errors.mean[0] > 3 * 1.96 * np.sqrt(0.05 * 0.95 / (2000 * 40))


@pytest.mark.parametrize(
    ("options", "arguments", "words"),
    [
        ({"n": 600}, {"k_values": [1, 20]}, "largest K tried"),
        ({"n": 600}, {"k_values": [20, 500]}, "Not universal: K does not grow"),
        ({"n": 600}, {"k_values": [1, 500], "k_powers": [0.55]}, "Not proved universal"),
        ({"n": 600}, {"seeds": 1}, "One seed cannot tell"),
        ({"data": "iris"}, {}, "reshuffles of the same rows"),
        ({"data": "iris"}, {"k_values": [10, 149]}, "On these rows, paired differences"),
        ({"data": "iris", "order": "file"}, {}, "not the rows"),
        ({"n": 200, "shift_labels": 100}, {}, "No guarantee"),
        ({"n": 200, "stop_after": 20}, {}, "can stray far"),
    ],
)
def test_the_advice_owns_up_to_its_limits(options, arguments, words):
    result = sweep(experiment(**options), **{"seeds": 5, **arguments}).at()
    assert words in " ".join([recommendation(result), *caveats(result)])


@pytest.mark.parametrize("schedule", [*PRESETS.values(), Schedule.constant(7), Schedule(1, 1)])
def test_the_staircase_has_the_schedules_epochs(schedule):
    sizes, ks, epochs = staircase(schedule, 3000)
    table = schedule.table(3000)
    assert sizes[-1] == 3000 and (ks == table[sizes]).all()
    assert sizes[1:epochs].tolist() == (np.flatnonzero(np.diff(table)) + 1)[:119].tolist()


def test_statements_on_the_presets():
    runs = [experiment(k_growth=(each.scale, each.power, each.log_power)) for each in PRESETS.values()]
    verdicts = [(on_universality(each).holds, on_speed(each).holds) for each in runs]
    assert verdicts == [(True, False), (True, False), (True, False), (True, True), (False, False)]
