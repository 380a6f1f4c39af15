"""A reading laid out as settings against n, or against δ."""

from dataclasses import dataclass

import numpy as np

from tcmviz.support.arrays import Floats, Ints
from tcmviz.sweep.criteria import AUTOMATIC, UNCERTAIN, Criterion
from tcmviz.sweep.results import SweepResult
from tcmviz.sweep.statistics import ROUNDING_ERROR, best_of

_MAP_LEVELS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5)


@dataclass(frozen=True)
class MapColumn:
    trial: int
    significance: float
    criterion: Criterion


@dataclass(frozen=True, eq=False)
class Map:
    columns: list[MapColumn]
    scores: Floats
    """Shape (settings, columns): means over the seeds."""
    shortfall: Floats
    """How much worse each is than the best of its column."""
    best: Ints
    """The best setting of each column, or −1 where all are equal."""


def map_by_trial(reading: SweepResult) -> Map:
    trials = reading.plan.checkpoints
    return _map(reading, [MapColumn(trial, reading.significance, reading.criterion) for trial in trials])


def map_by_significance(reading: SweepResult, key: str = AUTOMATIC) -> Map:
    """A criterion that ignores δ gives way to the automatic one."""
    study, key = reading.study, key if reading.criterion.depends_on_significance else AUTOMATIC
    levels = sorted({reading.significance, *(each for each in _MAP_LEVELS if each in study.levels)})
    length = study.plan.checkpoints[-1]
    return _map(reading, [MapColumn(length, each, study.at(each, key).criterion) for each in levels])


def _map(reading: SweepResult, columns: list[MapColumn]) -> Map:
    study = reading.study
    trials = [study.plan.checkpoints.index(column.trial) for column in columns]
    levels = [study.column(column.significance) for column in columns]
    scores = study.mean[:, [column.criterion.position for column in columns], trials, levels]
    uncertain = study.mean[:, UNCERTAIN.position, trials, levels]
    judged = [
        best_of(column.criterion.sign * own[None], doubt[None], column.criterion.contenders(doubt))
        for column, own, doubt in zip(columns, scores.T, uncertain.T, strict=True)
    ]
    best, shortfall = np.array([each for each, _ in judged]), np.vstack([each for _, each in judged]).T
    return Map(columns, scores, shortfall, np.where((shortfall < ROUNDING_ERROR).all(axis=0), -1, best))
