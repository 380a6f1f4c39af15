"""The launcher's decisions. Its commands are recorded, not run."""

import ast
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest

import launch

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the pretended machine is a POSIX one")


class Machine:
    def __init__(self, root):
        self.root = root
        self.commands, self.missing, self.outcomes = [], [], {}
        self.programs, self.pip_log = {"apt-get", "sudo"}, ""

    def call(self, command, **options):
        self.commands.append(command)
        if "venv" in command:
            python = launch.Environment(self.root).python
            python.parent.mkdir(parents=True, exist_ok=True)
            python.touch()
        if "--log" in command:
            Path(command[command.index("--log") + 1]).write_text(self.pip_log)
        outcome = next((outcome for word, outcome in self.outcomes.items() if word in command), 0)
        if outcome is KeyboardInterrupt:
            raise KeyboardInterrupt
        return outcome

    def launch(self, *arguments, **outcomes):
        """The exit status. A keyword gives the outcome of commands that contain that word."""
        self.commands, self.outcomes = [], outcomes
        return launch.main(list(arguments))

    def ran(self, *words):
        return [command for command in self.commands if set(words) <= set(command)]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    machine = Machine(tmp_path / "my checkout")
    machine.root.mkdir()
    (machine.root / "pyproject.toml").write_text("first")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(launch, "ROOT", machine.root)
    monkeypatch.setattr(launch, "missing_packages", lambda window: machine.missing)
    monkeypatch.setattr("importlib.util.find_spec", lambda name: "python3-venv" not in machine.missing)
    monkeypatch.setattr("shutil.which", lambda name: name in machine.programs)
    monkeypatch.setattr(subprocess, "call", machine.call)
    monkeypatch.setattr(os, "execv", lambda program, command: machine.call(command))
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    return machine


def as_user(monkeypatch, typed, terminal=True):
    keyboard = io.StringIO(typed)
    keyboard.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stdin", keyboard)
    monkeypatch.setattr(os, "geteuid", lambda: 1000)


def test_the_first_launch_installs_and_the_second_only_runs(machine, tmp_path, capsys):
    machine.launch("my table.csv", "--lag", "3")
    assert machine.ran("venv")
    assert machine.ran("pip", "--editable", ".")
    machine.launch("my table.csv", "--lag", "3")
    python = str(machine.root / ".venv/bin/python")
    probe, *others = machine.commands
    assert probe[:3] == [python, "-I", "-c"]
    assert others == [[python, "-P", "-m", "tcmviz", "my table.csv", "--lag", "3"]]
    assert Path.cwd() == tmp_path
    assert capsys.readouterr().out == ""


def test_tests_add_the_dev_tools_once_and_run_in_the_checkout(machine):
    machine.launch()
    machine.launch("test", "-k", "band")
    assert machine.ran("pip", ".[dev]")
    assert not machine.ran("venv")
    assert machine.ran("pytest")[0][-2:] == ["-k", "band"]
    assert Path.cwd() == machine.root
    for arguments in (["check"], []):
        machine.launch(*arguments)
        assert not machine.ran("pip")


@pytest.mark.parametrize(
    ("command", "bytecode_is_kept", "deferred"),
    [("test", True, True), ("test", False, False), ("run", True, False)],
)
def test_compiling_is_deferred_only_for_tests(machine, monkeypatch, command, bytecode_is_kept, deferred):
    monkeypatch.setattr(sys, "dont_write_bytecode", not bytecode_is_kept)
    machine.launch(command)
    assert bool(machine.ran("pip", "--no-compile")) == deferred


def test_a_changed_pyproject_installs_again(machine):
    machine.launch()
    (machine.root / "pyproject.toml").write_text("second")
    machine.launch()
    assert machine.ran("pip")
    assert not machine.ran("venv")


def test_a_moved_checkout_installs_again(machine, monkeypatch):
    machine.launch()
    machine.root = machine.root.rename(machine.root.with_name("moved"))
    monkeypatch.setattr(launch, "ROOT", machine.root)
    machine.launch()
    assert machine.ran("pip")


def test_an_environment_whose_python_is_gone_is_made_anew(machine):
    machine.launch()
    (machine.root / ".venv/bin/python").unlink()
    machine.launch()
    assert machine.ran("venv", "--clear")
    assert machine.ran("pip")


@pytest.mark.parametrize(
    ("outcome", "status", "starts_afresh"), [(KeyboardInterrupt, 130, True), (-9, 2, True), (1, 2, False)]
)
def test_an_unfinished_install_is_repeated(machine, outcome, status, starts_afresh):
    assert machine.launch(pip=outcome) == status
    assert not machine.ran("tcmviz")
    assert machine.launch() == 0
    assert machine.ran("pip")
    assert bool(machine.ran("venv", "--clear")) == starts_afresh


