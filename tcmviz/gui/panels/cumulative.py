"""Errors, uncertain and empty regions so far, against what theory says of each."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from msgspec.structs import replace
from PySide6.QtWidgets import QHBoxLayout

from tcmviz.analysis.band import BandTable
from tcmviz.analysis.counts import RunCounts
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.panels.overlays import identify, list_pins
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.panels.timeline import mark_shift, time_axis, trials_upto
from tcmviz.gui.plotting.axes import Axis, share, whole
from tcmviz.gui.plotting.labels import FROM_THE_END, spots_along
from tcmviz.gui.plotting.marks import Stroke
from tcmviz.gui.plotting.plot import Plot
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import counted, level, percent, round_up
from tcmviz.theory.promises import why_no_target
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


def _series(view: View, run_counts: RunCounts, kind: str, significance: float, most: int = 160) -> _Series:
    trials = trials_upto(min(view.scored, len(run_counts.trace)), most, first=int(view.display.rates))
    counts = getattr(run_counts.counts(significance), kind).upto(trials)
    return _Series(
        trials, counts / (trials if view.display.rates else 1), int(counts[-1]) if len(counts) else 0
    )


def _share_from_zero(value: float) -> str:
    return share(value) if value >= 0 else ""


def _count_from_zero(value: float) -> str:
    return whole(value) if value >= 0 else ""


def _band(table: BandTable, significance: float, reach: float) -> tuple[Ints, Ints]:
    """Points crowd towards the start, where the band bends."""
    trials = np.unique(np.ceil(reach * np.linspace(1e-9, 1, 28) ** 2).astype(np.int64))
    return trials, np.array(table.limits(significance, trials))


class CumulativePanel(Panel):
    key = "cumulative"
    title = "Cumulative counts"
    explanation = (
        "Solid curves count the errors, the uncertain regions (several labels) and the empty ones so far. "
        "Dashed lines are theory: δ·n errors, and in the long run at least S(δ)·n uncertain. A predictor "
        "that reaches S(δ) has at most C(δ)·n empty; others can have more. On real data S and C are a "
        "reference classifier's, and no limits."
        "\nThe shaded band holds the errors at any one trial in 95% of runs under this teacher, "
        "so a curve may leave it for a while. It is exact for the ideal teacher and an approximation for "
        "others. The promise is for all trials together, not for each label."
    )

    def build(self) -> None:
        self.plots = [self.new_plot() for _ in _KINDS]
        self.plot, self._band = self.plots[0], lru_cache(maxsize=1)(_band)
        self._row = QHBoxLayout()
        for plot in self.plots:
            self._row.addWidget(plot)
        self.body.addLayout(self._row, 1)
        self.units = flat_button(
            "Show rates", "Switch between counts and shares of the trials", self._switch, "link"
        )
        self.header.addWidget(self.units)

    def _switch(self) -> None:
        self.bench.display = replace(self.bench.display, rates=not self.bench.display.rates)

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
            self.legend.list_out([("━", self.look.muted, "observed"), ("╌", self.look.muted, "theory")])
            self._draw_together(view)

    def _begin(
        self, plot: Plot, view: View, series: list[_Series], least_rate: float, title: str = ""
    ) -> None:
        x_axis, line = time_axis(view), plot.text_size("0")[1]
        if view.display.rates:
            # The first few trials swing from 0 to 1, and would flatten the rest.
            highest = max(
                [least_rate, *(each.values[len(each.values) // 8 :].max(initial=0) for each in series)]
            )
            top = min(round_up(1.15 * highest), 1.05)
        else:
            top = round_up(1.1 * max([least_rate * x_axis.high, 4, *(each.count for each in series)]))
        # A strip below zero is the one clear place for the label of a curve that lies on the floor.
        strip = 0 if title else 1.3 * top * line / max(plot.height() - 4 * line, 4 * line)
        plot.begin(
            x_axis, Axis(-strip, top, title, _share_from_zero if view.display.rates else _count_from_zero)
        )
        mark_shift(plot, view)

    def _draw_together(self, view: View) -> None:
        plot, significance = self.plot, view.significance
        own = {kind: _series(view, view.run_counts, kind, significance) for kind in _KINDS}
        others = [
            (other, kind, _series(view, other.run_counts, kind, significance, 120))
            for other in view.overlays
            for kind in _KINDS
        ]
        limits = _limits(view)
        least_rate = max([1.3 * significance, *(rate for _, _, rate in limits)])
        self._begin(plot, view, [*own.values(), *(series for _, _, series in others)], least_rate)
        band_label = self._draw_band(plot, view)
        for kind, name, rate in limits:
            self._straight(plot, view, rate, self.colour(kind), name)
        for other, kind, series in others:
            colour = self.look.faded(self.colour(kind), 0.6)
            plot.curve(series.trials, series.values, colour, Stroke.PLAIN, f"{kind}, {other.title}")
        for kind, series in reversed(own.items()):
            plot.curve(series.trials, series.values, self.colour(kind), name=kind)
        # The lowest curve has the least room, so its label is placed first.
        for kind, series in sorted(own.items(), key=lambda each: each[1].count) if view.scored else ():
            words = counted(series.count, "error") if kind == "errors" else f"{series.count:,} {kind}"
            x, y = series.tail
            if kind == "empty" and y[0] < -plot.y_axis.low / 2:
                y = np.full(len(x), plot.y_axis.low)
            plot.label(
                f"{words} ({percent(series.count / view.scored)})",
                x,
                y,
                self.colour(kind),
                bold=True,
                points_at=True,
            )
        for kind, name, rate in [("errors", band_label, significance), *limits]:
            x = plot.x_axis.high * FROM_THE_END
            plot.label(name, x, rate * (1 if view.display.rates else x), self.colour(kind), points_at=True)
        telling = "empty" if own["empty"].count > own["uncertain"].count else "uncertain"
        for other, kind, series in others:
            if kind == telling and len(series.trials):
                identify(plot, other, *series.tail, self.colour(kind))
        list_pins(plot, view.overlays)

    def _straight(self, plot: Plot, view: View, rate: float, colour: str, name: str) -> None:
        ends = np.array([0, plot.x_axis.high])
        plot.curve(ends, rate * (1 if view.display.rates else ends), colour, Stroke.THEORY, name)

    def _draw_band(self, plot: Plot, view: View) -> str:
        """Returns its name."""
        name, deterministic = "δ" if view.display.rates else "δ·n", view.experiment.predictor.deterministic
        if len(view.trace):
            trials, counts = self._band(view.run_counts.band, view.significance, plot.x_axis.high)
            low, high = counts / (trials if view.display.rates else 1)
            plot.band(trials, 0 if deterministic else low, high, self.look.error, name="95% band")
        self._straight(plot, view, view.significance, self.look.error, name)
        band = "95% band" if view.run_counts.band.exact else "≈95% band"
        if view.experiment.broken_assumption:
            return f"{name}, {band} if exchangeable"
        return f"at most {name}" if deterministic else f"{name}, {band}"

    def _draw_levels(self, plot: Plot, view: View, kind: str) -> None:
        """One of the paper's Figures 1–3."""
        levels = sorted({*PAPER_LEVELS, view.significance}, key=lambda each: each != view.significance)
        series = [_series(view, view.run_counts, kind, each, 100) for each in levels]
        self._begin(plot, view, series, max(levels) if kind == "errors" else 0.01, kind)
        for significance, each in zip(levels, series, strict=True):
            chosen, colour = significance == view.significance, self.colour(kind)
            if kind == "errors":
                self._straight(
                    plot, view, significance, self.look.faded(colour, 0.4), f"δ·n at {level(significance)}"
                )
            stroke = Stroke.OBSERVED if chosen else Stroke.PLAIN
            plot.curve(each.trials, each.values, colour, stroke, f"{kind} at {level(significance)}")
            if each.count:
                plot.label(level(significance), *each.tail, colour, bold=chosen, points_at=True)
        if none := [
            level(each) for each, found in sorted(zip(levels, series, strict=True)) if not found.count
        ]:
            span = none[0] if len(none) == 1 else f"{none[0]} to {none[-1]}"
            plot.label(f"none at {span}", 0, plot.y_axis.high, self.look.muted)


def _limits(view: View) -> list[tuple[str, str, float]]:
    """The success curves' rates at δ that are worth drawing, with their kind and name."""
    if view.theory is None or why_no_target(view.experiment):
        return []
    suffix = ("" if view.display.rates else "·n") + ("" if view.theory.exact else " (reference estimate)")
    if view.significance <= view.theory.critical_significance:
        return [("uncertain", f"S(δ){suffix}", float(view.theory.success(view.significance)))]
    return [("empty", f"C(δ){suffix}", float(view.theory.complementary(view.significance)))]
