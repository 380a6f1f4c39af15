"""What the best possible predictor does at one δ (Vovk, §4, Figure 4)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tcmviz.support.arrays import Floats
from tcmviz.theory.success import SuccessCurves

_SAME_PREDICTABILITY = 1e-9
_OUTLINE_STEPS = 160


@dataclass(frozen=True)
class BestPredictor:
    """It names the likeliest label, except for the least predictable objects."""

    curves: SuccessCurves
    leaves_empty: bool
    """Whether δ is past δ₀, so that those objects get an empty region and not an uncertain one."""
    share: float
    """Their share: S(δ) or C(δ)."""

    @classmethod
    def at(cls, curves: SuccessCurves, significance: float) -> Self:
        past = significance > curves.critical_significance
        return cls(curves, past, float((curves.complementary if past else curves.success)(significance)))

    @property
    def threshold(self) -> float:
        return self.curves.quantile(self.share)

    @property
    def kind(self) -> str:
        return "empty" if self.leaves_empty else "uncertain"

    @property
    def threshold_mass(self) -> Floats:
        """F just below the threshold, and at it."""
        return self.curves.distribution_function(self.threshold + np.array([-1, 1]) * _SAME_PREDICTABILITY)

    def chance_set_aside(self, predictability: Floats) -> Floats:
        """For each object, the chance that it does not get a single label. Ties are chosen at random."""
        if self.share == 0:
            return np.zeros(predictability.shape)
        below, upto = self.threshold_mass
        at_threshold = np.abs(predictability - self.threshold) <= _SAME_PREDICTABILITY
        return np.where(
            at_threshold, (self.share - below) / (upto - below or 1), predictability < self.threshold
        )

    def significance_for(self, share: float) -> float:
        """The δ at which this share would be set aside in the same way."""
        errors = float(np.interp(share, self.curves.mass, self.curves.tail))
        return errors + share * self.leaves_empty


def outline_of_distribution(curves: SuccessCurves) -> tuple[Floats, Floats]:
    """Points (β, F(β)) along the graph of F, jumps included.

    A classifier's confidence is not a probability, so an estimate takes each group's share of right answers,
    pooling groups until those rise.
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
