"""Read delimited text as a table of typed columns, without the lines that are not rows of data."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby, islice
from typing import IO

import duckdb
import numpy as np

from tcmviz.data.tables.choices import WHITE_SPACE, ImportChoices, Preview
from tcmviz.data.tables.columns import PREVIEW_ROWS, ParsedTable, Place, sample_size
from tcmviz.data.tables.files import require_shape
from tcmviz.data.tables.grid import BAND, CellGrid
from tcmviz.data.tables.layout import (
    Lines,
    TextLayout,
    find_layout,
    guess_separator,
    has_spaces_inside_cells,
    squeezed,
    with_standard_quotes,
)
from tcmviz.data.tables.spelling import guess_decimal, looks_numeric, tidy
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Ints
from tcmviz.support.progress import Progress
from tcmviz.text.wording import listed, quoted

_TOTAL = re.compile(
    r"(grand |sub)?(total[es]?|totaal|sum|summe|somme|gesamt(ergebnis|summe)?)\b.{0,12}", re.IGNORECASE
)
# These are also grades and names, so they count only alone and at the start of a row.
_AVERAGE = re.compile(r"(mean|average|median|mittelwert|durchschnitt|moyenne|promedio):?", re.IGNORECASE)
_TAIL_ROWS = 20
_NO_CELL = "\x01"
_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"])"?[,;\t]*', re.IGNORECASE)
# An empty cell is ''. Only the cells that a short row lacks are NULL.
_READ_CSV = f"""read_csv(
    $path, columns = $types, delim = $separator, parallel = $parallel, auto_detect = false, header = false,
    quote = '"', escape = '"', comment = '', new_line = '\\n', compression = 'none', null_padding = true,
    nullstr = '{_NO_CELL}', strict_mode = true, hive_partitioning = false)"""


def separator_of(lines: Lines, chosen: str | None) -> str:
    """Return the separator of a text, and tidy its comments, quotes and spaces to suit."""
    declared = _SEPARATOR_LINE.fullmatch(lines[0])
    lines.skip_remarks(also=[0] if declared else [])
    separator = chosen or (declared[1] if declared else guess_separator(lines))
    lines.hold(with_standard_quotes(lines.text, separator))
    if separator == WHITE_SPACE:
        lines.hold(squeezed(lines.text, has_spaces_inside_cells(lines)))
    return separator


def delimited_table(lines: Lines, separator: str, choices: ImportChoices, progress: Progress) -> ParsedTable:
    """Read the lines as a table. They are released, so that a large text is not held beside its columns."""
    layout = find_layout(lines, separator, choices.header)
    rows = DataRows(lines, layout, separator)
    require_shape(len(rows), layout.longest)

    def place(row: int) -> str:
        return f"data row {row + 1} ({rows.named([rows.first[row]])})"

    # Seeded, not evenly spaced: rows often repeat a pattern.
    size = min(sample_size(layout.width), len(rows))
    chosen = np.random.default_rng(0).choice(len(rows), size, replace=False)
    sample = {row: rows.cells(row) for row in sorted(chosen.tolist())}
    decimal, doubt = (choices.decimal, "") if choices.decimal else _decimal(rows, sample, separator, place)
    first_rows = tuple(tuple(rows.cells(row)) for row in range(len(rows))[:PREVIEW_ROWS])
    progress.report("Reading the cells", 0.2)
    # A spare column shows up a row that is too long.
    types = {f"c{column}": "VARCHAR" for column in range(min(layout.longest + 1, BAND))}
    # duckdb cannot pad short rows in parallel if a cell holds a line break.
    parallel = bool((rows.end == rows.first + 1).all())
    grid = CellGrid(_READ_CSV, progress, types=types, separator=separator, parallel=parallel)
    grid.casts = [""] * (layout.longest + 1)
    grid.has_underscores = lines.text.find(b"_", lines.starts[layout.first_line]) >= 0
    rows.write([grid.copies.add() for _ in range(0, len(grid.casts), BAND)], progress)
    lines.release()
    _require_whole_rows(grid, rows, layout)
    if len(short := rows.first[grid.rows_where(layout.width - 1, "{0} IS NULL")]):
        cause = f"Fewer than the table's {layout.width:,} cells are on {rows.named(short)}"
        if separator == WHITE_SPACE:
            raise Refusal(f"{cause}: write NA for each missing cell, as white space cannot show which it is.")
        rows.notes.append(f"{cause}; the last are taken as missing. If others are, add their separators.")
    columns = grid.columns(layout.header or [""] * layout.width, [*sample.values()], decimal, place)
    preview = Preview(len(rows), (), first_rows, bool(layout.header), decimal=decimal, notes=(*rows.notes,))
    return ParsedTable(columns, preview, place, doubt)


def _require_whole_rows(grid: CellGrid, rows: "DataRows", layout: TextLayout) -> None:
    try:
        # duckdb drops what follows an unclosed quote.
        if (count := grid.count()) != len(rows):
            raise _unmatched_quote(rows.first[min(count, len(rows) - 1)])
        spares = range(layout.width, layout.longest + 1)
        long = [row for c in spares for row in grid.rows_where(c, r"regexp_matches({0}, '[^\s\pZ\x1a]')")[:1]]
    except duckdb.Error as error:
        found = re.search(r"Error on Line: (\d+)", str(error))
        long = [min(int(found[1]), len(rows)) - 1 if found else 0]
        if "Expected Number of Columns" not in str(error):
            raise _unmatched_quote(rows.first[long[0]]) from error
    if long:
        raise Refusal(
            f"Line {rows.first[min(long)] + 1:,} has more than the table's {layout.width:,} cells: put "
            "quotes round any cell that holds the separator, or choose another (--separator)."
        )


def _decimal(rows: "DataRows", sample: dict[int, list[str]], separator: str, place: Place) -> tuple[str, str]:
    """Return the decimal mark, and a question if it is in doubt. Semicolons suggest decimal commas."""
    mark, unclear = guess_decimal(cell for cells in sample.values() for cell in cells)
    if not mark and not unclear:
        # Whole numbers say nothing of the decimal mark, and a fraction may come on any line.
        commas = rows.holding(rb'"[^",\n]*\d,\d' if separator == "," else rb",\d")
        sample = {row: rows.cells(row) for row in islice(commas, len(sample))}
        mark, unclear = guess_decimal(cell for cells in sample.values() for cell in cells)
    if separator == ";" and any("," in cell for cell in unclear):
        return mark or ",", ""
    if mark or not (unclear := [cell for cell in unclear if "," in cell or separator == ";"]):
        return mark or ".", ""
    cell, row = unclear[0], min(row for row in sample if unclear[0] in sample[row])
    return ".", (
        f"The {'comma' if ',' in cell else 'point'} of {quoted(cell)} in {place(row)} could mark "
        "decimals or thousands: choose the decimal mark (--decimal , or --decimal .)."
    )


def _unmatched_quote(line: int) -> Refusal:
    return Refusal(f'Line {line + 1:,} has an unmatched quote: close it, or write "" for a quote in a cell.')


class DataRows:
    """The lines that hold data, as opposed to blanks, repeated headers, totals and footnotes.

    Row i takes the lines from `first[i]` to just before `end[i]`, since a quoted cell may hold a line break.
    """

    def __init__(self, lines: Lines, layout: TextLayout, separator: str) -> None:
        self._lines, self._separator, self._width = lines, separator, layout.width
        self.first = lines.filled[lines.filled >= layout.first_line]
        self.end = self.first + 1
        if b'"' in lines.text:
            self._join_quoted_lines()
        # The first two characters show that nearly every row is not blank.
        blanks = f'{separator} \t"\x1a\n\N{NO-BREAK SPACE}'.encode()
        may_be = np.flatnonzero(lines.have(blanks, self.first))
        may_be = may_be[lines.have(blanks, self.first[may_be], 1) & lines.have(blanks, self.end[may_be], -2)]
        self._drop(row for row in may_be.tolist() if not tidy("".join(self._record(row)[0])))
        marked = np.flatnonzero(lines.have(b"#", self.first)).tolist()
        comments = self._drop(row for row in marked if not self._fits(row))
        names = "" if layout.header_line is None else lines[layout.header_line]
        again = self.holding(re.escape(f"{names}\n".encode())) if names else ()
        skipped = {
            "titles or units": layout.skipped,
            "comments": sorted({*lines.remarks, *comments} - {layout.header_line}),
            "the header again": self._drop(row for row in again if lines[self.first[row]] == names),
            "totals or footnotes": self._drop(self._closing_rows()),
        }
        self.notes = [f"Skipped as {why}: {self.named(which)}." for why, which in skipped.items() if which]
        if len(long := self.first[self.end > self.first + 1]):
            self.notes.append(f"Text in quotes runs on past the end of {self.named(long)}, as one cell.")

    def __len__(self) -> int:
        return len(self.first)

    def named(self, lines: Ints | list[int]) -> str:
        """Return words such as "lines 1, 2" for these indices."""
        numbers = listed([str(line + 1) for line in lines[:5]], 5, len(lines))
        return f"{self._lines.unit}{'s' if len(lines) > 1 else ''} {numbers}"

    def _record(self, row: int) -> tuple[list[str], int]:
        """Return the row's cells, and the index of the line that follows it."""
        line, count = int(self.first[row]), len(self._lines.starts) - 1
        texts = chain((self._lines[index] + "\n" for index in range(line, count)), [""])
        reader = csv.reader(texts, delimiter=self._separator, skipinitialspace=True)
        with suppress(csv.Error):
            if (cells := next(reader)) and line + reader.line_num <= count:
                return cells, line + reader.line_num
        raise _unmatched_quote(line)

    def cells(self, row: int) -> list[str]:
        """Return one row's tidy cells, which duckdb would be slow to gather from many columns."""
        return [*map(tidy, self._record(row)[0]), *[""] * self._width][: self._width]

    def holding(self, pattern: bytes) -> Iterator[int]:
        """Yield the rows in which the pattern occurs, which are found as they are asked for."""
        offsets = self._lines.starts[self.first]
        rows = (offsets.searchsorted(m.start(), "right") - 1 for m in re.finditer(pattern, self._lines.text))
        return (int(row) for row, _ in groupby(rows) if row >= 0)

    def write(self, files: list[IO[bytes]], progress: Progress) -> None:
        """Write the rows and nothing else, with one band of columns in each file."""
        if len(files) == 1:
            gaps = self.first[1:] != self.end[:-1]
            starts, text = self._lines.starts, memoryview(self._lines.text)
            runs = zip(self.first[np.r_[True, gaps]], self.end[np.r_[gaps, True]], strict=True)
            files[0].writelines(text[starts[first] : starts[end]] for first, end in runs)
            return
        for row in range(len(self)):
            progress.check()
            cells = [cell.replace('"', '""') for cell in self._record(row)[0]]
            for band, file in enumerate(files):
                own = cells[band * BAND : None if file is files[-1] else (band + 1) * BAND]
                line = f'"{self._separator}"'.join(own or [_NO_CELL])
                file.write(f'"{line}"\n'.encode())

    def _join_quoted_lines(self) -> None:
        is_odd = np.bitwise_xor.reduceat(self._lines.codes == ord('"'), self._lines.starts[:-1])
        reached = 0
        for row in np.flatnonzero(is_odd[self.first]).tolist():
            if self.first[row] >= reached:
                self.end[row] = reached = self._record(row)[1]
        self._drop(np.flatnonzero(self.first[1:] < np.maximum.accumulate(self.end)[:-1]) + 1)

    def _drop(self, rows: Iterable[int]) -> list[int]:
        """Remove these rows, and return the indices of their lines."""
        lines = self.first[dropped := sorted(rows)].tolist()
        if dropped:
            self.first, self.end = np.delete(self.first, dropped), np.delete(self.end, dropped)
        return list(lines)

    def _fits(self, row: int) -> bool:
        cells = self._record(row)[0]
        return len(cells) >= self._width and not tidy("".join(cells[self._width :]))

    def _closing_rows(self) -> Iterator[int]:
        """Yield the totals and footnotes at the end of the table, from the last upwards."""
        for row in range(len(self) - 1, 0, -1)[:_TAIL_ROWS]:
            filled = [(column, cell) for column, cell in enumerate(self.cells(row)) if cell] or [(0, "")]
            words = [(column, cell) for column, cell in filled if not looks_numeric(cell)]
            # In a short row of a delimited file, only a sentence is plainly not data.
            has_spaces = self._separator == WHITE_SPACE or " " in filled[0][1]
            is_sentence = has_spaces and 2 * len(words) > len(filled)
            is_prose = words[:1] == filled[:1] and (len(filled) == 1 or (is_sentence and not self._fits(row)))
            is_total = len(words) == 1 and (_TOTAL.fullmatch(words[0][1]) or _AVERAGE.fullmatch(filled[0][1]))
            if not (is_prose or is_total):
                return
            # A word that recurs in its column is a value, even if it is "average".
            column, word = words[0]
            if any(self.cells(r)[column] == word for r in self.holding(re.escape(word.encode())) if r != row):
                return
            yield row
