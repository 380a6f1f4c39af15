"""Formats that declare their own layout. The readers of ARFF, Orange and LIBSVM give None for other text."""

import csv
import io
import re
from dataclasses import replace
from itertools import permutations, zip_longest
from typing import Any

import duckdb
import numpy as np

from tcmviz.data.tables.arrays import array_table, matrix_table
from tcmviz.data.tables.files import require_shape
from tcmviz.data.tables.grid import CellGrid
from tcmviz.data.tables.label_column import is_named_like_a_label
from tcmviz.data.tables.numbering import with_numbering_flawed
from tcmviz.data.tables.preview import Preview
from tcmviz.data.tables.table import PREVIEW_ROWS, ParsedTable, sample_size, unique_names
from tcmviz.errors import Refusal
from tcmviz.support.progress import Progress
from tcmviz.text.wording import listed, quoted

_READ_PARQUET = "read_parquet($path, binary_as_string = true, hive_partitioning = false)"
_READ_JSON = "read_json($path, format = 'newline_delimited', records = true, hive_partitioning = false, {})"
_EVERY_KEY = "sample_size = -1, map_inference_threshold = -1, field_appearance_threshold = 0"
_NUMBER_TYPE = re.compile(r"[A-Z]*INT(EGER)?|DOUBLE")
_ARFF = re.compile(rb"(?i)(?:\s*+%.*+)*+\s*+@(?:relation|attribute)\s")
_ATTRIBUTE = re.compile(r"""(?im)^[ \t]*@attribute\s+('.*?'|".*?"|[^\s{]+)[ \t]*(\{.*\}|\w*).*""")
_TYPE = rb"(?:[cdst]|continuous|discrete|string|text|time|\S+(?: \S+)+)? *"
_FLAGS = rb"(?:(?:class|meta|ignore|weight|[cmiw]|[^\s=]+=\S*) *+)*+"
_ORANGE = re.compile(rb".*+\n((?:%b\t)+%b\n(?:%b\t)*%b)\n" % (_TYPE, _TYPE, _FLAGS, _FLAGS))
_LIBSVM = re.compile(rb"(?:#.*+\s++|[-+\d.e]++\s*\n)*+\s*[-+\d.e]+(?:[ \t]+(?:qid|\d+):[-+\d.eE]+)+\s*?[#\n]")


def npz_table(data: bytes) -> ParsedTable:
    """X and y, or else the only matrix and the only vector of its length."""
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            names = {name.lower(): name for name in archive.files}
            wanted = [names["x"], names["y"]] if {"x", "y"} <= names.keys() else archive.files
            arrays = {name: np.asarray(archive[name]) for name in wanted}
    except Exception as error:  # numpy passes on whatever its zip, zlib and header parsers raise.
        cause = "The npz file is damaged or holds Python objects, which are never loaded"
        raise Refusal(f"{cause}: save X and y as arrays of numbers or strings.") from error
    pairs = [(m, v) for m, v in permutations(arrays, 2) if arrays[m].ndim > arrays[v].ndim == 1]
    pairs = [(m, v) for m, v in pairs if len(arrays[m]) == len(arrays[v])]
    if len(pairs) != 1 and not {"x", "y"} <= names.keys():
        held = listed([quoted(name) for name in arrays])
        raise Refusal(f"The npz file holds {held}, not X and y: save it with numpy.savez(path, X=X, y=y).")
    matrix, vector = pairs[0] if pairs else wanted
    table = matrix_table(arrays[matrix], arrays[vector], "y" if vector == "Y" else vector)
    return replace(table, may_be_outputs=matrix.lower() != "x")


def records_table(data: bytes, kind: str, progress: Progress) -> ParsedTable:
    grid = CellGrid(_READ_PARQUET if kind == "Parquet" else _READ_JSON.format(_EVERY_KEY), progress)
    (grid.folder / "0").write_bytes(data)
    try:
        header, types, *_ = map(list, zip(*grid.ask("DESCRIBE FROM {}"), strict=True))
        grid.casts = ["" if _NUMBER_TYPE.fullmatch(each) else "::VARCHAR" for each in types]
        if kind != "Parquet":  # Or else duckdb would go through the whole file for its keys in each query.
            known = {key: "VARCHAR" if grid.casts[i] else types[i] for i, key in enumerate(header)}
            grid.source, grid.options = _READ_JSON.format("columns = $known"), {"known": known}
        require_shape(count := grid.ask("SELECT count(*) FROM {}")[0][0], len(header))
        cells = ", ".join(f"coalesce(#{column + 1}::VARCHAR, '')" for column in range(len(header)))
        sample = grid.ask(f"SELECT {cells} FROM {{}} LIMIT {sample_size(len(header))}")
        table = ParsedTable([], Preview(count, (), tuple(sample[:PREVIEW_ROWS]), format=kind))
        columns = grid.columns(header, sample, ".", table.place)
    except (duckdb.Error, UnicodeError) as error:
        where = f" at line {found[1]}" if (found := re.search(r"in line (\d+)", str(error))) else ""
        raise Refusal(f"The {kind} file is damaged{where}: correct it, or save the table as CSV.") from error
    return replace(table, columns=with_numbering_flawed(columns, header))


