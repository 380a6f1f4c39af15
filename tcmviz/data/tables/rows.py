"""Which rows of a grid are data, as opposed to blanks, repeated headers, totals and footnotes."""

import re

import numpy as np

from tcmviz.data.tables.choices import WHITE_SPACE
from tcmviz.data.tables.files import require_shape
from tcmviz.data.tables.grid import CellGrid, too_many_cells
from tcmviz.data.tables.layout import TextLayout
from tcmviz.data.tables.preview import listed
from tcmviz.data.tables.spelling import looks_numeric, tidy
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Bools
from tcmviz.support.progress import Progress

_TOTAL = re.compile(
    r"(grand |sub)?(total[es]?|totaal|sum|summe|somme|gesamt(ergebnis|summe)?)\b.{0,12}", re.IGNORECASE
)
# These are also grades and names, so they count only alone and at the start of a row.
_AVERAGE = re.compile(r"(mean|average|median|mittelwert|durchschnitt|moyenne|promedio):?", re.IGNORECASE)
_TAIL_ROWS = 20


def lines_note(lines: list[int], unit: str, count: int | None = None) -> str:
    """Such as "lines 1, 2"."""
    count = len(lines) if count is None else count
    return f"{unit}{'s' * (count > 1)} {listed([str(line) for line in lines[:5]], 5, count)}"


def data_rows(
    grid: CellGrid, layout: TextLayout, separator: str, unit: str, progress: Progress
) -> tuple[Bools, list[str]]:
    """The rows to keep, and notes on the others. `unit` is what the file's lines are called."""

    def where(rows: Bools) -> str:
        return lines_note(grid.lines[rows][:5].tolist(), unit, int(rows.sum()))

    keep, notes = ~grid.blank_rows(progress), []
    short, long = grid.short_rows(progress), grid.long_rows(progress)
    skipped = {
        "comments": (short | long) & grid.rows_starting_with("#", progress),
        "the header again": grid.rows_equal_to(layout.header, progress) if layout.header else short & False,
    }
    skipped["totals or footnotes"] = _closing_rows(grid, keep, short | long, separator, progress)
    for reason, rows in skipped.items():
        if (rows & keep).any():
            notes.append(f"Skipped as {reason}: {where(rows & keep)}.")
            keep &= ~rows
    if not keep.any():
        raise Refusal("The file has no rows of data: choose one that holds a table.")
    require_shape(int(keep.sum()), layout.width)
    if (long & keep).any():
        raise too_many_cells(int(grid.lines[long & keep][0]), layout.width)
    if (short & keep).any():
        problem = f"Fewer than the table's {layout.width:,} cells are on {where(short & keep)}"
        if separator == WHITE_SPACE:
            raise Refusal(
                f"{problem}: write NA for each missing cell, as white space cannot show which it is."
            )
        notes.append(f"{problem}; the last cells are taken as missing. If others are, add their separators.")
    if (grid.spans_lines & keep).any():
        notes.append(f"Text in quotes runs on past the end of {where(grid.spans_lines & keep)}, as one cell.")
    return keep, notes


def _closing_rows(grid: CellGrid, keep: Bools, ragged: Bools, separator: str, progress: Progress) -> Bools:
    closing = np.zeros_like(keep)
    tail = np.flatnonzero(keep)[1:][-_TAIL_ROWS:]
    rows = [[tidy(cell) for cell in row] for row in grid.rows(tail)]
    for index, cells in zip(tail[::-1], rows[::-1], strict=True):
        filled = [(column, cell) for column, cell in enumerate(cells) if cell] or [(0, "")]
        (column, first), *others = filled
        is_prose = not looks_numeric(first) and (
            not others
            or (ragged[index] and 2 * sum(looks_numeric(cell) for _, cell in others) <= len(others))
        )
        # In a short row of a delimited file, only a sentence is plainly not data.
        if is_prose and others and separator != WHITE_SPACE:
            is_prose = " " in first
        if not (is_prose or _is_total(filled)):
            break
        word_column, word = next(((c, cell) for c, cell in filled if _TOTAL.fullmatch(cell)), (column, first))
        # A word that recurs in its column is a value, even if it is "average".
        if (grid.rows_holding(word_column, [word.lower()], progress) & keep).sum() > 1:
            break
        closing[index] = True
    return closing


def _is_total(filled: list[tuple[int, str]]) -> bool:
    words = [cell for _, cell in filled if not looks_numeric(cell)]
    return len(words) == 1 and bool(_TOTAL.fullmatch(words[0]) or _AVERAGE.fullmatch(filled[0][1]))
