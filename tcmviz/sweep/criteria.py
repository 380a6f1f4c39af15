"""The criteria that a run is judged by. Each is a mean over trials, such as the share that are uncertain."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.errors import Refusal
from tcmviz.support.arrays import Bools, Floats
from tcmviz.text.wording import percent
from tcmviz.theory.success import SuccessCurves

AUTOMATIC = "auto"
NEGLIGIBLE_UNCERTAINTY = 0.01


@dataclass(frozen=True)
class Criterion:
    key: str
    title: str
    explanation: str
    is_share: bool = False
    depends_on_delta: bool = True
    more_is_better: bool = False
    bound_name: str = ""
    """The success curve that bounds it, if there is one."""
    ceiling: float = math.inf

    @property
    def position(self) -> int:
        """Its place along the criterion axis of a study's arrays."""
        return MEASURED.index(self)

    @property
    def sign(self) -> int:
        """The factor, 1 or −1, that turns the criterion into a loss, of which less is better."""
        return -1 if self.more_is_better else 1

    def contenders(self, uncertain: Floats) -> Bools:
        """Return which settings may win, given the share uncertain of each.

        All may, except that empty regions count only among the least uncertain settings (Vovk 2004, §1).
        """
        return np.asarray((uncertain <= uncertain.min() + NEGLIGIBLE_UNCERTAINTY) | (self is not EMPTY))

    def written(self, value: float) -> str:
        return percent(value) if self.is_share else f"{value:#.3g}"

    def bound(self, theory: SuccessCurves, delta: ArrayLike) -> Floats:
        """Return S(δ) or C(δ), equation (12) or (13), for a criterion that has a `bound_name`."""
        return (theory.complementary if self.more_is_better else theory.success)(delta)


ERROR = Criterion("error", "error rate", "Regions that miss the true label.", is_share=True, ceiling=1)
UNCERTAIN = Criterion(
    "uncertain",
    "share uncertain",
    "Regions with more than one label. Fewer is better.",
    is_share=True,
    bound_name="S(δ)",
    ceiling=1,
)
EMPTY = Criterion(
    "empty",
    "share empty",
    "Regions with no label. Among the least uncertain values more is better: they are errors that warn.",
    is_share=True,
    more_is_better=True,
    bound_name="C(δ)",
    ceiling=1,
)
SIZE = Criterion("size", "mean region size", "The number of labels in a region. Less is better.")
EXCESS = Criterion("excess", "observed excess", "The number of false labels in a region. Less is better.")
FUZZINESS = Criterion(
    "fuzziness",
    "observed fuzziness",
    "The sum of the false labels' p-values. Less is better, and δ plays no part.",
    depends_on_delta=False,
)
SECOND_P = Criterion(
    "second_p",
    "mean second-largest p-value",
    "One minus the confidence. Less is better, and δ plays no part.",
    depends_on_delta=False,
    ceiling=1,
)

CRITERIA = {each.key: each for each in (UNCERTAIN, EMPTY, SIZE, EXCESS, FUZZINESS, SECOND_P)}
"""The criteria that settings can be ranked by. The error rate is not one, since it is δ for every setting."""
MEASURED = (ERROR, *CRITERIA.values())


def measured(criterion: Criterion | str) -> Criterion:
    """Return the criterion with this name. A `Criterion` is returned as it is."""
    for each in MEASURED:
        if criterion in (each, each.key):
            return each
    raise Refusal(
        f"There is no criterion {criterion!r}: choose from {', '.join(each.key for each in MEASURED)}."
    )


def require_rankable(key: str) -> None:
    if key not in (AUTOMATIC, *CRITERIA):
        raise Refusal(f"The criterion cannot be {key!r}: choose from {', '.join([AUTOMATIC, *CRITERIA])}.")


def criterion_for(key: str, uncertain: Floats) -> Criterion:
    """Return the criterion to rank by, given each setting's share uncertain.

    The automatic one is that share or, once some setting has all but removed it, the share empty.
    """
    if key == AUTOMATIC:
        return EMPTY if uncertain.min() <= NEGLIGIBLE_UNCERTAINTY else UNCERTAIN
    require_rankable(key)
    return CRITERIA[key]
