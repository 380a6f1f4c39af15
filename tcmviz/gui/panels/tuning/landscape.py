"""A heat map of the schedules K = c·nᵃ."""

import numpy as np

from tcmviz.gui import theme
from tcmviz.gui.panels.tuning.heat import ColourScale, cell_at, draw_heat_map, write_cells
from tcmviz.gui.panels.tuning.study_panel import (
    CLICK_HINT,
    StudyPanel,
    Target,
    axis_of_names,
    basis_of,
    capitalised,
    figures_of,
)
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.predictors.schedules import Schedule
from tcmviz.sweep.plan import LANDSCAPE_POWERS, LANDSCAPE_SCALES, landscape_cells
from tcmviz.sweep.results import SweepResult
from tcmviz.text.wording import number

_SHAPE = len(LANDSCAPE_SCALES), len(LANDSCAPE_POWERS)
_HEADROOM = 0.6
"""In rows, for the words on condition (7)."""


def _settings_by_cell(result: SweepResult) -> dict[tuple[int, int], int]:
    schedules, cells = result.plan.schedules, landscape_cells(result.plan.experiment)
    return {cell: schedules.index(each) for cell, each in cells.items() if each in schedules}


class LandscapePanel(StudyPanel):
    key = "landscape"
    title = "The Kₙ landscape"
    explanation = (
        "Each cell is a schedule K = c·nᵃ, by its mean over the seeds: dark is good. The good ones lie "
        "along a valley where K is about the same at this n. Condition (7) holds for 0 < a < ½ whatever c "
        "is, so a cell outside can win here and not in the long run. A blank cell's K would be too "
        f"costly.\n{CLICK_HINT}"
    )

    def draw_result(self, result: SweepResult) -> None:
        criterion, cells = result.criterion, _settings_by_cell(result)
        means, scores = result.estimate(criterion).mean, np.full(_SHAPE, np.nan)
        for cell, index in cells.items():
            scores[cell] = means[index]
        low, high = means.min(), max(means.max(), means.min() + 0.001)
        good, bad = (high, low) if criterion.more_is_better else (low, high)
        scale = ColourScale(good, bad, criterion.written, power=0.5)
        across = axis_of_names(f"exponent a · {basis_of(result)}", map(number, LANDSCAPE_POWERS))
        up = axis_of_names("scale c", map(number, LANDSCAPE_SCALES), _HEADROOM)
        self.retitle(f"{capitalised(criterion.title)}, for K = c·nᵃ")
        draw_heat_map(self.plot, across, up, scores, scale)
        write_cells(self.plot, {cell: criterion.written(scores[cell]) for cell in cells}, scores, scale)
        self._draw_border()
        if not result.ranking.identical.all():
            self._mark_standings(result, cells)

    def _draw_border(self) -> None:
        plot, look, top = self.plot, self.look, _SHAPE[0] - 0.5 + _HEADROOM / 2
        inside = [place for place, a in enumerate(LANDSCAPE_POWERS) if Schedule(1.0, a).meets_condition_7]
        left, right = inside[0] - 0.5, inside[-1] + 0.5
        for edge in (left, right):
            plot.vertical(edge, look.paper, Stroke.OBSERVED)
            plot.vertical(edge, look.ink, Stroke.THEORY)
        plot.text("constant", left - 0.5, top, look.muted)
        plot.text("← meets condition (7): 0 < a < ½ →", (left + right) / 2, top, look.ink, bold=True)
        plot.text("too fast for it", (right + _SHAPE[1] - 0.5) / 2, top, look.muted)

    def _mark_standings(self, result: SweepResult, cells: dict[tuple[int, int], int]) -> None:
        ranking, white = result.ranking, theme.LIGHT.paper
        for (row, column), index in cells.items():
            if index == ranking.best:
                self.plot.points(column - 0.38, row, white, 12, "diamond", name=f"best: {result.best.name}")
            elif index in ranking.rivals:
                self.plot.points(column - 0.38, row, white, 8, "ring")
        self.legend.list_out([("◆", self.look.ink, "best"), ("○", self.look.ink, "not told apart")])

    def target_at(self, result: SweepResult, x: float, y: float) -> Target | None:
        cell = cell_at(x, y, _SHAPE)
        if (index := _settings_by_cell(result).get(cell) if cell else None) is None:
            return None
        length = result.plan.experiment.length
        reach = f"; K reaches {result.plan.schedules[index].at(length):,}"
        return Target(result.plan.settings[index], figures_of(result, index, result.criterion) + reach)
