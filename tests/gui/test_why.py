import re

import pytest

from tests.gui.user import click, drag_in, pick, press, words_in


def worked_p_value(window):
    """Does the sum on screen, with the numbers on screen."""
    formula = window.panel_area.panel("why-division").formula.text().replace(",", "")
    stranger, tau, tied, size, shown = map(
        float, re.search(r"= \((\S+) \+ \(1 − (\S+)\) · (\S+)\) / (\S+) = (\S+)$", formula).groups()
    )
    assert (stranger + (1 - tau) * tied) / size == pytest.approx(shown, abs=6e-4)
    return shown


@pytest.mark.parametrize(
    "options",
    [
        {"lag": 5, "every": 2},
        {"predictor": "bayes", "by_label": True},
        {"data": "digits", "n": 400},
        {"k": 900},
    ],
)
def test_the_formula_on_screen_gives_the_traces_p_value(open_window, options):
    window = open_window(**options)
    click(window, window.panel_area.panel("trial").why)
    trace = window.bridge.view.trace
    assert worked_p_value(window) == pytest.approx(trace.true_p[299], abs=6e-4)
    pick(window, window.panel_area.panel("why-p-values").candidate.combo, f"Explain {trace.label_names[1]}")
    assert worked_p_value(window) == pytest.approx(trace.p_values[299, 1], abs=6e-4)
    assert ("is in the region" in words_in(window.panel_area)) == (trace.p_values[299, 1] > 0.05)


@pytest.mark.parametrize(
    ("data", "point", "likeliest"), [("three-bands", (0.95, 0.5), "C"), ("blobs", (0.5, 0.75), "A")]
)
def test_a_click_probes_an_imagined_object(open_window, data, point, likeliest):
    window = open_window(data=data, n=600, predictor="universal")
    drag_in(window, window.panel_area.panel("examples").plot, point)
    assert window.bench.focus.probe[0] == pytest.approx(point[0], abs=0.01)
    assert f"p-value of “{likeliest}” for an imagined object" in words_in(
        window.panel_area.panel("why-division")
    )
    assert worked_p_value(window) > 0.2
    click(window, window.panel_area.panel("why-p-values").back)
    assert "this trial's object" in words_in(window.panel_area.panel("why-division"))


def test_a_slow_step_shows_each_thing_in_its_turn(open_window):
    window = open_window()
    seen = []
    for _ in range(5):
        press(window, "S")
        words = words_in(window.panel_area.panel("trial"))
        seen.append(("p-value\n" in words, "Γ = ?" not in words, "true label" in words))
    assert seen == [
        (False, False, False),
        (True, False, False),
        (True, True, False),
        *[(True, True, True)] * 2,
    ]
    assert "teacher" in window.header.activity.text()
