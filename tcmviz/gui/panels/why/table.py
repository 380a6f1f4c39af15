"""Every score of a small bag, worked out in a table."""

import numpy as np

from tcmviz.engine.explain import Explanation
from tcmviz.gui import theme
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.plot import Plot
from tcmviz.text.abbreviation import short_names
from tcmviz.text.wording import counted, level, score_text, shortened

_COLUMNS = (("rank", 0.01), ("example", 0.11), ("neighbours", 0.31), ("score α", 0.58), ("before", 0.87))


def draw_score_table(plot: Plot, explanation: Explanation, significance: float) -> str:
    """From the strangest down. Returns the sentences that read it."""
    look, trace, breakdown = theme.current(), explanation.trace, explanation.breakdown
    names = short_names(trace.label_names, 6)
    labels = np.append(trace.stream.labels[explanation.members], explanation.candidate)
    numbers = [*map(str, explanation.members + 1), "?" if explanation.probe else str(explanation.trial)]
    scores, new = np.append(breakdown.after, breakdown.score), len(labels) - 1
    is_ranked = (labels == explanation.candidate) | (not trace.experiment.predictor.by_label)
    line = plot.text_size("0")[1]
    rows = max(plot.height() / (2 * line), len(labels) + 1)
    size = (
        theme.NORMAL
        if plot.height() > 1.3 * line * rows
        else min(theme.SMALL, theme.SMALL * plot.height() / (line * rows))
    )
    plot.begin(Axis(0, 1, ticks=None), Axis(0.5 - rows, 0.5, ticks=None))
    for heading, left in _COLUMNS:
        plot.text(heading, left, 0, look.muted, (0, 0.5), min(size, theme.SMALL))
    at_least = explanation.stranger + explanation.tied
    plot.boxes((0, 1), (-at_least - 0.5, -0.5), look.accent, 0.12)
    for row, place in enumerate(np.lexsort((-scores, ~is_ranked)).tolist(), start=1):
        own, ink = explanation.every_breakdown[place], look.ink if is_ranked[place] else look.faint
        # The ratio's numerator first.
        near = sorted(own.neighbours.tolist(), key=lambda other: labels[other] != labels[place])
        working = " = ".join(filter(None, dict.fromkeys([own.fraction(), score_text(scores[place])])))
        cells = (
            (str((scores[is_ranked] >= scores[place]).sum()) if is_ranked[place] else "–", ink),
            (
                f"{numbers[place]}: {names[labels[place]]}" + ", new" * (place == new),
                look.readable(look.label(labels[place])),
            ),
            (
                shortened(", ".join(f"{numbers[each]}: {names[labels[each]]}" for each in near), 18) or "–",
                ink,
            ),
            (working, ink),
            (score_text(breakdown.before[place]) if place in explanation.changed else "", look.muted),
        )
        for (text, colour), (_, left) in zip(cells, _COLUMNS, strict=True):
            plot.text(text, left, -row, colour, (0, 0.5), size, bold=place == new)
    count = len(explanation.ranked)
    among = f" labelled {explanation.candidate_name}" * trace.experiment.predictor.by_label
    words = f"Shaded: {at_least} of the {counted(count, 'score')}{among}, at least as strange as the new one."
    if trace.experiment.predictor.deterministic and significance < 1 / count:
        return f"{words} No p-value is below 1/{count}, so δ = {level(significance)} can leave no label out."
    return words + " “Before” is a score that the new example changed." * bool(len(explanation.changed))
