"""Tests whether a teacher is blind to the data, from which labels it revealed and when, as a log records.

A blind teacher treats a row as it treats the rows that came just before and after it, whatever they hold. So
the rows are cut into short blocks in order of time, and each row is compared only with its own block. Drift,
a backlog that grows, and the labels that are still to come at the end of the log then raise no alarm. For the
same reason the tests can miss a teacher whose only fault is to work at certain hours.

Each test pairs a *treatment*, such as being revealed late, with a *trait*, such as having a certain label.
Bonferroni's rule and a normal approximation hold all of them together to about 1% of false alarms.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tcmviz.data.new_rows import new_objects, unlabelled_rows
from tcmviz.engine.trace import Trace
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.progress import Progress
from tcmviz.teachers.teacher import is_recorded
from tcmviz.teachers.timetable import NEVER
from tcmviz.text.wording import named

RISK = 0.01
_BLOCK = 8
_MOST_BLOCKS = 6000
_MOST_LABELS = _MOST_FEATURES = 32
_ROWS_FOR_QUANTILES = 1000
_ROUNDING = 1e-9

Treatment = Literal["late", "withheld", "blank"]
"""A label is "withheld" if the table has it but gives it no time, and "blank" if the table lacks it."""
Subject = Literal["label", "score", "uncertainty", "features"]


@dataclass(frozen=True)
class BlindnessTest:
    """The result of testing one treatment against all the traits of one subject."""

    treatment: Treatment
    subject: Subject
    p_value: float
    """It allows for every test that was made of this teacher."""
    z: float
    """How far the most suspect trait stands out, in standard deviations: above 0 if it is held back."""
    trait: str
    """The labels that have that trait, in words."""

    @property
    def fails(self) -> bool:
        return self.p_value < RISK

    @property
    def finding(self) -> str:
        """What the teacher does, if the test fails, in words that follow "the teacher"."""
        how = ("sooner", "later") if self.treatment == "late" else ("more often", "less often")
        return f"reveals {self.trait} {how[self.z > 0]} than the others"


_Trait = tuple[str, Floats]
"""The words for the labels of the rows that have much of a trait, and how much of it each row has."""


def blindness_tests(trace: Trace) -> tuple[BlindnessTest, ...]:
    """Test the teacher of a finished run. A treatment that all neighbours share alike needs no test."""
    tests = [
        *_of_the_trials(trace),
        *(_of_blank_labels(trace) if is_recorded(trace.experiment.teacher) else ()),
    ]
    return tuple(replace(test, p_value=min(test.p_value * len(tests), 1)) for test in tests)


def _of_the_trials(trace: Trace) -> Iterator[BlindnessTest]:
    stream, log = trace.stream, trace.stream.dataset
    if is_recorded(trace.experiment.teacher):
        assert log.times is not None
        # The log's teacher is judged on its own, whatever order or laziness the run lays over it.
        in_log = np.argsort(np.argsort(log.times, kind="stable"))[stream.places]
        order = np.argsort(in_log)
        arrivals = np.minimum(in_log + stream.recorded_delays(), NEVER)
    else:
        order, arrivals = np.arange(len(trace)), trace.timetable.learned_at
    blocks = _blocks(order)
    treatments: dict[Treatment, Floats] = {
        "late": _lateness(arrivals[blocks]),
        "withheld": (arrivals[blocks] == NEVER).astype(float),
    }
    trials = blocks.ravel()
    labels = trace.labels[trials]
    commonest = np.argsort(-np.bincount(labels), kind="stable")[:_MOST_LABELS]
    tested = commonest[1:] if len(commonest) == 2 else commonest
    others: dict[Subject, list[_Trait]] = {
        "score": [("surprising labels", -_ranks(trace.true_p[trials]))],
        "uncertainty": [("the labels of uncertain cases", _ranks(trace.second_p[trials]))],
        "features": _feature_traits(stream.objects, trials, stream.feature_names),
    }
    by_label = [(named(trace.label_names[y]), (labels == y).astype(float)) for y in tested]
    for treatment, amounts in treatments.items():
        yield from _tests(treatment, amounts, {"label": by_label})
        yield from _tests(treatment, _unexplained(amounts, by_label), others)


def _of_blank_labels(trace: Trace) -> Iterator[BlindnessTest]:
    """Compare the rows that have no label, and so are no trials, with those that have one."""
    log = trace.stream.dataset
    if log.row_times is None or not len(unlabelled_rows(log)):
        return
    blank = new_objects(None, log, trace.experiment.source, Progress())
    rows = np.concatenate([log.rows, blank.rows])
    blocks = _blocks(np.lexsort((rows, log.row_times[rows - 1])))
    is_blank = blocks >= len(log.rows)
    objects = np.empty((*blocks.shape, log.objects.shape[1]))
    objects[~is_blank] = log.objects[blocks[~is_blank]]
    objects[is_blank] = blank.objects[blocks[is_blank] - len(log.rows)]
    objects = objects.reshape(-1, objects.shape[-1])
    shown = objects[:, -len(trace.stream.feature_names) :]
    traits: dict[Subject, list[_Trait]] = {}
    if log.model_outputs:
        traits["uncertainty"] = [("the labels of uncertain cases", -_ranks(objects.max(axis=1)))]
    traits["features"] = _feature_traits(shown, np.arange(len(shown)), trace.stream.feature_names)
    yield from _tests("blank", is_blank.astype(float), traits)


def _blocks(order: Ints) -> Ints:
    """Cut an order into rows of `_BLOCK`. Of a long log, an evenly spread sample of them is enough."""
    blocks = order[: len(order) - len(order) % _BLOCK].reshape(-1, _BLOCK)
    return blocks[:: 1 + len(blocks) // _MOST_BLOCKS]


def _lateness(arrivals: Ints) -> Floats:
    """Count the labels of its block that overtake each label, less those that it overtakes.

    Labels that come in the order of their rows, however late and in whatever batches, all count 0.
    """
    comes = arrivals != NEVER
    is_overtaken = np.triu(arrivals[:, :, None] > arrivals[:, None, :]) & comes[:, :, None]
    counts = is_overtaken.sum(axis=2) - is_overtaken.sum(axis=1)
    # The first rows of a block can only be overtaken, which says nothing of what they hold.
    usual = counts.sum(axis=0) / np.maximum(comes.sum(axis=0), 1)
    return np.asarray(counts - usual * comes)


def _feature_traits(objects: Floats, rows: Ints, names: tuple[str, ...]) -> list[_Trait]:
    traits = []
    for column in range(0, len(names), math.ceil(len(names) / _MOST_FEATURES)):
        ranks, name = _ranks(objects[rows, column]), named(names[column])
        traits.append((f"the labels of rows with a high {name}", ranks))
        if len(np.unique(ranks[:_ROWS_FOR_QUANTILES])) > 2:
            traits.append((f"the labels of rows with an extreme {name}", np.abs(ranks - 0.5)))
    return traits


def _ranks(values: Floats) -> Floats:
    """Return roughly what share of the values lies below each, so that no outlier weighs much."""
    sample = np.sort(values[:: 1 + len(values) // _ROWS_FOR_QUANTILES])
    return np.searchsorted(sample, values) / max(len(sample), 1)


def _centred(values: Floats) -> Floats:
    """Cut values into their blocks, and subtract each block's mean."""
    blocks = values.reshape(-1, _BLOCK)
    return np.asarray(blocks - blocks.mean(axis=1, keepdims=True))


