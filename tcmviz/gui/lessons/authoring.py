"""The commands with which an author adds, edits, moves and deletes the steps of a lesson."""

from functools import partial
from pathlib import Path

from tcmviz.errors import Refusal
from tcmviz.formats.lessons.reading import built_in_lessons
from tcmviz.gui.background import BackgroundTask
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.lessons.step_dialog import Change, StepDialog, Then
from tcmviz.gui.window import Window, WindowPart
from tcmviz.support.progress import Progress
from tcmviz.workbench.bench import Notice, Remedy
from tcmviz.workbench.lesson_player import LessonPlayer


class LessonEditor(WindowPart):
    """Changes the user's own lesson on disk, in the background, and then shows the result."""

    def __init__(self, window: Window) -> None:
        super().__init__(window)
        self._window, self._bench, self._lessons = window, window.bench, LessonController.of(window)
        self._task = BackgroundTask(window.bridge, "edit-lesson", self)
        command = partial(window.command, "Lessons")
        command("Add this view as a step…", lambda: self._dialog.ask_to_add(self._own), "Ctrl+L")
        self._edit = command("Edit this step…", self._ask_to_edit, "Ctrl+Shift+L")
        self._earlier = command("Move this step earlier", partial(self._move, -1))
        self._later = command("Move this step later", partial(self._move, 1))
        self._deleting = command("Delete this step", self._delete)
        window.bridge.settings_changed.connect(self._sync)

    @property
    def _dialog(self) -> StepDialog:
        return self._window.findChild(StepDialog) or StepDialog(self._window, self.change)

    @property
    def _own(self) -> LessonPlayer | None:
        """The lesson in progress, unless it is a built-in one."""
        player = self._lessons.player
        return player if player and player.lesson.path not in built_in_lessons() else None

    @property
    def _is_changing(self) -> bool:
        """Whether the file is being written or read, so that the steps on screen may have other numbers."""
        return self._task.is_running or self._lessons.is_reading

    def _sync(self) -> None:
        player = self._own
        for action in (self._edit, self._earlier, self._later, self._deleting):
            action.setVisible(player is not None)
        if player:
            self._earlier.setEnabled(player.slide.step > 1)
            self._later.setEnabled(player.slide.step < player.lesson.slides[-1].step)

    def change(self, path: Path, change: Change, then: Then) -> None:
        def job(progress: Progress) -> int | None:
            from tcmviz.formats.lessons.writing import LessonDraft  # The launch need not load tomlkit.

            added = change(draft := LessonDraft(path, progress))
            draft.save()
            return added

        self._task.start(job, then)

    def _ask_to_edit(self) -> None:
        if (player := self._own) and not self._is_changing:
            self._dialog.ask_to_edit(player)

    def _move(self, by: int) -> None:
        if player := self._own:
            step = player.slide.step
            self._rearrange(
                player,
                lambda draft: draft.move(step, step + by),
                step + by,
                f"Moved step {step} to {step + by}.",
            )

    def _delete(self) -> None:
        if player := self._own:
            step = player.slide.step
            self._rearrange(player, lambda draft: draft.delete(step), step, f"Deleted step {step}.")

    def _rearrange(self, player: LessonPlayer, change: Change, then_show: int, news: str) -> None:
        """Change the order or the number of the steps, and offer to undo that."""
        from tcmviz.formats.lessons.writing import write_lesson

        path, step = player.lesson.path, player.slide.step
        if self._is_changing:
            return
        original = _contents(path)

        def restore(changed: bytes, progress: Progress) -> None:
            if _contents(path) != changed:
                raise Refusal(f"{path.name} has been changed again since, so this cannot be undone.")
            write_lesson(path, original)

        def undo(changed: bytes) -> None:
            # The worker does it, since another change may be halfway through reading the file.
            self._task.start(
                partial(restore, changed),
                lambda failure: self._bench.fail(failure) if failure else self._lessons.open(path, step=step),
            )

        def done(failure: int | Exception | None) -> None:
            if isinstance(failure, Exception):
                self._bench.fail(failure)
            else:
                notice = Notice(news, remedy=Remedy("Undo", partial(undo, _contents(path))))
                self._lessons.open(path, step=then_show, notice=notice)

        self.change(path, change, done)


def _contents(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise Refusal(f"{path} cannot be read ({error.strerror}).") from None
