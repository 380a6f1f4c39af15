"""What Theorem 1 of the teachers paper promises for a teacher."""

import math
from dataclasses import dataclass

from tcmviz.teachers.lags import FixedLag, GrowingLag, Lag
from tcmviz.teachers.laziness import ByChance, Every, Geometric, Laziness, Power, Root, StopsAfter
from tcmviz.teachers.teacher import OwnTeacher, Teacher


@dataclass(frozen=True)
class Promise:
    calibrated: bool
    """The first part: condition (1) holds, so the long-run error rate is δ."""
    same_uncertainty: bool
    """The second part: feedback ends up evenly spaced, so long-run uncertainty is the ideal teacher's."""
    calibration: str
    uncertainty: str


def promise(teacher: Teacher | OwnTeacher) -> Promise:
    if isinstance(teacher, OwnTeacher):
        unknown = "No promise on calibration: a finite run cannot show that condition (1) holds"
        return Promise(False, False, unknown, "No promise on uncertainty")
    if reason := _too_lazy(teacher.laziness):
        return Promise(False, False, f"No promise on calibration: {reason}", "No promise on uncertainty")
    calibration = "Long-run error rate is δ"
    if _evenly_spaced(teacher.lag, _spacing(teacher.laziness)):
        return Promise(True, True, calibration, "Long-run uncertainty as if ideal")
    return Promise(True, False, calibration, "No promise on uncertainty: labels are unevenly spaced")


def _too_lazy(laziness: Laziness) -> str:
    match laziness:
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
    """The constant gap between the examples taught, if there is one."""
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
