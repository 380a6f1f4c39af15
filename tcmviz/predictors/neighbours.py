"""The two nearest-neighbour predictors of Vovk (2004): the vote of §3.3 and the ratio of §3.2.

These are only their settings. Their measures are in the packages `line` and `pairs`.
"""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Self

from tcmviz.data.sources import Facts
from tcmviz.errors import Refusal
from tcmviz.predictors.base import MenuEntry, Predictor
from tcmviz.predictors.measure import Measure, MeasureData
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.limits import MAX_INTERLEAVED_FEATURES, MAX_RATIO_NEIGHBOURS
from tcmviz.support.value import Parameter

_FOLD = "Interleaves the features' binary digits to put objects on a line, as the paper's proof does."
# A constant K and a growing one are two ways to write the one field `schedule`, which has its own controls.
_OPTIONS = {
    "k": Parameter("", "A constant K for the vote.", type=int),
    "k_growth": Parameter(
        "", "A K that grows as C·n^A·(ln n)^B (1,0.4).", metavar="C,A[,B]", type=Sequence[float] | Schedule
    ),
    "interleave": Parameter("", f"{_FOLD} It takes 2 to {MAX_INTERLEAVED_FEATURES} features.", type=bool),
}


class Vote(Predictor, frozen=True, tag="universal"):
    """The Nearest Neighbours TCM of §3.3. An example is strange if it loses the vote of its K nearest."""

    schedule: Schedule = Schedule()
    interleaved: bool = False
    """Whether several features are folded on a line. If not, neighbours are found by Euclidean distance."""

    menu: ClassVar = (
        MenuEntry("Vote of the K nearest", "Vovk's TCM (§3.3): the K nearest vote.", {"interleaved": False}),
        MenuEntry("Vote, folded on a line", _FOLD, {"interleaved": True}),
    )
    k_symbol: ClassVar = "K"
    estimates_predictability: ClassVar = True

    @property
    def name(self) -> str:
        return f"K = {self.schedule}"

    @property
    def name_among_kinds(self) -> str:
        return f"{'folded ' if self.interleaved else ''}vote, {self.name}"

    def variants(self, facts: Facts) -> list[Predictor]:
        return [self.with_k(Schedule()), self.with_k(10)]

    def title(self, universal: bool) -> str:
        return f"{'universal' if universal else 'voting'} TCM, {self.name}"

    def space(self, features: int) -> str:
        return "" if features == 1 else "interleaved" if self.interleaved else "Euclidean"

    def measure(self, data: MeasureData) -> Measure:
        if self.compares_all_pairs(data.examples.objects.shape[1]):
            from tcmviz.predictors.pairs.vote import EuclideanVote

            return EuclideanVote(self.schedule)
        from tcmviz.predictors.line.measure import LineVote

        return LineVote(self.schedule, data.interleaving if self.interleaved else None)

    def check(self, facts: Facts) -> None:
        if self.interleaved and not 1 < facts.features <= MAX_INTERLEAVED_FEATURES:
            raise Refusal(
                f"Interleaving takes 2 to {MAX_INTERLEAVED_FEATURES} features, and this source has "
                f"{facts.features:,}: leave --interleave out."
            )

    def for_other_data(self) -> Self:
        return self.but(interleaved=False)

    def why_not_universal(self, features: int) -> tuple[str, str]:
        disproofs = {
            "K does not grow": not self.schedule.grows,
            "calibrating each label costs more": self.by_label,
            "the fold keeps only 52 digits": self.interleaved,
        }
        doubts = {
            "when K grows this fast": not self.schedule.meets_condition_7,
            "with Euclidean neighbours": features > 1,
            "without smoothing": self.deterministic,
        }
        return next(filter(disproofs.get, disproofs), ""), next(filter(doubts.get, doubts), "")

    @property
    def interleaves(self) -> bool:
        return self.interleaved

    def compares_all_pairs(self, features: int) -> bool:
        return features > 1 and not self.interleaved

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        return _OPTIONS

    def with_options(self, options: dict[str, Any]) -> Self:
        if "k" in options and "k_growth" in options:
            raise Refusal("--k and --k-growth exclude each other: keep one.")
        k = Schedule.of(options["k_growth"]) if "k_growth" in options else options.get("k", self.schedule)
        return self.with_k(k).but(interleaved=options.get("interleave", self.interleaved))

    def options(self) -> dict[str, Any]:
        k = {"k": self.k_at(1)} if self.schedule.is_constant else {"k_growth": self.schedule.terms}
        return {"interleave": True} | k if self.interleaved else k

    @property
    def k_schedule(self) -> Schedule:
        return self.schedule

    def k_at(self, bag_size: int) -> int:
        return self.schedule.at(bag_size)

    def with_k(self, k: int | Schedule) -> Self:
        return self.but(schedule=k if isinstance(k, Schedule) else Schedule.constant(k))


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
