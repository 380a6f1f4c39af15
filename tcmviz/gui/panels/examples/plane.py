"""Objects in the plane, or projected on it, as a scatter over the region predicted everywhere."""

import numpy as np
from PySide6.QtCore import QPointF

from tcmviz.analysis.placement import Grid, Placement
from tcmviz.engine.regions import in_region
from tcmviz.gui import theme
from tcmviz.gui.panels.examples.regions import members_of, name_uncertain, region_in_words, stripe_uncertain
from tcmviz.gui.panels.examples.scene import (
    Scene,
    describe_dots,
    dots_by_label,
    dots_by_outcome,
    label_symbol,
    old_dots,
)
from tcmviz.gui.panels.panel import BEFORE_FIRST_TRIAL
from tcmviz.gui.plotting.axes import Axis, decimal
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.painting import GLYPHS, packed
from tcmviz.gui.plotting.plot import Plot
from tcmviz.support.arrays import Floats, Ints
from tcmviz.text.abbreviation import short_names
from tcmviz.text.wording import shortened
from tcmviz.workbench.following import Shading
from tcmviz.workbench.view import View

_MOST_NAMED_LABELS = 10
_MOST_SPOKES = 200
_MOST_RINGS = 15
_DISC = 20
_PALE = 0.14
_CURVE_DIGITS = 4


def begin_plane(
    plot: Plot,
    low: Floats,
    high: Floats,
    names: tuple[str, ...],
    *,
    true_shape: bool,
    limits: tuple[Floats, Floats] | None = None,
    categories: tuple[tuple[str, ...] | None, ...] = (None, None),
) -> Grid:
    """Begin a plot of the plane, and return the box that is on show.

    With `true_shape` a unit is as long across as it is up, so that objects that are near look near.
    """
    if true_shape:
        line = plot.text_size("0")[1]
        pixels = np.maximum([plot.width() - 4.6 * line, plot.height() - 3.3 * line], 1)  # Less the axes.
        margin = (pixels * np.max((high - low) / pixels) - (high - low)) / 2
        low, high = low - margin, high + margin
    reaches = np.transpose(limits or (low, high)).tolist()

    def axis(i: int) -> Axis:
        ticks = tuple(enumerate(short_names(named, 12))) if (named := categories[i]) else decimal
        return Axis(float(low[i]), float(high[i]), shortened(names[i], 24), ticks, limits=tuple(reaches[i]))

    plot.begin(axis(0), axis(1))
    return Grid((plot.x_axis.low, plot.y_axis.low), (plot.x_axis.high, plot.y_axis.high))


def draw_plane(plot: Plot, scene: Scene, placement: Placement) -> None:
    view, stream = scene.view, scene.view.trace.stream
    true_shape = stream.distribution is not None
    limits, (low, high) = (placement.low, placement.high), placement.bulk
    if not true_shape:  # A clear strip at the top, for the words on the new object.
        lines = max(plot.height() / plot.text_size("0")[1] - 4.5, 4)
        high = high + (high - low) * [0, 1.2 / lines]
    grid = begin_plane(
        plot,
        low,
        high,
        placement.axis_names,
        true_shape=true_shape,
        limits=limits,
        categories=placement.categories,
    )
    if not view.trial:
        plot.message(BEFORE_FIRST_TRIAL)
    shading = None if placement.projected else scene.shading_over(grid)
    describe_dots(
        plot,
        scene,
        lambda examples: tuple(placement.positions[examples].T),
        lambda x, y: region_in_words(view, shading, x, y) if shading and plot.shows("regions") else "",
    )
    # Regions only shrink as δ grows, so the picture is the same while their total size is.
    sizes = shading and np.count_nonzero(in_region(shading.p_values, view.level.value))
    shown = (
        view.experiment,
        bool(view.trial),
        scene.known_key,
        shading,
        sizes,
        placement,
        view.display.by_outcome and view.delta,
    )
    plot.backdrop(shown, lambda: _draw_known(plot, scene, placement, shading))
    if view.trial:
        _draw_newcomer(plot, scene, placement)


def _name_classes(plot: Plot, placement: Placement, names: tuple[str, ...]) -> None:
    """Write each label's name among its dots. A lone letter would be lost there, so it gets a disc."""
    look, discs = theme.current(), dict[int, QPointF]()
    for label, (across, up) in placement.homes.items():
        name, centre = short_names(names, 16)[label], plot.frame.point(across, up)
        if len(name) > 1 or any(
            (centre - each).manhattanLength() < look.px(2 * _DISC) for each in discs.values()
        ):
            plot.label(f"{GLYPHS[label_symbol(label)]} {name}", across, up, look.label(label), bold=True)
        else:
            discs[label] = centre
    x, y = np.reshape([placement.homes[label] for label in discs], (-1, 2)).T
    plot.points(x, y, look.paper, _DISC)
    for label, across, up in zip(discs, x, y, strict=True):
        plot.text(names[label], across, up, look.readable(look.label(label)), size=theme.TITLE, bold=True)


