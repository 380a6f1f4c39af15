"""The p-values that a study scores. This is the only file of the package that calls a measure.

Both functions take a *family*: experiments with one seed and teacher, whose predictors differ only in K or
in the score. A family is replayed together, so that it shares one search for neighbours or one model's fits.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tcmviz.engine.online import run, run_together, shares_timetable, timetable_of
from tcmviz.engine.predictions import scaled_alike
from tcmviz.engine.stream import Stream
from tcmviz.experiment import Experiment
from tcmviz.support.arrays import Floats
from tcmviz.support.progress import Progress
from tcmviz.teachers.timetable import NEVER, Timetable


def whole_runs(
    family: Sequence[Experiment], stream: Stream, progress: Progress
) -> Iterator[tuple[Floats, Timetable]]:
    """Yield the p-values of each experiment's run, with a row for each trial, and when its labels came."""
    first = family[0]
    if not shares_timetable(first):
        return (
            (trace.p_values, trace.timetable) for trace in (run(each, progress, stream) for each in family)
        )
    timetable = timetable_of(first, stream)
    return ((p_values, timetable) for p_values in run_together(family, stream, timetable, progress))


def held_out_p_values(
    family: Sequence[Experiment], stream: Stream, held_out: int, progress: Progress
) -> Iterator[Floats]:
    """Yield, for each experiment, the p-values that `predict` would give the last `held_out` examples.

    If no label is revealed from the first of those trials on, each of them meets the same bag alone, just as
    a new object does. Only the rule that gives every label to a very distant object is left out: among
    exchangeable examples it seldom applies, and then to every predictor alike.
    """
    first, start = family[0], len(stream) - held_out
    if not shares_timetable(first):
        parts = [([each], run(each, progress, stream).timetable) for each in family]
    else:
        parts = [(list(family), timetable_of(first, stream))]
    for experiments, timetable in parts:
        known = timetable.members(start)
        frozen = [each.but(predictor=each.predictor.for_new_objects(len(known))) for each in experiments]
        # A stream is as long as its τ. Cutting that short keeps the held-out examples from setting the scale.
        scaled, known = scaled_alike(frozen[0].predictor, replace(stream, tau=stream.tau[:start]), known)
        learned_at = np.full(len(stream), NEVER)
        learned_at[known] = timetable.learned_at[known]
        scaled = replace(scaled, tau=stream.tau)
        for p_values in run_together(frozen, scaled, Timetable(learned_at), progress):
            yield p_values[start:]
