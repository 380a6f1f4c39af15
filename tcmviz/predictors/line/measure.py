"""`LineVote`, the strangeness measure of the universal TCM, and the fixed bag that it builds."""

from dataclasses import dataclass
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from tcmviz.predictors.breakdowns import ScoreBreakdown, VoteBreakdown
from tcmviz.predictors.line.learner import LineLearner
from tcmviz.predictors.line.order import (
    Embedding,
    Line,
    SortedExamples,
    copy_slot,
    keys_of,
    nearest_first,
    sorted_examples,
)
from tcmviz.predictors.line.scoring import (
    ScoringWorkspace,
    fill_p_values,
    fill_scores,
    meet,
    new_index,
    new_workspace,
    score_members,
)
from tcmviz.predictors.measure import Bag, Categories, Examples, Learner, Measure, Output, Probes, RunInput
from tcmviz.predictors.schedules import Schedule
from tcmviz.predictors.vote_arithmetic import ONE_VOTE, EvenBag, census_of, even_strangeness, votes_of
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import lean_kernel, step
from tcmviz.support.progress import Progress


@step
def _slot_after(line: Line, key: float, sigma: float, blanks: int) -> int:
    """Return the slot of the first member that comes after (key, σ) on a padded line, by bisection."""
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
    categories: tuple[Ints, Ints],
    probes: tuple[Floats, Floats, Floats, Ints],
    results: tuple[Floats, Floats],
    cancelled: NDArray[np.uint8],
) -> int:
    """Fill in the p-values and the predictability of each probe. Return how many members precede the last.

    The last probe's votes stay in the workspace, where `LineBag.breakdown` reads them.
    """
    (keys, sigma, tau, groups), (table, census), (p_values, predictability) = probes, categories, results
    vicinity, slot = workspace.vicinity, k + 1
    for index in range(len(keys)):
        if cancelled[0]:
            break
        slot = _slot_after(line, keys[index], sigma[index], k + 1)
        for offset in range(k + 1):
            copy_slot(line, slot - k - 1 + offset, vicinity, offset)
            copy_slot(line, slot + offset, vicinity, k + 2 + offset)
        vicinity.keys[k + 1], vicinity.sigma[k + 1] = keys[index], sigma[index]
        meet(workspace, k)
        fill_p_values(workspace, k, tau[index], table[groups[index]], census, p_values[index])
        predictability[index] = votes_of(workspace.votes.leaders[new_index(workspace, k)]) / k
    return slot - (k + 1)


class LineBag(Bag):
    """A fixed bag of at least K members. Building it takes O(n·|Y|), and each probe O(log n + K·|Y|)."""

    def __init__(
        self,
        ordered: SortedExamples,
        embed: Embedding | None,
        k: int,
        examples: Examples,
        members: Ints,
        categories: Categories,
        progress: Progress,
    ) -> None:
        self.members, self._ordered, self._embed, self._k = members, ordered, embed, k
        present = np.zeros(len(ordered.slot_of), dtype=np.bool_)
        present[ordered.slot_of[members]] = True
        self._slots = np.flatnonzero(present)
        line = ordered.line_for(examples, categories).take(self._slots)
        self._label_count = examples.label_count
        self._categories = categories.table, census_of(examples, members, categories)
        self._line = line.padded(k + 1)
        self._unpadded = self._line.take(slice(k + 1, -k - 1))
        self._workspace = new_workspace(k, examples.label_count, categories.count, line.crowded)
        self._workspace_in_use = Lock()
        self._scores = np.empty(len(members), dtype=np.int32)
        score_members(self._workspace, self._line, k, self._scores, progress.flag)
        progress.check()

    def p_values(self, probes: Probes, progress: Progress) -> Floats:
        with self._workspace_in_use:
            return self._probe(probes, progress)[0]

    def predictability(self, objects: Floats, sigma: float, progress: Progress) -> Floats:
        with self._workspace_in_use:
            return self._probe(Probes.alike(objects, sigma, 0), progress)[1]

    def breakdown(self, new_object: Floats, sigma: float, label: int) -> ScoreBreakdown:
        k, workspace = self._k, self._workspace
        with self._workspace_in_use:
            preceding = self._probe(Probes.alike(new_object[None], sigma, 0), Progress())[2]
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
        """Return each member's α without a new object, in sorted order."""
        k = self._k
        if k < len(self.members):
            return self._scores / k
        return even_strangeness(self._unpadded.labels.astype(np.int64), self._label_count)

    def _places_of_members(self) -> Ints:
        """Return where each of `members` comes in the bag's sorted order."""
        place_at_slot = np.empty_like(self._ordered.slot_of)
        place_at_slot[self._slots] = np.arange(len(self._slots))
        return place_at_slot[self._ordered.slot_of[self.members]]

    def _probe(self, probes: Probes, progress: Progress) -> tuple[Floats, Floats, int]:
        keys = self._unpadded.snapped(keys_of(probes.objects, self._embed))
        asked = keys, probes.sigma.astype(float), probes.tau.astype(float), probes.groups.astype(np.int64)
        results = np.empty((len(keys), self._label_count)), np.empty(len(keys))
        preceding = _probe(
            self._workspace, self._line, self._k, self._categories, asked, results, progress.flag
        )
        progress.check()
        return *results, preceding


@dataclass(frozen=True)
class LineVote(Measure):
    """Scores an example by the vote of its K nearest neighbours on the line: equations (3), (4), (8)–(11).

    Objects must have one feature, unless `embed` maps them to the line. After one sort, a trial takes
    O(K·|Y|) time.
    """

    schedule: Schedule
    embed: Embedding | None = None

    def learner(self, inputs: RunInput, output: Output, progress: Progress) -> Learner:
        return LineLearner(sorted_examples(inputs.examples, self.embed), self.schedule, inputs, output)

    def bag(self, examples: Examples, members: Ints, categories: Categories, progress: Progress) -> Bag:
        k = self.schedule.at(len(members) + 1)
        if k > len(members):
            return EvenBag(examples, members, categories)
        ordered = sorted_examples(examples, self.embed)
        return LineBag(ordered, self.embed, k, examples, members, categories, progress)

    def neighbours(self, examples: Examples, learned_at: Ints, trial: int, bag_size: int) -> Ints:
        k = self.schedule.at(bag_size)
        if k >= bag_size:
            return np.empty(0, dtype=np.int64)
        return sorted_examples(examples, self.embed).nearest_known(learned_at, trial, int(bag_size) - 1, k)
