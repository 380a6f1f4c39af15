from unittest.mock import patch

import numpy as np
import pytest

from tcmviz.engine.explain import BagKeeper, bag_at, explain
from tcmviz.predictors.measure import Probes
from tcmviz.support.progress import Progress
from tests.experiments import trace_of

MEASURES = [
    {"data": "three-bands"},
    {"data": "discrete", "k": 200},
    {"data": "blobs", "predictor": "universal", "scale": "standard"},
    {"data": "moons", "interleave": True},
    {"data": "wine", "k": 3},
    {"data": "digits"},
    {"data": "rings", "predictor": "bayes"},
]
TEACHERS = [
    {},
    {"lag_random": 9, "every": 2, "by_label": True},
    {"stop_after": 0},
    {"sparse": "k^1.5", "deterministic": True},
]


@pytest.mark.parametrize("teacher", TEACHERS)
@pytest.mark.parametrize("measure", MEASURES)
def test_the_arithmetic_reproduces_the_trace(measure, teacher):
    trace = trace_of(n=120, **measure, **teacher)
    for trial in (1, 2, 17, 120):
        bag = bag_at(trace, trial, Progress())
        for label in range(len(trace.label_names)):
            found = explain(trace, trial, bag, Progress(), candidate=label)
            assert found.p_value == pytest.approx(trace.p_values[trial - 1, label], abs=1e-12)
            assert len(found.changed) == (found.breakdown.before != found.breakdown.after).sum()
        if len(trace.stream.feature_names) <= 2:
            probed = explain(trace, trial, bag, Progress(), probe=tuple(trace.stream.objects[trial - 1]))
            np.testing.assert_allclose(probed.p_values, trace.p_values[trial - 1], atol=1e-12)
            assert probed.p_value == pytest.approx(probed.p_values.max())


def test_the_score_is_the_share_of_the_votes():
    trace = trace_of(n=300, k=9)
    found = explain(trace, 300, bag_at(trace, 300, Progress()), Progress())
    votes = np.bincount(found.trace.stream.labels[found.breakdown.neighbours])
    assert votes.sum() == 9
    assert abs(found.breakdown.score) == votes.max() / 9


@pytest.mark.parametrize("predictor", ["universal", "ratio"])
def test_stepping_to_and_fro_grows_bags_that_give_each_trials_p_values(predictor):
    trace = trace_of(data="blobs", n=4000, predictor=predictor, lag=3)
    keeper, kind, stream = BagKeeper(), type(trace.measure), trace.stream

    def check(*trials):
        for trial in trials:
            own = [trial - 1]
            probes = Probes(
                stream.examples.objects[own], stream.examples.sigma[own], trace.tau[own], np.array([0])
            )
            p_values = keeper.at(trace, trial, Progress()).p_values(probes, Progress())
            assert p_values.tolist() == trace.p_values[own].tolist()

    check(3300)
    with patch.object(kind, "bag", side_effect=AssertionError("A bag was built from nothing.")):
        check(3301, 3300, 3210, 3420, 3421, 3400)
    check(3200, 3100, 4000, 10)