def _unexplained(amounts: Floats, traits: list[_Trait]) -> Floats:
    """Take out what these traits explain, so that a teacher who looks only at them fails no other test."""
    amounts, columns = _centred(amounts).ravel(), np.array([_centred(values).ravel() for _, values in traits])
    slopes = np.linalg.lstsq(columns @ columns.T, columns @ amounts)[0]
    return np.asarray(amounts - slopes @ columns)


def _tests(
    treatment: Treatment, amounts: Floats, traits: dict[Subject, list[_Trait]]
) -> Iterator[BlindnessTest]:
    """Yield a test for each subject, with a p-value that allows for the number of its traits."""
    amounts = _centred(amounts)
    if np.abs(amounts).max(initial=0) < _ROUNDING:
        return
    for subject, each in traits.items():
        scores = [(_z_score(amounts, _centred(values)), words) for words, values in each]
        z, words = max(scores, key=lambda score: abs(score[0]))
        yield BlindnessTest(treatment, subject, math.erfc(abs(z) / math.sqrt(2)) * len(each), z, words)


def _z_score(amounts: Floats, values: Floats) -> float:
    """Return how strongly the amounts go with the values. Both must sum to 0 in each block.

    The variance is the larger of two: that of shuffling each block, which is right for rare traits, and the
    one seen between blocks, which is right when neighbouring rows resemble each other.
    """
    by_block = (amounts * values).sum(axis=1)
    of_shuffles = (amounts**2).sum(axis=1) @ (values**2).sum(axis=1) / (_BLOCK - 1)
    variance = max(of_shuffles, by_block @ by_block)
    return float(by_block.sum() / math.sqrt(variance)) if variance > _ROUNDING else 0.0
