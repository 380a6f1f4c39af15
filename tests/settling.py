"""Waiting for a workbench or a window to finish its background work."""

from time import monotonic, sleep

QUIET_FRAMES = 3


def wait_until_idle(bench, seconds=600):
    deadline = monotonic() + seconds
    bench.tick()
    while not bench.idle:
        assert monotonic() < deadline, "The workbench is still busy."
        sleep(0.002)
        bench.tick()


def settle(bridge):
    """Drawing may itself ask for work, or resize a panel, so it takes a few quiet frames in a row."""
    from PySide6.QtWidgets import QApplication

    quiet = 0
    while quiet < QUIET_FRAMES:
        wait_until_idle(bridge.bench)
        bridge.frame()
        QApplication.processEvents()
        quiet = quiet + 1 if bridge.bench.idle else 0
