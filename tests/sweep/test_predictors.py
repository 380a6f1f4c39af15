import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

import tcmviz
from tcmviz.errors import Refusal
from tcmviz.predictors.schedules import PRESETS, Schedule
from tcmviz.sweep.cost import seconds_a_seed
from tcmviz.sweep.plan import landscape_cells
from tcmviz.sweep.predictors import plan_for_predictors
from tcmviz.sweep.statistics import log_log_slope
from tcmviz.sweep.verdict import caveats
from tests.experiments import experiment


def names(plan):
    return [setting.name for setting in plan.settings]


def test_the_usual_predictors_are_those_that_suit_the_data():
    two = plan_for_predictors(experiment(data="wave", k=7, by_label=True))
    assert names(two)[:5] == [
        "vote, K = n^0.4",
        "vote, K = 10",
        "vote, K = 7",
        "ratio, k = 1",
        "ratio, k = 5",
    ]
    assert len(two.settings) == 5 + 3 * 2 and all(each.experiment.predictor.by_label for each in two.settings)
    assert "random forest, paper" in names(plan_for_predictors(experiment(data="iris")))
    assert not any("ratio" in name for name in names(plan_for_predictors(experiment(n=200_000))))
    outputs = tcmviz.make_experiment(model_outputs=[0.2, 0.7, 0.1, 0.9], y=[0, 1, 0, 1])
    assert names(plan_for_predictors(outputs)) == ["given probabilities, lac", "given probabilities, aps"]


def test_own_estimators_and_measures_stand_beside_the_others_and_scores_share_predictions():
    calls = []

    class Counted(GaussianNB):
        def predict_proba(self, objects):
            calls.append(len(objects))
            return super().predict_proba(objects)

    def far_out(objects, labels):
        return objects[:, 0] * (labels - 1)

    given = {"Gauss": Counted(), "guess": DummyClassifier(), "mine": far_out, "1-NN": "ratio"}
    study = tcmviz.sweep_predictors("iris", n=90, train=30, predictors=given, scores=["lac", "aps"], seeds=2)
    assert names(study.plan) == ["Gauss, lac", "Gauss, aps", "guess, lac", "guess, aps", "mine", "1-NN"]
    assert sum(calls) == 2 * (90 - 30)
    reading = study.at(criterion="size")
    assert reading.by_seed("size")[0, 4] == tcmviz.run("iris", n=90, measure=far_out).sizes().mean()
    assert reading.by_seed("size")[0, 1] == tcmviz.run(study.plan.settings[1].experiment).sizes().mean()
    late = [tcmviz.run("iris", n=90, measure=far_out, seed=seed).sizes()[50:] for seed in (0, 1)]
    assert (reading.late_scores[0], reading.late_scores[1][4]) == (50, pytest.approx(np.mean(late)))


def test_a_model_that_only_starts_late_is_not_written_off():
    study = tcmviz.sweep_predictors(
        "breast-cancer", train=130, predictors=["vote", "logistic"], k_values=1, seeds=2
    )
    reading = study.at(criterion="fuzziness")
    assert reading.best.name == "vote, K = 1"
    assert "After trial 200, “logistic regression, lac, fit at 130” leads" in " ".join(caveats(reading))


def test_estimators_of_one_class_are_told_apart_and_a_pipeline_is_one_predictor():
    plan = plan_for_predictors(experiment(), [GaussianNB(), GaussianNB(var_smoothing=1)])
    assert names(plan) == ["GaussianNB, lac", "GaussianNB, lac (2)"]
    study = tcmviz.sweep_predictors("iris", predictors=make_pipeline(GaussianNB()), seeds=1)
    assert names(study.plan) == ["GaussianNB, lac"]


def test_fits_are_costed_once_for_all_scores_even_on_a_small_table():
    iris = experiment(data="iris")
    one, both = (seconds_a_seed(plan_for_predictors(iris, ["forest"], s)) for s in (["lac"], ["lac", "aps"]))
    assert 0.2 < one < both < 1.1 * one
    long = experiment(n=100_000)
    assert seconds_a_seed(plan_for_predictors(long, ["vote", "ratio"])) > 10 * seconds_a_seed(
        plan_for_predictors(long, ["vote"])
    )


@pytest.mark.parametrize("schedule", [*PRESETS.values(), Schedule.constant(30), Schedule(2.5, 0.3, -1.5)])
def test_a_schedule_is_read_as_it_is_written(schedule):
    assert Schedule.parse(str(schedule)) == schedule


def test_a_schedule_is_read_as_people_type_it():
    typed = {"2 N**.3": (2, 0.3), "√n / ln n": (1, 0.5, -1), "sqrt(ln(n))": (1, 0, 0.5), "n/4": (0.25, 1)}
    assert {text: Schedule.parse(text).terms for text in typed} == typed
    for text in ("", "n^", "n^1/2/0", "2.5", "n^2", "n+1", "sqrt(n/ln(n))", "9^999*n", "(n", "ln n^2"):
        with pytest.raises(Refusal):
            Schedule.parse(text)


def test_the_landscape_lies_on_both_sides_of_condition_7_and_stays_affordable():
    cells = landscape_cells(experiment(data="moons", n=100_000, predictor="universal")).values()
    assert {each.meets_condition_7 for each in cells if each.grows} == {True, False}
    assert max(each.at(100_000) for each in cells) <= 500


def test_a_slopes_interval_covers_the_truth_though_a_seeds_values_move_together():
    random, x = np.random.default_rng(0), np.array([500.0, 1000, 2000, 5000])
    steps = np.diff(x, prepend=0)
    noise = (random.normal(size=(10, 4000, 4)) * np.sqrt(steps)).cumsum(axis=2) / x
    found = log_log_slope(x, 2 * x**-0.4 + 0.5 * noise)
    assert 0.93 < np.mean((found.low < -0.4) & (found.high > -0.4)) < 0.97
    assert np.isnan(log_log_slope(x, noise).mean).mean() > 0.99
