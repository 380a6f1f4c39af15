"""Dates and times as people write them, turned into seconds since 1970 in UTC.

A time with no zone is taken as UTC, which keeps both its order and its calendar day.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache

import numpy as np

from tcmviz.support.arrays import Floats

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = (
    rf"\d{{1,4}}(?P<mark>[-/.])\d\d?(?P=mark)\d{{1,4}}|\d\d?[-./ ]+{_MONTH}[-,/ ]+\d{{2,4}}"
    rf"|{_MONTH} \d\d?,? \d{{4}}"
)
_CLOCK = r"\d\d?:\d\d\b.*"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? "
_DATE = re.compile(rf"(?:{_WEEKDAY})?(?P<day>{_DAY})(?:[T,: ]+(?P<clock>{_CLOCK}))?|{_CLOCK}", re.IGNORECASE)
_CLOCK_PARTS = re.compile(
    r"(\d+):(\d+)(?::(\d+(?:[.,]\d+)?))? ?(?:([ap])\.?m\b\.?)? ?([a-z]*) ?(?:([-+])(\d\d?):?(\d\d)?)?",
    re.IGNORECASE,
)
_HOURS_AHEAD = {"CET": 1, "CEST": 2, "BST": 1, "EET": 2, "EEST": 3, "EST": -5, "EDT": -4, "CST": -6}
_HOURS_AHEAD |= {"CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "AEST": 10, "AEDT": 11}
_EPOCH = datetime(1970, 1, 1)
_DAY_SECONDS = 86_400
_YEAR_1990, _YEAR_2001, _YEAR_2040, _YEAR_2100 = 631_152_000, 1_000_000_000, 2_208_988_800, 4_102_444_800
# A spreadsheet stores a date as the number of days since 1900.
SERIAL_OF_1955, SERIAL_OF_2000, SERIAL_OF_2040 = 20_090, 36_526, 51_136
_SERIAL_OF_1970 = 25_569


def is_date(cell: str) -> bool:
    """Return whether a tidy cell is written like a date, a time of day, or both."""
    return _DATE.fullmatch(cell) is not None


def seconds_of_texts(cells: list[str], day_first: bool) -> Floats:
    """Return the time of each cell, or NaN if it has no calendar day. `day_first` settles 01/02/2024."""
    return np.fromiter((_seconds(cell.strip(), day_first) for cell in cells), float, len(cells))


def _seconds(cell: str, day_first: bool) -> float:
    try:
        moment = datetime.fromisoformat(cell)
        return moment.timestamp() if moment.tzinfo else (moment - _EPOCH).total_seconds()
    except ValueError:
        if (parts := _DATE.fullmatch(" ".join(cell.split()))) and parts["day"]:
            return _midnight(parts["day"].lower(), day_first) + _after_midnight(parts["clock"] or "0:00")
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


def _after_midnight(clock: str) -> float:
    parts = _CLOCK_PARTS.match(clock)
    assert parts is not None
    hour, minute, second, half, zone, sign, hours, minutes = parts.groups("")
    on_the_clock = int(hour) % 12 + 12 * (half in "pP") if half else int(hour)
    ahead = int(sign + hours) * 60 + int(sign + (minutes or "0")) if sign else 0
    ahead = ahead or 60 * _HOURS_AHEAD.get(zone.upper(), 0)
    return (on_the_clock * 60 + int(minute) - ahead) * 60 + float(second.replace(",", ".") or 0)


def seconds_of_numbers(numbers: Floats, is_named_a_time: bool) -> Floats | None:
    """Return the times that a column of numbers stands for, or None if it does not look like calendar times.

    Epoch numbers may count seconds, milliseconds, microseconds or nanoseconds. Only a column with a time's
    name may also hold a spreadsheet's days, or dates such as 20240131.
    """
    low, high = float(np.nanmin(numbers)), float(np.nanmax(numbers))
    first, last = (_YEAR_1990, _YEAR_2100) if is_named_a_time else (_YEAR_2001, _YEAR_2040)
    for in_a_second in (1, 1e3, 1e6, 1e9):
        if first <= low / in_a_second and high / in_a_second < last:
            return numbers / in_a_second
    if is_named_a_time and low > SERIAL_OF_1955 and high < SERIAL_OF_2040:
        return (numbers - _SERIAL_OF_1970) * _DAY_SECONDS
    if is_named_a_time and low > 1900_00_00 and high < 2100_00_00:
        days, places = np.unique(numbers, return_inverse=True)
        seconds = seconds_of_texts([f"{day:.0f}" for day in days], True)
        return seconds[places] if (np.isnan(seconds) == np.isnan(days)).all() else None
    return None
