from threading import Event

import pytest
from PySide6.QtCore import QEvent, QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMenu

from tcmviz.data import loading
from tcmviz.data.tables import reader
from tcmviz.formats.saved.files import load_session, save_session
from tcmviz.formats.session import Session
from tcmviz.gui.files.controller import FileController
from tests.experiments import experiment
from tests.gui.unsaved import answer
from tests.gui.user import LEFT, choose, click, control_named, open_path, pick, press
from tests.saved.grove import add_a_tree, grove_in, saved_grove_in
from tests.settling import settle


@pytest.fixture
def window(open_window):
    return open_window(n=60, trial=40, delta=0.2)


def opened(window, path):
    open_path(window, path)
    settle(window.bridge)


def on_show(window, kind):
    return next(each for each in window.findChildren(kind) if each.isVisible())


def answer_with_file(window, path):
    picker = on_show(window, QFileDialog)
    picker.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    picker.accept()
    window.activateWindow()
    settle(window.bridge)


def test_save_new_and_reopen_from_the_menu(window, tmp_path):
    path = tmp_path / "a&b.json"
    press(window, "Ctrl+S")
    answer_with_file(window, path.with_suffix(""))
    press(window, "R")
    press(window, "Ctrl+S")
    saved = window.bench.session
    assert load_session(path) == saved and saved.experiment.seed == 1 and "a&b.json" in window.windowTitle()

    choose(window, "New")
    assert window.bench.wanted == Session().experiment and not window.bench.notice
    assert window.bench.document.path is None
    press(window, "Ctrl+O")
    answer_with_file(window, path)
    assert window.bench.session == saved

    choose(window, "New")
    recent = next(menu for menu in window.findChildren(QMenu) if menu.title() == "Recent files")
    recent.aboutToShow.emit()
    assert recent.actions()[0].text().startswith("a&&b.json")
    choose(window, recent.actions()[0].text())
    assert window.bench.session == saved
    QTest.keySequence(window, QKeySequence("Ctrl+Q"))
    assert not window.isVisible()
    assert [each.name for each in window.store.folder.iterdir()] == ["settings.json"]


def test_bad_files_are_named_and_leave_the_screen_alone(window, tmp_path):
    before = window.bench.session
    contents = {"empty.csv": b"", "cut.json": b'{"format"', "noise.xlsx": b"PK\3\4" + bytes(40)}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "folder").mkdir()
    for name in (*contents, "absent.csv", "absent.json", "folder", "long" * 100):
        opened(window, tmp_path / name)
        assert name in window.notice_bar.text.text() and not window.bench.notice.details
        assert window.bench.session == before and FileController.of(window).preview is None
    FileController.of(window).saver.save_to(tmp_path / "absent" / "saved.json")
    assert "could not be written" in window.bench.notice.text and window.bench.document.path is None


# Older Qts have no other way to make the event.
@pytest.mark.filterwarnings("ignore:.*QDragEnterEvent:DeprecationWarning")
def test_a_file_can_be_dropped_on_a_text_box_or_a_plot(window, tmp_path):
    for seed, target in enumerate((on_show(window, QLineEdit), window.panel_area.panels[0]), start=1):
        save_session(Session(experiment(n=30, seed=seed)), tmp_path / "dropped.json")
        dragged = QMimeData()
        dragged.setUrls([QUrl.fromLocalFile(tmp_path / "dropped.json")])
        actions, where = (
            Qt.DropAction.CopyAction | Qt.DropAction.MoveAction,
            target.mapTo(window, QPoint(9, 9)),
        )
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(where, actions, dragged, LEFT, Qt.KeyboardModifier.ShiftModifier)
            QApplication.sendEvent(window.windowHandle(), event)
            assert event.isAccepted() and event.dropAction() == Qt.DropAction.CopyAction
        settle(window.bridge)
        assert window.bench.wanted.seed == seed


def test_a_long_read_leaves_the_window_alive_and_can_be_cancelled(window, tmp_path, monkeypatch, qtbot):
    def endless(file, choices, progress):
        while not Event().wait(0.005):
            progress.check()

    monkeypatch.setattr(reader.TableFile, "read", endless)
    open_path(window, grove_in(tmp_path))
    qtbot.waitUntil(window.notice_bar.isVisible)
    assert window.notice_bar.text.text() == "Reading grove.csv…"
    click(window, window.notice_bar.remedy)
    assert window.bench.notice is None and FileController.of(window).preview is None


