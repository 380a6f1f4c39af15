"""A model's outputs may have 1,000 labels, and nothing that stores a label or a size overflows."""

import numpy as np
import pytest

from tcmviz.analysis.band import how_badly_missed
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.counts import RunCounts
from tcmviz.analysis.groups import groups_of
from tcmviz.engine.online import run
from tcmviz.errors import Refusal
from tcmviz.predictors.neighbours import Ratio, Vote
from tcmviz.text.abbreviation import short_names, shortlist
from tests.experiments import invented_outputs


@pytest.mark.parametrize("predictor", [Vote(), Ratio()])
def test_only_fixed_scores_take_more_than_100_labels(predictor):
    assert invented_outputs(100).with_predictor(predictor).predictor == predictor
    with pytest.raises(Refusal, match="at most 100 labels"):
        invented_outputs(101).with_predictor(predictor)


@pytest.mark.parametrize("delta", [0.001, 0.02, 0.2])
def test_sizes_and_counts_by_label_are_those_of_the_regions(delta):
    trace = run(invented_outputs(1000, 1500))
    run_counts, inside = RunCounts(trace), trace.p_values[:1200] > delta
    run_counts.prepare()
    sizes, labels = inside.sum(axis=1), trace.labels[:1200]
    assert sizes.max() == 1000
    assert run_counts.sizes(delta)[:1200].tolist() == sizes.tolist()
    assert run_counts.mean_size(delta, 1200) == pytest.approx(sizes.mean())
    counts = CalibrationStats(run_counts).by_group(groups_of(trace.stream, "label"), delta, 1200)
    for found, each in zip(counts, (None, ~inside[np.arange(1200), labels], sizes > 1, sizes), strict=True):
        assert found.tolist() == np.bincount(labels, each, 1000).tolist()


def test_a_shortlist_has_the_most_important_labels_and_the_true_one():
    p_values = [0.1, 0.7, 0.01, 0.3]
    assert shortlist(p_values, 4) == ([0, 1, 2, 3], 0)
    assert shortlist(p_values, 3, always=3) == ([1, 3, 0], 1)
    assert shortlist(p_values, 2, always=2) == ([1, 2], 2)


def test_one_miss_in_one_trial_is_not_the_worst():
    ranks = how_badly_missed(np.array([1, 40, 0, 0, 0]), np.array([1, 50, 0, 9, 90]))
    assert np.argsort(-ranks).tolist() == [1, 0, 4, 3, 2]


def test_among_many_names_only_those_that_look_alike_are_numbered():
    others = (f"{number} spotted woodpecker" for number in range(50))
    short = short_names(("Siberian husky, grey", "Siberian husky, white", "tench", *others), 14)
    assert short[:4] == ("Siberian h… #1", "Siberian h… #2", "tench", "0 spotted woo…")
