"""What every strangeness measure offers. Indices count from 0. Importing this loads no compiler."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress
from tcmviz.text.wording import score_text

NO_EXAMPLES = np.empty(0, dtype=np.int64)
_Work = TypeVar("_Work")


@dataclass(frozen=True, eq=False)
class Examples:
    """Extended examples (x, σ, y) in the order of the trials. The arrays are read-only and C-contiguous.

    One instance serves every run on the same data.
    """

    objects: Floats
    labels: Ints
    sigma: Floats
    label_count: int
    derived: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.labels)

    def derive(self, key: Hashable, make: Callable[[], _Work]) -> _Work:
        """Work that no teacher changes, such as a sort order. It is kept as long as the examples are."""
        work: _Work = self.derived[key] if key in self.derived else self.derived.setdefault(key, make())
        return work


class MeasureData(Protocol):
    """What a measure can be built from. The engine's stream is one."""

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
class ReplayInput:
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
    def for_input(cls, inputs: ReplayInput) -> Self:
        count = len(inputs.examples)
        return cls(np.empty((count, inputs.examples.label_count)), np.full(count, np.nan))


def p_values_among(ascending: Floats, scores: Floats, tau: Floats | float) -> Floats:
    """Rule (6) of Vovk (2004), solved for δ: each of `scores` alone, joined to the `ascending` ones."""
    below, up_to = np.searchsorted(ascending, scores, "left"), np.searchsorted(ascending, scores, "right")
    return np.asarray((len(ascending) - up_to + (1 - tau) * (up_to - below + 1)) / (len(ascending) + 1))


class Bar(NamedTuple):
    label: int
    length: float
    """From 0 to 1."""
    text: str
    title: str = ""
    """If it is not the label's name."""


@dataclass(frozen=True, eq=False)
class ScoreBreakdown:
    """The scores behind one p-value: one new object with one candidate label, against one bag.

    A measure's own subclass draws and words how the new score came about.
    """

    before: Floats
    """Each member's score without the new example (for a vote, with the K of the enlarged bag)."""
    after: Floats
    """Each member's score with it. Comparing these with `score` gives the p-value's counts exactly."""
    score: float
    neighbours: Ints
    """The examples that the new score rests on, if any, nearest first."""
    distances: Floats
    """From the new object to each of `neighbours`."""

    basis: ClassVar[str] = "Your measure"
    """What the score is made from, which its bars show."""
    why_unchanged: ClassVar[str] = "With the new example in the bag, every other score is as it was."

    def as_shown(self) -> Self:
        """Return the scores as a person would write them, where they are ranked in some other form."""
        return self

    def bars(self, label: int) -> list[Bar]:
        return []

    def fraction(self) -> str:
        """The score as it is worked out on paper."""
        return ""

    def in_words(self, label: int, names: tuple[str, ...], distance: str) -> str:
        """`distance` is what to call one, such as "standardised distance"."""
        return f"With label {names[label]}, the measure gives the new object α = {score_text(self.score)}."

    def score_range(self, ranked: Floats) -> tuple[float, float]:
        """For the axis on which these scores are drawn."""
        finite = np.append(ranked[np.isfinite(ranked)], 0)
        return float(finite.min()), float(1.1 * finite.max())


class Bag(ABC):
    """A fixed set of known examples, ready to meet any new object. Probing leaves it unchanged."""

    members: Ints
    """The examples that a new one is ranked among: all of the known ones, or only some."""

    @abstractmethod
    def p_values(self, objects: Floats, sigma: float, tau: float, progress: Progress) -> Floats:
        """Shape (objects, labels): each object is tried alone, with the same σ and τ."""

    def p_values_of_each(
        self, objects: Floats, sigma: Floats, tau: Floats, progress: Progress, frame: Any = None
    ) -> Floats:
        """Likewise, each with its own σ and τ. `frame` holds them as the user gave them, if in pandas."""
        rows = []
        for row in range(len(objects)):
            progress.report("Predicting", row / len(objects))
            rows.append(self.p_values(objects[row : row + 1], float(sigma[row]), float(tau[row]), progress))
        return np.concatenate(rows)

    @abstractmethod
    def breakdown(self, new_object: Floats, sigma: float, label: int) -> ScoreBreakdown: ...

    def breakdown_of_example(self, examples: Examples, example: int, label: int) -> ScoreBreakdown:
        return self.breakdown(examples.objects[example], float(examples.sigma[example]), label)

    def predictability(self, objects: Floats, sigma: float, progress: Progress) -> Floats | None:
        """The empirical predictability (9) at each object, for a measure that has one."""
        return None


class Measure(ABC):
    """An individual strangeness measure (Vovk, §3.2). No call changes the result of another."""

    @abstractmethod
    def replay(
        self, inputs: ReplayInput, output: Output, progress: Progress, chunk: int | None = None
    ) -> Iterator[int]:
        """Fill `output`, yielding the number of finished trials every `chunk` trials and at the end.

        By default a chunk is some tens of milliseconds of work. Raises `Cancelled` promptly.
        """

    @classmethod
    def replay_each(
        cls, measures: Sequence[Self], inputs: ReplayInput, progress: Progress
    ) -> Iterator[Output]:
        """One finished output for each measure, in order. A subclass may share work between them."""
        for measure in measures:
            output = Output.for_input(inputs)
            for _ in measure.replay(inputs, output, progress):
                pass
            yield output

    @abstractmethod
    def bag(self, examples: Examples, members: Ints, by_label: bool, progress: Progress) -> Bag:
        """Rebuild the bag from the known examples, in the order learned. Meant for a background thread."""

    def neighbours(self, examples: Examples, learned_at: Ints, trial: int, bag_size: int) -> Ints:
        """The neighbours of a trial's object among the examples with `learned_at < trial`, nearest first.

        `bag_size` counts those and the new object. A vote gives its voters; the ratio measure its k nearest
        of each label. Quick enough for every frame once this measure has been replayed on these examples.
        """
        return NO_EXAMPLES
