"""A text as numbered lines, handled in bulk so that Python never loops over a long file."""

import csv
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tcmviz.data.tables.choices import WHITE_SPACE
from tcmviz.data.tables.files import require_shape
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Ints
from tcmviz.support.limits import MAX_ROWS

if TYPE_CHECKING:
    from _csv import Reader

MAX_LINE_BYTES = 1_000_000
# Python takes this control character for white space, so tidying a cell turns it back into a space.
_BOUND_SPACE = "\x1f"
_BLOCK_BYTES = 2**19
# Room for titles, comments and other lines that are no rows.
_SPARE_LINES = MAX_ROWS // 100
_HEAD_LINES = 200
_FEWEST_HEAD_LINES = 20
_HEAD_BYTES = 100_000
_LINE_FEED, _SPACE, _QUOTE = b'\n "'
# A bare "#" may begin data, as in #3, #N/A or #ff0000, so a comment needs a space or another # after it.
_REMARK = re.compile(rb"#(?:[ #].*)?|```\w*|[+|: ]*[-=]{3}[-=+|: ]*|(?i:@(?:relation|attribute|data))\b.*")


@contextmanager
def long_cells_allowed() -> Iterator[None]:
    """The csv module's own limit on a cell is shorter than a line may be. duckdb's is two lines' worth."""
    earlier = csv.field_size_limit(max(csv.field_size_limit(), 3 * MAX_LINE_BYTES))
    try:
        yield
    finally:
        csv.field_size_limit(earlier)


def _line_starts(codes: NDArray[np.uint8]) -> Ints:
    """Searched a block at a time, which stays in the cache and stops early in a file that is too long."""
    starts, count = [np.zeros(1, dtype=np.int64)], 0
    for offset in range(0, len(codes), _BLOCK_BYTES):
        starts.append(np.flatnonzero(codes[offset : offset + _BLOCK_BYTES] == _LINE_FEED) + (offset + 1))
        count += len(starts[-1])
        # Some programs follow every row with a blank line.
        require_shape(count // 2 - _SPARE_LINES, 1)
    return np.concatenate(starts)


class Lines:
    """UTF-8 text in which every line ends in a line feed. Lines are indexed from 0."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        self._bytes = np.frombuffer(text, dtype=np.uint8)
        self._starts = _line_starts(self._bytes)
        lengths = np.diff(self._starts) - 1
        if lengths.max(initial=0) > MAX_LINE_BYTES:
            raise Refusal(
                f"Line {lengths.argmax() + 1:,} is over 1 MB long: save the table with a row on each line."
            )
        self.filled: Ints = np.flatnonzero(lengths)
        """The lines that are not empty."""
        if len(self.filled) > MAX_ROWS and not self.may_break_inside_quotes:
            require_shape(len(self.filled) - _SPARE_LINES, 1)

    def __getitem__(self, index: int) -> str:
        return self.text[self._starts[index] : self._starts[index + 1] - 1].decode()

    def onwards(self, index: int) -> memoryview:
        return memoryview(self.text)[self._starts[index] :]

    def holds(self, part: bytes, first_line: int) -> bool:
        return self.text.find(part, self._starts[first_line]) >= 0

    def head(self) -> Ints:
        """Enough of the first filled lines to tell the layout."""
        within_size = int(np.searchsorted(self._starts[self.filled[:_HEAD_LINES]], _HEAD_BYTES))
        return self.filled[: max(within_size, _FEWEST_HEAD_LINES)]

    def record(self, index: int, separator: str) -> list[str]:
        """The cells of the row that starts on this line, without their leading spaces."""
        return next(self._reader(index, separator))

    def _reader(self, start: int, separator: str) -> "Reader":
        texts = (self[index] + "\n" for index in range(start, len(self._starts) - 1))
        return csv.reader(texts, delimiter=separator, skipinitialspace=True)

    @cached_property
    def may_break_inside_quotes(self) -> bool:
        if _QUOTE not in self.text:
            return False
        return bool(np.bitwise_xor.reduceat(self._bytes == _QUOTE, self._starts[:-1]).any())

    def end_of_records(self, start: int, count: int, separator: str) -> int:
        """The line that follows `count` rows from `start`, some of which may span several lines."""
        if not self.may_break_inside_quotes:
            return start + count
        reader = self._reader(start, separator)
        with suppress(csv.Error):
            for _ in islice(reader, count):
                pass
        return start + reader.line_num

    def remarks(self) -> dict[int, str]:
        """Comments, code fences, ruled lines and Weka's declarations."""
        starts = self._starts[self.filled]
        may_be = np.isin(self._bytes[starts], list(b"#`|@")) | np.isin(self._bytes[starts + 1], list(b"-="))
        lines = ((index, self[index]) for index in self.filled[may_be].tolist())
        # With an odd number of quotes, the line is the end of a quoted cell.
        return {i: line for i, line in lines if _REMARK.fullmatch(line.encode()) and line.count('"') % 2 == 0}

    def blanked(self, indices: list[int]) -> "Lines":
        """The text with these lines emptied, so that the others keep their numbers."""
        if not indices:
            return self
        keep = np.ones(len(self._bytes), dtype=bool)
        for index in indices:
            keep[self._starts[index] : self._starts[index + 1] - 1] = False
        return Lines(self._bytes[keep].tobytes())

    def with_standard_quotes(self, separator: str) -> "Lines":
        """duckdb sees no opening quote after padding, and none of the \\" that R's write.table uses."""
        if _QUOTE not in self.text:
            return self
        if separator == WHITE_SPACE:
            return Lines(self.text.replace(b'\\"', b'""'))
        if b'  "' not in self.text:
            return self
        return Lines(re.sub(rb'(?m)(^|%b) {2,}"' % re.escape(separator.encode()), rb'\1 "', self.text))

    def with_lone_spaces_bound(self) -> "Lines":
        """The text with each space between two words replaced by one that separates nothing."""
        codes = self._bytes.copy()
        visible = codes > _SPACE
        codes[1:-1][(codes[1:-1] == _SPACE) & visible[:-2] & visible[2:]] = ord(_BOUND_SPACE)
        return Lines(codes.tobytes())

    def squeezed(self) -> "Lines":
        """The text with one space for each run of white space, and none at the ends of a line."""
        text = self.text.replace(b"\t", b" ")
        if not text.isascii():
            text = text.replace("\N{NO-BREAK SPACE}".encode(), b" ")
        codes = np.frombuffer(text, dtype=np.uint8)
        spare = codes == _SPACE
        spare[:-1] &= spare[1:] | (codes[1:] == _LINE_FEED)
        codes = codes[~spare]
        leading = codes == _SPACE
        leading[1:] &= codes[:-1] == _LINE_FEED
        return Lines(codes[~leading].tobytes())
