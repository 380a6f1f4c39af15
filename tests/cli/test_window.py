import gc
import shutil

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication, QMenu

from tcmviz.api import load
from tcmviz.cli.main import main
from tcmviz.experiment import Experiment
from tcmviz.formats.lessons.reading import built_in_lessons
from tcmviz.formats.saved.files import load_session, save_session
from tcmviz.formats.session import Session
from tcmviz.gui import app, theme
from tcmviz.gui.files.autosave import Autosave
from tcmviz.gui.files.controller import FileController
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.workbench.settings import AUTOSAVED, SettingsStore
from tests.experiments import experiment
from tests.gui.unsaved import answer, kept_runs, runs
from tests.gui.user import choose, click, open_path, press
from tests.saved.grove import FIXTURES, grove_in, saved_grove_in
from tests.settling import settle


@pytest.fixture
def launch(qapp, monkeypatch):
    """Runs `tcmviz WORDS` as far as the event loop, and gives the window, or the status if there is none."""
    windows = []
    monkeypatch.setattr(app, "run_window", windows.append)
    gc.disable()

    def launch(*words):
        if status := main([*map(str, words)]):
            return status
        window = windows[-1]
        window.source_at_first = window.bench.wanted.source
        window.show()
        window.activateWindow()
        settle(window.bridge)
        return window

    yield launch
    for window in windows:
        window.close()
        window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    theme.apply()
    gc.collect(1)
    gc.enable()


def autosave(window):
    Autosave.of(window).timer.timeout.emit()
    settle(window.bridge)


def kill(window):
    """All that a kill leaves is what is on disk, and no lock that is held."""
    window.closing.disconnect()
    window.findChild(Autosave)._lock.unlock()
    window.close()


def test_the_first_launch_plays_and_the_next_restores(launch):
    first = launch()
    assert first.bench.wanted == Experiment() and first.bench.playback.playing and not first.bench.notice
    press(first, "R")
    press(first, "Right")
    first.resize(first.width(), 600)
    left = first.bench.session
    first.close()
    second = launch()
    assert (second.bench.session, second.height()) == (left, 600)
    assert not second.bench.notice and not second.bench.history.can_undo


def test_after_a_kill_the_last_experiment_is_offered(launch):
    first = launch("--n", 50, "--seed", 4)
    autosave(first)
    wanted = first.bench.wanted
    kill(first)
    second = launch()
    autosave(second)
    kill(second)
    third = launch()
    assert third.bench.wanted == Experiment() and "not closed properly" in third.bench.notice.text
    click(third, third.notice_bar.remedy)
    assert third.bench.wanted == wanted and third.bench.document.path is None


def test_a_second_window_is_no_sign_of_a_kill(launch):
    autosave(launch("--n", 50))
    second = launch()
    assert second.bench.wanted.length == 50 and not second.bench.notice


def test_a_last_experiment_that_cannot_be_restored_is_explained(launch, tmp_path):
    saved, table = saved_grove_in(tmp_path)
    launch(saved).close()
    assert launch().bench.wanted == load(saved)
    table.unlink()
    window = launch()
    assert "grove.csv cannot be found" in window.bench.notice.text and window.bench.notice.remedy
    assert window.bench.wanted == Experiment() and window.bench.playback.playing


def test_damaged_settings_and_a_damaged_autosave_do_not_stop_the_launch(launch):
    store = SettingsStore()
    store.folder.mkdir()
    for path in (store.path, store.folder / AUTOSAVED):
        path.write_text('{"geometry": "é", ')
    window = launch()
    assert "cannot be restored" in window.bench.notice.text and window.bench.playback.playing
    click(window, window.notice_bar.dismiss)
    assert "settings were damaged" in window.bench.notice.text


def test_an_unwritable_folder_does_not_stop_the_launch(launch, tmp_path, monkeypatch):
    monkeypatch.setenv("TCMVIZ_CONFIG_DIR", str(grove_in(tmp_path) / "config"))
    window = launch("--n", 50)
    autosave(window)
    assert "cannot be written" in window.bench.notice.text and not window.bench.notice.details


def test_a_table_is_read_after_the_window_opens_and_takes_the_options(launch, tmp_path):
    window = launch(grove_in(tmp_path), "--label", "kind", "--k", 3, "--lag", 1, "--delta", "10%")
    assert window.source_at_first == Experiment().source
    click(window, FileController.of(window).preview.open_button)
    shown = window.bench.view.experiment
    assert (shown.length, shown.predictor.schedule.at(30), str(shown.teacher)) == (30, 3, "lag 1")
    assert window.bench.delta == 0.1


