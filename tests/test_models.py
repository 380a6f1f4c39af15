"""The three ways to bring a model or a measure, through the Python names."""

import json

import numpy as np
import pandas as pd
import pytest
from crepes import ConformalClassifier
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import tcmviz
from tcmviz import Refusal
from tcmviz.analysis.band import error_band
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.calibration.verdict import verdict_of
from tcmviz.analysis.counts import RunCounts
from tcmviz.cli.main import main
from tcmviz.engine.explain import bag_at, explain
from tcmviz.engine.online import run
from tcmviz.errors import Cancelled
from tcmviz.formats.export.recipes import as_command, as_python
from tcmviz.support.progress import Progress
from tcmviz.theory.promises import calibration
from tests import brute_force
from tests.data.table_files import model as outputs_and_labels
from tests.experiments import arguments_of
from tests.predictors.contract import case_of

SETTINGS = [{}, {"lag": 4, "every": 2, "by_label": True}, {"lag_random": 9, "deterministic": True}]


def check_against(trace, scores, **fitting):
    p_values, feedback = brute_force.replay(scores, case_of(trace), **fitting)
    assert_allclose(trace.p_values, p_values, rtol=0, atol=1e-9)
    assert_allclose(trace.feedback, feedback[trace.timetable.taught], rtol=0, atol=1e-9)
    for trial in (1, len(trace) // 2, len(trace)):
        explanation = explain(trace, trial, bag_at(trace, trial, Progress()), Progress())
        assert explanation.p_value == pytest.approx(trace.true_p[trial - 1], abs=1e-12)


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize(("score", "count"), [("lac", 2), ("aps", 3), ("margin", 4), ("paper", 3)])
def test_given_probabilities_match_the_brute_force(score, count, settings):
    outputs, y = outputs_and_labels(50, count)
    tied = outputs.round(1) / outputs.round(1).sum(axis=1, keepdims=True)
    trace = tcmviz.run(model_outputs=tied, y=y, score=score, **settings)
    assert_array_equal(trace.stream.examples.objects, tied[trace.stream.rows - 1])
    check_against(trace, brute_force.from_probabilities(lambda x: x, score, "deterministic" not in settings))


@pytest.mark.parametrize("by_label", [False, True])
def test_given_probabilities_match_crepes_on_a_fixed_split(by_label):
    outputs, y = outputs_and_labels(600, 4)
    alphas = 1 - outputs.round(2)
    trace = tcmviz.run(
        model_outputs=outputs.round(2),
        y=y,
        order="file",
        stop_after=400,
        deterministic=True,
        by_label=by_label,
    )
    theirs = ConformalClassifier().fit(alphas[np.arange(400), y[:400]], bins=y[:400] if by_label else None)
    for label in range(4):
        p_values = theirs.predict_p(alphas[400:], np.full(200, label) if by_label else None, smoothing=False)
        assert_allclose(trace.p_values[400:, label], p_values[:, label], rtol=0, atol=1e-12)


@pytest.mark.parametrize("count", [2, 3])
def test_given_probabilities_save_and_copy(count, tmp_path, capsys):
    outputs, y = outputs_and_labels(80, count)
    trace = tcmviz.run(model_outputs=outputs, y=y, score="aps", restart=True)
    assert "held-out" in capsys.readouterr().err
    tcmviz.save(trace, tmp_path / "outputs.json")
    assert_array_equal(tcmviz.run(tmp_path / "outputs.json").p_values, trace.p_values)
    exec(as_python(trace.experiment, 0.1), copied := {})
    assert_array_equal(copied["trace"].p_values, trace.p_values)
    assert "held out" in calibration(trace.experiment).text


class Histogram:
    """The shares of the labels in each quarter of the first feature. It is no scikit-learn class."""

    fits = 0

    def fit(self, X, y):
        Histogram.fits += 1
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.counts = np.ones((4, len(self.classes_)))
        np.add.at(self.counts, ((4 * X[:, 0]).astype(int), labels), 1)
        return self

    def predict_proba(self, X):
        return (self.counts / self.counts.sum(axis=1, keepdims=True))[(4 * X[:, 0]).astype(int)]


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize(("refit", "sizes"), [(2, [2, 4, 8, 16, 32]), (2.5, [2, 5, 13, 32]), (False, [2])])
def test_the_inductive_tcm_matches_the_brute_force(refit, sizes, settings):
    def fit(training):
        x, _, y = map(np.array, zip(*training, strict=True))
        fitted = Histogram().fit(x, y)
        spread = np.eye(3)[fitted.classes_]
        return brute_force.from_probabilities(
            lambda x: fitted.predict_proba(x) @ spread, "aps", "deterministic" not in settings
        )

    trace = tcmviz.run("three-bands", n=60, model=Histogram(), train=2, refit=refit, score="aps", **settings)
    check_against(trace, lambda bag: [0] * len(bag), fit=fit, fit_sizes=sizes)


def test_a_new_lag_or_score_refits_nothing_and_a_new_parameter_does():
    rng, model = np.random.default_rng(0), Histogram()
    X, y = rng.random(500), rng.integers(2, size=500)
    first, before = tcmviz.run(X, y, model=model), Histogram.fits
    tcmviz.run(X, y, model=model, lag=30)
    tcmviz.run(first, score="margin")
    assert Histogram.fits == before
    model.changed = True
    tcmviz.run(X, y, model=model)
    assert Histogram.fits == before + 4


@pytest.mark.parametrize("model", ["logistic", "forest", "boosting"])
def test_built_in_models_are_seeded_saved_and_copied(model, tmp_path, capsys):
    trace = tcmviz.run("iris", model=model, train=70, no_refit=True, score="margin", seed=3)
    assert trace.timetable.fits == (70,)
    assert trace.sizes(0.1)[100:].mean() < 1.3
    tcmviz.save(trace, tmp_path / "model.json")
    assert tcmviz.load(tmp_path / "model.json") == trace.experiment
    assert main([*arguments_of(as_command(trace.experiment, 0.1)), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["levels"][0]["mean_size"] == trace.sizes(0.1).mean()


def test_an_unseeded_estimator_takes_the_seed_of_the_run():
    traces = [tcmviz.run("wine", model=DecisionTreeClassifier(splitter="random")) for _ in range(2)]
    assert_array_equal(traces[0].p_values, traces[1].p_values)


@pytest.mark.filterwarnings("ignore:.*alone decides the label")
def test_a_pipeline_that_picks_columns_gets_the_data_frame():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"noise": rng.random(300), "colour": rng.choice(["red", "blue"], 300)})
    pipeline = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["colour"])), LogisticRegression(class_weight={"no": 2})
    )
    trace = tcmviz.run(X, np.where(X.colour == "red", "yes", "no"), model=pipeline, features=list(X))
    assert not trace.uncertain(0.1)[240:].any()
    assert not hasattr(pipeline[-1], "coef_")


