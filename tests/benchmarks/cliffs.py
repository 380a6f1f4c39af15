"""Where the measures that compare pairs could slow down suddenly: copies, a large K and many rows."""

from dataclasses import replace
from functools import partial
from time import process_time

from tcmviz.predictors.pairs.ratio import RatioMeasure
from tcmviz.predictors.pairs.vote import EuclideanVote
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.arrays import read_only
from tests.benchmarks.pairs import VOTE, cold
from tests.benchmarks.timing import best_seconds, report
from tests.predictors.contract import random_input


def compare(name, work, against, baseline, target, repeats=1):
    """Each piece of work is a measure and its input."""
    works = partial(cold, *work), partial(cold, *baseline)
    seconds, baseline_seconds = best_seconds(*works, repeats=repeats, clock=process_time)
    report(name, seconds, against, baseline_seconds, target)


def main():
    few, many = random_input(0, 10_000, 2), random_input(0, 100_000, 2)
    ratio, fixed_vote = RatioMeasure(), EuclideanVote(Schedule.constant(20))
    for measure in VOTE, ratio:
        cold(measure, few)  # Loads the kernels.
    smooth = random_input(0, 50_000, 3)
    bits = read_only((smooth.examples.objects > 0).astype(float))
    binary = replace(smooth, examples=replace(smooth.examples, objects=bits))
    compare("vote, 50,000 rows of 3 binary features", (VOTE, binary), "continuous", (VOTE, smooth), "≤ 1.5")
    wide = random_input(0, 100_000, 20)
    compare("vote, 100,000 rows of 20 features", (VOTE, wide), "ratio", (ratio, wide), "≤ 1.5")
    for name, measure, most in ("ratio", ratio, 16), ("vote", VOTE, 35), ("vote with K = 20", fixed_vote, 25):
        compare(
            f"{name}, 100,000 points in the plane", (measure, many), "10,000", (measure, few), f"≤ {most}", 3
        )


if __name__ == "__main__":
    main()
