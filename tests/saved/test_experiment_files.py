import copy
import errno
import json
import os
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from tcmviz.data.dataset import Dataset
from tcmviz.data.loading import digest_of
from tcmviz.data.sources import BUILT_IN, Arrays
from tcmviz.engine.online import run
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.formats.lessons.reading import load_lesson
from tcmviz.formats.saved import files
from tcmviz.formats.saved.files import is_experiment_file, load_session, save_session
from tcmviz.formats.session import Display, Session
from tcmviz.options.building import build_experiment
from tcmviz.options.recovering import options_of
from tcmviz.support.atomic import replacing
from tcmviz.support.progress import Progress
from tcmviz.teachers.teacher import OwnTeacher
from tests.experiments import experiment
from tests.saved.grove import FIXTURES, grove_in

PINNED = json.loads((FIXTURES / "version-1-p-values.json").read_text())
RELEASED = json.loads((FIXTURES / "released" / "expected.json").read_text())
RELEASED_SECOND = json.loads((FIXTURES / "released-0.2.0" / "expected.json").read_text())


def reopened(session, folder):
    save_session(session, folder / "saved.json")
    return load_session(folder / "saved.json")


def arrays(seed=0):
    objects, rows = np.random.default_rng(seed).normal(size=(30, 4)), np.arange(1, 31)
    dataset = Dataset(objects, rows % 2, ("<b>x", "é"), tuple("abcd"), rows, 2)
    return Experiment().with_source(Arrays(dataset))


@pytest.mark.parametrize("name", PINNED)
def test_a_version_1_file_keeps_its_p_values(name):
    session = load_session(FIXTURES / name)
    for each, pinned in zip((session.experiment, *session.pins), PINNED[name], strict=True):
        np.testing.assert_allclose(run(each).p_values, pinned, rtol=1e-12)


@pytest.mark.parametrize("name", sorted(RELEASED.keys() - {"label-copy.json", "stray-words.json"}))
def test_what_the_first_release_saved_keeps_its_p_values_and_can_be_saved_again(name, tmp_path):
    session, expected = load_session(FIXTURES / "released" / name), RELEASED[name]
    for each in (session, reopened(session, tmp_path)):
        p_values = run(each.experiment).p_values
        assert (len(p_values), p_values.sum()) == (expected["trials"], pytest.approx(expected["sum"]))
        np.testing.assert_allclose(p_values[-1], expected["last"], rtol=1e-12)


@pytest.mark.parametrize("name", sorted(RELEASED_SECOND))
def test_what_the_second_release_saved_keeps_its_p_values_when_saved_again_or_typed_as_options(
    name, tmp_path
):
    session, expected = load_session(FIXTURES / "released-0.2.0" / name), RELEASED_SECOND[name]
    experiments = [session.experiment, reopened(session, tmp_path).experiment]
    if not isinstance(session.experiment.source, Arrays):
        experiments.append(build_experiment(options_of(session.experiment)))
    for each in experiments:
        p_values = run(each).p_values
        assert len(p_values) == expected["trials"]
        # The martingale now restarts at other trials, as the changelog says.
        if not each.predictor.restart:
            assert p_values.sum() == pytest.approx(expected["sum"], rel=1e-12)
            np.testing.assert_allclose(p_values[-1], expected["last"], rtol=1e-12)


@pytest.mark.parametrize(("version", "rows", "has_outputs"), [(2, 120, False), (3, 30, True)])
def test_a_lesson_reads_its_tables_by_the_rules_of_its_format(tmp_path, version, rows, has_outputs):
    steps = "".join(
        f"[[steps]]\ntext = 'a'\nexperiment = {{ data = '{FIXTURES / 'released-0.2.0' / name}' }}\n"
        for name in ("visits.csv", "outputs.csv")
    )
    (tmp_path / "a.toml").write_text(f"format = {version}\ntitle = 'a'\n{steps}")
    slides = load_lesson(tmp_path / "a.toml", Progress(), usps_wanted=False).slides
    visits, outputs = (slide.session.experiment.source.facts for slide in slides)
    assert (visits.rows, outputs.model_outputs) == (rows, has_outputs)


