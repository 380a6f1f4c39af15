"""Whether a model's probabilities are true: the reliability diagram, its histogram, and the usual figures."""

from functools import lru_cache

import numpy as np
from msgspec.structs import replace

from tcmviz.analysis.calibration.model import is_beyond_chance
from tcmviz.analysis.claims import DIAGRAM_BINS, ECE_BINS, Claims, Reliability
from tcmviz.gui import theme
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.controls.bound import Choice, Entry
from tcmviz.gui.panels.calibration.base import draw_intervals
from tcmviz.gui.panels.model.base import ClaimsPanel
from tcmviz.gui.panels.panel import NO_MARK, MarkMeaning
from tcmviz.gui.plotting.axes import Axis, share, whole
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.text.wording import counted, named, percent, percent_short_of_ends, round_up, shortened, span
from tcmviz.workbench.audit import Audit
from tcmviz.workbench.view import View

_TOO_LOW_TO_SEE = 0.03
"""A bar below this share of its axis gets its count written over it."""


@lru_cache(maxsize=1)
def _label_entries(names: tuple[str, ...]) -> list[Entry]:
    likeliest = ("Top label", None, "The label to which the model gives the most probability, at each trial")
    return [likeliest, *((f"Label {shortened(name, 30)}", name, "") for name in names)]


def _chosen_label(view: View) -> int | None:
    """Return the label that the diagram is about, or None for the likeliest."""
    name, names = view.display.model_label, view.trace.label_names
    return names.index(name) if name is not None and name in names else None


class _BinsPanel(ClaimsPanel):
    """A plot of the bins of the claimed probability."""

    def draw_claims(self, audit: Audit, claims: Claims) -> None:
        view, label = audit.view, _chosen_label(audit.view)
        bins, least = claims.reliability(view.scored, label), claims.least_claim(label)
        name = "the top label" if label is None else named(view.trace.label_names[label], 14)
        # The axis runs a little past its ends, where the points of a sure model lie.
        margin = 0.025 * (1 - least)
        x_axis = Axis(least - margin, 1 + margin, f"claimed probability of {name}", share)
        self.draw_bins(audit, claims, bins, x_axis)

        def about(x: float, y: float) -> MarkMeaning:
            place = int(np.abs(bins.left + bins.width / 2 - x).argmin())
            if abs(bins.left[place] + bins.width / 2 - x) > bins.width / 2 + margin:
                return NO_MARK
            low, high = (each[place] for each in bins.interval)
            trials = counted(int(bins.trials[place]), "trial")
            return (
                f"Claims of {span(bins.left[place], bins.left[place] + bins.width)}: {trials}\n"
                f"claimed {percent_short_of_ends(bins.claimed[place])} on average\n"
                f"true on {percent(bins.observed[place])} (95% interval {span(low, high)})"
            ), None

        self.selector.offer(about)

    def draw_bins(self, audit: Audit, claims: Claims, bins: Reliability, x_axis: Axis) -> None:
        raise NotImplementedError


class ReliabilityPanel(_BinsPanel):
    key = "reliability"
    title = "Reliability"
    explanation = (
        f"The trials are put in {DIAGRAM_BINS} bins by the probability that the model claimed. Each point "
        "shows how often those claims came true, with a 95% interval. If the probabilities are true, the "
        "points follow the diagonal, though about one interval in twenty misses it. Below the diagonal the "
        "model claims too much.\nA fitted model is judged only on rows that it had not yet learned."
    )
    has_remark = True

    def build(self) -> None:
        super().build()
        self.label = Choice(
            self.bridge, "Label", "The label whose probabilities are checked", self._labels, self._choose
        )
        self.header.addWidget(self.label)

    def _labels(self) -> tuple[list[Entry], object]:
        names = self.bridge.view.trace.label_names if self.bridge.view else ()
        chosen = self.bench.display.model_label
        return _label_entries(names), chosen if chosen in names else None

    def _choose(self, name: str | None) -> None:
        self.bench.display = replace(self.bench.display, model_label=name)

    def draw(self, view: View) -> None:
        self.label.sync()
        self.label.setFixedWidth(self.look.px(110))
        super().draw(view)

    def draw_bins(self, audit: Audit, claims: Claims, bins: Reliability, x_axis: Axis) -> None:
        plot, look, label = self.plot, self.look, _chosen_label(audit.view)
        plot.begin(x_axis, Axis(-0.02, 1.02, "how often it is true", share))
        plot.straight(0, 1, look.ink, name="true probabilities", series="theory")
        for other in audit.overlays:
            theirs = other.stats.claims
            if theirs and theirs.count(other.scored) and theirs.trace.label_names == claims.trace.label_names:
                pinned = theirs.reliability(other.scored, label)
                self.overlay_curve(other, pinned.claimed, pinned.observed, look.accent, "came true")
        draw_intervals(plot, bins.claimed, *bins.interval)
        plot.curve(bins.claimed, bins.observed, look.accent, Stroke.PLAIN, series="came true")
        plot.points(bins.claimed, bins.observed, look.accent, 8, name="came true")
        plot.label("claims too much", x_axis.at([0.8, 0.6]), [0.06, 0.06], look.muted, series="theory")
        plot.label("claims too little", x_axis.at([0.2, 0.4]), [0.94, 0.94], look.muted, series="theory")
        gap = claims.gap(audit.view.scored, label)
        digits = 1 if gap.by_chance >= 0.001 else 2
        words = f"Mean gap {percent(gap.ece, digits)}; chance gives about {percent(gap.by_chance, digits)}."
        self.remark.say(words, "error" if is_beyond_chance(gap) else "ink")


