import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit

import tcmviz
from tcmviz.gui.dialogs.import_table_cells import CATEGORY_ROW, FIRST_DATA_ROW, TYPE_ROW, USE_ROW
from tcmviz.gui.files.controller import FileController
from tcmviz.gui.text import Text
from tcmviz.support import limits
from tests.data.table_files import CASES, CASES_THAT_OPEN, ROWS, predictions, read_columns, sample_text
from tests.gui.user import LEFT, choose, click, open_path, pick
from tests.saved.grove import grove_in
from tests.settling import settle


@pytest.fixture
def window(open_window):
    return open_window(n=60, trial=40, lag=2)


def preview_of(window, path, text=None):
    if text is not None:
        path.write_text(text, "utf-8")
    open_path(window, path)
    settle(window.bridge)
    return FileController.of(window).preview


def tick(window, dialog, column, row=USE_ROW):
    view = dialog.cells
    box = view.visualRect(view.cells.index(row, column))
    QTest.mouseClick(view.viewport(), LEFT, pos=QPoint(box.left() + 10, box.center().y()))
    settle(window.bridge)


def give_role(window, dialog, name, role):
    view = dialog.cells
    index = view.cells.index(USE_ROW, [column.name for column in view.cells.preview.columns].index(name))
    view.scrollTo(index)
    QTest.mouseClick(view.viewport(), LEFT, pos=view.visualRect(index).center())
    (action,) = (action for action in view.menu.actions() if action.text().startswith(f"{role}:"))
    QTest.mouseClick(view.menu, LEFT, pos=view.menu.actionGeometry(action).center())
    settle(window.bridge)


def row_of(dialog, row):
    cells = dialog.cells.cells
    return [cells.index(row, column).data().removesuffix(" ▾") for column in range(cells.columnCount())]


def test_it_asks_for_the_label_reports_and_opens(window, tmp_path):
    dialog = preview_of(window, grove_in(tmp_path))
    dialog.resize(940, 540)
    assert "'kind', 'soil'" in dialog.status.text() and not dialog.open_button.isEnabled()
    tick(window, dialog, 3)
    assert dialog.form.label.currentIndex() == -1
    tick(window, dialog, 3)
    click(window, dialog.summary.candidates.buttons[0])
    assert dialog.layout_text.text().startswith("30 rows and 5 columns, separated by semicolons")
    assert row_of(dialog, USE_ROW) == ["Identifier", "Feature", "Feature", "Feature", "Label"]
    assert row_of(dialog, TYPE_ROW)[1:4] == ["number", "number, 2 missing", "text"]
    assert dialog.summary.counts.counts == (("ash", 10), ("elm", 10), ("oak", 10))
    notes = dialog.summary.notes.toPlainText()
    assert all(words in notes for words in ("'plot'", "'girth' 2", "'Oak'", "one-hot")) and "--" not in notes
    assert not [text.text() for text in dialog.findChildren(Text) if text.isVisible() and text.clipped]

    click(window, dialog.form.merge_case)
    assert len(dialog.summary.counts.counts) == 4
    for box in (dialog.form.scale, dialog.form.shuffle):
        click(window, box)
    assert "No guarantee" in dialog.form.warning.text()
    dialog.cells.setCurrentIndex(dialog.cells.cells.index(USE_ROW, 3))
    QTest.keyClick(dialog.cells, Qt.Key.Key_Space)
    settle(window.bridge)
    click(window, dialog.open_button)
    shown = window.bench.view.experiment
    assert (shown.scale, shown.order, str(shown.teacher)) == ("none", "file", "lag 2")
    assert window.bench.view.trace.stream.feature_names == ("height", "girth")

    window.bench.change(shown.but(seed=5, length=20, predictor=shown.predictor.with_k(3)))
    before = window.bench.wanted
    settle(window.bridge)
    choose(window, "Import choices…")
    dialog = FileController.of(window).preview
    pick(window, dialog.form.label, "soil")
    click(window, dialog.open_button)
    assert window.bench.view.trace.label_names == ("clay", "sand")
    assert window.bench.wanted.but(source=before.source) == before


def test_bad_choices_can_be_taken_back_and_cancelling_changes_nothing(window, tmp_path):
    before, dialog = window.bench.session, preview_of(window, tmp_path / "trees.csv", sample_text())
    pick(window, dialog.form.label, "height")
    assert "continuous" in dialog.status.text() and not dialog.open_button.isEnabled()
    pick(window, dialog.form.separator, "Separated by tabs")
    assert not dialog.open_button.isEnabled()
    pick(window, dialog.form.separator, "Separated by commas")
    click(window, dialog.use_none)
    assert "No column is ticked" in dialog.status.text() and not dialog.open_button.isEnabled()
    click(window, dialog.use_all)
    assert dialog.status.text().startswith(
        "Ready: 12 examples. The rows are shuffled. Each feature is standardised"
    )
    click(window, dialog.form.header)
    assert row_of(dialog, FIRST_DATA_ROW) == ROWS[0]
    click(window, dialog.cancel_button)
    assert window.bench.session == before and FileController.of(window).preview is None


