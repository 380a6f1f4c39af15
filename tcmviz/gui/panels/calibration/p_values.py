"""The feedback p-values: are they uniform, are they independent, and can a gambler profit from them?"""

import math

import numpy as np

from tcmviz.analysis.band import binomial_band, shares_of
from tcmviz.analysis.calibration.checks import capital_text, histogram_evidence, rate_evidence
from tcmviz.analysis.calibration.feedback import BINS, GAPS, Feedback
from tcmviz.engine.online import ALARM, LOG10_ALARM
from tcmviz.gui.panels.calibration.base import AuditPanel, label_along, mark_promised_rate, rate_axis
from tcmviz.gui.panels.shared_axes import mark_events, time_axis, trials_on
from tcmviz.gui.plotting.axes import Axis, power_of_ten, whole
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import counted, level, round_up, typeset
from tcmviz.theory.promises import runs_without_fault
from tcmviz.workbench.audit import Audit

_ABOUT_FEEDBACK = (
    "A feedback p-value is that of an example's true label, at the moment the teacher reveals it. On i.i.d. "
    "data these are independent and uniform, which the p-values of all trials are not, under any teacher "
    "who does not look at the data. "
    "They are always smoothed, even for the deterministic TCM."
)
_ABOUT_EVIDENCE = (
    f"The evidence is the capital of a fair bet that starts from 1. On i.i.d. data it ever reaches {ALARM} "
    f"in at most {level(1 / ALARM)} of runs."
)


class _FeedbackPanel(AuditPanel):
    has_remark = True

    def draw_audit(self, audit: Audit) -> None:
        if learned := int(audit.stats.feedback.learned(audit.view.scored)):
            self.draw_feedback(audit, learned)
        else:
            self.say_instead("No label has been revealed yet.")

    def draw_feedback(self, audit: Audit, learned: int) -> None:
        raise NotImplementedError


