"""Write an animated GIF one frame at a time, with one palette that is learned as the frames go by.

Pillow's own `save_all` would keep every frame in memory.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import GifImagePlugin, Image

from tcmviz.formats.destination import writing
from tcmviz.formats.export.kinds import GIF, SIGNATURE

Pixels = NDArray[np.uint32]
"""Colours as 0xAARRGGBB. The alpha is ignored."""
Indices = NDArray[np.uint8]

NO_COLOUR = 0
"""The one index that no colour gets. It marks a pixel that has not changed."""
_SIZE = 256
_RGB = 0xFFFFFF
# The squared error that a new entry must save grows by this factor with each one taken, so that the soft
# edges of the first frame leave room for the solid colours of later ones.
_SCARCITY = 1.055
_KEEP_EARLIER_FRAME = 1
_TRAILER = b";"


class Palette:
    """Maps colours to 255 entries. A colour keeps its first index, so nothing flickers."""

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
        """Give each new colour its nearest entry, and add entries for those that would look most wrong."""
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


class Gif:
    """A GIF that is being written. Each frame after the first holds only the pixels that have changed."""

    def __init__(self, file: BinaryIO, size: tuple[int, int], palette: Palette) -> None:
        self._file, self._size, self._palette = file, size, palette
        self._shown: Indices = np.full(size[::-1], NO_COLOUR, dtype=np.uint8)
        self._write_header()

    def add(self, pixels: Pixels, milliseconds: int) -> None:
        indices = self._palette.indices(pixels)
        changes = Image.fromarray(np.where(indices == self._shown, np.uint8(NO_COLOUR), indices))
        box = changes.getbbox() or (0, 0, 1, 1)
        self._file.writelines(
            GifImagePlugin.getdata(
                changes.crop(box),
                box[:2],
                duration=milliseconds,
                transparency=NO_COLOUR if self._shown.any() else None,
                disposal=_KEEP_EARLIER_FRAME,
            )
        )
        self._shown = indices

    def finish(self) -> None:
        """End the file, and rewrite the header now that the palette is known. Its length does not change."""
        self._file.write(_TRAILER)
        self._file.seek(0)
        self._write_header()

    def _write_header(self) -> None:
        screen = Image.new("P", self._size)
        screen.putpalette(self._palette.to_bytes())
        self._file.writelines(GifImagePlugin.getheader(screen, info={"loop": 0, "comment": SIGNATURE})[0])


@contextmanager
def writing_gif(path: Path, size: tuple[int, int], exact_colours: Iterable[int]) -> Iterator[Gif]:
    """Yield a GIF to add frames to. The file appears only if the block succeeds."""
    with writing(path, GIF) as file:
        gif = Gif(file, size, Palette(exact_colours))
        yield gif
        gif.finish()
