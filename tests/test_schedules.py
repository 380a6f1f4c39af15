import doctest
import math
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcmviz.errors import Refusal
from tcmviz.predictors import schedules
from tcmviz.predictors.schedules import Schedule


@given(
    st.sampled_from([0.1, 1.0, 2.5]),
    st.sampled_from([0, 0.25, 0.4, 0.5, 1]),
    st.sampled_from([-2, -1, 0, 0.5]),
)
def test_the_table_is_the_running_maximum_of_the_formula(scale, power, log_power):
    def formula(n):
        if n == 1 and log_power:
            return 1
        return max(math.ceil(round(scale * n**power * math.log(n) ** log_power, 9)), 1)

    schedule, expected = Schedule(scale, power, log_power), list(accumulate(map(formula, range(1, 401)), max))
    assert schedule.table(400)[1:].tolist() == expected
    assert [schedule.at(n) for n in range(1, 401)] == expected


def test_rounding_does_not_lift_an_exact_power():
    assert [Schedule().at(n) for n in (32, 33, 243, 100_000)] == [4, 5, 9, 100]


@pytest.mark.parametrize(
    ("schedule", "universal", "logarithmic"),
    [
        (Schedule(), True, False),
        (Schedule.constant(20), False, False),
        (Schedule(1, 0.5), False, False),
        (Schedule(1, 0.5, -0.5), False, False),
        (Schedule(1, 0.5, -0.6), True, False),
        (Schedule(1, 0, 0.5), True, True),
        (Schedule(1, 0, 1), True, False),
        (Schedule(5, 0, -1), False, False),
    ],
)
def test_condition_7_and_proposition_3(schedule, universal, logarithmic):
    assert (schedule.meets_condition_7, schedule.is_logarithmic_time) == (universal, logarithmic)


@pytest.mark.parametrize(
    "make", [lambda: Schedule.constant(0), lambda: Schedule(1, 2), lambda: Schedule(math.nan)]
)
def test_nonsense_is_refused(make):
    with pytest.raises(Refusal):
        make()


def test_the_examples_in_the_docstring_run():
    failed, attempted = doctest.testmod(schedules)
    assert attempted and not failed
