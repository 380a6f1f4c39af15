import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

import tcmviz
from tcmviz.analysis.placement import Grid
from tcmviz.engine.explain import BagKeeper, bag_at, explain
from tcmviz.formats.session import Session
from tcmviz.support.progress import Progress
from tcmviz.workbench.bench import SessionEditor
from tcmviz.workbench.following import _shade
from tests.experiments import trace_of
from tests.gui.user import control_named, drag_in, layout_problems, pick, press, words_in
from tests.settling import settle
from tests.shared_files import CASES


def points_of(window):
    return window.bench.wanted.source.points


def test_points_are_dragged_relabelled_added_and_deleted(open_window):
    window = open_window()
    pick(window, control_named(window, "data").combo, "By hand, on a line")
    plot, start = window.panel_area.panel("why-object").plot, points_of(window)
    assert "= 3/8 = 0.375" in words_in(window.panel_area.panel("why-division"))
    assert "1 / 4 = 0.25" in words_in(window.panel_area.panel("why-rank"))
    assert layout_problems(window) == []
    drag_in(window, plot, (3.1, 0), (4, 0), (5.3, 0.2))
    assert points_of(window)[-1] == (5, 0)
    assert "= 2/8 = 0.250" in words_in(window.panel_area.panel("why-division"))
    drag_in(window, plot, (7, 0))
    assert points_of(window)[3] == (7, 0)
    drag_in(window, plot, (2, 0))
    assert points_of(window)[-2:] == ((2, 0), (5, 0))
    assert window.bridge.view.trial == 9
    drag_in(window, plot, (0, 0), (0, -1.3))
    assert points_of(window)[0] == (1, 0)
    for _ in range(4):
        press(window, "Ctrl+Z")
    assert points_of(window) == start
    pick(window, control_named(window, "data").combo, "Ramp (line)")
    assert not window.bench.wanted.predictor.deterministic


def test_points_are_edited_from_the_keyboard_and_saved(open_window, tmp_path):
    window = open_window(data="points-plane")
    plot = window.panel_area.panel("examples").plot
    plot.setFocus()
    for key in (Qt.Key.Key_Space, Qt.Key.Key_Backspace, Qt.Key.Key_Up, Qt.Key.Key_Up, Qt.Key.Key_C):
        QTest.keyClick(plot, key)
    settle(window.bridge)
    assert points_of(window)[:2] == ((1, 4, 0), (3, 8, 2))
    tcmviz.save(window.bench.wanted, tmp_path / "points.json")
    assert tcmviz.load(tmp_path / "points.json") == window.bench.wanted


def test_placed_points_are_set_aside_when_other_data_is_chosen():
    editor = SessionEditor(Session(tcmviz.make_experiment("points-line")))
    for count in (3, 4):
        editor.change(tcmviz.make_experiment("points-line", drawing=[(x, x % 2) for x in range(count)]))
    assert not editor.displaced
    editor.change(tcmviz.make_experiment("ramp"))
    assert [each.session.experiment.length for each in editor.displaced] == [4]


@pytest.mark.parametrize(
    "options", [{"data": "points-plane"}, {"data": str(CASES / "eight-points.csv"), "predictor": "ratio"}]
)
def test_the_shading_agrees_with_the_answer_at_exact_ties(options):
    trace, grid = (
        trace_of(**options, scale="none", order="file", deterministic=True),
        Grid((-0.5,) * 2, (5.5,) * 2),
    )
    shading, bag = _shade(BagKeeper(), trace, 8, grid, False, Progress()), bag_at(trace, 8, Progress())
    for x, y in np.ndindex(6, 6):
        p_values = explain(trace, 8, bag, Progress(), probe=(x, y)).p_values
        assert shading.second_p[grid.cell_of(x + 0.3, y - 0.3, len(shading.second_p))] == p_values.min()


@pytest.mark.parametrize(
    "options",
    [
        {"data": "points-plane"},
        {"data": "points-plane", "k": 3},
        {"k": 3},
        {"k": 40},
        {"data": "iris", "k": 2},
    ],
)
def test_every_row_of_the_table_gives_the_score_that_is_ranked(options):
    trace = trace_of(**options, n=8)
    found = explain(trace, 8, bag_at(trace, 8, Progress()), Progress(), candidate=1)
    scores = [*found.breakdown.after, found.breakdown.score]
    assert [each.score for each in found.every_breakdown] == pytest.approx(scores)
    for each in found.every_breakdown:
        top, bottom = (
            float(part.replace("−", "-").lstrip("√")) ** (0.5 if "√" in part else 1)
            for part in each.fraction().split(" / ")
        )
        assert top / bottom == pytest.approx(each.score, rel=0.01)
