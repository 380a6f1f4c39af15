"""The small frozen values that make up an experiment, and the parameters that they declare.

A field that is annotated with a `Parameter` is declared once and for all. Its range check, command-line
option, Python keyword, lesson key and control in the window all follow from that annotation:

    width: Annotated[float, Parameter("Width", "How wide each stripe is.", low=0.1, high=2)] = 0.5
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Any, Literal, Self, get_args, get_origin, get_type_hints

from msgspec import Struct
from msgspec.structs import asdict

from tcmviz.support.limits import require_between, require_choice, require_whole


@dataclass(frozen=True)
class Parameter:
    """The range, the words and the control of one setting."""

    title: str
    """The name of its control. A parameter with no title has no control of its own."""
    explanation: str
    """Its tooltip, and the help of its option."""
    low: float = 0
    """The smallest value of a number. `high` is the largest."""
    high: float = 0
    stops: Sequence[float] = ()
    """The values at which its slider can rest. By default they are spread over its whole range."""
    choices: tuple[tuple[str, object, str], ...] = ()
    """The text, value and tooltip of each entry, if its control is a list in place of a slider."""
    unit: str = ""
    """The unit shown beside its number. If it is "%", the control shows and takes hundredths."""
    metavar: str | None = None
    """What stands for its value in the help of a command."""
    type: Any = None
    """What its option takes. By default that is the type of its field."""

    @property
    def slider_stops(self) -> Sequence[float]:
        if self.stops or self.low == self.high:
            return self.stops
        if self.type is int:
            return round_stops(int(self.low), int(self.high))
        return even_stops(self.low, self.high, (self.high - self.low) / 100)

    def check(self, name: str, value: Any) -> None:
        if get_origin(self.type) is Literal:
            require_choice(name, value, self.type)
        elif self.type is int:
            require_whole(name, value, int(self.low), int(self.high))
        elif self.type is float:
            require_between(name, value, self.low, self.high)


def round_stops(low: int, high: int) -> list[int]:
    """Return round whole numbers that are evenly spread on a logarithmic scale, with both ends."""
    steps = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8)
    candidates = {int(step * 10**power) for power in range(8) for step in steps} | {9}
    return sorted({low, high} | {each for each in candidates if low < each < high})


def even_stops(low: float, high: float, step: float) -> list[float]:
    return [round(low + index * step, 6) for index in range(round((high - low) / step) + 1)]


@cache
def declared_by(kind: type) -> dict[str, Parameter]:
    """Return the parameters that a class declares, by the names of their fields."""
    hints = get_type_hints(kind, include_extras=True).items()
    annotated = {name: get_args(hint) for name, hint in hints if get_origin(hint) is Annotated}
    return {name: replace(each, type=each.type or own) for name, (own, each) in annotated.items()}


class Value(Struct, frozen=True, forbid_unknown_fields=True):
    """A frozen struct whose declared parameters are checked when it is made."""

    def __post_init__(self) -> None:
        for name, parameter in declared_by(type(self)).items():
            parameter.check(f"“{parameter.title.rstrip(' =') or name}”", getattr(self, name))

    def but(self, **changes: object) -> Self:
        """Return a copy with some fields changed, which is checked like a new value."""
        return type(self)(**{**asdict(self), **changes})
