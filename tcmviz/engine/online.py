"""The papers' online protocol: predict, reveal, learn and reset. This is the only loop over trials.

    for each trial:
        p-values ← measure.predict(object)           ranked within its category
        labels   ← teacher.reveal(trial, p-values)   none, one or many
        for each of them: measure.learn(example)     gives the feedback p-value
        if a fit is due or the alarm rings: measure.reset()

`play` is that loop. To keep compiled measures fast, it hands them many trials at once, as `Steps`, wherever
nothing has to be decided in between. `run` turns an experiment into a trace with it.
"""

import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from time import perf_counter

import numpy as np

from tcmviz.engine.stream import Stream, stream_of
from tcmviz.engine.trace import Trace
from tcmviz.experiment import Experiment
from tcmviz.predictors.measure import NO_EXAMPLES, Learner, Measure, Output, RunInput, Steps
from tcmviz.support.arrays import Bools, Floats, Ints, read_only
from tcmviz.support.progress import Progress
from tcmviz.teachers.habit import RunFacts
from tcmviz.teachers.looking import AskByRegion
from tcmviz.teachers.teacher import Teacher, is_recorded, looks_at_regions
from tcmviz.teachers.timetable import NEVER, Timetable

ALARM = 100
"""The martingale raises its alarm at this value. By Ville's inequality, at most 1% of fair games reach it."""
LOG10_ALARM = math.log10(ALARM)

# A stretch is sized to take about this long, so that the window can show a run as it fills in.
_STRETCH_SECONDS = 0.03
_FIRST_STRETCH, _SHORTEST_STRETCH = 64, 8
_MOST_P_VALUES_IN_A_STRETCH = 1_000_000

Asks = Callable[[Floats, Ints], Bools]
"""A teacher who looks at the data. Given some trials' p-values and true labels, it picks those to reveal."""


class Teaching:
    """The teacher's side of one run: every step in order, and which labels are withheld or forgotten.

    `timetable` says when each label would arrive. A teacher who `asks` decides whether it does, once it has
    seen the example's p-values. The labels marked in `anyway` arrive whatever it decides.
    """

    def __init__(
        self, timetable: Timetable, labels: Ints, asks: Asks | None = None, anyway: Bools | None = None
    ) -> None:
        self._timetable, self._labels, self._asks = timetable, labels, asks
        self._restarts: list[int] = []
        self._asked = np.zeros(len(labels), dtype=bool) if anyway is None else anyway.copy()
        taught, trials, count = timetable.taught, timetable.feedback_trials, len(labels)

        # A label that comes at once is learned in the step that predicts it, to search the bag only once.
        at_once = (taught == trials) & (np.diff(trials, prepend=-1) > 0) & (asks is None)
        late, late_trials = taught[~at_once], trials[~at_once]
        # Each trial has a step that predicts, and then one for each late label. These arrays are by step.
        self._trial_at = np.repeat(np.arange(count), 1 + np.bincount(late_trials, minlength=count))
        self._predicts = np.diff(self._trial_at, prepend=-1) > 0
        self._first_step = np.append(np.flatnonzero(self._predicts), len(self._trial_at))
        self._examples, self._learns = self._trial_at.copy(), ~self._predicts
        self._examples[self._learns] = late
        self._learns[self._first_step[taught[at_once]]] = True

        # A teacher who asks must see an example's p-values first, so no stretch both predicts and learns it.
        if asks:
            latest_needed = np.maximum.accumulate(
                np.where(self._learns, self._first_step[self._examples], -1)
            )
            self._furthest = np.searchsorted(latest_needed, np.arange(len(self)))

    def __len__(self) -> int:
        return len(self._examples)

    def steps(self, start: int, most: int, most_labels: int | None) -> Steps:
        """Return the next steps from `start`: as many as can be taken before anything must be decided.

        There are at most `most` of them, and they learn at most `most_labels` labels.
        """
        stop = min(start + most, self._furthest[start] if self._asks else len(self))
        examples, learns = self._examples[start:stop], self._learns[start:stop]
        if self._asks:
            learns = learns & self._asked[examples]
        if self._restarts:
            learns = learns & (examples >= self._restarts[-1])
        if most_labels and np.count_nonzero(learns) >= most_labels:
            length = np.flatnonzero(learns)[most_labels - 1] + 1
            examples, learns, stop = examples[:length], learns[:length], start + length
        first = int(self._trial_at[start]) + (not self._predicts[start])
        return Steps(examples, self._predicts[start:stop], learns, (first, int(self._trial_at[stop - 1]) + 1))

    def look_at(self, steps: Steps, p_values: Floats) -> None:
        """Show the p-values of these steps to a teacher who asks, and note which labels it will reveal."""
        if self._asks:
            trials = slice(*steps.trials)
            self._asked[trials] |= self._asks(p_values[trials], self._labels[trials])

    def step_after_trial_of(self, example: int) -> int:
        """Return the first step of the trial that follows the arrival of this example's label."""
        return int(self._first_step[self._timetable.learned_at[example] + 1])

    def restart(self, step: int) -> None:
        """Forget every example before this step, with the labels that are still on their way."""
        self._restarts.append(self.trials_before(step))

    def trials_before(self, step: int) -> int:
        """Return how many trials are over once this many steps have been taken."""
        return int(self._trial_at[step]) if step < len(self) else len(self._labels)

    def timetable_after(self, trials: int) -> Timetable:
        """Return the timetable with what the first trials have decided: whom to ask, and when to restart."""
        if self._asks:
            is_asked = self._asked & (np.arange(len(self._labels)) < trials)
            learned_at = np.where(is_asked, self._timetable.learned_at, NEVER)
            return replace(self._timetable, learned_at=learned_at, restarts=tuple(self._restarts))
        if len(self._restarts) > len(self._timetable.restarts):
            self._timetable = replace(self._timetable, restarts=tuple(self._restarts))
        return self._timetable


