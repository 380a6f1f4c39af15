"""The settings folder: what the program remembers from one launch to the next.

`SettingsStore` holds the preferences. `UnsavedWork` holds copies of experiments, which the user did not ask
for and which may contain their data, so only the owner can read anything in the folder.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path
from threading import RLock
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from tcmviz.data.sources import Arrays
from tcmviz.errors import Refusal
from tcmviz.formats.saved.files import load_session, save_session
from tcmviz.formats.saved.sidecars import remove_unused_sidecars
from tcmviz.formats.session import Session
from tcmviz.support.atomic import FileInUse, patiently, replacing
from tcmviz.workbench.document import Snapshot, new_key, runs_of

MOST_RECENT_FILES = 10
WHERE_KEPT = "File ▸ Unsaved work"
AUTOSAVED = "last-experiment.json"
UNSAVED_PATTERNS = ("unsaved-*.json", "recovered-experiment.json")
"""The files of unsaved work. The second is where release 0.1.0 kept an interrupted experiment."""
_ARRAYS_PATTERN = "last-experiment-*.npz"
_OWN_PATTERNS = ("settings*.json", "window.lock", ".tcmviz-*", AUTOSAVED, _ARRAYS_PATTERN, *UNSAVED_PATTERNS)
_MOST_BYTES = 1_000_000
_LONGEST_ORIGIN = 40


class Settings(msgspec.Struct, frozen=True):
    version: Literal[1] = 1
    recent_files: tuple[str, ...] = ()
    """The files that were opened or saved, newest first."""
    geometry: str = ""
    """The window's place and size, as Qt encodes them, in base 64."""
    dark: bool = False
    presenting_type: int = 0
    """By how many steps the type of a presentation is larger than usual. A negative number is smaller."""
    closed_cleanly: bool = True
    welcomed: bool = False
    """Whether the user has dismissed the line that says what tcmviz is, or followed one of its links."""


