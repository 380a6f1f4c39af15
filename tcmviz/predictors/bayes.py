"""The Bayes TCM: equation (11) of Vovk (2004), or another score, on the true P(y | x)."""

from typing import ClassVar

from tcmviz.data.sources import Facts
from tcmviz.errors import Refusal
from tcmviz.predictors.fixed.models import Model
from tcmviz.predictors.fixed.scores import Probabilistic, Score
from tcmviz.predictors.measure import Measure, MeasureData


class Bayes(Probabilistic, frozen=True, kw_only=True, tag="bayes"):
    score: Score = "paper"

    knows_distribution: ClassVar = True
    menu_title: ClassVar = "Bayes: knows P"
    explanation: ClassVar = "Uses the true P(y | x): the floor for learning."

    @property
    def name(self) -> str:
        return "Bayes TCM" + f", {self.score}" * (self.score != "paper")

    @property
    def name_among_kinds(self) -> str:
        return f"Bayes (knows P), {self.score}"

    def measure(self, data: MeasureData) -> Measure:
        from tcmviz.predictors.fixed.measure import FixedScores

        model = Model("The true P(y | x)", data.posterior)
        return FixedScores(self, lambda training, progress: model)

    def check(self, facts: Facts) -> None:
        if facts.rows is not None:
            raise Refusal("The Bayes predictor needs a known distribution: choose a synthetic source.")
