"""What a measure's kernel is given and gives back. A visit is one object meeting the bag."""

from abc import ABC, abstractmethod
from typing import NamedTuple, Self

import numpy as np

from tcmviz.arrays import Bools, Floats, Ints, read_only
from tcmviz.compiled import pasted_step, step
from tcmviz.predictors.pairs.screen import Singles
from tcmviz.predictors.pairs.seats import Seats
from tcmviz.predictors.pairs.shelves import NO_LOOKUP, Lookup, unpack
from tcmviz.predictors.voting import p_value
from tcmviz.progress import Progress


class Visits(NamedTuple):
    """A block of visits, in order."""

    objects: Floats
    example: Ints
    """Each visitor's row of `objects`. The arrays below are by visit too."""
    sigma: Floats
    lookup: Lookup
    bounds: Singles
    """Shape (visits, seats); or, unless `lookup` is `NO_LOOKUP`, one row of room."""
    slack: Floats
    predicts: Bools
    """Whether every label is tried, or only the one in `joins_as`."""
    tau: Floats
    joins_as: Ints
    """The label with which the visitor then joins the bag, or −1."""
    feedback_tau: Floats

    @classmethod
    def probing(cls, objects: Floats, sigma: float, tau: float, bounds: Singles, slack: Floats) -> Self:
        """Visits that try every label and leave the bag unchanged."""
        count = len(objects)
        sigmas, taus = np.full(count, float(sigma)), np.full(count, float(tau))
        roles = np.full(count, True), taus, np.full(count, -1), taus
        return cls(read_only(objects), np.arange(count), sigmas, NO_LOOKUP, bounds, slack, *roles)


class Findings(NamedTuple):
    """Indexed by measure, visit and, but for `feedback`, label. Only the labels tried are filled in."""

    p_values: Floats
    scores: Floats
    """Not filled in by a vote whose K is at least the bag size."""
    feedback: Floats

    @classmethod
    def empty(cls, measures: int, visits: int, labels: int) -> Self:
        shape = (measures, visits, labels)
        return cls(np.empty(shape), np.empty(shape), np.empty(shape[:2]))


class Ranks(NamedTuple):
    """The counts of rule (6) for each candidate label, the visitor included."""

    stranger: Ints
    tied: Ints
    rivals: Ints

    @classmethod
    def empty(cls, labels: int) -> Self:
        return cls(*np.empty((3, labels), dtype=np.int64))


class Learner(ABC):
    """A growing bag with its scores under one or more measures."""

    seats: Seats

    @abstractmethod
    def receive(self, visits: Visits, progress: Progress) -> Findings:
        """Visits that do not join change nothing, so several threads may make them at once."""


@pasted_step
def bounds_of(visits: Visits, visit: int, seats: Seats) -> Singles:
    """Archived bounds are unpacked only now, into one row that never leaves the processor's cache."""
    archived = len(visits.lookup.unbroken) > 0
    bounds: Singles = visits.bounds[0 if archived else visit]
    if archived:
        unpack(visits.lookup, visits.example[visit], seats, bounds.view(np.uint32))
    return bounds


@step
def labels_tried(visits: Visits, visit: int, label_count: int) -> tuple[int, int]:
    """The first label, and the one after the last."""
    if visits.predicts[visit]:
        return 0, label_count
    return visits.joins_as[visit], visits.joins_as[visit] + 1


@step
def rerank(ranks: Ranks, label: int, score: float, before: float, after: float) -> None:
    """Correct the counts for a member whose score the visitor changes."""
    ranks.stranger[label] += int(after > score) - int(before > score)
    ranks.tied[label] += int(after == score) - int(before == score)


@step
def record(findings: Findings, measure: int, visits: Visits, visit: int, ranks: Ranks) -> None:
    first, end = labels_tried(visits, visit, len(ranks.tied))
    for label in range(first, end):
        stranger, tied, rivals = ranks.stranger[label], ranks.tied[label], ranks.rivals[label]
        findings.p_values[measure, visit, label] = p_value(stranger, tied, visits.tau[visit], rivals)
        if label == visits.joins_as[visit]:
            findings.feedback[measure, visit] = p_value(stranger, tied, visits.feedback_tau[visit], rivals)
