"""The command that saves the open lesson as a web page."""

import sys
from collections.abc import Generator
from pathlib import Path

from PySide6.QtCore import QProcess

from tcmviz.errors import Refusal
from tcmviz.formats.export.kinds import HANDOUT
from tcmviz.gui.background import ProgressDialog
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.pickers import Chooser
from tcmviz.gui.window import Window


def add_handouts(window: Window) -> None:
    chooser = Chooser(window, window.bridge)

    def ask() -> None:
        player = LessonController.of(window).player
        if player is None:
            raise Refusal("Open a lesson first, and then save it as a web page.")
        lesson = player.lesson.path
        chooser.ask(
            f"{lesson.stem}.html",
            lambda path: ProgressDialog(window, f"Writing {path.name}…", _write(window, lesson, path)).open(),
            kind=HANDOUT,
        )

    window.command("Lessons", "Save this lesson as a web page…", ask)


def _write(window: Window, lesson: Path, path: Path) -> Generator[float, None, None]:
    """Run `tcmviz handout`, and yield the share that is done.

    It needs a process of its own, since all the widgets of one process share a theme and a size of type.
    """
    process, share = QProcess(), 0.0
    words = ["handout", str(lesson.absolute()), "-o", str(path.absolute()), "--progress"]
    process.start(sys.executable, ["-P", "-m", "tcmviz", *words])
    try:
        while process.state() != QProcess.ProcessState.NotRunning:
            while process.canReadLine():
                share = float(process.readLine().data())
            yield share
    finally:
        process.kill()
        process.waitForFinished()
    if process.exitCode() or process.error() != QProcess.ProcessError.UnknownError:
        complaints = bytes(process.readAllStandardError().data()).decode(errors="replace").splitlines()
        raise Refusal(complaints[-1].removeprefix("tcmviz: ") if complaints else f"{path} was not written.")
    window.bench.tell(f"Saved {path}")
