"""The File menu, and the other ways in which a file reaches the window."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu

from tcmviz.data.sources import Table
from tcmviz.gui.buttons import literal
from tcmviz.gui.files.desk import Desk
from tcmviz.gui.files.dropping import DropZone
from tcmviz.gui.files.pickers import OPEN_FILTERS, ask_to_open, ask_to_save
from tcmviz.gui.window import Window
from tcmviz.wording import shortened


def add_files(window: Window) -> None:
    desk, menu, command = Desk(window), window.menus["File"], window.command
    DropZone(window, desk.open_path)
    command(menu, "New", desk.new, "Ctrl+N")
    command(menu, "Open…", partial(_open, desk), "Ctrl+O")
    window.bridge.table_wanted.connect(partial(_open, desk))
    recent = menu.addMenu("Recent files")
    recent.aboutToShow.connect(partial(_list_recent, desk, recent))
    revise = command(menu, "Import choices…", desk.revise_import)
    menu.addSeparator()
    command(menu, "Save", lambda: desk.save_to(desk.path) if desk.path else _save_as(desk), "Ctrl+S")
    command(menu, "Save as…", partial(_save_as, desk), "Ctrl+Shift+S")
    menu.addSeparator()
    command(menu, "Quit", window.close, "Ctrl+Q")
    window.bridge.settings_changed.connect(
        lambda: revise.setEnabled(isinstance(window.bench.wanted.source, Table))
    )


def _latest_folder(desk: Desk) -> Path:
    folders = (Path(name).parent for name in desk.store.settings.recent_files)
    return next((folder for folder in folders if folder != desk.store.folder), Path())


def _open(desk: Desk) -> None:
    title = "Open a table or an experiment"
    ask_to_open(desk.window, title, _latest_folder(desk), OPEN_FILTERS, desk.open_path)


def _save_as(desk: Desk) -> None:
    source = desk.window.bench.wanted.source
    if isinstance(source, Table):
        suggestion = Path(source.path).with_suffix(".json")
    else:
        suggestion = _latest_folder(desk) / "experiment.json"
    ask_to_save(desk.window, desk.path or suggestion, desk.save_to)


def _list_recent(desk: Desk, menu: QMenu) -> None:
    menu.clear()
    paths = [Path(name) for name in desk.store.settings.recent_files]
    for path in paths:
        folder = str(path.parent)
        text = f"{shortened(path.name, 50)}  –  {folder if len(folder) <= 50 else '…' + folder[-49:]}"
        desk.window.command(menu, literal(text), partial(desk.open_path, path))
    menu.addSeparator()
    clear = desk.window.command(menu, "Clear this list", lambda: desk.store.update(recent_files=()))
    clear.setEnabled(bool(paths))
