"""The teacher's side of a run: the labels known and waiting, and condition (1)."""

import numpy as np

from tcmviz.gui.controls.bound import promise_line
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.panels.shared_axes import mark_events, time_axis, trials_on
from tcmviz.gui.plotting.axes import Axis, whole
from tcmviz.gui.plotting.labels import spots_along
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.text.wording import round_up
from tcmviz.theory.promises import TEACHER_ASSUMPTION, calibration
from tcmviz.workbench.view import View


class LabelsKnownPanel(Panel):
    key = "labels-known"
    title = "Labels known, and waiting"
    explanation = (
        "s(n) is the number of labels that the predictor knows when trial n starts. Labels are waiting if "
        "the teacher will reveal them but has not yet. The ideal teacher reveals each label at the end of "
        "its own trial."
    )

    def draw(self, view: View) -> None:
        plot, look, timetable = self.plot, self.look, view.trace.timetable
        x_axis = time_axis(plot, view)
        trials, ahead = trials_on(x_axis, view.trial), trials_on(x_axis, len(timetable), first=1) - 1
        highest = max(timetable.known[ahead[-1]], timetable.waiting[ahead].max(), 4)
        top = round_up(1.15 * highest)
        plot.begin(x_axis, Axis(0, top, "labels", whole))
        mark_events(plot, view)
        ideal = trials_on(x_axis, int(min(len(timetable), top + 1)), first=1)
        plot.curve(ideal, ideal - 1, look.faint, Stroke.THEORY, "ideal teacher", "ideal teacher/theory")
        before = np.maximum(trials - 1, 0)
        for name, counts, colour in (
            ("known, s(n)", timetable.remembered[before], look.accent),
            ("waiting", timetable.waiting[before], look.muted),
        ):
            series = name.partition(",")[0]
            plot.curve(trials, counts, colour, name=name, series=series)
            plot.label(f"{counts[-1]:,} {name}", trials[-1], counts[-1], colour, bold=True, series=series)
        plot.label("ideal teacher", *spots_along(ideal, ideal - 1), look.muted, series="ideal teacher/theory")


class ConditionPanel(Panel):
    key = "condition"
    title = "Is feedback frequent enough? Condition (1)"
    explanation = (
        "Let n₁, n₂, … be the trials at which a label is revealed. If the sum of ((nₖ − nₖ₋₁) / nₖ)² is "
        "finite, Ryabko, Vovk and Gammerman (2003) prove a long-run error rate of δ. A curve that levels "
        "off suggests a finite sum, but only the teacher's formula can prove it. The teacher must also "
        f"never stop. An infinite sum proves nothing, either way. {TEACHER_ASSUMPTION}"
    )

    def build(self) -> None:
        self.add_remark()
        super().build()

    def draw(self, view: View) -> None:
        plot, timetable = self.plot, view.trace.timetable
        promise = calibration(view.experiment)
        finite = ", as the whole sum is finite." if promise.holds else "."
        text, tone = promise_line(promise)
        if view.experiment.adapt:
            text, finite, tone = "– The adaptive level does not rest on this condition", ".", "muted"
        self.remark.say(text + finite, tone)
        # Against log n, a sum that grows for ever keeps climbing. Against n, it too would seem to level off.
        x_axis = time_axis(plot, view, log=True)
        trials = trials_on(x_axis, max(view.trial, 1), first=1)
        known = timetable.known[np.append(trials, min(int(x_axis.high), len(timetable)))]
        sums = (
            np.where(known > 0, timetable.condition_sums[known - 1], 0) if known[-1] else np.zeros(len(known))
        )
        plot.begin(x_axis, Axis(0, round_up(1.2 * max(sums[-1], 0.01)), "partial sum"))
        plot.curve(trials, sums[:-1], self.look.accent, name="partial sum of condition (1)")
        text = f"Σ ((nₖ − nₖ₋₁) / nₖ)² = {sums[-2]:.3g}"
        plot.label(text, trials[-1], sums[-2], self.look.accent, bold=True)
