"""Traces and studies as pandas data frames. Nothing else needs pandas, so it is not a dependency."""

from importlib import import_module
from itertools import compress
from typing import Any

import numpy as np

from tcmviz.engine.regions import in_region
from tcmviz.engine.trace import Trace
from tcmviz.errors import Refusal
from tcmviz.sweep.results import SweepResult
from tcmviz.sweep.tables import sheet_by_trial, sheet_of


def _pandas() -> Any:
    try:
        return import_module("pandas")
    except ModuleNotFoundError:
        raise Refusal("A data frame needs pandas: run `pip install pandas`.") from None


def trace_frame(trace: Trace, delta: float) -> Any:
    pandas, names, errors = _pandas(), trace.label_names, trace.errors(delta)
    # Few regions are distinct, so each is written once. Packed rows sort far faster than rows of Booleans.
    inside = in_region(trace.p_values, delta)
    packed = np.ascontiguousarray(np.packbits(inside, axis=1))
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    regions = np.fromiter((tuple(compress(names, row)) for row in inside[firsts]), object)
    columns = {
        "row": trace.stream.rows[: len(trace)],
        "label": pandas.Categorical.from_codes(trace.labels, names),
        "region": regions[kinds],
        "size": trace.sizes(delta),
        "error": errors,
        "uncertain": trace.uncertain(delta),
        "empty": trace.empty(delta),
        "confidence": 1 - trace.second_p,
        "credibility": trace.largest_p,
        **{f"p_{name}": p_values for name, p_values in zip(names, trace.p_values.T, strict=True)},
    }
    return pandas.DataFrame(columns, pandas.RangeIndex(1, len(trace) + 1, name="trial"))


def reading_frame(reading: SweepResult, by_n: bool) -> Any:
    header, rows = sheet_by_trial([reading]) if by_n else sheet_of(reading)
    rows = [[np.nan if cell is None else cell for cell in row] for row in rows]
    return _pandas().DataFrame(rows, columns=header).set_index(header[: 2 if by_n else 1])
