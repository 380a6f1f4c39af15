import csv
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu, QMessageBox

from tcmviz.gui.background import ProgressDialog
from tcmviz.gui.export import menu
from tcmviz.gui.export.menu import AnimationDialog
from tcmviz.gui.export.page import ExportPage
from tcmviz.gui.export.writing import image_of
from tests.experiments import arguments_of
from tests.gui.user import LEFT, choose, click, drag_in, hover, pick, press
from tests.settling import settle


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shown(window, kind):
    return next((each for each in window.findChildren(kind) if each.isVisible()), None)


def name_the_file(window, name):
    dialog = shown(window, QFileDialog)
    dialog.focusWidget().setText(name)
    dialog.accept()


def finish(window):
    while shown(window, ProgressDialog):
        window.bridge.frame()
        QTest.qWait(1)


def plan_animation(window, first, last):
    press(window, "Ctrl+G")
    dialog = shown(window, AnimationDialog)
    for field, text in ((dialog.first, first), (dialog.last, last), (dialog.seconds, "1,5")):
        field.setText(text)
    return dialog


def test_a_key_saves_the_page_as_it_was_when_asked_for(open_window):
    window = open_window()
    window.bench.playback.speed, window.bench.playback.playing = 1, True
    press(window, "Ctrl+E")
    assert not window.bench.playback.playing
    name_the_file(window, "figure 1.5")
    with Image.open("figure 1.5.png") as image:
        assert image.width >= 2 * window.panel_area.width() - 10
        assert f"δ = 5% · trial {window.bench.trial} of 600" in image.info["Description"]
    assert "figure 1.5.png" in window.bench.notice.text


def test_an_svg_shows_the_zoom_but_no_read_out_button_or_unwanted_caption(open_window, tmp_path):
    window = open_window()
    plot = window.panel_area.panel("cumulative").plot
    drag_in(window, plot, (100, 5), (200, 5))
    assert hover(plot, plot.frame.area.center())
    choose(window, "Put a caption under pictures")
    choose(window, "Save the page as SVG…")
    name_the_file(window, "figure")
    drawing = (tmp_path / "figure.svg").read_text("utf-8").partition("</desc>")[2]
    assert ">160<" in drawing
    assert not any(words in drawing for words in ("trial n:", "Reset zoom", "of 600"))


def test_a_panel_menu_copies_the_panel_without_its_buttons(open_window):
    window = open_window()
    panel = window.panel_area.panel("cumulative")
    click(window, panel.menu_button)
    expected = image_of(ExportPage(window.bridge, window.panel_area, panel))
    scale, margin = expected.width() // (panel.width() + 24), QPoint(12, 12)
    buttons = [QRect((b.pos() + margin) * scale, b.size() * scale) for b in (panel.units, panel.menu_button)]
    choose(window, "Copy the panel as a picture")
    image = QApplication.clipboard().image()
    assert image == expected and scale >= 2
    assert all(set(bytes(patch.bits())) == {255} for patch in map(image.copy, buttons))
    assert len(set(bytes(image.bits()))) > 100


