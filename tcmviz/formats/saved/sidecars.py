"""Arrays given from Python, kept in an npz file beside their experiment."""

import hashlib
import io
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from tcmviz.data.dataset import Dataset
from tcmviz.data.loading import digest_of
from tcmviz.data.origin import Origin, SourceColumn
from tcmviz.errors import Refusal
from tcmviz.support.atomic import replacing
from tcmviz.support.limits import MAX_FEATURES, most_labels


class Sidecar(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind", tag="arrays"):
    path: str
    sha256: str
    label_names: tuple[str, ...]
    feature_names: tuple[str, ...]
    image_side: int | None
    model_outputs: bool = False
    origin: Origin | None = None


def write_sidecar(dataset: Dataset, beside: Path) -> Sidecar:
    """Named by its contents, so that a save that fails halfway leaves the earlier arrays as they were."""
    buffer = io.BytesIO()
    own: dict[str, Any] = {}
    if columns := dataset.own_columns:
        described = msgspec.json.encode([(column.name, column.categories) for column in columns])
        own = {"columns": np.frombuffer(described, np.uint8), "cells": [column.values for column in columns]}
    np.savez(buffer, X=dataset.objects, y=dataset.labels, rows=dataset.rows, **own)
    digest = hashlib.sha256(buffer.getbuffer()).hexdigest()
    path = beside.with_name(f"{beside.stem}-{digest[:12]}.npz")
    if digest_of(path) != digest:
        with replacing(path) as file:
            file.write(buffer.getbuffer())
    return Sidecar(
        path.name,
        digest,
        dataset.label_names,
        dataset.feature_names,
        dataset.image_side,
        dataset.model_outputs,
        dataset.origin,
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
    except Exception:  # numpy, zipfile and zlib each have several of their own.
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
    """The compiled kernels check no bounds, so nothing reaches them on trust."""
    count, features, side = dataset.labels.size, len(dataset.feature_names), dataset.image_side
    return bool(
        dataset.labels.shape == dataset.rows.shape == (count,)
        and dataset.objects.shape == (count, features)
        and count > 0
        and 0 < features <= MAX_FEATURES
        and 2 <= len(dataset.label_names) <= most_labels(dataset.model_outputs)
        and 0 <= dataset.labels.min() <= dataset.labels.max() < len(dataset.label_names)
        and (side is None or (side > 0 and side * side == features))
        and (features == len(dataset.label_names) or not dataset.model_outputs)
        and np.isfinite(dataset.objects).all()
    )


def remove_sidecars(beside: Path) -> None:
    """Those that no experiment in the folder names. Only for autosaves: a user's may be needed elsewhere."""
    with suppress(OSError):
        for path in beside.parent.glob(f"{beside.stem}-*.npz"):
            if not any(path.name.encode() in each.read_bytes() for each in beside.parent.glob("*.json")):
                path.unlink()
