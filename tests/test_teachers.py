import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.teachers.habit import RunFacts
from tcmviz.teachers.lags import FixedLag, GrowingLag, RandomLag
from tcmviz.teachers.laziness import ByChance, Every, Geometric, Power, Root, RootOverLog, StopsAfter
from tcmviz.teachers.teacher import IDEAL, OwnTeacher, Teacher
from tcmviz.teachers.timetable import NEVER
from tcmviz.theory.promises import calibration, uncertainty

lags = st.one_of(
    st.builds(FixedLag, st.integers(0, 300)),
    st.builds(GrowingLag, st.floats(0, 3)),
    st.builds(RandomLag, st.integers(0, 60)),
)
lazinesses = st.one_of(
    st.builds(Every, st.integers(1, 9)),
    st.builds(ByChance, st.floats(0, 1)),
    st.builds(Power, st.floats(1, 4)),
    st.builds(Geometric, st.floats(1.01, 3)),
    st.builds(StopsAfter, st.integers(0, 50)),
    st.sampled_from([Root(), RootOverLog()]),
)
teachers = st.builds(Teacher, lags, lazinesses)


def by_trial(timetable):
    """The learning function L, with −1 where no label comes."""
    taught = np.full(len(timetable), -1)
    taught[timetable.feedback_trials] = timetable.taught
    assert (taught >= 0).sum() == len(timetable.taught)
    return taught


@given(teachers, st.integers(1, 200), st.integers(0, 5))
def test_every_teacher_is_a_learning_function_that_a_longer_run_extends(teacher, count, seed):
    taught = by_trial(teacher.timetable(RunFacts(count, seed)))
    revealed = taught[taught >= 0]
    assert (taught <= np.arange(count)).all()
    assert len(set(revealed)) == len(revealed)
    assert (by_trial(teacher.timetable(RunFacts(count + 70, seed)))[:count] == taught).all()


@given(teachers, st.integers(1, 120))
def test_labels_queue_in_the_order_they_fall_due(teacher, count):
    delays, queue, taught = teacher.lag.delays(RunFacts(count, 0)), [], []
    chosen = set(teacher.laziness.chosen(RunFacts(count, 0)) - 1)
    for trial in range(count):
        queue += [example for example in sorted(chosen) if example + delays[example] == trial]
        taught.append(queue.pop(0) if queue else -1)
    assert by_trial(teacher.timetable(RunFacts(count, 0))).tolist() == taught


def test_example_i_comes_at_trial_i_plus_lag_when_k_divides_i():
    timetable = Teacher(FixedLag(2), Every(3)).timetable(RunFacts(9, 0))
    assert (by_trial(timetable) + 1).tolist() == [0, 0, 0, 0, 3, 0, 0, 6, 0]
    assert timetable.known.tolist() == [0, 0, 0, 0, 0, 1, 1, 1, 2, 2]
    assert timetable.waiting.tolist() == [0, 0, 0, 1, 1, 0, 1, 1, 0, 1]
    assert timetable.learned_at[0] == NEVER
    assert timetable.members(8).tolist() == [2, 5]
    assert timetable.condition_sums.tolist() == [0, (3 / 8) ** 2]


@pytest.mark.parametrize(
    ("laziness", "formula"),
    [
        (Power(2), lambda k: k * k),
        (Power(1.5), lambda k: round(k**1.5, 9)),
        (Geometric(2), lambda k: 2**k),
        (Geometric(1.1), lambda k: 1.1**k),
        (Root(), lambda k: math.exp(k**0.5)),
        (RootOverLog(), lambda k: math.exp(k**0.5 / math.log(k)) if k > 1 else 1),
    ],
)
def test_sparse_schedules_follow_their_formula(laziness, formula):
    trials = [0]
    while trials[-1] <= 20_000:
        trials.append(max(trials[-1] + 1, math.ceil(formula(len(trials)))))
    assert laziness.chosen(RunFacts(20_000, 0)).tolist() == trials[1:-1]


def test_taught_sets_nest_as_the_probability_falls():
    sets = [set(ByChance(probability).chosen(RunFacts(2000, 7))) for probability in (0, 0.1, 0.5, 1)]
    assert sets[0] < sets[1] < sets[2] < sets[3]
    assert len(sets[2]) == pytest.approx(1000, abs=80)


def test_a_random_lag_stays_out_of_order_and_queues_for_a_bounded_time():
    timetable = Teacher(RandomLag(10)).timetable(RunFacts(20_000, 0))
    assert (np.diff(timetable.taught[-1000:]) < 0).mean() > 0.2
    assert (timetable.learned_at - np.arange(20_000)).max() <= 2 * 10


@pytest.mark.parametrize(
    ("teacher", "calibrated", "same_uncertainty"),
    [
        (IDEAL, True, True),
        (Teacher(FixedLag(50), Every(7)), True, True),
        (Teacher(laziness=ByChance(0.3)), True, False),
        (Teacher(GrowingLag(0.25)), True, False),
        (Teacher(GrowingLag(0.5), Every(2)), True, True),
        (Teacher(RandomLag(4)), True, True),
        (Teacher(RandomLag(9), Every(2)), True, False),
        (Teacher(laziness=Power(2)), True, False),
        (Teacher(laziness=RootOverLog()), True, False),
        (Teacher(laziness=Root()), False, False),
        (Teacher(laziness=Geometric(2)), False, False),
        (Teacher(laziness=StopsAfter(50)), False, False),
        (Teacher(laziness=ByChance(0)), False, False),
    ],
)
def test_promises_follow_theorem_1(teacher, calibrated, same_uncertainty):
    run = Experiment(teacher=teacher)
    assert (calibration(run).holds, uncertainty(run).holds) == (calibrated, same_uncertainty)
    late_gaps = np.diff(teacher.timetable(RunFacts(30_000, 0)).feedback_trials)[-200:]
    if calibrated:
        assert (len(set(late_gaps)) == 1) == same_uncertainty


def test_an_own_learning_function_matches_the_built_in_one():
    own = OwnTeacher.from_function(lambda n: n - 2 if n > 2 else None, 30)
    assert (
        by_trial(own.timetable(RunFacts(30, 0))) == by_trial(Teacher(FixedLag(2)).timetable(RunFacts(30, 0)))
    ).all()
    assert "may look at the data" in calibration(Experiment(teacher=own)).text


@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        (lambda n: n + 1, r"L\(1\) is 2"),
        (lambda n: 1, "at most once"),
        (lambda n: 0, r"L\(1\) is 0"),
        (lambda n: n / 2, r"L\(1\) is 0.5"),
    ],
)
def test_what_is_no_learning_function_is_refused(function, complaint):
    with pytest.raises(Refusal, match=complaint):
        OwnTeacher.from_function(function, 10)
