"""What the engine and a strangeness measure ask of each other.

A `Measure` gives two things. Its `Learner` plays through a run, in the `Steps` that the engine hands it, and
writes p-values into an `Output`. Its `Bag` is one fixed set of known examples, against which any object can
be tried. Examples, trials and labels all count from 0 here. Importing this module loads no compiler.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from tcmviz.predictors.breakdowns import ScoreBreakdown
from tcmviz.support.arrays import Bools, Floats, Ints
from tcmviz.support.progress import Progress

NO_EXAMPLES = np.empty(0, dtype=np.int64)

_Work = TypeVar("_Work")


@dataclass(frozen=True, eq=False)
class Examples:
    """The extended examples (x, σ, y) of a run, in the order of its trials.

    The arrays are read-only and C-contiguous. One instance serves every run on the same data.
    """

    objects: Floats
    labels: Ints
    sigma: Floats
    label_count: int
    derived: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.labels)

    def derive(self, key: Hashable, make: Callable[[], _Work]) -> _Work:
        """Return `make()`, computed once for these examples. It is for work that no teacher changes."""
        work: _Work = self.derived[key] if key in self.derived else self.derived.setdefault(key, make())
        return work


@dataclass(frozen=True, eq=False)
class Categories:
    """Says who is compared with whom: a new example is ranked only among the members of its category.

    The category of an example with a candidate label is `table[groups[example], label]`. The ordinary TCM has
    one category. Calibrating by label, by group or by both only fills the table in another way.
    """

    groups: Ints
    """The row of the table that each example uses."""
    table: Ints

    @classmethod
    def of(cls, examples: Examples, by_label: bool = False, groups: Ints | None = None) -> Self:
        """Make one category, or one for each label, for each group, or for each pair of those."""
        groups = np.zeros(len(examples), dtype=np.int64) if groups is None else groups.astype(np.int64)
        shape = (int(groups.max(initial=0)) + 1, examples.label_count if by_label else 1)
        numbers = np.arange(shape[0] * shape[1]).reshape(shape)
        return cls(groups, np.broadcast_to(numbers, (shape[0], examples.label_count)).copy())

    @cached_property
    def count(self) -> int:
        return int(self.table.max()) + 1

    def of_members(self, examples: Examples, members: Ints | slice) -> Ints:
        """Return the category of each of these examples under its true label."""
        return self.table[self.groups[members], examples.labels[members]]


class MeasureData(Protocol):
    """What a measure can be built from. The engine's `Stream` provides these, and documents them."""

    @property
    def examples(self) -> Examples: ...
    @property
    def objects(self) -> Floats: ...
    @property
    def label_names(self) -> tuple[str, ...]: ...
    @property
    def seed(self) -> int: ...
    @property
    def frame(self) -> Any: ...
    def frame_rows(self, chosen: Ints) -> Any: ...
    def unscaled(self, features: Floats) -> Floats: ...
    def as_frame(self, features: Floats) -> Any: ...
    @property
    def interleaving(self) -> Callable[[Floats], Floats]: ...
    @property
    def posterior(self) -> Callable[[Floats], Floats]: ...


@dataclass(frozen=True, eq=False)
class RunInput:
    """Everything that a learner is told before its run starts."""

    examples: Examples
    tau: Floats
    categories: Categories
    may_join: Ints
    """The examples whose labels the teacher may reveal, so that a learner can make room for them."""
    smoothed: bool = True
    """Whether predictions break ties by τ. Feedback p-values always do, since tests need them uniform."""


class Output(NamedTuple):
    """The arrays that a learner fills, each with a row for each example."""

    p_values: Floats
    """The p-value of each label at the example's own trial."""
    feedback: Floats
    """The p-value of the true label against the bag at the moment of joining it; NaN until then."""

    @classmethod
    def for_examples(cls, examples: Examples) -> Self:
        return cls(np.empty((len(examples), examples.label_count)), np.full(len(examples), np.nan))


class Steps(NamedTuple):
    """A stretch of a run. At each step one example meets the bag, to be predicted, learned, or both.

    A step that does neither is skipped: its label was withheld or forgotten.
    """

    examples: Ints
    predicts: Bools
    learns: Bools
    trials: tuple[int, int]
    """The first trial that these steps predict, and the one after the last."""


class Learner(ABC):
    """A measure's state during one run: a bag that grows. It knows nothing of teachers or restarts."""

    @abstractmethod
    def advance(self, steps: Steps, progress: Progress) -> None:
        """Take the steps in order, and fill in the output for each. Raise `Cancelled` promptly if asked."""

    @abstractmethod
    def reset(self, training: Ints, progress: Progress) -> None:
        """Empty the bag. A measure that has a model fits it on the `training` examples, if there are any."""


