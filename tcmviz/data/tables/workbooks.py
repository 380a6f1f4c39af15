"""One sheet of an xlsx, xls or ods workbook, read by the same rules as text."""

import csv
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import msgspec
import python_calamine as calamine

from tcmviz.data.tables.choices import ImportChoices
from tcmviz.data.tables.delimited import delimited_table
from tcmviz.data.tables.files import require_shape
from tcmviz.data.tables.lines import Lines
from tcmviz.data.tables.preview import NeedsChoice, Preview
from tcmviz.data.tables.table import ParsedTable
from tcmviz.errors import Refusal
from tcmviz.support.progress import Progress
from tcmviz.text.wording import listed, quoted


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except calamine.PasswordError as error:
        raise Refusal("The workbook is locked by a password: save a copy without one.") from error
    except BaseException as error:
        # A panic in the Rust library is no `Exception`, and its class cannot be imported.
        if isinstance(error, calamine.CalamineError | OSError) or type(error).__name__ == "PanicException":
            raise Refusal(f"The workbook cannot be read ({quoted(str(error))}): save it as CSV.") from error
        raise


def workbook_table(data: bytes, choices: ImportChoices, progress: Progress) -> ParsedTable:
    with _refusing_damage():
        workbook = calamine.load_workbook(io.BytesIO(data))
    worksheet = calamine.SheetTypeEnum.WorkSheet
    sheets = tuple(sheet.name for sheet in workbook.sheets_metadata if sheet.typ == worksheet)
    name = None
    try:
        with _refusing_damage():
            sheet = _chosen_sheet(workbook, sheets, choices.sheet, progress)
            name = sheet.name
            text, has_fractions = _as_csv(sheet, choices.decimal or ".", progress)
        if has_fractions and choices.decimal is None:
            choices = msgspec.structs.replace(choices, decimal=".")
        table = delimited_table(Lines(text, "sheet row"), ",", choices, progress)
    except Refusal as refusal:
        if len(sheets) < 2 and choices.sheet is None:
            raise
        raise NeedsChoice(str(refusal), Preview(0, (), sheets=sheets, sheet=name)) from refusal
    if others := [quoted(other) for other in sheets if other != name]:
        table = table.noting(f"Other sheets (--sheet): {listed(others)}.")
    return table.noting(sheets=sheets, sheet=name)


def _chosen_sheet(
    workbook: calamine.CalamineWorkbook, sheets: tuple[str, ...], wanted: str | None, progress: Progress
) -> calamine.CalamineSheet:
    """The sheet of that name or number, or else the first visible one that has room for a table."""
    if wanted is not None:
        by_key = {str(number): name for number, name in enumerate(sheets, 1)}
        by_key |= {name.casefold(): name for name in sheets}
        if wanted.casefold() not in by_key:
            raise Refusal(f"There is no sheet {quoted(wanted)}: there are {listed([*map(quoted, sheets)])}.")
        return workbook.get_sheet_by_name(by_key[wanted.casefold()], load_merged_cells=False)
    for about in workbook.sheets_metadata:
        progress.check()
        if about.name in sheets and about.visible == calamine.SheetVisibleEnum.Visible:
            sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
            if sheet.height > 1 and sheet.width > 1:
                return sheet
    raise Refusal("The workbook has no visible sheet of two rows and two columns: choose one with a table.")


def _as_csv(sheet: calamine.CalamineSheet, decimal: str, progress: Progress) -> tuple[bytes, bool]:
    """A line for each row of the sheet, and whether any cell is stored as a fractional number."""
    if sheet.start is None:
        raise Refusal(f"Sheet {quoted(sheet.name)} is empty: choose another (--sheet).")
    require_shape(sheet.height, sheet.width)
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    has_fractions = False
    # The rows start at the top of the sheet, and their cells at its first used column.
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for index, row in enumerate(rows):
        progress.report("Reading the sheet", 0.2 * index / (sheet.start[0] + sheet.height))
        has_fractions = has_fractions or any(isinstance(cell, float) and cell % 1 for cell in row)
        writer.writerow([_cell_text(cell, decimal) for cell in row] if any(c != "" for c in row) else [])
    return text.getvalue().encode(), has_fractions


def _cell_text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, calamine.CellError):
        return cell.value
    return str(cell).replace("\r", " ").replace("\n", " ")
