"""Step 3: the new score among all the others."""

import numpy as np

from tcmviz.engine.explain import Explanation
from tcmviz.gui.panels.why.step import WhyPanel, among_its_label
from tcmviz.gui.panels.why.table import draw_score_table
from tcmviz.gui.plotting.axes import Axis, share
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.text.wording import counted, level, score_text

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
        among = among_its_label(explanation)
        return (
            f"Of {counted(size, 'score')}{among}, {explanation.stranger:,} stranger (grey) and "
            f"{explanation.tied:,} equal, counting its own."
        )