def play(
    learner: Learner,
    output: Output,
    teaching: Teaching,
    progress: Progress,
    fit_sizes: Sequence[int] = (),
    restarts: bool = False,
) -> Iterator[int]:
    """Play a run to its end. Now and then, and at the end, yield the number of trials that are over.

    A model is fitted whenever the number of known labels reaches one of `fit_sizes`. With `restarts`,
    everything is forgotten at the end of a trial in which the martingale reaches its alarm.
    """
    pace, memory, done = _Pace(output.p_values.shape[1]), _Memory(fit_sizes, restarts), 0
    restart_at = NEVER
    while done < len(teaching):
        # The teacher says which labels arrive, and the measure predicts each object and learns each label.
        steps = teaching.steps(done, min(pace.steps, restart_at - done), memory.labels_until_fit)
        learner.advance(steps, progress)
        teaching.look_at(steps, output.p_values)
        done += len(steps.examples)

        if (alarming := memory.record(steps, output.feedback)) is not None:
            restart_at = min(restart_at, teaching.step_after_trial_of(alarming))
        if done >= restart_at:  # Any steps that were taken past the alarm are taken again.
            done, restart_at, memory = restart_at, NEVER, _Memory(fit_sizes, restarts)
            teaching.restart(done)
            pace.restart(done)
            learner.reset(NO_EXAMPLES, progress)
        elif memory.labels_until_fit == 0 and done < len(teaching):
            learner.reset(memory.take_training(), progress)

        if pace.is_time_to_report(len(steps.examples), done) or done == len(teaching):
            yield teaching.trials_before(done)


