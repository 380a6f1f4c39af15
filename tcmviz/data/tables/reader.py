"""Opens a file of any supported kind as a dataset."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import msgspec

from tcmviz.data.dataset import Dataset
from tcmviz.data.tables.arrays import npz_table
from tcmviz.data.tables.assembly import assemble
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.data.tables.files import archive_members, file_bytes, gunzipped, utf8_text
from tcmviz.data.tables.lines import long_cells_allowed
from tcmviz.data.tables.preview import Preview
from tcmviz.data.tables.table import ParsedTable
from tcmviz.errors import Refusal
from tcmviz.support.progress import Progress

_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"

_latest: dict[tuple[object, ...], ParsedTable] = {}
"""The last table read, so that choosing another label or other features does not parse it again."""


@dataclass(frozen=True)
class TableReading:
    dataset: Dataset
    sha256: str
    """Of the file as it is on disk."""
    choices: ImportChoices
    """With every guess made explicit."""
    preview: Preview


def read_table(path: Path, choices: ImportChoices, progress: Progress) -> TableReading:
    """Raises `NeedsChoice` if other choices could help, and a plain `Refusal` if the file is unreadable."""
    progress.report("Reading the file", 0)
    try:
        data = file_bytes(path)
        sha256 = hashlib.sha256(data).hexdigest()
        table = _latest.get(_cache_key(sha256, choices))
        if table is None:
            forget_latest_table()
            with long_cells_allowed():
                table = _parse(data, choices, progress)
            for equivalent in (choices, _with_layout(choices, table)):
                _latest[_cache_key(sha256, equivalent)] = table
        progress.report("Building the examples", 0.8)
        images = table.stacked_images or None if choices.images is None else choices.images
        choices = msgspec.structs.replace(choices, label=choices.label or table.preview.label, images=images)
        dataset, preview = assemble(table, choices, progress)
    except MemoryError:
        raise Refusal(
            "The table does not fit in this computer's memory: save a sample of its rows."
        ) from None
    explicit = msgspec.structs.replace(
        _with_layout(choices, table),
        label=preview.label,
        features=tuple(column.name for column in preview.columns if column.role == "feature"),
        images=dataset.image_side is not None,
    )
    return TableReading(dataset, sha256, explicit, preview)


def forget_latest_table() -> None:
    """Frees the cells that are kept for a change of label or features."""
    _latest.clear()


def _cache_key(sha256: str, choices: ImportChoices) -> tuple[object, ...]:
    return sha256, choices.sheet, choices.separator, choices.header, choices.decimal


def _with_layout(choices: ImportChoices, table: ParsedTable) -> ImportChoices:
    found = table.preview
    decimal = None if table.doubt else found.decimal
    return msgspec.structs.replace(
        choices, sheet=found.sheet, separator=found.separator, header=found.header, decimal=decimal
    )


def _parse(data: bytes, choices: ImportChoices, progress: Progress) -> ParsedTable:
    """Goes by the content, as names such as zip.train or export.xls say little about it."""
    # These import duckdb, which arrays do not need.
    from tcmviz.data.tables.delimited import text_table
    from tcmviz.data.tables.workbooks import workbook_table

    data = gunzipped(data)
    if not data:
        raise Refusal("The file is empty: choose one that holds a table.")
    members = archive_members(data)
    if any(member.endswith(".npy") for member in members):
        return npz_table(data, progress)
    if members and not {"[Content_Types].xml", "content.xml"} & set(members):
        raise Refusal("The file is a zip archive: unpack it, and open the table inside.")
    if members or data.startswith(_XLS_SIGNATURE):
        return workbook_table(data, choices, progress)
    progress.check()
    return text_table(utf8_text(data), choices, progress)
