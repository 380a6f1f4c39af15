"""Do slow work without freezing the window: on a worker, or a step at a time behind a progress dialog."""

from collections.abc import Callable, Generator
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QDialog, QProgressBar, QVBoxLayout

from tcmviz.errors import Cancelled
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.buttons import push_button
from tcmviz.gui.text import Text, describe
from tcmviz.gui.window import Window
from tcmviz.support.progress import Progress
from tcmviz.workbench.bench import Notice, Remedy

_Result = TypeVar("_Result")

_UNNOTICED_SECONDS = 0.25
_STEPS = 1000


class BackgroundTask(QObject):
    """Runs one job at a time on a worker, and hands its answer to the window's thread.

    Starting a job cancels the one before, whose answer is then never delivered.
    """

    def __init__(self, bridge: Bridge, worker_name: str, parent: QObject) -> None:
        super().__init__(parent)
        self._bench, self._worker = bridge.bench, bridge.bench.worker(worker_name)
        self._on_answer: Callable[[Any], object] | None = None
        self._waiting: Notice | None = None
        self._hidden: Notice | None = None
        self._is_announced = False
        bridge.ticked.connect(self._poll)

    def start(
        self,
        job: Callable[[Progress], _Result],
        on_answer: Callable[[_Result | Exception], object],
        activity: str = "",
    ) -> None:
        """Run `job`, and call `on_answer` with its result or its exception.

        If the job takes more than a moment, `activity` is shown as a notice with a button that cancels it.
        """

        def attempt(progress: Progress) -> list[_Result | Exception]:
            try:
                return [job(progress)]
            except Cancelled:
                raise
            except Exception as failure:
                return [failure]

        self.cancel()
        self._on_answer, self._is_announced = on_answer, False
        self._waiting = Notice(activity, remedy=Remedy("Cancel", self.cancel)) if activity else None
        self._worker.request(object(), attempt)

    def cancel(self) -> None:
        self._worker.cancel()
        self._worker.outcome = None
        if self._waiting and self._bench.notice is self._waiting:
            self._bench.notice = self._hidden
        self._on_answer = self._waiting = self._hidden = None

    @property
    def is_running(self) -> bool:
        return self._on_answer is not None

    @property
    def lasting(self) -> bool:
        """Whether the job has been running for long enough to be worth mentioning."""
        return self.is_running and self._worker.seconds_since_request > _UNNOTICED_SECONDS

    def _poll(self) -> None:
        if self._on_answer and self._worker.outcome:
            on_answer, answer = self._on_answer, self._worker.outcome.value
            self.cancel()
            on_answer(answer)
        elif self._waiting and self.lasting and not self._is_announced:
            self._is_announced = True
            self._hidden, self._bench.notice = self._bench.notice, self._waiting


class ProgressDialog(QDialog):
    """Advances a long export by one step after each frame. The generator `work` yields the share that is
    done.

    The dialog is modal, so the experiment holds still. Cancelling closes the generator.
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
