"""A tick holds for the whole experiment, and says no more than the papers prove."""

import pytest

from tcmviz.captions import caption
from tcmviz.text.wording import percent_short_of_ends
from tcmviz.theory.promises import calibration, uncertainty, universality, why_no_target
from tests.experiments import experiment


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({}, "Universal"),
        ({"lag": 100, "every": 5}, "Universal"),
        ({"by_label": True}, "Not universal"),
        ({"stop_after": 100}, "Not universal"),
        ({"k": 30}, "Not universal"),
        ({"data": "moons", "interleave": True}, "Not universal"),
        ({"data": "moons"}, "Not proved"),
        ({"k_growth": (1, 0.7)}, "Not proved"),
        ({"deterministic": True}, "Not proved"),
        ({"sparse": "k^2"}, "Not proved"),
        ({"shift_labels": 100}, "Not proved"),
    ],
)
def test_universality(options, words):
    run = experiment(**options)
    assert universality(run).text.startswith(words)
    assert universality(run).holds == (words == "Universal") == ("universal TCM" in caption(run))


@pytest.mark.parametrize(
    "options",
    [{"order": "sorted"}, {"order": "sorted", "by_label": True}, {"data": "iris", "order": "file"}],
)
def test_nothing_is_promised_while_the_assumption_is_broken(options):
    assert not any(
        promise(experiment(**options)).holds for promise in (calibration, uncertainty, universality)
    )


def test_the_deterministic_tcm_is_promised_at_most_delta():
    assert calibration(experiment(deterministic=True)).text.endswith("at most δ")


def test_the_success_curve_is_no_target_by_label():
    assert why_no_target(experiment(by_label=True)) and not why_no_target(experiment())


def test_a_confidence_short_of_one_never_reads_as_one():
    assert [percent_short_of_ends(each) for each in (0.9996, 0.5, 0.00004, 1)] == [
        "99.96%",
        "50.0%",
        "0.004%",
        "100.0%",
    ]