class HistogramPanel(_FeedbackPanel):
    key = "p-value-histogram"
    title = "Are the p-values uniform?"
    explanation = (
        f"{_ABOUT_FEEDBACK}\nEach bar lies in the shaded band in 95% of runs, so about one of the "
        f"{BINS} will not. {_ABOUT_EVIDENCE}"
    )

    def draw_feedback(self, audit: Audit, learned: int) -> None:
        plot, look = self.plot, self.look
        counts, edges = audit.stats.feedback.histogram.upto(learned), np.linspace(0, 1, BINS + 1)
        low, high = binomial_band(1 / BINS, learned)
        self.read_out_bet(float(histogram_evidence(counts)))
        plot.begin(
            Axis(0, 1, counted(learned, "feedback p-value")),
            Axis(0, round_up(1.25 * int(np.maximum(counts.max(), high))), "count", whole),
        )
        plot.boxes((edges[:-1] + 0.003, edges[1:] - 0.003), (0, counts), look.accent, 0.6, "p-values")
        plot.band([0, 1], low, high, look.ink, 0.13, "95% band", "theory")
        plot.straight(learned / BINS, 0, look.ink, name="uniform", series="theory")
        clear = np.maximum(high, counts[BINS // 2 :].max())
        label_along(plot, "uniform, 95% band", edges, clear, look.muted, "theory")


class IndependencePanel(_FeedbackPanel):
    key = "independence"
    title = "Are the errors independent?"
    explanation = (
        "If errors are independent, the example learned just after an error is itself an error at rate δ, "
        "and so is the one after that. Points above their shaded 95% ranges mean that errors come in "
        "bursts. An error here is a feedback p-value of at most δ.\n"
        f"{_ABOUT_FEEDBACK}\nThe test bets on the first point. {_ABOUT_EVIDENCE}"
    )

    def draw_feedback(self, audit: Audit, learned: int) -> None:
        plot, colour, delta = self.plot, self.look.error, audit.view.delta
        counter = audit.stats.repeats(delta)
        repeats, chances = np.array([counter.upto(learned, gap) for gap in GAPS.tolist()]).T
        if not chances[0]:
            self.say_instead("No label has followed an error yet.")
            return
        rates = shares_of(repeats, chances)
        low, high = np.array(binomial_band(delta, chances)) / np.maximum(chances, 1)
        evidence = float(rate_evidence(repeats[0], chances[0], delta))
        self.read_out_bet(evidence)
        ticks = tuple((gap, str(gap)) for gap in GAPS.tolist())
        plot.begin(
            Axis(0.4, GAPS[-1] + 2.2, "labels learned since an error", ticks),
            rate_axis(1.1 * max(np.nanmax(rates), high.max(), delta)),
        )
        plot.boxes((GAPS - 0.3, GAPS + 0.3), (low, high), colour, 0.15, "95% range", "theory")
        plot.points(GAPS, rates, colour, 9, name="error rate after an error")
        plot.label(f"{repeats[0]:,} of {chances[0]:,}", 1.1, rates[0], colour, bold=True)
        mark_promised_rate(plot, delta)


def _martingale(axis: Axis, feedback: Feedback, scored: int) -> tuple[Ints, Floats]:
    """Sample the martingale at trials in view, which include its peak and the restarts."""
    peak = feedback.first_reached(float(feedback.peaks[feedback.learned(scored)]))
    trials = trials_on(axis, scored, 400)
    trials = np.union1d(trials, np.clip([peak or 0, *feedback.restarts], trials[0], trials[-1]))
    return trials, feedback.martingale[feedback.learned(trials)]


class MartingalePanel(_FeedbackPanel):
    key = "martingale"
    title = "Betting against i.i.d.: the martingale"
    explanation = (
        "A gambler starts with 1 and bets that feedback p-values will go on being small, very small "
        "or large. If the examples are exchangeable the game is fair, and the capital ever reaches "
        f"{ALARM} in at most {level(1 / ALARM)} of runs. An alarm stands even if the capital falls again, or "
        f"a restart puts it back to 1. δ plays no part.\n{_ABOUT_FEEDBACK}"
    )

    def draw_feedback(self, audit: Audit, learned: int) -> None:
        plot, look, view, feedback = self.plot, self.look, audit.view, audit.stats.feedback
        x_axis = time_axis(plot, view)
        trials, logs = _martingale(x_axis, feedback, view.scored)
        others = [_martingale(x_axis, other.stats.feedback, other.scored) for other in audit.overlays]
        top = math.ceil(round_up(1.15 * max([2.5, logs.max(), *(values.max() for _, values in others)])))
        plot.begin(x_axis, Axis(-max(1, top / 20), top, "capital", power_of_ten))
        mark_events(plot, view)
        plot.straight(LOG10_ALARM, 0, look.error, name="log10 of the alarm", series="theory")
        plot.horizontal(0, look.faint)
        if logs[-1] <= plot.y_axis.high:
            label_along(
                plot, typeset(capital_text(logs[-1])), trials, logs, look.accent, "martingale", bold=True
            )
        label_along(
            plot, f"alarm at {ALARM}", x_axis.at(np.linspace(0, 1, 21)), LOG10_ALARM, look.error, "theory"
        )
        for other, series in zip(audit.overlays, others, strict=True):
            self.overlay_curve(other, *series, look.accent, "log10 of the martingale")
        plot.curve(trials, logs, look.accent, name="log10 of the martingale", series="martingale")
        alarm = feedback.first_reached()
        peak = typeset(capital_text(float(feedback.peaks[learned])))
        runs = runs_without_fault(view.experiment)
        rest = f"; peak {peak}. False alarms: at most {level(1 / ALARM)} of {runs}."
        if alarm and alarm <= view.scored:
            plot.points(alarm, LOG10_ALARM, look.error, 12, "diamond")
            self.remark.say(f"Alarm at trial {alarm:,}{rest}", "error")
        else:
            self.remark.say(f"No alarm{rest}", "muted")
