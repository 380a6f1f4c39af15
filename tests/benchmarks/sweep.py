"""A sweep on two threads against one, and ten values of K on USPS against one run at the largest."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tcmviz.engine.online import run
from tcmviz.engine.stream import build_stream
from tcmviz.support.progress import Progress
from tcmviz.sweep.study import sweep
from tcmviz.workbench.tuning import LEVELS
from tests.benchmarks.timing import best_seconds, report
from tests.experiments import experiment
from tests.shared_files import use_shared_usps

TEN_KS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 50)


def time_cores(name, wanted, **settings):
    def on(threads):
        with ThreadPoolExecutor(threads) as executor:
            sweep(wanted, significances=LEVELS, executor=executor, **settings)

    one, two = best_seconds(partial(on, 1), partial(on, 2), repeats=3)
    report(f"{name}, one thread", one, "two", two, "≥ 1.7")


def time_sharing():
    """Each starts from fresh examples. The best of several leaves out the one-off estimate of S(δ)."""
    largest = experiment(data="usps", predictor="universal", k=TEN_KS[-1])
    ten, one = best_seconds(
        lambda: sweep(largest, k_values=TEN_KS, seeds=1),
        lambda: run(largest, stream=build_stream(largest, Progress())),
        repeats=3,
    )
    report("USPS, ten values of K", ten, f"one run at K = {TEN_KS[-1]}", one, "≤ 4")


if __name__ == "__main__":
    use_shared_usps()
    time_cores("wave, constants", experiment(data="wave"))
    time_cores("wave, exponents", experiment(data="wave"), k_powers=(0, 0.2, 0.4, 0.6, 0.8))
    time_cores("digits, constants", experiment(data="digits", predictor="universal"), seeds=8)
    time_sharing()
