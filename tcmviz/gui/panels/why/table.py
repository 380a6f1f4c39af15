"""Every score of a small bag, worked out in a table."""

from collections.abc import Iterator

import numpy as np

from tcmviz.engine.explain import Explanation
from tcmviz.gui import theme
from tcmviz.gui.panels.why.step import among_its_label
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.plot import Plot
from tcmviz.text.abbreviation import short_names
from tcmviz.text.wording import counted, level, score_text, shortened

_HEADINGS = ("rank", "example", "neighbours", "score α", "before")
_MOST_OF_THE_WIDTH = 0.88

_Row = tuple[list[tuple[str, str]], bool]
"""The text and colour of each cell, and whether it is the new example's."""


def draw_score_table(plot: Plot, explanation: Explanation, significance: float) -> str:
    """From the strangest down. Returns the sentences that read it."""
    look, predictor = theme.current(), explanation.trace.experiment.predictor
    rows = [([(heading, look.muted) for heading in _HEADINGS], False), *_rows(explanation)]
    sizes = np.array(
        [[plot.text_size(text, theme.NORMAL, bold) for text, _ in cells] for cells, bold in rows]
    )
    widths, line = sizes[..., 0].max(axis=0) / plot.width(), sizes[..., 1].max()
    shrink = min(1, _MOST_OF_THE_WIDTH / widths.sum(), plot.height() / (1.1 * line * len(rows)))
    gap = (1 - shrink * widths.sum()) / len(widths)
    lefts = 0.01 + np.append(0, np.cumsum(shrink * widths + gap)[:-1])
    plot.begin(
        Axis(0, 1, ticks=None), Axis(0.5 - max(plot.height() / (2 * line), len(rows)), 0.5, ticks=None)
    )
    at_least, count = explanation.stranger + explanation.tied, len(explanation.ranked)
    plot.boxes((0, 1), (-at_least - 0.5, -0.5), look.accent, 0.12)
    for row, (cells, bold) in enumerate(rows):
        for (text, colour), left in zip(cells, lefts, strict=True):
            plot.text(text, left, -row, colour, (0, 0.5), int(shrink * theme.NORMAL), bold)
    among = among_its_label(explanation)
    words = f"Shaded: {at_least} of the {counted(count, 'score')}{among}, at least as strange as the new one."
    if predictor.deterministic and significance < 1 / count:
        return f"{words} No p-value is below 1/{count}, so δ = {level(significance)} can leave no label out."
    return words + " “Before” is a score that the new example changed." * bool(len(explanation.changed))


def _rows(explanation: Explanation) -> Iterator[_Row]:
    look, trace, breakdown = theme.current(), explanation.trace, explanation.breakdown
    labels = np.append(trace.stream.labels[explanation.members], explanation.candidate)
    numbers = [*(explanation.members + 1), "?" if explanation.probe else explanation.trial]
    names = [f"{n}: {short_names(trace.label_names, 6)[y]}" for n, y in zip(numbers, labels, strict=True)]
    scores, new = np.append(breakdown.after, breakdown.score), len(labels) - 1
    is_ranked = (labels == explanation.candidate) | (not trace.experiment.predictor.by_label)
    for place in np.lexsort((-scores, ~is_ranked)).tolist():
        own, ink = explanation.every_breakdown[place], look.ink if is_ranked[place] else look.faint
        # The ratio's numerator first.
        near = own.neighbours[np.argsort(labels[own.neighbours] != labels[place], kind="stable")]
        cells = [
            (str((scores[is_ranked] >= scores[place]).sum()) if is_ranked[place] else "–", ink),
            (names[place] + ", new" * (place == new), look.readable(look.label(labels[place]))),
            (shortened(", ".join(names[each] for each in near), 24) or "–", ink),
            (" = ".join(filter(None, [own.fraction(), score_text(scores[place])])), ink),
            (score_text(breakdown.before[place]) if place in explanation.changed else "", look.muted),
        ]
        yield cells, place == new
