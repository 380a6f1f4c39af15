"""Step 2 where scores are fixed: their histogram, and the threshold that δ sets."""

import math

import numpy as np

from tcmviz.engine.explain import Explanation
from tcmviz.gui import theme
from tcmviz.gui.panels.why.step import among_its_label
from tcmviz.gui.plotting.axes import Axis, whole
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.plot import Plot
from tcmviz.text.wording import counted, level, round_up, score_text

_BINS = 20


def draw_calibration_scores(plot: Plot, explanation: Explanation, significance: float) -> str:
    """Returns the sentences that read it."""
    look, scores, score = theme.current(), explanation.rivals, explanation.breakdown.score
    threshold, (low, high) = explanation.threshold(significance), explanation.breakdown.score_range(scores)
    counts, edges = np.histogram(scores, _BINS, (round(low), round(high)))
    top = round_up(1.3 * max(counts.max(), 3))
    plot.begin(Axis(low, high, "score α"), Axis(0, top, "", whole))
    plot.boxes((max(threshold, low), high), (0, top), look.error, 0.08 * (threshold < high))
    plot.boxes((edges[:-1], edges[1:]), (0, counts), look.muted, 0.55, "calibration scores")
    plot.vertical(score, look.label(explanation.candidate), Stroke.PLAIN)
    plot.label("new", score, plot.y_axis.at([0.7, 0.5]), look.label(explanation.candidate), bold=True)
    bag = f"{counted(len(scores), 'example')}{among_its_label(explanation)} in the bag."
    if math.isinf(threshold):
        verb = "leave out" if threshold > 0 else "keep"
        return f"{bag} With so few, and this trial's τ, δ = {level(significance)} can {verb} no label."
    plot.vertical(threshold, look.error, Stroke.THEORY)
    plot.label("threshold", threshold, plot.y_axis.at([0.95, 0.6]), look.error)
    side = (
        "below it: in" if score < threshold else "above it: out" if score > threshold else "equal: τ decides"
    )
    return f"{bag} δ = {level(significance)} sets the threshold {score_text(threshold)}. The new α is {side}."
