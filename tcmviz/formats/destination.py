"""Guard every output, so that it never replaces an input or a file of another kind.

A writer declares its `FileKind` and opens its file with `writing`. The code that takes the name from the
user also calls `require_destination`, so that a wrong name is refused before any long work begins.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from tcmviz.data.sources import Table
from tcmviz.data.tables.choices import TABLE_SUFFIXES
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.support.atomic import replacing, require_replaceable, require_writable_folder, unwritable

_TAKEN_SUFFIXES = {*TABLE_SUFFIXES, ".json", ".toml", ".png", ".pdf", ".gif", ".svg", ".html"}
_HEAD_BYTES = 2**16


@dataclass(frozen=True)
class FileKind:
    """A kind of file that tcmviz writes, and how to know one again."""

    name: str
    """What messages call it, such as "a PNG picture"."""
    suffixes: tuple[str, ...]
    """Its suffixes, the usual one first. A suffix that means nothing to tcmviz is allowed too."""
    recognises: Callable[[Path], bool]
    """Says whether tcmviz wrote an existing file as this kind. Having the same format is not enough."""


def begins_with(pattern: bytes) -> Callable[[Path], bool]:
    """Return a test of whether a file starts with `pattern`. It skips null bytes, to match UTF-16 too."""

    def recognises(path: Path) -> bool:
        with path.open("rb") as file:
            return re.match(pattern, file.read(_HEAD_BYTES).replace(b"\0", b""), re.DOTALL) is not None

    return recognises


def tables_of(*experiments: Experiment) -> list[Path]:
    tables = [each.source for each in experiments if isinstance(each.source, Table)]
    return [
        path for table in tables for path in (Path(table.path), table.label_path, *table.model_paths) if path
    ]


def spare_inputs(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse a path that leads to one of the inputs, by any name or link."""
    for each in inputs:
        with suppress(OSError):  # One of the two does not exist.
            if path.samefile(each):
                raise Refusal(f"{path} is a file that the experiment is read from: choose another name.")


def require_destination(path: Path, kind: FileKind, inputs: Iterable[Path] = ()) -> None:
    """Refuse to write `kind` at `path` unless that is new, empty, or a file of the same kind."""
    spare_inputs(path, inputs)
    if path.suffix.lower() in _TAKEN_SUFFIXES - {*kind.suffixes}:
        raise Refusal(f"{path} is no name for {kind.name}: give one ending in {kind.suffixes[0]}.")
    try:
        require_replaceable(path)
        require_writable_folder(path)
        has_contents = path.exists() and path.stat().st_size > 0
    except OSError as error:
        raise unwritable(path, error.strerror or str(error)) from None
    try:
        is_foreign = has_contents and not kind.recognises(path)
    except OSError as error:
        raise Refusal(
            f"{path} exists and cannot be read ({error.strerror}): "
            "close any program that has it open, or choose another name."
        ) from None
    if is_foreign:
        raise Refusal(
            f"{path} is not {kind.name} that tcmviz wrote, so it is not replaced: "
            "choose another name, or delete it first."
        )


@contextmanager
def writing(
    path: Path, kind: FileKind, inputs: Iterable[Path] = (), *, private: bool = False
) -> Iterator[BinaryIO]:
    """Check the destination, and yield a file that appears there, whole, only if the block succeeds."""
    require_destination(path, kind, inputs)
    with replacing(path, private=private) as file:
        yield file
