from tcmviz.gui.panels.calibration.verdict import VerdictBanner
from tcmviz.text.wording import percent
from tests.experiments import trace_of
from tests.gui.user import choose, click, control_named, layout_problems, pick, words_in


def test_a_chosen_group_turns_the_verdict_red_and_the_switch_cures_it_at_the_stated_price(open_window):
    window = open_window(data="two-groups", n=1500, trial=1500, tab="calibration", page="groups")
    errors, banner = window.panel_area.panel("errors-by-group"), window.findChild(VerdictBanner)
    assert "minority" not in words_in(banner)
    pick(window, errors.column.combo, "by group")
    assert "✗ The group “minority”" in words_in(banner)
    before, after = (
        percent(trace_of(data="two-groups", n=1500, by_group=by).uncertain().mean())
        for by in (False, "group")
    )
    price = f"{before} ordinary, {after} by group"
    assert price in words_in(window.panel_area.panel("uncertain-by-group"))
    click(window, errors.switch.box)
    assert window.bench.wanted.by_group == "group" and "✗" not in words_in(banner)
    assert price in words_in(window.panel_area.panel("uncertain-by-group"))
    assert not layout_problems(window)
    click(window, window.sidebar.sections["Predictor"].more)
    pick(window, control_named(window, "by-group").combo, "Calibrate by x")
    assert window.bench.wanted.by_group == "x" and not errors.switch.box.isChecked()


def test_the_examples_and_the_theory_follow_a_shift(open_window):
    window = open_window(trial=600)
    examples, usual = window.panel_area.panel("examples"), window.bridge.view.theory
    click(window, window.sidebar.sections["Data"].more)
    choose(window, "Covariate shift")
    assert {"before", "since"} <= {name for _, name in examples.plot.y_axis.ticks}
    assert "where objects now fall" in words_in(examples)
    assert window.bridge.view.theory.critical_delta != usual.critical_delta
    window.bench.seek(299)
    choose(window, "Prior shift")
    assert window.bridge.view.theory is usual and "since" not in dict(examples.plot.y_axis.ticks).values()
