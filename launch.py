#!/usr/bin/env python3
"""Set tcmviz up in .venv, if need be, and run it. Needs only Python's standard library.

python3 launch.py [tcmviz arguments]        open the window, or run a tcmviz command
python3 launch.py test [pytest arguments]   run the tests
python3 launch.py check                     run ruff, mypy and import-linter
"""

import hashlib
import importlib.util
import os
import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

OLDEST_PYTHON = (3, 11)

# Ahead of everything that an old Python would trip over. The file's syntax stays that of 3.6.
if sys.version_info < OLDEST_PYTHON:
    print(
        f"tcmviz needs Python 3.11 or later, and this is {sys.version_info[0]}.{sys.version_info[1]}: "
        "install a newer one from python.org and run launch.py with that.",
        file=sys.stderr,
    )
    sys.exit(2)

from tcmviz.errors import Refusal  # noqa: E402
from tcmviz.gui.startup import missing_packages  # noqa: E402

ROOT = Path(__file__).resolve().parent
COMMANDS = ("check", "test", "run", "sweep", "predict", "report", "figure", "handout")
SYSTEMS = (
    "64-bit Python 3.11 to 3.15 (to 3.13 on an Intel Mac, 3.14 on macOS 13) on x64 Windows, macOS 13 or "
    "later, or Linux with glibc 2.34 or later (2.39 on ARM)"
)
CHECKS = {
    "ruff check": ["-m", "ruff", "check", "."],
    "ruff format": ["-m", "ruff", "format", "--check", "."],
    "mypy": ["-m", "mypy"],
    "lint-imports": ["-c", "from importlinter.cli import lint_imports_command as run; run()"],
}


class Environment:
    """The project's .venv, with a record of what was last installed in it."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folder = root / ".venv"
        self.python = self.folder / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
        self._record = self.folder / "installed.txt"
        self._unfinished = self.folder / "installing.txt"
        self._compiled = self.folder / "compiled.txt"
        self._log = self.folder / "pip.log"

    def prepare(self, *, dev: bool) -> None:
        # An interrupted pip leaves half-written packages that it later takes for whole ones.
        if self._unfinished.exists() or not self._works():
            self._create()
        elif self._is_current(dev):
            return
        self._install(dev)

    def compile_kernels(self) -> None:
        """Once after each install, so that the window plays at once. If this fails, the window compiles."""
        if not self._compiled.exists():
            say("Compiling the predictors for this computer. This happens once, and takes about a minute.")
            run_aside([str(self.python), "-P", "-m", "tcmviz.workbench.warming"])
            self._compiled.touch()

    def _recipe(self, dev: bool) -> str:
        """What an install depends on. An editable install points at the checkout, so its place counts."""
        digest = hashlib.sha256((self.root / "pyproject.toml").read_bytes() + os.fsencode(self.root))
        return f"{digest.hexdigest()} dev={dev}"

    def _is_current(self, dev: bool) -> bool:
        return self._record.exists() and self._record.read_text() in (self._recipe(dev), self._recipe(True))

    def _works(self) -> bool:
        """Only running it tells: on Windows, python.exe outlives the Python that it was made from."""
        probe = f"import sys, pip; sys.exit(sys.version_info < {OLDEST_PYTHON})"
        return self.python.exists() and run_aside([str(self.python), "-I", "-c", probe])

    def _create(self) -> None:
        # Debian and Ubuntu ship Python without the part of venv that installs pip.
        package = f"python{sys.version_info[0]}.{sys.version_info[1]}-venv"
        if not importlib.util.find_spec("ensurepip") and not install_packages([package], "Python's venv"):
            raise Refusal(f"This Python cannot make environments: install {package} or its equivalent.")
        say(f"Making an environment in {self.folder}.")
        if not run_aside([sys.executable, "-m", "venv", "--clear", str(self.folder)]):
            raise Refusal(f"{self.folder} could not be made: mend the error above and try again.")

    def _install(self, dev: bool) -> None:
        say("Installing tcmviz and its libraries. The first time, this takes a minute or two.")
        for file in self._record, self._compiled, self._log:
            file.unlink(missing_ok=True)
        self._unfinished.touch()
        pip = [str(self.python), "-m", "pip", "install", "--disable-pip-version-check"]
        # Building numba from source would only fail, slowly and obscurely.
        pip += ["--log", str(self._log), "--prefer-binary", "--only-binary", "numba,llvmlite"]
        # Tests import a fraction of what is installed, so only the window's install compiles it all ahead.
        if dev and not sys.dont_write_bytecode:
            pip.append("--no-compile")
        installed = run_aside([*pip, "--editable", ".[dev]" if dev else "."], cwd=self.root)
        self._unfinished.unlink()
        if not installed:
            log = self._log.read_text(encoding="utf-8", errors="replace") if self._log.exists() else ""
            raise Refusal(f"The libraries could not be installed: {cause_of_failure(log)}")
        self._log.unlink(missing_ok=True)
        self._record.write_text(self._recipe(dev))


def cause_of_failure(pip_log: str) -> str:
    # With no network pip also finds no distribution, so that is told apart first.
    if re.search(r"Could not fetch URL .*(connection error|ssl certificate|timed out)", pip_log):
        return "pip cannot reach its package index. Check the network, and any proxy."
    missing = re.search(r"No matching distribution found for ([\w.-]+)", pip_log)
    if missing:
        system = f"Python {platform.python_version()} on {platform.platform()}"
        return f"pip finds no {missing[1]} for {system}. tcmviz needs {SYSTEMS}."
    errors = re.findall(r"ERROR: (.*)", pip_log)
    return errors[0] if errors else "see pip's error above."


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def run_aside(command: list[str], cwd: Path | None = None) -> bool:
    """Run a set-up step and say whether it worked. Standard output is kept for tcmviz's own results."""
    status = subprocess.call(command, cwd=cwd, stdout=sys.stderr)
    if status < 0:
        raise Refusal("The set-up was stopped by a signal: run launch.py again.")
    return status == 0


