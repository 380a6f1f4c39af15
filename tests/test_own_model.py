"""A user's own estimator gives the regions that it would give by hand, whatever it is made of."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import tcmviz
from tcmviz import Refusal
from tests import brute_force
from tests.shared_files import CASES

pytestmark = pytest.mark.filterwarnings("ignore:Left out")


def reviews(count, telling=True, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=count)
    moods = np.array(["awful", "lovely"])[y if telling else np.random.default_rng(9).integers(2, size=count)]
    text = [f"visit number {number} was {mood}" for number, mood in enumerate(moods)]
    return pd.DataFrame({"price": rng.normal(size=count), "text": text}), y


def on_text():
    return make_pipeline(make_column_transformer((TfidfVectorizer(), "text")), LogisticRegression())


def blobs(count, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=count)
    return 100 + 50 * rng.normal(size=(count, 2)) + 90 * y[:, None], y


@pytest.mark.parametrize(("delta", "size"), [(0.05, 3.00), (0.1, 2.34)])
def test_tiny_probabilities_are_not_tied(delta, size):
    assert tcmviz.run(CASES / "overconfident.npz").sizes(delta).mean() == pytest.approx(size, abs=0.005)


@pytest.mark.parametrize("score", ["lac", "aps", "margin", "paper"])
def test_every_score_ranks_an_overconfident_models_mistakes_as_exact_arithmetic_does(score):
    rng = np.random.default_rng(0)
    weights = np.exp(60 * rng.normal(size=(40, 4)))
    outputs, y = weights / weights.sum(axis=1, keepdims=True), rng.integers(4, size=40)
    trace = tcmviz.run(model_outputs=outputs, y=y, score=score)
    data = trace.stream.examples
    *known, (x, sigma, _) = zip(data.objects.tolist(), data.sigma, data.labels, strict=True)
    for label in set(range(4)) - {np.argmax(x)}:
        exact = brute_force.p_value(
            brute_force.exactly_from_probabilities(score), known, (x, sigma, label), trace.tau[-1], False
        )
        assert trace.p_values[-1, label] == pytest.approx(exact, abs=1e-12)


def test_frames_that_differ_only_in_a_text_column_share_no_fit():
    pipeline = on_text()
    blind, telling = (tcmviz.run(*reviews(400, each), model=pipeline) for each in (False, True))
    assert blind.uncertain()[250:].mean() > 0.7
    assert telling.uncertain()[250:].mean() < 0.05


def test_a_pipeline_meets_shifted_objects():
    X, y = blobs(400)
    frame = pd.DataFrame(X, columns=["a", "b"])
    picking = make_pipeline(make_column_transformer(("passthrough", ["a", "b"])), GaussianNB())
    options = {"shift_objects": 250, "scale": "none"}
    expected = tcmviz.run(X, y, model=GaussianNB(), **options).p_values
    assert_allclose(tcmviz.run(frame, y, model=picking, **options).p_values, expected)


class CountsFromZero(GaussianNB):
    """Refuses classes as XGBoost does."""

    def fit(self, X, y):
        if not np.array_equal(np.unique(y), np.arange(len(np.unique(y)))):
            raise ValueError("Invalid classes inferred from unique values of `y`.")
        return super().fit(X, y)


@pytest.mark.parametrize("names", [[0, 1, 2], ["apple", "Zebra", "mango"]])
def test_a_model_that_counts_its_classes_from_zero_copes_with_names_and_unseen_labels(names):
    X, y = blobs(200)
    y[:60][y[:60] == 1] = 2
    strict, lenient = (
        tcmviz.run(X, np.array(names)[y], model=kind(), order="file") for kind in (CountsFromZero, GaussianNB)
    )
    assert_allclose(strict.p_values, lenient.p_values)


def test_the_settings_of_scikit_learn_reach_the_users_model_on_any_thread_and_no_other():
    X, y = blobs(120)
    by_name = make_pipeline(StandardScaler(), FunctionTransformer(lambda rows: rows[["x0"]]), GaussianNB())
    with sklearn.config_context(transform_output="pandas"):
        assert tcmviz.sweep_predictors(X, y, predictors=[by_name, "logistic"], seeds=2).seeds == 2
        assert tcmviz.summary(tcmviz.run(X, y, model="logistic"))["n"] == 120


def test_a_shuffled_cross_validation_takes_the_seed_of_the_run():
    models = [CalibratedClassifierCV(GaussianNB(), cv=KFold(3, shuffle=True)) for _ in range(2)]
    first, second = (tcmviz.run(*blobs(150), model=model, refit=False) for model in models)
    assert_array_equal(first.p_values, second.p_values)
    assert models[0].cv.random_state is None


def test_a_fitted_estimator_is_fitted_again_with_a_warning_or_used_as_it_is():
    model, (X, y) = GaussianNB().fit(*blobs(100, seed=1)), blobs(150)
    with pytest.warns(UserWarning, match="fitted already.*prefit=True"):
        tcmviz.run(X, y, model=model)
    trace = tcmviz.run(X, y, model=model, prefit=True, score="aps")
    assert_allclose(
        trace.p_values, tcmviz.run(model_outputs=model.predict_proba(X), y=y, score="aps").p_values
    )
    assert tcmviz.predict(trace, [[100, 100]]).p_values.argmax() == 0


def test_a_fitted_pipeline_gets_the_frame_and_its_classes_are_matched_by_name():
    names = np.array(["apple", "Zebra"])
    (past, past_y), (frame, y) = reviews(60, seed=1), reviews(200)
    trace = tcmviz.run(frame, names[y], model=on_text().fit(past, names[past_y]), prefit=True)
    assert (trace.p_values.argmax(axis=1) == trace.labels)[20:].mean() > 0.95


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": GaussianNB()}, "fit it first"),
        ({"model": "forest"}, "fitted already"),
        ({"model": GaussianNB().fit([[0, 0], [1, 1]], ["a", "b"])}, "knows the classes a, b"),
        ({"model": GaussianNB().fit(*blobs(30)), "train": 9}, "leave train and refit out"),
    ],
)
def test_what_cannot_be_used_as_it_is_is_refused(options, message):
    with pytest.raises(Refusal, match=message):
        tcmviz.run(*blobs(30), prefit=True, **options)


@pytest.mark.parametrize(("known", "fitted_on"), [(528, 396), (100, 75), (50, 30)])
def test_new_rows_meet_a_model_of_about_three_quarters_of_the_known_ones(known, fitted_on):
    sizes = []

    class Counting(GaussianNB):
        def fit(self, X, y):
            sizes.append(len(y))
            return super().fit(X, y)

    tcmviz.predict(tcmviz.run(*blobs(known), model=Counting()), [[100, 100]])
    assert fitted_on in sizes


POOL_AFTER_BOOSTING = """
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
import tcmviz
options = {"n": 120, "model": "boosting", "refit": False}
tcmviz.run("ramp", **options)
with ProcessPoolExecutor(1, get_context("fork")) as pool:
    print(tcmviz.sweep_k("wave", scores=["lac", "aps"], seeds=2, executor=pool, **options).seeds)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_a_process_pool_works_after_a_boosting_fit():
    done = subprocess.run([sys.executable, "-c", POOL_AFTER_BOOSTING], capture_output=True, timeout=200)
    assert done.stdout.strip() == b"2"


def test_rows_of_text_alone_are_never_judged_by_their_lengths():
    frame, y = reviews(200)
    trace = tcmviz.run(frame["text"], y, model=make_pipeline(TfidfVectorizer(), LogisticRegression()))
    with pytest.raises(tcmviz.Refusal, match="free text"):
        tcmviz.run(trace, predictor="ratio")
