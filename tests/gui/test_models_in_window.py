import numpy as np
import pytest
from scipy.stats import beta

import tcmviz
from tcmviz.analysis.calibration.fan import fan_of, split_spread
from tcmviz.engine.explain import bag_at, explain
from tcmviz.formats.session import Session
from tcmviz.support.progress import Progress
from tcmviz.workbench import many_runs
from tests.data.table_files import model as outputs_and_labels
from tests.experiments import trace_of
from tests.gui.test_why import worked_p_value
from tests.gui.user import click, control_named, drag_in, layout_problems, mark, pick, words_in
from tests.settling import settle
from tests.test_models import nearest_ratio


def test_a_model_is_chosen_and_set_in_the_sidebar(open_window):
    window = open_window(n=400, trial=110, lag=4)
    pick(window, control_named(window, "predictor").combo, "Model: logistic regression")
    ribbon = window.panel_area.panel("ribbon")
    assert "fit" in words_in(ribbon).split()
    assert "trains" in str(ribbon.legend.entries)
    pick(window, control_named(window, "model").combo, "Fit once: split conformal")
    assert window.bridge.view.trace.timetable.fits == (54,)
    window.bench.ask_why()
    settle(window.bridge)
    assert worked_p_value(window) == pytest.approx(window.bridge.view.trace.true_p[109], abs=6e-4)
    assert mark(window.panel_area.panel("why-changes").plot, "calibration scores").top.sum() == 105 - 50
    assert layout_problems(window) == []


def test_the_threshold_decides_the_region():
    trace = trace_of(n=200, predictor="bayes", score="aps", by_label=True)
    for trial in range(1, 201, 7):
        for label in range(3):
            found = explain(trace, trial, bag_at(trace, trial, Progress()), Progress(), candidate=label)
            for delta in (0.01, 0.2, 0.9):
                assert (found.breakdown.score < found.threshold(delta)) == (found.p_value > delta)


@pytest.mark.parametrize("own", ["measure", "outputs"])
def test_what_python_gives_is_shaded_and_probed(open_window, own):
    outputs, y = outputs_and_labels(60, 2)
    given = (
        {"data": "ramp", "measure": nearest_ratio} if own == "measure" else {"model_outputs": outputs, "y": y}
    )
    window = open_window(Session(tcmviz.make_experiment(n=60, **given), trial=60))
    assert control_named(window, "predictor").combo.currentText().startswith("Your")
    drag_in(window, window.panel_area.panel("examples").plot, (0.9, 0.5))
    assert "p-value of “1” for an imagined object" in words_in(window.panel_area.panel("why-division"))
    assert worked_p_value(window) > 0.05
    assert window.bench.notice is None


def test_restart_is_a_switch_and_is_marked(open_window):
    window = open_window(n=600, shift_labels=300, trial=600)
    click(window, window.sidebar.sections["Predictor"].more)
    click(window, control_named(window, "restart").box)
    assert "restart" in words_in(window.panel_area.panel("cumulative"))
    size = window.bridge.view.trace.sizes().mean()
    assert f"mean size {size:.2f}" in str(window.panel_area.panel("cumulative").legend.entries)


def test_sizes_are_counted_up_to_the_playhead(open_window):
    window = open_window(
        data="alphabet", n=500, predictor="bayes", score="lac", tab="calibration", page="sizes"
    )
    trace = window.bridge.view.trace
    sizes, errors = (trace.p_values[:300] > 0.05).sum(axis=1), trace.errors()[:300]
    assert f"mean size is {sizes.mean():.2f} of 26" in words_in(window.panel_area.panel("region-sizes"))
    expected = [errors[sizes == size].mean() for size in np.unique(sizes) if 0 < size < 26]
    assert mark(window.panel_area.panel("errors-by-size").plot, "error rate").top == pytest.approx(expected)


def test_split_conformal_follows_its_beta_law(open_window, monkeypatch):
    monkeypatch.setattr(many_runs, "DEFAULT_RUNS", 200)
    options = {"data": "ramp", "n": 2000, "predictor": "bayes", "stop_after": 39, "deterministic": True}
    window = open_window(**options, tab="calibration", page="many-runs", delta=0.11)
    panel = window.panel_area.panel("many-runs")
    assert "follow Beta(4, 36)" in words_in(panel)
    split = split_spread(window.bridge.view.trace, fan_of(panel.runs.grids, 2000, 0.11))
    assert split.rates.mean() == pytest.approx(0.1, abs=0.01)
    assert split.rates.std() == pytest.approx(split.deviation(split.trials), rel=0.15)
    assert split.deviation() == pytest.approx(beta(4, 36).std())