def test_options_that_turn_out_not_to_fit_the_table_are_no_dead_end(launch, tmp_path):
    preview = FileController.of(launch(grove_in(tmp_path), "--label", "kind", "--n", 31)).preview
    assert "cannot be 31" in preview.status.text() and preview.experiment.length == 30


def test_a_saved_experiment_takes_its_moved_table_from_data(launch, tmp_path):
    saved, table = saved_grove_in(tmp_path)
    window = launch(saved, "--data", table.rename(tmp_path / "moved.csv"), "--seed", 8)
    assert (window.bench.wanted.source.facts.title, window.bench.wanted.seed) == ("moved.csv", 8)
    assert (window.bench.delta, window.bench.document.path) == (0.2, saved)


@pytest.mark.parametrize(
    "words",
    [
        "--n 0",
        "absent.csv",
        "absent.json",
        "version-1-p-values.json",
        "grove.csv --lag -1",
        "grove.csv --n 0",
        "grove.csv --separator ab",
        "grove.csv --noise 0.1",
        "grove.csv --predictor bayes",
        "version-1-table.json --n 31",
        "version-1-table.json --decimal x",
        "version-1-synthetic.json --label kind",
        "version-1-lesson.toml --lag 5",
        "version-1-lesson.toml --delta 0.1",
    ],
)
def test_bad_options_are_refused_before_any_window(launch, words, monkeypatch, capsys):
    monkeypatch.chdir(FIXTURES)
    monkeypatch.setattr(app, "create_window", pytest.fail)
    assert launch(*words.split()) == 2
    assert capsys.readouterr().err.count("\n") == 1


DRAWING = ("--data", "drawn-line", "--drawing", "1,0.5,0;0,0.5,1", "--n", 60)


def unsaved_menu(window):
    menu = next(menu for menu in window.findChildren(QMenu) if menu.title() == "Unsaved work")
    menu.aboutToShow.emit()
    return menu.actions()


def test_work_outlives_a_launch_on_another_file_and_options_show_as_changes(launch, tmp_path):
    first = launch(*DRAWING)
    press(first, "P")
    drawn = runs(first.bench.session)
    first.close()
    save_session(Session(experiment(n=30)), path := tmp_path / "a.json")
    second = launch(path, "--seed", 2)
    assert second.isWindowModified() and "was kept, under File" in second.bench.notice.text
    changed = runs(second.bench.session)
    press(second, "Ctrl+Q")
    answer(second, "Don’t save")
    assert not second.isVisible() and load_session(path).experiment.seed == 0

    third = launch(path)
    assert not third.isWindowModified() and kept_runs() == [changed, drawn]
    assert "changes to a.json" in unsaved_menu(third)[0].text()
    unsaved_menu(third)[1].trigger()
    settle(third.bridge)
    assert (runs(third.bench.session), third.windowTitle()) == (drawn, "tcmviz")


def test_two_windows_new_and_a_lesson_each_leave_their_work(launch):
    one, other = launch(*DRAWING), launch("--n", 40, "--lag", 7)
    left = [runs(one.bench.session), runs(other.bench.session)]
    choose(one, "New")
    assert one.notice_bar.remedy.text() == "Go back to it"
    open_path(other, built_in_lessons()[0])
    settle(other.bridge)
    click(other, LessonController.of(other).card.close_button)
    choose(other, "Reshuffle")
    assert "was kept" in other.bench.notice.text
    left.append(runs(other.bench.session))
    other.close()
    one.close()
    assert set(kept_runs()) == set(left)


@pytest.mark.parametrize("words", [(), ("--n", 20)])
def test_what_the_first_release_remembered_is_picked_up(launch, words):
    old = FIXTURES / "version-1-settings"
    shutil.copytree(old, SettingsStore().folder)
    last, recovered = (load_session(old / f"{name}-experiment.json") for name in ("last", "recovered"))
    window = launch(*words)
    assert theme.current().dark and len(window.store.settings.recent_files) == 1
    assert words or window.bench.session == last
    choose(window, "New")
    window.close()
    assert set(kept_runs()) >= {runs(last), runs(recovered)}
