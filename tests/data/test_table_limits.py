"""Limits, cancelling, and tables that are malformed at random."""

import gzip
import os
import random
import tempfile

import numpy as np
import pytest
from msgspec.structs import replace

from tcmviz.data.tables import files, reader
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.errors import Cancelled, Refusal
from tcmviz.support.progress import Progress
from tests.data.table_files import ROWS, read, report, sample_text

DEBRIS = [
    *",;\t |\"'\n\r#\\\x00\x01\ufeff−%$é٣²",
    '""',
    "\n\n",
    "NA",
    "1e999",
    "1,234",
    "Total",
    "sep=;\n",
    "# ",
    "---",
]
CHOICES = [{}] * 6 + [
    {"header": True},
    {"header": False},
    {"separator": " "},
    {"decimal": ","},
    {"label": "3"},
]


def malformed_table(seed):
    draw = random.Random(seed)
    rows = [
        row[: draw.choice([3] * 60 + [1, 2])]
        for row in ROWS[draw.randrange(2) : draw.choice([2, 4, 13, 13, 13, 13])]
    ]
    text = sample_text(rows).replace(",", draw.choice(",,;\t "))
    for _ in range(draw.choice([1, 2, 4, 20])):
        start = draw.randrange(len(text) + 1)
        text = (
            text[:start]
            + draw.choice(DEBRIS) * draw.choice([0, 1, 1, 5])
            + text[start + draw.choice([0, 1, 9]) :]
        )
    return text.encode(draw.choice(["utf-8"] * 4 + ["utf-16", "cp1252"]), "replace"), draw.choice(CHOICES)


def outcome(folder, seed):
    content, choices = malformed_table(seed)
    try:
        reading = read(folder, content, **choices)
    except Refusal as refusal:
        assert str(refusal).isprintable(), seed
        return "refused"
    dataset = reading.dataset
    assert np.isfinite(dataset.objects).all(), seed
    assert dataset.objects.shape == (len(dataset.labels), len(dataset.feature_names)), seed
    assert (len(dataset.rows) < reading.preview.row_count) == ("no label:" in report(reading)), seed
    assert all(line.isprintable() for line in reading.preview.lines()), seed
    return "read"


def test_malformed_tables_end_in_a_result_or_a_refusal(tmp_path):
    assert {outcome(tmp_path, seed) for seed in range(40)} == {"read", "refused"}


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: "1,a\n2,b\n" * 1_100_000, "limit of 2,000,000 rows"),
        (lambda: ("1," * 12_000 + "a\n") * 2, "limit is 10,000 features"),
        (lambda: ("1," * 999 + "a\n") * 60 + "1\n" * 100_000, "limit of 100,000,000 cells"),
        (lambda: "x" * 1_000_001, "Line 1 is over 1 MB"),
    ],
    ids=["rows", "columns", "cells", "line"],
)
def test_tables_past_a_limit_are_refused(tmp_path, make, message):
    with pytest.raises(Refusal, match=message):
        read(tmp_path, make())


def test_words_in_the_names_of_columns_do_not_count_towards_their_limit(tmp_path):
    names = [f"{'long ' * 40}name {column}" for column in range(300)]
    rows = [[*(str(row * column % 7 + 0.5) for column in range(1, 301)), "ab"[row % 2]] for row in range(12)]
    text = "".join(",".join(row) + "\n" for row in [[*names, "label"], *rows])
    assert read(tmp_path, text).dataset.label_names == ("a", "b")


def test_the_limit_on_bytes_applies_after_unpacking(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1_000_000)
    with pytest.raises(Refusal, match="limit of 1 MB"):
        read(tmp_path, gzip.compress(b"1,a\n" * 300_000))


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    for path, message in ((tmp_path / "absent.csv", "does not exist"), (tmp_path, "is not a file")):
        with pytest.raises(Refusal, match=message):
            reader.TableFile(path).read(ImportChoices(), Progress())


@pytest.mark.parametrize("stage", ["Reading the cells", "Telling numbers from text", "Building the examples"])
def test_reading_can_be_cancelled(tmp_path, stage):
    class Impatient(Progress):
        def report(self, activity, fraction=None):
            super().report(activity, fraction)
            if activity == stage:
                self.cancel()

    path = tmp_path / "table.csv"
    path.write_text(sample_text())
    with pytest.raises(Cancelled):
        reader.TableFile(path).read(ImportChoices(), Impatient())


def test_other_features_need_no_second_parse_but_a_changed_file_does(tmp_path, monkeypatch):
    choices, file = read(tmp_path, sample_text()).choices, reader.TableFile(tmp_path / "table.csv")
    file.read(ImportChoices(), Progress())
    with monkeypatch.context() as patch:
        patch.delattr(reader, "table_of")
        assert file.read(replace(choices, features=("mass",)), Progress()).dataset.feature_names == ("mass",)
    file.path.write_text(sample_text(ROWS[:-1]))
    assert file.read(choices, Progress()).preview.row_count == 11


def test_the_private_copy_never_has_a_name_that_a_kill_could_leave_behind(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    seen = []

    class Watching(Progress):
        def check(self):
            seen.append(list(scratch.iterdir()))

    (tmp_path / "table.csv").write_text(sample_text())
    assert reader.TableFile(tmp_path / "table.csv").read(ImportChoices(), Watching()).preview.row_count == 12
    # Windows shows a name, but deletes the file itself however the process ends.
    assert seen and (os.name == "nt" or not any(seen))
