"""The error curves of many seeds, as a fan."""

import numpy as np
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QSizePolicy

from tcmviz.analysis.band import binomial_band
from tcmviz.analysis.calibration.fan import MOST_RUNS, Fan, SplitSpread, fan_of, split_spread
from tcmviz.data.sources import Known
from tcmviz.experiment import Experiment
from tcmviz.gui import theme
from tcmviz.gui.buttons import push_button
from tcmviz.gui.controls.bound import Combo
from tcmviz.gui.panels.calibration.base import draw_error_band, label_along, mark_promised_rate, rate_axis
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.panels.shared_axes import mark_events, time_axis, trials_on
from tcmviz.gui.plotting.axes import Axis, whole
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.text import WINDOW_ONLY, Text, describe
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import counted, level, percent, round_up
from tcmviz.workbench.many_runs import ManyRuns
from tcmviz.workbench.view import View

_COUNTS = [(f"{count} seeds", count, "") for count in (10, 20, 50, 100, MOST_RUNS)]
_BARS = 40


def _what_a_seed_changes(experiment: Experiment) -> str:
    if isinstance(experiment.source, Known):
        return "Each seed draws fresh examples."
    if experiment.keeps_own_order:
        return f"In {experiment.order} order every seed has the same rows: only the random numbers change."
    if experiment.order == "sorted":
        return "Seeds reshuffle the same table within each label: they are not fresh data."
    return "Seeds reshuffle the same table: they are not fresh data."


