"""An experiment and the way it is being looked at: what is saved, and what a lesson sets."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from tcmviz.experiment import DEFAULT_SIGNIFICANCE, Experiment
from tcmviz.formats.display import Display
from tcmviz.support.limits import MAX_ROWS, require_significance, require_whole

MAX_PINS = 6

TabName = Literal["live", "calibration", "tuning", "theory"]
ControlName = Literal[
    "data", "length", "noise", "seed", "order", "scale", "shift", "assumption",
    "delta", "levels",
    "lag", "laziness", "promise", "ideal",
    "predictor", "k", "k-factors", "model", "by-label", "deterministic", "restart",
    "pins",
]  # fmt: skip


class Session(Struct, frozen=True, forbid_unknown_fields=True):
    experiment: Experiment = Experiment()
    significance: float = DEFAULT_SIGNIFICANCE
    trial: int = 0
    tab: TabName = "live"
    page: str = ""
    """A page of the tab; empty for its first."""
    display: Display = Display()
    pins: tuple[Experiment, ...] = ()

    def __post_init__(self) -> None:
        require_significance(self.significance)
        require_whole("The trial", self.trial, 0, MAX_ROWS)
        require_whole("The number of pinned runs", len(self.pins), 0, MAX_PINS)

    @property
    def experiments(self) -> tuple[Experiment, ...]:
        """Its own, and then the pinned ones."""
        return self.experiment, *self.pins

    def grouped_by(self, column: str | None) -> "Session":
        return self if column is None else replace(self, display=replace(self.display, group=column))
