"""Workbooks, npz files and arrays."""

import datetime
import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from tcmviz.data.tables.arrays import dataset_from_arrays
from tcmviz.data.tables.preview import NeedsChoice
from tcmviz.errors import Refusal
from tests.data.table_files import HEIGHTS, LABELS, NAMES, OBJECTS, ROWS, assert_is_sample, read, report

WORDS = [NAMES[label] for label in LABELS]


def xlsx(**sheets):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(file)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return file.getvalue()


def ods(rows):
    def cell(value):
        kind = "string" if isinstance(value, str) else "float"
        attribute = "string-value" if kind == "string" else "value"
        return f'<table:table-cell office:value-type="{kind}" office:{attribute}="{value}"/>'

    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    table = f'<table:table table:name="Trees">{body}</table:table>'
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:document-content>{table}</office:document-content>",
        }
    )


def npz(**arrays):
    file = io.BytesIO()
    np.savez(file, **arrays)
    return file.getvalue()


FILES = {
    "xlsx": xlsx(Trees=ROWS),
    "xls": (Path(__file__).parent / "fixtures" / "trees.xls").read_bytes(),
    "ods": ods(ROWS),
    "npz": npz(X=OBJECTS, y=WORDS),
}


@pytest.mark.parametrize("kind", FILES)
def test_each_kind_gives_the_same_dataset(tmp_path, kind):
    assert_is_sample(read(tmp_path, FILES[kind], name=f"trees.{kind}").dataset)


@pytest.mark.parametrize("kind", FILES)
def test_damaged_files_end_in_a_result_or_a_refusal(tmp_path, kind):
    random = np.random.default_rng(0)
    refused = 0
    for attempt in range(10):
        content = np.frombuffer(FILES[kind], dtype=np.uint8).copy()
        content[random.integers(8, len(content), 20)] = random.integers(0, 256, 20)
        try:
            assert read(tmp_path, content[: -50 if attempt == 0 else None].tobytes()).preview.row_count
        except Refusal:
            refused += 1
    assert refused


def test_sheets_are_guessed_or_chosen(tmp_path):
    content = xlsx(About=[["Read me"]], Trees=ROWS, Few=ROWS[:5], Blank=[])
    reading = read(tmp_path, content)
    assert (reading.choices.sheet, reading.preview.sheets) == ("Trees", ("About", "Trees", "Few", "Blank"))
    assert read(tmp_path, content, sheet="few").preview.row_count == 4
    for sheet, message in (("Shrubs", "no sheet 'Shrubs'"), ("Blank", "is empty")):
        with pytest.raises(NeedsChoice, match=message) as refused:
            read(tmp_path, content, sheet=sheet)
        assert refused.value.preview.sheets == reading.preview.sheets


def test_a_sheet_with_a_margin_dates_booleans_and_an_error(tmp_path):
    rows = [[None, datetime.date(2024, 1, i + 1), x, bool(LABELS[i])] for i, x in enumerate(HEIGHTS)]
    rows[1][2] = "#DIV/0!"
    reading = read(tmp_path, xlsx(Trees=[[], [None, "Survey"], [], [None, "day", 2024, "tall"], *rows]))
    assert (reading.dataset.feature_names, reading.dataset.label_names) == (("2024",), ("FALSE", "TRUE"))
    assert "'#DIV/0!' in data row 2 (sheet row 6)" in report(reading)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npz(X=np.array([{}, {}]), y=[0, 1]), "never loaded"),
        (npz(data=OBJECTS), "holds 'data', not X and y"),
        (zipped({"table.csv": "x,y"}), "unpack it"),
    ],
    ids=["pickle", "other names", "zip"],
)
def test_other_archives_are_refused(tmp_path, content, message):
    with pytest.raises(Refusal, match=message):
        read(tmp_path, content)


def test_shapes_of_arrays(tmp_path):
    assert_is_sample(dataset_from_arrays(OBJECTS, WORDS))
    assert dataset_from_arrays(range(12), LABELS).objects.tolist() == [[x] for x in range(12)]
    pictures = np.arange(12 * 9).reshape(12, 3, 3)
    for dataset in dataset_from_arrays(pictures, LABELS), read(tmp_path, npz(X=pictures, y=LABELS)).dataset:
        assert (dataset.image_side, dataset.objects[1].tolist()) == (3, list(range(9, 18)))


def test_gaps_in_arrays_are_filled_and_reported():
    objects = np.array([1, np.nan, 3, 8, np.inf])
    with pytest.warns(UserWarning) as caught:
        dataset = dataset_from_arrays(objects, [0, 1.0, np.nan, 1, 0])
    assert (dataset.objects.ravel().tolist(), dataset.label_names) == ([1, 3, 8, 3], ("0", "1"))
    told = " ".join(str(warning.message) for warning in caught)
    assert all(part in told for part in ("no label: 1 row", "'inf' in row 5", "2 in all"))
    assert np.isinf(objects[4])


def test_a_data_frame_keeps_its_names_and_categories():
    class Frame(list):
        columns = ("height", "colour")

    dataset = dataset_from_arrays(Frame(zip(HEIGHTS, ["red", "blue"] * 6, strict=True)), WORDS)
    assert dataset.feature_names == ("height", "colour = blue", "colour = red")
    assert dataset.objects[0].tolist() == [1.5, 0, 1]


def test_the_label_is_no_feature_when_the_whole_frame_is_given():
    class Frame(list):
        columns = ("height", "kind")

    class Series(list):
        name = "kind"

    with pytest.warns(UserWarning, match="a copy of y.*'kind'"):
        dataset = dataset_from_arrays(Frame(zip(HEIGHTS, WORDS, strict=True)), Series(WORDS))
    assert dataset.feature_names == ("height",)


def test_rows_indexed_in_different_orders_are_refused():
    class Index(list):
        equals = list.__eq__

    class Series(list):
        pass

    heights, labels = Series(HEIGHTS), Series(LABELS)
    heights.index, labels.index = Index(range(12)), Index(reversed(range(12)))
    with pytest.raises(Refusal, match="different orders"):
        dataset_from_arrays(heights, labels)


def test_strings_may_have_decimal_commas():
    with pytest.warns(UserWarning, match="became numbers"):
        assert dataset_from_arrays(["1,5", "3,125"], [0, 1]).objects.tolist() == [[1.5], [3.125]]


@pytest.mark.parametrize(
    ("objects", "labels", "message"),
    [
        (OBJECTS, LABELS[1:], "X has 12 rows and y has 11"),
        ([[1, 2], [3]], [0, 1], "differ in length"),
        ([], [], "no rows"),
        (np.ones((2, 3, 4)), [0, 1], "X has shape"),
        (OBJECTS, OBJECTS, "y has shape"),
        (OBJECTS, HEIGHTS, "continuous measurement: pass"),
        ([1j, 2j], [0, 1], "complex"),
    ],
)
def test_unusable_arrays_are_refused(objects, labels, message):
    with pytest.raises(Refusal, match=message):
        dataset_from_arrays(objects, labels)
