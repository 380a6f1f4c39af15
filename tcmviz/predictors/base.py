"""What a kind of predictor says about itself. Callers ask it, and never test which kind it is."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

from msgspec.structs import asdict

from tcmviz.data.sources import Facts
from tcmviz.errors import Refusal
from tcmviz.predictors.measure import Measure, MeasureData
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.limits import MAX_ROWS, MAX_ROWS_ALL_PAIRS
from tcmviz.support.value import Value


@dataclass(frozen=True)
class Parameter:
    """A field of a predictor, which is also an option of that name and a control in the window."""

    field: str
    title: str
    explanation: str
    most: int = 0
    """For a whole number."""
    least: int = 1
    choices: tuple[tuple[str, object, str], ...] = ()
    """Else the text, value and explanation of each that the window offers."""


class Predictor(Value, frozen=True, kw_only=True, tag_field="kind"):
    """A subclass has a tag, its own fields, a `name`, a `measure` and a menu entry. The rest is optional."""

    by_label: bool = False
    deterministic: bool = False
    restart: bool = False
    """Whether it forgets every example when the martingale raises its alarm."""

    menu_title: ClassVar[str]
    explanation: ClassVar[str]
    parameters: ClassVar[tuple[Parameter, ...]] = ()
    k_symbol: ClassVar[str] = ""
    """What its number of neighbours is called, if it has one. By default that is its field `k`."""
    neighbours_name: ClassVar[str] = ""
    """What the examples behind a score are, if not simply the nearest."""
    estimates_predictability: ClassVar[bool] = False
    has_fixed_scores: ClassVar[bool] = False
    """Whether no example's score depends on the rest of the bag."""
    knows_distribution: ClassVar[bool] = False
    """Whether it is given the truth, and so is no rival of those that must learn it."""
    python_object: ClassVar[str] = ""
    """The keyword under which Python gave it an object, if so. No file or command can hold that."""

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def name(self) -> str:
        """What tells it from other predictors, such as "1-NN ratio TCM"."""
        raise NotImplementedError

    @property
    def name_among_kinds(self) -> str:
        """Its name in a comparison with predictors of other kinds."""
        return self.name

    def title(self, universal: bool) -> str:
        """Its name in a caption. `universal` is whether that is proved for the whole experiment."""
        return self.name

    def space(self, features: int) -> str:
        """Where neighbours are sought, if there is a choice."""
        return ""

    def measure(self, data: MeasureData) -> Measure:
        """Import it here if it loads the compiler, which the window does not wait for."""
        raise NotImplementedError

    def check(self, facts: Facts) -> None:
        """Refuse data that it cannot run on."""

    @classmethod
    def menu(cls) -> list[tuple[str, str, dict[str, Any]]]:
        """Its entries in the window's list: a title, an explanation, and the fields that choosing it sets."""
        return [(cls.menu_title, cls.explanation, {})]

    def replacing(self, other: "Predictor") -> Self:
        """With the switches that all kinds share set as they are in `other`."""
        return self.but(**{field: getattr(other, field) for field in Predictor.__struct_fields__})

    def for_other_data(self) -> Self:
        """Without the settings that suit only the present data."""
        return self

    def why_not_universal(self, features: int) -> tuple[str, str]:
        """Why it is not universal, and why that is not proved. Both are empty if it is."""
        return "the paper's construction is the vote", ""

    @property
    def interleaves(self) -> bool:
        """Whether it folds several features on a line (Vovk, §3.3)."""
        return False

    def compares_all_pairs(self, features: int) -> bool:
        return False

    def longest_run(self, features: int) -> tuple[int, str]:
        """With what the predictor does that sets this limit."""
        return (
            (MAX_ROWS_ALL_PAIRS, "compares all pairs")
            if self.compares_all_pairs(features)
            else (MAX_ROWS, "")
        )

    def fit_sizes(self, known: int) -> list[int]:
        """The numbers of known labels, up to this one, at which it fits a model and empties its bag."""
        return []

    def for_new_objects(self, known: int) -> Self:
        """The one to meet objects that will never join the bag, once this many labels are known."""
        return self

    def alternatives(self) -> dict[str, "Predictor"]:
        """Those of its kind that a comparison offers, by name, with its other settings."""
        return {self.kind: self}

    def variants(self, facts: Facts) -> list["Predictor"]:
        """It with each K or score that a comparison tries unasked."""
        return [self]

    @property
    def family(self) -> "Predictor":
        """Equal for its variants, which are replayed together so that they can share work."""
        return self.with_k(1) if self.k_symbol else self

    def seconds_a_trial(self, features: int, known: int) -> float:
        """Within a factor of a few, and apart from fits and the search among all pairs."""
        return 6e-7

    def seconds_fitting(self, facts: Facts, known: int) -> float:
        """Of all the fits of a run, likewise."""
        return 0.0

    @classmethod
    def option_names(cls) -> tuple[str, ...]:
        return tuple(parameter.field for parameter in cls.parameters)

    def with_options(self, options: dict[str, Any]) -> "Predictor":
        """`options` has only some of `option_names`."""
        return self.but(**options)

    def options(self) -> dict[str, Any]:
        """The fewest that make it from a new one of its kind."""
        usual = asdict(type(self)())
        return {name: value for name in self.option_names() if (value := getattr(self, name)) != usual[name]}

    @property
    def k_schedule(self) -> Schedule | None:
        """How its K grows, if it can."""
        return None

    def k_at(self, bag_size: int) -> int | None:
        return asdict(self).get("k")

    def with_k(self, k: int | Schedule) -> Self:
        if isinstance(k, Schedule):
            raise Refusal(f"The k of the {self.name} cannot grow: give constants, or choose the vote.")
        return self.but(k=k)

    def largest_usual_k(self, features: int) -> int:
        """The most that a sweep tries unasked."""
        return 20


def require_no_python_object(predictor: Predictor, verb: str) -> None:
    if keyword := predictor.python_object:
        raise Refusal(
            f"This experiment holds your own {keyword}, a Python object, so it cannot be {verb}: keep the "
            "code that made it, or export its trials."
        )
