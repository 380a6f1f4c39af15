"""The TCM of Vovk (2004), §3.2: distance to the same label, over distance to another."""

from typing import Annotated, ClassVar

from tcmviz.data.sources import Facts
from tcmviz.predictors.base import MenuEntry, Predictor
from tcmviz.predictors.measure import Measure, MeasureData
from tcmviz.support.limits import MAX_RATIO_NEIGHBOURS
from tcmviz.support.value import Parameter

_K = Parameter(
    "Neighbours, k",
    "The ratio compares the mean distances to the k nearest of the same label and of other labels.",
    low=1,
    high=MAX_RATIO_NEIGHBOURS,
)


class Ratio(Predictor, frozen=True, tag="ratio"):
    """The TCM of §3.2. A score is the distance to the same label, divided by the distance to another."""

    k: Annotated[int, _K] = 1

    menu: ClassVar = (
        MenuEntry(
            "Ratio of nearest distances", "Nearest of the same label over nearest of another (Vovk, §3.2)."
        ),
    )
    k_symbol: ClassVar = "k"
    neighbours_name: ClassVar = "nearest of each label"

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

    def k_at(self, bag_size: int) -> int | None:
        """Return k, or None for the paper's own measure, where k is 1 and is not worth mentioning."""
        return self.k if self.k > 1 else None
