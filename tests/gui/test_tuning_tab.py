import csv
from time import sleep

import pytest
from PySide6.QtWidgets import QFileDialog

from tcmviz.cli.main import main
from tcmviz.engine.online import run
from tcmviz.gui.controls.delta import STOPS
from tcmviz.predictors.schedules import Schedule
from tcmviz.sweep import provisional
from tcmviz.sweep import study as studies
from tcmviz.sweep.advice import slope_text
from tcmviz.sweep.criteria import UNCERTAIN
from tcmviz.workbench import tuning as state
from tcmviz.workbench.tuning import LEVELS, State, Tuning
from tests.gui.user import click, drag_in, layout_problems, mark, pick, type_into, words_in
from tests.settling import settle, wait_until_idle

PAGES = ("sweep", "maps", "landscape", "predictors", "teachers", "schedule")
SMALLEST = (1100, 620)


@pytest.fixture
def open_tuning(open_window, monkeypatch):
    monkeypatch.setattr(state, "DEFAULT_SEEDS", 3)

    def open_tuning(**options):
        window = open_window(tab="tuning", **options)
        return window, window.panel_area.banner, window.bench.part(Tuning)

    return open_tuning


def change(window, **changes):
    window.bench.change(window.bench.wanted.but(**changes))
    window.bridge.frame()


def go_to(window, tab, page=""):
    window.bench.go_to(tab, page)
    settle(window.bridge)


def test_it_starts_by_itself_and_neither_applying_nor_delta_nor_the_criterion_restarts_it(open_tuning):
    window, banner, tuning = open_tuning()
    study, best = tuning.result.study, tuning.result.best
    assert study.seeds == 3 and f"{best.name} is best here" in words_in(window)
    click(window, banner.apply_button)
    assert window.bench.wanted.predictor.schedule == Schedule.constant(int(best.value))
    window.bench.set_delta(0.4)
    settle(window.bridge)
    assert mark(window.panel_area.panel("sweep").plot, "C(δ)").y[0] == study.theory.complementary(0.4)
    pick(window, banner.controls[4].combo, "Observed fuzziness")
    assert "Observed fuzziness, by K" in words_in(window)
    assert tuning.result.study is study


def test_a_delta_that_was_not_counted_is_owned_up_to_until_start_counts_it(open_tuning):
    assert set(STOPS) <= LEVELS
    window, banner, tuning = open_tuning()
    window.bench.set_delta(0.03141)
    settle(window.bridge)
    assert "Figures are for δ = 3.1%" in words_in(window)
    click(window, banner.start_button)
    assert tuning.result.delta == 0.03141 and "nearest counted" not in words_in(window)


def test_an_edit_never_leaves_the_old_results_on_show(open_tuning):
    window, _, tuning = open_tuning()
    first = tuning.result.study
    change(window, seed=50)
    assert tuning.result is None and not window.panel_area.panel("sweep").plot.marks
    settle(window.bridge)
    assert tuning.result.plan.experiment.seed == 50
    window.bench.undo()
    window.bridge.frame()
    assert tuning.result.study is first


def test_a_costly_study_waits_for_start_and_can_be_cancelled_or_completed(open_tuning, monkeypatch):
    monkeypatch.setattr(state, "_CHEAP_SECONDS", 0)
    window, banner, tuning = open_tuning()
    assert tuning.state is State.WAITING and "Press Start" in words_in(window.panel_area.panel("sweep"))
    banner.start_button.click()
    assert tuning.state is State.RUNNING
    banner.start_button.click()
    settle(window.bridge)
    assert tuning.state is State.STOPPED and tuning.result is None
    banner.complete()
    settle(window.bridge)
    assert tuning.state is State.FINISHED and banner.progress.value() == banner.progress.maximum()


@pytest.mark.parametrize("page", ["sweep", "maps", "landscape", "predictors", "teachers"])
def test_a_costly_study_gives_a_provisional_answer_that_start_replaces(open_tuning, monkeypatch, page):
    monkeypatch.setattr(provisional, "_SHORTEST_PILOT", 30)
    monkeypatch.setattr(state, "_FEWEST_FOR_A_FIRST_LOOK", 0)
    for module in state, provisional:  # Runs of 150 trials are cheap, and the whole 600 are not.
        monkeypatch.setattr(module, "guessed_seconds", lambda plan: plan.length / 10)
    monkeypatch.setattr(
        Tuning, "reset", lambda self, reset=Tuning.reset: (reset(self), setattr(self, "field", "own"))
    )
    window, banner, tuning = open_tuning(page=page, size=SMALLEST)
    pilot, words = tuning.result, words_in(window)
    assert tuning.state is State.WAITING and not layout_problems(window)
    assert "Provisional, from runs of only 150 trials" in words and "Press Start for 3 seeds" in words
    assert not banner.apply_button.isVisible() and not banner.export_button.isEnabled() and not tuning.best_k
    short_run = run(pilot.plan.settings[1].experiment.but(length=150))
    assert pilot.by_seed(UNCERTAIN)[0, 1] == pytest.approx(short_run.uncertain().mean())
    click(window, banner.start_button)
    assert tuning.state is State.FINISHED and "rovisional" not in words_in(window)
    assert (tuning.result.study.mean == studies.run_plan(tuning.plan, 3, LEVELS).mean).all()


