"""The TCM of Vovk (2004), §3.2: distance to the same label, over distance to another."""

from typing import ClassVar

from tcmviz.data.sources import Facts
from tcmviz.predictors.base import Parameter, Predictor
from tcmviz.predictors.measure import Measure, MeasureData
from tcmviz.support.limits import MAX_RATIO_NEIGHBOURS, require_whole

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
