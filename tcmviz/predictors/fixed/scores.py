"""From probabilities to strangeness."""

from dataclasses import dataclass
from typing import ClassVar, Literal, get_args

import numpy as np

from tcmviz.data.sources import Facts
from tcmviz.predictors.base import Parameter, Predictor
from tcmviz.predictors.measure import Bar, ScoreBreakdown
from tcmviz.support.arrays import Floats
from tcmviz.support.limits import require_choice
from tcmviz.text.wording import score_text

Score = Literal["lac", "aps", "margin", "paper"]

_MEANINGS = (
    (
        "lac",
        "1 − probability",
        "One minus the label's probability. It gives the smallest regions on average.",
    ),
    ("aps", "adaptive", "The probability of all likelier labels, plus a random share σ of its own."),
    ("margin", "margin", "The largest probability of another label, less its own."),
    (
        "paper",
        "the paper's",
        "The largest probability, negated for the likeliest label: Vovk's equation (11).",
    ),
)
SCORE = Parameter(
    "score",
    "Score",
    "How the probabilities become a label's strangeness α.",
    choices=tuple((f"Score: {words} ({name})", name, meaning) for name, words, meaning in _MEANINGS),
)


class Probabilistic(Predictor, frozen=True, kw_only=True):
    """A predictor that scores each example by a model's probabilities."""

    score: Score = "lac"

    parameters: ClassVar[tuple[Parameter, ...]] = (SCORE,)
    has_fixed_scores: ClassVar = True

    def __post_init__(self) -> None:
        require_choice("The score", self.score, Score)

    def variants(self, facts: Facts) -> list[Predictor]:
        """With two labels, margin and the paper's score rank examples just as lac does."""
        return [self.but(score=score) for score in get_args(Score)[: 2 if facts.labels == 2 else None]]

    @property
    def family(self) -> Predictor:
        return self.but(score="lac")


def scores_of(probabilities: Floats, score: Score, sigma: Floats | float) -> Floats:
    """Each label's α. `probabilities` has a row for each object; so has `sigma`, unless it is one number."""
    if score == "lac":
        return 1 - probabilities
    if score == "aps":
        likelier = np.zeros_like(probabilities)
        for other in probabilities.T[..., None]:
            likelier += other * (other > probabilities)
        return likelier + sigma * probabilities
    second, largest = np.partition(probabilities, -2).T[-2:, :, None]
    is_likeliest = np.arange(probabilities.shape[1]) == probabilities.argmax(axis=1)[:, None]
    if score == "margin":
        return np.asarray(np.where(is_likeliest, second, largest) - probabilities)
    return np.asarray(np.where(is_likeliest, -largest, largest))


@dataclass(frozen=True, eq=False)
class ProbabilityBreakdown(ScoreBreakdown):
    probabilities: Floats
    rule: Score
    sigma: float
    model: str
    """Empty before the first fit."""

    basis: ClassVar = "The probabilities"

    def bars(self, label: int) -> list[Bar]:
        shares = self.probabilities.tolist() if self.model else []
        return [Bar(y, share, f"{share:.3f}") for y, share in enumerate(shares)]

    def in_words(self, label: int, names: tuple[str, ...], distance: str) -> str:
        if not self.model:
            return "No model has been fitted yet, so all scores are equal and only τ decides."
        shares, score = self.probabilities, score_text(self.score)
        own, winner = score_text(shares[label]), int(shares.argmax())
        likelier, other = (
            score_text(each)
            for each in (shares[shares > shares[label]].sum(), np.delete(shares, label).max())
        )
        working = {
            "lac": f"α = 1 − {own} = {score}",
            "aps": f"α = likelier labels + σ · own = {likelier} + {self.sigma:.2g} · {own} = {score}",
            "margin": f"α = best other − own = {other} − {own} = {score}",
            "paper": f"{names[winner]} is likeliest, so α = {score}",
        }
        return f"{self.model} gives “{names[label]}” a probability of {own}: {working[self.rule]}."

    def score_range(self, ranked: Floats) -> tuple[float, float]:
        return -0.05 if self.rule in ("lac", "aps") else -1.1, 1.1