def test_an_environment_whose_python_no_longer_starts_is_made_anew(machine):
    machine.launch()
    machine.launch(**{"-I": 103})
    assert machine.ran("venv", "--clear")
    assert machine.ran("pip")


def test_kernels_are_compiled_once_after_each_install_and_a_failure_stops_nothing(machine):
    warming = "tcmviz.workbench.warming"
    machine.launch("--help")
    assert not machine.ran(warming)
    assert machine.launch(**{warming: 1}) == 0
    assert [command[-1] for command in machine.commands[-2:]] == [warming, "tcmviz"]
    machine.launch()
    assert not machine.ran(warming)
    (machine.root / "pyproject.toml").write_text("second")
    machine.launch()
    assert machine.ran(warming)


NO_WHEEL = "ERROR: No matching distribution found for PySide6-Essentials!=6.12.0,<7,>=6.11.2"


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (NO_WHEEL, "no PySide6-Essentials for Python 3."),
        (f"Could not fetch URL /simple/numba/: connection error: refused\n{NO_WHEEL}", "Check the network"),
        ("ERROR: Could not install packages due to an OSError: No space left on device", "No space left"),
    ],
)
def test_a_failed_install_names_its_cause(machine, capsys, log, cause):
    machine.pip_log = log
    assert machine.launch(pip=1) == 2
    message = capsys.readouterr().err
    assert cause in message
    assert ("network" in message) == ("network" in cause)


def test_every_check_runs_and_any_failure_fails(machine, capsys):
    assert machine.launch("check") == 0
    assert machine.launch("check", format=1) == 1
    assert len(machine.commands) == 1 + len(launch.CHECKS)
    assert "Failed: ruff format." in capsys.readouterr().err


def test_root_installs_missing_libraries_unasked_even_if_a_source_is_broken(machine):
    machine.missing = ["libegl1", "libxcb-cursor0"]
    machine.launch(update=100)
    assert machine.ran("apt-get", "install", "libegl1", "libxcb-cursor0")
    assert not machine.ran("sudo")


@pytest.mark.parametrize(
    ("typed", "terminal", "installs"),
    [
        ("\n", True, True),
        ("Yes\n", True, True),
        ("n\n", True, False),
        ("", True, False),
        ("y\n", False, False),
    ],
)
def test_anyone_else_is_asked_first(machine, monkeypatch, capsys, typed, terminal, installs):
    machine.missing = ["libegl1"]
    as_user(monkeypatch, typed, terminal)
    machine.launch()
    assert bool(machine.ran("apt-get")) == bool(machine.ran("sudo", "install", "libegl1")) == installs
    assert "sudo apt-get install libegl1" in capsys.readouterr().err
    assert machine.ran("tcmviz")


@pytest.mark.parametrize("arguments", [["run", "--json"], ["sweep"], ["check"], ["--help"]])
def test_commands_without_qt_leave_the_system_alone(machine, arguments):
    machine.missing = ["libegl1"]
    machine.launch(*arguments)
    assert not machine.ran("apt-get")


def test_debians_missing_venv_is_installed_or_named(machine, capsys):
    package = f"python3.{sys.version_info.minor}-venv"
    machine.missing, machine.programs = ["python3-venv"], set()
    assert machine.launch("run") == 2
    assert package in capsys.readouterr().err
    machine.programs = {"apt-get"}
    assert machine.launch("run") == 0
    assert machine.ran("apt-get", "install", package)


def test_windows_uses_its_own_layout_and_passes_the_status_on(machine, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.delattr(os, "execv")
    machine.programs = set()
    assert machine.launch("run", tcmviz=2) == 2
    assert machine.ran("tcmviz")[0][0] == str(machine.root / ".venv/Scripts/python.exe")


def run_bare(code):
    """Run in the checkout with only the standard library."""
    return subprocess.run([sys.executable, "-S", "-c", code], cwd=launch.ROOT, capture_output=True, text=True)


def test_an_old_python_is_refused_in_one_line():
    result = run_bare("import sys; sys.version_info = (3, 9, 6); import launch")
    assert result.returncode == 2
    (line,) = result.stderr.splitlines()
    assert "3.11 or later, and this is 3.9" in line


def test_an_old_python_can_parse_the_file_to_get_that_far():
    assert ast.parse(Path(launch.__file__).read_text(), feature_version=(3, 6))


def test_the_launcher_needs_only_the_standard_library():
    result = run_bare("import launch")
    assert (result.returncode, result.stderr) == (0, "")
