"""Shuffling makes any table pass every check, so its own order is tested apart."""

from dataclasses import dataclass

import numpy as np

from tcmviz.analysis.calibration.feedback import Feedback
from tcmviz.data.sources import Known
from tcmviz.engine.replay import run
from tcmviz.engine.stream import build_stream
from tcmviz.experiment import Experiment
from tcmviz.predictors.registry import default_predictor
from tcmviz.support.progress import Progress
from tcmviz.teachers.teacher import IDEAL


@dataclass(frozen=True)
class FileOrder:
    alarm_row: int | None
    """The data row at which the martingale reaches its alarm."""
    sorted_by_label: bool

    @property
    def suspect(self) -> bool:
        return self.sorted_by_label or self.alarm_row is not None

    def __str__(self) -> str:
        if self.sorted_by_label:
            return "the file is sorted by label, so its order says nothing of drift"
        if self.alarm_row:
            return f"in file order the alarm rings at row {self.alarm_row:,}"
        return "in file order no alarm rings"


def file_order_run(experiment: Experiment) -> Experiment | None:
    """The run whose rows are tested; None for a distribution. The teacher and predictor play no part."""
    source = experiment.source
    if isinstance(source, Known):
        return None
    order = "file" if experiment.order == "file" else "shuffled"
    plain = experiment.but(
        length=1, order=order, predictor=default_predictor(source.facts)[0], teacher=IDEAL, shift=None
    )
    return plain.with_length(experiment.length)


def check_file_order(tested: Experiment, progress: Progress) -> FileOrder:
    """The rows of a `file_order_run`, put back in the file's order, against the martingale."""
    stream = build_stream(tested, progress, in_file_order=True)
    trial = Feedback(run(tested.but(order="file"), progress, stream)).first_reached()
    stretches = 1 + np.count_nonzero(np.diff(stream.labels))
    # A handful of rows can be grouped by chance.
    is_sorted = 1 < stretches == len(np.unique(stream.labels)) and len(stream) >= 5 * stretches
    return FileOrder(int(stream.rows[trial - 1]) if trial else None, bool(is_sorted))
