"""The adaptive level: its definition, its bound, and that every count and table follows it."""

import csv

import numpy as np
import pytest

import tcmviz
from tcmviz.analysis.calibration.fan import error_grid, fan_of
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.counts import LEVELS, RunCounts
from tcmviz.engine.adaptive import AdaptiveLevel
from tcmviz.errors import Refusal
from tcmviz.formats.export.tables import write_trials
from tcmviz.options.building import build_experiment
from tcmviz.options.recovering import options_of
from tcmviz.support.progress import Progress
from tcmviz.sweep.criteria import EMPTY, ERROR, SIZE, UNCERTAIN
from tcmviz.sweep.plan import plan_for_k, plan_for_predictors
from tcmviz.sweep.study import score_seed
from tcmviz.teachers.timetable import NEVER, Timetable


def by_definition(true_p, learned_at, delta, step):
    levels = [delta]
    for trial in range(len(true_p)):
        arriving = np.flatnonzero(learned_at == trial)
        levels.append(levels[-1] + sum(step * (delta - (true_p[i] <= levels[i])) for i in arriving))
    return np.array(levels)


def any_timetable(random, n):
    """Labels that come at once, late, out of order, in batches or never."""
    trials, most = np.arange(n), random.integers(1, 60)
    learned_at = [
        trials,
        trials + most,
        trials + random.integers(0, most, n),
        trials // most * most + most - 1,
    ]
    return np.where(random.random(n) < random.choice([1, 1, 0.4]), learned_at[random.integers(4)], NEVER)


