"""Predictors side by side: a table with intervals, and the best of each kind as the run goes on."""

import numpy as np

from tcmviz.gui import theme
from tcmviz.gui.panels.tuning.study_panel import (
    CLICK_HINT,
    StudyPanel,
    Target,
    basis_of,
    figures_of,
    tick_format,
)
from tcmviz.gui.plotting.axes import Axis, whole
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.sweep.criteria import EMPTY, ERROR, SIZE, UNCERTAIN
from tcmviz.sweep.results import SweepResult
from tcmviz.sweep.verdict import with_interval
from tcmviz.text.wording import percent, round_up, shortened, typeset

_COLUMN_GAP = 12
_WIDTH_OF_INTERVALS_BY_TYPE_SIZE = {theme.NORMAL: 240, theme.SMALL: 200, 11: 130, 10: 90, 9: 90, 8: 90}


def _families(reading: SweepResult) -> list[int]:
    """For each setting, the number of its kind or model, which decides its colour."""
    return [place for place, family in enumerate(reading.plan.families) for _ in family]


class PredictorsPanel(StudyPanel):
    key = "predictors"
    title = "Which predictor suits this data"
    explanation = (
        "Every predictor meets the same examples and random numbers. Each point is the mean of whole runs "
        "over the seeds, with its 95% interval, and the best is at the top. “After” leaves out the early "
        "trials. The error rate is δ for all of them: they differ in how many labels they keep, and in which "
        "label they miss most. The best is told from another by their difference seed by seed, allowing for "
        f"all the pairs.\n{CLICK_HINT}"
    )

    def draw_reading(self, reading: SweepResult) -> None:
        plot, look, criterion, order = self.plot, self.look, reading.criterion, reading.ranking.order
        names, *columns = self._columns(reading, order)
        size, widths = self._fit([names, *columns])
        estimate = reading.estimate(criterion)
        # Two seeds give intervals so wide that fitting them would flatten the means.
        reach = np.fmin(np.fmax(estimate.high, estimate.mean), 1.5 * estimate.mean.max()).max()
        top = min(round_up(max(reach, 0.01), (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10)), criterion.ceiling)
        a_pixel = top / max(plot.width() - sum(widths) - look.px(2 * _COLUMN_GAP), 1)
        edges = top + a_pixel * np.cumsum(widths[1:])
        written = tick_format(criterion)
        # Axes of fixed ticks and no title lay out a table, and do not zoom.
        across = Axis(-a_pixel * widths[0], edges[-1], "", tuple((x, written(x)) for x in (0, top / 2, top)))
        plot.begin(across, Axis(-len(order) - 0.5, 0.6, ticks=None))
        self.retitle(f"Predictors by {criterion.title} · {basis_of(reading)}")
        stripes = -np.arange(1, len(order) + 1, 2)
        plot.boxes(across.ends, (stripes - 0.5, stripes + 0.5), look.muted, 0.07)
        plot.curve(0, [-0.5, -len(order) - 0.5], look.rule, Stroke.THIN)
        for x, texts in zip([-a_pixel * look.px(_COLUMN_GAP), *edges], [names, *columns], strict=True):
            for row, text in enumerate(texts):
                plot.text(text, x, -row, look.ink if row else look.muted, (1, 0.5), size, bold=row == 1)
        for row, index in enumerate(order, start=1):
            self._draw_interval(reading, index, -row, top)
        self.legend.list_out([("○", look.good, "best"), ("○", look.faint, "not told apart")])

    def _columns(self, reading: SweepResult, order: list[int]) -> list[list[str]]:
        """Each under its heading."""
        settings, worst = reading.plan.settings, reading.worst_labels
        names = [typeset(shortened(each.name, 40)) + " (in use)" * self.is_in_use(each) for each in settings]
        columns, (start, late_means) = {"": names}, reading.late_scores
        for criterion in (reading.criterion, UNCERTAIN, SIZE, ERROR):
            heading = {SIZE: "size", ERROR: "errors"}.get(criterion, criterion.key.replace("_", " "))
            columns[heading] = [criterion.written(mean) for mean in reading.estimate(criterion).mean]
            if criterion is reading.criterion:
                columns[f"after {start:,}"] = [criterion.written(mean) for mean in late_means]
        columns["worst label"] = [percent(rate) for _, rate in worst]
        return [[heading, *(texts[index] for index in order)] for heading, texts in columns.items()]

    def _fit(self, columns: list[list[str]]) -> tuple[float, list[float]]:
        """The largest type in which the table leaves room for the intervals, and its columns' widths."""
        plot, look = self.plot, self.look
        for size, least in _WIDTH_OF_INTERVALS_BY_TYPE_SIZE.items():
            widths = [
                max(plot.text_size(text, size, bold=row == 1)[0] for row, text in enumerate(texts))
                + look.px(_COLUMN_GAP)
                for texts in columns
            ]
            height = plot.text_size("0", size)[1] * len(columns[0]) + look.px(30)
            if height < plot.height() and sum(widths) + look.px(least) < plot.width():
                break
        return size, [widths[0] + look.px(4), *widths[1:]]

    def _draw_interval(self, reading: SweepResult, index: int, y: float, top: float) -> None:
        plot, look, ranking = self.plot, self.look, reading.ranking
        estimate, name = reading.estimate(reading.criterion), reading.plan.settings[index].name
        colour, mean = look.label(_families(reading)[index]), estimate.mean[index]
        ends = [estimate.low[index], min(estimate.high[index], top)]
        plot.curve(ends, y, colour, Stroke.PLAIN, f"{name}, 95% interval" * bool(estimate.high[index] <= top))
        plot.points(mean, y, colour, 7, name=name, series="means")
        if index in (ranking.best, *ranking.rivals) and not ranking.identical.all():
            plot.points(mean, y, look.good if index == ranking.best else look.faint, 14, "ring")

    def target_at(self, reading: SweepResult, x: float, y: float) -> Target | None:
        order, row = reading.ranking.order, round(-y) - 1
        if not 0 <= row < len(order):
            return None
        index = order[row]
        name, rate = reading.worst_labels[index]
        empty = percent(reading.estimate(EMPTY).mean[index])
        rest = f"{empty} empty; “{shortened(name, 40)}” is missed on {percent(rate)} of its trials"
        return Target(
            reading.plan.settings[index], f"{figures_of(reading, index, reading.criterion)}\n{rest}"
        )


