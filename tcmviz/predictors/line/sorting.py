"""All the examples of a run sorted along the line, once for every teacher and schedule."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tcmviz.errors import Refusal
from tcmviz.predictors.line.order import Line, is_crowded, nearest_first
from tcmviz.predictors.measure import Examples
from tcmviz.support.arrays import Floats, Ints

Embedding = Callable[[Floats], Floats]


@dataclass(frozen=True, eq=False)
class SortedExamples:
    line: Line
    example_at: Ints
    slot_of: Ints

    def nearest_known(self, learned_at: Ints, trial: int, known: int, count: int) -> Ints:
        """The `count` nearest to a trial's object among the `known` examples learned before it."""
        others = len(self.slot_of) - 1
        reach = 2 * count * others // known
        if reach > known:
            return self._nearest_among(np.flatnonzero(learned_at[:trial] < trial), trial, count)
        while True:
            near = self.example_at[nearest_first(self.line, int(self.slot_of[trial]), min(reach, others))]
            found: Ints = near[learned_at[near] < trial]
            if len(found) >= count or reach >= others:
                return found[:count]
            reach *= 4

    def _nearest_among(self, members: Ints, example: int, count: int) -> Ints:
        slots = np.sort(self.slot_of[np.append(members, example)])
        middle = int(np.searchsorted(slots, self.slot_of[example]))
        nearest = nearest_first(self.line.take(slots), middle, min(count, len(members)))
        return np.asarray(self.example_at[slots[nearest]])


def keys_of(objects: Floats, embed: Embedding | None) -> Floats:
    """Where objects of shape (count, features) lie on the line."""
    if embed is None and objects.shape[1] != 1:
        raise Refusal(f"Objects with {objects.shape[1]} features do not lie on a line: give an embedding.")
    keys = np.array(objects[:, 0] if embed is None else embed(objects), dtype=np.float64)
    if not np.isfinite(keys).all():
        raise Refusal("An object is missing or infinite: give a finite number for every object.")
    return keys


def sorted_examples(examples: Examples, embed: Embedding | None) -> SortedExamples:
    return examples.derive((SortedExamples, embed), lambda: _sort(keys_of(examples.objects, embed), examples))


def _sort(keys: Floats, examples: Examples) -> SortedExamples:
    order = np.argsort(keys)
    ascending = keys[order]
    with np.errstate(over="ignore"):
        gaps, span = np.diff(ascending), ascending[-1] - ascending[0]
    if not gaps.all():  # Only equal objects need the much slower sort that looks at σ.
        order = np.lexsort((examples.sigma, keys))
    crowded = is_crowded(float(gaps.min(where=gaps > 0, initial=np.inf)), float(span))
    slot_of = np.empty_like(order)
    slot_of[order] = np.arange(len(order))
    line = Line(ascending, examples.sigma[order], examples.labels.astype(np.int8)[order], crowded)
    return SortedExamples(line, order, slot_of)
