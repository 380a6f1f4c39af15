import json

import pytest

from tcmviz.cli.main import main
from tcmviz.formats.saved.files import load_session, save_session
from tcmviz.formats.session import Session
from tests.experiments import experiment
from tests.saved.grove import add_a_tree, grove_in, saved_grove_in


@pytest.fixture
def tcmviz_run(capsys):
    def tcmviz_run(*words):
        status = main(["run", "--json", *map(str, words)])
        out, err = capsys.readouterr()
        return (json.loads(out) if status == 0 else status), err

    return tcmviz_run


def test_a_moved_table_is_named_and_found_again_for_pins_too(tmp_path, tcmviz_run):
    table, saved = grove_in(tmp_path), tmp_path / "saved.json"
    own = experiment(data=str(table), label="kind", k=2, n=25, scale="none")
    save_session(Session(own, pins=(experiment(data=str(table), label="soil"),)), saved)
    expected, _ = tcmviz_run(saved)
    moved = table.rename(tmp_path / "renamed.txt")
    assert tcmviz_run(saved, "--data", moved, "--save", saved) == (expected, "")
    session = load_session(saved)
    assert {each.source.path for each in (session.experiment, *session.pins)} == {str(moved.resolve())}
    assert session.pins[0].source.choices.label == "soil"


def test_a_missing_table_is_refused_by_name(tmp_path, tcmviz_run):
    saved, table = saved_grove_in(tmp_path)
    table.unlink()
    status, said = tcmviz_run(saved)
    assert status == 2 and "grove.csv cannot be found" in said and "--data" in said


def test_a_changed_table_is_used_only_when_named(tmp_path, tcmviz_run):
    saved, table = saved_grove_in(tmp_path)
    add_a_tree(table)
    for words in ((), ("--label", "soil")):
        status, said = tcmviz_run(saved, *words)
        assert status == 2 and "grove.csv has changed" in said
    result, said = tcmviz_run(saved, "--data", table)
    assert (result["n"], result["labels"]) == (31, ["ash", "elm", "oak"])
    assert "not the saved ones" in said
