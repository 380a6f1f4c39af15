"""Many labels in little room: which of them to show, and how to shorten their names.

Every panel that lists labels chooses them with `shortlist`, and names them with `short_names`.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.text.wording import shortened

MANY_LABELS = 30
"""With more labels than this, no picture tries to give each of them a place of its own."""

_WORD = re.compile(r"[^\W_]+")
_FEWEST_LETTERS = 4


class ShownLabels(NamedTuple):
    """The labels that a panel shows, in the order in which it shows them, and how many it leaves out."""

    labels: list[int]
    left_out: int

    def note(self, which: str) -> str:
        """Return words such as "95 smaller not shown", or nothing if all the labels are shown."""
        return f"{self.left_out:,} {which} not shown" if self.left_out else ""


def shortlist(importance: ArrayLike, room: int, always: int | None = None) -> ShownLabels:
    """Choose at most `room` labels, given a number for each that says how much it matters.

    If all the labels fit, they keep their own order. Otherwise the most important come first, and the label
    `always` is among them however little it matters. By p-value, those in the region thus come first.
    """
    ranked = np.argsort(-np.asarray(importance), kind="stable")
    if len(ranked) <= room:
        return ShownLabels(list(range(len(ranked))), 0)
    labels = ranked[:room].tolist()
    if always is not None and always not in labels:
        labels[-1] = always
    return ShownLabels(labels, len(ranked) - room)


@lru_cache(maxsize=64)
def short_names(names: tuple[str, ...], length: int) -> tuple[str, ...]:
    """Shorten the names to at most `length` characters, so that none can be taken for another.

    Names that no abbreviation keeps apart get their number, counted from 1, as in "Siberian h… #251".
    """
    lines = [" ".join(name.split()) for name in names]
    for short in _abbreviations(lines, length):
        if len(set(short)) == len(set(lines)) and max(map(len, short)) <= length:
            return tuple(short)
    return tuple(f"#{number}" for number in range(1, len(names) + 1))


def _abbreviations(lines: list[str], length: int) -> Iterator[list[str]]:
    """Yield ways to shorten all the names, the most readable first."""
    yield lines
    shared = _shared_openings(lines)
    if max(shared) < length - 2:
        yield [shortened(line, length) for line in lines]
    opening = _start_of_word(lines[0], _in_common(min(lines), max(lines)))
    rests = [line[opening:] for line in lines]
    # Among many names a few are always alike, and that is no reason to garble the others.
    if len(lines) > MANY_LABELS:
        yield rests
        yield _numbered_where_alike(rests, length)
    starts = {
        line: _start_of_word(line, count)
        for line, count in zip(lines, shared, strict=True)
        if len(line) > length and count >= length - 2
    }
    if len({line[:start] for line, start in starts.items()}) == 1:  # Then “…” always hides the same words.
        yield [shortened("…" + line[starts[line] :] if starts.get(line) else line, length) for line in lines]
    for letters in range(length, 0, -1):
        yield [" ".join(_clipped(word, letters) for word in _WORD.findall(rest)) for rest in rests]
    yield ["…" + line[1 - length :] if len(line) > length else line for line in lines]


def _shared_openings(lines: list[str]) -> list[int]:
    """Count, for each name, the most opening characters that it shares with a different name."""
    shared = dict.fromkeys(lines, 0)
    for pair in pairwise(sorted(shared)):
        for line in pair:
            shared[line] = max(shared[line], _in_common(*pair))
    return [shared[line] for line in lines]


def _numbered_where_alike(lines: list[str], length: int) -> list[str]:
    """Cut each name at its end, and add the label's number to those that then look alike."""
    cut = [shortened(line, length) for line in lines]
    uses = Counter(cut)
    for label, line in enumerate(lines):
        if uses[cut[label]] > 1 and cut[label] != line:
            number = f"#{label + 1}"
            letters = length - len(number) - 1
            cut[label] = f"{shortened(line, letters)} {number}" if letters >= _FEWEST_LETTERS else number
    return cut


def _in_common(one: str, other: str) -> int:
    """Count the opening characters that two names share."""
    differences = (place for place, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _start_of_word(line: str, place: int) -> int:
    return max(line.rfind(mark, 0, place) for mark in " -_/") + 1


def _clipped(word: str, letters: int) -> str:
    """Cut a word short, unless it is a number or a Roman numeral, whose meaning would change."""
    return word if re.fullmatch(r"[IVX]+|.*\d.*", word) else word[:letters]
