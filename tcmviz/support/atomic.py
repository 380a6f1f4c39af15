"""Write a file completely or not at all.

The contents go to a hidden draft beside the target, which is renamed over the target once it is whole.
"""

import errno
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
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
    """Call `act`, and try again for about a second while another program holds `path` open.

    On Windows any reader of a file is in the way, but one such as a virus scanner soon lets go.
    """
    for pause in (*_PAUSES, 0):
        try:
            return act()
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EBUSY):
                raise
        time.sleep(pause)
    raise FileInUse(path)


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` if the block succeeds.

    A `private` file can be read only by its owner. Any other keeps the permissions of the file that it
    replaces. To write a file that the user has named, use `formats.destination.writing`, which also checks
    that nothing of value is overwritten.
    """
    # A link is followed, so that it stays a link and the file behind it is replaced.
    target = Path(os.path.realpath(path))
    draft = _draft_beside(target)
    try:
        require_replaceable(path)
        _remove_abandoned_drafts(target.parent)
        mode = 0o600 if private or target.exists() else 0o666
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists() and not private:
            shutil.copymode(target, draft)
        patiently(lambda: draft.replace(target), path)
    except OSError as error:
        raise unwritable(path, error.strerror or str(error)) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def require_replaceable(path: Path) -> None:
    """Refuse a folder, a device or a read-only file, which a rename would replace without complaint."""
    if not path.parent.is_dir():
        raise unwritable(path, f"there is no folder {path.parent}")
    if path.exists() and not path.is_file():
        raise unwritable(path, "it is not an ordinary file")
    if path.exists() and not os.access(path, os.W_OK):
        raise unwritable(path, "it is read-only")


def require_writable_folder(path: Path) -> None:
    """Raise `OSError` unless a file can be made beside `path`. Only trying tells that on every system."""
    draft = _draft_beside(Path(os.path.realpath(path)))
    draft.touch(0o600, exist_ok=False)
    patiently(draft.unlink, path)


def unwritable(path: Path, cause: str) -> Refusal:
    return Refusal(f"{path} could not be written ({cause[:1].lower()}{cause[1:]}): choose another place.")


def _draft_beside(target: Path) -> Path:
    """Return a new name for a draft in the target's folder."""
    return target.parent / _DRAFT.format(uuid.uuid4().hex[:12])


def _remove_abandoned_drafts(folder: Path) -> None:
    """Remove what killed processes left behind. A recent draft stays, as its writer may still be at work."""
    for draft in folder.glob(_DRAFT.format("*")):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()
