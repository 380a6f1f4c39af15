"""A reading laid out as settings against n, or against δ."""

from dataclasses import dataclass

import numpy as np

from tcmviz.arrays import Floats, Ints
from tcmviz.sweep.criteria import AUTOMATIC, UNCERTAIN, Criterion, criterion_for
from tcmviz.sweep.results import Reading
from tcmviz.sweep.statistics import ROUNDING_ERROR

_MAP_LEVELS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)


@dataclass(frozen=True)
class Column:
    trial: int
    significance: float
    criterion: Criterion


@dataclass(frozen=True, eq=False)
class Map:
    columns: list[Column]
    scores: Floats
    """Shape (settings, columns): means over the seeds."""
    shortfall: Floats
    """How much worse each is than the best of its column."""
    best: Ints
    """The best setting of each column, or −1 where all are equal."""


def map_by_trial(reading: Reading) -> Map:
    trials = reading.plan.checkpoints
    return _map(reading, [Column(trial, reading.significance, reading.criterion) for trial in trials])


def map_by_significance(reading: Reading, key: str = AUTOMATIC) -> Map:
    """A criterion that ignores δ gives way to the automatic one, which changes at δ₀."""
    study, key = reading.study, key if reading.criterion.depends_on_significance else AUTOMATIC
    levels = sorted({reading.significance, *(each for each in _MAP_LEVELS if each in study.levels)})
    length = study.plan.checkpoints[-1]
    return _map(reading, [Column(length, each, criterion_for(key, each, study.theory)) for each in levels])


def _map(reading: Reading, columns: list[Column]) -> Map:
    study = reading.study
    trials = [study.plan.checkpoints.index(column.trial) for column in columns]
    levels = [study.column(column.significance) for column in columns]
    scores = study.mean[:, [column.criterion.position for column in columns], trials, levels]
    losses = scores * [column.criterion.sign for column in columns]
    shortfall = losses - losses.min(axis=0)
    tied = shortfall < ROUNDING_ERROR
    best = np.where(tied, study.mean[:, UNCERTAIN.position, trials, levels], np.inf).argmin(axis=0)
    return Map(columns, scores, shortfall, np.where(tied.all(axis=0), -1, best))
