"""Where the files that ship with the program are, and where it keeps what it compiles."""

import hashlib
import os
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parent.parent


def asset(*parts: str) -> Path:
    """Return the path of a file under `assets/`. An installed wheel has that folder inside the package."""
    installed = _PACKAGE / "_assets"
    return (installed if installed.is_dir() else _PACKAGE.parent / "assets").joinpath(*parts)


@cache
def kernel_folder() -> Path:
    """Return the folder for compiled kernels, which is named after everything that they are made from.

    A kernel has the constants of other modules compiled into it, so any edit to the packages that
    kernels import gives a new folder.
    """
    digest = hashlib.sha256(f"{sys.version} {version('numba')} {version('numpy')}".encode())
    for package in ("predictors", "support"):
        for path in sorted((_PACKAGE / package).rglob("*.py")):
            digest.update(path.read_bytes())
    root = os.environ.get("TCMVIZ_CACHE_DIR") or user_cache_path("tcmviz", appauthor=False)
    return Path(root) / "kernels" / digest.hexdigest()[:16]
