"""The universal TCM's strangeness measure."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tcmviz.predictors.even_bag import EvenBag
from tcmviz.predictors.line.bag import LineBag
from tcmviz.predictors.line.replay import replay_line
from tcmviz.predictors.line.sorting import Embedding, sorted_examples
from tcmviz.predictors.measure import Bag, Examples, Measure, Output, ReplayInput
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.arrays import Ints
from tcmviz.support.progress import Progress


@dataclass(frozen=True)
class LineVote(Measure):
    """Equations (8) to (11), with the neighbours of (3) and (4). After one sort, a trial takes O(K·|Y|).

    Objects have one feature, unless `embed` maps them to the line. Distances are measured on the line.
    """

    schedule: Schedule
    embed: Embedding | None = None

    def replay(
        self, inputs: ReplayInput, output: Output, progress: Progress, chunk: int | None = None
    ) -> Iterator[int]:
        ordered = sorted_examples(inputs.examples, self.embed)
        yield from replay_line(ordered, self.schedule, inputs, output, progress, chunk)

    def bag(self, examples: Examples, members: Ints, by_label: bool, progress: Progress) -> Bag:
        k = self.schedule.at(len(members) + 1)
        if k > len(members):
            return EvenBag(examples, members, by_label)
        ordered = sorted_examples(examples, self.embed)
        return LineBag(ordered, self.embed, members, k, examples.label_count, by_label, progress)

    def neighbours(self, examples: Examples, learned_at: Ints, trial: int, bag_size: int) -> Ints:
        k = self.schedule.at(bag_size)
        if k >= bag_size:
            return np.empty(0, dtype=np.int64)
        return sorted_examples(examples, self.embed).nearest_known(learned_at, trial, int(bag_size) - 1, k)
