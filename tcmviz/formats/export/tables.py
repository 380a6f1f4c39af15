"""CSV files, in UTF-8, that a spreadsheet reads rightly and opens without running anything in them."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import msgspec
import numpy as np

from tcmviz.analysis.listing import ListColumn
from tcmviz.analysis.predictions import Predictions
from tcmviz.engine.regions import in_region, regions_in_full
from tcmviz.engine.trace import Trace
from tcmviz.formats.destination import FileKind, tables_of, writing
from tcmviz.formats.export.kinds import LISTED_TRIALS, PREDICTIONS, TRIALS
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress

Rows = Iterable[Sequence[object]]

_FORMULA = re.compile(r"\s*[=+\-@]\s*\S")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_CELLS_AT_ONCE = 20_000


def write_csv(path: Path, kind: FileKind, header: Sequence[str], rows: Rows) -> None:
    """None and NaN are empty cells, and other numbers have full precision."""
    cells = [[_cell(value) for value in row] for row in rows]
    words = [value for row in (header, *cells) for value in row if isinstance(value, str)]
    with writing(path, kind) as file:
        _write(file, header, cells, words)


def write_trials(trace: Trace, delta: float, path: Path, progress: Progress) -> None:
    """A line for each trial, with enough to check the run by hand."""
    header = ["trial", "row", "label", "sigma", "tau", "k", "revealed_at"]
    header += [*(f"p_{name}" for name in trace.label_names), "region", "error", "confidence", "credibility"]
    header += ["level"] if trace.adaptive else []
    groups = trace.stream.calibrated_groups(trace.experiment)
    header += ["group"] if groups else []
    words = [*trace.label_names, *(groups.names if groups else ())]
    with writing(path, TRIALS, tables_of(trace.experiment)) as file:
        _write(file, header, _trial_rows(trace, delta, progress), words)


def write_list(trace: Trace, columns: list[ListColumn], trials: Ints, path: Path, progress: Progress) -> None:
    header = [column.heading for column in columns]
    categories = (name for column in trace.stream.columns for name in column.categories or ())

    def rows() -> Iterator[Sequence[object]]:
        for part in _parts(len(trials), len(header), progress):
            yield from zip(*(map(_cell, column.cells(trials[part])) for column in columns), strict=True)

    with writing(path, LISTED_TRIALS, tables_of(trace.experiment)) as file:
        _write(file, header, rows(), [*header, *trace.label_names, *categories])


def write_predictions(predictions: Predictions, delta: float, path: Path, progress: Progress) -> None:
    """Write a line for each new row: its region and p-values, then its identifiers, and last its note."""
    names, confidence, credibility = predictions.label_names, predictions.confidence, predictions.credibility
    header = ["row", "region", "confidence", "credibility", *(f"p_{name}" for name in names)]
    identifiers = predictions.identifiers
    header += [f"new_{name}" if name in (*header, "note") else name for name in identifiers]
    texts = [*identifiers.values(), predictions.note]

    def rows() -> Iterator[Sequence[object]]:
        for part in _parts(len(predictions), len(header), progress):
            p_values = predictions.p_values[part]
            numbers = map(_written, (confidence[part], credibility[part], *p_values.T))
            regions = regions_in_full(p_values, predictions.level(delta), names)
            words = (map(_cell, column[part]) for column in texts)
            yield from zip(predictions.rows[part].tolist(), regions, *numbers, *words, strict=True)

    with writing(path, PREDICTIONS) as file:
        _write(file, [*header, "note"], rows(), chain(header, *texts))


def _parts(count: int, width: int, progress: Progress) -> Iterator[slice]:
    step = _CELLS_AT_ONCE // width + 1
    for start in range(0, count, step):
        progress.report("Writing the table", start / count)
        yield slice(start, min(start + step, count))
    progress.check()


def _write(file: BinaryIO, header: Sequence[str], safe_rows: Rows, words: Iterable[str]) -> None:
    """Excel needs a byte-order mark for `words` beyond ASCII. It trips scripts, so other files have none."""
    encoding = "utf-8" if all(map(str.isascii, words)) else "utf-8-sig"
    text = io.TextIOWrapper(file, encoding, errors="replace", newline="")
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(safe_rows)
    text.detach()


def _cell(value: object) -> object:
    """A leading apostrophe is how spreadsheets mark text."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    return None if isinstance(value, float) and math.isnan(value) else value


def _trial_rows(trace: Trace, delta: float, progress: Progress) -> Iterator[Sequence[object]]:
    stream, count, names = trace.stream, len(trace), [_cell(name) for name in trace.label_names]
    groups = stream.calibrated_groups(trace.experiment)
    group_names = np.array([_cell(name) for name in groups.names] if groups else [], dtype=object)
    for part in _parts(count, len(names) + 11, progress):
        levels = trace.levels(delta)[part]
        yield from zip(
            range(part.start + 1, part.stop + 1),
            stream.rows[part].tolist(),
            [names[label] for label in trace.labels[part].tolist()],
            _written(stream.examples.sigma[part]),
            _written(trace.tau[part]),
            _ks(trace, part.start + 1, part.stop),
            [trial + 1 if trial < count else None for trial in trace.timetable.learned_at[part].tolist()],
            *map(_written, trace.p_values[part].T),
            regions_in_full(trace.p_values[part], levels, trace.label_names),
            (1 - in_region(trace.true_p[part], levels)).tolist(),
            _written(1 - trace.second_p[part]),
            _written(trace.largest_p[part]),
            *([_written(levels)] if trace.adaptive else []),
            *([group_names[groups.of_example[part]]] if groups else []),
            strict=True,
        )


def _written(numbers: Floats) -> list[str]:
    """The shortest texts that read back exactly, as `repr` gives, but several times faster."""
    return msgspec.json.encode(numbers.tolist())[1:-1].decode().split(",")


def _ks(trace: Trace, first: int, last: int) -> list[int | None]:
    """K falls only at a restart, so it is the same throughout any other stretch whose ends agree."""
    if (k := trace.k_at(first)) == trace.k_at(last) and trace.timetable.last_restart(last - 1) < first:
        return [k] * (last - first + 1)
    middle = (first + last) // 2
    return _ks(trace, first, middle) + _ks(trace, middle + 1, last)