def hostile_p_values(random, n):
    spells = (np.arange(n) // random.integers(1, n)) % 2
    return [np.zeros(n), np.ones(n), spells * 1.0, 1.0 - spells, random.random(n) ** 8][random.integers(5)]


@pytest.fixture(scope="module")
def shifted():
    return tcmviz.run("three-bands", n=1200, shift_labels=500, lag=7, adapt_step=0.02)


def test_the_levels_are_those_of_the_definition():
    random = np.random.default_rng(0)
    for _ in range(40):
        true_p, learned_at = random.random(200) ** 2, any_timetable(random, 200)
        delta, step = random.uniform(0.01, 0.99), random.uniform(0.001, 0.3)
        levels = AdaptiveLevel(true_p, Timetable(learned_at), step).levels(delta)
        np.testing.assert_allclose(levels, by_definition(true_p, learned_at, delta, step), atol=1e-12)


def test_the_bound_holds_at_every_trial_on_hostile_p_values_and_is_nearly_reached():
    random, closest, trials = np.random.default_rng(1), 0, np.arange(1, 1501)
    for _ in range(400):
        true_p, learned_at = hostile_p_values(random, 1500), any_timetable(random, 1500)
        delta, step = random.choice([0.01, 0.1, 0.5, 0.9]), random.choice([0.002, 0.005, 0.05, 1])
        adaptive = AdaptiveLevel(true_p, Timetable(learned_at), step)
        levels, (lowest, highest) = adaptive.levels(delta), adaptive.limits()
        known, errors = (
            np.bincount(np.minimum(learned_at, 1500), counted, 1501)[:-1].cumsum()
            for counted in (None, true_p <= levels[:-1])
        )
        shares_of_bound = (
            np.abs(errors - delta * known) / np.maximum(known, 1) / adaptive.bound(delta, trials)
        )
        assert shares_of_bound.max() <= 1 + 1e-9
        assert lowest <= levels.min() <= levels.max() <= highest
        np.testing.assert_array_equal(adaptive.errors(delta, trials), errors)
        closest = max(closest, shares_of_bound.max())
    assert closest > 0.95


@pytest.mark.parametrize(("lag", "step"), [(0, 0.005), (100, 0.005), (250, 0.002)])
def test_the_usual_step_shrinks_for_a_very_late_teacher(lag, step):
    assert AdaptiveLevel(np.ones(600), Timetable(np.arange(600) + lag)).step == step


def test_regions_follow_the_level_and_the_p_values_stay(shifted):
    fixed = tcmviz.run(shifted.experiment, adapt=False)
    np.testing.assert_array_equal(fixed.p_values, shifted.p_values)
    np.testing.assert_array_equal(fixed.levels(0.1), np.full(1200, 0.1))
    np.testing.assert_array_equal(fixed.adapted(step=0.02).levels(0.1), shifted.levels(0.1))
    inside = shifted.p_values > shifted.levels(0.1)[:, None]
    np.testing.assert_array_equal(shifted.sizes(0.1), inside.sum(axis=1))
    np.testing.assert_array_equal(shifted.errors(0.1), ~inside[np.arange(1200), shifted.labels])
    np.testing.assert_array_equal(shifted.uncertain(0.1), inside.sum(axis=1) > 1)
    np.testing.assert_array_equal(shifted.empty(0.1), ~inside.any(axis=1))
    assert fixed.errors(0.1).mean() > 0.15
    assert shifted.errors(0.1).mean() == pytest.approx(0.1, abs=0.01)
    lowest = int(shifted.levels(0.1).argmin())
    assert shifted.levels(0.1)[lowest] < 0
    assert shifted.region(lowest + 1, 0.1) == shifted.label_names


def test_the_table_of_trials_can_be_checked_against_its_own_level_column(shifted, tmp_path):
    write_trials(shifted, 0.1, tmp_path / "trials.csv", Progress())
    rows = list(csv.DictReader((tmp_path / "trials.csv").read_text().splitlines()))
    assert [float(row["level"]) for row in rows] == shifted.levels(0.1).tolist()
    for row in rows:
        held = [name for name in "ABC" if float(row[f"p_{name}"]) > float(row["level"])]
        assert (row["region"], row["error"]) == (
            "{" + ", ".join(held) + "}",
            str(int(row["label"] not in held)),
        )


@pytest.mark.filterwarnings("ignore:The known rows seem to drift")
def test_new_objects_get_the_last_level():
    trace = tcmviz.run("three-bands", n=600, shift_labels=500, adapt=True)
    predictions, last = tcmviz.predict(trace, np.linspace(0.05, 0.95, 40)[:, None]), trace.last_level(0.2)
    assert predictions.level(0.2) == last < 0.1
    assert [len(each) for each in predictions.regions(0.2)] == (predictions.p_values > last).sum(1).tolist()


def test_the_options_are_saved_recovered_and_checked(shifted, tmp_path):
    tcmviz.save(shifted, tmp_path / "adaptive.json")
    assert tcmviz.load(tmp_path / "adaptive.json") == shifted.experiment
    assert build_experiment(options_of(shifted.experiment)) == shifted.experiment
    assert "adapt" not in options_of(shifted.experiment.at_fixed_level())
    for mistaken in ({"adapt_step": 0}, {"adapt_step": 2}, {"adapt_step": 0.01, "adapt": False}):
        with pytest.raises(Refusal, match="step"):
            tcmviz.make_experiment("ramp", **mistaken)


def test_curves_over_every_delta_follow_the_level(shifted):
    stats = CalibrationStats(RunCounts(shifted))
    shares, forced, grid = stats.run_counts.shares(900), stats.forced.error_shares(900), error_grid(shifted)
    for place in (20, 100, 300):
        delta = LEVELS[place]
        for kind in ("errors", "uncertain", "empty"):
            assert getattr(shares, kind)[place] == pytest.approx(getattr(shifted, kind)(delta)[:900].mean())
        excused = shifted.uncertain(delta) | (shifted.empty(delta) & (stats.forced.guesses == shifted.labels))
        assert forced[place] == pytest.approx((shifted.errors(delta) & ~excused)[:900].mean())
    fan = fan_of((grid,), 1200, 0.1)
    np.testing.assert_array_equal(fan.errors[0], shifted.errors(0.1).cumsum()[fan.trials - 1])


@pytest.mark.parametrize("options", [{"lag": 7}, {"restart": True}, {"ask": "uncertain"}])
def test_a_sweep_counts_what_single_runs_do(options):
    experiment = tcmviz.make_experiment("three-bands", n=500, shift_labels=250, adapt_step=0.02, **options)
    plan = plan_for_k(experiment, k_values=[3, 9])
    scores, _ = score_seed(plan, np.array([0.05, 0.4]), 0, Progress())
    for setting, means, misses in zip(plan.settings, scores.means, scores.misses, strict=True):
        trace = tcmviz.run(setting.experiment)
        for column, delta in enumerate([0.05, 0.4]):
            counted = {ERROR: trace.errors, UNCERTAIN: trace.uncertain, EMPTY: trace.empty, SIZE: trace.sizes}
            for criterion, flags in counted.items():
                assert means[criterion.position, -1, column] == pytest.approx(flags(delta).mean())
            assert misses[:, column].tolist() == np.bincount(trace.labels, trace.errors(delta)).tolist()


def test_a_comparison_cuts_its_held_out_examples_at_the_last_level():
    experiment = tcmviz.make_experiment("iris", predictor="ratio", adapt_step=0.1)
    plan, levels = plan_for_predictors(experiment, [experiment.predictor]), np.array([0.23])
    (setting,), start = plan.settings, experiment.length - plan.held_out
    last = tcmviz.run(setting.experiment).levels(0.23)[start]
    fixed = plan_for_predictors(experiment.at_fixed_level(), [experiment.predictor])
    _, adaptive_scores = score_seed(plan, levels, 0, Progress())
    _, fixed_scores = score_seed(fixed, np.array([last]), 0, Progress())
    assert abs(last - 0.23) > 0.03
    np.testing.assert_allclose(adaptive_scores.means, fixed_scores.means)
