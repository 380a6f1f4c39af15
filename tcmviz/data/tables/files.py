"""From a file on disk to clean UTF-8, within the limits on size."""

import codecs
import gzip
import io
import zipfile
import zlib
from pathlib import Path

from tcmviz.errors import Refusal
from tcmviz.support.limits import MAX_FEATURES, MAX_ROWS

MAX_BYTES = 500_000_000
MAX_CELLS = 100_000_000
# Leaves room for the label and for columns that are left out.
MAX_COLUMNS = MAX_FEATURES + 1_000
# What spreadsheets save. With more to choose from, a lone accented letter passes for Hebrew or Chinese.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1256", "cp932", "cp949", "gb18030"),
)


def file_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            problem = "is not a file" if path.exists() else "does not exist"
            raise Refusal(f"{str(path)!r} {problem}: give the path of a table.")
        _require_bytes(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise Refusal(f"{str(path)!r} cannot be opened: {error.strerror}.") from error


def gunzipped(data: bytes) -> bytes:
    if not data.startswith(b"\x1f\x8b"):
        return data
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise Refusal("The gzip file is damaged or cut short: copy or download it again.") from error
    _require_bytes(len(data))
    return data


def archive_members(data: bytes) -> list[str]:
    """The names inside a zip archive, which xlsx, ods and npz files are. Other files have none."""
    if not data.startswith(b"PK\x03\x04"):
        return []
    try:
        members = zipfile.ZipFile(io.BytesIO(data)).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise Refusal("The file is damaged or cut short: save or copy it again.") from error
    _require_bytes(sum(member.file_size for member in members))
    return [member.filename for member in members]


def utf8_text(data: bytes) -> bytes:
    """The text in UTF-8, with no byte-order mark and with every line ending in a line feed."""
    import chardet

    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) + 1)["encoding"]
    unreadable = Refusal("The file is not readable text, a workbook or npz: save the table as CSV in UTF-8.")
    if encoding is None:
        raise unreadable
    try:
        text = data if encoding == "ascii" else data.decode(encoding).encode()
    except UnicodeError as error:
        raise unreadable from error
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if not text.isascii():
        # Files that were joined end to end keep their marks.
        text = text.replace(codecs.BOM_UTF8, b"")
    return text if text.endswith(b"\n") else text + b"\n"


def require_shape(rows: int, columns: int) -> None:
    if rows > MAX_ROWS:
        raise Refusal(f"The table has more than the limit of {MAX_ROWS:,} rows: save a sample of them.")
    require_cells(rows, columns)


def require_cells(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Refusal(
            f"The table has {columns:,} columns; the limit is {MAX_FEATURES:,} features: save fewer."
        )
    if rows * columns > MAX_CELLS:
        raise Refusal(
            f"{rows:,} rows of {columns:,} columns pass the limit of {MAX_CELLS:,} cells: use fewer."
        )


def _require_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal(
            f"The file holds more than the limit of {MAX_BYTES // 10**6} MB: save a sample of its rows."
        )
