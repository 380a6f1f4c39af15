from itertools import product

import numpy as np
import pytest
from scipy.optimize import isotonic_regression
from scipy.special import softmax
from sklearn.datasets import load_digits
from sklearn.ensemble import ExtraTreesClassifier

import tcmviz
from tcmviz.data import bundled
from tcmviz.data.synthetic import RECIPES
from tcmviz.errors import Cancelled
from tcmviz.support.progress import Progress
from tcmviz.theory import estimate
from tcmviz.theory.estimate import optimum_key, success_curves
from tcmviz.theory.forest import forest_votes
from tcmviz.theory.success import SuccessCurves
from tests.experiments import experiment
from tests.theory.samples import SPARSE, estimated_curves, exact_curves, holds

pytestmark = pytest.mark.filterwarnings("error")

LEVELS = np.linspace(0, 1, 101)


def estimate_for(objects, labels, label_count=None):
    objects, labels = np.asarray(objects, dtype=float), np.asarray(labels)
    return estimate.estimate_success(objects, labels, label_count or labels.max() + 1, Progress())


def source(name):
    recipe = RECIPES[name]
    return recipe.build(recipe.noise_parameter.default if recipe.noise_parameter else 0)


def noise(rows, features):
    return np.random.default_rng(1).normal(size=(rows, features))


@pytest.mark.parametrize("name", ["ramp", "wave", "three-bands", "moons"])
def test_a_large_sample_gives_nearly_the_exact_curve(name):
    estimates = [estimated_curves(name, 5000, seed).success(0.05) for seed in range(2)]
    assert np.mean(estimates) == pytest.approx(exact_curves(name).success(0.05), abs=0.03)


def test_three_relevant_features_in_300_are_found():
    curves, exact = estimated_curves(SPARSE, 1000, 0), exact_curves(SPARSE)
    assert curves.success(0.05) == pytest.approx(exact.success(0.05), abs=0.03)
    assert curves.critical_delta == pytest.approx(exact.critical_delta, abs=0.02)


@pytest.mark.parametrize(("rows", "seeds", "widest"), [(150, 1, 0.37), (1000, 1, 0.13)])
def test_the_interval_holds_the_exact_curve_and_is_narrow(rows, seeds, widest):
    held, widths = [], []
    for name, seed in product(RECIPES, range(seeds)):
        ends = [end.success(0.05) for end in estimated_curves(name, rows, seed).interval]
        held.append(holds(ends, exact_curves(name).success(0.05)))
        widths.append(ends[1] - ends[0])
    assert np.mean(held) >= 0.85
    assert np.mean(widths) < widest


def test_the_interval_allows_for_a_classifier_with_few_rows_of_each_label():
    exact = exact_curves("alphabet")
    for seed in range(4):
        curves = estimated_curves("alphabet", 150, seed)
        assert curves.interval[0].success(0.05) < exact.success(0.05) < curves.success(0.05)
    assert exact.interval is None


@pytest.mark.parametrize("table", ["iris", "wine", "categories", "differences"])
def test_the_units_of_the_columns_change_nothing(table):
    if table == "categories":
        objects, labels = 1.0 * (noise(120, 6) > 0), np.arange(120) % 2
    else:
        dataset = bundled.load("wine" if table == "wine" else "iris")
        objects, labels = dataset.objects, dataset.labels
    if table == "differences":
        # Many of these are equal on paper, but not in their last bits.
        objects = np.diff(objects, axis=1)
    converted = objects * np.geomspace(1 / 2540, 1800, objects.shape[1]) + 32
    assert np.array_equal(estimate_for(objects, labels).tail, estimate_for(converted, labels).tail)


def test_standardising_an_experiment_does_not_change_its_curves():
    raw, standard = (experiment(data="iris", scale=scale) for scale in ("none", "standard"))
    assert optimum_key(raw) == optimum_key(standard)
    assert 0.01 < success_curves(raw, Progress()).critical_delta < 0.05


def test_given_probabilities_get_the_curves_of_that_model_with_no_other_fitted(monkeypatch):
    monkeypatch.delattr(estimate, "estimate_success")
    random = np.random.default_rng(0)
    logits, labels = random.normal(size=(300, 5)), random.integers(5, size=300)
    logits[np.arange(300), labels] += 1
    # So overconfident that the largest probability is often exactly 1.
    probabilities = softmax(60 * logits, axis=1)
    curves = success_curves(tcmviz.make_experiment(model_outputs=probabilities, y=labels), Progress())
    doubt = np.sort(probabilities)[:, :-1].sum(axis=1)
    wrong = (logits.argmax(axis=1) != labels)[np.argsort(-doubt)]
    assert curves.critical_delta == pytest.approx(wrong.mean())
    for errors in (0, 3, 15):
        set_aside = min(count for count in range(301) if wrong[count:].sum() <= errors)
        assert curves.success(errors / 300) == pytest.approx(set_aside / 300)
    assert curves.interval[0].success(0.05) < curves.success(0.05) < curves.interval[1].success(0.05)


def test_predictability_is_on_the_scale_of_a_probability():
    sample, betas = source("ramp").sample(5000, 0), np.array([0.4, 0.6, 0.75, 0.9, 1])
    curves = estimate_for(sample.objects, sample.labels)
    assert not curves.exact
    assert curves.distribution_function(betas) == pytest.approx((2 * betas - 1).clip(0), abs=0.1)


