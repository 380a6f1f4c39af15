import numpy as np
import pytest

from tcmviz.data.sources import BUILT_IN, Known, distribution_of
from tcmviz.theory.success import BestPredictor, SuccessCurves, outline_of_distribution

KNOWN = [name for name, source in BUILT_IN.items() if isinstance(source, Known)]


def curves_of(name):
    return SuccessCurves.of(distribution_of(BUILT_IN[name]))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ramp", [0.25, 0.8, 0.5528, 0.3675, 0.0954, 0.4142]),
        ("noisy-step", [0.1, 0.9, 0.5, 0, 0.2222, 0.4444]),
        ("wave", [0.1944, 0.7184, 0.413, 0.2274, 0.1854, 0.459]),
        ("three-bands", [0.141, 0.5584, 0.2577, 0.0921, 0.2477, 0.4837]),
        ("separable", [0, 0, 0, 0, 0.3, 0.5]),
        ("pure-noise", [0.5, 0.98, 0.9, 0.8, 0, 0]),
    ],
)
def test_reference_table(name, expected):
    curves = curves_of(name)
    found = [
        curves.critical_delta,
        *curves.success([0.01, 0.05, 0.1]),
        *curves.complementary([0.3, 0.5]),
    ]
    assert found == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize("name", KNOWN)
def test_equations_12_to_14_read_literally_on_a_sample(name):
    distribution, curves = distribution_of(BUILT_IN[name]), curves_of(name)
    sample = distribution.sample(40_000, seed=3)
    posterior = distribution.posterior(sample.objects)
    beta, levels = (np.arange(1000) + 0.5) / 1000, np.linspace(0, 1, 1001)
    below = np.searchsorted(np.sort(posterior.max(axis=1)), beta, side="right") / len(posterior)
    area = np.maximum(below - levels[:, None], 0).mean(axis=1)
    assert curves.critical_delta == pytest.approx(area[0], abs=0.003)
    assert curves.critical_delta == pytest.approx(
        (posterior.argmax(axis=1) != sample.labels).mean(), abs=0.008
    )
    for delta in (0.02, 0.05, 0.3, 0.6):
        success = levels[area <= delta].min()
        complementary = levels[levels + area <= delta].max(initial=0)
        assert curves.success(delta) == pytest.approx(success, abs=0.012)
        assert curves.complementary(delta) == pytest.approx(complementary, abs=0.012)


@pytest.mark.parametrize("name", ["three-bands", "noisy-step", "discrete", "blobs"])
@pytest.mark.parametrize("delta", [0.05, 0.4])
def test_the_best_predictor_errs_at_delta_and_the_drawn_area_is_delta(name, delta):
    distribution, curves = distribution_of(BUILT_IN[name]), curves_of(name)
    best, (points, weights) = BestPredictor.at(curves, delta), distribution.quadrature()
    predictability = distribution.posterior(points).max(axis=1)
    aside = best.chance_set_aside(predictability)
    errors = (1 - aside) * (1 - predictability) + aside * best.leaves_empty
    assert np.average(aside, weights=weights) == pytest.approx(best.share, abs=1e-3)
    assert np.average(errors, weights=weights) == pytest.approx(delta, abs=1e-3)
    assert best.delta_for(best.share) == pytest.approx(delta)
    beta, below = outline_of_distribution(curves)
    area = np.trapezoid(np.maximum(below - best.share, 0), beta) + best.share * best.leaves_empty
    assert area == pytest.approx(delta, abs=2e-3)


def test_an_estimate_is_outlined_by_its_mistakes_and_not_by_its_confidence():
    rng = np.random.default_rng(0)
    rank = rng.random(20_000)
    mistakes = rng.random(20_000) < 0.4 * (1 - rank)
    curves = SuccessCurves.from_ranking(100 * rank, mistakes, np.ones(20_000), exact=False)
    beta, below = outline_of_distribution(curves)
    assert (np.diff(beta) >= 0).all()
    assert np.trapezoid(below, beta) == pytest.approx(mistakes.mean())
