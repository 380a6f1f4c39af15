from dataclasses import replace
from fractions import Fraction
from threading import Timer

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from tcmviz.data.embedding import Interleaving
from tcmviz.engine.online import Teaching
from tcmviz.errors import Cancelled, Refusal
from tcmviz.predictors.line.measure import LineVote
from tcmviz.predictors.measure import Categories, Output, Probes
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.progress import Progress
from tests import brute_force
from tests.predictors import contract
from tests.predictors.contract import output_of, random_input, run_inputs, schedules


def literal_vote(schedule, inputs, distance=brute_force.line_distance):
    return brute_force.vote(schedule.at, inputs.examples.label_count, distance)


def with_examples(inputs, **columns):
    return replace(inputs, examples=replace(inputs.examples, **columns))


def exact_distance(a, b):
    return brute_force.line_distance(([Fraction(a[0][0])], a[1]), ([Fraction(b[0][0])], b[1]))


def test_reference_cases():
    cases = contract.reference_cases("universal")
    assert len(cases) == 4
    for name, inputs, schedule, expected in cases:
        p_values = output_of(LineVote(schedule), inputs).p_values
        assert_allclose(p_values, expected, rtol=0, atol=1e-9, err_msg=name)


@settings(max_examples=150)
@given(run_inputs(), schedules())
def test_run_matches_the_brute_force(inputs, schedule):
    contract.check_brute_force(LineVote(schedule), literal_vote(schedule, inputs), inputs)


@given(run_inputs(max_count=200), schedules(), st.integers(1, 50))
def test_chunks_change_nothing(inputs, schedule, chunk):
    contract.check_chunks(LineVote(schedule), inputs, chunk)


@given(run_inputs(max_count=300), schedules())
def test_the_order_of_the_bag_changes_nothing(inputs, schedule):
    contract.check_order_invariance(LineVote(schedule), inputs)


@given(run_inputs(max_count=200), schedules())
def test_regions_are_nested(inputs, schedule):
    contract.check_nested_regions(LineVote(schedule), inputs)


@given(run_inputs(max_count=30) | run_inputs(max_count=400), schedules())
def test_a_rebuilt_bag_reproduces_the_run(inputs, schedule):
    contract.check_bag(LineVote(schedule), inputs)
    contract.check_neighbours(LineVote(schedule), inputs)


@given(run_inputs(), schedules())
def test_the_breakdown_shows_the_brute_force_scores_and_voters(inputs, schedule):
    data, trial = inputs.examples, len(inputs.examples) - 1
    members = contract.members_at(inputs, trial)
    *known, new = [(data.objects[i], data.sigma[i], data.labels[i]) for i in (*members, trial)]
    k = schedule.at(len(known) + 1)
    scores = brute_force.vote(lambda _: k, data.label_count)
    bag = LineVote(schedule).bag(data, members, inputs.categories, Progress())
    breakdown = bag.breakdown(*new)
    assert_allclose(breakdown.before, list(scores(known)))
    assert_allclose([*breakdown.after, breakdown.score], list(scores([*known, new])))
    assert bag.predictability(data.objects[[trial]], new[1], Progress()) == [abs(breakdown.score)]
    ranked = sorted(members, key=lambda i: brute_force.line_distance(new, (data.objects[i], data.sigma[i])))
    voters = ranked[:k] if k <= len(known) else []
    assert list(breakdown.neighbours) == voters
    assert_array_equal(breakdown.distances, np.abs(data.objects[voters, 0] - new[0]))
    votes = (
        np.bincount(data.labels[voters], minlength=data.label_count) if voters else np.ones(data.label_count)
    )
    assert_allclose(breakdown.shares, votes / votes.sum())


@pytest.mark.parametrize("kind", contract.OBJECT_KINDS)
@pytest.mark.parametrize("teacher", [(0, 1), (40, 300), "out of order"])
def test_long_runs_agree_with_rebuilt_bags(kind, teacher):
    inputs = random_input(1, 14_000, kind=kind, teacher=teacher)
    trials = [70, 1_500, 9_000, 13_999]
    contract.check_bag(LineVote(Schedule()), inputs, trials)
    contract.check_neighbours(LineVote(Schedule()), inputs, trials)


def test_a_sparse_bag_on_a_long_line_matches_the_brute_force():
    inputs = random_input(2, 20_000, kind="ascending", teacher=(0, 1_000))
    taught = np.flatnonzero(inputs.learned_at < 20_000)
    data, schedule = inputs.examples, Schedule.constant(3)
    columns = (column[taught] for column in (data.objects, data.labels, data.sigma, inputs.tau))
    short = contract.make_input(*columns, range(len(taught)), data.label_count)
    expected, _ = brute_force.replay(literal_vote(schedule, short), short)
    assert_allclose(output_of(LineVote(schedule), inputs).p_values[taught], expected)


