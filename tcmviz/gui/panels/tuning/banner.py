"""The banner above each study: the controls that say what to compare, the progress, and the advice."""

import math
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHBoxLayout, QMenu, QProgressBar, QSizePolicy, QVBoxLayout

from tcmviz.errors import Refusal
from tcmviz.formats.export.kinds import SWEEP
from tcmviz.formats.export.tables import write_csv
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.buttons import flat_button, push_button
from tcmviz.gui.controls.bound import Choice, Control, Entry
from tcmviz.gui.controls.number import NumberBox, NumberScale
from tcmviz.gui.panels.panel import Banner
from tcmviz.gui.panels.tuning.study_panel import capitalised
from tcmviz.gui.pickers import Chooser
from tcmviz.gui.text import Text, describe
from tcmviz.predictors.neighbours import Vote
from tcmviz.predictors.schedules import Schedule
from tcmviz.sweep.criteria import AUTOMATIC, CRITERIA
from tcmviz.sweep.results import SweepResult, map_by_delta
from tcmviz.sweep.tables import Sheet, sheet_by_trial, sheet_of
from tcmviz.text.wording import counted, typeset
from tcmviz.workbench.tuning import Field, State, Tuning, headline, remarks
from tcmviz.workbench.view import View

_PROGRESS_STEPS = 1000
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
_VALUE_KINDS: list[Entry] = [
    ("Values of K", False, "Constants, and any schedules such as 2*n^0.3 or sqrt(n)/ln(n)."),
    ("Exponent a", True, "K = n^a grows with the bag size n."),
]


_FIELDS: list[Entry] = [
    ("All predictors", "all", "Votes, ratios, and each model with each score."),
    ("Without fitting models", "unfitted", "Votes, ratios and the one in use, which is quicker."),
    ("Like the one in use", "own", "The predictor in use, with other scores or K."),
]


def _field_choice(bridge: Bridge) -> Control:
    tuning = bridge.bench.part(Tuning)

    def read() -> tuple[list[Entry], object] | None:
        return (_FIELDS, tuning.field) if tuning.of_predictors else None

    def write(field: Field) -> None:
        tuning.field = field

    return Choice(bridge, "What to compare", "Which predictors run on the same seeds.", read, write)


def _value_kind_choice(bridge: Bridge) -> Control:
    tuning = bridge.bench.part(Tuning)

    def read() -> tuple[list[Entry], object] | None:
        if not tuning.takes_values:
            return None
        if tuning.value_kind == "fixed":
            return [(f"Values of {bridge.bench.wanted.predictor.k_symbol}", False, "It cannot grow.")], False
        return _VALUE_KINDS, tuning.growing

    def write(growing: bool) -> None:
        tuning.growing = growing

    return Choice(bridge, "What to sweep", "Compare any values of K, or exponents a of K = n^a.", read, write)


def _seeds_choice(bridge: Bridge) -> Control:
    tuning = bridge.bench.part(Tuning)
    entries: list[Entry] = [(counted(count, "seed"), count, "") for count in _SEED_COUNTS]
    explanation = (
        "Every value is run on the same seeds, from the experiment's own. More narrow the intervals."
    )
    return Choice(bridge, "Seeds", explanation, lambda: (entries, tuning.seeds), tuning.set_seeds)


def _criterion_choice(bridge: Bridge) -> Control:
    tuning = bridge.bench.part(Tuning)

    def write(key: str) -> None:
        tuning.criterion = key

    def read() -> tuple[list[Entry], object]:
        automatic = _AUTOMATIC_FOR_PREDICTORS if tuning.of_predictors else _AUTOMATIC
        return [automatic, *_CRITERIA], tuning.criterion

    explanation = "What runs are judged by. Changing it needs no new runs."
    return Choice(bridge, "Criterion", explanation, read, write)


class _ValuesBox(Control):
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
        """Yield the typed values. Spaces separate numbers, but not the factors of a formula."""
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


_FORM: tuple[tuple[Callable[[Bridge], Control], int], ...] = (
    (_field_choice, 200),
    (_value_kind_choice, 130),
    (_ValuesBox, 235),
    (_seeds_choice, 115),
    (_criterion_choice, 190),
)
"""What makes each control of the banner's first row, and that control's share of the width."""


