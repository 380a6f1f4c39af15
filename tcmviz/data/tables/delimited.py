"""From delimited text to a table of typed columns."""

import re
from itertools import islice

import duckdb
import numpy as np

from tcmviz.data.tables.choices import WHITE_SPACE, ImportChoices
from tcmviz.data.tables.columns import Place
from tcmviz.data.tables.files import require_shape
from tcmviz.data.tables.grid import BAND, CellGrid
from tcmviz.data.tables.layout import TextLayout, find_layout
from tcmviz.data.tables.lines import Lines, squeezed, with_standard_quotes
from tcmviz.data.tables.numbering import with_numbering_flawed
from tcmviz.data.tables.preview import Preview
from tcmviz.data.tables.rows import NO_CELL, DataRows, unmatched_quote
from tcmviz.data.tables.spelling import guess_decimal
from tcmviz.data.tables.splitting import guess_separator, has_spaces_inside_cells
from tcmviz.data.tables.table import PREVIEW_ROWS, ParsedTable, sample_size
from tcmviz.errors import Refusal
from tcmviz.support.progress import Progress
from tcmviz.text.wording import quoted

_SEPARATOR_LINE = re.compile(r'"?sep=([^\w"])"?[,;\t]*', re.IGNORECASE)
# An empty cell is ''. Only the cells that a short row lacks are NULL.
_READ_CSV = f"""read_csv(
    $path, columns = $types, delim = $separator, parallel = $parallel, auto_detect = false, header = false,
    quote = '"', escape = '"', comment = '', new_line = '\\n', compression = 'none', null_padding = true,
    nullstr = '{NO_CELL}', strict_mode = true, hive_partitioning = false)"""


def text_table(lines: Lines, choices: ImportChoices, progress: Progress) -> ParsedTable:
    declared = _SEPARATOR_LINE.fullmatch(lines[0])
    lines.skip_remarks(also=[0] if declared else [])
    separator = choices.separator or (declared[1] if declared else guess_separator(lines))
    lines.hold(with_standard_quotes(lines.text, separator))
    if separator == WHITE_SPACE:
        lines.hold(squeezed(lines.text, has_spaces_inside_cells(lines)))
    return delimited_table(lines, separator, choices, progress).noting(separator=separator)


def delimited_table(lines: Lines, separator: str, choices: ImportChoices, progress: Progress) -> ParsedTable:
    """Releases `lines`, so that a large text is not held beside its columns."""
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
    rows.write(grid.folder, range(0, len(grid.casts), BAND), progress)
    lines.release()
    _require_whole_rows(grid, rows, layout)
    if len(short := rows.first[grid.rows_where(layout.width - 1, "{0} IS NULL")]):
        cause = f"Fewer than the table's {layout.width:,} cells are on {rows.named(short)}"
        if separator == WHITE_SPACE:
            raise Refusal(f"{cause}: write NA for each missing cell, as white space cannot show which it is.")
        rows.notes.append(f"{cause}; the last are taken as missing. If others are, add their separators.")
    columns = grid.columns(layout.header or [""] * layout.width, [*sample.values()], decimal, place)
    preview = Preview(len(rows), (), first_rows, bool(layout.header), decimal=decimal, notes=(*rows.notes,))
    return ParsedTable(with_numbering_flawed(columns, layout.header), preview, place, doubt)


def _require_whole_rows(grid: CellGrid, rows: DataRows, layout: TextLayout) -> None:
    try:
        # duckdb drops what follows an unclosed quote.
        if (count := grid.count()) != len(rows):
            raise unmatched_quote(rows.first[min(count, len(rows) - 1)])
        spares = range(layout.width, layout.longest + 1)
        long = [row for c in spares for row in grid.rows_where(c, r"regexp_matches({0}, '[^\s\pZ\x1a]')")[:1]]
    except duckdb.Error as error:
        found = re.search(r"Error on Line: (\d+)", str(error))
        long = [min(int(found[1]), len(rows)) - 1 if found else 0]
        if "Expected Number of Columns" not in str(error):
            raise unmatched_quote(rows.first[long[0]]) from error
    if long:
        raise Refusal(
            f"Line {rows.first[min(long)] + 1:,} has more than the table's {layout.width:,} cells: put "
            "quotes round any cell that holds the separator, or choose another (--separator)."
        )


def _decimal(rows: DataRows, sample: dict[int, list[str]], separator: str, place: Place) -> tuple[str, str]:
    """The mark, and a question if it is in doubt. Semicolons go with decimal commas and thousands points."""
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
