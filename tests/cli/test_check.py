"""`--check` lets a pipeline stop."""

import json

import numpy as np
import pandas as pd
import pytest

from tcmviz.cli.main import main
from tcmviz.options import values


def log(path, *, drifts=False, unfair=False, seed=0):
    """Save a model's predictions, which may go wrong late in the file or for the site "south"."""
    generator = np.random.default_rng(seed)
    chance, site = generator.beta(0.3, 0.3, 1500), generator.choice(["north", "south"], 1500, p=[0.9, 0.1])
    wrong = (drifts & (np.arange(1500) > 1000)) | (unfair & (site == "south"))
    label = 1 * (generator.random(1500) < np.where(wrong, 0.5, chance))
    pd.DataFrame({"site": site, "p_0": 1 - chance, "p_1": chance, "label": label}).to_csv(path, index=False)
    return [str(path), "--model-outputs", "p_*"]


@pytest.mark.parametrize(
    ("fault", "options", "reason"),
    [
        ({}, ["--group", "site"], ""),
        ({"unfair": True}, [], ""),
        ({"unfair": True}, ["--group", "site"], "south"),
        ({"unfair": True}, ["--by-group", "site"], ""),
        ({"drifts": True}, [], "seem to drift"),
        ({"drifts": True}, ["--order", "file"], "martingale"),
    ],
)
def test_run_fails_only_for_a_reason_and_only_if_asked(fault, options, reason, tmp_path, capsys):
    command = ["run", *log(tmp_path / "log.csv", **fault), *options, "--json"]
    assert main([*command, "--check"]) == (1 if reason else 0)
    printed = capsys.readouterr()
    assert reason in printed.err.splitlines()[-1]
    assert bool(json.loads(printed.out)["alarms"]) == bool(reason)
    assert main(command) == 0


@pytest.mark.parametrize("is_unlike", [False, True])
def test_predict_writes_its_regions_and_fails_on_unlike_rows(is_unlike, tmp_path):
    known, output = log(tmp_path / "log.csv"), tmp_path / "regions.csv"
    log(tmp_path / "new.csv", seed=1)
    new = pd.read_csv(tmp_path / "new.csv").drop(columns="label")
    new[new["p_1"].between(0.3, 0.7) if is_unlike else slice(None)].to_csv(tmp_path / "new.csv", index=False)
    assert (
        main(["predict", *known, "--new", str(tmp_path / "new.csv"), "-o", str(output), "--check"])
        == is_unlike
    )
    assert len(pd.read_csv(output)) > 100


@pytest.mark.parametrize(("windows", "quoted"), [(False, "'home site'"), (True, '"home site"')])
def test_a_cure_is_quoted_for_the_users_shell(windows, quoted, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(values, "is_windows", lambda: windows)
    words = log(path := tmp_path / "log.csv", unfair=True)
    path.write_text(path.read_text().replace("site", "home site"))
    assert main(["run", *words, "--group", "home site"]) == 0
    assert f"(add --by-group {quoted})" in capsys.readouterr().out
