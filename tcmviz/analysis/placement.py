"""Where each object is drawn, and the parts into which that picture is cut for counting errors.

One or two features are drawn as they are. More are projected on two principal components, and many outputs of
a model are placed by their two largest. The parts depend on the objects alone, never on labels or errors.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tcmviz.data.dataset import SourceColumn
from tcmviz.data.groups import equally_full, slice_of
from tcmviz.engine.stream import Stream
from tcmviz.support.arrays import Floats, Ints, SmallInts, largest_in_rows

_SAMPLE = 400
_COMPANY = 30
_MOST_PROJECTED_OUTPUTS = 10
_MOST_CATEGORIES = 100
_WIDEST_LATTICE = 30
_CELLS_A_SIDE = {1: 480, 2: 80}
_TAIL, _TAIL_SAMPLE, _BEYOND_THE_TAIL = 0.005, 4_000, 0.06
_GRID = (6, 6)


@dataclass(frozen=True)
class Grid:
    """Cells that tile a box: a row of them on a line, or rows from the bottom up in the plane."""

    low: tuple[float, ...]
    high: tuple[float, ...]

    def centres(self, cells_a_side: int | None = None) -> Floats:
        """Return the cells' centres, of shape (cells, 1) on a line or (cells, cells, 2) in the plane."""
        cells = cells_a_side or _CELLS_A_SIDE[len(self.low)]
        axes = [
            low + (high - low) * (np.arange(cells) + 0.5) / cells
            for low, high in zip(self.low, self.high, strict=True)
        ]
        return np.stack(np.meshgrid(*axes), axis=-1)

    def cell_of(self, x: float, y: float, cells_a_side: int) -> tuple[int, ...]:
        """Return the index of the cell nearest to a point: its row and column, or its place on a line."""
        shares = (np.array([x, y])[: len(self.low)] - self.low) / np.subtract(self.high, self.low)
        return tuple(np.clip(shares * cells_a_side, 0, cells_a_side - 1).astype(int).tolist()[::-1])

    def span(self, axis: int) -> tuple[float, float]:
        return self.low[axis], self.high[axis]


