"""The small dialog that shows a long export's progress, and cancels it."""

from collections.abc import Generator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QProgressBar, QVBoxLayout

from tcmviz.gui import theme
from tcmviz.gui.buttons import push_button
from tcmviz.gui.text import Text, describe
from tcmviz.gui.window import Window

_STEPS = 1000


class ProgressDialog(QDialog):
    """Takes one step of `work`, which yields the share done, after each of the window's frames.

    It is modal, so the experiment holds still. Cancelling closes the generator.
    """

    def __init__(self, window: Window, activity: str, work: Generator[float, None, None]) -> None:
        super().__init__(window)
        self._bridge, self._work = window.bridge, work
        self.setWindowTitle("Export")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(theme.current().px(340))
        self.bar = QProgressBar(maximum=_STEPS, textVisible=False)
        describe(self.bar, "Progress", "How much of the export is done")
        self.cancel = push_button("Cancel", "Stop, and write no file", self.reject)
        column = QVBoxLayout(self)
        column.addWidget(Text(activity))
        column.addWidget(self.bar)
        column.addWidget(self.cancel, alignment=Qt.AlignmentFlag.AlignRight)
        self._bridge.ticked.connect(self._step)
        window.closing.connect(self.reject)
        self.finished.connect(work.close)

    def _step(self) -> None:
        if not self.isVisible():
            return
        try:
            self.bar.setValue(round(_STEPS * next(self._work)))
        except StopIteration:
            self.accept()
        except Exception as failure:
            self._bridge.bench.fail(failure)
            self.reject()
