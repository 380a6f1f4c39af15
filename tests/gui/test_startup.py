"""Qt starts once in a process and may take the process with it, so each case has its own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tcmviz.gui import startup

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="displays and libraries are those of Linux")

SCRIPT = """
import sys
{before}
from tcmviz.errors import Refusal
from tcmviz.gui.startup import create_application
try:
    application = create_application(offscreen={offscreen})
except Refusal as refusal:
    print(refusal, file=sys.stderr)
    sys.exit(2)
print(application.platformName(), create_application() is application)
"""


def start(*, offscreen=False, before="", **variables):
    desktop = ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "QT_QPA_PLATFORM")
    environment = {name: value for name, value in os.environ.items() if name not in desktop}
    return subprocess.run(
        [sys.executable, "-c", SCRIPT.format(before=before, offscreen=offscreen)],
        env=environment | variables,
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=60,
    )


def refusal(result):
    assert (result.returncode, result.stdout) == (2, "")
    (line,) = result.stderr.splitlines()
    return line


@pytest.fixture
def dead_display(tmp_path):
    """A socket path of the test's own, at which nothing listens."""
    return str(tmp_path / "no-server")


@pytest.fixture
def without(tmp_path):
    """A search path on which these libraries cannot be loaded."""

    def shadow(*libraries):
        for library in libraries:
            (tmp_path / library).touch()
        return str(tmp_path)

    return shadow


def needs_window_libraries():
    if startup.missing_packages(window=True):
        pytest.skip("Qt's window libraries are not installed")


def test_offscreen_needs_no_display_and_is_made_once():
    result = start(offscreen=True, QT_QPA_PLATFORM="xcb")
    assert (result.returncode, result.stdout) == (0, "offscreen True\n")


def test_a_chosen_platform_is_respected():
    assert start(QT_QPA_PLATFORM="absent;minimal").stdout == "minimal True\n"


def test_no_display_points_to_the_commands_that_need_none():
    line = refusal(start())
    assert all(words in line for words in ("no display", "tcmviz run", "tcmviz figure"))


def test_a_display_with_no_server_is_not_blamed_on_a_library(dead_display):
    needs_window_libraries()
    line = refusal(start(DISPLAY=dead_display))
    assert f"No display accepts a window with DISPLAY={dead_display}" in line
    assert "cursor" not in line


def test_a_wayland_display_with_no_server_is_named(dead_display, monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "wayland")
    needs_window_libraries()
    assert f"WAYLAND_DISPLAY={dead_display}" in refusal(start(WAYLAND_DISPLAY=dead_display))


def test_an_unknown_platform_is_named():
    assert "QT_QPA_PLATFORM is 'ofscreen'" in refusal(start(QT_QPA_PLATFORM="ofscreen"))


def test_a_library_missing_at_import_is_named_with_all_the_packages_needed(without):
    line = refusal(start(LD_LIBRARY_PATH=without("libEGL.so.1", "libxcb-icccm.so.4")))
    assert all(words in line for words in ("libEGL.so.1", "libegl1", "libxcb-icccm4"))
    assert ("sudo apt-get install" in line) == bool(shutil.which("apt-get"))


def test_a_library_missing_in_the_plugin_is_the_one_named(without, dead_display):
    needs_window_libraries()
    line = refusal(start(DISPLAY=dead_display, LD_LIBRARY_PATH=without("libxcb-icccm.so.4")))
    assert "libxcb-icccm.so.4" in line
    assert "libxcb-icccm4" in line
    assert "cursor" not in line


def test_the_module_works_without_qt():
    assert "pip install PySide6-Essentials" in refusal(start(before="sys.modules['PySide6'] = None"))


@pytest.mark.parametrize("system", ["darwin", "win32"])
def test_other_systems_need_no_display_variable_and_no_packages(system, monkeypatch):
    monkeypatch.setattr(startup, "_start", lambda options, platforms: "started")
    monkeypatch.setattr("PySide6.QtWidgets.QApplication.instance", lambda: None)
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(sys, "platform", system)
    assert startup.create_application(guest=True) == "started"
    assert startup.missing_packages(window=True) == []


HOST = """
import tcmviz
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from tcmviz.workbench.settings import SettingsStore

SettingsStore().update(dark=True)
host = QApplication(["host", "-style", "windows"])
def looks():
    return host.styleSheet(), host.style().objectName(), host.font().key(), host.palette().cacheKey()
def visit():
    tcmviz.show(tcmviz.make_experiment(n=30))
    (window,) = (each for each in host.topLevelWidgets() if each.isVisible())
    print(looks() == before, window.grab().toImage().pixelColor(window.width() - 2, 2).name())
    window.close()
before = looks()
QTimer.singleShot(0, visit)
host.exec()
sys.exit()
"""


def test_show_leaves_the_style_of_a_host_alone():
    result = start(before=HOST, QT_QPA_PLATFORM="offscreen")
    assert (result.stdout, result.returncode) == ("True #161b22\n", 0), result.stderr


def test_pyqt6_is_refused_before_it_can_clash():
    line = refusal(start(offscreen=True, before="sys.modules['PyQt6'] = sys"))
    assert "PyQt6" in line and "QT_API=pyside6" in line
