"""A table whose cells are read and typed, before any column is given a role."""

from dataclasses import dataclass

from tcmviz.data.tables.columns import Column, Place
from tcmviz.data.tables.preview import Preview, listed, quoted
from tcmviz.errors import Refusal

PREVIEW_ROWS = 20


@dataclass(frozen=True)
class ParsedTable:
    columns: list[Column]
    preview: Preview
    """All that is known so far: the layout, the first rows and notes on what was skipped."""
    place: Place
    doubt: str = ""
    """A question that the user must settle before the numbers can be trusted."""
    stacked_images: bool = False
    """Whether the source stores each row as a square array."""

    def column(self, wanted: str) -> Column:
        """By name, else by name in any case, else by number from 1."""
        key = wanted.strip().casefold()
        found = [column for column in self.columns if column.name == wanted]
        found = found or [column for column in self.columns if column.name.casefold() == key]
        found = found or [column for number, column in enumerate(self.columns, 1) if str(number) == key]
        if not found:
            names = listed([quoted(column.name) for column in self.columns])
            raise Refusal(
                f"There is no column {quoted(wanted)}: give a number from 1 to {len(self.columns):,} "
                f"or one of {names}."
            )
        return found[0]
