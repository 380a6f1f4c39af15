"""Tables that format 1 saved, rightly read or not."""

import json
import shutil

import chardet
import numpy as np
import pytest

import tcmviz
from tcmviz.cli.main import main
from tcmviz.data.loading import digest_of
from tests.data.table_files import CASES
from tests.saved.grove import FIXTURES

RELEASED = FIXTURES / "released"
CHANGED = "results have changed"


def format_1(folder, table, rows, count, **choices):
    """An experiment as the first release saved it, given what that made of the table."""
    document = json.loads((RELEASED / "stray-words.json").read_text())
    run = document["session"]["experiment"]
    run["source"] |= {"path": str(table), "sha256": digest_of(table), "rows": rows, "features": count}
    run["source"]["choices"] |= choices
    run["length"] = document["session"]["trial"] = rows
    (folder / "old.json").write_text(json.dumps(document))
    return folder / "old.json"


@pytest.mark.parametrize(
    ("name", "features", "words"),
    [
        ("label-copy.json", ("länge", "höhe", "boden"), "without 'code' (a copy of the label)"),
        ("stray-words.json", ("income", "dependents"), "5 features, without 'ticket' (identifiers)"),
    ],
)
def test_a_misread_table_opens_with_a_notice_and_saves_without_one(name, features, words, tmp_path, capsys):
    with pytest.warns(UserWarning, match=CHANGED) as caught:
        experiment = tcmviz.load(RELEASED / name)
    assert words in str(caught[0].message) and experiment.source.choices.features == features
    assert (experiment.seed, experiment.predictor.kind) == (11, "ratio")
    assert main(["run", str(RELEASED / name), "--save", str(tmp_path / "new.json")]) == 0
    assert capsys.readouterr().err.count(CHANGED) == 1
    assert main(["run", str(tmp_path / "new.json")]) == 0 and CHANGED not in capsys.readouterr().err
    assert tcmviz.load(tmp_path / "new.json") == experiment


def test_a_table_that_was_read_rightly_keeps_its_p_values_and_gains_its_facts(recwarn):
    trace = tcmviz.run(RELEASED / "weka.json")
    expected = json.loads((RELEASED / "expected.json").read_text())["weka.json"]
    np.testing.assert_allclose(trace.p_values[-1], expected["last"], rtol=1e-12)
    source = trace.experiment.source
    assert (source.labels, source.choices.features, source.choices.encoding) == (
        3,
        ("height", "mass"),
        "utf-8",
    )
    assert trace.label_names == ("fern", "moss", "reed") and not recwarn.list


def test_a_misread_table_that_has_moved_gets_its_notice_once_found(tmp_path, capsys):
    saved = shutil.copy(RELEASED / "stray-words.json", tmp_path)
    assert main(["run", saved, "--data", str(RELEASED / "loans.csv")]) == 0
    assert CHANGED in capsys.readouterr().err


def test_other_rows_names_and_values_are_taken_as_they_now_are(tmp_path):
    numbered = {"label": "column 3", "features": ["column 1", "column 2"], "header": False}
    ages = tmp_path / "ages.csv"
    ages.write_text("age,label\n" + "".join(f"{age},{age % 2}\n" for age in range(40, 59)) + "90+,1\n")
    huge = tmp_path / "huge.csv"
    huge.write_text("x,z,label\n" + "".join(f"{x / 3},{x}e200,{x % 2}\n" for x in range(20)))
    for table, before, choices, now in (
        (CASES / "arff-comment-becomes-label.arff", (231, 2), numbered, (150, 2)),
        (CASES / "keel.dat", (31, 2), {**numbered, "features": ["@inputs Height", "Mass"]}, (30, 2)),
        (
            CASES / "orange.tab",
            (31, 7),
            {"label": "kind", "features": ["soil", "shade"], "separator": "\t"},
            (30, 4),
        ),
        (ages, (20, 1), {"features": ["age"]}, (20, 1)),
        (huge, (20, 2), {"features": ["x", "z"]}, (20, 1)),
    ):
        with pytest.warns(UserWarning, match=CHANGED):
            trace = tcmviz.run(format_1(tmp_path, table, *before, **choices))
        assert trace.stream.objects.shape == now


def test_a_copy_of_the_label_that_was_picked_by_hand_stays(tmp_path, recwarn):
    saved = format_1(
        tmp_path, CASES / "label-copy-text.csv", 30, 3, label="survived", features=["mass", "alive"]
    )
    assert tcmviz.load(saved).source.choices.features == ("mass", "alive") and not recwarn.list


def test_saved_experiments_outlive_another_guess_at_the_encoding(tmp_path, monkeypatch):
    table = shutil.copy(RELEASED / "birds.csv", tmp_path / "birds.csv")
    new = tcmviz.make_experiment(table, label="art")
    tcmviz.save(new, tmp_path / "new.json")
    layout = {"separator": ";", "decimal": ",", "label": "art"}
    old = format_1(tmp_path, table, 80, 2, features=["länge", "höhe"], **layout)
    monkeypatch.setattr(chardet, "detect", lambda *_, **__: {"encoding": "cp1251"})
    for experiment in (tcmviz.load(old), tcmviz.make_experiment(tmp_path / "new.json", keep_case=True)):
        assert tcmviz.run(experiment).label_names == ("fink", "möwe", "reiher")
