"""Every cell of a delimited text, held in duckdb and handed out as arrays.

Queries are built from column positions alone. No text of the user's becomes SQL.
"""

import re
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import duckdb
import numpy as np

from tcmviz.data.tables.columns import Texts
from tcmviz.data.tables.layout import TextLayout
from tcmviz.data.tables.lines import Lines
from tcmviz.data.tables.spelling import LARGEST_NUMBER
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Bools, Floats, Ints
from tcmviz.support.progress import Progress

_SETTINGS: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
}
# An empty cell is ''. Only the cells that a short row lacks are NULL.
_LOAD = """
    CREATE TABLE cells AS FROM read_csv(
        $path, columns = $columns, delim = $separator, parallel = $parallel, auto_detect = false,
        header = false, quote = '"', escape = '"', comment = '', new_line = '\\n', compression = 'none',
        null_padding = true, nullstr = '\x01', strict_mode = true, hive_partitioning = false)
"""
# The time to plan a query grows with the square of the number of its expressions.
_BATCH_COLUMNS = 400
_BATCH_CELLS = 1_000_000


class CellGrid:
    """Rows are indexed from 0 at the layout's first line, and include blank rows and footnotes."""

    def __init__(self, lines: Lines, layout: TextLayout, separator: str, progress: Progress) -> None:
        self._database = duckdb.connect(config=_SETTINGS)
        self._text, self._separator, self._width = lines, separator, layout.width
        self._has_underscores = lines.holds(b"_", layout.first_line)
        # A spare column shows up a row that is too long.
        self._names = [f"c{column}" for column in range(layout.longest + 1)]
        filled = lines.filled[lines.filled >= layout.first_line]
        self._load(layout.first_line, progress)
        spans = self._line_spans(filled + 1, progress)
        self.lines: Ints = filled[np.cumsum(spans) - spans] + 1
        """The line of the file on which each row starts, counted from 1."""
        self.spans_lines: Bools = spans > 1
        """Whether each row has a line break inside quotes."""

    @contextmanager
    def _cursor(self, progress: Progress) -> Iterator[duckdb.DuckDBPyConnection]:
        """Each caller has its own, so that threads can share a grid."""
        progress.check()
        with self._database.cursor() as cursor:
            try:
                cursor.execute("SET enable_progress_bar = false")
                yield cursor
            except duckdb.OutOfMemoryException as error:
                raise MemoryError from error

    def _load(self, first_line: int, progress: Progress) -> None:
        lines, separator = self._text, self._separator
        # duckdb reads a private copy, so it never takes the user's path for a pattern or an address.
        with tempfile.TemporaryDirectory(prefix="tcmviz-") as folder:
            path = Path(folder, "cells.csv")
            path.write_bytes(lines.onwards(first_line))
            options = {
                "path": str(path),
                "columns": dict.fromkeys(self._names, "VARCHAR"),
                "separator": separator,
                # duckdb cannot pad short rows in parallel if a cell holds a line break.
                "parallel": not lines.may_break_inside_quotes,
            }
            try:
                with self._cursor(progress) as cursor, _interrupted_on_cancel(cursor, progress):
                    cursor.execute(_LOAD, options)
            except duckdb.Error as error:
                progress.check()
                found = re.search(r"Error on Line: (\d+)", str(error))
                line = lines.end_of_records(first_line, int(found[1]) - 1, separator) if found else first_line
                if "Expected Number of Columns" in str(error):
                    raise too_many_cells(line + 1, self._width) from error
                raise _unmatched_quote(line + 1) from error

    def _line_spans(self, filled: Ints, progress: Progress) -> Ints:
        """The lines that each row takes. All must be taken: duckdb drops what follows an unclosed quote."""
        with self._cursor(progress) as cursor:
            if cursor.execute("SELECT count(*) FROM cells").fetchall() == [(len(filled),)]:
                return np.ones_like(filled)
            breaks = f"len(regexp_extract_all(concat_ws('.', {', '.join(self._names)}), '\\n+'))"
            spans = 1 + cursor.execute(f"SELECT {breaks} AS breaks FROM cells").fetchnumpy()["breaks"]
        if spans.sum() != len(filled):
            raise _unmatched_quote(int(filled[min(spans.sum(), len(filled) - 1)]))
        return np.asarray(spans, dtype=np.int64)

    def _where(self, condition: str, progress: Progress, *values: object) -> Bools:
        with self._cursor(progress) as cursor:
            found = cursor.execute(f"SELECT rowid FROM cells WHERE {condition}", values).fetchnumpy()
        holds = np.zeros(len(self.lines), dtype=bool)
        holds[np.asarray(found["rowid"])] = True
        return holds

    def _blank(self, columns: slice) -> str:
        return f"regexp_full_match(concat({', '.join(self._names[columns])}), '[\\s\\pZ\\x1a]*')"

    def blank_rows(self, progress: Progress) -> Bools:
        # Most rows are settled by their first character.
        may_be = "c0 IS NULL OR ascii(c0) NOT BETWEEN 33 AND 126"
        if not (suspects := self._where(may_be, progress)).any():
            return suspects
        return self._where(f"CASE WHEN {may_be} THEN {self._blank(slice(None))} END", progress)

    def short_rows(self, progress: Progress) -> Bools:
        return self._where(f"c{self._width - 1} IS NULL", progress)

    def long_rows(self, progress: Progress) -> Bools:
        beyond = self._blank(slice(self._width, None))
        return self._where(f"CASE WHEN c{self._width} IS NOT NULL THEN NOT {beyond} END", progress)

    def rows_starting_with(self, prefix: str, progress: Progress) -> Bools:
        return self._where("starts_with(c0, ?)", progress, prefix)

    def rows_with_a_comma(self, progress: Progress) -> Bools:
        """In a cell that may be a number."""
        if not self._text.holds(b'"' if self._separator == "," else b",", 0):
            return np.zeros(len(self.lines), dtype=bool)
        joined = f"concat_ws(' ', {', '.join(self._names)})"
        may_be = ", ".join(f"contains({name}, ',')" for name in self._names)
        holds = f"regexp_matches({joined}, '(^|\\d| ),\\d')"
        return self._where(f"CASE WHEN greatest({may_be}) THEN {holds} END", progress)

    def rows_holding(self, column: int, spellings: Sequence[str], progress: Progress) -> Bools:
        """`spellings` are in lower case."""
        cell = f"coalesce(c{column}, '')"
        # The first character rules out most rows, far faster than trimming does.
        starts = {ord(text[0]) for each in spellings if each for text in (each, each.upper())} | {0, ord(" ")}
        may_be = f"ascii({cell}) IN ({', '.join(map(str, sorted(starts)))})"
        holds = f"list_contains(?, lower(trim({cell})))"
        return self._where(f"CASE WHEN {may_be} THEN {holds} END", progress, list(spellings))

    def rows_equal_to(self, cells: Sequence[str], progress: Progress) -> Bools:
        first = cells[:100]
        return self._where(" AND ".join(f"c{column} = ?" for column in range(len(first))), progress, *first)

    def rows(self, indices: Ints) -> list[list[str]]:
        """For a few rows. They are split afresh, as duckdb is slow to gather one from many columns."""
        records = (self._text.record(line - 1, self._separator) for line in self.lines[indices].tolist())
        return [(cells + [""] * self._width)[: self._width] for cells in records]

    def _batches(self, columns: list[int]) -> Iterator[list[int]]:
        size = min(max(_BATCH_CELLS // len(self.lines), 1), _BATCH_COLUMNS)
        return (columns[start : start + size] for start in range(0, len(columns), size))

    def _plain_number(self, cell: str, decimal: str) -> str:
        # duckdb would read the code 2024_01 as 202401.
        barred = "_" * self._has_underscores + "." * (decimal == ",")
        plain = " AND ".join(f"NOT contains({cell}, '{mark}')" for mark in barred) or "true"
        digits = cell if decimal == "." else f"replace({cell}, ',', '.')"
        return f"CASE WHEN {plain} THEN try_cast({digits} AS DOUBLE) END"

    def numbers(self, columns: list[int], rows: Bools, decimal: str, progress: Progress) -> dict[int, Floats]:
        """The plainly written numbers of each column, with NaN for every other cell."""
        numbers = {}
        for batch in self._batches(columns):
            values = (f"coalesce({self._plain_number(f'c{c}', decimal)}, 'nan') AS c{c}" for c in batch)
            with self._cursor(progress) as cursor:
                found = cursor.execute(f"SELECT {', '.join(values)} FROM cells").fetchnumpy()
            for column in batch:
                kept = np.asarray(found[f"c{column}"], dtype=np.float64)[_selection(rows)]
                if (too_large := (kept > LARGEST_NUMBER) | (kept < -LARGEST_NUMBER)).any():
                    kept = np.where(too_large, np.nan, kept)
                numbers[column] = kept
        return numbers

    def texts(
        self, columns: list[int], rows: Bools, progress: Progress, unless_number: str | None = None
    ) -> dict[int, Texts]:
        """The cells of each column. Given a decimal mark, plainly written numbers come back empty."""
        wanted = "true"
        if unless_number:
            number = self._plain_number("cell", unless_number)
            wanted = f"NOT coalesce(abs({number}) <= {LARGEST_NUMBER}, false)"
        texts: dict[int, Texts] = {}
        for batch in self._batches(columns):
            words, codes = self._encoded(batch, wanted, progress)
            kept = codes.reshape(-1, len(batch))[_selection(rows)]
            texts |= {column: Texts.of_used(words, kept[:, i]) for i, column in enumerate(batch)}
        return texts

    def _encoded(self, columns: list[int], wanted: str, progress: Progress) -> tuple[list[str], Ints]:
        """The wanted spellings in the order of their first rows, and each cell's, row by row."""
        cells = ", ".join(f"coalesce(c{column}, '')" for column in columns)
        cell = f"unnest([{cells}])" if len(columns) > 1 else cells
        stacked = f"(SELECT rowid AS place, {cell} AS cell FROM cells)"
        with self._cursor(progress) as cursor:
            cursor.execute(
                f"CREATE TEMP TYPE word AS ENUM (SELECT cell FROM (FROM {stacked} WHERE {wanted} "
                "UNION ALL SELECT NULL, '') GROUP BY cell ORDER BY min(place), cell)"
            )
            listed = cursor.execute("SELECT unnest(enum_range(NULL::word)) AS cell").fetchnumpy()
            words = listed["cell"].tolist()
            code = f"CASE WHEN {wanted} THEN enum_code(cell::word) ELSE {words.index('')} END"
            codes = cursor.execute(f"SELECT {code} AS code FROM {stacked}").fetchnumpy()["code"]
        return words, np.asarray(codes, dtype=np.int64)


@contextmanager
def _interrupted_on_cancel(cursor: duckdb.DuckDBPyConnection, progress: Progress) -> Iterator[None]:
    """For the one query that is long. The others come in batches, with a check between them."""
    finished = threading.Event()

    def watch() -> None:
        while not finished.wait(0.05):
            if progress.cancelled:
                cursor.interrupt()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()


def _selection(rows: Bools) -> Bools | slice:
    """A slice spares a copy in the usual case that every row is kept."""
    return slice(None) if rows.all() else rows


def too_many_cells(line: int, width: int) -> Refusal:
    return Refusal(
        f"Line {line:,} has more than the table's {width:,} cells: put quotes round any cell that holds "
        "the separator, or choose another (--separator)."
    )


def _unmatched_quote(line: int) -> Refusal:
    return Refusal(f'Line {line:,} has an unmatched quote: close it, or write "" for a quote inside a cell.')
