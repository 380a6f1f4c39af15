"""The heat maps of a study: K against n and δ, the landscape of K = c·n^a, and lag against laziness."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np
from numpy.typing import NDArray

from tcmviz.gui import theme
from tcmviz.gui.panels.tuning.by_setting import setting_axis
from tcmviz.gui.panels.tuning.study_panel import (
    CLICK_HINT,
    StudyPanel,
    Target,
    axis_of_names,
    basis_of,
    capitalised,
    figures_of,
    seeds_of,
    tick_format,
)
from tcmviz.gui.plotting.axes import Axis, whole
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.painting import packed
from tcmviz.gui.plotting.plot import Plot
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.arrays import Floats
from tcmviz.sweep.criteria import ERROR, Criterion
from tcmviz.sweep.plan import LANDSCAPE_POWERS, LANDSCAPE_SCALES, landscape_cells, teacher_grid
from tcmviz.sweep.results import Map, MapColumn, SweepResult, map_by_delta, map_by_trial
from tcmviz.text.wording import level, number, round_up

# These are from the viridis map. Its lightness rises steadily, and neither end is near a theme's paper.
_ANCHORS = ("#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#a0da39", "#fde725")
_SHADES_AN_ANCHOR = 16
_PIXELS = np.array(
    [
        packed(theme.mix(first, second, step / _SHADES_AN_ANCHOR))
        for first, second in pairwise(_ANCHORS)
        for step in range(_SHADES_AN_ANCHOR)
    ],
    dtype=np.uint32,
)
_DARK_BELOW = 0.45
_CELL_TYPE_SIZES = (theme.SMALL, 11, 10, 9)
_SCALE_WIDTH, _AXES_WIDTH = 92, 70
_ABOUT_COLOURS = (
    "A dot marks the best of each column, by the mean over the seeds. Colour is how much worse a cell is "
    f"than that best: dark is good.\n{CLICK_HINT}"
)
_LANDSCAPE_SHAPE = len(LANDSCAPE_SCALES), len(LANDSCAPE_POWERS)
_HEADROOM = 0.6
"""The room above the landscape for the words on condition (7), in rows."""


@dataclass(frozen=True)
class _ColourScale:
    low: float
    high: float
    written: Callable[[float], str]
    power: float = 1.0
    """With a power below 1, more of the colours go to the low values."""

    def heights(self, values: Floats) -> Floats:
        """Return each value's place on the scale, from 0 to 1."""
        return np.asarray(np.clip((values - self.low) / (self.high - self.low), 0, 1) ** self.power)

    def value_at(self, height: float) -> float:
        return float(self.low + (self.high - self.low) * height ** (1 / self.power))

    def ink_on(self, value: float) -> str:
        """Return a colour in which text can be read on this value's cell."""
        return theme.LIGHT.paper if self.heights(np.array(value)) < _DARK_BELOW else theme.LIGHT.ink


def _pixels(heights: Floats) -> NDArray[np.uint32]:
    """Colour a grid of heights, with its first row at the bottom. A NaN is left blank."""
    shades = _PIXELS[np.nan_to_num(heights * (len(_PIXELS) - 1)).round().astype(int)]
    return np.where(np.isnan(heights), np.uint32(packed(theme.current().paper)), shades)[::-1].copy()


def _draw_heat_map(plot: Plot, columns: Axis, rows: Axis, values: Floats, scale: _ColourScale) -> None:
    """Draw a grid of values with its colour scale beside it. Cells are centred on 0, 1, 2 and so on."""
    look = theme.current()
    room = max(plot.width() - look.px(_SCALE_WIDTH + _AXES_WIDTH), 1)
    margin = values.shape[1] * look.px(_SCALE_WIDTH) / room
    plot.begin(replace(columns, high=columns.high + margin), rows)
    plot.picture(_pixels(scale.heights(values)), columns.ends, (-0.5, len(values) - 0.5), values)
    # The scale keeps its place while the cells are zoomed.
    across, up = plot.x_axis, plot.y_axis
    edge = 1 - margin / (across.unzoomed.high - across.unzoomed.low)
    start, left, right, words = across.at(edge + (1 - edge) * np.array([0, 0.1, 0.24, 0.29])).tolist()
    plot.boxes((start, across.high), up.ends, look.paper)
    plot.picture(_pixels(np.linspace(0, 1, len(_PIXELS))[:, None]), (left, right), up.ends)
    for height in (0, 0.5, 1):
        plot.text(
            scale.written(scale.value_at(height)), words, float(up.at(height)), look.muted, (0, 1 - height)
        )


