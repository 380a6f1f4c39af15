"""Given probabilities and the inductive TCM: `speed`, `validity` and `tables`."""

import contextlib
import io
import sys
import time
from itertools import product

import numpy as np
from crepes import ConformalClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import tcmviz
from tcmviz.analysis.band import error_band
from tcmviz.analysis.calibration.checks import flagged_at
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.counts import RunCounts
from tests.data.table_files import model as outputs_and_labels
from tests.shared_files import SHARED, TABLE_LABELS

TEACHERS = [{}, {"lag": 300}, {"every": 2}, {"every": 10}, {"lag": 100, "every": 5}, {"lag_random": 200}]


def quietly(*arguments, **options):
    with contextlib.redirect_stderr(io.StringIO()):
        return tcmviz.run(*arguments, **options)


def seconds(work, repeats=5):
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def speed():
    outputs, y = outputs_and_labels(50_000, 10)
    ours = seconds(lambda: quietly(model_outputs=outputs, y=y))
    online = ConformalClassifier().fit(np.empty(0))
    theirs = seconds(lambda: online.predict_p_online(1 - outputs, np.arange(10), y), 1)
    print(f"50,000 × 10: {1000 * ours:.0f} ms; crepes {theirs:.1f} s, {theirs / ours:.0f} times as long")

    outputs, y = outputs_and_labels(500_000, 10)
    ours = seconds(lambda: quietly(model_outputs=outputs, y=y))
    sort = seconds((1 - outputs).ravel().argsort)
    print(f"500,000 × 10: {1000 * ours:.0f} ms, {ours / sort:.1f} times one argsort")

    class Timed(RandomForestClassifier):
        spent = fits = 0

        def fit(self, X, y):
            Timed.fits += 1
            Timed.spent += seconds(lambda: RandomForestClassifier.fit(self, X, y), 1)

        def predict_proba(self, X):
            started, found = time.process_time(), super().predict_proba(X)
            Timed.spent += time.process_time() - started
            return found

    forest = Timed()
    total = seconds(lambda: quietly("digits", model=forest), 1)
    print(
        f"A forest on the digits: {total:.2f} s, {total / Timed.spent:.2f} times its own fits and predictions"
    )
    Timed.fits = 0
    quietly("digits", model=forest, lag=40, score="aps")
    print(f"With a new lag and score: {Timed.fits} fits")


def validity(runs=300, n=2000, delta=0.05):
    print("On ramp: error rate, rate after an error, inside the band, ever flagged")
    for model, teacher in product([DecisionTreeClassifier(), GaussianNB()], TEACHERS):
        rows = []
        for seed in range(runs):
            trace = tcmviz.run("ramp", n=n, model=model, seed=seed, **teacher)
            stats, errors = CalibrationStats(RunCounts(trace)), trace.errors(delta)
            low, high = error_band(trace.timetable, delta, n)
            flagged = any(flagged_at(stats, delta, np.arange(50, n + 1, 50)).values())
            repeats = stats.repeats(delta).upto(len(stats.feedback.p_values))
            rows.append([errors.mean(), *repeats, low <= errors.sum() <= high, flagged])
        rate, repeats, chances, inside, flagged = np.mean(rows, axis=0)
        print(
            f"{model!s:25}{trace.experiment.teacher!s:30} {rate:.4f} {repeats / chances:.4f} {inside:.3f} "
            f"{flagged:.3f}"
        )


def tables():
    print("Uncertain at 5% in the second half, over 4 shuffles: logistic, forest, boosting")
    for name in ("spam.data", "bank.csv", "german.data", "pima.txt"):
        path, shares = SHARED / "data" / "tables" / name, []
        for model in ("logistic", "forest", "boosting"):
            traces = [quietly(path, label=TABLE_LABELS[name], model=model, seed=seed) for seed in range(4)]
            shares.append(np.mean([trace.uncertain()[len(trace) // 2 :].mean() for trace in traces]))
        print(f"{name:12}", *(f"{share:.3f}" for share in shares))


if __name__ == "__main__":
    for study in (speed, validity, tables):
        if study.__name__ in sys.argv or len(sys.argv) == 1:
            study()
