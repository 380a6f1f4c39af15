"""Regions for new rows, with everything that is known about how far they can be trusted."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from tcmviz.analysis.calibration.run_checks import RunChecks
from tcmviz.analysis.calibration.verdict import Verdict
from tcmviz.analysis.groups import groups_asked_for
from tcmviz.analysis.teacher_bias import teacher_bias
from tcmviz.data.dataset import SourceColumn
from tcmviz.engine.novelty import beyond_range, unlike_features
from tcmviz.engine.predictions import FinalBag
from tcmviz.engine.regions import in_region
from tcmviz.engine.stream import Stream
from tcmviz.engine.trace import Trace
from tcmviz.errors import Refusal
from tcmviz.experiment import DEFAULT_DELTA
from tcmviz.support.arrays import Bools, Floats, Ints, read_only
from tcmviz.support.limits import require_delta
from tcmviz.support.progress import Progress
from tcmviz.text.wording import adapted_level, counted, level, listed, quoted

if TYPE_CHECKING:
    from tcmviz.data.new_rows import NewObjects

MODEL_CONFIDENCE = "the model's confidence"
"""Stands among `Predictions.unlike_columns` when a model is surer of one set of rows than of the other."""

_FAR = "far from every known row"
_AT_RISK = "so these regions may miss far more often than δ"


@dataclass(frozen=True, eq=False, repr=False)
class Predictions:
    """The p-values of some new rows. Like a trace, it serves every δ.

    Attributes
    ----------
    label_names
        The labels, in the order of the columns of `p_values`.
    rows
        The number of each new row in its source, counted from 1.
    p_values
        An array with a line for each new row and a column for each label.
    note
        For each row, why it was given every label, or an empty string. Such a row's p-values are all 1.
    unlike_columns
        The columns in which the new rows as a whole differ from the known ones, the most different first.
        If there are any, the guarantee does not hold for these rows.
    notes
        Sentences on what was filled in, what was unseen or far, and what the guarantee rests on.
    """

    label_names: tuple[str, ...]
    rows: Ints
    p_values: Floats
    note: tuple[str, ...]
    unlike_columns: tuple[str, ...]
    notes: tuple[str, ...]
    _identifiers: tuple[SourceColumn, ...]
    _checks: RunChecks

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<Predictions for {counted(len(self), 'new object')}>"

    @property
    def identifiers(self) -> dict[str, list[str]]:
        """The columns that name the new rows, such as `id`, with the text of each row."""
        return {each.name: [each.cell(row) for row in self.rows.tolist()] for each in self._identifiers}

    @property
    def confidence(self) -> Floats:
        """One minus the second largest p-value of each row."""
        return 1 - np.partition(self.p_values, -2)[:, -2]

    @property
    def credibility(self) -> Floats:
        """The largest p-value of each row. It does not show whether the row is like the known ones."""
        return np.asarray(self.p_values.max(axis=1))

    def level(self, delta: float = DEFAULT_DELTA) -> float:
        """Return the level that cuts these regions: `delta`, or the last value of an adaptive level."""
        return self._checks.stats.trace.last_level(delta)

    def regions(self, delta: float = DEFAULT_DELTA) -> list[tuple[str, ...]]:
        """Return the labels in the region of each row, at the significance level `delta`."""
        inside = in_region(self.p_values, self.level(delta))
        return [tuple(compress(self.label_names, row)) for row in inside.tolist()]

    def verdict(self, delta: float = DEFAULT_DELTA, progress: Progress | None = None) -> Verdict:
        """Return what the checks found in the run on the known rows, at the significance level `delta`."""
        require_delta(delta)
        return self._checks.verdict(delta, progress or Progress())

    @property
    def warnings(self) -> tuple[str, ...]:
        """The evidence, if there is any, that these regions may miss far more often than δ."""
        found = self._unlike_in_words()
        if MODEL_CONFIDENCE in self.unlike_columns:
            found.append(
                "If the model was trained on the known rows, give known rows that it has never seen."
            )
        if drift := self._checks.drift:
            found.append(f"The known rows seem to drift ({drift}), {_AT_RISK}.")
        return tuple(found)

    def alarms(self, delta: float = DEFAULT_DELTA, progress: Progress | None = None) -> list[str]:
        """Return a sentence for each reason why a pipeline should stop, as `tcmviz predict --check` does."""
        return self._unlike_in_words() + self._checks.alarms(self.verdict(delta, progress))

    def _unlike_in_words(self) -> list[str]:
        names = [name if name == MODEL_CONFIDENCE else quoted(name) for name in self.unlike_columns]
        return [f"The new rows are unlike the known ones in {listed(names, 4)}, {_AT_RISK}."] if names else []

    def in_words(self, delta: float) -> str:
        """Return one sentence that counts the regions of each size."""
        sizes = np.minimum(in_region(self.p_values, self.level(delta)).sum(axis=1), 2)
        empty, single, several = np.bincount(sizes, minlength=3).tolist()
        adapted = (
            f", adapted to {adapted_level(self.level(delta))}" if self._checks.stats.trace.adaptive else ""
        )
        return (
            f"{counted(len(self), 'new row')} at δ = {level(delta)}{adapted}: "
            f"{single:,} with one label, {several:,} uncertain, {empty:,} empty."
        )


def predict_new(trace: Trace, new: "NewObjects", progress: Progress, group: str = "") -> Predictions:
    """Give each new row the p-values that it gets from the examples known at the end of a finished run.

    `group` is the column, if any, whose groups the verdict on that run must also judge.
    """
    stream, known = trace.stream, trace.timetable.members(len(trace))
    bag = FinalBag(trace.experiment, stream, known, progress)
    p_values, far, alone = bag.predict(new.objects, _groups_of_new_rows(trace, new), progress, new.frame)
    known_features, new_features = stream.examples.objects[known], stream.features_of(new.objects)
    names = list(_column_of_each_feature(stream))
    note = _notes_on_far_rows(known_features, new_features, far, names)
    note[alone] = f"no row in the bag shares its {quoted(trace.experiment.by_group)}"

    tested = _one_row_a_subject(stream, new)
    samples = list(zip(known_features.T, new_features[tested].T, strict=True))
    if stream.dataset.model_outputs:
        samples.append((known_features.max(axis=1), new_features[tested].max(axis=1)))
    elif trace.experiment.predictor.has_fixed_scores and len(bag.members):
        # The features of a model's own training rows look ordinary, but it is surer of them.
        frame = None if new.frame is None else stream.frame_rows(bag.members)
        own = bag.ranks(stream.objects[bag.members], trace.categories.groups[bag.members], progress, frame)
        samples.append((own.max(axis=1), p_values[tested].max(axis=1)[~(far | alone)[tested]]))
    unlike = dict.fromkeys([*names, MODEL_CONFIDENCE][each] for each in unlike_features(samples, progress))

    return Predictions(
        trace.label_names,
        new.rows,
        read_only(p_values),
        tuple(note),
        tuple(unlike),
        (*new.notes, *_remarks(trace, int(far.sum()), int(alone.sum()), len(bag.members), len(known))),
        new.identifiers,
        RunChecks(trace, progress, groups_asked_for(trace, group)),
    )


def _groups_of_new_rows(trace: Trace, new: "NewObjects") -> Ints:
    """Return the group of each new row, by the rule that grouped the known ones."""
    stream = trace.stream
    if not (groups := stream.calibrated_groups(trace.experiment)):
        return np.zeros(len(new.rows), dtype=np.int64)
    assert groups.place
    like = next(column for column in stream.columns if column.name == groups.column)
    if column := new.column_like(like):
        return groups.place(column)[new.rows - 1]
    for column in stream.columns_at(new.objects[:, -len(stream.feature_names) :]):
        if column.name == groups.column:
            return groups.place(column)
    raise Refusal(
        f"The new rows have no column {quoted(groups.column)}, by which the run is calibrated: add it, or in "
        "Python give their groups as groups=."
    )


def _one_row_a_subject(stream: Stream, new: "NewObjects") -> Ints | slice:
    """Choose the new rows that can be compared with the known ones as independent draws.

    Several rows of one patient would count as several witnesses. A subject is any identifier that recurs
    among the new rows, though each known row has its own.
    """
    known_columns = {column.name: column for column in stream.columns}
    for column in new.identifiers:
        if known := known_columns.get(column.name):
            firsts = np.unique(column.values[new.rows - 1], return_index=True, equal_nan=False)[1]
            known_subjects = np.unique(known.values[stream.rows - 1], equal_nan=False)
            if len(firsts) < len(new.rows) and len(known_subjects) == len(stream):
                return firsts
    return slice(None)


def _column_of_each_feature(stream: Stream) -> Iterator[str]:
    """A column of categories makes several features, with names such as "job = nurse"."""
    columns = stream.dataset.origin.features if stream.dataset.origin else ()
    longest_first = sorted(columns, key=len, reverse=True)
    for name in stream.dataset.feature_names:
        makers = (each for each in longest_first if name.startswith((f"{each} = ", f"{each} is missing")))
        yield name if name in columns else next(makers, name)


def _notes_on_far_rows(known: Floats, new: Floats, far: Bools, names: list[str]) -> NDArray[np.object_]:
    """Return a note for each new row. A far one's names the column that is most out of its range, if any."""
    notes = np.full(len(new), "", dtype=object)
    if far.any():
        beyond = beyond_range(known, new[far])
        by_column = np.array(
            [f"{_FAR}; {quoted(name)} is out of their range" for name in names], dtype=object
        )
        notes[far] = np.where(beyond.any(axis=1), by_column[beyond.argmax(axis=1)], _FAR)
    return notes


