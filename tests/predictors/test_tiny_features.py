"""Features whose squared differences underflow give the right p-values, or a refusal."""

import numpy as np
import pytest

import tcmviz
from tcmviz.errors import Refusal

OBJECTS, LABELS = np.random.default_rng(0).normal(size=(40, 2)), np.arange(40) % 2
TINY = 2.0**-565  # About 1e-170, and exact.


@pytest.mark.parametrize("predictor", ["ratio", "universal"])
def test_a_run_on_all_pairs_refuses_them_unless_they_are_standardised(predictor):
    beside_a_category = np.column_stack([np.arange(40) % 3, TINY * OBJECTS[:, 0]])
    beside_an_outlier = np.vstack([TINY * OBJECTS[1:], [1, 1]])
    for objects in (TINY * OBJECTS, beside_a_category, beside_an_outlier):
        with pytest.raises(Refusal, match="less than 1e-150"):
            tcmviz.run(objects, LABELS, predictor=predictor, scale="none")
    tiny, plain = (tcmviz.run(each, LABELS, predictor=predictor) for each in (TINY * OBJECTS, OBJECTS))
    assert np.array_equal(tiny.p_values, plain.p_values)


def test_the_vote_on_a_line_gets_them_right():
    tiny, plain = (tcmviz.run(each[:, 0], LABELS, k=3) for each in (TINY * OBJECTS, OBJECTS))
    assert np.array_equal(tiny.p_values, plain.p_values)


def test_the_open_ended_ratio_refuses_them_and_carries_on():
    tcm = tcmviz.RatioTCM([0, 1])
    tcm.learn_one([TINY, 0], 0)
    tcm.learn_one([1, 1], 1)
    before = tcm.predict_one([2, 2], 0.5)
    for call in (lambda: tcm.learn_one([0, 0], 1), lambda: tcm.predict_one([2 * TINY, 0], 0.5)):
        with pytest.raises(Refusal, match="less than 1e-150"):
            call()
    assert tcm.predict_one([2, 2], 0.5) == before
