"""The test of a table's own order. Shuffled rows pass every check, so drift must be looked for apart.

The rows are run again under the ideal teacher, in the order of their time column or else of the file, and
only until the martingale raises its alarm. Two predictors are tried, since each can miss what the other
sees: the default one for the data, and the user's.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tcmviz.data.sources import Known
from tcmviz.engine.online import LOG10_ALARM, feedback_in_steps
from tcmviz.engine.stream import Stream, build_stream
from tcmviz.engine.trace import Trace
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.predictors.base import Predictor
from tcmviz.predictors.registry import default_predictor
from tcmviz.support.progress import Progress
from tcmviz.teachers.teacher import IDEAL
from tcmviz.text.wording import quoted

# A predictor that fits models or compares all pairs is tested on a random sample of this many rows.
_SAMPLE = 10_000
# The user's own has been run on all the rows already, so it can afford this share of them.
_OWN_SHARE = 0.25


@dataclass(frozen=True)
class FileOrder:
    """What was found in a table's own order. On i.i.d. rows, each predictor has a 1% chance of an alarm."""

    alarm_row: int | None
    """The data row of the file at which the martingale reaches its alarm."""
    rows_run: int
    """How many rows were run, up to the alarm if there was one."""
    sorted_by_label: bool
    time_name: str
    """The time column that gave the order, if the file's own was not used."""
    sample: int | None
    """The size of the random sample that was tested, if the run has more rows than that."""

    @property
    def drifts(self) -> bool:
        return self.alarm_row is not None and not self.sorted_by_label

    @property
    def suspect(self) -> bool:
        return self.sorted_by_label or self.alarm_row is not None

    def __str__(self) -> str:
        if self.sorted_by_label:
            return "the file is sorted by label, so its order says nothing of drift"
        order = f"in the order of {quoted(self.time_name)}" if self.time_name else "in file order"
        if not self.alarm_row:
            return f"{order} no alarm rings{f' on a sample of {self.sample:,} rows' if self.sample else ''}"
        if self.time_name and not self.sample and self.rows_run != self.alarm_row:
            place = f"at row {self.alarm_row:,} of the file"
            return f"{order} the alarm rings after {self.rows_run:,} rows, {place}"
        return f"{order} the alarm rings at row {self.alarm_row:,}"


def file_order_runs(experiment: Experiment) -> tuple[Experiment, ...]:
    """Return the one or two runs that test this experiment's rows, or none if it has no table."""
    if isinstance(experiment.source, Known):
        return ()
    facts, length = experiment.source.facts, experiment.length
    # A shuffle makes a shorter run a fair sample, but a run on the first rows of a file must keep to those.
    is_kept = experiment.keeps_own_order and (length != facts.rows or facts.by_hand)
    order = experiment.order if is_kept else "shuffled"

    def run_of(predictor: Predictor, sample: int) -> Experiment:
        # Neither switch changes a feedback p-value before the first alarm.
        predictor = predictor.but(restart=False, deterministic=False)
        is_slow = predictor.compares_all_pairs(facts.features) or predictor.fit_sizes(length)
        plain = experiment.but(
            length=1, order=order, predictor=predictor, teacher=IDEAL, shift=None, by_group=""
        )
        return plain.at_fixed_level().with_length(min(length, sample) if is_slow else length)

    own = run_of(experiment.predictor, max(_SAMPLE, int(_OWN_SHARE * length)))
    default = own if facts.text_only else run_of(default_predictor(facts)[0], _SAMPLE)
    return (own,) if own.predictor == default.predictor else (default, own)


def check_file_order(trace: Trace, progress: Progress) -> FileOrder | None:
    """Test the order of a run's rows, or return None if they come from a distribution.

    Each result is kept with the examples, so a new teacher costs nothing, and a new predictor one run.
    """
    found = None
    for tested in file_order_runs(trace.experiment):
        test = partial(_test, tested, len(trace.stream), progress)
        found = trace.stream.examples.derive((FileOrder, tested), test) or found
        if found and found.suspect:
            break
    return found


def _test(tested: Experiment, whole_length: int, progress: Progress) -> FileOrder | None:
    """Return None if the predictor refuses this order, as a model may whose first rows lack a label."""
    stream = build_stream(tested, progress, in_file_order=True)
    try:
        alarm = _trial_of_alarm(tested.but(order="file"), stream, progress)
    except Refusal:
        return None
    stretches = 1 + np.count_nonzero(np.diff(stream.labels))
    # A handful of rows can be grouped by chance.
    is_sorted = 1 < stretches == len(np.unique(stream.labels)) and len(stream) >= 5 * stretches
    # Labels that follow each other in time are drift, and no habit of whoever saved the file.
    time_name = stream.dataset.time_name
    sample = len(stream) if len(stream) < whole_length else None
    alarm_row = int(stream.rows[alarm - 1]) if alarm else None
    return FileOrder(alarm_row, alarm or len(stream), bool(is_sorted) and not time_name, time_name, sample)


def _trial_of_alarm(tested: Experiment, stream: Stream, progress: Progress) -> int | None:
    from tcmviz.engine.jumper import Jumper

    jumper, done = Jumper(), 0
    for feedback in feedback_in_steps(tested, progress, stream):
        if len(alarms := np.flatnonzero(jumper.play(feedback[done:]) >= LOG10_ALARM)):
            return done + int(alarms[0]) + 1
        done = len(feedback)
    return None
