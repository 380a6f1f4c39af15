"""The object being explained, its p-values, and the choice of a candidate label."""

import numpy as np

from tcmviz.gui import theme
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.controls.bound import Choice, Entry
from tcmviz.gui.panels.examples.panel import ExamplesPanel, can_probe, is_scatter
from tcmviz.gui.panels.row_values import RowValues, has_rows
from tcmviz.gui.panels.trial import TrialPanel
from tcmviz.support.arrays import Ints
from tcmviz.text.abbreviation import short_names
from tcmviz.workbench.explaining import current_explanation
from tcmviz.workbench.view import Focus, View


class SubjectPanel(ExamplesPanel):
    key = "why-object"

    def build(self) -> None:
        super().build()
        self.values = RowValues()
        self.body.addWidget(self.values, 1)

    def selects_within(self, view: View) -> float:
        return 0 if can_probe(view) else super().selects_within(view)

    def draw(self, view: View) -> None:
        """A line shows its one value already, and an imagined object has no row."""
        self.values.setVisible(has_rows(view) and is_scatter(view) and view.focus.probe is None)
        self.body.activate()
        super().draw(view)
        if not self.values.isHidden():
            self.values.show_row(view, self.marked(view)[0])

    def marked(self, view: View) -> tuple[Ints, tuple[float, ...] | None]:
        explanation = current_explanation(self.bench, view)
        if explanation and explanation.probe:
            fits = explanation.trace.stream is view.trace.stream
            return explanation.breakdown.neighbours if fits else np.zeros(0, np.int64), explanation.probe
        return super().marked(view)


class CandidatesPanel(TrialPanel):
    key = "why-p-values"
    offers_row = False

    def build(self) -> None:
        super().build()
        self.why.hide()
        self._offer: tuple[list[Entry], object] | None = None
        self.back = flat_button("✕", "Back to this trial's own object", self.bench.ask_why, "link")
        explanation = "The label whose p-value is worked out below"
        self.candidate = Choice(
            self.bridge, "Candidate label", explanation, lambda: self._offer, self._choose
        )
        self.header.insertWidget(1, self.back)
        self.header.addWidget(self.candidate)

    def _choose(self, label: int) -> None:
        self.bench.focus = Focus(self.bench.focus.probe, label)

    def draw(self, view: View) -> None:
        explanation = current_explanation(self.bench, view)
        entries: list[Entry] = [
            (f"Explain {name}", y, view.trace.label_names[y])
            for y, name in enumerate(short_names(view.trace.label_names, 16))
        ]
        self._offer = (entries, explanation.candidate) if explanation else None
        self.candidate.setVisible(self.candidate.sync())
        self.candidate.setFixedWidth(
            round(self.plot.text_size(max((e[0] for e in entries), key=len), theme.NORMAL)[0])
            + self.look.px(42)
        )
        self.back.setVisible(bool(explanation and explanation.probe))
        if explanation and explanation.probe and len(explanation.p_values) == len(entries):
            self.retitle("Imagined")
            self.present(view, explanation.p_values, None)
        else:
            super().draw(view)
