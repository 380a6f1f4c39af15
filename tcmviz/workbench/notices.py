"""What the window has to tell the user."""

import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from tcmviz.errors import OUT_OF_MEMORY, Refusal, is_out_of_memory


@dataclass(frozen=True)
class Remedy:
    """A button beside a notice."""

    text: str
    apply: Callable[[], object]


@dataclass(frozen=True, eq=False)
class Notice:
    text: str
    details: str = ""
    """A traceback, when the cause is a fault of the program and not of its input."""
    cause: Exception | None = None
    remedy: Remedy | None = None

    @classmethod
    def of(cls, cause: Exception, remedy: Remedy | None = None) -> Self:
        if isinstance(cause, Refusal):
            return cls(str(cause), "", cause, remedy)
        if is_out_of_memory(cause):
            return cls(OUT_OF_MEMORY, "", cause, remedy)
        text = f"Something went wrong in tcmviz ({type(cause).__name__}). You can carry on."
        return cls(text, "".join(traceback.format_exception(cause)), cause, remedy)
