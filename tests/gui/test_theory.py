import numpy as np
import pytest

from tcmviz.data.sources import DrawnLine
from tcmviz.workbench.drawing import handles
from tests.gui.user import click, control_named, drag_in, mark, pick, press, words_in


def test_dragging_delta_past_delta_0_turns_s_into_c(open_window):
    window = open_window(tab="theory", data="ramp", n=600)
    assert "share uncertain, S(δ) = 55.3%" in words_in(window.panel_area.panel("area"))
    drag_in(window, window.panel_area.panel("area").plot, (0.5, 0.8))
    assert window.bench.delta == pytest.approx(0.01, abs=0.001)
    drag_in(window, window.panel_area.panel("success").plot, (0.1, 0.5), (0.5, 0.5))
    assert "C(δ) = 41." in words_in(window.panel_area.panel("area"))
    assert "least predictable objects empty" in words_in(window.panel_area.panel("predictability"))


def test_the_empirical_predictability_closes_in_on_the_true_one(open_window):
    window = open_window(tab="theory", n=100_000, trial=100)
    plot, gaps = window.panel_area.panel("predictability").plot, []
    for _ in range(2):
        gaps.append(
            np.abs(mark(plot, "empirical predictability").y[::3] - mark(plot, "predictability f").y).mean()
        )
        press(window, "End")
    assert gaps[1] < 0.03 < gaps[0]


def test_drawing_on_a_line(open_window):
    window = open_window(tab="theory", data="pure-noise", n=600)
    panel = window.panel_area.panel("predictability")
    click(window, panel.start)
    drag_in(window, panel.plot, (0.5, 0.5), (0.5, 0.7), (0.5, 1.1))
    source = window.bridge.view.experiment.source
    assert [row[6] for row in source.heights] == [0, 1]
    assert window.bridge.view.theory.critical_delta == pytest.approx(0.5 - 0.5 / 12, abs=1e-3)
    for _ in range(3):
        click(window, panel.add)
    assert (len(window.bridge.view.trace.label_names), panel.add.isEnabled()) == (5, False)
    for _ in range(4):
        press(window, "Ctrl+Z")
    assert window.bench.wanted.source == DrawnLine(((0.5,) * 13,) * 2)
    panel.plot.setFocus()
    press(window, "Up")
    assert window.bench.wanted.source.heights[1][6] == 0.52


def test_a_double_click_on_draw_your_own_meets_no_other_button(open_window):
    window = open_window(tab="theory", n=60)
    panel = window.panel_area.panel("predictability")
    before = panel.start.geometry()
    click(window, panel.start)
    assert panel.start.geometry().contains(before) and panel.start.isVisible() and not panel.start.isEnabled()
    assert len(window.bench.wanted.source.heights) == 3


def test_drawing_in_the_plane(open_window):
    window = open_window(tab="theory", data="drawn-plane", n=400)
    plot, before = (
        window.panel_area.panel("predictability").plot,
        window.bridge.view.theory.critical_delta,
    )
    first = handles(window.bench.wanted.source)[0]
    drag_in(window, plot, (first.x, first.y), (0.05, 0.05))
    assert window.bridge.view.theory.critical_delta < before
    drag_in(window, plot, (0.95, 0.95))
    classes = window.bridge.view.experiment.source.classes
    assert np.array(classes)[[0, 3], :2] == pytest.approx(np.array([[0.05, 0.05], [0.95, 0.95]]), abs=0.01)


def test_real_data_says_that_p_is_unknown(open_window):
    words = words_in(open_window(tab="theory", data="wine").panel_area)
    assert "Nobody knows P(y | x)" in words
    assert "F(β) estimate" in words


@pytest.mark.parametrize(("data", "traced"), [("blobs", True), ("moons", False), ("alphabet", False)])
def test_a_drawing_traces_the_source_or_says_that_it_cannot(open_window, data, traced):
    window = open_window(tab="theory", data=data, n=100)
    before = window.bridge.view.theory.critical_delta
    click(window, window.panel_area.panel("predictability").start)
    assert window.notice_bar.isVisible() != traced
    assert (window.bridge.view.theory.critical_delta == pytest.approx(before, abs=0.0005)) == traced


def test_a_drawing_outlasts_a_look_at_other_data(open_window):
    window = open_window(tab="theory", data="blobs", n=100)
    click(window, window.panel_area.panel("predictability").start)
    drawing, data = window.bench.wanted.source, control_named(window, "data").combo
    pick(window, data, "Ramp")
    pick(window, data, "Drawn in the plane")
    assert window.bench.wanted.source == drawing


def test_a_focused_plot_takes_only_the_keys_that_edit_a_drawing(open_window):
    window = open_window(tab="theory", data="ramp", n=100, trial=50)
    panel = window.panel_area.panel("predictability")
    click(window, panel.start)
    drawing = window.bench.wanted.source
    panel.plot.setFocus()
    press(window, "+")
    before = panel.plot.x_axis.low
    press(window, "Ctrl+Down")
    assert window.bench.wanted.source == drawing
    press(window, "Ctrl+Right")
    assert panel.plot.x_axis.low > before
    press(window, "Ctrl+Z")
    press(window, "Right")
    assert window.bench.trial == 51
