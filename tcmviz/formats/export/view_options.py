"""The options that say how a figure shows a run. `tcmviz figure` and `Trace.figure` both take them."""

from dataclasses import dataclass
from numbers import Real

from msgspec.structs import replace

from tcmviz.errors import Refusal
from tcmviz.formats.session import Range, Session
from tcmviz.support.limits import require_whole


@dataclass(frozen=True)
class ViewOptions:
    """An option that is None leaves the session's own choice as it is."""

    trial: int | None = None
    rates: bool | None = None
    several_levels: bool | None = None
    log_n: bool | None = None
    dates: bool | None = None
    x_range: Range | None = None

    def laid_over(self, session: Session, panel: str | None = None) -> Session:
        """Return the session with these options. `panel` is the key of the only panel to be drawn, if so."""
        trial, display = session.trial if self.trial is None else self.trial, session.display
        require_whole("The trial", trial, 0, session.experiment.length)
        for name in ("rates", "several_levels", "log_n", "dates"):
            if (on := getattr(self, name)) is not None:
                display = display.switched(name, bool(on))
        if self.x_range is not None:
            ends = _two_numbers(self.x_range)
            display = replace(display, n_range=ends)
            display = display.with_plot(panel, x=ends) if panel else display
        return replace(session, trial=trial, display=display)


def _two_numbers(given: object) -> Range:
    match given:
        case (Real() as low, Real() as high):
            return float(low), float(high)
    raise Refusal(f"x_range cannot be {given!r}: give two numbers, such as (100, 2000).")
