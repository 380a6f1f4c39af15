"""Whole experiments: from options, through the stream, to the figures that the papers promise."""

import gc
import weakref

import numpy as np
import pytest
from scipy import stats

from tcmviz.data.sources import BUILT_IN
from tcmviz.engine.online import run, run_in_steps
from tcmviz.engine.stream import build_stream
from tcmviz.errors import Cancelled
from tcmviz.support.progress import Progress
from tests import brute_force
from tests.experiments import experiment, trace_of
from tests.predictors.contract import case_of


@pytest.mark.parametrize("name", [name for name in BUILT_IN if name != "usps"])
def test_every_source_runs_and_is_as_its_facts_say(name):
    trace, facts = trace_of(data=name, n=min(BUILT_IN[name].facts.rows or 140, 140)), BUILT_IN[name].facts
    assert trace.p_values.shape == (len(trace), len(trace.label_names))
    assert trace.stream.objects.shape == (trace.experiment.length, facts.features)
    assert (trace.stream.image_side is not None) == facts.images
    assert ((trace.p_values > 0) & (trace.p_values <= 1)).all()
    assert not trace.p_values.flags.writeable


@pytest.mark.parametrize(
    "options",
    [
        {"data": "discrete", "lag_random": 4, "probability": 0.7},
        {"data": "iris", "every": 2, "k": 2, "by_label": True},
        {"data": "moons", "predictor": "universal", "scale": "standard", "deterministic": True},
        {"data": "blobs", "predictor": "bayes", "scale": "standard", "covariate_shift": 20},
    ],
)
def test_an_experiment_reaches_the_measure_it_names(options):
    trace = trace_of(n=36, **options)
    predictor, stream = trace.experiment.predictor, trace.stream
    distance = brute_force.line_distance if options["data"] == "discrete" else brute_force.euclidean_distance
    scores = {
        "universal": lambda: brute_force.vote(predictor.schedule.at, len(trace.label_names), distance),
        "ratio": lambda: brute_force.ratio(predictor.neighbours),
        "bayes": lambda: brute_force.from_probabilities(stream.posterior, "paper"),
    }[predictor.kind]()
    p_values, feedback = brute_force.replay(scores, case_of(trace))
    np.testing.assert_allclose(trace.p_values, p_values, atol=1e-12)
    np.testing.assert_allclose(trace.feedback, feedback[trace.timetable.taught], atol=1e-12)


@pytest.mark.parametrize("data", ["three-bands", "blobs", "wine"])
def test_a_longer_run_extends_a_shorter_one(data):
    short, long = (trace_of(data=data, n=n, lag_random=5, probability=0.6) for n in (90, 170))
    assert np.array_equal(short.p_values, long.p_values[:90])


def test_one_slider_changes_one_thing():
    plain, noisier = (
        build_stream(experiment(data="noisy-step", noise=noise), Progress()) for noise in (0.1, 0.2)
    )
    assert np.array_equal(plain.objects, noisier.objects)
    assert np.array_equal(plain.tau, noisier.tau)
    assert (plain.labels != noisier.labels).mean() == pytest.approx(0.1, abs=0.02)


def test_orders_and_shifts():
    def stream(**options):
        return build_stream(experiment(data="iris", **options), Progress())

    shuffled = stream()
    assert stream(order="file").rows.tolist() == list(range(1, 151)) == sorted(shuffled.rows)
    assert (np.diff(stream(order="sorted", n=60).labels) >= 0).all()
    assert set(stream(order="sorted", n=60).rows) == set(shuffled.rows[:60])
    assert ((stream(shift_labels=101).labels - shuffled.labels) % 3).tolist() == [0] * 100 + [1] * 50
    moved = stream(shift_objects=101).objects - shuffled.objects
    assert not moved[:100].any()
    assert moved[100] == pytest.approx(shuffled.objects.std(axis=0))
    assert shuffled.examples.objects.std(axis=0) == pytest.approx(1)


def test_parts_of_a_run_are_beginnings_of_the_whole_and_can_be_cancelled():
    wanted, progress = experiment(n=400_000), Progress()
    parts = list(run_in_steps(wanted, Progress()))
    assert len(parts) > 2
    assert (len(parts[0]), len(parts[-1])) == (0, 400_000)
    assert np.array_equal(parts[1].second_p, np.sort(parts[-1].p_values[: len(parts[1])])[:, -2])
    steps = run_in_steps(wanted, progress)
    next(steps)
    progress.cancel()
    with pytest.raises(Cancelled):
        next(steps)


@pytest.mark.parametrize(
    "options",
    [{}, {"k": 1}, {"data": "discrete"}, {"data": "pure-noise", "by_label": True}, {"predictor": "bayes"}],
)
def test_under_the_ideal_teacher_errors_are_independent_with_probability_delta(options):
    true_p = np.array([trace_of(n=400, seed=seed, **options).true_p for seed in range(150)])
    errors = true_p <= 0.2
    assert stats.kstest(true_p.ravel(), "uniform").pvalue > 0.001
    assert stats.binomtest(int(errors[:, :5].sum()), 750, 0.2).pvalue > 0.001
    for gap in (1, 2, 10):
        assert abs(np.corrcoef(errors[:, gap:].ravel(), errors[:, :-gap].ravel())[0, 1]) < 0.015
    assert errors.sum(axis=1).var() == pytest.approx(400 * 0.2 * 0.8, rel=0.35)


@pytest.mark.parametrize(
    ("data", "uncertain", "empty"), [("ramp", 0.566, 0.41), ("three-bands", 0.263, 0.481)]
)
def test_reference_runs_of_100_000(data, uncertain, empty):
    trace = trace_of(data=data, n=100_000)
    assert (trace.uncertain(0.05).mean(), trace.empty(0.5).mean()) == pytest.approx(
        (uncertain, empty), abs=0.015
    )


def test_usps_matches_its_table(usps_at_hand):
    means = [[96, 1546, 0], [189, 960, 0], [282, 595, 1], [375, 388, 59], [466, 281, 166]]
    deviations = np.array([[8, 97, 0], [15, 69, 0], [16, 54, 1], [16, 44, 17], [17, 38, 24]])
    traces = [trace_of(data="usps", seed=seed) for seed in range(3)]
    found = np.mean(
        [
            [
                [of(level / 100).sum() for of in (trace.errors, trace.uncertain, trace.empty)]
                for level in range(1, 6)
            ]
            for trace in traces
        ],
        axis=0,
    )
    assert (np.abs(found - means) <= 2 * deviations).all()


@pytest.mark.parametrize("predictor", ["universal", "ratio", "bayes"])
def test_a_forgotten_run_frees_its_examples(predictor):
    wanted = experiment(n=50, predictor=predictor)
    stream = build_stream(wanted, Progress())
    run(wanted, stream=stream)
    examples = weakref.ref(stream.examples)
    del stream
    gc.collect()
    assert examples() is None
