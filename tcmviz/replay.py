"""The one place where an experiment becomes a trace."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from tcmviz.arrays import Floats, Ints, read_only
from tcmviz.experiment import Experiment
from tcmviz.predictors.base import Course, Measure, Output
from tcmviz.progress import Progress
from tcmviz.stream import Stream, stream_of
from tcmviz.teachers.timetable import Timetable
from tcmviz.trace import Trace


def run(experiment: Experiment, progress: Progress | None = None, stream: Stream | None = None) -> Trace:
    return deque(run_in_steps(experiment, progress or Progress(), stream), maxlen=1)[0]


def run_in_steps(experiment: Experiment, progress: Progress, stream: Stream | None = None) -> Iterator[Trace]:
    """Ever longer traces, from one with no trials to the finished one."""
    stream = stream or stream_of(experiment, progress)
    timetable = experiment.teacher.timetable(len(stream), experiment.seed)
    course = course_of(experiment, stream, timetable)
    output = Output.for_course(course)
    summary = np.empty((3, len(stream)))

    def trace_of(measure: Measure | None, trials: int) -> Trace:
        arrays = (output.p_values, output.feedback, *summary)
        return Trace(experiment, stream, timetable, measure, *(read_only(each[:trials]) for each in arrays))

    yield trace_of(None, 0)
    progress.report("Starting (slow only once)")
    measure, done = measure_of(experiment, stream), 0
    for finished in measure.replay(course, output, progress):
        summary[:, done:finished] = summarise(output.p_values[done:finished], stream.labels[done:finished])
        done = finished
        progress.report("Running", done / len(stream))
        yield trace_of(measure, done)


def course_of(experiment: Experiment, stream: Stream, timetable: Timetable) -> Course:
    predictor = experiment.predictor
    return Course(
        stream.examples, stream.tau, timetable.taught, predictor.by_label, not predictor.deterministic
    )


def summarise(p_values: Floats, labels: Ints) -> tuple[Floats, Floats, Floats]:
    """The true label's, the largest and the second largest p-value: they decide all three curves."""
    largest, second = p_values[:, 0].copy(), np.zeros(len(labels))
    for column in p_values.T[1:]:
        np.maximum(second, np.minimum(largest, column), out=second)
        np.maximum(largest, column, out=largest)
    return p_values[np.arange(len(labels)), labels], largest, second


def measure_of(experiment: Experiment, stream: Stream) -> Measure:
    """Imports are late because each loads the compiler, which the window does not wait for."""
    predictor = experiment.predictor
    if predictor.kind == "ratio":
        from tcmviz.predictors.pairs.ratio import Ratio

        return Ratio(predictor.neighbours)
    if predictor.kind == "bayes":
        from tcmviz.predictors.bayes import Bayes

        return Bayes(stream.posterior)
    if predictor.compares_all_pairs(len(stream.feature_names)):
        from tcmviz.predictors.pairs.euclidean import EuclideanVote

        return EuclideanVote(predictor.schedule)
    from tcmviz.predictors.line.measure import LineVote

    return LineVote(predictor.schedule, stream.interleaving if predictor.interleaved else None)
