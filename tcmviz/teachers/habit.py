"""`Habit`, the base of every lag and laziness, and `RunFacts`, to which a habit is applied."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from msgspec.structs import astuple

from tcmviz.errors import Refusal
from tcmviz.support.arrays import Bools, Ints
from tcmviz.support.value import Value
from tcmviz.text.wording import listed, quoted


@dataclass(frozen=True, eq=False)
class RunFacts:
    """What a teacher can know of a run before it starts. A blind teacher uses only `count` and `seed`."""

    count: int
    seed: int = 0
    labels: Ints | None = None
    label_names: tuple[str, ...] = ()
    recorded_delays: Ints | None = None
    """The number of trials that each label waited in the user's log, or `NEVER`."""

    def has_label(self, name: str) -> Bools:
        """Mark the examples whose label has this name. A name that the data lacks is refused."""
        if name not in self.label_names:
            names = listed([quoted(each) for each in self.label_names])
            raise Refusal(f"The teacher singles out {quoted(name)}, which is no label: choose from {names}.")
        return np.asarray(self.labels == self.label_names.index(name))


class Habit(Value, frozen=True, tag_field="kind"):
    """The base of every lag and laziness. Its slider follows from the parameter that it declares."""

    menu_title: ClassVar[str]
    explanation: ClassVar[str] = ""
    """The tooltip of its control, if it has no slider to take one from."""
    option: ClassVar[str] = ""
    """The name of the option that chooses it and sets its only parameter, if one option does both."""

    @property
    def bias(self) -> str:
        """How this habit looks at the data, in words that follow "the teacher". A blind one has none."""
        return ""

    def options(self) -> dict[str, Any]:
        """Return the options that choose this habit and set its fields."""
        return {self.option: astuple(self)[0]} if self.option else {}
