"""The base of the small frozen values that make up an experiment."""

from typing import Self

from msgspec import Struct
from msgspec.structs import asdict


class Value(Struct, frozen=True, forbid_unknown_fields=True):
    def but(self, **changes: object) -> Self:
        """A copy with some fields changed, checked like a new one."""
        return type(self)(**{**asdict(self), **changes})
