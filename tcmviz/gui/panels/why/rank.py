"""Step 3: the new score among all the others. Step 4: the division, and the comparison with δ."""

import numpy as np

from tcmviz.engine.explain import Explanation
from tcmviz.engine.regions import in_region
from tcmviz.gui import theme
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.panels.why.step import WhyPanel
from tcmviz.gui.panels.why.table import draw_score_table
from tcmviz.gui.plotting.axes import Axis, share
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.text import Text
from tcmviz.text.wording import counted, level, p_value_text, score_text
from tcmviz.workbench.explaining import current_explanation
from tcmviz.workbench.view import View

_STEPS = 200


class RankPanel(WhyPanel):
    key = "why-rank"
    title = "3  Where does it rank?"
    explanation = (
        "Every score in the bag, from the strangest on the left. The p-value is how far along the new "
        "example comes. Among equal scores, the random number τ decides its place. It is in the region if "
        "it comes after δ.\nA small bag is listed in full. An example's rank counts the scores that are at "
        "least its own."
    )

    def show_step(self, explanation: Explanation, significance: float) -> str:
        if explanation.every_breakdown:
            self.retitle(f"Every score, if the new label is {explanation.candidate_name}")
            return draw_score_table(self.plot, explanation, significance)
        self.retitle(self.title)
        plot, look, ranked = self.plot, self.look, explanation.ranked
        size, score = len(ranked), explanation.breakdown.score
        ends = np.array([explanation.stranger, explanation.stranger + explanation.tied])
        low, high = explanation.breakdown.score_range(ranked)
        plot.begin(Axis(0, 1, "", share), Axis(low, high, "score α"))
        shown = np.clip(size * plot.x_axis.at(np.linspace(0, 1, _STEPS + 1)), 0, size).astype(int)
        edges = np.unique(np.concatenate([shown, ends, [0, size]]))
        plot.boxes((0, ends[0] / size), (low, high), look.muted, 0.16)
        plot.boxes((ends[0] / size, ends[1] / size), (low, high), look.label(explanation.candidate), 0.25)
        heights = np.minimum(ranked[edges[:-1]], high)
        plot.curve(
            np.repeat(edges, 2)[1:-1] / size, np.repeat(heights, 2), look.muted, Stroke.PLAIN, "scores"
        )
        plot.vertical(significance, look.ink, Stroke.THEORY)
        plot.points(explanation.p_value, min(score, high), look.ink, 12, "diamond", name="new example")
        plot.label(f"new: {score_text(score)}", explanation.p_value, min(score, high), look.ink, bold=True)
        plot.label(f"δ = {level(significance)}", significance, plot.y_axis.ends, look.ink)
        among = f" labelled {explanation.candidate_name}" * explanation.trace.experiment.predictor.by_label
        return (
            f"Of {counted(size, 'score')}{among}, {explanation.stranger:,} stranger (grey) and "
            f"{explanation.tied:,} equal, counting its own."
        )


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