class ConfidencePanel(_BinsPanel):
    key = "model-confidence"
    title = "How often it claims that"
    explanation = (
        "The number of trials in each bin of the reliability diagram. A gap from the diagonal matters most "
        "where the bar is tall."
    )

    def draw_bins(self, audit: Audit, claims: Claims, bins: Reliability, x_axis: Axis) -> None:
        self.plot.begin(x_axis, Axis(0, round_up(1.05 * bins.trials.max()), "trials", whole))
        sides = bins.left + 0.06 * bins.width, bins.left + 0.94 * bins.width
        self.plot.boxes(sides, (0, bins.trials), self.look.accent, 0.55, "trials")
        for middle, trials in zip(bins.left + bins.width / 2, bins.trials.tolist(), strict=True):
            if trials < min(_TOO_LOW_TO_SEE * self.plot.y_axis.high, 1000):
                self.plot.text(str(trials), middle, trials, self.look.muted, (0.5, 1), size=9)


class ModelFiguresPanel(ClaimsPanel):
    key = "model-figures"
    title = "The model's figures"
    explanation = (
        "Accuracy is how often the likeliest label is the true one, and confidence is that label's "
        f"probability. The calibration error is the mean gap between the two over {ECE_BINS} bins of equally "
        "many trials; even true probabilities have a gap, by chance. The Brier score is the mean of "
        "Σ (π(y) − [y is true])² over all labels, from 0 to 2. The log loss is the mean of −ln π(true "
        "label), where a probability of 0 counts as 2×10⁻¹⁶. For those three, lower is better."
    )

    def build(self) -> None:
        super().build()
        self.mistakes = flat_button(
            "Most confident mistakes →",
            "List the rows on which the model was surest and wrong",
            lambda: self.bench.go_to("calibration", "mistakes"),
            "link",
        )
        self.compare = flat_button(
            "Compare with others →",
            "Set it beside other models and scores, on the same shuffles",
            lambda: self.bench.go_to("tuning", "predictors"),
            "link",
        )
        self.body.addWidget(self.mistakes)
        self.body.addWidget(self.compare)

    def draw_claims(self, audit: Audit, claims: Claims) -> None:
        plot, look, figures = self.plot, self.look, claims.figures(audit.view.scored)
        length = audit.view.experiment.length
        rows = (
            ("Trials judged", f"{figures.trials:,}" + (f" of {length:,}" if figures.trials < length else "")),
            ("Accuracy", percent_short_of_ends(figures.accuracy)),
            ("Mean confidence", percent_short_of_ends(figures.mean_confidence)),
            ("Calibration error (ECE)", percent(figures.ece)),
            ("Brier score", f"{figures.brier:.4f}"),
            ("Log loss", f"{figures.log_loss:.4f}"),
        )
        plot.begin_table(len(rows))
        for row, (name, value) in enumerate(rows):
            plot.table_row(row, [(name, look.muted)], [0.01], left=True)
            plot.table_row(row, [(value, look.ink)], [0.98], theme.SMALL, bold=True)
