"""The kinds of exported file, and the limits on a picture's size and an animation's length.

Each kind has a pattern by which tcmviz knows its own earlier output, which is all that it may replace.
"""

from dataclasses import dataclass

import numpy as np

from tcmviz.errors import Refusal
from tcmviz.formats.destination import FileKind, begins_with
from tcmviz.support.limits import MAX_ROWS, require_between, require_whole

SIGNATURE = "tcmviz"
"""The name that a picture gives as its maker."""
FRAMES_A_SECOND = 10
USUAL_SECONDS = 6
LONGEST_SECONDS = 60
REST_MILLISECONDS = 1_500

_SIDES = range(200, 8_001)
_MOST_OBLONG = 8
PICTURE_SIZES = f"with sides from {_SIDES[0]} to {_SIDES[-1]}, neither over {_MOST_OBLONG} times the other"


def _csv(name: str, first_columns: bytes) -> FileKind:
    suffixes = (".csv", ".tsv", ".txt", ".dat", ".data")
    return FileKind(name, suffixes, begins_with(rb"(\xef\xbb\xbf)?" + first_columns))


TRIALS = _csv("a table of trials", b"trial,row,label,sigma,tau,k,revealed_at,")
LISTED_TRIALS = _csv("a list of trials", b"trial,row,label,region,outcome,confidence,credibility")
PREDICTIONS = _csv("a table of regions", b"row,region,confidence,credibility,")
CURVES = _csv("a table of curves", b"panel,plot,series,mark,")
SWEEP = _csv("a sweep's table", rb"\w+,n,delta,seeds,error,")

# A PNG saved by version 0.1.0 has no signature, but its caption has a header that only Qt writes.
PNG = FileKind(
    "a PNG picture",
    (".png",),
    begins_with(rb"\x89PNG.*(tEXtSoftwaretcmviz|iTXtDescription\x01UTF-8Description)"),
)
PDF = FileKind("a PDF figure", (".pdf",), begins_with(rb"%PDF.*/Creator \((\xfe\xff)?tcmviz\)"))
SVG = FileKind("an SVG figure", (".svg",), begins_with(rb"<\?xml.*<title>tcmviz</title>"))
GIF = FileKind("an animation", (".gif",), begins_with(rb"GIF.*!\xfe\x06tcmviz"))

_WEB_PAGE = rb'<!doctype html>.*<meta name="generator" content="tcmviz'
HANDOUT = FileKind("a handout", (".html", ".htm"), begins_with(_WEB_PAGE + b'"'))
REPORT = FileKind("a report", (".html", ".htm"), begins_with(_WEB_PAGE + b' report"'))

BY_SUFFIX = {kind.suffixes[0]: kind for kind in (PNG, PDF, SVG, GIF, CURVES)}
"""The kinds of file as which a page or a panel can be saved."""


def is_picture_size(size: object) -> bool:
    if not (isinstance(size, tuple | list) and len(size) == 2 and all(side in _SIDES for side in size)):
        return False
    return bool(max(size) <= _MOST_OBLONG * min(size))


@dataclass(frozen=True)
class FrameRange:
    """The stretch of playback that an animation shows: its first and last trials, and how long it lasts."""

    first: int
    last: int
    seconds: float = USUAL_SECONDS

    def __post_init__(self) -> None:
        require_whole("The first trial", self.first, 0, MAX_ROWS)
        require_between("The number of seconds", self.seconds, 1, LONGEST_SECONDS)
        if self.last <= self.first:
            raise Refusal(
                f"An animation from trial {self.first:,} to trial {self.last:,} would not move: "
                "end it at a later trial than it starts."
            )

    def frames(self) -> list[tuple[int, int]]:
        """Return each frame's trial and milliseconds. The last frame is held a little longer."""
        count = min(round(self.seconds * FRAMES_A_SECOND), self.last - self.first + 1)
        trials = np.linspace(self.first, self.last, count).round().astype(int)
        # A GIF counts in hundredths of a second.
        milliseconds = 10 * np.diff(np.linspace(0, 100 * self.seconds, count + 1).round().astype(int))
        milliseconds[-1] += REST_MILLISECONDS
        return list(zip(trials.tolist(), milliseconds.tolist(), strict=True))
