"""What the user may decide about how a table is read."""

import re

import msgspec

from tcmviz.errors import Refusal

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ".arff", ".libsvm", ".svm", ".svmlight", ".jsonl"),
    *(".ndjson", ".parquet", ".npz", *WORKBOOK_SUFFIXES, ".gz", ".bz2", ".xz", ".zip"),
)
# What spreadsheets save. With more to guess from, a lone accented letter passes for Hebrew or Chinese.
ENCODINGS = {
    **{"utf-8": "Unicode", "utf-16": "Unicode", "cp1252": "Western", "cp1250": "Central European"},
    **{"cp1251": "Cyrillic", "cp1253": "Greek", "cp1254": "Turkish", "cp1256": "Arabic"},
    **{"cp932": "Japanese", "cp949": "Korean", "gb18030": "Chinese"},
}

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
    """Whether words that differ only in case are kept apart."""
    images: bool | None = None
    """Whether each row is a square picture."""
    encoding: str | None = None
    categorical: tuple[str, ...] | None = None
    """Columns that hold categories, however their cells are written."""
    model_outputs: tuple[str, ...] | None = None
    """Columns of a trained model's probabilities, in the order of the labels. They replace the features."""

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
        if self.model_outputs and (self.features or self.images):
            raise Refusal("Model outputs take the place of features: leave out --features and --images.")
        try:
            "a".encode("utf-8" if self.encoding is None else self.encoding)
        except (LookupError, ValueError):
            raise Refusal(f"No encoding is named {self.encoding!r}: give one such as cp1252.") from None


def is_json_lines(start: bytes) -> bool:
    """Whether the text begins with an object on one line, and another on the next."""
    return re.match(rb'\s*\{ *".*\}[ \t\r]*\n\s*\{', start) is not None
