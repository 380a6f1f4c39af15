"""Heat maps of K against n and of K against δ."""

from tcmviz.gui import theme
from tcmviz.gui.panels.tuning.by_setting import setting_axis
from tcmviz.gui.panels.tuning.heat import ColourScale, cell_at, draw_heat_map
from tcmviz.gui.panels.tuning.study_panel import (
    CLICK_HINT,
    StudyPanel,
    Target,
    axis_of_names,
    basis_of,
    tick_format,
)
from tcmviz.gui.plotting.axes import Axis, whole
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.sweep.results import Map, MapColumn, SweepResult, map_by_significance, map_by_trial
from tcmviz.text.wording import counted, level, round_up

_COLOURS = (
    "A dot marks the best of each column, by the mean over the seeds. Colour is how much worse a cell is "
    f"than that best: dark is good.\n{CLICK_HINT}"
)


def _where(column: MapColumn) -> str:
    return f"n = {column.trial:,}, δ = {level(column.significance)}"


class _MapPanel(StudyPanel):
    def map_of(self, result: SweepResult) -> Map:
        raise NotImplementedError

    def draw_map(self, result: SweepResult, found: Map, columns: Axis) -> None:
        written = tick_format(found.columns[0].criterion)
        top = round_up(max(found.shortfall.max(), 0.001), (1, 2, 4, 6, 8, 10))
        scale = ColourScale(0, top, lambda value: f"+{written(value)}" if value else "best", power=0.5)
        draw_heat_map(self.plot, columns, setting_axis(result.plan), found.shortfall, scale)
        for place, (column, best) in enumerate(zip(found.columns, found.best, strict=True)):
            if best >= 0:
                name = f"best at {_where(column)}: {result.plan.settings[best].name}"
                self.plot.points(place, best, theme.LIGHT.paper, 6, name=name)
        self.legend.list_out([("●" if self.look.dark else "○", self.look.ink, "best of its column")])

    def target_at(self, result: SweepResult, x: float, y: float) -> Target | None:
        found = self.map_of(result)
        if (cell := cell_at(x, y, found.scores.shape)) is None:
            return None
        column = found.columns[cell[1]]
        score = f"{column.criterion.title} {column.criterion.written(found.scores[cell])}"
        words = f"{score} at {_where(column)}"
        return Target(result.plan.settings[cell[0]], words, column.trial, column.significance)


class TrialMapPanel(_MapPanel):
    key = "k-by-n"
    title = "K against n"
    explanation = f"Each column scores the first n trials. The best K usually grows with n. {_COLOURS}"

    def map_of(self, result: SweepResult) -> Map:
        return map_by_trial(result)

    def draw_result(self, result: SweepResult) -> None:
        found = self.map_of(result)
        self.retitle(f"{result.plan.subject} against n: {result.criterion.title}")
        trials = [whole(column.trial) for column in found.columns]
        self.draw_map(result, found, axis_of_names(f"trials n · {basis_of(result)}", trials))


class SignificanceMapPanel(_MapPanel):
    key = "k-by-delta"
    title = "K against δ"
    explanation = (
        "Each column scores whole runs at one δ. Unless you choose a criterion that depends on δ, it is the "
        f"share uncertain until that has all but gone, and then the share empty. {_COLOURS}"
    )

    def map_of(self, result: SweepResult) -> Map:
        return map_by_significance(result, self.tuning.criterion)

    def draw_result(self, result: SweepResult) -> None:
        found = self.map_of(result)
        first, last = (found.columns[end].criterion for end in (0, -1))
        judged = first.title if first is last else "uncertain, then empty"
        self.retitle(f"{result.plan.subject} against δ: {judged}")
        levels = [level(column.significance) for column in found.columns]
        title = f"significance level δ · {counted(result.study.seeds, 'seed')}"
        self.draw_map(result, found, axis_of_names(title, levels))
        if first is not last:
            border = sum(column.criterion is first for column in found.columns) - 0.5
            self.plot.vertical(border, self.look.paper, Stroke.OBSERVED)
            self.plot.label(
                "by empty →", border, [self.plot.y_axis.high, self.plot.y_axis.low, 2], self.look.ink
            )
