"""The sidebar's controls for the teacher, and what is promised for it."""

from functools import partial
from typing import Any, Literal, get_args

import numpy as np
from msgspec.structs import replace

from tcmviz.errors import Refusal
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.controls.bound import Choice, Control, Entry, Note, display_switch, promise_line
from tcmviz.gui.controls.number import NumberControl, NumberScale
from tcmviz.support.value import declared_by
from tcmviz.teachers.habit import Habit
from tcmviz.teachers.laziness import SPARSE
from tcmviz.teachers.looking import BESIDES
from tcmviz.teachers.recorded import RecordedLag
from tcmviz.teachers.teacher import IDEAL, Lag, Laziness, Teacher, how_it_looks
from tcmviz.text.wording import shortened
from tcmviz.theory.promises import TEACHER_ASSUMPTION, calibration, uncertainty
from tcmviz.workbench.bench import Workbench

Part = Literal["lag", "laziness"]


def _teacher(bench: Workbench) -> Teacher:
    return bench.wanted.teacher if isinstance(bench.wanted.teacher, Teacher) else IDEAL


def _change(bench: Workbench, part: Part, habit: Habit, gesture: object = None) -> None:
    bench.change(bench.wanted.but(teacher=replace(_teacher(bench), **{part: habit})), gesture)


def _adjust(bench: Workbench, part: Part, field: str, value: Any, gesture: object = None) -> None:
    _change(bench, part, getattr(_teacher(bench), part).but(**{field: value}), gesture)


def _rarest_label(bench: Workbench) -> str:
    """Return the label that a teacher singles out at first. In practice it is usually a rare one."""
    view = bench.view
    if view is None or view.experiment.source != bench.wanted.source:
        raise Refusal("The labels are not known yet: choose this again once the data has loaded.")
    stream = view.trace.stream
    seen, counts = np.unique(stream.labels, return_counts=True)
    return str(stream.label_names[seen[counts.argmin()]])


class _HabitControl(NumberControl):
    """The control of the lag or the laziness. Its name is a menu of their kinds."""

    def __init__(self, bridge: Bridge, part: Part, kinds: tuple[type[Habit], ...]) -> None:
        choices = {kind.menu_title: partial(self._choose, kind) for kind in kinds}
        super().__init__(bridge, self._reading, self._set, choices)
        self._part = part

    def _choose(self, kind: Any) -> None:
        names_a_label = "label" in kind.__struct_fields__
        _change(self.bench, self._part, kind(_rarest_label(self.bench)) if names_a_label else kind())

    def _slider_field(self) -> str | None:
        """Return the field that the slider sets. The share of other labels has a slider of its own."""
        habit: Habit = getattr(_teacher(self.bench), self._part)
        return next((name for name in declared_by(type(habit)) if name != "besides"), None)

    def _reading(self) -> tuple[NumberScale, float]:
        if not isinstance(self.bench.wanted.teacher, Teacher):
            explanation = "Set by a learning function given from Python."
            return NumberScale(f"{self._part.capitalize()}: your own", explanation, ()), 0
        habit: Habit = getattr(_teacher(self.bench), self._part)
        if field := self._slider_field():
            return NumberScale.of(declared_by(type(habit))[field]), getattr(habit, field)
        return NumberScale(habit.menu_title, habit.explanation or SPARSE, ()), 0

    def _set(self, number: float, gesture: object) -> None:
        if field := self._slider_field():
            _adjust(self.bench, self._part, field, number, gesture)

    def sync(self) -> bool:
        self.offer_kind(RecordedLag.menu_title, self.bench.wanted.source.facts.label_times)
        return super().sync()


def lag_control(bridge: Bridge) -> Control:
    return _HabitControl(bridge, "lag", get_args(Lag))


def laziness_control(bridge: Bridge) -> Control:
    return _HabitControl(bridge, "laziness", get_args(Laziness))


def label_choice(part: Part, bridge: Bridge) -> Control:
    """Make the list of labels for a lag or a laziness that singles one out."""
    bench = bridge.bench
    title = "Late label" if part == "lag" else "Label revealed"

    def read() -> tuple[list[Entry], str] | None:
        if (chosen := getattr(getattr(_teacher(bench), part), "label", None)) is None:
            return None
        names = bench.view.trace.label_names if bench.view else (chosen,)
        return [(f"{title}: {shortened(name, 40)}", name, "") for name in names], chosen

    explanation = "The label that the teacher treats differently from the others."
    return Choice(bridge, title, explanation, read, partial(_adjust, bench, part, "label"))


def besides_control(bridge: Bridge) -> Control:
    bench = bridge.bench

    def read() -> tuple[NumberScale, float] | None:
        share = getattr(_teacher(bench).laziness, "besides", None)
        return None if share is None else (NumberScale.of(BESIDES), share)

    return NumberControl(bridge, read, partial(_adjust, bench, "laziness", "besides"))


def promise_note(bridge: Bridge) -> Control:
    def read() -> list[tuple[str, str]]:
        wanted = bridge.bench.wanted
        if wanted.adapt:
            return [promise_line(calibration(wanted))]
        if wanted.broken_assumption:
            looks = how_it_looks(wanted.teacher)
            bias = [(f"✕ No guarantee: the teacher {looks}", "error")] if looks else []
            return [("– No promise without exchangeability", "muted"), *bias]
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
