"""Points placed by hand, large and numbered, on a tile for each whole place."""

import numpy as np

from tcmviz.analysis.placement import Grid
from tcmviz.data.sources import MAX_POINT_LABELS, PlacedPoints
from tcmviz.gui import theme
from tcmviz.gui.panels.examples.plane import begin_plane
from tcmviz.gui.panels.examples.scene import Scene, region_pixels
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.plot import Plot
from tcmviz.gui.plotting.symbols import Symbol
from tcmviz.support.arrays import Floats
from tcmviz.text.wording import root_text

LINE_HEIGHTS = (-1.0, 1.6)

_ALONG = np.linspace(0, 1, 21)


def spots_of(source: PlacedPoints) -> Floats:
    """Where each is drawn. Points in one place are set apart, so that all can be seen."""
    places = [point[:-1] for point in source.points]
    layers = np.array([places[:index].count(place) for index, place in enumerate(places)])
    if len(places[0]) == 1:
        return np.column_stack([places, np.minimum(0.6 * layers, 1.2)])
    return np.asarray(places + 0.3 * layers[:, None])


def draw_points(plot: Plot, scene: Scene, source: PlacedPoints, chosen: int | None) -> None:
    look, view, spots = theme.current(), scene.view, spots_of(source)
    size, known = _draw_board(plot, scene, source), set(scene.known.tolist())
    new = view.trial - 1 if scene.probe is None else None
    if view.experiment.source == source and view.trial:
        _draw_distances(plot, scene, spots)
    if scene.probe is not None:
        plot.points(scene.probe[0], scene.probe[1:].sum(), look.ink, size, "diamond")
    clearance = 0.55 * look.scale / plot.text_size("0")[1]
    for index, ((x, y), point) in enumerate(zip(spots, source.points, strict=True)):
        is_new, name = index == new, source.dataset.label_names[point[-1]]
        colour, width = (look.ink, 1.35 * size) if is_new else (look.label(point[-1]), size)
        symbol: Symbol = "diamond" if is_new else "dot"
        plot.points(x, y, colour, width, symbol)
        if index not in known:
            plot.points(x, y, look.paper, 0.82 * width, symbol)
        plot.text(
            str(index + 1), x, y, look.paper if index in known else look.ink, size=0.5 * size, bold=True
        )
        if is_new and (supposed := view.focus.candidate) is not None:
            name = "".join(view.trace.label_names[supposed : supposed + 1]) + "?"
        elif is_new and not scene.shows_truth:
            name = "?"
        plot.text(name, x, y, look.readable(colour), (0.5, -clearance * width), bold=True)
    if chosen is not None:
        plot.points(spots[chosen, 0], spots[chosen, 1], look.ink, 1.3 * size, "ring")


def _draw_distances(plot: Plot, scene: Scene, spots: Floats) -> None:
    objects, trial, ink = scene.view.trace.stream.objects, scene.view.trial, theme.current().ink
    new = objects[trial - 1] if scene.probe is None else scene.probe
    start = spots[trial - 1] if scene.probe is None else np.append(new, 0)[:2]
    for neighbour in scene.neighbours:
        path = start + np.outer(_ALONG, spots[neighbour] - start)
        distance = float(np.linalg.norm(objects[neighbour] - new))
        if len(new) == 1:  # A straight line would run through the points between.
            path[:, 1] += min(0.6 + 0.1 * distance, 1.1) * np.sqrt(np.sin(np.pi * _ALONG).clip(0))
        plot.curve(path[:, 0], path[:, 1], ink, Stroke.PLAIN)
        plot.label(root_text(distance), path[10, 0], path[10, 1], ink)


def _draw_board(plot: Plot, scene: Scene, source: PlacedPoints) -> float:
    """Each tile has the colour of the region at its centre. Returns the size for a point."""
    look, names, count = theme.current(), source.dataset.feature_names, source.farthest + 1
    across = (-0.5, count - 0.5)
    up = across if len(names) == 2 else LINE_HEIGHTS
    if len(names) == 2:
        begin_plane(plot, np.full(2, across[0]), np.full(2, across[1]), names, true_shape=True)
    else:
        plot.begin(Axis(*across, "x", tuple((x, str(x)) for x in range(count))), Axis(*up, ticks=None))
    shading = scene.shading_over(Grid(across[:1] * len(names), across[1:] * len(names)))
    if shading and plot.shows("regions"):
        labels = [look.faded(each, 0.16) for each in look.labels[:MAX_POINT_LABELS]]
        uncertain, empty = look.faded(look.uncertain, 0.4), look.faded(look.empty, 0.4)
        pixels = region_pixels(shading, scene.view.significance, labels, uncertain, empty)
        middles = (2 * np.arange(count) + 1) * len(pixels) // (2 * count)
        tiles = pixels[np.ix_(middles, middles)] if len(names) == 2 else pixels[None, middles]
        plot.picture(tiles[::-1], across, up)
    for border in np.arange(count + 1) - 0.5:
        plot.curve(border, up, look.rule, Stroke.THIN)
        if len(names) == 2:
            plot.curve(across, border, look.rule, Stroke.THIN)
    tile = plot.frame.area.width() / (plot.x_axis.high - plot.x_axis.low)
    return float(np.clip(0.6 * tile / look.scale, 18, 38))
