"""The object space cut into parts, without a look at labels or errors."""

from dataclasses import dataclass

import numpy as np

from tcmviz.analysis.placement import placement_of
from tcmviz.engine.stream import Stream
from tcmviz.support.arrays import Floats, SmallInt, SmallInts

_SLICES = 12
_GRID = (6, 6)
_SAMPLE = 20_000


@dataclass(frozen=True, eq=False)
class Parts:
    edges: tuple[Floats, ...]
    """Along one axis, or two."""
    axis_names: tuple[str, ...]
    members: SmallInts
    """Each example's part, as a position in a flattened array of `shape`."""

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(len(edges) - 1 for edges in self.edges)


def parts_of(stream: Stream) -> Parts:
    """Slices of a single feature; or for several, a grid over the plane in which they are drawn."""
    return stream.examples.derive(Parts, lambda: _cut(stream))


def _cut(stream: Stream) -> Parts:
    if len(stream.feature_names) == 1:
        values = stream.objects[:, 0]
        edges = equally_full(values)
        return Parts((edges,), stream.feature_names, slice_of(values, edges))
    placement = placement_of(stream)
    across, up = (np.linspace(placement.low[axis], placement.high[axis], _GRID[axis] + 1) for axis in (0, 1))
    x, y = placement.positions.T
    return Parts((across, up), placement.axis_names, slice_of(x, across) * _GRID[1] + slice_of(y, up))


def equally_full(values: Floats) -> Floats:
    """Edges lie midway between values, so that a feature with few values gives each its own slice."""
    sample = np.sort(values[:: -(-len(values) // _SAMPLE)])
    distinct = np.unique(sample)
    if len(distinct) == 1:
        return np.asarray(distinct[0] + np.array([-0.5, 0.5]) * max(abs(distinct[0]), 1))
    gaps = np.arange(len(distinct) - 1)
    if len(distinct) > _SLICES:
        cuts = sample[np.arange(1, _SLICES) * len(sample) // _SLICES]
        gaps = np.unique(np.minimum(np.searchsorted(distinct, cuts), gaps[-1]))
    return np.concatenate([[values.min()], distinct[gaps] / 2 + distinct[gaps + 1] / 2, [values.max()]])


def slice_of(values: Floats, edges: Floats) -> SmallInts:
    return np.searchsorted(edges[1:-1], values).astype(SmallInt)
