"""Read the cells of a file with duckdb, and hand them out as typed columns.

Queries are built from column positions alone. No text of the user's becomes SQL.
"""

import errno
import mmap
import os
import tempfile
import weakref
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from functools import partial
from typing import IO, Any

import duckdb
import fsspec
import numpy as np

from tcmviz.data.tables.columns import (
    COUNTED,
    MANY,
    Column,
    Place,
    Texts,
    mixed_column,
    text_column,
    text_kind,
    unique_names,
)
from tcmviz.data.tables.spelling import MISSING_NUMBER, MISSING_TEXT, is_missing, looks_numeric
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress

# duckdb needs much memory for each column, however short, so it holds only this many at a time.
BAND = 512
_BATCH_CELLS = 1_000_000
# A sample in which this share of the cells differ is of identifiers or free text.
_ALL_DIFFERENT = 0.98
# Left alone, duckdb would read the code 2024_01 as 202401.
_IS_CODE = "typeof(cell) = 'VARCHAR' AND contains(cell::VARCHAR, '_')"
_NUMBER = {".": "cell", ",": "if('.' IN cell, NULL, replace(cell, ',', '.'))"}
# The first character rules out most rows, far faster than trimming does.
_IS_MISSING = "CASE WHEN ascii(concat({0})) IN $2 THEN lower(trim(concat({0}))) IN $1 END"
_FIRST_LETTERS = [0, *{ord(letter) for text in MISSING_TEXT for letter in f" {text[:1]}{text[:1].upper()}"}]


class PrivateCopies(fsspec.AbstractFileSystem):  # type: ignore[misc]
    """Temporary files that have no name on disk, which duckdb reads as copy://0, copy://1 and so on.

    The operating system frees them however the process ends, so even a kill leaves no table behind.
    """

    protocol, cachable = "copy", False

    def __init__(self) -> None:
        super().__init__()
        self.files: list[IO[bytes]] = []
        self.closing = ExitStack()

    def add(self) -> IO[bytes]:
        self.files.append(self.closing.enter_context(tempfile.TemporaryFile()))  # noqa: SIM115
        return self.files[-1]

    def _descriptor(self, path: str) -> int:
        (file := self.files[int(self._strip_protocol(path))]).flush()
        return file.fileno()

    def _open(self, path: str, *_: object, **__: object) -> mmap.mmap:
        # Each map has a position of its own, which duckdb's threads need.
        return mmap.mmap(self._descriptor(path), 0, access=mmap.ACCESS_READ)

    def info(self, path: str, **_: object) -> dict[str, object]:
        # The file's position would not do for its size, since on Windows a map rewinds the file.
        return {"name": path, "type": "file", "size": os.fstat(self._descriptor(path)).st_size}

    def modified(self, path: str) -> datetime:
        return datetime.now(UTC)


