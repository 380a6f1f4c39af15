"""The sidebar's controls for the teacher, and what is promised for it."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from msgspec.structs import astuple, replace

from tcmviz.gui.bridge import Bridge
from tcmviz.gui.controls.bound import Control, Note, display_switch, promise_line
from tcmviz.gui.controls.number import NumberControl, NumberScale, even_stops, round_stops
from tcmviz.teachers.lags import FixedLag, GrowingLag, RandomLag
from tcmviz.teachers.laziness import ByChance, Every, Geometric, Power, Root, RootOverLog, StopsAfter
from tcmviz.teachers.teacher import IDEAL, Teacher
from tcmviz.theory.promises import TEACHER_ASSUMPTION, calibration, uncertainty

_SPARSE = "The k-th label revealed is that of example nₖ. The others are never revealed."
_LAGS: dict[type, tuple[str, NumberScale]] = {
    FixedLag: (
        "Fixed lag",
        NumberScale(
            "Lag", "How many trials each label takes to arrive.", round_stops(0, 5000), "trials", whole=True
        ),
    ),
    GrowingLag: (
        "Lag growing with n",
        NumberScale(
            "Lag, share of n",
            "The label of example n is late by this share of n.",
            even_stops(0, 2, 0.05),
            "%",
        ),
    ),
    RandomLag: (
        "Random lag, so out of order",
        NumberScale(
            "Random lag up to",
            "Each label falls due after a random number of trials, so labels overtake each other. "
            "Only one arrives a trial, so it may then queue for a while.",
            round_stops(0, 5000),
            whole=True,
        ),
    ),
}
_LAZINESS: dict[type, tuple[str, NumberScale]] = {
    Every: (
        "Every k-th label",
        NumberScale(
            "Laziness: 1 label in",
            "The teacher reveals only every k-th label.",
            round_stops(1, 500),
            whole=True,
        ),
    ),
    ByChance: (
        "Each label with a probability",
        NumberScale(
            "Laziness: chance",
            "The chance that a label is ever revealed. A smaller one reveals a subset of the same labels.",
            even_stops(0, 1, 0.01)[::-1],
            "%",
        ),
    ),
    Power: ("Labels at kᵃ", NumberScale("Labels at kᵃ, a =", _SPARSE, even_stops(1, 4, 0.05))),
    RootOverLog: (
        "Labels at exp(√k / ln k)",
        NumberScale(
            "Labels at exp(√k / ln k)", f"{_SPARSE} These thin out only after thousands of trials.", ()
        ),
    ),
    Root: ("Labels at exp(√k)", NumberScale("Labels at exp(√k)", _SPARSE, ())),
    Geometric: (
        "Labels at cᵏ",
        NumberScale("Labels at cᵏ, c =", _SPARSE, [1.01, 1.02, *even_stops(1.05, 3, 0.05)]),
    ),
    StopsAfter: (
        "Stops after m labels",
        NumberScale(
            "Stops after",
            "The teacher reveals the first labels, then no more.",
            round_stops(0, 5000),
            "labels",
            whole=True,
        ),
    ),
}


def _control(bridge: Bridge, part: str, kinds: Mapping[type, tuple[str, NumberScale]]) -> Control:
    """Each kind of lag or laziness has at most one number."""
    bench = bridge.bench

    def teacher() -> Teacher:
        return bench.wanted.teacher if isinstance(bench.wanted.teacher, Teacher) else IDEAL

    def change(value: Any, gesture: object = None) -> None:
        bench.change(bench.wanted.but(teacher=replace(teacher(), **{part: value})), gesture)

    def read() -> tuple[NumberScale, float]:
        if not isinstance(bench.wanted.teacher, Teacher):
            explanation = "Set by a learning function given from Python."
            return NumberScale(f"{part.capitalize()}: your own", explanation, ()), 0
        present = getattr(teacher(), part)
        return kinds[type(present)][1], next(iter(astuple(present)), 0)

    def write(number: float, gesture: object) -> None:
        change(type(getattr(teacher(), part))(number), gesture)

    return NumberControl(
        bridge, read, write, {title: partial(change, kind()) for kind, (title, _) in kinds.items()}
    )


def lag_control(bridge: Bridge) -> Control:
    return _control(bridge, "lag", _LAGS)


def laziness_control(bridge: Bridge) -> Control:
    return _control(bridge, "laziness", _LAZINESS)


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
