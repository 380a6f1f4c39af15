from pathlib import Path

import numpy as np
import pytest

from tcmviz import make_experiment
from tcmviz.errors import Refusal
from tcmviz.formats.session import Session
from tcmviz.workbench import runner
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.document import Document, Snapshot
from tcmviz.workbench.settings import SettingsStore, UnsavedWork
from tests.experiments import experiment
from tests.settling import wait_until_idle

A, B = Session(experiment(n=20), 0.2), Session(experiment(n=30))


@pytest.fixture
def bench():
    bench = Workbench()
    bench.open(A, Document(Path("a.json"), A))
    yield bench
    bench.close()


@pytest.fixture
def unsaved():
    return UnsavedWork(SettingsStore())


def kept(unsaved, *snapshots):
    for snapshot in snapshots:
        unsaved.note(snapshot)
    unsaved.write()
    return {each.session.experiment for each in unsaved.newest_first()}


def test_a_document_has_one_copy_for_as_long_as_it_is_unsaved(bench, unsaved):
    assert not kept(unsaved, *bench.displaced, bench.snapshot)
    for seed in (1, 2):
        bench.change(A.experiment.but(seed=seed))
        assert kept(unsaved, bench.snapshot) == {bench.wanted}
    bench.agree_with_file(Path("a.json"), bench.session)
    assert not kept(unsaved, bench.snapshot)


def test_a_drawing_is_kept_when_other_data_is_chosen(bench, unsaved):
    bench.change(drawn := experiment(data="drawn-line", drawing=((1, 0), (0, 1))))
    bench.change(B.experiment)
    assert kept(unsaved, *bench.displaced, bench.snapshot) == {drawn, B.experiment}


def test_an_earlier_opening_of_a_file_knows_that_it_was_saved_over(bench):
    bench.open(B, Document(Path("a.json"), B))
    bench.undo()
    assert bench.session == A and bench.snapshot.is_unsaved


def test_a_file_that_is_saved_over_while_it_is_being_opened_shows_as_changed(bench):
    read = Document(Path("a.json"), A)
    bench.agree_with_file(Path("a.json"), B)
    bench.open(A, read)
    assert bench.snapshot.is_unsaved


def test_a_file_whose_run_fails_does_not_take_the_experiment_before_it(bench, monkeypatch):
    def fail(wanted, progress):
        raise Refusal("No such data.")

    wait_until_idle(bench)
    monkeypatch.setattr(runner, "run_in_steps", fail)
    bench.open(B, Document(Path("b.json"), B))
    wait_until_idle(bench)
    assert (bench.session, bench.document.path) == (A, Path("a.json"))


def test_what_cannot_be_written_yet_is_written_later(unsaved):
    (folder := SettingsStore().folder).touch()
    assert not kept(unsaved, Snapshot(B, Document()))
    folder.unlink()
    assert kept(unsaved) == {B.experiment}


def test_arrays_are_copied_only_for_pins_and_then_once(unsaved):
    own, folder = make_experiment(np.arange(20) / 7, np.arange(20) % 2), SettingsStore().folder
    assert not kept(unsaved, Snapshot(Session(own), Document()))
    kept(unsaved, *(Snapshot(Session(own, pins=(own.but(seed=seed),)), Document()) for seed in (1, 2)))
    for remaining in (1, 0):
        assert len(list(folder.glob("*.npz"))) == 1
        next(unsaved.newest_first()).path.unlink()
        unsaved.remove_unused_arrays()
        assert len(list(folder.glob("*.npz"))) == remaining
