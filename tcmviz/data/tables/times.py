"""Reads when each row of a table came, and when its label did. `spelling.py` reads the single cells."""

import re
from dataclasses import replace

import numpy as np

from tcmviz.data.tables.columns import DATES, Column
from tcmviz.data.tables.roles import Roles
from tcmviz.data.tables.spelling import is_named_a_time, seconds_of_numbers, seconds_of_texts, zones_in
from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats
from tcmviz.text.wording import counted, quoted

_NOT_A_ROW_S_TIME = re.compile(r"(?i)birth|born|dob|expir|due|death|label|outcome|resolved|closed")
_A_LABEL_S_TIME = re.compile(r"(?i)label|outcome|resolved|closed|confirmed|reviewed")
_MOST_TIMES_MISSING = 0.05
_DAY_SECONDS = 86_400
# Databases fill an empty date with 1970, 1900, the year 1 or the year 9999.
_FIRST_REAL_TIME, _LAST_REAL_TIME = 2 * _DAY_SECONDS, 1e10


def read_times(roles: Roles) -> None:
    """Read the time column that is asked for, or else the likeliest one that raises no question."""
    asked, label_time = roles.column("time"), roles.column("label time")
    for column in [asked] if asked else _likely_times(roles):
        times, roles.calendar_times = _seconds(roles, column, is_needed=bool(asked or label_time))
        if asked and np.isnan(times).all():
            raise Refusal(
                f"{quoted(asked.name)} holds neither dates nor numbers: choose another column (--time)."
            )
        if asked or np.isnan(times).mean() <= _MOST_TIMES_MISSING:
            roles.given[column.name], roles.times = "time", _without_gaps(roles, column, times)
            break
    if label_time:
        _read_label_times(roles, label_time)
    elif not asked and (found := roles.column("time")):
        roles.note(
            f"The check of the order follows the times in {quoted(found.name)}. To run in that order, "
            "do not shuffle (--time)."
        )
    dated = (c for c in roles.free() if c.flaw == DATES and _A_LABEL_S_TIME.search(c.name))
    if roles.times is not None and not label_time and (likely := next(dated, None)):
        roles.note(
            f"Each label counts as known at once. If {quoted(likely.name)} says when it came, give that "
            "column the role of label time (--label-time)."
        )


def _likely_times(roles: Roles) -> list[Column]:
    dated = [c for c in roles.free() if c.flaw == DATES and not _NOT_A_ROW_S_TIME.search(c.name)]
    own = [c for c in dated if c not in roles.features and c.name not in roles.table.joined]
    return [] if roles.choices.time is False else sorted(own, key=lambda c: not is_named_a_time(c.name))


def _without_gaps(roles: Roles, column: Column, times: Floats) -> Floats:
    """Give a row with no time that of the row above it, or else of the first row that has one."""
    if not len(blank := np.flatnonzero(is_missing := np.isnan(times))):
        return times
    roles.note(
        f"{quoted(column.name)} has no time in {counted(len(blank), 'row')}, such as "
        f"{roles.table.place(blank[0])}: each takes the time of the row above."
    )
    return times[np.maximum.accumulate(np.where(is_missing, is_missing.argmin(), np.arange(len(times))))]


