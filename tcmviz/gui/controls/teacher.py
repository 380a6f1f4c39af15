"""The sidebar's controls for the teacher, and what is promised for it."""

from collections.abc import Sequence
from functools import partial
from typing import Any, get_args

from msgspec.structs import replace

from tcmviz.gui.bridge import Bridge
from tcmviz.gui.controls.bound import Control, Note, display_switch, promise_line
from tcmviz.gui.controls.number import NumberControl, NumberScale
from tcmviz.support.value import declared_by
from tcmviz.teachers.lags import Habit, Lag
from tcmviz.teachers.laziness import SPARSE, Laziness
from tcmviz.teachers.teacher import IDEAL, Teacher
from tcmviz.theory.promises import TEACHER_ASSUMPTION, calibration, uncertainty


def _control(bridge: Bridge, part: str, kinds: Sequence[type[Habit]]) -> Control:
    """Make the control of the lag or the laziness. Its name is a menu of their kinds."""
    bench = bridge.bench

    def teacher() -> Teacher:
        return bench.wanted.teacher if isinstance(bench.wanted.teacher, Teacher) else IDEAL

    def change(value: Any, gesture: object = None) -> None:
        bench.change(bench.wanted.but(teacher=replace(teacher(), **{part: value})), gesture)

    def read() -> tuple[NumberScale, float]:
        if not isinstance(bench.wanted.teacher, Teacher):
            explanation = "Set by a learning function given from Python."
            return NumberScale(f"{part.capitalize()}: your own", explanation, ()), 0
        present: Habit = getattr(teacher(), part)
        for name, parameter in declared_by(type(present)).items():
            return NumberScale.of(parameter), getattr(present, name)
        return NumberScale(present.menu_title, SPARSE, ()), 0

    def write(number: float, gesture: object) -> None:
        change(type(getattr(teacher(), part))(number), gesture)

    return NumberControl(bridge, read, write, {kind.menu_title: partial(change, kind()) for kind in kinds})


def lag_control(bridge: Bridge) -> Control:
    return _control(bridge, "lag", get_args(Lag))


def laziness_control(bridge: Bridge) -> Control:
    return _control(bridge, "laziness", get_args(Laziness))


def promise_note(bridge: Bridge) -> Control:
    def read() -> list[tuple[str, str]]:
        wanted = bridge.bench.wanted
        if wanted.broken_assumption:
            return [("– No promise without exchangeability", "muted")]
        return [promise_line(calibration(wanted)), promise_line(uncertainty(wanted))]

    explanation = (
        "What Theorem 1 of Ryabko, Vovk and Gammerman (2003) promises as the run grows without end. Its "
        f"conditions are sufficient: outside them nothing is promised, either way. {TEACHER_ASSUMPTION}"
    )
    return Note(bridge, "Theorem 1", explanation, read)


ideal_switch = partial(
    display_switch,
    "ideal_behind",
    "Compare with ideal teacher",
    "Lay the ideal teacher's curves, on the same examples and random numbers, behind the present ones.",
)
