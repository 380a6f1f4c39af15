"""The trials as a table, to sort, filter and export."""

from functools import cache, lru_cache
from typing import Any

import numpy as np
from msgspec.structs import replace

from tcmviz.analysis.listing import OUTCOMES, TrialQuery, outcomes_of
from tcmviz.analysis.placement import output_columns
from tcmviz.engine.regions import region_of
from tcmviz.gui import theme
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.controls.bound import Choice, Control, Entry
from tcmviz.gui.panels.panel import BEFORE_FIRST_TRIAL, Panel
from tcmviz.gui.text import Text
from tcmviz.gui.text_table import TextCell, TextTable
from tcmviz.support.arrays import Ints
from tcmviz.text.abbreviation import MANY_LABELS
from tcmviz.text.wording import adapted_level, counted, level, percent_short_of_ends, shortened
from tcmviz.workbench.listing import change_list, go_to_trial, listed_trials, listed_upto
from tcmviz.workbench.view import View

_FILTERS: list[Entry] = [
    ("All outcomes", "all", ""),
    ("Errors", "errors", "The region misses the true label"),
    ("Empty", "empty", "The region holds no label"),
    ("Uncertain", "uncertain", "The region holds several labels"),
    ("Right", "right", "The region holds the true label"),
]
_TONES = dict(zip(OUTCOMES, ("ink", "uncertain", "error", "error", "empty"), strict=True))
_SHORT_HINT = "Click a heading to sort, or double-click a row to see why."
_HINT = f"{_SHORT_HINT} J goes to the next error."


@lru_cache(maxsize=1)
def _label_filters(names: tuple[str, ...]) -> list[Entry]:
    return [("All labels", None, ""), *((f"Label {shortened(name, 30)}", name, "") for name in names)]


class TrialsPanel(Panel):
    key = "trial-list"
    title = "Trials"
    explanation = (
        "The trials so far, each with its row in the source and that row's own values. A click on a point, "
        "a bar or a cell of the region table lists just its trials here. Confidence is 1 minus the second "
        f"largest p-value, and credibility is the largest.\n{_HINT}"
    )

    def build(self) -> None:
        bench = self.bench
        self._shown_for: tuple[Any, ...] | None = None
        self.outcome = Choice(
            self.bridge,
            "Outcome",
            "List only the trials that ended this way",
            lambda: (_FILTERS, bench.display.trials.outcome),
            lambda outcome: change_list(bench, outcome=outcome),
        )
        self.label = Choice(
            self.bridge,
            "True label",
            "List only the trials with this true label",
            self._labels,
            lambda label: change_list(bench, label=label),
        )
        self.clear = flat_button("List all", "Drop the filters and the selection", self._clear, "link")
        self.save = flat_button("Save as CSV…", "Save this list", self.bridge.list_wanted.emit, "link")
        self.hint = Text(_HINT, size=theme.SMALL, tone="muted")
        self.table = TextTable(self.title, "")
        self.table.widest["outcome"] = max(OUTCOMES, key=len)
        self.table.horizontalHeader().sectionClicked.connect(self._sort_by)
        self.table.activated.connect(lambda index: self._ask_why(index.row()))
        self.header.addWidget(self.save)
        filters = Control(self.bridge)  # So that a picture leaves the hint out too.
        filters.hold(self.outcome, self.label, self.clear, self.hint)
        self.body.addWidget(filters)
        self.body.addWidget(self.table, 1)

    def _labels(self) -> tuple[list[Entry], object]:
        names = self.bridge.view.trace.label_names if self.bridge.view else ()
        return _label_filters(names), self.bench.display.trials.label

    def _clear(self) -> None:
        self.bench.display = replace(self.bench.display, trials=TrialQuery())

    def _sort_by(self, place: int) -> None:
        query, column = self.bench.display.trials, self._shown_columns[place]
        change_list(self.bench, sort=column, descending=column == query.sort and not query.descending)

    def _ask_why(self, line: int) -> None:
        go_to_trial(self.bench, int(self.trials[line]) + 1)
        self.bench.ask_why()

    def draw(self, view: View) -> None:
        trace, delta, query = view.trace, view.delta, view.display.trials
        for choice in (self.outcome, self.label):
            choice.sync()
            choice.setFixedWidth(self.look.px(130))
        self.clear.setVisible(query != TrialQuery())
        shown_for = (query, view.trial, view.scored, trace, view.withheld, delta, self.look)
        earlier, self._shown_for = self._shown_for, shown_for
        if earlier == self._shown_for:
            return
        columns, trials = listed_trials(self.bench, view)
        self.trials, upto = trials, listed_upto(view)
        outputs, first_of_source = output_columns(trace.stream), len(columns) - len(view.columns)
        shown = [n for n, each in enumerate(columns) if n < first_of_source or each.heading not in outputs]
        self._shown_columns = shown
        self.hint.say(f"{len(outputs):,} columns of outputs not shown. {_SHORT_HINT}" if outputs else _HINT)

        def tone(trial: Ints) -> str:
            return _TONES[OUTCOMES[outcomes_of(trace, delta, trial)[0]]]

        @cache
        def cell(line: int, place: int) -> TextCell:
            trial, column = trials[line : line + 1], columns[shown[place]]
            if column.heading == "region" and column.follows_delta and len(trace.label_names) > MANY_LABELS:
                region = region_of(trace.p_values[trial[0]], float(trace.levels(delta)[trial[0]]))
                return TextCell(region.written(trace.label_names, 36), tone(trial), most_letters=50)
            value = column.cells(trial)[0]
            if isinstance(value, int):
                is_current = not place and value == view.trial
                return TextCell(f"{value:,} ◀", "accent") if is_current else TextCell(f"{value:,}", "muted")
            if isinstance(value, float):
                return TextCell((adapted_level if column.follows_delta else percent_short_of_ends)(value))
            if column.follows_delta:
                return TextCell("∅" if value == "{}" else str(value), tone(trial))
            return TextCell(str(value))

        arrow = "▼ " if query.descending else "▲ "
        headings = [(arrow if n == query.sort else "") + columns[n].heading for n in shown]
        self.table.widest["row"] = f"{trace.stream.rows.max():,}"
        self.table.widest["region"] = "n" * 42 if len(trace.label_names) > MANY_LABELS else ""
        self.table.show_cells(headings, len(trials), cell)
        if earlier is None or replace(earlier[0], upto=query.upto) != query:
            self.table.scrollToTop()
        elif earlier[1] != view.trial and len(lines := np.flatnonzero(trials == view.trial - 1)):
            self.table.scroll_to(int(lines[0]))
        title = f"{counted(upto, 'trial')} at δ = {level(delta)}"
        if words := query.in_words():
            title = f"{len(trials):,} of {title}: {words}"
        self.retitle(title if upto else BEFORE_FIRST_TRIAL)
