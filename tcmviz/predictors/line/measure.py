"""The universal TCM's strangeness measure."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tcmviz.arrays import Ints
from tcmviz.predictors.base import Bag, Course, Examples, Measure, Output
from tcmviz.predictors.even_bag import EvenBag
from tcmviz.predictors.line.bag import LineBag
from tcmviz.predictors.line.layout import Embedding, layout_of
from tcmviz.predictors.line.replay import replay_line
from tcmviz.progress import Progress
from tcmviz.schedules import Schedule


@dataclass(frozen=True)
class LineVote(Measure):
    """Equations (8) to (11), with the neighbours of (3) and (4). After one sort, a trial takes O(K·|Y|).

    Objects have one feature, unless `embed` maps them to the line. Distances are measured on the line.
    """

    schedule: Schedule
    embed: Embedding | None = None

    def replay(
        self, course: Course, output: Output, progress: Progress, chunk: int | None = None
    ) -> Iterator[int]:
        layout = layout_of(course.examples, self.embed)
        yield from replay_line(layout, self.schedule, course, output, progress, chunk)

    def bag(self, examples: Examples, members: Ints, by_label: bool, progress: Progress) -> Bag:
        k = self.schedule.at(len(members) + 1)
        if k > len(members):
            return EvenBag(examples, members, by_label)
        layout = layout_of(examples, self.embed)
        return LineBag(layout, self.embed, members, k, examples.label_count, by_label, progress)

    def neighbours(self, examples: Examples, learned_at: Ints, trial: int, bag_size: int) -> Ints:
        k = self.schedule.at(bag_size)
        if k >= bag_size:
            return np.empty(0, dtype=np.int64)
        return layout_of(examples, self.embed).nearest_known(learned_at, trial, int(bag_size) - 1, k)
