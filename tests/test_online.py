"""The engine's loop, with every measure, against the protocol read literally."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tcmviz.engine.online import Teaching, play
from tcmviz.predictors.fixed.measure import FixedScores
from tcmviz.predictors.fixed.models import Model
from tcmviz.predictors.line.measure import LineVote
from tcmviz.predictors.measure import Output
from tcmviz.predictors.own import OwnMeasure
from tcmviz.predictors.pairs.ratio import RatioMeasure
from tcmviz.predictors.pairs.vote import EuclideanVote
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.progress import Progress
from tests import brute_force
from tests.predictors.contract import make_input, out_of_order, slow_and_lazy


def shares_near(centre):
    return lambda objects: np.column_stack(
        [1 / (1 + (gap := (objects[:, 0] - centre) ** 2)), gap / (1 + gap)]
    )


def measure_and_scores(name, inputs):
    """With the brute force's way to fit, for the one that has a model."""
    if name == "fitted":
        objects = inputs.examples.objects[:, 0]

        def fit(training, progress):
            return Model("M" if len(training) else "", shares_near(objects[training].max(initial=0)))

        def literal_fit(training):
            return brute_force.from_probabilities(shares_near(max(0, *(x[0] for x, _, _ in training))), "lac")

        return FixedScores(fit([], None), "lac", False, fit), lambda bag: [0] * len(bag), literal_fit
    k = Schedule(1.0, 0.3)
    return {
        "line": (LineVote(k), brute_force.vote(k.at, 2)),
        "vote": (EuclideanVote(k), brute_force.vote(k.at, 2, brute_force.euclidean_distance)),
        "ratio": (RatioMeasure(), brute_force.ratio()),
        "own": (
            OwnMeasure(lambda x, y: x[:, 0] * (y - 0.5)),
            lambda bag: [x[0] * (y - 0.5) for x, _, y in bag],
        ),
    }[name] + (None,)


def is_uncertain(p_values, labels):
    return (np.asarray(p_values) > 0.2).sum(axis=-1) != 1


@pytest.mark.parametrize("name", ["line", "vote", "ratio", "fitted", "own"])
@pytest.mark.parametrize("timing", ["at once", "late", "in batches"])
@pytest.mark.parametrize("asks", [None, is_uncertain])
def test_teachers_who_look_batches_groups_fits_and_restarts(name, timing, asks, monkeypatch):
    # A low alarm rings several times in a run that is short enough for the brute force.
    monkeypatch.setattr("tcmviz.engine.online.LOG10_ALARM", np.log10(1.05))
    monkeypatch.setattr(brute_force, "ALARM", 1.05)
    rng, count = np.random.default_rng(len(name)), 45
    objects = rng.normal(size=(count, 1 if name == "line" else 2))
    labels = (objects[:, 0] + rng.normal(size=count) > 0) ^ (np.arange(count) > 25)
    lag = 0 if timing == "at once" else 3
    learned_at = out_of_order(count, rng) if timing == "in batches" else slow_and_lazy(count, lag)
    inputs = make_input(
        objects, labels, *rng.random((2, count)), learned_at, 2, groups=rng.integers(2, size=count)
    )
    measure, scores, fit = measure_and_scores(name, inputs)
    fit_sizes, output = [3, 6, 12] if fit else [], Output.for_examples(inputs.examples)

    teaching = Teaching(inputs.timetable, inputs.examples.labels, asks)
    learner = measure.learner(inputs.run_input, output, Progress())
    assert list(play(learner, output, teaching, Progress(), fit_sizes, restarts=True))[-1] == count

    p_values, feedback = brute_force.replay(scores, inputs, fit, fit_sizes, restart=True, asks=asks)
    taught = teaching.timetable_after(count).taught
    assert sorted(taught) == np.flatnonzero(~np.isnan(feedback)).tolist()
    assert_allclose(output.p_values, p_values, rtol=0, atol=1e-12)
    assert_allclose(output.feedback[taught], feedback[taught], rtol=0, atol=1e-12)
