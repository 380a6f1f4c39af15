"""What a piece of text means: a cell as a number, a time or no value, and a column's name as a hint.

Times become seconds since 1970. One with no zone is taken as UTC, which keeps its order and its calendar day.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import islice
from zoneinfo import ZoneInfo

import numpy as np

from tcmviz.support.arrays import Floats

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

# What people and programs call the true label, a model's prediction, its outputs and an identifier.
_OF_LABEL = r"[ ._-]?(y|labels?|class(es)?|targets?|values?|outcome|category|id|idx|index)"
_TRUE = r"(actuals?|true|truth|gold|ground[ ._-]?truth|gt|obs|observed|references?|expected)"
_PREDICTED = r"(pred(ict(ed|ions?)?|s)?|hat|scored|estimate|argmax|guess)"
TRUTH_NAME, PREDICTION_NAME = (
    re.compile(rf"\.?({_OF_LABEL}[ ._-]?)?{word}({_OF_LABEL})*", re.IGNORECASE)
    for word in (_TRUE, _PREDICTED)
)
SURE_LABEL_NAME = re.compile(r"(class|label|target)(e?s)?([ ._-]?(label|name|ids?|class))?", re.IGNORECASE)
LIKELY_LABEL_NAME = re.compile(r"y|outcome|diagnosis|species|variety|digit|response|survived", re.IGNORECASE)
PROBABILITY_WORDS = frozenset(
    {"prob", "probs", "proba", "probas", "probability", "probabilities", "softmax", "smx", "posterior"}
    | {"logit", "logits", "logprob", "logprobs", "logp", "decision"}
)
OUTPUT_WORDS = PROBABILITY_WORDS | {"p", "pr", "score", "scores", "conf", "confidence", "output", "outputs"}
OUTPUT_WORDS |= {"pred", "preds", "predicted", "prediction", "predictions", "distribution"}
_SUBJECT = "sample|case|record|serial|patient|subject|participant|student|customer|user"
IDENTIFIER_NAME = re.compile(
    r"(?i:(.*[ ._-])?(id|no\.?|nr\.?|idx)|id[ ._-].*|index|row[ ._]?(names?|num(ber)?|index|id)?|#"
    rf"|unnamed: 0(\.\d+)*|({_SUBJECT})([ ._-]?(code )?(number|id|index))?)|.*[a-z]I[dD]|__index_level_\d__"
)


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
_INVISIBLE = dict.fromkeys([*range(0x09), *range(0x0E, 0x1C), 0x7F, 0x200B, 0xFEFF])

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = (
    rf"\d{{1,4}}(?P<mark>[-/.])\d\d?(?P=mark)\d{{1,4}}|\d\d?[-./ ]+{_MONTH}[-,/ ]+\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}}"
)
_CLOCK = r"\d\d?:\d\d\b.*"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_DATE = re.compile(rf"(?:{_WEEKDAY})?(?P<day>{_DAY})(?:[T,: ]+(?P<clock>{_CLOCK}))?|{_CLOCK}", re.IGNORECASE)
# A date with points, such as 01.02.2024, always has its day first.
_DAY_OR_MONTH_FIRST = re.compile(r"\D*\d\d?[-/]\d\d?[-/]\d")
_CLOCK_PARTS = re.compile(
    r"(\d+):(\d+)(?::(\d+(?:[.,]\d+)?))? ?(?:([ap])\.?m\b\.?)? ?([a-z/_]*) ?(?:([-+])(\d\d?):?(\d\d)?)?",
    re.IGNORECASE,
)
_HOURS_AHEAD = {"CET": 1, "CEST": 2, "BST": 1, "EET": 2, "EEST": 3, "EST": -5, "EDT": -4, "CST": -6}
_HOURS_AHEAD |= {"CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AEST": 10, "AEDT": 11}
_HOURS_AHEAD |= {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "MSK": 3, "SGT": 8, "JST": 9, "KST": 9}
_TIME_WORDS = {"time", "timestamp", "ts", "date", "datetime", "dt", "epoch", "created", "updated"}
_EPOCH = datetime(1970, 1, 1)
_DAY_SECONDS = 86_400
_YEAR_1990, _YEAR_2001, _YEAR_2040, _YEAR_2100 = 631_152_000, 1_000_000_000, 2_208_988_800, 4_102_444_800
# A spreadsheet stores a date as the number of days since 1900.
SERIAL_OF_1955, SERIAL_OF_2000, SERIAL_OF_2040 = 20_090, 36_526, 51_136
_SERIAL_OF_1970 = 25_569


def tidy(cell: str) -> str:
    """Return the text as it looks: composed accents, single spaces and none at the ends."""
    if cell.isascii() and cell.isprintable() and " " not in cell:
        return cell
    return " ".join(unicodedata.normalize("NFC", cell).translate(_INVISIBLE).split())


def word_key(cell: str) -> str:
    """Return one key for words that differ only in case or space. Single letters keep their case."""
    word = tidy(cell)
    return unicodedata.normalize("NFKC", word).casefold() if len(word) > 1 else word


def words_of(name: str) -> list[str]:
    """Split a name such as predProb_1 into its words and numbers, in lower case."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def is_named_a_label(name: str) -> bool:
    return any(pattern.fullmatch(name) for pattern in (TRUTH_NAME, SURE_LABEL_NAME, LIKELY_LABEL_NAME))


