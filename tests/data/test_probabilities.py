import numpy as np
import pytest

from tcmviz.data.probabilities import HELD_OUT, columns_by_name, dataset_of_outputs
from tcmviz.errors import Refusal


def model(rows=300, count=3, seed=0, sharpness=0.4):
    """Calibrated probabilities, and labels drawn from them."""
    rng = np.random.default_rng(seed)
    outputs = rng.dirichlet(np.full(count, sharpness), rows)
    return outputs, (outputs.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1)


def read(outputs, labels, columns=None, names="abc"):
    columns = columns or [f"column {each}" for each in range(outputs.shape[1])]
    return dataset_of_outputs(outputs, columns, labels, tuple(names), np.arange(1, len(labels) + 1))


@pytest.mark.parametrize("stored", [lambda p: p, lambda p: p.round(2), lambda p: p.astype("f2").astype("f8")])
def test_probabilities_are_kept_as_given(stored):
    outputs, labels = model()
    dataset, notes = read(stored(outputs), labels)
    assert np.array_equal(dataset.objects, stored(outputs))
    assert dataset.model_outputs
    assert notes == [HELD_OUT]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([-1.2, 0.1, 2], "hold −1.2 in row 8"),
        ([np.nan, 0, 1], "lack a number"),
        ([0.9, 0.8, 0], "sum to 1.7"),
    ],
)
def test_other_values_are_refused(row, message):
    outputs, labels = model()
    outputs[7] = row
    with pytest.raises(Refusal, match=message):
        read(outputs, labels)


def test_another_order_is_caught_by_values_or_by_names():
    outputs, labels = model()
    with pytest.raises(Refusal, match=r"values.*give them as “column 2”, “column 0”, “column 1”"):
        read(outputs[:, [1, 2, 0]], labels)
    with pytest.raises(Refusal, match=r"names.*give them as “p_a”, “P.b.”, “c”"):
        read(outputs[:5, [1, 0, 2]], labels[:5], ["P(b)", "p_a", "c"])
    assert columns_by_name(["p not spam", "p spam"], ["spam", "not spam"]) == [1, 0]
    assert columns_by_name(["x2", "x1"], ["1", "2"]) is None


@pytest.mark.parametrize("count", [2, 10, 50])
def test_a_model_that_knows_nothing_is_not_taken_for_one_in_another_order(count):
    for seed in range(20):
        outputs, labels = model(1000, count, seed)
        dataset, _ = read(outputs, np.roll(labels, 1), names=map(str, range(count)))
        assert len(dataset.label_names) == count


@pytest.mark.parametrize("column", [0, 1])
def test_one_column_will_do_for_two_labels(column):
    outputs, labels = model(count=2)
    dataset, notes = read(outputs[:, [column]], labels, names="ab")
    np.testing.assert_allclose(dataset.objects, outputs, atol=1e-14)
    assert f"“{'ab'[column]}”" in notes[1]


def test_a_numbered_label_may_be_absent():
    outputs, labels = model()
    kept = labels != 1
    dataset, _ = read(outputs[kept], labels[kept] // 2, names="02")
    assert dataset.label_names == ("0", "1", "2")
    assert np.array_equal(dataset.labels, labels[kept])
    with pytest.raises(Refusal, match="2 labels and 3 columns"):
        read(outputs[kept], labels[kept] // 2, names="ac")
