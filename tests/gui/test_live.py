import numpy as np
import pytest
from PySide6.QtWidgets import QApplication

from tcmviz.engine.explain import bag_at, explain
from tcmviz.formats.session import Session
from tcmviz.gui.app import create_window
from tcmviz.gui.panels.success import SuccessPanel
from tcmviz.gui.plotting.lines import Curve
from tcmviz.gui.plotting.marks import Picture
from tcmviz.gui.plotting.painting import packed
from tcmviz.gui.plotting.plot import Plot
from tcmviz.support.progress import Progress
from tests.experiments import experiment, trace_of
from tests.gui.user import (
    choose,
    click,
    control_named,
    drag_in,
    hover,
    layout_problems,
    mark,
    pick,
    press,
    slide,
    type_into,
    words_in,
)
from tests.settling import settle


def test_the_curves_end_at_the_counts_of_a_fresh_run(open_window):
    window = open_window(lag=8, every=3)
    trace, panel = trace_of(n=600, lag=8, every=3), window.panel_area.panel("cumulative")
    for kind in ("errors", "uncertain", "empty"):
        curve = mark(panel.plot, kind)
        assert (curve.x[-1], curve.y[-1]) == (300, getattr(trace, kind)()[:300].sum())
    assert "≈95% band" in words_in(panel)
    click(window, panel.units)
    assert mark(panel.plot, "errors").y[-1] == trace.errors()[:300].mean()


def test_delta_redraws_without_a_rerun_from_slider_box_and_line(open_window):
    window = open_window()
    trace, control = window.bridge.view.trace, control_named(window, "delta")
    slide(window, control.slider, 0.4, 0.8)
    assert window.bench.delta > 0.1
    type_into(window, control.box, "2,5 %")
    assert window.bench.delta == 0.025
    drag_in(window, window.panel_area.panel("success").plot, (0.05, 0.5), (0.3, 0.5))
    assert float(control.box.text()) == pytest.approx(30, abs=0.2)
    assert (
        mark(window.panel_area.panel("cumulative").plot, "empty").y[-1]
        == trace.empty(window.bench.delta)[:300].sum()
    )
    assert window.bridge.view.trace is trace


def test_dragging_the_teacher_keeps_the_playhead_and_undoes_in_one_step(open_window):
    window = open_window()
    slide(window, control_named(window, "lag").slider, 0.1, 0.2, 0.3, 0.4)
    lag = window.bench.wanted.teacher.lag.trials
    assert lag > 5
    assert (window.bridge.view.experiment, window.bridge.view.trial) == (experiment(n=600, lag=lag), 300)
    assert f"lag {lag}" in window.header.caption.text()
    press(window, "Ctrl+Z")
    assert control_named(window, "lag").box.text() == "0"


@pytest.mark.parametrize(
    ("control", "typed", "mend"),
    [
        ("lag", "-3", "from 0"),
        ("delta", "150", "below 100"),
        ("length", "1e9", "2,000,000"),
        ("seed", "x", "whole"),
    ],
)
def test_a_bad_typed_value_is_explained_and_changes_nothing(open_window, control, typed, mend):
    window = open_window()
    box, before = control_named(window, control).box, window.bench.session
    shown = box.text()
    type_into(window, box, typed)
    assert mend in window.notice_bar.text.text()
    assert (window.bench.session, box.text()) == (before, shown)


def test_every_teacher_can_be_chosen_and_says_what_is_promised(open_window):
    window = open_window(page="teacher")
    choose(window, "Random lag, so out of order")
    choose(window, "Labels at c^k")
    assert window.bridge.view.experiment == experiment(n=600, lag_random=20, sparse="2^k")
    assert "No promise on one run's error rate" in words_in(window.sidebar)
    assert mark(window.panel_area.panel("labels-known").plot, "known, s(n)").y[-1] == 8
    click(window, control_named(window, "ideal").box)
    assert (
        mark(window.panel_area.panel("cumulative").plot, "errors, ideal teacher").y[-1]
        == trace_of(n=600).errors()[:300].sum()
    )


def test_data_predictor_and_schedule_controls(open_window):
    window = open_window()
    pick(window, control_named(window, "data").combo, "Moons")
    pick(window, control_named(window, "predictor").combo, "Vote, folded")
    choose(window, "A constant K")
    type_into(window, control_named(window, "k").box, "7")
    click(window, control_named(window, "by-label").box)
    assert window.bridge.view.experiment == experiment(
        data="moons", n=600, interleave=True, k=7, by_label=True
    )
    assert "Not universal: K does not grow" in words_in(window.sidebar)


def test_a_shift_is_marked_and_the_success_curve_disowned(open_window):
    window = open_window(trial=600)
    click(window, window.sidebar.sections["Data"].more)
    choose(window, "Concept shift")
    assert "concept shift" in words_in(window.panel_area.panel("cumulative"))
    assert "no target here" in words_in(window.panel_area.panel("success"))


def test_transport_keys_scrubber_and_ribbon(open_window):
    window = open_window()
    for keys, trial in (("Right", 301), ("Shift+Left", 201), ("PgDown", 202), ("Home", 0), ("End", 600)):
        press(window, keys)
        assert window.transport.position.text() == f"Trial {trial} of 600"
    slide(window, window.transport.scrubber, 0.5)
    assert window.bench.trial == pytest.approx(300, abs=3)
    ribbon, before = window.panel_area.panel("ribbon").plot, window.bench.trial
    drag_in(window, ribbon, (ribbon.x_axis.high - 5.5, -1))
    assert window.bench.trial == before - 5
    click(window, window.transport.buttons["play"])
    assert window.bench.playback.playing


