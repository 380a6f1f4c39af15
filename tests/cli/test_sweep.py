import csv
import json

import pytest

from tcmviz.cli.main import main
from tcmviz.errors import Refusal
from tests.experiments import trace_of


@pytest.fixture
def sweep_json(capsys):
    def sweep_json(words):
        assert main(["sweep", "--json", *words.split()]) == 0
        return json.loads(capsys.readouterr().out)

    return sweep_json


def test_json_has_the_exact_figures_of_the_runs_at_any_delta(sweep_json):
    found = sweep_json(
        "--data wave --n 400 --seed 5 --k-values 1,20 --k-powers 0.4 --seeds 2 --delta 0.03141"
    )
    runs = [trace_of(data="wave", n=400, seed=seed, k=20) for seed in (5, 6)]
    results = {each["k"]: each for each in found["results"]}
    low, high = results["20"]["uncertain_ci"]
    assert list(results) == ["1", "20", "n^0.4"]
    assert results["20"]["uncertain"] == pytest.approx(
        sum(each.uncertain(0.03141).mean() for each in runs) / 2
    )
    assert low < results["20"]["uncertain"] < high
    assert found["best"] == min(results, key=lambda k: results[k]["uncertain"])


@pytest.mark.parametrize(
    "words", ["--data wine", "--data digits --n 200", "--data digits --n 200 --k-powers .3"]
)
def test_the_printed_options_make_run_repeat_the_best_value(sweep_json, capsys, words):
    found = sweep_json(f"{words} --seeds 1")
    assert main(["run", "--json", *words.split(" --k-powers")[0].split(), *found["options"]]) == 0
    run = json.loads(capsys.readouterr().out)
    best = next(each for each in found["results"] if each["k"] == found["best"])
    assert run["levels"][0]["uncertain"] == pytest.approx(best["uncertain"] * run["n"])
    assert best["worst_label_error"] == max(run["levels"][0]["error_rate_by_label"].values())


def test_each_predictors_options_make_run_repeat_it(sweep_json, capsys):
    data = "--data iris --seed 3 --by-label --lag 2"
    found = sweep_json(f"{data} --train 20 --predictors logistic,vote ratio --scores aps,margin --seeds 1")
    names = ["logistic regression, aps, fit at 20", "logistic regression, margin, fit at 20"]
    assert [each["predictor"] for each in found["results"]] == [*names, "vote, K = n^0.4", "ratio, k = 1"]
    for each in found["results"]:
        assert main(["run", "--json", *data.split(), *each["options"]]) == 0
        assert json.loads(capsys.readouterr().out)["levels"][0]["mean_size"] == pytest.approx(each["size"])
    best = min(found["results"], key=lambda each: each["held_out"]["size"])
    assert (found["best"], found["options"]) == (best["predictor"], best["options"])


def test_a_k_for_the_usual_predictors_needs_no_other_option(monkeypatch, capsys):
    def stop(plan, *_, **__):
        raise Refusal(", ".join(setting.name for setting in plan.settings))

    monkeypatch.setattr("tcmviz.cli.sweep.run_plan", stop)  # The models would take long.
    assert main(["sweep", "--predictors", "--k", "7"]) == 2
    assert "vote, K = 7" in capsys.readouterr().err


def test_a_predictor_with_no_k_has_its_scores_compared_and_is_shown_the_way_on(capsys):
    assert main(["sweep", "--data", "iris", "--model", "logistic", "--seeds", "2"]) == 0
    out = capsys.readouterr().out
    assert all(f"logistic regression, {score}" in out for score in ("lac", "aps", "margin", "paper"))
    assert "mean region size" in out and "--predictors compares" in out and "vote" not in out


