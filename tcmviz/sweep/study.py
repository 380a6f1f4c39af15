"""The public `sweep`, and the steps by which it turns a plan into a study."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import chain, count
from numbers import Real
from reprlib import repr as brief
from typing import Any

import numpy as np

from tcmviz.engine.stream import build_stream
from tcmviz.errors import Refusal
from tcmviz.experiment import DEFAULT_DELTA, Experiment
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.arrays import Floats, Ints, read_only
from tcmviz.support.limits import require_delta, require_whole
from tcmviz.support.progress import Progress
from tcmviz.sweep.criteria import AUTOMATIC, require_rankable
from tcmviz.sweep.plan import (
    Plan,
    landscape_cells,
    plan_for_k,
    plan_for_predictors,
    plan_for_scores,
    power_schedule,
)
from tcmviz.sweep.results import SeedScores, Study
from tcmviz.sweep.runs import held_out_p_values, whole_runs
from tcmviz.sweep.seeds import JOBS_IN_FLIGHT, over_seeds
from tcmviz.theory.estimate import success_curves

DEFAULT_SEEDS = 20
MAX_SEEDS = 100_000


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
    significances: float | Iterable[float] = DEFAULT_DELTA,
    criterion: str = AUTOMATIC,
    executor: Any = None,
    jobs_in_flight: int = JOBS_IN_FLIGHT,
    progress: Progress | None = None,
) -> Study:
    """Compare values of K, or whole predictors, on the same seeds.

    Values of K are ranked by their whole runs. Predictors are ranked by what `predict` would give on the last
    fifth of each seed's examples, with those labels withheld.

    Parameters
    ----------
    experiment
        The experiment whose predictor is varied. Its seed is the first one.
    k_values, k_powers, schedules
        The K to compare: constants, exponents a of K = n^a, and any other schedules, such as "2*n^0.3" or
        (2, 0.3). If none is given, the usual constants are compared with the experiment's own K.
    landscape
        Whether to add a grid of scales c and exponents a of K = c·n^a.
    predictors
        The predictors to compare, in a list or in a dict by title: names such as "universal", "ratio" and
        "forest", scikit-learn estimators, and measures. An empty list stands for the usual ones. Each is
        tried with every K above that it can take.
    scores
        The scores to try with each model, such as ["lac", "aps"].
    seeds
        The number of seeds.
    significances
        The level δ, or a list of levels, at which runs are scored.
    criterion
        What the settings are ranked by, such as "size". Every criterion is counted, whatever this is.
    executor
        Where the seeds run: a `concurrent.futures` executor or a dask client. By default each core gets a
        thread. The figures are the same with any.
    jobs_in_flight
        The most seeds that the executor is given at once.

    Returns
    -------
    Study
        Its `at(delta)` has the `best` setting, the `rivals` that cannot be told from it, and the figures:
        `estimate(criterion)` for whole runs and, for predictors, `held_out.estimate(criterion)`.

    Examples
    --------
    >>> study = sweep(Experiment(length=500), k_values=[1, 20], seeds=5)
    >>> study.at(delta=0.05).best.name
    'K = 20'

    References
    ----------
    Vovk (2004), "A universal well-calibrated algorithm for on-line classification", JMLR 5, ranks predictors
    by their uncertain and then their empty regions. The intervals for held-out rows of a table follow Nadeau
    and Bengio (2003), "Inference for the generalization error", Machine Learning 52.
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
    """Return a keyword's values as a checked list. A single value stands for a list of one."""
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if not all(isinstance(each, kind) for each in values):
        raise Refusal(f"{name} cannot be {brief(given)}: give {one}, or a list of them.")
    return values


def _as_executor(given: Any) -> Executor | None:
    """Accept an executor, or take one from a dask client. A pure one would hash each job's data."""
    executor = given.get_executor(pure=False) if hasattr(given, "get_executor") else given
    if executor is None or isinstance(executor, Executor):
        return executor
    raise Refusal(f"executor cannot be {brief(given)}: give a concurrent.futures executor or a dask client.")


