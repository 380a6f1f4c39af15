import csv
import json
import shlex
import shutil
import subprocess
import sys

import mslex
import numpy as np
import pandas as pd
import pytest

import tcmviz
from tcmviz.analysis import summary
from tcmviz.cli.main import main
from tcmviz.data.sources import BUILT_IN, DrawnLine
from tcmviz.formats.export import recipes
from tcmviz.formats.export.recipes import as_command, as_python
from tcmviz.options import values
from tcmviz.support.progress import Progress
from tests.experiments import arguments_of
from tests.logs import write_full_log

DELTA = 0.0125
RUNS = [
    *({"data": name} for name in BUILT_IN if name != "usps"),
    {"data": "points-line", "drawing": [(x, x % 2) for x in range(9)], "deterministic": False},
    {"noise": 0.3, "data": "moons", "seed": 7, "scale": "standard", "k": 3},
    {"data": "drawn-line", "drawing": [[1 / 3, 1e-05, 0.9], [0.2, 0.7, 0.1]]},
    {"data": "drawn-plane", "drawing": [[0.1, 2 / 3, 0.1], [0.8, 0.2, 0.3]], "predictor": "bayes"},
    {"data": "iris", "predictor": "universal", "k_growth": (2, 0.5, -1), "order": "file", "scale": "none"},
    {"data": "moons", "interleave": True, "k": 4, "shift_objects": 20},
    {"predictor": "ratio", "by_label": True, "deterministic": True, "order": "sorted", "shift_labels": 30},
    {"lag": 3, "every": 2},
    {"lag_growth": 0.29, "probability": 1 / 3},
    {"lag_random": 5, "stop_after": 0},
    *({"sparse": formula} for formula in ("k^1.5", "1.3^k", "exp(sqrt(k))", "exp(sqrt(k)/ln(k))")),
]
AWKWARD_NAMES = ["-x", 'a, "b"', "it's $HOME", "2", "größe\\n", "--class"]


@pytest.fixture(autouse=True)
def exact_theory_only(monkeypatch):
    """Estimating the success curves of real data would take far longer than these runs."""

    curves = summary.success_curves(tcmviz.Experiment(), Progress())
    monkeypatch.setattr(summary, "success_curves", lambda experiment, progress: curves)


def run_python(script, capsys):
    names = {}
    exec(script, names)
    assert f"'delta': {DELTA}," in capsys.readouterr().out
    return names["trace"].p_values


def run_command(command, capsys, folder):
    assert main([*arguments_of(command), "--json", "--trials", str(folder / "trials.csv")]) == 0
    assert [level["delta"] for level in json.loads(capsys.readouterr().out)["levels"]] == [DELTA]
    return p_values_in(folder / "trials.csv")


def p_values_in(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file)
        return np.array([[row[name] for name in row if name.startswith("p_")] for row in rows], dtype=float)


def assert_both_repeat(trace, capsys, folder):
    assert np.array_equal(run_python(as_python(trace.experiment, DELTA), capsys), trace.p_values)
    assert np.array_equal(run_command(as_command(trace.experiment, DELTA), capsys, folder), trace.p_values)


def awkward_table(folder, separator):
    name = "-my $data; it's & (é).txt" if sys.platform == "win32" else '-my $data; it\'s "new" (é).txt'
    path, numbers = folder / name, np.random.default_rng(0).random((40, 5))
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = ([*row, ["Yes", "yes", "no"][index % 3]] for index, row in enumerate(numbers.tolist()))
        csv.writer(file, delimiter=separator).writerows([AWKWARD_NAMES, *rows])
    return path


@pytest.mark.parametrize("options", RUNS, ids=lambda options: "-".join(map(str, options.values())))
def test_both_recipes_repeat_the_run(options, capsys, tmp_path):
    assert_both_repeat(
        tcmviz.run(n=8 if "points" in str(options.get("data")) else 40, **options), capsys, tmp_path
    )


def test_both_repeat_the_papers_digits(usps_at_hand, capsys, tmp_path):
    assert_both_repeat(tcmviz.run("usps", n=40), capsys, tmp_path)


@pytest.mark.parametrize("separator", [",", ";", "\t"])
def test_both_repeat_an_awkward_table(separator, capsys, tmp_path):
    path = awkward_table(tmp_path, separator)
    trace = tcmviz.run(path, label=6, features=AWKWARD_NAMES[:4], keep_case=True, header=True)
    assert len(trace.label_names) == 3
    assert_both_repeat(trace, capsys, tmp_path)