class SettingsStore:
    """Reads and writes settings.json. It never raises, and any thread may use it."""

    def __init__(self) -> None:
        from platformdirs import user_config_path

        chosen = os.environ.get("TCMVIZ_CONFIG_DIR")
        self.folder = Path(chosen).expanduser().absolute() if chosen else user_config_path("tcmviz", False)
        self.path, self.last_session_path = self.folder / "settings.json", self.folder / AUTOSAVED
        self.problem = ""
        """A sentence for the user, once a write has met a damaged file or an unwritable folder."""
        self._unwritten: dict[str, Any] = {}
        self._lock = RLock()
        self.settings = Settings()
        self.settings, _ = self._read()
        _hide_from_others(self.folder, may_be_shared=bool(chosen))

    @property
    def latest_folder(self) -> Path:
        """The folder of the user's most recent file, where a file dialog should start."""
        folders = (Path(name).parent for name in self.settings.recent_files)
        return next((folder for folder in folders if folder != self.folder), Path())

    def make_folder(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def update(self, **changes: Any) -> None:
        """Change these fields on disk, and keep whatever another window has written to the others.

        A change that cannot be written now is written with the next update.
        """
        with self._lock:
            self._unwritten |= changes
            on_disk, is_sound = self._read()
            self.settings = replace(on_disk, **self._unwritten)
            try:
                self.make_folder()
                with replacing(self.path, private=True) as file:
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
        """Return the settings on disk, and whether the file can be overwritten without losing anything."""
        try:
            with patiently(partial(self.path.open, "rb"), self.path) as file:
                return msgspec.convert(json.loads(file.read(_MOST_BYTES)), Settings), True
        except (FileNotFoundError, NotADirectoryError):
            return Settings(), True
        except (OSError, ValueError, RecursionError, msgspec.ValidationError):
            return self.settings, False

    def _set_aside(self) -> None:
        names = (self.folder / f"settings-damaged-{number}.json" for number in count(1))
        kept = next(name for name in names if not name.exists())
        patiently(lambda: self.path.replace(kept), self.path)
        self.problem = (
            "The settings were damaged, or written by a newer tcmviz, so they start afresh. "
            f"The old file is now {kept}."
        )


def _hide_from_others(folder: Path, *, may_be_shared: bool) -> None:
    """Take away other users' access to the folder and to tcmviz's files, which earlier releases left open.

    A folder that the user chose keeps its permissions if it also holds files that are not tcmviz's.
    """
    with suppress(OSError):
        own = {path for pattern in _OWN_PATTERNS for path in folder.glob(pattern)}
        is_shared = may_be_shared and not own.issuperset(folder.iterdir())
        for path in own if is_shared else (folder, *own):
            with suppress(OSError):
                if (mode := path.stat().st_mode) & 0o077:
                    path.chmod(mode & 0o700)


class KeptWork(NamedTuple):
    """An entry of File ▸ Unsaved work."""

    path: Path
    session: Session
    time: datetime

    @property
    def origin(self) -> str:
        """The name of the file of which this is a changed copy, or "" if it never had a file."""
        return "".join(self.path.name.split("-", 2)[2:])


class UnsavedWork:
    """Keeps unsaved documents, and the last experiment, as ordinary experiment files in the settings folder.

    Each document has a file of its own, which neither another document nor another window can replace, and
    which never expires. The `note` methods only queue a file, and belong to the window's thread. `write`
    empties the queue, and may run on another.
    """

    def __init__(self, store: SettingsStore) -> None:
        self._store = store
        self._noted: dict[str, object] = {}
        self.pending: dict[str, tuple[str, Session | None]] = {}
        """For each document's key, the name of its file and what to write there. None removes the file."""

    def note(self, snapshot: Snapshot) -> None:
        """Queue a copy of a document that has unsaved changes, or the removal of one that no longer has."""
        session, document = snapshot
        # A program's arrays are not worth copying for the sake of a few settings.
        is_slight = isinstance(session.experiment.source, Arrays) and not (session.pins or document.path)
        contents = (runs_of(session), session.delta) if snapshot.is_unsaved and not is_slight else None
        if contents != self._noted.get(document.key):
            self._noted[document.key] = contents
            origin = f"-{document.path.stem[:_LONGEST_ORIGIN]}" if document.path else ""
            self.pending[document.key] = f"unsaved-{document.key}{origin}.json", session if contents else None

    def note_last(self, session: Session) -> None:
        """Queue the session that the next launch resumes."""
        self.pending[AUTOSAVED] = AUTOSAVED, session

    def write(self) -> None:
        """Write what is queued. Whatever fails stays in the queue."""
        folder = self._store.folder
        for key in list(self.pending):
            name, session = self.pending.pop(key)
            if session and not self._save(session, name):
                self.pending.setdefault(key, (name, session))
                continue
            for earlier in folder.glob(f"unsaved-{key}*"):
                if session is None or earlier.name != name:
                    with suppress(OSError):
                        earlier.unlink()

    def remove_unused_arrays(self) -> None:
        """Remove the arrays of work that has since been saved, or whose file the user has deleted."""
        folder = self._store.folder
        with suppress(OSError):
            remove_unused_sidecars(folder, [path.name for path in folder.glob(_ARRAYS_PATTERN)])

    def _save(self, session: Session, name: str) -> bool:
        """Write one file, and say whether that worked. All the files share one copy of any arrays."""
        store = self._store
        try:
            with suppress(OSError):
                store.make_folder()
            save_session(session, store.folder / name, arrays_beside=store.last_session_path, private=True)
        except FileInUse:
            return False
        except Refusal as refusal:
            store.problem = store.problem or f"The experiment is not being autosaved. {refusal}"
            return False
        return True

    def take_in_last(self, *, leave_original: bool = False) -> None:
        """List the last experiment's file as unsaved work, just as it is, even if it cannot be read."""
        last = self._store.last_session_path
        with suppress(OSError):
            (shutil.copy2 if leave_original else shutil.move)(
                last, last.with_name(f"unsaved-{new_key()}.json")
            )

    def newest_first(self) -> Iterator[KeptWork]:
        """Yield the unsaved work that can be read, leaving out repeats."""
        times, seen = {}, []
        for path in (path for pattern in UNSAVED_PATTERNS for path in self._store.folder.glob(pattern)):
            with suppress(OSError):
                times[path] = path.stat().st_mtime
        for path in sorted(times, key=times.__getitem__, reverse=True):
            with suppress(Refusal):
                session = load_session(path)
                if (contents := (runs_of(session), session.delta)) not in seen:
                    seen.append(contents)
                    yield KeptWork(path, session, datetime.fromtimestamp(times[path]))
