"""A session: an experiment and the way it is being looked at. It is what a file saves and a lesson sets."""

from typing import Any, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from tcmviz.analysis.listing import TrialQuery
from tcmviz.errors import Refusal
from tcmviz.experiment import DEFAULT_DELTA, Experiment
from tcmviz.support.limits import MAX_ROWS, require_delta, require_whole

Range = tuple[float, float]

_FARTHEST, _NARROWEST, _NARROWEST_SHARE = 1e300, 1e-300, 1e-9
MAX_PINS = 6

TabName = Literal["live", "calibration", "tuning", "theory"]
ControlName = Literal[
    "data", "length", "noise", "seed", "order", "scale", "shift", "assumption",
    "delta", "levels", "adapt",
    "lag", "laziness", "promise", "ideal",
    "predictor", "k", "k-factors", "model", "by-label", "by-group", "deterministic", "restart",
    "naive-sets", "pins",
]  # fmt: skip


def is_drawable(ends: Range) -> bool:
    """Say whether floating point can tell apart the pixels of an axis with these ends."""
    low, high = ends
    size = max(abs(low), abs(high))
    return size < _FARTHEST and high - low > max(_NARROWEST_SHARE * size, _NARROWEST)


def _require_ranges(*ranges: Range | None) -> None:
    for ends in ranges:
        if ends and not is_drawable(ends):
            raise Refusal(
                f"A range cannot run from {ends[0]:g} to {ends[1]:g}: give two numbers, the lower first."
            )


class PlotView(Struct, frozen=True, forbid_unknown_fields=True):
    """The user's zoom and hidden curves on one plot. Where a range is None, the plot chooses its own."""

    x: Range | None = None
    y: Range | None = None
    hidden: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        _require_ranges(self.x, self.y)

    def hides(self, series: str) -> bool:
        """Say whether a series is hidden. Hiding `errors` or `theory` also hides `errors/theory`."""
        return bool(self.hidden) and not {series, *series.split("/")}.isdisjoint(self.hidden)


_UNTOUCHED = PlotView()


class Display(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """What the plots show of a run, and over what ranges."""

    rates: bool = False
    """Whether cumulative curves show shares of the trials in place of counts."""
    several_levels: bool = False
    """Whether curves are drawn for δ from 1% to 5% at once, as in the paper's Figures 1–3."""
    ideal_behind: bool = False
    """Whether the ideal teacher's curves, on the same data, are drawn behind the present ones."""
    naive_sets: bool = False
    """Whether the cumulative plot also counts the errors of a model's own sets."""
    log_n: bool = False
    dates: bool = True
    """Whether axes of trials show dates, in a run that follows a column of them."""
    n_range: Range | None = None
    """The range of trials, which all plots against the trial number share."""
    plots: dict[str, PlotView] = {}
    """The view of each plot, by its panel's key. A panel's second plot is KEY/2, and so on."""
    group: str = ""
    """The column chosen on the Groups page. If it is empty, the first with categories is shown."""
    model_label: str | None = None
    """The label of the reliability diagram. None means the likeliest at each trial."""
    trials: TrialQuery = TrialQuery()
    scatter_axes: tuple[str, str] | None = None
    """The two columns along which a scatter is drawn. None means the principal components."""
    by_outcome: bool = False
    """Whether a scatter is coloured by outcome, and not by label."""
    row_values: bool = False
    """Whether "This trial" shows its row, in place of its p-values."""

    def __post_init__(self) -> None:
        _require_ranges(self.n_range)

    def plot(self, key: str) -> PlotView:
        return self.plots.get(key, _UNTOUCHED)

    def with_plot(self, key: str, **changes: Any) -> "Display":
        plots = self.plots | {key: replace(self.plot(key), **changes)}
        return replace(self, plots={key: view for key, view in plots.items() if view != _UNTOUCHED})

    def switched(self, name: str, on: bool) -> "Display":
        """Turn one of the switches on or off, and drop any zoom on an axis whose units that changes."""
        display = replace(self, **{name: on})
        if name in ("rates", "several_levels") and display != self:
            for key in self.plots:
                if key.partition("/")[0] == "cumulative":
                    display = display.with_plot(key, y=None)
        return display

    def for_other_data(self) -> "Display":
        """Drop the zoom and the list's filters. Columns stay chosen, since the same table may return with
        other features.
        """
        return replace(self.unzoomed(), trials=TrialQuery())

    def unzoomed(self) -> "Display":
        plots = {key: PlotView(hidden=view.hidden) for key, view in self.plots.items() if view.hidden}
        return replace(self, n_range=None, plots=plots)


class Session(Struct, frozen=True, forbid_unknown_fields=True):
    experiment: Experiment = Experiment()
    delta: float = field(default=DEFAULT_DELTA, name="significance")
    trial: int = 0
    tab: TabName = "live"
    page: str = ""
    """A page of the tab. An empty name means its first."""
    display: Display = Display()
    pins: tuple[Experiment, ...] = ()

    def __post_init__(self) -> None:
        require_delta(self.delta)
        require_whole("The trial", self.trial, 0, MAX_ROWS)
        require_whole("The number of pinned runs", len(self.pins), 0, MAX_PINS)

    @property
    def experiments(self) -> tuple[Experiment, ...]:
        """The experiment on screen, followed by the pinned ones."""
        return self.experiment, *self.pins

    def grouped_by(self, column: str | None) -> "Session":
        return self if column is None else replace(self, display=replace(self.display, group=column))
