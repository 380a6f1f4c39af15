"""Errors, uncertain and empty regions so far, against what theory says of each."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from PySide6.QtWidgets import QHBoxLayout

from tcmviz.analysis.band import BandTable
from tcmviz.analysis.claims import has_claims
from tcmviz.analysis.counts import RunCounts
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.panels.pins import draw_overlay, identify, list_pins
from tcmviz.gui.panels.shared_axes import mark_events, meaning_of_bound, time_axis, trials_on
from tcmviz.gui.plotting.axes import Axis, share, whole
from tcmviz.gui.plotting.labels import FROM_THE_END, spots_along
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.plot import CurveEnd, Plot, write_in_margin
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import counted, level, percent, round_up
from tcmviz.theory.promises import provided, why_no_target
from tcmviz.workbench.audit import current_audit
from tcmviz.workbench.view import View

PAPER_LEVELS = (0.01, 0.02, 0.03, 0.04, 0.05)
_KINDS = ("errors", "uncertain", "empty")


@dataclass(frozen=True, eq=False)
class _Series:
    trials: Ints
    values: Floats
    count: int

    @property
    def tail(self) -> tuple[Floats, Floats]:
        return spots_along(self.trials, self.values)


def _with_margin(plot: Plot, axis: Axis, widest: str) -> Axis:
    """Lengthen an axis to make room for a name after its end, unless it is zoomed."""
    if axis.before_zoom:
        return axis
    margin, line = plot.text_size(widest, bold=True)[0] + 8, plot.text_size("0")[1]
    low, high = axis.scaled(axis.ends).tolist()
    end = high + (high - low) * margin / max(plot.width() - 5 * line - margin, margin)
    return replace(axis, high=float(axis.unscaled(end)), highest_tick=axis.high)


def _series(view: View, axis: Axis, run_counts: RunCounts, kind: str, delta: float) -> _Series:
    trials = trials_on(axis, min(view.scored, len(run_counts.trace)), 160, first=int(view.display.rates))
    counts = getattr(run_counts.counts(delta), kind).upto(trials)
    return _Series(
        trials, counts / (trials if view.display.rates else 1), int(counts[-1]) if len(counts) else 0
    )


def _band(table: BandTable, delta: float, axis: Axis) -> tuple[Ints, Ints]:
    """Return trials and the band's limits at them. They crowd towards the start, where the band bends."""
    along = np.linspace(0, 1, 28) ** (1 if axis.log or axis.low else 2)
    trials = np.unique(np.maximum(axis.at(along).round(), 1).astype(np.int64))
    return trials, np.array(table.limits(delta, trials))