def test_any_list_of_schedules_is_swept_with_slopes(sweep_json):
    found = sweep_json("--data wave --n 3000 --seeds 4 --schedules 1,2*n^0.3 sqrt(n)/ln(n)")["results"]
    assert [each["k"] for each in found] == ["1", "2·n^0.3", "n^0.5·(ln n)^-1"]
    assert abs(found[0]["gap_slope"]) < 0.05 and found[1]["gap_slope_ci"][1] < -0.05


def test_one_seed_has_no_intervals(sweep_json):
    found = sweep_json("--n 100 --k-values 1,5 --seeds 1 --criterion second-p")
    assert found["criterion"] == "second_p" and len(found["indistinguishable"]) == 1
    assert found["results"][0]["error_ci"] is None


@pytest.mark.parametrize(("flag", "kind"), [("", "universal"), ("--predictor ratio", "ratio")])
def test_several_features_get_the_vote_unless_the_ratio_is_asked_for(sweep_json, flag, kind):
    found = sweep_json(f"--data iris --k-values 3 --seeds 1 {flag}")
    assert (found["predictor"], found["theory"]) == (kind, "estimate")
    assert found["results"][0]["uncertain"] == trace_of(data="iris", predictor=kind, k=3).uncertain().mean()


def test_k_and_k_growth_join_the_comparison(sweep_json):
    for flag, value in (("--k 7", "7"), ("--k-growth 2,0.3", "2·n^0.3")):
        assert sweep_json(f"--n 50 --seeds 1 --k-values 1 {flag}")["results"][1]["k"] == value


@pytest.mark.parametrize(("listed", "first"), [("--k-values 1", ["1"]), ("", ["1", "2", "3"])])
def test_each_of_a_repeated_k_or_k_growth_is_compared(sweep_json, listed, first):
    found = sweep_json(f"--n 9 --seeds 1 {listed} --k-growth 1,0.3 --k 7 --k-growth 1,0.5 --k 8")
    assert [each["k"] for each in found["results"]] == [*first, "7", "8", "n^0.3", "n^0.5"]


def test_the_table_and_the_csv(capsys, tmp_path):
    out = tmp_path / "out.csv"
    assert main(["sweep", "--n", "600", "--k-values", "1,", "20", "--seeds", "4", "--csv", str(out)]) == 0
    rows = list(csv.DictReader(out.read_text("utf-8").splitlines()))
    assert [(row["k"], row["standing"]) for row in rows] == [("1", "worse"), ("20", "best")]
    assert (
        f"K = 20 is best here: share uncertain {float(rows[1]['uncertain']):.1%}" in capsys.readouterr().out
    )


def test_the_csv_never_replaces_the_table_being_read(capsys, tmp_path):
    table, text = tmp_path / "table.csv", "x,kind\n" + "1.5,a\n2.5,b\n" * 10
    table.write_text(text)
    assert main(["sweep", str(table), "--label", "kind", "--csv", str(table)]) == 2
    assert "the experiment is read from" in capsys.readouterr().err and table.read_text() == text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--k-values 1,x", "'x' is not a number"),
        ("--k-values 1,000", "K cannot be 0"),
        ("--seeds 0", "number of seeds"),
        ("--predictor bayes --k-values 3", "no K to sweep: compare predictors"),
        ("--predictors forrest", "choose from universal, ratio"),
        ("--predictors table.csv", "put it before --predictors"),
        ("--predictors ratio --scores lac", "has a score"),
        ("--predictors logistic --k-values 3", "takes such a K"),
        ("--predictors logistic --scores best", "choose from lac"),
        ("--data iris --predictors ratio,bayes", "needs a known distribution"),
        ("--schedules n+1", "give a formula"),
        ("--predictor ratio --k-powers 0.4", "cannot grow"),
        ("--criterion error", "invalid choice"),
        ("--csv no/such/folder/out.csv", "no folder"),
    ],
)
def test_refusals_are_one_line(capsys, words, cause):
    assert main(["sweep", *words.split()]) == 2
    out, err = capsys.readouterr()
    assert not out and cause in err and err.count("\n") == 1
