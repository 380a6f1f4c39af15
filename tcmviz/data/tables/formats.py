"""Recognise a file's format by its contents, and read it as a table of typed columns.

Names such as zip.train or export.xls say little about what is inside, so they are never used. Start at
`table_of`. Plain delimited text is the last resort, and a workbook's sheet is read by the same rules.
"""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import zip_longest
from typing import Any

import duckdb
import msgspec
import numpy as np
import python_calamine as calamine
from numpy.typing import NDArray

from tcmviz.data.tables.arrays import array_table, is_one_hot, label_vector, matrix_table
from tcmviz.data.tables.choices import ImportChoices, NeedsChoice, Preview, is_json_records
from tcmviz.data.tables.columns import PREVIEW_ROWS, ParsedTable, sample_size, text_column, unique_names
from tcmviz.data.tables.delimited import delimited_table, separator_of
from tcmviz.data.tables.files import encoding_note, require_shape, unpacked, utf8_text
from tcmviz.data.tables.grid import CellGrid
from tcmviz.data.tables.layout import Lines, split_lines
from tcmviz.data.tables.spelling import is_named_a_label, is_named_an_output
from tcmviz.errors import Refusal
from tcmviz.support.progress import Progress
from tcmviz.text.wording import listed, quoted

_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_READ_PARQUET = "read_parquet($path, binary_as_string = true, hive_partitioning = false)"
_READ_JSON = "read_json($path, format = '{}', records = true, hive_partitioning = false, {})"
_EVERY_KEY = "sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0"
_NUMBER_TYPE = re.compile(r"[A-Z]*INT(EGER)?|DOUBLE")
_NESTED_TYPE = re.compile(r".*\]|(STRUCT|MAP)\(.*", re.DOTALL)
_ARFF = re.compile(rb"(?i)(?:\s*+%.*+)*+\s*+@(?:relation|attribute)\s")
_QUOTED = r""" '(?:\\.|[^'\\\n])*+' | "(?:\\.|[^"\\\n])*+" """.replace(" ", "")
_ATTRIBUTE = re.compile(rf"(?im)^[ \t]*@attribute\s+({_QUOTED}|[^\s{{]+)[ \t]*(\{{.*\}}|\w*).*")
_ARFF_QUOTE_OR_COMMENT = re.compile(rf"(?<![^\s,{{])({_QUOTED})[ \t]*|%.*")
_ARFF_WEIGHT = re.compile(r"(?m)(?<=\S)[ \t]*,[ \t]*\{[ \t]*[\d.eE+-]+[ \t]*\}[ \t]*$")
_ORANGE_TYPE = re.compile(r"([cdst]|continuous|discrete|string|text|time|\S+( \S+)+)?")
_ORANGE_FLAGS = re.compile(r"((class|meta|ignore|weight|[cmiw]|[^\s=]+=\S*) *+)*+")
_ORANGE_PREFIX = re.compile(r"(?=[^#])([cmiw]?)([CDST]?)([cmiw]?)#(.+)")
_WEKA = re.compile(rb"(?m)^[ \t\"]*inst#[ ,\t;\"]+actual[ ,\t;\"]+predicted\b.*\n")
_LIBSVM = re.compile(rb"(?:#.*+\s++|[-+\d.e]++\s*\n)*+\s*[-+\d.e]+(?:[ \t]+(?:qid|\d+):[-+\d.eE]+)+\s*?[#\n]")


def table_of(data: bytes, name: str, choices: ImportChoices, progress: Progress) -> ParsedTable:
    """Read the bytes of a file. Its `name` serves only to name the array of an npy file."""
    data, members = unpacked(data)
    if data.startswith(b"\x93NUMPY") or any(member.endswith(".npy") for member in members):
        return _numpy_table(data, name)
    if members or data.startswith(_XLS_SIGNATURE):
        return _workbook_table(data, choices, progress)
    if data.startswith(b"PAR1\x15"):
        return _records_table(data, "Parquet", progress)
    data, encoding = utf8_text(data, choices.encoding)
    notes = [encoding_note(data, encoding)] if encoding != "utf-8" else []
    if is_json_records(data):
        table = _records_table(data, "JSON" if data.lstrip().startswith(b"[") else "JSON Lines", progress)
    elif _ARFF.match(data):
        table = _arff_table(data.decode(), choices.earlier_rules)
    elif _LIBSVM.match(data):
        table = _libsvm_table(data, choices.earlier_rules)
    else:
        # The name is given up, so that releasing the lines frees the text.
        lines, data = Lines(data if choices.earlier_rules else _without_weka_marks(data)), b""
        separator = separator_of(lines, choices.separator)
        table = _text_table(lines, separator, choices, progress).noting(separator=separator)
    return table.noting(*notes, encoding=encoding)