class CumulativePanel(Panel):
    key = "cumulative"
    title = "Cumulative counts"
    explanation = (
        "Solid curves count the errors, the uncertain regions (several labels) and the empty ones so far. "
        "Dashed lines are theory: δ·n errors, and in the long run at least S(δ)·n uncertain. A predictor "
        "that reaches S(δ) has at most C(δ)·n empty; others can have more. On real data S and C are a "
        "reference classifier's, or your own model's if you gave its probabilities, and no limits."
        "\nThe shaded band holds the errors at any one trial in 95% of runs under this teacher, "
        "so a curve may leave it for a while. It is exact for the ideal teacher and an approximation for "
        "others. The promise is for all trials together, not for each label.\nThe mean size is the number of "
        "labels in a region, averaged over the trials so far. Dotted lines mark each fit of a model and each "
        "restart; before the first fit the plot is tinted."
    )

    def build(self) -> None:
        row = QHBoxLayout()
        for _ in _KINDS:
            row.addWidget(self.new_plot())
        self.plot, self._band = self.plots[0], lru_cache(maxsize=1)(_band)
        self.body.addLayout(row, 1)
        self.units = flat_button(
            "Show rates", "Switch between counts and shares of the trials", self._switch, "link"
        )
        self.header.addWidget(self.units)

    def _switch(self) -> None:
        self.bench.display = self.bench.display.switched("rates", not self.bench.display.rates)

    def colour(self, kind: str) -> str:
        return {"errors": self.look.error, "uncertain": self.look.uncertain, "empty": self.look.empty}[kind]

    def draw(self, view: View) -> None:
        display = view.display
        self.retitle("Rates so far" if display.rates else self.title)
        self.units.setText("Show counts" if display.rates else "Show rates")
        for plot in self.plots[1:]:
            plot.setVisible(display.several_levels)
        self.body.activate()
        if display.several_levels:
            self.legend.list_out([("", self.look.muted, "this run only")] if view.overlays else [])
            for plot, kind in zip(self.plots, _KINDS, strict=True):
                self._draw_levels(plot, view, kind)
        else:
            strokes = [("━", self.look.muted, "observed"), ("╌", self.look.muted, "theory")]
            size = view.run_counts.mean_size(view.delta, view.scored) if view.scored else None
            sizes = [] if size is None else [("", self.look.ink, f"mean size {size:.2f}")]
            self.legend.list_out([*sizes, *strokes], sizes)
            self._draw_together(view)

    def _begin(
        self, plot: Plot, view: View, x_axis: Axis, series: list[_Series], least_rate: float, title: str = ""
    ) -> None:
        line = plot.text_size("0")[1]
        if view.display.rates:
            # The first few trials swing from 0 to 1, and would flatten the rest.
            highest = max(
                [least_rate, *(each.values[len(each.values) // 8 :].max(initial=0) for each in series)]
            )
            top = min(round_up(1.15 * highest), 1.05)
        else:
            last_trial = min(x_axis.high, x_axis.highest_tick)
            top = round_up(1.1 * max([least_rate * last_trial, 4, *(each.count for each in series)]))
        # A strip below zero is the one clear place for the label of a curve that lies on the floor.
        strip = 0 if title else 1.3 * top * line / max(plot.height() - 4 * line, 4 * line)
        title = title or ("share of trials" if view.display.rates else "count")
        plot.begin(x_axis, Axis(-strip, top, title, share if view.display.rates else whole, lowest_tick=0))

    def _draw_together(self, view: View) -> None:
        plot, delta = self.plot, view.delta
        x_axis = time_axis(plot, view)
        own = {kind: _series(view, x_axis, view.run_counts, kind, delta) for kind in _KINDS}
        others = [
            (other, kind, _series(view, x_axis, other.run_counts, kind, delta))
            for other in view.overlays
            for kind in _KINDS
        ]
        limits, naive = _limits(view), self._naive_errors(view, x_axis)
        least_rate = max([1.3 * delta, *(rate for _, _, rate in limits)])
        least_rate = max(least_rate, naive.count / max(view.scored, 1)) if naive else least_rate
        self._begin(plot, view, x_axis, [*own.values(), *(series for _, _, series in others)], least_rate)
        if view.playing_fast:  # The theory holds still meanwhile, so it is painted only once.
            theory = (view.run_counts, delta, view.display.rates, limits)
            plot.backdrop(theory, lambda: self._draw_theory(view, limits))
        else:
            self._draw_theory(view, limits)
        mark_events(plot, view)
        for other, kind, series in others:
            draw_overlay(plot, other, series.trials, series.values, self.colour(kind), kind, under=kind)
        for kind, series in reversed(own.items()):
            plot.curve(series.trials, series.values, self.colour(kind), name=kind)
        if naive:
            plot.curve(naive.trials, naive.values, self.look.accent, name="naive sets")
            words = f"naive sets: {counted(naive.count, 'error')}"
            plot.label(words, *naive.tail, self.look.accent, bold=True, points_at=True, series="naive sets")
        # The lowest curve has the least room, so its label is placed first.
        for kind, series in sorted(own.items(), key=lambda each: each[1].count) if view.scored else ():
            words = counted(series.count, "error") if kind == "errors" else f"{series.count:,} {kind}"
            x, y = series.tail
            if kind == "empty" and y[0] < -plot.y_axis.low / 2 and not plot.y_axis.before_zoom:
                y = np.full(len(x), plot.y_axis.low)
            words += f" ({percent(series.count / max(series.trials[-1], 1))})"
            plot.label(words, x, y, self.colour(kind), bold=True, points_at=True, series=kind)
        named = [(kind, f"{meaning_of_bound(view, kind)}, {symbol}", rate) for kind, symbol, rate in limits]
        for kind, name, rate in [("errors", _name_of_expected(view), delta), *named]:
            x = x_axis.at(FROM_THE_END)
            heights = rate * (1 if view.display.rates else x)
            plot.label(name, x, heights, self.colour(kind), points_at=True, series=f"{kind}/theory")
        # A pin's number goes on one of its curves: the highest on show, and errors only as a last resort.
        numbered = max(
            ("uncertain", "empty", "errors"),
            key=lambda kind: (plot.shows(kind), kind != "errors", own[kind].count),
        )
        for other, kind, series in others:
            if kind == numbered and len(series.trials):
                identify(plot, other, *series.tail, self.colour(kind), under=kind)
        list_pins(plot, view.overlays)

    def _naive_errors(self, view: View, axis: Axis) -> _Series | None:
        """Count the errors of a model's own sets, if the user asks. They start at the model's first fit."""
        wanted = view.display.naive_sets and has_claims(view.experiment)
        audit = current_audit(self.bench, view) if wanted else None
        if not (audit and (claims := audit.stats.claims) and claims.count(audit.view.scored)):
            return None
        trials = trials_on(axis, audit.view.scored, 160, first=int(claims.trials[0]) + 1)
        if not len(trials):
            return None
        counts = np.searchsorted(claims.trials[claims.naive_errors(view.delta)], trials)
        with_model = np.searchsorted(claims.trials, trials)
        return _Series(trials, counts / (with_model if view.display.rates else 1), int(counts[-1]))

    def _draw_theory(self, view: View, limits: list[tuple[str, str, float]]) -> None:
        """Draw δ·n, its band, and these limits. An adaptive level steers the errors, so it has no band."""
        plot, rates = self.plot, view.display.rates
        if len(view.trace) and not view.experiment.adapt:
            trials, counts = self._band(view.run_counts.band, view.delta, plot.x_axis)
            low, high = counts / (trials if rates else 1)
            low = 0 if view.experiment.predictor.deterministic else low
            plot.band(trials, low, high, self.look.error, name="95% band", series="errors/theory")
        if view.theory and not view.theory.exact:
            limits = [(kind, f"{symbol} ({meaning_of_bound(view, kind)})", y) for kind, symbol, y in limits]
        for kind, name, rate in [("errors", "δ" if rates else "δ·n", view.delta), *limits]:
            intercept, slope = (rate, 0.0) if rates else (0.0, rate)
            plot.straight(intercept, slope, self.colour(kind), name=name, series=f"{kind}/theory")

    def _draw_levels(self, plot: Plot, view: View, kind: str) -> None:
        """Draw one kind of count at several levels, as in one of the paper's Figures 1 to 3."""
        levels = sorted({*PAPER_LEVELS, view.delta}, key=lambda each: each != view.delta)
        x_axis = time_axis(plot, view)
        series = [_series(view, x_axis, view.run_counts, kind, each) for each in levels]
        x_axis = _with_margin(plot, x_axis, f"  {level(view.delta)}")
        self._begin(plot, view, x_axis, series, max(levels) if kind == "errors" else 0.01, kind)
        mark_events(plot, view)
        ends = []
        for delta, each in zip(levels, series, strict=True):
            chosen, colour, name = delta == view.delta, self.colour(kind), level(delta)
            if kind == "errors":  # It ends with the observed curve, clear of the names.
                expected = delta * (1 if view.display.rates else each.trials)
                pale = self.look.faded(colour, 0.4)
                plot.curve(each.trials, expected, pale, Stroke.THEORY, f"δ·n at {name}", f"{name}/theory")
            stroke = Stroke.OBSERVED if chosen else Stroke.PLAIN
            plot.curve(each.trials, each.values, colour, stroke, f"{kind} at {name}", name)
            if each.count and plot.shows(name):
                ends.append(CurveEnd(f" {name}", each.values[-1], colour, chosen, name))
        if ends:
            write_in_margin(plot, series[0].trials[-1], ends, gap=6)
        if none := [each for each, found in zip(levels, series, strict=True) if not found.count]:
            span = level(none[0]) if len(none) == 1 else f"{level(min(none))} to {level(max(none))}"
            plot.label(f"none at {span}", x_axis.low, plot.y_axis.high, self.look.muted)


def _name_of_expected(view: View) -> str:
    """Return the words beside δ·n and its band."""
    name = "δ" if view.display.rates else "δ·n"
    band = "95% band" if view.run_counts.band.exact else "≈95% band"
    if view.experiment.adapt:
        return f"aimed at, {name}"
    if condition := provided(view.experiment, "exchangeable"):
        return f"expected{condition}, {name}, {band}"
    if view.experiment.predictor.deterministic:
        return f"expected at most {name}"
    return f"expected, {name}, {band}"


def _limits(view: View) -> list[tuple[str, str, float]]:
    """Return the kind, the symbol and the rate of whichever of S(δ) and C(δ) is worth drawing at this δ."""
    if view.theory is None or why_no_target(view.experiment):
        return []
    suffix = "" if view.display.rates else "·n"
    if view.delta <= view.theory.critical_delta:
        return [("uncertain", f"S(δ){suffix}", float(view.theory.success(view.delta)))]
    return [("empty", f"C(δ){suffix}", float(view.theory.complementary(view.delta)))]
