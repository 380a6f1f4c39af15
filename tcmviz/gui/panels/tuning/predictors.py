"""Predictors side by side: a table with intervals, and the best of each kind as the run goes on."""

import numpy as np

from tcmviz.data.sources import takes_models
from tcmviz.gui import theme
from tcmviz.gui.buttons import flat_button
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
from tcmviz.sweep.advice import with_interval
from tcmviz.sweep.criteria import EMPTY, ERROR, SIZE, UNCERTAIN
from tcmviz.sweep.results import SweepResult
from tcmviz.sweep.tables import whole_run_column
from tcmviz.text.wording import named, percent, round_up, shortened, typeset
from tcmviz.workbench.view import View

_COLUMN_GAP = 12
_ROWS_THAT_ALWAYS_FIT = 17
_WIDTH_OF_INTERVALS_BY_TYPE_SIZE = {theme.NORMAL: 240, theme.SMALL: 200, 11: 130, 10: 90, 9: 90, 8: 90}


def _families(result: SweepResult) -> list[int]:
    """Return, for each setting, the number of its kind or model, which decides its colour."""
    return [place for place, family in enumerate(result.plan.families) for _ in family]


class PredictorsPanel(StudyPanel):
    key = "predictors"
    title = "Which predictor suits this data"
    explanation = (
        "Every predictor meets the same examples and random numbers. It learns from the first four fifths, "
        "and then meets the rest as new objects, just as in Predict. Each point is the mean on those "
        "held-out examples over the seeds, with its 95% interval, and the best is at the top. The last "
        "column is for whole runs instead, in which a model pays for the trials before its first fit.\n"
        "The error rate is δ for all of them: they differ in how many labels they keep, and in which label "
        "they miss most. The best is told from another by their difference seed by seed, allowing for all "
        "the pairs. All the usual values of K are tried. Only the leading ones are listed, and the CSV has "
        f"the rest.\n{CLICK_HINT}"
    )

    def build(self) -> None:
        super().build()
        explanation = "Open a file of another model's outputs for the same rows, to compare the two."
        self.add_model = flat_button("Add a model…", explanation, self.bridge.model_wanted.emit, "link")
        self.header.addWidget(self.add_model)

    def draw(self, view: View) -> None:
        self.add_model.setVisible(takes_models(self.bench.wanted.source))
        super().draw(view)

    def _order(self, result: SweepResult) -> list[int]:
        """Return the settings to list, best first.

        Of many values of K, or many scores, only these are listed for each kind or model: the best on
        held-out examples, the best over whole runs, the Sweep page's winner and the one in use.
        """
        families, order, settings = _families(result), result.ranking.order, result.plan.settings
        if len(order) <= _ROWS_THAT_ALWAYS_FIT:
            return order
        by_whole_run = np.argsort(result.estimate(result.whole_run_criterion).mean, kind="stable").tolist()
        leaders: set[int] = set()
        for ranked in (order, by_whole_run):
            leaders.update({families[index]: index for index in reversed(ranked)}.values())
        return [
            index
            for index in order
            if index in leaders
            or not (settings[index].experiment.predictor.k_symbol or settings[index].model)
            or settings[index].experiment == self.tuning.best_k
            or self.is_in_use(settings[index])
        ]

    def draw_result(self, result: SweepResult) -> None:
        plot, look, criterion, order = self.plot, self.look, result.criterion, self._order(result)
        names, *columns = self._columns(result, order)
        size, widths = self._fit([names, *columns])
        estimate = result.judged.estimate(criterion)
        # Two seeds give intervals so wide that fitting them would flatten the means.
        reach = np.fmin(np.fmax(estimate.high, estimate.mean), 1.5 * estimate.mean.max()).max()
        top = min(round_up(max(reach, 0.01), (1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10)), criterion.ceiling)
        a_pixel = top / max(plot.width() - sum(widths) - look.px(2 * _COLUMN_GAP), 1)
        edges = top + a_pixel * np.cumsum(widths[1:])
        written = tick_format(criterion)
        # Axes of fixed ticks and no title lay out a table, and do not zoom.
        across = Axis(-a_pixel * widths[0], edges[-1], "", tuple((x, written(x)) for x in (0, top / 2, top)))
        plot.begin(across, Axis(-len(order) - 0.5, 0.6, ticks=None))
        self.retitle(f"Held-out {criterion.title} · {basis_of(result)}")
        stripes = -np.arange(1, len(order) + 1, 2)
        plot.boxes(across.ends, (stripes - 0.5, stripes + 0.5), look.muted, 0.07)
        plot.curve(0, [-0.5, -len(order) - 0.5], look.rule, Stroke.THIN)
        for x, texts in zip([-a_pixel * look.px(_COLUMN_GAP), *edges], [names, *columns], strict=True):
            for row, text in enumerate(texts):
                plot.text(text, x, -row, look.ink if row else look.muted, (1, 0.5), size, bold=row == 1)
        for row, index in enumerate(order, start=1):
            self._draw_interval(result, index, -row, top)
        self.legend.list_out([("○", look.good, "best"), ("○", look.faint, "not told apart")])

    def _columns(self, result: SweepResult, order: list[int]) -> list[list[str]]:
        """Return the table's columns of text, each with its heading first."""
        names = [
            typeset(shortened(each.name, 40)) + (" (in use)" if self.is_in_use(each) else "")
            for each in result.plan.settings
        ]
        unlisted = len(names) - len(order)
        columns = {
            f"{unlisted} more{'' if result.best.model else ' K'} not listed" if unlisted else "": names
        }
        for criterion in (result.criterion, UNCERTAIN, SIZE, ERROR):
            heading = "errors" if criterion is ERROR else criterion.key.replace("_", " ")
            columns[heading] = [criterion.written(mean) for mean in result.judged.estimate(criterion).mean]
        columns["worst label"] = [percent(rate) for _, rate in result.judged.worst_labels]
        columns |= whole_run_column(result)
        return [[heading, *(texts[index] for index in order)] for heading, texts in columns.items()]

    def _fit(self, columns: list[list[str]]) -> tuple[float, list[float]]:
        """Return the largest type size that leaves room for the intervals, and the columns' widths."""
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

    def _draw_interval(self, result: SweepResult, index: int, y: float, top: float) -> None:
        plot, look, ranking = self.plot, self.look, result.ranking
        estimate, name = result.judged.estimate(result.criterion), result.plan.settings[index].name
        colour, mean = look.label(_families(result)[index]), estimate.mean[index]
        ends = [estimate.low[index], min(estimate.high[index], top)]
        # An interval that is cut short gets no name, which keeps it out of exported curves.
        is_whole = estimate.high[index] <= top
        plot.curve(ends, y, colour, Stroke.PLAIN, f"{name}, 95% interval" if is_whole else "")
        plot.points(mean, y, colour, 7, name=name, series="means")
        if index in (ranking.best, *ranking.rivals) and not ranking.identical.all():
            plot.points(mean, y, look.good if index == ranking.best else look.faint, 14, "ring")

    def target_at(self, result: SweepResult, x: float, y: float) -> Target | None:
        order, row = self._order(result), round(-y) - 1
        if not 0 <= row < len(order):
            return None
        index = order[row]
        name, rate = result.judged.worst_labels[index]
        empty = percent(result.judged.estimate(EMPTY).mean[index])
        rest = f"{empty} empty; {named(name, 40)} is missed on {percent(rate)} of its trials"
        return Target(result.plan.settings[index], f"{figures_of(result, index, result.criterion)}\n{rest}")