def test_the_seed_of_a_first_look_at_whole_runs_is_kept(open_tuning, monkeypatch):
    monkeypatch.setattr(state, "_FEWEST_FOR_A_FIRST_LOOK", 0)
    monkeypatch.setattr(state, "guessed_seconds", lambda plan: 20)
    window, banner, tuning = open_tuning()
    first = tuning.result.study.whole_runs.finals[0]
    assert "Provisional: " in words_in(window) and "Press Start for 2 more seeds" in words_in(window)
    click(window, banner.start_button)
    assert tuning.result.study.seeds == 3 and tuning.result.study.whole_runs.finals[0] is first


def test_results_arrive_seed_by_seed_and_leaving_the_tab_pauses_them(open_tuning, monkeypatch):
    window, _, tuning = open_tuning()
    score_seed = studies.score_seed

    def stall_after_the_first(plan, levels, seed, progress):
        while seed != plan.seed(0):
            progress.check()
            sleep(0.002)
        return score_seed(plan, levels, seed, progress)

    monkeypatch.setattr(studies, "score_seed", stall_after_the_first)
    change(window, seed=9)
    while tuning.result is None:
        sleep(0.002)
        window.bridge.frame()
    first = tuning.result.study.whole_runs.finals[0]
    assert "1 of 3 seeds so far" in words_in(window)
    window.bench.go_to("live")
    window.bridge.frame()
    wait_until_idle(window.bench, 20)
    monkeypatch.setattr(studies, "score_seed", score_seed)
    go_to(window, "tuning")
    assert tuning.result.study.seeds == 3 and tuning.result.study.whole_runs.finals[0] is first


def test_a_click_opens_the_very_run_in_live(open_tuning):
    window, banner, tuning = open_tuning(seed=4)
    bench, result = window.bench, tuning.result
    drag_in(window, window.panel_area.panel("sweep").plot, (2, 0.5))
    assert (bench.tab, bench.trial, bench.wanted) == ("live", 600, result.plan.settings[2].experiment)
    assert bench.view.trace.uncertain().mean() == result.by_seed(UNCERTAIN)[0, 2]

    go_to(window, "tuning", "maps")
    drag_in(window, window.panel_area.panel("k-by-n").plot, (3, 1))
    assert (bench.tab, bench.trial, bench.wanted.predictor.schedule.at(1)) == ("live", 100, 2)
    go_to(window, "tuning", "maps")
    plot = window.panel_area.panel("gap").plot
    curve = mark(plot, "K = 1, log₁₀ of the gap")
    drag_in(window, plot, (curve.x[-1], curve.y[-1]))
    assert (bench.trial, bench.wanted.predictor.schedule.at(1)) == (600, 1)
    go_to(window, "tuning", "maps")
    drag_in(window, window.panel_area.panel("k-by-delta").plot, (1, 0))
    assert bench.delta == 0.01

    go_to(window, "tuning", "teachers")
    drag_in(window, window.panel_area.panel("lag-by-laziness").plot, (2, 1))
    assert str(bench.wanted.teacher) == "lag 10, every 5th label"
    go_to(window, "tuning", "teachers")
    banner.runs.aboutToShow.emit()
    banner.runs.actions()[0].trigger()
    assert (bench.tab, str(bench.wanted.teacher)) == ("live", "ideal teacher")


def test_exponents_and_typed_values(open_tuning):
    window, banner, tuning = open_tuning()
    family, values = banner.controls[1:3]
    pick(window, family.combo, "Exponent")
    type_into(window, values.box, "0.4; 0.25 0")
    assert [setting.value for setting in tuning.result.plan.settings] == ["1", "n^0.25", "n^0.4"]
    type_into(window, values.box, "0.3, 7")
    assert "cannot be 7" in window.bench.notice.text and values.box.text() == "0, 0.25, 0.4"


def test_any_schedules_can_be_typed_and_each_gap_has_its_slope(open_tuning):
    window, banner, tuning = open_tuning(page="maps", data="wave", n=2000)
    type_into(window, banner.controls[2].box, "3 1, 2 n^0.3; sqrt(n) / ln n")
    assert banner.controls[2].box.text() == "1, 3, 2·n^0.3, n^0.5·(ln n)^-1"
    texts = [getattr(each, "text", "") for each in window.panel_area.panel("gap").plot.marks]
    assert f" K = 2·n^0.3\n slope {slope_text(tuning.result, 2)}" in texts and "mean size" in words_in(window)


