"""The controls that say what a study compares."""

import re
from collections.abc import Callable, Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSizePolicy

from tcmviz.gui.bridge import Bridge
from tcmviz.gui.controls.bound import Choice, Control, Entry
from tcmviz.gui.controls.number import NumberBox, NumberScale
from tcmviz.gui.panels.tuning.study_panel import capitalised
from tcmviz.gui.text import describe
from tcmviz.predictors.schedules import Schedule
from tcmviz.sweep.criteria import AUTOMATIC, CRITERIA
from tcmviz.text.wording import counted
from tcmviz.workbench.tuning import Field, Tuning

_SEED_COUNTS = (1, 3, 5, 10, 20, 50, 100, 200)
_AUTOMATIC: Entry = (
    "Uncertain or empty",
    AUTOMATIC,
    "The share uncertain. Where that has all but gone, the share empty among the least uncertain values.",
)
_AUTOMATIC_FOR_PREDICTORS: Entry = (
    "Automatic criterion",
    AUTOMATIC,
    "The mean region size if there are more than two labels. Otherwise the share uncertain or, where that "
    "has all but gone, the share empty.",
)
_CRITERIA: list[Entry] = [(capitalised(each.title), each.key, each.explanation) for each in CRITERIA.values()]
_FAMILIES: list[Entry] = [
    ("Values of K", False, "Constants, and any schedules such as 2*n^0.3 or sqrt(n)/ln(n)."),
    ("Exponent a", True, "K = nᵃ grows with the bag size n."),
]


_FIELDS: list[Entry] = [
    ("All predictors", "all", "Votes, ratios, and each model with each score."),
    ("Without fitting models", "unfitted", "Votes, ratios and the one in use, which is quicker."),
    ("Like the one in use", "own", "The predictor in use, with other scores or K."),
]


def field_choice(bridge: Bridge) -> Control:
    tuning = bridge.bench.part(Tuning)

    def read() -> tuple[list[Entry], object] | None:
        return (_FIELDS, tuning.field) if tuning.of_predictors else None

    def write(field: Field) -> None:
        tuning.field = field

    return Choice(bridge, "What to compare", "Which predictors run on the same seeds.", read, write)


def family_choice(bridge: Bridge) -> Control:
    tuning = bridge.bench.part(Tuning)

    def read() -> tuple[list[Entry], object] | None:
        if not tuning.takes_values:
            return None
        if tuning.value_kind == "fixed":
            return [(f"Values of {bridge.bench.wanted.predictor.k_symbol}", False, "It cannot grow.")], False
        return _FAMILIES, tuning.growing

    def write(growing: bool) -> None:
        tuning.growing = growing

    return Choice(bridge, "What to sweep", "Compare any values of K, or exponents a of K = nᵃ.", read, write)


def seeds_choice(bridge: Bridge) -> Control:
    tuning = bridge.bench.part(Tuning)
    entries: list[Entry] = [(counted(count, "seed"), count, "") for count in _SEED_COUNTS]
    explanation = (
        "Every value is run on the same seeds, from the experiment's own. More narrow the intervals."
    )
    return Choice(bridge, "Seeds", explanation, lambda: (entries, tuning.seeds), tuning.set_seeds)


def criterion_choice(bridge: Bridge) -> Control:
    tuning = bridge.bench.part(Tuning)

    def write(key: str) -> None:
        tuning.criterion = key

    def read() -> tuple[list[Entry], object]:
        automatic = _AUTOMATIC_FOR_PREDICTORS if tuning.of_predictors else _AUTOMATIC
        return [automatic, *_CRITERIA], tuning.criterion

    explanation = "What runs are judged by. Changing it needs no new runs."
    return Choice(bridge, "Criterion", explanation, read, write)


class ValuesBox(Control):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self._tuning, self.box = bridge.bench.part(Tuning), NumberBox()
        self.box.setProperty("compact", False)
        self.box.setAlignment(Qt.AlignmentFlag.AlignLeft)
        self.box.setMaxLength(400)
        self.box.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        describe(
            self.box,
            "Values to compare",
            "Type values with commas between them, or none for the usual ones. K may be a formula such as "
            "2*n^0.3.",
        )
        self.box.editingFinished.connect(self._typed)
        self.hold(self.box)

    def _typed(self) -> None:
        if self.box.isModified():
            self.box.setModified(False)
            self.attempt(lambda: self._tuning.set_values(tuple(self._values())))

    def _values(self) -> Iterator[float | Schedule]:
        """Spaces separate numbers, but not the factors of a formula."""
        is_power = self._tuning.value_kind == "power"
        scale = NumberScale("The exponent a" if is_power else "K", "", (), whole=not is_power)
        for part in re.split(r"[,;]", self.box.text()):
            if "n" in part.lower() and not is_power:
                yield Schedule.parse(part)
            else:
                yield from map(scale.parse, part.split())

    def sync(self) -> bool:
        values = self._tuning.values
        text = ", ".join(str(each) if isinstance(each, Schedule) else f"{each:.8g}" for each in values)
        if text != self.box.text() and not (self.box.hasFocus() and self.box.isModified()):
            self.box.setText(text)
            self.box.setCursorPosition(0)
        return self._tuning.takes_values


FORM: tuple[tuple[Callable[[Bridge], Control], int], ...] = (
    (field_choice, 200),
    (family_choice, 130),
    (ValuesBox, 235),
    (seeds_choice, 115),
    (criterion_choice, 190),
)
"""Each control, and its share of the width."""
