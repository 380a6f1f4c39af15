import gc
import shutil

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from tcmviz.formats.session import Session
from tcmviz.gui import theme
from tcmviz.gui.app import create_window
from tcmviz.gui.startup import create_application
from tests.experiments import experiment
from tests.settling import settle


@pytest.fixture
def open_window(qapp):
    """Opens a real window, settled. Takes a session, or options; a fault shown to the user fails the test."""
    windows = []
    create_application()
    gc.disable()  # As in the program: collecting Qt objects on a worker thread can deadlock.

    def open_window(session=None, *, size=(1280, 720), trial=300, tab="live", page="", delta=0.05, **options):
        if session is None:
            wanted = experiment(**options if "data" in options else {"n": 600, **options})
            session = Session(wanted, delta, min(trial, wanted.length), tab, page)
        windows.append(window := create_window(session))
        window.resize(*size)
        window.show()
        window.activateWindow()
        settle(window.bridge)
        return window

    yield open_window
    notices = [window.bench.notice for window in windows]
    faults = [f"{notice.details}{notice.cause}" for notice in notices if notice and notice.details]
    for window in windows:
        window.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    theme.apply()
    gc.collect(1)
    gc.enable()
    assert not any(faults), "\n".join(faults)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as launched:
        yield launched
