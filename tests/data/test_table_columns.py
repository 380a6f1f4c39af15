"""Labels, features and pictures."""

import numpy as np
import pytest

from tcmviz.data.dataset import ordered_labels
from tcmviz.data.tables.choices import ImportChoices, NeedsChoice
from tcmviz.data.tables.reader import TableFile
from tcmviz.errors import Refusal
from tcmviz.support.progress import Progress
from tests.data.table_files import HEIGHTS, LABELS, MASSES, read, read_columns, report, sample_text


def with_labels(folder, labels, **choices):
    cells = labels * 2
    return read_columns(folder, {"x": np.arange(len(cells)) + 0.5, "label": cells}, **choices)


def test_labels_are_ordered_by_value_or_alphabetically():
    assert ordered_labels(["10", "9", "-1.5", "9"]) == ("-1.5", "9", "10")
    assert ordered_labels(["b", "10", "C", "9", "a"]) == ("10", "9", "a", "b", "C")


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        (["Yes", "yes ", "Yes", "no"], ("no", "Yes")),
        (["a", "A", " a"], ("A", "a")),
        (["6", "6.0000", "10.0"], ("6", "10")),
        (["none", "no", "None", "null", "true"], ("no", "none", "null", "true")),
        (["007", "7", "1e3"], ("007", "7", "1e3")),
        (["1-", "-1", "(1)", "1+"], ("(1)", "-1", "1+", "1-")),
        (["NA", "EU"], ("EU", "NA")),
        (["1", "2", "none"], ("1", "2", "none")),
        (["e\u0301te\u0301", "été", "=1+1", "<b>x"], ("<b>x", "=1+1", "été")),
    ],
)
def test_label_spellings(tmp_path, typed, names):
    reading = with_labels(tmp_path, typed)
    assert reading.dataset.label_names == names
    assert len(reading.dataset.rows) == reading.preview.row_count


def test_merging_is_reported_and_can_be_undone(tmp_path):
    typed = ["Yes", "yes", "Yes", "no", "no "]
    assert "'no' ('no', 'no '), 'Yes' ('Yes', 'yes')" in report(with_labels(tmp_path, typed))
    assert with_labels(tmp_path, typed, keep_case=True).dataset.label_names == ("no", "no␣", "Yes", "yes")


def test_labels_that_differ_by_a_full_stop_are_pointed_out(tmp_path):
    assert "Kept apart in 'label': '>50K.' from '>50K'" in report(with_labels(tmp_path, [">50K", ">50K."]))


def test_a_sole_feature_may_count_up(tmp_path):
    assert read_columns(tmp_path, {"x": range(1, 13), "class": LABELS}).dataset.feature_names == ("x",)


def test_rows_with_no_label_are_left_out_and_counted(tmp_path):
    reading = with_labels(tmp_path, ["pos", "", "NA", "neg"])
    assert reading.dataset.rows.tolist() == [1, 4, 5, 8]
    assert reading.preview.label_counts == (("neg", 2), ("pos", 2))
    assert "4 rows, such as data row 3 (line 4), which has 'NA'" in report(reading)


def test_spreadsheet_errors_in_other_languages_are_no_labels(tmp_path):
    assert with_labels(tmp_path, ["ja", "#NV", "nein", "#VALEUR!"]).dataset.label_names == ("ja", "nein")


def test_identifiers_are_told_from_measurements_by_name(tmp_path):
    names = ["Patient", "userid", "Unnamed: 0.1", "body mass index", "uric acid"]
    reading = read_columns(tmp_path, {**dict.fromkeys(names, MASSES), "class": LABELS})
    assert reading.dataset.feature_names == ("body mass index", "uric acid")


def test_a_recurring_word_for_nothing_makes_no_categories(tmp_path):
    reading = read_columns(tmp_path, {"score": [1, 2, "None"] * 12, "class": LABELS * 3})
    assert reading.dataset.feature_names == ("score",)
    assert "'None' in data row 3" in report(reading)


