import math
from bisect import bisect_left

import numpy as np
import pytest

from tcmviz.gui.panels.theory.speed import halvings
from tcmviz.gui.tabs.layout import tab_named
from tests.experiments import experiment
from tests.gui.user import click, layout_problems, words_in
from tests.settling import settle

SPLIT = {"model": "logistic", "train": 50, "refit": False, "stop_after": 120}


@pytest.mark.parametrize(
    ("options", "pages"),
    [
        ({}, ["speed"]),
        ({"data": "points-line"}, ["orders"]),
        ({"data": "points-line", "lag": 1}, []),
        ({"data": "blobs"}, []),
        ({"data": "blobs", "interleave": True}, ["speed", "fold"]),
        (SPLIT, ["split"]),
        (SPLIT | {"by_label": True}, []),
    ],
)
def test_a_page_is_offered_only_where_its_picture_is_true(options, pages):
    assert [page.key for page in tab_named("theory").offered(experiment(**options))] == ["figure-4", *pages]


def test_a_shuffle_moves_the_new_point_and_leaves_the_bars(open_window):
    window = open_window(data="points-line", tab="theory", page="orders", delta=0.2)
    panel, points = window.panel_area.panel("orders"), window.bench.wanted.source.points
    bars = panel.plot.x_axis.ticks
    panel._random = np.random.default_rng(0)
    click(window, panel.once)
    shuffled = window.bench.wanted.source.points
    assert shuffled != points and sorted(shuffled) == sorted(points) and panel.plot.x_axis.ticks == bars
    click(window, panel.often)
    tallies = [int(line[5:-1]) for line in words_in(panel).splitlines() if line.endswith("×")]
    assert (len(tallies), sum(tallies)) == (8, 101)
    assert f"1 would have the true label left out. That has happened in {tallies[0]} of 101" in words_in(
        panel
    )
    assert not layout_problems(window)


def test_the_threshold_has_the_textbook_rank_and_gives_the_region(open_window):
    window = open_window(tab="theory", page="split", deterministic=True, **SPLIT)
    assert all(
        f"{each}\n" in words_in(window.panel_area) for each in ("50 train", "70 calibrate", "180 test")
    )
    panel, trace = window.panel_area.panel("split-threshold"), window.bridge.view.trace
    for delta in (0.01, 0.07, 0.3):
        window.bench.set_delta(delta)
        settle(window.bridge)
        words, rank = words_in(panel), math.ceil(71 * (1 - delta))
        assert f"= {rank}." in words and ("every label is kept" if rank > 70 else f"the {rank}") in words
        assert [name for name in "ABC" if f"{name}: in" in words] == sorted(trace.region(300, delta))
        assert not layout_problems(window)


def test_the_steps_of_an_explanation_are_numbered_only_when_all_are_on_show(open_window):
    window = open_window(page="why")
    assert window.panel_area.panel("why-rank").heading.text() == "3  Where does it rank?"
    window.bench.enlarged = ("why-score", "why-rank")
    settle(window.bridge)
    assert window.panel_area.panel("why-rank").heading.text() == "Where does it rank?"


def test_halving_ends_where_bisection_does():
    for count in range(20):
        for place in range(count + 1):
            ranges = halvings(count, place)
            assert ranges[-1] == (bisect_left(range(count), place),) * 2
            assert len(ranges) - 1 <= count.bit_length()


def test_the_fold_and_its_quick_trial_show_the_predictors_own_numbers(open_window):
    window = open_window(data="blobs", n=400, interleave=True, k=3, tab="theory", page="fold")
    stream = window.bridge.view.trace.stream
    keys = stream.interleaving(stream.examples.objects[:300])
    assert f"in cell {int(16 * keys[-1])}." in words_in(window.panel_area.panel("fold-plane"))
    assert f"{int(16 * keys[-1]):04b}" in words_in(window.panel_area.panel("fold-digits"))
    assert not layout_problems(window)
    window.bench.go_to("theory", "speed")
    settle(window.bridge)
    search = window.panel_area.panel("speed-search").plot
    assert search.marks[1].x[0] == (keys < keys[-1]).sum()
    assert "The 7 counters" in words_in(window.panel_area) and not layout_problems(window)
