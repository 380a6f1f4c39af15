"""Says whether and how the teacher of a run looks at the data. Start at `teacher_bias`."""

from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np

from tcmviz.analysis.band import FEWEST_TO_TELL
from tcmviz.analysis.blindness import BlindnessTest, blindness_tests
from tcmviz.engine.trace import Trace
from tcmviz.experiment import Experiment
from tcmviz.teachers.teacher import (
    Teacher,
    how_it_looks,
    is_recorded,
    looks_at_regions,
    looks_only_at_labels,
)
from tcmviz.teachers.timetable import NEVER

_found: WeakKeyDictionary[Trace, "TeacherBias"] = WeakKeyDictionary()


@dataclass(frozen=True)
class TeacherBias:
    """What is known of a teacher, from its settings or else by testing it. Printing it gives a sentence."""

    is_blind: bool | None
    """For a tested teacher, True means only that no test fails. None means too few labels to tell, so far."""
    how: str
    """How it looks at the data, in words that follow "the teacher". It is empty if no bias is known."""
    share_revealed: float
    """The share of the run's labels that it reveals, sooner or later."""
    only_at_labels: bool = False
    """Whether it looks at nothing but the label, so that calibrating by label is a cure."""
    in_delays: bool = False
    """Whether it makes some kinds of trial wait longer for their labels."""
    in_withholding: bool = False
    """Whether it reveals the labels of some kinds of trial more often."""
    outside_the_run: bool = False
    """Whether it chose which rows of the table have a label at all. No run on that table can undo that."""
    tests: tuple[BlindnessTest, ...] | None = None
    """The tests of a log's teacher or a learning function. A teacher set by options needs none."""

    def misleads(self, experiment: Experiment) -> bool:
        """Say whether the teacher has a bias that this experiment does not cure."""
        if experiment.adapt:  # The adaptive level counts an error however late it is told of it.
            return self.in_withholding
        is_cured = self.only_at_labels and experiment.predictor.by_label
        return (self.in_delays or self.in_withholding) and not is_cured

    def __str__(self) -> str:
        if self.how:
            beyond = " The trials are only the labelled rows, so they may not stand for the rest."
            return f"The teacher {self.how}.{beyond if self.outside_the_run else ''}"
        if self.is_blind is None:
            return "There are too few labels to tell whether the teacher is blind."
        if self.tests is None:
            return "The teacher is blind to the data."
        return "No test shows that the teacher looks at the data."


def teacher_bias(trace: Trace) -> TeacherBias:
    """Say whether and how the teacher of a run is biased, and what share of the labels it reveals.

    A log's teacher and a user's learning function are tested, once the run has finished.
    """
    if trace not in _found:
        _found[trace] = _bias_of(trace)
    return _found[trace]


def _bias_of(trace: Trace) -> TeacherBias:
    teacher, trials = trace.experiment.teacher, len(trace)
    revealed = int(np.count_nonzero(trace.timetable.learned_at[:trials] != NEVER))
    how = how_it_looks(teacher)
    bias = TeacherBias(not how, how, revealed / max(trials, 1), looks_only_at_labels(teacher))
    if isinstance(teacher, Teacher):
        bias = replace(bias, in_delays=bool(teacher.lag.bias), in_withholding=bool(teacher.laziness.bias))
        if not is_recorded(teacher):
            return bias
    if not trace.finished or (trials if how else revealed) < FEWEST_TO_TELL:
        return replace(bias, is_blind=False if how else None)
    return _with_tests(bias, blindness_tests(trace), looks_at_regions(teacher))


def _with_tests(bias: TeacherBias, tests: tuple[BlindnessTest, ...], asks: bool) -> TeacherBias:
    """Add what the tests have found to what the settings say. A teacher who `asks` looks at the regions."""
    # The label's test also fails if the teacher looks at what goes with the label, so it comes last.
    failed = sorted(
        (test for test in tests if test.fails), key=lambda test: (test.subject == "label", -abs(test.z))
    )
    clearest = {test.treatment: test.finding for test in reversed(failed)}
    how = ", and ".join(dict.fromkeys(filter(None, [bias.how, *clearest.values()])))
    return replace(
        bias,
        is_blind=not how,
        how=how,
        only_at_labels=bool(how) and not asks and all(test.subject == "label" for test in failed),
        in_delays="late" in clearest,
        in_withholding=bias.in_withholding or "withheld" in clearest,
        outside_the_run="blank" in clearest,
        tests=tests,
    )
