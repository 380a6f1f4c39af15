"""CSV files, in UTF-8, that a spreadsheet opens without running anything in them."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from tcmviz.engine.trace import Trace
from tcmviz.formats.export.destination import spare_tables
from tcmviz.support.arrays import Floats
from tcmviz.support.atomic import replacing
from tcmviz.support.progress import Progress

Rows = Iterable[Sequence[object]]

_FORMULA = re.compile(r"\s*[=+\-@]\s*\S")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_CELLS_AT_ONCE = 20_000


def write_csv(path: Path, header: Sequence[str], rows: Rows) -> None:
    """Written whole or not at all. None and NaN are empty cells, and other numbers have full precision."""
    _write(path, header, ([_cell(value) for value in row] for row in rows))


def write_trials(trace: Trace, path: Path, progress: Progress) -> None:
    """A line for each trial, with enough to check the run by hand."""
    spare_tables(path, trace.experiment)
    header = ["trial", "row", "label", "sigma", "tau", "k", "revealed_at"]
    _write(path, [*header, *(f"p_{name}" for name in trace.label_names)], _trial_rows(trace, progress))


def _write(path: Path, header: Sequence[str], safe_rows: Rows) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="replace", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(_cell, header))
        writer.writerows(safe_rows)


def _cell(value: object) -> object:
    """A leading apostrophe is how spreadsheets mark text."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    return None if isinstance(value, float) and math.isnan(value) else value


def _trial_rows(trace: Trace, progress: Progress) -> Iterator[Sequence[object]]:
    stream, count, names = trace.stream, len(trace), [_cell(name) for name in trace.label_names]
    step = _CELLS_AT_ONCE // (len(names) + 7)
    for start in range(0, count, step):
        progress.report("Writing the trials", start / count)
        part = slice(start, min(start + step, count))
        yield from zip(
            range(start + 1, part.stop + 1),
            stream.rows[part].tolist(),
            [names[label] for label in trace.labels[part].tolist()],
            _written(stream.examples.sigma[part]),
            _written(trace.tau[part]),
            _ks(trace, start + 1, part.stop),
            [trial + 1 if trial < count else None for trial in trace.timetable.learned_at[part].tolist()],
            *map(_written, trace.p_values[part].T),
            strict=True,
        )
    progress.check()


def _written(numbers: Floats) -> list[str]:
    """The shortest texts that read back exactly, as `repr` gives, but several times faster."""
    return msgspec.json.encode(numbers.tolist())[1:-1].decode().split(",")


def _ks(trace: Trace, first: int, last: int) -> list[int | None]:
    """K never falls, so it is the same throughout a stretch whose ends agree."""
    if (k := trace.k_at(first)) == trace.k_at(last):
        return [k] * (last - first + 1)
    middle = (first + last) // 2
    return _ks(trace, first, middle) + _ks(trace, middle + 1, last)
