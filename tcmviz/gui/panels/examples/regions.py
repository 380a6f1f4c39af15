"""How the region in each cell of a grid is coloured and named.

A region with one label has that label's colour, and an empty one is indigo. An uncertain region is amber,
with a stripe in the colour of each label that it holds.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tcmviz.engine.regions import in_region, region_of
from tcmviz.gui import theme
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.painting import packed
from tcmviz.gui.plotting.plot import Plot
from tcmviz.support.arrays import Bools, Ints
from tcmviz.workbench.following import Shading
from tcmviz.workbench.view import View

_AMBER_ROWS, _STRIPED_ROWS = 6, 12
"""The rows of the strip on a line. Twelve can be shared equally by two, three, four or six labels."""
_STRIPES_A_SIDE = 40
_MOST_NAMED_REGIONS = 4
_FEWEST_LAYERS = 3
_PLACES_FOR_A_NAME = 5


def region_pixels(
    shading: Shading, level: float, labels: Sequence[str], uncertain: str, empty: str
) -> NDArray[np.uint32]:
    """Colour each cell by its region: as its one label, or else as uncertain or empty."""
    single = np.array([packed(colour) for colour in labels], np.uint32)[shading.likeliest % len(labels)]
    pixels = np.where(in_region(shading.largest_p, level), single, np.uint32(packed(empty)))
    return np.where(in_region(shading.second_p, level), np.uint32(packed(uncertain)), pixels)


def members_of(shading: Shading, level: float) -> Bools | None:
    """Return the labels in each cell's region, on a last axis, or None if labels have to share colours."""
    if shading.p_values.shape[1] > len(theme.current().labels):
        return None
    return in_region(shading.p_values, level).take(shading.rows, axis=0)


def _member_at(members: Bools, place: ArrayLike) -> Ints:
    """Return the label that has this place, counted from 0, among those of each region."""
    return np.asarray((members.cumsum(axis=-1) > np.expand_dims(place, -1)).argmax(axis=-1))


def _codes(members: Bools) -> Ints:
    """Number each region, with one bit for each label."""
    return np.asarray(members @ (1 << np.arange(members.shape[-1])))


def strip_pixels(shading: Shading, level: float) -> NDArray[np.uint32]:
    """Return the picture of the regions along a line. An uncertain one stacks its labels under its amber."""
    look = theme.current()
    if (members := members_of(shading, level)) is None:
        return region_pixels(shading, level, look.labels, look.uncertain, look.empty)[None]
    columns = _strip_columns(look.labels[: members.shape[1]], look.uncertain, look.empty)
    return columns.take(_codes(members), axis=1)


@lru_cache(maxsize=4)
def _strip_columns(labels: tuple[str, ...], uncertain: str, empty: str) -> NDArray[np.uint32]:
    """Return a column of pixels for every possible region, in the order of their `_codes`."""
    members = (np.arange(2 ** len(labels))[:, None] >> np.arange(len(labels)) & 1).astype(bool)
    sizes, colours = members.sum(axis=1), np.array([packed(each) for each in labels], np.uint32)
    shares = np.maximum(np.arange(-_AMBER_ROWS, _STRIPED_ROWS), 0)[:, None]
    columns = colours[_member_at(members, shares * sizes // _STRIPED_ROWS)]
    columns[:_AMBER_ROWS, sizes > 1], columns[:, 0] = packed(uncertain), packed(empty)
    return np.asarray(columns)


def stripe_uncertain(plot: Plot, members: Bools, x: tuple[float, float], y: tuple[float, float]) -> None:
    """Draw diagonal stripes over the uncertain cells of a grid, in each of their labels in turn."""
    look, sizes = theme.current(), members.sum(axis=-1)
    (height, width), (rows, columns) = sizes.shape, np.nonzero(sizes > 1)
    stripe, offset = np.divmod(columns - rows, max(width // _STRIPES_A_SIDE, 1))
    rows, columns, stripe = rows[offset == 0], columns[offset == 0], stripe[offset == 0]
    labels = _member_at(members[rows, columns], stripe % sizes[rows, columns])
    corner_to_corner = np.array([0, 1, np.nan])
    for label in np.unique(labels).tolist():
        across = x[0] + (columns[labels == label, None] + corner_to_corner) * (x[1] - x[0]) / width
        up = y[0] + (rows[labels == label, None] + corner_to_corner) * (y[1] - y[0]) / height
        plot.curve(across.ravel(), up.ravel(), look.faded(look.label(label), 0.5), Stroke.PLAIN)


def name_uncertain(plot: Plot, view: View, shading: Shading, members: Bools) -> None:
    """Write the labels of the commonest uncertain regions in the plane, each well inside its patch."""
    centres = shading.grid.centres(len(members))
    codes = _codes(members) * (members.sum(axis=-1) > 1)
    counts = np.bincount(codes.ravel())
    common = [code for code in np.argsort(-counts).tolist() if code and counts[code]]
    for code in common[:_MOST_NAMED_REGIONS]:
        cells = np.argwhere(_well_inside(codes == code))
        if len(cells):
            # The examples crowd the middle of the picture, so the places furthest from it come first.
            outermost = np.argsort(-np.linalg.norm(cells - len(members) / 2, axis=1))
            places = tuple(cells[outermost[:: max(len(cells) // _PLACES_FOR_A_NAME, 1)]].T)
            region = region_of(shading.p_values[shading.rows[places][0]], view.level.value)
            x, y = centres[places].T
            plot.label(region.written(view.trace.label_names), x, y, theme.current().ink, centred=True)


def _well_inside(cells: Bools) -> Bools:
    """Peel a patch of cells, layer by layer, and return what is left when two thirds of its depth is gone."""
    layers = [np.pad(cells, 1)]
    while (left := layers[-1]).any():
        layers.append(np.zeros_like(left))
        layers[-1][1:-1, 1:-1] = left[1:-1, 1:-1] & left[:-2, 1:-1] & left[2:, 1:-1]
        layers[-1][1:-1, 1:-1] &= left[1:-1, :-2] & left[1:-1, 2:]
    depth = max(2 * (len(layers) - 1) // 3, _FEWEST_LAYERS)
    return layers[min(depth, len(layers) - 1)][1:-1, 1:-1]


def region_in_words(view: View, shading: Shading, x: float, y: float) -> str:
    """Name the region of the cell under the pointer."""
    cell = shading.grid.cell_of(x, y, len(shading.rows))
    region = region_of(shading.p_values[shading.rows[cell]], view.level.value)
    return f"Region here: {region.written(view.trace.label_names, 40) if region.labels else 'empty'}"