def _numpy_table(data: bytes, name: str) -> ParsedTable:
    """Read an npy file's one array, or an npz file's matrix with the vectors that go with it."""
    try:
        loaded = np.load(io.BytesIO(data), allow_pickle=False)
        arrays = {name: loaded} if isinstance(loaded, np.ndarray) else _npz_arrays(loaded)
    except Exception as error:  # numpy passes on whatever its zip, zlib and header parsers raise.
        cause = "The numpy file is damaged or holds Python objects, which are never loaded"
        raise Refusal(f"{cause}: save arrays of numbers or strings.") from error
    if isinstance(loaded, np.ndarray):
        if loaded.shape[1:] in ((), (1,)) or (
            loaded.ndim == 2 and loaded.dtype.kind in "biuf" and is_one_hot(loaded)
        ):
            return array_table([name], [label_vector(loaded)]).noting(format="npy")
        return replace(matrix_table(loaded, None, matrix=name), matrix=name).noting(format="npy")
    if {*map(str.lower, arrays)} == {"x", "y"}:
        matrix, label = sorted(arrays, key=str.lower)
        return matrix_table(arrays[matrix], arrays[label])
    labels = [each for each in arrays if is_named_a_label(each) and arrays[each].ndim]
    matrices = [each for each in arrays if arrays[each].ndim > 1 and (each not in labels or len(labels) > 1)]
    # A network's probabilities are often saved beside its logits or its embeddings.
    matrices = [each for each in matrices if is_named_an_output(each)] or matrices
    if len(matrices) == 2 and sum("logit" in each.lower() for each in matrices) == 1:
        matrices = [each for each in matrices if "logit" in each.lower()]
    lengths = [len(arrays[each]) for each in matrices or labels]
    vectors = [each for each in arrays if arrays[each].shape == (*lengths[:1],) and each not in matrices]
    labels = [each for each in labels if each not in matrices and len(arrays[each]) in lengths] or vectors
    if not matrices and len(vectors) > 1:
        return array_table(vectors, [arrays[each] for each in vectors])
    if len(matrices) != 1 or len(labels) != 1:
        held = listed([quoted(each) for each in arrays])
        raise Refusal(f"The npz file holds {held}, not X and y: save it with numpy.savez(path, X=X, y=y).")
    label = "y" if labels[0] == "Y" else labels[0]
    table = matrix_table(arrays[matrices[0]], arrays[labels[0]], matrix=matrices[0], label=label)
    others = [each for each in vectors if each != labels[0]]
    return (
        table.beside(array_table(others, [arrays[each] for each in others]), "not in the matrix")
        if others
        else table
    )


def _npz_arrays(archive: Any) -> dict[str, NDArray[Any]]:
    names = {name.lower(): name for name in archive.files}
    wanted = [names["x"], names["y"]] if {"x", "y"} <= names.keys() else archive.files
    return {name: np.asarray(archive[name]) for name in wanted}


def _records_table(data: bytes, kind: str, progress: Progress) -> ParsedTable:
    """Read Parquet, JSON Lines or a JSON list of objects. A nested value becomes its JSON text."""
    shape = "array" if kind == "JSON" else "newline_delimited"
    grid = CellGrid(_READ_PARQUET if kind == "Parquet" else _READ_JSON.format(shape, _EVERY_KEY), progress)
    grid.copies.add().write(data)
    try:
        header, types, *_ = map(list, zip(*grid.ask("DESCRIBE FROM {}"), strict=True))
        grid.casts = ["" if _NUMBER_TYPE.fullmatch(each) else "::VARCHAR" for each in types]
        if kind == "Parquet":
            grid.casts = [
                "::JSON::VARCHAR" if _NESTED_TYPE.fullmatch(each) else grid.casts[i]
                for i, each in enumerate(types)
            ]
        else:  # Or else duckdb would go through the whole file for its keys in each query.
            known = {key: "VARCHAR" if grid.casts[i] else types[i] for i, key in enumerate(header)}
            grid.source, grid.options = _READ_JSON.format(shape, "columns = $known"), {"known": known}
        require_shape(count := grid.ask("SELECT count(*) FROM {}")[0][0], len(header))
        cells = ", ".join(f"coalesce(#{i + 1}{cast}::VARCHAR, '')" for i, cast in enumerate(grid.casts))
        sample = grid.ask(f"SELECT {cells} FROM {{}} LIMIT {sample_size(len(header))}")
        table = ParsedTable([], Preview(count, (), tuple(sample[:PREVIEW_ROWS]), format=kind))
        return replace(table, columns=grid.columns(header, sample, ".", table.place))
    except (duckdb.Error, UnicodeError) as error:
        where = f" at line {found[1]}" if (found := re.search(r"in line (\d+)", str(error))) else ""
        raise Refusal(f"The {kind} file is damaged{where}: correct it, or save the table as CSV.") from error


