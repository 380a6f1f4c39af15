"""Save a session as a JSON file, and open it again. docs/saving.md describes the format."""

import json
import os
from contextlib import suppress
from functools import cache, partial, reduce
from operator import or_
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, astuple, replace

from tcmviz.data.sources import Arrays, Synthetic, Table
from tcmviz.data.synthetic import RECIPES
from tcmviz.data.tables.choices import is_json_records
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.formats.destination import FileKind, begins_with, tables_of, writing
from tcmviz.formats.privacy import session_for_others
from tcmviz.formats.saved.migrations import VERSION, migrate, runs_in
from tcmviz.formats.saved.sidecars import Sidecar, read_sidecar, remove_unused_sidecars, write_sidecar
from tcmviz.formats.session import Session
from tcmviz.predictors.base import require_no_python_object
from tcmviz.predictors.registry import PREDICTORS
from tcmviz.text.wording import shortened

FORMAT = "tcmviz-experiment"
# This leaves room for a few learning functions, each written out over the longest run.
MAX_BYTES = 64_000_000
_LONGEST_RECORD = 2**20


_begins_as_experiment = begins_with(rb'[^{\["]{0,9}\{\s*"format"\s*:\s*"%b"' % FORMAT.encode())


def _holds_experiment(path: Path) -> bool:
    """Try the start and then the whole: a damaged file does not parse, and an edited one is in any order."""
    with suppress(Refusal):
        return _begins_as_experiment(path) or _names_format(_parsed(path))
    return False


EXPERIMENT = FileKind("an experiment", (".json",), _holds_experiment)


def is_experiment_file(path: Path) -> bool:
    """Tell an experiment from a table by its start, or else by its suffix. JSON Lines is always a table."""
    with suppress(OSError):
        if path.is_file() and _begins_as_experiment(path):
            return True
        if path.is_file() and _begins_as_json_records(path):
            return False
    return path.suffix.lower() == ".json"


def _begins_as_json_records(path: Path) -> bool:
    with path.open("rb") as file:
        return is_json_records(file.read(_LONGEST_RECORD))


def save_session(
    session: Session, path: Path, *, arrays_beside: Path | None = None, private: bool = False
) -> None:
    """Write the session without its left-out columns, and remove the arrays that it supersedes.

    The arrays' file is named after `path`, or after `arrays_beside`, which must be in the same folder.
    If `private`, only their owner can read the files.
    """
    beside, superseded = _real(arrays_beside or path), _sidecars_named_in(path)
    with writing(path, EXPERIMENT, tables_of(*session.experiments), private=private) as file:
        # Someone who has hidden the experiment from others means to hide its arrays too.
        is_hidden = private or (path.exists() and not path.stat().st_mode & 0o077)
        contents = _document_of(session_for_others(session), beside, is_hidden)
        document = {"format": FORMAT, "version": VERSION, "session": contents}
        # The bytes of a file name that is not Unicode are written as JSON escapes.
        data = f"{_laid_out(document)}\n".encode(errors="backslashreplace")
        if len(data) > MAX_BYTES:
            raise Refusal(
                f"The experiment passes the limit of {MAX_BYTES // 10**6} MB: "
                "unpin runs that have their own learning function."
            )
        file.write(data)
    remove_unused_sidecars(beside.parent, superseded)


def _sidecars_named_in(path: Path) -> list[str]:
    """Return the names of the npz files that the experiment at `path` uses, if there is one to read."""
    with suppress(Refusal, msgspec.ValidationError):
        if _names_format(document := _parsed(path)):
            sources = (run["source"] for run in runs_in(document.get("session")))
            firsts = [msgspec.convert(each, Sidecar) for each in sources if each.get("kind") == "arrays"]
            return [each.path for first in firsts for each in (first, *first.other_models)]
    return []


def load_session(path: Path) -> Session:
    """Open a saved experiment. Its tables are not read yet, so one that has moved can still be located."""
    document = _parsed(path)
    if not _names_format(document):
        raise Refusal(f"{path} is not a tcmviz experiment: open one that tcmviz saved, or a table as CSV.")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise _damaged(path, "it has no version number")
    if version > VERSION:
        raise Refusal(
            f"{path} was saved by a newer tcmviz, as version {shortened(str(version), 9)} of the format: "
            "upgrade tcmviz to open it."
        )
    try:
        migrate(document.get("session"), version)
        return _session_of(document.get("session"), _real(path))
    except (msgspec.ValidationError, UnicodeError) as error:
        raise _damaged(path, str(error).replace("`$", "`session")) from None
    except Refusal as refusal:
        raise Refusal(f"{path} cannot be opened. {shortened(str(refusal), 400)}") from None


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _parsed(path: Path) -> Any:
    try:
        if not path.is_file():
            problem = "is not a file" if path.exists() else "does not exist"
            raise Refusal(f"{path} {problem}: give the path of a saved experiment.")
        if path.stat().st_size > MAX_BYTES:
            raise Refusal(
                f"{path} is larger than any saved experiment ({MAX_BYTES // 10**6} MB): choose another file."
            )
        data = path.read_bytes()
    except OSError as error:
        raise Refusal(f"{path} cannot be read ({error.strerror}): check its permissions.") from None
    try:
        return json.loads(data)
    except json.JSONDecodeError as error:
        raise _damaged(path, f"the JSON breaks off or goes wrong at line {error.lineno}") from None
    except (ValueError, RecursionError):
        raise _damaged(path, "it is not JSON in UTF-8") from None


