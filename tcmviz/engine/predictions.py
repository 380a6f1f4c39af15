"""Regions for new objects, each met alone by the bag that the last trial leaves."""

from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from tcmviz.engine.regions import in_region
from tcmviz.engine.trace import Trace
from tcmviz.experiment import DEFAULT_SIGNIFICANCE
from tcmviz.support.arrays import Floats, Ints, read_only
from tcmviz.support.limits import require_significance
from tcmviz.support.progress import Progress
from tcmviz.support.randomness import Purpose, uniforms
from tcmviz.text.wording import counted, level

if TYPE_CHECKING:
    from tcmviz.data.tables.new_rows import NewObjects


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """Like a trace, it holds every p-value, and so serves every δ."""

    label_names: tuple[str, ...]
    rows: Ints
    """Each new object's row in its source, counted from 1."""
    p_values: Floats
    """Shape (rows, labels)."""
    notes: tuple[str, ...]
    """What was filled in or unseen, and what the guarantee rests on."""

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<Predictions for {counted(len(self), 'new object')}>"

    @property
    def confidence(self) -> Floats:
        return 1 - np.partition(self.p_values, -2)[:, -2]

    @property
    def credibility(self) -> Floats:
        return np.asarray(self.p_values.max(axis=1))

    def regions(self, delta: float = DEFAULT_SIGNIFICANCE) -> list[tuple[str, ...]]:
        """The labels in each region."""
        require_significance(delta)
        return [tuple(compress(self.label_names, row)) for row in in_region(self.p_values, delta).tolist()]

    def in_words(self, delta: float) -> str:
        sizes = np.minimum(in_region(self.p_values, delta).sum(axis=1), 2)
        empty, single, several = np.bincount(sizes, minlength=3).tolist()
        return (
            f"{counted(len(self), 'new row')} at δ = {level(delta)}: "
            f"{single:,} with one label, {several:,} uncertain, {empty:,} empty."
        )


def predict_new(trace: Trace, new: "NewObjects", progress: Progress) -> Predictions:
    """`trace` is finished. A row's σ and τ depend only on the seed and its number."""
    stream, members = trace.stream, trace.timetable.members(len(trace))
    predictor = trace.experiment.predictor.for_new_objects(len(members))
    measure = trace.measure if predictor == trace.experiment.predictor else predictor.measure(stream)
    assert measure is not None
    bag = measure.bag(stream.examples, members, predictor.by_label, progress)
    sigma, tau = (
        uniforms(stream.seed, purpose, int(new.rows[-1]))[new.rows - 1]
        for purpose in (Purpose.NEW_SIGMA, Purpose.NEW_TAU)
    )
    tau *= not predictor.deterministic
    p_values = bag.p_values_of_each(stream.features_of(new.objects), sigma, tau, progress, new.frame)
    guarantee = (
        f"Each new row is ranked among {counted(len(bag.members), 'known example')}. Its region misses with "
        "probability at most δ only if the new rows are like the known ones, as if all were shuffled "
        "together."
    )
    if broken := trace.experiment.broken_assumption:
        guarantee += f" Here {broken}."
    return Predictions(trace.label_names, new.rows, read_only(p_values), (*new.notes, guarantee))