def _arff_table(text: str, earlier_rules: bool) -> ParsedTable:
    """Read ARFF, or KEEL, which adds ranges and @outputs."""
    head, *body = re.split(r"(?im)^[ \t]*@data\b.*\n", text.replace("<null>", "?"), maxsplit=1)
    attributes = _ATTRIBUTE.findall(head)
    names = unique_names(_arff_name(name, earlier_rules) for name, _ in attributes)
    declared = [
        _arff_cells(_as_csv_quotes(kind[1:-1])) if kind[:1] == "{" else None for _, kind in attributes
    ]
    unweighted, weights = _ARFF_WEIGHT.subn("", _as_csv_quotes("".join(body)))
    require_shape(unweighted.count("\n"), len(names))
    # A sparse row leaves out each number that is 0, and each category that is declared first.
    absent, rows = [values[0] if values else "0" for values in declared], []
    for number, line in enumerate(map(str.strip, unweighted.split("\n")), head.count("\n") + 2):
        try:
            if line:
                rows.append(_sparse_row(line, absent) if line[0] == "{" else _arff_cells(line))
        except (ValueError, IndexError, csv.Error):
            rows.append([])
        if rows and len(rows[-1]) != len(names):
            raise Refusal(f"Line {number:,} does not fit the {len(names)} attributes: correct it.")
    require_shape(len(rows), len(names))
    cells, nominal = np.array(rows, dtype=object), [values is not None for values in declared]
    table = array_table(names, list(np.where(cells == "?", np.array(None), cells).T), nominal)
    if not earlier_rules:
        table = table.replacing(
            replace(c, is_declared=True) for c, flag in zip(table.columns, nominal, strict=True) if flag
        )
    outputs = [name.strip("'\"").lower() for name in re.findall(r"(?im)^[ \t]*@outputs?[ \t]+(.*\S)", head)]
    # Weka takes the last attribute for the class, but OpenML's files may have it anywhere.
    is_last = any(nominal[-1:]) and not any(map(is_named_a_label, names[:-1]))
    labels = [name for name in names if name.lower() in outputs] or (names[-1:] if is_last else [])
    notes = ["The weights of the rows are ignored: each row counts once."] if weights else []
    return table.noting(
        *notes, label=labels[0] if len(labels) == 1 else None, format="KEEL" if outputs else "ARFF"
    )


def _arff_name(written: str, earlier_rules: bool) -> str:
    if written[0] not in "'\"":
        return written
    return written[1:].split(written[0])[0] if earlier_rules else re.sub(r"\\(.)", r"\1", written[1:-1])


def _as_csv_quotes(text: str) -> str:
    """Drop ARFF's comments, and put its quoted values in the double quotes that the csv module reads."""

    def rewritten(found: re.Match[str]) -> str:
        value = re.sub(
            r"\\(.)", lambda escape: " " if escape[1] in "nrt" else escape[1], (found[1] or "")[1:-1]
        )
        return '"' + value.replace('"', '""') + '"' if found[1] else ""

    return _ARFF_QUOTE_OR_COMMENT.sub(rewritten, text)


def _arff_cells(line: str) -> list[str]:
    return [
        cell.strip() for cell in next(csv.reader([line.strip().removesuffix(",")], skipinitialspace=True))
    ]


def _sparse_row(line: str, absent: list[str]) -> list[str]:
    """Fill in a row such as {1 3, 2 yes}."""
    row = absent.copy()
    for index, value in re.findall(r'([^\s,]+)\s+("(?:[^"]|"")*"|[^,]*)', line.strip("{}")):
        row[int(index)] = _arff_cells(value)[0]
    return row


