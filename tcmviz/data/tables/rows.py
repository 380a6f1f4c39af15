"""Which lines of a text are rows of data, as opposed to blanks, repeated headers, totals and footnotes."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain, groupby
from pathlib import Path

import numpy as np

from tcmviz.data.tables.choices import WHITE_SPACE
from tcmviz.data.tables.layout import TextLayout
from tcmviz.data.tables.lines import Lines
from tcmviz.data.tables.spelling import looks_numeric, tidy
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Ints
from tcmviz.support.progress import Progress
from tcmviz.text.wording import listed

_TOTAL = re.compile(
    r"(grand |sub)?(total[es]?|totaal|sum|summe|somme|gesamt(ergebnis|summe)?)\b.{0,12}", re.IGNORECASE
)
# These are also grades and names, so they count only alone and at the start of a row.
_AVERAGE = re.compile(r"(mean|average|median|mittelwert|durchschnitt|moyenne|promedio):?", re.IGNORECASE)
_TAIL_ROWS = 20
NO_CELL = "\x01"


def unmatched_quote(line: int) -> Refusal:
    return Refusal(f'Line {line + 1:,} has an unmatched quote: close it, or write "" for a quote in a cell.')


class DataRows:
    """Row i takes the lines from `first[i]` to just before `end[i]`."""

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
        """Such as "lines 1, 2", from their indices."""
        numbers = listed([str(line + 1) for line in lines[:5]], 5, len(lines))
        return f"{self._lines.unit}{'s' * (len(lines) > 1)} {numbers}"

    def _record(self, row: int) -> tuple[list[str], int]:
        """Its cells, and the line that follows it."""
        line, count = int(self.first[row]), len(self._lines.starts) - 1
        texts = chain((self._lines[index] + "\n" for index in range(line, count)), [""])
        reader = csv.reader(texts, delimiter=self._separator, skipinitialspace=True)
        with suppress(csv.Error):
            if (cells := next(reader)) and line + reader.line_num <= count:
                return cells, line + reader.line_num
        raise unmatched_quote(line)

    def cells(self, row: int) -> list[str]:
        """For a few rows. duckdb is slow to gather one from many columns."""
        return [*map(tidy, self._record(row)[0]), *[""] * self._width][: self._width]

    def holding(self, pattern: bytes) -> Iterator[int]:
        """The rows in which the pattern occurs, found as they are asked for."""
        offsets = self._lines.starts[self.first]
        rows = (offsets.searchsorted(m.start(), "right") - 1 for m in re.finditer(pattern, self._lines.text))
        return (int(row) for row, _ in groupby(rows) if row >= 0)

    def write(self, folder: Path, bands: range, progress: Progress) -> None:
        """The rows and nothing else, with a file for the band of columns that starts at each of `bands`."""
        with ExitStack() as stack:
            files = [stack.enter_context((folder / str(number)).open("wb")) for number in range(len(bands))]
            if len(bands) == 1:
                gaps = self.first[1:] != self.end[:-1]
                starts, text = self._lines.starts, memoryview(self._lines.text)
                runs = zip(self.first[np.r_[True, gaps]], self.end[np.r_[gaps, True]], strict=True)
                files[0].writelines(text[starts[first] : starts[end]] for first, end in runs)
                return
            for row in range(len(self)):
                progress.check()
                cells = [cell.replace('"', '""') for cell in self._record(row)[0]]
                for file, start, stop in zip(files, bands, [*bands[1:], None], strict=True):
                    line = f'"{self._separator}"'.join(cells[start:stop] or [NO_CELL])
                    file.write(f'"{line}"\n'.encode())

    def _join_quoted_lines(self) -> None:
        is_odd = np.bitwise_xor.reduceat(self._lines.codes == ord('"'), self._lines.starts[:-1])
        reached = 0
        for row in np.flatnonzero(is_odd[self.first]).tolist():
            if self.first[row] >= reached:
                self.end[row] = reached = self._record(row)[1]
        self._drop(np.flatnonzero(self.first[1:] < np.maximum.accumulate(self.end)[:-1]) + 1)

    def _drop(self, rows: Iterable[int]) -> list[int]:
        """Gives their lines."""
        lines = self.first[dropped := sorted(rows)].tolist()
        if dropped:
            self.first, self.end = np.delete(self.first, dropped), np.delete(self.end, dropped)
        return list(lines)

    def _fits(self, row: int) -> bool:
        cells = self._record(row)[0]
        return len(cells) >= self._width and not tidy("".join(cells[self._width :]))

    def _closing_rows(self) -> Iterator[int]:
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
