"""The scores behind one p-value, with the bars and the words that explain the new object's score."""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import counted, root_text, round_up, score_text


class Bar(NamedTuple):
    label: int
    length: float
    """From 0 to 1."""
    text: str
    title: str = ""
    """If it is not the label's name."""


@dataclass(frozen=True, eq=False)
class ScoreBreakdown:
    """The scores behind one p-value: one new object with one candidate label, against one bag.

    A measure's own subclass draws and words how the new score came about.
    """

    before: Floats
    """Each member's score without the new example (for a vote, with the K of the enlarged bag)."""
    after: Floats
    """Each member's score with it. Comparing these with `score` gives the p-value's counts exactly."""
    score: float
    neighbours: Ints
    """The examples that the new score rests on, if any, nearest first."""
    distances: Floats
    """From the new object to each of `neighbours`."""

    basis: ClassVar[str] = "Your measure"
    """What the score is made from, which its bars show."""
    why_unchanged: ClassVar[str] = "With the new example in the bag, every other score is as it was."

    def as_shown(self) -> Self:
        """Return the scores as a person would write them, where they are ranked in some other form."""
        return self

    def bars(self, label: int) -> list[Bar]:
        return []

    def fraction(self) -> str:
        """The score as it is worked out on paper."""
        return ""

    def in_words(self, label: int, names: tuple[str, ...], distance: str) -> str:
        """`distance` is what to call one, such as "standardised distance"."""
        return f"With label {names[label]}, the measure gives the new object α = {score_text(self.score)}."

    def score_range(self, ranked: Floats) -> tuple[float, float]:
        """For the axis on which these scores are drawn."""
        finite = np.append(ranked[np.isfinite(ranked)], 0)
        return float(finite.min()), float(1.1 * finite.max())


@dataclass(frozen=True, eq=False)
class VoteBreakdown(ScoreBreakdown):
    shares: Floats
    """Equation (8), for each label."""

    basis: ClassVar = "The vote"

    def bars(self, label: int) -> list[Bar]:
        voters = len(self.neighbours)
        return [
            Bar(y, share, counted(round(share * voters), "vote") if voters else f"{share:.3f}")
            for y, share in enumerate(self.shares.tolist())
        ]

    def fraction(self) -> str:
        voters = len(self.neighbours) or len(self.shares)
        return f"{'−' if self.score < 0 else '+'}{round(abs(self.score) * voters):,} / {voters:,}"

    def in_words(self, label: int, names: tuple[str, ...], distance: str) -> str:
        winner, voters, score = int(np.argmax(self.shares)), len(self.neighbours), score_text(self.score)
        sign, outcome = ("−", "agrees") if winner == label else ("+", "disagrees")
        best, verdict = names[winner], f"Label {names[label]} {outcome}"
        if not voters:
            tie = f"Too few labels are known for a vote, so all tie and the first, {best}, is taken."
            return f"{tie} {verdict}: α = {score}."
        vote = f"{best} wins the vote of its {counted(voters, 'neighbour')}."
        if (self.shares == self.shares[winner]).sum() > 1:
            vote = f"The vote of its {voters:,} neighbours is tied, and goes to the first label, {best}."
        return f"{vote} {verdict}, so α = {sign}{round(self.shares[winner] * voters):,}/{voters:,} = {score}."

    def score_range(self, ranked: Floats) -> tuple[float, float]:
        return -1.1, 1.1


@dataclass(frozen=True, eq=False)
class RatioBreakdown(ScoreBreakdown):
    same: float
    other: float
    other_label: int
    """That of the nearest example of another label."""
    k: int

    basis: ClassVar = "The nearest distances"

    def bars(self, label: int) -> list[Bar]:
        longest = max((each for each in (self.same, self.other) if each < math.inf), default=0) or 1
        return [
            Bar(y, min(mean / longest, 1), score_text(mean) if mean < math.inf else "∞: none known", title)
            for y, mean, title in ((label, self.same, ""), (self.other_label, self.other, "another"))
        ]

    def fraction(self) -> str:
        return f"{root_text(self.same)} / {root_text(self.other)}"

    def in_words(self, label: int, names: tuple[str, ...], distance: str) -> str:
        nearest = f"The {distance} to the" if self.k == 1 else f"The mean {distance} to the {self.k}"
        return (
            f"{nearest} nearest labelled {names[label]}, over that to another label: "
            f"α = {score_text(self.same)} / {score_text(self.other)} = {score_text(self.score)}."
        )

    def score_range(self, ranked: Floats) -> tuple[float, float]:
        usual = (each for each in (self.score, ranked[len(ranked) // 50], 1) if each < math.inf)
        return 0, round_up(1.15 * max(usual))
