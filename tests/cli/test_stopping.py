"""Work ends promptly when it is stopped, and does not begin if its result could not be kept."""

import errno
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from sklearn.linear_model import LogisticRegression

import tcmviz
from tcmviz.cli.main import main
from tcmviz.engine import online
from tcmviz.errors import Cancelled
from tcmviz.support.progress import Progress

INTERRUPTED_AS_NUMPY_LOADS = """
import signal, sys

def interrupt(event, arguments):
    if event == "import" and arguments[0] == "numpy":
        signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(interrupt)
from tcmviz.cli.main import main
sys.exit(main(["run"]))
"""
fitting, abandoned = Event(), Event()


class Endless(LogisticRegression):
    def fit(self, X, y):
        fitting.set()
        try:
            while True:
                abandoned.wait(0.01)
        finally:
            abandoned.set()


def test_cancelling_ends_a_fit_that_never_asks():
    progress, experiment = Progress(), tcmviz.make_experiment("iris", model=Endless())
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(online.run, experiment, progress)
        assert fitting.wait(120)
        progress.cancel()
        with pytest.raises(Cancelled):
            running.result(60)
    assert abandoned.wait(60)


def test_ctrl_c_while_the_libraries_load_prints_nothing():
    ended = subprocess.run(
        [sys.executable, "-c", INTERRUPTED_AS_NUMPY_LOADS], capture_output=True, check=False
    )
    assert ended.returncode != 0
    assert ended.stdout + ended.stderr == b""


def test_a_folder_that_takes_no_file_is_refused_before_the_run(tmp_path, monkeypatch, capsys):
    def refuse(*_, **__):
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr("pathlib.Path.touch", refuse)
    monkeypatch.delattr("tcmviz.cli.run.run")
    assert main(["run", "--trials", str(tmp_path / "trials.csv")]) == 2
    assert "could not be written (permission denied)" in capsys.readouterr().err


def test_a_full_temporary_folder_is_named_with_a_mend(tmp_path, monkeypatch, capsys):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "table.csv").write_text("x,label\n1,a\n2,b\n3,a\n4,b\n")
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    assert main(["run", str(tmp_path / "table.csv")]) == 2
    message = capsys.readouterr().err
    assert tempfile.gettempdir() in message
    assert "TMPDIR" in message


def test_an_import_is_never_cut_short(tmp_path, monkeypatch):
    source = "import time\nfor _ in range(30):\n    time.sleep(0.01)\nfinished.set()\n"
    (tmp_path / "slow_library.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("builtins.finished", finished := Event(), raising=False)
    monkeypatch.setattr("tcmviz.support.progress._GRACE_SECONDS", 0.01)
    progress = Progress()
    progress.cancel()
    with pytest.raises(Cancelled):
        progress.wait_for(lambda: __import__("slow_library"))
    assert finished.wait(60)
