"""Playing a stretch trial by trial, and writing each settled frame to a GIF."""

from collections.abc import Generator, Iterator
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize

from tcmviz.formats.export.frames import FrameRange
from tcmviz.gui import theme
from tcmviz.gui.export.page import ExportPage
from tcmviz.gui.export.pictures import image_of
from tcmviz.gui.plotting.painting import packed
from tcmviz.workbench.bench import Workbench

# One frame draws the last background result, and may resize a plot for the next to draw in.
_QUIET_FRAMES = 2


def record(
    export_page: ExportPage, stretch: FrameRange, path: Path, size: QSize | None = None
) -> Generator[float, None, None]:
    """Never blocks: it yields the share done whenever the bridge must draw a frame before it can go on.

    Closing it early leaves no file. Either way the playhead returns to where it was.
    """
    from tcmviz.formats.export.gif import writing_gif

    bench, frames = export_page.bridge.bench, stretch.frames()
    size, playhead = export_page.size if size is None else size, bench.playback.trial
    bench.playback.playing = False
    try:
        with writing_gif(path, (size.width(), size.height()), _theme_colours()) as gif:
            for index, (trial, milliseconds) in enumerate(frames):
                bench.seek(trial)
                for _ in until_settled(bench):
                    yield index / len(frames)
                image = image_of(export_page, size)
                pixels = np.frombuffer(image.constBits(), np.uint32).reshape(size.height(), size.width())
                gif.add(pixels, milliseconds)
    finally:
        bench.seek(playhead)


def until_settled(bench: Workbench) -> Iterator[None]:
    """Yields for each frame that the bridge must draw, and raises whatever fails meanwhile."""
    quiet, earlier = 0, bench.notice
    while quiet < _QUIET_FRAMES:
        yield
        if bench.notice and bench.notice.cause and bench.notice is not earlier:
            raise bench.notice.cause
        quiet = quiet + 1 if bench.idle else 0


def _theme_colours() -> list[int]:
    look = theme.current()
    meanings = (look.paper, look.ink, look.muted, look.error, look.uncertain, look.empty)
    return [packed(colour) for colour in (*meanings, *look.labels)]
