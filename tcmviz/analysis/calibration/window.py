"""The error rate over the latest trials, and its pointwise 95% band under the teacher in force."""

import numpy as np

from tcmviz.analysis.band import NORMAL_QUANTILE, BandTable
from tcmviz.analysis.counts import RunningCount
from tcmviz.support.arrays import Floats, Ints
from tcmviz.teachers.timetable import Timetable

_WIDTHS = [step * 10**power for power in range(1, 6) for step in (1, 2, 5)]
_RARITIES = np.geomspace(1e-4, 0.5, 6)
_KNOTS = 40


def window_width(length: int) -> int:
    """A round number, at most a tenth of any run but the shortest."""
    return max((width for width in _WIDTHS if 10 * width <= length), default=min(_WIDTHS[0], length))


def window_rates(errors: RunningCount, ends: Ints, width: int) -> Floats:
    """Over the `width` trials up to each end, or over all of them where there are fewer."""
    starts = np.maximum(ends - width, 0)
    return np.asarray((errors.upto(ends) - errors.upto(starts)) / (ends - starts))


def window_inflation(timetable: Timetable, rarities: Floats, start: int, stop: int) -> Floats:
    """`band.variance_inflation` for the trials from `start` to `stop` alone, at each min(δ, 1 − δ)."""
    known = timetable.bag_sizes[start:stop]
    sharing = np.append(0, np.cumsum(1 / (known + 2)))
    last = np.minimum(timetable.shares_bag_until[start:stop], stop - 1) - start
    shared = sharing[last + 1] - sharing[1:]
    covariances = [(shared * known / (1 / rarity + known)).sum() for rarity in rarities]
    return np.asarray(1 + 2 * np.array(covariances) / (stop - start))


class WindowBand:
    """Worked out once for a few windows and levels, and interpolated between them."""

    def __init__(self, timetable: Timetable, band: BandTable) -> None:
        self.width, self._band = window_width(len(timetable)), band
        ends = np.geomspace(self.width, len(timetable), 1 if band.exact else _KNOTS)
        self._ends = np.unique(ends.round().astype(np.int64))
        inflations = [window_inflation(timetable, _RARITIES, end - self.width, end) for end in self._ends]
        self._log_excess = np.log(np.array(inflations) - 1 + 1e-12)

    def limits(self, significance: float, ends: Ints) -> tuple[Floats, Floats]:
        """The lowest and highest rates inside the band, for the windows that end at these trials."""
        sizes = np.minimum(ends, self.width)
        counts = np.array(self._band.limits(significance, sizes))
        if not self._band.exact:
            variance = sizes * significance * (1 - significance) * self._inflation(significance, ends)
            later = sizes * significance + np.outer([-1, 1], NORMAL_QUANTILE * np.sqrt(variance))
            counts = np.where(ends > self.width, np.clip(later.round(), 0, sizes), counts)
        low, high = counts / sizes
        return low, high

    def _inflation(self, significance: float, ends: Ints) -> Floats:
        rarity = np.log(min(significance, 1 - significance))
        at_knots = [np.interp(rarity, np.log(_RARITIES), excess) for excess in self._log_excess]
        return np.asarray(1 + np.interp(ends, self._ends, np.exp(at_knots)))