class LearningCurvesPanel(StudyPanel):
    key = "predictors-by-n"
    title = "As labels accumulate"
    explanation = (
        "The best of each kind or model, in the table's colours, scored on the first n trials. One that "
        "starts slowly, as a model does before its first fit, may still be gaining at the end. The band is "
        f"the best one's 95% interval.\n{CLICK_HINT}"
    )

    def _leaders(self, reading: SweepResult) -> dict[int, int]:
        """Each family's best setting. With one family, all of its settings."""
        families = _families(reading)
        return {families[index] if families[-1] else index: index for index in reading.ranking.order[::-1]}

    def draw_reading(self, reading: SweepResult) -> None:
        plot, criterion, leaders = self.plot, reading.criterion, self._leaders(reading)
        history, trials = reading.history(criterion), np.array(reading.plan.checkpoints, dtype=float)
        top = min(round_up(1.05 * history.mean[list(leaders.values())].max()), criterion.ceiling)
        plot.begin(
            Axis(0.9 * trials[0], 1.1 * trials[-1], "trials n", whole, log=True),
            Axis(0, top, criterion.title, tick_format(criterion)),
        )
        for place, index in reversed(leaders.items()):
            colour, name = self.look.label(place), reading.plan.settings[index].name
            stroke = Stroke.OBSERVED if index == reading.ranking.best else Stroke.PLAIN
            if reading.study.seeds > 1 and index == reading.ranking.best:
                plot.band(trials, history.low[index], history.high[index], colour, 0.12, series=name)
            plot.curve(trials, history.mean[index], colour, stroke, name)
            plot.points(trials, history.mean[index], colour, 4, series=name)
            plot.label(
                typeset(shortened(name, 28)), trials, history.mean[index], colour, points_at=True, series=name
            )

    def target_at(self, reading: SweepResult, x: float, y: float) -> Target | None:
        trials, history = reading.plan.checkpoints, reading.history(reading.criterion)
        column = int(np.abs(self.plot.frame.across(trials) - self.plot.frame.across(x)).argmin())
        index = min(self._leaders(reading).values(), key=lambda each: abs(history.mean[each, column] - y))
        score = with_interval(reading.criterion, history, (index, column))
        return Target(reading.plan.settings[index], f"{score} up to n = {trials[column]:,}", trials[column])
