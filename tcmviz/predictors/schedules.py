"""`Schedule`, which says how the number of neighbours K_n grows with the bag size n."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from reprlib import repr as brief
from typing import Self, cast

import numpy as np

from tcmviz.errors import Refusal
from tcmviz.support.arrays import Ints
from tcmviz.support.limits import MAX_ROWS, require_between, require_whole
from tcmviz.support.value import Value

# 32^0.4 is exactly 4, but comes out a little higher. This factor keeps the ceiling from making it 5.
_ROUNDING_SLACK = 1 - 1e-12
_LARGEST_K = 2**40
# One factor of a typed formula: a number, n or ln n, perhaps under a root or raised to a power.
_FACTOR = re.compile(
    r"(?P<sign>[*·/]?)(?P<root>√|sqrt)?(?P<open>\()?(?P<base>n|(?:ln|log)(?:n|\(n\))|\d*\.?\d+(?:e[+-]\d+)?)"
    r"(?(open)\))(?:\^(?P<power>-?\d*\.?\d+(?:e-\d+)?))?(?=[*·/(√snl]|$)"
)
_AMBIGUOUS = re.compile(r"^[*·/]|(ln|log)n\^|\^[-\d.]+/[\d.]")
"""Formulas that are refused as unclear: ln n^2 could square n or its logarithm, and n^1/2 could be √n."""


class Schedule(Value, frozen=True):
    """The number of neighbours for a bag of n examples: K_n = ⌈scale · n^power · (ln n)^log_power⌉.

    K is at least 1 and never decreases, even where the formula would. The bag size n includes the new object.

    Parameters
    ----------
    scale
        The constant factor, from 0.001 to 2,000,000.
    power
        The exponent of n, from 0 to 1.
    log_power
        The exponent of ln n, from −3 to 3.

    Examples
    --------
    >>> Schedule(1, 0.4).at(1000)
    16
    >>> Schedule.constant(5).at(1000)
    5
    >>> Schedule.parse("sqrt(n)/ln(n)").meets_condition_7
    True

    References
    ----------
    V. Vovk (2004). A universal well-calibrated algorithm for on-line classification. Journal of Machine
    Learning Research 5, §3.3. The TCM is universal if K_n meets condition (7) there.
    """

    scale: float = 1.0
    power: float = 0.4
    log_power: float = 0.0

    def __post_init__(self) -> None:
        require_between("The scale c of K", self.scale, 0.001, MAX_ROWS)
        require_between("The exponent a of K", self.power, 0, 1)
        require_between("The exponent b of K", self.log_power, -3, 3)

    @classmethod
    def constant(cls, k: int) -> Self:
        """Return the schedule that has this K at every bag size."""
        require_whole("K", k, 1, MAX_ROWS)
        return cls(float(k), 0.0, 0.0)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a formula as `str` writes it or as people type it, such as 30, 2*n^0.3 or sqrt(n)/ln(n)."""
        formula = "".join(text.lower().split()).replace("**", "^").replace("−", "-")
        factors = list(_FACTOR.finditer(formula))
        if "".join(each[0] for each in factors) != formula or not factors or _AMBIGUOUS.search(formula):
            raise Refusal(f"K cannot be {brief(text)}: give a formula such as 30, 2*n^0.3 or sqrt(n)/ln(n).")
        scale, powers = 1.0, {"n": 0.0, "l": 0.0}
        for each in factors:
            power = (
                float(each["power"] or 1) * (0.5 if each["root"] else 1) * (-1 if each["sign"] == "/" else 1)
            )
            if each["base"][0] in powers:
                powers[each["base"][0]] += power
            else:
                with np.errstate(all="ignore"):  # An infinite scale is refused like any other.
                    scale *= float(np.float64(each["base"]) ** power)
        if not any(powers.values()):
            return cls.constant(int(scale) if scale.is_integer() else cast(int, scale))
        return cls(scale, *powers.values())

    @classmethod
    def of(cls, terms: Self | str | Sequence[float]) -> Self:
        """Return the schedule for a formula, for two or three `terms`, or for a schedule itself."""
        if isinstance(terms, Schedule):
            return terms
        if isinstance(terms, str):
            return cls.parse(terms)
        if len(terms) not in (2, 3):
            raise Refusal("--k-growth takes C,A or C,A,B for K = C·n^A·(ln n)^B, such as 1,0.4.")
        return cls(*map(float, terms))

    @property
    def terms(self) -> tuple[float, ...]:
        """The scale and the power, and the power of the logarithm unless it is 0."""
        return (self.scale, self.power, self.log_power)[: 3 if self.log_power else 2]

    @property
    def is_constant(self) -> bool:
        return self.power == 0 and self.log_power == 0

    def _formula(self, bag_size: int) -> int:
        if bag_size < 2 and not self.is_constant and self.log_power != 0:
            return 1  # ln 1 is 0.
        size = max(bag_size, 1)
        value = self.scale * size**self.power * math.log(size) ** self.log_power
        return min(max(math.ceil(value * _ROUNDING_SLACK), 1), _LARGEST_K)

    def at(self, bag_size: int) -> int:
        """Return K for a bag of this size, which includes the new object."""
        # With b < 0 the formula falls before it rises, so its running maximum lies at one end.
        return max(self._formula(bag_size), self._formula(min(bag_size, 2)))

    def next_epoch(self, bag_size: int, horizon: int = 2**62) -> int:
        """Return the first bag size above this one with a larger K, or `horizon` + 1 if that is sooner."""
        k = self.at(bag_size)
        if self.at(horizon) <= k:
            return horizon + 1
        same, larger = bag_size, bag_size + 1
        while self.at(larger) == k:
            same, larger = larger, larger + 2 * (larger - same)
        while larger - same > 1:
            middle = (same + larger) // 2
            same, larger = (middle, larger) if self.at(middle) == k else (same, middle)
        return larger

    def epochs(self, largest_bag: int) -> tuple[Ints, Ints]:
        """Return the bag sizes at which K takes a new value, up to `largest_bag`, and those values of K."""
        starts, ks = _epochs(self, largest_bag)
        return starts.copy(), ks.copy()

    def table(self, largest_bag: int) -> Ints:
        """Return K for each bag size from 0 to `largest_bag`. Size 0 gets the K of size 1."""
        starts, ks = self.epochs(largest_bag)
        starts[0] = 0
        return np.repeat(ks, np.diff(starts, append=largest_bag + 1))

    @property
    def grows(self) -> bool:
        return self.power > 0 or self.log_power > 0

    @property
    def meets_condition_7(self) -> bool:
        """Whether K_n → ∞ and K_n = o(√(n / ln n)), which is Vovk's condition (7) for a universal TCM."""
        return self.grows and (self.power < 0.5 or (self.power == 0.5 and self.log_power < -0.5))

    @property
    def is_logarithmic_time(self) -> bool:
        """Whether K_n → ∞ and K_n = O(√ln n), so that a trial takes O(log n) time by Proposition 3."""
        return self.power == 0 and 0 < self.log_power <= 0.5

    def __str__(self) -> str:
        if self.is_constant:
            return str(self.at(1))
        factors = [
            f"{self.scale:g}" if self.scale != 1 else "",
            f"n^{self.power:g}" if self.power else "",
            f"(ln n)^{self.log_power:g}" if self.log_power else "",
        ]
        return "·".join(filter(None, factors))


@lru_cache(maxsize=64)
def _epochs(schedule: Schedule, largest_bag: int) -> tuple[Ints, Ints]:
    """Find the epochs.

    They are cached, since the search holds the GIL and every seed of a sweep repeats it.
    """
    starts = [1]
    while (start := schedule.next_epoch(starts[-1], largest_bag)) <= largest_bag:
        starts.append(start)
    return np.array(starts, dtype=np.int64), np.array([schedule.at(n) for n in starts], dtype=np.int64)


PRESETS = {
    "n^0.4, the default": Schedule(),
    "n^0.25, slower": Schedule(1.0, 0.25),
    "√n / ln n, near the limit": Schedule(1.0, 0.5, -1.0),
    "√ln n, Proposition 3": Schedule(1.0, 0.0, 0.5),
    "n^0.7, too fast": Schedule(1.0, 0.7),
}
