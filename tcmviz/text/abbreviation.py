"""Label names cut to a length, but never so that one could be taken for another."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile

from tcmviz.text.wording import shortened

_WORD = re.compile(r"[^\W_]+")


@lru_cache(maxsize=64)
def short_names(names: tuple[str, ...], length: int) -> tuple[str, ...]:
    """If no abbreviation keeps them apart, the labels are numbered in their order."""
    lines = [" ".join(name.split()) for name in names]
    for short in _abbreviations(lines, length):
        if len(set(short)) == len(set(lines)) and max(map(len, short)) <= length:
            return tuple(short)
    return tuple(f"#{number}" for number in range(1, len(names) + 1))


def _abbreviations(lines: list[str], length: int) -> Iterator[list[str]]:
    """The most readable first."""
    yield lines
    shared = [max((_in_common(line, other) for other in lines if other != line), default=0) for line in lines]
    if max(shared) < length - 2:
        yield [shortened(line, length) for line in lines]
    opening = _start_of_word(lines[0], min(_in_common(lines[0], line) for line in lines))
    rests = [line[opening:] for line in lines]
    starts = {
        line: _start_of_word(line, count)
        for line, count in zip(lines, shared, strict=True)
        if len(line) > length and count >= length - 2
    }
    if len({line[:start] for line, start in starts.items()}) == 1:  # Then “…” has one meaning.
        yield [shortened("…" + line[starts[line] :] if starts.get(line) else line, length) for line in lines]
    for letters in range(length, 0, -1):
        yield [" ".join(_clipped(word, letters) for word in _WORD.findall(rest)) for rest in rests]
    yield ["…" + line[1 - length :] if len(line) > length else line for line in lines]


def _in_common(one: str, other: str) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))


def _start_of_word(line: str, place: int) -> int:
    return max(line.rfind(mark, 0, place) for mark in " -_/") + 1


def _clipped(word: str, letters: int) -> str:
    """Numbers and Roman numerals would change their meaning if cut."""
    return word if re.fullmatch(r"[IVX]+|.*\d.*", word) else word[:letters]
