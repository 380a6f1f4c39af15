"""What calibrating by group does on the bank table, and how often a group's alarm is false.

python -m tests.benchmarks.groups bank.csv
"""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale

import tcmviz
from tcmviz.analysis.calibration.neglect import neglected_group
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.counts import RunCounts


def bank(path):
    table = pd.read_csv(path, sep=";")
    objects, labels = scale(pd.get_dummies(table.drop(columns="y")).astype(float)), table.y.to_numpy()
    for by_job in (False, True):
        rates, uncertain = [], []
        for seed in range(10):
            fitted, rest = np.split(np.random.default_rng(seed).permutation(len(table)), [1000])
            model = LogisticRegression(max_iter=999).fit(objects[fitted], labels[fitted])
            outputs, jobs = model.predict_proba(objects[rest]), table.job.to_numpy()[rest]
            trace = tcmviz.run(
                model_outputs=outputs, y=labels[rest], seed=seed, by_group=jobs if by_job else None
            )
            rates.append(pd.Series(trace.errors()).groupby(jobs[trace.stream.rows - 1]).mean())
            uncertain.append(trace.uncertain().mean())
        means = pd.concat(rates, axis=1).mean(axis=1)
        print(f"{by_job=}: errors {means.min():.1%} to {means.max():.1%}, uncertain {np.mean(uncertain):.1%}")


def false_alarms(runs=300, **teacher):
    alarms = named = 0
    for seed in range(runs):
        trace = tcmviz.run("ramp", n=3000, seed=seed, predictor="bayes", by_group="x", **teacher)
        stats, groups = CalibrationStats(RunCounts(trace)), trace.stream.groups("x")
        found = [neglected_group(stats, groups, 0.05, trial) for trial in range(200, 3001, 200)]
        alarms += any(each and each.alarming for each in found)
        named += found[-1] is not None
    print(f"{teacher}: of {runs} runs, {alarms} ever ring the alarm, and {named} name a group at the end")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    bank(sys.argv[1])
    for teacher in ({}, {"lag": 300}, {"every": 10}, {"stop_after": 200}):
        false_alarms(**teacher)
