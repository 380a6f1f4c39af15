"""Small real data sets that come with scikit-learn, and so need no network."""

import numpy as np

from tcmviz.data.dataset import Dataset

_LOADERS = {
    "digits": "load_digits",
    "iris": "load_iris",
    "wine": "load_wine",
    "breast-cancer": "load_breast_cancer",
}
_IMAGE_SIDES = {"digits": 8}


def load(name: str) -> Dataset:
    from sklearn import datasets

    source = getattr(datasets, _LOADERS[name])()
    # Sorts numbers by value and words alphabetically; scikit-learn puts malignant before benign.
    label_names, labels = np.unique(source.target_names[source.target], return_inverse=True)
    return Dataset(
        objects=np.ascontiguousarray(source.data, dtype=np.float64),
        labels=labels.astype(np.int64),
        label_names=tuple(map(str, label_names)),
        feature_names=tuple(map(str, source.feature_names)),
        rows=np.arange(1, len(labels) + 1, dtype=np.int64),
        image_side=_IMAGE_SIDES.get(name),
    )
