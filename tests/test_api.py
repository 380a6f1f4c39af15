import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

import tcmviz
from tcmviz.cli.main import main
from tcmviz.gui.window import Window
from tests.experiments import trace_of
from tests.manual import DOCS, examples_in

ROOT = Path(__file__).parents[1]
X, Y = np.random.default_rng(0).normal(size=(40, 2)), ["a", "b"] * 20


def python(*words):
    return subprocess.run(
        [sys.executable, *words], cwd=ROOT, capture_output=True, text=True, check=True
    ).stdout


def open_windows():
    return [each for each in QApplication.topLevelWidgets() if isinstance(each, Window) and each.isVisible()]


@pytest.fixture
def closer(qapp):
    """Closes each window once it shows a run, and lists what they showed."""
    views, timer = [], QTimer(interval=10)

    def close():
        for window in open_windows():
            if window.bridge.view:
                views.append(window.bridge.view)
                window.close()

    timer.timeout.connect(close)
    timer.start()
    yield views
    timer.stop()


def test_importing_needs_only_the_standard_library():
    assert "run" in python("-S", "-c", "import tcmviz; tcmviz.Refusal; print(dir(tcmviz))")


def test_a_run_loads_no_qt():
    script = "import sys, tcmviz; tcmviz.run(n=9); print({'PySide6', 'pyqtgraph'} & set(sys.modules))"
    assert python("-c", script) == "set()\n"


def test_every_name_resolves_is_seen_by_type_checkers_and_is_no_submodule():
    source = Path(tcmviz.__file__).read_text("utf-8")
    assert sorted(re.findall(r"import \w+ as (\w+)", source) + re.findall(r" (\w+) = sweep", source)) == dir(
        tcmviz
    )
    assert all(callable(getattr(tcmviz, name)) for name in tcmviz.__all__)
    assert not {path.stem for path in Path(tcmviz.__file__).parent.iterdir()} & set(tcmviz.__all__)
    assert not hasattr(tcmviz, "nothing")


def test_options_mean_what_they_do_on_the_command_line(capsys):
    trace = tcmviz.run(
        "wave", n=np.int64(200), k_growth=np.array([2, 0.3]), lag=np.uint8(3), by_label=np.True_
    )
    words = "run --data wave --n 200 --k-growth 2,0.3 --lag 3 --by-label --json --delta 0.01 0.2"
    assert main(words.split()) == 0
    assert tcmviz.summary(trace, [0.01, 0.2]) == json.loads(capsys.readouterr().out)
    assert tcmviz.make_experiment(trace, k_growth=tcmviz.Schedule(2, 0.3)) == trace.experiment


def test_arrays_and_a_table_of_them_give_the_same_run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = (f"{across},{up},{label}\n" for (across, up), label in zip(X.tolist(), Y, strict=True))
    Path("iris").write_text("u,v,label\n" + "".join(lines))
    assert np.array_equal(tcmviz.run(X, Y, seed=3).p_values, tcmviz.run(Path("iris"), seed=3).p_values)
    assert "40 rows" in capsys.readouterr().err
    assert tcmviz.make_experiment("iris").length == 150


def test_a_learning_function_is_the_teacher():
    lagging = trace_of(n=60, lag=5).p_values
    assert np.array_equal(tcmviz.run(n=60, teacher=lambda n: n - 5 if n > 5 else None).p_values, lagging)
    assert np.array_equal(tcmviz.run(n=60, teacher=[None] * 5 + [*range(1, 99)]).p_values, lagging)
    assert np.array_equal(
        tcmviz.run(n=60, teacher=range(1, 8)).p_values, trace_of(n=60, stop_after=7).p_values
    )


