"""Errors by part of the object space."""

import numpy as np

from tcmviz.analysis.calibration.intervals import shares_of
from tcmviz.analysis.calibration.parts import Parts
from tcmviz.analysis.listing import TrialQuery
from tcmviz.analysis.placement import placement_of
from tcmviz.gui.panels.calibration.base import (
    ROOM_FOR_A_LABEL,
    AuditPanel,
    draw_intervals,
    highest_worth_showing,
    mark_promised_rate,
    rate_axis,
)
from tcmviz.gui.panels.examples.scene import dots_by_label
from tcmviz.gui.panels.selecting import NO_MARK, MarkMeaning
from tcmviz.gui.plotting.axes import Axis
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import counted, percent, shortened
from tcmviz.workbench.audit import Audit
from tcmviz.workbench.view import View

_MOST_DOTS = 600
_TRIALS_FOR_A_RATE = 10


class ErrorsByPartPanel(AuditPanel):
    key = "errors-by-part"
    title = "Errors by part of the object space"
    explanation = (
        "No TCM promises δ in each part of the space: errors gather where labels mix, and that is no fault. "
        "One feature is cut into slices with equally many objects, each with an approximate 95% interval "
        "that allows for the teacher. Several features are shown as a grid over the plane, or over two "
        "principal components, with a dot for each recent object. A cell is red where its interval lies "
        f"above δ and blue where below, and has no number until it has {_TRIALS_FOR_A_RATE} trials."
    )

    def draw_audit(self, audit: Audit) -> None:
        view, parts = audit.view, audit.stats.parts()
        errors, trials = audit.stats.errors_by_part(parts, view.significance, view.scored)
        draw = self._draw_slices if len(parts.edges) == 1 else self._draw_grid
        draw(audit, parts, errors, trials)

    def _draw_slices(self, audit: Audit, parts: Parts, errors: Ints, trials: Ints) -> None:
        """Slices are drawn equally wide, so that a far outlier does not squeeze the rest."""
        plot, look, significance = self.plot, self.look, audit.view.significance
        rates, (low, high) = shares_of(errors, trials), audit.stats.interval(errors, trials, significance)
        ticks = tuple(enumerate(_edge_texts(parts.edges[0])))
        x_axis = Axis(
            0, ROOM_FOR_A_LABEL * len(trials), f"{shortened(parts.axis_names[0], 30)}, in slices", ticks
        )
        plot.begin(x_axis, rate_axis(highest_worth_showing(rates, high, significance)))
        seen = np.flatnonzero(trials)
        plot.boxes((seen + 0.03, seen + 0.97), (0, rates[seen]), look.error, 0.55, "error rate")
        draw_intervals(plot, seen + 0.5, low[seen], high[seen])
        mark_promised_rate(plot, significance)
        self.legend.list_out([("│", look.ink, "≈95% interval; δ is not promised for each part")])
        self.selector.offer(lambda x, y: _about_part(errors, trials, (int(np.floor(x)),)))

    def _draw_grid(self, audit: Audit, parts: Parts, errors: Ints, trials: Ints) -> None:
        plot, look, significance = self.plot, self.look, audit.view.significance
        rates, (low, high) = shares_of(errors, trials), audit.stats.interval(errors, trials, significance)
        across, up = parts.edges
        titles = (shortened(name, 22) for name in parts.axis_names)
        plot.begin(
            *(Axis(edges[0], edges[-1], title) for edges, title in zip(parts.edges, titles, strict=True))
        )
        enough = trials >= _TRIALS_FOR_A_RATE
        above, below = enough & (low > significance), enough & (high < significance)
        kinds = (
            (above, look.error, "above δ"),
            ((trials > 0) & ~above & ~below, look.faint, "could be δ"),
            (below, look.accent, "below δ"),
        )
        for cells, colour, name in kinds:
            column, row = np.nonzero(cells)
            plot.boxes((across[column], across[column + 1]), (up[row], up[row + 1]), colour, 0.25, name)
        self.legend.list_out([("■", look.faded(colour, 0.4), name) for _, colour, name in kinds])
        self._draw_objects(audit.view)
        for column, row in np.argwhere(enough):
            x, y = across[column : column + 2].mean(), up[row : row + 2].mean()
            words = percent(rates[column, row], int(rates[column, row] < 0.1))
            plot.text(words, x, y, look.ink, bold=bool(above[column, row]))
        self.selector.offer(
            lambda x, y: _about_part(
                errors, trials, (int(np.searchsorted(across, x)) - 1, int(np.searchsorted(up, y)) - 1)
            )
        )

    def _draw_objects(self, view: View) -> None:
        recent = slice(max(view.scored - _MOST_DOTS, 0), view.scored)
        x, y = placement_of(view.trace.stream).positions[recent].T
        dots_by_label(self.plot, x, y, view.trace.labels[recent], 4.5, 0.35)


def _edge_texts(edges: Floats) -> list[str]:
    """Rounded to a tenth of the narrowest slice, or less."""
    widths = np.diff(edges)
    decimals = 1 - int(np.floor(np.log10(widths[widths > 0].min())))
    return [f"{round(edge, decimals) + 0:,.12g}".replace("-", "−") for edge in edges.tolist()]


def _about_part(errors: Ints, trials: Ints, part: tuple[int, ...]) -> MarkMeaning:
    if not all(0 <= index < size for index, size in zip(part, trials.shape, strict=True)) or not trials[part]:
        return NO_MARK
    share = percent(errors[part] / trials[part])
    words = f"{counted(int(errors[part]), 'error')} in {counted(int(trials[part]), 'trial')} ({share})"
    return words, TrialQuery("errors", part=int(np.ravel_multi_index(part, trials.shape)))
