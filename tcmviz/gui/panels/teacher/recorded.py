"""The teacher in a user's log: how long its labels took, and the tests of whether it is blind."""

import numpy as np

from tcmviz.analysis.blindness import RISK, BlindnessTest, Subject, Treatment
from tcmviz.analysis.teacher_bias import teacher_bias
from tcmviz.data.new_rows import unlabelled_rows
from tcmviz.engine.trace import Trace
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.plotting.axes import Axis, share
from tcmviz.gui.plotting.labels import spots_along
from tcmviz.support.arrays import Floats
from tcmviz.teachers.teacher import is_recorded
from tcmviz.teachers.timetable import NEVER
from tcmviz.text.abbreviation import short_names
from tcmviz.text.wording import counted, level, number, percent, round_up
from tcmviz.workbench.view import View

_MOST_CURVES = 4
_POINTS = 200
_UNITS = (("days", 86_400), ("hours", 3600), ("minutes", 60), ("seconds", 1))
_SUBJECTS: dict[Subject, str] = {
    "label": "the label",
    "score": "its strangeness",
    "uncertainty": "uncertainty",
    "features": "the features",
}
_TREATMENTS: dict[Treatment, str] = {"late": "lag", "withheld": "never", "blank": "no label"}


def _waits(trace: Trace) -> tuple[Floats, str]:
    """Return how long each label of the run waited, or NaN for never, and the name of the unit."""
    stream, log = trace.stream, trace.stream.dataset
    if not is_recorded(trace.experiment.teacher):
        learned_at = trace.timetable.learned_at
        return np.where(learned_at == NEVER, np.nan, learned_at - np.arange(len(stream))), "trials"
    assert log.times is not None and log.label_times is not None
    waits = np.maximum(log.label_times - log.times, 0)[stream.places]
    if not log.calendar_times:
        return waits, "units of time"
    longest = _longest(waits)
    unit, seconds = next((each for each in _UNITS if longest >= 3 * each[1]), _UNITS[-1])
    return waits / seconds, unit


def _longest(waits: Floats) -> float:
    """Return the longest wait worth drawing. A few stragglers are left off the end."""
    came = waits[~np.isnan(waits)]
    return float(np.quantile(came, 0.98)) if len(came) else 0.0


class _RemarkPanel(Panel):
    def build(self) -> None:
        self.add_remark(lines=3)
        super().build()


class LagsPanel(_RemarkPanel):
    key = "lags"
    title = "How long labels take"
    explanation = (
        "The share of each label's examples that the teacher had revealed after each wait, in the whole "
        "run. A curve ends below 100% if some never came. Curves that differ suggest a teacher who looks at "
        f"the label, though drift can part them too. Of many labels, the {_MOST_CURVES} commonest are drawn."
    )

    def draw(self, view: View) -> None:
        plot, trace = self.plot, view.trace
        if self.is_drawn_for(trace.stream, trace.experiment, trace.finished):
            return
        (waits, unit), labels = _waits(trace), trace.stream.labels
        self.remark.say(self._in_words(trace, waits, unit), "muted")
        x_axis = plot.zoom.x_axis(Axis(0, round_up(1.1 * _longest(waits)), f"wait, in {unit}"))
        plot.begin(x_axis, Axis(0, 1.12, "revealed", share, highest_tick=1))
        counts, names = np.bincount(labels), short_names(trace.label_names, 16)
        x = np.linspace(*x_axis.ends, _POINTS)
        commonest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_CURVES)]
        for label in commonest.tolist():
            revealed = np.searchsorted(np.sort(waits[labels == label]), x, side="right") / counts[label]
            colour, name = self.look.label(label), names[label]
            plot.curve(x, revealed, colour, name=name)
            plot.label(name, *spots_along(x, revealed), colour, bold=True, series=name)

    def _in_words(self, trace: Trace, waits: Floats, unit: str) -> str:
        if not len(came := waits[~np.isnan(waits)]):
            return "No label came."
        words = f"The median wait is {number(float(f'{np.median(came):.3g}'))} {unit}."
        if len(came) < len(waits):
            words += f" {percent(1 - len(came) / len(waits))} never came."
        if is_recorded(trace.experiment.teacher) and (blank := len(unlabelled_rows(trace.stream.dataset))):
            words += f" Left out for having no label: {counted(blank, 'row')}."
        return words


class BlindnessPanel(_RemarkPanel):
    key = "blindness"
    title = "Is the teacher blind?"
    explanation = (
        "Each cell tests whether the teacher treats a row differently from the rows just before and after "
        "it, according to what the row holds. The columns are how late a label came, whether it came at "
        "all, and whether the table has it. A column is left out if there is nothing to compare. The "
        f"p-values allow for all the tests, so about {level(RISK)} of blind teachers fail one. Passing does "
        "not prove blindness: a teacher who works only at certain hours, say, can pass."
    )

    def draw(self, view: View) -> None:
        plot, bias = self.plot, teacher_bias(view.trace)
        if self.is_drawn_for(bias):
            return
        sign, tone = {True: ("✓", "good"), False: ("✕", "error"), None: ("–", "muted")}[bias.is_blind]
        is_waiting = bias.is_blind is None and not view.trace.finished
        self.remark.say("The tests wait for the whole run." if is_waiting else f"{sign} {bias}", tone)
        plot.begin_table(len(_SUBJECTS) + 2)
        if not bias.tests:
            if bias.tests is not None:
                plot.message("Labels came in the order of their rows, and no row was passed over.")
            return
        tests = {(test.subject, test.treatment): test for test in bias.tests}
        columns = [each for each in _TREATMENTS if any(test.treatment == each for test in bias.tests)]
        places, muted = np.linspace(0.3, 1, len(columns) + 1)[1:].tolist(), self.look.muted
        plot.table_row(0, [("depends on", muted)], [0], left=True)
        plot.table_row(0, [(_TREATMENTS[each], muted) for each in columns], places)
        for row, (subject, words) in enumerate(_SUBJECTS.items(), start=1):
            plot.table_row(row, [(words, self.look.ink)], [0], left=True)
            plot.table_row(row, [self._cell(tests.get((subject, each))) for each in columns], places)
        plot.table_row(
            len(_SUBJECTS) + 1, [(f"The cells are p-values. Below {RISK} fails.", muted)], [0], left=True
        )

    def _cell(self, test: BlindnessTest | None) -> tuple[str, str]:
        if test is None:
            return "–", self.look.muted
        if test.fails:
            return f"{'<0.001' if test.p_value < 0.001 else f'{test.p_value:.3f}'} ✕", self.look.error
        return f"{'>0.5' if test.p_value > 0.5 else f'{test.p_value:.2f}'} ✓", self.look.good
