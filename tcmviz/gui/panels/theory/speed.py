"""Why a trial of the vote on a line can take O(log n) time: the steps of Vovk (2004), §5.1."""

from dataclasses import dataclass

import numpy as np

from tcmviz.engine.explain import Explanation, bag_at, explain
from tcmviz.engine.trace import Trace
from tcmviz.experiment import Experiment
from tcmviz.gui import theme
from tcmviz.gui.panels.examples.scene import dots_by_label
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.panels.theory.method import MethodPanel
from tcmviz.gui.plotting.axes import Axis, whole
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.support.arrays import Ints
from tcmviz.support.progress import Progress
from tcmviz.text.wording import counted, round_up, typeset
from tcmviz.theory.growth import on_speed, schedule_of, steps_a_trial
from tcmviz.workbench.view import View

_TOO_FEW = "Too few labels are known for a vote."
_FEWEST_BEYOND, _MOST_DOTS = 5, 1_000
_LARGEST_BAG = 10**9
_MARKED_BAGS = (10**3, 10**6)


@dataclass(frozen=True, eq=False)
class _Insertion:
    """A trial's explanation, and where its object comes among the sorted members of the bag."""

    explanation: Explanation
    order: Ints
    """The places in `explanation.members`, from left to right along the line."""
    preceding: int
    """How many members come before the new object."""

    @property
    def k(self) -> int:
        return len(self.explanation.breakdown.neighbours)


def halvings(count: int, preceding: int) -> list[tuple[int, int]]:
    """Return the range of members that is left at each step of a binary search, from all to none."""
    ranges = [(0, count)]
    while ranges[-1][0] < ranges[-1][1]:
        low, high = ranges[-1]
        middle = (low + high) // 2
        ranges.append((middle + 1, high) if middle < preceding else (low, middle))
    return ranges


class _StepPanel(MethodPanel[_Insertion]):
    needs = "This needs the vote, on a line or folded on one."
    worker = "speed"

    @staticmethod
    def applies(experiment: Experiment) -> bool:
        predictor = experiment.predictor
        is_on_a_line = experiment.source.facts.features == 1 or predictor.interleaves
        return predictor.k_schedule is not None and is_on_a_line

    @staticmethod
    def work_out(trace: Trace, trial: int, progress: Progress) -> _Insertion:
        explanation, stream = explain(trace, trial, bag_at(trace, trial, progress), progress), trace.stream
        examples = np.append(explanation.members, trial - 1)
        objects = stream.examples.objects[examples]
        keys = stream.interleaving(objects) if trace.experiment.predictor.interleaves else objects[:, 0]
        order = np.lexsort((stream.examples.sigma[examples], keys))
        preceding = int(order.argmax())
        return _Insertion(explanation, np.delete(order, preceding), preceding)


class SearchPanel(_StepPanel):
    key = "speed-search"
    title = "Find its place by halving"
    explanation = (
        "The known examples are kept in order along the line. Comparing the new object with the middle one "
        "rules out half of them, so about log₂ n comparisons find its place. The paper keeps them in a "
        "balanced search tree, into which a new example can be put as quickly."
    )

    def show_working(self, working: _Insertion, view: View) -> str:
        plot, look, count = self.plot, self.look, len(working.order)
        if not count:
            return self.instead("No label is known yet.")
        lows, highs = np.array(halvings(count, working.preceding)[:-1]).T
        steps = np.arange(1, len(lows) + 1)
        plot.begin(
            Axis(0, count, "known examples, from left to right", whole),
            Axis(-len(steps) - 0.6, -0.4, "comparison", lambda value: whole(-value)),
        )
        plot.boxes((lows, highs), (-steps - 0.36, -steps + 0.36), look.accent, 0.4, "examples left")
        plot.vertical(working.preceding, look.ink, Stroke.PLAIN)
        stride = int(np.ceil(len(steps) * plot.text_size("0")[1] / max(plot.frame.area.height(), 1)))
        for step, low, high in list(zip(steps, lows, highs, strict=True))[::stride]:
            # The count goes on whichever side of the new object has more room.
            x, anchor = (high, 0) if working.preceding < count / 2 else (low, 1)
            anchor = 1 - anchor if high - low > count / 3 else anchor
            plot.text(f" {high - low:,} left ", x, -int(step), look.ink, (anchor, 0.5))
        self.legend.list_out([("│", look.ink, "the new object")])
        return f"{counted(len(steps), 'comparison')} can place it among {counted(count, 'example')}."


