"""Opens a file of any supported kind as a dataset."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from tcmviz.data.dataset import Dataset
from tcmviz.data.tables import formats
from tcmviz.data.tables.assembly import assemble
from tcmviz.data.tables.choices import ImportChoices, is_json_lines
from tcmviz.data.tables.delimited import text_table
from tcmviz.data.tables.files import encoding_note, file_bytes, unpacked, utf8_text
from tcmviz.data.tables.lines import Lines
from tcmviz.data.tables.preview import Preview
from tcmviz.data.tables.table import ParsedTable
from tcmviz.data.tables.workbooks import workbook_table
from tcmviz.errors import Refusal
from tcmviz.support.progress import Progress

_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_LAYOUT = ("sheet", "separator", "header", "decimal", "encoding")


@dataclass(frozen=True)
class TableReading:
    dataset: Dataset
    sha256: str
    """Of the file as it is on disk."""
    choices: ImportChoices
    """With every guess made explicit."""
    preview: Preview


class TableFile:
    """Keeps the cells that it parsed last, so that another label or other features need no second parse."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._parsed: dict[tuple[object, ...], ParsedTable] = {}

    def forget(self) -> None:
        self._parsed = {}

    def parse(self, choices: ImportChoices, progress: Progress) -> tuple[ParsedTable, str]:
        """The typed columns, and the file's SHA-256."""
        progress.report("Reading the file", 0)
        data = file_bytes(self.path)
        sha256 = hashlib.sha256(data).hexdigest()
        key = (sha256, *(getattr(choices, name) for name in _LAYOUT))
        if (table := self._parsed.get(key)) is None:
            self.forget()
            data, members = unpacked(data)
            if any(member.endswith(".npy") for member in members):
                table = formats.npz_table(data)
            elif members or data.startswith(_XLS_SIGNATURE):
                table = workbook_table(data, choices, progress)
            elif data.startswith(b"PAR1\x15"):
                table = formats.records_table(data, "Parquet", progress)
            else:
                data, encoding = utf8_text(data, choices.encoding)
                notes = [encoding_note(data, encoding)] if encoding != "utf-8" else []
                lines, data = Lines(data), b""  # So that releasing the lines frees the text.
                table = _text_table(lines, choices, progress).noting(*notes, encoding=encoding)
            self._parsed = {key: table, (sha256, *_layout_of(table).values()): table}
        return table, sha256

    def read(self, choices: ImportChoices, progress: Progress) -> TableReading:
        """Raises `NeedsChoice` if other choices could help, and a plain `Refusal` if it is unreadable."""
        try:
            table, sha256 = self.parse(choices, progress)
            progress.report("Building the examples", 0.8)
            dataset, preview = assemble(table, choices, progress)
        except MemoryError:
            raise Refusal("The table does not fit in memory: save a sample of its rows.") from None
        features = tuple(column.name for column in preview.columns if column.role == "feature")
        roles = {"label": preview.label, "categorical": preview.categorical or None}
        outputs = preview.model_outputs or None
        roles |= {"model_outputs": outputs, "features": None if outputs else features}
        explicit = replace(choices, **_layout_of(table), **roles, images=dataset.image_side is not None)
        return TableReading(dataset, sha256, explicit, preview)


def _layout_of(table: ParsedTable) -> dict[str, object]:
    layout = {name: getattr(table.preview, name) for name in _LAYOUT}
    return layout | {"decimal": None} if table.doubt else layout


def _text_table(lines: Lines, choices: ImportChoices, progress: Progress) -> ParsedTable:
    """Goes by the content, as names such as zip.train or export.xls say little about it."""
    if is_json_lines(lines.text):
        return formats.records_table(lines.text, "JSON Lines", progress)
    declared = (read(lines.text) for read in (formats.arff_table, formats.orange_table, formats.libsvm_table))
    return next(filter(None, declared), None) or text_table(lines, choices, progress)
