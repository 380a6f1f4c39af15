"""Turning a finite source into its rows, and remembering the last few."""

from pathlib import Path
from typing import TYPE_CHECKING

from tcmviz.cache import Cache
from tcmviz.data.dataset import Dataset
from tcmviz.data.sources import Arrays, Finite, PublicData, Table
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.errors import Refusal
from tcmviz.progress import Progress

if TYPE_CHECKING:
    from tcmviz.data.tables.reader import Reading

_loaded: Cache[Finite, Dataset] = Cache(300 * 2**20, lambda dataset: dataset.objects.nbytes)


class TableMoved(Refusal):
    """A table is not where an experiment left it, or no longer has the same contents."""

    def __init__(self, table: Table, what_happened: str) -> None:
        super().__init__(f"The table {table.path} {what_happened}: put it back, or locate it with --data.")
        self.table, self.what_happened = table, what_happened

    def __reduce__(self) -> tuple[type, tuple[Table, str]]:
        return type(self), (self.table, self.what_happened)


def open_table(path: Path, choices: ImportChoices, progress: Progress) -> tuple[Table, "Reading"]:
    """Read a file, and make the source that stands for exactly what was read."""
    from tcmviz.data.tables.reader import read_table

    reading = read_table(path, choices, progress)
    rows, features = reading.dataset.objects.shape
    images = reading.dataset.image_side is not None
    table = Table(str(path.resolve()), reading.sha256, reading.choices, rows, features, images)
    _loaded.put(table, reading.dataset)
    return table, reading


def load(source: Finite, progress: Progress) -> Dataset:
    if isinstance(source, Arrays):
        return source.dataset
    return _loaded.get_or_make(source, lambda: _read(source, progress))


def _read(source: PublicData | Table, progress: Progress) -> Dataset:
    progress.report(f"Loading {source.facts.title}")
    if isinstance(source, Table):
        return _read_again(source, progress)
    if source.name == "usps":
        from tcmviz.data import usps

        return usps.load(progress)
    from tcmviz.data import bundled

    return bundled.load(source.name)


def _read_again(table: Table, progress: Progress) -> Dataset:
    require_unchanged(table)
    found, reading = open_table(Path(table.path), table.choices, progress)
    if (found.rows, found.features) != (table.rows, table.features):
        raise Refusal(f"{table.path} does not have the rows and features on record: open the table afresh.")
    return reading.dataset


def require_unchanged(table: Table) -> None:
    import hashlib

    try:
        with Path(table.path).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except (OSError, ValueError):
        raise TableMoved(table, "cannot be found") from None
    if digest != table.sha256:
        raise TableMoved(table, "has changed since the experiment was made")
