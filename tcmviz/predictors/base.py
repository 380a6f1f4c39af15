"""What every strangeness measure offers. Indices count from 0. Importing this loads no compiler."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tcmviz.arrays import Floats, Ints
from tcmviz.progress import Progress


@dataclass(frozen=True, eq=False)
class Examples:
    """Extended examples (x, σ, y) in the order of the trials. The arrays are read-only and C-contiguous.

    One instance serves every run on the same data, so a measure may keep work that does not depend on the
    teacher (a sort order, neighbour candidates) in a `WeakKeyDictionary` under it.
    """

    objects: Floats
    labels: Ints
    sigma: Floats
    label_count: int

    def __len__(self) -> int:
        return len(self.labels)


@dataclass(frozen=True, eq=False)
class Course:
    """Everything that a replay needs besides its measure."""

    examples: Examples
    tau: Floats
    taught: Ints
    """The example whose label is revealed at the end of each trial, or −1."""
    by_label: bool = False
    smoothed: bool = True
    """If not, predictions use τ = 0. Feedback p-values are always smoothed: tests need them uniform."""


@dataclass(frozen=True, eq=False)
class Output:
    """The arrays that a replay fills."""

    p_values: Floats
    """Shape (trials, labels)."""
    feedback: Floats
    """By trial: the p-value, with its own τ, of the example learned then against the bag then; else NaN."""

    @classmethod
    def for_course(cls, course: Course) -> Self:
        count = len(course.examples)
        return cls(np.empty((count, course.examples.label_count)), np.full(count, np.nan))


@dataclass(frozen=True, eq=False)
class Working:
    """The scores behind one p-value: one new object with one candidate label, against one bag."""

    before: Floats
    """Each member's score without the new example (for a vote, with the K of the enlarged bag)."""
    after: Floats
    """Each member's score with it. Comparing these with `score` gives the p-value's counts exactly."""
    score: float
    neighbours: Ints
    """The examples that the new score rests on, nearest first; none for the Bayes measure."""
    distances: Floats
    """From the new object to each of `neighbours`."""
    shares: Floats | None = None
    """For a vote, (8) for each label; for the Bayes measure, P(y | x)."""
    ratio: tuple[float, float] | None = None
    """For the ratio measure, its numerator and denominator."""


class Bag(ABC):
    """A fixed set of known examples, ready to meet any new object. Probing leaves it unchanged."""

    members: Ints

    @abstractmethod
    def p_values(self, objects: Floats, sigma: float, tau: float, progress: Progress) -> Floats:
        """Shape (objects, labels): each object is tried alone, with the same σ and τ."""

    @abstractmethod
    def working(self, new_object: Floats, sigma: float, label: int) -> Working: ...

    def predictability(self, objects: Floats, sigma: float, progress: Progress) -> Floats | None:
        """The empirical predictability (9) at each object, for a measure that has one."""
        return None


class Measure(ABC):
    """An individual strangeness measure (§3.2). It holds no state between calls."""

    @abstractmethod
    def replay(
        self, course: Course, output: Output, progress: Progress, chunk: int | None = None
    ) -> Iterator[int]:
        """Fill `output`, yielding the number of finished trials every `chunk` trials and at the end.

        By default a chunk is some tens of milliseconds of work. Raises `Cancelled` promptly.
        """

    @classmethod
    def replay_each(cls, measures: Sequence[Self], course: Course, progress: Progress) -> Iterator[Output]:
        """One finished output for each measure, in order. A subclass may share work between them."""
        for measure in measures:
            output = Output.for_course(course)
            for _ in measure.replay(course, output, progress):
                pass
            yield output

    @abstractmethod
    def bag(self, examples: Examples, members: Ints, by_label: bool, progress: Progress) -> Bag:
        """Rebuild the bag that holds these examples. Meant for a background thread."""

    @abstractmethod
    def neighbours(self, examples: Examples, learned_at: Ints, trial: int, bag_size: int) -> Ints:
        """The neighbours of a trial's object among the examples with `learned_at < trial`, nearest first.

        `bag_size` counts those and the new object. A vote gives its voters; the ratio measure its k nearest
        of each label. Quick enough for every frame once this measure has been replayed on these examples.
        """
