"""From delimited text to a table of typed columns."""

import re
from dataclasses import replace
from functools import partial

import numpy as np

from tcmviz.data.tables.choices import WHITE_SPACE, ImportChoices
from tcmviz.data.tables.columns import (
    MANY,
    Column,
    Place,
    Texts,
    complete_numbers,
    numeric_column,
    text_column,
    text_kind,
)
from tcmviz.data.tables.files import require_cells
from tcmviz.data.tables.grid import CellGrid
from tcmviz.data.tables.layout import find_layout, guess_separator, has_spaces_inside_cells
from tcmviz.data.tables.lines import Lines
from tcmviz.data.tables.names import unique_names
from tcmviz.data.tables.numbering import with_numbering_flawed
from tcmviz.data.tables.preview import Preview, quoted
from tcmviz.data.tables.rows import data_rows, lines_note
from tcmviz.data.tables.spelling import (
    MISSING_NUMBER,
    MISSING_TEXT,
    guess_decimal,
    has_two_readings,
    is_missing,
    looks_numeric,
    tidy,
)
from tcmviz.data.tables.table import PREVIEW_ROWS, ParsedTable
from tcmviz.support.arrays import Bools, Floats, Ints
from tcmviz.support.progress import Progress

_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"])"?[,;\t]*', re.IGNORECASE)
_SAMPLE_CELLS = 30_000
_SAMPLE_ROWS = 300


def text_table(text: bytes, choices: ImportChoices, progress: Progress) -> ParsedTable:
    lines = Lines(text)
    remarks = lines.remarks()
    separator = choices.separator
    if declared := _SEPARATOR_LINE.fullmatch(lines[0]):
        separator = separator or declared[1]
    lines = lines.blanked([*remarks, 0] if declared else [*remarks])
    separator = separator or guess_separator(lines)
    lines = lines.with_standard_quotes(separator)
    if separator == WHITE_SPACE:
        lines = (lines.with_lone_spaces_bound() if has_spaces_inside_cells(lines) else lines).squeezed()
    table = delimited_table(lines, separator, choices, "line", remarks, progress)
    return replace(table, preview=replace(table.preview, separator=separator))


def delimited_table(
    lines: Lines,
    separator: str,
    choices: ImportChoices,
    unit: str,
    remarks: dict[int, str],
    progress: Progress,
) -> ParsedTable:
    """`unit` is what the lines are called in messages, and `remarks` those already emptied."""
    layout = find_layout(lines, separator, choices.header, remarks)
    require_cells(int((lines.filled >= layout.first_line).sum()), layout.longest)
    progress.report("Reading the cells", 0.2)
    grid = CellGrid(lines, layout, separator, progress)
    keep, notes = data_rows(grid, layout, separator, unit, progress)
    for reason, skipped in (("comments", layout.comments), ("titles or units", layout.skipped)):
        if skipped:
            notes.insert(0, f"Skipped as {reason}: {lines_note([line + 1 for line in skipped], unit)}.")
    kept = np.flatnonzero(keep)

    def place(row: int) -> str:
        return f"data row {row + 1} ({unit} {grid.lines[kept[row]]})"

    sample = _sample(grid, kept, np.arange(len(kept)), layout.width)
    decimal, doubt = choices.decimal, ""
    if decimal is None:
        # Whole numbers say nothing of the decimal mark, and a fraction may come on any line.
        marked = _marked_numbers(sample) or _marked_numbers(
            _sample(grid, kept, np.flatnonzero(grid.rows_with_a_comma(progress)[keep]), layout.width)
        )
        decimal, doubt = _decimal_mark(marked, separator, place)
    progress.report("Telling numbers from text", 0.5)
    names = unique_names(layout.header or [""] * layout.width)
    columns = _typed_columns(grid, keep, names, list(sample.values()), decimal, place, progress)
    columns = with_numbering_flawed(columns, layout.header)
    first_rows = tuple(tuple(map(tidy, row)) for row in grid.rows(kept[:PREVIEW_ROWS]))
    preview = Preview(len(kept), (), first_rows, layout.header is not None, decimal=decimal)
    return ParsedTable(columns, replace(preview, notes=tuple(notes)), place, doubt)