def is_named_an_output(name: str) -> bool:
    return not OUTPUT_WORDS.isdisjoint(words_of(name))


def is_missing(cell: str, spellings: frozenset[str]) -> bool:
    return tidy(cell).lower() in spellings


def read_number(cell: str, decimal: str) -> float | None:
    """Return the value of a number in any usual format, such as 1,234.50, −3, (3), €5 or 12%."""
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
    """Return whether the cell is a number with either decimal mark."""
    return read_number(cell, ".") is not None or read_number(cell, ",") is not None


def guess_decimal(cells: Iterable[str]) -> tuple[str | None, list[str]]:
    """Return the decimal mark that more cells need, if any, and the cells such as 1,234 that fit both."""
    marked = islice((cell for cell in cells if "," in cell or "." in cell), _CELLS_EXAMINED)
    fits = {cell: [mark for mark in ".," if read_number(cell, mark) is not None] for cell in marked}
    lead = [*fits.values()].count(["."]) - [*fits.values()].count([","])
    return ("." if lead > 0 else ",") if lead else None, [cell for cell in fits if len(fits[cell]) == 2]


def is_date(cell: str) -> bool:
    """Return whether a cell is written like a date, a time of day, or both."""
    return _DATE.fullmatch(tidy(cell)) is not None


def seconds_of_texts(cells: Sequence[str], day_first: bool | None) -> Floats | None:
    """Return the time of each cell, or NaN if it has no calendar day.

    Unless `day_first` says so, day and month are in the order that more cells need, as 31/01/2024 does.
    The result is None if the cells fit both orders, and these give different times.
    """

    def read(day_first: bool) -> Floats:
        return np.fromiter((_seconds(cell.strip(), day_first) for cell in cells), float, len(cells))

    if day_first is not None or not any(
        map(_DAY_OR_MONTH_FIRST.match, cells[:: 1 + len(cells) // _CELLS_EXAMINED])
    ):
        return read(day_first is not False)
    by_day, by_month = read(True), read(False)
    lead = np.count_nonzero(np.isnan(by_month)) - np.count_nonzero(np.isnan(by_day))
    if not lead and not np.array_equal(by_day, by_month, equal_nan=True):
        return None
    return by_day if lead >= 0 else by_month


def _seconds(cell: str, day_first: bool) -> float:
    try:
        moment = datetime.fromisoformat(cell)
        return moment.timestamp() if moment.tzinfo else (moment - _EPOCH).total_seconds()
    except ValueError:
        if (parts := _DATE.fullmatch(" ".join(cell.split()))) and parts["day"]:
            midnight, clock = _midnight(parts["day"].lower(), day_first), parts["clock"] or "0:00"
            return _in_utc(midnight, clock)
        return np.nan


@lru_cache(maxsize=4096)
def _midnight(text: str, day_first: bool) -> float:
    numbers = re.findall(r"\d+", text)
    day: str
    month: str | int
    if named := re.search("[a-z]{3}", text):
        day, month, year = numbers[0], _MONTHS.index(named[0]) + 1, numbers[1]
    elif len(numbers[0]) > 2:
        year, month, day = numbers
    else:
        day, month, year = numbers if day_first else (numbers[1], numbers[0], numbers[2])
    # As in POSIX, the years 69 to 99 are those of the last century.
    century = 0 if len(year) > 2 else 1900 if int(year) >= 69 else 2000
    with suppress(ValueError):
        return datetime(century + int(year), int(month), int(day), tzinfo=UTC).timestamp()
    return np.nan


def _in_utc(midnight: float, clock: str) -> float:
    """Return the moment of a time of day, which may name its zone, on the day that starts at `midnight`."""
    parts = _CLOCK_PARTS.match(clock)
    assert parts is not None
    hour, minute, second, half, zone, sign, hours, minutes = parts.groups("")
    on_the_clock = int(hour) % 12 + 12 * (half in "pP") if half else int(hour)
    local = midnight + (on_the_clock * 60 + int(minute)) * 60 + float(second.replace(",", ".") or 0)
    if sign:
        return local - (int(sign + hours) * 60 + int(sign + (minutes or "0"))) * 60
    if place := _zone_of_place(zone):
        with suppress(ValueError, OverflowError):  # The day does not exist.
            return (_EPOCH + timedelta(seconds=local)).replace(tzinfo=place).timestamp()
    return local - 3600 * _HOURS_AHEAD.get(zone.upper(), 0)


@lru_cache(maxsize=64)
def _zone_of_place(name: str) -> ZoneInfo | None:
    """Return a zone such as Europe/Berlin, if this computer knows it."""
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name) if "/" in name else None
    return None


def zones_in(cells: Sequence[str]) -> dict[str, bool]:
    """Return the time zones that a sample of the cells names, each with whether it is understood."""
    zones = {}
    for cell in cells[:: 1 + len(cells) // _CELLS_EXAMINED]:
        if (date := _DATE.fullmatch(tidy(cell))) and (clock := _CLOCK_PARTS.match(date["clock"] or "")):
            zone, sign = clock[5], clock[6]
            if zone or sign:
                zones[zone] = bool(sign or zone.upper() in _HOURS_AHEAD or _zone_of_place(zone))
    return zones


def is_named_a_time(name: str) -> bool:
    return not _TIME_WORDS.isdisjoint(words := words_of(name)) or words[1:][-1:] == ["at"]


def seconds_of_numbers(numbers: Floats, name: str) -> Floats | None:
    """Return the times that a column of numbers stands for, or None if it does not look like calendar times.

    Epoch numbers may count seconds, milliseconds, microseconds or nanoseconds. Only a column that is
    called a date, or "created", may also hold a spreadsheet's days, or dates such as 20240131.
    """
    low, high = float(np.nanmin(numbers)), float(np.nanmax(numbers))
    is_named_a_date = is_named_a_time(name) and not {"time", "ts", "dt", "epoch"} & {*words_of(name)}
    first, last = (_YEAR_1990, _YEAR_2100) if is_named_a_time(name) else (_YEAR_2001, _YEAR_2040)
    for in_a_second in (1, 1e3, 1e6, 1e9):
        if first <= low / in_a_second and high / in_a_second < last:
            return numbers / in_a_second
    if is_named_a_date and low > SERIAL_OF_1955 and high < SERIAL_OF_2040:
        return (numbers - _SERIAL_OF_1970) * _DAY_SECONDS
    if is_named_a_date and low > 1900_00_00 and high < 2100_00_00:
        days, places = np.unique(numbers, return_inverse=True)
        seconds = np.array([_seconds(f"{day:.0f}", True) for day in days])
        return seconds[places] if (np.isnan(seconds) == np.isnan(days)).all() else None
    return None
