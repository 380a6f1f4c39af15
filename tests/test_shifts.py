"""Each shift changes what its name says and no more, and the theory follows it."""

import numpy as np
import pytest

import tcmviz
from tcmviz.cli.main import main
from tcmviz.engine.stream import stream_of
from tcmviz.errors import Refusal
from tcmviz.options.recovering import options_of
from tcmviz.support.progress import Progress
from tcmviz.theory.estimate import success_curves
from tests.experiments import experiment

KINDS = ("covariate_shift", "prior_shift", "shift_labels", "shift_objects")


def stream(**options):
    return stream_of(experiment(**options), Progress())


def test_a_covariate_shift_moves_the_objects_and_keeps_the_rule_for_labels():
    after = stream(data="ramp", n=20_000, covariate_shift=2)
    x = after.objects[:, 0]
    assert np.mean(np.abs(x - np.median(x)) < 0.2) > 0.8
    for low in np.arange(0, 1, 0.2):
        inside = (low < x) & (x < low + 0.2)
        assert after.labels[inside].mean() == pytest.approx(x[inside].mean(), abs=0.04)


def test_a_prior_shift_multiplies_the_odds_and_keeps_the_objects_of_each_label():
    before, after = stream(n=20_000), stream(n=20_000, prior_shift=2)
    odds = [np.mean(each.labels == 1) / np.mean(each.labels != 1) for each in (before, after)]
    assert odds[1] / odds[0] == pytest.approx(10, rel=0.06)
    for label in range(3):
        old, new = (np.quantile(s.objects[s.labels == label], [0.1, 0.5, 0.9]) for s in (before, after))
        assert new == pytest.approx(old, abs=0.015)


@pytest.mark.parametrize("data", ["three-bands", "blobs"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_distribution_in_force_describes_the_examples_of_a_gradual_shift(kind, data):
    run = experiment(data=data, n=20_000, shift_over=20_000, **{kind: 2})
    shifting, middle = stream_of(run, Progress()), slice(7_000, 13_000)
    chances = shifting._shifted_by(shifting.shift.shares(np.arange(1, 20_001))).posterior(shifting.objects)
    for label in range(3):  # Each label comes as often as its probability says, where that is high or low.
        for is_likely in (chances[:, label] > 0.5, chances[:, label] <= 0.5):
            seen = shifting.labels[is_likely] == label
            assert seen.mean() == pytest.approx(chances[is_likely, label].mean(), abs=0.03)
    halfway = shifting.distribution_at(10_000)
    points, weights = halfway.quadrature()
    expected = np.average((points - 0.5) ** 2, axis=0, weights=weights)
    assert ((shifting.objects[middle] - 0.5) ** 2).mean(axis=0) == pytest.approx(expected, rel=0.08)
    wrong = halfway.posterior(shifting.objects[middle]).argmax(axis=1) != shifting.labels[middle]
    critical = success_curves(run, Progress(), 10_000).critical_delta
    assert wrong.mean() == pytest.approx(critical, abs=0.025)


@pytest.mark.parametrize("kind", KINDS)
def test_a_shift_changes_nothing_before_it_and_is_kept_by_options_and_files(kind, tmp_path):
    plain, run = stream(n=300), experiment(n=300, shift_over=50, **{kind: 101})
    gradual, sudden = stream_of(run, Progress()), stream(n=300, **{kind: 2})
    for part, like in ((slice(100), plain), (slice(150, None), sudden)):
        assert (gradual.objects[part] == like.objects[part]).all()
        assert (gradual.labels[part] == like.labels[part]).all()
    assert success_curves(run, Progress(), 100) is success_curves(experiment(), Progress())
    tcmviz.save(run, tmp_path / "saved.json")
    assert experiment(**options_of(run)) == tcmviz.load(tmp_path / "saved.json") == run


def test_the_older_shifts_give_the_examples_that_they_always_gave():
    plain, after = stream(n=200), np.arange(200) >= 100
    assert (stream(n=200, shift_labels=101).labels == (plain.labels + after) % 3).all()
    moved = plain.objects + after[:, None] * plain.objects.std(axis=0)
    assert (stream(n=200, shift_objects=101).objects == moved).all()


def test_the_bayes_predictor_keeps_the_distribution_from_before_the_shift():
    errors = tcmviz.run(n=400, predictor="bayes", shift_labels=201).errors()
    assert errors[:200].mean() < 0.1 < 0.3 < errors[200:220].mean()


def test_calibrating_by_label_cures_a_prior_shift():
    def rate(**options):
        return tcmviz.run("imbalanced", n=8_000, k=50, prior_shift=7_001, **options).errors()[7_000:].mean()

    assert rate() > 0.08 and rate(by_label=True) == pytest.approx(0.05, abs=0.02)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("--data iris --covariate-shift 50", "synthetic source"),
        ("--prior-shift 50 --order sorted", "sorting"),
        ("--shift-over 50", "needs a shift"),
        ("--prior-shift 50 --shift-labels 9", "exclude each other"),
        ("--prior-shift 50 --shift-over 0", "a shift takes"),
    ],
)
def test_an_impossible_shift_is_refused(words, reason, capsys):
    assert main(["run", *words.split()]) == 2
    assert reason in capsys.readouterr().err


def test_rows_of_text_cannot_be_offset():
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    texts = [f"the {row}th review says that the film was {'good' if row % 2 else 'bad'}" for row in range(80)]
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    with pytest.raises(Refusal, match="text"):
        tcmviz.make_experiment(texts, np.arange(80) % 2, model=model, shift_objects=40)