def _sample(grid: CellGrid, kept: Ints, among: Ints, width: int) -> dict[int, list[str]]:
    """Some of these data rows, by number. Seeded, not evenly spaced: rows often repeat a pattern."""
    size = min(max(_SAMPLE_CELLS // width, 10), _SAMPLE_ROWS, len(among))
    chosen = np.sort(np.random.default_rng(0).choice(among, size, replace=False))
    return dict(zip(chosen.tolist(), grid.rows(kept[chosen]), strict=True))


def _marked_numbers(sample: dict[int, list[str]]) -> dict[str, int]:
    """Each number that holds a point or a comma, with its first row."""
    marked: dict[str, int] = {}
    for row, cells in sample.items():
        for cell in cells:
            if ("," in cell or "." in cell) and looks_numeric(cell):
                marked.setdefault(cell, row)
        if len(marked) > _SAMPLE_ROWS:
            break
    return marked


def _decimal_mark(marked: dict[str, int], separator: str, place: Place) -> tuple[str, str]:
    """The mark, and a question if it is in doubt. Where cells end in semicolons, 1.234 may be thousands."""
    doubtful = ",." if separator == ";" else ","
    if decimal := guess_decimal(marked, doubtful):
        return decimal, ""
    cell = next(cell for cell in marked if has_two_readings(cell, doubtful))
    return ".", (
        f"The {'comma' if ',' in cell else 'point'} of {quoted(cell)} in {place(marked[cell])} could mark "
        "decimals or thousands: choose the decimal mark (--decimal , or --decimal .)."
    )


def _typed_columns(
    grid: CellGrid,
    keep: Bools,
    names: list[str],
    sample: list[list[str]],
    decimal: str,
    place: Place,
    progress: Progress,
) -> list[Column]:
    """The sample only saves work on columns of plain text. Numbers are judged on every cell."""

    def fetch(index: int, progress: Progress) -> Texts:
        return grid.texts([index], keep, progress)[index]

    columns: dict[int, Column] = {}
    samples = [
        [cell for cell in cells if not is_missing(cell, MISSING_NUMBER)]
        for cells in zip(*sample, strict=True)
    ]
    maybe_numeric = [
        index for index, cells in enumerate(samples) if not cells or any(map(looks_numeric, cells))
    ]
    plain = grid.numbers(maybe_numeric, keep, decimal, progress)
    untidy = [index for index in maybe_numeric if np.isnan(plain[index]).any()]
    others = grid.texts(untidy, keep, progress, unless_number=decimal)
    for index in maybe_numeric:
        progress.check()
        numbers = plain.pop(index)
        completed: tuple[Floats, list[str]] | None = numbers, []
        if index in others:
            completed = complete_numbers(names[index], numbers, others.pop(index), decimal, place, progress)
        if completed is not None:
            columns[index] = numeric_column(names[index], completed[0], partial(fetch, index), completed[1])
    for index, cells in enumerate(samples):
        # Nearly every cell differs, so millions of strings need not be fetched to see that it is no feature.
        if index not in columns and len(cells) > 2 * MANY and len(set(cells)) > 0.98 * len(cells):
            kind, flaw = text_kind(cells, len(cells), len(cells))
            missing = int((grid.rows_holding(index, sorted(MISSING_TEXT), progress) & keep).sum())
            columns[index] = Column(names[index], kind, partial(fetch, index), missing, MANY, flaw)
    remaining = [index for index in range(len(names)) if index not in columns]
    for index, texts in grid.texts(remaining, keep, progress).items():
        progress.check()
        columns[index] = text_column(names[index], texts)
    return [columns[index] for index in range(len(names))]
