"""The predictability distribution F, the success curves S and C, and δ₀: equations (12) to (14)."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.data.distributions import Distribution
from tcmviz.support.arrays import Floats


@dataclass(frozen=True, eq=False)
class SuccessCurves:
    """Objects ranked from the least predictable to the most, in groups of equal predictability."""

    predictability: Floats
    """Of each group, rising."""
    mass: Floats
    """The share B of objects before each group, and then 1."""
    tail: Floats
    """T(B) at each `mass`: the errors left when the likeliest label is named for all but the first B."""
    exact: bool
    interval: "tuple[SuccessCurves, SuccessCurves] | None" = None
    """For an estimate, optimistic and pessimistic curves. The first has lower S and δ₀, and higher C."""

    @classmethod
    def from_ranking(cls, predictability: Floats, loss: Floats, weights: Floats, exact: bool) -> Self:
        """`loss` is the chance, or for an estimate the fact, that a point's likeliest label is wrong."""
        levels, group = np.unique(predictability, return_inverse=True)
        shares = weights / weights.sum()
        mass = np.append(0.0, np.cumsum(np.bincount(group, shares)))
        tail = np.append(np.cumsum(np.bincount(group, shares * loss)[::-1])[::-1], 0.0)
        return cls(levels, mass / mass[-1], tail, exact)

    @classmethod
    def of(cls, distribution: Distribution) -> Self:
        points, weights = distribution.quadrature()
        predictability = distribution.posterior(points).max(axis=1)
        return cls.from_ranking(predictability, 1 - predictability, weights, exact=True)

    @property
    def critical_significance(self) -> float:
        """δ₀, equation (14): the error rate of always naming the likeliest label."""
        return float(self.tail[0])

    def success(self, significance: ArrayLike) -> Floats:
        """S(δ), equation (12): the least share of uncertain regions."""
        # Where T is flat np.interp takes the last knot, which after reversal is the infimum.
        return np.asarray(np.interp(np.asarray(significance, float), self.tail[::-1], self.mass[::-1]))

    def complementary(self, significance: ArrayLike) -> Floats:
        """C(δ), equation (13): the greatest share of empty regions."""
        errors = np.maximum.accumulate(self.mass + self.tail)
        return np.asarray(np.interp(np.asarray(significance, float), errors, self.mass, left=0.0))

    def distribution_function(self, beta: ArrayLike) -> Floats:
        """F(β): the share of objects whose predictability is at most β."""
        groups = np.searchsorted(self.predictability, np.asarray(beta, float), side="right")
        return np.asarray(self.mass[groups])

    def quantile(self, share: float) -> float:
        """The predictability below which this share of the objects lies."""
        group = int(np.searchsorted(self.mass[1:], share))
        return float(self.predictability[min(group, len(self.predictability) - 1)])