def _damaged(path: Path, how: str) -> Refusal:
    return Refusal(f"{path} is damaged ({shortened(how, 240)}): correct it, or open another copy.")


def _names_format(document: Any) -> bool:
    return isinstance(document, dict) and document.get("format") == FORMAT


def _document_of(session: Session, path: Path, private: bool) -> Any:
    """Return the session as JSON values, with every default written out. Write its arrays beside `path`."""
    for run in session.experiments:
        require_no_python_object(run.predictor, "saved")
    sidecar_of = cache(partial(write_sidecar, beside=path, private=private))

    def plain(value: Any) -> Any:
        if isinstance(value, Arrays):
            value = replace(sidecar_of(value.dataset), model=value.model)
        elif isinstance(value, Table):
            value = replace(value, path=_relative(value.path, path.parent))
        elif isinstance(value, Synthetic) and RECIPES[value.name].noise_parameter:
            value = replace(value, noise=value.noise_in_force)
        if isinstance(value, msgspec.Struct):
            config = value.__struct_config__
            tag = {config.tag_field: config.tag} if config.tag_field else {}
            return tag | dict(zip(value.__struct_encode_fields__, map(plain, astuple(value)), strict=True))
        if isinstance(value, dict):
            return {name: plain(each) for name, each in value.items()}
        return [plain(each) for each in value] if _is_nested(value) else value

    return plain(session)


def _session_of(document: Any, path: Path) -> Session:
    """Convert JSON values to a session. Bad values raise `ValidationError`, and bad arrays `Refusal`."""
    dataset_of = cache(partial(read_sidecar, beside=path))
    for run in runs_in(document):
        if run["source"].get("kind") == "arrays":
            sidecar = msgspec.convert(run["source"], Sidecar)
            run["source"] = Arrays(dataset_of(replace(sidecar, model="")), sidecar.model)
    session = msgspec.convert(document, _session_with_any_predictor())
    runs = (Experiment(**asdict(run)) for run in session.experiments)
    experiment, *pins = (_as_in_memory(run, path.parent) for run in runs)
    return replace(Session(**asdict(session)), experiment=experiment, pins=tuple(pins))


def _session_with_any_predictor() -> Any:
    """Return a subclass of `Session` whose predictor may be of any kind that is registered at this moment.

    msgspec can choose a class by its tag only among the members of a union, so that union is built here.
    """
    predictor = ("predictor", reduce(or_, PREDICTORS.values()), Experiment().predictor)
    run: Any = msgspec.defstruct("Experiment", [predictor], bases=(Experiment,), frozen=True)
    runs: Any = [("experiment", run), ("pins", tuple[run, ...], ())]
    return msgspec.defstruct("Session", runs, bases=(Session,), frozen=True)


def _laid_out(value: Any, indent: str = "") -> str:
    """Return indented JSON in which a list of numbers or names takes one line."""
    inner = f"{indent}  "
    if isinstance(value, dict) and value:
        lines = [f"{inner}{_laid_out(name)}: {_laid_out(each, inner)}" for name, each in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if _is_nested(value):
        return "[\n" + ",\n".join(inner + _laid_out(each, inner) for each in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False, default=lambda numpy_number: numpy_number.item())


def _is_nested(value: Any) -> bool:
    nested = (tuple, list, dict, msgspec.Struct)
    return isinstance(value, tuple | list) and len(value) > 0 and isinstance(value[0], nested)


def _relative(table: str, folder: Path) -> str:
    try:
        return Path(os.path.relpath(table, folder)).as_posix()
    except ValueError:  # The table is on another Windows drive.
        return Path(table).as_posix()


def _as_in_memory(experiment: Experiment, folder: Path) -> Experiment:
    """Undo what saving changed: make a table's path absolute, and leave a default noise unstated."""
    source = experiment.source
    if isinstance(source, Table):
        if "\0" in source.path:
            raise msgspec.ValidationError("a table's path holds a null character")
        return experiment.but(source=replace(source, path=os.path.normpath(folder / source.path)))
    if isinstance(source, Synthetic):
        return experiment.but(source=source.with_noise(source.noise))
    return experiment