def test_a_run_is_cancelled_between_fits():
    progress, before = Progress(), Histogram.fits

    class Cancelling(Histogram):
        def fit(self, X, y):
            assert progress.activity == "Fitting on 50 examples"
            progress.cancel()
            return super().fit(X, y)

    with pytest.raises(Cancelled):
        run(tcmviz.make_experiment("ramp", model=Cancelling()), progress)
    assert Histogram.fits == before + 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": LogisticRegression(C=-1)}, "LogisticRegression could not be fitted on 50 examples.*'C'"),
        ({"model": LinearSVC()}, "has fit and predict_proba"),
        ({"model": "tree"}, "choose from logistic, forest, boosting"),
        ({"model": "forest", "k": 3}, "keep those of one predictor"),
        ({"refit": 1}, "from 1.1"),
        ({"predictor": "outputs"}, "give --model-outputs"),
        ({"measure": lambda X, y: np.arange(len(y))}, "depend on the order of the bag"),
        ({"measure": lambda X, y: np.abs(X[:, 0] - X[0, 0])}, "depend on the order of the bag"),
        ({"measure": lambda X, y: 0}, "a score for each"),
        ({"measure": lambda X, y: y * np.nan}, "gave NaN"),
        ({"measure": lambda X, y: X[9]}, "gave shape"),
        ({"measure": lambda X, y: 1 / 0}, "failed on a bag of 50 examples.*ZeroDivisionError"),
        ({"measure": len, "n": 2001}, "too many.*2000"),
        ({"measure": len, "k": 3}, "leave k out"),
    ],
)
def test_what_cannot_run_is_refused(options, message):
    with pytest.raises(Refusal, match=message):
        tcmviz.run("ramp", **{"n": 100} | options)


def test_model_outputs_need_their_labels():
    with pytest.raises(Refusal, match="give them as y"):
        tcmviz.run(model_outputs=np.eye(2))


def nearest_ratio(objects, labels):
    distances = np.linalg.norm(objects[:, None] - objects, axis=2) + np.diag(np.full(len(labels), np.inf))
    alike = labels[:, None] == labels
    same, other = (np.where(each, distances, np.inf).min(axis=1) for each in (alike, ~alike))
    with np.errstate(all="ignore"):
        return np.where(same == other, 1, same / other)


@pytest.mark.parametrize("settings", SETTINGS)
def test_an_own_ratio_gives_the_built_in_p_values(settings):
    own = tcmviz.run("wine", n=70, measure=nearest_ratio, **settings)
    built_in = tcmviz.run("wine", n=70, predictor="ratio", **settings)
    assert_allclose(own.p_values, built_in.p_values, rtol=0, atol=1e-12)
    assert_allclose(own.feedback, built_in.feedback, rtol=0, atol=1e-12)
    steps = [explain(each, 70, bag_at(each, 70, Progress()), Progress()) for each in (own, built_in)]
    assert_allclose(steps[0].ranked, steps[1].ranked)
    assert_array_equal(steps[0].changed, steps[1].changed)


@pytest.mark.parametrize("own", [{"measure": nearest_ratio}, {"model": Histogram()}])
def test_a_python_object_runs_but_is_not_saved(own, tmp_path):
    trace = tcmviz.run("ramp", n=60, **own)
    assert tcmviz.summary(tcmviz.run(trace, lag=2))["n"] == 60
    with pytest.raises(Refusal, match="a Python object, so it cannot be saved"):
        tcmviz.save(trace, tmp_path / "own.json")
    assert not list(tmp_path.iterdir())
    with pytest.raises(Refusal, match="a Python object"):
        as_command(trace.experiment, 0.05)
    assert tcmviz.run(trace, k=3).experiment.predictor.kind == "universal"


@pytest.mark.parametrize("teacher", [{}, {"lag": 60, "every": 3}])
def test_a_tree_that_memorises_its_rows_keeps_the_guarantee(teacher):
    """tests/benchmarks/models.py has more runs and more teachers."""
    inside = flagged = errors = 0
    for seed in range(60):
        trace = tcmviz.run("ramp", n=600, model=DecisionTreeClassifier(), seed=seed, **teacher)
        low, high = error_band(trace.timetable, 0.1, 600)
        inside += low <= trace.errors(0.1).sum() <= high
        errors += trace.errors(0.1).mean() / 60
        flagged += verdict_of(CalibrationStats(RunCounts(trace)), 0.1, 600).flagged
    assert inside >= 53
    assert flagged <= 3
    assert errors == pytest.approx(0.1, abs=0.01)
