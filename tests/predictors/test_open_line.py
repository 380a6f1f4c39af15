import doctest
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from numpy.testing import assert_array_equal

from tcmviz.errors import Refusal
from tcmviz.predictors.line import open_ended
from tcmviz.predictors.line.measure import LineVote
from tcmviz.predictors.line.open_ended import UniversalTCM
from tcmviz.predictors.schedules import Schedule
from tests.predictors.contract import output_of, random_input, run_inputs, schedules

PROPOSITION_3 = Schedule(1.0, 0.0, 0.5)


def streamed(schedule, inputs):
    data = inputs.examples
    tcm = UniversalTCM(range(data.label_count), schedule, by_label=inputs.by_label)
    for trial, (x, sigma, tau) in enumerate(zip(data.objects[:, 0], data.sigma, inputs.tau, strict=True)):
        yield list(tcm.predict_one(x, sigma, tau * inputs.smoothed).values())
        for taught in np.flatnonzero(inputs.learned_at == trial):
            tcm.learn_one(data.objects[taught, 0], data.sigma[taught], data.labels[taught])


def check_against_run(schedule, inputs, first=0):
    expected = output_of(LineVote(schedule), replace(inputs, groups=None)).p_values
    assert_array_equal(list(streamed(schedule, inputs))[first:], expected[first:])


@settings(max_examples=100)
@given(run_inputs(max_count=120), schedules())
def test_it_gives_the_runs_p_values_exactly(inputs, schedule):
    check_against_run(schedule, inputs)


@pytest.mark.parametrize("kind", ["continuous", "decimal", "ascending"])
def test_a_long_stream_gives_the_runs_p_values(kind):
    check_against_run(Schedule(1.0, 0.25), random_input(0, 2_600, kind=kind))


def test_it_follows_the_run_once_objects_crowd():
    inputs = random_input(0, 200, kind="decimal")
    objects = inputs.examples.objects.copy()
    objects[20:22, 0] = 0.3, 0.1 + 0.2
    crowded = replace(inputs, examples=replace(inputs.examples, objects=objects))
    check_against_run(Schedule(1.0, 0.7), crowded, first=22)


def test_it_follows_the_run_when_the_first_objects_are_too_far_apart_to_subtract():
    inputs = random_input(0, 30)
    objects = inputs.examples.objects.copy()
    objects[:2, 0] = -1e308, 1e308
    vast = replace(inputs, examples=replace(inputs.examples, objects=objects))
    check_against_run(Schedule.constant(1), vast)


def test_an_object_within_rounding_of_a_learned_one_is_predicted_as_that_one():
    data, tcm = random_input(0, 90, kind="decimal").examples, UniversalTCM(range(3), Schedule.constant(5))
    for example in zip(data.objects[:, 0], data.sigma, data.labels, strict=True):
        tcm.learn_one(*example)
    for x in np.unique(data.objects):
        for side in -np.inf, np.inf:
            assert tcm.predict_one(np.nextafter(x, side), 0.4, 0.5) == tcm.predict_one(x, 0.4, 0.5)


@pytest.mark.parametrize("kind", ["continuous", "ascending"])
def test_no_trial_pays_for_a_rebuild(kind, monkeypatch):
    scored, score_members = [], open_ended.score_members

    def counting(workspace, line, k, scores, cancelled):
        scored.append((k, len(scores)))
        score_members(workspace, line, k, scores, cancelled)

    monkeypatch.setattr(open_ended, "score_members", counting)
    data, tcm = random_input(0, 8_200, kind=kind).examples, UniversalTCM(range(3), PROPOSITION_3)
    for example in zip(data.objects[:, 0], data.sigma, data.labels, strict=True):
        tcm.learn_one(*example)
    assert tcm.k == 4
    assert sum(count for k, count in scored if k == 4) > 4_000
    assert max(count for _, count in scored) <= 3


def test_a_k_beyond_any_bag_costs_nothing():
    tcm = UniversalTCM("ab", Schedule(2e6, 1.0, 3.0))
    for x in range(99):
        tcm.learn_one(x, 0.5, "a")
    assert tcm.predict_one(0, 0.5, 0) == {"a": 1.0, "b": 0.01}


@pytest.mark.parametrize(
    ("method", "arguments", "cause"),
    [
        ("predict_one", (np.nan, 0.5, 0.5), "object"),
        ("predict_one", ([1, 2], 0.5, 0.5), "object"),
        ("predict_one", (1, -0.1, 0.5), "σ"),
        ("predict_one", (1, 0.5, 95), "τ"),
        ("learn_one", (np.inf, 0.5, "a"), "object"),
        ("learn_one", ("1", 0.5, "a"), "object"),
        ("learn_one", (1, np.nan, "a"), "σ"),
        ("learn_one", (1, 0.5, "c"), "unknown"),
        ("learn_one", (1, 0.5, ["a"]), "unknown"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(method, arguments, cause):
    tcm = UniversalTCM("ab")
    for x, label in enumerate("aababb"):
        tcm.learn_one(x, 0.5, label)
    before = tcm.predict_one(1.2, 0.5, 0.5)
    with pytest.raises(Refusal, match=cause):
        getattr(tcm, method)(*arguments)
    assert tcm.predict_one(1.2, 0.5, 0.5) == before


@pytest.mark.parametrize(
    "arguments", [([],), (5,), (["a"],), (range(101),), ("aba",), ([0, np.nan],), ([[0], [1]],), ("ab", 5)]
)
def test_bad_labels_and_schedules_are_refused(arguments):
    with pytest.raises(Refusal):
        UniversalTCM(*arguments)


def test_the_docstring_example_runs():
    assert doctest.testmod(open_ended) == (0, 3)
