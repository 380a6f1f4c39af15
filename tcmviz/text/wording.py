"""Write numbers, and text that comes from the user, so that they read well in a sentence."""

import math
import re

_POWER = re.compile(r"(\b[nk]|\(ln n\)|\b10)\^(-?\d+(?:,\d{3})*)(?!\.?\d)")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹", ",")


def number(value: float) -> str:
    text = f"{value:,.0f}" if 1000 <= abs(value) < 1e10 and value % 1 == 0 else f"{value:.6g}"
    return text.replace("-", "−")


def score_text(score: float) -> str:
    return "∞" if math.isinf(score) else number(float(f"{score:.3g}"))


def root_text(distance: float) -> str:
    """Write a distance as a root, such as √5, if it is the root of a small whole number."""
    is_root = distance < 100 and round(distance**2, 9) % 1 == 0 and round(distance, 9) % 1 != 0
    return f"√{distance**2:.0f}" if is_root else score_text(distance)


def typeset(text: str) -> str:
    """Raise the whole powers in a text for the window, as in 10⁶. Raised, n^0.4 would be illegible."""
    return _POWER.sub(lambda power: power[1] + power[2].translate(_RAISED), text)


def round_up(value: float, steps: tuple[float, ...] = (1, 1.5, 2, 3, 4, 6, 8, 10)) -> float:
    """Return the next round number. An axis that grows in such steps seldom has to be redrawn."""
    if not 0 < value < math.inf:
        return 1.0
    unit = 10.0 ** math.floor(math.log10(value))
    return next((step * unit for step in steps if step * unit >= value * (1 - 1e-9)), 10 * unit)


def percent(share: float, digits: int = 1) -> str:
    """Write an observed share, such as 35.9%."""
    return f"{100 * share:.{digits}f}%"


def percent_short_of_ends(share: float) -> str:
    """Write a share with enough digits that it never looks like 0% or 100% unless it is."""
    digits = next((each for each in range(1, 8) if 0 < round(100 * share, each) < 100), 1)
    return percent(share, digits)


def span(low: float, high: float) -> str:
    """Write a range of shares, such as 11–60%."""
    return f"{100 * low:.0f}–{100 * high:.0f}%"


def level(delta: float) -> str:
    """Write a chosen δ with no trailing zeros, such as 5% or 0.25%."""
    return f"{100 * delta:.6g}%"


def adapted_level(value: float) -> str:
    """Write a value of the adaptive level, which may lie below 0 or above 1, such as 3.27% or −0.4%."""
    digits = 3 if abs(value) < 0.99 else 4
    return f"{number(float(f'{100 * value:.{digits}g}'))}%"


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def ordinal(number: int) -> str:
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{suffix}"


def shortened(text: str, length: int) -> str:
    """Put a text on one line of at most `length` characters."""
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "…"


def named(text: str, length: int = 24) -> str:
    """Write the name of a label, group or column within a sentence: `shortened`, and in curly quotes."""
    return f"“{shortened(text, length)}”"


def p_value_text(p_value: float, delta: float) -> str:
    """Write a p-value with enough digits that it never looks equal to δ, or to 0, unless it is."""
    for digits in range(3, 9):
        text = f"{p_value:.{digits}f}"
        if float(text) not in (0, delta) or p_value in (0, delta):
            break
    return text


def printable(text: str, length: int) -> str:
    """Shorten a text for a one-line message, and replace any character that a terminal would obey."""
    return "".join(character if character.isprintable() else "�" for character in shortened(text, length))


def quoted(text: str) -> str:
    """Put a text in quotes. A space at either end is kept, as it may be all that tells two texts apart."""
    before, after = (" " if end.isspace() else "" for end in (text[:1], text[1:][-1:]))
    return f"'{before}{printable(text, 60)}{after}'"


def listed(items: list[str], most: int = 8, total: int | None = None) -> str:
    """Join the first `most` items and count the rest. Give `total` if `items` are only the first of many."""
    shown, more = ", ".join(items[:most]), (len(items) if total is None else total) - most
    return f"{shown} and {more:,} more" if more > 0 else shown
