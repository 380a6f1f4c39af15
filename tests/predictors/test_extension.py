"""A new measure takes one module, such as the top of this one, and one registration."""

from typing import ClassVar

import numpy as np
import pytest

import tcmviz
from tcmviz.cli.main import main
from tcmviz.formats.export.recipes import as_command
from tcmviz.predictors.base import Parameter, Predictor
from tcmviz.predictors.own import OwnMeasure
from tcmviz.predictors.registry import PREDICTORS
from tcmviz.text.captions import caption
from tests.experiments import arguments_of


class Stripes(Predictor, frozen=True, tag="stripes"):
    """Expects the labels in turn along the first feature, in stripes 1/k wide."""

    k: int = 2

    menu_title: ClassVar = "Stripes"
    explanation: ClassVar = "Expects the labels in turn."
    parameters: ClassVar = (Parameter("k", "Stripes, k", "How many to a unit.", 10),)
    k_symbol: ClassVar = "k"

    @property
    def name(self):
        return f"{self.k}-stripe TCM"

    def measure(self, data):
        return StripesMeasure(self.k)


def StripesMeasure(k):
    return OwnMeasure(lambda x, labels: -np.cos(np.pi * (k * x[:, 0] - labels + 0.5)))


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(PREDICTORS, "stripes", Stripes)


def test_it_runs_is_captioned_and_saves(tmp_path, capsys):
    trace = tcmviz.run("wave", n=200, predictor="stripes", k=6, by_label=True)
    assert "6-stripe TCM · by label" in caption(trace.experiment)
    tcmviz.save(trace, tmp_path / "stripes.json")
    assert tcmviz.load(tmp_path / "stripes.json") == trace.experiment
    assert main(arguments_of(as_command(trace.experiment, 0.05))) == 0
    assert caption(trace.experiment) in capsys.readouterr().out


def test_it_sweeps():
    experiment = tcmviz.make_experiment("wave", n=200, predictor="stripes")
    assert tcmviz.sweep_k(experiment, k_values=[1, 6, 9], seeds=2).at(delta=0.05).best.name == "k = 6"


def test_runs_that_differ_only_in_what_their_predictor_ignores_are_equal():
    by_way_of_a_vote = tcmviz.make_experiment(tcmviz.make_experiment("moons", k=7), predictor="ratio")
    assert by_way_of_a_vote == tcmviz.make_experiment("moons", predictor="ratio")
