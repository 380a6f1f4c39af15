"""A user who knows P(y | x) for their own rows gets the exact success curves."""

import numpy as np
import pytest

import tcmviz

X = (np.arange(2000) + 0.5) / 2000
Y = 1 * (np.random.default_rng(0).random(len(X)) < X)
P = np.column_stack([1 - X, X])


@pytest.mark.parametrize("posterior", [P, X])
def test_the_curves_are_those_of_the_formula_and_are_saved(posterior, tmp_path):
    trace = tcmviz.run(X, Y, posterior=posterior)
    assert np.array_equal(trace.p_values, tcmviz.run(X, Y).p_values)
    tcmviz.save(trace, tmp_path / "known.json")
    figures = tcmviz.summary(tcmviz.run(tmp_path / "known.json"), [0.05, 0.3])
    assert (figures["theory"], figures["critical_delta"]) == ("exact", pytest.approx(0.25))
    assert figures["levels"][0]["success"] == pytest.approx(1 - 2 * np.sqrt(0.05), abs=1e-5)
    assert figures["levels"][1]["complementary"] == pytest.approx(2 * np.sqrt(0.3) - 1, abs=1e-5)


@pytest.mark.parametrize(
    ("posterior", "message"),
    [
        (P[:, ::-1], "cannot be the true"),
        (P.round(), "cannot be the true"),
        (P[1:], "each of the 2,000 rows"),
        (2 * P, "sum to 1"),
        (P * np.nan, "sum to 1"),
        (np.sqrt, "not an array"),
    ],
)
def test_what_cannot_be_the_posterior_is_refused(posterior, message):
    with pytest.raises(tcmviz.Refusal, match=message):
        tcmviz.run(X, Y, posterior=posterior)
