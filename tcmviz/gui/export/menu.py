"""The Export menu, the same entries in each panel's own menu, and the dialog that sets up an animation."""

from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QDialog, QFormLayout, QHBoxLayout, QLineEdit, QMenu, QWidget

from tcmviz.analysis.groups import has_column
from tcmviz.engine.online import run
from tcmviz.engine.trace import Trace
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.formats.export.kinds import GIF, LONGEST_SECONDS, REPORT, TRIALS, USUAL_SECONDS, FrameRange
from tcmviz.formats.export.recipes import as_command, as_python
from tcmviz.formats.export.tables import write_list, write_trials
from tcmviz.gui import theme
from tcmviz.gui.background import ProgressDialog
from tcmviz.gui.buttons import literal, push_button
from tcmviz.gui.controls.bound import Combo, Entry
from tcmviz.gui.controls.number import NumberScale
from tcmviz.gui.export.page import ExportPage, view_on_show
from tcmviz.gui.export.writing import (
    PICTURE_SUFFIXES,
    curve_rows,
    image_of,
    record,
    save_curves,
    save_picture,
)
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.pickers import Chooser
from tcmviz.gui.text import Text, describe
from tcmviz.gui.window import Window
from tcmviz.support.limits import require_whole
from tcmviz.support.progress import Progress
from tcmviz.text.wording import listed, quoted
from tcmviz.workbench.listing import listed_trials
from tcmviz.workbench.view import View

_Result = TypeVar("_Result")


def add_export(window: Window) -> None:
    exports, menu, command = _Exports(window), window.menus["Export"], window.command
    exports.add_entries(menu, None)
    panels = menu.addMenu("One panel")
    panels.aboutToShow.connect(partial(exports.list_panels, panels))
    menu.addAction(exports.captioned)
    menu.addSeparator()
    command(menu, "Save a report as a web page…", exports.save_report)
    command(menu, "Save the trials as CSV…", exports.save_trials, "Ctrl+T")
    window.bridge.list_wanted.connect(
        command(menu, "Save the listed rows as CSV…", exports.save_list).trigger
    )
    command(menu, "Copy as command", partial(exports.copy_recipe, as_command, "command"), "Ctrl+Shift+C")
    command(menu, "Copy as Python", partial(exports.copy_recipe, as_python, "script"))
    window.panel_menu_opening.connect(lambda own_menu, panel: exports.add_entries(own_menu, panel))


def _whole_trace(view: View, progress: Progress) -> Trace:
    """Return the run on screen with all its trials. If it has not finished, it is made afresh."""
    return view.trace if view.trace.finished else run(view.experiment, progress)