def test_a_saved_run_of_arrays_repeats(tmp_path):
    trace = tcmviz.run(X, Y, teacher=lambda n: n if n % 3 else None)
    tcmviz.save(trace, tmp_path / "run.json")
    for data in (tcmviz.load(tmp_path / "run.json"), str(tmp_path / "run.json")):
        assert np.array_equal(tcmviz.run(data).p_values, trace.p_values)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: tcmviz.run(lags=3), "no option lags: did you mean lag"),
        (lambda: tcmviz.run(delta=0.1), "serves every δ"),
        (lambda: tcmviz.run(X=X, y=Y), r"run\(X, y\)"),
        (lambda: tcmviz.run(n="500"), "n cannot be '500': give a whole number"),
        (lambda: tcmviz.run(k=2.5), "whole number"),
        (lambda: tcmviz.run(k=True), "whole number"),
        (lambda: tcmviz.run(by_label="no"), "True or False"),
        (lambda: tcmviz.run(order="random"), "one of 'shuffled'"),
        (lambda: tcmviz.run(k_growth=0.4), "list of numbers"),
        (lambda: tcmviz.run("waev"), "did you mean wave"),
        (lambda: tcmviz.run("wave", 500), "name each option"),
        (lambda: tcmviz.run(X), "no labels"),
        (lambda: tcmviz.run(X, Y, noise=0.1), "built-in source"),
        (lambda: tcmviz.run(X, Y, sheet="y"), "only to a table"),
        (lambda: tcmviz.run(teacher=lambda n: n + 1), r"L\(1\) is 2"),
        (lambda: tcmviz.run(teacher=lambda n: n, lag=0), "leave out lag"),
        (lambda: tcmviz.run(teacher="lazy"), "give a function"),
        (lambda: tcmviz.summary(tcmviz.run(n=5), 5), "5% is 0.05"),
        (lambda: tcmviz.summary(tcmviz.run(n=5), "5%"), "δ cannot be '5%'"),
        (lambda: tcmviz.summary(tcmviz.Experiment()), "not a trace"),
        (lambda: tcmviz.save("run.json", tcmviz.Experiment()), "not a file's name"),
        (lambda: tcmviz.show(tcmviz.Experiment(), delta=0), "δ cannot be 0"),
    ],
)
def test_a_slip_is_refused_by_its_cause(call, cause):
    with pytest.raises(tcmviz.Refusal, match=cause):
        call()


def test_a_script_shows_twice_and_waits_each_time(closer, tmp_path):
    trace, hook = tcmviz.run(n=80), sys.excepthook
    tcmviz.save(trace, tmp_path / "run.json", delta=0.3)
    tcmviz.show(trace, delta=0.1)
    tcmviz.show(tmp_path / "run.json")
    assert [(view.experiment, view.delta) for view in closer] == [(trace.experiment, d) for d in (0.1, 0.3)]
    assert sys.excepthook is hook


@pytest.mark.parametrize("host", ["application", "notebook"])
def test_it_does_not_wait_where_a_loop_is_running(closer, qtbot, monkeypatch, host):
    experiment = tcmviz.make_experiment(n=80)
    if host == "notebook":
        shell = SimpleNamespace(active_eventloop="qt6")
        monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
        tcmviz.show(experiment)
    else:
        loop = QEventLoop()
        QTimer.singleShot(0, lambda: (tcmviz.show(experiment), loop.quit()))
        loop.exec()
    assert len(open_windows()) == 1
    qtbot.waitUntil(lambda: bool(closer), timeout=30_000)
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert closer[0].experiment == experiment and not open_windows()


def test_every_example_in_the_manual_runs(closer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = [*examples_in(DOCS / "python.md", "python"), *examples_in(DOCS / "models.md", "python")]
    names = {}
    for block in blocks:
        exec(block, names)
    assert len(closer) == 1
    assert all(f"tcmviz.{name}" in "".join(blocks) for name in set(tcmviz.__all__) - {"Trace", "Experiment"})


def test_a_sweep_takes_what_run_takes_and_single_values():
    class Client:
        """As dask's is: no executor, but the owner of one."""

        def get_executor(self, pure):
            return pool

    experiment = tcmviz.make_experiment("wave", n=80)
    expected = tcmviz.sweep_k(experiment, k_values=[3], k_powers=[0.5], seeds=2, significances=[0.1])
    with ThreadPoolExecutor(1) as pool:
        for data, keywords in (("wave", {"n": 80}), (tcmviz.run(experiment), {"executor": Client()})):
            study = tcmviz.sweep_k(
                data, k_values=3, k_powers=0.5, seeds=2, significances=0.1, criterion="size", **keywords
            )
            reading, same = study.at(), expected.at(0.1, "size")
            assert (reading.delta, reading.criterion) == (0.1, same.criterion)
            assert np.array_equal(reading.estimate("size").mean, same.estimate(same.criterion).mean)
    with pytest.raises(tcmviz.Refusal, match="choose from error"):
        reading.history("errors")


@pytest.mark.parametrize(
    "keywords",
    [
        {"significances": "5%"},
        {"schedules": 0.4},
        {"criterion": "error"},
        {"executor": 4},
        {"k_values": None},
    ],
)
def test_a_sweep_refuses_a_wrong_keyword_by_name(keywords):
    with pytest.raises(tcmviz.Refusal, match=f"{next(iter(keywords))} cannot be"):
        tcmviz.sweep_k("wave", **keywords)
