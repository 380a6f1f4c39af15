"""Logs: labels in a second file, times as people write them, and the identifiers of new rows."""

import shutil

import numpy as np
import pandas as pd
import pytest

import tcmviz
from tcmviz.analysis.groups import groups_of
from tcmviz.data.dataset import SourceColumn
from tcmviz.data.groups import grouped
from tcmviz.data.new_rows import new_objects
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.data.tables.reader import TableFile
from tcmviz.errors import Refusal
from tcmviz.options.recovering import options_of
from tcmviz.support.progress import Progress
from tests.data.table_files import dataset_of, model, read_columns, report

P, Y = model(60, 2)
WORDS = np.array(["not spam", "spam"])[Y]
IDS = np.array([f"{7 * row:05}" for row in range(60)])
SECONDS = 1_704_067_200 + 60 * np.random.default_rng(0).permutation(60) * 2_003
MOMENTS = pd.to_datetime(SECONDS, unit="s")


def saved(path, columns, **options):
    pd.DataFrame(columns).to_csv(path, **{"index": False} | options)
    return path


@pytest.fixture
def log(tmp_path):
    return saved(tmp_path / "log.csv", {"request_id": IDS, "p_spam": P[:, 1]})


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"request_id": IDS[::-1], "verdict": WORDS[::-1]}, {}),
        (
            {"Request_ID": IDS[::-1].astype(float), "label": WORDS[::-1], "by": ["ann", "bo"] * 30},
            {"index": True},
        ),
        ({"id": IDS[::-1], "verdict": WORDS[::-1]}, {"sep": ";"}),
        ({"id": IDS[::-1], "verdict": WORDS[::-1]}, {"header": False}),
        ({"request_id": [*IDS, IDS[3], "99999"], "verdict": [*WORDS, WORDS[3], "spam"]}, {}),
        ({"verdict": WORDS}, {}),
        ({"verdict": WORDS}, {"header": False}),
    ],
)
def test_labels_are_joined_by_identifier_or_by_position(log, tmp_path, columns, options):
    dataset = dataset_of(log, label_file=saved(tmp_path / "labels.csv", columns, **options))
    assert dataset.label_names == ("not spam", "spam") and np.array_equal(dataset.labels, Y)


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        (
            {"request_id": [*IDS, IDS[3]], "verdict": [*WORDS, "other"]},
            "'21' has different labels in data row 4",
        ),
        ({"request_id": [f"x{each}" for each in IDS], "verdict": WORDS}, "No value of 'request_id'"),
        ({"ticket_id": [f"x{each}" for each in IDS], "verdict": WORDS}, "no identifier in common"),
        ({"verdict": WORDS[:50]}, "rows and the table has 60"),
    ],
)
def test_a_doubtful_join_is_refused_with_its_cause(log, tmp_path, columns, words):
    with pytest.raises(Refusal, match=words):
        dataset_of(log, label_file=saved(tmp_path / "labels.csv", columns))


