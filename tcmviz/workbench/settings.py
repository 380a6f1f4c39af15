"""What the program remembers from one launch to the next."""

import json
import os
import re
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from threading import RLock
from typing import Any, Literal

import msgspec
from msgspec.structs import asdict, fields, replace

from tcmviz.errors import Refusal
from tcmviz.support.atomic import FileInUse, patiently, replacing

MOST_RECENT_FILES = 10
AUTOSAVED = "last-experiment.json"
_MOST_BYTES = 1_000_000


class Settings(msgspec.Struct, frozen=True):
    version: Literal[1] = 1
    recent_files: tuple[str, ...] = ()
    """Newest first."""
    geometry: str = ""
    """The window's place and size, as Qt encodes them, in base 64."""
    dark: bool = False
    presenting_type: int = 0
    """Steps larger or smaller than the usual type of a presentation."""
    last_session: str = AUTOSAVED
    """The saved experiment, in the settings folder, that was last on screen."""
    closed_cleanly: bool = True


def settings_folder() -> Path:
    if chosen := os.environ.get("TCMVIZ_CONFIG_DIR"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_config_path

    return user_config_path("tcmviz", appauthor=False)


class SettingsStore:
    """Never raises, and writes nothing until `update`. Safe to use from any thread."""

    def __init__(self) -> None:
        self.folder = settings_folder()
        self.path = self.folder / "settings.json"
        self.problem = ""
        """A sentence for the user, once an update has met a damaged file or an unwritable folder."""
        self._unwritten: dict[str, Any] = {}
        self._lock = RLock()
        self.settings = Settings()
        self.settings, _ = self._read()

    @property
    def last_session_path(self) -> Path:
        return self.folder / Path(self.settings.last_session).name

    @property
    def latest_folder(self) -> Path:
        """Of the user's recent files."""
        folders = (Path(name).parent for name in self.settings.recent_files)
        return next((folder for folder in folders if folder != self.folder), Path())

    def update(self, **changes: Any) -> None:
        """Only these fields change, so what another window has written to the others is kept.

        What cannot be written now goes with the next update.
        """
        with self._lock:
            self._unwritten |= changes
            on_disk, is_sound = self._read()
            self.settings = replace(on_disk, **self._unwritten)
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
                with replacing(self.path) as file:
                    file.write(f"{json.dumps(asdict(self.settings), indent=2)}\n".encode())
                    if not is_sound:
                        self._set_aside()
                self._unwritten = {}
            except FileInUse:
                pass
            except (OSError, Refusal):
                self.problem = (
                    f"Settings cannot be written in {self.folder}, so nothing will be remembered: "
                    "set TCMVIZ_CONFIG_DIR to a folder that can be written to."
                )

    def add_recent(self, path: Path) -> None:
        with self._lock:
            earlier = self._unwritten.get("recent_files", self._read()[0].recent_files)
            names = dict.fromkeys([str(path.absolute()), *earlier])
            self.update(recent_files=tuple(names)[:MOST_RECENT_FILES])

    def _read(self) -> tuple[Settings, bool]:
        """The settings on disk, and whether the file may be overwritten without losing anything."""
        try:
            with patiently(
                partial(self.path.open, encoding="utf-8-sig", errors="replace"), self.path
            ) as file:
                text = file.read(_MOST_BYTES)
        except (FileNotFoundError, NotADirectoryError):
            return Settings(), True
        except (OSError, FileInUse):
            return self.settings, False
        try:
            return msgspec.convert(json.loads(text), Settings), True
        except (ValueError, RecursionError, msgspec.ValidationError):
            return _salvaged(text), False

    def _set_aside(self) -> None:
        names = (self.folder / f"settings-damaged-{number}.json" for number in count(1))
        kept = next(name for name in names if not name.exists())
        patiently(lambda: self.path.replace(kept), self.path)
        self.problem = (
            "The settings were damaged, or written by a newer tcmviz. "
            f"What could be read is kept, and the old file is now {kept}."
        )


def _salvaged(text: str) -> Settings:
    """Each field that can still be read on its own, even in a file that was cut short."""
    kept = {}
    for field in fields(Settings):
        if found := re.search(rf'"{field.name}"\s*:\s*', text):
            with suppress(ValueError, RecursionError, msgspec.ValidationError):
                value, _ = json.JSONDecoder().raw_decode(text, found.end())
                kept[field.name] = msgspec.convert(value, field.type)
    return Settings(**kept)