def test_many_whole_numbers_are_labels_only_if_the_user_says_so(tmp_path):
    columns = {"x": HEIGHTS * 10, "target": [*range(40, 70)] * 4}
    with pytest.raises(NeedsChoice, match="30 different numbers in 'target'"):
        read_columns(tmp_path, columns)
    assert len(read_columns(tmp_path, columns, label="target").dataset.label_names) == 30


def test_useless_columns_are_left_out_by_name_and_text_is_one_hot(tmp_path):
    columns = {
        "n": range(1, 13),
        "patient_id": MASSES,
        "code": [f"P{mass}" for mass in MASSES],
        "remark": [f"seen on visit {mass}" for mass in MASSES],
        "day": [f"2024-01-{day:02}" for day in range(1, 13)],
        "blank": [""] * 12,
        "site": [5] * 12,
        "colour": ["red", "Red", "blue", "?"] * 3,
        "height": ["NA", *HEIGHTS[1:]],
        "class": LABELS,
    }
    reading = read_columns(tmp_path, columns)
    reasons = [
        "row numbers",
        "identifiers",
        "identifiers",
        "free text",
        "dates or times",
        "empty",
        "constant",
    ]
    assert [column.reason for column in reading.preview.columns] == [*reasons, "", "", ""]
    assert [column.missing for column in reading.preview.columns[-3:]] == [3, 1, 0]
    assert reading.dataset.feature_names == ("colour = blue", "colour = red", "colour is missing", "height")
    median = np.median(HEIGHTS[1:])
    expected = [[0, 1, 0, median], [0, 1, 0, 0.25], [1, 0, 0, -3.5], [0, 0, 1, 4.75]]
    assert reading.dataset.objects[:4].tolist() == expected
    assert read_columns(tmp_path, columns, features=("SITE", "1")).dataset.feature_names == ("n", "site")


def test_a_rare_word_among_few_numbers_is_stray_and_a_common_one_is_a_category(tmp_path):
    columns = {
        "score": [1, 2, 3, 4] * 9 + [1, 2, 3, "two"],
        "doors": [2, 3, 4, "5more"] * 10,
        "class": [0, 1] * 20,
    }
    reading = read_columns(tmp_path, columns)
    assert [column.kind for column in reading.preview.columns[:2]] == ["number", "text"]
    assert "'two' in data row 40" in report(reading)


def test_with_no_evident_label_the_candidates_are_named(tmp_path):
    columns = {"height": HEIGHTS, "smoker": LABELS, "colour": ["red", "blue"] * 6}
    with pytest.raises(NeedsChoice, match="'colour', 'smoker'") as asked:
        read_columns(tmp_path, columns)
    assert asked.value.preview.label_candidates == ("colour", "smoker")
    assert asked.value.preview.first_rows[0] == ("1.5", "1", "red")
    assert read_columns(tmp_path, columns, label="2").preview.label == "smoker"


@pytest.mark.parametrize(
    ("columns", "choices", "message"),
    [
        ({"x": MASSES, "target": HEIGHTS}, {}, "'target' is a continuous measurement"),
        ({"x": range(30), "target": range(100, 400, 10)}, {}, "continuous"),
        ({"x": HEIGHTS, "target": MASSES}, {}, "'target' is a continuous measurement"),
        ({"age": MASSES, "sex": LABELS, "outcome": HEIGHTS}, {}, "No column stands out"),
        ({"Survived": LABELS, "Class": [1, 2, 3] * 4, "age": MASSES}, {}, "'Survived', 'Class'"),
        ({"x": MASSES, "class": ["NA", "Europe"] * 6}, {}, "'NA' stands for a missing one"),
        ({"x": MASSES, "class": ["a"] * 12}, {}, "only one label, 'a'"),
        ({"x": range(202), "class": [f"k{i // 2}" for i in range(202)]}, {}, "limit of 100 labels"),
        ({"x": [1] * 12, "class": LABELS}, {}, "No column is left to be a feature"),
        ({"x": HEIGHTS, "y": MASSES}, {}, "No column holds"),
        ({"x": HEIGHTS, "class": LABELS}, {"label": "kind"}, "no column 'kind'"),
        ({"x": HEIGHTS, "class": LABELS}, {"label": "2", "features": ("class",)}, "is the label"),
        ({"x": HEIGHTS, "class": LABELS}, {"images": True}, "square number"),
        (
            {"x": [f"k{i}" for i in range(10_002)], "class": [0, 1] * 5_001},
            {"features": ("x",)},
            "10,000 features",
        ),
    ],
)
def test_cells_that_make_no_dataset_come_with_a_preview(tmp_path, columns, choices, message):
    with pytest.raises(NeedsChoice, match=message) as refused:
        read_columns(tmp_path, columns, **choices)
    assert [column.name for column in refused.value.preview.columns] == list(columns)


