"""Reading a table in the background, and showing its preview."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from tcmviz.data.sources import Table
from tcmviz.data.tables.choices import ImportChoices
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.gui.background import BackgroundTask
from tcmviz.gui.window import Window

if TYPE_CHECKING:
    from tcmviz.gui.dialogs.import_table import ImportDialog


class TableImporter:
    def __init__(self, window: Window, task: BackgroundTask) -> None:
        self._window, self._task = window, task
        self.dialog: ImportDialog | None = None

    def start(
        self,
        path: Path,
        choices: ImportChoices,
        experiment_on: Callable[[Table], Experiment],
        on_accepted: Callable[[Experiment], object],
    ) -> None:
        from tcmviz.data.tables.reader import TableFile
        from tcmviz.gui.dialogs.import_table import ImportDialog
        from tcmviz.gui.dialogs.import_table_draft import Draft, read_draft

        def take(draft: Draft | Exception) -> None:
            if isinstance(draft, Exception):
                self._window.bench.fail(draft)
            elif draft.preview is None:
                self._window.bench.fail(Refusal(draft.problem_with_name))
            else:
                self.dialog = ImportDialog(self._window, draft, experiment_on)
                self.dialog.chosen.connect(on_accepted)
                self.dialog.finished.connect(self._forget_dialog)
                self.dialog.open()

        self.put_away()
        self._task.start(partial(read_draft, TableFile(path), choices), take, f"Reading {path.name}…")

    def put_away(self) -> None:
        if self.dialog:
            self.dialog.reject()

    def _forget_dialog(self) -> None:
        self.dialog = None
