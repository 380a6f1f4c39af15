"""The size of a picture, and a stretch of playback cut into frames."""

from dataclasses import dataclass

import numpy as np

from tcmviz.errors import Refusal
from tcmviz.support.limits import MAX_ROWS, require_between, require_whole

FRAMES_A_SECOND = 10
USUAL_SECONDS = 6
LONGEST_SECONDS = 60
REST_MILLISECONDS = 1_500

_SIDES = range(200, 8_001)
_MOST_OBLONG = 8
PICTURE_SIZES = f"with sides from {_SIDES[0]} to {_SIDES[-1]}, neither over {_MOST_OBLONG} times the other"


def is_picture_size(size: object) -> bool:
    if not (isinstance(size, tuple | list) and len(size) == 2 and all(side in _SIDES for side in size)):
        return False
    return bool(max(size) <= _MOST_OBLONG * min(size))


@dataclass(frozen=True)
class FrameRange:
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
        """Each frame's trial and milliseconds. The last rests for a moment, before the animation repeats."""
        count = min(round(self.seconds * FRAMES_A_SECOND), self.last - self.first + 1)
        trials = np.linspace(self.first, self.last, count).round().astype(int)
        # A GIF counts in hundredths of a second.
        milliseconds = 10 * np.diff(np.linspace(0, 100 * self.seconds, count + 1).round().astype(int))
        milliseconds[-1] += REST_MILLISECONDS
        return list(zip(trials.tolist(), milliseconds.tolist(), strict=True))
