"""A table whose cells are read and typed, before any column is given a role."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tcmviz.data.tables.columns import Column, Place
from tcmviz.data.tables.preview import Preview
from tcmviz.errors import Refusal
from tcmviz.text.wording import listed, quoted

PREVIEW_ROWS, _SAMPLE_ROWS, _SAMPLE_CELLS = 20, 300, 30_000


@dataclass(frozen=True)
class ParsedTable:
    columns: list[Column]
    preview: Preview
    """All that is known so far: the layout, the first rows, a label that the file declares, and notes."""
    place: Place = lambda row: f"row {row + 1}"
    doubt: str = ""
    """A question that the user must settle before the numbers can be trusted."""
    stacked_images: bool = False
    """Whether the source stores each row as a square array."""
    may_be_outputs: bool = False
    """Whether the source does not say that its matrix holds features."""

    def noting(self, *notes: str, **facts: Any) -> "ParsedTable":
        return replace(self, preview=replace(self.preview, notes=(*self.preview.notes, *notes), **facts))

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def column(self, wanted: str) -> Column:
        """By name, else by name in any case, else by number from 1, as in 3 or "column 3"."""
        if wanted in self.by_name:
            return self.by_name[wanted]
        key = wanted.strip().casefold()
        found = [column for column in self.columns if column.name.casefold() == key]
        found = found or [c for n, c in enumerate(self.columns, 1) if key in (str(n), f"column {n}")]
        if not found:
            names = listed([quoted(column.name) for column in self.columns])
            numbers = f"a number from 1 to {len(self.columns):,}"
            raise Refusal(f"There is no column {quoted(wanted)}: give {numbers} or one of {names}.")
        return found[0]


def sample_size(columns: int) -> int:
    return min(max(_SAMPLE_CELLS // columns, 10), _SAMPLE_ROWS)


def unique_names(header: Iterable[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, given in enumerate(header, 1):
        name = given or f"column {number}"
        while name in names:
            name += f" ({number})"
        names[name] = None
    return list(names)