@dataclass(frozen=True, eq=False)
class Placement:
    """The positions of a stream's examples in a picture, with the corners and the names of its axes."""

    positions: Floats
    """One or two coordinates for each example."""
    low: Floats
    high: Floats
    axis_names: tuple[str, ...]
    projected: bool
    labels: Ints
    categories: tuple[tuple[str, ...] | None, ...] = (None, None)
    """The names that stand at 0, 1, 2, … on each axis that shows a column of categories."""

    @cached_property
    def bulk(self) -> tuple[Floats, Floats]:
        """The corners of a box that leaves out only a few far objects."""
        sample = np.sort(self.positions[:: -(-len(self.positions) // _TAIL_SAMPLE)], axis=0)
        few = int(_TAIL * len(sample))
        low, high = sample[few], sample[-1 - few]
        margin = np.where(high > low, _BEYOND_THE_TAIL * (high - low), np.inf)
        return np.maximum(low - margin, self.low), np.minimum(high + margin, self.high)

    @cached_property
    def _is_lattice(self) -> bool:
        return (
            not self.projected
            and max(self.high - self.low) <= _WIDEST_LATTICE
            and not (self.positions % 1).any()
        )

    def snapped(self, objects: Floats) -> Floats:
        """Round imagined objects if all the real ones are small whole numbers, so that distances can tie."""
        return objects.round() if self._is_lattice else objects

    @cached_property
    def homes(self) -> dict[int, Floats]:
        """The place where each label's name is written."""
        return typical_positions(self.positions, self.labels)


def typical_positions(positions: Floats, labels: Ints) -> dict[int, Floats]:
    """Find a place for each label's name: the most central of the examples with fewest strangers nearby."""
    stride = -(-len(labels) // _SAMPLE)
    positions, labels, found = positions[::stride], labels[::stride], {}
    nearest = np.argsort(np.abs(positions[:, None] - positions).sum(axis=2), axis=1)[:, :_COMPANY]
    company = (labels[nearest] == labels[:, None]).sum(axis=1)
    for label in np.unique(labels).tolist():
        own = positions[labels == label]
        surest = own[company[labels == label] == company[labels == label].max()]
        found[label] = surest[np.argmin(np.abs(surest - np.median(own, axis=0)).sum(axis=1))]
    return found


def has_many_outputs(stream: Stream) -> bool:
    """Say whether the objects are a model's probabilities for more labels than can be read one by one."""
    return stream.dataset.model_outputs and len(stream.label_names) > _MOST_PROJECTED_OUTPUTS


def output_columns(stream: Stream) -> set[str]:
    """Name the columns that hold many outputs of a model. Lists and menus leave them out."""
    return stream.dataset.output_names if has_many_outputs(stream) else set()


def placement_of(stream: Stream) -> Placement:
    place = _as_they_are if len(stream.feature_names) <= 2 else _projected
    if has_many_outputs(stream):
        place = _by_largest_outputs
    return stream.examples.derive(Placement, lambda: place(stream))


def axis_columns(stream: Stream) -> dict[str, SourceColumn]:
    """Return, by name, the columns that the user may choose as axes in place of a projection."""
    columns = stream.columns if len(stream.feature_names) > 2 else ()
    usable = {each.name: each for each in columns if len(each.categories or ()) <= _MOST_CATEGORIES}
    return usable if len(usable) > 1 else {}


def placement_along(stream: Stream, names: tuple[str, str] | None) -> Placement:
    """Place the examples by two columns, if this stream has them, or else in the usual way.

    A missing number is drawn at its column's median, which is how the predictor sees it.
    """
    usable = axis_columns(stream) if names else {}
    if not names or not {*names} <= usable.keys():
        return placement_of(stream)
    coordinates, categories = [], []
    for name, jitter in zip(names, (stream.examples.sigma, stream.tau), strict=True):
        values, words = usable[name].values[stream.rows - 1], usable[name].categories
        if words is None:
            middle = 0 if np.isnan(usable[name].values).all() else np.nanmedian(usable[name].values)
            coordinates.append(np.nan_to_num(values, nan=float(middle)))
        else:
            coordinates.append(np.nan_to_num(values, nan=len(words)) + 0.7 * (jitter - 0.5))
        categories.append(None if words is None else (*words, "(missing)"))
    positions = np.column_stack(coordinates)
    return Placement(positions, *_padded(positions), names, True, stream.labels, tuple(categories))


def _as_they_are(stream: Stream) -> Placement:
    low, high = _padded(stream.objects)
    if stream.distribution:
        # The distribution's own box holds still as the seed changes. It gives way only to a shift.
        usual_low, usual_high = stream.box
        outside = ((stream.objects < usual_low) | (stream.objects > usual_high)).mean() > 0.004
        low, high = (np.minimum(low, usual_low), np.maximum(high, usual_high)) if outside else stream.box
    return Placement(stream.objects, low, high, stream.feature_names, False, stream.labels)


def _projected(stream: Stream) -> Placement:
    features = stream.examples.objects
    # Chosen by row, so that reshuffling a whole table leaves its picture as it was.
    sample = features[np.argsort(stream.rows)[:: -(-len(features) // _SAMPLE)]]
    centre = sample.mean(axis=0)
    directions = np.zeros((2, features.shape[1]))
    found = np.linalg.svd(sample - centre, full_matrices=False).Vh[:2]
    directions[: len(found)] = found * np.where(found.sum(axis=1, keepdims=True) < 0, -1, 1)
    positions = features @ directions.T - centre @ directions.T
    names = ("principal component 1", "component 2")
    return Placement(positions, *_padded(positions), names, True, stream.labels)


def _by_largest_outputs(stream: Stream) -> Placement:
    """Place each object by how sure the model is of it. Principal components would show just two labels."""
    positions = largest_in_rows(stream.examples.objects, 2)[:, ::-1]
    names = ("largest probability", "second largest")
    return Placement(positions, np.zeros(2), np.array([1, 0.5]), names, True, stream.labels)


def _padded(positions: Floats) -> tuple[Floats, Floats]:
    low, high = positions.min(axis=0), positions.max(axis=0)
    margin = np.where(high > low, 0.03 * (high - low), np.maximum(np.abs(low), 1) / 2)
    return low - margin, high + margin


@dataclass(frozen=True, eq=False)
class Parts:
    """The object space cut into slices along one axis, or into a grid along two."""

    edges: tuple[Floats, ...]
    """The edges of the parts along each axis."""
    axis_names: tuple[str, ...]
    of_example: SmallInts
    """Each example's part, as a position in a flattened array of `shape`."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(edges) - 1 for edges in self.edges)


def parts_of(stream: Stream) -> Parts:
    """Slice a single feature, or a model's largest probability. Otherwise lay a grid over the scatter."""
    return stream.examples.derive(Parts, lambda: _cut(stream))


def _cut(stream: Stream) -> Parts:
    placement = placement_of(stream)
    if len(stream.feature_names) == 1 or has_many_outputs(stream):
        values = placement.positions[:, 0]
        edges = equally_full(values)
        return Parts((edges,), placement.axis_names[:1], slice_of(values, edges))
    across, up = (np.linspace(placement.low[axis], placement.high[axis], _GRID[axis] + 1) for axis in (0, 1))
    x, y = placement.positions.T
    return Parts((across, up), placement.axis_names, slice_of(x, across) * _GRID[1] + slice_of(y, up))
