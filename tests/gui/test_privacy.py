"""Nothing that is saved or drawn for others holds the values of a column that the experiment leaves out."""

import csv
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from PIL import Image
from PySide6.QtWidgets import QApplication

import tcmviz
from tcmviz.analysis.listing import TrialQuery
from tcmviz.cli.main import main
from tcmviz.formats.lessons.writing import LessonDraft, Wording
from tcmviz.formats.saved.files import load_session, save_session
from tcmviz.formats.session import Display, PlotView, Session
from tcmviz.gui.export.page import ExportPage
from tcmviz.gui.export.writing import save_picture
from tcmviz.gui.files.controller import FileController
from tcmviz.gui.tabs.layout import tab_named
from tcmviz.support.progress import Progress
from tcmviz.workbench.bench import Notice
from tcmviz.workbench.lesson_player import slide_on_show
from tcmviz.workbench.settings import SettingsStore
from tests.gui.test_export import finish, name_the_file, plan_animation
from tests.gui.user import choose, press
from tests.settling import settle

pytestmark = pytest.mark.filterwarnings("ignore:Left out")
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")

ROWS, FEATURES = 60, ["a", "b", "c"]
PRYING = Display(
    trials=TrialQuery(group=("diagnosis", "secret0-flu"), sort=7),
    scatter_axes=("salary", "diagnosis"),
    plots={"examples": PlotView(x=(70123.0, 79876.0))},
    row_values=True,
)
"""Every choice here is about a left-out column."""
LABEL_PLACES = r'(?s)fill-opacity="0.8"[^>]*>\s*<rect [^>]*/>|(?<="preserve") x="\S+ y="\S+'
LABEL_PLACES += r"|<clipPath.*?</clipPath>|clip-path=\S+"
"""In an SVG, where the words stand. A label keeps to the side of its mark that it had on screen."""


def patients(secrets=0):
    """Tables with different `secrets` differ only in the columns that are left out."""
    used, hidden = np.random.default_rng(9), np.random.default_rng(secrets)
    objects = used.normal(size=(ROWS, 3)).round(2)
    return pd.DataFrame(
        {
            "name": [f"secret{secrets}-{row}" for row in hidden.permutation(ROWS)],
            "diagnosis": hidden.choice([f"secret{secrets}-flu", f"secret{secrets}-gout"], ROWS),
            "salary": hidden.integers(70_000, 80_000, ROWS) + 0.5,
            **dict(zip(FEATURES, objects.T, strict=True)),
            "y": np.where(objects[:, 0] + used.normal(size=ROWS) > 0, "yes", "no"),
        }
    )


def on_frame(secrets=0):
    return tcmviz.make_experiment(patients(secrets), label="y", features=FEATURES)


def on_file(secrets=0):
    patients(secrets).to_csv("patients.csv", index=False)
    return tcmviz.make_experiment("patients.csv", label="y", features=FEATURES)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def columns_in(path):
    return [column.name for column in tcmviz.load(path).source.dataset.columns]


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_saved_arrays_are_the_same_whatever_is_left_out_and_give_the_same_run(tmp_path):
    for secrets in (0, 1):
        (folder := tmp_path / str(secrets)).mkdir()
        run = on_frame(secrets)
        save_session(Session(run, display=PRYING, pins=(run.but(seed=1),)), folder / "a.json")
    saved = contents(tmp_path / "0")
    assert saved == contents(tmp_path / "1") and len(saved) == 2
    assert not any(secret in data for data in saved.values() for secret in (b"secret", b"70123"))
    assert columns_in("0/a.json") == FEATURES
    assert np.array_equal(tcmviz.run("0/a.json").p_values, tcmviz.run(on_frame()).p_values)


@pytest.mark.parametrize("group", ["diagnosis", "DIAGNOSIS", "2"])
def test_a_column_that_was_chosen_to_group_by_is_used(group):
    trace = tcmviz.run(on_frame())
    tcmviz.save(trace, "a.json", group=group)
    assert columns_in("a.json") == ["diagnosis", *FEATURES]
    assert tcmviz.summary(tcmviz.run("a.json"), group=group) == tcmviz.summary(trace, group=group)