def test_two_columns_may_identify_a_row_together(tmp_path):
    keys = {"patient_id": np.arange(60) // 3, "visit": np.arange(60) % 3}
    table = saved(tmp_path / "log.csv", keys | {"p_spam": P[:, 1]})
    labels = saved(tmp_path / "labels.csv", pd.DataFrame(keys | {"label": WORDS})[::-1])
    assert np.array_equal(dataset_of(table, label_file=labels, subject=False).labels, Y)


def test_unmatched_rows_are_predicted_under_their_identifiers_as_typed(log, tmp_path):
    trace = tcmviz.run(
        log, label_file=saved(tmp_path / "labels.csv", {"request_id": IDS[:50], "label": WORDS[:50]})
    )
    for given, rows in ((None, slice(50, None)), (log, slice(None))):
        new = new_objects(given, trace.stream.dataset, trace.experiment.source, Progress())
        assert [new.identifiers[0].cell(row) for row in new.rows] == IDS[rows].tolist()


def test_a_label_file_moves_with_its_table_and_a_change_to_it_is_noticed(log, tmp_path):
    trace = tcmviz.run(log, label_file=saved(tmp_path / "labels.csv", {"label": WORDS}))
    assert tcmviz.make_experiment(**options_of(trace.experiment)) == trace.experiment
    tcmviz.save(trace, tmp_path / "run.json")
    assert str(tmp_path) not in (tmp_path / "run.json").read_text()
    for name in ("copy", "changed"):
        shutil.copytree(tmp_path, tmp_path / name, ignore=shutil.ignore_patterns("copy", "changed"))
    assert np.array_equal(tcmviz.run(tmp_path / "copy" / "run.json").p_values, trace.p_values)
    saved(tmp_path / "changed" / "labels.csv", {"label": WORDS[::-1]})
    with pytest.raises(Refusal, match=r"label file .* has changed"):
        tcmviz.run(tmp_path / "changed" / "run.json")


def test_an_array_takes_only_labels_that_are_plainly_its_own(tmp_path):
    np.save(tmp_path / "test_probs.npy", P)
    for name in ("train_labels", "test_preds", "y_pred"):
        np.save(tmp_path / f"{name}.npy", 1 - Y)
    with pytest.raises(Refusal, match="--label-file"):
        dataset_of(tmp_path / "test_probs.npy")
    np.save(tmp_path / "y_test.npy", np.eye(2)[Y])
    assert np.array_equal(dataset_of(tmp_path / "test_probs.npy").labels, Y)
    np.save(tmp_path / "test_labels.npy", Y)
    with pytest.raises(Refusal, match="--label-file"):
        dataset_of(tmp_path / "test_probs.npy")


def timed(folder, cells, name="when", **choices):
    return read_columns(
        folder, {name: [f'"{cell}"' for cell in cells], "x": P[:, 0], "z": Y + P[:, 1], "label": Y}, **choices
    )


@pytest.mark.parametrize(
    "cells",
    [
        MOMENTS.strftime("%Y-%m-%dT%H:%M:%SZ"),
        MOMENTS.strftime("%Y-%m-%d %H:%M:%S.000 UTC"),
        MOMENTS.tz_localize("UTC").tz_convert("Europe/Berlin").astype(str),
        MOMENTS.tz_localize("UTC").tz_convert("America/New_York").strftime("%m/%d/%y %I:%M %p %Z"),
        MOMENTS.strftime("%d/%m/%Y %H:%M"),
        MOMENTS.strftime("%d.%m.%Y, %H:%M:%S"),
        MOMENTS.strftime("%Y/%m/%d %H:%M"),
        MOMENTS.strftime("%a, %d %b %Y %H:%M:%S GMT"),
        (MOMENTS - pd.Timedelta(hours=3.5)).strftime("%d/%b/%Y:%H:%M:%S -0330"),
        MOMENTS.strftime("%B %d, %Y %H:%M"),
        *(SECONDS * 10**power for power in (0, 3, 6, 9)),
    ],
    ids=lambda cells: str(cells[0]),
)
def test_times_are_read_as_people_write_them_and_are_never_features(tmp_path, cells):
    dataset = timed(tmp_path, cells).dataset
    assert (dataset.feature_names, dataset.time_name, dataset.calendar_times) == (("x", "z"), "when", True)
    np.testing.assert_allclose(dataset.times, SECONDS, rtol=0, atol=1e-3)


def test_dates_that_are_numbers_and_plain_steps(tmp_path):
    for cells in (MOMENTS.strftime("%Y%m%d"), SECONDS // 86_400 + 25_569):
        assert np.array_equal(timed(tmp_path, cells, "date").dataset.times, SECONDS // 86_400 * 86_400)
    steps = np.arange(60) * 7 % 31
    assert timed(tmp_path, steps, "time").dataset.times is None
    dataset = timed(tmp_path, steps, "time", time="time").dataset
    assert (
        np.array_equal(dataset.times, steps)
        and not dataset.calendar_times
        and dataset.feature_names == ("x", "z")
    )


def test_unclear_dates_are_asked_about_only_if_the_run_follows_them(tmp_path):
    cells = [f"0{1 + row % 9}/0{1 + row % 7}/2024" for row in range(60)]
    unasked = timed(tmp_path, cells)
    assert unasked.dataset.times is None and "--day-first" in report(unasked)
    with pytest.raises(Refusal, match="day or the month first"):
        timed(tmp_path, cells, time="when")
    for day_first in (True, False):
        expected = (
            pd.to_datetime(cells, format="%d/%m/%Y" if day_first else "%m/%d/%Y").as_unit("s").astype(int)
        )
        assert np.array_equal(
            timed(tmp_path, cells, time="when", day_first=day_first).dataset.times, expected
        )


def test_a_blank_time_takes_that_of_the_row_above(tmp_path):
    reading = timed(tmp_path, ["", SECONDS[1], "", *SECONDS[3:]], time="when")
    assert reading.dataset.times[:4].tolist() == [SECONDS[1]] * 3 + [
        SECONDS[3]
    ] and "no time in 2 rows" in report(reading)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_run_follows_a_time_column_that_is_asked_for_and_is_saved_with_it(tmp_path):
    answered = pd.Series(MOMENTS + pd.Timedelta(days=2)).mask(np.arange(60) == 5)
    frame = pd.DataFrame({"at": MOMENTS.tz_localize("UTC"), "seen": answered, "x": P[:, 0], "label": Y})
    for data in (frame, saved(tmp_path / "log.csv", frame)):
        assert tcmviz.make_experiment(data).order == "shuffled"
        assert tcmviz.make_experiment(data, time="at", order="shuffled").order == "shuffled"
        tcmviz.save(tcmviz.make_experiment(data, time="at", label_time="seen"), tmp_path / "run.json")
        stream = tcmviz.run(tmp_path / "run.json").stream
        assert np.array_equal(stream.rows, np.argsort(SECONDS) + 1) and stream.feature_names == ("x",)
        lags = stream.dataset.label_times - stream.dataset.times
        assert np.isnan(lags[5]) and (np.delete(lags, 5) == 2 * 86_400).all()
    for options, words in (
        ({"label_time": "seen", "time": False}, "time of each row"),
        ({"order": "time", "time": False}, "no time column"),
        ({"time": "at", "label_time": "x"}, "holds none"),
    ):
        with pytest.raises(Refusal, match=words):
            tcmviz.make_experiment(frame.assign(z=P[:, 1] ** 2), **options)


@pytest.mark.parametrize(
    ("hours", "first"),
    [
        (20, "2024-01-03 00:00"),
        (24 * 20, "2024-01-03"),
        (24 * 100, "week of 2024-01-01"),
        (24 * 1500, "2024 Q1"),
        (24 * 5000, "2024"),
    ],
)
def test_the_calendar_period_suits_the_span(hours, first):
    groups = grouped(
        SourceColumn("timestamp", 1_704_240_000 + np.linspace(0, 3600 * hours, 500)), np.arange(1, 501)
    )
    assert groups.names[0] == first and 10 < len(groups.names) <= 31
    assert (np.diff(groups.of_example) >= 0).all()


def test_any_column_is_kept_at_any_size(tmp_path):
    rows = np.arange(50_001)
    columns = {
        "clinic": [f"clinic no. {row % 300}" for row in rows],
        "remark": [f"seen on visit {row}" for row in rows],
    }
    stream = tcmviz.run(
        saved(tmp_path / "long.csv", columns | {"x": np.sin(rows), "label": rows % 7 % 2}), n=500
    ).stream
    assert groups_of(stream, "clinic").names[0].startswith("clinic no.")
    assert stream.columns[1].cell(50_001) == "seen on visit 50000"


def label_lags(tmp_path, rows, labels):
    """The hours that each label waits, and the reader's report."""
    frame = pd.DataFrame({"at": rows, "seen": labels, "x": P[:, 0], "label": Y})
    reading = TableFile(saved(tmp_path / "log.csv", frame)).read(
        ImportChoices(time="at", label_time="seen"), Progress()
    )
    return (reading.dataset.label_times - reading.dataset.times) / 3600, report(reading)


HOURS = pd.date_range("2024-03-30", periods=60, freq="h", tz="UTC")
LATER = HOURS + pd.Timedelta(hours=3)


@pytest.mark.parametrize(
    "never", ["0", "-1", "1970-01-01 00:00", "9999-12-31", "0000-00-00 00:00:00", "pending"]
)
def test_what_fills_an_empty_label_time_means_never(tmp_path, never):
    cells = [int(each.timestamp()) for each in LATER] if len(never) < 3 else list(map(str, LATER))
    lags, _ = label_lags(tmp_path, HOURS, [never, *cells[1:]])
    assert np.isnan(lags[0]) and (lags[1:] == 3).all()


@pytest.mark.parametrize(
    ("labels", "expected", "words"),
    [
        (LATER.tz_convert("Europe/Berlin").strftime("%d.%m.%Y %H:%M Europe/Berlin"), 3, ""),
        (LATER.strftime("%Y-%m-%d %H:%M IST"), 3, "'IST' in 'seen' is unknown or ambiguous"),
        (LATER.tz_localize(None), 3, "'seen' names no time zone"),
        (HOURS.strftime("%Y-%m-%d"), 24 - HOURS.hour, "at the end of its day"),
        (HOURS - pd.Timedelta(hours=1), -1, "earlier than the row's own time in 60 rows"),
    ],
)
def test_a_doubt_about_the_labels_times_is_reported(tmp_path, labels, expected, words):
    lags, said = label_lags(tmp_path, HOURS, labels)
    assert np.allclose(lags, expected, atol=1e-3) and words in said
