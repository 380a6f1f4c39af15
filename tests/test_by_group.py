"""Calibrating by group, from the option to the saved file."""

import json

import numpy as np
import pandas as pd
import pytest

import tcmviz
from tcmviz.analysis.calibration.neglect import neglected_group
from tcmviz.analysis.calibration.run_checks import RunChecks
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.calibration.verdict import verdict_of
from tcmviz.analysis.counts import RunCounts
from tcmviz.analysis.groups import groups_of
from tcmviz.cli.main import main
from tcmviz.engine.explain import bag_at, explain
from tcmviz.errors import Refusal
from tcmviz.formats.export.recipes import as_command, as_python
from tcmviz.formats.export.tables import write_trials
from tcmviz.support.progress import Progress
from tests import brute_force
from tests.experiments import arguments_of
from tests.predictors.contract import Case

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SITES = np.array(["north", "south", "west"])


def clinic(rows=36, seed=0):
    rng = np.random.default_rng(seed)
    columns = {"a": rng.normal(size=rows), "b": rng.normal(size=rows), "site": rng.choice(SITES, rows)}
    return pd.DataFrame(columns | {"y": rng.integers(2, size=rows)})


def from_outputs(score):
    return brute_force.from_probabilities(lambda x: x, score)


@pytest.mark.parametrize("by_label", [False, True])
@pytest.mark.parametrize(
    ("options", "scores"),
    [
        ({"features": ["a"], "k": 3}, brute_force.vote(lambda n: 3, 2)),
        ({"features": ["a", "b"], "k": 3}, brute_force.vote(lambda n: 3, 2, brute_force.euclidean_distance)),
        ({"features": ["a", "b"], "predictor": "ratio"}, brute_force.ratio()),
        ({"model_outputs": ["p_1"], "score": "lac"}, from_outputs("lac")),
        ({"model_outputs": ["p_1"], "score": "aps"}, from_outputs("aps")),
    ],
)
def test_p_values_equal_brute_force(options, scores, by_label):
    frame = clinic(20).assign(p_1=lambda rows: 1 / (1 + np.exp(rows.a - 2 * rows.y + 1)))
    trace = tcmviz.run(frame, label="y", by_group="site", by_label=by_label, lag=2, **options)
    stream, sites = trace.stream, frame.site.to_numpy()[trace.stream.rows - 1]
    case = Case(stream.examples, stream.tau, trace.timetable.learned_at, by_label, True, sites)
    assert trace.p_values == pytest.approx(brute_force.replay(scores, case)[0])
    why = explain(trace, 20, bag_at(trace, 20, Progress()), Progress())
    assert (why.group, why.p_value) == (sites[-1], pytest.approx(trace.true_p[-1]))


