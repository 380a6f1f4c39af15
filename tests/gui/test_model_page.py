import numpy as np
import pandas as pd
import pytest
from PySide6.QtTest import QTest

import tcmviz
from tcmviz.formats.session import Session
from tcmviz.gui.files.controller import FileController
from tcmviz.workbench.tuning import Tuning
from tests.data.test_several_models import LABELS, STRONG, WEAK
from tests.experiments import experiment
from tests.gui.user import LEFT, click, control_named, layout_problems, mark, pick, words_in
from tests.settling import settle

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # How the frames were read.
STORY = "<b>A long complaint</b>, which goes on. " * 30


def page_buttons(window):
    return {button.text(): button for button in window.header.pages if button.isVisible()}


@pytest.fixture
def coin(open_window):
    """A window on a coin that claims over 99%, and is surest of rows 1 and 2, where it is wrong."""
    guesses, labels = np.random.default_rng(0).integers(2, size=(2, 300))
    guesses[:2], labels[:2] = 1, 0
    sure = np.linspace(0.9999, 0.99, 300)
    frame = pd.DataFrame({"y": labels, "p": np.where(guesses, sure, 1 - sure)})
    frame["story"] = [f"{STORY}End of {row}." for row in range(1, 301)]
    wanted = tcmviz.make_experiment(frame, label="y", model_outputs="p")
    return open_window(Session(wanted, 0.05, 300, "calibration"))


def test_the_page_is_offered_only_with_a_model(open_window):
    window = open_window(tab="calibration")
    assert "Model" not in page_buttons(window)
    window.bench.change(experiment(n=600, model="logistic"))
    settle(window.bridge)
    click(window, page_buttons(window)["Model"])
    assert not layout_problems(window)
    window.bench.change(experiment(n=600))
    settle(window.bridge)
    assert "This predictor has no model." in words_in(window.panel_area)
    click(window, window.header.tabs["live"])
    click(window, window.header.tabs["calibration"])
    assert "Model" not in page_buttons(window)


def test_a_sure_coin_gets_a_cross_and_its_diagram_follows_the_chosen_label(coin):
    assert "✗ The model is overconfident" in words_in(coin.panel_area.banner)
    assert "✓" not in words_in(coin.panel_area.banner)
    click(coin, page_buttons(coin)["Model"])
    assert not layout_problems(coin)
    panel = coin.panel_area.panel("reliability")
    assert mark(panel.plot, "came true").x == pytest.approx([0.995], abs=0.001)
    pick(coin, panel.label.combo, "Label 1")
    assert mark(panel.plot, "came true").x == pytest.approx([0.005, 0.995], abs=0.001)
    assert mark(coin.panel_area.panel("model-confidence").plot, "trials").top.sum() == 300


def test_a_mistake_is_read_in_full_but_its_text_is_kept_out_of_exports(coin):
    click(coin, page_buttons(coin)["Model"])
    click(coin, coin.panel_area.panel("model-figures").mistakes)
    panel = coin.panel_area.panel("model-mistakes")
    assert f"{STORY}End of 1." in panel.words.toPlainText()
    table = panel.table
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.model().index(1, 0)).center())
    coin.bench.set_delta(0.1)
    settle(coin.bridge)
    assert "End of 2." in panel.words.toPlainText() and "δ = 10%" in panel.words.toPlainText()
    with coin.bench.shown_to_others():
        panel.show_view(coin.bench.view)
    assert "complaint" not in panel.words.toPlainText() and table.model().columnCount() == 5


def test_a_mistake_shows_the_picture_that_lies_beside_the_outputs(open_window):
    digits = tcmviz.run("digits", n=200).stream
    frame = pd.DataFrame(digits.objects, columns=[f"pixel{n}" for n in range(64)])
    frame = frame.assign(y=digits.labels % 2, p=np.linspace(0.1, 0.9, 200))
    wanted = tcmviz.make_experiment(frame, label="y", model_outputs="p")
    panel = open_window(Session(wanted, 0.05, 200, "calibration", "mistakes")).panel_area.panels[0]
    assert panel.plot.isVisible() and panel.plot.marks[0].pixels.shape == (8, 8)
    assert "pixel" not in panel.words.toPlainText()


def test_the_cumulative_plot_counts_naive_errors_when_asked(coin):
    click(coin, coin.header.tabs["live"])
    plot = coin.panel_area.panel("cumulative").plot
    assert "naive" not in words_in(coin.panel_area)
    click(coin, coin.sidebar.sections["Predictor"].more)
    click(coin, control_named(coin, "naive-sets").box)
    trace = coin.bench.view.trace
    wrong = trace.stream.examples.objects.argmax(axis=1) != trace.labels
    assert mark(plot, "naive sets").y[-1] == wrong.sum()


def test_a_second_model_is_added_compared_and_put_in_use(open_window, tmp_path):
    for name, shares in (("weak", WEAK), ("strong", STRONG), ("y", LABELS)):
        np.save(tmp_path / f"{name}.npy", shares)
    wanted = tcmviz.make_experiment(tmp_path / "weak.npy", label_file=tmp_path / "y.npy")
    window = open_window(Session(wanted, 0.05, 300))
    window.bench.part(Tuning).set_seeds(5)
    FileController.of(window).add_model(tmp_path / "strong.npy")
    settle(window.bridge)
    assert "The model “strong” beats “weak”" in words_in(window.panel_area.banner)
    assert not layout_problems(window)
    click(window, window.panel_area.banner.apply_button)
    np.testing.assert_allclose(window.bench.view.trace.stream.dataset.objects, STRONG)
    pick(window, window.sidebar.sections["Data"].controls[1][1].combo, "Model: weak")
    np.testing.assert_allclose(window.bench.view.trace.stream.dataset.objects, WEAK)


def test_a_models_outputs_are_tuned_on_the_predictors_page(coin):
    coin.bench.part(Tuning).set_seeds(1)
    click(coin, coin.header.tabs["tuning"])
    assert coin.bench.page == "predictors" and "Sweep" not in page_buttons(coin)


def test_a_pinned_model_is_drawn_behind_the_reliability_diagram(open_window):
    weak = tcmviz.make_experiment(model_outputs={"weak": WEAK, "strong": STRONG}, y=LABELS)
    strong = tcmviz.make_experiment(weak, use_model="strong")
    window = open_window(Session(strong, 0.05, 300, "calibration", "model", pins=(weak,)))
    marks = window.panel_area.panel("reliability").plot.marks
    (pinned,) = (each for each in marks if "weak" in getattr(each, "name", ""))
    assert pinned.x[0] == pytest.approx(WEAK.max(axis=1)[WEAK.max(axis=1) < 0.4].mean())
