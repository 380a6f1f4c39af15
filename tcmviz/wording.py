"""Numbers and names as they read in a sentence."""

from functools import lru_cache
from itertools import takewhile


def percent(share: float, digits: int = 1) -> str:
    """An observed share, such as 35.9%."""
    return f"{100 * share:.{digits}f}%"


def level(significance: float) -> str:
    """A chosen share with no trailing zeros, such as 5% or 0.25%."""
    return f"{100 * significance:.6g}%"


def counted(count: int, singular: str, plural: str = "") -> str:
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def ordinal(number: int) -> str:
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number:,}{suffix}"


def shortened(text: str, length: int) -> str:
    """Users' text on one line of at most `length` characters."""
    line = " ".join(text.split())
    return line if len(line) <= length else line[: length - 1] + "…"


@lru_cache(maxsize=64)
def short_names(names: tuple[str, ...], length: int) -> tuple[str, ...]:
    """Each cut where it still differs from the rest. They pass `length` only if they must, to stay apart."""
    lines = [" ".join(name.split()) for name in names]
    shared = [max((_in_common(line, other) for other in lines if other != line), default=0) for line in lines]
    while True:
        short = tuple(_telling_part(*each, length) for each in zip(lines, shared, strict=True))
        if len(set(short)) == len(set(lines)):
            return short
        length += 1


def _in_common(one: str, other: str) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))


def _telling_part(line: str, shared: int, length: int) -> str:
    """`shared` is how many of its first letters another name has too."""
    if len(line) <= length or shared < length - 2:
        return shortened(line, length)
    word = max(line.rfind(mark, 0, shared) for mark in " -_/") + 1
    start = max(word, shared - max(length - 3, 0))
    return (
        shortened("…" + line[min(start, len(line) - 1) :], max(length, 3))
        if start
        else shortened(line, length)
    )


def p_value_text(p_value: float, significance: float) -> str:
    """With enough digits that it never looks equal to δ, or to 0, unless it is."""
    for digits in range(3, 9):
        text = f"{p_value:.{digits}f}"
        if float(text) not in (0, significance) or p_value in (0, significance):
            break
    return text
