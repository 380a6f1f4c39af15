"""Saving a session as a JSON file, and opening it again. docs/saving.md describes the format."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from tcmviz.data.tables.choices import is_json_lines
from tcmviz.errors import Refusal
from tcmviz.formats.destination import FileKind, begins_with, tables_of, writing
from tcmviz.formats.saved.document import document_of, laid_out, session_of
from tcmviz.formats.saved.migrations import VERSION, migrate
from tcmviz.formats.session import Session
from tcmviz.text.wording import shortened

FORMAT = "tcmviz-experiment"
# Room for a few learning functions written out over the longest run.
MAX_BYTES = 64_000_000
_LONGEST_RECORD = 2**20


_begins_as_experiment = begins_with(rb'[^{\["]{0,9}\{\s*"format"\s*:\s*"%b"' % FORMAT.encode())


def _holds_experiment(path: Path) -> bool:
    """One that was written by hand may name its format last, and one that is damaged does not parse."""
    with suppress(Refusal):
        return _begins_as_experiment(path) or _names_format(_parsed(path))
    return False


EXPERIMENT = FileKind("an experiment", (".json",), _holds_experiment)


def is_experiment_file(path: Path) -> bool:
    """By how it begins, or else by its suffix. JSON Lines is a table, even in a file that ends in .json."""
    with suppress(OSError):
        if path.is_file() and _begins_as_experiment(path):
            return True
        if path.is_file() and _begins_as_json_lines(path):
            return False
    return path.suffix.lower() == ".json"


def _begins_as_json_lines(path: Path) -> bool:
    with path.open("rb") as file:
        return is_json_lines(file.read(_LONGEST_RECORD))


def save_session(session: Session, path: Path, *, arrays_beside: Path | None = None) -> None:
    """Arrays are named after the file, or after `arrays_beside`, which is in the same folder."""
    beside = _real(arrays_beside or path)
    with writing(path, EXPERIMENT, tables_of(*session.experiments)) as file:
        document = {"format": FORMAT, "version": VERSION, "session": document_of(session, beside)}
        # A file name that is not Unicode becomes JSON's own escapes.
        data = f"{laid_out(document)}\n".encode(errors="backslashreplace")
        if len(data) > MAX_BYTES:
            raise Refusal(
                f"The experiment passes the limit of {MAX_BYTES // 10**6} MB: "
                "unpin runs that have their own learning function."
            )
        file.write(data)


def load_session(path: Path) -> Session:
    """Tables are not read or checked here, so that one that has moved can still be located."""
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
        return session_of(document.get("session"), _real(path))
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