def test_it_asks_about_a_doubtful_decimal_mark(window, tmp_path):
    text = "mass\tclass\n" + "".join(f"{row},{row * 37 + 101}\t{'ab'[row % 2]}\n" for row in range(1, 13))
    dialog = preview_of(window, tmp_path / "doubt.tsv", text)
    assert dialog.form.decimal.currentIndex() == -1 and "--" not in dialog.status.text()
    pick(window, dialog.form.decimal, "Decimal comma")
    click(window, dialog.open_button)
    assert window.bench.view.trace.stream.objects.min() == 1.138


def test_the_encoding_is_shown_and_can_be_changed(window):
    dialog = preview_of(window, CASES / "windows-1252.csv")
    assert f"Read as {dialog.form.encoding.value}" in dialog.summary.notes.toPlainText()
    pick(window, dialog.form.encoding, "Unicode: utf-8")
    assert "not text in utf-8" in dialog.status.text() and "--" not in dialog.status.text()
    pick(window, dialog.form.encoding, "Western")
    click(window, dialog.open_button)
    assert window.bench.view.trace.stream.feature_names == ("T (°C)", "size (µm)")


def test_numbers_can_be_read_as_categories_and_back(window):
    dialog = preview_of(window, CASES / "coded-category.csv")
    assert row_of(dialog, CATEGORY_ROW) == ["categories", "categories", ""]
    for features in (4, 2):
        tick(window, dialog, 0, CATEGORY_ROW)
        assert dialog.experiment.source.features == features


def test_model_outputs_are_used_unless_they_are_turned_off(window, tmp_path):
    read_columns(tmp_path, predictions())
    dialog = preview_of(window, tmp_path / "table.csv")
    assert row_of(dialog, USE_ROW) == ["Left out", "Output", "Output", "Output", "Label"]
    assert "held-out" in dialog.summary.notes.toPlainText() and dialog.experiment.predictor.kind == "outputs"
    dialog = preview_of(window, CASES / "softmax.npz")
    for is_on in (False, True):
        click(window, dialog.form.outputs)
        assert dialog.experiment.source.facts.model_outputs == is_on


def test_old_news_makes_way_for_the_offer_of_an_audit(window):
    window.bench.tell("Saved report.html")
    click(window, preview_of(window, CASES / "softmax.npz").open_button)
    assert "a model's outputs" in window.bench.notice.text


def test_each_case_opens_as_it_does_from_python(open_window):
    window = open_window(n=60)
    for name in CASES_THAT_OPEN:
        dialog = preview_of(window, CASES / name)
        assert "--" not in dialog.summary.notes.toPlainText(), name
        click(window, dialog.open_button)
        assert np.array_equal(window.bench.view.trace.p_values, tcmviz.run(CASES / name).p_values), name


def test_a_log_asks_for_its_labels_and_takes_them_from_a_second_file(window):
    dialog = preview_of(window, CASES / "scored-log.csv")
    assert "own prediction" in dialog.status.text() and not dialog.open_button.isEnabled()
    click(window, dialog.form.label_file)
    picker = dialog.findChild(QFileDialog)
    picker.findChild(QLineEdit, "fileNameEdit").setText("scored-log-labels.csv")
    picker.accept()
    settle(window.bridge)
    assert row_of(dialog, USE_ROW) == ["Identifier", "Output", "Output", "Output", "Prediction", "Label"]
    click(window, dialog.open_button)
    assert (len(window.bench.view.trace), window.bench.view.trace.label_names) == (
        510,
        ("bus", "ferry", "tram"),
    )


def test_roles_can_be_changed_and_changed_back(window):
    dialog = preview_of(window, CASES / "repeated-subjects.csv")
    assert (row_of(dialog, USE_ROW)[0], dialog.experiment.length) == ("Subject", 100)
    for role, rows, features in (("Left out", 600, 5), ("Feature", 600, 6), ("Subject", 100, 5)):
        give_role(window, dialog, "patient_id", role)
        assert row_of(dialog, USE_ROW)[0] == role
        assert (dialog.experiment.length, dialog.experiment.source.features) == (rows, features)

    dialog = preview_of(window, CASES / "unsorted-log.csv")
    assert row_of(dialog, USE_ROW) == ["Identifier", "Time", "Output", "Label"]
    assert dialog.experiment.order == "shuffled"
    give_role(window, dialog, "timestamp", "Time")
    assert dialog.experiment.order == "time" and not dialog.form.shuffle.isChecked()
    give_role(window, dialog, "timestamp", "Left out")
    assert dialog.experiment.order == "shuffled" and not dialog.experiment.source.time_name
    give_role(window, dialog, "p_spam", "Feature")
    assert not dialog.experiment.source.facts.model_outputs
    give_role(window, dialog, "p_spam", "Output")
    assert dialog.experiment.source.facts.model_outputs


