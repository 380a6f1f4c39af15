"""The two kinds of teacher, and which conditions of Ryabko, Vovk and Gammerman's Theorem 1 they meet."""

from collections.abc import Callable
from numbers import Integral
from typing import Self

import numpy as np
from msgspec import Struct

from tcmviz.errors import Refusal
from tcmviz.teachers.lags import FixedLag, Lag
from tcmviz.teachers.laziness import Every, Laziness
from tcmviz.teachers.timetable import NEVER, Timetable


class Teacher(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind", tag="lag-and-laziness"):
    """A lag combined with a laziness. By default it is the ideal teacher, who reveals each label at once."""

    lag: Lag = FixedLag()
    laziness: Laziness = Every()

    def timetable(self, count: int, seed: int) -> Timetable:
        chosen = self.laziness.chosen(count, seed) - 1
        due = chosen + self.lag.delays(count, seed)[chosen]
        # Only one label arrives in a trial. Labels queue in the order they fall due, earlier examples first.
        queue = np.argsort(due, kind="stable")
        place = np.arange(len(queue))
        learned_at = np.full(count, NEVER)
        learned_at[chosen[queue]] = np.maximum.accumulate(due[queue] - place) + place
        return Timetable(learned_at)

    def __str__(self) -> str:
        return ", ".join(filter(None, [str(self.lag), str(self.laziness)])) or "ideal teacher"


class OwnTeacher(
    Struct, frozen=True, forbid_unknown_fields=True, cache_hash=True, tag_field="kind", tag="own"
):
    """A user's learning function, as its values L(1), L(2), …. A value of 0 reveals nothing."""

    values: tuple[int, ...]

    def __post_init__(self) -> None:
        first_use: dict[int, int] = {}
        for trial, example in enumerate(self.values, start=1):
            if not 0 <= example <= trial:
                raise _out_of_range(trial, example)
            if example and first_use.setdefault(example, trial) != trial:
                raise Refusal(
                    f"L({first_use[example]}) and L({trial}) are both {example}: "
                    "a learning function reveals each label at most once."
                )

    @classmethod
    def from_function(cls, learning_function: Callable[[int], int | None], count: int) -> Self:
        """Tabulate a function that gives the example, from 1, revealed at the end of trial n, or None."""
        values = []
        for trial in range(1, count + 1):
            example = learning_function(trial)
            is_example = isinstance(example, Integral) and not isinstance(example, bool) and example >= 1
            if example is not None and not is_example:
                raise _out_of_range(trial, example)
            values.append(int(example or 0))
        return cls(tuple(values))

    def timetable(self, count: int, seed: int) -> Timetable:
        values = np.array(self.values[:count], dtype=np.int64)
        trials = np.flatnonzero(values)
        learned_at = np.full(count, NEVER)
        learned_at[values[trials] - 1] = trials
        return Timetable(learned_at)

    def __str__(self) -> str:
        return "your own learning function"


def _out_of_range(trial: int, example: object) -> Refusal:
    return Refusal(
        f"L({trial}) is {example!r}: a learning function gives None or an example from 1 to {trial}."
    )


IDEAL = Teacher()