def _write_cells(plot: Plot, texts: dict[tuple[int, int], str], values: Floats, scale: _ColourScale) -> None:
    """Write in the cells, in the largest type that fits them all. If no size fits, write nothing."""
    room = plot.frame.point(1, 0) - plot.frame.point(0, 1)
    for size in _CELL_TYPE_SIZES:
        width, height = np.max([plot.text_size(text, size) for text in texts.values()], axis=0)
        if width < room.x() - 2 and height < room.y():
            for (row, column), text in texts.items():
                plot.text(text, column, row, scale.ink_on(values[row, column]), size=size)
            return


def _cell_at(x: float, y: float, shape: tuple[int, ...]) -> tuple[int, int] | None:
    """Return the row and column under a point, or None if it is outside the grid."""
    row, column = round(y), round(x)
    return (row, column) if 0 <= row < shape[0] and 0 <= column < shape[1] else None


def _where(column: MapColumn) -> str:
    return f"n = {column.trial:,}, δ = {level(column.delta)}"


class _MapPanel(StudyPanel):
    def map_of(self, result: SweepResult) -> Map:
        raise NotImplementedError

    def draw_map(self, result: SweepResult, found: Map, columns: Axis) -> None:
        written = tick_format(found.columns[0].criterion)
        top = round_up(max(found.shortfall.max(), 0.001), (1, 2, 4, 6, 8, 10))
        scale = _ColourScale(0, top, lambda value: f"+{written(value)}" if value else "best", power=0.5)
        _draw_heat_map(self.plot, columns, setting_axis(result.plan), found.shortfall, scale)
        for place, (column, best) in enumerate(zip(found.columns, found.best, strict=True)):
            if best >= 0:
                name = f"best at {_where(column)}: {result.plan.settings[best].name}"
                self.plot.points(place, best, theme.LIGHT.paper, 6, name=name)
        self.legend.list_out([("●" if self.look.dark else "○", self.look.ink, "best of its column")])

    def target_at(self, result: SweepResult, x: float, y: float) -> Target | None:
        found = self.map_of(result)
        if (cell := _cell_at(x, y, found.scores.shape)) is None:
            return None
        column = found.columns[cell[1]]
        score = f"{column.criterion.title} {column.criterion.written(found.scores[cell])}"
        words = f"{score} at {_where(column)}"
        return Target(result.plan.settings[cell[0]], words, column.trial, column.delta)


class TrialMapPanel(_MapPanel):
    key = "k-by-n"
    title = "K against n"
    explanation = f"Each column scores the first n trials. The best K usually grows with n. {_ABOUT_COLOURS}"

    def map_of(self, result: SweepResult) -> Map:
        return map_by_trial(result)

    def draw_result(self, result: SweepResult) -> None:
        found = self.map_of(result)
        self.retitle(f"{result.plan.subject} against n: {result.criterion.title}")
        trials = [whole(column.trial) for column in found.columns]
        self.draw_map(result, found, axis_of_names(f"trials n · {basis_of(result)}", trials))


class DeltaMapPanel(_MapPanel):
    key = "k-by-delta"
    title = "K against δ"
    explanation = (
        "Each column scores whole runs at one δ. Unless you choose a criterion that depends on δ, it is the "
        f"share uncertain until that has all but gone, and then the share empty. {_ABOUT_COLOURS}"
    )

    def map_of(self, result: SweepResult) -> Map:
        return map_by_delta(result, self.tuning.criterion)

    def draw_result(self, result: SweepResult) -> None:
        found = self.map_of(result)
        first, last = (found.columns[end].criterion for end in (0, -1))
        judged = first.title if first is last else "uncertain, then empty"
        self.retitle(f"{result.plan.subject} against δ: {judged}")
        levels = [level(column.delta) for column in found.columns]
        title = f"significance level δ · {seeds_of(result)}"
        self.draw_map(result, found, axis_of_names(title, levels))
        if first is not last:
            border = sum(column.criterion is first for column in found.columns) - 0.5
            self.plot.vertical(border, self.look.paper, Stroke.OBSERVED)
            self.plot.label(
                "by empty →", border, [self.plot.y_axis.high, self.plot.y_axis.low, 2], self.look.ink
            )


def _settings_by_cell(result: SweepResult) -> dict[tuple[int, int], int]:
    schedules, cells = result.plan.schedules, landscape_cells(result.plan.experiment)
    return {cell: schedules.index(each) for cell, each in cells.items() if each in schedules}


