"""The File menu, and dropping a file on the window."""

from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QMenu

from tcmviz.captions import caption
from tcmviz.data.sources import Table, takes_models
from tcmviz.gui.buttons import literal
from tcmviz.gui.files.autosave import Autosave
from tcmviz.gui.files.controller import FileController
from tcmviz.gui.pickers import OPEN_FILTERS, TABLE_FILTERS, ask_to_open
from tcmviz.gui.window import Window
from tcmviz.text.wording import counted, level, shortened, typeset
from tcmviz.workbench.settings import UNSAVED_PATTERNS, KeptWork

_MOST_LISTED = 15


def add_files(window: Window) -> None:
    """Give the window its File menu and the parts that serve it."""
    files, menu, command = FileController(window), window.menus["File"], window.command
    Autosave(window)
    DropZone(window, files.open_path)
    command(menu, "New", files.new, "Ctrl+N")
    command(menu, "Open…", partial(_open, files), "Ctrl+O")
    window.bridge.table_wanted.connect(partial(_open, files))
    for title, fill in (("Recent files", _list_recent), ("Unsaved work", _list_unsaved)):
        listing = menu.addMenu(title)
        listing.aboutToShow.connect(partial(fill, files, listing))
    revise = command(menu, "Import choices…", files.revise_import)
    add_model = command(menu, "Add a model to compare…", partial(_add_model, files))
    window.bridge.model_wanted.connect(add_model.trigger)
    command(menu, "Regions for new objects…", partial(_predict, window))
    menu.addSeparator()
    command(menu, "Save", files.saver.save, "Ctrl+S")
    command(menu, "Save as…", files.saver.save_as, "Ctrl+Shift+S")
    menu.addSeparator()
    command(menu, "Quit", partial(files.saver.ask_first, window.close), "Ctrl+Q")

    def enable() -> None:
        source = window.bench.wanted.source
        revise.setEnabled(isinstance(source, Table))
        add_model.setEnabled(takes_models(source))

    window.bridge.settings_changed.connect(enable)


def _open(files: FileController) -> None:
    title = "Open a table or an experiment"
    ask_to_open(files.window, title, files.store.latest_folder, OPEN_FILTERS, files.open_path)


def _add_model(files: FileController) -> None:
    title = "Another model's outputs for the same rows"
    ask_to_open(files.window, title, files.store.latest_folder, TABLE_FILTERS, files.add_model)


def _predict(window: Window) -> None:
    from tcmviz.gui.dialogs.new_objects import NewObjectsDialog

    if view := window.bridge.view:
        NewObjectsDialog(window, view).open()


def _list_recent(files: FileController, menu: QMenu) -> None:
    menu.clear()
    paths = [Path(name) for name in files.store.settings.recent_files]
    for path in paths:
        folder = str(path.parent)
        text = f"{shortened(path.name, 50)}  –  {folder if len(folder) <= 50 else '…' + folder[-49:]}"
        files.window.command(menu, literal(text), partial(files.open_path, path))
    menu.addSeparator()
    clear = files.window.command(menu, "Clear this list", lambda: files.store.update(recent_files=()))
    clear.setEnabled(bool(paths))


def _list_unsaved(files: FileController, menu: QMenu) -> None:
    menu.clear()
    window, kept = files.window, Autosave.of(files.window).unsaved.newest_first()
    for work in islice(kept, _MOST_LISTED):
        window.command(menu, literal(_described(work)), partial(files.open_path, work.path))
    if menu.isEmpty():
        menu.addAction("Whatever you leave unsaved will be listed here").setEnabled(False)
    elif next(kept, None):
        menu.addSeparator()
        title, filters = "Open unsaved work", [f"Unsaved work ({' '.join(UNSAVED_PATTERNS)})"]
        window.command(
            menu, "Older…", partial(ask_to_open, window, title, files.store.folder, filters, files.open_path)
        )


def _described(work: KeptWork) -> str:
    session = work.session
    parts = (
        work.origin and f"changes to {work.origin}",
        counted(len(session.pins), "pin") if session.pins else "",
        typeset(caption(session.experiment)),
        f"δ = {level(session.delta)}",
    )
    return f"{work.time:%d %b %H:%M}  –  {shortened(' · '.join(filter(None, parts)), 100)}"


class DropZone(QObject):
    """Opens a file that is dropped anywhere on the window.

    It also watches the native window, which hears of a drag before any plot or text box can claim it.
    """

    def __init__(self, window: Window, open_path: Callable[[Path], object]) -> None:
        super().__init__(window)
        self._window, self._open_path = window, open_path
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Show and isinstance(watched, Window):
            watched.windowHandle().installEventFilter(self)
        if not isinstance(event, QDropEvent):  # The events for entering and moving are subclasses of it.
            return False
        files = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        if not files:
            return False
        # Accepting a proposed move would let the file manager delete the file.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        if event.type() == QEvent.Type.Drop:
            if len(files) == 1:
                self._open_path(Path(files[0]))
            else:
                self._window.bench.tell(f"{len(files):,} files were dropped: drop one at a time.")
        return True
