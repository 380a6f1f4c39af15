"""Inputs to try a measure on, and the checks that every measure must pass."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pytest
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tcmviz.engine.online import Teaching, play
from tcmviz.errors import Cancelled
from tcmviz.predictors.measure import NO_EXAMPLES, Categories, Examples, Output, Probes, RunInput
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.arrays import read_only
from tcmviz.support.progress import Progress
from tcmviz.teachers.timetable import NEVER, Timetable
from tests import brute_force
from tests.shared_files import FIXTURES

OBJECT_KINDS = {
    "continuous": lambda rng, shape: rng.normal(size=shape),
    "tied": lambda rng, shape: rng.integers(-2, 3, shape).astype(float),
    "decimal": lambda rng, shape: rng.integers(-9, 13, shape) / 10,
    "equal": lambda rng, shape: np.full(shape, 0.7),
    "ascending": lambda rng, shape: np.sort(rng.random(shape), axis=0),
}


@dataclass(frozen=True, eq=False)
class Case:
    """Examples with their random numbers and their teacher."""

    examples: Examples
    tau: np.ndarray
    learned_at: np.ndarray
    by_label: bool = False
    smoothed: bool = True
    groups: np.ndarray | None = None

    @property
    def categories(self):
        return Categories.of(self.examples, self.by_label, self.groups)

    @property
    def timetable(self):
        return Timetable(np.asarray(self.learned_at))

    @property
    def run_input(self):
        return RunInput(self.examples, self.tau, self.categories, self.timetable.taught, self.smoothed)


def case_of(trace):
    """With the labels that the teacher revealed, whether or not a restart then forgot them."""
    predictor, groups = trace.experiment.predictor, trace.categories.groups
    teaching = trace.stream.tau, trace.timetable.learned_at
    return Case(trace.stream.examples, *teaching, predictor.by_label, not predictor.deterministic, groups)


def make_input(
    objects, labels, sigma, tau, learned_at, label_count, by_label=False, smoothed=True, groups=None
):
    def frozen(values, dtype):
        return read_only(np.ascontiguousarray(values, dtype=dtype))

    examples = Examples(frozen(objects, float), frozen(labels, np.int64), frozen(sigma, float), label_count)
    return Case(examples, frozen(tau, float), frozen(learned_at, np.int64), by_label, smoothed, groups)


def slow_and_lazy(count, lag=0, every=1):
    return np.where(np.arange(1, count + 1) % every == 0, np.arange(count) + lag, NEVER)


def out_of_order(count, rng):
    """Labels overtake each other, several come together, and a few never come."""
    late = np.arange(count) + rng.integers(1 + count // 4, size=count) * rng.integers(2, size=count)
    return np.where(rng.random(count) < 0.85, late | rng.integers(2), NEVER)


def random_input(
    seed, count, features=1, label_count=3, kind="continuous", teacher=(0, 1), group_count=1, **options
):
    """`teacher` is (lag, every) or "out of order". Labels follow the first feature, with noise."""
    rng = np.random.default_rng(seed)
    objects = OBJECT_KINDS[kind](rng, (count, features))
    bands = np.floor(2 * objects[:, 0]).astype(int) % label_count
    labels = np.where(rng.random(count) < rng.random(), bands, rng.integers(label_count, size=count))
    taught = out_of_order(count, rng) if teacher == "out of order" else slow_and_lazy(count, *teacher)
    numbers, groups = rng.random((2, count)), rng.integers(group_count, size=count)
    return make_input(objects, labels, *numbers, taught, label_count, groups=groups, **options)


def run_inputs(features=1, max_count=24, max_labels=4):
    """A strategy for inputs. `features` is a number or a strategy for one."""
    return st.builds(
        random_input,
        seed=st.integers(0, 2**32),
        count=st.integers(1, max_count) | st.integers(max_count // 2 + 1, max_count),
        features=st.just(features) if isinstance(features, int) else features,
        label_count=st.integers(2, max_labels),
        kind=st.sampled_from(list(OBJECT_KINDS)),
        teacher=st.sampled_from([(0, 1), "out of order"]) | st.tuples(st.integers(0, 5), st.integers(1, 3)),
        by_label=st.booleans(),
        smoothed=st.booleans(),
        group_count=st.sampled_from([1, 1, 3]),
    )


def schedules():
    """Constants, some beyond any bag here, and K that grows slowly, by jumps, or at every bag size."""
    growing = [(1.0, 0.4), (1.0, 0.5), (1.0, 0.0, 0.5), (0.5, 1.0), (0.9, 1.0), (3.0, 0.5), (0.1, 1.0, 2.0)]
    constant = st.sampled_from([1, 2, 3, 4, 7, 12, 1000]).map(Schedule.constant)
    return constant | st.sampled_from([Schedule(*terms) for terms in growing])


def reference_cases(predictor):
    """(name, input, schedule or None, p-values) for each reference case of "universal" or "ratio"."""
    cases = json.loads((FIXTURES / "reference-p-values.json").read_text(encoding="utf-8"))
    return [_reference_case(case) for case in cases if case["predictor"] == predictor]


def _reference_case(case):
    taught = slow_and_lazy(len(case["labels"]), case["lag"], case["every"])
    columns = (case[name] for name in ("objects", "labels", "sigma", "tau"))
    inputs = make_input(*columns, taught, case["label_count"], case["by_label"])
    k = case["k"]
    schedule = k and (Schedule(1.0, 0.5) if k == "ceil(sqrt(n))" else Schedule.constant(int(k)))
    return case["name"], inputs, schedule, np.array(case["p_values"])


def played(learner, output, inputs, progress=None):
    teaching = Teaching(inputs.timetable, inputs.examples.labels)
    return play(learner, output, teaching, progress or Progress())


def output_of(measure, inputs):
    output = Output.for_examples(inputs.examples)
    finished = list(played(measure.learner(inputs.run_input, output, Progress()), output, inputs))
    assert finished == sorted(finished)
    assert finished[-1] == len(inputs.examples)
    return output


def outputs_of(measures, inputs):
    for learner, outputs in type(measures[0]).learners(measures, inputs.run_input, Progress()):
        list(played(learner, outputs[0], inputs))
        yield from outputs


def members_at(inputs, trial):
    return inputs.timetable.members(trial)


def check_brute_force(measure, scores, inputs):
    output = output_of(measure, inputs)
    p_values, feedback = brute_force.replay(scores, inputs)
    assert_allclose(output.p_values, p_values, rtol=0, atol=1e-12)
    assert_allclose(output.feedback, feedback, rtol=0, atol=1e-12)


def check_chunks(measure, inputs, chunk):
    """Steps may be taken any number at a time, and a learner that is reset is as good as new."""
    whole, output = output_of(measure, inputs), Output.for_examples(inputs.examples)
    learner = measure.learner(inputs.run_input, output, Progress())
    teaching = Teaching(inputs.timetable, inputs.examples.labels)
    learner.advance(teaching.steps(0, len(teaching) // 2 + 1, None), Progress())
    learner.reset(NO_EXAMPLES, Progress())
    for start in range(0, len(teaching), chunk):
        learner.advance(teaching.steps(start, chunk, None), Progress())
    assert_array_equal(output.p_values, whole.p_values)
    assert_array_equal(output.feedback, whole.feedback)


def check_order_invariance(measure, inputs, seed=0):
    """The last trial's p-values ignore the order in which the others came."""
    data, count = inputs.examples, len(inputs.examples)

    def last_p_values(order):
        columns = (column[order] for column in (data.objects, data.labels, data.sigma, inputs.tau))
        settings = inputs.by_label, inputs.smoothed, inputs.categories.groups[order]
        reordered = make_input(*columns, range(count), data.label_count, *settings)
        return output_of(measure, reordered).p_values[-1]

    shuffled = np.append(np.random.default_rng(seed).permutation(count - 1), count - 1)
    assert_array_equal(last_p_values(shuffled), last_p_values(np.arange(count)))


