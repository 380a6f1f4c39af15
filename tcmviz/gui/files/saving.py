"""The named file of a window: saving to it, the title, and asking before its changes are left."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QMessageBox

from tcmviz.data.sources import Table
from tcmviz.errors import Refusal
from tcmviz.formats.saved.files import save_session
from tcmviz.gui.files.pickers import ask_to_save
from tcmviz.gui.window import Window
from tcmviz.text.wording import shortened
from tcmviz.workbench.settings import WHERE_KEPT


class Saver(QObject):
    def __init__(self, window: Window, tell: Callable[[str], object]) -> None:
        super().__init__(window)
        self._window, self._bench, self._tell = window, window.bench, tell
        window.bridge.settings_changed.connect(self._show_title)
        window.bridge.significance_changed.connect(self._show_title)
        window.installEventFilter(self)

    @property
    def _changed_file(self) -> Path | None:
        return self._bench.document.path if self._bench.snapshot.is_unsaved else None

    def save(self) -> None:
        if path := self._bench.document.path:
            self.save_to(path)
        else:
            self.save_as()

    def save_as(self) -> None:
        source = self._bench.wanted.source
        if isinstance(source, Table):
            suggestion = Path(source.path).with_suffix(".json")
        else:
            suggestion = self._window.store.latest_folder / "experiment.json"
        ask_to_save(self._window, self._bench.document.path or suggestion, self.save_to)

    def save_to(self, path: Path) -> bool:
        bench, session = self._bench, self._bench.session
        try:
            save_session(session, path)
        except Refusal as refusal:
            bench.fail(refusal)
            return False
        bench.document.path = path.absolute()
        bench.agree_with_file(path.absolute(), session)
        self._window.store.add_recent(path)
        self._tell(f"Saved {path}")
        self._show_title()
        return True

    def ask_first(self, then: Callable[[], object]) -> None:
        """Go on at once, unless a named file has changes. A save that fails goes no further."""
        if (path := self._changed_file) is None:
            then()
            return

        def save_and_go_on() -> None:
            # A file that was still being read may have taken the window over behind the question.
            if self._changed_file != path or self.save_to(path):
                then()

        question = f"Save the changes to {shortened(path.name, 60)}?"
        box = QMessageBox(QMessageBox.Icon.NoIcon, "Unsaved changes", question, parent=self._window)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setTextFormat(Qt.TextFormat.PlainText)
        if not self._window.store.problem:
            box.setInformativeText(f"If not, a copy is kept under {WHERE_KEPT}.")
        save = box.addButton("Save", QMessageBox.ButtonRole.AcceptRole)
        save.clicked.connect(save_and_go_on)
        box.addButton("Don’t save", QMessageBox.ButtonRole.DestructiveRole).clicked.connect(lambda: then())
        box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole)
        box.setDefaultButton(save)
        box.open()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The close button asks. The program's own `close`, as on Ctrl+C in the terminal, does not."""
        if event.type() != QEvent.Type.Close or not event.spontaneous() or self._changed_file is None:
            return False
        event.ignore()
        self.ask_first(self._window.close)
        return True

    def _show_title(self) -> None:
        path = self._bench.document.path
        # Qt takes a lone [*] for the place of its mark of unsaved changes.
        name = path.name.replace("[*]", "[*][*]") if path else ""
        self._window.setWindowTitle(f"{name}[*] – tcmviz" if name else "tcmviz")
        self._window.setWindowModified(self._changed_file is not None)