def _read_label_times(roles: Roles, column: Column) -> None:
    if roles.times is None:
        raise Refusal("The labels' times need the time of each row too: choose its column (--time).")
    if column.numbers is not None and roles.times.min() >= 0:
        # A negative number stands for never. Among epoch numbers, so does 0.
        is_time = column.numbers > 0 if roles.calendar_times else column.numbers >= 0
        column = replace(column, numbers=np.where(is_time, column.numbers, np.nan))
    times, is_calendar = _seconds(roles, column, is_needed=True)
    if is_calendar != roles.calendar_times or np.isnan(times).all():
        kind = "dates" if roles.calendar_times else "plain numbers"
        raise Refusal(
            f"The rows' times are {kind}, and {quoted(column.name)} holds none: choose another column "
            "(--label-time)."
        )
    # A word such as "never" is as good as a blank, but a cell with digits was meant as a time.
    cells = column.texts(roles.progress)
    for row in np.flatnonzero(np.isnan(times)).tolist():
        if re.search("[1-9]", cell := cells.spellings[cells.codes[row]]) and cell.strip() != "-1":
            raise Refusal(
                f"{quoted(column.name)} has {quoted(cell)} in {roles.table.place(row)}, which is no time: "
                "correct it, or leave it blank for never."
            )
    if is_calendar:
        times = _to_end_of_day(roles, column, _without_fillers(roles, column, times))
        _note_one_sided_zone(roles, column)
    if len(early := np.flatnonzero(times < roles.times)):
        roles.note(
            f"{quoted(column.name)} is earlier than the row's own time in {counted(len(early), 'row')}, such "
            f"as {roles.table.place(early[0])}: those labels count as coming just after their rows."
        )
    roles.label_times = times


def _without_fillers(roles: Roles, column: Column, times: Floats) -> Floats:
    """Read a placeholder date as never. Taken as a real time, 1970 would make the label known at once."""
    assert roles.times is not None
    is_filler = (times > _LAST_REAL_TIME) | (
        (times < _FIRST_REAL_TIME) & (roles.times.min() > _FIRST_REAL_TIME)
    )
    if len(rows := np.flatnonzero(is_filler)):
        roles.note(
            f"{quoted(column.name)} has an impossible date in {counted(len(rows), 'row')}, such as "
            f"{roles.table.place(rows[0])}: those labels count as never coming."
        )
    return np.where(is_filler, np.nan, times)


def _to_end_of_day(roles: Roles, column: Column, times: Floats) -> Floats:
    """Move labels that have no time of day to the end of their day, so that no earlier row can see them."""
    assert roles.times is not None
    if (times % _DAY_SECONDS > 0).any() or not (roles.times % _DAY_SECONDS).any():
        return times
    roles.note(
        f"{quoted(column.name)} gives no time of day, so each label counts as coming at the end of its day."
    )
    return times + _DAY_SECONDS - 1


def _note_one_sided_zone(roles: Roles, label_time: Column) -> None:
    texts = [each for each in (roles.column("time"), label_time) if each and each.numbers is None]
    bare = [each.name for each in texts if not zones_in(each.texts(roles.progress).spellings)]
    if len(bare) == 1 and len(texts) == 2:
        roles.note(f"{quoted(bare[0])} names no time zone, and the other times do: it is taken to be in UTC.")


def _seconds(roles: Roles, column: Column, *, is_needed: bool) -> tuple[Floats, bool]:
    """Return a column's times, with NaN where it has none, and whether they are calendar times."""
    if column.numbers is not None:
        seconds = seconds_of_numbers(column.numbers, column.name)
        return (column.numbers, False) if seconds is None else (seconds, True)
    texts = column.texts(roles.progress)
    if (seconds := seconds_of_texts(texts.spellings, roles.choices.day_first)) is not None:
        if is_needed and (
            unknown := [zone for zone, is_known in zones_in(texts.spellings).items() if not is_known]
        ):
            roles.note(
                f"The time zone {quoted(unknown[0])} in {quoted(column.name)} is unknown or ambiguous, and "
                "is taken to be UTC: if that matters, write an offset such as +05:30."
            )
        return seconds[texts.codes], True
    roles.note(unclear_dates=True)
    question = (
        f"The dates in {quoted(column.name)}, such as {quoted(max(texts.spellings))}, could have the day or "
        "the month first: say which (--day-first or --no-day-first)"
    )
    if is_needed:
        raise Refusal(f"{question}.")
    roles.note(f"{question}, for the check of the order and the groups to follow them.")
    return np.full(len(texts.codes), np.nan), True
