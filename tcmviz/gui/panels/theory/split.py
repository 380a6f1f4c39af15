"""How split conformal works: which examples train and calibrate, and the threshold that follows."""

import math
from itertools import pairwise

import numpy as np

from tcmviz.engine.explain import Explanation, bag_at, explain
from tcmviz.engine.regions import Level, in_region
from tcmviz.engine.trace import Trace
from tcmviz.experiment import Experiment
from tcmviz.gui import theme
from tcmviz.gui.panels.panel import BEFORE_FIRST_TRIAL, Panel
from tcmviz.gui.panels.theory.method import MethodPanel
from tcmviz.gui.plotting.axes import Axis, whole
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.plot import CurveEnd, write_in_margin
from tcmviz.support.progress import Progress
from tcmviz.text.abbreviation import shortlist
from tcmviz.text.wording import counted, ordinal, score_text
from tcmviz.workbench.view import View

_NEEDS = "This needs a predictor that fits a model, with one threshold for all examples."
_MOST_MODELS, _MOST_LABELS, _MOST_BARS = 6, 5, 200
_MARGIN = 0.3
_TALLEST_ROW = 240


def fits_a_model(experiment: Experiment) -> bool:
    """Say whether a model is fitted during the run, and one threshold then serves every label and object."""
    predictor = experiment.predictor
    is_plain = not (predictor.by_label or predictor.restart or experiment.by_group or experiment.adapt)
    return is_plain and bool(predictor.fit_sizes(experiment.length))


class RolesPanel(Panel):
    key = "split-roles"
    title = "What each example is used for"
    explanation = (
        "Each row is one fit of the model. The examples that train it are never scored. Those whose labels "
        "come afterwards calibrate it: their scores set the threshold. A test example only gets a region, "
        "as its label is not revealed. Examples are counted in the order in which their labels come."
    )

    def draw(self, view: View) -> None:
        plot, look, timetable = self.plot, self.look, view.trace.timetable
        known = int(timetable.known[view.scored])
        sizes = [size for size in timetable.fit_sizes if size <= known] or [known]
        if not fits_a_model(view.experiment) or not view.scored:
            plot.only_message(BEFORE_FIRST_TRIAL if fits_a_model(view.experiment) else _NEEDS)
            return
        rows = list(enumerate(pairwise([*sizes, known]), start=1))[-_MOST_MODELS:]
        names = tuple((-number, f"fit {number}") for number, _ in rows) if len(sizes) > 1 else None
        middle, reach = (
            -(rows[0][0] + rows[-1][0]) / 2,
            max(len(rows), plot.height() / look.px(_TALLEST_ROW)) / 2,
        )
        plot.begin(
            Axis(0, view.scored, "examples so far", whole), Axis(middle - reach, middle + reach, ticks=names)
        )
        roles = (
            ("train", "They fit\nthe model.", look.accent),
            ("calibrate", "Their scores set\nthe threshold.", look.muted),
            ("test", "Each gets a region,\nand teaches nothing.", look.good),
        )
        self.legend.list_out([("■", look.faded(colour, 0.4), role) for role, _, colour in roles])
        for number, (trained, calibrated) in rows:
            ends = (0, trained, calibrated, view.scored if number == len(sizes) else calibrated)
            for (role, purpose, colour), (start, stop) in zip(roles, pairwise(ends), strict=True):
                plot.boxes((start, stop), (-number - 0.42, -number + 0.42), colour, 0.3)
                count = f"{stop - start:,}"
                texts = [f"{count} {role}\n\n{purpose}", f"{count} {role}", f"{count}\n{role}", count]
                self._write_inside(texts[len(rows) > 1 :], start, stop, -number)

    def _write_inside(self, texts: list[str], start: int, stop: int, y: float) -> None:
        """Write the first of these texts that fits into a row's box, if any does."""
        plot = self.plot
        room = plot.frame.point(stop, y - 0.42) - plot.frame.point(start, y + 0.42)
        for text in texts:
            width, height = plot.text_size(text, theme.TITLE, bold=True)
            if width < room.x() and height < room.y():
                plot.text(text, (start + stop) / 2, y, self.look.ink, size=theme.TITLE, bold=True)
                return


