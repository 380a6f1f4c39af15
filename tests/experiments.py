"""Experiments from option names, for tests."""

import shlex
import sys
from itertools import product

import mslex
import numpy as np

from tcmviz.data.dataset import Dataset
from tcmviz.data.sources import Arrays
from tcmviz.engine.online import run
from tcmviz.experiment import Experiment
from tcmviz.options.building import build_experiment
from tcmviz.predictors.probabilistic import GivenOutputs


def experiment(**options):
    return build_experiment(options)


def trace_of(**options):
    return run(experiment(**options))


def arguments_of(command):
    """The words of a copied command, without those that start the program."""
    words = (mslex if sys.platform == "win32" else shlex).split(command)
    return words[words.index("run") :]


def invented_outputs(labels, rows=400):
    """Return an experiment on a model's outputs. Its labels have long names, some of them alike."""
    rng = np.random.default_rng(0)
    truth, ease = rng.integers(labels, size=rows), rng.normal(8, 1, labels)
    outputs = rng.normal(0, 1.6, (rows, labels))
    outputs[np.arange(rows), truth] += ease[truth] + rng.normal(0, 2.2, rows)
    np.exp(outputs, out=outputs)
    outputs /= outputs.sum(axis=1, keepdims=True)
    words = ["spotted", "Siberian", "giant", "golden", "lesser", "wiry", "African", "shy", "red", "common"]
    names = tuple(" ".join(name) + " terrier" for name in product(words, repeat=3))[:labels]
    dataset = Dataset(outputs, truth, names, names, np.arange(1, rows + 1), model_outputs=True)
    return Experiment(Arrays(dataset), length=rows, predictor=GivenOutputs())
