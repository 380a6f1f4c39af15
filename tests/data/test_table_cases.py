"""Kinds of file that people bring, and ways in which a table can mislead."""

import gzip
import pickle

import numpy as np
import pytest

from tcmviz.data.tables.choices import TABLE_SUFFIXES, NeedsChoice
from tcmviz.errors import Refusal
from tcmviz.formats.saved.files import is_experiment_file
from tests.data.table_files import CASES, HEIGHTS, LABELS, MASSES, read, read_case, read_columns, report

PLANTS = ("fern", "moss", "reed")


@pytest.mark.parametrize(
    ("name", "rows", "label", "labels", "features"),
    [
        ("arff-comment-becomes-label.arff", 150, "kind", PLANTS, ("height", "mass")),
        ("arff-comment-quote.arff", 30, "kind", PLANTS, ("height", "mass")),
        ("keel.dat", 30, "Class", PLANTS, ("Height", "Mass")),
        ("plants.parquet", 30, "kind", PLANTS, ("height", "mass")),
        ("plants.jsonl", 30, "kind", PLANTS, ("height", "mass")),
        ("plants.csv.zip", 30, "kind", PLANTS, ("height", "mass")),
        ("single-quotes.csv", 30, "column 3", tuple(f"{x} bed" for x in PLANTS), ("column 1", "column 2")),
        ("orange.tab", 30, "kind", PLANTS, ("soil = clay", "soil = sand", "shade = full", "shade = part")),
        ("libsvm-sparse.txt", 30, "label", ("-1", "1"), ("x1", "x2", "x3", "x4", "x5")),
        ("libsvm-dense.bz2", 30, "label", ("1", "2", "3"), ("x1", "x2", "x3", "x4", "x5")),
        ("label-copy-text.csv", 30, "survived", ("0", "1"), ("height", "mass")),
        ("ticket-codes.csv", 30, "Survived", ("0", "1"), ("Fare",)),
        ("three-plus.csv", 30, "target", ("0", "1"), (*(f"Rooms = {n}" for n in (0, 1, 2, "3+")), "Rent")),
    ],
)
def test_cases(name, rows, label, labels, features):
    reading = read_case(name)
    dataset = reading.dataset
    assert (len(dataset.rows), reading.preview.label, dataset.label_names) == (rows, label, labels)
    assert dataset.feature_names == features and (CASES / name).suffix in TABLE_SUFFIXES
    if features[0].lower() in ("height", "column 1"):
        assert dataset.objects[1].tolist() in ([13.5, 5.21], [8.3, 2.15])


def test_what_the_cases_say_and_hold():
    assert "Left out (a copy of the label): 'alive'." in report(read_case("label-copy-text.csv"))
    assert "Left out (identifiers): 'Ticket'." in report(read_case("ticket-codes.csv"))
    assert "no label: 5 rows" in report(read_case("unlabelled-rows.csv"))
    assert read_case("german-excel.csv").dataset.objects[0].tolist() == [6.746, 6.445]
    assert read_case("libsvm-sparse.txt").dataset.objects[1].tolist() == [0.458, 0, 0, -0.416, 0.161]
    with pytest.raises(NeedsChoice, match="'Class', 'satisfaction'"):
        read_case("class-is-a-feature.csv")
    with pytest.raises(Refusal, match=r"web page.*download the raw file"):
        read_case("web-page.csv")


def test_codes_are_categories_on_request():
    assert read_case("coded-category.csv").dataset.feature_names == ("region", "mass")
    reading = read_case("coded-category.csv", categorical=("1",))
    assert reading.dataset.feature_names == ("region = 11", "region = 24", "region = 93", "mass")
    assert reading.choices.categorical == ("region",)


def test_an_encoding_is_named_beside_a_word_recorded_and_overruled():
    guessed = read_case("windows-1252.csv")
    word = guessed.dataset.feature_names[0].split()[1]
    assert f"Read as {guessed.choices.encoding}, which gives '{word}'" in report(guessed)
    assert read_case("windows-1252.csv", encoding="Windows-1252").dataset.feature_names[0] == "T (°C)"
    assert "Read as" not in report(read_case("keel.dat"))
    for encoding, words in (("utf-8", "not text in utf-8"), ("rot13", "No encoding is named")):
        with pytest.raises(Refusal, match=words):
            read_case("windows-1252.csv", encoding=encoding)


def test_a_copy_of_the_label_stays_if_it_is_alone_or_asked_for(tmp_path):
    alone = {"code": [7 + 3 * label for label in LABELS], "label": LABELS}
    assert read_columns(tmp_path, alone).dataset.feature_names == ("code",)
    assert read_columns(tmp_path, {"x": HEIGHTS, **alone}).dataset.feature_names == ("x",)
    asked = read_columns(tmp_path, {"x": HEIGHTS, **alone}, features=("x", "code"))
    assert asked.dataset.feature_names == ("x", "code") and "'code' alone decides" in report(asked)


def test_a_column_that_alone_decides_the_label_is_named_and_no_other(tmp_path):
    random = np.random.default_rng(0)
    score, town = random.random(300), random.integers(0, 12, 300)
    columns = {"score": score, "town": [f"t{each}" for each in town], "few": random.integers(0, 3, 300)}
    for labels, named in ((score > 0.3, ["score"]), (town % 3, ["town"]), (np.arange(300) % 60 == 7, [])):
        reading = read_columns(tmp_path, {**columns, "label": labels})
        assert [name for name in columns if f"'{name}' alone decides" in report(reading)] == named
        assert reading.choices.features == tuple(columns)


