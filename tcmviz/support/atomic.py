"""Writing a file completely or not at all, leaving nothing behind even if the process is killed."""

import errno
import os
import shutil
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, TypeVar

from tcmviz.errors import Refusal

_Result = TypeVar("_Result")

_DRAFT = ".tcmviz-{}.draft"
_ABANDONED_SECONDS = 3600
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4)


class FileInUse(Refusal):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is open in another program: close it there, and try again.")


def patiently(act: Callable[[], _Result], path: Path) -> _Result:
    """On Windows any reader of a file is in the way, and one such as a virus scanner soon lets go."""
    for pause in (*_PAUSES, 0):
        try:
            return act()
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EBUSY):
                raise
        time.sleep(pause)
    raise FileInUse(path)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yield a file with no name, which takes the place of `path` if the block succeeds.

    This is for the program's own files. A user's are written through `formats.destination`.
    """
    # A link is followed, so that it stays a link and the file behind it is replaced.
    target = Path(os.path.realpath(path))
    draft = target.parent / _DRAFT.format(uuid.uuid4().hex[:12])
    try:
        require_replaceable(path)
        with _nameless_file(target.parent) as file:
            yield file
            file.flush()
            _give_name(file, draft)
        if target.exists():
            shutil.copymode(target, draft)
        patiently(lambda: draft.replace(target), path)
    except OSError as error:
        raise unwritable(path, error.strerror or str(error)) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def require_replaceable(path: Path) -> None:
    """Renaming over a folder, a device or a read-only file is never what was meant."""
    if not path.parent.is_dir():
        raise unwritable(path, f"there is no folder {path.parent}")
    if path.exists() and not path.is_file():
        raise unwritable(path, "it is not an ordinary file")
    if path.exists() and not os.access(path, os.W_OK):
        raise unwritable(path, "it is read-only")


def unwritable(path: Path, cause: str) -> Refusal:
    return Refusal(f"{path} could not be written ({cause[:1].lower()}{cause[1:]}): choose another place.")


def _nameless_file(folder: Path) -> BinaryIO:
    if sys.platform == "linux":
        with suppress(OSError):  # Not every file system has these.
            return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666), "w+b")
    return tempfile.TemporaryFile()


def _give_name(file: BinaryIO, draft: Path) -> None:
    """Linux can link the file in. Elsewhere it is copied, and a kill during the copy does leave a draft."""
    if sys.platform == "linux":
        os.fsync(descriptor := file.fileno())
        with suppress(OSError):
            # Python follows the link only when it is given a descriptor, which this path then ignores.
            os.link(f"/proc/self/fd/{descriptor}", draft, src_dir_fd=descriptor)
            return
    for earlier in draft.parent.glob(_DRAFT.format("*")):
        with suppress(OSError):
            if time.time() - earlier.stat().st_mtime > _ABANDONED_SECONDS:
                earlier.unlink()
    file.seek(0)
    with draft.open("xb") as copy:
        shutil.copyfileobj(file, copy)
        copy.flush()
        os.fsync(copy.fileno())