class VicinityPanel(_StepPanel):
    key = "speed-vicinity"
    title = "Score only those near it again"
    explanation = (
        "On a line, an example's K nearest neighbours lie within K places of it. So the new example can "
        "join the votes of only the K examples on each side, and every other score stays as it was."
    )

    def show_working(self, working: _Insertion, view: View) -> str:
        plot, look, k, explanation = self.plot, self.look, working.k, working.explanation
        if not k:
            return self.instead(_TOO_FEW)
        reach, breakdown = k + max(k, _FEWEST_BEYOND), explanation.breakdown
        plot.begin(
            Axis(-reach - 0.6, reach + 0.6, "places from the new object", whole), Axis(-1.2, 1.5, "score α")
        )
        plot.boxes((-k - 0.5, k + 0.5), plot.y_axis.ends, look.accent, 0.1)
        plot.text(f"K = {k:,} on each side", 0, 1.5, look.accent, (0.5, 0), bold=True)
        first, stop = max(working.preceding - reach, 0), min(working.preceding + reach, len(working.order))
        places = np.arange(first, stop, 1 + 2 * reach // _MOST_DOTS)
        x, shown = places - working.preceding + (places >= working.preceding), working.order[places]
        before, after = breakdown.before[shown], breakdown.after[shown]
        moved, size = before != after, float(np.clip(plot.width() / (3 * reach), 3, 14))
        paths = np.column_stack([before, after, np.full(len(x), np.nan)])[moved]
        plot.curve(np.repeat(x[moved], 3), paths.ravel(), look.ink, Stroke.PLAIN)
        plot.points(x[moved], before[moved], look.muted, size, "ring")
        dots_by_label(
            plot, x.astype(float), after, explanation.trace.labels[explanation.members[shown]], size, 1
        )
        plot.points(0, breakdown.score, look.ink, 18, "diamond")
        self.legend.list_out([("◆", look.ink, "new"), ("○", look.muted, "score before")])
        return (
            f"Adding it as {explanation.candidate_name} changes {len(explanation.changed):,} of the "
            f"{counted(len(working.order), 'score')}. None outside the shading can change."
        )


class CountersPanel(_StepPanel):
    key = "speed-counters"
    title = "Read its rank from a few counters"
    explanation = (
        "A score is a number of votes over K, with a sign, so it has at most 2K + 1 values. A counter for "
        "each value says how many examples have it. Adding up the counters gives the p-value, and no "
        "example need be visited."
    )

    def show_working(self, working: _Insertion, view: View) -> str:
        plot, look, k, explanation = self.plot, self.look, working.k, working.explanation
        if not k:
            return self.instead(_TOO_FEW)
        votes, counts = np.unique((k * explanation.ranked).round().astype(int), return_counts=True)
        own, colour = round(k * explanation.breakdown.score), look.label(explanation.candidate)
        plot.begin(
            Axis(-k - 0.6, k + 0.6, "score α", lambda value: whole(value) and f"{whole(value)}/{k:,}"),
            Axis(0, round_up(1.15 * max(counts.max(), 3)), "examples", whole),
        )
        kinds = (("stranger", votes > own, look.muted), ("equal", votes == own, colour))
        for _, chosen, tint in (*kinds, ("", votes < own, look.rule)):
            plot.boxes((votes[chosen] - 0.4, votes[chosen] + 0.4), (0, counts[chosen]), tint)
        if (2 * k + 1) * plot.text_size(f"{counts.max():,} ")[0] < plot.frame.area.width():
            for x, count in enumerate(
                np.bincount(votes + k, counts, 2 * k + 1).astype(int).tolist(), start=-k
            ):
                plot.text(f"{count:,}", x, count, look.ink, (0.5, 1))
        self.legend.list_out([("■", tint, name) for name, _, tint in kinds])
        return (
            f"The {2 * k + 1:,} counters show that {explanation.stranger:,} scores are stranger than the new "
            f"one, and {explanation.tied:,} equal."
        )


class WorkPanel(Panel):
    key = "speed-work"
    title = "Steps in one trial"
    explanation = (
        "The paper's algorithm takes log₂ n comparisons, counts K votes for each of 2K examples, and reads "
        "2K + 1 counters. Scoring every example again would count n·K votes. These are formulas, and not "
        "timings. Both axes are logarithmic."
    )

    def build(self) -> None:
        super().build()
        self.add_remark(lines=2, size=theme.NORMAL)

    def draw(self, view: View) -> None:
        plot, look, schedule = self.plot, self.look, schedule_of(view.experiment)
        sizes = np.union1d(np.geomspace(10, _LARGEST_BAG, 120).round(), _MARKED_BAGS)
        quick, plain = steps_a_trial(schedule, sizes)
        top = 10 * max(plain[-1], quick[-1])
        plot.begin(Axis(10, _LARGEST_BAG, "known examples n", log=True), Axis(1, top, "steps", log=True))
        for name, steps, colour in (
            ("the paper's way", quick, look.accent),
            ("scoring all again", plain, look.muted),
        ):
            plot.curve(sizes, steps, colour, Stroke.BOLD_THEORY, name)
            plot.label(name, sizes[[-5, -15, -25]], steps[[-5, -15, -25]], colour, bold=True, series=name)
            for place in np.searchsorted(sizes, _MARKED_BAGS):
                plot.points(sizes[place], steps[place], colour, 8, series=name)
                plot.label(f"{steps[place]:,.0f}", sizes[place], steps[place], colour, series=name)
        headline = on_speed(view.experiment).headline
        self.remark.say(f"{typeset(f'K = {schedule}')}. {headline}.")
