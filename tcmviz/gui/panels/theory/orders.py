"""Why the guarantee holds: points placed by hand can be shuffled, and each is as likely to come last."""

from collections import Counter
from functools import partial

import numpy as np

from tcmviz.data.sources import PlacedPoints
from tcmviz.engine.explain import Explanation, bag_at, explain
from tcmviz.engine.regions import in_region
from tcmviz.engine.trace import Trace
from tcmviz.experiment import Experiment
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.panels.theory.method import MethodPanel
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.support.progress import Progress
from tcmviz.text.wording import counted, level, percent
from tcmviz.workbench.view import View

_MANY_SHUFFLES = 100
_Point = tuple[int, ...]


class OrdersPanel(MethodPanel[Explanation]):
    key = "orders"
    title = "If each point came last"
    explanation = (
        "A score depends on which points there are, and not on their order. So each point has the same "
        "p-value for its true label whenever it comes last. At most a share δ of these p-values are at or "
        "below δ, and in a random order every point is equally likely to be last. That is the guarantee."
    )
    needs = "This needs points placed by hand, with their usual predictor and teacher."
    worker = "orders"

    @staticmethod
    def applies(experiment: Experiment) -> bool:
        usual = Experiment().with_source(experiment.source) if experiment.source.facts.by_hand else None
        return usual is not None and experiment == usual.but(seed=experiment.seed)

    @staticmethod
    def work_out(trace: Trace, trial: int, progress: Progress) -> Explanation:
        return explain(trace, trial, bag_at(trace, trial, progress), progress)

    def build(self) -> None:
        super().build()
        self._random = np.random.default_rng()
        self._shuffled: list[_Point] = []
        self._times_last: Counter[_Point] = Counter()
        """How often each of `_shuffled` has come last in the user's shuffles."""
        about = "Put the points in a random order, so that any of them may be the new one"
        self.once = flat_button("Shuffle", about, partial(self._shuffle, 1), "link")
        self.often = flat_button(
            f"{_MANY_SHUFFLES} times", about, partial(self._shuffle, _MANY_SHUFFLES), "link"
        )
        self.header.addWidget(self.once)
        self.header.addWidget(self.often)

    def _shuffle(self, times: int) -> None:
        wanted = self.bench.wanted
        if not isinstance(wanted.source, PlacedPoints):
            return
        points = wanted.source.points
        if sorted(points) != self._shuffled:
            self._shuffled, self._times_last = sorted(points), Counter()
        for _ in range(times):
            points = tuple(points[index] for index in self._random.permutation(len(points)))
            self._times_last[points[-1]] += 1
        self.bench.change(wanted.but(source=PlacedPoints(points)))
        self.bench.seek(len(points))
        self.bridge.redraw()

    def draw(self, view: View) -> None:
        for button in (self.once, self.often):
            button.setVisible(self.applies(view.experiment))
        super().draw(view)

    def show_working(self, working: Explanation, view: View) -> str:
        plot, look, source = self.plot, self.look, working.trace.experiment.source
        assert isinstance(source, PlacedPoints)
        points = [source.points[index] for index in (*working.members, working.trial - 1)]
        scores, count = np.append(working.breakdown.after, working.breakdown.score), len(points)
        ranks = (scores[None, :] >= scores[:, None]).sum(axis=1)
        is_left_out = ~in_region(ranks / count, view.delta)
        order = sorted(range(count), key=lambda index: (ranks[index], points[index]))
        tally = self._times_last if sorted(points) == self._shuffled else Counter()
        names = [_name(points[index], working.trace.label_names) for index in order]
        ticks = ((0, "0"), (0.5, "0.5"), (1, "1"))
        plot.begin(
            Axis(-0.6, count + 0.4, "label and place, from the strangest point", tuple(enumerate(names))),
            Axis(0, 1.35, "p-value of the true label", ticks),
        )
        for place, index in enumerate(order):
            height, colour = ranks[index] / count, look.error if is_left_out[index] else look.muted
            plot.boxes((place - 0.3, place + 0.3), (0, height), colour, 0.55)
            plot.text(f"{ranks[index]}/{count}", place, 0, look.ink, (0.5, 1))
            if tally:
                plot.text(f"last {tally[points[index]]:,}×", place, 1.35, colour, (0.5, 0))
        plot.points(order.index(count - 1), ranks[-1] / count + 0.1, look.ink, 14, "diamond")
        plot.horizontal(view.delta, look.error, Stroke.THEORY)
        plot.label(f"δ = {level(view.delta)}", plot.x_axis.high, view.delta, look.error)
        self.legend.list_out([("◆", look.ink, "last now"), ("■", look.error, "an error")])
        words = f"Of {counted(count, 'point')}, {is_left_out.sum()} would have the true label left out."
        if not tally:
            return words
        errors = sum(tally[point] for point in {points[index] for index in np.flatnonzero(is_left_out)})
        share = percent(errors / tally.total())
        return f"{words} That has happened in {errors:,} of {counted(tally.total(), 'shuffle')}: {share}."


def _name(point: _Point, label_names: tuple[str, ...]) -> str:
    """Name a point by its label and place, which a shuffle does not change as it does its number."""
    return f"{label_names[point[-1]]} at {','.join(map(str, point[:-1]))}"
