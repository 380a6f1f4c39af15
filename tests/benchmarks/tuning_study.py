"""The findings in docs/simulations.md, at full size. It prints Markdown, and takes some minutes."""

import numpy as np

from tcmviz.sweep.advice import recommendation, with_interval
from tcmviz.sweep.criteria import ERROR, UNCERTAIN
from tcmviz.sweep.plan import Plan, Setting
from tcmviz.sweep.statistics import Estimate
from tcmviz.sweep.study import run_plan, sweep
from tests.experiments import experiment

WAVE_REFERENCE = {1: 0.816, 3: 0.657, 10: 0.489, 30: 0.456, 100: 0.476, 300: 0.566, 1000: 0.779}
"""The share uncertain at n = 5,000 and δ = 5% for each K, as a mean over 20 seeds."""
LENGTHS = (1_000, 10_000, 100_000)


def bayes_gap(data, length, seeds):
    setting = Setting(
        experiment(data=data, n=length, predictor="bayes", **OPTIONS.get(data, {})), "Bayes", "Bayes"
    )
    return run_plan(Plan("K", (setting,), (length,)), seeds).at(0.05).gaps


# At their default spread the moons barely overlap, and S(5%) is 0.
OPTIONS = {"moons": {"noise": 0.1}}


def gaps_by_length(data, lengths, seeds):
    """The gap to S(5%) of K = 1 and of K = n^0.4, after each number of trials."""
    longest = experiment(data=data, n=lengths[-1], predictor="universal", **OPTIONS.get(data, {}))
    reading = sweep(longest, k_values=[1], k_powers=[0.4], seeds=seeds).at(0.05, UNCERTAIN.key)
    columns, gaps = np.searchsorted(reading.plan.checkpoints, lengths), reading.gaps
    return Estimate(gaps.mean[:, columns], gaps.low[:, columns], gaps.high[:, columns])


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def points(gaps, place):
    return f"{100 * gaps.mean[place]:.1f} ± {100 * (gaps.high - gaps.mean)[place]:.1f}"


def report_wave():
    reading = sweep(experiment(data="wave"), k_values=WAVE_REFERENCE).at(0.05)
    heading("K", "Share uncertain", "Reference", "Error rate")
    for index, (k, reference) in enumerate(WAVE_REFERENCE.items()):
        uncertain, errors = (
            with_interval(each, reading.estimate(each), index) for each in (UNCERTAIN, ERROR)
        )
        row(k, uncertain, f"{reference:.1%}", errors)
    print(f"\n{recommendation(reading)}")


def report_gaps():
    heading("Source", "Seeds", "Predictor", *(f"n = {length:,}" for length in LENGTHS))
    for data, seeds in (("wave", 20), ("moons", 4)):
        gaps = gaps_by_length(data, LENGTHS, seeds)
        for index, name in enumerate(("K = 1", "K = n^0.4")):
            row(data, seeds, name, *(points(gaps, (index, column)) for column in range(len(LENGTHS))))
        row(data, seeds, "Bayes", *(points(bayes_gap(data, length, seeds), (0, 0)) for length in LENGTHS))


if __name__ == "__main__":
    report_wave()
    report_gaps()
