"""Runs one job for each of many seeds, in parallel. Studies and the Many runs page both use it."""

import os
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from itertools import islice
from time import monotonic
from typing import TypeVar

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
_Result = TypeVar("_Result")


def over_seeds(
    job: Callable[[int, Progress], _Result],
    experiments: Sequence[Experiment],
    seeds: Sequence[int],
    done: int,
    progress: Progress,
    executor: Executor | None = None,
    jobs_in_flight: int = JOBS_IN_FLIGHT,
) -> Generator[_Result, None, None]:
    """Yield `job(seed, progress)` for each of `seeds` after the first `done`, in the order of the seeds.

    `experiments` are those that one job runs. Without an `executor` each core gets a thread, as far as memory
    allows. Close the generator to stop the jobs that are under way on threads.
    """
    flying: deque[tuple[Future[_Result], Progress]] = deque()

    def stop() -> None:
        for future, own in flying:
            future.cancel()
            own.cancel()

    def report(finished: int) -> None:
        work = finished + sum(own.fraction or 0 for _, own in flying)
        activity = f"{finished:,} of {len(seeds):,} seeds so far"
        if finished > done:
            activity += _time_left((monotonic() - started) * (len(seeds) - work) / (work - done))
        progress.report(activity, work / len(seeds))

    with ExitStack() as stack:
        features = experiments[0].source.facts.features
        if len(seeds) > done + 1 and any(each.predictor.compares_all_pairs(features) for each in experiments):
            from tcmviz.support.blas import one_blas_thread

            # The jobs fill the cores already, and idle BLAS threads spin.
            stack.enter_context(one_blas_thread())
        if executor is None:
            threads = _thread_count(experiments, progress)
            executor = stack.enter_context(ThreadPoolExecutor(threads, "tcmviz-sweep"))
            jobs_in_flight = 2 * threads
        stack.callback(stop)
        waiting, started = iter(seeds[done:]), monotonic()
        for finished in range(done, len(seeds)):
            for seed in islice(waiting, jobs_in_flight - len(flying)):
                own = Progress()
                flying.append((executor.submit(job, seed, own), own))
            while not wait([flying[0][0]], _POLL_SECONDS).done:
                report(finished)
            result = flying.popleft()[0].result()
            report(finished + 1)
            yield result


def _time_left(seconds: float) -> str:
    if seconds < _SECONDS_WORTH_ANNOUNCING:
        return ""
    amount = counted(round(seconds / 60), "minute") if seconds > 90 else f"{round(seconds, -1):.0f} seconds"
    return f", about {amount} left"


def _thread_count(experiments: Sequence[Experiment], progress: Progress) -> int:
    source = experiments[0].source
    labels = (distribution_of(source) if isinstance(source, Known) else load(source, progress)).label_names
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(min(cores, _BYTES_FOR_ALL_THREADS // bytes_a_seed(experiments, len(labels))), 1)
