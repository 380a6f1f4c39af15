"""Unsaved work, kept in the settings folder as ordinary experiment files. None is removed for its age."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from tcmviz.data.sources import Arrays
from tcmviz.errors import Refusal
from tcmviz.formats.saved.files import load_session, save_session
from tcmviz.formats.session import Session
from tcmviz.support.atomic import FileInUse
from tcmviz.workbench.document import Snapshot, new_key, runs_of
from tcmviz.workbench.settings import AUTOSAVED, SettingsStore

PATTERNS = ("unsaved-*.json", "recovered-experiment.json")
"""The second is where version 0.1.0 kept what was interrupted."""
_LONGEST_ORIGIN = 40


class KeptWork(NamedTuple):
    path: Path
    session: Session
    time: datetime

    @property
    def origin(self) -> str:
        """The name of the file that it is a changed copy of, if any."""
        return "".join(self.path.name.split("-", 2)[2:])


class UnsavedWork:
    """Each document has a copy of its own, so neither another document nor another window can replace it.

    `note` is for the window's thread. `write` may run on another.
    """

    def __init__(self, store: SettingsStore) -> None:
        self._store = store
        self._noted: dict[str, object] = {}
        self.pending: dict[str, tuple[str, Session | None]] = {}
        """By document's key, the file to write and its contents. None removes the copy."""

    def note(self, snapshot: Snapshot) -> None:
        session, document = snapshot
        # A program's arrays are not copied for the sake of a few settings.
        is_slight = isinstance(session.experiment.source, Arrays) and not (session.pins or document.path)
        contents = (runs_of(session), session.significance) if snapshot.is_unsaved and not is_slight else None
        if contents != self._noted.get(document.key):
            self._noted[document.key] = contents
            origin = f"-{document.path.stem[:_LONGEST_ORIGIN]}" if document.path else ""
            self.pending[document.key] = f"unsaved-{document.key}{origin}.json", session if contents else None

    def write(self) -> None:
        """What fails stays pending."""
        for key in list(self.pending):
            name, session = self.pending.pop(key)
            if session and not self.save(session, name):
                self.pending.setdefault(key, (name, session))
                continue
            for earlier in self._store.folder.glob(f"unsaved-{key}*"):
                if session is None or earlier.name != name:
                    with suppress(OSError):
                        earlier.unlink()

    def save(self, session: Session, name: str) -> bool:
        """Whether it worked. All the files in the folder share one copy of any arrays."""
        folder = self._store.folder
        try:
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
            save_session(session, folder / name, arrays_beside=folder / AUTOSAVED)
        except FileInUse:
            return False
        except Refusal as refusal:
            self._store.problem = self._store.problem or f"The experiment is not being autosaved. {refusal}"
            return False
        return True

    def take_in(self, path: Path, *, leave_original: bool = False) -> None:
        """Keep another file of the folder as it is, even if it cannot be read."""
        with suppress(OSError, ValueError):
            (shutil.copy2 if leave_original else shutil.move)(
                path, path.with_name(f"unsaved-{new_key()}.json")
            )

    def newest_first(self) -> Iterator[KeptWork]:
        """Those that can be read, without repeats."""
        times, seen = {}, []
        for path in (path for pattern in PATTERNS for path in self._store.folder.glob(pattern)):
            with suppress(OSError):
                times[path] = path.stat().st_mtime
        for path in sorted(times, key=times.__getitem__, reverse=True):
            with suppress(Refusal):
                session = load_session(path)
                if (contents := (runs_of(session), session.significance)) not in seen:
                    seen.append(contents)
                    yield KeptWork(path, session, datetime.fromtimestamp(times[path]))