def test_both_repeat_aligned_text_with_no_header_and_an_archive(capsys, tmp_path):
    objects, labels = np.random.default_rng(0).random((30, 4, 4)), np.arange(30) % 2
    np.savetxt(tmp_path / "plain.txt", np.column_stack([labels, objects[:, 0]]))
    np.savez(tmp_path / "images.npz", X=objects, y=labels)
    assert_both_repeat(tcmviz.run(tmp_path / "plain.txt", label=1), capsys, tmp_path)
    assert_both_repeat(tcmviz.run(tmp_path / "images.npz"), capsys, tmp_path)


def test_both_repeat_a_drawing_that_holds_numpy_numbers(capsys, tmp_path):
    heights = tuple(map(tuple, np.array([[0.1, 0.9], [0.7, 0.2]])))
    assert_both_repeat(tcmviz.run(tcmviz.Experiment(DrawnLine(heights), 30)), capsys, tmp_path)


def test_the_systems_shell_runs_the_command_where_tcmviz_is_not_on_the_path(tmp_path, monkeypatch):
    path = awkward_table(tmp_path, ";")
    # Wine's cmd cannot pass on a quotation mark.
    features = [name for name in AWKWARD_NAMES[:4] if sys.platform != "win32" or '"' not in name]
    trace = tcmviz.run(path, label=6, features=features, header=True, sparse="k^2")
    monkeypatch.setattr(shutil, "which", lambda name: None)
    command = as_command(trace.experiment, DELTA)
    subprocess.run(
        f"{command} --trials trials.csv", shell=True, cwd=tmp_path, check=True, capture_output=True
    )
    assert np.array_equal(p_values_in(tmp_path / "trials.csv"), trace.p_values)


def test_windows_gets_the_quotes_of_cmd(tmp_path, monkeypatch):
    experiment = tcmviz.make_experiment(awkward_table(tmp_path, ";"), label=6, header=True, sparse="k^2")
    monkeypatch.setattr(shutil, "which", lambda name: name)
    monkeypatch.setattr(values, "is_windows", lambda: False)
    words = shlex.split(as_command(experiment, DELTA))
    monkeypatch.setattr(values, "is_windows", lambda: True)
    assert mslex.split(as_command(experiment, DELTA)) == words
    assert words[:2] == ["tcmviz", "run"]


def test_a_command_too_long_for_a_shell_is_refused(tmp_path):
    names = [f"{'long_name_' * 20}{number}" for number in range(300)]
    rows = np.column_stack([np.random.default_rng(0).random((6, 300)), np.arange(6) % 2])
    np.savetxt(tmp_path / "wide.csv", rows, delimiter=",", header=",".join([*names, "y"]), comments="")
    experiment = tcmviz.make_experiment(tmp_path / "wide.csv", label="y", features=names[1:])
    with pytest.raises(tcmviz.Refusal, match="too many for a shell: save the experiment"):
        as_command(experiment, DELTA)


@pytest.mark.parametrize("shape", [(30,), (30, 3), (30, 4, 4)])
def test_python_spells_out_arrays_and_a_learning_function(shape, capsys):
    objects = np.random.default_rng(1).normal(size=shape)
    trace = tcmviz.run(objects, np.arange(30) % 3, teacher=lambda n: n // 2 if n % 2 == 0 else None)
    assert np.array_equal(run_python(as_python(trace.experiment, DELTA), capsys), trace.p_values)


def test_what_a_recipe_cannot_hold_is_refused(monkeypatch):
    monkeypatch.setattr(recipes, "MOST_SPELLED_NUMBERS", 5)
    for experiment in (
        tcmviz.make_experiment(np.linspace(0, 1, 8) ** 2, [0, 1] * 4),
        tcmviz.make_experiment(n=8, teacher=lambda n: n),
    ):
        with pytest.raises(tcmviz.Refusal, match="copy as Python"):
            as_command(experiment, DELTA)
        with pytest.raises(tcmviz.Refusal, match="at most 5"):
            as_python(experiment, DELTA)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "options",
    [
        {"model_outputs": "p_*", "label_time": "came", "by_group": "ward"},
        {"model_outputs": False, "features": ["x", "z", "ward"], "label_time": "came", "order": "file"},
        {"model_outputs": False, "features": ["x", "z"], "scale": "none"},
    ],
)
def test_the_script_of_a_data_frame_keeps_its_times(options, tmp_path, capsys):
    frame = pd.read_csv(write_full_log(tmp_path / "log.csv", 120)).sample(frac=1, random_state=0)
    trace = tcmviz.run(frame, label="y", time="time", **options)
    assert np.array_equal(run_python(as_python(trace.experiment, DELTA), capsys), trace.p_values)