class TuningBanner(Banner):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self.tuning = self.bench.part(Tuning)
        self.controls = [make(bridge) for make, _ in _FORM]
        self.start_button = push_button(
            "Start", "Run the study on all cores, or stop it.", self._start_or_cancel
        )
        self.export_button = push_button(
            "CSV…", "Save every criterion with its intervals. On the Maps page, by n and δ too.", self._export
        )
        self.progress = QProgressBar(maximum=_PROGRESS_STEPS, textVisible=False)
        describe(self.progress, "Progress", "The share of the study's runs that are finished.")
        self.headline, self.remarks = Text(bold=True, lines=2), Text(size=theme.SMALL, tone="muted", lines=2)
        self.apply_button = push_button(
            "Use", "Put the recommended value or predictor in force.", self._apply, primary=True
        )
        self.runs = QMenu(self)
        self.runs.aboutToShow.connect(self._list_runs)
        self.open_button = flat_button(
            "Open in Live ▾", "Apply any setting, and see its run.", self.runs, "link"
        )
        self.vote_button = flat_button(
            "Sweep the vote",
            "Change to the predictor whose Kₙ the paper tunes.",
            self._use_vote,
            "link",
        )
        self.compare_button = push_button(
            "Compare predictors",
            "Set it beside other models, scores, votes and ratios.",
            self._compare,
            primary=True,
        )
        self._chooser: Chooser | None = None
        self._activity = ""
        self._lay_out()
        bridge.ticked.connect(self._tick)

    def _lay_out(self) -> None:
        form, verdict, notes = QHBoxLayout(), QHBoxLayout(), QHBoxLayout()
        for control, (_, width) in zip(self.controls, _FORM, strict=True):
            form.addWidget(control, width)
        form.addWidget(self.start_button)
        form.addWidget(self.export_button)
        for row, text, *buttons in (
            (verdict, self.headline, self.compare_button, self.apply_button, self.open_button),
            (notes, self.remarks, self.vote_button),
        ):
            row.addWidget(text, 1)
            for button in buttons:
                row.addWidget(button)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(3)
        column.addLayout(form)
        column.addWidget(self.progress)
        for row in (form, verdict, notes):
            row.setSpacing(6)
        column.addLayout(verdict)
        column.addLayout(notes)

    def draw(self, view: View) -> None:
        tuning = self.tuning
        tuning.follow()
        for control in self.controls:
            control.setVisible(control.sync())
        result, state = tuning.result, tuning.state
        self.start_button.setText("Cancel" if state is State.RUNNING else "Start")
        self.start_button.setAccessibleName(self.start_button.text())
        self.start_button.setEnabled(state not in (State.FINISHED, State.REFUSED) or not tuning.is_exact)
        self.export_button.setEnabled(tuning.seeds_done > 0)
        self.open_button.setEnabled(tuning.plan is not None)
        is_of_k = not (tuning.of_teachers or tuning.of_predictors)
        self.vote_button.setVisible(is_of_k and self.bench.wanted.predictor.k_schedule is None)
        self.compare_button.setVisible(is_of_k and not self.bench.wanted.predictor.k_symbol)
        self.headline.say(typeset(headline(tuning)))
        self._remark(remarks(tuning, self.bench))
        self._offer(result if tuning.seeds_done and not tuning.of_teachers else None)
        self._tick()

    def complete(self) -> None:
        """Start a study that is waiting for Start, since nobody can press it in an exported figure."""
        self.tuning.follow()
        if self.tuning.refusal:
            raise Refusal(self.tuning.refusal)
        self.tuning.start()
        self.bridge.redraw()

    def _remark(self, text: str) -> None:
        """Show the small print, on a third or fourth line if a caveat would otherwise be lost."""
        self.remarks.say(typeset(text))
        room = self.width() - self.vote_button.sizeHint().width() * self.vote_button.isVisibleTo(self)
        self.remarks.set_lines(min(max(math.ceil(self.remarks.natural_width() / max(room, 1)), 2), 4))

    def _offer(self, result: SweepResult | None) -> None:
        self.apply_button.setVisible(result is not None and not result.ranking.identical.all())
        if result:
            in_use = result.best.experiment == self.bench.wanted
            name = typeset(result.best.name) if result.plan.is_of_k else "the best"
            self.apply_button.setText(f"{'Using' if in_use else 'Use'} {name}")
            self.apply_button.setAccessibleName(self.apply_button.text())
            self.apply_button.setEnabled(not in_use)

    def _tick(self) -> None:
        if not self.isHidden():
            self.progress.setValue(round(self.tuning.fraction * _PROGRESS_STEPS))
            if self.tuning.activity != self._activity:  # The time left changes between seeds too.
                self._activity = self.tuning.activity
                self._remark(remarks(self.tuning, self.bench))
        else:
            self.tuning.pause()

    def _start_or_cancel(self) -> None:
        if self.tuning.state is State.RUNNING:
            self.tuning.cancel()
        else:
            self.tuning.start()
        self.bridge.redraw()

    def _apply(self) -> None:
        if self.tuning.result:
            self.tuning.apply(self.tuning.result.best)

    def _compare(self) -> None:
        self.bench.go_to("tuning", "predictors")

    def _use_vote(self) -> None:
        wanted = self.bench.wanted
        self.bench.change(wanted.with_predictor(Vote().replacing(wanted.predictor)))

    def _list_runs(self) -> None:
        self.runs.clear()
        for setting in self.tuning.plan.settings if self.tuning.plan else ():
            self.runs.addAction(typeset(setting.name), partial(self.tuning.open_in_live, setting))

    def _export(self) -> None:
        result = self.tuning.result
        assert result is not None
        self._chooser = self._chooser or Chooser(self.window(), self.bridge)
        self._chooser.ask(
            f"tuning-{self.bench.page or 'sweep'}.csv", partial(self._save, self._sheet(result))
        )

    def _sheet(self, result: SweepResult) -> Sheet:
        if self.bench.page != "maps":
            return sheet_of(result)
        columns = map_by_delta(result).columns
        return sheet_by_trial([result.study.at(column.delta) for column in columns])

    def _save(self, sheet: Sheet, path: Path) -> None:
        write_csv(path, SWEEP, *sheet)
        self.bench.tell(f"Saved {path}")