def _libsvm_table(data: bytes, earlier_rules: bool) -> ParsedTable:
    from sklearn.datasets import load_svmlight_file

    try:
        objects, labels = load_svmlight_file(io.BytesIO(data), zero_based=True)
    except (ValueError, OverflowError) as error:
        raise Refusal(f"The LIBSVM file is damaged ({quoted(str(error))}): correct it.") from error
    require_shape(*objects.shape)
    first_index = int(objects.indices.min() > 0)
    table = matrix_table(objects.toarray()[:, first_index:], labels, label="label").noting(format="LIBSVM")
    if not earlier_rules:
        # The label goes first, as in the file, so that the columns' numbers are the file's.
        first_rows = tuple((row[-1], *row[:-1]) for row in table.preview.first_rows)
        table = replace(table, columns=[table.columns[-1], *table.columns[:-1]]).noting(first_rows=first_rows)
    return replace(table, first_index=first_index)


def _without_weka_marks(text: bytes) -> bytes:
    """Turn Weka's list of predictions into plain CSV. Weka stars the predicted label's probability."""
    if not (header := _WEKA.search(text, 0, 100_000)):
        return text
    # Its report comes before and after the rows, and is blanked so that the lines keep their numbers.
    rows = re.sub(rb"(?ms)^===.*", b"", text[header.end() :]).replace(b"*", b"")
    before = b"\n" * text.count(b"\n", 0, header.start())
    if not re.search(rb"[,;\t]", header[0]):
        # The columns are aligned, and only a mistaken row has a + for error.
        rows = re.sub(
            rb"(?m)^ *(\d+) +(\d+:.*?|\?) +(\d+:.*?) +(?:(\+) +)?([\d.,]+) *(?:\(.*)?$",
            rb'\1,"\2","\3",\4,\5',
            rows,
        )
        return before + b",".join(header[0].split()[:5]) + b"\n" + rows
    return before + header[0] + rows


def _text_table(lines: Lines, separator: str, choices: ImportChoices, progress: Progress) -> ParsedTable:
    """Read delimited text, with the types and flags that Orange writes beneath or inside the column names."""
    is_allowed = not choices.earlier_rules or separator == "\t"
    if declared := _orange_rows(lines, separator) if is_allowed else None:
        lines.filled = np.setdiff1d(lines.filled, lines.filled[0] + np.array([1, 2]))
        choices = msgspec.structs.replace(choices, header=True)
    table = delimited_table(lines, separator, choices, progress)
    prefixes = [_ORANGE_PREFIX.fullmatch(column.name) for column in table.columns]
    if (
        not declared
        and not choices.earlier_rules
        and any(prefixes)
        and (sum(map(bool, prefixes)) > 1 or any(found and found[1] == "c" for found in prefixes))
    ):
        names = unique_names(
            found[4] if found else c.name for found, c in zip(prefixes, table.columns, strict=True)
        )
        table = replace(
            table, columns=[replace(c, name=name) for c, name in zip(table.columns, names, strict=True)]
        )
        declared = [(found[2].lower(), found[1] + found[3]) if found else ("", "") for found in prefixes]
    if not declared:
        return table
    columns, labels = [], []
    for column, (kind, flags) in zip(table.columns, declared, strict=False):
        if kind in ("d", "discrete") or " " in kind:
            column = replace(
                text_column(column.name, column.texts(progress)), is_declared=not choices.earlier_rules
            )
        roles = {flag[0] for flag in flags.split() if "=" not in flag}
        labels += [column.name] if "c" in roles else []
        columns.append(replace(column, flaw="flagged as no feature") if roles else column)
    return table.replacing(columns).noting(label=labels[0] if len(labels) == 1 else None, format="Orange")


def _orange_rows(lines: Lines, separator: str) -> list[tuple[str, str]] | None:
    """Return each column's type and flags, if the two lines beneath the names hold those."""
    if not len(lines.filled) or (first := int(lines.filled[0])) + 4 > len(lines.starts):
        return None
    records = (split_lines([line], [lines[line]], separator) for line in (first + 1, first + 2))
    kinds, flags = (found[0].cells if found else [] for found in records)
    if len(kinds) < 2 or not all([*map(_ORANGE_TYPE.fullmatch, kinds), *map(_ORANGE_FLAGS.fullmatch, flags)]):
        return None
    # Full rows of single letters, or of phrases, could pass for these two, but are data.
    is_plain = {"class", "continuous", "discrete"} & {*kinds, *flags} or (
        {"c", "d"} & {*kinds} and "" in flags
    )
    return list(zip_longest(kinds, flags, fillvalue="")) if is_plain else None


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


def _workbook_table(data: bytes, choices: ImportChoices, progress: Progress) -> ParsedTable:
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
        table = _text_table(Lines(text, "sheet row"), ",", choices, progress)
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
    """Return the sheet of that name or number, or else the first visible one that has room for a table."""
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
    """Return a line for each row of the sheet, and whether any cell is stored as a fractional number."""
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
