"""Text tables as people save them."""

import bz2
import gzip
import hashlib
import lzma
import re
import sys

import msgspec
import numpy as np
import pytest

import tcmviz
from tcmviz.data.tables.choices import ImportChoices, NeedsChoice
from tcmviz.errors import Refusal
from tests.data.table_files import LABELS, OBJECTS, assert_is_sample, read, report, sample_text

CLEAN = sample_text()
HEADER, *BODY = CLEAN.splitlines()
NO_HEADER = CLEAN.split("\n", 1)[1]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")


def joined(*lines):
    return "\n".join(lines) + "\n"


def quoted_cell(before, after):
    return CLEAN.replace(before, f'"{after}"')


SAVED_FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs, an empty first column": "note\t" + CLEAN.replace(",", "\t").replace("\n", "\n\t"),
    "decimal commas": GERMAN,
    "decimal commas, no header": GERMAN.split("\n", 1)[1],
    "decimal commas between spaces": GERMAN.split("\n", 1)[1].replace(";", " "),
    "thousands points": GERMAN.replace("1200", "1.200"),
    "thousands spaces": GERMAN.replace("1200", "1\u00a0200"),
    "thousands commas": quoted_cell("1200", "1,200"),
    "currency": quoted_cell("1200", "$1,200.00"),
    "percent": CLEAN.replace("0.25", "25%"),
    "true minus": CLEAN.replace("-", "−"),
    "accountant's minus": CLEAN.replace("-3.5", "(3.5)"),
    "sep line": "sep=:\n" + CLEAN.replace(",", ":"),
    "byte-order mark": NO_HEADER.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "doubled CR": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "titles": "Survey of trees, 2024\nRows,12\n\n" + CLEAN,
    "padded titles": "Survey,,\n,,\n" + CLEAN,
    "title, no header": "Survey\n" + NO_HEADER,
    "units": joined(HEADER, "(m),(kg),", *BODY),
    "group names": "Size,Size,Answer\n" + CLEAN,
    "blank rows": joined(HEADER, "", *BODY[:3], ",,", "  ", *BODY[3:], ",,", ""),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "spaces after separators": CLEAN.replace(",", ", "),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "aligned and quoted": re.sub(r"[^,\n]+", lambda cell: f'"{cell[0]}"'.rjust(9), CLEAN),
    "R's escaped quotes": joined(HEADER, *(f'"{i}\\" pot",{row}' for i, row in enumerate(BODY))).replace(
        ",", " "
    ),
    "aligned": re.sub(r"([^,\n]+),?", lambda cell: f"{cell[1]:>9} ", CLEAN),
    "aligned, spaces in names": "tree height  dry mass  kind\n" + NO_HEADER.replace(",", "   "),
    "two files joined": joined(HEADER, *BODY[:6]).encode("utf-8-sig")
    + joined(HEADER, *BODY[6:]).encode("utf-8-sig"),
    "no header": NO_HEADER,
    "numbered header": "0,1,2\n" + NO_HEADER,
    "years as header": "2019,2020,kind\n" + NO_HEADER,
    "R row names": joined(HEADER, *(f'"{i}",{row}' for i, row in enumerate(BODY, 1))).replace(",", " "),
    "pandas index": joined(f",{HEADER}", *(f"{7 * i % 13},{row}" for i, row in enumerate(BODY))),
    "comments": joined("# one, two, three, four", HEADER, *BODY[:4], "# a remark", "#later", *BODY[4:]),
    "header twice": joined(HEADER, *BODY[:6], HEADER, *BODY[6:]),
    "totals": CLEAN + "Total,4321,\nSource: a survey\n",
    "total in the label column": CLEAN + "99.5,4321,Total\n",
    "a mean in French": GERMAN + "Moyenne;5,9;\n",
    "pandas index, numbered header": joined(",0,1,2", *(f"{i},{row}" for i, row in enumerate(BODY))),
    "pandas index of joined frames": joined(f",{HEADER}", *(f"{i % 6},{row}" for i, row in enumerate(BODY))),
    "header numbered from 1": "1,2,3\n" + NO_HEADER,
    "wavelengths as header": "400.5,410.2,class\n" + NO_HEADER,
    "identifiers, no header": joined(*(f"{842_302 + 7_919 * i**2},{row}" for i, row in enumerate(BODY))),
    "code fences": f"```csv\n{CLEAN}```\n",
    "single quotes": re.sub(r"[^,\n]+", r"'\g<0>'", CLEAN),
    "bz2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "markdown": joined(f"|{HEADER}|", "|---|---|---|", *(f"|{row}|" for row in BODY)).replace(",", " | "),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_every_saved_form_gives_the_clean_dataset(tmp_path, form):
    assert_is_sample(read(tmp_path, SAVED_FORMS[form]).dataset)