@contextmanager
def naming_a_full_folder() -> Iterator[None]:
    """Turn a lack of room for the private copies into a refusal that says where, and what to do."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise Refusal(
            f"The temporary folder {tempfile.gettempdir()} has no room for a working copy of the table: "
            "free some space there, or name another folder in the environment variable TMPDIR."
        ) from None


class CellGrid:
    """One table in a duckdb database of its own.

    `source` is a call of one of duckdb's readers on $path, and `options` are its other parameters. The caller
    adds the table to `copies`: either whole, or with one file for each band of columns.
    """

    def __init__(self, source: str, progress: Progress, **options: object) -> None:
        # duckdb reads a private copy, so it never takes the user's path for a pattern or an address.
        self.copies = PrivateCopies()
        weakref.finalize(self, self.copies.closing.close)
        self.source, self.options, self._progress = source, options, progress
        self._database = duckdb.connect(config={"autoload_known_extensions": False, "temp_directory": ""})
        self._database.execute("SET enable_progress_bar = false")
        self._database.register_filesystem(self.copies)
        self._band: int | None = None
        self._sorted: dict[int, Texts] = {}
        self.has_underscores = True
        self.casts: list[str] = []
        """For each column, the cast that it gets when it is loaded, such as ::VARCHAR, or nothing."""

    def ask(self, query: str, file: int = 0) -> list[tuple[Any, ...]]:
        """Run a query on the file itself, whose place is marked {}. It can be cancelled as it runs."""
        options = {"path": f"copy://{file}", **self.options}
        with ThreadPoolExecutor(1) as pool:
            job = pool.submit(self._database.execute, query.format(self.source), options)
            while wait([job], 0.05).not_done:
                if self._progress.cancelled:
                    self._database.interrupt()
        self._progress.check()
        if isinstance(job.exception(), duckdb.OutOfMemoryException):
            raise MemoryError
        return job.result().fetchall()

    def _select(self, column: int, query: str, *values: object) -> list[Any]:
        """Return the arrays of a query on `cells`, which holds this column's band as c0, c1 and so on."""
        self._progress.check()
        if self._band != (band := column // BAND):
            self._band, columns = None, range(len(self.casts))[band * BAND :][:BAND]
            self._database.execute("DROP TABLE IF EXISTS cells")
            file = band if band < len(self.copies.files) else 0
            wanted = ", ".join(f"#{c + 1 - file * BAND}{self.casts[c]} AS c{c}" for c in columns)
            self.ask(f"CREATE TABLE cells AS SELECT {wanted} FROM {{}}", file)
            self._band = band
        return list(self._database.execute(query, values).fetchnumpy().values())

    def count(self) -> int:
        return int(self._select(0, "SELECT count(*) FROM cells")[0][0])

    def rows_where(self, column: int, condition: str, *values: object) -> Ints:
        """Return the rows that meet an SQL condition, in which the column's place is marked {0}."""
        query = f"SELECT rowid FROM cells WHERE {condition.format(f'c{column}')}"
        return np.asarray(self._select(column, query, *values)[0])

    def _texts(self, columns: list[int], wanted: str = "true") -> dict[int, Texts]:
        """Return the cells, with the spellings in the order of their first rows. Unwanted cells are empty."""
        if not columns:
            return {}
        cells = _stacked([f"coalesce(c{column}::VARCHAR, '')" for column in columns])
        listing = (
            f"DROP TYPE IF EXISTS word; CREATE TYPE word AS ENUM (SELECT cell FROM (FROM {cells} "
            f"WHERE {wanted} UNION ALL SELECT NULL, '') GROUP BY cell ORDER BY min(place), cell)"
        )
        words = self._select(columns[0], f"{listing}; SELECT unnest(enum_range(NULL::word))")[0].tolist()
        code = f"CASE WHEN {wanted} THEN enum_code(cell::word) ELSE {words.index('')} END"
        codes = self._select(columns[0], f"SELECT {code} FROM {cells}")[0].reshape(-1, len(columns))
        return {column: Texts.of_used(words, codes[:, i]) for i, column in enumerate(columns)}

    def _texts_of(self, column: int, progress: Progress) -> Texts:
        self._progress = progress
        return self._texts([column])[column]

    def _sorted_texts_of(self, column: int, progress: Progress) -> Texts:
        """Return the cells of a column in which few recur. Sorting those is quicker than grouping them."""
        if column not in self._sorted:
            self._progress = progress
            query = f"SELECT rowid, coalesce(c{column}::VARCHAR, '') AS cell FROM cells ORDER BY cell"
            rows, cells = self._select(column, query)
            is_new, codes = np.r_[True, cells[1:] != cells[:-1]], np.empty(len(rows), np.int64)
            codes[rows] = np.cumsum(is_new) - 1
            self._sorted[column] = Texts(cells[is_new].tolist(), codes, is_sorted=True)
        return self._sorted[column]

    def columns(self, header: list[str], rows: Sequence[Any], decimal: str, place: Place) -> list[Column]:
        """Type every column. The sample of `rows` saves work on text, but numbers are judged on all cells."""
        names, found = unique_names(header), dict[int, Column | None]()
        samples = [[c for c in own if not is_missing(c, MISSING_NUMBER)] for own in zip(*rows, strict=True)]
        # A power of two, so that no batch straddles two bands.
        size = min(1 << (_BATCH_CELLS // self.count() // 2).bit_length(), BAND)
        for first in range(0, len(names), size):
            self._progress.report("Telling numbers from text", 0.4 + 0.4 * first / len(names))
            batch = range(len(names))[first : first + size]
            numeric = [c for c in batch if not samples[c] or any(map(looks_numeric, samples[c]))]
            for c, plain, others in self._numbers(numeric, decimal) if numeric else ():
                found[c] = mixed_column(names[c], plain, others, partial(self._texts_of, c), decimal, place)
            found |= {c: self._all_different(c, names[c], samples[c]) for c in batch if not found.get(c)}
            words = self._texts([c for c in batch if not found[c]])
            found |= {c: text_column(names[c], texts) for c, texts in words.items()}
        if len(self.casts) <= BAND:
            self.copies.closing.close()  # No other band will be needed.
        return [column for _, column in sorted(found.items()) if column]

    def _numbers(self, columns: list[int], decimal: str) -> list[tuple[int, Floats, Texts | None]]:
        """Return each column's plainly written numbers, and its other cells if it has any."""
        number = f"coalesce(try_cast({_NUMBER[decimal]} AS DOUBLE), 'nan')"
        number = f"if({_IS_CODE}, 'nan', {number})" if self.has_underscores else number
        # Columns of different types can be stacked only as text.
        cells = _stacked([f"c{c}::VARCHAR" if len(columns) > 1 else f"c{c}" for c in columns])
        values = self._select(columns[0], f"SELECT {number} FROM {cells}")[0].reshape(-1, len(columns))
        plain = dict(zip(columns, np.ascontiguousarray(values.T), strict=True))
        untidy = [column for column in columns if not np.isfinite(plain[column]).all()]
        others = self._texts(untidy, f"NOT isfinite({number})")
        return [(column, plain[column], others.get(column)) for column in columns]

    def _all_different(self, column: int, name: str, sample: list[str]) -> Column | None:
        """Return a column of identifiers, dates or free text, judged by its sample; or None for any other."""
        if len(set(sample)) <= max(2 * MANY, _ALL_DIFFERENT * len(sample)):
            return None
        kind, flaw = text_kind(sample, len(sample), len(sample))
        missing = len(self.rows_where(column, _IS_MISSING, [*MISSING_TEXT], _FIRST_LETTERS))
        return Column(name, kind, partial(self._sorted_texts_of, column), missing, COUNTED, flaw)


def _stacked(cells: list[str]) -> str:
    """Return SQL for the cells row by row in one column, since duckdb is slow to plan many expressions."""
    cell = f"unnest([{', '.join(cells)}])" if len(cells) > 1 else cells[0]
    return f"(SELECT rowid AS place, {cell} AS cell FROM cells)"
