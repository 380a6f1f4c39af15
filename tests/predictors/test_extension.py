"""A new measure takes one module, such as the top of this one, and one registration."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pytest
from hypothesis import given

import tcmviz
from tcmviz.cli.main import main
from tcmviz.formats.export.recipes import as_command
from tcmviz.predictors.base import Parameter, Predictor
from tcmviz.predictors.measure import NO_EXAMPLES, Bag, Measure, ScoreBreakdown
from tcmviz.predictors.registry import PREDICTORS
from tcmviz.text.captions import caption
from tests.experiments import arguments_of
from tests.predictors import contract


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


@dataclass(frozen=True)
class StripesMeasure(Measure):
    k: int

    def score(self, x, label):
        return -np.cos(np.pi * (self.k * x[..., 0] - label + 0.5))

    def bag(self, examples, members, by_label, progress):
        return StripesBag(self, examples, members, by_label)

    def replay(self, inputs, output, progress, chunk=None):
        data, known = inputs.examples, []
        for trial, taught in enumerate(inputs.taught):
            progress.check()
            bag = self.bag(data, np.array(known, dtype=int), inputs.by_label, progress)
            output.p_values[trial] = bag.row(data.objects[trial], inputs.tau[trial] * inputs.smoothed)
            if taught >= 0:
                output.feedback[trial] = bag.row(data.objects[taught], inputs.tau[taught])[
                    data.labels[taught]
                ]
                known.append(taught)
            if trial + 1 == len(data) or (trial + 1) % (chunk or 100) == 0:
                yield trial + 1


class StripesBag(Bag):
    def __init__(self, measure, examples, members, by_label):
        self.score, self.members, self.count = measure.score, members, examples.label_count
        labels = examples.labels[members]
        self.scores = self.score(examples.objects[members], labels)
        self.rivals = [self.scores[(labels == y) | (not by_label)] for y in range(self.count)]

    def row(self, x, tau):
        scores = [(self.score(x, y), rivals) for y, rivals in enumerate(self.rivals)]
        return [((r > a).sum() + (1 - tau) * ((r == a).sum() + 1)) / (len(r) + 1) for a, r in scores]

    def p_values(self, objects, sigma, tau, progress):
        return np.array([self.row(x, tau) for x in objects])

    def breakdown(self, new_object, sigma, label):
        return ScoreBreakdown(
            self.scores, self.scores, self.score(new_object, label), NO_EXAMPLES, np.empty(0)
        )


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


@given(contract.replay_inputs())
def test_it_passes_the_contract(inputs):
    measure = StripesMeasure(2)
    contract.check_brute_force(
        measure, lambda bag: [measure.score(np.array(x), y) for x, _, y in bag], inputs
    )
    contract.check_chunks(measure, inputs, 5)
    for check in (contract.check_order_invariance, contract.check_nested_regions, contract.check_bag):
        check(measure, inputs)
    contract.check_neighbours(measure, inputs)


def test_runs_that_differ_only_in_what_their_predictor_ignores_are_equal():
    by_way_of_a_vote = tcmviz.make_experiment(tcmviz.make_experiment("moons", k=7), predictor="ratio")
    assert by_way_of_a_vote == tcmviz.make_experiment("moons", predictor="ratio")
