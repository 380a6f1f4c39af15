"""The TCM of Vovk (2004), §3.2: distance to the same label, over distance to another."""

import math
from dataclasses import dataclass
from typing import ClassVar

from tcmviz.data.sources import Facts
from tcmviz.predictors.base import Parameter, Predictor
from tcmviz.predictors.measure import Bar, Measure, MeasureData, ScoreBreakdown
from tcmviz.support.arrays import Floats
from tcmviz.support.limits import MAX_RATIO_NEIGHBOURS, require_whole
from tcmviz.text.wording import root_text, round_up, score_text

_ABOUT_K = "The ratio compares the mean distances to the k nearest of the same label and of other labels."


class Ratio(Predictor, frozen=True, tag="ratio"):
    k: int = 1

    menu_title: ClassVar = "Ratio of nearest distances"
    explanation: ClassVar = "Nearest of the same label over nearest of another (Vovk, §3.2)."
    parameters: ClassVar = (Parameter("k", "Neighbours, k", _ABOUT_K, MAX_RATIO_NEIGHBOURS),)
    k_symbol: ClassVar = "k"
    neighbours_name: ClassVar = "nearest of each label"

    def __post_init__(self) -> None:
        require_whole("The ratio predictor's k", self.k, 1, MAX_RATIO_NEIGHBOURS)

    @property
    def name(self) -> str:
        return f"{self.k}-NN ratio TCM"

    @property
    def name_among_kinds(self) -> str:
        return f"ratio, k = {self.k}"

    def variants(self, facts: Facts) -> list[Predictor]:
        return [self.with_k(k) for k in (1, 5)]

    def measure(self, data: MeasureData) -> Measure:
        from tcmviz.predictors.pairs.ratio import RatioMeasure

        return RatioMeasure(self.k)

    def compares_all_pairs(self, features: int) -> bool:
        return True

    def seconds_a_trial(self, features: int, known: int) -> float:
        return 6e-7 + 3e-6 * self.k

    def k_at(self, bag_size: int) -> int | None:
        """The paper's measure, with k = 1, has no such number."""
        return self.k if self.k > 1 else None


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