class ThresholdPanel(MethodPanel[list[Explanation]]):
    key = "split-threshold"
    title = "From calibration scores to a region"
    explanation = (
        "The bars are the n calibration scores, sorted. The threshold is the one of rank ⌈(n + 1)(1 − δ)⌉, "
        "and the region holds each label that the new object scores no higher with. That is the rule p > δ "
        "in other words. A smoothed TCM sometimes takes the rank below, to err at exactly δ."
    )
    needs = _NEEDS
    worker = "split"
    applies = staticmethod(fits_a_model)

    @staticmethod
    def work_out(trace: Trace, trial: int, progress: Progress) -> list[Explanation]:
        bag, labels = (
            bag_at(trace, trial, progress),
            shortlist(trace.p_values[trial - 1], _MOST_LABELS).labels,
        )
        return [explain(trace, trial, bag, progress, candidate=label) for label in labels]

    def show_working(self, working: list[Explanation], view: View) -> str:
        plot, look, first = self.plot, self.look, working[0]
        trace, scores = first.trace, first.rivals[::-1]
        if not len(scores) or trace.timetable.last_fit(first.trial - 1) is None:
            return self.instead("There are no calibration scores yet.")
        cut = trace.level_at(first.trial, view.delta)
        count, delta = len(scores), cut.value
        low, high = first.breakdown.score_range(first.ranked)
        plot.begin(
            Axis(0, count * (1 + _MARGIN), "calibration examples, by rank", whole, highest_tick=count),
            Axis(low, high, "score α"),
        )
        threshold, rank = first.threshold(delta), first.threshold_rank(delta)
        ranks = np.unique(np.linspace(0, count, _MOST_BARS + 1).round().astype(int))
        gap, floor = 0.25 if count <= _MOST_BARS else 0, low if scores[0] < 0 else 0
        plot.boxes((ranks[:-1] + gap, ranks[1:]), (floor, scores[ranks[1:] - 1]), look.muted, 0.5, "scores")
        if not plot.shows("threshold"):
            self.legend.list_out([])
            return ""
        plot.boxes((0, plot.x_axis.high), (min(max(threshold, low), high), high), look.error, 0.08)
        if math.isfinite(threshold):
            plot.boxes((rank - 1 + gap, rank), (floor, threshold), look.error)
            plot.curve((0, count), threshold, look.error, Stroke.THEORY)
            text = f"threshold: the {ordinal(rank)} smallest, {score_text(threshold)}"
            plot.label(text, count * np.array([0, 0.3]), threshold, look.error, bold=True, series="threshold")
        self._draw_labels(working, count * (1 + _MARGIN / 5), delta)
        return _rank_in_words(count, cut, rank)

    def _draw_labels(self, working: list[Explanation], x: float, delta: float) -> None:
        """Mark the new object's score under each label, and say whether the label is in the region."""
        ends = []
        for each in working:
            is_in, colour = in_region(each.p_values, delta)[each.candidate], self.look.label(each.candidate)
            self.plot.points(x, each.breakdown.score, colour, 12, "diamond")
            text = f" {each.candidate_name}: {'in' if is_in else 'out'}"
            ends.append(CurveEnd(text, each.breakdown.score, colour, bool(is_in), ""))
        write_in_margin(self.plot, x, ends, gap=12)
        self.legend.list_out([("◆", self.look.ink, "the new object")])


def _rank_in_words(count: int, cut: Level, rank: int) -> str:
    delta = cut.value
    usual = math.ceil(round((count + 1) * (1 - delta), 9))
    words = (
        f"With n = {counted(count, 'score')} and {cut}, "
        f"the rank is ⌈(n + 1)(1 − {cut.symbol})⌉ = ⌈{count + 1:,} × {1 - delta:.4g}⌉ = {usual:,}."
    )
    if rank > count:
        return f"{words} There are not that many, so every label is kept."
    return words if rank == usual else f"{words} This trial's random τ makes it {rank:,}."
