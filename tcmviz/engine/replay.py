"""The one place where an experiment becomes a trace."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import repeat

import numpy as np

from tcmviz.engine.restarts import replay_with_restarts
from tcmviz.engine.stream import Stream, stream_of
from tcmviz.engine.trace import Trace
from tcmviz.experiment import Experiment
from tcmviz.predictors.measure import Measure, Output, ReplayInput
from tcmviz.support.arrays import Floats, Ints, read_only
from tcmviz.support.progress import Progress
from tcmviz.teachers.timetable import Timetable


def run(experiment: Experiment, progress: Progress | None = None, stream: Stream | None = None) -> Trace:
    return deque(run_in_steps(experiment, progress or Progress(), stream), maxlen=1)[0]


def run_in_steps(experiment: Experiment, progress: Progress, stream: Stream | None = None) -> Iterator[Trace]:
    """Ever longer traces, from one with no trials to the finished one."""
    stream = stream or stream_of(experiment, progress)
    predictor = experiment.predictor
    timetable = experiment.teacher.timetable(len(stream), experiment.seed)
    timetable = replace(timetable, fit_sizes=tuple(predictor.fit_sizes(len(stream))))
    inputs = replay_input(experiment, stream, timetable)
    output = Output.for_input(inputs)
    summary = np.empty((3, len(stream)))

    def trace_of(measure: Measure | None, trials: int, timetable: Timetable) -> Trace:
        arrays = (output.p_values, output.feedback, *summary)
        return Trace(experiment, stream, timetable, measure, *(read_only(each[:trials]) for each in arrays))

    yield trace_of(None, 0, timetable)
    progress.report("Starting (slow only once)")
    measure, done = predictor.measure(stream), 0
    steps = (
        replay_with_restarts(measure, inputs, timetable, output, progress)
        if predictor.restart
        else zip(measure.replay(inputs, output, progress), repeat(timetable))
    )
    for finished, timetable in steps:
        summary[:, done:finished] = summarise(output.p_values[done:finished], stream.labels[done:finished])
        done = finished
        progress.report("Running", done / len(stream))
        yield trace_of(measure, done, timetable)


def replay_input(experiment: Experiment, stream: Stream, timetable: Timetable) -> ReplayInput:
    predictor = experiment.predictor
    return ReplayInput(
        stream.examples, stream.tau, timetable.taught, predictor.by_label, not predictor.deterministic
    )


def summarise(p_values: Floats, labels: Ints) -> tuple[Floats, Floats, Floats]:
    """The true label's, the largest and the second largest p-value: they decide all three curves."""
    largest, second = p_values[:, 0].copy(), np.zeros(len(labels))
    for column in p_values.T[1:]:
        np.maximum(second, np.minimum(largest, column), out=second)
        np.maximum(largest, column, out=largest)
    return p_values[np.arange(len(labels)), labels], largest, second
