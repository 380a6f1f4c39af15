"""Subjects that give several rows, retries, and rows that only happen to be equal."""

import numpy as np
import pandas as pd
import pytest

import tcmviz
from tcmviz.data.new_rows import unlabelled_rows
from tests.data.table_files import dataset_of, read, report

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def visits(subjects=60, each=4, seed=0, spread=0.2):
    """Each subject has a place and a label of its own, and its rows scatter round that place."""
    random = np.random.default_rng(seed)
    places = random.normal(size=(subjects, 4))
    labels = (places[:, 0] + random.normal(size=subjects) > 0).astype(int)
    who = np.repeat(np.arange(subjects), each)
    frame = pd.DataFrame(places[who] + spread * random.normal(size=(len(who), 4)), columns=[*"abcd"])
    return frame.assign(label=labels[who]), who


@pytest.mark.parametrize(
    ("name", "spelled"),
    [
        ("patient_id", lambda who, row: 100 + who),
        ("speaker", lambda who, row: f"voice {who}"),
        ("source", lambda who, row: f"S{who:03}"),
        ("file", lambda who, row: f"rec_S{who}_{row % 4}.wav"),
    ],
)
def test_one_row_of_each_subject_is_used_and_the_identifier_is_no_feature(tmp_path, name, spelled):
    frame, who = visits()
    frame[name] = [spelled(each, row) for row, each in enumerate(who)]
    reading = read(tmp_path, frame.to_csv(index=False))
    for dataset in (reading.dataset, dataset_of(frame), dataset_of(frame.drop(columns="label"), frame.label)):
        assert sorted(who[dataset.rows - 1]) == list(range(60)) and dataset.feature_names == tuple("abcd")
        assert len(set((dataset.rows - 1) % 4)) == 4 and not len(unlabelled_rows(dataset))
    assert reading.choices.subject == name and name not in dataset_of(frame).frame
    every = dataset_of(frame, subject=False)
    assert every.objects.shape == (240, 4)


def test_retries_are_dropped_and_a_survey_keeps_its_equal_rows(tmp_path):
    random = np.random.default_rng(0)
    survey = pd.DataFrame(random.integers(0, 3, (300, 3)), columns=["q1", "q2", "label"])
    for frame in (survey, visits(300, 1)[0]):
        assert len(dataset_of(frame).rows) == 300
        frame = frame.assign(ref=[f"{each:x}" + "z" for each in random.integers(2**40, size=300)])
        assert len(dataset_of(frame).rows) == 300
        assert len(dataset_of(pd.concat([frame, frame[:30]], ignore_index=True)).rows) == 300


def test_a_log_with_no_identifier_shows_its_retries_by_their_times():
    frame = visits(300, 1)[0].assign(timestamp=1_700_000_000 + 7 * np.arange(300))
    twice = pd.concat([frame, frame[:30]], ignore_index=True)
    assert dataset_of(twice).rows.tolist() == list(range(1, 301))
    assert len(dataset_of(twice, subject=False).rows) == 330
    daily = (frame[[*"ab"]] > 0).assign(
        label=frame.label, timestamp=1_700_000_000 + 86_400 * (frame.index // 5)
    )
    assert len(dataset_of(daily).rows) == 300


def test_an_identifier_of_unrelated_rows_and_an_ordinary_category_are_no_subjects():
    frame, who = visits()
    for seed in range(10):
        assert (
            len(dataset_of(frame.assign(store_id=np.random.default_rng(seed).permutation(who))).rows) == 240
        )
    assert len(dataset_of(frame.assign(town=[f"town of {each}" for each in who], age=20 + who)).rows) == 240
    unrelated = dataset_of(frame.assign(patient_id=np.random.default_rng(0).permutation(who)))
    assert unrelated.objects.shape == (240, 4)
    assert len(dataset_of(frame.assign(town=who), subject="town").rows) == 60


def test_a_few_subjects_are_pointed_out_but_keep_their_rows(tmp_path):
    frame, who = visits(8, 30)
    reading = read(tmp_path, frame.assign(site_id=who).to_csv(index=False))
    assert len(reading.dataset.rows) == 240 and "--subject" in report(reading)


def test_patients_are_the_subjects_and_not_their_clinics():
    frame, who = visits(200, 3)
    assert len(dataset_of(frame.assign(clinic_id=who % 25, patient_id=who)).rows) == 200


def test_new_subjects_are_missed_about_delta_of_the_time():
    missed = {None: [], False: []}
    for seed in range(12):
        frame, who = visits(60, 6, seed)
        new = visits(100, 1, 100 + seed)[0]
        for subject, shares in missed.items():
            p_values = tcmviz.predict(
                frame.assign(patient_id=who), new, subject=subject, predictor="ratio"
            ).p_values
            shares.append(np.mean(p_values[np.arange(100), new.label] <= 0.1))
    assert np.mean(missed[None]) < 0.14 and np.mean(missed[False]) > 0.25


def test_among_the_public_tables_only_the_voices_have_subjects(shared):
    labels = {"german.data": 21, "agaricus-lepiota.data": 1, "SAheart.data": "chd", "glass.csv": 10}
    labels |= {"framingham.csv": "TenYearCHD", "piedmont_wine_data.csv": "class_name"}
    sources = {
        path.name: tcmviz.make_experiment(path, label=labels.get(path.name)).source
        for path in (shared / "data" / "tables").iterdir()
    }
    assert {name: source.rows for name, source in sources.items() if source.choices.subject} == {
        "parkinsons.csv": 32
    }