@pytest.mark.parametrize("form", ["decimal commas, no header", "R row names", "titles", "sep line"])
def test_explicit_choices_survive_saving_and_read_the_same(tmp_path, form):
    first = read(tmp_path, SAVED_FORMS[form])
    saved = msgspec.json.decode(msgspec.json.encode(first.choices), type=ImportChoices)
    assert None not in (
        saved.label,
        saved.features,
        saved.header,
        saved.separator,
        saved.decimal,
        saved.encoding,
    )
    again = read(tmp_path, SAVED_FORMS[form], **msgspec.structs.asdict(saved))
    assert_is_sample(again.dataset)
    assert again.preview == first.preview
    assert again.sha256 == hashlib.sha256(SAVED_FORMS[form].encode()).hexdigest()


def test_skipped_lines_are_named(tmp_path):
    told = report(read(tmp_path, "Survey\n# by hand\n" + CLEAN + "Total,4321,\n"))
    assert "titles or units: line 1." in told
    assert "comments: line 2." in told
    assert "totals or footnotes: line 16." in told


def test_windows_encoding(tmp_path):
    text = GERMAN.replace("height", "Größe").replace("oak", "grün").replace("elm", "weiß")
    dataset = read(tmp_path, text.encode("cp1252")).dataset
    assert (dataset.feature_names[0], dataset.label_names) == ("Größe", ("grün", "weiß"))


@pytest.mark.parametrize("label", ["café", "malade à", "°C", "weiß", "niño", "blå"])
def test_a_short_windows_file_with_one_accent(tmp_path, label):
    text = f"x,label\r\n0.5,{label}\r\n1.5,other\r\n2.5,{label}\r\n"
    assert set(read(tmp_path, text.encode("cp1252")).dataset.label_names) == {label, "other"}


@pytest.mark.parametrize("first", ["0,1,2,yes", "1,2,3,no", "2019,2020,2021,no"])
def test_a_first_row_that_happens_to_count_up_is_data(tmp_path, first):
    text = joined(first, "5.5,6.5,9.75,no", "2.25,5.1,8.5,no", "7.5,8.75,4.5,yes", "1.5,0.75,3.5,yes")
    assert read(tmp_path, text).dataset.objects[0].tolist() == [int(cell) for cell in first.split(",")[:3]]


def test_a_last_row_graded_average_is_data(tmp_path):
    assert read(tmp_path, CLEAN + "1.5,20,average\n").preview.row_count == len(BODY) + 1


def test_numpy_savetxt(tmp_path):
    path = tmp_path / "saved.txt"
    np.savetxt(path, np.column_stack([OBJECTS, LABELS]), header="height mass kind")
    dataset = read(tmp_path, path.read_bytes()).dataset
    assert (dataset.feature_names, dataset.label_names) == (("height", "mass"), ("0", "1"))
    assert dataset.objects.tolist() == OBJECTS


@pytest.mark.parametrize("name", ["it's [1] *.csv", "http:x.csv", "a=b.parquet", "not-gzip.gz"])
def test_names_are_only_names(tmp_path, name):
    if sys.platform == "win32" and {"*", ":"} & set(name):
        pytest.skip("Windows allows neither * nor : in a file's name")
    hostile = '"a""; DROP TABLE cells; --","a""; DROP TABLE cells; --",\n'
    reading = read(tmp_path, hostile + NO_HEADER, name=name)
    assert_is_sample(reading.dataset)
    first = 'a"; DROP TABLE cells; --'
    assert [column.name for column in reading.preview.columns] == [first, f"{first} (2)", "column 3"]


def test_a_stray_word_is_placed_by_its_line_despite_quoted_line_breaks(tmp_path):
    rows = [f'"note {i}\n\nmore, here",{row}' for i, row in enumerate(BODY)]
    reading = read(tmp_path, joined(f"note,{HEADER}", "", *rows).replace("-3.5", "oops"))
    assert reading.dataset.feature_names == ("height", "mass")
    assert "'oops' in data row 3 (line 9)" in report(reading)
    assert "runs on past the end of lines 3, 6, 9" in report(reading)
    assert reading.dataset.objects[2, 0] == np.median(np.delete(np.array(OBJECTS)[:, 0], 2))


def test_late_cells_are_neither_rounded_nor_dropped(tmp_path):
    text = "x,tag,label\n" + "1,p,a\n2,q,b\n" * 30_000 + '2.7,"p\n",b\n#N/A,q,a\n2024_01,q,a\n'
    reading = read(tmp_path, text)
    assert reading.dataset.objects[-3:, 0].tolist() == [2.7, 2, 2]
    assert "'#N/A' in data row 60002 (line 60004), '2024_01'" in report(reading)


def test_a_comma_with_two_readings_is_asked_about(tmp_path):
    text = "x\tlabel\n1,234\ta\n5,678\tb\n12\ta\n"
    with pytest.raises(NeedsChoice, match=r"'1,234' in data row 1 \(line 2\).*--decimal"):
        read(tmp_path, text)
    assert read(tmp_path, text, decimal=",").dataset.objects[0, 0] == 1.234
    assert read(tmp_path, text, decimal=".").dataset.objects[0, 0] == 1234


