"""The measures that compare all pairs. Add `--quick` to leave out online-cp and the runs of 100,000 rows."""

import resource
import sys
from dataclasses import replace
from functools import partial
from time import perf_counter

import numpy as np

from tcmviz.data import usps
from tcmviz.predictors.measure import Categories, Probes
from tcmviz.predictors.pairs.ratio import RatioMeasure
from tcmviz.predictors.pairs.vote import EuclideanVote
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.progress import Progress
from tests.benchmarks.timing import best_seconds, report
from tests.predictors.contract import make_input, output_of, outputs_of, random_input, slow_and_lazy
from tests.predictors.pairs_inputs import afresh
from tests.predictors.peer import online_cp_p_values
from tests.shared_files import use_shared_usps

SWEEP = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200)
VOTE = EuclideanVote(Schedule())


def shuffled_digits(dataset, count):
    rng = np.random.default_rng(0)
    order = rng.permutation(len(dataset.labels))[:count]
    sigma, tau = rng.random((2, count))
    return make_input(dataset.objects[order], dataset.labels[order], sigma, tau, range(count), 10)


def cold(measure, inputs):
    return output_of(measure, afresh(inputs))


def show(name, work, repeats=5):
    print(f"{name}: {1000 * best_seconds(work, repeats=repeats)[0]:,.2f} ms", flush=True)


def show_peak_memory(name, target):
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"peak memory up to {name}: {peak:,.0f} MB (target {target})", flush=True)


def sweep_and_frames(digits):
    votes = [EuclideanVote(Schedule.constant(k)) for k in SWEEP]
    sweep, largest = best_seconds(
        lambda: list(outputs_of(votes, afresh(digits))),
        partial(cold, votes[-1], digits),
        repeats=2,
    )
    report("vote, ten values of K on USPS", sweep, "K = 200 alone", largest, "≤ 4")
    last, learned = len(digits.examples) - 1, digits.learned_at
    for name, measure in ("ratio", RatioMeasure()), ("vote", VOTE):
        show(
            f"{name}, neighbours on USPS",
            partial(measure.neighbours, digits.examples, learned, last, last + 1),
            20,
        )


def against_one_product(digits):
    objects, count = digits.examples.objects, len(digits.examples)

    def product():
        return objects @ objects.T

    seconds, baseline = best_seconds(partial(cold, RatioMeasure(), digits), product)
    report("ratio, all of USPS", seconds, "X @ X.T", baseline, "≤ 1.5")
    output_of(RatioMeasure(), digits)
    for lag, every in (0, 1), (100, 1), (0, 2), (100, 5):
        changed = replace(digits, learned_at=slow_and_lazy(count, lag, every))
        seconds, baseline = best_seconds(partial(output_of, RatioMeasure(), changed), product, repeats=3)
        report(f"the same, then with lag {lag}, every {every}", seconds, "X @ X.T", baseline, "≤ 0.3")


def against_online_cp(digits):
    start = perf_counter()
    expected = online_cp_p_values(digits, 1)
    baseline = perf_counter() - start
    (seconds,) = best_seconds(partial(cold, RatioMeasure(), digits), repeats=10)
    report("online-cp, 1,000 USPS digits", baseline, "ratio", seconds, "≥ 3,000")
    gaps = np.abs(output_of(RatioMeasure(), digits).p_values - expected).max(axis=1)
    print(f"trials whose p-values differ: {(np.flatnonzero(gaps > 1e-12) + 1).tolist()}", flush=True)


def in_the_plane():
    inputs = random_input(0, 5_000, 2)
    grid = np.stack(np.meshgrid(*[np.linspace(-3, 3, 64)] * 2), axis=-1).reshape(-1, 2)

    def shade(measure):
        measure.bag(inputs.examples, np.arange(5_000), Categories.of(inputs.examples), Progress()).p_values(
            Probes.alike(grid, 0.5, 0.5), Progress()
        )

    for name, measure in ("ratio", RatioMeasure()), ("vote", VOTE):
        show(f"{name}, 5,000 points in the plane", partial(cold, measure, inputs))
        show(f"{name}, their bag and a 64 × 64 grid", partial(shade, measure))


def at_the_row_limit():
    for name, measure, features in ("vote", VOTE, 2), ("vote", VOTE, 20), ("ratio", RatioMeasure(), 20):
        inputs = random_input(0, 100_000, features)
        show(f"{name}, 100,000 rows of {features} features", partial(cold, measure, inputs), 1)
    show_peak_memory("100,000 rows", "< 1,500")


def main():
    use_shared_usps()
    dataset, quick = usps.load(Progress()), "--quick" in sys.argv
    digits = shuffled_digits(dataset, len(dataset.labels))
    in_the_plane()
    sweep_and_frames(digits)
    show_peak_memory("USPS", "< 700")
    if not quick:
        at_the_row_limit()
    against_one_product(digits)  # After the memory is read, since the product alone takes 700 MB.
    if not quick:
        against_online_cp(shuffled_digits(dataset, 1_000))


if __name__ == "__main__":
    main()
