import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer

from tcmviz.data import bundled


@pytest.mark.parametrize(
    ("name", "shape", "label_names", "image_side"),
    [
        ("digits", (1797, 64), tuple("0123456789"), 8),
        ("iris", (150, 4), ("setosa", "versicolor", "virginica"), None),
        ("wine", (178, 13), ("class_0", "class_1", "class_2"), None),
        ("breast-cancer", (569, 30), ("benign", "malignant"), None),
    ],
)
def test_each_set_is_a_whole_dataset(name, shape, label_names, image_side):
    data = bundled.load(name)
    assert (data.objects.shape, data.label_names, data.image_side) == (shape, label_names, image_side)
    assert data.objects.flags.c_contiguous
    assert (data.objects.dtype, data.labels.dtype) == (np.float64, np.int64)
    assert set(data.labels) == set(range(len(label_names)))
    assert len(data.feature_names) == shape[1]
    assert data.rows.tolist() == list(range(1, shape[0] + 1))


def test_reordered_names_stay_with_their_examples():
    data, source = bundled.load("breast-cancer"), load_breast_cancer()
    assert [data.label_names[label] for label in data.labels] == source.target_names[source.target].tolist()
    assert np.array_equal(data.objects, source.data)
