import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tcmviz.analysis.counts import LEVELS, RunCounts, RunningCount, RunningHistogram
from tcmviz.engine.regions import region_of
from tests.experiments import trace_of


@given(st.lists(st.booleans(), max_size=300))
def test_a_running_count_is_a_cumulative_sum(flags):
    count = RunningCount(np.array(flags, dtype=bool))
    assert count.upto(np.arange(len(flags) + 1)).tolist() == [0, *np.cumsum(flags, dtype=int)]


def test_a_running_histogram_counts_across_its_blocks():
    bins = np.random.default_rng(0).integers(0, 7, 12_288)
    histogram = RunningHistogram(bins, 7)
    for trial in (0, 1, 4095, 4096, 9000, 12_288):
        assert histogram.upto(trial).tolist() == np.bincount(bins[:trial], minlength=7).tolist()


@pytest.mark.parametrize("deterministic", [False, True])
def test_counts_and_shares_are_those_of_the_regions(deterministic):
    trace = trace_of(n=900, deterministic=deterministic)
    run_counts = RunCounts(trace)
    for position in (40, 90, 250):
        inside = trace.p_values[:700] > LEVELS[position]
        expected = [
            (~inside[np.arange(700), trace.labels[:700]]).sum(),
            (inside.sum(1) > 1).sum(),
            (~inside.any(1)).sum(),
        ]
        counts, shares = run_counts.counts(LEVELS[position]), run_counts.shares(700)
        assert [each.at(700) for each in (counts.errors, counts.uncertain, counts.empty)] == expected
        assert [
            700 * each[position] for each in (shares.errors, shares.uncertain, shares.empty)
        ] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("p_values", "delta", "written", "term"),
    [
        ([0.5, 0.01, 0.0], 0.05, "{a}", "highly certain (at 1%)"),
        ([0.5, 0.05, 0.0], 0.05, "{a}", "certain (at 5%)"),
        ([0.5, 0.06, 0.0], 0.05, "{a, b}", "uncertain (at 5%)"),
        ([0.04, 0.02, 0.0], 0.05, "∅", "atypical (at 5%)"),
        ([0.002, 0.001, 0.0], 0.05, "∅", "highly atypical (at 1%)"),
        ([0.5, 0.06, 0.0], 0.2, "{a}", "would be uncertain at 5%"),
        ([0.5, 0.03, 0.0], 0.01, "{a, b}", "would be one label at 5%"),
        ([0.04, 0.001, 0.0], 0.01, "{a}", "would be empty at 5%"),
    ],
)
def test_regions_in_the_papers_terms(p_values, delta, written, term):
    region = region_of(np.array(p_values), delta)
    assert (region.written("abc"), region.term, region.likeliest) == (written, term, (0,))
    assert (region.credibility, region.confidence) == (p_values[0], 1 - p_values[1])
