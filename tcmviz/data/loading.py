"""Load the rows of a finite source, and remember the last few that were loaded."""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tcmviz.data.dataset import Dataset
from tcmviz.data.sources import Arrays, Finite, PlacedPoints, PublicData, Table
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.errors import Refusal
from tcmviz.support.cache import Cache
from tcmviz.support.progress import Progress

if TYPE_CHECKING:
    from tcmviz.data.tables.reader import TableFile, TableReading


def _bytes_of(dataset: Dataset) -> int:
    own = dataset.objects.nbytes + sum(each.values.nbytes for each in dataset.own_columns)
    return own + sum(map(_bytes_of, dataset.other_models))


_loaded: Cache[Finite, Dataset] = Cache(300 * 2**20, _bytes_of)


class TableMoved(Refusal):
    """A table is not where an experiment left it, or no longer has the same contents."""

    def __init__(self, table: Table, changed: bool) -> None:
        self.table, self.changed = table, changed
        self.what_happened = "has changed since the experiment was made" if changed else "cannot be found"
        mend = "put it back, or locate it with --data"
        if changed:
            mend = "name the original with --data, or this one to use it as it is now"
        super().__init__(f"The table {table.path} {self.what_happened}: {mend}.")

    def __reduce__(self) -> tuple[type, tuple[Table, bool]]:
        return type(self), (self.table, self.changed)


def open_table(
    file: "Path | TableFile", choices: ImportChoices, progress: Progress
) -> tuple[Table, "TableReading"]:
    """Read a file, and make the source that stands for exactly what was read."""
    from tcmviz.data.tables.reader import TableFile

    file = TableFile(file) if isinstance(file, Path) else file
    reading = file.read(choices, progress)
    facts = Arrays(reading.dataset).facts
    contents = (len(reading.dataset.rows), facts.features, facts.images, facts.labels, facts.repeats)
    table = Table(
        str(file.path.resolve()),
        reading.sha256,
        reading.choices,
        *contents,
        facts.time_name,
        reading.label_sha256,
    )
    _loaded.put(table, reading.dataset)
    return table, reading


def load(source: Finite, progress: Progress) -> Dataset:
    """Return a source's rows. If it has several models, the objects are the outputs of the one in use."""
    if isinstance(source, Table | Arrays) and source.model:
        return load(replace(source, model=""), progress).models[source.model]
    if isinstance(source, Arrays | PlacedPoints):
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
    if found.label_sha256 != table.label_sha256:
        raise Refusal(
            f"The label file {table.label_path} has changed since the experiment was made: put the original "
            "back, or name it with --label-file to use it as it is now."
        )
    if (found.rows, found.features) != (table.rows, table.features):
        raise Refusal(f"{table.path} does not have the rows and features on record: open the table afresh.")
    return reading.dataset


def digest_of(path: Path) -> str | None:
    """Return the SHA-256 of an ordinary file, or None if there is none to read."""
    import hashlib

    try:
        if not path.is_file():
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def require_unchanged(table: Table) -> None:
    if (digest := digest_of(Path(table.path))) != table.sha256:
        raise TableMoved(table, changed=digest is not None)
