import json

import numpy as np
import pandas as pd
import pytest

import tcmviz
from tcmviz.cli.main import main
from tcmviz.data.dataset import SourceColumn
from tcmviz.data.groups import MOST_GROUPS, grouped
from tests.staff import staff_table


def test_a_withheld_column_is_reported_and_saved(tmp_path, capsys):
    table, saved = staff_table(tmp_path), str(tmp_path / "saved.json")
    assert main(["run", str(table), "--features", "age,pay", "--group", "JOB", "--save", saved]) == 0
    assert "<b>cook" in capsys.readouterr().out
    assert main(["run", saved, "--json"]) == 0
    level, trace = json.loads(capsys.readouterr().out)["levels"][0], tcmviz.run(saved)
    jobs = pd.read_csv(table)["job"].fillna("(missing)").to_numpy()
    for figure, values in (
        ("error_rate", trace.errors()),
        ("uncertain_rate", trace.uncertain()),
        ("mean_size", trace.sizes()),
    ):
        expected = pd.Series(values).groupby(jobs[trace.stream.rows - 1]).mean().to_dict()
        assert level[f"{figure}_by_group"] == pytest.approx(expected)
    assert tcmviz.summary(trace, group=jobs)["levels"][0]["trials_by_group"] == level["trials_by_group"]
    assert main(["run", saved, "--group", "nothing"]) == 2


def test_intervals_widen_with_the_teacher_and_the_number_of_groups():
    def width(others, **teacher):
        group = ["a"] * 500 + [f"b{row % others}" for row in range(500)]
        level = tcmviz.summary(tcmviz.run("ramp", n=1000, **teacher), 0.2, group)["levels"][0]
        return np.ptp(level["error_interval_by_group"]["a"])

    assert 1.2 * width(1) < min(width(30), width(1, every=10))


@pytest.mark.parametrize(
    "values", [np.arange(500) / 7, 1e6 + np.arange(500) / 100, np.arange(500) % 3, np.full(5, 2)]
)
def test_bins_have_distinct_names_and_keep_the_order(values):
    groups = grouped(SourceColumn("x", np.append(values, np.nan)), np.arange(1, len(values) + 2))
    assert len({*groups.names}) == len(groups.names) == min(len(np.unique(values)), 12) + 1
    assert (np.diff(groups.of_example[np.argsort(values)]) >= 0).all()
    assert groups.names[groups.of_example[-1]] == "(missing)"


def test_bins_of_a_dense_column_have_short_names():
    values = np.random.default_rng(0).random(5000)
    names = grouped(SourceColumn("x", values), np.arange(1, 5001)).names
    assert max(map(len, names)) <= 16


def test_of_very_many_categories_the_rarer_are_put_together():
    codes = np.append(np.arange(300.0), [299] * 5)
    groups = grouped(SourceColumn("id", codes, tuple(map(str, range(300)))), np.arange(1, 306))
    assert groups.names[-2:] == ("299", "(all others)") and len(groups.names) == MOST_GROUPS + 1
