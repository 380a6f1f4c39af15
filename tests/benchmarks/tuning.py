"""Waiting on Electricity, against one run of the vote: "Why this region?", a sweep and the Tuning pages.

All times are processor times. Add `--quick` to leave out the whole seeds that check the announced times.
"""

import sys
import warnings
from statistics import median
from time import process_time

import tcmviz
from tcmviz.engine.explain import BagKeeper, explain
from tcmviz.engine.online import run
from tcmviz.engine.stream import build_stream
from tcmviz.support.progress import Progress
from tcmviz.sweep import provisional
from tcmviz.sweep.plan import plan_for_k, plan_for_landscape, plan_for_predictors, plan_for_teachers
from tcmviz.sweep.study import begin_study, score_seed
from tcmviz.workbench.tuning import LEVELS
from tests.benchmarks.timing import best_seconds, report
from tests.shared_files import SHARED

PAGES = {
    "Sweep and Maps": plan_for_k,
    "Landscape": plan_for_landscape,
    "Teachers": plan_for_teachers,
    "Predictors": plan_for_predictors,
}


def timed(work, *arguments):
    start = process_time()
    return work(*arguments), process_time() - start


def time_steps(trace, a_run):
    keeper, last = BagKeeper(), len(trace.p_values)

    def step_to(trial):
        explain(trace, trial, keeper.at(trace, trial, Progress()), Progress())

    step_to(last - 50)
    for name, trials in ("forward", range(last - 49, last)), ("back", range(last, last - 100, -2)):
        seconds = median(timed(step_to, trial)[1] for trial in trials)
        report(f'a step {name} in "Why this region?"', seconds, "a run", a_run, "≤ 0.05")


def time_page(name, plan, a_run):
    """The time is announced from the longest pilot, or from the first whole seed if there is none."""
    study, stages = begin_study(plan, LEVELS, Progress()), provisional.stages_of(plan)
    answers = provisional.first_seeds(study, stages[:-1] or stages, Progress())
    first, seconds = timed(next, answers)
    report(f"{name}, first answer from {first.plan.length:,} trials", seconds, "a run", a_run, "≤ 3")
    if "--quick" not in sys.argv:
        announced = [first, *answers][-1].seconds_a_seed
        _, a_seed = timed(score_seed, plan, study.levels, 1, Progress())
        report(f"{name}, announced for a seed", announced, "taken", a_seed, "0.5 to 2")
        report(f"{name}, a seed", a_seed, "a run", a_run, "none")


def main(path=SHARED / "data" / "tables" / "electricity.csv.gz"):
    warnings.simplefilter("ignore")
    provisional.monotonic = process_time
    experiment = tcmviz.make_experiment(path)
    tcmviz.sweep_predictors(path, n=100, seeds=1)  # Loads the kernels and scikit-learn.
    (a_run,) = best_seconds(
        lambda: run(experiment, stream=build_stream(experiment, Progress())), repeats=2, clock=process_time
    )
    time_steps(run(experiment), a_run)
    for name, make in PAGES.items():
        time_page(name, make(experiment), a_run)


if __name__ == "__main__":
    main()
