"""Quick, seeded versions of the study in tests/benchmarks/calibration_study.py, and the verdict's words."""

import numpy as np
import pytest

import tcmviz
from tcmviz.analysis.calibration.checks import Check
from tcmviz.analysis.calibration.file_order import check_file_order, file_order_runs
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.calibration.verdict import verdict_of
from tcmviz.analysis.counts import RunCounts
from tcmviz.engine.online import feedback_in_steps
from tcmviz.support.progress import Progress
from tests.benchmarks import calibration_study as study
from tests.experiments import trace_of
from tests.shared_files import CASES


def verdict(trial=None, delta=0.05, **options):
    trace = trace_of(**options)
    return verdict_of(CalibrationStats(RunCounts(trace)), delta, len(trace) if trial is None else trial)


@pytest.mark.parametrize("teacher", ["ideal", "lag 100, every 5th", "k²"])
def test_the_bands_hold_and_the_martingale_keeps_quiet(teacher):
    band, binomial, window, alarms = study.coverage(100, n=1500, **study.REFERENCE_TEACHERS[teacher])
    assert 0.9 <= band <= 0.99
    assert window >= 0.9
    assert alarms <= 0.03
    assert binomial == band if teacher == "ideal" else binomial < 0.75


@pytest.mark.parametrize(
    "case", ["2^k", "stops after 3", "no label", "ideal, n = 20", "`separable`, K = 30, stops after 35"]
)
def test_the_verdict_does_not_cry_wolf_at_any_playhead(case):
    flagged = study.flags(60, (0.01, 0.2, 0.95), playheads=12, **{"n": 1000, **study.HARD_CASES[case]})
    assert flagged.any(axis=2).mean(axis=0).max() <= 0.05


def test_label_intervals_allow_for_the_teacher():
    assert min(study.label_coverage(40, data="three-bands", n=1500, every=20)) >= 0.9


@pytest.mark.parametrize("broken", study.BREAKS)
def test_a_broken_assumption_is_caught(broken):
    assert study.caught(5, data="three-bands", lag=100, **study.BREAKS[broken]) == 1


def test_a_shift_after_the_last_label_is_caught_by_the_error_count():
    assert verdict(n=2000, stop_after=200, shift_labels=1000).failed == (Check.ERROR_COUNT,)


def test_the_verdict_knows_nothing_past_the_playhead():
    before, after = (verdict(trial, data="ramp", n=2000, shift_labels=1000) for trial in (999, 1200))
    assert before.reassuring
    assert not before.notes
    assert Check.MARTINGALE in after.failed
    assert after.notes[0] == "No guarantee: a concept shift begins at trial 1,000."


def test_a_neglected_label_is_named_but_is_no_failure():
    trace = trace_of(data="imbalanced")
    stats = CalibrationStats(RunCounts(trace))
    table = stats.outcomes(0.05, len(trace))
    assert (table.errors / table.trials).max() > 0.2
    found = verdict_of(stats, 0.05, len(trace))
    assert not found.flagged and not found.reassuring
    assert found.to_mend.label == "“rare” is missed on 23.6% of its trials."
    assert verdict(data="imbalanced", by_label=True, seed=1).reassuring


def test_advice_to_calibrate_by_label_states_the_price_on_this_run():
    runs = plain, cured = [trace_of(data="imbalanced", by_label=on) for on in (False, True)]
    figures = tcmviz.summary(plain, 0.05)
    (advice,) = figures["suggestions"]
    assert advice["options"] == ["--by-label"]
    expected = [each.uncertain().mean() for each in runs] + [each.sizes().mean() for each in runs]
    assert list(advice["price"].values())[2:6] == pytest.approx(expected)
    assert f"{expected[1]:.1%}" in advice["effect"]
    assert not tcmviz.summary(cured)["suggestions"]


def test_evenly_missed_labels_are_seldom_named():
    found = [verdict(data="alphabet", by_label=True, n=1000, seed=seed) for seed in range(40)]
    assert sum(bool(each.notes) for each in found) <= 3


def test_errors_above_the_band_do_not_reassure():
    found = verdict(data="iris", predictor="ratio", stop_after=30, seed=127)
    assert "22.7%" in found.finding and "above" in found.finding
    assert not found.reassuring
    runs = [verdict(data="ramp", n=500, seed=seed) for seed in range(60)]
    outside = [each for each in runs if "short of an alarm" in each.finding]
    assert outside and not any(each.reassuring for each in outside)


def verdict_on_table(**options):
    trace = trace_of(**options)
    file_order = check_file_order(trace, Progress())
    return verdict_of(CalibrationStats(RunCounts(trace)), 0.05, len(trace), file_order), file_order


@pytest.mark.parametrize("options", [{}, {"every": 10, "predictor": "ratio"}, {"n": 400}])
def test_shuffling_is_owned_up_to_and_the_files_own_order_is_tested(options):
    found, file_order = verdict_on_table(data=str(CASES / "drift.csv"), **options)
    assert 400 < file_order.alarm_row < 480
    assert "on shuffled rows" in found.finding and not found.reassuring
    assert f"at row {file_order.alarm_row}" in found.notes[0]


