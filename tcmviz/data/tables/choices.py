"""What the user may decide about how a table is read."""

import msgspec

from tcmviz.errors import Refusal

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ".gz", *WORKBOOK_SUFFIXES, ".npz")

WHITE_SPACE = " "
SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", WHITE_SPACE: "white space"}


class ImportChoices(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """`None` leaves a choice to be guessed."""

    label: str | None = None
    """A column's name, or its number from 1."""
    features: tuple[str, ...] | None = None
    header: bool | None = None
    separator: str | None = None
    """One character. A space stands for any run of white space."""
    decimal: str | None = None
    sheet: str | None = None
    keep_case: bool = False
    """Whether words that differ only in case are one label."""
    images: bool | None = None
    """Whether each row is a square picture."""

    def __post_init__(self) -> None:
        separator = self.separator
        if separator is not None and (len(separator) != 1 or separator.isalnum() or separator in '"\r\n\0'):
            raise Refusal(f"The separator cannot be {separator!r}: give one character, such as ',' or ';'.")
        if self.decimal not in (None, ".", ","):
            raise Refusal(f"The decimal mark cannot be {self.decimal!r}: give '.' or ','.")
        if self.label is not None and not self.label.strip():
            raise Refusal("The label column is blank: give its name, or its number from 1.")
        if self.features is not None and not self.features:
            raise Refusal("No feature is chosen: name at least one column.")
