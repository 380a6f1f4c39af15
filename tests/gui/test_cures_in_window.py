"""The adaptive level and the verdict's cures, through the window's own widgets."""

import numpy as np
import pytest

from tcmviz.gui.export.page import ExportPage
from tcmviz.gui.export.writing import svg_of
from tcmviz.text.wording import adapted_level
from tcmviz.workbench import runner
from tests.gui.user import click, control_named, layout_problems, mark, press, words_in
from tests.settling import settle

JUMP = {"n": 2000, "shift_labels": 1000, "lag": 5, "trial": 2000}


def offers(window):
    return {each.button.text(): each for each in window.panel_area.banner.cures.offers if each.isVisible()}


def test_one_click_pins_the_run_and_applies_the_cure_and_one_undo_takes_it_back(open_window, monkeypatch):
    window = open_window(tab="calibration", size=(1100, 620), **JUMP)
    bench, before = window.bench, window.bench.wanted
    assert list(offers(window)) == ["Restart at the alarm", "Adapt the level"]
    assert not layout_problems(window)
    stated = offers(window)["Adapt the level"].price.text()

    for name in ("run", "run_in_steps"):
        monkeypatch.setattr(runner, name, lambda *arguments: pytest.fail("A predictor was run again."))
    click(window, offers(window)["Adapt the level"].button)
    trace = bench.view.trace
    assert (bench.pins, bench.wanted, bench.page) == ((before,), before.but(adapt=True), "adaptive")
    assert f"→ {trace.uncertain().mean():.1%}" in stated
    assert "With the adaptive level" in window.panel_area.banner.finding.text()
    assert not layout_problems(window)
    curve = mark(window.panel_area.panel("adaptive-level").plot, "level")
    np.testing.assert_allclose(curve.y, trace.levels()[curve.x.astype(int) - 1])
    assert (curve.y.min(), curve.y.max()) == (trace.levels().min(), trace.levels().max())

    press(window, "Ctrl+Z")
    assert (bench.pins, bench.wanted) == ((), before)


def test_above_an_enlarged_panel_the_verdict_keeps_its_caveat_and_offers_no_cure(open_window):
    window = open_window(tab="calibration", **JUMP)
    window.bench.enlarged = ("moving-window",)
    settle(window.bridge)
    banner = window.panel_area.banner
    assert not offers(window) and banner.finding.isVisible() and "No guarantee" in banner.detail.text()
    click(window, window.header.shrink)
    assert "Adapt the level" in offers(window)


def test_no_cure_is_offered_before_the_playhead_reaches_the_fault(open_window):
    window = open_window(tab="calibration", **{**JUMP, "trial": 900})
    assert not offers(window).keys() & {"Restart at the alarm", "Adapt the level"}


def test_the_panels_follow_the_level_even_below_zero_and_draw_no_band(open_window):
    window = open_window(**JUMP)
    bench, switch = window.bench, control_named(window, "adapt")
    click(window, window.sidebar.sections["Predictor"].more)
    click(window, switch.box)
    levels = bench.view.trace.levels()
    bench.seek(int(levels.argmin()) + 1)
    settle(window.bridge)
    assert levels.min() < 0 and len(bench.view.trace.region(bench.trial)) == 3
    assert "{A, B, C}" in words_in(window.panel_area.panel("trial"))
    assert f"δₜ = {adapted_level(levels.min())}" in words_in(window.panel_area.panel("trial"))
    for tab, page in (("live", "overview"), ("live", "why"), ("calibration", "errors")):
        bench.go_to(tab, page)
        settle(window.bridge)
        assert "band" not in " ".join(words_in(panel) for panel in window.panel_area.panels)
        assert not layout_problems(window)


def test_an_exported_page_names_each_cure_beside_its_price(open_window):
    window = open_window(tab="calibration", **JUMP)
    picture = svg_of(ExportPage(window.bridge, window.panel_area)).decode()
    assert "Restart at the alarm:" in picture and "Adapt the level:" in picture


def test_no_page_claims_for_a_teacher_who_looks_what_needs_a_blind_one(open_window):
    window = open_window(tab="calibration", n=300, ask="uncertain")
    looking = window.bench.wanted
    for wanted, page, words in (
        (looking, "labels", "δ is promised only under a blind teacher"),
        (looking, "p-values", "of i.i.d. runs with a blind teacher"),
        (looking.but(adapt=True), "labels", "δ is promised only over revealed labels"),
        (looking.but(order="sorted"), "errors", "band if i.i.d. and blind"),
    ):
        window.bench.change(wanted)
        window.bench.go_to("calibration", page)
        settle(window.bridge)
        assert words in words_in(window.panel_area)
        assert not layout_problems(window)
