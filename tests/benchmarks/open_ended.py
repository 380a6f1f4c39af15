"""Proposition 3: the time of one trial of the open-ended universal TCM, with K_n = ⌈√ln n⌉.

Give a file name, such as docs/images/open-ended.png, to draw the plot too.
"""

import sys
from time import perf_counter

import numpy as np

from tcmviz.predictors.line.open_ended import UniversalTCM
from tcmviz.predictors.schedules import Schedule
from tests.benchmarks.timing import report
from tests.benchmarks.universal import three_bands

SCHEDULE = Schedule(1.0, 0.0, 0.5)
LENGTH = 10**6
RUNS = 3
BLUE, ORANGE = "#0072b2", "#d55e00"


def trial_seconds(count):
    """The time of each trial's `predict_one` and `learn_one` together."""
    inputs, tcm = three_bands(count), UniversalTCM(range(3), SCHEDULE)
    data, seconds = inputs.examples, np.empty(count)
    columns = (data.objects[:, 0], data.sigma, inputs.tau, data.labels)
    for trial in range(count):
        x, sigma, tau, label = (column.item(trial) for column in columns)
        start = perf_counter()
        tcm.predict_one(x, sigma, tau)
        tcm.learn_one(x, sigma, label)
        seconds[trial] = perf_counter() - start
    return seconds


def changes():
    """(trial, K) for each trial, counted from 1, whose `learn_one` brings in a new K."""
    starts, ks = SCHEDULE.epochs(LENGTH)
    return [(start - 1, k) for start, k in zip(starts, ks, strict=True) if start > 20]


def draw(seconds, path):
    from matplotlib.figure import Figure

    # No bin straddles a change of K.
    edges = np.union1d(np.geomspace(10, LENGTH, 160).astype(int), [trial + 1 for trial, _ in changes()])
    bins = np.split(1e6 * seconds, edges - 1)[1:-1]
    low, middle, high = np.transpose([np.percentile(times, [5, 50, 95]) for times in bins])
    figure = Figure(figsize=(8, 4), dpi=120, layout="constrained")
    axes = figure.subplots()
    axes.fill_between(edges[:-1], low, high, color=BLUE, alpha=0.2, lw=0, step="post", label="5% to 95%")
    axes.step(edges[:-1], middle, color=BLUE, where="post", label="median")
    for trial, k in changes():
        point = trial, 1e6 * seconds[trial - 1]
        axes.plot(*point, "o", color=ORANGE)
        axes.annotate(f"K becomes {k}", point, (8, 4), textcoords="offset points", color=ORANGE)
    last_change = changes()[-1][0]
    plateau = 0.45 * last_change, 1e6 * np.median(seconds[last_change // 2 : last_change])
    axes.annotate("preparing the next K →", plateau, ha="right", va="center", color=BLUE)
    axes.set(xscale="log", xlim=(10, LENGTH), ylim=(0, 1.2 * high.max()), xlabel="trial n")
    axes.set_ylabel(f"microseconds a trial (best of {RUNS} runs)")
    axes.set_title("Predicting and learning one example, with Kₙ = ⌈√ln n⌉")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path)


if __name__ == "__main__":
    # Any one timing may be interrupted by the machine. A cost of the predictor's own recurs in every run.
    seconds = np.min([trial_seconds(LENGTH) for _ in range(RUNS)], axis=0)
    late, early = np.median(seconds[-2_000:]), np.median(seconds[9_000:11_000])
    report("1,000 trials at n = 1,000,000", 1000 * late, "at n = 10,000", 1000 * early, "≤ 2")
    for trial, k in changes():
        change, before = seconds[trial - 1], np.median(seconds[trial - 11 : trial - 1])
        report(f"1,000 trials as when K becomes {k}", 1000 * change, "as just before", 1000 * before, "≈ 1")
    print(f"The slowest trial, number {seconds.argmax() + 1:,}, took {1000 * seconds.max():.3f} ms")
    if len(sys.argv) > 1:
        draw(seconds, sys.argv[1])
