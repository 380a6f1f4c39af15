"""What holds of the package as a whole."""

import doctest
import gc
import os
import re
import subprocess
import sys
import weakref
from pathlib import Path

import tcmviz
from tcmviz import api
from tcmviz.formats.session import Session
from tcmviz.notebook import results
from tcmviz.options.table import all_options
from tcmviz.sweep import study
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.following import current_explanation
from tcmviz.workbench.tuning import Tuning
from tests.experiments import experiment
from tests.settling import wait_until_idle

PACKAGE = Path(tcmviz.__file__).parent

IMPORT_EVERYTHING = """
import csv, importlib, os, pkgutil, sys
import numba, pyqtgraph, scipy.special, sklearn.tree, duckdb, tcmviz

def state():
    return csv.field_size_limit(), dict(os.environ), sys.getswitchinterval(), sys.excepthook

before = state()
for module in pkgutil.walk_packages(tcmviz.__path__, "tcmviz."):
    importlib.import_module(module.name)
assert state() == before
"""


def test_importing_changes_nothing_on_disk_or_in_the_process(tmp_path):
    folders = {
        name: str(tmp_path / name) for name in ("TCMVIZ_CACHE_DIR", "TCMVIZ_CONFIG_DIR", "TCMVIZ_DATA_DIR")
    }
    subprocess.run([sys.executable, "-B", "-c", IMPORT_EVERYTHING], env=os.environ | folders, check=True)
    assert not list(tmp_path.iterdir())


def test_a_closed_workbench_is_freed_with_its_runs():
    bench = Workbench(Session(experiment(n=200), trial=100))
    wait_until_idle(bench)
    bench.part(Tuning).follow()
    current_explanation(bench, bench.view)
    wait_until_idle(bench)
    kept = [weakref.ref(bench), weakref.ref(bench.view.trace)]
    bench.close()
    del bench
    gc.collect()
    assert not any(each() for each in kept)


def test_the_examples_in_the_public_docstrings_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for module in (api, study, results, tcmviz.experiment):
        failed, attempted = doctest.testmod(module)
        assert attempted and not failed
    assert all(f"\n{name}\n" in tcmviz.run.__doc__ for name in all_options() if name != "data")


def test_no_two_classes_share_a_name():
    # The notebook's classes are the public forms of the engine's and the sweep's, and keep their names.
    paths = (path for path in PACKAGE.rglob("*.py") if path.parent.name != "notebook")
    sources = "\n".join(path.read_text("utf-8") for path in paths)
    names = re.findall(r"^class ([A-Z]\w*)", sources, re.MULTILINE)
    assert {name for name in names if names.count(name) > 1} == set()
