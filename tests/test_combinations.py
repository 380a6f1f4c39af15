"""A few combinations of options, on which every output must agree. The benchmark draws hundreds."""

import pytest

import tcmviz
from tests.combinations import CHECKS, command
from tests.logs import write_full_log

LOG = {"label": "y", "time": "time", "label_time": "came", "by_group": "ward", "adapt": True}


@pytest.mark.parametrize(
    "options",
    [
        LOG | {"model_outputs": "p_*", "versus": "b=b_*", "use_model": "b", "restart": True},
        {"data": "two-groups", "n": 80, "ask": "uncertain", "lag_label": "1=9", "prior_shift": 40},
    ],
)
def test_every_output_agrees_with_the_trace(options, tmp_path):
    trace = tcmviz.run(**{"data": write_full_log(tmp_path / "log.csv", 120), **options})
    for check in CHECKS:
        check(trace, tmp_path)


@pytest.mark.parametrize("options", [{}, {"ask": "errors"}, {"shift_labels": 75}])
def test_shuffling_is_said_to_make_a_run_pass_only_where_it_does(options):
    verdict = tcmviz.verdict(tcmviz.run("iris", **options))
    assert ("Shuffling makes passing automatic" in str(verdict)) == (not options)


def test_a_study_of_one_example_holds_it_out_and_needs_no_scale():
    study = tcmviz.sweep_predictors("iris", n=1, predictors=["ratio", "logistic"], seeds=2)
    assert study.to_frame().error.between(0, 1).all()


def test_a_study_of_held_out_examples_says_that_the_adaptive_level_does_not_cover_them():
    words = ["sweep", "--n", 100, "--adapt", "--predictors", "ratio", "--seeds", 2]
    assert "promises nothing for held-out" in command(*words, "--shift-labels", 50)
    assert "promises nothing for held-out" not in command(*words)
