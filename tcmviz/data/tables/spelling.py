"""What the text of one cell means."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import islice

# Beyond this the squares in a distance or a variance overflow.
LARGEST_NUMBER = 1e150
_CELLS_EXAMINED = 1_000

SPREADSHEET_ERRORS = frozenset(
    {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
    # Excel writes them in its own language: German, French, then Spanish, Italian and Portuguese.
    | {"#nv", "#wert!", "#bezug!", "#zahl!", "#valeur!", "#nom?", "#nombre!", "#nul!"}
    | {"#n/d", "#¡div/0!", "#¡valor!", "#¡ref!", "#¿nombre?", "#valore!", "#rif!", "#valor!", "#nome?"}
)
MISSING_TEXT = SPREADSHEET_ERRORS | {"", "?", "na", "n/a", "nan", "null", "<na>", "\\n"}
# Among numbers an error value is reported like a stray word, and a dash is a way to leave a cell empty.
MISSING_NUMBER = (MISSING_TEXT - SPREADSHEET_ERRORS) | {".", "-", "--", "–", "—"}
# Among numbers these are reported as stray words, and never make categories however often they recur.
NO_VALUE = SPREADSHEET_ERRORS | {"none", "missing", "unknown", "n.a.", "n.d.", "nd", "k.a.", "inf", "-inf"}


def _number_pattern(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{grouping} '’]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}|\d+"
    digits = rf"(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+"
    currency = r"(?: ?[$€£¥₹₩₽] ?)?"
    return re.compile(
        rf"(?P<open>\()?(?P<sign>[-+]?){currency}(?P<inner>-?)(?P<digits>{digits})(?P<power>[eE][-+]?\d+)?"
        rf"(?P<percent> ?%)?{currency}(?P<trailing>-?)(?(open)\))",
        re.ASCII,
    )


_NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d\d?:\d\d\b.*"
_DATE = re.compile(
    rf"(?:\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}|\d\d?[-. ]+{_MONTH}[-, ]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})"
    rf"(?:[T, ]+{_TIME})?|{_TIME}",
    re.IGNORECASE,
)
_INVISIBLE = dict.fromkeys([*range(0x09), *range(0x0E, 0x1C), 0x7F, 0x200B, 0xFEFF])


def tidy(cell: str) -> str:
    """The text as it looks: composed accents, single spaces and none at the ends."""
    if cell.isascii() and cell.isprintable() and " " not in cell:
        return cell
    return " ".join(unicodedata.normalize("NFC", cell).translate(_INVISIBLE).split())


def is_missing(cell: str, spellings: frozenset[str]) -> bool:
    return tidy(cell).lower() in spellings


def is_date(cell: str) -> bool:
    return _DATE.fullmatch(tidy(cell)) is not None


def read_number(cell: str, decimal: str) -> float | None:
    """The value of a number in any usual format, such as 1,234.50, −3, (3), €5 or 12%."""
    if not (cell.isascii() and cell.isprintable()):
        cell = tidy(unicodedata.normalize("NFKC", cell)).replace("−", "-").replace("–", "-")
    match = _NUMBER[decimal].fullmatch(cell.strip())
    if match is None:
        return None
    signs = "".join(match[part] or "" for part in ("open", "sign", "inner", "trailing"))
    digits = re.sub(rf"[^\d{decimal}]", "", match["digits"]).replace(",", ".")
    if len(signs) > 1 or digits.count(".") > 1:
        return None
    # One that is too large stays finite, to be refused if it is used.
    value = min(float(digits + (match["power"] or "")), LARGEST_NUMBER**2) / (100 if match["percent"] else 1)
    return value if signs in ("", "+") else -value


def looks_numeric(cell: str) -> bool:
    """Whether the cell is a number with either decimal mark."""
    return read_number(cell, ".") is not None or read_number(cell, ",") is not None


def guess_decimal(cells: Iterable[str]) -> tuple[str | None, list[str]]:
    """The mark that more cells need, if either is, and the cells such as 1,234 that both would fit."""
    marked = islice((cell for cell in cells if "," in cell or "." in cell), _CELLS_EXAMINED)
    fits = {cell: [mark for mark in ".," if read_number(cell, mark) is not None] for cell in marked}
    lead = [*fits.values()].count(["."]) - [*fits.values()].count([","])
    return ("." if lead > 0 else ",") if lead else None, [cell for cell in fits if len(fits[cell]) == 2]
