"""One job runs every setting at one seed. Jobs and their results pickle, so any executor will do."""

from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Executor, Future, wait
from dataclasses import dataclass
from itertools import islice

import numpy as np

from tcmviz.engine.stream import build_stream
from tcmviz.support.arrays import Floats
from tcmviz.support.progress import Progress
from tcmviz.sweep.plan import Plan
from tcmviz.sweep.results import LabelMisses, SeedResult
from tcmviz.sweep.runs import whole_run_p_values

_POLL_SECONDS = 0.05


@dataclass(frozen=True, eq=False)
class Job:
    plan: Plan
    seed: int
    levels: Floats


def run_job(job: Job, progress: Progress) -> SeedResult:
    from tcmviz.sweep.counting import Scorer

    stream = build_stream(job.plan.experiment.but(seed=job.seed), progress)
    scorer, scores, misses = Scorer(job.plan.checkpoints, job.levels), [], []
    for family in job.plan.families:
        for p_values in whole_run_p_values([each.but(seed=job.seed) for each in family], stream, progress):
            scores.append(scorer.score(p_values, stream.labels))
            misses.append(scorer.misses(p_values, stream.labels))
            progress.report("Running", len(scores) / len(job.plan.settings))
    trials = np.bincount(stream.labels, minlength=len(stream.label_names))
    return SeedResult(np.array(scores), LabelMisses(stream.label_names, np.array(misses), trials))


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
