"""Save arrays that were given from Python in a *sidecar*: an npz file beside the experiment's JSON file."""

import hashlib
import io
import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from tcmviz.data.dataset import Dataset, Origin, SourceColumn
from tcmviz.data.loading import digest_of
from tcmviz.errors import Refusal
from tcmviz.support.atomic import replacing
from tcmviz.support.limits import MAX_FEATURES, most_labels

_NAME = re.compile(r"[^/\\]*-[0-9a-f]{12}\.npz")
_MOST_BYTES_SEARCHED = 64_000_000
# The fields of a dataset that are either None, or a number for each example.
_FOR_EACH_EXAMPLE = ("times", "label_times", "predictability")


class Sidecar(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind", tag="arrays"):
    """What the JSON file records about the arrays, in place of the experiment's source."""

    path: str
    sha256: str
    label_names: tuple[str, ...]
    feature_names: tuple[str, ...]
    image_side: int | None
    model_outputs: bool = False
    origin: Origin | None = None
    time_name: str = ""
    calendar_times: bool = False
    model_name: str = ""
    other_models: "tuple[Sidecar, ...]" = ()
    """Each further model has a file of its own."""
    model: str = ""
    """The name of the model in use, if it is not this first one."""


def write_sidecar(dataset: Dataset, beside: Path, *, private: bool = False) -> Sidecar:
    """Write the arrays next to the file `beside`.

    The name includes a digest of the contents, so a save that fails halfway leaves the earlier arrays intact.
    """
    buffer = io.BytesIO()
    own: dict[str, Any] = {}
    if columns := dataset.own_columns:
        described = msgspec.json.encode([(column.name, column.categories) for column in columns])
        own = {"columns": np.frombuffer(described, np.uint8), "cells": [column.values for column in columns]}
    optional = {name: getattr(dataset, name) for name in (*_FOR_EACH_EXAMPLE, "row_times", "set_aside")}
    own |= {name: values for name, values in optional.items() if values is not None and len(values)}
    np.savez(buffer, X=dataset.objects, y=dataset.labels, rows=dataset.rows, **own)
    digest = hashlib.sha256(buffer.getbuffer()).hexdigest()
    path = beside.with_name(f"{beside.stem}-{digest[:12]}.npz")
    if digest_of(path) != digest:
        with replacing(path, private=private) as file:
            file.write(buffer.getbuffer())
    return Sidecar(
        path.name,
        digest,
        dataset.label_names,
        dataset.feature_names,
        dataset.image_side,
        dataset.model_outputs,
        dataset.origin,
        dataset.time_name,
        dataset.calendar_times,
        model_name=dataset.model_name,
        other_models=tuple(write_sidecar(each, beside, private=private) for each in dataset.other_models),
    )


def read_sidecar(sidecar: Sidecar, beside: Path) -> Dataset:
    path = beside.parent / sidecar.path
    if (digest := digest_of(path)) != sidecar.sha256:
        problem = "have changed" if digest else "cannot be found"
        raise Refusal(f"Its arrays, {sidecar.path}, {problem}: put the original beside the experiment.")
    misfit = Refusal(f"Its arrays, {sidecar.path}, do not fit what it says of them: save it again.")
    try:
        with np.load(path, allow_pickle=False) as arrays:
            objects = np.ascontiguousarray(arrays["X"].astype(np.float64, casting="safe", copy=False))
            labels, rows = (arrays[name].astype(np.int64, casting="safe") for name in ("y", "rows"))
            columns = _columns(arrays) if "columns" in arrays else ()
            optional = {
                name: arrays[name].astype(np.float64)
                for name in (*_FOR_EACH_EXAMPLE, "row_times")
                if name in arrays
            }
            set_aside = np.asarray(arrays.get("set_aside", ()), np.int64).ravel()
    except Exception:  # numpy, zipfile and zlib each raise several kinds of error for a damaged file.
        raise misfit from None
    dataset = Dataset(
        objects,
        labels,
        sidecar.label_names,
        sidecar.feature_names,
        rows,
        sidecar.image_side,
        sidecar.model_outputs,
        origin=sidecar.origin,
        own_columns=columns,
        time_name=sidecar.time_name,
        calendar_times=sidecar.calendar_times,
        set_aside=set_aside,
        model_name=sidecar.model_name,
        other_models=tuple(read_sidecar(each, beside) for each in sidecar.other_models),
        **optional,
    )
    if not _is_sound(dataset):
        raise misfit
    return dataset


def _columns(arrays: Any) -> tuple[SourceColumn, ...]:
    described = msgspec.json.decode(
        arrays["columns"].tobytes(), type=list[tuple[str, tuple[str, ...] | None]]
    )
    pairs = zip(described, arrays["cells"].astype(np.float64), strict=True)
    return tuple(SourceColumn(name, values, categories) for (name, categories), values in pairs)


def _is_sound(dataset: Dataset) -> bool:
    """Check every shape and range, because the compiled kernels do not check their bounds."""
    count, features, side = dataset.labels.size, len(dataset.feature_names), dataset.image_side
    optional = (getattr(dataset, name) for name in _FOR_EACH_EXAMPLE)
    return bool(
        dataset.labels.shape == dataset.rows.shape == (count,)
        and dataset.objects.shape == (count, features)
        and all(each is None or each.shape == (count,) for each in optional)
        and (dataset.times is not None) == bool(dataset.time_name)
        and (dataset.times is not None or dataset.label_times is None)
        and (
            dataset.row_times is None
            or all(len(dataset.row_times) == len(c.values) for c in dataset.own_columns)
        )
        and count > 0
        and 0 < features <= MAX_FEATURES
        and 2 <= len(dataset.label_names) <= most_labels(dataset.model_outputs)
        and 0 <= dataset.labels.min() <= dataset.labels.max() < len(dataset.label_names)
        and (side is None or (side > 0 and side * side == features))
        and (features == len(dataset.label_names) or not dataset.model_outputs)
        and np.isfinite(dataset.objects).all()
        and all(
            (each.objects.shape, each.model_outputs) == (dataset.objects.shape, True)
            and np.array_equal(each.labels, dataset.labels)
            for each in dataset.other_models
        )
    )


def remove_unused_sidecars(folder: Path, names: Iterable[str]) -> None:
    """Delete each of the named sidecars that no experiment or lesson in `folder` mentions.

    A backup such as week3.json.bak counts as an experiment. If one cannot be read, nothing is deleted.
    """
    if not (unused := {name for name in names if _NAME.fullmatch(name)}):
        return
    with suppress(OSError):
        for path in folder.iterdir():
            if text := _text_of_document(path):
                spellings = ((name, each) for name in unused for each in (name, json.dumps(name)[1:-1]))
                unused -= {name for name, spelling in spellings if spelling in text}
        for name in unused:
            (folder / name).unlink(missing_ok=True)


def _text_of_document(path: Path) -> str:
    """Return the text of a file that might be an experiment or a lesson, and "" for any other file."""
    is_named_so = any(suffix in path.name.lower() for suffix in (".json", ".toml"))
    if not path.is_file() or not (is_named_so or os.access(path, os.R_OK)):
        return ""
    with path.open("rb") as file:
        head = file.read(100)
        if not is_named_so and b"tcmviz-experiment" not in head:
            return ""
        return (head + file.read(_MOST_BYTES_SEARCHED)).decode(json.detect_encoding(head), errors="replace")
