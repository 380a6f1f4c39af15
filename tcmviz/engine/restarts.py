"""Starting afresh whenever the martingale raises its alarm."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tcmviz.predictors.measure import Measure, Output, ReplayInput
from tcmviz.support.arrays import read_only
from tcmviz.support.progress import Progress
from tcmviz.teachers.timetable import Timetable

ALARM = 100
"""By Ville's inequality, a fair game takes a capital of 1 this high in at most 1% of runs."""
LOG10_ALARM = math.log10(ALARM)


def replay_with_restarts(
    measure: Measure, inputs: ReplayInput, timetable: Timetable, output: Output, progress: Progress
) -> Iterator[tuple[int, Timetable]]:
    """Yields the number of finished trials, and the timetable with the restarts so far.

    After an alarm the measure is replayed as if no earlier label had been taught, so any measure will do.
    """
    from tcmviz.engine.jumper import Jumper

    done, count = 0, len(timetable)
    while done < count:
        taught = read_only(np.where(inputs.taught >= done, inputs.taught, -1))
        draft, jumper = Output.for_input(inputs), Jumper()
        for finished in measure.replay(replace(inputs, taught=taught), draft, progress):
            if finished <= done:
                continue
            trials = done + np.flatnonzero(taught[done:finished] >= 0)
            alarms = trials[jumper.play(draft.feedback[trials]) >= LOG10_ALARM]
            new = slice(done, int(alarms[0]) + 1 if len(alarms) else finished)
            output.p_values[new] = draft.p_values[new]
            output.feedback[new] = draft.feedback[new]
            done = new.stop
            if len(alarms):
                timetable = replace(timetable, restarts=(*timetable.restarts, done))
                yield done, timetable
                break
            yield done, timetable
