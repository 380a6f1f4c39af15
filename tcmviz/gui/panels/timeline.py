"""What every plot against the trial number shares."""

import numpy as np

from tcmviz.gui import theme
from tcmviz.gui.plotting.axes import Axis, whole
from tcmviz.gui.plotting.plot import Plot
from tcmviz.support.arrays import Ints
from tcmviz.text.wording import round_up
from tcmviz.workbench.view import View

_SHORTEST_REACH = 100


def time_axis(view: View) -> Axis:
    """Grows in steps with the playhead, so that the first trials of a long run can be seen."""
    length = view.experiment.length
    reach = max(round_up(view.trial * 1.1, (1, 2, 5, 10)), _SHORTEST_REACH)
    return Axis(0, length if reach > 0.7 * length else int(reach), "trial n", whole)


def trials_upto(last: float, most: int = 240, first: int = 0) -> Ints:
    """Trials at which to sample a curve, ending with `last`. The others stay put as `last` grows."""
    stride = int(round_up(max(last / most, 1), (1, 2, 3, 4, 5, 7, 10)))
    trials = np.append(np.arange(0, int(last), stride), int(last))
    return np.append(first, trials[trials > first]) if last >= first else trials[:0]


def mark_shift(plot: Plot, view: View) -> None:
    """Show on a time axis where the assumption is broken on purpose."""
    shift, look = view.experiment.shift, theme.current()
    if shift and shift.trial <= plot.x_axis.high:
        low, high = plot.y_axis.low, plot.y_axis.high
        plot.boxes((shift.trial, plot.x_axis.high), (low, high), look.muted, 0.08)
        plot.vertical(shift.trial, look.ink)
        plot.label(
            f"{shift.kind} shift", shift.trial, low + (high - low) * np.array([0.97, 0.8, 0.6]), look.ink
        )
