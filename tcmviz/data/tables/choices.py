"""What the user may decide about how a table is read, and the preview of what was understood.

This module is imported when the program starts, so it must not import the rest of the reader.
"""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from tcmviz.errors import Refusal
from tcmviz.text.wording import counted, listed, printable, quoted

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".tab", ".txt", ".data", ".dat", ".arff", ".libsvm", ".svm", ".svmlight", ".jsonl"),
    *(".ndjson", ".parquet", ".npy", ".npz", *WORKBOOK_SUFFIXES, ".gz", ".bz2", ".xz", ".zip"),
)
# What spreadsheets save. With more to guess from, a lone accented letter passes for Hebrew or Chinese.
ENCODINGS = {
    **{"utf-8": "Unicode", "utf-16": "Unicode", "cp1252": "Western", "cp1250": "Central European"},
    **{"cp1251": "Cyrillic", "cp1253": "Greek", "cp1254": "Turkish", "cp1256": "Arabic"},
    **{"cp932": "Japanese", "cp949": "Korean", "gb18030": "Chinese"},
}

WHITE_SPACE = " "
SEPARATOR_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", WHITE_SPACE: "white space"}

Kind = Literal["number", "text", "date", "list", "empty"]
Role = Literal[
    "label", "feature", "output", "prediction", "identifier", "subject", "time", "label time", "left out"
]