def install_packages(packages: list[str], needed_by: str) -> bool:
    """Install with apt, asking first unless root. Says whether they were installed."""
    if not shutil.which("apt-get"):
        return False
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    say(f"{needed_by} needs system packages: {' '.join([*as_root, 'apt-get', 'install', *packages])}")
    if as_root and not (shutil.which("sudo") and user_agrees("Install them now?")):
        return False
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-q"]
    run_aside([*apt, "update"])  # One broken source fails this, yet the install may well succeed.
    return run_aside([*apt, "install", "--yes", "--no-install-recommends", *packages])


def user_agrees(question: str) -> bool:
    if not sys.stdin.isatty():
        return False
    print(f"{question} [Y/n] ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    return bool(answer) and answer.strip().lower() in ("", "y", "yes")


def command_of(arguments: list[str]) -> str:
    if {"-h", "--help", "--version"} & set(arguments):
        return "help"
    return arguments[0] if arguments and arguments[0] in COMMANDS else "window"


def provide_qt_libraries(command: str) -> None:
    """If they stay missing, tcmviz itself says which one stops it."""
    if command not in ("window", "test", "report", "figure", "handout"):
        return
    packages = missing_packages(window=command in ("window", "test"))
    if packages:
        install_packages(packages, "Qt")


def check(python: str) -> int:
    failed = [name for name, arguments in CHECKS.items() if subprocess.call([python, *arguments], cwd=ROOT)]
    say(f"Failed: {', '.join(failed)}." if failed else "All checks passed.")
    return 1 if failed else 0


def hand_over(command: list[str]) -> int:
    """Become the command, so that Ctrl+C and other signals reach it. Windows can only wait for it."""
    if sys.platform == "win32":
        return subprocess.call(command)
    return os.execv(command[0], command)


def launch(arguments: list[str]) -> int:
    provide_qt_libraries(command_of(arguments))
    environment = Environment(ROOT)
    environment.prepare(dev=arguments[:1] in (["test"], ["check"]))
    python = str(environment.python)
    if arguments[:1] == ["check"]:
        return check(python)
    if arguments[:1] == ["test"]:
        os.chdir(ROOT)
        return hand_over([python, "-m", "pytest", "-n", "auto", "--maxprocesses", "4", *arguments[1:]])
    if command_of(arguments) == "window":
        environment.compile_kernels()
    # -P: a random.py in the user's folder must not stand in for the real one.
    return hand_over([python, "-P", "-m", "tcmviz", *arguments])


def main(arguments: list[str]) -> int:
    try:
        return launch(arguments)
    except (Refusal, OSError) as error:
        say(f"launch.py: {error}")
        return 2
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