class LearningCurvesPanel(StudyPanel):
    key = "predictors-by-n"
    title = "Whole runs, as labels accumulate"
    explanation = (
        "The best of each kind or model, in the table's colours, over a run's first n trials. One that "
        "starts slowly, as a model does before its first fit, may still be gaining at the end. The band is "
        f"the best one's 95% interval.\n{CLICK_HINT}"
    )

    def _leaders(self, result: SweepResult) -> dict[int, int]:
        """Map each colour to its family's best setting. With one family, every setting gets a colour."""
        families = _families(result)
        return {families[index] if families[-1] else index: index for index in result.ranking.order[::-1]}

    def draw_result(self, result: SweepResult) -> None:
        plot, criterion, leaders = self.plot, result.whole_run_criterion, self._leaders(result)
        history, trials = result.history(criterion), np.array(result.plan.checkpoints, dtype=float)
        top = min(round_up(1.05 * history.mean[list(leaders.values())].max()), criterion.ceiling)
        plot.begin(
            Axis(0.9 * trials[0], 1.1 * trials[-1], "trials n", whole, log=True),
            Axis(0, top, criterion.title, tick_format(criterion)),
        )
        for row, (place, index) in enumerate(reversed(leaders.items())):
            colour, name = self.look.label(place), result.plan.settings[index].name
            stroke = Stroke.OBSERVED if index == result.ranking.best else Stroke.PLAIN
            if result.study.seeds > 1 and index == result.ranking.best:
                plot.band(trials, history.low[index], history.high[index], colour, 0.12, series=name)
            plot.curve(trials, history.mean[index], colour, stroke, name)
            plot.points(trials, history.mean[index], colour, 4, series=name)
            # A name that finds no room beside its curve goes in the bottom left corner.
            xs = np.append(trials, trials[0])
            ys = np.append(history.mean[index], 0.05 * top * (len(leaders) - row))
            plot.label(typeset(shortened(name, 28)), xs, ys, colour, points_at=True, series=name)

    def target_at(self, result: SweepResult, x: float, y: float) -> Target | None:
        trials, history = result.plan.checkpoints, result.history(result.whole_run_criterion)
        column = int(np.abs(self.plot.frame.across(trials) - self.plot.frame.across(x)).argmin())
        index = min(self._leaders(result).values(), key=lambda each: abs(history.mean[each, column] - y))
        score = with_interval(result.whole_run_criterion, history, (index, column))
        return Target(result.plan.settings[index], f"{score} up to n = {trials[column]:,}", trials[column])