def test_a_saved_list_is_still_sorted_by_the_same_feature(tmp_path):
    save_session(Session(on_frame(), display=Display(trials=TrialQuery(sort=11))), tmp_path / "a.json")
    assert load_session(tmp_path / "a.json").display.trials.sort == 8


def test_a_second_save_removes_the_arrays_that_no_other_experiment_names(tmp_path):
    tcmviz.save(on_frame(), "é.json", group="name")
    (first,) = tmp_path.glob("*.npz")
    Path("copy.json.bak").write_text(Path("é.json").read_text("utf-8"), "utf-16")
    tcmviz.save(on_frame(), "é.json", group="diagnosis")
    (second,) = {*tmp_path.glob("*.npz")} - {first}
    assert main(["run", "é.json", "--group", "a", "--save", "é.json"]) == 0
    assert first.exists() and not second.exists() and columns_in("é.json") == FEATURES
    tcmviz.save(tcmviz.make_experiment("wave"), "é.json")
    assert [*tmp_path.glob("*.npz")] == [first]


def test_a_released_file_opens_with_all_its_columns(shared, tmp_path):
    for released in (shared / "released" / "0.2.0").glob("arrays*"):
        shutil.copyfile(released, tmp_path / released.name)
    (old,) = tmp_path.glob("arrays-*.npz")
    before = tcmviz.run("arrays.json")
    with np.load(old) as arrays:
        assert len(before.stream.columns) == len(arrays["cells"] if "cells" in arrays else arrays["X"].T)
    tcmviz.save(before, "arrays.json")
    assert len([*tmp_path.glob("arrays-*.npz")]) == 1
    assert np.array_equal(tcmviz.run("arrays.json").p_values, before.p_values)


@posix_only
def test_what_the_window_keeps_unasked_is_narrow_private_and_removed_once_saved(open_window, tmp_path):
    window = open_window(Session(on_frame(), trial=ROWS, display=PRYING))
    press(window, "P")
    window.close()
    folder = window.store.folder
    assert len([*folder.glob("*.npz")]) == 1 and b"secret" not in b"".join(contents(folder).values())
    assert {path.stat().st_mode & 0o077 for path in (folder, *folder.iterdir())} == {0}
    next(folder.glob("unsaved-*")).unlink()
    window = open_window(Session(on_frame(1)))
    press(window, "P")
    FileController.of(window).saver.save_to(tmp_path / "a.json")
    window.close()
    assert [*contents(folder)] == ["settings.json"]


@posix_only
@pytest.mark.parametrize("is_shared", [False, True])
def test_what_an_earlier_release_left_is_closed_to_others(is_shared):
    (folder := SettingsStore().folder).mkdir()
    own = ["settings.json", "last-experiment.json", "last-experiment-0123456789ab.npz", "unsaved-1.json"]
    for name in [*own, "notes.txt"] if is_shared else own:
        (folder / name).touch()
        (folder / name).chmod(0o644)
    folder.chmod(0o755)
    SettingsStore()
    still_open = {path.name for path in (folder, *folder.iterdir()) if path.stat().st_mode & 0o077}
    assert still_open == ({folder.name, "notes.txt"} if is_shared else set())


def test_every_page_is_exported_the_same_whatever_is_left_out(open_window):
    pages = [(tab, page.key) for tab in ("live", "calibration") for page in tab_named(tab).pages]
    exported, on_screen = [{}, {}], [{}, {}]
    for secrets in (0, 1):
        window = open_window(Session(on_frame(secrets), trial=ROWS, display=PRYING))
        for place in pages:
            if place == ("calibration", "many-runs"):  # It takes long, and shows no rows.
                continue
            window.bench.go_to(*place)
            settle(window.bridge)
            save_picture(ExportPage(window.bridge, window.panel_area), Path("page.svg"))
            exported[secrets][place] = re.sub(LABEL_PLACES, "", Path("page.svg").read_text("utf-8"))
            on_screen[secrets][place] = window.panel_area.grab().toImage()
        assert window.bench.display == PRYING
    assert [place for place in exported[0] if exported[0][place] != exported[1][place]] == []
    differing = {page for tab, page in exported[0] if on_screen[0][tab, page] != on_screen[1][tab, page]}
    assert differing >= {"why", "groups", "trials"}, "The window itself still shows the other columns."


