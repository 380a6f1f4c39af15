"""What was understood of a table, for a dialog or a terminal."""

from dataclasses import dataclass
from typing import Literal

from tcmviz.data.tables.choices import SEPARATOR_NAMES
from tcmviz.errors import Refusal
from tcmviz.text.wording import counted, listed, printable, quoted

Kind = Literal["number", "text", "date", "empty"]
Role = Literal["label", "feature", "left out"]


@dataclass(frozen=True)
class ColumnPreview:
    name: str
    """Unique in its table, and accepted by `ImportChoices`. With no header it is "column 3"."""
    kind: Kind
    role: Role
    reason: str = ""
    """Why it is left out, such as "identifiers"."""
    missing: int = 0


@dataclass(frozen=True)
class Preview:
    row_count: int
    """Data rows, with or without a label."""
    columns: tuple[ColumnPreview, ...]
    first_rows: tuple[tuple[str, ...], ...] = ()
    header: bool = False
    separator: str | None = None
    """Only for text files."""
    decimal: str = "."
    encoding: str | None = None
    format: str = ""
    """Of a file that declares its own layout."""
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    label: str | None = None
    label_candidates: tuple[str, ...] = ()
    """Columns that could be the label, likeliest first."""
    label_counts: tuple[tuple[str, int], ...] = ()
    categorical: tuple[str, ...] = ()
    """Columns that are read as categories on request."""
    model_outputs: tuple[str, ...] = ()
    """Columns that are used as a model's probabilities. They have the role of features."""
    offered_outputs: tuple[str, ...] = ()
    """Columns that could be."""
    feature_count: int = 0
    """After one-hot encoding."""
    image_side: int | None = None
    notes: tuple[str, ...] = ()
    """One sentence for each thing that was skipped, filled in, merged or read in a particular way."""

    def lines(self) -> list[str]:
        """The whole report in plain text."""
        lines = [self._layout()]
        if self.label_counts:
            counts = [f"{printable(name, 30)} ({count:,})" for name, count in self.label_counts]
            lines.append(f"Label {quoted(self.label or '')}: {listed(counts, 12)}.")
        if self.model_outputs:
            lines.append(f"Model outputs: {listed([*map(quoted, self.model_outputs)])}.")
        if self.feature_count:
            lines.append(self._features())
        return [*lines, *self.left_out_lines(), *self.notes]

    def left_out_lines(self) -> list[str]:
        left_out: dict[str, list[str]] = {}
        for column in self.columns:
            if column.role == "left out":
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
        texts = [quoted(c.name) for c in self.columns if c.role == "feature" and c.kind == "text"]
        return f"{line}; text is one-hot encoded in {listed(texts)}." if texts else f"{line}."


class NeedsChoice(Refusal):
    """The cells were read, but make no dataset with these choices. The preview helps to choose again."""

    def __init__(self, message: str, preview: Preview) -> None:
        super().__init__(message)
        self.preview = preview
