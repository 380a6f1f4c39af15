"""Why a teacher who looks misleads: the bag beside the stream, and the errors that the teacher sees."""

from typing import ClassVar

import numpy as np

from tcmviz.analysis.band import shares_of
from tcmviz.analysis.counts import RunningCount, RunningHistogram
from tcmviz.engine.trace import Trace
from tcmviz.gui.panels.panel import BEFORE_FIRST_TRIAL, Panel
from tcmviz.gui.panels.shared_axes import mark_events, time_axis, trials_on
from tcmviz.gui.plotting.axes import Axis, Tick, share
from tcmviz.gui.plotting.labels import spots_along
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.abbreviation import short_names
from tcmviz.text.wording import level, percent, round_up
from tcmviz.workbench.view import View

_MOST_LABELS = 8
_TENTHS = 10
_ROWS_FOR_QUANTILES = 10_000
_ROOM_FOR_A_NUMBER = 40
_FAIR = "The guarantee needs the known examples, the bag, to be a fair sample of the stream of all examples."


def _share_axis(highest: float, title: str) -> Axis:
    return Axis(0, min(round_up(1.15 * highest), 1.15), title, share, highest_tick=1)


class _BagAndStream(Panel):
    """Pairs of bars: the share of all trials so far in each bin, and the share of the latest trial's bag."""

    x_title: ClassVar[str]

    def build(self) -> None:
        super().build()
        self._trace: Trace | None = None

    def bins_of(self, trace: Trace) -> tuple[Ints, int]:
        """Return the bin of each trial, and the number of bins."""
        raise NotImplementedError

    def shown(self, trace: Trace, stream: Floats, bag: Floats) -> tuple[Ints, tuple[Tick, ...]]:
        """Return the bins to draw, and the ticks under them."""
        raise NotImplementedError

    def _shares(self, view: View) -> tuple[Floats, Floats]:
        trace, timetable, now = view.trace, view.trace.timetable, view.scored
        if trace is not self._trace:
            bins, count = self.bins_of(trace)
            taught = timetable.taught[: timetable.known[len(trace)]]
            self._trace, self._stream = trace, RunningHistogram(bins, count)
            self._bag = RunningHistogram(bins[taught], count)
        known, remembered = int(timetable.known[now - 1]), int(timetable.remembered[now - 1])
        in_bag = self._bag.upto(known) - self._bag.upto(known - remembered)
        return self._stream.upto(now) / now, in_bag / max(remembered, 1)

    def draw(self, view: View) -> None:
        plot, look = self.plot, self.look
        if not view.scored:
            plot.only_message(BEFORE_FIRST_TRIAL)
            return
        stream, bag = self._shares(view)
        chosen, ticks = self.shown(view.trace, stream, bag)
        places, highest = np.arange(len(chosen)), max(stream[chosen].max(), bag[chosen].max())
        plot.begin(Axis(-0.6, len(chosen) - 0.4, self.x_title, ticks), _share_axis(highest, "share"))
        has_room = plot.frame.area.width() / len(chosen) > look.px(2 * _ROOM_FOR_A_NUMBER)
        for name, shares, left, colour in (
            ("stream", stream[chosen], places - 0.4, look.faint),
            ("bag", bag[chosen], places, look.accent),
        ):
            plot.boxes((left, left + 0.4), (0, shares), colour, name=f"share of the {name}")
            for x, height in zip(left + 0.2, shares, strict=True) if has_room else ():
                plot.text(percent(height, 0), x, height, look.ink, (0.5, 1))
        self.legend.list_out([("■", look.faint, "stream"), ("■", look.accent, "bag")])
        if not bag.any():
            plot.message("The bag is empty.")


class BagLabelsPanel(_BagAndStream):
    key = "bag-labels"
    title = "Bag by label"
    x_title = "true label"
    explanation = (
        f"{_FAIR} Under a blind teacher each pair of bars is level, but for chance. Of many labels, those "
        "whose two shares differ most are shown."
    )

    def bins_of(self, trace: Trace) -> tuple[Ints, int]:
        return trace.labels, len(trace.label_names)

    def shown(self, trace: Trace, stream: Floats, bag: Floats) -> tuple[Ints, tuple[Tick, ...]]:
        chosen = np.sort(np.argsort(-np.abs(bag - stream), kind="stable")[:_MOST_LABELS])
        names = short_names(trace.label_names, max(32 // len(chosen), 4))
        return chosen, tuple(enumerate(names[label] for label in chosen))


class BagStrangenessPanel(_BagAndStream):
    key = "bag-strangeness"
    title = "Bag by strangeness"
    x_title = "tenths of the stream"
    explanation = (
        f"{_FAIR} The trials are cut into tenths by the p-value of their true label. A bag that is stranger "
        "than the stream makes regions needlessly large. One that lacks the strangest examples makes them "
        "miss more often than δ."
    )

    def bins_of(self, trace: Trace) -> tuple[Ints, int]:
        sample = trace.true_p[:: 1 + len(trace) // _ROWS_FOR_QUANTILES]
        edges = np.quantile(sample, np.arange(1, _TENTHS) / _TENTHS)
        return _TENTHS - 1 - np.searchsorted(edges, trace.true_p), _TENTHS

    def shown(self, trace: Trace, stream: Floats, bag: Floats) -> tuple[Ints, tuple[Tick, ...]]:
        return np.arange(_TENTHS), ((0.5, "ordinary"), (_TENTHS - 1.5, "strange"))


class SeenErrorsPanel(Panel):
    key = "seen-errors"
    title = "Errors seen, and true"
    explanation = (
        "The teacher can check only the regions whose labels it has revealed. Under a blind teacher their "
        "error rate estimates that of all trials. Under one who looks it need not, and in real life it is "
        "the only one that anybody sees."
    )

    def build(self) -> None:
        super().build()
        self._counted: tuple[Trace, float] | None = None

    def _rates_seen(self, view: View, trials: Ints) -> Floats:
        trace, timetable = view.trace, view.trace.timetable
        if self._counted != (trace, view.delta):
            taught = timetable.taught[: timetable.known[len(trace)]]
            self._counted = trace, view.delta
            self._errors_seen = RunningCount(trace.errors(view.delta)[taught])
        known = timetable.known[trials - 1]
        return shares_of(self._errors_seen.upto(known), known)

    def draw(self, view: View) -> None:
        plot, look = self.plot, self.look
        x_axis = time_axis(plot, view)
        trials = trials_on(x_axis, view.scored, first=1)
        true, seen = view.counts.errors.upto(trials) / trials, self._rates_seen(view, trials)
        # The first rates are too noisy to set the scale.
        settled = np.append(true[len(trials) // 8 :], seen[len(trials) // 8 :])
        plot.begin(x_axis, _share_axis(np.fmax.reduce(settled, initial=1.5 * view.delta), "error rate"))
        mark_events(plot, view)
        plot.straight(view.delta, 0, look.ink, name="δ", series="δ/theory")
        for name, rates, colour in (("true", true, look.error), ("seen by the teacher", seen, look.accent)):
            plot.curve(trials, rates, colour, name=name)
            if len(trials) and np.isfinite(rates[-1]):
                text = f"{percent(rates[-1])} {name}"
                plot.label(text, *spots_along(trials, rates), colour, bold=True, series=name)
        spots = x_axis.at([0.3, 0.15, 0.5, 0.02])
        plot.label(f"δ = {level(view.delta)}", spots, view.delta, look.ink, series="δ/theory")
