"""Which slots of a line hold a member of the bag. In a replay this takes the place of the search tree."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from tcmviz.arrays import Bools, Ints
from tcmviz.compiled import inner_step
from tcmviz.predictors.line.order import Line, at, copy_slot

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


@inner_step
def admit(presence: Presence, slot: int) -> None:
    presence.words[at(slot >> _BITS)] |= 1 << (slot & _LAST)
    presence.occupied[at(slot >> 2 * _BITS)] = True


@inner_step
def _next_word(presence: Presence, word: int, side: int) -> int:
    word += side
    while not presence.occupied[at(word >> _BITS)]:
        word = (word | _LAST) + 1 if side > 0 else (word & ~_LAST) - 1
    return word


@inner_step
def copy_rightwards(line: Line, presence: Presence, slot: int, target: Line, first: int, count: int) -> None:
    """Copy the first `count` present slots from this one on into `target`, from its slot `first`."""
    word = slot >> _BITS
    bits = presence.words[at(word)] & (-1 << (slot & _LAST))
    for target_slot in range(first, first + count):
        while not bits:
            word = _next_word(presence, word, 1)
            bits = presence.words[at(word)]
        copy_slot(line, (word << _BITS) + trailing_zeros(bits), target, target_slot)
        bits &= bits - 1


@inner_step
def copy_leftwards(line: Line, presence: Presence, slot: int, target: Line, count: int) -> None:
    """Copy the last `count` present slots before this one to the start of `target`."""
    word = slot >> _BITS
    bits = presence.words[at(word)] & ~(-1 << (slot & _LAST))
    for target_slot in range(count - 1, -1, -1):
        while not bits:
            word = _next_word(presence, word, -1)
            bits = presence.words[at(word)]
        highest = _LAST - leading_zeros(bits)
        copy_slot(line, (word << _BITS) + highest, target, target_slot)
        bits ^= 1 << highest