def arff_table(data: bytes) -> ParsedTable | None:
    """ARFF, and KEEL, which adds ranges and @outputs. The library gets plain declarations, which it knows."""
    if not _ARFF.match(data):
        return None
    from sklearn.externals import _arff as arff  # liac-arff, which has no wheel of its own.

    head, *body = re.split(r"(?im)^[ \t]*@data\b.*\n", data.decode().replace("<null>", "?"), maxsplit=1)
    attributes = _ATTRIBUTE.findall(head)
    names, kinds = unique_names(name.strip("'\"") for name, _ in attributes), [kind for _, kind in attributes]
    text = re.sub(r"""(?m), *$| %[^'"\n]*$""", "", "".join(body))
    require_shape(text.count("\n"), len(names))
    # A sparse row leaves out each attribute's first value, so only then are the values needed.
    is_sparse = re.search(r"(?m)^[ \t]*\{", text)
    types = [kind if is_sparse and kind[:1] == "{" else "STRING" for kind in kinds]
    plain = ["@relation r", *(f"@attribute a{i} {kind}" for i, kind in enumerate(types)), "@data"]
    lines = iter([*plain, *text.split("\n")[:-1]])
    try:
        rows = arff.load(lines)["data"]
    except (arff.ArffException, ValueError, csv.Error) as error:
        line = data.count(b"\n") - len(list(lines))
        raise Refusal(f"Line {line:,} does not fit the {len(types)} attributes: correct it.") from error
    nominal = [kind[:1] == "{" for kind in kinds]
    outputs = [name.strip("'\"").lower() for name in re.findall(r"(?im)^[ \t]*@outputs?[ \t]+(.*\S)", head)]
    # Weka takes the last attribute for the class, but OpenML's files may have it anywhere.
    is_last = any(nominal[-1:]) and not any(map(is_named_like_a_label, names[:-1]))
    labels = [name for name in names if name.lower() in outputs] or (names[-1:] if is_last else [])
    return _declared_table(names, rows, nominal, labels).noting(format="KEEL" if outputs else "ARFF")


def orange_table(data: bytes) -> ParsedTable | None:
    """Beneath the names come a row of types and a row of flags."""
    # Full rows of single letters could pass for these, but are data.
    if not (head := _ORANGE.match(data)) or not re.search(rb"\b(class|continuous|discrete)\b|\t$", head[1]):
        return None
    names, types, flags, *rows = csv.reader(io.StringIO(data.decode()), delimiter="\t")
    if long := [line for line, row in enumerate(rows, 4) if "".join(row[len(names) :]).strip()]:
        raise Refusal(f"Line {long[0]:,} has more than the table's {len(names):,} cells: correct it.")
    names = unique_names(names)
    rows = [(row + [""] * len(names))[: len(names)] for row in rows if "".join(row).strip()]
    flagged = zip_longest(names, flags, fillvalue="")
    roles = {name: {flag[0] for flag in own.split() if "=" not in flag} for name, own in flagged}
    nominal = [kind.strip() in ("d", "discrete") or " " in kind.strip() for kind in types]
    table = _declared_table(names, rows, nominal, [name for name in names if "c" in roles[name]])
    columns = [replace(c, flaw="flagged as no feature") if roles[c.name] else c for c in table.columns]
    return replace(table, columns=columns).noting(format="Orange")


def _declared_table(names: list[str], rows: list[Any], nominal: list[bool], labels: list[str]) -> ParsedTable:
    require_shape(len(rows), len(names))
    table = array_table(names, list(np.array(rows, dtype=object).T), nominal)
    table = replace(table, columns=with_numbering_flawed(table.columns, names))
    return table.noting(label=labels[0] if len(labels) == 1 else None)


def libsvm_table(data: bytes) -> ParsedTable | None:
    if not _LIBSVM.match(data):
        return None
    from sklearn.datasets import load_svmlight_file

    try:
        objects, labels = load_svmlight_file(io.BytesIO(data))
    except (ValueError, OverflowError) as error:
        raise Refusal(f"The LIBSVM file is damaged ({quoted(str(error))}): correct it.") from error
    require_shape(*objects.shape)
    return matrix_table(objects.toarray(), labels, "label").noting(format="LIBSVM")
