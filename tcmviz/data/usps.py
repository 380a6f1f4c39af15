"""The paper's data: 9,298 digits scanned by the U.S. Postal Service (Le Cun et al., 1990).

Its publisher states no licence, so it is downloaded on first use rather than shipped.
"""

import gzip
import logging
import os
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tcmviz.data.dataset import Dataset
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats
from tcmviz.support.progress import Progress

ADDRESS = "https://hastie.su.domains/ElemStatLearn/datasets/"
TIMEOUT_SECONDS = 20.0

_SIDE = 16
_DIGITS = 10
# Parsing holds the GIL, so it is done in pieces of a few milliseconds.
_BYTES_AT_ONCE = 2**17


@dataclass(frozen=True)
class Part:
    """One published file. A download must match `sha256`; every copy must match `digit_counts`."""

    name: str
    sha256: str
    digit_counts: tuple[int, ...]


PARTS = (
    Part(
        "zip.train.gz",
        "66ebf231ab51f2cf6ac1a892d0f98ccffee1079d7a5db638c1f11f366046ca16",
        (1194, 1005, 731, 658, 652, 556, 664, 645, 542, 644),
    ),
    Part(
        "zip.test.gz",
        "8dacc3c6e136af6c3488de9e5113a7daf140c8c2f1f0b61c54ee02f03f1a962f",
        (359, 264, 198, 166, 200, 160, 170, 147, 166, 177),
    ),
)


def is_at_hand() -> bool:
    """Whether `load` can do without the network. The files' contents are not read."""
    return all(_find(part) for part in PARTS)


def load(progress: Progress) -> Dataset:
    """The training file and then the test file, as raw pixels in [−1, 1]."""
    tables = [_read(part, _find(part) or _download(part, progress), progress) for part in PARTS]
    table = np.concatenate(tables)
    return Dataset(
        objects=np.ascontiguousarray(table[:, 1:]),
        labels=table[:, 0].astype(np.int64),
        label_names=tuple(map(str, range(_DIGITS))),
        feature_names=tuple(f"pixel_{row}_{column}" for row in range(_SIDE) for column in range(_SIDE)),
        rows=np.arange(1, len(table) + 1, dtype=np.int64),
        image_side=_SIDE,
    )


def _folder() -> Path:
    if chosen := os.environ.get("TCMVIZ_DATA_DIR"):
        return Path(chosen).expanduser()
    from platformdirs import user_cache_path

    return user_cache_path("tcmviz", appauthor=False)


def _find(part: Part) -> Path | None:
    packed = _folder() / part.name
    # Some browsers unpack a file as they save it. Unlike Path.is_file, isfile survives a closed folder.
    return next(filter(os.path.isfile, (packed, packed.with_suffix(""))), None)


def _by_hand() -> str:
    names = " and ".join(part.name for part in PARTS)
    return f"save {names} from {ADDRESS} in {_folder()}, or in any folder that you name in TCMVIZ_DATA_DIR"


def _read(part: Part, path: Path, progress: Progress) -> Floats:
    try:
        table = _parse(path, sum(part.digit_counts), progress)
    except PermissionError as error:
        raise Refusal(f"{path} may not be read: allow that, or {_by_hand()}.") from error
    except (OSError, EOFError, zlib.error, ValueError) as error:
        raise Refusal(f"{path} is damaged or is not a table of numbers: {_by_hand()}.") from error
    if not _holds_the_digits(table, part):
        raise Refusal(
            f"{path} does not hold the {sum(part.digit_counts):,} USPS digits it should: {_by_hand()}."
        )
    return table


def _parse(path: Path, expected_rows: int, progress: Progress) -> Floats:
    """The file's numbers. Reading stops once there are too many rows."""
    pieces, rows = [], 0
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
        while rows <= expected_rows and (lines := file.readlines(_BYTES_AT_ONCE)):
            progress.report(f"Reading {path.name}", rows / expected_rows)
            if filled := [line for line in lines if not line.isspace()]:
                pieces.append(np.loadtxt(filled, ndmin=2, comments=None))
                rows += len(filled)
    return np.concatenate(pieces)


def _holds_the_digits(table: Floats, part: Part) -> bool:
    digits, pixels = table[:, 0], table[:, 1:]
    return (
        pixels.shape[1] == _SIDE**2
        and np.array_equal(np.sort(digits), np.repeat(np.arange(_DIGITS), part.digit_counts))
        and (float(pixels.min()), float(pixels.max())) == (-1, 1)
    )


def _download(part: Part, progress: Progress) -> Path:
    progress.report(f"Downloading {part.name}")
    try:
        return progress.wait_for(lambda: _retrieve(part, progress))
    except (OSError, ValueError) as error:
        raise Refusal(f"USPS could not be downloaded ({_cause(error)}): {_by_hand()}.") from error


def _retrieve(part: Part, progress: Progress) -> Path:
    """Only for an absent file: pooch would replace a copy whose checksum differs."""
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(
        progressbar=_ProgressBar(f"Downloading {part.name}", progress),
        chunk_size=2**14,
        timeout=TIMEOUT_SECONDS,
    )
    address, checksum = ADDRESS + part.name, f"sha256:{part.sha256}"
    return Path(pooch.retrieve(address, checksum, fname=part.name, path=_folder(), downloader=downloader))


def _cause(error: OSError | ValueError) -> str:
    import requests

    match error:
        case requests.HTTPError(response=requests.Response(status_code=status)):
            return f"the server answered {status}"
        case requests.Timeout():
            return "the server did not answer in time"
        case requests.RequestException():
            return "the connection failed"
        case OSError():
            return "its folder cannot be written"
        case _:
            return "what arrived has the wrong checksum"


@dataclass
class _ProgressBar:
    """A `Progress` with the methods that pooch expects of a progress bar."""

    activity: str
    progress: Progress
    total: int = 0
    received: int = 0

    def update(self, byte_count: int) -> None:
        self.received += byte_count
        self.progress.report(self.activity, min(1, self.received / self.total) if self.total else None)

    def reset(self) -> None:
        self.received = 0

    def close(self) -> None:
        """There is nothing to release."""
