"""Dates for an axis of trials. The trials stay evenly spaced, so a quiet week takes little room."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tcmviz.support.arrays import Floats

Unit = Literal["s", "m", "h", "D", "M", "Y"]

_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_STEPS: dict[Unit, tuple[int, ...]] = {
    "s": (1, 5, 15, 30),
    "m": (1, 5, 15, 30),
    "h": (1, 3, 6, 12),
    "D": (1, 2, 7, 14),
    "M": (1, 2, 3, 6),
    "Y": (1, 2, 5, 10, 50, 1000),
}
_MOST_TICKS = 16
_DAY = 86_400


def _written(seconds: float, unit: Unit) -> str:
    """Write a moment no more finely than this unit, as in 2024, Mar 2024, 5 Mar or 14:30."""
    day, clock = str(np.datetime64(int(seconds), "s")).split("T")
    year, month, day_of_month = day.rsplit("-", 2)
    name = _MONTHS[int(month) - 1]
    texts = {"Y": year, "M": f"{name} {year}", "D": f"{int(day_of_month)} {name}", "s": clock}
    return texts["D"] if unit in "mh" and clock.startswith("00:00") else texts.get(unit, clock[:5])


@dataclass(frozen=True, eq=False)
class Calendar:
    times: Floats
    """The time of each trial, rising, in seconds since 1970."""

    def _time_of(self, trial: float) -> float:
        return float(self.times[min(max(round(trial), 1), len(self.times)) - 1])

    def date_of(self, trial: float) -> str:
        """Write the time of a trial, which is counted from 1, in full."""
        seconds = self._time_of(trial)
        day = f"{_written(seconds, 'D')} {_written(seconds, 'Y')}"
        return f"{day}, {_written(seconds, 's')}" if seconds % _DAY else day

    def title(self, low: float, high: float) -> str:
        """Return the title of an axis over these trials, with the day or the year if they all share one."""
        days, years = (
            {" ".join(_written(self._time_of(end), unit) for unit in units) for end in (low, high)}
            for units in (("D", "Y"), ("Y",))
        )
        if len(days) == 1:
            return f"trials on {days.pop()}"
        return f"trials by date, {'–'.join(sorted(years))}"

    def ticks(
        self, low: float, high: float, fit: Callable[[list[tuple[float, str]]], list[tuple[float, str]]]
    ) -> list[tuple[float, str]]:
        """Mark the first trial of each day, month or other period. `fit` keeps the ticks that have room."""
        ends = [(end, _written(self._time_of(end), "D")) for end in (low, high)]
        # A few ticks may crowd where the log has a gap. If most do, a longer period looks more regular.
        kept = [(fit(ticks), len(ticks)) for ticks in self._candidates(low, high)]
        best, _ = max(kept, key=lambda each: 3 * len(each[0]) - 2 * each[1], default=([], 0))
        return best if len(best) > 1 else fit(ends)

    def _candidates(self, low: float, high: float) -> Iterator[list[tuple[float, str]]]:
        # Within one year, the title names it.
        years = {_written(self._time_of(end), "Y") for end in (low, high)}
        year = f" {years.pop()}" if len(years) == 1 else ""
        for unit, steps in _STEPS.items():
            moments = np.array([self._time_of(low), self._time_of(high)]).astype(np.int64).astype("M8[s]")
            first, last = moments.astype(f"M8[{unit}]").astype(np.int64).tolist()
            for step in (step for step in steps if last - first <= _MOST_TICKS * step):
                starts = np.arange(first + -first % step, last + 1, step).astype(f"M8[{unit}]")
                seconds = starts.astype("M8[s]").astype(np.int64)
                # A period that began before the first trial is not marked, and an empty one has no trial.
                trials = np.unique(np.searchsorted(self.times, seconds[seconds >= self.times[0]])) + 1
                ticks = [(n, _written(self._time_of(n), unit)) for n in trials.tolist() if low <= n <= high]
                yield [(n, text.removesuffix(year)) for n, text in ticks]
