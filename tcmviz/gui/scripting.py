"""Show a window inside someone else's program: a script, a notebook or a Qt application.

A closed window is garbage-collected at once, because collecting its plots on a worker thread can deadlock.
"""

import gc
import sys

from PySide6.QtCore import QEvent, Qt, QThread, QTimer
from PySide6.QtWidgets import QApplication

from tcmviz.formats.session import Session
from tcmviz.gui.app import create_window, run_window
from tcmviz.gui.window import Window

_left_open: set[Window] = set()
"""The windows that `show_window` did not wait for. Nothing else holds a reference to them."""


def show_window(session: Session) -> None:
    """Open a window on the session. Unless an event loop is running, wait until it is closed."""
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
