"""Workbooks, npz files and arrays."""

import datetime
import io
import json
import tempfile
import zipfile
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pytest

from tcmviz.data.tables.choices import NeedsChoice
from tcmviz.errors import Refusal
from tests.data.table_files import (
    HEIGHTS,
    LABELS,
    NAMES,
    OBJECTS,
    ROWS,
    assert_is_sample,
    dataset_from_arrays,
    read,
    report,
    sample_text,
)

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


def parquet(query):
    with tempfile.TemporaryDirectory() as folder:
        duckdb.sql(query).write_parquet(f"{folder}/t")
        return Path(folder, "t").read_bytes()


FILES = {
    "xlsx": xlsx(Trees=ROWS),
    "xls": (Path(__file__).parent / "fixtures" / "trees.xls").read_bytes(),
    "ods": ods(ROWS),
    "npz": npz(X=OBJECTS, y=WORDS),
    "other.npz": npz(classes=NAMES, targets=WORDS, data=OBJECTS),
    "zip": zipped({"README.txt": "Trees", "__MACOSX/._t.csv": "", "t.names": "", "in/t.csv": sample_text()}),
    "parquet": parquet(
        f"FROM (VALUES {', '.join(str(tuple(row)) for row in ROWS[1:])}) AS t({', '.join(ROWS[0])})"
    ),
    "jsonl": "".join(json.dumps(dict(zip(ROWS[0], row, strict=True))) + "\n" for row in ROWS[1:]).encode(),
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
        (npz(a=OBJECTS, b=OBJECTS, c=LABELS), "holds 'a', 'b', 'c', not X and y"),
        (zipped({"a.csv": "x,y", "b.csv": "x,y"}), "holds 'a.csv', 'b.csv', not one table: unpack it"),
    ],
    ids=["pickle", "no vector", "two matrices", "zip"],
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


def test_typed_records_of_every_kind(tmp_path):
    query = """SELECT 100 - i AS __index_level_0__, i % 3 = 0 AS flag, (i / 7)::FLOAT AS ratio,
        (i / 4)::DECIMAL(5, 2) AS price, CASE WHEN i > 0 THEN i * i % 11 END AS gappy,
        DATE '2024-01-01' + i::INT AS day, [i, 1] AS pair, i % 2 AS target FROM range(12) AS t(i)"""
    reading = read(tmp_path, parquet(query))
    assert reading.dataset.feature_names == ("flag = false", "flag = true", "ratio", "price", "gappy")
    assert reading.dataset.objects[1].tolist() == pytest.approx([1, 0, 1 / 7, 0.25, 1])
    assert reading.dataset.label_names == ("0", "1") and "'gappy' 1" in report(reading)
    lines = [
        '{"x": 1.5, "label": "a"}',
        '{"label": "b", "x": "2.5", "z": {"deep": 1}}',
        '{"x": 4, "label": 7}',
    ]
    dataset = read(tmp_path, "\n".join(lines * 2)).dataset
    assert (dataset.objects[:3].tolist(), dataset.label_names) == ([[1.5], [2.5], [4]], ("7", "a", "b"))
    with pytest.raises(Refusal, match="JSON Lines file is damaged"):
        read(tmp_path, "\n".join([*lines, '{"x": ']))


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
        (OBJECTS, HEIGHTS, "continuous measurement: give classes as y"),
        (range(400), [*range(200)] * 2, "limit of 100 labels: merge some, or give classes as y"),
        (range(200), range(200), "limit of 100 labels"),
        ([[1, 2], [3, -1e151]], [0, 1], "'x2' passes the limit of ±1e150 in row 2"),
        ([1j, 2j], [0, 1], "complex"),
    ],
)
def test_unusable_arrays_are_refused(objects, labels, message):
    with pytest.raises(Refusal, match=message):
        dataset_from_arrays(objects, labels)
