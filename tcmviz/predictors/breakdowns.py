"""The scores behind one p-value, with the bars and the words that explain the new object's score.

A measure's `Bag` returns a `ScoreBreakdown`, and the window shows it without knowing which measure made it.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import counted, root_text, round_up, score_text


class Bar(NamedTuple):
    """One bar of the chart that shows what a score was made from. It has the colour of its label."""

    label: int
    length: float
    """The length of the bar, from 0 to 1."""
    text: str
    title: str = ""
    """What to call the bar. If this is empty, it is called by its label's name."""


@dataclass(frozen=True, eq=False)
class ScoreBreakdown:
    """The scores behind one p-value: one new object with one candidate label, against one bag.

    A measure can subclass this to draw and to describe how the new object's score came about.
    """

    before: Floats
    """Each member's score without the new example. A vote uses the K of the enlarged bag here too."""
    after: Floats
    """Each member's score with the new example. Comparing these with `score` gives the p-value's counts."""
    score: float
    neighbours: Ints
    """The examples that the new score rests on, if any, nearest first."""
    distances: Floats
    """The distance from the new object to each of `neighbours`."""

    basis: ClassVar[str] = "Your measure"
    """The title of the bars, which says what the score is made from."""
    why_unchanged: ClassVar[str] = "With the new example in the bag, every other score is as it was."
    """What to tell the user if the new example changes no other score."""

    def as_shown(self) -> Self:
        """Return the breakdown with the scores to display, which may differ from the numbers ranked."""
        return self

    def bars(self, label: int) -> list[Bar]:
        """Return the bars that show what the score of this candidate label was made from."""
        return []

    def fraction(self) -> str:
        """Return the score as the fraction that one would write on paper, or "" if it is not one."""
        return ""

    def in_words(self, label: int, names: tuple[str, ...], distance: str) -> str:
        """Explain the score in a sentence. `distance` is the term to use, such as "standardised distance"."""
        return f"With label {names[label]}, the measure gives the new object α = {score_text(self.score)}."

    def score_range(self, ranked: Floats) -> tuple[float, float]:
        """Return the ends of the axis on which to draw the `ranked` scores, which come strangest first."""
        finite = np.append(ranked[np.isfinite(ranked)], 0)
        return float(finite.min()), float(1.1 * finite.max())


@dataclass(frozen=True, eq=False)
class VoteBreakdown(ScoreBreakdown):
    """Explains a score that comes from the vote of the K nearest neighbours."""

    shares: Floats
    """Each label's share of the vote, which is equation (8)."""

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
    """Explains a score that is the ratio of two distances."""

    same: float
    """The mean distance to the k nearest examples of the candidate label."""
    other: float
    """The mean distance to the k nearest examples of other labels."""
    other_label: int
    """The label of the nearest example that does not have the candidate label."""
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
