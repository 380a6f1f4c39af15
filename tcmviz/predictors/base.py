"""The base class of all predictors. Other code asks a predictor about itself, and never tests its kind."""

from typing import Annotated, Any, ClassVar, NamedTuple, Self

from msgspec.structs import asdict

from tcmviz.data.sources import Facts
from tcmviz.errors import Refusal
from tcmviz.predictors.measure import Measure, MeasureData
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.limits import MAX_ROWS, MAX_ROWS_ALL_PAIRS
from tcmviz.support.value import Parameter, Value, declared_by

_BY_LABEL = Parameter(
    "Calibrate each label",
    "The label-conditional, or Mondrian, TCM compares an example only with others of its label. Then every "
    "label is missed at rate δ, usually at the price of more uncertain regions.",
)
_DETERMINISTIC = Parameter(
    "Deterministic (no smoothing)",
    "Count tied scores in full (τ = 0). Errors then come at a rate of at most δ, perhaps far below it, "
    "and where many scores tie the regions are much larger.",
)
_RESTART = Parameter(
    "Restart after an alarm",
    "When the martingale reaches 100, forget every example so far, with any model and the labels on their "
    "way. After a shift, that lets the regions become small again.",
)


class MenuEntry(NamedTuple):
    """One line in the window's list of predictors."""

    title: str
    explanation: str
    fields: dict[str, Any] | None = None
    """The fields that choosing it sets."""


class Predictor(Value, frozen=True, kw_only=True, tag_field="kind"):
    """The settings from which a `Measure` is made. Its own fields are the switches that all kinds share.

    A new kind is a subclass with a tag, its parameters as annotated fields, a `menu`, a `name` and a
    `measure`. Everything else has a default. `tests/gui/test_extension.py` has a whole example.
    """

    by_label: Annotated[bool, _BY_LABEL] = False
    deterministic: Annotated[bool, _DETERMINISTIC] = False
    restart: Annotated[bool, _RESTART] = False

    menu: ClassVar[tuple[MenuEntry, ...]] = ()
    """Its entries in the window's list of predictors."""
    has_fixed_scores: ClassVar[bool] = False
    """Whether no example's score depends on the rest of the bag."""
    estimates_predictability: ClassVar[bool] = False
    """Whether its bag can estimate the predictability f(x), which the Theory tab then draws."""
    knows_distribution: ClassVar[bool] = False
    """Whether it is given the true P(y | x), and so is no fair rival for predictors that must learn it."""
    python_object: ClassVar[str] = ""
    """The keyword, such as "model", by which it was given a Python object. If so, it cannot be saved."""
    proviso: ClassVar[str] = ""
    """What must also be true for its errors to come at rate δ, in words that can follow "if"."""
    k_symbol: ClassVar[str] = ""
    """What its number of neighbours is called, if it has one. By default that number is its field `k`."""
    neighbours_name: ClassVar[str] = ""
    """What the examples behind a score are called, if they are not simply the nearest."""

    # The mathematics.

    def measure(self, data: MeasureData) -> Measure:
        """Make the measure. If that loads the compiler, import it here, so that the window need not wait."""
        raise NotImplementedError

    def check(self, facts: Facts) -> None:
        """Refuse data on which this predictor cannot run."""

    def fit_sizes(self, known: int) -> list[int]:
        """Return the numbers of known labels, up to this one, at which it fits a model afresh."""
        return []

    def for_new_objects(self, known: int) -> Self:
        """Return the predictor to use for unlabelled rows, given the number of known labels."""
        return self

    def why_not_universal(self, features: int) -> tuple[str, str]:
        """Return a reason why it is not universal, and a reason why it is not proved to be.

        Either is empty if there is no such reason. A universal predictor returns two empty strings.
        """
        return "the paper's construction is the vote", ""

    def compares_all_pairs(self, features: int) -> bool:
        """Say whether its running time grows with the square of the number of examples."""
        return False

    def longest_run(self, features: int) -> tuple[int, str]:
        """Return the most examples that it takes, and what it does that sets this limit."""
        if self.compares_all_pairs(features):
            return MAX_ROWS_ALL_PAIRS, "compares all pairs"
        return MAX_ROWS, ""

    @property
    def interleaves(self) -> bool:
        """Whether it folds several features on a line (Vovk, §3.3)."""
        return False

    @property
    def k_schedule(self) -> Schedule | None:
        """The schedule by which its number of neighbours grows, or None if that cannot grow."""
        return None

    def k_at(self, bag_size: int) -> int | None:
        """Return its number of neighbours in a bag of this size, or None if it has no such number."""
        return asdict(self).get("k")

    def with_k(self, k: int | Schedule) -> Self:
        if isinstance(k, Schedule):
            raise Refusal(f"The k of the {self.name} cannot grow: give constants, or choose the vote.")
        return self.but(k=k)

    # Its names.

    @property
    def kind(self) -> str:
        """The name by which options and saved files know its kind."""
        return str(self.__struct_config__.tag)

    @property
    def name(self) -> str:
        """The words that tell it from other predictors of its kind, such as "1-NN ratio TCM"."""
        raise NotImplementedError

    @property
    def name_among_kinds(self) -> str:
        """Its name in a comparison with predictors of other kinds."""
        return self.name

    def title(self, universal: bool) -> str:
        """Return its name for a caption. `universal` is whether that is proved for the whole experiment."""
        return self.name

    def space(self, features: int) -> str:
        """Return a word for the space in which it finds neighbours, such as "Euclidean", if that can vary."""
        return ""

    # Its options.

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        """Return the parameters of this kind, by the names of their options. The switches are left out."""
        declared = declared_by(cls)
        own_first = sorted(declared, key=lambda name: name not in cls.__annotations__)
        return {name: declared[name] for name in own_first if name not in SWITCHES}

    def with_options(self, options: dict[str, Any]) -> "Predictor":
        """Return a copy with new values for some of its `parameters`."""
        return self.but(**options)

    def options(self) -> dict[str, Any]:
        """Return the fewest options that make this predictor from a new one of its kind."""
        usual = asdict(type(self)())
        return {name: value for name in self.parameters() if (value := getattr(self, name)) != usual[name]}

    def replacing(self, other: "Predictor") -> Self:
        """Return a copy whose switches are set as they are in `other`."""
        return self.but(**{name: getattr(other, name) for name in SWITCHES})

    def for_other_data(self) -> Self:
        """Return a copy without the settings that suit only the present data."""
        return self

    def variants(self, facts: Facts) -> list["Predictor"]:
        """Return the variants of this kind that a comparison tries by default, one for each K or score."""
        return [self]


SWITCHES = declared_by(Predictor)


def require_no_python_object(predictor: Predictor, verb: str) -> None:
    """Refuse a predictor that holds a Python object. `verb` is what cannot be done, such as "saved"."""
    if keyword := predictor.python_object:
        raise Refusal(
            f"This experiment holds your own {keyword}, a Python object, so it cannot be {verb}: keep the "
            "code that made it, or export its trials."
        )