class _Exports:
    def __init__(self, window: Window) -> None:
        self._window, self._bench, self._chooser = window, window.bench, Chooser(window, window.bridge)
        self.captioned = QAction("Put a caption under pictures", window, checkable=True, checked=True)

    def add_entries(self, menu: QMenu, panel: Panel | None) -> None:
        """Add the entries that export one panel or, if `panel` is None, the whole page."""

        def export(act: Callable[[ExportPage], None]) -> None:
            act(ExportPage(self._window.bridge, self._window.panel_area, panel, self.captioned.isChecked()))

        what = "panel" if panel else "page"
        menu.addSeparator()
        for text, act, keys in (
            (f"Copy the {what} as a picture", self._copy_picture, ["Ctrl+C"]),
            (f"Save the {what} as PNG…", partial(self._save_picture, ".png"), ["Ctrl+E"]),
            (f"Save the {what} as PDF…", partial(self._save_picture, ".pdf"), ["Ctrl+Shift+E"]),
            (f"Save the {what} as SVG…", partial(self._save_picture, ".svg"), []),
            (f"Save the {what} as an animated GIF…", self._plan_animation, ["Ctrl+G"]),
            (f"Save the {what}’s curves as CSV…", self._save_curves, []),
        ):
            self._window.command(menu, text, partial(export, act), *([] if panel else keys))

    def list_panels(self, menu: QMenu) -> None:
        for stale in menu.findChildren(QMenu):
            stale.deleteLater()
        menu.clear()
        for panel in self._window.panel_area.panels:
            self.add_entries(menu.addMenu(literal(panel.title)), panel)

    def copy_recipe(self, recipe: Callable[[Experiment, float, str], str], kind: str) -> None:
        view = view_on_show(self._window.bridge)
        group = view.display.group if has_column(view.trace.stream, view.display.group) else ""
        QApplication.clipboard().setText(recipe(view.experiment, view.delta, group))
        self._bench.tell(f"Copied a {kind} that repeats this run.")

    def save_trials(self) -> None:
        view = view_on_show(self._window.bridge)

        def write(path: Path, progress: Progress) -> None:
            write_trials(_whole_trace(view, progress), view.delta, path, progress)

        self._chooser.ask(
            "trials.csv", lambda path: self._wait(path, self._in_background(write, path)), kind=TRIALS
        )

    def save_report(self) -> None:
        view = view_on_show(self._window.bridge)
        self._chooser.ask(
            "report.html", lambda path: self._wait(path, self._write_report(view, path)), kind=REPORT
        )

    def _write_report(self, view: View, path: Path) -> Generator[float, None, None]:
        """Audit the whole run on a worker, and then draw the pictures, which only this thread can do."""
        from tcmviz.formats.report.page import Report
        from tcmviz.formats.report.writing import report_of
        from tcmviz.gui.export.report import write_report

        def audit(progress: Progress) -> tuple[Report, Trace]:
            trace = _whole_trace(view, progress)
            group = view.display.group if has_column(trace.stream, view.display.group) else None
            return report_of(trace, view.delta, group, progress), trace

        if not (audited := (yield from self._on_a_worker(audit))):
            return
        # The report has a theme of its own, and all the widgets of a process share one.
        self._window.setUpdatesEnabled(False)
        try:
            with QSignalBlocker(self._window.bridge.timer):
                write_report(*audited, path)
        finally:
            self._window.setUpdatesEnabled(True)
            self._window.bridge.redraw()
        self._tell_saved(path)

    def save_list(self) -> None:
        self._hold_still()
        bench, group = self._bench, self._bench.display.trials.group
        if group and group[0] in bench.left_out:
            raise Refusal(
                f"The list is chosen by {quoted(group[0])}, which the experiment leaves out and so does not "
                "export: choose that column in the list of the Groups page, or list all trials."
            )
        with bench.shown_to_others():
            view = bench.view
        assert view is not None
        write = partial(write_list, view.trace, *listed_trials(bench, view))
        self._chooser.ask("rows.csv", lambda path: self._wait(path, self._in_background(write, path)))

    def _in_background(
        self, write: Callable[[Path, Progress], None], path: Path
    ) -> Generator[float, None, None]:
        """Write a file on a worker, and tell the user once it is saved."""

        def job(progress: Progress) -> Path:
            write(path, progress)
            return path

        if (yield from self._on_a_worker(job)):
            self._tell_saved(path)

    def _on_a_worker(self, job: Callable[[Progress], _Result]) -> Generator[float, None, _Result | None]:
        """Yield the share of a job that is done, for a progress dialog. Return its result, if any."""
        worker, key = self._bench.worker("export"), object()
        worker.request(key, lambda progress: [job(progress)])
        try:
            while progress := worker.progress:
                yield progress.fraction or 0
        finally:
            worker.cancel()
        result: _Result | None = worker.value_for(key)
        return result

    def _copy_picture(self, export_page: ExportPage) -> None:
        QApplication.clipboard().setImage(image_of(export_page))
        self._tell_done("Copied the picture.")

    def _save_picture(self, suffix: str, export_page: ExportPage) -> None:
        self._hold_still()
        self._chooser.ask(
            export_page.name + suffix, partial(self._save, save_picture, export_page), PICTURE_SUFFIXES
        )

    def _save_curves(self, export_page: ExportPage) -> None:
        self._hold_still()
        curve_rows(export_page)  # If there are none, say so before asking for a name.
        self._chooser.ask(f"{export_page.name}.csv", partial(self._save, save_curves, export_page))

    def _plan_animation(self, export_page: ExportPage) -> None:
        def ask_where(chosen: ExportPage, stretch: FrameRange) -> None:
            self._chooser.ask(
                f"{chosen.name}.gif",
                lambda path: self._wait(path, self._record(chosen, stretch, path)),
                kind=GIF,
            )

        self._hold_still()
        AnimationDialog(self._window, export_page, ask_where).open()

    def _record(
        self, export_page: ExportPage, stretch: FrameRange, path: Path
    ) -> Generator[float, None, None]:
        yield from record(export_page, stretch, path)
        self._tell_saved(path)

    def _hold_still(self) -> None:
        """Pause, so that what is saved is what was on screen when it was asked for."""
        self._bench.playback.playing = False
        self._bench.seek(view_on_show(self._window.bridge).trial)

    def _save(self, write: Callable[[ExportPage, Path], None], export_page: ExportPage, path: Path) -> None:
        write(export_page, path)
        self._tell_saved(path)

    def _wait(self, path: Path, work: Generator[float, None, None]) -> None:
        ProgressDialog(self._window, f"Writing {path.name}…", work).open()

    def _tell_saved(self, path: Path) -> None:
        self._tell_done(f"Saved {path}")

    def _tell_done(self, news: str) -> None:
        """Name any left-out columns, since the window may show them and the export does not."""
        if names := sorted(self._bench.left_out):
            news += (
                f"\nColumns that the experiment leaves out are not exported: {listed([*map(quoted, names)])}."
            )
        self._bench.tell(news)


