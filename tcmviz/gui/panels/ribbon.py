"""The regions of the latest trials, side by side."""

import math

import numpy as np
from PySide6.QtCore import Qt

from tcmviz.engine.regions import in_region, region_of
from tcmviz.gui import theme
from tcmviz.gui.panels.panel import BEFORE_FIRST_TRIAL, Panel
from tcmviz.gui.plotting.axes import Axis, Tick
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.painting import Symbol
from tcmviz.support.arrays import Bools, Ints
from tcmviz.teachers.timetable import NEVER
from tcmviz.text.abbreviation import MANY_LABELS, short_names
from tcmviz.text.wording import number
from tcmviz.workbench.playback import Phase
from tcmviz.workbench.view import View

_HALF = 0.44
_FEWEST_COLUMNS = 4


class RibbonPanel(Panel):
    """Draws a grid with a row for each label if they fit, and otherwise spells each region out."""

    key = "ribbon"
    least_plot_size = (500, 110)
    title = "Regions, trial by trial"
    explanation = (
        "Each column is a trial. Filled cells are the labels in its region: amber when there are several. "
        "An outline with nothing in it is an empty region. "
        "An error is a trial whose true label is not in the region. The bottom row shows what the teacher "
        "has done with each trial's label, and whether it trains the model or calibrates it. Click a trial "
        "to go to it."
    )

    def build(self) -> None:
        super().build()
        self.plot.setCursor(Qt.CursorShape.PointingHandCursor)
        self.plot.clicked.connect(self._go_to)
        self._first = 1

    def _trial_at(self, x: float) -> int | None:
        view, trial = self.bridge.view, round(x) + self._first
        return trial if view and 1 <= trial <= view.trial else None

    def _go_to(self, x: float, y: float) -> None:
        if trial := self._trial_at(x):
            self.bench.step(trial - self.bench.trial)

    def _describe(self, x: float, y: float) -> str:
        trial, view = self._trial_at(x), self.bridge.view
        if not trial or not view or trial > view.scored:  # A concealed trial must not be given away.
            return ""
        trace, learned_at = view.trace, int(view.trace.timetable.learned_at[trial - 1])
        level = float(trace.levels(view.delta)[trial - 1])
        region = region_of(trace.p_values[trial - 1], level).written(trace.label_names, 200)
        fate = "never revealed" if learned_at == NEVER else f"revealed at the end of trial {learned_at + 1:,}"
        truth = trace.label_names[trace.labels[trial - 1]]
        return f"Trial {trial:,}: region Γ = {region}\nTrue label {truth}, {fate}"

    def draw(self, view: View) -> None:
        plot, look, names = self.plot, self.look, view.trace.label_names
        self.retitle(self.title if self.width() > theme.of_widgets().px(680) else "Regions")
        line = plot.text_size("0")[1]
        room = int((plot.height() - 1.8 * line) / (0.86 * line)) - 1
        as_grid = len(names) <= room
        # Among many labels a few letters say nothing, so long names get wider columns, and fewer.
        widest_chip = int((plot.width() - 5 * line) / _FEWEST_COLUMNS / plot.text_size("x")[0]) - 2
        chips = short_names(names, max(min(widest_chip, 20), 7) if len(names) > MANY_LABELS else 7)
        rows = len(names) if as_grid else min(max(int(room * 0.8), 2), 7)
        titles = short_names(names, 15) if as_grid else ("true", "region")
        width = 1.35 * line if as_grid else plot.widest(chips) + 0.8 * line
        margin = max(5 * line, plot.widest(titles) + 2 * line)
        columns = max(int((plot.width() - margin) / width), _FEWEST_COLUMNS)
        self._first = max(view.trial - columns + 1, 1)
        y_ticks = (*((-row, title) for row, title in enumerate(titles)), (-rows, "label"))
        # The trial numbers slide by on every frame, so they are written as marks and the axis holds still.
        cell = (plot.height() - 1.8 * line) / (rows + 1)
        plot.begin(
            Axis(-0.5, columns - 0.5, ticks=None), Axis(-rows - 0.5 - line / max(cell, 1), 0.5, ticks=y_ticks)
        )
        plot.describe_at, fitting = self._describe, bool(view.trace.timetable.fit_sizes)
        on_its_way = ("▽", look.ink, "on its way")
        keys = [
            ("●", look.muted, "true label") if as_grid else ("■", look.uncertain, "uncertain"),
            ("✖", look.error, "error") if as_grid else ("■", look.error, "error"),
            *([("◆", look.accent, "trains")] if fitting else []),
            ("▼", look.ink, "calibrates" if fitting else "revealed"),
            on_its_way,
            *([("■", look.uncertain, "uncertain")] if as_grid else []),
            ("□", look.empty, "empty"),
        ]
        spared = on_its_way if view.trace.timetable.is_ideal else None
        self.legend.list_out(keys, [key for key in keys if key != spared])
        if not view.trial:
            plot.message(BEFORE_FIRST_TRIAL)
            return
        trials = np.arange(self._first - 1, view.trial)
        inside = in_region(view.trace.p_values[trials], view.trace.levels(view.delta)[trials])
        decided = trials < view.trial - (view.phase < Phase.REGION)
        inside[~decided] = False
        if as_grid:
            self._draw_grid(view, trials, inside, decided, min(cell, width) / look.scale)
        else:
            self._draw_chips(view, trials, inside, decided, chips, rows)
        self._named: list[tuple[float, str, str]] = []
        self._draw_teacher(view, trials, rows, min(cell / look.scale, 13))
        written = list[float]()
        numbers = ((x, text, look.muted) for x, text in self._numbers(view, columns, 4.2 * line / width))
        for x, text, colour in (*self._named, *numbers):
            if all(abs(x - other) * width > 3.5 * line for other in written):
                plot.text(text, x, -rows - 0.5, colour, (0.5, 0))
                written.append(x)

    def _cells(self, x: Ints, row: Ints | int, colour: str) -> None:
        self.plot.boxes((x - _HALF, x + _HALF), (-row - _HALF, -row + _HALF), colour)

    def _outlines(self, x: Ints, first_row: int, last_row: int) -> None:
        if not len(x):
            return
        across = x[:, None] + np.array([-1, 1, 1, -1, -1, np.nan]) * (_HALF - 0.03)
        top, bottom = _HALF - first_row, -_HALF - last_row
        heights = np.tile([top, top, bottom, bottom, top, np.nan], len(x))
        self.plot.curve(across.ravel(), heights, self.look.empty, Stroke.PLAIN)

    def _draw_grid(self, view: View, trials: Ints, inside: Bools, decided: Bools, cell: float) -> None:
        look, size = self.look, inside.sum(axis=1)
        empty = (size == 0) & decided
        x, row = np.nonzero(~inside & ~empty[:, None])
        self._cells(x, row, look.surface)
        self._outlines(np.flatnonzero(empty), 0, inside.shape[1] - 1)
        x, row = np.nonzero(inside & (size > 1)[:, None])
        self._cells(x, row, look.uncertain)
        x, row = np.nonzero(inside & (size == 1)[:, None])
        for label in np.unique(row).tolist():
            self._cells(x[row == label], label, look.label(label))
        x = np.flatnonzero(trials < view.scored)
        truth = view.trace.labels[trials[x]]
        right = inside[x, truth]
        self.plot.points(x[right], -truth[right], look.paper, min(round(0.38 * cell), 9))
        self.plot.points(x[~right], -truth[~right], look.error, min(round(0.66 * cell), 16), "cross")

    def _draw_chips(
        self, view: View, trials: Ints, inside: Bools, decided: Bools, chips: tuple[str, ...], rows: int
    ) -> None:
        look, trace, size = self.look, view.trace, inside.sum(axis=1)
        truth, scored = trace.labels[trials], trials < view.scored
        wrong = ~inside[np.arange(len(trials)), truth] & scored
        self._cells(np.flatnonzero(wrong), 0, look.error)
        self._cells(np.flatnonzero(size == 1), 1, look.wash)
        self._outlines(np.flatnonzero((size == 0) & decided), 1, 1)
        x, row = np.nonzero((np.arange(rows - 1) < size[:, None]) & (size > 1)[:, None])
        self._cells(x, row + 1, look.uncertain)
        for column, count in enumerate(size.tolist()):
            if scored[column]:
                self.plot.text(chips[truth[column]], column, 0, look.paper if wrong[column] else look.muted)
            members = np.flatnonzero(inside[column])
            ranked = members[np.argsort(-trace.p_values[trials[column], members], kind="stable")]
            texts = [chips[y] for y in ranked[: rows - 1].tolist()]
            overflows = count > len(texts)
            if overflows:  # With room for only one, the colour alone says that there are several.
                texts[-1] = f"+{count - len(texts) + 1}" if len(texts) > 1 else ""
            ink = look.ink if count == 1 else theme.LIGHT.ink  # Amber is light in both themes.
            for line, text in enumerate(texts, start=1):
                self.plot.text(text, column, -line, ink, size=10 if overflows and line == len(texts) else 12)

    def _draw_teacher(self, view: View, trials: Ints, rows: int, cell: float) -> None:
        plot, look, timetable, now = self.plot, self.look, view.trace.timetable, view.trial - 1
        learned_at, remembered = timetable.learned_at[trials], trials >= timetable.last_restart(now)
        revealed = learned_at < view.trial - (view.phase < Phase.TEACHER)
        # Before the first fit, every label is kept for it.
        trains = (learned_at < (timetable.last_fit(now) or NEVER)) & bool(timetable.fit_sizes)
        kinds: tuple[tuple[Bools, Symbol, str], ...] = (
            (revealed & remembered & trains, "diamond", look.accent),
            (revealed & remembered & ~trains, "down", look.ink),
            (~revealed & remembered & (learned_at != NEVER), "hollow-down", look.ink),
        )
        for chosen, symbol, colour in kinds:
            if chosen.any():
                plot.points(np.flatnonzero(chosen), -rows, colour, round(0.72 * cell), symbol)
        shift = view.experiment.shift
        events = {
            "shift": ([shift.trial - 1] if shift else [], look.ink),
            "fit": (timetable.fits, look.accent),
            "restart": (timetable.restarts, look.error),
        }
        for name, (starts, colour) in events.items():
            for x in (start - self._first + 0.5 for start in starts if self._first <= start <= now):
                plot.curve(x, [0.5, -rows - 0.5], colour, Stroke.PLAIN)
                self._named.append((x, name, colour))

    def _numbers(self, view: View, columns: int, columns_a_number: float) -> list[Tick]:
        step, margin = (10 if columns_a_number > 1.6 else 5), 0.45 * columns_a_number
        first = math.ceil(self._first / step) * step
        marks = [(trial - self._first, number(trial)) for trial in range(first, view.trial + 1, step)]
        return [(x, text) for x, text in marks if margin - 0.5 < x < columns - 0.5 - margin]