def _remarks(trace: Trace, far_count: int, alone_count: int, ranked_among: int, known: int) -> Iterator[str]:
    if far_count:
        verbs = "is {}, and gets" if far_count == 1 else "are {}, and get"
        yield f"{counted(far_count, 'new row')} {verbs.format(_FAR)} every label."
    column, broken = trace.experiment.by_group, trace.experiment.broken_assumption
    if (bias := teacher_bias(trace)).outside_the_run or bias.misleads(trace.experiment):
        broken = f"the teacher {bias.how}"
    if alone_count:
        verbs = "has {}, and gets" if alone_count == 1 else "have {}, and get"
        unseen = f"a {quoted(column)} that no row in the bag has"
        yield f"{counted(alone_count, 'new row')} {verbs.format(unseen)} every label."
    within = f", within its group of {quoted(column)}," if column else ""
    task = "fit the model" if trace.experiment.predictor.has_fixed_scores else "set the scale"
    others = f"; the other {known - ranked_among:,} {task}" if ranked_among < known else ""
    ranked = f"Each new row is ranked{within} among {counted(ranked_among, 'known example')}{others}."
    if trace.adaptive:
        yield (
            f"{ranked} The regions use the last value of the adaptive level, which cannot move again without "
            "labels. Its promise covers only the rows whose labels it has seen, so run again as "
            "more labels come."
        )
        return
    yield (
        f"{ranked} Its region misses "
        "with probability at most δ only if the new rows are like the known ones, as if all were "
        f"shuffled together.{f' Here {broken}.' if broken else ''}"
    )