class _Memory:
    """What has been learned since the last restart, as far as the next fit and the alarm depend on it."""

    def __init__(self, fit_sizes: Sequence[int], watches: bool) -> None:
        self._fit_sizes, self._known, self._count = list(fit_sizes), list[Ints](), 0
        self._martingale = None
        if watches:
            from tcmviz.engine.jumper import Jumper

            self._martingale = Jumper()

    @property
    def labels_until_fit(self) -> int | None:
        """The number of labels still to be learned before the next fit, or None if no fit is to come."""
        return self._fit_sizes[0] - self._count if self._fit_sizes else None

    def record(self, steps: Steps, feedback: Floats) -> int | None:
        """Note the labels learned in these steps. Return the example at which the alarm rings, if it does."""
        if not (self._fit_sizes or self._martingale):
            return None
        learned = steps.examples[steps.learns]
        self._known.append(learned)
        self._count += len(learned)
        if self._martingale and len(learned):
            rings = self._martingale.play(feedback[learned]) >= LOG10_ALARM
            return int(learned[rings.argmax()]) if rings.any() else None
        return None

    def take_training(self) -> Ints:
        """Return the examples for the fit that is due, and look forward to the next one."""
        del self._fit_sizes[0]
        return np.concatenate(self._known)


class _Pace:
    """Chooses how many steps to take at once: many, but few enough to report often and waste little."""

    def __init__(self, label_count: int) -> None:
        self.steps, self._most = _FIRST_STRETCH, _MOST_P_VALUES_IN_A_STRETCH // label_count
        self._began = self._report_at = perf_counter()
        self._restarted_at: int | None = None
        self._last_spell = 0

    def restart(self, done: int) -> None:
        """Note a restart. The number of steps between the last two is a guess at when the next will come."""
        self._last_spell, self._restarted_at = done - (self._restarted_at or 0), done

    def is_time_to_report(self, taken: int, done: int) -> bool:
        """Size the next stretch from the time that this one took, and say whether a report is due."""
        now = perf_counter()
        if now - self._began > _STRETCH_SECONDS:
            self.steps = max(self.steps // 2, _SHORTEST_STRETCH)
        elif taken == self.steps:
            self.steps = min(self.steps * (8 if now - self._began < _STRETCH_SECONDS / 8 else 2), self._most)
        # Steps past the next alarm are wasted, so stretches are kept short while alarms are frequent.
        if self._restarted_at is not None:
            spell = max(self._last_spell, done - self._restarted_at)
            self.steps = min(self.steps, max(spell // 2, 2 * _FIRST_STRETCH))
        self._began, is_time = now, now >= self._report_at
        if is_time:
            self._report_at = now + _STRETCH_SECONDS
        return is_time


def run(experiment: Experiment, progress: Progress | None = None, stream: Stream | None = None) -> Trace:
    """Run an experiment to its last trial."""
    return deque(run_in_steps(experiment, progress or Progress(), stream), maxlen=1)[0]


def run_in_steps(experiment: Experiment, progress: Progress, stream: Stream | None = None) -> Iterator[Trace]:
    """Yield ever longer traces of an experiment, from one with no trials to the finished one."""
    stream = stream or stream_of(experiment, progress)
    timetable = timetable_of(experiment, stream)
    inputs, output = run_input(experiment, stream, timetable), Output.for_examples(stream.examples)
    teaching, summary = teaching_of(experiment, stream, timetable), np.empty((3, len(stream)))

    def trace_of(measure: Measure | None, trials: int) -> Trace:
        arrays = (read_only(each[:trials]) for each in (*output, *summary))
        return Trace(
            experiment, stream, teaching.timetable_after(trials), inputs.categories, measure, *arrays
        )

    yield trace_of(None, 0)
    progress.report("Starting (slow only once)")
    measure, done = experiment.predictor.measure(stream), 0
    learner = measure.learner(inputs, output, progress)
    for over in play(learner, output, teaching, progress, timetable.fit_sizes, experiment.predictor.restart):
        summary[:, done:over] = summarise(output.p_values[done:over], stream.labels[done:over])
        done = over
        progress.report("Running", done / len(stream))
        yield trace_of(measure, done)


def feedback_in_steps(experiment: Experiment, progress: Progress, stream: Stream) -> Iterator[Floats]:
    """Yield ever more of a run's feedback p-values, in the order of learning.

    The teacher must not ask, nor the run restart. With fixed scores the trials' own p-values are left out,
    since the feedback does not need them, and with 1,000 labels they take nearly all the time and memory.
    """
    if not experiment.predictor.has_fixed_scores:
        yield from (trace.feedback for trace in run_in_steps(experiment, progress, stream))
        return
    timetable, output = timetable_of(experiment, stream), Output.for_examples(stream.examples)
    inputs, teaching = run_input(experiment, stream, timetable), Teaching(timetable, stream.labels)
    learner = _WithoutPredicting(experiment.predictor.measure(stream).learner(inputs, output, progress))
    for over in play(learner, output, teaching, progress, timetable.fit_sizes):
        progress.report("Running", over / len(stream))
        yield output.feedback[timetable.taught[: timetable.known[over]]]


class _WithoutPredicting(Learner):
    """Only learns. The output's p-values are then never written, and so are never given any memory."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner

    def advance(self, steps: Steps, progress: Progress) -> None:
        self._learner.advance(steps._replace(predicts=np.zeros_like(steps.predicts)), progress)

    def reset(self, training: Ints, progress: Progress) -> None:
        self._learner.reset(training, progress)


def shares_timetable(experiment: Experiment) -> bool:
    """Say whether `run_together` suits this experiment. Restarts and asking differ from run to run."""
    return not (experiment.predictor.restart or looks_at_regions(experiment.teacher))


def run_together(
    family: Sequence[Experiment], stream: Stream, timetable: Timetable, progress: Progress
) -> Iterator[Floats]:
    """Yield the p-values of experiments that differ only in K or in the score, sharing what work they can.

    They follow `timetable` in place of their teacher, so they neither ask for labels nor restart.
    """
    measures = [each.predictor.measure(stream) for each in family]
    inputs, fit_sizes = run_input(family[0], stream, timetable), family[0].predictor.fit_sizes(len(stream))
    teaching = Teaching(timetable, stream.labels)
    for learner, outputs in type(measures[0]).learners(measures, inputs, progress):
        deque(play(learner, outputs[0], teaching, progress, fit_sizes), maxlen=0)
        yield from (each.p_values for each in outputs)


def timetable_of(experiment: Experiment, stream: Stream) -> Timetable:
    """Return the timetable as it is known before the run starts."""
    timetable = experiment.teacher.timetable(_run_facts(experiment, stream))
    return replace(timetable, fit_sizes=tuple(experiment.predictor.fit_sizes(len(stream))))


def teaching_of(experiment: Experiment, stream: Stream, timetable: Timetable) -> Teaching:
    teacher = experiment.teacher
    if isinstance(teacher, Teacher) and isinstance(laziness := teacher.laziness, AskByRegion):
        anyway = laziness.anyway(RunFacts(len(stream), experiment.seed))
        return Teaching(timetable, stream.labels, laziness.asks, anyway)
    return Teaching(timetable, stream.labels)


def _run_facts(experiment: Experiment, stream: Stream) -> RunFacts:
    delays = stream.recorded_delays() if is_recorded(experiment.teacher) else None
    return RunFacts(len(stream), experiment.seed, stream.labels, stream.label_names, delays)


def run_input(experiment: Experiment, stream: Stream, timetable: Timetable) -> RunInput:
    categories, smoothed = stream.categories(experiment), not experiment.predictor.deterministic
    return RunInput(stream.examples, stream.tau, categories, timetable.taught, smoothed)


def summarise(p_values: Floats, labels: Ints) -> tuple[Floats, Floats, Floats]:
    """Return each trial's true, largest and second largest p-value, which decide all three curves."""
    largest, second = p_values[:, 0].copy(), np.zeros(len(labels))
    for column in p_values.T[1:]:
        np.maximum(second, np.minimum(largest, column), out=second)
        np.maximum(largest, column, out=largest)
    return p_values[np.arange(len(labels)), labels], largest, second
