import csv
import io
import json
import os
import subprocess
import sys

import pytest

from tcmviz.cli.main import main
from tests.experiments import trace_of


def test_json_is_one_object_with_the_designed_fields(capsys):
    assert main(["run", "--json", "--delta", "0.05", "20%", "--delta", "0.3"]) == 0
    summary, trace = json.loads(capsys.readouterr().out), trace_of()
    assert (summary["n"], summary["labels"], summary["theory"]) == (5000, ["A", "B", "C"], "exact")
    assert summary["critical_delta"] == pytest.approx(0.141, abs=1e-3)
    assert 0 <= summary["log10_martingale_max"] < 2
    assert [level["delta"] for level in summary["levels"]] == [0.05, 0.2, 0.3]
    first = summary["levels"][0]
    assert [first[kind] for kind in ("errors", "uncertain", "empty")] == [
        trace.errors().sum(),
        trace.uncertain().sum(),
        trace.empty().sum(),
    ]
    assert (first["error_band"], first["complementary"]) == ([220, 281], 0)
    assert first["success"] == pytest.approx(0.2577, abs=1e-3)
    assert first["error_rate_by_label"]["B"] == trace.errors()[trace.labels == 1].mean()


def test_real_data_is_an_estimate_in_words_too(capsys):
    assert main(["run", "--data", "iris", "--order", "file"]) == 0
    printed = capsys.readouterr().out
    assert "estimates" in printed
    assert "file order" in printed


def test_trials_hold_the_run_at_full_precision(tmp_path):
    assert (
        main(["run", "--n", "1,000", "--lag", "2", "--every", "3", "--trials", str(tmp_path / "t.csv")]) == 0
    )
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert [float(row["p_B"]) for row in rows] == trace_of(n=1000, lag=2, every=3).p_values[:, 1].tolist()
    assert [row["revealed_at"] for row in rows[:3]] == ["", "", "5"]


@pytest.mark.parametrize(
    ("words", "mend"),
    [
        ("run --delta 95", "δ = 0.05"),
        ("run --delta nan", "between 0 and 1"),
        ("run --lag -3", "from 0"),
        ("run --n 1e12", "to 2,000,000"),
        ("run --n 2.5", "whole number"),
        ("run --k-growth 1", "C,A"),
        ("run --frobnicate", "--help"),
        ("run nowhere.csv", "nowhere.csv"),
        ("run --delta 0.05 table.csv", "put it before --delta"),
        ("run .", "is a folder"),
        ("run ~no-such-user/table.csv", "neither a file"),
        (f"run {'x' * 300}", "x" * 300),
        ("run --trials nowhere/trials.csv", "no folder nowhere"),
        ("run --trials trials.xlsx", "ending in .csv"),
        ("--delta 0", "between 0 and 1"),
    ],
)
def test_a_refusal_is_one_line_and_status_2(words, mend, capsys):
    assert main(words.split()) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert mend in printed.err


def test_trials_never_replace_a_saved_experiment(tmp_path):
    saved = tmp_path / "week3.json"
    assert main(["run", "--n", "50", "--save", str(saved)]) == 0
    before = saved.read_bytes()
    assert main(["run", str(saved), "--trials", str(saved)]) == 2
    assert saved.read_bytes() == before


def test_a_narrow_ascii_terminal_loses_no_figure(monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), "ascii")
    monkeypatch.setattr(sys, "stdout", terminal)
    monkeypatch.setenv("COLUMNS", "30")
    assert main(["run"]) == 0
    assert b"220-281" in terminal.buffer.getvalue()
    assert b"delta0 = 14.1%" in terminal.buffer.getvalue()


def test_a_closed_pipe_ends_the_run_quietly(monkeypatch, capsys):
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert main(["run", "--n", "50", "--json"]) == 141
    assert capsys.readouterr().err == ""


def test_running_loads_no_qt():
    code = (
        "import sys, tcmviz.cli.main as m; m.main(['run', '--n', '50']); sys.exit('PySide6' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0
