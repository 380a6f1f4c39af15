import pickle
import tracemalloc
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from threading import Timer
from threading import enumerate as threads

import numpy as np
import pytest

from tcmviz.data.loading import load
from tcmviz.data.sources import Arrays, PublicData
from tcmviz.engine.online import run
from tcmviz.errors import Cancelled, Refusal
from tcmviz.experiment import Experiment
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.limits import MAX_SEED
from tcmviz.support.progress import Progress
from tcmviz.sweep.criteria import MEASURED
from tcmviz.sweep.plan import plan_for_k, plan_for_predictors, plan_for_teachers
from tcmviz.sweep.study import begin_study, grow, run_plan, sweep
from tests.experiments import experiment


def by_hand(trace, delta, trials):
    p_values = trace.p_values[:trials]
    inside, is_true = p_values > delta, trace.labels[:trials, None] == np.arange(p_values.shape[1])
    sizes = inside.sum(axis=1)
    per_trial = {
        "error": ~inside[is_true],
        "uncertain": sizes > 1,
        "empty": sizes == 0,
        "size": sizes,
        "excess": (inside & ~is_true).sum(axis=1),
        "fuzziness": (p_values * ~is_true).sum(axis=1),
        "second_p": np.sort(p_values)[:, -2],
    }
    return [per_trial[criterion.key].mean() for criterion in MEASURED]


def assert_same(one, other):
    np.testing.assert_array_equal(one.whole_runs.finals, other.whole_runs.finals)
    for field in ("mean", "squares"):
        np.testing.assert_array_equal(getattr(one, field), getattr(other, field))


@pytest.mark.parametrize(
    "plan",
    [
        plan_for_k(experiment(n=120, seed=7, lag=3, probability=0.6), [1, 500, Schedule()]),
        # Without smoothing, p-values fall exactly on these levels.
        plan_for_k(experiment(data="discrete", n=100, deterministic=True, by_label=True), [1, 5]),
        plan_for_k(experiment(data="iris", predictor="universal", seed=MAX_SEED), [1, 9, Schedule(1, 0.5)]),
        plan_for_k(experiment(data="iris", n=60), [1, 3]),
        plan_for_k(experiment(data="moons", n=80, interleave=True), [2, 6]),
        plan_for_teachers(experiment(n=12, predictor="bayes")),
        plan_for_predictors(
            experiment(data="moons", n=130, lag=4),
            ["logistic", "vote", "bayes", "ratio"],
            ["aps", "lac"],
            [2, 9],
        ),
    ],
    ids=["line", "ties", "euclidean", "ratio", "interleaved", "teachers", "predictors"],
)
def test_every_figure_is_that_of_real_runs(plan):
    levels = (0.0314, 0.05, 0.25, 0.5)
    study = run_plan(plan, 2, levels)
    seeds = (plan.experiment.seed, (plan.experiment.seed + 1) % 2**32)
    for index, setting in enumerate(plan.settings):
        traces = [run(setting.experiment.but(seed=seed)) for seed in seeds]
        for column, delta in enumerate(levels):
            expected = np.array([[by_hand(each, delta, n) for n in plan.checkpoints] for each in traces])
            np.testing.assert_allclose(
                study.at(delta).whole_runs.scores[:, index], expected[:, -1], atol=1e-12
            )
            np.testing.assert_allclose(study.mean[index, ..., column].T, expected.mean(axis=0), atol=1e-12)
            np.testing.assert_allclose(
                study.squares[index, ..., column].T, 2 * expected.var(axis=0), atol=1e-12
            )


class Backwards(Executor):
    """Runs nothing until three jobs wait, and then the newest first."""

    def __init__(self):
        self.waiting, self.submitted = [], 0

    def submit(self, function, *arguments):
        self.submitted += 1
        self.waiting.append((future := Future(), pickle.dumps((function, arguments))))
        while self.submitted % 3 == 0 and self.waiting:
            newest, pickled = self.waiting.pop()
            function, arguments = pickle.loads(pickled)
            newest.set_result(function(*arguments))
        return future


def test_order_of_completion_changes_nothing_and_few_jobs_are_in_flight():
    plan, executor = plan_for_k(experiment(n=200), [1, 10]), Backwards()
    for study in grow(begin_study(plan, [0.05], Progress()), 9, Progress(), executor, jobs_in_flight=3):
        assert executor.submitted < study.seeds + 3
    assert_same(study, run_plan(plan, 9))


def test_a_process_pool_gives_the_same_digits_for_a_distribution_a_table_and_arrays(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("x,kind\n" + "".join(f"{i * 0.37 % 1:.3f},{'ab'[i % 3 > 0]}\n" for i in range(60)))
    arrays = Experiment(Arrays(load(PublicData("iris"), Progress())), 150)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        for each in (experiment(n=200), experiment(data=str(table)), arrays):
            settings = {"k_values": [1, 5], "k_powers": [0.4], "seeds": 3}
            pooled = sweep(each, executor=pool, **settings)
            assert_same(pickle.loads(pickle.dumps(pooled)), sweep(each, **settings))


def test_a_stopped_study_is_taken_up_where_it_was_left():
    plan = plan_for_k(experiment(n=200), [1, 10])
    later = list(grow(run_plan(plan, 2), 5, Progress()))
    assert [each.seeds for each in later] == [3, 4, 5]
    assert_same(later[-1], run_plan(plan, 5))


def test_cancelling_stops_the_runs_under_way():
    progress = Progress()
    Timer(0.2, progress.cancel).start()
    with pytest.raises(Cancelled):
        sweep(experiment(n=300_000), k_values=[100_000], progress=progress)
    assert not [each for each in threads() if each.name.startswith("tcmviz-sweep")]


def test_memory_does_not_grow_with_seeds_times_trials():
    def peak(seeds):
        with ThreadPoolExecutor(1) as executor:
            tracemalloc.start()
            sweep(experiment(n=20_000), k_values=[1, 2], seeds=seeds, executor=executor)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    sweep(experiment(n=20), seeds=1)
    assert peak(12) < 1.2 * peak(2)


def test_values_that_name_the_same_schedule_are_run_once():
    plan = plan_for_k(experiment(n=50), [3, 1, 3, Schedule(1, 0), Schedule()])
    assert [setting.value for setting in plan.settings] == ["3", "1", "n^0.4"]


@pytest.mark.parametrize(
    ("options", "arguments", "cause"),
    [
        ({}, {"k_values": [0]}, "K cannot be 0"),
        ({}, {"k_values": [2.5]}, "whole number"),
        ({}, {"k_values": range(1, 500)}, "at most 100"),
        ({}, {"k_powers": [1.5]}, "exponent a"),
        ({}, {"seeds": 0}, "seeds"),
        ({}, {"significances": [5]}, "5% is 0.05"),
        ({}, {"significances": []}, "needs a δ"),
        ({"predictor": "ratio"}, {"k_powers": [0.4]}, "cannot grow"),
    ],
)
def test_refusals(options, arguments, cause):
    with pytest.raises(Refusal, match=cause):
        sweep(experiment(n=50, **options), **arguments)


def test_a_level_that_was_not_counted_is_refused_not_guessed():
    with pytest.raises(Refusal, match="not counted"):
        sweep(experiment(n=50), seeds=1).at(0.051)
