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
        return cls(text, _where_raised(cause), cause, remedy)


def _where_raised(fault: BaseException) -> str:
    """Return a traceback without the messages, which often quote a cell of the user's table."""
    earlier = fault.__cause__ or (None if fault.__suppress_context__ else fault.__context__)
    frames = "".join(traceback.format_tb(fault.__traceback__))
    own = f"Traceback (most recent call last):\n{frames}{type(fault).__name__}\n"
    return f"{_where_raised(earlier)}\nThat led to:\n\n{own}" if earlier else own
