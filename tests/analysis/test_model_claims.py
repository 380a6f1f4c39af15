"""A model's own claims, against a plain reading of their definitions, scikit-learn and published models."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, brier_score_loss, log_loss

import tcmviz
from tcmviz.analysis.calibration.model import model_verdict
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.calibration.verdict import verdict_of
from tcmviz.analysis.claims import claims_of
from tcmviz.analysis.counts import LEVELS, RunCounts
from tcmviz.data.dataset import Dataset
from tcmviz.data.sources import Arrays
from tcmviz.engine.online import run
from tcmviz.experiment import Experiment
from tcmviz.predictors.probabilistic import GivenOutputs
from tests.experiments import trace_of
from tests.shared_files import SHARED


def stats_of(probabilities, labels, order="file"):
    names = tuple(map(str, range(probabilities.shape[1])))
    dataset = Dataset(probabilities, labels, names, names, np.arange(1, len(labels) + 1), model_outputs=True)
    experiment = Experiment(Arrays(dataset), length=len(labels), predictor=GivenOutputs(), order=order)
    return CalibrationStats(RunCounts(run(experiment)))


def drawn_from(probabilities, rng):
    return (rng.random((len(probabilities), 1)) > probabilities.cumsum(axis=1)[:, :-1]).sum(axis=1)


def judged(probabilities, labels, delta=0.05, **options):
    return model_verdict(stats_of(probabilities, labels, **options), delta, len(labels))


@pytest.mark.parametrize("percent", [5, 20, 50])
def test_naive_sets_follow_their_definition_with_ties_and_exact_sums(percent):
    rng = np.random.default_rng(0)
    hundredths = 5 * rng.multinomial(20, rng.dirichlet(np.ones(5), 300))
    labels = rng.integers(5, size=300)
    claims = stats_of(hundredths / 100, labels).claims
    inside = np.array([[row[row > own].sum() < 100 - percent for own in row] for row in hundredths])
    assert (claims.naive_errors(percent / 100) == ~inside[range(300), labels]).all()
    assert claims.naive_sets(percent / 100, 120).mean_size == pytest.approx(inside[:120].sum(axis=1).mean())


def test_the_curves_pass_through_the_figures_of_each_level():
    trace = trace_of(data="three-bands", n=400, model="logistic")
    claims, place = claims_of(trace), 101
    delta, count = LEVELS[place], claims.count(300)
    for curves, figures in (
        (claims.naive_curves, claims.naive_sets(delta, 300)),
        (claims.conformal_curves, claims.regions(delta, 300, trace.sizes(delta))),
    ):
        assert curves.error_rates(count)[place] == pytest.approx(figures.errors / count)
        assert curves.mean_sizes(count)[place] == pytest.approx(figures.mean_size)


def test_the_diagram_and_the_mistakes_count_the_trials_so_far():
    rng = np.random.default_rng(1)
    shares, labels = rng.dirichlet(np.ones(3), 500), rng.integers(3, size=500)
    claims = stats_of(shares, labels).claims
    bins, claimed = claims.reliability(400, 2), shares[:400, 2]
    inside = [(claimed >= left) & (claimed < left + 0.1) for left in bins.left]
    assert bins.trials.sum() == 400
    assert bins.claimed == pytest.approx([claimed[each].mean() for each in inside])
    assert bins.observed == pytest.approx([(labels[:400][each] == 2).mean() for each in inside])
    wrong = [row for row in range(400) if shares[row].argmax() != labels[row]]
    assert claims.mistakes(400).tolist() == sorted(wrong, key=lambda row: -shares[row].max())


def test_a_fitted_model_answers_only_for_rows_that_it_has_not_learned():
    class Recorder(LogisticRegression):
        """Gives 90% to the first label for a row that it has seen, and otherwise reveals its size."""

        def fit(self, objects, labels):
            self.seen_, self.classes_ = objects[:, 0], np.unique(labels)
            return self

        def predict_proba(self, objects):
            first = np.where(np.isin(objects[:, 0], self.seen_), 0.9, len(self.seen_) / 1000)
            return np.column_stack([first, 1 - first])

    claims = claims_of(tcmviz.run("ramp", n=300, model=Recorder(), lag=7))
    assert claims.trials.tolist() == list(range(57, 300))
    assert claims.probabilities[:, 0].tolist() == [0.05] * 50 + [0.1] * 100 + [0.2] * 93


def test_there_is_no_claim_without_a_model_or_between_a_restart_and_the_next_fit():
    assert claims_of(trace_of(n=100)) is claims_of(trace_of(n=40, model="logistic")) is None
    trace = trace_of(data="three-bands", n=900, model="logistic", shift_labels=500, restart=True)
    start = trace.restarts[0]
    assert set(range(900)) - set(claims_of(trace).trials) == {*range(50), *range(start, start + 50)}


def test_an_honest_model_is_seldom_accused():
    rng, accused = np.random.default_rng(2), 0
    for _ in range(200):
        labels, sharpness = rng.choice([2, 3, 10]), rng.choice([0.05, 0.3, 2])
        shares = rng.dirichlet(np.full(labels, sharpness), rng.choice([40, 300, 1500]))
        accused += judged(shares, drawn_from(shares, rng)).accused
    assert accused <= 4


def test_equal_probabilities_are_not_split_by_the_order_of_the_rows():
    assert not judged(np.tile([0.7, 0.3], (1000, 1)), np.repeat([0, 1], [700, 300])).accused


@pytest.mark.parametrize("seed", range(5))
def test_a_sure_coin_is_accused_and_gets_no_tick_though_its_regions_pass(seed):
    guesses, labels = np.random.default_rng(seed).integers(2, size=(2, 200))
    verdict = verdict_of(stats_of(0.001 + 0.998 * np.eye(2)[guesses], labels), 0.05, 200)
    assert verdict.model.accused and not verdict.reassuring and not verdict.flagged
    assert "The model is overconfident: it claims 99.9% and is right" in str(verdict)


def test_faults_that_the_two_means_hide_are_found():
    rng = np.random.default_rng(3)
    second = np.tile([0.3, 0.7], 1000)
    shifted = judged(np.column_stack([1 - second, second]), (rng.random(2000) < second + 0.1).astype(int))
    assert shifted.accused and "its probability of “1” is off by" in shifted.finding
    tail = judged(np.tile([0.6, 0.39, 0.01], (2000, 1)), drawn_from(np.tile([0.6, 0.2, 0.2], (2000, 1)), rng))
    assert tail.accused and "underrates unlikely labels" in tail.finding
    assert "underconfident" in judged(np.tile([0.6, 0.4], (200, 1)), np.arange(200) // 190).finding


@pytest.mark.skipif(not SHARED.is_dir(), reason="The published outputs are absent.")
@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("agnews_gpt2", (0.4153, 0.5997, 0.1844, 0.6670, 0.0063, 3.2507)),
        ("cifar10_vgg19_bn", (0.9391, 0.9890, 0.0500, 0.1114, 0.0457, 1.0549)),
        ("cifar100_resnet-20", (0.6883, 0.7916, 0.1033, 0.4453, 0.0961, 3.7835)),
    ],
)
def test_published_models_give_the_reference_figures_and_scikit_learns(name, expected):
    scores, labels = (
        np.load(SHARED / "data/outputs" / name / f"{each}.npy") for each in ("scores", "targets")
    )
    shares = np.exp(scores.astype(float))
    shares /= shares.sum(axis=1, keepdims=True)
    verdict = judged(shares, labels.astype(np.int64))
    model, naive = verdict.figures, verdict.naive
    found = model.accuracy, model.mean_confidence, model.ece, model.brier
    assert (*found, naive.errors / len(labels), naive.mean_size) == pytest.approx(expected, abs=5e-5)
    brier = sum(brier_score_loss(labels == label, column) for label, column in enumerate(shares.T))
    theirs = accuracy_score(labels, shares.argmax(axis=1)), brier
    assert (model.accuracy, model.brier, model.log_loss) == pytest.approx((*theirs, log_loss(labels, shares)))


def test_the_summary_has_the_models_figures_only_where_there_is_a_model():
    trace = tcmviz.run("moons", n=200, model="logistic")
    summary, claims = tcmviz.summary(trace, 0.1), claims_of(trace)
    assert summary["model"]["trials"] == 150
    assert summary["model"]["accuracy"] == claims.is_right.mean()
    assert summary["levels"][0]["naive_errors"] == claims.naive_errors(0.1).sum()
    assert "The fitted model" in trace._repr_html_()
    assert tcmviz.summary(tcmviz.run("moons", n=50))["model"] is None
