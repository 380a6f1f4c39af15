import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.parallel import delayed

import tcmviz
from tcmviz.errors import Refusal
from tcmviz.predictors.schedules import PRESETS, Schedule
from tcmviz.support.progress import Progress
from tcmviz.sweep import seeds
from tcmviz.sweep.advice import caveats
from tcmviz.sweep.plan import landscape_cells, plan_for_k, plan_for_predictors
from tcmviz.sweep.statistics import log_log_slope
from tcmviz.sweep.tables import sheet_of, summary_of
from tests.experiments import experiment


def names(plan):
    return [setting.name for setting in plan.settings]


def test_the_usual_predictors_are_those_that_suit_the_data():
    two = plan_for_predictors(experiment(data="wave", k=7, by_label=True))
    for kind, predictor in (("vote, K", "universal"), ("ratio, k", "ratio")):
        swept = plan_for_k(experiment(data="wave", predictor=predictor)).settings
        assert {f"{kind} = {each.value}" for each in swept} <= {*names(two)}
    assert "vote, K = 7" in names(two) and len(two.families) == 5 and len(two.families[-1]) == 2
    assert all(each.experiment.predictor.by_label for each in two.settings)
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
    for_both_scores = sum(calls)
    tcmviz.sweep_predictors("iris", n=90, train=30, predictors=Counted(), scores="lac", seeds=2)
    assert sum(calls) == 2 * for_both_scores
    result = study.at(criterion="size")
    assert result.by_seed("size")[0, 4] == tcmviz.run("iris", n=90, measure=far_out).sizes().mean()
    assert result.by_seed("size")[0, 1] == tcmviz.run(study.plan.settings[1].experiment).sizes().mean()


@pytest.mark.parametrize(
    "options",
    [
        {"predictor": "ratio", "k": 2, "lag": 7},
        {"predictor": "universal", "k": 5, "by_label": True},
        {"model": "logistic", "every": 2, "train": 10},
        {"model": "logistic", "train": 30, "refit": False, "scale": "none"},
    ],
)
def test_held_out_figures_are_what_predict_gives(options):
    random = np.random.default_rng(0)
    labels = random.integers(3, size=200)
    objects = random.normal(size=(200, 2)) + labels[:, None]
    objects[1] = 9  # This outlier keeps any new row from counting as far, which would give it every label.
    options |= {"order": "file", "deterministic": True}
    whole = tcmviz.make_experiment(objects, labels, **options)
    study = tcmviz.sweep_predictors(whole, predictors=[whole.predictor], seeds=1, significances=0.2)
    p_values = tcmviz.predict(tcmviz.run(objects[:160], labels[:160], **options), objects[160:]).p_values
    expected = {
        "size": (p_values > 0.2).sum() / 40,
        "error": np.mean(p_values[range(40), labels[160:]] <= 0.2),
    }
    expected["fuzziness"] = (p_values.sum() - p_values[range(40), labels[160:]].sum()) / 40
    assert {key: study.at().held_out.by_seed(key)[0, 0] for key in expected} == pytest.approx(expected)


def test_after_a_restart_held_out_examples_meet_only_what_is_remembered():
    shifted = {"data": "separable", "n": 1000, "shift_labels": 500, "predictors": ["vote"], "seeds": 1}
    plain, restarted = (tcmviz.sweep_predictors(**shifted, restart=each).at() for each in (False, True))
    assert restarted.held_out.by_seed("size")[0, 0] < 1.1 < plain.held_out.by_seed("size")[0, 0]


def test_a_model_is_not_ranked_by_its_cold_start(shared):
    table = shared / "data" / "tables" / "vote.arff"
    result = tcmviz.sweep_predictors(table, predictors=["vote", "logistic"], seeds=10).at()
    (vote, model), held_out = result.estimate("uncertain").mean, result.held_out.estimate("uncertain").mean
    assert vote < model and held_out[1] < held_out[0]
    assert result.best.name == "logistic regression, lac"
    assert any("whole runs" in each and "vote" in each for each in caveats(result))
    summary, (header, rows) = summary_of(result), sheet_of(result)
    assert [each["held_out"]["uncertain"] for each in summary["results"]] == list(held_out)
    assert [row[header.index("held_out_uncertain")] for row in rows] == list(held_out)
    assert [each["uncertain"] for each in summary["results"]] == [vote, model]


def test_with_more_than_two_labels_predictors_are_ranked_by_size():
    study = tcmviz.sweep_predictors("digits", n=200, predictors=["vote", "ratio"], k_values=1, seeds=2)
    assert (study.at().criterion.key, study.at().best.name) == ("size", "ratio, k = 1")
    assert study.at(criterion="uncertain").criterion.key == "uncertain"


def test_more_reshuffles_of_one_table_do_not_shrink_the_held_out_interval_to_nothing():
    """The tables are drawn from the ramp, on which the true probabilities leave 1 − 2√δ uncertain."""
    held = []
    for table in range(12):
        random = np.random.default_rng(table)
        chances = random.random(150)
        labels = 1 * (random.random(150) < chances)
        study = tcmviz.sweep_predictors(
            model_outputs=chances, y=labels, scores="lac", seeds=40, significances=0.1
        )
        uncertain = study.at().held_out.estimate("uncertain")
        held.append(uncertain.low[0] < 1 - 2 * 0.1**0.5 < uncertain.high[0])
    assert sum(held) >= 10


def test_the_time_left_is_measured_from_the_seeds_so_far(monkeypatch):
    clock, progress = [0], Progress()
    monkeypatch.setattr(seeds, "monotonic", lambda: clock[0])

    def takes_a_minute(seed, _):
        clock[0] += 60

    with ThreadPoolExecutor(1) as executor:
        results = seeds.over_seeds(takes_a_minute, [experiment()], range(10), 4, progress, executor, 1)
        said = [progress.activity for _ in results]
    assert said[0] == "5 of 10 seeds so far, about 5 minutes left" and said[-1] == "10 of 10 seeds so far"


def test_the_time_left_allows_for_seeds_that_run_side_by_side(monkeypatch):
    clock, progress = [0], Progress()
    monkeypatch.setattr(seeds, "monotonic", lambda: clock[0])
    monkeypatch.setattr(seeds, "thread_count", lambda *_: 4)

    def ends_after_a_minute(seed, _):
        clock[0] = 60

    with closing(seeds.over_seeds(ends_after_a_minute, [experiment()], range(20), 0, progress)) as results:
        next(results)
    assert progress.activity == "1 of 20 seeds so far, about 4 minutes left"


def test_fits_that_empty_the_warning_filters_give_no_false_warning_and_leave_the_filters_whole(recwarn):
    def racing(seed, _):
        warnings.resetwarnings()
        delayed(abs)(0)[0](0)  # This warns, as it does for a thread that meets the emptied filters.
        warnings.warn("A true warning.", stacklevel=1)

    filters, forest = list(warnings.filters), experiment(model="forest")
    list(seeds.over_seeds(racing, [forest], range(1), 0, Progress()))
    assert [str(each.message) for each in recwarn] == ["A true warning."] and warnings.filters == filters


def test_estimators_of_one_class_are_told_apart_and_a_pipeline_is_one_predictor():
    plan = plan_for_predictors(experiment(), [GaussianNB(), GaussianNB(var_smoothing=1)])
    assert names(plan) == ["GaussianNB, lac", "GaussianNB, lac (2)"]
    study = tcmviz.sweep_predictors("iris", predictors=make_pipeline(GaussianNB()), seeds=1)
    assert names(study.plan) == ["GaussianNB, lac"]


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
