import time

import pytest
from PySide6.QtTest import QTest

from tcmviz.formats.session import Display, Session
from tcmviz.gui.tabs.calibration import TAB
from tcmviz.workbench import many_runs
from tests.experiments import experiment, trace_of
from tests.gui.user import LEFT, click, drag_in, layout_problems, mark, pick, press, words_in
from tests.settling import settle


@pytest.fixture(autouse=True)
def few_runs(monkeypatch):
    monkeypatch.setattr(many_runs, "DEFAULT_RUNS", 10)


@pytest.fixture
def open_page(open_window):
    return lambda page, **options: open_window(tab="calibration", page=page, **options)


def turn_to(window, page):
    window.bench.go_to("calibration", page)
    settle(window.bridge)


@pytest.mark.parametrize(
    "options",
    [
        {"size": (1100, 620), "deterministic": True, "sparse": "2^k", "shift_labels": 200},
        {"size": (1100, 620), "data": "digits", "n": 300},
        {"data": "alphabet", "n": 400, "delta": 0.0001},
        {"data": "moons", "n": 200, "delta": 0.9999, "stop_after": 0},
    ],
    ids=lambda options: "-".join(map(str, options.values())),
)
def test_every_page_is_readable(open_page, options):
    window = open_page("", **options)
    for page in TAB.pages:
        turn_to(window, page.key)
        assert layout_problems(window) == []
        assert window.bench.notice is None


def test_the_error_plots_follow_delta_and_the_playhead(open_page):
    window = open_page("errors", every=3)
    drag_in(window, window.panel_area.panel("calibration-curve").plot, (0.5, 0.5), (0.2, 0.5))
    window.bench.seek(450)
    settle(window.bridge)
    delta = window.bench.delta
    errors = window.bench.view.trace.errors(delta)[:450]
    assert delta == pytest.approx(0.2, abs=0.01)
    excess = mark(window.panel_area.panel("excess-errors").plot, "excess errors")
    assert (excess.x[-1], excess.y[-1]) == pytest.approx((450, errors.sum() - 450 * delta))
    recent = mark(window.panel_area.panel("moving-window").plot, "recent error rate")
    assert recent.y[-1] == pytest.approx(errors[-50:].mean())
    assert f"{errors.sum()} errors" in words_in(window.panel_area.banner)
    assert "150 feedback p-values" in words_in(window.panel_area.banner)


def test_a_shift_raises_the_alarm_only_once_it_is_reached(open_page):
    window = open_page("p-values", data="ramp", n=600, shift_labels=350)
    assert "✓ No check fails" in words_in(window.panel_area.banner)
    assert "No alarm" in words_in(window.panel_area.panel("martingale"))
    window.bench.seek(600)
    settle(window.bridge)
    assert "✗ Evidence against i.i.d." in words_in(window.panel_area.banner)
    assert all(
        words in words_in(window.panel_area.panel("martingale")) for words in ("Alarm at", "at most 1%")
    )
    assert mark(window.panel_area.panel("p-value-histogram").plot, "p-values").top.sum() == 600


def test_the_verdict_prices_its_advice_on_any_page(open_page):
    window = open_page("labels", data="imbalanced", n=3000, trial=3000)
    window.bench.go_to("calibration", "errors")
    window.bench.change(window.bench.wanted.but(seed=1))
    settle(window.bridge)
    cured = trace_of(data="imbalanced", n=3000, seed=1, by_label=True)
    assert f"→ {cured.uncertain().mean():.1%}" in words_in(window.panel_area.banner)


def test_one_switch_shows_the_cure_and_its_price(open_page):
    window = open_page("labels", data="imbalanced", n=3000, trial=3000)
    errors, price = (window.panel_area.panel(key) for key in ("errors-by-label", "uncertain-by-label"))
    before, promised = mark(errors.plot, "error rate").top, mark(errors.plot, "error rate, by label").y
    shares = [trace_of(data="imbalanced", n=3000, by_label=on).uncertain().mean() for on in (False, True)]
    click(window, price.switch.box)
    assert window.bench.wanted.predictor.by_label
    assert mark(errors.plot, "error rate").top.tolist() == promised.tolist()
    assert mark(errors.plot, "error rate, ordinary").y.tolist() == before.tolist()
    assert promised.max() < 0.1 < 0.2 < before.max()
    assert "{:.1%} ordinary, {:.1%} by label".format(*shares) in words_in(price)