def test_the_export_menu_lists_the_panels_on_show(open_window):
    window = open_window(page="pins")
    panels = window.menus["Export"].findChild(QMenu)
    for _ in range(2):
        panels.aboutToShow.emit()
    assert [action.text() for action in panels.actions()] == [
        panel.title for panel in window.panel_area.panels
    ]
    next(action for action in panels.actions()[0].menu().actions() if "CSV" in action.text()).trigger()
    name_the_file(window, "curves")
    with Path("curves.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    last_error = [row for row in rows if row["series"] == "errors"][-1]
    assert (float(last_error["x"]), float(last_error["y"])) == (
        300,
        window.bridge.view.trace.errors()[:300].sum(),
    )
    assert all(float(row["y"]) <= float(row["y_end"]) for row in rows if row["mark"] == "band")


@pytest.mark.parametrize("answer", [QMessageBox.StandardButton.Yes, QMessageBox.StandardButton.No])
def test_it_asks_before_an_added_suffix_overwrites(open_window, tmp_path, answer):
    (tmp_path / "old.pdf").write_text(old := "%PDF /Creator (tcmviz)")
    window = open_window()
    press(window, "Ctrl+Shift+E")
    name_the_file(window, "old")
    assert (tmp_path / "old.pdf").read_text() == old
    QTest.mouseClick(shown(window, QMessageBox).button(answer), LEFT)
    assert (tmp_path / "old.pdf").read_bytes().startswith(b"%PDF-") == (
        answer == QMessageBox.StandardButton.Yes
    )


def test_the_table_on_screen_is_spared(open_window, tmp_path):
    (tmp_path / "in.csv").write_text(table := "x,label\n1.5,a\n2.7,b\n3.1,a\n4.9,b\n")
    window = open_window(data="in.csv")
    choose(window, "Save the page’s curves as CSV…")
    name_the_file(window, "in")
    QTest.mouseClick(shown(window, QMessageBox).button(QMessageBox.StandardButton.Yes), LEFT)
    assert "the experiment is read from" in window.bench.notice.text
    assert (tmp_path / "in.csv").read_text() == table


def test_someone_elses_table_is_spared_even_after_a_yes(open_window, tmp_path):
    (tmp_path / "marks.csv").write_text(table := "name,mark\nA,1\n")
    window = open_window()
    press(window, "Ctrl+T")
    name_the_file(window, "marks")
    QTest.mouseClick(shown(window, QMessageBox).button(QMessageBox.StandardButton.Yes), LEFT)
    finish(window)
    assert "is not replaced" in window.bench.notice.text and (tmp_path / "marks.csv").read_text() == table


def test_the_whole_run_is_saved_and_the_recipes_repeat_it(open_window, tmp_path):
    window = open_window(lag=4, delta=0.125)
    p_values, script = window.bridge.view.trace.p_values, {}
    press(window, "Ctrl+Shift+C")
    assert (
        " ".join(arguments_of(QApplication.clipboard().text()))
        == "run --data three-bands --n 600 --seed 0 --predictor universal "
        "--k-growth 1,0.4 --lag 4 --delta 0.125"
    )
    choose(window, "Copy as Python")
    exec(QApplication.clipboard().text(), script)
    assert np.array_equal(script["trace"].p_values, p_values)
    press(window, "Ctrl+T")
    name_the_file(window, "trials")
    finish(window)
    assert np.array_equal(np.loadtxt("trials.csv", delimiter=",", skiprows=1, usecols=(7, 8, 9)), p_values)
    assert window.bench.notice.text == f"Saved {tmp_path / 'trials.csv'}"


def test_the_trials_are_written_in_the_background_and_can_be_cancelled(open_window, monkeypatch, tmp_path):
    started, cancelled = threading.Event(), threading.Event()

    def held_back(*arguments, real=menu.write_trials):
        started.set()
        cancelled.wait(10)
        real(*arguments)

    monkeypatch.setattr(menu, "write_trials", held_back)
    window = open_window()
    press(window, "Ctrl+T")
    name_the_file(window, "trials")
    window.bridge.frame()
    assert started.wait(10)
    QTest.mouseClick(shown(window, ProgressDialog).cancel, LEFT)
    cancelled.set()
    settle(window.bridge)
    assert not list(tmp_path.iterdir()) and window.bench.notice is None


@pytest.mark.parametrize("entry", ["Save the trials as CSV…", "Save a report as a web page…"])
def test_a_bad_destination_is_refused_before_the_work(open_window, tmp_path, entry):
    window = open_window(n=60)
    choose(window, entry)
    shown(window, QFileDialog).fileSelected.emit(str(tmp_path / "absent" / "out"))
    assert "absent" in window.bench.notice.text and not shown(window, ProgressDialog)


def test_an_animation_of_one_panel_returns_the_playhead(open_window):
    window = open_window()
    dialog = plan_animation(window, "10", "601")
    QTest.mouseClick(dialog.save, LEFT)
    assert "from 0 to 600" in dialog.complaint.text() and not dialog.complaint.clipped
    dialog.last.setText("13")
    pick(window, dialog.subject, "Cumulative")
    width = window.panel_area.panel("cumulative").width()
    QTest.keyClick(dialog.last, Qt.Key.Key_Return)
    name_the_file(window, "film")
    finish(window)
    with Image.open("film.gif") as image:
        assert (image.n_frames, image.width) == (4, width + 24)
    assert window.bench.trial == 300


@pytest.mark.parametrize("closing", [False, True])
def test_an_animation_that_is_cut_short_leaves_no_file(open_window, tmp_path, closing):
    window = open_window()
    QTest.mouseClick(plan_animation(window, "1", "200").save, LEFT)
    name_the_file(window, "film")
    waiting = shown(window, ProgressDialog)
    while waiting.bar.value() <= 0:
        QTest.qWait(1)
    window.close() if closing else QTest.keyClick(waiting, Qt.Key.Key_Escape)
    assert not list(tmp_path.iterdir()) and window.bench.trial == 300
