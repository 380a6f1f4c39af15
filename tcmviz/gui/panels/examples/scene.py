"""What any picture of the examples needs to know about the trial at the playhead."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tcmviz.analysis.listing import TrialQuery, outcomes_of
from tcmviz.analysis.placement import Grid
from tcmviz.gui import theme
from tcmviz.gui.panels.panel import MarkMeaning, TrialSelector
from tcmviz.gui.plotting.painting import GLYPHS, Symbol
from tcmviz.gui.plotting.plot import Plot
from tcmviz.gui.text import LegendEntry
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.wording import counted, number, shortened
from tcmviz.workbench.following import Shading
from tcmviz.workbench.playback import Phase
from tcmviz.workbench.view import View

MOST_DOTS = 1_000
_MOST_OLD_DOTS = 500
_DOTS_A_BATCH = 16
_LEGEND_LETTERS = 20
POINTING_PIXELS = 10
_OVERLAP_PIXELS = 2
_LABEL_SYMBOLS: tuple[Symbol, ...] = ("dot", "plus", "up", "square", "cross")


@dataclass(frozen=True, eq=False)
class Scene:
    view: View
    neighbours: Ints
    shading_over: Callable[[Grid], Shading | None]
    probe: Floats | None
    """An imagined object on show in place of the trial's own."""
    selector: TrialSelector
    selects_within: float
    """How many pixels from a dot a click lists its trial."""

    @property
    def _known_part(self) -> tuple[int, int]:
        """The positions, among all the labels learned, of the first dot and of the one after the last."""
        timetable, index = self.view.trace.timetable, max(self.view.trial - 1, 0)
        stop, count = int(timetable.known[index]), int(timetable.remembered[index])
        # Nobody can see one dot arrive among a thousand, so quick playback adds them in batches.
        waiting = count % _DOTS_A_BATCH if self.view.playing_fast and count > MOST_DOTS else 0
        return max(stop - count, stop - waiting - MOST_DOTS), stop - waiting

    @property
    def known(self) -> Ints:
        """The latest examples whose labels the predictor knows. After a shift, the old ones are in `old`."""
        timetable = self.view.trace.timetable
        known = timetable.taught[slice(*self._known_part)]
        return known[known >= self.first_shifted] if self.first_shifted else known

    @property
    def first_shifted(self) -> int:
        """The first example of a shift that has begun, counted from 0. If there is none, this is 0 too."""
        shift = self.view.experiment.shift
        return shift.trial - 1 if shift and self.view.trial >= shift.trial else 0

    @property
    def old(self) -> Ints:
        """The last examples from before the shift whose labels were learned. They stay on show for good."""
        learned_at = self.view.trace.timetable.learned_at[: self.first_shifted]
        return np.flatnonzero(learned_at < self.view.trial - 1)[-_MOST_OLD_DOTS:]

    @property
    def has_forgotten_old(self) -> bool:
        """Whether a restart since the shift has taken the old examples out of the bag."""
        return 0 < self.first_shifted <= self.view.trace.timetable.last_restart(self.view.trial - 1)

    @property
    def known_key(self) -> object:
        """A value that stays equal for as long as `known` and `old` do."""
        return self.view.trace.timetable, self._known_part, self.first_shifted

    @property
    def newcomer(self) -> str:
        """The words that name the marked object and its neighbours."""
        name = "new object" if self.probe is None else "imagined object"
        if not len(self.neighbours):
            return name
        if neighbours := self.view.experiment.predictor.neighbours_name:
            return f"{name} and the\n{neighbours}"
        return f"{name} and\nits {counted(len(self.neighbours), 'neighbour')}"

    @property
    def shows_truth(self) -> bool:
        return self.probe is None and self.view.phase >= Phase.TRUE_LABEL


def dots_by_label(plot: Plot, x: Floats, y: Floats, labels: Ints, size: float, opacity: float) -> None:
    """Draw dots in their labels' colours and shapes, as one mark for all the labels that share them."""
    look = theme.current()
    colours = labels % len(look.labels)
    for colour in np.flatnonzero(np.bincount(colours)).tolist():
        chosen = colours == colour
        plot.points(x[chosen], y[chosen], look.label(colour), size, label_symbol(colour), opacity)