def test_a_comma_between_semicolons_marks_decimals_unless_the_file_shows_otherwise(tmp_path):
    assert read(tmp_path, "x;label\n1,234;a\n5,678;b\n12;a\n").dataset.objects[0, 0] == 1.234
    assert read(tmp_path, "x;label\n1,234;a\n5.5;b\n12;a\n").dataset.objects[0, 0] == 1234


def test_apostrophes_are_no_quotes(tmp_path):
    text = "era,x,class\n" + "'90s,1,kids'\n'80s,2,it's\n'80s,3,kids'\n"
    assert read(tmp_path, text).dataset.label_names == ("it's", "kids'")
    text = "x,class\n1,'a, b'\n2,'it''s'\n3,'it\\'s'\n4,c\n"
    assert read(tmp_path, text).dataset.label_names == ("a, b", "c", "it's")


def test_columns_past_the_first_band_are_read_and_can_be_asked_for_again(tmp_path):
    cells = np.random.default_rng(0).integers(0, 50, (8, 600)) / 4
    rows = [[label, *row] for label, row in zip(["007", "7"] * 4, cells, strict=True)]
    dataset = read(tmp_path, sample_text(rows), label="1").dataset
    assert dataset.label_names == ("007", "7") and np.array_equal(dataset.objects, cells)
    assert "cells are on line 9" in report(read(tmp_path, sample_text([*rows, [7, 1, 2]]), label="1"))
    with pytest.raises(Refusal, match="Line 9 has more than the table's 601 cells"):
        read(tmp_path, sample_text([*rows, rows[0] * 2, *rows]))


def test_a_point_between_semicolons_may_mark_thousands(tmp_path):
    text = "x;label\n1.234;a\n850;b\n12;a\n"
    with pytest.raises(NeedsChoice, match=r"point of '1.234' in data row 1"):
        read(tmp_path, text)
    assert read(tmp_path, text, decimal=",").dataset.objects[0, 0] == 1234


def test_a_late_decimal_comma_decides_the_mark(tmp_path):
    text = "x;z;label\n" + "1;5;a\n2;7;b\n" * 5_000 + "2,5;100,125;a\n"
    assert read(tmp_path, text).dataset.objects[-1].tolist() == [2.5, 100.125]


def test_a_column_with_the_other_decimal_mark_is_reported(tmp_path):
    told = report(read(tmp_path, "x;z;label\n1.5;1,5;a\n2.5;2,5;b\n3.5;;a\n"))
    assert re.search(r"'1,5' in data row 1 \(line 2\).*--decimal", told)


def test_aligned_cells_may_hold_spaces(tmp_path):
    dataset = read(tmp_path, CLEAN.replace(",", "   ").replace("oak", "red oak")).dataset
    assert (dataset.label_names, dataset.objects.tolist()) == (("elm", "red oak"), OBJECTS)


def test_a_short_row_is_reported(tmp_path):
    reading = read(tmp_path, "label,x,y\na,1,2\nb,3\na,5,6\nb,7,8\n")
    assert reading.dataset.objects[1].tolist() == [3, 6]
    assert "3 cells are on line 3" in report(reading)


def test_the_header_can_be_overruled(tmp_path):
    assert read(tmp_path, NO_HEADER, header=True).preview.row_count == len(BODY) - 1
    assert read(tmp_path, CLEAN, header=False, label="3").preview.row_count == len(BODY) + 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n,,\n", "no data"),
        (HEADER, "no data"),
        (bytes(range(256)) * 4, "not readable text"),
        (gzip.compress(CLEAN.encode())[:-20], "gzip file is damaged"),
        (CLEAN.replace("-3.5", "-3,5"), "Line 4 has more than the table's 3 cells"),
        (HEADER + "\n" + NO_HEADER * 30 + "1,2,a,b,c,d\n", "Line 362 has more"),
        (CLEAN.replace("-3.5", '"-3.5'), "Line 4 has an unmatched quote"),
        (CLEAN.replace("-3.5", '"-3".5'), "Line 4 has an unmatched quote"),
        (CLEAN.replace("-3.5", "").replace(",", " "), "line 4: write NA"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "file",
)
def test_unreadable_files_get_a_plain_refusal(tmp_path, content, message):
    with pytest.raises(Refusal, match=message) as refused:
        read(tmp_path, content)
    assert not isinstance(refused.value, NeedsChoice)


def test_dates_with_spaces_do_not_pass_for_columns(tmp_path):
    rows = [
        f"r{n},{n} Mar 2026 09:00:00,site{n % 3},0.{n},{'ab'[n % 2]},{n + 1} Mar 2026 10:00:00"
        for n in range(1, 30)
    ]
    (tmp_path / "log.csv").write_text("\n".join(["id,time,site,x,label,label_time", *rows]))
    assert tcmviz.make_experiment(tmp_path / "log.csv").source.choices.separator == ","