class ManyRunsPanel(Panel):
    key = "many-runs"
    title = "Many runs"
    explanation = (
        "The same experiment with the seeds 0, 1, 2, …: each thin curve is one run's error rate so far. "
        "Under a teacher who meets condition (1), the fan closes in on δ; under too lazy a one it stays "
        "open. At any one trial about 95% of the curves should lie in the shaded band. On the right are "
        "their rates at the marked trial, which follows the playhead. With a model's fixed scores and a "
        "teacher who stops, they are instead the rates after the last label, against the Beta law of split "
        "conformal prediction.\nMoving δ needs no new runs."
    )

    def build(self) -> None:
        self.runs = ManyRuns(self.bench)
        self.bridge.settings_changed.connect(self._give_up_stale_runs)
        self.body.addLayout(self._controls())
        self.add_remark(lines=2)
        self.plot, self.spread = self.new_plot(), self.new_plot()
        row = QHBoxLayout()
        row.addWidget(self.plot, 4)
        row.addWidget(self.spread, 1)
        self.body.addLayout(row, 1)

    def _controls(self) -> QHBoxLayout:
        self.count = Combo("Number of seeds", "How many times to repeat the experiment")
        self.count.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        self.count.setSizeAdjustPolicy(Combo.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.count.setMinimumContentsLength(7)
        self.count.activated.connect(self._set_count)
        self.button = push_button("Run", "Start the runs, or cancel them and keep those done", self._toggle)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedWidth(self.look.px(110))
        describe(self.bar, "Runs finished", "How many of the runs are finished")
        self.status = Text(size=theme.SMALL, tone="muted")
        self.status.setProperty(WINDOW_ONLY, True)
        row = QHBoxLayout()
        row.setSpacing(8)
        for widget in (self.count, self.button, self.bar):
            row.addWidget(widget)
        row.addWidget(self.status, 1)
        return row

    def _give_up_stale_runs(self) -> None:
        """Stop the runs of an earlier experiment, even while another page is on show and nothing is drawn."""
        self.runs.follow(self.bench.wanted)

    def _set_count(self, index: int) -> None:
        self.runs.set_count(_COUNTS[index][1])
        self.bridge.redraw()

    def _toggle(self) -> None:
        if self.runs.running:
            self.runs.cancel()
        else:
            self.runs.start()
        self.bridge.redraw()

    def complete(self) -> None:
        self.runs.start()
        self.bridge.redraw()

    def draw(self, view: View) -> None:
        runs, experiment = self.runs, view.experiment
        runs.follow(self.bench.wanted)
        in_step = experiment.but(seed=0) == self.bench.wanted.but(seed=0)
        if in_step and view.trace.finished:
            runs.start_if_cheap()
        self._show_controls(experiment)
        if in_step and runs.grids:
            self._draw_runs(view, fan_of(runs.grids, experiment.length, view.delta))
            return
        self.remark.say("")
        self.spread.setVisible(False)
        waiting = runs.running or not in_step or not view.trace.finished
        invitation = "Press Run to repeat this experiment with other seeds."
        self.plot.only_message("Running…" if waiting else invitation)

    def _show_controls(self, experiment: Experiment) -> None:
        runs = self.runs
        self.count.offer(_COUNTS, runs.count)
        self.button.setText("Cancel" if runs.running else "Run")
        self.button.setAccessibleName(self.button.text())
        self.button.setEnabled(not runs.finished)
        self.bar.setRange(0, runs.count)
        self.bar.setValue(len(runs.grids))
        self.status.say(f"{len(runs.grids)} of {runs.count} done. {_what_a_seed_changes(experiment)}")

    def _draw_runs(self, view: View, fan: Fan) -> None:
        self.spread.setVisible(True)
        self.body.activate()
        # Before the first trial the end of the run is of more use than nothing.
        column = int(np.searchsorted(fan.trials, view.scored, side="right")) - 1
        limits = np.array(view.run_counts.band.limits(fan.delta, fan.trials))
        # The first few trials swing from 0 to 1, and would flatten the rest.
        settled = fan.trials >= fan.trials[-1] / 8
        highest = max(fan.rates[:, settled].max(), (limits[1] / fan.trials)[settled].max(), fan.delta)
        split = split_spread(view.trace, fan)
        self._draw_fan(view, fan, rate_axis(1.1 * max(highest, split.rates.max() if split else 0)))
        if split:
            last = view.trace.timetable.feedback_trials[-1] + 1
            self.plot.vertical(last, self.look.ink)
            self.plot.label("last label", last, self.plot.y_axis.at([0.97, 0.8]), self.look.ink)
            self._draw_spread(split.rates, f"runs after trial {split.after}", fan.delta, split)
            self.remark.say(_split_in_words(split))
        else:
            self.plot.vertical(fan.trials[column], self.look.ink)
            self._draw_spread(fan.rates[:, column], f"runs at trial {fan.trials[column]}", fan.delta)
            self.remark.say(_runs_in_words(view, fan, column))

    def _draw_fan(self, view: View, fan: Fan, y_axis: Axis) -> None:
        plot, look = self.plot, self.look
        plot.begin(time_axis(plot, view, whole_run=True), y_axis)
        mark_events(plot, view)
        for seed, rates in enumerate(fan.rates):
            plot.curve(fan.trials, rates, look.faded(look.error, 0.4), Stroke.THIN, f"seed {seed}", "seeds")
        ahead = trials_on(plot.x_axis, view.experiment.length, 100, first=1)
        limits = np.array(view.run_counts.band.limits(fan.delta, ahead)) / ahead
        band = draw_error_band(plot, view, ahead, limits)
        edges = limits[1:] if view.experiment.predictor.deterministic else limits
        for edge in edges if band else ():
            plot.curve(ahead, edge, look.error, Stroke.THEORY, series="theory")
        if band and not view.run_counts.band.exact:
            ideal, series = np.array(binomial_band(fan.delta, ahead)) / ahead, "ideal teacher/theory"
            for edge in ideal[-len(edges) :]:
                plot.curve(ahead, edge, look.accent, Stroke.BOLD_THEORY, series=series)
            label_along(plot, "ideal teacher's band", ahead, ideal[1], look.accent, series)
        if view.scored:
            trials = trials_on(plot.x_axis, view.scored, first=1)
            rates = view.run_counts.counts(fan.delta).errors.upto(trials) / trials
            plot.curve(trials, rates, look.ink, Stroke.PLAIN, "this run")
            label_along(plot, "this run", trials, rates, look.ink, "this run", bold=True)
        mark_promised_rate(plot, fan.delta)
        label_along(plot, band, ahead, limits[1], look.error, "theory")

    def _draw_spread(self, rates: Floats, name: str, delta: float, split: SplitSpread | None = None) -> None:
        plot, y_axis = self.spread, self.plot.y_axis
        counts, edges = np.histogram(rates, _BARS // (2 if split else 1), y_axis.ends)
        fine = np.linspace(*y_axis.ends, 5 * len(counts) + 1)
        law = 5 * len(rates) * split.shares(fine) if split else np.zeros(1)
        top = round_up(1.05 * max(counts.max(), min(law.max(), len(rates))))
        plot.begin(Axis(0, top, "runs", whole), Axis(*y_axis.ends, "", y_axis.ticks))
        plot.boxes((0, counts), (edges[:-1], edges[1:]), self.look.error, 0.55, name)
        plot.horizontal(delta, self.look.error, Stroke.THEORY)
        if split:
            middles = (fine[:-1] + fine[1:]) / 2
            plot.curve(law, middles, self.look.ink, Stroke.THEORY, "Beta law")
            flank = np.flatnonzero(law > law.max() / 5)[::-1][:15:3]
            plot.label("Beta law", law[flank], middles[flank], self.look.ink, series="Beta law")


def _split_in_words(split: SplitSpread) -> str:
    rates, law = split.rates, f"{'' if split.exact else 'about '}Beta({split.a:,g}, {split.b:,g})"
    spread = f" ± {percent(rates.std(ddof=1), 2)}" if len(rates) > 1 else ""
    return (
        f"After trial {split.after:,} the error rates are {percent(rates.mean(), 2)}{spread} (standard "
        f"deviation). With {counted(split.calibration_size, 'calibration score')} and no ties, they follow "
        f"{law}: ± {percent(split.deviation(), 2)}, or {percent(split.deviation(split.trials), 2)} when "
        f"counted over {counted(split.trials, 'trial')}."
    )


def _runs_in_words(view: View, fan: Fan, column: int) -> str:
    trial, errors, rates = int(fan.trials[column]), fan.errors[:, column], fan.rates[:, column]

    def inside(low: Ints, high: Ints) -> int:
        return int((((errors >= low) | view.experiment.predictor.deterministic) & (errors <= high)).sum())

    is_exact = fan.delta == view.delta
    nearest = "" if is_exact else f" and δ = {level(fan.delta)} (the nearest kept)"
    spread = f", standard deviation {percent(rates.std(ddof=1), 2)}" if len(rates) > 1 else ""
    held = inside(*view.run_counts.band.limits(fan.delta, trial))
    words = f"At trial {trial:,}{nearest}: mean error rate {percent(rates.mean(), 2)}{spread}. "
    if view.experiment.adapt:
        return f"{words}The adaptive level steers each run towards δ, so no band applies."
    words += f"The band holds {held} of {counted(len(rates), 'run')}."
    if not view.run_counts.band.exact:
        words += f" The ideal teacher's band would hold {inside(*binomial_band(fan.delta, trial))}."
    return words