def old_dots(plot: Plot, scene: Scene, x: Floats, y: Floats, size: float) -> None:
    """Draw `scene.old` as rings in their labels' colours, which grow pale once they are forgotten."""
    look, opacity = theme.current(), 0.3 if scene.has_forgotten_old else 0.75
    colours = scene.view.trace.stream.labels[scene.old] % len(look.labels)
    for colour in np.unique(colours).tolist():
        chosen = colours == colour
        plot.points(x[chosen], y[chosen], look.faded(look.label(colour), opacity), size, "ring")


def outcome_marks() -> list[tuple[str, str, Symbol]]:
    """Return a name, a colour and a shape for each outcome. Those that must not be covered come last."""
    look = theme.current()
    return [
        ("right", look.faint, "dot"),
        ("uncertain", look.uncertain, "up"),
        ("error", look.error, "cross"),
        ("empty", look.empty, "square"),
    ]


def dots_by_outcome(plot: Plot, x: Floats, y: Floats, view: View, examples: Ints, size: float) -> None:
    # From a place in OUTCOMES to one in `outcome_marks`: errors with one label and with several look alike.
    kinds = np.array([0, 1, 2, 2, 3])[outcomes_of(view.trace, view.delta, examples)]
    for kind, (_, colour, symbol) in enumerate(outcome_marks()):
        plot.points(
            x[kinds == kind], y[kinds == kind], colour, size + 2 * (kind > 1), symbol, 1 if kind else 0.6
        )


def label_symbol(label: int) -> Symbol:
    return _LABEL_SYMBOLS[label % len(_LABEL_SYMBOLS)]


def describe_dots(
    plot: Plot,
    scene: Scene,
    positions_of: Callable[[Ints], tuple[Floats, Floats]],
    elsewhere: Callable[[float, float], str],
) -> None:
    """Make the plot name a known example when the pointer is on its dot, and otherwise ask `elsewhere`."""
    stream = scene.view.trace.stream

    def describe(x: float, y: float) -> MarkMeaning:
        known, (across, down) = np.append(scene.old, scene.known), plot.frame.pixel(x, y)
        xs, ys = positions_of(known)
        gaps = np.hypot(plot.frame.across(xs) - across, plot.frame.down(ys) - down)
        if gaps.min(initial=np.inf) > POINTING_PIXELS:
            return elsewhere(x, y), None
        example = known[gaps.argmin()]
        lines = [f"Trial {example + 1:,}, label {shortened(stream.label_names[stream.labels[example]], 30)}"]
        if len(stream.feature_names) <= 2:
            pairs = zip(stream.feature_names, stream.objects[example].tolist(), strict=True)
            lines += [f"{shortened(name, 30)}: {number(value)}" for name, value in pairs]
        rows = np.sort(stream.rows[known[gaps <= gaps.min() + _OVERLAP_PIXELS]]).tolist()
        return "\n".join(lines), TrialQuery(rows=tuple(rows)) if gaps.min() < scene.selects_within else None

    scene.selector.offer(describe)


def region_legends(view: View, shapes: bool) -> list[list[LegendEntry]]:
    """Return legends from the fullest to the briefest. Each names either all of the labels or none."""
    look, label_names = theme.current(), view.trace.label_names
    special = [("■", look.uncertain, "uncertain"), ("■", look.empty, "empty")]
    expects_empty = view.theory is not None and view.delta > view.theory.critical_delta
    briefer = [[*special, ("□", look.muted, "else one label")], special, [special[expects_empty]]]
    if sum(len(name) + 4 for name in label_names) > _LEGEND_LETTERS:
        return briefer
    labels = [
        (GLYPHS[label_symbol(y)] if shapes else "■", look.label(y), f"{{{name}}}")
        for y, name in enumerate(label_names)
    ]
    return [special + labels, *briefer]