def test_pictures_are_told_from_other_square_tables(tmp_path):
    random = np.random.default_rng(0)
    labels = random.integers(0, 3, 60)
    y, x = np.mgrid[:10, :10]
    centres = random.uniform(3, 6, (60, 2))
    blobs = np.array([255 * (np.hypot(x - a, y - b) < 2.5).ravel() for a, b in centres])
    walks = random.normal(size=(60, 100)).cumsum(axis=1).round(2)
    pictures = sample_text(np.column_stack([labels, blobs]))
    dataset = read(tmp_path, pictures).dataset
    assert dataset.image_side == 10
    assert np.array_equal(dataset.objects, blobs)
    assert read(tmp_path, pictures, label="1", images=False).dataset.objects.shape[1] < 100
    assert read(tmp_path, sample_text(np.column_stack([labels, walks]))).dataset.image_side is None
    small = sample_text(np.column_stack([labels, walks[:, :16]]))
    assert read(tmp_path, small).dataset.image_side is None
    assert read(tmp_path, small, images=True).dataset.image_side == 4


@pytest.mark.parametrize("choice", [{"separator": "ab"}, {"decimal": ";"}, {"label": " "}, {"features": ()}])
def test_senseless_choices_cannot_be_made(choice):
    with pytest.raises(Refusal):
        ImportChoices(**choice)


@pytest.mark.parametrize(
    ("name", "label", "counts"),
    [
        ("wdbc.csv", None, {"B": 357, "M": 212}),
        ("bank.csv", None, {"no": 4000, "yes": 521}),
        ("german.data", "21", {"1": 700, "2": 300}),
        ("agaricus-lepiota.data", "1", {"e": 4208, "p": 3916}),
        ("seeds.csv", None, {"1": 70, "2": 70, "3": 70}),
        ("pima.txt", None, {"neg": 500, "pos": 268}),
        ("SAheart.data", "chd", {"0": 302, "1": 160}),
        ("spam.data", None, {"0": 2788, "1": 1813}),
    ],
)
def test_public_tables(shared, name, label, counts):
    reading = TableFile(shared / "data" / "tables" / name).read(ImportChoices(label=label), Progress())
    assert dict(reading.preview.label_counts) == counts
    assert reading.preview.row_count == sum(counts.values())
    assert reading.preview.label == reading.preview.label_candidates[0]
    assert not {"id", "row.names"} & set(reading.dataset.feature_names)
    assert reading.dataset.image_side is None


def test_usps_opens_as_pictures(shared):
    paths = [shared / "data" / "usps" / name for name in ("zip.train.gz", "zip.test.gz")]
    parts = [TableFile(path).read(ImportChoices(), Progress()).dataset for path in paths]
    assert [(part.objects.shape, part.image_side) for part in parts] == [((7291, 256), 16), ((2007, 256), 16)]
    counts = sum(np.bincount(part.labels) for part in parts)
    assert counts.tolist() == [1553, 1269, 929, 824, 852, 716, 834, 792, 708, 821]
