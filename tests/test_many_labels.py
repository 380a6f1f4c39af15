"""A model's outputs may have 1,000 labels, and nothing that stores a label or a size overflows."""

import numpy as np
import pytest

from tcmviz.data.dataset import Dataset
from tcmviz.data.sources import Arrays
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.predictors.outputs import GivenOutputs
from tcmviz.predictors.ratio import Ratio
from tcmviz.predictors.vote import Vote


def outputs_of(labels, rows=400):
    """Return an experiment on invented outputs, whose labels have long names."""
    rng = np.random.default_rng(0)
    outputs = rng.dirichlet(np.full(labels, 0.05), rows)
    truth = (outputs.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1)
    names = tuple(f"great spotted woodpecker of kind {label}" for label in range(labels))
    dataset = Dataset(outputs, truth, names, names, np.arange(1, rows + 1), model_outputs=True)
    return Experiment(Arrays(dataset), length=rows, predictor=GivenOutputs())


@pytest.mark.parametrize("predictor", [Vote(), Ratio()])
def test_only_fixed_scores_take_more_than_100_labels(predictor):
    assert outputs_of(100).with_predictor(predictor).predictor == predictor
    with pytest.raises(Refusal, match="at most 100 labels"):
        outputs_of(101).with_predictor(predictor)
