"""Teachers who look at the data, and the teacher in a log, from their options to the p-values."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tcmviz
from tcmviz.analysis.teacher_bias import teacher_bias
from tcmviz.data.sources import BUILT_IN
from tcmviz.engine.stream import stream_of
from tcmviz.errors import Refusal
from tcmviz.options.building import build_experiment
from tcmviz.options.recovering import options_of
from tcmviz.support.progress import Progress
from tcmviz.support.randomness import Purpose, uniforms
from tcmviz.sweep.runs import whole_runs
from tcmviz.teachers.teacher import IDEAL, is_recorded
from tcmviz.teachers.timetable import NEVER
from tcmviz.theory.promises import calibration
from tests import brute_force
from tests.experiments import experiment
from tests.logs import BLIND, LOOKING, log_of, run_of
from tests.predictors.contract import make_input

pytestmark = pytest.mark.filterwarnings(
    "ignore:Left out", "ignore:.came. is earlier", "ignore:The one column", "ignore:Model outputs"
)

COUNT = 36
RNG = np.random.default_rng(3)
OBJECTS = RNG.random((COUNT, 2))
LABELS = (RNG.random(COUNT) < OBJECTS[:, 0]).astype(int)
TIMES = np.arange(COUNT) // 2
CAME = np.where(RNG.random(COUNT) < 0.2, np.nan, (TIMES + RNG.integers(-1, 6, COUNT)) // 2 * 2)
TRIALS = np.arange(COUNT)


def own_scores(objects, labels):
    return objects[:, 0] * (labels - 0.5)


MEASURES = {
    "line": ({"features": ["a"], "k": 3}, brute_force.vote(lambda n: 3, 2)),
    "vote": (
        {"predictor": "universal", "k": 3},
        brute_force.vote(lambda n: 3, 2, brute_force.euclidean_distance),
    ),
    "ratio": ({"predictor": "ratio"}, brute_force.ratio()),
    "given": ({"model_outputs": "p_1"}, lambda bag: [-(x[0] if y else 1 - x[0]) for x, _, y in bag]),
    "own": ({"measure": own_scores}, lambda bag: [x[0] * (y - 0.5) for x, _, y in bag]),
}
AS_RECORDED = [
    NEVER if np.isnan(came) else max([row, *(trial for trial in TRIALS if TIMES[trial] <= came)])
    for row, came in enumerate(CAME)
]
TEACHERS = {
    "uncertain": ({"ask": "uncertain", "ask_delta": 0.3}, TRIALS, lambda p, y: sum(q > 0.3 for q in p) != 1),
    "errors": ({"ask": "errors", "ask_delta": 0.4, "lag": 2}, TRIALS + 2, lambda p, y: p[y] <= 0.4),
    "one label": ({"ask": "label=1"}, np.where(LABELS == 1, TRIALS, NEVER), None),
    "one label late": ({"lag_label": "1=5"}, TRIALS + 5 * LABELS, None),
    "recorded": ({"label_time": "came"}, np.array(AS_RECORDED), None),
}


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("teacher", TEACHERS)
def test_p_values_equal_the_brute_force(measure, teacher):
    (predicting, scores), (teaching, learned_at, asks) = MEASURES[measure], TEACHERS[teacher]
    table = pd.DataFrame({"a": OBJECTS[:, 0], "b": OBJECTS[:, 1], "t": TIMES, "came": CAME, "y": LABELS})
    columns = {} if measure == "given" else {"features": ["a", "b"], "scale": "none"}
    table = table.rename(columns={"a": "p_1"}) if measure == "given" else table
    trace = tcmviz.run(table, label="y", time="t", **columns | predicting | teaching)
    objects = OBJECTS[:, :1] if measure in ("line", "given") else OBJECTS
    inputs = make_input(objects, LABELS, trace.stream.examples.sigma, trace.tau, learned_at, 2)
    p_values, feedback = brute_force.replay(scores, inputs, asks=asks)
    assert 3 < len(trace.feedback) == np.count_nonzero(~np.isnan(feedback)) < COUNT
    assert_allclose(trace.p_values, p_values, rtol=0, atol=1e-12)
    assert_allclose(trace.feedback, feedback[trace.timetable.taught], rtol=0, atol=1e-12)


def test_a_random_share_besides_is_added_to_the_labels_asked_for():
    trace = tcmviz.run(n=400, ask="errors", ask_delta=0.1, ask_besides=0.2)
    expected = trace.errors(0.1) | (uniforms(0, Purpose.LAZINESS, 400) < 0.2)
    assert_array_equal(trace.timetable.taught, np.flatnonzero(expected))
    assert teacher_bias(trace).share_revealed == expected.mean()


@pytest.mark.parametrize("teaching", [{"ask": "uncertain"}, {"lag_label": "A=30"}])
def test_a_sweep_gives_each_setting_its_own_run(teaching):
    family = [experiment(n=200, k=k, **teaching) for k in (1, 9)]
    swept = whole_runs(family, stream_of(family[0], Progress()), Progress())
    for each, (p_values, _) in zip(family, swept, strict=True):
        assert_array_equal(p_values, tcmviz.run(each).p_values)


@pytest.mark.parametrize(
    ("options", "standing", "is_blind"),
    [
        ({"ask": "uncertain"}, "void", False),
        ({"ask": "errors", "by_label": True}, "void", False),
        ({"lag_label": "A=9"}, "void", False),
        ({"lag_label": "A=9", "by_label": True}, "open", False),
        ({"ask": "errors", "ask_besides": 1}, "proved", True),
        ({"probability": 0.2}, "proved", True),
    ],
)
def test_theorem_1_is_withdrawn_from_a_teacher_who_looks(options, standing, is_blind):
    trace = tcmviz.run(n=20, **options)
    assert (calibration(trace.experiment).standing, teacher_bias(trace).is_blind) == (standing, is_blind)


def test_a_label_that_the_data_lacks_is_refused_or_left_behind():
    with pytest.raises(Refusal, match="choose from 'A', 'B', 'C'"):
        tcmviz.run(n=20, ask="label=D")
    assert experiment(ask="label=A", lag_label="B=3").with_source(BUILT_IN["iris"]).teacher == IDEAL


def test_the_recorded_teacher_is_the_default_and_survives_options_and_saving(tmp_path):
    log, path = log_of(LOOKING["the same, left blank"], 900, 0), tmp_path / "log.csv"
    log.to_csv(path, index=False)
    recorded, from_frame = run_of(path).experiment, run_of(log)
    ideal = build_experiment({"lag": 0}, recorded)
    assert is_recorded(recorded.teacher)
    assert ideal.teacher == recorded.with_source(BUILT_IN["iris"]).teacher == IDEAL
    assert [build_experiment(options_of(each)) for each in (recorded, ideal)] == [recorded, ideal]
    tcmviz.save(from_frame, tmp_path / "saved.json")
    assert teacher_bias(tcmviz.run(tmp_path / "saved.json")) == teacher_bias(from_frame)


@pytest.mark.parametrize("name", BLIND)
def test_a_blind_teacher_passes_although_the_data_drifts(name):
    assert teacher_bias(run_of(log_of(BLIND[name], 1500, 0, drifts=True))).is_blind


@pytest.mark.parametrize(
    ("name", "how", "only_at_labels", "outside_the_run"),
    [
        ("yes takes twice as long", "reveals “yes” later", True, False),
        ("mistakes come twice as soon", "reveals surprising labels sooner", False, False),
        ("hard cases, and 10%", "uncertain cases more often", False, False),
        ("the same, left blank", "uncertain cases more often", False, True),
    ],
)
def test_a_teacher_who_looks_is_found_out_in_any_order(name, how, only_at_labels, outside_the_run):
    log = log_of(LOOKING[name], 3000, 0)
    for order in ("time", "shuffled"):
        bias = teacher_bias(run_of(log.sample(frac=1, random_state=0), order=order))
        assert how in bias.how
        assert (bias.only_at_labels, bias.outside_the_run) == (only_at_labels, outside_the_run)


def test_a_learning_function_is_tested_too():
    labels = tcmviz.run(n=500).labels
    assert teacher_bias(tcmviz.run(n=500, teacher=lambda n: n if n % 3 else None)).is_blind
    assert (
        "“A” less often"
        in teacher_bias(tcmviz.run(n=500, teacher=lambda n: n if labels[n - 1] else None)).how
    )


@pytest.mark.parametrize(
    ("teacher", "drifts", "opening"),
    [
        ("hard cases, and 10%", False, "The teacher looks at the data, though"),
        ("only no", False, "The teacher seems at fault"),
        ("hard cases, and 10%", True, "The teacher looks, and the data drifts"),
        ("a random 15%", True, "Evidence against i.i.d."),
    ],
)
def test_the_verdict_on_a_log_tells_the_teacher_from_the_data(teacher, drifts, opening):
    log = log_of(
        (BLIND | LOOKING | {"only no": lambda rows, rng: rows.time.where(rows.y == "no")})[teacher],
        4000,
        0,
        drifts=drifts,
    )
    summary = tcmviz.summary(run_of(log))
    assert summary["levels"][0]["verdict"].startswith(opening)
    assert summary["teacher_is_blind"] is (teacher in BLIND)


def test_the_verdict_blames_a_teacher_who_asks():
    summary = tcmviz.summary(tcmviz.run(n=1000, ask="label=A"))
    assert summary["levels"][0]["verdict"].startswith(
        "The teacher is at fault, not the data: too many errors"
    )
    assert (summary["teacher_is_blind"], summary["teacher_bias"]) == (False, "reveals only “A”")


def test_a_log_too_short_to_test_is_judged_by_its_settings_alone():
    log = log_of(BLIND["random lags"], 100, 0)
    assert [teacher_bias(run_of(log, n=3, ask=ask)).is_blind for ask in (None, "errors")] == [None, False]