def test_the_windows_other_exports_are_the_same_whatever_is_left_out(open_window):
    made = []
    for secrets in (0, 1):
        window = open_window(Session(on_frame(secrets), trial=ROWS, tab="calibration", page="groups"))
        press(window, "Ctrl+C")
        assert "diagnosis" in window.bench.notice.text
        settle(window.bridge)
        choose(window, "Save the page’s curves as CSV…")
        name_the_file(window, f"curves{secrets}")
        choose(window, "Save the listed rows as CSV…")
        name_the_file(window, f"rows{secrets}")
        finish(window)
        window.bench.notice = None
        settle(window.bridge)
        window.activateWindow()
        QApplication.processEvents()
        plan_animation(window, "59", "60").save.click()
        name_the_file(window, f"film{secrets}")
        finish(window)
        files = [f"curves{secrets}.csv", f"rows{secrets}.csv", f"film{secrets}.gif"]
        made.append([QApplication.clipboard().image(), *(Path(name).read_bytes() for name in files)])
    assert [one == other for one, other in zip(*made, strict=True)] == [True] * 4
    with Path("rows0.csv").open(encoding="utf-8-sig") as file, Image.open("film0.gif") as film:
        assert next(csv.reader(file))[7:] == FEATURES and film.n_frames == 2


def test_a_list_chosen_by_a_left_out_column_is_exported_only_once_that_is_the_group(open_window):
    window = open_window(Session(on_frame(), trial=ROWS, display=PRYING))
    choose(window, "Save the listed rows as CSV…")
    assert "which the experiment leaves out" in window.bench.notice.text
    window.bench.display = replace(PRYING, group="diagnosis")
    choose(window, "Save the listed rows as CSV…")
    name_the_file(window, "rows")
    finish(window)
    rows = pd.read_csv("rows.csv")
    assert set(rows["diagnosis"]) == {"secret0-flu"} and "name" not in rows and "salary" not in rows


def test_a_table_gives_the_same_lesson_handout_and_figures_whatever_is_left_out(open_window):
    made = []
    for secrets in (0, 1):
        window = open_window(Session(on_file(secrets), trial=ROWS, page="why", display=PRYING))
        window.bench.enlarged = ("why-object",)
        Path("a.toml").unlink(missing_ok=True)
        draft = LessonDraft(Path("a.toml"), Progress())
        draft.add(slide_on_show(window.bench), Wording("Look."))
        draft.save()
        FileController.of(window).saver.save_to(Path("a.json"))
        for text in (Path(name).read_text("utf-8") for name in ("a.toml", "a.json")):
            assert "secret" not in text and "70123" not in text
        Path("a.toml").write_text(Path("a.toml").read_text("utf-8") + 'slider = "none"\n', "utf-8")
        assert main(["handout", "a.toml", "-o", "a.html"]) == 0
        assert main(["figure", "a.json", "--view", "errors-by-group", "-o", "a.csv"]) == 0
        image = tcmviz.run("a.json").figure("live/why").tobytes()
        made.append([Path("a.html").read_bytes(), Path("a.csv").read_bytes(), image])
    assert [one == other for one, other in zip(*made, strict=True)] == [True] * 3
    assert main(["figure", "a.json", "--view", "errors-by-group", "--group", "diagnosis", "-o", "a.csv"]) == 0
    assert "secret1-gout" in Path("a.csv").read_text("utf-8")
    trace = tcmviz.run("a.json")
    assert trace.figure("errors-by-group", group="diagnosis") != trace.figure("errors-by-group")


def test_the_details_of_a_fault_say_where_it_was_raised_but_quote_no_cell():
    cell = patients()["name"][0]
    with pytest.raises(KeyError) as raised:
        try:
            float(cell)
        except ValueError as error:
            raise KeyError(cell) from error
    details = Notice.of(raised.value).details
    assert (
        all(words in details for words in ("ValueError", "KeyError", "float(cell)")) and cell not in details
    )
