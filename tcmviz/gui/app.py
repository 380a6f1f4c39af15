"""Put a window together and run it, as a program of its own or inside a script or a notebook."""

import ctypes
import gc
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QEvent, QEventLoop, QProcess, QSize, Qt, QThread, QTimer
from PySide6.QtWidgets import QApplication

from tcmviz.formats.session import Session
from tcmviz.gui import theme
from tcmviz.gui.appearance import Appearance, scale_for
from tcmviz.gui.commands import add_commands, add_plot_commands
from tcmviz.gui.export.menu import add_export
from tcmviz.gui.files.menu import add_files
from tcmviz.gui.lessons.authoring import LessonEditor
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.lessons.handouts import add_handouts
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
    LessonEditor(window)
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


_left_open: set[Window] = set()
"""The windows that `show_window` did not wait for. Nothing else holds a reference to them."""


def show_window(session: Session) -> None:
    """Open a window inside someone else's program. Unless an event loop is running, wait until it closes.

    A closed window is garbage-collected at once, because collecting its plots on a worker can deadlock.
    """
    if _has_event_loop():
        _leave_open(_window_on(session))
    else:
        _wait_for(_window_on(session))
        gc.collect()


def _window_on(session: Session) -> Window:
    window = create_window(session)
    window.bench.document.baseline = session  # The script can make it again, so it is not unsaved work.
    return window


def _wait_for(window: Window) -> None:
    run_window(window)
    window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def _has_event_loop() -> bool:
    """Say whether something will serve the window. After `%gui qt`, IPython does so between cells."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    between_cells = str(getattr(shell, "active_eventloop", "")).startswith("qt")
    return between_cells or QThread.currentThread().loopLevel() > 0


def _leave_open(window: Window) -> None:
    def forget() -> None:
        _left_open.discard(window)
        QTimer.singleShot(0, gc.collect)

    _left_open.add(window)
    window.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    window.destroyed.connect(forget)
    window.show()
