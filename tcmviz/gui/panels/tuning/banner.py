"""Above each page that shows a study: what to compare, how far it has got, and what to use."""

import math
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QHBoxLayout, QMenu, QProgressBar, QVBoxLayout

from tcmviz.errors import Refusal
from tcmviz.formats.export.kinds import SWEEP
from tcmviz.formats.export.tables import write_csv
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.buttons import flat_button, push_button
from tcmviz.gui.files.pickers import Chooser
from tcmviz.gui.panels.tuning.form import FORM
from tcmviz.gui.tabs.layout import Banner
from tcmviz.gui.text import Text, describe
from tcmviz.predictors.vote import Vote
from tcmviz.sweep.results import SweepResult, map_by_significance
from tcmviz.sweep.tables import Sheet, sheet_by_trial, sheet_of
from tcmviz.text.wording import typeset
from tcmviz.workbench.tuning import State, Tuning, headline, remarks
from tcmviz.workbench.view import View

_PROGRESS_STEPS = 1000


class TuningBanner(Banner):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self.tuning = self.bench.part(Tuning)
        self.controls = [make(bridge) for make, _ in FORM]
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
        self._lay_out()
        bridge.ticked.connect(self._tick)

    def _lay_out(self) -> None:
        form, verdict, notes = QHBoxLayout(), QHBoxLayout(), QHBoxLayout()
        for control, (_, width) in zip(self.controls, FORM, strict=True):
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
        self.export_button.setEnabled(result is not None)
        self.open_button.setEnabled(tuning.plan is not None)
        is_of_k = not (tuning.of_teachers or tuning.of_predictors)
        self.vote_button.setVisible(is_of_k and self.bench.wanted.predictor.k_schedule is None)
        self.compare_button.setVisible(is_of_k and not self.bench.wanted.predictor.k_symbol)
        self.headline.say(typeset(headline(tuning)))
        self._remark(remarks(tuning, self.bench))
        self._offer(None if tuning.of_teachers else result)
        self._tick()

    def complete(self) -> None:
        """For a figure: start a study that is waiting for Start."""
        self.tuning.follow()
        if self.tuning.refusal:
            raise Refusal(self.tuning.refusal)
        self.tuning.start()
        self.bridge.redraw()

    def _remark(self, text: str) -> None:
        """It takes a third or fourth line rather than lose a caveat."""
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
        columns = map_by_significance(result).columns
        return sheet_by_trial([result.study.at(column.significance) for column in columns])

    def _save(self, sheet: Sheet, path: Path) -> None:
        write_csv(path, SWEEP, *sheet)
        self.bench.tell(f"Saved {path}")
