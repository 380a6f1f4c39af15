"""The universal TCM on the line, cold, against sorting the same objects; then what playback asks of it."""

from dataclasses import replace

import numpy as np

from tcmviz.predictors.line.measure import LineVote
from tcmviz.predictors.measure import Categories, Probes
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.progress import Progress
from tests.benchmarks.timing import best_seconds, report
from tests.predictors.contract import make_input, output_of

REPLAYS = [
    (Schedule.constant(20), 10**4, "≤ 5"),
    (Schedule.constant(20), 10**5, "≤ 5"),
    (Schedule.constant(20), 10**6, "≤ 5"),
    (Schedule(), 10**4, "≤ 8"),
    (Schedule(), 10**6, "≤ 20"),
]


def three_bands(count):
    x, draw, sigma, tau = np.random.default_rng(0).random((4, count))
    cumulative = np.exp(-((x[:, None] - [0.17, 0.5, 0.83]) ** 2) / (2 * 0.13**2)).cumsum(axis=1)
    labels = (cumulative < draw[:, None] * cumulative[:, -1:]).sum(axis=1)
    return make_input(x[:, None], labels, sigma, tau, np.arange(count), 3)


def time_run(schedule, count, target):
    inputs = three_bands(count)
    data = inputs.examples
    seconds, sorting = best_seconds(
        # A new `Examples` has no sort order kept for it.
        lambda: output_of(LineVote(schedule), replace(inputs, examples=replace(data))),
        lambda: np.lexsort((data.sigma, data.objects[:, 0])),
        repeats=max(3, 300_000 // count),
    )
    report(f"K = {schedule}, n = {count:,}", seconds, "lexsort", sorting, target)


def time_many_labels(count=10**6, labels=100):
    x, noise, sigma, tau = np.random.default_rng(0).random((4, count))
    bands = ((x * labels + 3 * noise) % labels).astype(int)
    many, few = make_input(x[:, None], bands, sigma, tau, np.arange(count), labels), three_bands(count)
    measure = LineVote(Schedule())
    seconds, baseline = best_seconds(
        lambda: output_of(measure, many), lambda: output_of(measure, few), repeats=1
    )
    print(
        f"n = {count:,} with {labels} labels: {seconds:.1f} s, {seconds / baseline:.1f} times as long as "
        "with 3"
    )


def time_playback(count):
    inputs, measure = three_bands(count), LineVote(Schedule())
    data, learned, grid = inputs.examples, inputs.learned_at, np.linspace(0, 1, 600)[:, None]
    bag = measure.bag(data, np.arange(count), Categories.of(data), Progress())
    trials = np.geomspace(5, count - 1, 30).astype(int).tolist()
    building, probing, *finding = best_seconds(
        lambda: measure.bag(data, np.arange(count), Categories.of(data), Progress()),
        lambda: bag.p_values(Probes.alike(grid, 0.5, 0.5), Progress()),
        *(lambda trial=trial: measure.neighbours(data, learned, trial, trial + 1) for trial in trials),
    )
    print(
        f"n = {count:,}: bag {1000 * building:.2f} ms; 600 probes {1000 * probing:.2f} ms; "
        f"neighbours at the slowest of {len(trials)} trials {1000 * max(finding):.3f} ms"
    )


if __name__ == "__main__":
    for case in REPLAYS:
        time_run(*case)
    time_many_labels()
    for length in (5_000, 10**6):
        time_playback(length)
