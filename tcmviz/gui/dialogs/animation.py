"""The dialog that asks which trials an animated GIF shows, and for how long."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QHBoxLayout, QLineEdit, QWidget

from tcmviz.errors import Refusal
from tcmviz.formats.export.kinds import LONGEST_SECONDS, USUAL_SECONDS, FrameRange
from tcmviz.gui import theme
from tcmviz.gui.buttons import push_button
from tcmviz.gui.controls.bound import Combo, Entry
from tcmviz.gui.controls.number import NumberScale
from tcmviz.gui.export.page import ExportPage, view_on_show
from tcmviz.gui.text import Text, describe
from tcmviz.support.limits import require_whole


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
