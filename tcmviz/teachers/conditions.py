"""Which teachers meet the conditions of Theorem 1 in Ryabko, Vovk and Gammerman (2003)."""

import math

from tcmviz.teachers.lags import FixedLag, GrowingLag, Lag
from tcmviz.teachers.laziness import ByChance, Every, Geometric, Laziness, Power, Root, StopsAfter
from tcmviz.teachers.teacher import OwnTeacher, Teacher


def stops_teaching(teacher: Teacher | OwnTeacher) -> bool:
    """Say whether the teacher reveals only finitely many labels, however long the run."""
    return isinstance(teacher, Teacher) and (
        isinstance(teacher.laziness, StopsAfter) or teacher.laziness == ByChance(0)
    )


def same_uncertainty(teacher: Teacher | OwnTeacher) -> bool:
    """Say whether the labels end up evenly spaced, as the second part of Theorem 1 requires.

    The share of uncertain regions then has the same limit as with the ideal teacher.
    """
    return isinstance(teacher, Teacher) and _evenly_spaced(teacher.lag, _spacing(teacher.laziness))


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


def _spacing(laziness: Laziness) -> int | None:
    """Return the constant gap between the examples that are taught, or None if it varies."""
    match laziness:
        case Every(k=k):
            return k
        case ByChance(probability=1) | Power(exponent=1):
            return 1
    return None


def _evenly_spaced(lag: Lag, spacing: int | None) -> bool:
    if spacing is None:
        return False
    if isinstance(lag, FixedLag):
        return True
    if isinstance(lag, GrowingLag):
        return math.isclose(lag.share * spacing, round(lag.share * spacing), abs_tol=1e-12)
    # With every label taught and a bounded lag, only finitely many trials can go without one.
    return spacing == 1 or lag.longest == 0
