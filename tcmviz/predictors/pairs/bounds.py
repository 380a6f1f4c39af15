"""Cheap lower bounds on squared distances, from one single-precision matrix product.

With a and b centred and scaled, and N = |a|² + |b|², rounding moves N − 2a·b by less than εN, where ε is
`_relative_error`, in whatever order the terms are added. Taking εN off gives a bound that always holds.
"""

import math

import numpy as np
from numpy.typing import NDArray

from tcmviz.errors import Refusal
from tcmviz.predictors.measure import Examples
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.blas import one_blas_thread
from tcmviz.support.progress import Progress

Singles = NDArray[np.float32]

LARGEST_VALUE = 1e150
"""Beyond it, a squared distance overflows."""
SMALLEST_DIFFERENCE = 1e-150
"""Not far below it, a squared distance underflows, and different objects would pass for equal."""
UNDERFLOW = 1e-30
"""More than single precision can lose near zero."""
OVERFLOW = 1e30
"""Safely below the largest number in single precision."""
ROUND_DOWN = 1 - 2.0**-20
"""A factor that outweighs rounding to single precision."""

_SMALLEST_SPREAD = 1e-120
_CENTRE_SAMPLE = 63
_SLAB_VALUES = 1 << 16
_PRODUCT_TERMS = 1 << 30  # Some tens of milliseconds, after which a cancellation is noticed.


def require_measurable(magnitude: float) -> None:
    if not magnitude <= LARGEST_VALUE:
        raise Refusal(
            f"A feature of size {magnitude:g} gives no distance: "
            f"use finite numbers no larger than {LARGEST_VALUE:g}, scaling the features if need be."
        )


def require_distinguishable(differences: Floats) -> None:
    if ((differences > 0) & (differences < SMALLEST_DIFFERENCE)).any():
        raise Refusal(
            f"Features that differ by less than {SMALLEST_DIFFERENCE:g} give no distance: "
            "multiply them by a large number."
        )


class DistanceBounds:
    """The objects of one set of examples, ready to be bounded. It never changes."""

    def __init__(self, objects: Floats, progress: Progress) -> None:
        count, features = objects.shape
        rows = max(_SLAB_VALUES // features, 1)
        slabs = [slice(start, start + rows) for start in range(0, count, rows)]
        # A median, since one wild row would drag a mean away from all the others and loosen every bound.
        sample = np.sort(objects[:: count // _CENTRE_SAMPLE + 1], axis=0)
        self._centre = sample[len(sample) // 2]
        self._relative_error = 1.01 * (features + 10) * 2.0**-23
        spreads = np.zeros(features)
        for slab in slabs:
            progress.check()
            require_measurable(np.abs(objects[slab]).max())
            deviations = np.abs(objects[slab] - self._centre)
            require_distinguishable(deviations.max(axis=1))
            spreads = np.maximum(spreads, deviations.max(axis=0))
        require_distinguishable(spreads)
        self.scale = 2.0 ** -math.frexp(max(spreads.max(), _SMALLEST_SPREAD))[1]
        """A bound is on the square of (distance × scale)."""
        self.vectors = np.empty((count, features + 2), dtype=np.float32)
        for slab in slabs:
            progress.check()
            self._embed((objects[slab] - self._centre) * self.scale, self.vectors[slab])

    def _embed(self, scaled: Floats, vectors: Singles) -> None:
        vectors[:, :-2] = scaled
        vectors[:, -2] = np.einsum("ij,ij->i", scaled, scaled) * (1 - self._relative_error) - UNDERFLOW
        vectors[:, -1] = 1

    def _slack_of(self, norms: Singles) -> Floats:
        slack: Floats = 7 * self._relative_error * norms.astype(np.float64) + 8 * UNDERFLOW
        return slack

    def slack_at(self, indices: Ints | slice) -> Floats:
        """How far below the truth a bound from each of these may lie, besides a small share of itself."""
        return self._slack_of(self.vectors[indices, -2])

    def query_vectors_at(self, indices: Ints | slice) -> Singles:
        """These examples in the form whose product with `vectors` gives the bounds."""
        return _as_query_vectors(self.vectors[indices])

    def query_vectors_for(self, objects: Floats) -> tuple[Singles, Floats]:
        """Queries and slack for any objects. One too far off gets bounds of 0, which rule out nothing."""
        require_measurable(np.abs(objects).max())
        scaled = (objects - self._centre) * self.scale
        too_far = np.abs(scaled).max(axis=1) > math.sqrt(OVERFLOW / objects.shape[1])
        scaled[too_far] = 0
        vectors = np.empty((len(objects), self.vectors.shape[1]), dtype=np.float32)
        self._embed(scaled, vectors)
        query_vectors, slack = _as_query_vectors(vectors), self._slack_of(vectors[:, -2])
        query_vectors[too_far], slack[too_far] = 0, np.inf
        return query_vectors, slack


def _as_query_vectors(vectors: Singles) -> Singles:
    query_vectors = vectors * np.float32(-2)
    query_vectors[:, -2], query_vectors[:, -1] = 1, vectors[:, -2]
    return query_vectors


def multiply_runs(
    query_vectors: Singles, vectors: Singles, starts: Ints, ends: Ints, bounds: Singles, progress: Progress
) -> None:
    """Fill the columns of `bounds` from each start to its end."""
    width = _PRODUCT_TERMS // query_vectors.size + 1
    with one_blas_thread():
        for start, end in zip(starts.tolist(), ends.tolist(), strict=False):
            for first in range(start, end, width):
                progress.check()
                columns = slice(first, min(first + width, end))
                np.matmul(query_vectors, vectors[columns].T, out=bounds[:, columns])


def distance_bounds_for(examples: Examples, progress: Progress) -> DistanceBounds:
    return examples.derive(DistanceBounds, lambda: DistanceBounds(examples.objects, progress))
