"""The banner that gives the verdict above every page of the Calibration tab."""

from PySide6.QtWidgets import QVBoxLayout

from tcmviz.analysis.calibration.model import ModelVerdict
from tcmviz.analysis.calibration.suggestions import Findings
from tcmviz.analysis.calibration.verdict import verdict_of
from tcmviz.analysis.claims import has_claims
from tcmviz.analysis.groups import groups_asked_for
from tcmviz.engine.online import ALARM
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.panels.calibration.base import CHECKING
from tcmviz.gui.panels.calibration.cures import CureOffers
from tcmviz.gui.panels.panel import Banner
from tcmviz.gui.text import Text, describe
from tcmviz.text.wording import typeset
from tcmviz.theory.promises import TEACHER_ASSUMPTION
from tcmviz.workbench.audit import current_audit, file_order_of
from tcmviz.workbench.view import View

_FALSE_FLAGS = "False flags: under 5% of i.i.d. runs."
_EXPLANATION = (
    f"Each of the four checks is a fair bet against the guarantee, with an alarm at {ALARM} times its stake. "
    "At any one δ, together they flag fewer than 5% of i.i.d. runs, even if you watch every trial. The error "
    "count allows for the teacher; the other three test the feedback p-values for uniformity, independence "
    f"and drift. {TEACHER_ASSUMPTION} Passing does not prove that data are i.i.d.\nThe ordinary TCM does not "
    "promise δ for each label, so a label that is missed far more often is named but is no failure. Nor does "
    "it promise δ for each group, but once you choose a column on the Groups page, a group that is missed "
    "far too often rings an alarm of its own. That is false in about 1% of runs at most.\n"
    "A shuffled table is also run in its own order, with the default predictor and with yours. On i.i.d. "
    "rows that rings a false alarm at most 2% of the time.\nThe adaptive level needs no i.i.d. data. "
    "With it, only errors whose labels do not come can fail a run."
)
_ABOUT_THE_MODEL = (
    "Conformal regions are valid around any model, so the model's own probabilities are judged apart. Its "
    "calibration error and the errors of its own sets are compared with those of labels drawn from those "
    "very probabilities. At any one trial and δ, at most 1% of honest models are accused. Passing does not "
    "prove that every probability is true. The Model page has the details."
)


class VerdictBanner(Banner):
    """Above enlarged panels, as on a slide, it gives only the verdict that they bear on, and its caveats."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__(bridge)
        self.finding = Text(size=theme.TITLE, bold=True)
        self.detail = Text(size=theme.SMALL, tone="muted", lines=2)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 2, 0, 0)
        column.setSpacing(0)
        for text, name in ((self.finding, "Verdict"), (self.detail, "What was checked")):
            describe(text, name, _EXPLANATION)
            column.addWidget(text)
        self.model, self.model_sets = Text(size=theme.TITLE, bold=True), Text(size=theme.SMALL)
        for place, text in enumerate((self.model, self.model_sets)):
            describe(text, "Verdict on the model", _ABOUT_THE_MODEL)
            column.insertWidget(place, text)
        self.cures = CureOffers(bridge)
        column.addWidget(self.cures)

    def draw(self, view: View) -> None:
        audit = current_audit(self.bench, view)
        is_brief, has_model = bool(self.bench.enlarged), has_claims(view.experiment)
        is_about_model = has_model and self.bench.page == "model"
        self.model.setVisible(is_about_model if is_brief else has_model)
        self.model_sets.setVisible(is_about_model)
        self.cures.setVisible(not is_brief)
        if audit is None:
            self.model.say("")
            self.model_sets.say("")
            self.finding.say(CHECKING, "muted")
            self.detail.say("")
            self.cures.draw(None, Findings())
            return
        file_order = file_order_of(self.bench, audit.view)
        groups = groups_asked_for(audit.stats.trace, view.display.group)
        verdict = verdict_of(audit.stats, view.delta, audit.view.scored, file_order, groups)
        self.cures.draw(None if is_brief else audit, verdict.to_mend)
        self.finding.setVisible(verdict.flagged or not (is_brief and is_about_model))
        sign, tone = (
            ("✗ ", "error") if verdict.flagged else ("✓ ", "good") if verdict.reassuring else ("", "ink")
        )
        subject = "The regions: " if has_model else ""
        finding = subject + verdict.finding[0].lower() + verdict.finding[1:] if subject else verdict.finding
        self.finding.say(sign + typeset(finding), tone)
        self._judge_model(verdict.model)
        # A label that is often missed is no fault in the promise, so it can wait for the whole page.
        notes = [note for note in verdict.notes if not (is_brief and note == verdict.to_mend.label)]
        usual = [] if is_brief else [verdict.checked, _FALSE_FLAGS]
        self.detail.say(" ".join(notes or usual), "ink" if notes else "muted")

    def _judge_model(self, model: ModelVerdict | None) -> None:
        self.model_sets.say(model.sets if model else "")
        if model is None:
            self.model.say("The model has made no claim yet.", "muted")
        else:
            self.model.say(*((f"✗ {model.finding}", "error") if model.accused else (model.finding, "ink")))
