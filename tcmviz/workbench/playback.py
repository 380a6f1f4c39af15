"""The playhead, and how playing and slow-motion steps move it."""

from enum import IntEnum

SECONDS_A_PHASE = 1.6
_LONGEST_TICK = 0.25

USUAL_SPEED = 30
SPEEDS = (1, 3, 10, 30, 100, 300, 1_000, -30, -10, -3)
"""The speeds on offer, in trials a second. A negative number gives the seconds that the whole run takes."""


class Phase(IntEnum):
    """How far the protocol of §2 has gone within the trial at the playhead."""

    OBJECT = 1
    P_VALUES = 2
    REGION = 3
    TRUE_LABEL = 4
    TEACHER = 5


class Playback:
    def __init__(self) -> None:
        self.playing = False
        self.speed = USUAL_SPEED
        self.concealed = False
        """Whether only this trial's object is shown, so that a class can predict the rest."""
        self._position = 0.0
        self._slow_seconds: float | None = None

    @property
    def trial(self) -> int:
        """The playhead. It is kept past the end of a shortened run, in case that is lengthened again."""
        return int(self._position)

    @property
    def slow_phase(self) -> Phase | None:
        """The phase that a slow-motion step has reached, or None if there is no such step."""
        return None if self._slow_seconds is None else Phase(1 + int(self._slow_seconds / SECONDS_A_PHASE))

    @property
    def phase(self) -> Phase:
        return Phase.OBJECT if self.concealed else self.slow_phase or Phase.TEACHER

    def trials_a_second(self, length: int) -> float:
        return self.speed if self.speed > 0 else length / -self.speed

    def seek(self, trial: int) -> None:
        self._position, self._slow_seconds, self.concealed = float(max(trial, 0)), None, False

    def slow_step(self, trial: int) -> None:
        """Play this trial phase by phase or, if that is already under way, skip to the next phase."""
        phase = self.slow_phase
        if phase is None or phase is Phase.TEACHER:
            self.seek(trial)
            self.playing, self._slow_seconds = False, 0.0
        else:
            self._slow_seconds = phase * SECONDS_A_PHASE + 1e-9

    def advance(self, seconds: float, available: int, length: int) -> None:
        """Let `seconds` pass. The playhead never overtakes the `available` trials, and stops at `length`."""
        seconds = min(seconds, _LONGEST_TICK)
        if self._slow_seconds is not None:
            self._slow_seconds += seconds
            if self._slow_seconds >= len(Phase) * SECONDS_A_PHASE:
                self._slow_seconds = None
        elif self.playing:
            reached = min(self._position + seconds * self.trials_a_second(length), available)
            self._position = max(self._position, reached)
            self.playing = self._position < length