def test_a_fitted_model_and_your_own_measure_rank_within_the_group_too():
    frame = clinic(30)

    def distance_from_median(objects, labels):
        return np.abs(objects[:, 0] - labels - np.sort(objects[:, 0])[len(objects) // 2])

    for options in ({"model": "logistic", "train": 8}, {"measure": distance_from_median}):
        trace = tcmviz.run(frame, label="y", features=["a", "b"], by_group="site", **options)
        sites = frame.site.to_numpy()[trace.stream.rows - 1]
        for trial in range(20, 31):
            why = explain(trace, trial, bag_at(trace, trial, Progress()), Progress())
            rivals = why.breakdown.after[sites[why.members] == sites[trial - 1]]
            stranger, tied = (rivals > why.breakdown.score).sum(), (rivals == why.breakdown.score).sum() + 1
            expected = (stranger + (1 - trace.tau[trial - 1]) * tied) / (len(rivals) + 1)
            assert trace.true_p[trial - 1] == pytest.approx(expected)


def test_the_minority_is_neglected_until_its_group_is_calibrated():
    def rates(**options):
        level = tcmviz.summary(tcmviz.run("two-groups", **options), group="group")["levels"][0]
        return level["error_rate_by_group"]

    assert rates()["minority"] > 0.15 > 0.03 > rates()["majority"]
    assert rates(by_group="group") == pytest.approx({"majority": 0.05, "minority": 0.05}, abs=0.015)


@pytest.mark.parametrize(("data", "column"), [("ramp", "x"), ("iris", 1)])
def test_a_longer_run_extends_a_shorter_one_though_numbers_are_binned(data, column):
    short, long = (tcmviz.run(data, n=n, by_group=column).p_values for n in (60, 150))
    assert (short == long[:60]).all() and (long != tcmviz.run(data, n=150).p_values).any()


def test_an_imagined_object_is_ranked_in_the_group_where_it_lies():
    trace = tcmviz.run("two-groups", n=200, by_group="group")
    bag = bag_at(trace, 200, Progress())
    for x, group in ((0.1, "majority"), (0.9, "minority")):
        why = explain(trace, 200, bag, Progress(), probe=(x,))
        is_alike = (trace.stream.objects[:199, 0] > 0.8) == (x > 0.8)
        assert (why.group, len(why.ranked)) == (group, is_alike.sum() + 1)


def test_predict_ranks_within_the_group_and_gives_an_unseen_group_every_label(tmp_path):
    known, new = clinic(200), clinic(4, 1).drop(columns="y").assign(site=["south", "SOUTH", "east", None])
    known["p_1"], new["p_1"] = 1 / (1 + np.exp(known.a - 2 * known.y + 1)), 0.7
    for frame, name in ((known, "known.csv"), (new, "new.csv")):
        frame.to_csv(tmp_path / name, index=False)
    options = {"label": "y", "model_outputs": "p_1", "deterministic": True}
    found = tcmviz.predict(tmp_path / "known.csv", tmp_path / "new.csv", by_group="site", **options)
    south = known[known.site == "south"]
    own = np.where(south.y, south.p_1, 1 - south.p_1)
    expected = [((own <= chance).sum() + 1) / (len(own) + 1) for chance in (0.3, 0.7)]
    assert found.p_values == pytest.approx(np.array([expected, expected, [1, 1], [1, 1]]))
    assert [bool(note) for note in found.note] == [False, False, True, True]
    with pytest.raises(Refusal, match="no column 'site'"):
        tcmviz.predict(tmp_path / "known.csv", new.drop(columns="site"), by_group="site", **options)


def test_an_array_groups_as_its_column_does_and_is_saved_and_copied(tmp_path):
    frame = clinic(60)
    objects, codes = frame[["a", "b"]].to_numpy(), np.searchsorted(SITES, frame.site)
    by_name = tcmviz.run(frame, label="y", features=["a", "b"], by_group="site")
    by_array = tcmviz.run(objects, frame.y, by_group=codes)
    assert (by_name.p_values == by_array.p_values).all()
    for trace in (by_name, by_array):
        tcmviz.save(trace, tmp_path / "saved.json")
        assert (tcmviz.run(tmp_path / "saved.json").p_values == trace.p_values).all()
        exec(as_python(trace.experiment, 0.1, trace.experiment.by_group), script := {})
        assert (script["trace"].p_values == trace.p_values).all()
    found = tcmviz.predict(by_array, objects[:2], groups=[1, 7])
    assert (found.p_values[0] < 1).all() and (found.p_values[1] == 1).all()


def test_files_hold_the_calibrated_column_and_no_other_that_is_left_out(tmp_path):
    frame = clinic().assign(site=lambda rows: "=" + rows.site, ward=["secret", "hidden"] * 18)
    trace = tcmviz.run(frame, label="y", features=["a", "b"], by_group="site")
    tcmviz.save(trace, tmp_path / "saved.json")
    assert [column.name for column in tcmviz.run(tmp_path / "saved.json").stream.columns] == [
        "a",
        "b",
        "site",
    ]
    write_trials(trace, 0.05, tmp_path / "trials.csv", Progress())
    written = pd.read_csv(tmp_path / "trials.csv")
    assert list(written.group) == ["'" + site for site in frame.site[written.row - 1]]


def test_the_copied_command_keeps_both_columns(tmp_path, capsys):
    clinic().to_csv(table := tmp_path / "clinic.csv", index=False)
    trace = tcmviz.run(table, features=["a", "b"], by_group="SITE")
    assert main([*arguments_of(as_command(trace.experiment, 0.2, "a")), "--json"]) == 0
    copied = json.loads(capsys.readouterr().out)["levels"][0]
    assert copied == tcmviz.summary(trace, 0.2, "a")["levels"][0]
    assert tcmviz.make_experiment(trace, by_group=False).by_group == "" != trace.experiment.by_group


@pytest.mark.parametrize(
    ("by_group", "words"),
    [
        ("y", "--by-label"),
        ("town", "no column"),
        (True, "cannot be True"),
        ([1, 2], "36 rows"),
        (clinic().y, "labels"),
    ],
)
def test_what_cannot_group_the_rows_is_refused(by_group, words):
    with pytest.raises(Refusal, match=words):
        tcmviz.make_experiment(clinic(), label="y", by_group=by_group)


def test_a_neglected_group_is_flagged_only_if_asked_about_and_the_cure_clears_it():
    trace = tcmviz.run("two-groups", n=2000)
    stats, groups = CalibrationStats(RunCounts(trace)), groups_of(trace.stream, "group")
    assert not verdict_of(stats, 0.05, 2000).flagged
    verdict = RunChecks(trace, Progress(), groups).verdict(0.05, Progress())
    assert verdict.flagged and not verdict.reassuring and not verdict.failed
    in_minority = trace.stream.objects[:, 0] >= 0.8
    assert "“minority”" in verdict.finding
    assert f"{trace.errors()[in_minority].sum()} of its {in_minority.sum()} trials" in verdict.finding
    (cure,) = verdict.suggestions
    cured = tcmviz.run(cure.experiment)
    assert cure.options == ("--by-group", "group")
    assert cure.price.uncertain_after == pytest.approx(cured.uncertain().mean())
    assert RunChecks(cured, Progress()).verdict(0.05, Progress()).neglected_group is None


def test_groups_that_are_calibrated_seldom_ring_the_alarm():
    def alarms(seed):
        trace = tcmviz.run("ramp", n=600, seed=seed, predictor="bayes", by_group="x")
        stats, groups = CalibrationStats(RunCounts(trace)), groups_of(trace.stream, "x")
        found = (neglected_group(stats, groups, 0.1, trial) for trial in range(100, 601, 100))
        return any(each and each.alarming for each in found)

    assert sum(map(alarms, range(60))) <= 1