def test_unclear_dates_and_an_unknown_label_are_settled_by_a_choice(window, tmp_path):
    columns = predictions() | {"day": [f"0{1 + row % 9}/0{1 + row % 7}/2024" for row in range(90)]}
    columns["label"] = ["later", *columns["label"][1:]]
    dialog = preview_of(
        window, tmp_path / "log.csv", sample_text([[*columns], *zip(*columns.values(), strict=True)])
    )
    assert "'later'" in dialog.status.text() and not dialog.open_button.isEnabled()
    pick(window, dialog.form.waiting, "No label yet: later")
    give_role(window, dialog, "day", "Time")
    assert "day or the month" in dialog.status.text() and not dialog.open_button.isEnabled()
    pick(window, dialog.form.day_first, "Day first")
    assert (dialog.experiment.order, dialog.experiment.length) == ("time", 89)


def test_an_experiment_whose_table_was_misread_opens_with_a_notice(window):
    for name, is_changed in (("weka.json", False), ("stray-words.json", True)):
        open_path(window, CASES.parent / "released" / name)
        settle(window.bridge)
        assert window.bench.view.experiment.source.labels and window.isWindowModified() == is_changed
        assert bool(window.bench.notice and "results have changed" in window.bench.notice.text) == is_changed


def test_sheets_and_markup_show_as_typed(window, tmp_path):
    book = openpyxl.Workbook()
    marked = [["a&b", "<i>y", "class"], *([*row[:2], {"elm": "<b>x"}.get(row[2], "c&d")] for row in ROWS[1:])]
    for sheet, rows in ((book.active, ROWS), (book.create_sheet("R&D"), marked)):
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    dialog = preview_of(window, tmp_path / "book.xlsx")
    assert not dialog.form.separator.isVisible()
    pick(window, dialog.form.sheet, "Sheet: R&D")
    assert dialog.summary.counts.counts == (("<b>x", 6), ("c&d", 6))
    cells, tooltip = dialog.cells.cells, Qt.ItemDataRole.ToolTipRole
    assert cells.headerData(0, Qt.Orientation.Horizontal) == "a&b"
    assert "&lt;i&gt;y" in cells.headerData(1, Qt.Orientation.Horizontal, tooltip)
    assert "&lt;b&gt;x" in cells.index(FIRST_DATA_ROW + 1, 2).data(tooltip)
    pick(window, dialog.form.label, "a&b")
    assert "'a&b'" in dialog.status.text()


def test_square_rows_can_be_shown_as_images(window, tmp_path):
    np.savez(tmp_path / "small.npz", X=np.random.default_rng(0).random((20, 9)), y=np.arange(20) % 2)
    dialog = preview_of(window, tmp_path / "small.npz")
    click(window, dialog.form.images)
    assert dialog.summary.pictures.images[0].width() == 3 and not dialog.form.scale.isChecked()
    click(window, dialog.open_button)
    assert window.bench.view.trace.stream.image_side == 3


def test_a_sample_is_offered_past_the_limit_for_all_pairs(window, tmp_path):
    rows = limits.MAX_ROWS_ALL_PAIRS + 1
    np.savez(tmp_path / "long.npz", X=np.random.default_rng(0).random((rows, 2)), y=np.arange(rows) % 2)
    dialog = preview_of(window, tmp_path / "long.npz")
    assert dialog.open_button.text() == "Open a sample" and dialog.experiment.length == rows - 1
    assert not dialog.sample.geometry().intersects(dialog.cancel_button.geometry())
    pick(window, dialog.sample, "5,000")
    assert "random sample" in dialog.status.text() and dialog.experiment.length == 5_000
    tick(window, dialog, 0)
    assert not dialog.sample.isVisible() and dialog.experiment.length == rows


def test_the_shared_tables_open_with_their_published_counts(window, shared):
    for name, label, counts in (
        ("tables/wdbc.csv", None, [357, 212]),
        ("tables/bank.csv", None, [4000, 521]),
        ("tables/german.data", "column 21", [700, 300]),
        ("tables/agaricus-lepiota.data", "column 1", [4208, 3916]),
        ("tables/seeds.csv", None, [70, 70, 70]),
        ("tables/pima.txt", None, [500, 268]),
        ("tables/SAheart.data", "chd", [302, 160]),
        ("tables/spam.data", None, [2788, 1813]),
    ):
        dialog = preview_of(window, shared / "data" / name)
        if label:
            pick(window, dialog.form.label, label)
        assert [count for _, count in dialog.summary.counts.counts] == counts
        assert dialog.experiment.length == sum(counts)
