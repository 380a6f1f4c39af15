"""Conformal prediction on the probabilities of a model that was trained on other data."""

from typing import ClassVar

from tcmviz.data.probabilities import HELD_OUT
from tcmviz.data.sources import Facts
from tcmviz.errors import Refusal
from tcmviz.predictors.fixed.models import Model
from tcmviz.predictors.fixed.scores import Probabilistic
from tcmviz.predictors.measure import Measure, MeasureData


class GivenOutputs(Probabilistic, frozen=True, tag="outputs"):
    menu_title: ClassVar = "Your model's probabilities"
    explanation: ClassVar = HELD_OUT

    @property
    def name(self) -> str:
        return f"given probabilities, {self.score}"

    def measure(self, data: MeasureData) -> Measure:
        from tcmviz.predictors.fixed.measure import FixedScores

        model = Model("Your model", lambda probabilities: probabilities)
        return FixedScores(self, lambda training, progress: model)

    def check(self, facts: Facts) -> None:
        if not facts.model_outputs:
            raise Refusal("The outputs predictor needs a model's probabilities: give --model-outputs.")
