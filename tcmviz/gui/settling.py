"""Waiting for a window to finish its background work and draw the result."""

from PySide6.QtWidgets import QApplication

from tcmviz.gui.bridge import Bridge

_QUIET_FRAMES = 3


def settle(bridge: Bridge) -> None:
    """Blocks. Drawing may itself ask for work, or resize a panel, so it takes a few quiet frames in a row."""
    quiet = 0
    while quiet < _QUIET_FRAMES:
        bridge.bench.wait_until_idle()
        bridge.frame()
        QApplication.processEvents()
        quiet = quiet + 1 if bridge.bench.idle else 0
