"""Errors by part of the object space."""

import numpy as np

from tcmviz.analysis.calibration.intervals import shares_of
from tcmviz.analysis.calibration.parts import Parts
from tcmviz.analysis.placement import placement_of
from tcmviz.arrays import Ints
from tcmviz.gui.controls.bound import Combo
from tcmviz.gui.panels.calibration.base import AuditPanel, mark_promised_rate, rate_axis
from tcmviz.gui.plotting.axes import Axis
from tcmviz.stream import Stream
from tcmviz.wording import counted, percent, shortened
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
        f"above δ and green where below, and has no number until it has {_TRIALS_FOR_A_RATE} trials."
    )

    def build(self) -> None:
        super().build()
        self.cut = Combo("Cut by", "Cut the object space as a whole, or along one feature")
        self.cut.setFixedWidth(self.look.px(150))
        self.cut.activated.connect(lambda: self.bridge.redraw())
        self.header.addWidget(self.cut)
        self._features: tuple[str, ...] = ()

    def draw(self, view: View) -> None:
        self._offer_features(view.trace.stream)
        super().draw(view)

    def _offer_features(self, stream: Stream) -> None:
        names = () if stream.image_side or len(stream.feature_names) == 1 else stream.feature_names
        self.cut.setVisible(bool(names))
        if names != self._features:
            self._features = names
            features = [(f"by {shortened(name, 40)}", index, "") for index, name in enumerate(names)]
            self.cut.offer([("all features", None, ""), *features], None)

    def draw_audit(self, audit: Audit) -> None:
        view, chosen = audit.view, self.cut.currentIndex()
        parts = audit.ledger.parts(chosen - 1 if chosen > 0 else None)
        errors, trials = audit.ledger.errors_by_part(parts, view.significance, view.scored)
        draw = self._draw_slices if len(parts.edges) == 1 else self._draw_grid
        draw(audit, parts, errors, trials)

    def _draw_slices(self, audit: Audit, parts: Parts, errors: Ints, trials: Ints) -> None:
        """Slices are drawn equally wide, so that a far outlier does not squeeze the rest."""
        plot, look, significance = self.plot, self.look, audit.view.significance
        rates, (low, high) = shares_of(errors, trials), audit.ledger.interval(errors, trials, significance)
        ticks = tuple(enumerate(_distinct_texts(parts.edges[0].tolist())))
        highest = min(np.nanmax(high), 2 * max(np.nanmax(rates), significance))
        title = f"{shortened(parts.axis_names[0], 30)}, in slices"
        plot.begin(Axis(0, len(trials), title, ticks), rate_axis(max(highest, significance)))
        seen, half = np.flatnonzero(trials), len(trials) / plot.frame.area.width()
        plot.boxes((seen + 0.03, seen + 0.97), (0, rates[seen]), look.error, 0.55, "error rate")
        plot.boxes(
            (seen + 0.5 - half, seen + 0.5 + half), (low[seen], high[seen]), look.ink, name="≈95% interval"
        )
        mark_promised_rate(plot, significance)
        self.legend.list_out([("│", look.ink, "≈95% interval; δ is not promised for each part")])
        plot.tooltip_at = lambda x, y: _about_part(errors, trials, (int(np.floor(x)),))

    def _draw_grid(self, audit: Audit, parts: Parts, errors: Ints, trials: Ints) -> None:
        plot, look, significance = self.plot, self.look, audit.view.significance
        rates, (low, high) = shares_of(errors, trials), audit.ledger.interval(errors, trials, significance)
        across, up = parts.edges
        titles = (shortened(name, 22) for name in parts.axis_names)
        plot.begin(
            *(Axis(edges[0], edges[-1], title) for edges, title in zip(parts.edges, titles, strict=True))
        )
        kinds = (
            (low > significance, look.error, "above δ"),
            ((low <= significance) & (high >= significance), look.faint, "could be δ"),
            (high < significance, look.good, "below δ"),
        )
        for cells, colour, name in kinds:
            column, row = np.nonzero(cells)
            plot.boxes((across[column], across[column + 1]), (up[row], up[row + 1]), colour, 0.25, name)
        self.legend.list_out([("■", look.faded(colour, 0.4), name) for _, colour, name in kinds])
        self._draw_objects(audit.view)
        if plot.frame.area.height() / len(up) > 0.6 * plot.text_size("0")[1]:
            for column, row in np.argwhere(trials >= _TRIALS_FOR_A_RATE):
                x, y = across[column : column + 2].mean(), up[row : row + 2].mean()
                words = percent(rates[column, row], 1 if significance >= 0.005 else 2)
                plot.text(words, x, y, look.ink, bold=bool(low[column, row] > significance))
        plot.tooltip_at = lambda x, y: _about_part(
            errors, trials, (int(np.searchsorted(across, x)) - 1, int(np.searchsorted(up, y)) - 1)
        )

    def _draw_objects(self, view: View) -> None:
        recent = slice(max(view.scored - _MOST_DOTS, 0), view.scored)
        x, y = placement_of(view.trace.stream).positions[recent].T
        labels = view.trace.labels[recent]
        for label in np.unique(labels).tolist():
            self.plot.points(x[labels == label], y[labels == label], self.look.label(label), 4, opacity=0.35)


def _distinct_texts(edges: list[float]) -> list[str]:
    """With just enough digits to tell the edges apart."""
    for digits in range(2, 16):
        texts = [f"{float(f'{edge:.{digits}g}'):,.15g}".replace("-", "−") for edge in edges]
        if len(set(texts)) == len(texts):
            break
    return texts


def _about_part(errors: Ints, trials: Ints, part: tuple[int, ...]) -> str:
    if not all(0 <= index < size for index, size in zip(part, trials.shape, strict=True)) or not trials[part]:
        return ""
    share = percent(errors[part] / trials[part])
    return f"{counted(int(errors[part]), 'error')} in {counted(int(trials[part]), 'trial')} ({share})"
