"""Animated GIFs, written a frame at a time: Pillow's own `save_all` would keep every frame in memory."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
from PIL import GifImagePlugin, Image

from tcmviz.formats.destination import writing
from tcmviz.formats.export.kinds import GIF, SIGNATURE
from tcmviz.formats.export.palette import NO_COLOUR, Indices, Palette, Pixels

_KEEP_EARLIER_FRAME = 1
_TRAILER = b";"


class Gif:
    """Each frame after the first holds only what has changed."""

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
        """The header is written again, now that the palette is known. Its length does not change."""
        self._file.write(_TRAILER)
        self._file.seek(0)
        self._write_header()

    def _write_header(self) -> None:
        screen = Image.new("P", self._size)
        screen.putpalette(self._palette.to_bytes())
        self._file.writelines(GifImagePlugin.getheader(screen, info={"loop": 0, "comment": SIGNATURE})[0])


@contextmanager
def writing_gif(path: Path, size: tuple[int, int], exact_colours: Iterable[int]) -> Iterator[Gif]:
    """The file appears only if the block succeeds."""
    with writing(path, GIF) as file:
        gif = Gif(file, size, Palette(exact_colours))
        yield gif
        gif.finish()
