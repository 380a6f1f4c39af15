"""The controls and the Teacher page under teachers who look, and a user's log in the window."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtGui import QAction

from tcmviz.formats.session import Session
from tcmviz.gui.controls.bound import Choice
from tcmviz.gui.files.controller import FileController
from tcmviz.gui.header import NoticeBar
from tcmviz.teachers.looking import AskErrors, LabelLag
from tests.gui.user import click, control_named, layout_problems, mark, pick, type_into, words_in
from tests.logs import LOOKING, log_of, run_of
from tests.settling import settle


def choose_kind(window, control, title):
    (action,) = (
        each for each in control_named(window, control).findChildren(QAction) if each.text() == title
    )
    assert action.isVisible()
    action.trigger()
    settle(window.bridge)


def test_a_teacher_who_looks_is_chosen_from_the_menus_and_shown_to_mislead(open_window):
    window = open_window(n=400, trial=400, page="teacher")
    choose_kind(window, "laziness", "Only the errors")
    type_into(window, control_named(window, "laziness").box, "5")
    assert window.bench.wanted.teacher.laziness == AskErrors(0.05)
    trace, plot = window.bench.view.trace, window.panel_area.panel("seen-errors").plot
    assert mark(plot, "seen by the teacher").y[-1] == 1
    assert mark(plot, "true").y[-1] == trace.errors().mean() < 0.05
    assert "No guarantee: the teacher reveals only errors" in words_in(window)

    choose_kind(window, "laziness", "Every k-th label")
    choose_kind(window, "lag", "One label comes late")
    (labels,) = (each for each in window.findChildren(Choice) if each.combo.accessibleName() == "Late label")
    pick(window, labels.combo, "Late label: B")
    assert window.bench.wanted.teacher.lag == LabelLag("B", 1000)
    plot = window.panel_area.panel("bag-labels").plot
    assert mark(plot, "share of the bag").top[1] == 0
    assert mark(plot, "share of the stream").top[1] == np.mean(trace.labels == 1)
    assert not layout_problems(window)


@pytest.fixture
def log():
    log = log_of(LOOKING["yes takes twice as long"], 2400, 0)
    for name in ("time", "came"):
        log[name] = (pd.Timestamp("2024-01-20") + pd.to_timedelta(log[name], unit="h")).dt.round("s")
    return log


def opened_on(open_window, log, path):
    log.to_csv(path, index=False)
    window = open_window()
    window.bench.open(Session(run_of(path).experiment, trial=len(log), page="teacher"))
    settle(window.bridge)
    return window


def test_a_log_shows_its_lags_and_its_bias(open_window, log, tmp_path):
    window = opened_on(open_window, log, tmp_path / "log.csv")
    assert "reveals “yes” later than the others" in words_in(window.panel_area.panel("blindness"))
    curve, days = (
        mark(window.panel_area.panel("lags").plot, "yes"),
        (log.came - log.time) / pd.Timedelta("1D"),
    )
    assert curve.y[50] == np.mean(days[log.y == "yes"] <= curve.x[50])
    assert not layout_problems(window)


def test_a_table_that_changes_on_disk_is_offered_once_and_loaded_again(open_window, log, tmp_path):
    path = tmp_path / "log.csv"
    window = opened_on(open_window, log[:300], path)

    def notice_after_writing(rows):
        log[:rows].to_csv(path, index=False)
        FileController.of(window).watcher.look()
        settle(window.bridge)
        return window.bench.notice and window.bench.notice.text

    assert not notice_after_writing(300)
    assert notice_after_writing(400) == "log.csv has changed on disk."
    teacher = window.bench.wanted.teacher
    click(window, window.findChild(NoticeBar).remedy)
    settle(window.bridge)
    assert (window.bench.view.trial, window.bench.wanted.teacher) == (400, teacher)
    assert notice_after_writing(500) == "log.csv has changed on disk."
    click(window, window.findChild(NoticeBar).dismiss)
    assert not notice_after_writing(600)


def test_plots_against_n_show_dates_until_the_user_turns_them_off(open_window, log, tmp_path):
    window = opened_on(open_window, log, tmp_path / "log.csv")
    plot = window.panel_area.panel("labels-known").plot
    assert plot.x_title == "trials by date, 2024"
    # The log starts on 20 January, with a row each hour.
    ticks = plot.x_axis.marked(300, lambda text: 60)
    assert ticks == [(12 * 24 + 1, "Feb"), (41 * 24 + 1, "Mar"), (72 * 24 + 1, "Apr")]
    zoomed = plot.x_axis.zoomed_to((20, 40)).marked(300, lambda text: 40)
    assert zoomed == [(25, "21 Jan"), (31, "06:00"), (37, "12:00")]
    assert plot.x_axis.calendar.date_of(31) == "21 Jan 2024, 06:00:00"
    window.bench.display = window.bench.display.switched("dates", False)
    settle(window.bridge)
    assert plot.x_title == "trial n"
