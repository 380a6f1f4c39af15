"""Objects on a line: the region everywhere, the true P(y | x), and a row of dots for each label."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from tcmviz.analysis.placement import Grid, placement_of
from tcmviz.data.distributions import Distribution, LineDistribution
from tcmviz.formats.session import Range
from tcmviz.gui import theme
from tcmviz.gui.panels.examples.regions import region_in_words, strip_pixels
from tcmviz.gui.panels.examples.scene import Scene, describe_dots, dots_by_label, old_dots
from tcmviz.gui.plotting.axes import Axis, Tick
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.plot import Plot
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.abbreviation import short_names
from tcmviz.text.wording import shortened
from tcmviz.workbench.playback import Phase
from tcmviz.workbench.view import View

STRIP = (1.07, 1.31)
_MOST_NAMED_ROWS = 5
_MOST_MARKED_NEIGHBOURS = 200


class _Rows:
    """Where the dots go: a row for each label, below the curves of P(y | x) if that is known.

    After a shift there are two *blocks* of rows. The old examples keep the upper, and the new get the lower.
    """

    def __init__(self, scene: Scene) -> None:
        self._stream, self._first_shifted = scene.view.trace.stream, scene.first_shifted
        stream, count = self._stream, len(self._stream.label_names)
        old = "forgotten" if scene.has_forgotten_old else "before"
        self._blocks = [old, "since"] if scene.first_shifted else [""]
        self.top, self.depth = (-0.06, min(0.14 * count, 0.5)) if stream.distribution else (1.0, 1.0)
        self.depth *= 1.6 if stream.distribution and scene.first_shifted else 1
        self.block_height = self.depth / len(self._blocks)
        self._row_height = self.block_height * (0.85 if scene.first_shifted else 1) / count

    def ticks(self) -> Iterator[Tick]:
        """Name each row or, where the curves leave little room, each block."""
        for place, block in enumerate(self._blocks):
            upper = self.top - place * self.block_height
            if not self._stream.distribution:
                for row, name in enumerate(short_names(self._stream.label_names, 15)):
                    yield upper - (row + 0.5) * self._row_height, f"{name}, {block}" if block else name
            elif block:
                yield upper - self.block_height / 2, block

    def height_of(self, examples: Ints) -> Floats:
        jitter = 0.15 + 0.7 * self._stream.examples.sigma[examples]
        upper = self.top - self.block_height * (len(self._blocks) - 1) * (examples >= self._first_shifted)
        return np.asarray(upper - (self._stream.labels[examples] + jitter) * self._row_height)


def draw_line(plot: Plot, scene: Scene) -> None:
    view, look, rows = scene.view, theme.current(), _Rows(scene)
    stream, height_of = view.trace.stream, rows.height_of
    low, high = float(placement_of(stream).low[0]), float(placement_of(stream).high[0])
    ticks: list[Tick] = [(sum(STRIP) / 2, "region Γ")]
    if stream.distribution:
        ticks += [(0, "0"), (0.5, "0.5"), (1, "1")][: 3 if plot.height() > look.px(195) else 2]
    x_axis = Axis(low, high, "" if stream.distribution else shortened(stream.feature_names[0], 40))
    plot.begin(x_axis, Axis(rows.top - rows.depth - 0.02, STRIP[1], ticks=(*ticks, *rows.ticks())))
    x, (low, high) = stream.objects[:, 0], plot.x_axis.ends

    def draw_dots(examples: Ints, size: float, opacity: float) -> None:
        dots_by_label(plot, x[examples], height_of(examples), stream.labels[examples], size, opacity)

    def draw_known() -> None:
        draw_dots(scene.known, size, 0.6)
        if scene.first_shifted:
            old_dots(plot, scene, x[scene.old], height_of(scene.old), 4.5)
            plot.horizontal(rows.top - 0.925 * rows.block_height, look.faint, Stroke.THIN)
        if view.distribution:
            draw_in_force(plot, view)
            plot.keep_clear(plot.y_axis.low, rows.top)
        plot.keep_clear(*STRIP)

    def in_the_strip(across: float, up: float) -> str:
        return region_in_words(view, shading, across, up) if shading and up >= STRIP[0] else ""

    shading = scene.shading_over(Grid((low,), (high,)))
    describe_dots(plot, scene, lambda examples: (x[examples], height_of(examples)), in_the_strip)
    size = 6 if len(scene.known) < 150 else 3.4
    plot.backdrop((scene.known_key, view.distribution), draw_known)
    if shading:
        plot.picture(strip_pixels(shading, view.level.value), shading.grid.span(0), STRIP)
    else:
        plot.boxes((low, high), STRIP, look.surface)
        if view.phase < Phase.REGION:
            on_the_right = not view.trial or x[view.trial - 1] < (low + high) / 2  # Clear of the new object.
            edge, anchor = (high, (1, 0)) if on_the_right else (low, (0, 0))
            plot.text("regions not shown yet", edge, STRIP[1], look.muted, anchor)
    if len(scene.neighbours):
        near = x[scene.neighbours]
        plot.boxes((near.min(), near.max()), (plot.y_axis.low, STRIP[0]), look.muted, 0.2)
        draw_dots(scene.neighbours[:_MOST_MARKED_NEIGHBOURS], size + 2, 1)
    if view.trial:
        at = x[view.trial - 1] if scene.probe is None else scene.probe[0]
        plot.vertical(at, look.ink, Stroke.PLAIN)
        plot.label(scene.newcomer, at, [0.45, 0.7], look.ink)
        if scene.shows_truth:
            plot.points(at, height_of(np.array([view.trial - 1])), look.ink, 10, "diamond")


def part_of_the_line(plot: Plot, distribution: Distribution) -> Range:
    """Return the part of the line, among where this distribution lies, that is on show."""
    start, stop = (float(end[0]) for end in distribution.box())
    low, high = np.clip(plot.x_axis.ends, start, stop).tolist()
    return (low, high) if low < high else (start, stop)


def draw_in_force(plot: Plot, view: View) -> None:
    """Draw the P(y | x) that is in force, and what a shift has made of the distribution before it."""
    before, now, shift = view.trace.stream.distribution, view.distribution, view.experiment.shift
    assert before and now
    if shift and now is not before and shift.kind == "covariate":
        points, density = (each[:: len(each) // 200 + 1] for each in now.quadrature())
        x, heights, muted = points[:, 0], 0.6 * density / density.max(), theme.current().muted
        plot.band(x, 0, heights, muted, 0.2, "density of objects", "density/theory")
        plot.label("where objects now fall", x[heights.argmax()], [0.6, 0.15], muted, series="density/theory")
    elif shift and now is not before and shift.kind != "labels":  # Turned labels only swap the curves.
        draw_posterior(plot, before, outdated=True)
    draw_posterior(plot, now)
    if isinstance(before, LineDistribution):
        _mark_groups(plot, before)


def _mark_groups(plot: Plot, distribution: LineDistribution) -> None:
    muted, stop = theme.current().muted, 1.0
    for name, start in reversed(distribution.groups):
        if start:
            plot.curve([start, start], [0, 1], muted, Stroke.THIN, series="groups")
        places = start + (stop - start) * np.array([0.5, 0.25, 0.75])
        plot.label(name, places, 0.12, muted, bold=True, series="groups")
        stop = start


@lru_cache(maxsize=4)
def _posterior_curves(distribution: Distribution, ends: Range) -> list[tuple[Floats, Floats, Ints]]:
    """Return, for each label, x, P(y | x), and the places for its name with the best first."""
    fine, curves = np.linspace(*ends, 481), []
    for chance in distribution.posterior(fine[:, None]).T:
        # Keep many points where the curve bends, and few where it is straight or, among many, lies at 0.
        bend = np.cumsum(np.sqrt(np.abs(np.diff(chance, 2, prepend=chance[0], append=chance[-1]))) + 0.002)
        kept = np.diff(bend // 0.07, prepend=-1) > 0
        kept[:-1] |= np.abs(np.diff(chance)) > 0.05
        kept[-1] = True
        kept &= (chance > 0.001) | (len(distribution.label_names) <= _MOST_NAMED_ROWS)
        kept[chance.argmax()] = True
        likely = np.flatnonzero(chance[kept] >= 0.8 * chance.max())
        spots = likely[(np.array([0.5, 0.25, 0.75, 0.1, 0.9]) * len(likely)).astype(int)]
        curves.append((fine[kept], chance[kept], spots))
    return curves


def draw_posterior(plot: Plot, distribution: Distribution, *, outdated: bool = False) -> None:
    """Draw each label's P(y | x), named at its peak. If `outdated` by a shift it is faint, and says so."""
    look, names = theme.current(), distribution.label_names
    if outdated:
        plot.label("faint: the chances before the shift", [0.5, 0.2, 0.8], 0.9, look.muted)
    for label, (x, chance, spots) in enumerate(
        _posterior_curves(distribution, part_of_the_line(plot, distribution))
    ):
        title, colour = f"P({names[label]} | x)", look.label(label)
        series = f"{title}/theory"
        plot.curve(x, chance, look.faded(colour, 0.3 if outdated else 1), Stroke.PLAIN, title, series)
        if outdated or len(x) < 2:
            continue
        if len(names) <= _MOST_NAMED_ROWS:
            # Only the first label's name is followed by the symbol, since once is enough.
            words = f"chance of {names[label]}" + ("" if label else f", {title}")
            plot.label(words, x[spots], np.minimum(chance[spots], 0.86), colour, series=series)
        else:
            middle = np.average(x, weights=chance * np.gradient(x))
            plot.text(names[label], middle, chance.max() * 0.6, look.readable(colour), series=series)
