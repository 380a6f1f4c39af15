"""Compiled kernels on disk, and filling that cache ahead of time."""

import os
import subprocess
import sys
import time

import pytest

from tcmviz.support import compiled, progress, resources
from tcmviz.workbench import warming

DAY = 24 * 3600


def double(number):
    return 2 * number


def comes_from_the_cache():
    """As at a new start of the program."""
    kernel = compiled.kernel(double)
    assert kernel(21) == 42
    assert not progress.kernels_being_compiled
    return bool(kernel.stats.cache_hits)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    folder = tmp_path / "kernels" / ("0" * 16)
    for module in compiled, warming:
        monkeypatch.setattr(module, "kernel_folder", lambda: folder)
    return folder


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-100], lambda data: data[:500] + bytes(100) + data[600:]],
    ids=["emptied", "cut short", "overwritten"],
)
def test_a_damaged_file_is_compiled_again_and_mended(folder, damage):
    assert not comes_from_the_cache()
    (file,) = folder.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert not comes_from_the_cache()
    assert comes_from_the_cache()


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    folder.parent.touch()
    assert not comes_from_the_cache()
    assert not warming.is_due()


def test_an_edit_to_a_file_that_only_holds_constants_gives_another_folder(tmp_path, monkeypatch):
    constants = tmp_path / "predictors" / "bounds.py"
    constants.parent.mkdir()
    monkeypatch.setattr(resources, "_PACKAGE", tmp_path)
    folders = set()
    for text in ("UNDERFLOW = 1e-30", "UNDERFLOW = 1e-20"):
        constants.write_text(text)
        folders.add(resources.kernel_folder.__wrapped__())
    assert len(folders) == 2


def age(folder, days):
    folder.mkdir(parents=True, exist_ok=True)
    os.utime(folder, (time.time() - days * DAY,) * 2)


def test_only_folders_of_kernels_unused_for_a_month_are_removed(folder):
    for name, days in ("a" * 16, 40), ("b" * 16, 20), ("notes", 40):
        age(folder.with_name(name), days)
    comes_from_the_cache()
    assert {each.name for each in folder.parent.iterdir()} == {folder.name, "b" * 16, "notes"}


def test_loading_counts_as_use(folder):
    comes_from_the_cache()
    age(folder, 40)
    assert comes_from_the_cache()
    assert time.time() - folder.stat().st_mtime < DAY


def test_warming_reaches_every_predictor_and_the_martingale():
    script = """
from tcmviz.workbench import warming
warming.warm_up()
from tcmviz.engine import jumper
from tcmviz.predictors.fixed import measure
from tcmviz.predictors.pairs import bounds_cache, ratio_kernel, vote_kernel
kernels = vote_kernel.receive, ratio_kernel.receive, bounds_cache.pack, measure._take_steps
for kernel in (*kernels, jumper._play):
    assert kernel.signatures, kernel
assert not warming.is_due()
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stderr.startswith("Compiling 1 of")
