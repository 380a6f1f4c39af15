"""Shared by the benchmarks: two pieces of work timed in turn, and reported as a ratio."""

from time import perf_counter


def best_seconds(*works, repeats=5, clock=perf_counter):
    """The best time of each piece of work. Taking turns lets all of them meet the same load."""
    best = [float("inf")] * len(works)
    for _ in range(repeats):
        for index, work in enumerate(works):
            start = clock()
            work()
            best[index] = min(best[index], clock() - start)
    return best


def report(name, seconds, against, baseline_seconds, target):
    print(
        f"{name}: {1000 * seconds:,.2f} ms; {against}: {1000 * baseline_seconds:,.2f} ms; "
        f"ratio {seconds / baseline_seconds:.3g} (target {target})",
        flush=True,
    )
