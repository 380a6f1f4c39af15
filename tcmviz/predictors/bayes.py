"""The Bayes TCM: equation (11) of Vovk (2004), with the true P(y | x) in place of the vote."""

from dataclasses import dataclass
from typing import ClassVar

from tcmviz.data.sources import Facts
from tcmviz.errors import Refusal
from tcmviz.predictors.base import Predictor
from tcmviz.predictors.measure import Measure, MeasureData
from tcmviz.predictors.vote import VoteBreakdown
from tcmviz.text.wording import score_text


class Bayes(Predictor, frozen=True, tag="bayes"):
    menu_title: ClassVar = "Bayes: knows P"
    explanation: ClassVar = "Uses the true P(y | x): the floor for learning."

    @property
    def name(self) -> str:
        return "Bayes TCM"

    def measure(self, data: MeasureData) -> Measure:
        from tcmviz.predictors.posterior import BayesMeasure

        return BayesMeasure(data.posterior)

    def check(self, facts: Facts) -> None:
        if facts.rows is not None:
            raise Refusal("The Bayes predictor needs a known distribution: choose a synthetic source.")


@dataclass(frozen=True, eq=False)
class BayesBreakdown(VoteBreakdown):
    why_unchanged: ClassVar = "The Bayes measure looks at no neighbours, so each score stands alone."

    def in_words(self, label: int, names: tuple[str, ...], distance: str) -> str:
        winner = int(self.shares.argmax())
        verdict = f"Label {names[label]} {'agrees' if winner == label else 'disagrees'}"
        likeliest = f"By the true P(y | x), {names[winner]} is likeliest here."
        return f"{likeliest} {verdict}, so α = {score_text(self.score)}."
