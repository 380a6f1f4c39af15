"""A text as numbered lines, handled in bulk so that Python never loops over a long file."""

import csv
import re

import numpy as np

from tcmviz.data.tables.choices import WHITE_SPACE
from tcmviz.data.tables.files import require_shape
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Bools, Ints
from tcmviz.support.limits import MAX_ROWS

MAX_LINE_BYTES = 1_000_000
_BLOCK_BYTES = 2**19
# Room for titles, comments and other lines that are no rows.
_SPARE_LINES = MAX_ROWS // 100
_HEAD_LINES, _FEWEST_HEAD_LINES, _HEAD_BYTES = 200, 20, 100_000
# A bare "#" may begin data, as in #3, #N/A or #ff0000, so a comment needs a space or another # after it.
_REMARK = re.compile(r"#(?:[ #].*)?|[+|: ]*[-=]{3}[-=+|: ]*")


class Lines:
    """UTF-8 text in which every line ends in a line feed. Lines are indexed from 0, and called `unit`s."""

    def __init__(self, text: bytes, unit: str = "line") -> None:
        # The csv module's own limit on a cell is shorter than a line may be. duckdb's is two lines' worth.
        csv.field_size_limit(max(csv.field_size_limit(), 3 * MAX_LINE_BYTES))
        self.text, self.unit, self.remarks = b"", unit, dict[int, str]()
        self.hold(text)

    def hold(self, text: bytes) -> None:
        """Indexes `text`. One that replaces another must have the same lines, such as with other quotes."""
        if text is self.text:
            return
        self.text, self.codes = text, np.frombuffer(text, dtype=np.uint8)
        starts, count = [np.zeros(1, dtype=np.int64)], 0
        # A block at a time, which stays in the cache and stops early in a file that is too long.
        for at in range(0, len(text), _BLOCK_BYTES):
            starts.append(np.flatnonzero(self.codes[at : at + _BLOCK_BYTES] == ord("\n")) + (at + 1))
            count += len(starts[-1])
            # Some programs follow every row with a blank line.
            require_shape(max(count // 2 - _SPARE_LINES, 1), 1)
        self.starts: Ints = np.concatenate(starts)
        if (lengths := np.diff(self.starts) - 1).max(initial=0) > MAX_LINE_BYTES:
            raise Refusal(f"Line {lengths.argmax() + 1:,} is over 1 MB long: put each row on its own line.")
        lengths[[*self.remarks]] = 0
        self.filled: Ints = np.flatnonzero(lengths)
        """The lines that are neither empty nor remarks."""

    def release(self) -> None:
        del self.text, self.codes

    def __getitem__(self, index: int) -> str:
        return self.text[self.starts[index] : self.starts[index + 1] - 1].decode()

    def head(self) -> list[int]:
        """Enough of the first filled lines to tell the layout."""
        within_size = int(np.searchsorted(self.starts[self.filled[:_HEAD_LINES]], _HEAD_BYTES))
        return list(self.filled[: max(within_size, _FEWEST_HEAD_LINES)].tolist())

    def have(self, characters: bytes, indices: Ints, offset: int = 0) -> Bools:
        """Whether each of these lines has one of the characters at this offset from its start."""
        return np.isin(np.arange(256), list(characters))[self.codes[self.starts[indices] + offset]]

    def skip_remarks(self, also: list[int]) -> None:
        """Comments, ruled lines, and the lines in `also`."""
        may_be = self.filled[self.have(b"#|+-=:", self.filled)]
        may_be = may_be[~self.have(b"0123456789", may_be, 1)]
        # With an odd number of quotes, the line is the end of a quoted cell.
        found = [i for i in may_be.tolist() if _REMARK.fullmatch(self[i]) and self[i].count('"') % 2 == 0]
        self.remarks = {index: self[index] for index in (*also, *found)}
        self.filled = np.delete(self.filled, self.filled.searchsorted([*self.remarks]))


def with_standard_quotes(text: bytes, separator: str) -> bytes:
    """duckdb knows no single quotes, no quote after padding, and not the \\" of R's write.table."""
    edge = rb"[ \t\n]" if separator == WHITE_SPACE else rb"(?:%b|\n)" % re.escape(separator.encode())
    if b'"' in text:
        if separator == WHITE_SPACE:
            return text.replace(b'\\"', b'""')
        return re.sub(rb'(^|%b) {2,}"' % edge, rb'\1 "', text) if b" " in text and b'  "' in text else text
    cell = rb"(^|%b) ?'((?:%b|''|\\.)*+)'(?= *%b)"
    # The apostrophes of '90s,kids' quote nothing, so some quoted cell must be free of the separator.
    if b"'" not in text or not re.search(cell % (edge, rb"(?!%b)[^'\\]" % edge, edge), text[:_HEAD_BYTES]):
        return text
    text = re.sub(cell % (edge, rb"[^'\\\n]", edge), rb'\1"\2"', text)
    return text.replace(b"''", b"'").replace(b"\\'", b"'")


def squeezed(text: bytes, keep_lone_spaces: bool) -> bytes:
    """The text with one space between cells, and none at the ends of a line."""
    if keep_lone_spaces:
        # Python takes this control character for white space, so tidying a cell turns it back.
        text = re.sub(rb" (?<=\S )(?=\S)", b"\x1f", text)
    text = text.replace(b"\t", b" ").replace("\N{NO-BREAK SPACE}".encode(), b" ")
    while b"  " in text:
        text = text.replace(b"  ", b" ")
    return text.replace(b" \n", b"\n").replace(b"\n ", b"\n").removeprefix(b" ")