class AnimationDialog(QDialog):
    def __init__(
        self, parent: QWidget, export_page: ExportPage, proceed: Callable[[ExportPage, FrameRange], None]
    ) -> None:
        super().__init__(parent)
        view = view_on_show(export_page.bridge)
        self._length, self._proceed = view.experiment.length, proceed
        self.setWindowTitle("Animated GIF")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(theme.current().px(460))
        self._form = QFormLayout(self)
        self.subject = Combo("Show", "The page, or one of its panels, at the size that it has on screen")
        self.subject.offer(_subjects(export_page), export_page)
        self._form.addRow(Text("Show", hug=True), self.subject)
        self.first = self._field("From trial", "The trial of the first frame", 1)
        last = view.trial if view.trial > 1 else self._length
        self.last = self._field("To trial", f"The trial of the last frame, up to {self._length:,}", last)
        self.seconds = self._field("Seconds", f"How long it plays, up to {LONGEST_SECONDS}", USUAL_SECONDS)
        self.complaint = Text(size=theme.SMALL, tone="error", lines=2)
        self._form.addRow(self.complaint)
        self.save = push_button("Save…", "Choose a file, and record", self._check, primary=True)
        self.save.setDefault(True)
        buttons = QHBoxLayout()
        buttons.addStretch()
        buttons.addWidget(push_button("Cancel", "Close without recording", self.reject))
        buttons.addWidget(self.save)
        self._form.addRow(buttons)

    def _field(self, name: str, explanation: str, value: int) -> QLineEdit:
        field = QLineEdit(f"{value:,}")
        describe(field, name, explanation)
        self._form.addRow(Text(name, hug=True), field)
        return field

    def _check(self) -> None:
        try:
            stretch = self._stretch()
        except Refusal as refusal:
            self.complaint.say(str(refusal))
            return
        export_page = self.subject.value
        assert isinstance(export_page, ExportPage)
        self.accept()
        self._proceed(export_page, stretch)

    def _stretch(self) -> FrameRange:
        first, last = self._trial("The first trial", self.first), self._trial("The last trial", self.last)
        return FrameRange(
            first, last, NumberScale("The number of seconds", "", ()).parse(self.seconds.text())
        )

    def _trial(self, name: str, field: QLineEdit) -> int:
        trial = int(NumberScale(name, "", (), whole=True).parse(field.text()))
        require_whole(name, trial, 0, self._length)
        return trial


def _subjects(export_page: ExportPage) -> list[Entry]:
    panels = [(panel.title, replace(export_page, panel=panel), "") for panel in export_page.panel_area.panels]
    return [("The whole page", replace(export_page, panel=None), ""), *panels]
