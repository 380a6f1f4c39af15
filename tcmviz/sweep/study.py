"""Running a plan over many seeds, on threads or on any executor."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from importlib import import_module
from numbers import Real
from reprlib import repr as brief
from typing import Any

import numpy as np

from tcmviz.data.loading import load
from tcmviz.data.sources import Known, distribution_of
from tcmviz.errors import Refusal
from tcmviz.experiment import DEFAULT_SIGNIFICANCE, Experiment
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.limits import require_significance, require_whole
from tcmviz.support.progress import Progress
from tcmviz.sweep.cost import bytes_a_seed
from tcmviz.sweep.criteria import AUTOMATIC, require_rankable
from tcmviz.sweep.jobs import Job, results_in_order
from tcmviz.sweep.plan import Plan, landscape_cells, plan_for_k, power_schedule
from tcmviz.sweep.predictors import plan_for_predictors, plan_for_scores
from tcmviz.sweep.results import Study
from tcmviz.theory.estimate import success_curves

DEFAULT_SEEDS = 20
MAX_SEEDS = 100_000
JOBS_IN_FLIGHT = 64

_BYTES_FOR_ALL_THREADS = 2 * 2**30


def sweep(
    experiment: Experiment,
    *,
    k_values: int | Iterable[int] = (),
    k_powers: float | Iterable[float] = (),
    schedules: Schedule | str | Iterable[Schedule | str | Sequence[float]] = (),
    landscape: bool = False,
    predictors: Any = None,
    scores: str | Iterable[str] = (),
    seeds: int = DEFAULT_SEEDS,
    significances: float | Iterable[float] = DEFAULT_SIGNIFICANCE,
    criterion: str = AUTOMATIC,
    executor: Any = None,
    jobs_in_flight: int = JOBS_IN_FLIGHT,
    progress: Progress | None = None,
) -> Study:
    """Compare values of K, or whole predictors, on the same seeds. Read the result with `.at(delta)`.

    >>> study = sweep(Experiment(length=500), k_values=[1, 20], seeds=5)
    >>> study.at(delta=0.05).best.name
    'K = 20'

    Parameters
    ----------
    experiment
        Its predictor is the one that is swept, and its seed is the first.
    k_values, k_powers, schedules
        Constants, exponents a of K = n^a, and any other schedules, such as "2*n^0.3" or (2, 0.3). With
        none: the usual ones, and its own.
    landscape
        Whether to compare a grid of scales c and exponents a of K = c·n^a.
    predictors
        Names such as "universal", "ratio" and "forest", scikit-learn estimators and measures, in a list or
        in a dict by title. An empty list stands for the usual ones. Each takes any K above that it can.
    scores
        Those to try with each model, such as ["lac", "aps"].
    seeds
        How many.
    significances
        The level δ, or the levels, that `.at` can read.
    criterion
        What `.at` ranks by, such as "size". All the criteria are counted.
    executor, jobs_in_flight
        Where seeds run, and how many are out at once: a `concurrent.futures` executor or a dask client.
        By default, a thread for each core.
    """
    require_rankable(criterion)
    ks = [
        *_listed("k_values", k_values, Real, "a number"),
        *map(power_schedule, _listed("k_powers", k_powers, Real, "a number")),
        *map(Schedule.of, _listed("schedules", schedules, Schedule | str | tuple | list, "a Schedule")),
        *(landscape_cells(experiment).values() if landscape else ()),
    ]
    rules = _listed("scores", scores, str, "a score's name")
    if predictors is None:
        plan = plan_for_scores(experiment, rules, ks) if rules else plan_for_k(experiment, ks)
    else:
        # A pipeline or a fitted ensemble can be iterated too, but is one predictor.
        is_one = (
            not isinstance(predictors, Iterable) or isinstance(predictors, str) or hasattr(predictors, "fit")
        )
        plan = plan_for_predictors(experiment, [predictors] if is_one else predictors, rules, ks)
    levels = _listed("significances", significances, Real, "a number")
    study = run_plan(plan, seeds, levels, _as_executor(executor), jobs_in_flight, progress)
    return replace(study, criterion=criterion)


def _listed(name: str, given: Any, kind: Any, one: str) -> list[Any]:
    """A single value stands for a list of one."""
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(each, kind) for each in values):
        raise Refusal(f"{name} cannot be {brief(given)}: give {one}, or a list of them.")
    return values


def _as_executor(given: Any) -> Executor | None:
    """A dask client is no executor, but has one. A pure one would hash each job's data to name it."""
    executor = given.get_executor(pure=False) if hasattr(given, "get_executor") else given
    if executor is None or isinstance(executor, Executor):
        return executor
    raise Refusal(f"executor cannot be {brief(given)}: give a concurrent.futures executor or a dask client.")


def run_plan(
    plan: Plan,
    seeds: int = DEFAULT_SEEDS,
    significances: Iterable[float] = (DEFAULT_SIGNIFICANCE,),
    executor: Executor | None = None,
    jobs_in_flight: int = JOBS_IN_FLIGHT,
    progress: Progress | None = None,
) -> Study:
    require_whole("The number of seeds", seeds, 1, MAX_SEEDS)
    require_whole("The number of jobs in flight", jobs_in_flight, 1, MAX_SEEDS)
    progress = progress or Progress()
    study = begin_study(plan, significances, progress)
    return deque(grow(study, seeds, progress, executor, jobs_in_flight), maxlen=1)[0]


def begin_study(plan: Plan, significances: Iterable[float], progress: Progress) -> Study:
    levels = sorted(set(significances))
    if not levels:
        raise Refusal("A sweep needs a δ to count at: give one, such as 0.05.")
    for significance in levels:
        require_significance(significance)
    import_module("scipy.special")  # Now, so that the thread that draws the intervals never has to.
    return Study.unstarted(plan, success_curves(plan.experiment, progress), np.array(levels, dtype=float))


def grow(
    study: Study,
    seeds: int,
    progress: Progress,
    executor: Executor | None = None,
    jobs_in_flight: int = JOBS_IN_FLIGHT,
) -> Iterator[Study]:
    """The study after each further seed, until it has this many. One that was stopped can be taken up."""
    plan = study.plan
    jobs = [Job(plan, plan.seed(index), study.levels) for index in range(study.seeds, seeds)]
    with ExitStack() as stack:
        if plan.compares_all_pairs and len(jobs) > 1:
            from tcmviz.support.blas import one_blas_thread

            # The jobs fill the cores already, and idle BLAS threads spin.
            stack.enter_context(one_blas_thread())
        if executor is None:
            threads = _thread_count(plan, progress)
            executor = stack.enter_context(ThreadPoolExecutor(threads, "tcmviz-sweep"))
            jobs_in_flight = 2 * threads
        results = results_in_order(jobs, executor, jobs_in_flight, progress, study.seeds)
        for result in stack.enter_context(closing(results)):
            study = study.with_seed(result)
            yield study


def _thread_count(plan: Plan, progress: Progress) -> int:
    """One for each core, unless so many runs at once would take too much memory."""
    source = plan.experiment.source
    labels = (distribution_of(source) if isinstance(source, Known) else load(source, progress)).label_names
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(min(cores, _BYTES_FOR_ALL_THREADS // bytes_a_seed(plan, len(labels))), 1)
