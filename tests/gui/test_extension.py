"""A new predictor takes one module, such as the top of this one, and one line in the registry."""

from typing import Annotated, ClassVar

import numpy as np
import pytest
from PySide6.QtWidgets import QSlider

import tcmviz
from tcmviz.captions import caption
from tcmviz.cli.main import main
from tcmviz.formats.export.recipes import as_command
from tcmviz.formats.lessons.reading import load_lesson
from tcmviz.predictors.base import MenuEntry, Predictor
from tcmviz.predictors.own import OwnMeasure
from tcmviz.predictors.registry import PREDICTORS
from tcmviz.support.progress import Progress
from tcmviz.support.value import Parameter
from tests.experiments import arguments_of
from tests.settling import settle


class Stripes(Predictor, frozen=True, tag="stripes"):
    """Expects the labels in turn along the first feature."""

    width: Annotated[float, Parameter("Stripe width", "How wide each stripe is.", low=0.05, high=1.05)] = 0.5

    menu: ClassVar = (MenuEntry("Stripes", "Expects the labels in turn."),)

    @property
    def name(self):
        return f"stripes {self.width:g} wide"

    def measure(self, data):
        return OwnMeasure(lambda x, labels: -np.cos(np.pi * (x[:, 0] / self.width - labels + 0.5)))


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    monkeypatch.setitem(PREDICTORS, "stripes", Stripes)


def test_its_parameter_is_a_keyword_and_a_flag_and_is_checked_and_saved(tmp_path, capsys):
    trace = tcmviz.run("wave", n=120, width=1 / 6, by_label=True, lag=3)
    assert trace.experiment.predictor == Stripes(1 / 6, by_label=True)
    assert trace.uncertain(0.2).mean() < tcmviz.run(trace, width=0.9).uncertain(0.2).mean()
    tcmviz.save(trace, tmp_path / "stripes.json")
    assert tcmviz.load(tmp_path / "stripes.json") == trace.experiment
    assert "--width 0.1666" in (command := as_command(trace.experiment, 0.05))
    assert main(arguments_of(command)) == 0
    assert caption(trace.experiment) in capsys.readouterr().out
    with pytest.raises(tcmviz.Refusal, match=r"Stripe width.* from 0.05 to 1.05"):
        tcmviz.run(trace, width=2)


def test_its_parameter_is_a_lesson_key(tmp_path):
    path = tmp_path / "lesson.toml"
    path.write_text(
        'format = 2\ntitle = "T"\n[[steps]]\nexperiment = { width = 0.25, n = 50 }\ntext = "Look."'
    )
    (slide,) = load_lesson(path, Progress(), usps_wanted=False).slides
    assert slide.session.experiment.predictor == Stripes(0.25)


def test_its_parameter_is_a_slider(open_window):
    window = open_window(n=40, predictor="stripes")
    (slider,) = (each for each in window.findChildren(QSlider) if "Stripe width" in each.accessibleName())
    assert slider.isVisible()
    slider.setValue(20)
    settle(window.bridge)
    assert window.bench.view.trace.experiment.predictor == Stripes(0.25)


def test_it_is_compared_with_the_others():
    study = tcmviz.sweep_predictors("wave", n=100, width=1 / 6, predictors=["stripes", "ratio"], seeds=2)
    assert study.at(0.05).best.experiment.predictor.kind == "stripes"
