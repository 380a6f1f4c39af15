"""From a mark to its rows, by group, and on to new objects."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

import tcmviz
from tcmviz.gui.dialogs.new_objects import NewObjectsDialog
from tests.gui.user import LEFT, choose, click, drag_in, layout_problems, mark, pick, press, words_in
from tests.settling import settle
from tests.staff import staff_table


@pytest.fixture
def staff(tmp_path):
    return staff_table(tmp_path)


@pytest.fixture
def open_staff(open_window, staff):
    return lambda **where: open_window(data=str(staff), delta=0.2, trial=250, **where)


def cells(table):
    model = table.model()
    headings = [
        model.headerData(c, table.horizontalHeader().orientation()) for c in range(model.columnCount())
    ]
    lines = [[model.index(r, c).data() for c in range(len(headings))] for r in range(model.rowCount())]
    return pd.DataFrame(lines, columns=[heading.strip("▲▼ ") for heading in headings])


def listed(window):
    return window.panel_area.panel("trial-list").trials.tolist()


def test_a_group_s_bar_leads_to_its_errors_which_sort_and_export(open_staff, staff, tmp_path):
    window = open_staff(tab="calibration", page="groups")
    panel, trace = window.panel_area.panel("errors-by-group"), window.bench.view.trace
    source = pd.read_csv(staff).iloc[trace.stream.rows - 1].reset_index()
    assert [name for _, name in panel.plot.y_axis.ticks] == ["<b>cook", "=clerk", "nurse", "(missing)"]
    assert not layout_problems(window)
    drag_in(window, panel.plot, (0.05, -1))
    expected = np.flatnonzero((trace.errors(0.2) & (source["job"] == "=clerk"))[:250]).tolist()
    assert listed(window) == expected and expected
    trials = window.panel_area.panel("trial-list")
    assert f"{len(expected)} of 250 trials at δ = 20%: errors · job = =clerk" in words_in(trials)
    header = trials.table.horizontalHeader()
    for _ in range(2):
        QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionViewportPosition(8) + 15, 5))
        settle(window.bridge)
    ages = sorted(source["age"][expected], reverse=True)
    assert cells(trials.table)["age"].astype(int).tolist() == ages
    click(window, trials.save)
    dialog = window.findChild(QFileDialog)
    dialog.fileSelected.emit(str(tmp_path / "rows.csv"))
    dialog.reject()
    while not (window.bench.notice and "Saved" in window.bench.notice.text):
        settle(window.bridge)
    saved = pd.read_csv(tmp_path / "rows.csv")
    assert saved["age"].tolist() == ages and {*saved["job"]} == {"'=clerk"}
    assert saved["credibility"].tolist() == pytest.approx(trace.largest_p[saved["trial"] - 1])


def test_every_cell_and_size_lists_as_many_trials_as_it_counts(open_window):
    window = open_window(data="iris", delta=0.03, tab="calibration", page="regions")
    trace = window.bench.view.trace
    plot, seen = window.panel_area.panel("region-table").plot, []
    for x, y, count in [(m.x, m.y, int(m.text)) for m in plot.marks if getattr(m, "text", "").isdigit()]:
        drag_in(window, plot, (x, y))
        assert len(listed(window)) == count
        seen += listed(window)
        window.bench.go_to("calibration", "regions")
        settle(window.bridge)
    assert sorted(seen) == list(range(150))
    window.bench.go_to("calibration", "sizes")
    settle(window.bridge)
    drag_in(window, window.panel_area.panel("region-sizes").plot, (2, 0.01))
    assert listed(window) == np.flatnonzero(trace.sizes(0.03) == 2).tolist()


def test_filters_and_the_key_for_the_next_error(open_staff):
    window = open_staff()
    trace = window.bench.view.trace
    press(window, "J")
    assert window.bench.trial == 251 + trace.errors(0.2)[250:].argmax()
    press(window, "End")
    press(window, "T")
    panel = window.panel_area.panel("trial-list")
    pick(window, panel.outcome.combo, "Errors")
    pick(window, panel.label.combo, "Label yes")
    expected = np.flatnonzero(trace.errors(0.2) & (trace.labels == 1)).tolist()
    press(window, "J")
    assert listed(window) == expected and window.bench.trial == expected[0] + 1
    spot = panel.table.visualRect(panel.table.model().index(2, 1)).center()
    QTest.mouseClick(panel.table.viewport(), LEFT, pos=spot)
    QTest.mouseDClick(panel.table.viewport(), LEFT, pos=spot)
    assert (window.bench.page, window.bench.trial) == ("why", expected[2] + 1)


def test_a_row_is_shown_beside_its_neighbours_in_the_file_s_units(open_staff, staff):
    window = open_staff()
    trial = window.panel_area.panel("trial")
    click(window, trial.turn)
    press(window, "W")
    why, source = window.panel_area.panel("why-object"), pd.read_csv(staff, dtype=str).fillna("–")
    rows = window.bench.view.trace.stream.rows[[249, *why.marked(window.bench.view)[0][:10]]]
    expected = source.iloc[rows - 1][["label", "job", "age", "pay"]].T.to_numpy().tolist()
    assert len(rows) > 1
    for table in (trial.values, why.values):
        assert cells(table).iloc[:, 1:].to_numpy().tolist() == expected


def test_the_scatter_takes_two_columns_and_outcomes_and_its_points_lead_to_rows(open_staff, staff):
    window = open_staff()
    panel, trace = window.panel_area.panel("examples"), window.bench.view.trace
    for axis, name in enumerate(("pay", "age")):
        panel.scatter_menu.fill()
        next(each for each in panel.scatter_menu.axes[axis].actions() if each.text() == name).trigger()
    choose(window, "Colour by outcome")
    source = pd.read_csv(staff).iloc[trace.stream.rows - 1]
    crosses = next(each for each in panel.plot.marks if getattr(each, "symbol", "") == "cross")
    wrong = np.flatnonzero((trace.errors(0.2) & ~trace.empty(0.2))[:249])
    assert [crosses.x.tolist(), crosses.y.tolist()] == source[["pay", "age"]].iloc[
        wrong
    ].T.to_numpy().tolist()
    drag_in(window, panel.plot, (crosses.x[0], crosses.y[0]))
    assert wrong[0] in listed(window) and len(listed(window)) < 4


def test_another_column_can_be_chosen_and_is_kept_in_the_session(open_staff):
    window = open_staff(tab="calibration", page="groups")
    pick(window, window.panel_area.panel("errors-by-group").column.combo, "by age")
    level = tcmviz.summary(window.bench.view.trace, 0.2, "age")["levels"][0]
    press(window, "End")
    sizes = mark(window.panel_area.panel("size-by-group").plot, "mean size").right
    assert sizes.tolist() == list(level["mean_size_by_group"].values())
    assert window.bench.session.display.group == "age"


def test_new_objects_get_their_regions_in_the_window(open_staff, staff, tmp_path):
    window = open_staff()
    choose(window, "Regions for new objects…")
    dialog = window.findChild(NewObjectsDialog)
    settle(window.bridge)
    assert cells(dialog.table)["row"].tolist() == ["1", "2"] and "like the known" in dialog.notes.text()
    (new := tmp_path / "new.csv").write_text("age,job\n3,nurse\n")
    dialog.predict(new)
    settle(window.bridge)
    assert "no column 'pay'" in dialog.notes.text() and not dialog.save.isEnabled()
    pd.read_csv(staff).assign(pay=1e9).to_csv(new, index=False)
    dialog.predict(new)
    settle(window.bridge)
    assert dialog.warnings.isVisible() and "'pay'" in dialog.warnings.text()
    assert cells(dialog.table)["note"].str.contains("'pay'").all()
    dialog.predict(staff)
    settle(window.bridge)
    dialog.save_to(tmp_path / "out.csv")
    settle(window.bridge)
    expected = tcmviz.predict(window.bench.view.trace, staff).credibility
    assert pd.read_csv(tmp_path / "out.csv")["credibility"].tolist() == pytest.approx(expected)