def run_plan(
    plan: Plan,
    seeds: int = DEFAULT_SEEDS,
    significances: Iterable[float] = (DEFAULT_DELTA,),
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
    for delta in levels:
        require_delta(delta)
    import_module("scipy.special")  # Importing it here spares the thread that draws the intervals.
    return Study.unstarted(plan, success_curves(plan.experiment, progress), np.array(levels, dtype=float))


def grow(
    study: Study,
    seeds: int,
    progress: Progress,
    executor: Executor | None = None,
    jobs_in_flight: int = JOBS_IN_FLIGHT,
) -> Iterator[Study]:
    """Yield the study after each further seed, until it has this many. A stopped study can be grown again."""
    plan = study.plan
    job, experiments = partial(score_seed, plan, study.levels), [each.experiment for each in plan.settings]
    numbers = [plan.seed(index) for index in range(seeds)]
    results = over_seeds(
        job, experiments, numbers, study.seeds, progress, executor, jobs_in_flight, study.seconds_a_seed
    )
    with closing(results):
        for scores in results:
            study = study.with_seed(*scores)
            yield study


def score_seed(
    plan: Plan, levels: Floats, seed: int, progress: Progress
) -> tuple[SeedScores, SeedScores | None]:
    """Run every setting at one seed, and score the whole runs and any held-out examples.

    This is one job. Its arguments and its result pickle, so any executor can run it.
    """
    from tcmviz.engine.adaptive import AdaptiveLevel
    from tcmviz.sweep.counting import Scorer

    families = [[each.but(seed=seed) for each in family] for family in plan.families]
    # Each given model has a stream of its own, with the same rows in the same order.
    by_source = {family[0].source: family[0] for family in families}
    streams = {source: build_stream(each, progress) for source, each in by_source.items()}
    stream = streams[plan.experiment.source]
    runs, finished = len(plan.settings) * (2 if plan.held_out else 1), count(1)

    whole, held_out = Scorer(plan.checkpoints, levels), Scorer((plan.held_out,), levels)
    start, adapt = len(stream) - plan.held_out, plan.experiment.adapt
    last_levels: list[Floats] = []  # For each setting, where the level stands at each δ when the labels end.

    def whole_scores(family: list[Experiment]) -> Iterator[tuple[Floats, Ints]]:
        for p_values, timetable in whole_runs(family, streams[family[0].source], progress):
            if adapt:
                true_p = p_values[np.arange(len(stream)), stream.labels]
                adaptive = AdaptiveLevel(true_p, timetable, plan.experiment.adapt_step)
                if plan.held_out:
                    last_levels.append(np.array([adaptive.fresh_levels(each)[start] for each in levels]))
                yield whole.along(map(adaptive.fresh_levels, levels), p_values, stream.labels)
            else:
                yield whole.score(p_values, stream.labels), whole.misses(p_values, stream.labels)

    def held_out_scores(family: list[Experiment]) -> Iterator[tuple[Floats, Ints]]:
        labels = stream.labels[start:]
        for p_values in held_out_p_values(family, streams[family[0].source], plan.held_out, progress):
            if adapt:
                paths = (read_only(np.full(len(labels), each)) for each in last_levels.pop(0))
                yield held_out.along(paths, p_values, labels)
            else:
                yield held_out.score(p_values, labels), held_out.misses(p_values, labels)

    def gather(scores_of: Callable[..., Iterator[tuple[Floats, Ints]]], labels: Ints) -> SeedScores:
        scores = []
        for each in chain.from_iterable(map(scores_of, families)):
            scores.append(each)
            progress.report("Running", next(finished) / runs)
        means, misses = map(np.array, zip(*scores, strict=True))
        trials = np.bincount(labels, minlength=len(stream.label_names))
        return SeedScores(means, stream.label_names, misses, trials)

    of_whole_runs = gather(whole_scores, stream.labels)
    return of_whole_runs, gather(held_out_scores, stream.labels[start:]) if plan.held_out else None
