import csv
import io
import json
import os
import subprocess
import sys

import pytest

from tcmviz.cli.main import main
from tcmviz.errors import OUT_OF_MEMORY
from tests.experiments import trace_of
from tests.saved.grove import FIXTURES

LESSON = "version-1-lesson.toml"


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
        ("run --k-growth 1,0.3 --k-growth 1,0.5", "--k-growth is given twice"),
        ("sweep --seeds 20 --seeds 5", "--seeds is given twice"),
        ("figure -o a.png --output b.png", "--output is given twice"),
        *((f"{start} {LESSON}", "is a lesson") for start in ("run", "sweep", "figure -o a.png", "--data")),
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
def test_a_refusal_is_one_line_and_status_2(words, mend, capsys, monkeypatch):
    monkeypatch.chdir(FIXTURES)
    assert main(words.split()) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert mend in printed.err


def test_an_option_may_be_repeated_with_the_same_value(capsys):
    assert main(["run", "--json", "--n", "50", "--n", "5e1"]) == 0
    assert json.loads(capsys.readouterr().out)["n"] == 50


@pytest.mark.parametrize("cause", [MemoryError(), OSError("a.so: failed to map segment from shared object")])
def test_running_out_of_memory_is_one_line(cause, monkeypatch, capsys):
    def run(*_):
        try:
            raise cause
        except Exception as failure:
            raise ImportError("A library's own words") from failure

    monkeypatch.setattr("tcmviz.cli.run.run", run)
    assert main(["run"]) == 2
    assert capsys.readouterr() == ("", f"tcmviz: {OUT_OF_MEMORY}\n")


@pytest.mark.parametrize("command", ["run", "sweep"])
def test_a_closed_standard_output_is_refused(command, capsys, monkeypatch):
    monkeypatch.setattr(sys, "stdout", None)
    assert main([command]) == 2
    assert "Standard output is closed" in capsys.readouterr().err


def test_a_closed_standard_error_leaves_the_json_clean(capsys, monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    assert main(["run", str(FIXTURES / "grove.csv"), "--label", "kind", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["n"] == 30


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
