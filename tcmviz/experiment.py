"""The `Experiment`, which holds everything that decides a run, and its defaults for each source of data."""

from typing import Literal, Self

from tcmviz.data.shifts import Shift
from tcmviz.data.sources import Known, Source, Synthetic, Table
from tcmviz.errors import Refusal
from tcmviz.predictors.base import Predictor
from tcmviz.predictors.neighbours import Vote
from tcmviz.predictors.registry import moved_to
from tcmviz.support import limits
from tcmviz.support.limits import require_between, require_choice, require_whole
from tcmviz.support.value import Value
from tcmviz.teachers.recorded import RecordedLag
from tcmviz.teachers.teacher import IDEAL, OwnTeacher, Teacher, is_recorded, without_named_labels

Order = Literal["shuffled", "file", "time", "sorted"]
Scale = Literal["standard", "none"]

DEFAULT_LENGTH = 5_000
DEFAULT_DELTA = 0.05
USUAL_STEP, _SMALLEST_STEP = 0.005, 1e-6
"""The step γ of the adaptive level, unless the user or a very late teacher calls for another."""


class Experiment(Value, frozen=True):
    """Everything that decides a run, as one frozen value that is checked when it is made.

    Make one with `tcmviz.make_experiment`, and give it to `tcmviz.run`. Equal experiments give equal
    p-values. The significance level δ is not part of an experiment, because one run serves every δ.

    Parameters
    ----------
    source
        Where the examples come from: a distribution, a table, arrays or points placed by hand.
    length
        The number of trials, n.
    seed
        The seed of every random number in the run.
    order
        The order of the examples. "sorted" means sorted by label.
    scale
        Whether the features are standardised before distances are measured.
    predictor
        The strangeness measure, with its settings.
    teacher
        Which labels are revealed, and when.
    shift
        A deliberate change in the data during the run, if there is one.
    by_group
        The name of a column. If one is given, each example is ranked only among those of its own group.
    adapt
        Whether the level of the regions moves with the errors seen so far. It changes no p-value.
    adapt_step
        The step γ of that level. By default it is 0.005, or less if over 100 labels are on their way at once.

    Examples
    --------
    >>> experiment = Experiment(length=500)
    >>> experiment.but(seed=1).length
    500

    References
    ----------
    Ryabko, Vovk and Gammerman (2003), "Online region prediction with real teachers", defines the protocol.
    """

    source: Source = Synthetic("three-bands")
    length: int = DEFAULT_LENGTH
    seed: int = 0
    order: Order = "shuffled"
    scale: Scale = "none"
    predictor: Predictor = Vote()
    teacher: Teacher | OwnTeacher = IDEAL
    shift: Shift | None = None
    by_group: str = ""
    adapt: bool = False
    adapt_step: float | None = None

    def __post_init__(self) -> None:
        facts = self.source.facts
        require_whole("The number of examples n", self.length, 1, facts.rows or limits.MAX_ROWS)
        require_whole("The seed", self.seed, 0, limits.MAX_SEED)
        require_choice("The order", self.order, Order)
        require_choice("The scaling", self.scale, Scale)
        if self.adapt_step is not None:
            require_between("The step of the adaptive level", self.adapt_step, _SMALLEST_STEP, 1)
            if not self.adapt:
                raise Refusal("A fixed level takes no step: leave out --adapt-step or --no-adapt.")
        most, reason = self.predictor.longest_run(facts.features)
        if self.length > most:
            raise Refusal(
                f"{self.length:,} examples are too many for a predictor that {reason}: "
                f"take a sample with --n {most}."
            )
        if (facts.labels or 0) > limits.MAX_LABELS and not self.predictor.has_fixed_scores:
            raise Refusal(
                f"This predictor takes at most {limits.MAX_LABELS} labels, and this data has "
                f"{facts.labels:,}: score it by the model's own outputs, which is the default."
            )
        self.predictor.check(facts)
        if facts.text_only and self.predictor.python_object != "model":
            raise Refusal("These rows are free text, which only your own model can read: give it as model=.")
        if self.order == "time" and not facts.time_name:
            raise Refusal(
                "The data has no time column to follow: name one with --time, or choose another order."
            )
        if is_recorded(self.teacher) and not facts.label_times:
            raise Refusal("The data does not say when its labels came: name that column with --label-time.")
        if facts.by_hand and (self.order != "file" or self.shift):
            raise Refusal("Points placed by hand come as they are numbered: leave out any order or shift.")
        if self.shift:
            self._check_shift(self.shift)

    def _check_shift(self, shift: Shift) -> None:
        facts = self.source.facts
        if shift.kind == "objects" and facts.model_outputs:
            raise Refusal("Only the model could say what it makes of shifted objects: shift the labels.")
        if shift.kind == "objects" and facts.text_only:
            raise Refusal("The rows are text, which no offset can move: shift the labels.")
        if shift.draws_afresh and not isinstance(self.source, Known):
            raise Refusal(
                f"A {shift.name} draws new examples, so it needs a synthetic source: choose one, or shift "
                "the labels."
            )
        if shift.draws_afresh and self.order == "sorted":
            raise Refusal(f"A {shift.name} would undo the sorting by label: keep one of the two.")
        if shift.trial > self.length:
            raise Refusal(f"A shift at trial {shift.trial:,} is past the run: give at most {self.length:,}.")

    @property
    def standardised(self) -> bool:
        """Whether the features are in fact standardised. A lone feature and probabilities never are."""
        facts = self.source.facts
        return self.scale == "standard" and facts.features > 1 and not facts.model_outputs

    @property
    def keeps_own_order(self) -> bool:
        """Whether the rows come as the file or its time column has them, so that no seed shuffles them."""
        return self.order in ("file", "time")

    @property
    def broken_assumption(self) -> str:
        """The reason why the examples may not be exchangeable. It is empty if they are."""
        if self.source.facts.by_hand:
            return "the points are placed by hand"
        if self.shift:
            return f"a {self.shift.name} begins at trial {self.shift.trial:,}"
        if self.order == "sorted":
            return "the examples are sorted by label"
        if self.keeps_own_order and not isinstance(self.source, Known):
            return f"the examples are in {self.order} order"
        return ""

    @property
    def cured_by_label(self) -> bool:
        """Whether calibrating by label keeps the guarantee despite sorted examples or a prior shift.

        Both leave the examples of each label exchangeable among themselves, which is all that is needed. But
        a predictor that knows the distribution changes its scores when that shifts.
        """
        if self.shift:
            is_harmless = self.shift.kind == "prior" and not self.predictor.knows_distribution
        else:
            is_harmless = self.order == "sorted"
        return is_harmless and self.predictor.by_label

    def at_fixed_level(self) -> Self:
        """Return a copy without the adaptive level. Experiments that agree in this have the same p-values."""
        return self.but(adapt=False, adapt_step=None) if self.adapt else self

    def with_length(self, length: int) -> Self:
        """Return a copy with the nearest length that is allowed. Any shift is kept inside the run."""
        length = min(length, longest_run(self.source, self.predictor))
        shift = self.shift
        if shift and shift.trial > length:
            shift = shift.but(trial=length // 2 + 1) if length > 1 else None
        return self.but(length=length, shift=shift)

    def with_predictor(self, predictor: Predictor) -> Self:
        """Return a copy with another predictor, shortened if that predictor cannot take the whole run."""
        return self.with_length(min(self.length, longest_run(self.source, predictor))).but(
            predictor=predictor
        )

    def with_source(self, source: Source) -> Self:
        """Return a copy with other data, the same teacher as far as it fits, and the defaults for that data.

        When one distribution replaces another, the length and the predictor are kept as well.
        """
        alike = isinstance(source, Known) and isinstance(self.source, Known)
        predictor = self.predictor if alike else moved_to(self.predictor, source.facts, self.source.facts)
        if source.facts.features == 1:
            predictor = predictor.for_other_data()
        moved = self.but(
            source=source,
            length=1,
            shift=None,
            by_group="",
            order=default_order(source),
            scale=default_scale(source),
            predictor=predictor,
            teacher=self.teacher_for(source),
        )
        return moved.with_length(self.length if alike else default_length(source))

    def teacher_for(self, source: Source) -> Teacher | OwnTeacher:
        """Return the teacher to take along to other data. A log that records its own teacher keeps that."""
        teacher, old = self.teacher, self.source
        if not isinstance(teacher, Teacher):
            return teacher
        if not _has_same_labels(source, old):
            teacher = without_named_labels(teacher)
        is_same_log = old.facts.label_times and _has_same_labels(source, old)
        if source.facts.label_times and not is_same_log:
            return Teacher(RecordedLag())
        has_lost_record = is_recorded(teacher) and not source.facts.label_times
        return Teacher(laziness=teacher.laziness) if has_lost_record else teacher


def _has_same_labels(source: Source, other: Source) -> bool:
    """Say whether two sources are readings of one file's label column, or settings of one distribution."""
    if isinstance(source, Table) and isinstance(other, Table):
        is_one_file = source.path == other.path or source.sha256 == other.sha256
        return is_one_file and source.choices.label == other.choices.label
    return source == other or (isinstance(source, Known) and source.facts == other.facts)


def longest_run(source: Source, predictor: Predictor) -> int:
    """Return the most trials that both the source and the predictor allow."""
    most = predictor.longest_run(source.facts.features)[0]
    return min(most, source.facts.rows or most)


def default_length(source: Source) -> int:
    return source.facts.rows or DEFAULT_LENGTH


def default_order(source: Source) -> Order:
    return "file" if source.facts.by_hand else "time" if source.facts.in_time_order else "shuffled"


def default_scale(source: Source) -> Scale:
    facts = source.facts
    is_in_one_unit = isinstance(source, Known) or facts.images or facts.model_outputs or facts.by_hand
    return "none" if is_in_one_unit else "standard"