def test_the_regions_page_agrees_with_the_trace(open_page):
    window = open_page("regions", delta=0.3)
    trace = window.bench.view.trace
    assert f"{trace.empty(0.3)[:300].mean():.1%} empty" in words_in(window.panel_area.panel("region-shares"))
    assert f"Abstains on {trace.uncertain(0.3)[:300].mean():.1%}" in words_in(
        window.panel_area.panel("forced-choice")
    )
    empty_a = (trace.empty(0.3) & (trace.labels == 0))[:300].sum()
    assert f"A\nRegion: empty\n{empty_a} trials" in window.panel_area.panel("region-table").plot.describe_at(
        5.5, 2.5
    )


def test_pins_and_the_ideal_teacher_are_overlaid(open_window):
    pins = (experiment(n=600, lag=50, k=3), experiment(data="ramp", n=100))
    session = Session(
        experiment(n=600, lag=50), 0.05, 300, "calibration", "", Display(ideal_behind=True), pins
    )
    window = open_window(session)
    titles = [other.title for other in window.bench.view.overlays]
    for page, key, name, shown in [
        ("errors", "excess-errors", "excess errors", titles),
        ("p-values", "martingale", "log10 of the martingale", titles),
        ("labels", "errors-by-label", "error rate", titles[:2]),
        ("regions", "forced-choice", "abstentions", titles),
    ]:
        turn_to(window, page)
        names = {getattr(each, "name", "") for each in window.panel_area.panel(key).plot.marks}
        assert [title for title in titles if f"{name}, {title}" in names] == shown
    assert len(titles) == 3


def test_cheap_runs_start_by_themselves_and_are_never_repeated(open_page, monkeypatch):
    window = open_page("many-runs", every=5)
    panel, seeds, real = window.panel_area.panel("many-runs"), [], many_runs.run
    monkeypatch.setattr(many_runs, "run", lambda each, *rest: seeds.append(each.seed) or real(each, *rest))
    window.bench.set_delta(0.2)
    window.bench.change(window.bench.wanted.but(seed=99))
    settle(window.bridge)
    assert mark(panel.plot, "seed 7").y[-1] == trace_of(n=600, every=5, seed=7).errors(0.2).mean()
    pick(window, panel.count, "20 seeds")
    assert sorted(seeds) == list(range(10, 20))
    assert "20 of 20 done" in words_in(panel)
    assert mark(panel.spread, "runs at trial 300").right.sum() == 20


def test_costly_runs_wait_to_be_asked_for_and_can_be_cancelled(open_page, monkeypatch, qtbot):
    monkeypatch.setattr(many_runs, "is_cheap", lambda _: False)
    window = open_page("many-runs", data="iris")
    panel, real = window.panel_area.panel("many-runs"), many_runs.run

    def stall_at_seed_3(each, progress, stream):
        while each.seed == 3:
            progress.check()
            time.sleep(0.002)
        return real(each, progress, stream)

    assert "Press Run" in words_in(panel)
    assert "Seeds reshuffle the same table" in words_in(panel)
    monkeypatch.setattr(many_runs, "run", stall_at_seed_3)
    QTest.mouseClick(panel.button, LEFT)
    qtbot.waitUntil(lambda: window.bridge.frame() or panel.bar.value() == 3, timeout=60_000)
    assert panel.button.text() == "Cancel"
    click(window, panel.button)
    assert "3 of 10 done" in words_in(panel)
    monkeypatch.setattr(many_runs, "run", real)
    click(window, panel.button)
    assert "10 of 10 done" in words_in(panel)


def test_only_quick_experiments_count_as_cheap():
    assert many_runs.is_cheap(experiment())
    assert not many_runs.is_cheap(experiment(n=1_000_000))
    assert not many_runs.is_cheap(experiment(data="moons", n=20_000))


def test_going_back_to_the_start_leaves_no_figure_of_the_run(open_window):
    window = open_window(tab="calibration")
    press(window, "Home")
    panel = window.panel_area.panel("moving-window")
    assert panel.heading.text() == panel.title
