"""Zoom, pan, read-outs and hidden curves, which every plot gets from the plotting layer."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QRectF

from tcmviz import make_experiment
from tcmviz.engine.explain import bag_at, explain
from tcmviz.formats.saved.files import load_session, save_session
from tcmviz.formats.session import Display, PlotView, Session
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.panels.shared_axes import trials_on
from tcmviz.gui.plotting.axes import Axis, power_of_ten, whole
from tcmviz.gui.plotting.lines import _cut_to
from tcmviz.gui.plotting.marks import Area, Points
from tcmviz.support.progress import Progress
from tests.experiments import experiment, trace_of
from tests.gui.user import (
    CONTROL,
    SHIFT,
    choose,
    click,
    control_named,
    drag,
    drag_in,
    hover,
    layout_problems,
    mark,
    pick,
    press,
    turn_wheel,
    words_in,
)
from tests.settling import settle


def plot_of(window, key):
    return window.panel_area.panel(key).plot


def wheel(window, plot, point, notches):
    turn_wheel(plot, point, notches)
    settle(window.bridge)


def click_name(window, plot, words):
    window.grab()
    box = next(box for label, box in plot.canvas.placed if words in label.text)
    drag(window, plot.viewport(), box.center().toPoint())


def names_in(plot):
    return {each.name for each in plot.marks if getattr(each, "name", "")}


def test_the_wheel_reaches_single_trials_on_every_plot_against_n_and_comes_back(open_window):
    window = open_window(page="teacher", n=5000, trial=5000, lag=3)
    plot, trace = plot_of(window, "cumulative"), window.bridge.view.trace
    point = plot.frame.point(3000, 100)
    wheel(window, plot, point, 3)
    assert plot.frame.value_at(point)[0] == pytest.approx(3000, abs=30)
    wheel(window, plot, point, -3)
    assert window.bench.display == Display()
    wheel(window, plot, point, 40)
    low, high = plot.x_axis.ends
    errors = mark(plot, "errors")
    assert errors.x.tolist() == list(range(low, low + 11))
    assert errors.y.tolist() == trace.errors().cumsum()[low - 1 : high].tolist()
    assert f"{errors.y[-1]:.0f} errors ({errors.y[-1] / high:.1%})" in words_in(window.panel_area)
    assert (
        plot_of(window, "labels-known").x_axis.ends == plot_of(window, "condition").x_axis.ends == (low, high)
    )
    assert not layout_problems(window)
    click(window, plot.buttons.reset)
    assert window.bench.display == Display() and not plot.buttons.reset.isVisible()


def test_drags_and_keys_zoom_and_pan_but_leave_delta_its_own_drag(open_window):
    window = open_window(trial=600)
    counts, success = plot_of(window, "cumulative"), plot_of(window, "success")
    drag_in(window, counts, (100, 20), (200, 20), (300, 20))
    assert counts.x_axis.ends == pytest.approx((100, 300), abs=2)
    drag_in(window, counts, (250, 20), (150, 20))
    assert counts.x_axis.ends == pytest.approx((200, 400), abs=3)
    press(window, "Ctrl+Left")
    press(window, "+")
    assert counts.x_axis.ends == pytest.approx((189, 331), abs=4)
    drag_in(window, success, (0.1, 0.1), (0.2, 0.6), keys=CONTROL)
    drag_in(window, success, (0.18, 0.3), (0.13, 0.3), keys=SHIFT)
    assert (*success.x_axis.ends, *success.y_axis.ends) == pytest.approx((0.15, 0.25, 0.1, 0.6), abs=0.01)
    assert window.bench.delta == 0.05
    drag_in(window, success, (0.16, 0.5), (0.22, 0.5))
    assert window.bench.delta == pytest.approx(0.22, abs=0.002)
    press(window, "0")
    assert window.bench.display == Display()


def test_a_panel_gets_a_plain_click_and_no_other_gesture(open_window):
    window, clicks = open_window(trial=600), []
    plot = plot_of(window, "cumulative")
    plot.clicked.connect(lambda *point: clicks.append(point))
    drag_in(window, plot, (50, 200))
    click_name(window, plot, "empty")
    drag_in(window, plot, (50, 200), (300, 200))
    assert clicks == [pytest.approx((50, 200), abs=2)]


def test_a_name_hides_its_curve_with_its_theory_and_the_axis_fits_the_rest(open_window):
    window = open_window(Session(experiment(n=600), trial=600, pins=(experiment(n=600, k=1),)))
    plot = plot_of(window, "cumulative")
    everything, top = names_in(plot), plot.y_axis.high
    click_name(window, plot, "uncertain (")
    assert everything - names_in(plot) == {"uncertain", "S(δ)·n", "uncertain, ① K = 1"}
    assert 0.6 * plot.y_axis.high < mark(plot, "95% band").high.max() < plot.y_axis.high < top / 5
    click_name(window, plot, "95% band")
    click_name(window, plot, "①")
    assert names_in(plot) == {"errors", "empty"}
    click(window, plot.buttons.restore)
    assert (names_in(plot), plot.y_axis.high) == (everything, top)
    success = plot_of(window, "success")
    click_name(window, success, "empty so far")
    assert window.bench.delta == 0.05 and "C(δ)" not in names_in(success)
    click(window, window.panel_area.panel("success").menu_button)
    choose(window, "empty")
    assert "C(δ)" in names_in(success)


def test_hovering_reads_out_true_values(open_window):
    window, trace = open_window(trial=600), trace_of(n=600)
    plot = plot_of(window, "cumulative")
    heading, *lines = hover(plot, plot.frame.point(201, plot.y_axis.high * 0.9))
    assert heading == "trial n: 200"
    assert {f"errors: {trace.errors()[:200].sum()}", "δ·n: 10"} <= set(lines)
    assert any(line.startswith("95% band ≈") for line in lines)
    bars = plot_of(window, "trial")
    assert hover(bars, bars.frame.point(0.9, -1)) == ["at B", f"p-value of B: {trace.p_values[-1, 1]:.4g}"]
    line = plot_of(window, "examples")
    dots = next(each for each in line.marks if isinstance(each, Points))
    trial, x = hover(line, line.frame.point(dots.x[0], dots.y[0]))
    assert x == f"x: {trace.stream.objects[int(re.search('[0-9]+', trial)[0]) - 1, 0]:.6g}"


def test_a_log_axis_bends_the_theory_and_keeps_the_first_trials(open_window):
    window = open_window(trial=600)
    press(window, "L")
    plot = plot_of(window, "cumulative")
    line = mark(plot, "δ·n")
    assert plot.frame.across([1, 10, 100]) @ [1, -2, 1] == pytest.approx(0)
    assert len(line.x) > 20 and line.y == pytest.approx(0.05 * line.x)
    assert mark(plot, "errors").x[:5].tolist() == [1, 2, 3, 4, 5]


def test_the_view_is_saved_and_outlives_a_rerun_but_not_other_data(open_window, tmp_path):
    view = PlotView(y=(0, 50), hidden=('a "name"',))
    session = Session(
        experiment(n=600), display=Display(log_n=True, n_range=(10, 200), plots={"cumulative": view})
    )
    save_session(session, tmp_path / "view.json")
    window = open_window(load_session(tmp_path / "view.json"))
    plot = plot_of(window, "cumulative")
    press(window, "R")
    assert (plot.x_axis.ends, plot.y_axis.ends, window.bench.display) == ((10, 200), (0, 50), session.display)
    click(window, window.panel_area.panel("cumulative").units)
    assert plot.y_axis.high < 2
    pick(window, control_named(window, "data").combo, "Ramp")
    assert not plot.frame.is_zoomed and plot.x_axis.log


@pytest.mark.parametrize(
    ("plots", "complaint"),
    [
        ('cumulative = { y = [0, 0.2], hidden = ["theory", "empty"] }', ""),
        ("cumulativ = { y = [0, 1] }", "no panel is named 'cumulativ'"),
        ("cumulative = { y = [1, nan] }", "the lower first"),
    ],
)
def test_a_lesson_sets_the_view_by_panel(open_window, tmp_path, plots, complaint):
    (path := tmp_path / "view.toml").write_text(
        'format = 2\ntitle = "t"\n[[steps]]\ntext = "t"\ntrial = 300\n'
        f"display = {{ rates = true, log_n = true, plots.{plots} }}"
    )
    window = open_window()
    LessonController.of(window).open(path)
    settle(window.bridge)
    plot = plot_of(window, "cumulative")
    if complaint:
        assert complaint in window.bench.notice.text
    else:
        assert (plot.x_axis.log, plot.y_axis.ends, names_in(plot)) == (
            True,
            (0, 0.2),
            {"errors", "uncertain"},
        )


def test_a_tab_remembers_its_page(open_window):
    window = open_window(page="teacher")
    press(window, "4")
    click(window, window.header.tabs["live"])
    assert window.bench.page == "teacher"


@pytest.mark.parametrize(
    ("axis", "first", "last"),
    [
        (Axis(0, 300_000, ticks=whole), "0", "300,000"),
        (Axis(999.5, 1001), "999.6", "1,001"),
        (Axis(0, 0.0002), "0", "0.0002"),
        (Axis(-4e12, 4e12), "−4×10¹²", "4×10¹²"),
        (Axis(1, 10**6, ticks=whole, log=True), "1", "1,000,000"),
        (Axis(1, 10**12, log=True), "10⁰", "10¹²"),
        (Axis(40, 50, ticks=whole, log=True), "40", "50"),
        (Axis(-1, 3, ticks=power_of_ten), "0.1", "1,000"),
        (Axis(0, 40, ticks=power_of_ten), "10⁰", "10⁴⁰"),
    ],
)
def test_an_axis_has_one_number_format(axis, first, last):
    ticks = axis.marked(600, lambda text: 20)
    assert (ticks[0][1], ticks[-1][1]) == (first, last)


@given(st.integers(1, 10**6), st.integers(10, 10**6), st.integers(1, 10**6), st.booleans())
def test_samples_cover_the_trials_in_view(low, span, last, log):
    trials = trials_on(Axis(low, low + span, log=log), last)
    assert (trials[0], trials[-1]) == (min(low, last), min(low + span, last))
    assert (np.diff(trials) > 0).all() and len(trials) <= 243
    assert span > 240 or (np.diff(trials) == 1).all()


def test_a_line_keeps_its_slope_when_it_is_cut_to_the_view():
    across, down = _cut_to(
        QRectF(0, 0, 100, 100), np.array([-1e7, 50, 1e7, 2e7]), np.array([-2e7, 100, 2e7, 0])
    )
    assert down[:2] == pytest.approx(2 * across[:2]) and np.nanmax(np.abs([across, down])) <= 110.001


def test_the_planes_smooth_borders_hold_the_region_that_a_probe_gets(open_window):
    window = open_window(data="blobs", n=300)
    panel, trace = window.panel_area.panel("examples"), window.bridge.view.trace
    area = next(each for each in panel.plot.marks if isinstance(each, Area) and each.edge)
    outline, bag, agree = area.path(panel.plot.frame), bag_at(trace, 300, Progress()), []
    for probe in trace.stream.objects[:100].tolist():
        several = (explain(trace, 300, bag, Progress(), probe=tuple(probe)).p_values > 0.05).sum() > 1
        agree.append((several, outline.contains(panel.plot.frame.point(*probe))))
    assert agree.count((True, True)) > 10 and agree.count((True, True)) + agree.count((False, False)) >= 93


@pytest.mark.parametrize("name", ["{}", "label number {}"])
def test_ten_small_p_values_can_be_read_in_a_small_window(open_window, name):
    x = np.append(np.arange(299) % 10 + np.arange(299) / 1000, 4.65)
    wanted = make_experiment(x, [name.format(int(each)) for each in x], order="file", predictor="ratio")
    window = open_window(Session(wanted, trial=300), size=(1024, 600))
    plot, p_values = plot_of(window, "trial"), window.bridge.view.trace.p_values[-1]
    bar = mark(plot, f"p-value of {name.format(p_values.argmax())}")
    length = plot.frame.point(bar.right[0], bar.top[0]) - plot.frame.point(plot.x_axis.low, plot.y_axis.low)
    names, pixels = (plot.y_axis, length.x()) if plot.x_axis.log else (plot.x_axis, -length.y())
    assert p_values.max() < 0.02 and pixels > 8
    written = plot._axes["left" if plot.x_axis.log else "bottom"]._tickLevels[0]
    assert len(written) == len(names.ticks) >= 2 and not layout_problems(window)