@pytest.mark.parametrize("k", [2, 300])
def test_the_scores_of_a_large_bag_match_a_full_sort(k):
    data = random_input(3, 1_400).examples
    bag = LineVote(Schedule.constant(k)).bag(data, np.arange(1_399), Categories.of(data), Progress())
    breakdown = bag.breakdown(data.objects[-1], data.sigma[-1], data.labels[-1])
    voters = np.argsort(np.abs(data.objects - data.objects.T), axis=1)[:, 1 : k + 1]
    expected = [
        brute_force.signed_predictability(list(np.bincount(data.labels[row]) / k), label)
        for row, label in zip(voters, data.labels, strict=True)
    ]
    assert_allclose([*breakdown.after, breakdown.score], expected)


@pytest.mark.parametrize("by_label", [False, True])
def test_a_hundred_labels(by_label):
    inputs, schedule = random_input(4, 10, label_count=100, by_label=by_label), Schedule.constant(3)
    inputs = with_examples(inputs, labels=np.array([99, 0, 99, 98, 64, 99, 98, 63, 0, 99]))
    contract.check_brute_force(LineVote(schedule), literal_vote(schedule, inputs), inputs)


@pytest.mark.parametrize(
    "values",
    [
        [-0.3, 0.1, 0.3, 0.1 + 0.2, 0.6, 0.9, 0.5, 1.5],
        [-1.0, 0.0, 1e-20, 2e-20, -1e-20, 1.0],
        [-1.7e308, -1e308, 0.0, 1.0, 1e308, 1.7e308],
    ],
)
@settings(max_examples=8)
@given(inputs=run_inputs(max_count=16), schedule=schedules())
def test_objects_that_rounding_would_confuse_are_compared_exactly(values, inputs, schedule):
    count = len(inputs.examples)
    objects = np.random.default_rng(count).permutation(np.resize(values, count))
    inputs = with_examples(inputs, objects=objects[:, None])
    if count >= len(values):
        contract.check_brute_force(LineVote(schedule), literal_vote(schedule, inputs, exact_distance), inputs)
    contract.check_bag(LineVote(schedule), inputs)


@pytest.mark.parametrize("k", [2, 5, 60])
def test_a_probe_within_rounding_of_a_member_counts_as_equal_to_it(k):
    data = random_input(0, 90, kind="decimal").examples
    bag, keys = (
        LineVote(Schedule.constant(k)).bag(data, np.arange(90), Categories.of(data), Progress()),
        data.objects,
    )
    expected = bag.p_values(Probes.alike(keys, 0.4, 0.5), Progress())
    for side in -np.inf, np.inf:
        assert_array_equal(
            bag.p_values(Probes.alike(np.nextafter(keys, side), 0.4, 0.5), Progress()), expected
        )


@given(run_inputs(max_count=100), schedules())
def test_exact_copies_keep_the_scores_consistent(inputs, schedule):
    count = len(inputs.examples)
    inputs = replace(with_examples(inputs, sigma=np.full(count, 0.5)), learned_at=np.arange(count))
    contract.check_bag(LineVote(schedule), inputs)


@given(run_inputs(features=st.integers(2, 8), max_count=60), schedules())
def test_an_embedding_acts_as_its_keys(inputs, schedule):
    objects = inputs.examples.objects
    embed = Interleaving(tuple(objects.min(axis=0)), tuple(objects.max(axis=0)))
    on_the_line = with_examples(inputs, objects=embed(objects)[:, None])
    measure = LineVote(schedule, embed)
    assert_array_equal(
        output_of(measure, inputs).p_values, output_of(LineVote(schedule), on_the_line).p_values
    )
    contract.check_bag(measure, inputs)


def test_objects_off_the_line_are_refused():
    with pytest.raises(Refusal, match="2 features"):
        output_of(LineVote(Schedule()), random_input(0, 5, features=2))
    with pytest.raises(Refusal, match="finite"):
        output_of(LineVote(Schedule()), with_examples(random_input(0, 2), objects=np.array([[0], [np.nan]])))


def test_cancelling_stops_a_run_and_a_bag():
    inputs, measure, progress = random_input(0, 50), LineVote(Schedule()), Progress()
    contract.check_cancellation(measure, inputs)
    bag = measure.bag(inputs.examples, np.arange(40), Categories.of(inputs.examples), progress)
    progress.cancel()
    with pytest.raises(Cancelled):
        bag.p_values(Probes.alike(inputs.examples.objects, 0.5, 0.5), progress)
    with pytest.raises(Cancelled):
        measure.bag(inputs.examples, np.arange(40), Categories.of(inputs.examples), progress)


def test_cancelling_interrupts_a_chunk():
    inputs, progress = random_input(0, 100_000), Progress()
    output = Output.for_examples(inputs.examples)
    learner = LineVote(Schedule(0.5, 1.0)).learner(inputs.run_input, output, progress)
    steps = Teaching(inputs.timetable, inputs.examples.labels).steps(0, 100_000, None)
    Timer(0.05, progress.cancel).start()
    with pytest.raises(Cancelled):
        learner.advance(steps, progress)
    assert np.isnan(output.feedback[-1])
