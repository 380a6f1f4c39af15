"""A fixed bag on the line, to explain one trial or to probe any object."""

from threading import Lock

import numpy as np
from numpy.typing import NDArray

from tcmviz.predictors.line.order import NO_LABEL, Line, copy_slot, nearest_first
from tcmviz.predictors.line.scoring import (
    ScoringWorkspace,
    fill_p_values,
    fill_scores,
    meet,
    new_index,
    new_workspace,
    sweep,
)
from tcmviz.predictors.line.sorting import Embedding, SortedExamples, keys_of
from tcmviz.predictors.measure import Bag, ScoreBreakdown
from tcmviz.predictors.vote import VoteBreakdown
from tcmviz.predictors.vote_arithmetic import ONE_VOTE, even_strangeness, votes_of
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import lean_kernel, step
from tcmviz.support.progress import Progress


@step
def _slot_after(line: Line, key: float, sigma: float, blanks: int) -> int:
    low, high = blanks, len(line.keys) - blanks
    while low < high:
        middle = (low + high) >> 1
        if line.keys[middle] < key or (line.keys[middle] == key and line.sigma[middle] <= sigma):
            low = middle + 1
        else:
            high = middle
    return low


@lean_kernel
def _probe(
    workspace: ScoringWorkspace,
    line: Line,
    k: int,
    label_sizes: Ints,
    probes: tuple[Floats, Floats, Floats],
    results: tuple[Floats, Floats],
    cancelled: NDArray[np.uint8],
) -> int:
    """Fill in each key's p-values and predictability. Returns how many members precede the last key."""
    (keys, sigmas, taus), (p_values, predictability) = probes, results
    vicinity, known, slot = workspace.vicinity, len(line.keys) - 2 * (k + 1), k + 1
    for index in range(len(keys)):
        if cancelled[0]:
            break
        sigma, tau = sigmas[index], taus[index]
        slot = _slot_after(line, keys[index], sigma, k + 1)
        for offset in range(k + 1):
            copy_slot(line, slot - k - 1 + offset, vicinity, offset)
            copy_slot(line, slot + offset, vicinity, k + 2 + offset)
        vicinity.keys[k + 1], vicinity.sigma[k + 1], vicinity.labels[k + 1] = keys[index], sigma, NO_LABEL
        meet(workspace, k)
        fill_p_values(workspace, k, tau, label_sizes, known, p_values[index])
        predictability[index] = votes_of(workspace.votes.leaders[new_index(workspace, k)]) / k
    return slot - (k + 1)


class LineBag(Bag):
    """A bag of at least K members. Building it takes O(n·|Y|), and each probe O(log n + K·|Y|)."""

    def __init__(
        self,
        ordered: SortedExamples,
        embed: Embedding | None,
        members: Ints,
        k: int,
        label_count: int,
        by_label: bool,
        progress: Progress,
    ) -> None:
        self.members, self._ordered, self._embed, self._k = members, ordered, embed, k
        present = np.zeros(len(ordered.slot_of), dtype=np.bool_)
        present[ordered.slot_of[members]] = True
        self._slots = np.flatnonzero(present)
        line = ordered.line.take(self._slots)
        self._label_sizes = np.bincount(line.labels, minlength=label_count)
        self._line = line.padded(k + 1)
        self._unpadded = self._line.take(slice(k + 1, -k - 1))
        self._workspace = new_workspace(k, label_count, by_label, line.crowded)
        self._workspace_in_use = Lock()
        self._scores = np.empty(len(members), dtype=np.int32)
        sweep(self._workspace, self._line, k, self._scores, progress.flag)
        progress.check()

    def p_values(self, objects: Floats, sigma: float, tau: float, progress: Progress) -> Floats:
        with self._workspace_in_use:
            return self._probe(objects, sigma, tau, progress)[0]

    def p_values_of_each(
        self, objects: Floats, sigma: Floats, tau: Floats, progress: Progress, frame: object = None
    ) -> Floats:
        with self._workspace_in_use:
            return self._probe(objects, sigma, tau, progress)[0]

    def predictability(self, objects: Floats, sigma: float, progress: Progress) -> Floats:
        with self._workspace_in_use:
            return self._probe(objects, sigma, 0.0, progress)[1]

    def breakdown(self, new_object: Floats, sigma: float, label: int) -> ScoreBreakdown:
        k, workspace = self._k, self._workspace
        with self._workspace_in_use:
            preceding = self._probe(new_object.reshape(1, -1), sigma, 0.0, Progress())[2]
            first, count = workspace.affected
            own = k + 1 - first
            changed = np.empty(count, dtype=np.int32)
            fill_scores(workspace, k, int(label), changed)
            shares = workspace.votes.standings[:, own] // ONE_VOTE / k
            nearest = nearest_first(workspace.vicinity, k + 1, k)
            with np.errstate(over="ignore"):
                distances = np.abs(workspace.vicinity.keys[nearest] - workspace.vicinity.keys[k + 1])
        after = self._scores.copy()
        after[preceding - own : preceding - own + count - 1] = np.delete(changed, own)
        voters = self._ordered.example_at[self._slots[preceding + nearest - (k + 1) - (nearest > k + 1)]]
        places = self._places_of_members()
        before = self._strangeness_before()[places]
        return VoteBreakdown(before, after[places] / k, float(changed[own] / k), voters, distances, shares)

    def _strangeness_before(self) -> Floats:
        k = self._k
        if k < len(self.members):
            return self._scores / k
        return even_strangeness(self._unpadded.labels.astype(np.int64), len(self._label_sizes))

    def _places_of_members(self) -> Ints:
        """Where each of `members` comes in the bag's sorted order."""
        place_at_slot = np.empty_like(self._ordered.slot_of)
        place_at_slot[self._slots] = np.arange(len(self._slots))
        return place_at_slot[self._ordered.slot_of[self.members]]

    def _probe(
        self, objects: Floats, sigma: Floats | float, tau: Floats | float, progress: Progress
    ) -> tuple[Floats, Floats, int]:
        sigmas, taus = (np.full(len(objects), each, dtype=float) for each in (sigma, tau))
        probes = self._unpadded.snapped(keys_of(objects, self._embed)), sigmas, taus
        results = np.empty((len(objects), len(self._label_sizes))), np.empty(len(objects))
        preceding = _probe(
            self._workspace, self._line, self._k, self._label_sizes, probes, results, progress.flag
        )
        progress.check()
        return *results, preceding
