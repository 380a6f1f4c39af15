"""A bar for messages, used in place of dialogs so that nothing blocks a lecture."""

from PySide6.QtWidgets import QApplication, QFrame, QHBoxLayout

from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.text import Text, describe


class NoticeBar(QFrame):
    """Shows the workbench's notice: news, a refusal, or a fault with details to copy."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self.setObjectName("notice")
        self._bench = bridge.bench
        self.text = Text()
        self.remedy = flat_button("", "", self._apply_remedy, "link")
        self.copy = flat_button("Copy details", "Copy the details for a bug report", self._copy, "link")
        self.dismiss = flat_button("✕", "Dismiss this message (Esc)", self._dismiss)
        row = QHBoxLayout(self)
        row.setContentsMargins(10, 4, 6, 4)
        row.addWidget(self.text, 1)
        for button in (self.remedy, self.copy, self.dismiss):
            row.addWidget(button)
        self.hide()
        bridge.settings_changed.connect(self._sync)

    def _sync(self) -> None:
        notice = self._bench.notice
        self.setVisible(notice is not None)
        if notice:
            self.text.say(notice.text, "error" if notice.cause else "ink")
            self.text.set_lines(min(1 + self.text.natural_width() // theme.current().px(760), 4))
            self.copy.setVisible(bool(notice.details))
            self.remedy.setVisible(notice.remedy is not None)
            if notice.remedy:
                self.remedy.setText(notice.remedy.text)
                describe(self.remedy, notice.remedy.text, notice.text)

    def _apply_remedy(self) -> None:
        notice, self._bench.notice = self._bench.notice, None
        if notice and notice.remedy:
            notice.remedy.apply()

    def _copy(self) -> None:
        if self._bench.notice:
            QApplication.clipboard().setText(self._bench.notice.details)

    def _dismiss(self) -> None:
        self._bench.notice = None
