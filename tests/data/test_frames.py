"""pandas and polars, as users hand them over."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tcmviz
from tcmviz.data.new_rows import new_objects
from tcmviz.errors import Refusal
from tcmviz.support.progress import Progress
from tests.data.table_files import HEIGHTS, LABELS, MASSES, NAMES, dataset_from_arrays

WORDS = [NAMES[label] for label in LABELS]
each_library = pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pl.LazyFrame])


@each_library
def test_names_text_and_gaps_are_kept_and_times_are_left_out(frame):
    columns = {
        "height": [None, *HEIGHTS[1:]],
        "colour": ["red", "blue", None] * 4,
        "day": [datetime.date(2024, 1, day) for day in range(1, 13)],
        "moment": [datetime.datetime(2024, 1, day, tzinfo=datetime.UTC) for day in range(1, 13)],
        "wait": [datetime.timedelta(hours=hour % 3) for hour in range(12)],
    }
    with pytest.warns(UserWarning) as caught:
        dataset = dataset_from_arrays(frame(columns), WORDS)
    assert str(caught[0].message) == "Left out (dates or times): 'day', 'moment', 'wait'."
    assert dataset.feature_names == ("height", "colour = blue", "colour = red", "colour is missing")
    assert dataset.objects[0].tolist() == [np.median(HEIGHTS[1:]), 0, 1, 0]


@each_library
def test_a_copy_of_an_unnamed_y_is_left_out(frame):
    with pytest.warns(UserWarning, match="a copy of the label.*'kind'"):
        dataset = dataset_from_arrays(frame({"height": HEIGHTS, "kind": WORDS}), LABELS)
    assert dataset.feature_names == ("height",)
    assert dataset.frame is None or list(dataset.frame) == ["height"]


@each_library
def test_the_label_may_be_a_column(frame):
    table = frame({"id": range(12), "height": HEIGHTS, "site": [7, 8, 9] * 4, "kind": WORDS})
    with pytest.warns(UserWarning, match="row numbers.*'id'"):
        dataset = tcmviz.make_experiment(table, label="kind", categorical=["site"]).source.dataset
    assert (dataset.label_names, dataset.labels.tolist()) == (NAMES, LABELS)
    assert dataset.feature_names == ("height", "site = 7", "site = 8", "site = 9")
    assert dataset.frame is None or "kind" not in dataset.frame
    for options, words in (
        ({}, "label="),
        ({"label": "sort"}, "no column 'sort'"),
        ({"y": WORDS, "label": 1}, "both"),
    ):
        with pytest.raises(Refusal, match=words):
            tcmviz.make_experiment(table, **options)


def test_pandas_types_and_names():
    table = pd.DataFrame(
        {"a": pd.Categorical([11, 24, 93] * 4), "b": pd.array(MASSES, "Int64"), "c": HEIGHTS}
    )
    dataset = dataset_from_arrays(table.set_axis([0, "x", "x"], axis=1), pd.Series(WORDS, dtype="category"))
    assert dataset.feature_names == ("0 = 11", "0 = 24", "0 = 93", "x", "x (3)")
    assert dataset.objects[1].tolist() == [0, 1, 0, 1200, 0.25]


def test_labels_that_are_bytes():
    encoded = [word.encode() for word in WORDS]
    for labels in (encoded, np.array(encoded, dtype=object), pd.Series(encoded), pl.Series(encoded)):
        assert dataset_from_arrays(pl.Series(HEIGHTS), labels).label_names == NAMES


def test_rows_indexed_in_different_orders_are_refused():
    with pytest.raises(Refusal, match="different orders"):
        dataset_from_arrays(pd.Series(HEIGHTS), pd.Series(LABELS)[::-1])


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_user_s_model_gets_only_the_chosen_columns_also_of_new_rows_in_a_file(tmp_path):
    table = pd.DataFrame({"height": HEIGHTS, "tall": np.array(HEIGHTS) > 5, "mass": MASSES, "kind": WORDS})
    source = tcmviz.make_experiment(table, label="kind", features=["height", "tall"]).source
    assert list(source.dataset.frame) == ["height", "tall"]
    table.to_csv(tmp_path / "new.csv")
    new = new_objects(tmp_path / "new.csv", source.dataset, source, Progress())
    pd.testing.assert_frame_equal(new.frame, source.dataset.frame)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("form", [list, pd.Series, lambda texts: pd.DataFrame({"review": texts})])
def test_free_text_alone_serves_a_user_s_pipeline(tmp_path, form):
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    labels = np.arange(200) % 2
    texts = [f"item {row} was {['dull', 'fine'][label]} on the whole" for row, label in enumerate(labels)]
    with pytest.raises(Refusal, match="No column is left"):
        tcmviz.run(form(texts), labels)
    trace = tcmviz.run(form(texts), labels, model=make_pipeline(TfidfVectorizer(), MultinomialNB()))
    assert trace.experiment.source.facts.text_only
    assert trace.stream.dataset.objects[:, 0].tolist() == [*map(len, texts)]
    new = [f"item {900 + row} was {word} on the whole" for row, word in enumerate(["fine", "dull", "fine"])]
    pd.DataFrame({"id": [7, 8, 9], "review": new}).to_csv(tmp_path / "new.csv", index=False)
    for given in (form(new), new, tmp_path / "new.csv"):
        assert tcmviz.predict(trace, given).p_values.argmax(axis=1).tolist() == [1, 0, 1]
