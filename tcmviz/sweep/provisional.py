"""Early answers from a costly study, by trying its settings on short runs before the whole ones.

A *pilot* is a plan whose runs are cut short. Each pilot is about four times as long as the one before, so all
of them together cost a fraction of one whole seed. They also show how long a whole seed will take.
"""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from time import monotonic

from tcmviz.engine.cost import seconds_a_seed
from tcmviz.support.progress import Progress
from tcmviz.sweep.plan import Plan
from tcmviz.sweep.results import Study
from tcmviz.sweep.study import score_seed

_FIRST_ANSWER_SECONDS = 2.5
_GROWTH = 4
_SHORTEST_PILOT = 500


def guessed_seconds(plan: Plan) -> float:
    """Guess the time that one seed of a plan takes on one core."""
    return sum(map(seconds_a_seed, plan.families)) * (2 if plan.held_out else 1)


def stages_of(plan: Plan) -> list[Plan]:
    """Return the pilots that a plan needs for a quick first answer, shortest first, and then the plan."""
    stages = [plan]
    while (
        stages[0].length >= _GROWTH * _SHORTEST_PILOT and guessed_seconds(stages[0]) > _FIRST_ANSWER_SECONDS
    ):
        stages.insert(0, plan.cut_to(int(float(f"{stages[0].length / _GROWTH:.2g}"))))
    return stages


def first_seeds(study: Study, stages: list[Plan], progress: Progress) -> Iterator[Study]:
    """Yield a study of one seed for each of these stages that is longer than what `study` has seen."""
    progress.report("")
    unheard = Progress()  # It shares the flag that cancels, but its reports would be taken for the study's.
    unheard.flag = progress.flag
    for stage in stages:
        if study.seeds and stage.length <= study.plan.length:
            continue
        if stage.fits_models:
            import_module("sklearn.ensemble")  # This takes seconds, but only once, so it must not be timed.
        started = monotonic()
        scores = score_seed(stage, study.levels, stage.seed(0), unheard)
        seconds = (monotonic() - started) * guessed_seconds(stage.whole) / guessed_seconds(stage)
        study = replace(Study.unstarted(stage, study.theory, study.levels), seconds_a_seed=seconds)
        study = study.with_seed(*scores)
        yield study
