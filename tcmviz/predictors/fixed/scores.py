"""The four rules that turn a model's probabilities into strangeness scores, and the words for each."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal, Self

import numpy as np

from tcmviz.predictors.breakdowns import Bar, ScoreBreakdown
from tcmviz.support.arrays import Bools, Floats
from tcmviz.text.wording import score_text

Score = Literal["lac", "aps", "margin", "paper"]

# Probabilities in single precision sum to 1 only within about 1e-7, so a score this near 1 is mostly noise.
_TOO_CLOSE_TO_ONE = 1e-6
_SMALLEST_NUMBER = np.finfo(float).smallest_subnormal


def scores_of(probabilities: Floats, score: Score, sigma: Floats | float) -> Floats:
    """Return the score α of each label, for objects with a row of probabilities each.

    Every score is at most 1, and an overconfident model puts many so close to 1 that floating point would
    tie them. Those are given as numbers above 1 instead, which keep their true order.
    """
    scores, short_of_one = _RULES[score](probabilities, sigma)
    if (near_one := short_of_one < _TOO_CLOSE_TO_ONE).any():
        scores[near_one] = 1 - np.log(np.maximum(short_of_one[near_one], _SMALLEST_NUMBER))
    return scores


# Each rule returns α and 1 − α. The second is added up from the small probabilities, and so keeps the digits
# that a subtraction from 1 would lose.


def _lac(probabilities: Floats, sigma: Floats | float) -> tuple[Floats, Floats]:
    """Score a label by 1 less its probability (the least ambiguous set-valued classifier)."""
    return 1 - probabilities, probabilities


def _aps(probabilities: Floats, sigma: Floats | float) -> tuple[Floats, Floats]:
    """Score a label by the sum of the larger probabilities, plus σ times its own (adaptive sets)."""
    order = np.argsort(-probabilities, axis=1)
    falling = np.take_along_axis(probabilities, order, axis=1)
    before, onwards = np.zeros_like(falling), np.cumsum(falling[:, ::-1], axis=1)[:, ::-1]
    np.cumsum(falling[:, :-1], axis=1, out=before[:, 1:])
    # Equally likely labels share the place of the first of them.
    is_first = np.diff(falling, axis=1, prepend=np.inf) < 0
    places = np.empty_like(order)
    np.put_along_axis(places, order, np.maximum.accumulate(is_first * np.arange(order.shape[1]), axis=1), 1)
    likelier, rest = (np.take_along_axis(sums, places, axis=1) for sums in (before, onwards))
    return likelier + sigma * probabilities, rest - probabilities + (1 - sigma) * probabilities


def _likeliest(probabilities: Floats) -> tuple[Bools, Floats, Floats]:
    """Return a mask of each row's likeliest label, that label's probability, and the sum of the others."""
    is_likeliest = np.arange(probabilities.shape[1]) == probabilities.argmax(axis=1)[:, None]
    others = probabilities.sum(axis=1, where=~is_likeliest, keepdims=True)
    return is_likeliest, probabilities[is_likeliest][:, None], others


def _margin(probabilities: Floats, sigma: Floats | float) -> tuple[Floats, Floats]:
    """Score a label by the largest probability of any other label, less its own."""
    is_likeliest, largest, others = _likeliest(probabilities)
    second = np.partition(probabilities, -2)[:, -2:-1]
    return np.where(is_likeliest, second, largest) - probabilities, others + probabilities


def _paper(probabilities: Floats, sigma: Floats | float) -> tuple[Floats, Floats]:
    """Score a label as in Vovk's (11): the largest probability, with a minus sign for the likeliest label."""
    is_likeliest, largest, others = _likeliest(probabilities)
    return np.where(is_likeliest, -largest, largest), np.where(is_likeliest, 1 + largest, others)


_RULES = {"lac": _lac, "aps": _aps, "margin": _margin, "paper": _paper}


@dataclass(frozen=True, eq=False)
class ProbabilityBreakdown(ScoreBreakdown):
    """Explains a score that was made from a model's probabilities."""

    probabilities: Floats
    rule: Score
    sigma: float
    model: str
    """The model's name, which is empty before the first fit."""

    basis: ClassVar = "The probabilities"

    def as_shown(self) -> Self:
        """Show as 1 the scores that `scores_of` moved above 1 to keep their order."""
        scores = np.minimum(self.after, 1)
        return replace(self, before=scores, after=scores, score=min(self.score, 1))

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