def test_every_source_and_setting_comes_back(tmp_path):
    pins = (
        experiment(data="drawn-plane", drawing=((0.1, 0.2, 0.1 + 0.2), (0.5, 0.5, 0.05)), interleave=True),
        experiment(lag_growth=0.29, sparse="k^2.5", shift_objects=9, order="sorted", noise=0.11),
        experiment(lag_random=4, probability=0.3, predictor="bayes", deterministic=True),
        experiment(n=np.int64(5)).but(teacher=OwnTeacher((0, 1, 0, 2, 5))),
        experiment(data=str(grove_in(tmp_path)), label="kind", keep_case=True),
    )
    for name in BUILT_IN:
        session = Session(experiment(data=name), 0.013, 17, "tuning", "a", Display(True, False, True), pins)
        assert reopened(session, tmp_path) == session


def test_nothing_is_left_to_a_default(tmp_path):
    reopened(Session(), tmp_path)
    saved = json.loads((tmp_path / "saved.json").read_text())["session"]
    assert saved["experiment"]["source"]["noise"] == Experiment().source.noise_in_force
    assert saved["experiment"]["predictor"]["schedule"] == {"scale": 1, "power": 0.4, "log_power": 0}
    assert tuple(saved["display"]) == Display.__struct_fields__
    assert (tmp_path / "saved.json").stat().st_size < 2000


def test_a_folder_can_move_with_its_table(tmp_path):
    table = grove_in(tmp_path / "old" / "dätä")
    before = experiment(data=str(table), label="kind")
    reopened(Session(before), tmp_path / "old")
    assert '"path": "dätä/grove.csv"' in (tmp_path / "old" / "saved.json").read_text("utf-8")
    after = load_session((tmp_path / "old").rename(tmp_path / "new") / "saved.json").experiment
    assert np.array_equal(run(after).p_values, run(before).p_values)


def test_arrays_are_kept_once_beside_the_file(tmp_path):
    before = arrays()
    after = reopened(Session(before, pins=(before.but(seed=4),)), tmp_path)
    assert np.array_equal(run(after.experiment).p_values, run(before).p_values)
    assert after.pins[0].source == after.experiment.source
    assert after.experiment.source.dataset.label_names == ("<b>x", "é")
    (sidecar,) = tmp_path.glob("*.npz")
    sidecar.write_bytes(b"other")
    with pytest.raises(Refusal, match=f"{sidecar.name}, have changed"):
        load_session(tmp_path / "saved.json")