class LandscapePanel(StudyPanel):
    key = "landscape"
    title = "The Kₙ landscape"
    explanation = (
        "Each cell is a schedule K = c·n^a, by its mean over the seeds: dark is good. The good ones lie "
        "along a valley where K is about the same at this n. Condition (7) holds for 0 < a < ½ whatever c "
        "is, so a cell outside can win here and not in the long run. A blank cell's K would be too "
        f"costly.\n{CLICK_HINT}"
    )

    def draw_result(self, result: SweepResult) -> None:
        criterion, cells = result.criterion, _settings_by_cell(result)
        means, scores = result.estimate(criterion).mean, np.full(_LANDSCAPE_SHAPE, np.nan)
        for cell, index in cells.items():
            scores[cell] = means[index]
        low, high = means.min(), max(means.max(), means.min() + 0.001)
        good, bad = (high, low) if criterion.more_is_better else (low, high)
        scale = _ColourScale(good, bad, criterion.written, power=0.5)
        across = axis_of_names(f"exponent a · {basis_of(result)}", map(number, LANDSCAPE_POWERS))
        up = axis_of_names("scale c", map(number, LANDSCAPE_SCALES), _HEADROOM)
        self.retitle(f"{capitalised(criterion.title)}, for K = c·n^a")
        _draw_heat_map(self.plot, across, up, scores, scale)
        _write_cells(self.plot, {cell: criterion.written(scores[cell]) for cell in cells}, scores, scale)
        self._draw_border()
        if not result.ranking.identical.all():
            self._mark_standings(result, cells)

    def _draw_border(self) -> None:
        plot, look, top = self.plot, self.look, _LANDSCAPE_SHAPE[0] - 0.5 + _HEADROOM / 2
        inside = [place for place, a in enumerate(LANDSCAPE_POWERS) if Schedule(1.0, a).meets_condition_7]
        left, right = inside[0] - 0.5, inside[-1] + 0.5
        for edge in (left, right):
            plot.vertical(edge, look.paper, Stroke.OBSERVED)
            plot.vertical(edge, look.ink, Stroke.THEORY)
        plot.text("constant", left - 0.5, top, look.muted)
        plot.text("← meets condition (7): 0 < a < ½ →", (left + right) / 2, top, look.ink, bold=True)
        plot.text("too fast for it", (right + _LANDSCAPE_SHAPE[1] - 0.5) / 2, top, look.muted)

    def _mark_standings(self, result: SweepResult, cells: dict[tuple[int, int], int]) -> None:
        ranking, white = result.ranking, theme.LIGHT.paper
        for (row, column), index in cells.items():
            if index == ranking.best:
                self.plot.points(column - 0.38, row, white, 12, "diamond", name=f"best: {result.best.name}")
            elif index in ranking.rivals:
                self.plot.points(column - 0.38, row, white, 8, "ring")
        self.legend.list_out([("◆", self.look.ink, "best"), ("○", self.look.ink, "not told apart")])

    def target_at(self, result: SweepResult, x: float, y: float) -> Target | None:
        cell = _cell_at(x, y, _LANDSCAPE_SHAPE)
        if (index := _settings_by_cell(result).get(cell) if cell else None) is None:
            return None
        length = result.plan.length
        reach = f"; K reaches {result.plan.schedules[index].at(length):,}"
        return Target(result.plan.settings[index], figures_of(result, index, result.criterion) + reach)


class _TeacherMap(StudyPanel):
    def criterion_of(self, result: SweepResult) -> Criterion:
        raise NotImplementedError

    def draw_map(self, result: SweepResult, low: float, high: float) -> None:
        criterion = self.criterion_of(result)
        lags, lazinesses = teacher_grid(result.plan.experiment.length)
        estimate, scale = result.estimate(criterion), _ColourScale(low, high, criterion.written)
        means = estimate.mean.reshape(len(lags), -1)
        across = axis_of_names(f"1 label in… · {basis_of(result)}", map(whole, lazinesses))
        up = axis_of_names("lag, in trials", map(whole, lags))
        _draw_heat_map(self.plot, across, up, means, scale)
        # The margin is the interval's longer side, since the other may have been cut at 0 or 1.
        margins = np.maximum(estimate.high - estimate.mean, estimate.mean - estimate.low)
        self._write_means(criterion, means, margins.reshape(means.shape), scale)

    def _write_means(self, criterion: Criterion, means: Floats, margins: Floats, scale: _ColourScale) -> None:
        texts = {}
        for cell in product(range(means.shape[0]), range(means.shape[1])):
            margin = f"{100 * margins[cell]:.1f}" if criterion.is_share else f"{margins[cell]:.2g}"
            texts[cell] = criterion.written(means[cell]) + ("" if np.isnan(margins[cell]) else f"\n±{margin}")
        _write_cells(self.plot, texts, means, scale)

    def target_at(self, result: SweepResult, x: float, y: float) -> Target | None:
        lags, lazinesses = teacher_grid(result.plan.experiment.length)
        if (cell := _cell_at(x, y, (len(lags), len(lazinesses)))) is None:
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
        highest = max(2 * result.delta, result.estimate(ERROR).mean.max(), 0.002)
        if result.plan.experiment.adapt:
            self.retitle("Error rate, as the adaptive level steers it")
        elif result.plan.experiment.broken_assumption:
            self.retitle("Error rate: δ is not promised here")
        self.draw_map(result, 0, min(highest, 1))
