"""With 1,000 labels, the panels show those that matter, and a click lists the trials that it names."""

import numpy as np
import pytest

from tcmviz import make_experiment
from tcmviz.formats.session import Session
from tcmviz.gui.tabs.layout import tab_named
from tests.experiments import invented_outputs
from tests.gui.user import drag_in, hover, layout_problems, words_in
from tests.settling import settle


@pytest.fixture
def window(open_window):
    return open_window(Session(invented_outputs(1000, 300), 0.1, 300))


def go_to(window, tab, page):
    window.bench.go_to(tab, page)
    settle(window.bridge)


def test_no_page_is_clipped_or_crowded(window):
    for tab in ("live", "calibration"):
        for page in tab_named(tab).pages:
            if page.key != "many-runs":  # It shows no labels.
                go_to(window, tab, page.key)
                assert not layout_problems(window), page.key


def test_a_trial_shows_its_largest_p_values_and_the_true_label_that_it_missed(window):
    trace = window.bridge.view.trace
    trial = int(np.argmin(trace.true_p))
    window.bench.seek(trial + 1)
    settle(window.bridge)
    panel = window.panel_area.panel("trial")
    bars = [mark.name for mark in panel.plot.marks if getattr(mark, "name", "")]
    wanted = [*np.argsort(-trace.p_values[trial], kind="stable")[: len(bars) - 1], trace.labels[trial]]
    assert bars == [f"p-value of {trace.label_names[label]}" for label in wanted]
    assert str(1000 - len(bars)) in words_in(panel)


@pytest.mark.parametrize(
    ("page", "key"),
    [("labels", "errors-by-label"), ("groups", "errors-by-group"), ("regions", "region-table")],
)
def test_the_first_row_is_a_label_that_is_always_missed_and_a_click_lists_it(window, page, key):
    go_to(window, "calibration", page)
    trace, panel = window.bridge.view.trace, window.panel_area.panel(key)
    ticks = panel.plot.y_axis.ticks
    assert f"{1000 - len(ticks)} " in panel.remark.text()
    # The table's first cell that holds any trials is the one to click.
    spots = [(x, ticks[0][0]) for x in panel.plot.x_axis.at(np.linspace(0.1, 0.9, 5))]
    drag_in(window, panel.plot, next(spot for spot in spots if panel.selector.query_at(*spot)))
    listed = window.panel_area.panel("trial-list").trials
    (label,) = set(trace.labels[listed])
    assert trace.errors(0.1)[trace.labels == label].all()


def test_a_bar_for_a_range_of_sizes_lists_the_regions_in_that_range(window):
    go_to(window, "calibration", "sizes")
    plot, sizes = window.panel_area.panel("region-sizes").plot, window.bridge.view.trace.sizes(0.1)
    wanted = np.flatnonzero((sizes >= 3) & (sizes <= 5))
    assert f"3 to 5 labels: {len(wanted)} regions" in hover(plot, plot.frame.point(3, 0.01))[0]
    drag_in(window, plot, (3, 0.01))
    assert window.panel_area.panel("trial-list").trials.tolist() == wanted.tolist()


def test_lists_leave_out_the_outputs_of_a_file_that_has_nothing_else(open_window, tmp_path):
    labels = np.arange(360) % 120
    np.save(tmp_path / "y.npy", labels)
    np.save(tmp_path / "logits.npy", np.random.default_rng(0).normal(3 * np.eye(120)[labels]))
    wanted = make_experiment(tmp_path / "logits.npy", label_file=tmp_path / "y.npy")
    window = open_window(Session(wanted, 0.1, 360, "calibration", "mistakes"))
    lines = window.panel_area.panels[0].words.toPlainText().splitlines()
    assert len(lines) < 10 and sum("(true)" in line for line in lines) == 1
    go_to(window, "calibration", "trials")
    assert window.panel_area.panels[0].table.model().columnCount() < 10
