import csv

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tcmviz.analysis.calibration.feedback import Feedback
from tcmviz.engine.explain import bag_at, explain, neighbours_at
from tcmviz.formats.export.tables import write_trials
from tcmviz.support.progress import Progress
from tcmviz.sweep.criteria import UNCERTAIN
from tcmviz.sweep.study import sweep
from tests import brute_force
from tests.experiments import trace_of
from tests.predictors.contract import case_of

SHIFTED = {"data": "three-bands", "n": 3000, "shift_labels": 1500}


@pytest.mark.parametrize("teacher", [{}, {"lag": 7}, {"lag_random": 9, "every": 2}])
def test_restarts_match_the_brute_force(teacher):
    trace = trace_of(data="three-bands", n=300, shift_labels=120, predictor="bayes", restart=True, **teacher)
    p_values, feedback = brute_force.replay(
        brute_force.from_probabilities(_remembering(trace.stream.posterior), "paper"),
        case_of(trace),
        restart=True,
    )
    assert trace.restarts
    assert_allclose(trace.p_values, p_values, atol=1e-12)
    assert_allclose(trace.feedback, feedback[trace.timetable.taught], atol=1e-12)


def _remembering(posterior):
    found = {}
    return lambda x: found[x.item()] if x.item() in found else found.setdefault(x.item(), posterior(x))


@pytest.mark.parametrize(
    "options", [{}, {"predictor": "ratio"}, {"data": "blobs", "lag": 20}, {"model": "logistic"}]
)
def test_every_predictor_starts_afresh(options):
    trace = trace_of(**SHIFTED | {"n": 1800} | options, restart=True)
    first = trace.restarts[-1]
    assert 1500 < first < 1700
    assert_allclose(trace.p_values[first], 1 - trace.tau[first])
    assert trace.k_at(first + 1) in (None, 1)
    bag = bag_at(trace, 1800, Progress())
    assert min(*bag.members, *neighbours_at(trace, 1800)) >= first
    explanation = explain(trace, 1800, bag, Progress())
    assert explanation.p_value == pytest.approx(trace.true_p[-1], abs=1e-12)
    feedback = Feedback(trace)
    learned = feedback.learned(first)
    assert feedback.martingale[learned] >= 2 > feedback.martingale[learned + 1 :].max()


def test_a_restart_brings_the_uncertainty_back_down():
    def late_uncertainty(**options):
        traces = [trace_of(**SHIFTED, seed=seed, **options) for seed in range(5)]
        return np.mean([trace.uncertain()[-500:].mean() for trace in traces])

    assert late_uncertainty(restart=True) < 0.35 < 0.8 < late_uncertainty()


def test_the_trials_file_has_the_k_of_each_trial(tmp_path):
    trace = trace_of(n=600, order="sorted", restart=True, k_growth=(1, 0.1))
    write_trials(trace, 0.05, tmp_path / "trials.csv", Progress())
    with (tmp_path / "trials.csv").open(encoding="utf-8") as file:
        written = [int(row["k"]) for row in csv.DictReader(file)]
    assert written == [trace.k_at(trial) for trial in range(1, 601)]
    assert written[trace.restarts[0]] == 1


def test_without_an_alarm_nothing_changes():
    assert np.array_equal(trace_of(restart=True, lag=3).p_values, trace_of(lag=3).p_values)


def test_a_sweep_restarts_too():
    trace = trace_of(**SHIFTED, restart=True, k=20)
    result = sweep(trace.experiment, k_values=[5, 20], seeds=1).at(0.05)
    assert result.by_seed(UNCERTAIN)[0, 1] == pytest.approx(trace.uncertain().mean())