def test_the_shading_is_the_region_that_a_probe_gets(open_window):
    window = open_window()
    panel, trace = window.panel_area.panel("examples"), window.bridge.view.trace
    pixels = next(each for each in panel.plot.marks if isinstance(each, Picture)).pixels
    strip, bag, expected = pixels[0], bag_at(trace, 300, Progress()), []
    for cell in range(0, len(strip), 20):
        p_values = explain(trace, 300, bag, Progress(), probe=((cell + 0.5) / len(strip),)).p_values
        several = (p_values > 0.05).sum() > 1
        expected.append(packed(panel.look.uncertain if several else panel.look.label(p_values.argmax())))
        members = np.flatnonzero(p_values > 0.05)
        assert set(pixels[:, cell]) == {expected[-1], *(packed(panel.look.label(y)) for y in members)}
        written = ", ".join("ABC"[y] for y in members)
        point = panel.plot.frame.point((cell + 0.5) / len(strip), 1.2)
        assert hover(panel.plot, point) == [f"Region here: {{{written}}}"]
    assert strip[::20].tolist() == expected
    assert len(set(expected)) >= 3


def test_an_uncertain_region_in_the_plane_is_striped_and_named_with_its_labels(open_window):
    window = open_window(data="blobs", n=400, model="logistic", delta=0.02)
    panel, trace = window.panel_area.panel("examples"), window.bridge.view.trace
    bag, pale = bag_at(trace, 300, Progress()), [panel.look.faded(each, 0.5) for each in panel.look.labels]

    def members(x, y):
        return np.flatnonzero(explain(trace, 300, bag, Progress(), probe=(x, y)).p_values > 0.02).tolist()

    stripes = [each for each in panel.plot.marks if isinstance(each, Curve) and each.colour in pale]
    assert len(stripes) == len(trace.label_names)
    for each in stripes:
        for x, y in zip(*((v[::3] + v[1::3])[::25] / 2 for v in (each.x, each.y)), strict=True):
            assert pale.index(each.colour) in members(x, y) and len(members(x, y)) > 1
    names = [label for label in panel.plot.canvas.labels if label.text.startswith("{")]
    assert names
    for name in names:
        assert name.text == "{" + ", ".join("ABC"[y] for y in members(name.x[0], name.y[0])) + "}"


def test_a_run_that_plays_from_the_launch_is_shaded(qtbot):
    window = create_window(Session(experiment(n=600)))
    qtbot.addWidget(window)
    window.bench.playback.playing = True
    window.show()
    qtbot.waitUntil(
        lambda: any(isinstance(each, Picture) for plot in window.findChildren(Plot) for each in plot.marks),
        timeout=60_000,
    )
    assert window.bench.playback.playing


def test_pins_overlay_and_fill_the_table(open_window):
    window = open_window(page="pins", k=1)
    click(window, control_named(window, "pins").button)
    type_into(window, control_named(window, "k").box, "30")
    rows = window.panel_area.panel("pinned").rows
    assert [row[0] for row in rows] == ["now: K = 30", "■ ① K = 1"]
    assert rows[1][3] == f"{trace_of(n=600, k=1).uncertain()[:300].mean():.1%}"
    assert mark(window.panel_area.panel("cumulative").plot, "uncertain, ① K = 1")
    assert not layout_problems(window)


def test_several_levels_draw_the_papers_three_figures(open_window):
    window = open_window()
    click(window, control_named(window, "levels").box)
    errors, _, empty = window.panel_area.panel("cumulative").plots
    assert mark(errors, "errors at 2%").y[-1] == trace_of(n=600).errors(0.02)[:300].sum()
    assert mark(empty, "empty at 5%")
    names = sorted((each.y, each.text.strip()) for each in errors.marks if hasattr(each, "text"))
    assert [text for _, text in names] == ["1%", "2%", "3%", "4%", "5%"]
    top = errors.y_axis.high
    press(window, "L")  # The margin for the names then spans many more trials.
    assert errors.x_axis.log and errors.y_axis.high == top


def test_real_data_labels_its_curves_as_estimates(open_window):
    assert "reference estimate, S(δ)" in words_in(open_window(data="iris").panel_area.panel("success"))


def test_a_faulty_panel_is_reported_with_details_and_spares_the_rest(open_window, monkeypatch):
    window = open_window()
    with monkeypatch.context() as patch:
        patch.setattr(SuccessPanel, "draw", lambda self, view: 1 / 0)
        press(window, "Right")
        click(window, window.notice_bar.copy)
        assert "ZeroDivisionError" in QApplication.clipboard().text()
        assert "Trial 301" in words_in(window.panel_area.panel("trial"))
    press(window, "Esc")
    window.bridge.redraw()
    settle(window.bridge)
    assert not window.notice_bar.isVisible()
    assert mark(window.panel_area.panel("success").plot, "uncertain")


def test_a_page_button_does_what_it_says_even_as_the_tab_changes(open_window):
    window = open_window()
    window.bench.go_to("theory")
    click(window, window.header.pages[2])
    assert (window.bench.tab, window.bench.page) == ("live", "teacher")


def test_marks_painted_alone_look_as_they_do_in_the_whole_plot(open_window):
    window = open_window(data="blobs", n=200)
    for panel in window.panel_area.panels:
        viewport, box = panel.plot.viewport(), panel.plot.canvas_box & panel.plot.viewport().rect()
        assert viewport.grab().copy(box).toImage() == viewport.grab(box).toImage(), panel.key


def test_pointing_at_the_ribbon_does_not_give_a_concealed_trial_away(open_window):
    window = open_window(trial=8)
    window.bench.playback.concealed = True
    settle(window.bridge)
    plot = window.panel_area.panel("ribbon").plot
    assert hover(plot, plot.frame.point(6, 0))[0].startswith("Trial 7: region Γ")
    assert hover(plot, plot.frame.point(7, 0)) == []
