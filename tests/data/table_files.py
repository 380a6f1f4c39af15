"""One small table, and ways to write and read it, shared by the tests of the table reader."""

from pathlib import Path

import numpy as np

import tcmviz
from tcmviz.data.loading import load
from tcmviz.data.tables import reader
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
CASES_THAT_OPEN = {
    "prediction-as-label.csv": (600, 3, 3, 2.01, None),
    "top-confidence.csv": (600, 2, 2, None, 0.07),
    "logits.npz": (900, 10, 10, 1.86, None),
    "logits.csv": (560, 10, 10, 1.95, None),
    "glued-names.csv": (240, 3, 3, None, None),
    "near-one.csv": (500, 3, 3, 1.24, None),
    "absent-label.csv": (400, 4, 4, 1.62, None),
    "named-order.csv": (400, 3, 3, 1.35, None),
    "scores.npy": (500, 5, 5, 1.65, None),
    "one-blank-probability.csv": (399, 3, 3, None, None),
    "reversed-rare.csv": (400, 2, 2, None, 0.16),
    "vector-cell.csv": (350, 3, 3, 1.60, None),
    "label-score-lists.jsonl": (190, 3, 3, 1.75, None),
    "starred-distribution.csv": (400, 3, 3, 1.63, None),
    "epoch-time.csv": (700, 2, 2, 1.22, None),
    "pending-labels.csv": (491, 2, 2, 1.23, None),
    "minus-one-labels.csv": (428, 3, 3, 1.71, None),
    "unsorted-log.csv": (650, 2, 2, None, None),
    "repeated-subjects.csv": (100, 2, 5, None, None),
    "one-hot-truth.csv": (400, 4, 4, None, 0.86),
    "ticks-or-blank.arff": (500, 2, 12, None, 0.04),
    "ticks-or-blank.csv": (500, 2, 13, None, 0.04),
    "declared-case.arff": (300, 5, 3, None, None),
    "orange-rows.csv": (120, 3, 6, None, None),
    "orange-rows.xlsx": (120, 3, 6, None, None),
    "orange-one-line.tab": (120, 3, 6, None, None),
    "letter-codes.csv": (500, 2, 10, None, 0.04),
    "arff-more.arff": (60, 3, 2, None, None),
    "arff-more-comments.arff": (60, 3, 2, None, None),
    "arff-more-apostrophe.arff": (60, 3, 2, None, None),
    "group-by-time.csv": (900, 2, 2, None, None),
}
"""Files that need no option: rows, labels and features, and at δ = 5% the mean size and uncertain share."""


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


def model(rows=300, count=3, seed=0, sharpness=0.4):
    """Calibrated probabilities, and labels drawn from them."""
    random = np.random.default_rng(seed)
    outputs = random.dirichlet(np.full(count, sharpness), rows)
    return outputs, (outputs.cumsum(axis=1) < random.random((rows, 1))).sum(axis=1)


def dataset_of(data=None, y=None, **options):
    return load(tcmviz.make_experiment(data, y, **options).source, Progress())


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


def dataset_from_arrays(X, y):
    return reader.dataset_from_arrays(X, y, ImportChoices(keep_case=True))
