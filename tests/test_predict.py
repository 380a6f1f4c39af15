"""Regions for new objects, from Python and from the command line."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare

import tcmviz
from tcmviz import Refusal
from tcmviz.analysis.predictions import MODEL_CONFIDENCE
from tcmviz.cli.main import main
from tcmviz.data.new_rows import new_objects
from tcmviz.engine import predictions
from tcmviz.support.progress import Progress
from tests.benchmarks import new_rows_study as study

CASES = Path(__file__).parent / "fixtures" / "cases"
GENERATOR = np.random.default_rng(3)
Y = GENERATOR.integers(2, size=81)
X = GENERATOR.normal(size=(81, 2)) + Y[:, None]
CHANCES = 1 / (1 + np.exp(1 - X.sum(axis=1)))
FRAME = pd.DataFrame({"size": X[:, 0] * 100, "soil": np.where(X[:, 1] > 0.5, "clay", "sand"), "kind": Y})


def distance_from_centre(objects, labels):
    return np.abs(objects[:, 0] - labels)


def encoded(trace, given):
    return new_objects(given, trace.stream.dataset, trace.experiment.source, Progress())


@pytest.mark.parametrize(
    ("objects", "options"),
    [
        (X[:, 0], {"k": 5, "lag": 3}),
        (X, {"k": 5, "by_label": True}),
        (X, {"predictor": "ratio", "deterministic": True}),
        (X, {"model": "logistic", "train": 20, "refit": False, "score": "aps"}),
        (X, {"measure": distance_from_centre}),
        (CHANCES, {"score": "aps"}),
        (1 - CHANCES, {}),
        (np.column_stack([1 - CHANCES, CHANCES]), {"score": "margin"}),
    ],
)
def test_a_new_object_gets_the_p_values_of_the_next_trial(objects, options, monkeypatch):
    def run(count):
        given = {"model_outputs": objects[:count]} if objects.max() < 1 else {"data": objects[:count]}
        return tcmviz.run(y=Y[:count], order="file", scale="none", **given, **options)

    whole = run(76)
    numbers = whole.stream.examples.sigma[73:], whole.stream.tau[73:].copy()
    monkeypatch.setattr(
        predictions, "random_numbers", lambda seed, new, text: [np.resize(e, len(new)) for e in numbers]
    )
    np.testing.assert_allclose(tcmviz.predict(run(75), objects[73:76]).p_values[2], whole.p_values[75])


@pytest.mark.parametrize("options", [{}, {"predictor": "ratio"}, {"model": "logistic", "score": "aps"}])
def test_a_row_s_p_values_depend_on_the_seed_and_on_no_other_row(options):
    trace, new = tcmviz.run(X[:60], Y[:60], **options), X[60:]
    together = tcmviz.predict(trace, new).p_values
    assert (tcmviz.predict(trace, new[::-1]).p_values[::-1] == together).all()
    assert (tcmviz.predict(trace, new[7:8]).p_values == together[7]).all()
    assert (tcmviz.predict(trace, new, seed=1).p_values != together).any()


def test_the_random_numbers_of_similar_rows_are_independent_and_uniform():
    objects = np.arange(20_000.0)[:, None]
    sigma, tau = predictions.random_numbers(0, objects)
    counts = np.histogram2d(sigma, tau, 5, [(0, 1)] * 2)[0]
    assert chisquare(counts.ravel()).pvalue > 0.01
    assert (predictions.random_numbers(1, objects)[0] != sigma).all()
    assert len({*predictions.random_numbers(0, np.zeros((2, 1)), pd.DataFrame({"text": ["a", "b"]}))[1]}) == 2


def test_rare_features_do_not_make_new_rows_stranger_than_known_ones():
    assert 0.05 < study.missed_with_rare_features(runs=10) < 0.14


def test_rows_in_another_unit_get_every_label_and_the_column_is_named():
    with pytest.warns(UserWarning, match="unlike the known ones in 'mass',"):
        found = tcmviz.predict(CASES / "changed-units.csv", CASES / "changed-units-new.csv")
    assert found.unlike_columns == ("mass",)
    assert set(found.regions(0.99)) == {found.label_names} and all("'mass'" in note for note in found.note)


def test_one_far_row_leaves_the_others_alone():
    trace = tcmviz.run(X[:70], Y[:70])
    found = tcmviz.predict(trace, [[0.5, 0.5], [0.5, 1e140], [0.4, 0.6]])
    assert [bool(note) for note in found.note] == [False, True, False] and not found.warnings
    assert (found.p_values[0] == tcmviz.predict(trace, [[0.5, 0.5]]).p_values).all()


def test_several_rows_of_each_new_subject_do_not_make_a_batch_unlike():
    new = pd.read_csv(CASES / "repeated-subjects-new.csv")
    few = new[new["patient_id"].isin(new["patient_id"].unique()[:4])]
    found = tcmviz.predict(CASES / "repeated-subjects.csv", pd.concat([few] * 10))
    assert not found.unlike_columns and len(set(found.identifiers["patient_id"])) == 4


def test_a_column_of_categories_is_named_once():
    with pytest.warns(UserWarning, match="unlike"):
        found = tcmviz.predict(FRAME, FRAME.assign(soil="clay"), label="kind")
    assert found.unlike_columns == ("soil",)


@pytest.mark.parametrize("prefit", [False, True])
def test_known_rows_that_the_model_was_trained_on_are_caught(prefit):
    from sklearn.ensemble import RandomForestClassifier

    generator = np.random.default_rng(0)
    labels = generator.integers(2, size=600)
    objects = generator.normal(size=(600, 4)) + 0.5 * labels[:, None]
    model = RandomForestClassifier(20, random_state=0).fit(objects[:200], labels[:200])

    def unlike(known):
        if prefit:
            found = tcmviz.predict(objects[known], objects[400:], y=labels[known], model=model, prefit=True)
        else:
            outputs = model.predict_proba(objects)
            found = tcmviz.predict(tcmviz.run(model_outputs=outputs[known], y=labels[known]), outputs[400:])
        return found.unlike_columns

    assert not unlike(slice(200, 400))
    with pytest.warns(UserWarning, match="unlike|trained"):
        assert MODEL_CONFIDENCE in unlike(slice(200))


def test_the_regions_come_with_what_the_run_found(tmp_path, capsys):
    case = CASES / "drift.csv"
    with pytest.warns(UserWarning, match="the alarm rings"):
        found = tcmviz.predict(case, case)
    verdict = found.verdict(0.1)
    assert verdict.finding == tcmviz.summary(tcmviz.run(case), 0.1)["levels"][0]["verdict"]
    assert not verdict.reassuring
    main(["predict", str(case), "--new", str(case), "--delta", "0.1", "-o", str(tmp_path / "out.csv")])
    printed = capsys.readouterr().out
    assert all(sentence in printed for sentence in (verdict.finding, *verdict.notes, *found.warnings))


def test_the_answers_can_be_joined_back_by_their_identifiers(tmp_path):
    FRAME.to_csv(known := tmp_path / "known.csv", index=False)
    names = [f"=plot-{number:03}" for number in range(81)]
    FRAME.assign(plot_id=names).to_csv(new := tmp_path / "new.csv", index=False)
    main(["predict", str(known), "--label", "kind", "--new", str(new), "-o", str(tmp_path / "out.csv")])
    written = pd.read_csv(tmp_path / "out.csv")
    assert written.columns[-2:].tolist() == ["plot_id", "note"]
    assert written["plot_id"].tolist() == [f"'{name}" for name in names]


def test_new_rows_are_matched_by_name_and_encoded_like_the_known(tmp_path):
    FRAME.to_csv(known := tmp_path / "known.csv", index=False)
    (new := tmp_path / "new.csv").write_text("id;Soil;size\n7;SAND;1,5\n8;peat;2,5\n9;clay;\n")
    objects = encoded(tcmviz.run(known, label="kind"), new)
    assert objects.objects.tolist() == [
        [1.5, 0, 1],
        [2.5, 0, 0],
        [pytest.approx(FRAME["size"].median()), 1, 0],
    ]
    assert "'soil' in 1 row, such as 'peat'" in objects.notes[-1] and "median" in objects.notes[-2]


def test_new_rows_are_scaled_like_the_known():
    plain, stretched = (
        tcmviz.predict(each[:70], each[70:], y=Y[:70], deterministic=True) for each in (X, X * [1024, 1])
    )
    assert (plain.p_values == stretched.p_values).all()


def test_unnamed_columns_are_matched_with_or_without_the_label(tmp_path):
    np.savetxt(known := tmp_path / "known.csv", np.column_stack([Y, X]), delimiter=",")
    trace = tcmviz.run(known, label=1)
    for text in ("2.5,3.5\n", "1,2.5,3.5\n"):
        (new := tmp_path / "new.csv").write_text(text)
        assert encoded(trace, new).objects.tolist() == [[2.5, 3.5]]


def test_a_model_that_picks_columns_by_name_gets_the_new_frame():
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    model = make_pipeline(make_column_transformer((OneHotEncoder(), ["soil"])), LogisticRegression())
    new = pd.DataFrame({"soil": ["clay", "sand"], "size": [0, 0]})
    found = tcmviz.predict(FRAME, new, label="kind", model=model, train=30, deterministic=True)
    assert found.p_values.argmax(axis=1).tolist() == [1, 0]


def test_a_saved_frame_keeps_its_columns(tmp_path):
    trace = tcmviz.run(FRAME, label="kind")
    tcmviz.save(trace, tmp_path / "saved.json")
    again = tcmviz.predict(tmp_path / "saved.json", FRAME[:5])
    assert (again.p_values == tcmviz.predict(trace, FRAME[:5]).p_values).all()


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        (None, "Every row has a label"),
        (FRAME[["size"]], "no column 'soil'"),
        (FRAME.assign(size="big"), "'big' in the new"),
        (np.zeros((2, 5)), "5 unnamed columns"),
        (FRAME.assign(size=1e200), "1e150"),
    ],
)
def test_rows_that_do_not_fit_are_refused(new, cause):
    with pytest.raises(Refusal, match=cause):
        tcmviz.predict(FRAME, new, label="kind")


def test_the_command_predicts_a_file_s_own_unlabelled_rows(tmp_path, capsys):
    case, out = CASES / "unlabelled-rows.csv", tmp_path / "out.csv"
    assert main(["predict", str(case), "--delta", "0.2", "-o", str(out)]) == 0
    assert "only if the new rows are like the known" in capsys.readouterr().out
    header, *lines = csv.reader(out.read_text().splitlines())
    found = tcmviz.predict(case)
    numbers = ["confidence", "credibility", *(f"p_{y}" for y in found.label_names)]
    assert header == ["row", "region", *numbers, *found.identifiers, "note"]
    assert [int(line[0]) for line in lines] == [26, 27, 28, 29, 30]
    for line, p, region in zip(lines, found.p_values.tolist(), found.regions(0.2), strict=True):
        assert line[1] == "{" + ", ".join(region) + "}"
        assert [*map(float, line[2 : 2 + len(numbers)])] == [1 - sorted(p)[-2], max(p), *p]
    assert main(["predict", str(case), "--new", str(out), "-o", str(out)]) == 2


@pytest.mark.parametrize("options", [{}, {"model": "logistic"}])
def test_regions_for_held_out_rows_miss_about_delta(shared, options):
    bank = pd.read_csv(shared / "data" / "tables" / "bank.csv", sep=";").sample(frac=1, random_state=0)
    regions = tcmviz.predict(bank[1500:], bank[:1500], label="y", **options).regions(0.1)
    assert 0.07 < np.mean([y not in region for y, region in zip(bank["y"], regions, strict=False)]) < 0.13
