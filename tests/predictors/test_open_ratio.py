import doctest
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcmviz.errors import Refusal
from tcmviz.predictors.pairs import open_ended
from tcmviz.predictors.pairs.open_ended import RatioTCM
from tcmviz.predictors.pairs.ratio import RatioMeasure
from tests.predictors.contract import output_of
from tests.predictors.pairs_inputs import awkward_inputs_strategy, small_inputs


@given(small_inputs() | awkward_inputs_strategy(st.just(80)), st.sampled_from([1, 3]))
def test_gives_the_runs_p_values_exactly(inputs, k):
    data = inputs.examples
    names = [f"label {y}" for y in range(data.label_count)]
    tcm = RatioTCM(names, k, by_label=inputs.by_label)
    for trial, expected in enumerate(output_of(RatioMeasure(k), replace(inputs, groups=None)).p_values):
        p_values = tcm.predict_one(data.objects[trial], inputs.tau[trial] * inputs.smoothed)
        assert p_values == dict(zip(names, expected, strict=True))
        for taught in np.flatnonzero(inputs.learned_at == trial):
            tcm.learn_one(data.objects[taught], names[data.labels[taught]])


def test_the_documented_example():
    failed, attempted = doctest.testmod(open_ended)
    assert attempted and not failed


def test_a_number_is_an_object_with_one_feature():
    tcm = RatioTCM([False, True])
    for x in range(6):
        tcm.learn_one(x, x > 2)
    assert tcm.predict_one(0.5, 0) == tcm.predict_one([0.5], 0)


def test_an_object_changed_after_it_is_learned_stays_as_it_was():
    tcm, x = RatioTCM("ab"), np.zeros(2)
    for label in "aabb":
        x += 1
        tcm.learn_one(x, label)
    before = tcm.predict_one([1.5, 1.5], 0.5)
    x[:] = 1.5
    assert tcm.predict_one([1.5, 1.5], 0.5) == before


@pytest.mark.parametrize(
    ("misuse", "cause"),
    [
        (lambda tcm: tcm.learn_one([1, 2], "c"), "label 'c' is unknown"),
        (lambda tcm: tcm.learn_one([1, 2], ["a"]), "is unknown"),
        (lambda tcm: tcm.learn_one([1, 2, 3], "a"), "has 3 features: give 2"),
        (lambda tcm: tcm.learn_one([1, np.nan], "a"), "finite numbers"),
        (lambda tcm: tcm.learn_one([1, 1e200], "a"), "no larger than"),
        (lambda tcm: tcm.learn_one([1, "tall"], "a"), "not made of numbers"),
        (lambda tcm: tcm.predict_one({"height": 1}, 0.5), "not made of numbers"),
        (lambda tcm: tcm.predict_one([[1, 2]], 0.5), "one flat list"),
        (lambda tcm: tcm.predict_one([], 0.5), "number of features"),
        (lambda tcm: tcm.predict_one([1, 2], 1.5), "τ cannot be"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(misuse, cause):
    tcm = RatioTCM(["a", "b"])
    for x, label in ([0, 0], "a"), ([0, 1], "a"), ([3, 3], "b"):
        tcm.learn_one(x, label)
    before = tcm.predict_one([1, 1], 0.5)
    with pytest.raises(Refusal, match=cause):
        misuse(tcm)
    assert tcm.predict_one([1, 1], 0.5) == before


@pytest.mark.parametrize(
    ("labels", "k", "cause"),
    [
        (["a"], 1, "number of labels"),
        (range(101), 1, "number of labels"),
        (["a", "b", "a"], 1, "listed twice"),
        ([["a"], ["b"]], 1, "cannot be told apart"),
        ([0, np.nan], 1, "NaN"),
        (["a", "b"], 0, "from 1 to 100"),
    ],
)
def test_bad_settings_are_refused(labels, k, cause):
    with pytest.raises(Refusal, match=cause):
        RatioTCM(labels, k)
