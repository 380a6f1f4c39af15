"""Which slots of a line hold a member of the bag. In a replay this takes the place of the search tree."""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from tcmviz.predictors.line.order import Line, at, copy_slot
from tcmviz.support.arrays import Bools, Ints
from tcmviz.support.compiled import int64, step

_BITS = 6
_LAST = (1 << _BITS) - 1


class Presence(NamedTuple):
    words: Ints
    """A bit for each slot."""
    occupied: Bools
    """For each 64 words, whether any bit is set, so that an empty stretch is crossed quickly."""


def only_blanks(length: int, blanks: int) -> Presence:
    """For a padded line of this length. The blanks are present, so every walk ends."""
    pages = length // 64**2 + 1
    present = np.zeros(pages * 64**2, dtype=np.bool_)
    present[:blanks] = present[length - blanks : length] = True
    words = np.packbits(present, bitorder="little").view("<i8")
    return Presence(words, np.count_nonzero(words.reshape(pages, 64), axis=1) > 0)


@step
def admit(presence: Presence, slot: int) -> None:
    presence.words[at(slot >> _BITS)] |= 1 << (slot & _LAST)
    presence.occupied[at(slot >> 2 * _BITS)] = True


@step
def _next_word(presence: Presence, word: int, side: int) -> int:
    word += side
    while not presence.occupied[at(word >> _BITS)]:
        word = (word | _LAST) + 1 if side > 0 else (word & ~_LAST) - 1
    return word


@intrinsic  # type: ignore[untyped-decorator]
def _count_ones(_typing: Any, bits: Any) -> Any:
    """One instruction, for which numba has no name."""
    return bits(bits), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@step
def copy_present(line: Line, presence: Presence, slot: int, target: Line, first: int, count: int) -> None:
    """Copy the first `count` present slots from this one on into `target`, from its slot `first`."""
    word, end = slot >> _BITS, first + count
    bits = presence.words[at(word)] & (-1 << (slot & _LAST))
    while True:
        stop = min(first + _count_ones(bits), end)
        for target_slot in range(at(first), at(stop)):
            copy_slot(line, (word << _BITS) + trailing_zeros(bits), target, int64(target_slot))
            bits &= bits - 1
        if stop == end:
            return
        first, word = stop, _next_word(presence, word, int64(1))
        bits = presence.words[at(word)]


@step
def present_before(presence: Presence, slot: int, count: int) -> int:
    """The first of the last `count` present slots before this one."""
    word = slot >> _BITS
    bits = presence.words[at(word)] & ~(-1 << (slot & _LAST))
    while _count_ones(bits) < count:
        count -= _count_ones(bits)
        word = _next_word(presence, word, int64(-1))
        bits = presence.words[at(word)]
    for _ in range(_count_ones(bits) - count):
        bits &= bits - 1
    return int((word << _BITS) + trailing_zeros(bits))
