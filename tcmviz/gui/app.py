"""Put a window together, and run it."""

import ctypes
import gc
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QEventLoop, QProcess, QSize
from PySide6.QtWidgets import QApplication

from tcmviz.formats.session import Session
from tcmviz.gui import theme
from tcmviz.gui.appearance import Appearance, scale_for
from tcmviz.gui.commands import add_commands, add_plot_commands
from tcmviz.gui.export.menu import add_export
from tcmviz.gui.files.menu import add_files
from tcmviz.gui.lessons.authoring import add_authoring, add_handouts
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.window import Window
from tcmviz.workbench import warming
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.settings import SettingsStore

_USUAL_SIZE, _WINDOW_FRAME = QSize(1600, 900), QSize(8, 40)
# Qt releases the GIL many times a frame. While a worker runs, Python's usual wait of 5 ms to get it back
# would make the window stutter.
_SWITCH_SECONDS = 0.0002
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def create_window(session: Session | None = None) -> Window:
    """Return a complete window that is not yet shown. A QApplication must exist."""
    store = SettingsStore()
    size = (QApplication.primaryScreen().availableSize() - _WINDOW_FRAME).boundedTo(_USUAL_SIZE)
    theme.apply(store.settings.dark, scale_for(size, presenting=False))
    window = Window(Workbench(session), store)
    add_commands(window)
    add_plot_commands(window)
    LessonController(window)
    add_authoring(window)
    add_handouts(window)
    add_files(window)
    add_export(window)
    Appearance(window)
    window.resize(size)
    window.bridge.frame()
    window.bridge.timer.start()
    return window


def _return_large_arrays_to_the_system() -> None:
    """Stop glibc from keeping freed arrays, which reach 200 MB after a few very long runs."""
    if sys.platform == "linux" and hasattr(library := ctypes.CDLL(None), "mallopt"):
        library.mallopt(_M_MMAP_THRESHOLD, 6 * 2**20)
        library.mallopt(_M_TRIM_THRESHOLD, 12 * 2**20)


@contextmanager
def interactive(window: Window) -> Iterator[None]:
    """Apply the process-wide settings that a live window needs, and undo them afterwards."""

    def report(kind: type[BaseException], fault: BaseException, trace: TracebackType | None) -> None:
        earlier_hook(kind, fault, trace)
        if isinstance(fault, Exception):
            window.bench.fail(fault)

    earlier_hook, earlier_interval = sys.excepthook, sys.getswitchinterval()
    sys.excepthook = report
    sys.setswitchinterval(_SWITCH_SECONDS)
    _return_large_arrays_to_the_system()
    # Collecting Qt objects on a worker thread can deadlock, so only this thread collects.
    collector = GarbageCollector()
    earlier_handler = signal.signal(signal.SIGINT, lambda *_: window.close())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier_handler)
        collector.timer.stop()
        gc.enable()
        sys.setswitchinterval(earlier_interval)
        sys.excepthook = earlier_hook


def warm_up_beside(window: Window) -> None:
    """After an install, compile the other predictors in another process, before anyone picks one."""
    if warming.is_due():
        process = QProcess(window)
        process.start(sys.executable, ["-P", "-m", warming.__name__])
        window.closing.connect(process.kill)
        window.closing.connect(lambda: process.waitForFinished())


def run_window(window: Window) -> None:
    """Show the window, and return when it has been closed."""
    loop = QEventLoop()
    window.closing.connect(loop.quit)
    with interactive(window):
        window.show()
        warm_up_beside(window)
        loop.exec()
