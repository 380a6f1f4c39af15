"""Heat maps of lag against laziness, for the predictor in use."""

from itertools import product

import numpy as np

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
from tcmviz.gui.plotting.axes import whole
from tcmviz.support.arrays import Floats
from tcmviz.sweep.criteria import ERROR, Criterion
from tcmviz.sweep.plan import teacher_grid
from tcmviz.sweep.results import SweepResult


class _TeacherMap(StudyPanel):
    def criterion_of(self, result: SweepResult) -> Criterion:
        raise NotImplementedError

    def draw_map(self, result: SweepResult, low: float, high: float) -> None:
        criterion = self.criterion_of(result)
        lags, lazinesses = teacher_grid(result.plan.experiment.length)
        estimate, scale = result.estimate(criterion), ColourScale(low, high, criterion.written)
        means = estimate.mean.reshape(len(lags), -1)
        across = axis_of_names(f"1 label in… · {basis_of(result)}", map(whole, lazinesses))
        up = axis_of_names("lag, in trials", map(whole, lags))
        draw_heat_map(self.plot, across, up, means, scale)
        # The longer side, since one end of an interval may be cut.
        margins = np.maximum(estimate.high - estimate.mean, estimate.mean - estimate.low)
        self._write_cells(criterion, means, margins.reshape(means.shape), scale)

    def _write_cells(self, criterion: Criterion, means: Floats, margins: Floats, scale: ColourScale) -> None:
        texts = {}
        for cell in product(range(means.shape[0]), range(means.shape[1])):
            margin = f"{100 * margins[cell]:.1f}" if criterion.is_share else f"{margins[cell]:.2g}"
            texts[cell] = criterion.written(means[cell]) + ("" if np.isnan(margins[cell]) else f"\n±{margin}")
        write_cells(self.plot, texts, means, scale)

    def target_at(self, result: SweepResult, x: float, y: float) -> Target | None:
        lags, lazinesses = teacher_grid(result.plan.experiment.length)
        if (cell := cell_at(x, y, (len(lags), len(lazinesses)))) is None:
            return None
        index, criterion = cell[0] * len(lazinesses) + cell[1], self.criterion_of(result)
        return Target(result.plan.settings[index], figures_of(result, index, criterion))


class TeacherCostPanel(_TeacherMap):
    key = "lag-by-laziness"
    title = "What a slow or lazy teacher costs"
    explanation = (
        "The predictor in use under each teacher, on the same seeds, with 95% intervals. The ideal teacher "
        "is at the bottom left. In the long run all these teachers give the same share uncertain; a finite "
        f"run pays for the labels that it lacks.\n{CLICK_HINT}"
    )

    def criterion_of(self, result: SweepResult) -> Criterion:
        return result.criterion

    def draw_result(self, result: SweepResult) -> None:
        means = result.estimate(result.criterion).mean
        self.retitle(f"{capitalised(result.criterion.title)}, by teacher")
        self.draw_map(result, means.min(), max(means.max(), means.min() + 0.01))


class TeacherErrorsPanel(_TeacherMap):
    key = "lag-by-laziness-errors"
    title = "Error rate, by teacher"
    explanation = (
        "The mean error rate is δ (at most δ if deterministic) under every one of these teachers. With fewer "
        "labels, trials err together, so single runs stray further and the 95% intervals over seeds "
        f"widen.\n{CLICK_HINT}"
    )

    def criterion_of(self, result: SweepResult) -> Criterion:
        return ERROR

    def draw_result(self, result: SweepResult) -> None:
        highest = max(2 * result.significance, result.estimate(ERROR).mean.max(), 0.002)
        if result.plan.experiment.broken_assumption:
            self.retitle("Error rate: δ is not promised here")
        self.draw_map(result, 0, min(highest, 1))
