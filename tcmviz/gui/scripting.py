"""A window inside someone else's program: a script, a notebook or a Qt application.

A closed window is collected at once: left to a worker thread, collecting its plots can deadlock.
"""

import gc
import sys

from PySide6.QtCore import QEvent, Qt, QThread, QTimer
from PySide6.QtWidgets import QApplication

from tcmviz.formats.session import Session
from tcmviz.gui.app import create_window, run_window
from tcmviz.gui.window import Window

_left_open: set[Window] = set()
"""Nothing else holds a window that `show_window` does not wait for."""


def show_window(session: Session) -> None:
    """Blocks until the window is closed, unless an event loop is there to serve it."""
    if _has_event_loop():
        _leave_open(_window_on(session))
    else:
        _wait_for(_window_on(session))
        gc.collect()


def _window_on(session: Session) -> Window:
    window = create_window(session)
    window.bench.document.baseline = session  # The script can make it again.
    return window


def _wait_for(window: Window) -> None:
    run_window(window)
    window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


def _has_event_loop() -> bool:
    """After `%gui qt`, IPython runs Qt's loop between cells, so none is running inside one."""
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
