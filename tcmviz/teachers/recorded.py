"""The teacher in a user's log, which says when each row came and when its label did."""

from typing import ClassVar

import numpy as np

from tcmviz.support.arrays import Floats, Ints
from tcmviz.teachers.habit import Habit, RunFacts
from tcmviz.teachers.timetable import NEVER


class RecordedLag(Habit, frozen=True, tag="recorded"):
    """Replays the labels as they came: late, in batches, or never.

    If the rows are run in another order than that of their times, each label waits for as many trials as it
    did in the log.
    """

    menu_title: ClassVar = "As recorded in the log"
    explanation: ClassVar = (
        "Each label is known from the first row that came after it. A blank time means never."
    )

    def delays(self, run: RunFacts) -> Ints:
        assert run.recorded_delays is not None
        return run.recorded_delays

    def __str__(self) -> str:
        return "labels as recorded"


def recorded_delays(times: Floats, label_times: Floats) -> Ints:
    """Return how many trials each row's label waits when the rows come in order of time, or `NEVER`.

    A label is known to every trial whose time is later than the label's, though never to its own. So a label
    that came after the last row is learned at the end of the last trial, and is known to any new object.
    """
    order = np.argsort(times, kind="stable")
    trial_of_row = np.empty(len(times), dtype=np.int64)
    trial_of_row[order] = np.arange(len(times))
    last_trial_without = np.searchsorted(times[order], label_times, side="right") - 1
    return np.where(np.isnan(label_times), NEVER, np.maximum(last_trial_without - trial_of_row, 0))
