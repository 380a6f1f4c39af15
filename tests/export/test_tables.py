import csv
import sys

import numpy as np
import pytest

from tcmviz.errors import Cancelled, Refusal
from tcmviz.formats.export.kinds import CURVES
from tcmviz.formats.export.tables import write_csv, write_trials
from tcmviz.support.progress import Progress
from tests.experiments import trace_of


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def table_with_labels(folder, *labels):
    path = folder / "table.csv"
    path.write_text(
        "x,label\n" + "".join(f"{row * 0.37 % 5},{labels[row % len(labels)]}\n" for row in range(30)), "utf-8"
    )
    return path


@pytest.mark.parametrize("text", ["=1+1", "+1+1", "-1-1", "@SUM(A1)", "\t=1+1", " =A1", "-ve", "=1"])
def test_a_formula_stays_text_in_cells_and_headers(tmp_path, text):
    write_csv(tmp_path / "out.csv", CURVES, [text], [[text]])
    assert read(tmp_path / "out.csv") == [[f"'{text}"]] * 2


@pytest.mark.parametrize("text", ["-1", "+1", "-2.5e-3", "-", "+", "<b>x", 'a,"b"\nc', "δ = 5%"])
def test_other_text_stays_as_typed(tmp_path, text):
    write_csv(tmp_path / "out.csv", CURVES, [text], [[text]])
    assert read(tmp_path / "out.csv") == [[text]] * 2


def test_numbers_keep_every_digit_and_missing_ones_are_empty(tmp_path):
    write_csv(
        tmp_path / "out.csv", CURVES, "abcde", [(np.float64(-1 / 3), np.int64(-4), None, np.nan, 1e-300)]
    )
    assert read(tmp_path / "out.csv")[1] == [repr(-1 / 3), "-4", "", "", "1e-300"]


@pytest.mark.parametrize(
    "options",
    [
        {"n": 4500, "lag": 7, "every": 2},
        {"data": "iris", "deterministic": True},
        {"data": "iris", "k": 3, "lag_random": 9},
        {"n": 1, "predictor": "bayes"},
    ],
)
def test_the_trials_read_back_as_the_trace(tmp_path, options):
    trace = trace_of(**options)
    write_trials(trace, 0.05, tmp_path / "out.csv", Progress())
    header, *rows = read(tmp_path / "out.csv")
    assert ",".join(header[:7]) == "trial,row,label,sigma,tau,k,revealed_at"
    assert header[7:-4] == [f"p_{name}" for name in trace.label_names]
    assert header[-4:] == ["region", "error", "confidence", "credibility"]
    assert len(rows) == len(trace)
    revealed_at = dict(zip(trace.timetable.taught, trace.timetable.feedback_trials + 1, strict=True))
    for index, (
        trial,
        row,
        label,
        sigma,
        tau,
        k,
        revealed,
        *p_values,
        region,
        error,
        confidence,
        credibility,
    ) in enumerate(rows):
        assert (int(trial), int(row)) == (index + 1, trace.stream.rows[index])
        assert label == trace.label_names[trace.labels[index]]
        assert (float(sigma), float(tau)) == (trace.stream.examples.sigma[index], trace.tau[index])
        assert (k, revealed) == (str(trace.k_at(index + 1) or ""), str(revealed_at.get(index, "")))
        assert list(map(float, p_values)) == trace.p_values[index].tolist()
        second, largest = sorted(map(float, p_values))[-2:]
        assert region == "{" + ", ".join(trace.region(index + 1)) + "}"
        assert (int(error), float(confidence), float(credibility)) == (
            label not in trace.region(index + 1),
            1 - second,
            largest,
        )


def test_a_label_that_is_a_formula_stays_text_in_the_trials(tmp_path):
    trace = trace_of(data=str(table_with_labels(tmp_path, "=1+1", "-1")))
    write_trials(trace, 0.05, tmp_path / "out.csv", Progress())
    assert {row[2] for row in read(tmp_path / "out.csv")[1:]} == {"'=1+1", "-1"}


@pytest.mark.skipif(sys.platform == "win32", reason="symbolic links need a privilege, and Wine makes none")
def test_the_table_being_read_is_spared_under_any_name(tmp_path):
    table = table_with_labels(tmp_path, "a", "b")
    before, trace = table.read_bytes(), trace_of(data=str(table))
    (tmp_path / "link.csv").symlink_to(table)
    for path in (table, tmp_path / "link.csv"):
        with pytest.raises(Refusal, match="the experiment is read from"):
            write_trials(trace, 0.05, path, Progress())
    assert table.read_bytes() == before


def test_cancelling_leaves_the_earlier_file(tmp_path):
    path, progress = tmp_path / "out.csv", Progress()
    write_trials(trace_of(n=5), 0.05, path, progress)
    earlier = path.read_text()
    progress.cancel()
    with pytest.raises(Cancelled):
        write_trials(trace_of(n=50), 0.05, path, progress)
    assert [(each, each.read_text()) for each in tmp_path.iterdir()] == [(path, earlier)]


def test_only_text_beyond_ascii_brings_the_mark_that_excel_needs(tmp_path):
    path, mark = tmp_path / "out.csv", "\ufeff".encode()
    for name in ("café", "plain", "δ"):
        table = table_with_labels(tmp_path, name, "other")
        write_trials(trace_of(data=str(table)), 0.05, path, Progress())
        write_csv(curves := tmp_path / f"{name}.csv", CURVES, ["series"], [[name]])
        assert [each.read_bytes().count(mark) for each in (path, curves)] == [name != "plain"] * 2
        assert read(curves) == [["series"], [name]] and f"p_{name}" in read(path)[0]
