"""The adaptive level of Gibbs and Candès (2021), "Adaptive conformal inference under distribution shift".

The p-values stay as they are, and the region of trial t holds the labels whose p-value is above δₜ. The level
starts at δ. Each revealed label moves it by γ·(δ − err), where err is 1 if that example's region missed when
it was issued. So the levels are one pass over a finished run, and δ stays outside the run.

The level is never clipped, and the promise rests on that. Below 0 every region holds every label and cannot
miss, and from 1 on every region is empty and must. So the level can stray past those ends only by the labels
that are on their way, and its distance from δ is γ times the errors in excess.

Importing this module loads the compiler.
"""

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.experiment import USUAL_STEP
from tcmviz.support.arrays import Floats, Ints, read_only
from tcmviz.support.compiled import kernel
from tcmviz.teachers.timetable import Timetable

# While labels are on their way the level steers blind. If they could move it by more than this, it swings.
_MOST_IN_FLIGHT = 0.5


class AdaptiveLevel:
    """The adaptive level of one run, at any δ.

    A label moves the level whenever it is revealed, even if a restart has made the predictor forget it.
    """

    def __init__(self, true_p: Floats, timetable: Timetable, step: float | None = None) -> None:
        self.most_waiting = int(timetable.waiting.max())
        """L, the most labels that are on their way at once."""
        self.step = step or min(USUAL_STEP, _MOST_IN_FLIGHT / max(self.most_waiting, 1))
        """γ. Unless it is given, it is smaller for a teacher who is very late."""
        arrivals = timetable.learned_at[: len(true_p)]
        revealed = np.flatnonzero(arrivals < len(true_p))
        self.revealed = revealed[np.argsort(arrivals[revealed], kind="stable")]
        """The examples whose labels have come, in the order of their coming."""
        self.known: Ints = np.append(0, np.cumsum(np.bincount(arrivals[revealed], minlength=len(true_p))))
        """The number of labels that have come after 0, 1, …, n trials."""
        self._revealed_p = np.ascontiguousarray(true_p[self.revealed])
        self._latest: tuple[float, Floats] | None = None

    def levels(self, delta: float) -> Floats:
        """Return the level after 0, 1, …, n trials. Those of the latest δ are kept, since many panels ask."""
        latest = self._latest
        if latest is None or latest[0] != delta:
            latest = self._latest = delta, self.fresh_levels(delta)
        return latest[1]

    def fresh_levels(self, delta: float) -> Floats:
        """Return `levels` without keeping them, for a caller who goes through many values of δ."""
        levels = np.empty(len(self.known))
        _steer(self._revealed_p, self.revealed, self.known, float(delta), float(self.step), levels)
        return read_only(levels)

    def errors(self, delta: float, trials: ArrayLike) -> Ints:
        """Count the errors among the labels revealed in the first `trials`, which the level has recorded."""
        ends = np.asarray(trials)
        excess = (delta - self.levels(delta)[ends]) / self.step
        return np.asarray(np.rint(delta * self.known[ends] + excess), dtype=np.int64)

    def limits(self) -> tuple[float, float]:
        """Return two values between which the level stays, at any δ and on any data."""
        overshoot = self.step * (self.most_waiting + 1)
        return -overshoot, 1 + overshoot

    def bound(self, delta: float, trials: ArrayLike) -> Floats:
        """Return how far from δ the error rate of the labels revealed in the first `trials` can be."""
        reach = max(delta, 1 - delta) + self.step * (self.most_waiting + 1)
        return np.asarray(reach / (self.step * np.maximum(self.known[np.asarray(trials)], 1)))

    def reassures(self, delta: float, errors: int, trial: int) -> bool:
        """Say whether this many errors in all are within the bound, and that bound is narrower than δ."""
        return abs(errors / trial - delta) <= float(self.bound(delta, trial)) <= min(delta, 1 - delta)

    def promised_range(self, delta: float, trials: int) -> tuple[float, float]:
        """Return the lowest and the highest error rate that `bound` allows."""
        reach = float(self.bound(delta, trials))
        return max(delta - reach, 0), min(delta + reach, 1)


@kernel
def _steer(
    revealed_p: Floats, revealed: Ints, known: Ints, delta: float, step: float, levels: Floats
) -> None:
    """Fill in `levels`. Each is worked out from whole counts, so that no rounding builds up."""
    errors = 0
    levels[0] = delta
    for trials in range(1, len(levels)):
        for place in range(known[trials - 1], known[trials]):
            if revealed_p[place] <= levels[revealed[place]]:
                errors += 1
        levels[trials] = delta + step * (delta * known[trials] - errors)
