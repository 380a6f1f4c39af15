"""Runs one job for each of many seeds, in parallel. Studies and the Many runs page both use it."""

import math
import os
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from itertools import islice
from time import monotonic
from typing import Any, TypeVar

from tcmviz.data.loading import load
from tcmviz.data.sources import Known, distribution_of
from tcmviz.engine.cost import bytes_a_seed
from tcmviz.experiment import Experiment
from tcmviz.support.progress import Progress
from tcmviz.text.wording import counted

JOBS_IN_FLIGHT = 64

_BYTES_FOR_ALL_THREADS = 2 * 2**30
_POLL_SECONDS = 0.05
_SECONDS_WORTH_ANNOUNCING = 15
_FALSE_WARNING = "`sklearn.utils.parallel.delayed` should be used with"
_Result = TypeVar("_Result")


def over_seeds(
    job: Callable[[int, Progress], _Result],
    experiments: Sequence[Experiment],
    seeds: Sequence[int],
    done: int,
    progress: Progress,
    executor: Executor | None = None,
    jobs_in_flight: int = JOBS_IN_FLIGHT,
    seconds_a_job: float = 0,
) -> Generator[_Result, None, None]:
    """Yield `job(seed, progress)` for each of `seeds` after the first `done`, in the order of the seeds.

    `experiments` are those that one job runs. Without an `executor` each core gets a thread, as far as memory
    allows. Close the generator to stop the jobs that are under way on threads. `seconds_a_job`, if known,
    gives the time left until a job has finished.
    """
    flying: deque[tuple[Future[_Result], Progress]] = deque()

    def stop() -> None:
        for future, own in flying:
            future.cancel()
            own.cancel()

    def report(finished: int) -> None:
        work = finished + sum(own.fraction or 0 for _, own in flying)
        activity = f"{finished:,} of {len(seeds):,} seeds so far"
        left = seconds_a_job * math.ceil((len(seeds) - done) / at_once) - (monotonic() - started)
        if left >= _SECONDS_WORTH_ANNOUNCING:
            activity += f", {about(left)} left"
        progress.report(activity, work / len(seeds))

    with ExitStack() as stack:
        features = experiments[0].source.facts.features
        if len(seeds) > done + 1 and any(each.predictor.compares_all_pairs(features) for each in experiments):
            from tcmviz.support.blas import one_blas_thread

            # The jobs fill the cores already, and idle BLAS threads spin.
            stack.enter_context(one_blas_thread())
        if any(each.predictor.fit_sizes(each.length) for each in experiments):
            stack.enter_context(_warning_filters_protected())
        at_once = 1
        if executor is None:
            at_once = thread_count(experiments, _label_count(experiments[0], progress))
            executor = stack.enter_context(ThreadPoolExecutor(at_once, "tcmviz-sweep"))
            jobs_in_flight = 2 * at_once
        stack.callback(stop)
        waiting, started = iter(seeds[done:]), monotonic()
        for finished in range(done, len(seeds)):
            for seed in islice(waiting, jobs_in_flight - len(flying)):
                own = Progress()
                flying.append((executor.submit(job, seed, own), own))
            while not wait([flying[0][0]], _POLL_SECONDS).done:
                report(finished)
            result = flying.popleft()[0].result()
            # Jobs that run side by side finish together, in rounds, so the time is reckoned by rounds.
            seconds_a_job = (monotonic() - started) / math.ceil((finished + 1 - done) / at_once)
            report(finished + 1)
            yield result


def about(seconds: float) -> str:
    """Write an estimated time roughly, as in "about 3 minutes"."""
    if seconds > 90:
        return f"about {counted(round(seconds / 60), 'minute')}"
    return f"about {counted(int(round(seconds, -1)) if seconds > 15 else math.ceil(seconds), 'second')}"


@contextmanager
def _warning_filters_protected() -> Iterator[None]:
    """Keep fits on several threads from spoiling the process's warning filters.

    For each tree of a forest, scikit-learn empties the filters and fills them again. A thread that finds
    them empty gives a false warning, and may put the empty list back for good. No filter can be trusted to
    hold that warning back, so it is also dropped on its way to the screen.
    """
    show = warnings.showwarning

    def show_if_true(message: Warning | str, *details: Any, **named: Any) -> None:
        if not str(message).startswith(_FALSE_WARNING):
            show(message, *details, **named)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _FALSE_WARNING)
        warnings.showwarning = show_if_true
        yield


def _label_count(experiment: Experiment, progress: Progress) -> int:
    source = experiment.source
    return len((distribution_of(source) if isinstance(source, Known) else load(source, progress)).label_names)


def thread_count(experiments: Sequence[Experiment], label_count: int) -> int:
    """Return how many seeds can run at once: one on each core, as far as memory allows."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(min(cores, _BYTES_FOR_ALL_THREADS // bytes_a_seed(experiments, label_count)), 1)