class Probes(NamedTuple):
    """Objects to be tried against a bag, each alone. Every array has an entry for each object."""

    objects: Floats
    sigma: Floats
    tau: Floats
    groups: Ints
    """Each object's row in the table of `Categories`."""
    frame: Any = None
    """The same objects as the user gave them, if that was as a pandas data frame."""

    @classmethod
    def alike(cls, objects: Floats, sigma: float, tau: float, group: int = 0) -> Self:
        """Give all the objects the same random numbers and the same group."""
        count = len(objects)
        return cls(objects, np.full(count, float(sigma)), np.full(count, float(tau)), np.full(count, group))


class Bag(ABC):
    """A fixed set of known examples, ready to meet any new object. Nothing changes it."""

    members: Ints

    @abstractmethod
    def p_values(self, probes: Probes, progress: Progress) -> Floats:
        """Return a row for each probe, with the p-value of each label."""

    @abstractmethod
    def breakdown(self, new_object: Floats, sigma: float, label: int) -> ScoreBreakdown:
        """Return all the scores behind one p-value, and how the new object's came about."""

    def breakdown_of_example(self, examples: Examples, example: int, label: int) -> ScoreBreakdown:
        """Return the `breakdown` for the object of one of the run's own examples."""
        return self.breakdown(examples.objects[example], float(examples.sigma[example]), label)

    def grown(self, members: Ints, progress: Progress) -> "Bag | None":
        """Return a new bag of these members, which begin with this bag's own and are at least one more.

        Return None if that would be no quicker than building it from nothing.
        """
        return None

    def predictability(self, objects: Floats, sigma: float, progress: Progress) -> Floats | None:
        """Return the empirical predictability (9) at each object, if the measure has one."""
        return None


class Measure(ABC):
    """An individual strangeness measure (Vovk, §3.2). Only `bag` must be written; the rest is for speed."""

    @abstractmethod
    def bag(self, examples: Examples, members: Ints, categories: Categories, progress: Progress) -> Bag:
        """Build the bag of these members. It may be slow, so the window calls it on a background thread."""

    def trained_on(self, training: Ints, progress: Progress) -> "Measure":
        """Return this measure with its model fitted on these examples, if it has a model."""
        return self

    def learner(self, inputs: RunInput, output: Output, progress: Progress) -> Learner:
        """Start a run with an empty bag."""
        return _RebuildingLearner(self, inputs, output)

    @classmethod
    def learners(
        cls, measures: Sequence[Self], inputs: RunInput, progress: Progress
    ) -> Iterator[tuple[Learner, list[Output]]]:
        """Start runs of several measures, in order. A subclass may let one learner fill several outputs."""
        for measure in measures:
            output = Output.for_examples(inputs.examples)
            yield measure.learner(inputs, output, progress), [output]

    def neighbours(self, examples: Examples, learned_at: Ints, trial: int, bag_size: int) -> Ints:
        """Return the examples on which the score of a trial's object rests, nearest first.

        The bag is the examples with `learned_at < trial`, and `bag_size` counts those and the new object. The
        window calls this for every frame, so it must be quick once the measure has been run.
        """
        return NO_EXAMPLES


class _RebuildingLearner(Learner):
    """Runs any measure by building its bag afresh after each label."""

    def __init__(self, measure: Measure, inputs: RunInput, output: Output) -> None:
        self._untrained, self._inputs, self._output = measure, inputs, output
        self.reset(NO_EXAMPLES, Progress())

    def reset(self, training: Ints, progress: Progress) -> None:
        self._measure = self._untrained.trained_on(training, progress)
        self._rebuild(NO_EXAMPLES, progress)

    def _rebuild(self, members: Ints, progress: Progress) -> None:
        self._bag = self._measure.bag(self._inputs.examples, members, self._inputs.categories, progress)

    def _p_values(self, example: int, smoothed: bool, progress: Progress) -> Floats:
        inputs, own = self._inputs, [example]
        tau, groups = inputs.tau[own] * smoothed, inputs.categories.groups[own]
        probes = Probes(inputs.examples.objects[own], inputs.examples.sigma[own], tau, groups)
        return np.asarray(self._bag.p_values(probes, progress)[0])

    def advance(self, steps: Steps, progress: Progress) -> None:
        smoothed, labels = self._inputs.smoothed, self._inputs.examples.labels
        for example, predicts, learns in zip(steps.examples, steps.predicts, steps.learns, strict=True):
            progress.check()
            if predicts:
                row = self._output.p_values[example] = self._p_values(example, smoothed, progress)
            if learns:
                if not (predicts and smoothed):
                    row = self._p_values(example, True, progress)
                self._output.feedback[example] = row[labels[example]]
                self._rebuild(np.append(self._bag.members, example), progress)


def p_values_among(ascending: Floats, scores: Floats, tau: Floats | float) -> Floats:
    """Return the p-value of each of `scores` if it alone joined the `ascending` ones: Vovk's rule (6)."""
    below, up_to = np.searchsorted(ascending, scores, "left"), np.searchsorted(ascending, scores, "right")
    return np.asarray((len(ascending) - up_to + (1 - tau) * (up_to - below + 1)) / (len(ascending) + 1))
