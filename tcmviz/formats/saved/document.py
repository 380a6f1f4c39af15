"""A session as plain JSON values, with nothing left to a default."""

import json
import os
from functools import cache, partial, reduce
from operator import or_
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from tcmviz.data.sources import Arrays, Synthetic, Table
from tcmviz.data.synthetic import RECIPES
from tcmviz.experiment import Experiment
from tcmviz.formats.saved.migrations import runs_in
from tcmviz.formats.saved.sidecars import Sidecar, read_sidecar, write_sidecar
from tcmviz.formats.session import Session
from tcmviz.predictors.base import require_no_python_object
from tcmviz.predictors.registry import PREDICTORS


def document_of(session: Session, path: Path) -> Any:
    """`path` is where the document will be. Arrays are written beside it."""
    for run in session.experiments:
        require_no_python_object(run.predictor, "saved")
    sidecar_of = cache(partial(write_sidecar, beside=path))

    def plain(value: Any) -> Any:
        if isinstance(value, Arrays):
            value = sidecar_of(value.dataset)
        elif isinstance(value, Table):
            value = replace(value, path=_relative(value.path, path.parent))
        elif isinstance(value, Synthetic) and RECIPES[value.name].noise_parameter:
            value = replace(value, noise=value.noise_in_force)
        if isinstance(value, msgspec.Struct):
            config = value.__struct_config__
            tag = {config.tag_field: config.tag} if config.tag_field else {}
            return tag | {name: plain(each) for name, each in asdict(value).items()}
        if isinstance(value, dict):
            return {name: plain(each) for name, each in value.items()}
        return [plain(each) for each in value] if _holds_more(value) else value

    return plain(session)


def session_of(document: Any, path: Path) -> Session:
    """Raises `ValidationError` for the document's own faults, and `Refusal` for those of its arrays."""
    dataset_of = cache(partial(read_sidecar, beside=path))
    for run in runs_in(document):
        if run["source"].get("kind") == "arrays":
            run["source"] = Arrays(dataset_of(msgspec.convert(run["source"], Sidecar)))
    session = msgspec.convert(document, _session_with_any_predictor())
    runs = (Experiment(**asdict(run)) for run in session.experiments)
    experiment, *pins = (_as_in_memory(run, path.parent) for run in runs)
    return replace(Session(**asdict(session)), experiment=experiment, pins=tuple(pins))


def _session_with_any_predictor() -> Any:
    """msgspec tells tagged values apart only within a union, and the registry is open."""
    predictor = ("predictor", reduce(or_, PREDICTORS.values()), Experiment().predictor)
    run: Any = msgspec.defstruct("Experiment", [predictor], bases=(Experiment,), frozen=True)
    fields: Any = [("experiment", run), ("pins", tuple[run, ...], ())]
    return msgspec.defstruct("Session", fields, bases=(Session,), frozen=True)


def laid_out(value: Any, indent: str = "") -> str:
    """Indented JSON in which a list of numbers or names takes one line."""
    inner = f"{indent}  "
    if isinstance(value, dict) and value:
        lines = [f"{inner}{laid_out(name)}: {laid_out(each, inner)}" for name, each in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if _holds_more(value):
        return "[\n" + ",\n".join(inner + laid_out(each, inner) for each in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False, default=lambda numpy_number: numpy_number.item())


def _holds_more(value: Any) -> bool:
    nested = (tuple, list, dict, msgspec.Struct)
    return isinstance(value, tuple | list) and len(value) > 0 and isinstance(value[0], nested)


def _relative(table: str, folder: Path) -> str:
    try:
        return Path(os.path.relpath(table, folder)).as_posix()
    except ValueError:  # On another Windows drive.
        return Path(table).as_posix()


def _as_in_memory(experiment: Experiment, folder: Path) -> Experiment:
    source = experiment.source
    if isinstance(source, Table):
        if "\0" in source.path:
            raise msgspec.ValidationError("a table's path holds a null character")
        return experiment.but(source=replace(source, path=os.path.normpath(folder / source.path)))
    if isinstance(source, Synthetic):
        return experiment.but(source=source.with_noise(source.noise))
    return experiment