def test_a_model_is_led_to_the_comparison_whose_winner_can_be_used(open_tuning):
    window, banner, tuning = open_tuning(data="iris", model="logistic", train=3, refit=False, size=SMALLEST)
    tuning.field = "unfitted"
    click(window, banner.compare_button)
    study, best = tuning.result.study, tuning.result.best
    assert window.bench.page == "predictors" and not layout_problems(window)
    assert "Held-out mean region size" in words_in(window)
    click(window, banner.apply_button)
    assert window.bench.wanted == best.experiment and tuning.result.study is study
    drag_in(window, window.panel_area.panel("predictors").plot, (0.01, -2))
    second = study.plan.settings[tuning.result.held_out.estimate("size").mean.argsort()[1]]
    assert (window.bench.tab, window.bench.wanted) == ("live", second.experiment)


def test_the_predictors_page_lists_the_sweep_pages_winner(open_tuning):
    window, banner, tuning = open_tuning(data="wave", n=400)
    type_into(window, banner.controls[2].box, "1, 77")
    tuning.field = "unfitted"
    go_to(window, "tuning", "predictors")
    texts = [getattr(each, "text", "") for each in window.panel_area.panel("predictors").plot.marks]
    assert "vote, K = 77" in texts and "whole-run uncertain" in texts


def test_models_wait_to_be_asked_for_even_on_a_small_table(open_window):
    window = open_window(tab="tuning", page="predictors", data="wine")
    assert window.bench.part(Tuning).state is State.WAITING and "Press Start" in words_in(window)


def test_a_cell_of_the_landscape_opens_its_schedule(open_tuning):
    window, _, tuning = open_tuning(page="landscape", n=200)
    plot, result = window.panel_area.panel("landscape").plot, tuning.result
    assert any("meets condition (7)" in getattr(each, "text", "") for each in plot.marks)
    drag_in(window, plot, (3, 4))
    assert window.bench.wanted.predictor.schedule == Schedule(4, 0.3)
    place = result.plan.schedules.index(Schedule(4, 0.3))
    assert window.bench.view.trace.uncertain().mean() == result.by_seed(UNCERTAIN)[0, place]


def test_the_schedule_page_runs_no_study(open_tuning, monkeypatch, tmp_path):
    monkeypatch.setattr(state, "continue_study", lambda *arguments: pytest.fail("A study was started."))
    window, banner, tuning = open_tuning(page="schedule")
    assert banner is None and tuning.plan is None and window.bench.notice is None
    assert main(["figure", "--view", "tuning/schedule", "--n", "300", "-o", str(tmp_path / "k.png")]) == 0


def test_the_ratio_is_swept_with_an_offer_of_the_vote(open_tuning):
    window, banner, tuning = open_tuning(data="iris", predictor="ratio", size=SMALLEST)
    assert tuning.plan.subject == "k" and not layout_problems(window)
    assert all(words in words_in(window) for words in ("worst label", "reshuffles of the same rows"))
    window.bench.set_delta(0.07777)  # The longest remarks.
    settle(window.bridge)
    assert not layout_problems(window)
    click(window, banner.vote_button)
    assert window.bench.wanted.predictor.kind == "universal" and tuning.result.plan.subject == "K"


def test_csv_holds_what_the_page_shows(open_tuning, tmp_path):
    window, banner, tuning = open_tuning(page="maps")
    click(window, banner.export_button)
    dialog = window.findChild(QFileDialog)
    dialog.fileSelected.emit(str(tmp_path / "maps"))
    dialog.close()
    rows = csv.DictReader((tmp_path / "maps.csv").read_text("utf-8-sig").splitlines())
    found = {(row["k"], row["n"], row["delta"]): float(row["uncertain"]) for row in rows}
    assert found["1", "600", "0.05"] == pytest.approx(tuning.result.estimate(UNCERTAIN).mean[0])
    assert ("3", "100", "0.3") in found


@pytest.mark.parametrize(
    ("growth", "statements"),
    [
        ((1, 0, 0.5), ("Meets condition (7)", "Meets Proposition 3")),
        ((1, 0.7), ("disproves nothing", "Outside")),
    ],
)
def test_the_schedule_page_states_both_conditions(open_tuning, growth, statements):
    window, _, _ = open_tuning(page="schedule", n=100, k_growth=growth)
    assert all(each in words_in(window.panel_area.panel("schedule-conditions")) for each in statements)


@pytest.mark.parametrize(
    "options",
    [
        {"n": 1, "delta": 0.9999},
        {"n": 200, "predictor": "bayes", "stop_after": 0, "delta": 0.0001},
        {"data": "separable", "n": 200, "shift_labels": 100},
    ],
)
def test_every_page_reads_in_the_smallest_window(open_tuning, options):
    window, _, tuning = open_tuning(size=SMALLEST, **options)
    tuning.field = "unfitted"
    for page in PAGES:
        go_to(window, "tuning", page)
        assert layout_problems(window) == []


def test_one_seed_has_no_intervals_to_make_room_for(open_window):
    window = open_window(tab="tuning")
    window.bench.part(Tuning).set_seeds(1)
    window.bridge.redraw()
    settle(window.bridge)
    assert window.bench.part(Tuning).result.study.seeds == 1
    assert [window.panel_area.panel(key).plot.y_axis.low for key in ("sweep", "sweep-errors")] == [0, 0]
