"""Cheap lower bounds on squared distances, from one matrix product in single precision.

Let a and b be two objects, centred and scaled, and let N = |a|² + |b|². Their squared distance is N − 2a·b.
Rounding moves that by less than εN, where ε is `_relative_error`, in whatever order the terms are added.
Taking εN off therefore gives a bound that always holds.

An example is stored as the vector (a, (1 − ε)|a|², 1), and a query as (−2b, 1, (1 − ε)|b|²), so that the
bound is the dot product of the two.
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
"""The largest feature that is accepted. Not far beyond it, a squared distance overflows."""
SMALLEST_DIFFERENCE = 1e-150
"""The smallest difference between objects that is accepted. Not far below it, its square underflows to 0."""
UNDERFLOW = 1e-30
"""A margin that exceeds whatever single precision can lose near zero."""
OVERFLOW = 1e30
"""A number that is safely below the largest in single precision."""
ROUND_DOWN = 1 - 2.0**-20
"""A number times this factor stays below the original, even after rounding to single precision."""

_SMALLEST_SPREAD = 1e-120
_CENTRE_SAMPLE = 63
_SLAB_VALUES = 1 << 16  # Objects are prepared in slabs of this many numbers, to keep the copies small.
_PRODUCT_TERMS = 1 << 30  # This many take tens of milliseconds, so a cancellation is soon noticed.


def require_measurable(magnitude: float) -> None:
    """Refuse a feature that is missing, or so large that a squared distance would overflow."""
    if not magnitude <= LARGEST_VALUE:
        raise Refusal(
            f"A feature of size {magnitude:g} gives no distance: "
            f"use finite numbers no larger than {LARGEST_VALUE:g}, scaling the features if need be."
        )


def require_distinguishable(differences: Floats) -> None:
    """Refuse differences so small that different objects would be at distance 0."""
    if ((differences > 0) & (differences < SMALLEST_DIFFERENCE)).any():
        raise Refusal(
            f"Features that differ by less than {SMALLEST_DIFFERENCE:g} give no distance: "
            "multiply them by a large number."
        )


class DistanceBounds:
    """The objects of one set of examples, as vectors whose products are bounds. It never changes."""

    def __init__(self, objects: Floats, progress: Progress) -> None:
        count, features = objects.shape
        rows = max(_SLAB_VALUES // features, 1)
        slabs = [slice(start, start + rows) for start in range(0, count, rows)]
        # The centre is a median, since one wild row would drag a mean away and loosen every bound.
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
        """The bounds are on the square of (distance × scale), so that they fit single precision."""
        self.vectors = np.empty((count, features + 2), dtype=np.float32)
        for slab in slabs:
            progress.check()
            self._embed((objects[slab] - self._centre) * self.scale, self.vectors[slab])

    def _embed(self, scaled: Floats, vectors: Singles) -> None:
        """Write the vector of each of these centred and scaled objects into `vectors`."""
        vectors[:, :-2] = scaled
        vectors[:, -2] = np.einsum("ij,ij->i", scaled, scaled) * (1 - self._relative_error) - UNDERFLOW
        vectors[:, -1] = 1

    def _slack_of(self, norms: Singles) -> Floats:
        slack: Floats = 7 * self._relative_error * norms.astype(np.float64) + 8 * UNDERFLOW
        return slack

    def slack_at(self, indices: Ints | slice) -> Floats:
        """Return how far a bound from each of these examples may fall short of the true square.

        A bound may also fall short by a small share of itself, which `cutoff_for` allows for.
        """
        return self._slack_of(self.vectors[indices, -2])

    def query_vectors_at(self, indices: Ints | slice) -> Singles:
        """Return these examples in the form whose product with `vectors` gives the bounds."""
        return _as_query_vectors(self.vectors[indices])

    def query_vectors_for(self, objects: Floats) -> tuple[Singles, Floats]:
        """Return the query vectors and the slack of objects that need not be examples.

        An object too far away for single precision gets bounds of 0, which rule out no member.
        """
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


def multiply_shelves(
    query_vectors: Singles, vectors: Singles, starts: Ints, ends: Ints, bounds: Singles, progress: Progress
) -> None:
    """Work out the bounds from each query to the slots in use, which lie from `starts` to `ends`."""
    width = _PRODUCT_TERMS // query_vectors.size + 1
    with one_blas_thread():
        for start, end in zip(starts.tolist(), ends.tolist(), strict=False):
            for first in range(start, end, width):
                progress.check()
                columns = slice(first, min(first + width, end))
                np.matmul(query_vectors, vectors[columns].T, out=bounds[:, columns])


def distance_bounds_for(examples: Examples, progress: Progress) -> DistanceBounds:
    """Return the `DistanceBounds` of these examples, which is made once and kept with them."""
    return examples.derive(DistanceBounds, lambda: DistanceBounds(examples.objects, progress))