def test_a_moved_table_is_located(window, tmp_path):
    saved, table = saved_grove_in(tmp_path)
    moved, before = table.rename(tmp_path / "moved.csv"), window.bench.session
    opened(window, saved)
    assert "grove.csv cannot be found" in window.bench.notice.text and window.bench.session == before
    click(window, window.notice_bar.remedy)
    answer_with_file(window, moved)
    assert window.bench.view.experiment.source.path == str(moved.resolve())
    assert (window.bench.trial, window.bench.document.path) == (30, saved)


def test_a_changed_table_can_be_accepted(window, tmp_path):
    saved, table = saved_grove_in(tmp_path)
    add_a_tree(table)
    opened(window, saved)
    assert "grove.csv has changed" in window.bench.notice.text
    click(window, window.notice_bar.remedy)
    answer(window, "Cancel")
    click(window, window.notice_bar.remedy)
    answer(window, "Use it as it is now")
    assert (window.bench.wanted.length, window.bench.wanted.seed) == (31, 3)
    assert "not the saved ones" in window.bench.notice.text


def test_pins_on_a_lost_table_can_be_left_out(window, tmp_path):
    table, kept = grove_in(tmp_path), experiment(n=30, k=3)
    pins = (experiment(data=str(table), label="kind"), kept)
    save_session(Session(experiment(n=30), pins=pins), tmp_path / "saved.json")
    table.unlink()
    opened(window, tmp_path / "saved.json")
    click(window, window.notice_bar.remedy)
    answer(window, "Leave those pinned runs out")
    assert window.bench.pins == (kept,)


def test_a_table_that_goes_while_the_window_is_open_is_located(window, tmp_path, monkeypatch):
    wanted = experiment(data=str(grove_in(tmp_path)), label="kind", seed=9)
    moved = (tmp_path / "grove.csv").rename(tmp_path / "moved.csv")
    monkeypatch.setattr(loading._loaded, "get", lambda source: None)
    window.bench.change(wanted)
    window.bridge.frame()
    settle(window.bridge)
    click(window, window.notice_bar.remedy)
    answer_with_file(window, moved)
    assert (window.bench.wanted.source.path, window.bench.wanted.seed) == (str(moved.resolve()), 9)


def test_the_data_list_asks_for_a_table_and_keeps_its_choice(open_window):
    window = open_window()
    data = control_named(window, "data").combo
    pick(window, data, "Open your own table")
    assert window.findChild(QFileDialog).isVisible()
    assert data.currentText().startswith("Three bands")


def test_changes_to_a_named_file_are_asked_about(window, tmp_path):
    (tmp_path / "folder").mkdir()
    FileController.of(window).saver.save_to(path := tmp_path / "folder" / "a.json")
    press(window, "Up")
    changed = window.bench.session
    assert window.isWindowModified()
    for leave in (
        lambda: choose(window, "New"),
        lambda: opened(window, grove_in(tmp_path)),
        lambda: choose(window, "Quit"),
    ):
        leave()
        answer(window, "Cancel")
        assert window.isVisible() and window.bench.session == changed
    path.parent.rename(tmp_path / "away")
    choose(window, "Quit")
    answer(window, "Save")
    assert window.isVisible() and "could not be written" in window.bench.notice.text
    path.parent.mkdir()
    QApplication.sendEvent(QApplication.instance(), QEvent(QEvent.Type.Quit))  # As Cmd+Q does.
    answer(window, "Cancel")
    assert window.isVisible()
    window.windowHandle().close()  # As the close button does.
    answer(window, "Save")
    assert not window.isVisible() and load_session(path) == changed


def test_undo_brings_back_the_file_and_the_level_too(window, tmp_path):
    a, b, mine = tmp_path / "a.json", tmp_path / "b.json", window.bench.session
    save_session(other := Session(experiment(n=30), 0.1), b)
    FileController.of(window).saver.save_to(a)
    opened(window, b)
    choose(window, "New")
    for expected, path in ((other, b), (mine, a)):
        press(window, "Ctrl+Z")
        assert (window.bench.session, window.windowTitle()) == (expected, f"{path.name}[*] – tcmviz")
    press(window, "Ctrl+S")
    assert (load_session(a), load_session(b)) == (mine, other)
