"""Step 4: the division that gives the p-value, and its comparison with δ."""

from tcmviz.engine.regions import in_region
from tcmviz.gui import theme
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.text import Text
from tcmviz.text.wording import p_value_text, score_text
from tcmviz.workbench.explaining import current_explanation
from tcmviz.workbench.view import View


class DivisionPanel(Panel):
    key = "why-division"
    title = "4  The p-value, against δ"
    explanation = (
        "Vovk's rule (6). τ is this trial's random number between 0 and 1: counting a random share of the "
        "ties makes the chance of an error exactly δ. The deterministic TCM has τ = 0."
    )

    def build(self) -> None:
        self.formula, self.comparison = Text(size=15), Text(size=theme.LARGE, bold=True)
        self.body.addWidget(self.formula)
        self.body.addWidget(self.comparison)
        self.body.addStretch(1)

    def draw(self, view: View) -> None:
        explanation, rule = current_explanation(self.bench, view), "p = (stranger + (1 − τ) · equal) / all"
        if explanation is None:
            self.retitle(self.title)
            self.formula.say(rule)
            self.comparison.say("A label is in the region Γ if its p is above δ.", "muted")
            return
        name, p_value = explanation.candidate_name, p_value_text(explanation.p_value, view.significance)
        subject = "this trial's object"
        if explanation.probe:
            subject = f"an imagined object at {', '.join(map(score_text, explanation.probe))}"
        step = "4  " * (not explanation.every_breakdown)
        self.retitle(f"{step}The p-value of “{name}” for {subject}, at trial {explanation.trial:,}")
        stranger, tied, size = explanation.stranger, explanation.tied, len(explanation.ranked)
        working = f"{rule} = ({stranger:,} + (1 − {explanation.tau:.4g}) · {tied:,}) / {size:,}"
        if explanation.trace.experiment.predictor.deterministic:
            working = f"p = at least as strange / all = {stranger + tied:,}/{size:,}"
        self.formula.say(f"{working} = {p_value}")
        inside = in_region(explanation.p_values, view.significance)[explanation.candidate]
        sign, verb = (">", "is in") if inside else ("≤", "is left out of")
        self.comparison.say(
            f"{p_value} {sign} δ = {view.significance:g}, so “{name}” {verb} the region Γ", "accent"
        )
