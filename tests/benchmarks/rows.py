"""The figures of docs/simulations.md: python -m tests.benchmarks.rows PATH/TO/bank.csv"""

import sys
from time import process_time

import numpy as np
import pandas as pd
from PySide6.QtWidgets import QApplication

import tcmviz
from tcmviz.analysis.band import BandTable, joint_intervals
from tcmviz.formats.session import Session
from tcmviz.gui.app import create_window
from tcmviz.gui.startup import create_application
from tcmviz.workbench.listing import change_list
from tests.settling import settle

LEVELS = (0.01, 0.05, 0.1, 0.2)


def held_out(path, splits=40):
    bank = pd.read_csv(path, sep=";")
    for options in ({}, {"predictor": "ratio"}, {"model": "logistic"}):
        missed = []
        for seed in range(splits):
            rows = bank.sample(frac=1, random_state=seed)
            found = tcmviz.predict(rows[1500:], rows[:1500], label="y", seed=seed, **options)
            truth = found.p_values[np.arange(1500), [found.label_names.index(y) for y in rows["y"][:1500]]]
            missed.append([np.mean(truth <= delta) for delta in LEVELS])
        print(
            options,
            *(f"{m.mean():.1%} ({m.min():.1%}–{m.max():.1%})" for m in np.transpose(missed)),
            sep=" | ",
        )


def intervals(runs=200, count=3000, delta=0.05):
    """Groups that ignore the data all have the error rate δ."""
    members = np.arange(count) // 7 % 12
    for teacher in ({}, {"lag": 500}, {"every": 10}):
        held = 0
        for seed in range(runs):
            trace = tcmviz.run("three-bands", n=count, seed=seed, **teacher)
            inflation = float(BandTable(trace.timetable).inflation(delta, count))
            errors = np.bincount(members[trace.errors(delta)], minlength=12)
            low, high = joint_intervals(errors, np.bincount(members), inflation)
            held += ((low <= delta) & (delta <= high)).all()
        print(teacher, f"all 12 intervals hold δ in {held / runs:.1%} of runs")


def long_list(count=1_000_000):
    create_application(offscreen=True)
    window = create_window(
        Session(tcmviz.make_experiment("wave", n=count, k=5), trial=count, tab="calibration", page="trials")
    )
    window.resize(1600, 900)
    window.show()
    settle(window.bridge)
    bench, bar = window.bench, window.panel_area.panel("trial-list").table.verticalScrollBar()
    for name, act in (
        ("scroll", lambda step: bar.setValue(step * 99_999)),
        ("sort", lambda step: change_list(bench, sort=5 + step % 2)),
        ("playhead", lambda step: bench.step(-1)),
        ("filter", lambda step: change_list(bench, outcome=("uncertain", "errors")[step % 2])),
        ("δ", lambda step: bench.set_delta(0.02 * step)),
    ):
        start = process_time()
        for step in range(1, 7):
            act(step)
            window.bridge.frame()
            QApplication.processEvents()
        print(f"{name}: {(process_time() - start) / 6 * 1000:.0f} ms")
    window.close()


if __name__ == "__main__":
    held_out(sys.argv[1])
    intervals()
    long_list()