def test_a_bound_among_many_numbers_is_its_number_and_a_few_slips_are_no_codes(tmp_path):
    reading = read_columns(tmp_path, {"age": ["90+", "<5", "E1", *MASSES[3:]], "x": HEIGHTS, "label": LABELS})
    assert reading.dataset.objects[:2, 0].tolist() == [90, 5]
    assert "'90+' in data row 1 (line 2) is 90" in report(reading)


@pytest.mark.parametrize("cell", ["1.1e150", "-2e200", "1e999"])
def test_numbers_past_the_limit_are_refused_unless_left_out(tmp_path, cell):
    columns = {"x": [*HEIGHTS[:-1], cell], "mass": MASSES, "label": LABELS}
    with pytest.raises(NeedsChoice, match=r"'x' passes the limit of ±1e150 in data row 12 \(line 13\)"):
        read_columns(tmp_path, columns)
    assert read_columns(tmp_path, columns, features=("mass",)).dataset.feature_names == ("mass",)


def test_numbers_that_may_be_dates_are_pointed_out(tmp_path):
    columns = {"seen": [45_000 + mass for mass in MASSES], "mass": MASSES, "label": LABELS}
    (note,) = read_columns(tmp_path, columns).preview.notes
    assert note.startswith("'seen' may hold a spreadsheet's dates")


ARFF = """% It's "quoted
@RELATION 'two words'
@ATTRIBUTE\t'leaf size'\tinteger[1,9]
@attribute Class{'a, b',größe} % a remark
@attribute site {1,2}
@attribute seen date "yyyy-MM-dd"
@output Class
@DATA
"""


def test_arff_and_keel_as_they_are_written(tmp_path):
    rows = "1.5, 'a, b', 2, 2024-01-01\n% no row\n\n?,größe,2,2024-01-02 % why\n"
    rows += "<null>,größe,1,?,\n3,'a, b',1,?\n"
    dataset = read(tmp_path, ARFF + rows).dataset
    assert dataset.feature_names == ("leaf size", "site = 1", "site = 2")
    assert (dataset.label_names, dataset.objects[:, 0].tolist()) == (("a, b", "größe"), [1.5, 2.25, 2.25, 3])
    sparse = "@relation r\n@attribute x real\n@attribute z real\n@attribute kind {no,yes}\n@data\n"
    dataset = read(tmp_path, sparse + "{0 2.5}\n{1 3, 2 yes}\n{}\n{0 1,2 yes}\n").dataset
    assert (dataset.objects.tolist(), dataset.labels.tolist()) == (
        [[2.5, 0], [0, 3], [0, 0], [1, 0]],
        [0, 1] * 2,
    )
    for text, words in ((ARFF + rows + "1,2\n" + rows, "Line 15 does not fit"), (ARFF, "no rows")):
        with pytest.raises(Refusal, match=words):
            read(tmp_path, text)


def test_orange_flags_and_types(tmp_path):
    head = "kind\tlegs\tmass\tnote\tclass\nelm oak\td\tcontinuous\tc\td\nclass\t\tunit=kg\tmeta\ti\n"
    rows = "".join(
        f"{'elm' if i % 2 else 'oak'}\t{2 + i // 3 * 2}\t{i % 5}.5\t{i}\ta{i % 3}\n" for i in range(6)
    )
    reading = read(tmp_path, head + rows)
    assert (reading.preview.label, reading.dataset.feature_names) == (
        "kind",
        ("legs = 2", "legs = 4", "mass"),
    )
    assert read(tmp_path, "x\tlabel\nc\tt\nc\tc\nd\tc\nd\tt\n").preview.row_count == 4


def test_libsvm_pictures_and_damage(tmp_path):
    y, x = np.mgrid[:8, :8]
    blobs = [
        (np.hypot(x - a, y - b) < 2.5).ravel() for a, b in np.random.default_rng(0).uniform(1, 7, (40, 2))
    ]
    text = "".join(
        f"{i % 3} " + " ".join(f"{p + 1}:1" for p in np.flatnonzero(b)) + "\n" for i, b in enumerate(blobs)
    )
    dataset = read(tmp_path, text).dataset
    assert dataset.image_side == 8 and np.array_equal(dataset.objects, blobs)
    for line, words in (("1 2:x\n", "LIBSVM file is damaged"), ("1 50000:1\n", "limit is 10,000 features")):
        with pytest.raises(Refusal, match=words):
            read(tmp_path, text + line)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (gzip.compress(b"RDX3\nX\n\0\0\0\3"), "R data.*write.csv"),
        (b"$FL2@(#) IBM SPSS", "SPSS data.*CSV"),
        (b"<stata_dta><header>", "Stata data.*CSV"),
        (b"r\x02\x01\x00\x03\x00", "Stata data"),
        (b"\n\n<!-- saved -->\n<html>\n", "web page"),
        (b'# Plants\n{"x": 1}\n{"x": 2}\n', "not JSON Lines"),
        (pickle.dumps({"logits": [0.5]}), "pickle.*numpy.save"),
    ],
    ids=["R", "SPSS", "Stata", "old Stata", "page", "JSON", "pickle"],
)
def test_what_is_not_read_is_named(tmp_path, content, words):
    with pytest.raises(Refusal, match=words):
        read(tmp_path, content)


def test_json_lines_is_a_table_whatever_its_name(tmp_path):
    (tmp_path / "plants.json").write_bytes((CASES / "plants.jsonl").read_bytes())
    assert not is_experiment_file(tmp_path / "plants.json") and not is_experiment_file(CASES / "plants.jsonl")
    assert is_experiment_file(CASES.parent / "released" / "line.json") and is_experiment_file(
        tmp_path / "new.json"
    )
