"""Each finding leads to the cure that fits it, at the price that applying it really has."""

import json

import numpy as np
import pytest

import tcmviz
from tcmviz.analysis.calibration import run_checks
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.counts import RunCounts
from tcmviz.cli.main import main
from tests.shared_files import SHARED

ELECTRICITY = SHARED / "data" / "tables" / "electricity.csv.gz"


def kinds(trace, delta=0.05, **keywords):
    return [each.kind for each in tcmviz.verdict(trace, delta, **keywords).suggestions]


def scored(chances, flips=0.0, **options):
    """Run on a model's probabilities. The truth follows them, but for a share of labels that is flipped."""
    random = np.random.default_rng(0)
    labels = (random.random(len(chances)) < chances) ^ (random.random(len(chances)) < flips)
    outputs = np.column_stack([1 - chances, chances])
    return tcmviz.run(None, labels.astype(int), model_outputs=outputs, **options)


def chances(n):
    return np.random.default_rng(1).beta(0.3, 0.3, n)


def drifting(**options):
    return scored(chances(8000), 0.3 * np.sin(np.arange(8000) / 400) ** 4, **{"order": "file", **options})


@pytest.fixture
def second_runs(monkeypatch):
    made, run = [], run_checks.run_in_steps
    monkeypatch.setattr(
        run_checks, "run_in_steps", lambda cured, *rest: made.append(cured) or run(cured, *rest)
    )
    return made


@pytest.mark.parametrize(
    ("words", "first"),
    [
        ("--n 3000 --shift-labels 1500", "--restart"),
        ("--n 3000 --order sorted", "--by-label"),
        ("--n 3000 --prior-shift 1500", "--by-label"),
        ("--data imbalanced", "--by-label"),
        ("--data ramp --ask errors --ask-delta 0.1", "--blind --probability"),
        ("--data imbalanced --lag-label rare=1500", "--blind --lag 1500"),
    ],
)
def test_adding_the_options_to_the_command_gives_the_stated_price(words, first, capsys):
    def figures(*more):
        main(["run", "--json", *words.split(), *more])
        return json.loads(capsys.readouterr().out)

    before = figures()
    assert " ".join(before["suggestions"][0]["options"]).startswith(first)
    for suggestion in before["suggestions"]:
        after = figures(*suggestion["options"])
        for when, (row,) in (("before", before["levels"]), ("after", after["levels"])):
            assert suggestion["price"][f"errors_{when}"] == row["errors"] / before["n"]
            assert suggestion["price"][f"uncertain_{when}"] == row["uncertain"] / before["n"]
            assert suggestion["price"][f"mean_size_{when}"] == pytest.approx(row["mean_size"])
        assert suggestion["options"] not in [each["options"] for each in after["suggestions"]]


def test_drift_gets_the_adaptive_level_and_no_restart_and_then_passes():
    trace = drifting(lag=20)
    before = tcmviz.verdict(trace, 0.1)
    assert before.flagged and [each.kind for each in before.suggestions] == ["adapt"]
    after = tcmviz.verdict(tcmviz.run(before.suggestions[0].experiment), 0.1)
    assert not after.flagged and not after.suggestions
    assert "7,980 revealed labels" in str(after) and "not i.i.d." in str(after) and "band" not in str(after)


def test_a_shuffle_that_hides_drift_is_to_be_undone_first(second_runs):
    assert kinds(drifting(order="shuffled"), 0.1) == ["order"]
    assert not second_runs


def test_nothing_is_offered_that_would_not_help():
    # Errors that come in pairs fail a check, but are as rare as promised in every stretch.
    pairs = np.repeat(np.random.default_rng(2).random(3000), 2)
    labels = np.arange(6000) % 2
    outputs = np.column_stack([np.where(labels, 1 - pairs, pairs), np.where(labels, pairs, 1 - pairs)])
    found = tcmviz.verdict(tcmviz.run(None, labels, model_outputs=outputs, order="file"))
    assert found.flagged and not found.suggestions


def test_the_adaptive_level_is_no_cure_for_errors_that_it_cannot_see():
    trace = scored(chances(6000), 0.4 * (np.arange(6000) > 2000), order="file", stop_after=1500)
    assert "adapt" not in kinds(trace)
    found = tcmviz.verdict(trace.adapted())
    assert found.flagged and "cannot see" in found.finding


def test_a_passing_run_makes_no_second_run(second_runs):
    assert tcmviz.summary(tcmviz.run("ramp", n=2000))["suggestions"] == []
    assert not second_runs


def test_a_command_does_not_wait_for_a_slow_predictor_twice(second_runs, monkeypatch):
    monkeypatch.setattr(run_checks, "seconds_a_seed", lambda family: 60)
    jump, uneven = tcmviz.run("three-bands", n=3000, shift_labels=1500), tcmviz.run("imbalanced")
    assert [each["options"] for each in tcmviz.summary(jump)["suggestions"]] == [["--adapt"]]
    (unpriced,) = tcmviz.summary(uneven)["suggestions"]
    assert (unpriced["options"], unpriced["price"], second_runs) == (["--by-label"], None, [])
    assert kinds(jump) == ["restart", "adapt"]


def test_the_worst_stretch_is_the_worst_of_all_windows():
    trace = tcmviz.run("three-bands", n=1000, shift_labels=600)
    stats, errors = CalibrationStats(RunCounts(trace)), trace.errors(0.1)
    for trial in (1, 40, 100, 650, 1000):
        width = min(stats.stretch, trial)
        worst = np.convolve(errors[:trial], np.ones(width), "valid").max() / width
        assert stats.worst_stretch(0.1, trial) == pytest.approx(worst)


@pytest.mark.skipif(not ELECTRICITY.exists(), reason="The public tables are not here.")
def test_the_adaptive_level_cures_electricity_under_a_late_teacher():
    import pandas as pd
    from sklearn.ensemble import HistGradientBoostingClassifier
    from threadpoolctl import threadpool_limits

    table = pd.read_csv(ELECTRICITY, index_col=0)
    objects, labels = table.drop(columns=["date", "class"]), table["class"].to_numpy()
    with threadpool_limits(1):  # Boosting's threads spin for minutes on a busy machine.
        model = HistGradientBoostingClassifier(random_state=0).fit(objects[:5000], labels[:5000])
        outputs = model.predict_proba(objects[5000:])
    trace = tcmviz.run(None, labels[5000:], model_outputs=outputs, order="file", lag=96)
    assert kinds(trace, 0.1) == ["adapt"]
    errors = trace.adapted().errors(0.1)
    assert trace.errors(0.1).mean() > 0.15
    assert errors.mean() == pytest.approx(0.1, abs=0.003)
    assert np.convolve(errors, np.ones(1344), "valid").max() / 1344 <= 0.17