class OtherModel(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Where to find a further model's outputs for the same rows. An array from Python has only a name."""

    name: str = ""
    columns: str = ""
    """A column, a pattern, or several of those joined by +."""
    file: str = ""
    """A relative path starts from the table's folder."""
    sha256: str = ""
    """The digest of the file, once it has been read."""

    @classmethod
    def parse(cls, text: str, folder: Path) -> "OtherModel":
        """Read COLUMNS or FILE, with NAME= before it or not. A relative path starts from `folder`."""

        def path_of(name: str) -> str:
            return os.path.normpath(folder.absolute() / os.path.expanduser(name))  # noqa: PTH111

        is_file = os.path.isfile  # Unlike `Path.is_file`, it takes a text too long to be a path.
        name, where = text.split("=", 1) if "=" in text and not is_file(path_of(text)) else ("", text)
        if not where.strip():
            raise Refusal(
                f'The model {quoted(text)} has no outputs: give a file, or a pattern such as "b_*".'
            )
        if is_file(path_of(where)) or where.lower().endswith(TABLE_SUFFIXES):
            return cls(name.strip(), file=path_of(where))
        return cls(name.strip(), columns=where)

    def written(self, folder: Path) -> str:
        """Write it as `parse` reads it. `folder` is the table's."""
        return f"{self.name}={self.columns or os.path.normpath(folder / self.file)}"


class ImportChoices(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The user's choices. `None` leaves one to be guessed. A column is given by name, or by number from 1."""

    label: str | None = None
    features: tuple[str, ...] | None = None
    """Columns, or patterns such as x*."""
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
    """Columns, or patterns, of a trained model's outputs. An empty tuple says that there are none."""
    logits: bool | None = None
    """Whether the outputs need a softmax."""
    versus: tuple[OtherModel, ...] | None = None
    """Further models to compare with the one in `model_outputs`."""
    model_name: str | None = None
    """What that first model is called among the others."""
    prediction: str | None = None
    """The column of the label that the model itself predicted."""
    label_file: str | None = None
    """A second file that holds the labels. A relative path starts from the table's folder."""
    unlabelled: tuple[str, ...] | None = None
    """Values of the label column, such as -1, that mean no label yet."""
    identifier: str | None = None
    """The column that names each row, by which the label file is joined."""
    subject: str | bool | None = None
    """The column of whose values one random row each is used. False uses every row."""
    time: str | bool | None = None
    """The column that says when each row came, and so orders the run. False says that there is none."""
    label_time: str | None = None
    """The column that says when each label came."""
    day_first: bool | None = None
    """Whether 01/02/2024 is in February."""
    earlier_rules: bool = False
    """Whether to read the table as releases up to 0.2.0 did, so that what they saved keeps its results."""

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
        if self.subject is True or self.time is True:
            raise Refusal("The subject or the time cannot be True: give a column, or False for none.")
        try:
            "a".encode("utf-8" if self.encoding is None else self.encoding)
        except (LookupError, ValueError):
            raise Refusal(f"No encoding is named {self.encoding!r}: give one such as cp1252.") from None


def is_json_records(start: bytes) -> bool:
    """Return whether a text begins as a JSON list of objects, or with an object on each of two lines."""
    return re.match(rb'\s*\[\s*\{|\s*\{ *".*\}[ \t\r]*\n\s*\{', start) is not None


@dataclass(frozen=True)
class ColumnPreview:
    name: str
    """Unique in its table, and accepted by `ImportChoices`. With no header it is "column 3"."""
    kind: Kind
    role: Role
    reason: str = ""
    """Why it is not among the features or the outputs, such as "identifiers"."""
    missing: int = 0


@dataclass(frozen=True)
class Preview:
    """What was understood of a table, for the import dialog or the terminal."""

    row_count: int
    """The number of data rows, with or without a label."""
    columns: tuple[ColumnPreview, ...]
    first_rows: tuple[tuple[str, ...], ...] = ()
    header: bool = False
    separator: str | None = None
    """Only for text files."""
    decimal: str = "."
    encoding: str | None = None
    format: str = ""
    """The name of the format, if the file declares its own layout."""
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    label: str | None = None
    label_file: str | None = None
    """The path of the file from which the labels were joined."""
    label_candidates: tuple[str, ...] = ()
    """Columns that could be the label, likeliest first."""
    label_values: tuple[str, ...] = ()
    """The label column's values, before any is taken to mean no label yet."""
    label_counts: tuple[tuple[str, int], ...] = ()
    categorical: tuple[str, ...] = ()
    """Columns that are read as categories on request."""
    offered_outputs: tuple[str, ...] = ()
    """Columns that look like a model's outputs, but are not used as such."""
    logits: bool = False
    """Whether the outputs were put through a softmax."""
    unclear_dates: bool = False
    """Whether a column of times could have the day or the month first."""
    feature_count: int = 0
    """The number of features after one-hot encoding, which is 0 for a model's outputs."""
    image_side: int | None = None
    notes: tuple[str, ...] = ()
    """One sentence for each thing that was skipped, filled in, merged or read in a particular way."""

    def named(self, role: Role) -> tuple[str, ...]:
        """Return the names of the columns that have this role."""
        return tuple(column.name for column in self.columns if column.role == role)

    def lines(self) -> list[str]:
        """Return the whole report in plain text."""
        lines = [self._layout()]
        if self.label_counts:
            counts = [f"{printable(name, 30)} ({count:,})" for name, count in self.label_counts]
            lines.append(f"Label {quoted(self.label or '')}: {listed(counts, 12)}.")
        if outputs := self.named("output"):
            lines.append(f"Model outputs: {listed([*map(quoted, outputs)])}.")
        if self.feature_count:
            lines.append(self._features())
        for time, label_time in zip(self.named("time"), self.named("label time"), strict=False):
            lines.append(f"Rows came at {quoted(time)}, and labels at {quoted(label_time)}.")
        return [*lines, *self.left_out_lines(), *self.notes]

    def left_out_lines(self) -> list[str]:
        left_out: dict[str, list[str]] = {}
        replayed = ("time", "label time") if self.named("label time") else ()
        for column in self.columns:
            if column.reason and column.role not in replayed:
                left_out.setdefault(column.reason, []).append(quoted(column.name))
        return [f"Left out ({reason}): {listed(names, 30)}." for reason, names in left_out.items()]

    def _layout(self) -> str:
        parts = [f"{counted(self.row_count, 'row')} and {counted(len(self.columns), 'column')}"]
        if self.format or self.sheet:
            parts.append(f"in sheet {quoted(self.sheet)}" if self.sheet else f"in {self.format} format")
        if self.separator is not None:
            parts.append(f"separated by {SEPARATOR_NAMES.get(self.separator, repr(self.separator))}")
        if self.decimal == ",":
            parts.append("with decimal commas")
        if self.separator is not None or self.sheet is not None:
            parts.append("with a header" if self.header else "with no header")
        return ", ".join(parts) + "."

    def _features(self) -> str:
        line = counted(self.feature_count, "feature")
        if self.image_side:
            line += f", shown as {self.image_side}×{self.image_side} images"
        texts = [quoted(c.name) for c in self.columns if c.role == "feature" and c.kind in ("text", "list")]
        return f"{line}; text is one-hot encoded in {listed(texts)}." if texts else f"{line}."


class NeedsChoice(Refusal):
    """The cells were read, but these choices make no dataset. The preview helps the user to choose again."""

    def __init__(self, message: str, preview: Preview) -> None:
        super().__init__(message)
        self.preview = preview
