"""Each statistic against a literal reading of its definition."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
from scipy.stats import binomtest

from tcmviz.analysis.band import rate_interval, variance_inflation
from tcmviz.analysis.calibration.checks import (
    CONCENTRATIONS,
    LOG_ODDS_SHIFTS,
    capital_text,
    histogram_evidence,
    rate_evidence,
)
from tcmviz.analysis.calibration.fan import KEPT_LEVELS, error_grid, fan_of
from tcmviz.analysis.calibration.feedback import BINS, GAPS
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.counts import LEVELS, RunCounts
from tcmviz.analysis.summary import summary_of
from tcmviz.engine.jumper import Jumper
from tcmviz.support.progress import Progress
from tests.benchmarks import calibration_study as study
from tests.brute_force import jumper_path
from tests.experiments import trace_of


@pytest.fixture(scope="module")
def stats():
    return CalibrationStats(RunCounts(trace_of(n=600, lag_random=30, every=2)))


@pytest.mark.parametrize("skew", [1, 0.3, 4])
def test_the_martingale_is_the_composite_jumper_with_tail_bets_however_it_is_fed(skew):
    p_values, jumper = np.random.default_rng(0).random(700) ** skew, Jumper()
    logs = np.concatenate([jumper.play(part) for part in np.split(p_values, [0, 1, 90])])
    np.testing.assert_allclose(10**logs, jumper_path(p_values)[1:], rtol=1e-9)


def test_the_martingale_outgrows_floating_point():
    assert Jumper().play(np.zeros(10_000))[-1] == pytest.approx(10_000 * math.log10(2.5), rel=1e-3)


def test_the_martingale_finds_a_doubled_error_rate():
    assert study.alarms_after_a_change(200, 0.05) <= 0.02
    assert study.alarms_after_a_change(200, 0.1) >= 0.85


def test_the_martingale_is_fed_only_feedback(stats):
    trace, feedback = stats.trace, stats.feedback
    for trial in (0, 1, 77, 600):
        learned = trace.feedback[trace.timetable.feedback_trials < trial]
        path = np.log10(jumper_path(learned))
        assert feedback.martingale[feedback.learned(trial)] == pytest.approx(path[-1])
        assert feedback.peaks[feedback.learned(trial)] == pytest.approx(path.max())
    assert summary_of(trace, [0.05], Progress())["log10_martingale_max"] == pytest.approx(path.max())


def test_the_alarm_is_at_the_first_trial_that_reaches_100():
    trace = trace_of(n=600, shift_labels=300, lag=7)
    taught = trace.timetable.feedback_trials
    first = np.argmax(jumper_path(trace.feedback)[1:] >= 100)
    assert CalibrationStats(RunCounts(trace)).feedback.first_reached() == taught[first] + 1 > 300


@pytest.mark.parametrize("delta", [1e-4, 0.05, 0.9999])
def test_the_bet_on_a_rate_is_a_fair_mixture_of_likelihood_ratios(delta):
    odds = delta / (1 - delta) * np.exp([*LOG_ODDS_SHIFTS, *-LOG_ODDS_SHIFTS])
    rates, errors = odds / (1 + odds), np.arange(13)
    literal = [np.mean((rates / delta) ** k * ((1 - rates) / (1 - delta)) ** (12 - k)) for k in errors]
    np.testing.assert_allclose(10 ** rate_evidence(errors, 12, delta), literal, rtol=1e-6)
    chances = [math.comb(12, k) * delta**k * (1 - delta) ** (12 - k) for k in errors]
    for one_sided in (False, True):
        capital = 10 ** rate_evidence(errors, 12, delta, too_many_only=one_sided)
        assert np.dot(chances, capital) == pytest.approx(1)


def test_the_bet_on_a_histogram_is_a_fair_mixture_of_running_forecasts():
    def literal(bins, concentration):
        forecasts = (
            (bins[:i].count(each) + concentration) / (i + 3 * concentration) for i, each in enumerate(bins)
        )
        return math.prod(3 * forecast for forecast in forecasts)

    sequences = list(itertools.product(range(3), repeat=5))
    capital = 10 ** histogram_evidence(np.array([np.bincount(each, minlength=3) for each in sequences]))
    np.testing.assert_allclose(capital, [np.mean([literal(s, c) for c in CONCENTRATIONS]) for s in sequences])
    assert capital.mean() == pytest.approx(1)


@pytest.mark.parametrize(
    ("capital", "text"),
    [(0.001, "under 0.01"), (0.314, "0.31"), (99.9, "99"), (1234.5, "1,234"), (10**20.7, "5×10^20")],
)
def test_capital_in_words_never_rounds_up_to_the_alarm(capital, text):
    assert capital_text(math.log10(capital)) == text


@pytest.mark.parametrize("learned", [0, 1, 5, 250])
def test_histogram_and_repeats_count_the_feedback_so_far(stats, learned):
    p_values = stats.feedback.p_values[:learned]
    assert stats.feedback.histogram.upto(learned).tolist() == np.histogram(p_values, BINS, (0, 1))[0].tolist()
    for gap in GAPS.tolist():
        later = [p_values[i + gap] <= 0.3 for i in range(learned - gap) if p_values[i] <= 0.3]
        assert stats.repeats(0.3).upto(learned, gap) == (sum(later), len(later))


def test_the_windows_variance_sums_over_its_own_pairs(stats):
    timetable, start, stop = stats.trace.timetable, 200, 290
    weight = 0.05 * timetable.known / (1 + 0.05 * timetable.known)
    pairs = itertools.combinations(range(start, stop), 2)
    shared = sum(weight[i] / (timetable.known[j] + 2) for i, j in pairs if timetable.learned_at[i] >= j)
    inflation = variance_inflation(timetable, 0.05, start, stop)[-1]
    assert inflation == pytest.approx(1 + 2 * shared / (stop - start))


def test_window_rates(stats):
    ends, errors = np.array([1, 49, 50, 51, 600]), stats.trace.errors(0.2)
    expected = [errors[:end][-50:].mean() for end in ends]
    assert stats.run_counts.counts(0.2).errors.recent_rates(ends, 50) == pytest.approx(expected)


def test_an_interval_is_wilsons_on_fewer_trials():
    low, high = rate_interval(np.array([12, 0, 0]), np.array([200, 40, 0]), 4)
    for index, (errors, trials) in enumerate([(3, 50), (0, 10)]):
        wilson = binomtest(errors, trials).proportion_ci(method="wilson")
        assert (low[index], high[index]) == pytest.approx(wilson, abs=1e-4)
    assert np.isnan([low[2], high[2]]).all()


@pytest.mark.parametrize("data", ["three-bands", "alphabet"])
@pytest.mark.parametrize("delta", [0.02, 0.2, 0.7])
def test_the_table_sorts_each_region(data, delta):
    trace = trace_of(data=data, n=400)
    table, names = CalibrationStats(RunCounts(trace)).outcomes(delta, 350), trace.label_names
    expected = np.zeros_like(table.counts)
    for trial, label in enumerate(trace.labels[:350], start=1):
        region = trace.region(trial, delta)
        missed = names[label] not in region
        if len(region) == 1:
            expected[label, names.index(region[0]) if data == "three-bands" else int(missed)] += 1
        else:
            expected[label, -3 + missed if region else -1] += 1
    assert table.counts.tolist() == expected.tolist()
    for counts, flags in ((table.errors, trace.errors), (table.uncertain, trace.uncertain)):
        assert counts.tolist() == np.bincount(trace.labels[:350], flags(delta)[:350], len(names)).tolist()


@pytest.mark.parametrize("position", [20, 90, 250, 390])
def test_forced_choice_follows_the_remark(stats, position):
    trace, delta, wrong = stats.trace, float(LEVELS[position]), []
    for trial, (label, guess) in enumerate(zip(trace.labels, stats.forced.guesses, strict=True), start=1):
        region = trace.region(trial, delta) or (trace.label_names[guess],)
        answer = trace.label_names if len(region) > 1 else region
        wrong.append(trace.label_names[label] not in answer)
    assert stats.forced.errors(delta).tolist() == wrong
    assert stats.forced.error_shares(500)[position] == pytest.approx(np.mean(wrong[:500]))
    assert all(160 < count < 240 for count in Counter(stats.forced.guesses.tolist()).values())


@pytest.mark.parametrize(
    ("data", "shape"),
    [("ramp", (12,)), ("discrete", (6,)), ("moons", (6, 6))],
)
def test_each_trial_counts_in_the_part_that_holds_its_object(data, shape):
    trace = trace_of(data=data, n=300)
    stats = CalibrationStats(RunCounts(trace))
    parts = stats.parts()
    errors, trials = stats.errors_by_part(parts, 0.2, 250)
    objects = trace.stream.objects[:250]
    edges = [[-np.inf, *each[1:-1], np.inf] for each in parts.edges]
    assert parts.shape == shape
    assert trials.tolist() == np.histogramdd(objects, edges)[0].tolist()
    assert errors.tolist() == np.histogramdd(objects[trace.errors(0.2)[:250]], edges)[0].tolist()


@pytest.mark.parametrize(
    ("asked", "kept"), [(0.05, 0.05), (0.0001, 0.0001), (0.9999, 0.9999), (0.0512, 0.051)]
)
def test_a_fan_holds_exact_counts_at_the_nearest_kept_level(stats, asked, kept):
    fan = fan_of((error_grid(stats.trace),), 600, asked)
    assert fan.delta == kept in KEPT_LEVELS
    assert fan.trials[-1] == 600
    assert fan.errors[0].tolist() == np.cumsum(stats.trace.errors(kept))[fan.trials - 1].tolist()
