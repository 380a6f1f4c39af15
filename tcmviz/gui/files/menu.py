"""The File menu, and the other ways in which a file reaches the window."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu

from tcmviz.data.sources import Table
from tcmviz.gui.buttons import literal
from tcmviz.gui.files.controller import FileController
from tcmviz.gui.files.dropping import DropZone
from tcmviz.gui.files.pickers import OPEN_FILTERS, ask_to_open, ask_to_save
from tcmviz.gui.window import Window
from tcmviz.text.wording import shortened


def add_files(window: Window) -> None:
    files, menu, command = FileController(window), window.menus["File"], window.command
    DropZone(window, files.open_path)
    command(menu, "New", files.new, "Ctrl+N")
    command(menu, "Open…", partial(_open, files), "Ctrl+O")
    window.bridge.table_wanted.connect(partial(_open, files))
    recent = menu.addMenu("Recent files")
    recent.aboutToShow.connect(partial(_list_recent, files, recent))
    revise = command(menu, "Import choices…", files.revise_import)
    menu.addSeparator()
    command(menu, "Save", lambda: files.save_to(files.path) if files.path else _save_as(files), "Ctrl+S")
    command(menu, "Save as…", partial(_save_as, files), "Ctrl+Shift+S")
    menu.addSeparator()
    command(menu, "Quit", window.close, "Ctrl+Q")
    window.bridge.settings_changed.connect(
        lambda: revise.setEnabled(isinstance(window.bench.wanted.source, Table))
    )


def _latest_folder(files: FileController) -> Path:
    folders = (Path(name).parent for name in files.store.settings.recent_files)
    return next((folder for folder in folders if folder != files.store.folder), Path())


def _open(files: FileController) -> None:
    title = "Open a table or an experiment"
    ask_to_open(files.window, title, _latest_folder(files), OPEN_FILTERS, files.open_path)


def _save_as(files: FileController) -> None:
    source = files.window.bench.wanted.source
    if isinstance(source, Table):
        suggestion = Path(source.path).with_suffix(".json")
    else:
        suggestion = _latest_folder(files) / "experiment.json"
    ask_to_save(files.window, files.path or suggestion, files.save_to)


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