def check_nested_regions(measure, inputs):
    """Regions shrink from every label to none as δ grows, and lie inside the deterministic ones."""
    smoothed = output_of(measure, replace(inputs, smoothed=True))
    deterministic = output_of(measure, replace(inputs, smoothed=False))
    assert np.all(smoothed.p_values > 0)
    assert np.all(smoothed.p_values <= deterministic.p_values)
    assert np.all(deterministic.p_values <= 1)
    assert_array_equal(smoothed.feedback, deterministic.feedback)


def check_bag(measure, inputs, trials=None):
    """A rebuilt bag gives the run's p-values, both directly and from the scores in its working."""
    data, expected = inputs.examples, output_of(measure, inputs).p_values
    groups = inputs.categories.groups
    for trial in {0, len(data) // 2, len(data) - 1} if trials is None else trials:
        bag = measure.bag(data, members_at(inputs, trial), inputs.categories, Progress())
        sigma, tau = data.sigma[trial], inputs.tau[trial] * inputs.smoothed
        probed = bag.p_values(
            Probes.alike(data.objects[[0, trial, trial]], sigma, tau, groups[trial]), Progress()
        )
        assert_allclose(probed[1:], expected[[trial, trial]], rtol=0, atol=1e-12)
        for label in range(data.label_count):
            breakdown = bag.breakdown(data.objects[trial], sigma, label)
            assert len(breakdown.before) == len(breakdown.after) == len(bag.members)
            assert len(breakdown.neighbours) == len(breakdown.distances)
            alike = (data.labels[bag.members] == label) | (not inputs.by_label)
            rivals = breakdown.after[alike & (groups[bag.members] == groups[trial])]
            stranger, tied = np.sum(rivals > breakdown.score), np.sum(rivals == breakdown.score) + 1
            by_hand = (stranger + (1 - tau) * tied) / (len(rivals) + 1)
            assert by_hand == pytest.approx(expected[trial, label], abs=1e-12)


def check_neighbours(measure, inputs, trials=None):
    """The quick look-up names the examples that the working rests on."""
    data, learned = inputs.examples, inputs.learned_at
    for trial in {0, len(data) // 2, len(data) - 1} if trials is None else trials:
        members = members_at(inputs, trial)
        bag = measure.bag(data, members, inputs.categories, Progress())
        breakdown = bag.breakdown(data.objects[trial], data.sigma[trial], 0)
        assert_array_equal(measure.neighbours(data, learned, trial, len(members) + 1), breakdown.neighbours)


def check_cancellation(measure, inputs):
    output, progress = Output.for_examples(inputs.examples), Progress()
    learner = measure.learner(inputs.run_input, output, progress)
    progress.cancel()
    with pytest.raises(Cancelled):
        next(played(learner, output, inputs, progress))
