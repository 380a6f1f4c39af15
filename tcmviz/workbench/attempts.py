"""One study in the window: whether it starts unasked, and how it goes on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

from tcmviz.support.progress import Progress
from tcmviz.sweep.cost import seconds_a_seed
from tcmviz.sweep.plan import (
    Plan,
)
from tcmviz.sweep.results import Study
from tcmviz.sweep.study import begin_study, grow

_CHEAP_SECONDS = 30
_FITS_ARE_DEARER = 5
"""Much of a fit holds the GIL, so it gains little from more cores and slows the window."""
_WORK_BETWEEN_FRAMES_SECONDS = 0.4
_TEN_THOUSANDTHS = (*range(1, 10), *range(10, 100, 5), *range(100, 1000, 25), *range(100, 3000, 10))
LEVELS = frozenset(each / 10_000 for each in (*_TEN_THOUSANDTHS, *range(3000, 10_000, 100), 9990))
"""Counted in every study, so that moving δ needs no new one. They include all the slider's stops."""


class State(Enum):
    WAITING = auto()
    """Too costly to start unasked."""
    RUNNING = auto()
    STOPPED = auto()
    FINISHED = auto()
    REFUSED = auto()


@dataclass(eq=False)
class Attempt:
    plan: Plan
    seeds: int
    state: State
    study: Study | None = None


def new_attempt(plan: Plan, seeds: int) -> Attempt:
    fits = any(each.experiment.predictor.fit_sizes(plan.experiment.length) for each in plan.settings)
    is_cheap = seconds_a_seed(plan) * seeds <= _CHEAP_SECONDS / (_FITS_ARE_DEARER if fits else 1)
    return Attempt(plan, seeds, State.RUNNING if is_cheap else State.WAITING)


def continue_study(
    plan: Plan, study: Study | None, seeds: int, significance: float, progress: Progress
) -> Iterator[Study]:
    """Quick seeds are shown a few at a time, so that drawing stays a small share of the work."""
    at_once = math.ceil(_WORK_BETWEEN_FRAMES_SECONDS / seconds_a_seed(plan))
    for grown in grow(study or begin_study(plan, LEVELS | {significance}, progress), seeds, progress):
        if grown.seeds in (1, seeds) or grown.seeds % at_once == 0:
            yield grown
