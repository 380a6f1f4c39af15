"""One small table, and ways to write and read it, shared by the tests of the table reader."""

from pathlib import Path

import numpy as np

from tcmviz.data.tables.choices import ImportChoices
from tcmviz.data.tables.reader import TableFile
from tcmviz.support.progress import Progress

CASES = Path(__file__).parents[1] / "fixtures" / "cases"
HEIGHTS = [1.5, 0.25, -3.5, 4.75, 2.125, 6.5, 7.1, 8.2, 9.3, 10.4, 11.6, 12.7]
MASSES = [310, 1200, 45, 87, 960, 12, 530, 77, 201, 404, 650, 38]
OBJECTS = [[height, mass] for height, mass in zip(HEIGHTS, MASSES, strict=True)]
LABELS = [1, 0, 0, 1, 1, 0, 1, 0, 0, 1, 0, 1]
NAMES = ("elm", "oak")
ROWS = [
    ["height", "mass", "kind"],
    *([*row, NAMES[label]] for row, label in zip(OBJECTS, LABELS, strict=True)),
]


def sample_text(rows=ROWS):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def predictions():
    """A good model's probabilities, in another order than the labels, beside a column that is none."""
    random = np.random.default_rng(0)
    labels = np.arange(90) % 3
    scores = np.exp(random.normal(size=(90, 3)) + 2 * np.eye(3)[labels])
    ash, elm, oak = (scores / scores.sum(axis=1, keepdims=True)).round(4).T
    words = np.array(["ash", "elm", "oak"])[labels]
    return {"share": random.random(90).round(2), "p_oak": oak, "p_ash": ash, "p_elm": elm, "label": words}


def assert_is_sample(dataset):
    assert dataset.objects.tolist() == OBJECTS
    assert dataset.objects.flags.c_contiguous
    assert dataset.labels.tolist() == LABELS
    assert dataset.label_names == NAMES
    assert dataset.rows.tolist() == list(range(1, len(LABELS) + 1))


def read(folder, content, name="table.csv", **choices):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return TableFile(path).read(ImportChoices(**choices), Progress())


def read_case(name, **choices):
    return TableFile(CASES / name).read(ImportChoices(**choices), Progress())


def read_columns(folder, columns, **choices):
    return read(folder, sample_text([list(columns), *zip(*columns.values(), strict=True)]), **choices)


def report(reading):
    return "\n".join(reading.preview.lines())
