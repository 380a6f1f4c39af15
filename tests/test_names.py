import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcmviz.captions import contrasting_names
from tcmviz.text.abbreviation import short_names
from tests.experiments import experiment

STAGES = tuple(
    f"Lung cancer, stage {stage} ({course})"
    for stage in ("I", "II", "III")
    for course in ("relapsed", "treated")
)


@pytest.mark.parametrize(
    ("names", "length", "expected"),
    [
        (("Defaulted", "Repaid in full", "Repaid late"), 8, ("Default…", "…in full", "…late")),
        (("Iris-setosa", "Iris-versicolor", "Iris-virginica"), 7, ("…setosa", "…versi…", "…virgi…")),
        (("specimen0001", "specimen0002"), 6, ("…n0001", "…n0002")),
        (STAGES[:3], 12, ("I relapsed", "I treated", "II relapsed")),
        (STAGES, 5, ("I r", "I t", "II r", "II t", "III r", "III t")),
        (("yes", "no"), 3, ("yes", "no")),
    ],
)
def test_a_short_name_keeps_the_part_that_differs(names, length, expected):
    assert short_names(names, length) == expected


@given(st.lists(st.text("ab -…", max_size=14), min_size=1, max_size=6), st.integers(3, 9))
def test_names_that_differ_stay_apart_within_the_length(names, length):
    short = short_names(tuple(names), length)
    assert len(set(short)) >= len({" ".join(name.split()) for name in names})
    assert max(map(len, short)) <= length


def test_pins_are_named_first_by_what_tells_them_from_each_other():
    pins = [experiment(data="blobs", predictor="universal", k=k, n=150) for k in (1, 10)]
    assert contrasting_names([*pins, experiment(data="iris", scale="none")])[:2] == [
        "K = 1, Blobs",
        "K = 10, Blobs",
    ]
