"""One palette for a whole animation, learned as its frames go by."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint32]
"""0xAARRGGBB. The alpha is ignored."""
Indices = NDArray[np.uint8]

NO_COLOUR = 0
"""The one index that no colour gets."""
_SIZE = 256
_RGB = 0xFFFFFF
# The squared error that a new entry must save grows by this factor with each one taken, so that the soft
# edges of the first frame leave room for the solid colours of later ones.
_SCARCITY = 1.055


class Palette:
    """A colour keeps the index that it first got, so nothing that holds still can flicker."""

    def __init__(self, exact_colours: Iterable[int]) -> None:
        self._entries = [0, *dict.fromkeys(colour & _RGB for colour in exact_colours)]
        self._index_of = np.zeros(_RGB + 1, dtype=np.uint8)

    def to_bytes(self) -> bytes:
        return _channels(np.array(self._entries)).astype(np.uint8).tobytes().ljust(3 * _SIZE, b"\0")

    def indices(self, pixels: Pixels) -> Indices:
        colours = pixels & _RGB
        indices: Indices = self._index_of[colours]
        if (unseen := indices == NO_COLOUR).any():
            self._learn(*np.unique(colours[unseen], return_counts=True))
            indices[unseen] = self._index_of[colours[unseen]]
        return indices

    def _learn(self, colours: Pixels, counts: NDArray[np.intp]) -> None:
        channels, errors = _channels(colours), np.full(len(colours), np.inf)

        def offer(index: int) -> None:
            distances = ((channels - _channels(np.array(self._entries[index]))) ** 2).sum(axis=1)
            nearer = distances < errors
            errors[nearer], self._index_of[colours[nearer]] = distances[nearer], index

        for index in range(1, len(self._entries)):
            offer(index)
        while len(self._entries) < _SIZE:
            worst = int(np.argmax(counts * errors))
            if counts[worst] * errors[worst] < _SCARCITY ** len(self._entries):
                break
            self._entries.append(int(colours[worst]))
            offer(len(self._entries) - 1)


def _channels(colours: Pixels) -> NDArray[np.int32]:
    return (colours.astype(np.int32)[..., None] >> np.array([16, 8, 0], dtype=np.int32)) & 0xFF