def test_the_check_follows_the_time_column():
    for order in ("shuffled", "file"):
        options = {"label": "actual", "model_outputs": ("p_spam",), "order": order}
        found, file_order = verdict_on_table(data=str(CASES / "unsorted-log.csv"), **options)
        assert file_order.drifts and file_order.rows_run <= 476
        assert "in the order of 'timestamp'" in str(found) and not found.reassuring


def test_the_users_predictor_finds_drift_that_the_default_one_misses():
    generator = np.random.default_rng(0)
    objects = generator.normal(size=(600, 1)) + np.outer(np.arange(600) >= 300, [1.5])
    labels = generator.integers(2, size=600)
    default, own = (
        check_file_order(tcmviz.run(objects, labels, **options), Progress())
        for options in ({}, {"measure": lambda objects, labels: objects[:, 0]})
    )
    assert not default.suspect and 300 < own.alarm_row < 350


def test_the_check_stops_at_its_alarm():
    sizes = []

    def measure(objects, labels):
        sizes.append(len(labels))
        return objects[:, 0]

    trace = tcmviz.run(np.arange(300.0), np.random.default_rng(0).integers(2, size=300), measure=measure)
    sizes.clear()
    assert check_file_order(trace, Progress()).rows_run < 50 and 0 < max(sizes) < 100


@pytest.mark.parametrize(
    "options", [{"predictor": "bayes", "score": "aps"}, {"model": "logistic", "by_label": True}]
)
def test_feedback_is_the_same_without_the_trials_own_p_values(options):
    trace = trace_of(n=500, **options)
    *_, feedback = feedback_in_steps(trace.experiment, Progress(), trace.stream)
    assert np.array_equal(feedback, trace.feedback)


def test_slow_predictors_are_checked_on_a_sample():
    objects = np.random.default_rng(0).random((60_000, 2))
    experiment = tcmviz.make_experiment(objects, objects[:, 0] > 0.5, model="forest")
    assert [each.length for each in file_order_runs(experiment)] == [10_000, 15_000]


def test_restarting_on_shuffled_rows_is_called_idle(capsys):
    for options, idle in (({}, True), ({"order": "file"}, False), ({"shift_labels": 50}, False)):
        tcmviz.make_experiment("iris", restart=True, **options)
        assert ("Restarting can do nothing" in capsys.readouterr().err) == idle


def test_a_file_sorted_by_label_is_called_so():
    assert "sorted by label" in verdict_on_table(data="iris")[0].notes[0]
    assert not verdict_on_table(data=str(CASES / "survey.csv"))[1].suspect


def test_too_few_errors_are_expected_of_the_deterministic_tcm():
    found = verdict(data="discrete", k=1, deterministic=True)
    assert found.reassuring
    assert "fewer than δ·n, as expected" in found.finding
    assert "deterministic" in found.notes[0]


def test_a_teacher_outside_theorem_1_is_mentioned():
    found = verdict(sparse="2^k")
    assert found.finding.startswith("Too few labels to tell")
    assert not found.reassuring
    assert "12 feedback p-values" in found.checked
    assert "No promise on one run's error rate" in found.notes[0]


def test_a_known_break_that_no_check_notices_is_not_called_safe():
    found = verdict(1001, n=2000, shift_objects=1000)
    assert not found.flagged
    assert not found.reassuring
    assert found.notes[0].startswith("No guarantee")


def test_a_slow_and_lazy_teacher_ends_up_as_certain_as_the_ideal_one():
    early, late = (
        study.late_uncertainty(3, data="three-bands", n=n, lag=100, every=5)
        - study.late_uncertainty(3, data="three-bands", n=n)
        for n in (500, 40_000)
    )
    assert abs(late) < 0.04 < early


def test_the_spread_shrinks_for_squares_and_not_for_powers_of_two():
    shrinkage = {
        formula: study.spread(30, n=30_000, sparse=formula) / study.spread(30, n=1000, sparse=formula)
        for formula in ("k^2", "2^k")
    }
    assert shrinkage["k^2"] < 0.6 < 0.7 < shrinkage["2^k"]


@pytest.mark.usefixtures("usps_at_hand")
def test_usps_in_file_order_fails_every_check():
    stats = CalibrationStats(RunCounts(trace_of(data="usps", order="file")))
    assert stats.feedback.peaks[-1] > 15
    assert set(verdict_of(stats, 0.05, 9298).failed) == set(Check)


@pytest.mark.usefixtures("usps_at_hand")
def test_calibrating_each_label_cures_digit_8_at_a_price():
    ordinary, by_label = (trace_of(data="usps", by_label=on) for on in (False, True))
    missed = [each.errors()[each.labels == 8].mean() for each in (ordinary, by_label)]
    assert missed == pytest.approx([0.11, 0.05], abs=0.02)
    assert by_label.uncertain().sum() > ordinary.uncertain().sum()


def test_calibrating_by_label_survives_sorting():
    found = [verdict(n=900, order="sorted", by_label=True, seed=seed) for seed in range(20)]
    assert sum(each.flagged for each in found) <= 2
    assert not any(each.reassuring for each in found)  # Nothing is green while the assumption is broken.