def _draw_regions(plot: Plot, view: View, shading: Shading) -> None:
    level = view.level.value
    look, spans = theme.current(), (shading.grid.span(0), shading.grid.span(1))
    colours = shading.likeliest % len(look.labels)
    first, *others = np.flatnonzero(np.bincount(colours.ravel())).tolist()
    plot.picture(np.array([[packed(look.faded(look.label(first), _PALE))]], dtype=np.uint32), *spans)
    for colour in others:
        plot.area(colours == colour, *spans, look.faded(look.label(colour), _PALE))
    for cells, tint in (
        (in_region(shading.second_p, level), look.uncertain),
        (~in_region(shading.largest_p, level), look.empty),
    ):
        plot.area(cells, *spans, look.faded(tint, 0.36), edge=look.faded(tint, 0.8))
    if (members := members_of(shading, level)) is not None:
        stripe_uncertain(plot, members, *spans)
        name_uncertain(plot, view, shading, members)


def _draw_known(plot: Plot, scene: Scene, placement: Placement, shading: Shading | None) -> None:
    view, known = scene.view, scene.known
    if shading and plot.shows("regions"):
        _draw_regions(plot, view, shading)
    if view.experiment.predictor.interleaves and not placement.projected:
        _draw_embedding(plot, scene)
    if len(old := scene.old) and view.display.by_outcome:
        known = np.append(old, known)
    elif len(old):
        old_dots(plot, scene, placement.positions[old, 0], placement.positions[old, 1], 6)
        words = f"○ before the shift{', now forgotten' if scene.has_forgotten_old else ''}"
        plot.label(words, list(plot.x_axis.ends), plot.y_axis.low, theme.current().ink)
    _draw_dots(plot, view, placement, known, 7 if len(known) < 200 else 4.6, 0.8)
    # A label's home is found from the whole run, so it is wrong if a shift gives the label another.
    shift = view.experiment.shift
    has_homes = len(placement.homes) <= _MOST_NAMED_LABELS and (not shift or shift.draws_afresh)
    if view.trial and has_homes and not view.display.by_outcome:
        _name_classes(plot, placement, view.trace.label_names)


def _draw_dots(
    plot: Plot, view: View, placement: Placement, examples: Ints, size: float, opacity: float
) -> None:
    x, y = placement.positions[examples].T
    if view.display.by_outcome:
        dots_by_outcome(plot, x, y, view, examples, size)
    else:
        dots_by_label(plot, x, y, placement.labels[examples], size, opacity)


def _draw_embedding(plot: Plot, scene: Scene) -> None:
    stream, look = scene.view.trace.stream, theme.current()
    points = stream.interleaving.curve(_CURVE_DIGITS)
    x, y = (stream.scaling.undo(points) if stream.scaling else points).T
    plot.curve(x, y, look.faint, Stroke.THIN)
    plot.label("the line, folded through the plane", x[[-1, 0]], y[[-1, 0]], look.muted)


def _draw_newcomer(plot: Plot, scene: Scene, placement: Placement) -> None:
    view, look = scene.view, theme.current()
    at = placement.positions[view.trial - 1] if scene.probe is None else scene.probe
    marked = scene.neighbours[:_MOST_SPOKES]
    near, few = placement.positions[marked], len(marked) <= _MOST_RINGS
    starts, gaps = np.broadcast_to(at, near.shape), np.full(near.shape, np.nan)
    spokes = np.stack([starts, near, gaps], axis=1).reshape(-1, 2)
    plot.curve(spokes[:, 0], spokes[:, 1], look.ink if few else look.faint, Stroke.THIN)
    # Many rings would merge into a blot, and hide the labels that vote.
    if few:
        plot.points(near[:, 0], near[:, 1], look.ink, 7, "ring")
    else:
        _draw_dots(plot, view, placement, marked, 6, 1)
    plot.points(at[0], at[1], look.ink, 19, "diamond")
    truth = look.label(int(view.trace.labels[view.trial - 1])) if scene.shows_truth else look.paper
    plot.points(at[0], at[1], truth, 11, "diamond")
    away = "" if plot.frame.area.contains(plot.frame.point(*at)) else ", out of view"
    plot.label("◆ " + scene.newcomer.replace("\n", " ") + away, [plot.x_axis.low], plot.y_axis.high, look.ink)
