"""Everything from which one frame is drawn, including the pinned runs that it is compared with."""

from dataclasses import dataclass
from functools import cached_property

from tcmviz.analysis.counts import Counts, RunCounts
from tcmviz.captions import contrasting_names
from tcmviz.data.dataset import SourceColumn
from tcmviz.data.distributions import Distribution
from tcmviz.engine.regions import Level
from tcmviz.engine.trace import Trace
from tcmviz.experiment import Experiment
from tcmviz.formats.session import Display
from tcmviz.text.wording import typeset
from tcmviz.theory.success import SuccessCurves
from tcmviz.workbench.playback import Phase


@dataclass(frozen=True)
class Comparison:
    """A run that is drawn beside the present one: a pin, or the ideal teacher's run on the same data."""

    name: str
    run_counts: RunCounts
    pin: int | None
    """Its place among the pins, counted from 0, or None for the ideal teacher."""

    @property
    def title(self) -> str:
        return self.name if self.pin is None else f"{tag(self.pin)} {self.name}"


@dataclass(frozen=True)
class Focus:
    """The object and the label that "Why this region?" is asked about."""

    probe: tuple[float, ...] | None = None
    """An imagined object, in the source's units, to explain in place of the trial's own."""
    candidate: int | None = None
    """The label to explain. None means the true label or, for an imagined object, the likeliest."""


@dataclass(frozen=True)
class View:
    """One frame's data. The panels are redrawn whenever it differs from the last frame's."""

    run_counts: RunCounts
    delta: float
    trial: int
    """The playhead: from 0, before the first trial, to the number of trials computed."""
    phase: Phase
    display: Display
    theory: SuccessCurves | None
    """The success curves, or None while they are being estimated."""
    comparisons: tuple[Comparison, ...]
    """The comparisons that are ready. They may end before the playhead, and may be on other data."""
    name: str
    """A name that says how this run differs from the pinned ones."""
    focus: Focus
    playing_fast: bool
    """Whether trials go by too quickly to be read one by one."""
    withheld: frozenset[str]
    """The names of the columns that must not be shown. There are none unless this frame is for an export."""

    @property
    def columns(self) -> list[SourceColumn]:
        """The source's columns that may be shown. A panel takes them from here, and not from the stream."""
        return [column for column in self.trace.stream.columns if column.name not in self.withheld]

    @property
    def trace(self) -> Trace:
        return self.run_counts.trace

    @property
    def experiment(self) -> Experiment:
        return self.run_counts.trace.experiment

    @property
    def distribution(self) -> Distribution | None:
        """The distribution that is in force at the playhead, if it is known."""
        return self.trace.stream.distribution_at(self.trial)

    @property
    def scored(self) -> int:
        """The number of trials to count. A slow-motion step counts its own once the true label is shown."""
        return self.trial - (self.phase < Phase.TRUE_LABEL)

    @property
    def overlays(self) -> list[Comparison]:
        """The comparisons to draw, without any pin of this very run, which would only lie under it."""
        return [other for other in self.comparisons if other.run_counts.trace.experiment != self.experiment]

    @cached_property
    def level(self) -> Level:
        """The level that cuts the region of the trial at the playhead: δ, or δₜ if the level adapts."""
        return self.trace.level_at(self.trial, self.delta)

    @property
    def counts(self) -> Counts:
        return self.run_counts.counts(self.delta)


def tag(index: int) -> str:
    """Return the circled number of a pin, given its place from 0."""
    return chr(ord("①") + index)


def alongside(pin: Experiment, present: Experiment) -> Experiment:
    """Give a pin the present seed and, on the same data, length, so that the runs are paired."""
    paired = pin.but(seed=present.seed)
    return paired.with_length(present.length) if pin.source.facts == present.source.facts else paired


def line_up(pins: tuple[Experiment, ...], present: Experiment) -> tuple[tuple[Experiment, ...], list[str]]:
    """Return the runs that the pins now stand for, and their names followed by the present run's."""
    runs = tuple(alongside(pin, present) for pin in pins)
    return runs, list(map(typeset, contrasting_names([*runs, present])))
