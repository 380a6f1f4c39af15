"""The first step: open a file, unpack it and decode its text, within the limits on size."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
from pathlib import Path, PurePosixPath
from typing import Any

from tcmviz.data.tables.choices import ENCODINGS, TABLE_SUFFIXES
from tcmviz.errors import Refusal
from tcmviz.support.limits import MAX_FEATURES, MAX_ROWS
from tcmviz.text.wording import listed, quoted

MAX_BYTES = 500_000_000
MAX_CELLS = 100_000_000
# Leaves room for the label and for columns that are left out.
MAX_COLUMNS = MAX_FEATURES + 1_000
_START_BYTES = 10_000
_PACKED: dict[str, tuple[bytes, Any]] = {
    "gzip": (rb"\x1f\x8b", gzip),
    "bz2": (rb"BZh\d(1AY&SY|\x17rE8)", bz2),
    "xz": (rb"\xfd7zXZ", lzma),
}
_PICKLE = "a pickle, which could run any code and so is never loaded: save the arrays with numpy.save"
_NOT_READ = {
    rb"RD[ABX][23]\n|X\n\0\0\0": "R data: load it in R, and save the table with write.csv",
    rb"\$FL[23]": "SPSS data: save it as CSV, in SPSS or with pandas.read_spss",
    rb"<stata_dta>|[n-s][\x01\x02]\x01\0": "Stata data: save it as CSV, in Stata or with pandas.read_stata",
    rb"(?is)[\s\xef\xbb\xbf]*(<[!?].*)?<(!doctype )?html": "a web page, not a table: download the raw file",
    rb"\x80[\x02-\x05][\x95c\]}(\x8a]": _PICKLE,
    rb'([#`/].*\n)+\{ *"': "JSON, but not JSON Lines: give an object on each line, and no more",
    rb"version https://git-lfs": "only a Git LFS pointer to a table: download the raw file",
}


def file_bytes(path: Path) -> bytes:
    try:
        if not path.is_file():
            problem = "is not a file" if path.exists() else "does not exist"
            raise Refusal(f"{str(path)!r} {problem}: give the path of a table.")
        _require_bytes(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise Refusal(f"{str(path)!r} cannot be opened: {error.strerror}.") from error


def unpacked(data: bytes, depth: int = 2) -> tuple[bytes, list[str]]:
    """Return the table's own bytes, and their members if they are a workbook or npz, which are zip files."""
    kind = next((kind for kind, (signature, _) in _PACKED.items() if re.match(signature, data)), "zip")
    if depth < 0 or (kind == "zip" and not data.startswith(b"PK\x03\x04")):
        if not data:
            raise Refusal("The file is empty: choose one that holds a table.")
        if found := [
            what for signature, what in _NOT_READ.items() if re.match(signature, data[:_START_BYTES])
        ]:
            raise Refusal(f"The file is {found[0]}.")
        return data, []
    try:
        if kind == "zip":
            archive = zipfile.ZipFile(io.BytesIO(data))
            _require_bytes(sum(member.file_size for member in archive.infolist()))
            members = archive.namelist()
            if any(re.fullmatch(r"\[Content_Types\]\.xml|content\.xml|.*\.npy", name) for name in members):
                return data, members
            if any(name.endswith("data.pkl") for name in members):  # As torch.save writes it.
                raise Refusal(f"The file is {_PICKLE}.")
            data = archive.read(_only_table(members))
        else:
            data = _PACKED[kind][1].open(io.BytesIO(data)).read(MAX_BYTES + 1)
    except (Refusal, MemoryError):
        raise
    except Exception as error:  # Each library has several of its own.
        raise Refusal(f"The {kind} file is damaged, cut short or locked: get another copy.") from error
    _require_bytes(len(data))
    return unpacked(data, depth - 1)


def _only_table(members: list[str]) -> str:
    files = [name for name in members if not re.search(r"(?i)(^|/)(\.|read_?me|licen[cs]e)[^/]*$|/$", name)]
    tables = [name for name in files if PurePosixPath(name).suffix.lower() in TABLE_SUFFIXES] or files
    if len(tables) != 1:
        held = listed([quoted(name) for name in tables or members])
        raise Refusal(f"The zip archive holds {held}, not one table: unpack it, and open the one you want.")
    return tables[0]


def utf8_text(data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """Return the text in UTF-8, with line feeds and no byte-order mark, and the encoding that it had."""
    import chardet

    known = ["ascii", "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32", *ENCODINGS]
    # A lone accent may come anywhere, but chardet copies what it looks at.
    extent = _START_BYTES if data.isascii() else len(data) + 1
    encoding = encoding or chardet.detect(data, include_encodings=known, max_bytes=extent)["encoding"]
    if encoding is None:
        raise Refusal("The file is not readable text, or any other kind of table: save it as CSV in UTF-8.")
    encoding = re.sub("^ascii$|^utf-8-sig$", "utf-8", codecs.lookup(encoding).name)
    try:
        text = data if encoding == "utf-8" and data.isascii() else data.decode(encoding).encode()
    except UnicodeError as error:
        raise Refusal(f"The file is not text in {encoding}: choose another encoding (--encoding).") from error
    text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
    if not text.isascii():
        # Files that were joined end to end keep their marks.
        text = text.replace(codecs.BOM_UTF8, b"")
    return text if text.endswith(b"\n") else text + b"\n", encoding


def encoding_note(text: bytes, encoding: str) -> str:
    """Return a note that names the encoding beside the first few words that depend on it."""
    at = found.start() if (found := re.search(rb"[\x80-\xff]", text)) else 0
    words = re.findall(r'[^\s,;|"]+', text[max(at - 20, 0) : at + _START_BYTES].decode(errors="ignore"))
    some = listed([quoted(word) for word in dict.fromkeys(words) if not word.isascii()][:3]) or "no accents"
    return f"Read as {encoding}, which gives {some}. If that is wrong, choose another encoding (--encoding)."


def require_shape(rows: int, columns: int) -> None:
    """Refuse a table that is empty, or that passes a limit on rows, columns or cells."""
    if not rows:
        raise Refusal("The file has no rows of data: choose one that holds a table.")
    if rows > MAX_ROWS:
        raise Refusal(f"The table has more than the limit of {MAX_ROWS:,} rows: save a sample of them.")
    if columns > MAX_COLUMNS:
        raise Refusal(f"There are {columns:,} columns; the limit is {MAX_FEATURES:,} features: save fewer.")
    if rows * columns > MAX_CELLS:
        raise Refusal(f"{rows:,} × {columns:,} passes the limit of {MAX_CELLS:,} cells: use fewer.")


def _require_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal(f"The file passes the limit of {MAX_BYTES // 10**6} MB: save a sample of its rows.")
