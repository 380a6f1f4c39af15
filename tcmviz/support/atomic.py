"""Writing a file completely or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tcmviz.errors import Refusal


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, which takes its place if the block succeeds.

    The temporary path has the same suffix, for writers that choose their format by it.
    """
    # A link is followed, so that it stays a link and the file behind it is replaced.
    target = Path(os.path.realpath(path))
    draft = target.parent / f".tcmviz-{uuid.uuid4().hex[:12]}{path.suffix}"
    try:
        _check_replaceable(target)
        draft.touch(exist_ok=False)
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise Refusal(f"{path} could not be written ({cause}): choose another place.") from error
    finally:
        with suppress(OSError):
            draft.unlink()


def _check_replaceable(target: Path) -> None:
    """Renaming over a folder, a device or a read-only file is never what was meant."""
    if not target.exists():
        return
    if not target.is_file():
        raise OSError("it is not an ordinary file")
    if not os.access(target, os.W_OK):
        raise OSError("it is read-only")
