import errno
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tcmviz.workbench.settings import MOST_RECENT_FILES, Settings, SettingsStore


def test_reading_writes_nothing():
    store = SettingsStore()
    assert store.settings == Settings() and not store.folder.exists()


def test_two_windows_keep_each_others_changes():
    one, other = SettingsStore(), SettingsStore()
    one.update(dark=True)
    one.add_recent(Path("a"))
    other.add_recent(Path("b"))
    settings = SettingsStore().settings
    assert settings.dark and [Path(name).name for name in settings.recent_files] == ["b", "a"]


def test_windows_writing_at_once_never_damage_the_file():
    def write(name):
        store = SettingsStore()
        for number in range(15):
            store.add_recent(Path(f"{name}{number}"))
        return store.problem

    with ThreadPoolExecutor(3) as pool:
        assert not any("damaged" in problem for problem in pool.map(write, "abc"))
    assert len(SettingsStore().settings.recent_files) == MOST_RECENT_FILES


@pytest.mark.parametrize(
    "content",
    [
        b'{"dark": true, "recent_files": ["a"], "geometry": "AA',
        b'{"dark": true, "recent_files": ["a"], "geometry": 7}',
        b'{"version": 2, "dark": true, "recent_files": ["a"]}',
        b'\xff\0{"dark": true, "recent_files": ["a"]}',
    ],
)
def test_damaged_settings_are_set_aside_and_named(content):
    path = SettingsStore().path
    path.parent.mkdir()
    path.write_bytes(content)
    store = SettingsStore()
    store.update(closed_cleanly=False)
    assert SettingsStore().settings == Settings(closed_cleanly=False)
    (aside,) = path.parent.glob("*damaged*")
    assert aside.read_bytes() == content and aside.name in store.problem


@pytest.mark.parametrize("barred", [["replace"], ["replace", "open"]])
def test_a_program_that_holds_the_settings_open_only_delays_them(monkeypatch, barred):
    def in_use(*_, **__):
        raise PermissionError(errno.EACCES, "Access is denied")

    store = SettingsStore()
    store.add_recent(Path("a"))
    with monkeypatch.context() as patch:
        patch.setattr("time.sleep", lambda _: None)
        for name in barred:
            patch.setattr(Path, name, in_use)
        store.update(dark=True)
    store.update(geometry="AA")
    assert SettingsStore().settings == Settings(1, (str(Path("a").absolute()),), "AA", True)
    assert not store.problem and list(store.folder.iterdir()) == [store.path]


def test_an_unwritable_folder_leaves_the_settings_in_memory(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("TCMVIZ_CONFIG_DIR", str(tmp_path / "file" / "config"))
    store = SettingsStore()
    store.update(dark=True)
    store.add_recent(tmp_path)
    assert store.settings == Settings(recent_files=(str(tmp_path),), dark=True)
    assert "cannot be written" in store.problem