@pytest.mark.parametrize("labels", [np.full(30, 2), np.zeros(29, int), np.array([None] * 30)])
def test_arrays_that_do_not_fit_or_are_pickled_are_refused(tmp_path, labels):
    reopened(Session(arrays()), tmp_path)
    (sidecar,), path = tmp_path.glob("*.npz"), tmp_path / "saved.json"
    digest = digest_of(sidecar)
    np.savez(sidecar, X=np.zeros((30, 4)), y=labels, rows=np.arange(30))
    path.write_text(path.read_text("utf-8").replace(digest, digest_of(sidecar)), "utf-8")
    with pytest.raises(Refusal, match="do not fit"):
        load_session(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_by_notepad_opens(tmp_path, encoding):
    original = FIXTURES / "version-1-synthetic.json"
    (tmp_path / "again.json").write_text(original.read_text(), encoding, newline="\r\n")
    assert load_session(tmp_path / "again.json") == load_session(original)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"version": 1', '"version": 4', "newer tcmviz"),
        ('"version": 1', '"version": true', "no version"),
        ("tcmviz-experiment", "notebook", "not a tcmviz experiment"),
        ('"seed": 7', '"seed": -7', "seed cannot be -7"),
        ('"seed": 7', '"sead": 7', "unknown field `sead`"),
        ('"experiment"', '"run"', "missing required field `experiment`"),
        ('"seed": 7,', '"seed": 7', "at line 13"),
        ('"significance": 0.1', '"significance": NaN', "δ cannot be nan"),
        ('"seed": 7', '"seed": ' + "[" * 100_000, "damaged"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_by_name(tmp_path, old, new, words):
    (tmp_path / "bad.json").write_text((FIXTURES / "version-1-synthetic.json").read_text().replace(old, new))
    with pytest.raises(Refusal, match=f"bad.json.*{words}"):
        load_session(tmp_path / "bad.json")


def test_the_limit_on_size_holds_both_ways(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 100)
    with pytest.raises(Refusal, match="larger than any"):
        load_session(FIXTURES / "version-1-table.json")
    with pytest.raises(Refusal, match="passes the limit"):
        save_session(Session(), tmp_path / "big.json")
    assert not list(tmp_path.iterdir())


def mutated(document, chance):
    oddities = [
        None,
        True,
        -1,
        0,
        1,
        10**30,
        1e308,
        0.5,
        "",
        "arrays",
        "\0",
        "\ud800",
        ".",
        [],
        [[]],
        {},
        [{}],
    ]
    place = document = copy.deepcopy(document)
    while True:
        key = chance.choice(list(place) if isinstance(place, dict) else range(len(place)))
        if not isinstance(place[key], dict | list) or not place[key] or chance.random() < 0.1:
            break
        place = place[key]
    if chance.random() < 0.2:
        del place[key]
    else:
        place[key] = chance.choice(oddities)
    return document


def test_generated_damage_ends_in_a_result_or_a_refusal(tmp_path):
    chance, path, outcomes = random.Random(1), tmp_path / "damaged.json", set()
    grove_in(tmp_path)
    reopened(Session(arrays()), tmp_path)
    originals = [
        each.read_bytes() for each in (*(FIXTURES / name for name in PINNED), tmp_path / "saved.json")
    ]
    for _ in range(500):
        data = chance.choice(originals)
        if chance.random() < 0.2:
            cut = chance.randrange(len(data))
            data = data[:cut] + chance.randbytes(2) + data[cut + chance.choice([1, 9, 9999]) :]
        else:
            document = json.loads(data)
            data = json.dumps(document | {"session": mutated(document["session"], chance)}).encode()
        path.write_bytes(data)
        try:
            session = load_session(path)
            outcomes.add(run(session.experiment.with_length(5)).finished)
        except Refusal as refusal:
            assert "\n" not in str(refusal)
            outcomes.add("refused")
    assert outcomes == {True, "refused"}


def test_a_table_is_never_overwritten(tmp_path):
    table = grove_in(tmp_path)
    disguised, other = (
        Path(shutil.copy(table, tmp_path / "t.json")),
        Path(shutil.copy(table, tmp_path / "t.train")),
    )
    session = Session(pins=(experiment(data=str(disguised), label="kind"),))
    for path in (table, disguised, other):
        with pytest.raises(Refusal, match=r"ending in \.json|is read from|is not replaced"):
            save_session(session, path)
        assert path.read_bytes() == (FIXTURES / "grove.csv").read_bytes()


def test_an_experiment_is_known_under_any_other_name(tmp_path):
    for seed in (1, 2):
        save_session(Session(experiment(seed=seed)), tmp_path / "week1")
    assert is_experiment_file(tmp_path / "week1")
    assert load_session(tmp_path / "week1").experiment.seed == 2


def test_a_full_disk_leaves_the_old_experiment_and_its_arrays(tmp_path, monkeypatch):
    before = reopened(Session(arrays()), tmp_path)
    names = set(tmp_path.iterdir())

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    for session in (Session(arrays(1)), replace(before, trial=3)):
        with pytest.raises(Refusal, match="no space left"):
            save_session(session, tmp_path / "saved.json")
    after = load_session(tmp_path / "saved.json")
    assert (set(tmp_path.iterdir()), after.trial) == (names, 0)
    assert np.array_equal(after.experiment.source.dataset.objects, arrays().source.dataset.objects)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions and links")
def test_replacing_keeps_permissions_and_links(tmp_path):
    ordinary, new, link = (tmp_path / name for name in ("ordinary", "new", "link"))
    ordinary.touch()
    with replacing(new) as file:
        file.write(b"one")
    assert new.stat().st_mode == ordinary.stat().st_mode
    new.chmod(0o640)
    link.symlink_to(new)
    with replacing(link) as file:
        file.write(b"two")
    assert (link.is_symlink(), new.read_text(), new.stat().st_mode & 0o777) == (True, "two", 0o640)
    for impossible in (tmp_path, tmp_path / "absent" / "file"):
        with pytest.raises(Refusal, match="could not be written"), replacing(impossible):
            pass
