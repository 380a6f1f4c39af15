import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import tcmviz
from tcmviz.cli.main import main
from tcmviz.errors import Refusal
from tcmviz.formats.saved.files import save_session
from tcmviz.formats.session import Session
from tcmviz.support.atomic import replacing
from tests.experiments import experiment
from tests.saved.grove import FIXTURES

SWEEP = "sweep --k-values 1 --seeds 1"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """As a user's is after a while."""
    monkeypatch.chdir(tmp_path)
    tcmviz.save(tcmviz.make_experiment(np.arange(20) / 7, np.arange(20) % 2), "arrays.json")
    next(tmp_path.glob("*.npz")).with_name("arrays-link").hardlink_to(next(tmp_path.glob("*.npz")))
    assert main(["run", "--n", "30", "--trials", "trials.csv", "--save", "week3.json"]) == 0
    pin = experiment(data="trials.csv", label="label", features=("sigma",))
    save_session(Session(experiment(n=30), pins=(pin,)), Path("pinned.json"))
    shutil.copy(FIXTURES / "grove.csv", "grove.csv")
    shutil.copy(FIXTURES / "version-1-lesson.toml", "lesson")
    Path("package.json").write_text('{"name": "x", "example": {"format": "tcmviz-experiment"}}')
    return tmp_path


def test_no_command_replaces_an_input_or_a_file_of_another_kind(folder, capsys):
    before, npz = contents(folder), next(folder.glob("*.npz")).name
    capsys.readouterr()
    for words, cause in {
        f"{SWEEP} week3.json --csv week3.json": "is read from",
        f"{SWEEP} --csv week3.json": "ending in .csv",
        f"{SWEEP} --csv trials.csv": "is not a sweep's table",
        f"{SWEEP} pinned.json --csv trials.csv": "is read from",
        "run pinned.json --trials trials.csv": "is read from",
        "run trials.csv --label label --trials trials.csv": "is read from",
        f"run arrays.json --trials {npz}": "ending in .csv",
        "run arrays.json --trials arrays-link": "is not replaced",
        "run --trials grove.csv": "is not replaced",
        "run --trials lesson": "is not replaced",
        "run --save lesson": "is not replaced",
        "run --save lesson.toml": "ending in .json",
        "run --trials new.csv --save package.json": "is not replaced",
        "run --trials new --save ./new": "both name",
        f"run --trials {'x' * 300}": "could not be written",
    }.items():
        assert main(words.split()) == 2, words
        out, err = capsys.readouterr()
        assert not out and cause in err.splitlines()[-1], words
    with pytest.raises(Refusal, match="is not replaced"):
        tcmviz.save(experiment(), "package.json")
    assert contents(folder) == before


def test_a_command_can_be_run_again_over_its_own_output_or_an_empty_file(folder):
    Path("empty.txt").touch()
    for words in 2 * [f"{SWEEP} --n 30 --csv empty.txt", "run week3.json --seed 4 --save week3.json"]:
        assert main(words.split()) == 0
    assert tcmviz.load("week3.json").seed == 4 and Path("empty.txt").read_text().startswith("k,n,")


def test_an_experiment_can_be_saved_over_however_it_was_edited(tmp_path):
    path, text = tmp_path / "edited.json", (FIXTURES / "version-1-synthetic.json").read_text()
    backwards = json.dumps(dict(reversed(json.loads(text).items())))
    for data in (text.encode("utf-16"), text.encode("utf-8-sig"), text[:90].encode(), backwards.encode()):
        path.write_bytes(data)
        tcmviz.save(experiment(seed=5), path)
        assert tcmviz.load(path).seed == 5


WRITE_AND_WAIT = """
import pathlib, sys
from tcmviz.support.atomic import replacing
with replacing(pathlib.Path(sys.argv[1])) as file:
    file.write(bytes(100_000))
    print(flush=True)
    input()
"""


def test_a_kill_leaves_the_old_file_and_a_draft_that_a_later_write_removes(tmp_path):
    (tmp_path / "out").write_text("old")
    words = [sys.executable, "-c", WRITE_AND_WAIT, tmp_path / "out"]
    with subprocess.Popen(
        words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=FIXTURES.parents[1]
    ) as writer:
        assert writer.stdout.readline()
        writer.kill()
    (draft,) = tmp_path.glob(".tcmviz-*.draft")
    for is_recent in (True, False):
        with replacing(tmp_path / "other") as file:
            file.write(b"new")
        assert draft.exists() == is_recent
        if is_recent:
            os.utime(draft, (0, 0))
    assert contents(tmp_path) == {"out": b"old", "other": b"new"}


def test_a_file_that_is_held_open_is_waited_for_briefly(tmp_path, monkeypatch):
    pauses, real = [], Path.replace

    def replace(draft, target):
        if sum(pauses) < held_for:
            raise PermissionError(errno.EACCES, "Access is denied")
        return real(draft, target)

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr("time.sleep", pauses.append)
    held_for = 0.1
    tcmviz.save(experiment(seed=1), tmp_path / "a.json")
    held_for = 2
    with pytest.raises(Refusal, match="open in another program: close it"):
        tcmviz.save(experiment(seed=2), tmp_path / "a.json")
    assert tcmviz.load(tmp_path / "a.json").seed == 1 and len(contents(tmp_path)) == 1