def test_the_classifier_is_good_on_digits():
    assert success_curves(experiment(data="digits"), Progress()).critical_delta < 0.012


def test_the_classifier_is_good_on_a_skewed_table():
    objects = noise(600, 8)
    labels = 1 * ((objects[:, 0] > 0) & (objects[:, 1] > -1))
    assert estimate_for(np.exp(6 * objects), labels).critical_delta < 0.05


def test_labels_that_cannot_be_predicted_are_not_learned_by_heart():
    labels = np.random.default_rng(2).integers(2, size=600)
    assert estimate_for(noise(600, 20), labels).critical_delta == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("name", ["blobs", "discrete"])
def test_the_order_of_rows_changes_nothing_even_in_a_subsample(name, monkeypatch):
    monkeypatch.setattr(estimate, "MAX_EXAMPLES", 300)
    sample = source(name).sample(900, 0)
    order = np.argsort(sample.labels)
    first = estimate_for(sample.objects, sample.labels)
    second = estimate_for(sample.objects[order], sample.labels[order])
    assert np.array_equal(first.success(LEVELS), second.success(LEVELS))
    assert first.critical_delta == pytest.approx(SuccessCurves.of(source(name)).critical_delta, abs=0.07)


AWKWARD = {
    "one example": ([[0.0]], [1], 0, 0),
    "one label present": (noise(30, 2), [2] * 30, 0, 0),
    "two examples": ([[0.0], [1.0]], [0, 1], 0.5, 0.5),
    "three examples": ([[0.0], [1.0], [2.0]], [0, 1, 0], 1 / 3, 1 / 3),
    "a label with one example": (
        [[0.0]] * 20 + [[1.0]] * 19 + [[5.0]],
        [0] * 20 + [1] * 19 + [7],
        0.02,
        0.03,
    ),
    "all objects equal": (np.zeros((100, 3)), [0] * 80 + [1] * 20, 0.19, 0.21),
    "a label each": (noise(100, 2), range(100), 0.99, 0.99),
    "100 labels, duplicated": (np.tile(noise(100, 5), (5, 1)), list(range(100)) * 5, 0, 0),
    "10,000 features": (noise(40, 10_000) + np.arange(40)[:, None] % 2, [0, 1] * 20, 0, 0),
    "huge numbers": ([[-1e308], [1e308]] * 20, [0, 1] * 20, 0, 0),
    "tiny numbers": ([[1e-300], [2e-300]] * 20, [0, 1] * 20, 0, 0),
    "an outlier": ([[0.0], [1.0]] * 20 + [[1e150]], [0, 1] * 20 + [1], 0, 0.03),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_data_gives_a_sound_curve_in_silence(case):
    objects, labels, least_errors, most_errors = AWKWARD[case]
    curves = estimate_for(objects, labels, label_count=100)
    assert least_errors - 1e-9 <= curves.critical_delta <= most_errors + 1e-9
    assert (np.diff(curves.success(LEVELS)) <= 0).all()
    optimistic, pessimistic = curves.interval
    for better, worse in ((optimistic, curves), (curves, pessimistic)):
        assert (better.success(LEVELS) <= worse.success(LEVELS) + 1e-9).all()
        assert (better.complementary(LEVELS) >= worse.complementary(LEVELS) - 1e-9).all()
    assert pessimistic.critical_delta > 0
    assert 0.01 - 1e-9 <= curves.predictability[0] <= curves.predictability[-1] <= 1


def test_it_stops_at_the_first_report_after_being_cancelled():
    class Impatient(Progress):
        reports = 0

        def report(self, activity, fraction=None):
            self.reports += 1
            if self.reports == 5:
                self.cancel()
            super().report(activity, fraction)

    progress, sample = Impatient(), source("ramp").sample(200, 0)
    with pytest.raises(Cancelled):
        estimate.estimate_success(sample.objects, sample.labels, 2, progress)
    assert progress.reports == 5


def test_the_order_of_the_columns_does_not_matter():
    objects = np.random.default_rng(0).normal(size=(200, 4))
    labels = (objects[:, 0] + objects[:, 1] ** 2 > 1).astype(np.int64)
    one, other = (estimate_for(each, labels) for each in (objects, objects[:, ::-1]))
    assert np.array_equal(one.tail, other.tail)


def test_the_isotonic_regression_is_scipys():
    generator = np.random.default_rng(0)
    values, weights = generator.random(300) + np.linspace(0, 1, 300), generator.integers(1, 9, 300) * 1.0
    expected = isotonic_regression(values, weights=weights).x
    assert estimate._never_falling(values, weights) == pytest.approx(expected)


def test_the_forest_is_as_good_as_scikit_learns():
    objects, labels = load_digits(return_X_y=True)
    theirs = ExtraTreesClassifier(80, min_samples_split=4, bootstrap=True, oob_score=True, random_state=0)
    votes = forest_votes(objects.T.copy(), labels, lambda: None)
    accuracy = np.mean(votes.argmax(axis=1) == labels)
    assert accuracy == pytest.approx(theirs.fit(objects, labels).oob_score_, abs=0.01)
