"""The success curves of Vovk (2004), §4, and the best possible predictor, which attains them.

The *predictability* f(x) of an object is the probability of its likeliest label, and F is its distribution.
Suppose that we set aside the share B of objects that are least predictable, and name the likeliest label for
the rest. T(B) is the share of all objects that we then get wrong. Equations (12) to (14) follow from T:
δ₀ = T(0), S(δ) solves T(B) = δ, and C(δ) solves B + T(B) = δ.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.data.distributions import Distribution
from tcmviz.support.arrays import Floats

_SAME_PREDICTABILITY = 1e-9
_OUTLINE_STEPS = 160


@dataclass(frozen=True, eq=False)
class SuccessCurves:
    """The curve T as a broken line. Each *step* of it holds the objects that are equally predictable."""

    predictability: Floats
    """The predictability of each step, in rising order."""
    mass: Floats
    """The share B of objects that come before each step, followed by 1."""
    tail: Floats
    """T(B) for each B in `mass`."""
    exact: bool
    interval: "tuple[SuccessCurves, SuccessCurves] | None" = None
    """An estimate's optimistic and pessimistic ends. The first has lower S and δ₀, and higher C."""

    @classmethod
    def from_ranking(cls, predictability: Floats, loss: Floats, weights: Floats, exact: bool) -> Self:
        """Build the curves from weighted points. `loss` is how often a point's likeliest label is wrong."""
        levels, step = np.unique(predictability, return_inverse=True)
        shares = weights / weights.sum()
        mass = np.append(0.0, np.cumsum(np.bincount(step, shares)))
        tail = np.append(np.cumsum(np.bincount(step, shares * loss)[::-1])[::-1], 0.0)
        return cls(levels, mass / mass[-1], tail, exact)

    @classmethod
    def of(cls, distribution: Distribution) -> Self:
        points, weights = distribution.quadrature()
        predictability = distribution.posterior(points).max(axis=1)
        return cls.from_ranking(predictability, 1 - predictability, weights, exact=True)

    @property
    def critical_delta(self) -> float:
        """δ₀, equation (14): the error rate of always naming the likeliest label."""
        return float(self.tail[0])

    def success(self, delta: ArrayLike) -> Floats:
        """S(δ), equation (12): the least share of uncertain regions."""
        # Where T is flat np.interp takes the last knot, which after reversal is the infimum.
        return np.asarray(np.interp(np.asarray(delta, float), self.tail[::-1], self.mass[::-1]))

    def complementary(self, delta: ArrayLike) -> Floats:
        """C(δ), equation (13): the greatest share of empty regions."""
        errors = np.maximum.accumulate(self.mass + self.tail)
        return np.asarray(np.interp(np.asarray(delta, float), errors, self.mass, left=0.0))

    def distribution_function(self, beta: ArrayLike) -> Floats:
        """F(β): the share of objects whose predictability is at most β."""
        steps = np.searchsorted(self.predictability, np.asarray(beta, float), side="right")
        return np.asarray(self.mass[steps])

    def quantile(self, share: float) -> float:
        """Return the predictability below which this share of the objects lies."""
        step = int(np.searchsorted(self.mass[1:], share))
        return float(self.predictability[min(step, len(self.predictability) - 1)])


@dataclass(frozen=True)
class BestPredictor:
    """The best predictor at one δ (Figure 4). It sets the least predictable objects aside.

    Every other object gets its likeliest label alone.
    """

    curves: SuccessCurves
    leaves_empty: bool
    """Whether δ is past δ₀, so that an object set aside gets an empty region, not an uncertain one."""
    share: float
    """The share of objects that are set aside: S(δ) or C(δ)."""

    @classmethod
    def at(cls, curves: SuccessCurves, delta: float) -> Self:
        past = delta > curves.critical_delta
        return cls(curves, past, float((curves.complementary if past else curves.success)(delta)))

    @property
    def threshold(self) -> float:
        return self.curves.quantile(self.share)

    @property
    def kind(self) -> str:
        return "empty" if self.leaves_empty else "uncertain"

    @property
    def threshold_mass(self) -> Floats:
        """The values of F just below the threshold and at it. They differ if many objects are tied there."""
        return self.curves.distribution_function(self.threshold + np.array([-1, 1]) * _SAME_PREDICTABILITY)

    def chance_set_aside(self, predictability: Floats) -> Floats:
        """Return each object's chance of being set aside. Among tied objects the choice is random."""
        if self.share == 0:
            return np.zeros(predictability.shape)
        below, upto = self.threshold_mass
        at_threshold = np.abs(predictability - self.threshold) <= _SAME_PREDICTABILITY
        return np.where(
            at_threshold, (self.share - below) / (upto - below or 1), predictability < self.threshold
        )

    def delta_for(self, share: float) -> float:
        """Return the δ, on the same side of δ₀, at which this share of the objects would be set aside."""
        errors = float(np.interp(share, self.curves.mass, self.curves.tail))
        return errors + share if self.leaves_empty else errors


def outline_of_distribution(curves: SuccessCurves) -> tuple[Floats, Floats]:
    """Return points (β, F(β)) along the graph of F, jumps included.

    A classifier's confidence is not a probability, so an estimate uses each step's share of right answers as
    β. Neighbouring steps are pooled until those shares rise, which is to take the lower convex hull of T.
    """
    mass = np.linspace(0, 1, _OUTLINE_STEPS + 1)
    if len(curves.mass) <= _OUTLINE_STEPS:
        mass = curves.mass
    elif curves.exact:
        beta = np.array([curves.quantile(share) for share in mass])
        return np.concatenate([[0], beta, [1]]), np.concatenate([[0], mass, [1]])
    mass, tail = _lower_hull(mass, np.interp(mass, curves.mass, curves.tail))
    beta = 1 + np.diff(tail) / np.diff(mass)
    return np.concatenate([[0], np.repeat(beta, 2), [1]]), np.repeat(mass, 2)


def _lower_hull(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    kept: list[int] = []
    for point in np.flatnonzero(np.diff(x, prepend=-1) > 0).tolist():
        while len(kept) > 1:
            first, middle = kept[-2:]
            to_middle, to_point = x[middle] - x[first], x[point] - x[first]
            if (y[middle] - y[first]) * to_point < (y[point] - y[first]) * to_middle:
                break
            kept.pop()
        kept.append(point)
    return x[kept], y[kept]
