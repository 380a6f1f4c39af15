"""The two kinds of teacher, and which conditions of Ryabko, Vovk and Gammerman's Theorem 1 they meet."""

import math
from collections.abc import Callable
from numbers import Integral
from typing import Self

import numpy as np
from msgspec import Struct

from tcmviz.errors import Refusal
from tcmviz.teachers.habit import RunFacts
from tcmviz.teachers.lags import FixedLag, GrowingLag, RandomLag
from tcmviz.teachers.laziness import ByChance, Every, Geometric, Power, Root, RootOverLog, StopsAfter
from tcmviz.teachers.looking import AskByRegion, AskErrors, AskLabel, AskUncertain, LabelLag
from tcmviz.teachers.recorded import RecordedLag
from tcmviz.teachers.timetable import NEVER, Timetable

Lag = FixedLag | GrowingLag | RandomLag | LabelLag | RecordedLag
Laziness = (
    Every
    | ByChance
    | Power
    | RootOverLog
    | Root
    | Geometric
    | StopsAfter
    | AskUncertain
    | AskErrors
    | AskLabel
)


class Teacher(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind", tag="lag-and-laziness"):
    """A lag combined with a laziness. By default it is the ideal teacher, who reveals each label at once."""

    lag: Lag = FixedLag()
    laziness: Laziness = Every()

    def timetable(self, run: RunFacts) -> Timetable:
        """Return when each label arrives. A laziness that looks at regions then withholds some of them."""
        chosen = self.laziness.chosen(run) - 1
        due = np.minimum(chosen + self.lag.delays(run)[chosen], NEVER)
        learned_at = np.full(run.count, NEVER)
        if isinstance(self.lag, LabelLag | RecordedLag):
            learned_at[chosen] = due
        else:
            # The paper allows one label a trial. Labels queue as they fall due, earlier examples first.
            queue, place = np.argsort(due, kind="stable"), np.arange(len(due))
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

    def timetable(self, run: RunFacts) -> Timetable:
        values = np.array(self.values[: run.count], dtype=np.int64)
        trials = np.flatnonzero(values)
        learned_at = np.full(run.count, NEVER)
        learned_at[values[trials] - 1] = trials
        return Timetable(learned_at)

    def __str__(self) -> str:
        return "your own learning function"


def _out_of_range(trial: int, example: object) -> Refusal:
    return Refusal(
        f"L({trial}) is {example!r}: a learning function gives None or an example from 1 to {trial}."
    )


IDEAL = Teacher()


def how_it_looks(teacher: Teacher | OwnTeacher) -> str:
    """Say how a teacher is set to look at the data, in words that follow "the teacher", or return ""."""
    habits = (teacher.laziness, teacher.lag) if isinstance(teacher, Teacher) else ()
    return ", and ".join(habit.bias for habit in habits if habit.bias)


def looks_at_regions(teacher: Teacher | OwnTeacher) -> bool:
    """Say whether the teacher's timetable depends on the predictions, so that only a run can give it."""
    return isinstance(teacher, Teacher) and isinstance(teacher.laziness, AskByRegion)


def looks_only_at_labels(teacher: Teacher | OwnTeacher) -> bool:
    """Say whether the teacher looks at nothing but the label, which calibrating by label makes harmless."""
    return bool(how_it_looks(teacher)) and not looks_at_regions(teacher) and not is_recorded(teacher)


def is_recorded(teacher: Teacher | OwnTeacher) -> bool:
    return isinstance(teacher, Teacher) and isinstance(teacher.lag, RecordedLag)


def without_named_labels(teacher: Teacher) -> Teacher:
    """Return the teacher without any habit that singles out a label, for data whose labels are others."""
    return Teacher(
        IDEAL.lag if isinstance(teacher.lag, LabelLag) else teacher.lag,
        IDEAL.laziness if isinstance(teacher.laziness, AskLabel) else teacher.laziness,
    )


def blinded(teacher: Teacher | OwnTeacher) -> Teacher | OwnTeacher:
    """Return the teacher without any habit that is set to look at the data."""
    if isinstance(teacher, OwnTeacher):
        return teacher
    lag, laziness = teacher.lag, teacher.laziness
    return Teacher(IDEAL.lag if lag.bias else lag, IDEAL.laziness if laziness.bias else laziness)


def stops_teaching(teacher: Teacher | OwnTeacher) -> bool:
    """Say whether the teacher reveals only finitely many labels, however long the run."""
    return isinstance(teacher, Teacher) and (
        isinstance(teacher.laziness, StopsAfter) or teacher.laziness == ByChance(0)
    )


def reveals_all_soon(teacher: Teacher | OwnTeacher) -> bool:
    """Say whether every label comes, within a lag that does not grow however long the run."""
    is_bounded = isinstance(teacher, Teacher) and isinstance(teacher.lag, FixedLag | RandomLag | LabelLag)
    return is_bounded and spacing_of(teacher) == 1


def same_uncertainty(teacher: Teacher | OwnTeacher) -> bool:
    """Say whether the labels end up evenly spaced, as the second part of Theorem 1 requires.

    The share of uncertain regions then has the same limit as with the ideal teacher.
    """
    return isinstance(teacher, Teacher) and _evenly_spaced(teacher.lag, spacing_of(teacher))


def too_lazy(teacher: Teacher | OwnTeacher) -> str:
    """Return why the first part of Theorem 1, on calibration, does not cover this teacher, or else ""."""
    if isinstance(teacher, OwnTeacher):
        return "your teacher may look at the data, or break condition (1)"
    match teacher.laziness:
        case StopsAfter():
            return "the labels stop, and a run can stray far from δ"
        case ByChance(probability=0):
            return "no label is ever revealed"
        case Geometric():
            return "condition (1) fails, and a run can stray far from δ"
        case Root():
            return "condition (1) just fails"
    return ""


def spacing_of(teacher: Teacher | OwnTeacher) -> int | None:
    """Return the constant gap between the examples that are taught, or None if it may vary."""
    if isinstance(teacher, OwnTeacher):
        return None
    match teacher.laziness:
        case Every(k=k):
            return k
        case ByChance(probability=1) | Power(exponent=1) | AskByRegion(besides=1) | AskLabel(besides=1):
            return 1
    return None


def _evenly_spaced(lag: Lag, spacing: int | None) -> bool:
    if spacing is None:
        return False
    if isinstance(lag, FixedLag | LabelLag):
        return not lag.bias
    if isinstance(lag, RecordedLag):
        return False
    if isinstance(lag, GrowingLag):
        return math.isclose(lag.share * spacing, round(lag.share * spacing), abs_tol=1e-12)
    # With every label taught and a bounded lag, only finitely many trials can go without one.
    return spacing == 1 or lag.longest == 0
