import pytest

from tcmviz.captions import caption, contrasting_names
from tcmviz.data.sources import BUILT_IN
from tcmviz.errors import Refusal
from tcmviz.options.building import build_experiment
from tcmviz.options.recovering import options_of
from tests.experiments import experiment


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"data": "wave", "noise": 0.2, "n": 77, "seed": 5, "k": 7, "order": "sorted", "lag": 3, "every": 2},
        {"data": "iris", "scale": "none", "k": 4, "by_label": True, "lag_growth": 0.3, "probability": 0.25},
        {"data": "moons", "interleave": True, "k_growth": (2, 0.5, -1), "lag_random": 9, "sparse": "k^1.5"},
        {"data": "drawn-line", "drawing": ((1, 0), (0, 1)), "predictor": "bayes", "sparse": "exp(√k / ln k)"},
        {"data": "drawn-plane", "drawing": ((0, 0, 0.1), (1, 1, 0.2)), "shift_labels": 9, "sparse": "2**k"},
        {"deterministic": True, "shift_objects": 20, "stop_after": 0},
        {"sparse": "exp(sqrt(k))"},
        {"ask": "uncertain", "lag": 3},
        {"ask": "errors", "ask_delta": 0.2, "ask_besides": 0.1},
        {"ask": "label=a=b", "ask_besides": 0.5, "lag_label": "a=b=1,000"},
    ],
)
def test_an_experiment_is_rebuilt_from_its_own_options(options):
    built = experiment(**options)
    assert build_experiment(options_of(built)) == built


@pytest.mark.parametrize(
    ("data", "length", "scale", "predictor"),
    [
        ("ramp", 5000, "none", "universal"),
        ("blobs", 5000, "none", "universal"),
        ("wine", 178, "standard", "universal"),
        ("usps", 9298, "none", "ratio"),
    ],
)
def test_defaults_follow_the_data(data, length, scale, predictor):
    built = experiment(data=data)
    assert (built.length, built.scale, built.predictor.kind) == (length, scale, predictor)
    assert experiment(data="iris").with_source(BUILT_IN[data]) == built


def test_the_predictor_is_kept_between_synthetic_sources():
    moved = experiment(n=200_000, k=9).with_source(BUILT_IN["moons"])
    assert moved == experiment(data="moons", n=100_000, predictor="universal", k=9)


def test_options_are_laid_over_a_base():
    base = experiment(data="wine", n=100, lag=4, k=3)
    assert build_experiment({"every": 2}, base) == experiment(data="wine", n=100, lag=4, k=3, every=2)
    assert build_experiment({"data": "ramp"}, base).length == 5000


@pytest.mark.parametrize(
    ("options", "mend"),
    [
        ({"n": 10**9}, "from 1 to 2,000,000"),
        ({"data": "iris", "n": 151}, "from 1 to 150"),
        ({"data": "blobs", "n": 100_001}, "--n 100000"),
        ({"data": "iris", "predictor": "bayes"}, "synthetic"),
        ({"data": "digits", "interleave": True}, "2 to 8 features"),
        ({"data": "wav"}, "did you mean wave"),
        ({"data": "ramp", "noise": 0.1}, "leave --noise out"),
        ({"lag": 1, "lag_random": 2}, "keep one"),
        ({"k": 3, "k_growth": (1, 0.4)}, "keep one"),
        ({"predictor": "ratio", "k_growth": (1, 0.4)}, "--predictor universal"),
        ({"sparse": "k!"}, "such as k"),
        ({"label": "y"}, "only to a table"),
        ({"n": 10, "shift_labels": 11}, "at most 10"),
        ({"every": 0}, "from 1"),
        ({"ask": "hard"}, "uncertain, errors or label=NAME"),
        ({"ask": "errors", "every": 2}, "keep one"),
        ({"ask": "errors", "ask_delta": 5}, "from 0.0001"),
        ({"ask": "label=A", "ask_delta": 0.1}, "add --ask uncertain"),
        ({"ask_besides": 0.1}, "add --ask"),
        ({"lag_label": "A"}, "as in yes=1000"),
    ],
)
def test_what_makes_no_sense_is_refused_with_the_mend(options, mend):
    with pytest.raises(Refusal, match=mend):
        experiment(**options)


def test_runs_are_named_by_what_differs():
    runs = [experiment(k=3), experiment(k=30), experiment(k=30, lag=5)]
    assert contrasting_names(runs[:2]) == ["K = 3", "K = 30"]
    assert contrasting_names(runs[1:]) == ["ideal teacher", "lag 5"]
    assert caption(runs[2]) == "Three bands · n = 5,000 · seed 0 · voting TCM, K = 30 · lag 5"
