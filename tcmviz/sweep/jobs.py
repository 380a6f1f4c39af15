"""One job runs every setting at one seed. Jobs and their results pickle, so any executor will do."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import Executor, Future, wait
from dataclasses import dataclass
from itertools import groupby, islice

import numpy as np

from tcmviz.engine.replay import replay_input, run
from tcmviz.engine.stream import Stream, build_stream
from tcmviz.experiment import Experiment
from tcmviz.support.arrays import Floats
from tcmviz.support.progress import Progress
from tcmviz.sweep.plan import Plan
from tcmviz.sweep.results import LabelMisses, SeedResult

_POLL_SECONDS = 0.05


@dataclass(frozen=True, eq=False)
class Job:
    plan: Plan
    seed: int
    levels: Floats


def run_job(job: Job, progress: Progress) -> SeedResult:
    from tcmviz.sweep.counting import Scorer

    experiments = [setting.experiment.but(seed=job.seed) for setting in job.plan.settings]
    stream, scorer = build_stream(experiments[0], progress), Scorer(job.plan.checkpoints, job.levels)
    scores, misses = [], []
    for p_values in _p_values(experiments, stream, progress):
        scores.append(scorer.score(p_values, stream.labels))
        misses.append(scorer.misses(p_values, stream.labels))
        progress.report("Running", len(scores) / len(experiments))
    trials = np.bincount(stream.labels, minlength=len(stream.label_names))
    return SeedResult(np.array(scores), LabelMisses(stream.label_names, np.array(misses), trials))


def _p_values(experiments: Sequence[Experiment], stream: Stream, progress: Progress) -> Iterator[Floats]:
    """Settings that differ only in K are replayed together, which lets them share neighbours."""
    for first, group in groupby(experiments, _without_k):
        predictors = [each.predictor for each in group]
        if first.predictor.restart:
            yield from (run(first.but(predictor=each), progress, stream).p_values for each in predictors)
        else:
            measures = [each.measure(stream) for each in predictors]
            inputs = replay_input(first, stream, first.teacher.timetable(len(stream), first.seed))
            yield from (each.p_values for each in type(measures[0]).replay_each(measures, inputs, progress))


def _without_k(experiment: Experiment) -> Experiment:
    predictor = experiment.predictor
    return experiment.but(predictor=predictor.with_k(1)) if predictor.k_symbol else experiment


def results_in_order(
    jobs: Sequence[Job], executor: Executor, in_flight: int, progress: Progress, done_before: int
) -> Generator[SeedResult, None, None]:
    """In the order of the jobs, whichever ends first. Closing this stops those under way on threads."""
    waiting, total = iter(jobs), done_before + len(jobs)
    flying: deque[tuple[Future[SeedResult], Progress]] = deque()
    try:
        for done in range(done_before, total):
            for job in islice(waiting, in_flight - len(flying)):
                own = Progress()
                flying.append((executor.submit(run_job, job, own), own))
            while True:
                begun = sum(own.fraction or 0 for _, own in flying)
                progress.report(f"{done:,} of {total:,} seeds", (done + begun) / total)
                if wait([flying[0][0]], _POLL_SECONDS).done:
                    break
            yield flying.popleft()[0].result()
    finally:
        for future, own in flying:
            future.cancel()
            own.cancel()
