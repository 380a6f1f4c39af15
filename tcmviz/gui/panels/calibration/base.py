"""What the Calibration tab's panels share."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.analysis.calibration.evidence import ALARM, LOG10_ALARM, capital_text
from tcmviz.arrays import Floats, Ints
from tcmviz.gui import theme
from tcmviz.gui.panels.panel import BEFORE_FIRST_TRIAL, Panel
from tcmviz.gui.plotting.axes import Axis, round_up, share
from tcmviz.gui.plotting.marks import Stroke
from tcmviz.gui.plotting.plot import Plot
from tcmviz.gui.text import Text
from tcmviz.wording import level, shortened
from tcmviz.workbench.audit import Audit, Overlay, current_audit
from tcmviz.workbench.view import View

CHECKING = "Checking…"

_ALONG_A_CURVE = np.array([1.0, 0.85, 0.7, 0.55, 0.4])


class AuditPanel(Panel):
    """A subclass draws in `draw_audit`, which is called only once there is a trial to show."""

    has_reading: ClassVar[bool] = False
    """Whether a line of words, `reading`, stands above the plot."""

    def build(self) -> None:
        self.reading = Text(size=theme.SMALL)
        self.body.addWidget(self.reading)
        self.reading.setVisible(self.has_reading)
        super().build()

    def draw(self, view: View) -> None:
        audit = current_audit(self.bench, view)
        if audit and audit.view.scored:
            self.draw_audit(audit)
        else:
            self.say_instead(CHECKING if view.scored else BEFORE_FIRST_TRIAL)

    def draw_audit(self, audit: Audit) -> None:
        raise NotImplementedError

    def say_instead(self, message: str) -> None:
        self.reading.say("")
        self.legend.list_out([])
        self.plot.tooltip_at = None
        self.plot.begin()
        self.plot.message(message)

    def read_out_bet(self, log10_capital: float, passed: str, failed: str) -> None:
        alarmed = log10_capital >= LOG10_ALARM
        self.reading.say(
            f"{failed if alarmed else passed}: evidence {capital_text(log10_capital)}, alarm at {ALARM}.",
            "error" if alarmed else "muted",
        )

    def overlay_curve(self, other: Overlay, x: Floats | Ints, y: Floats, colour: str, name: str) -> None:
        self.plot.curve(x, y, self.look.faded(colour, 0.5), Stroke.PLAIN, f"{name}, {other.title}")
        label_along(self.plot, shortened(other.title, 22), x, y, colour)


def label_along(plot: Plot, text: str, x: ArrayLike, y: ArrayLike, colour: str, bold: bool = False) -> None:
    """Beside a curve, as near its end as there is room."""
    xs, ys = np.broadcast_arrays(x, y)
    spots = ((len(xs) - 1) * _ALONG_A_CURVE).astype(int)
    plot.label(text, xs[spots], ys[spots], colour, bold)


def rate_axis(highest: float, title: str = "error rate") -> Axis:
    return Axis(0, min(round_up(1.15 * highest), 1.04), title, share)


def mark_promised_rate(plot: Plot, significance: float, words: str = "") -> None:
    colour = theme.current().error
    across = np.linspace(plot.x_axis.low, plot.x_axis.high, 21)
    plot.horizontal(significance, colour, Stroke.THEORY)
    label_along(plot, words or f"δ = {level(significance)}", across, significance, colour)


def draw_error_band(plot: Plot, view: View, x: ArrayLike, limits: ArrayLike, no_errors: ArrayLike = 0) -> str:
    """Returns its name. The deterministic TCM promises at most δ, so its band goes down to no errors."""
    low, high = np.asarray(limits)
    deterministic = view.experiment.predictor.deterministic
    plot.band(x, no_errors if deterministic else low, high, theme.current().error, name="95% band")
    name = "95% band" if view.tally.band.exact else "≈95% band"
    return f"{name} if i.i.d." if view.experiment.broken_assumption else name
