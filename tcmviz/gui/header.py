"""The strips above the panels: the header with the tabs, pages and caption, and the bar for messages."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFrame, QHBoxLayout, QProgressBar, QVBoxLayout, QWidget

from tcmviz.captions import caption, preparation, why_this_predictor
from tcmviz.formats.session import TabName
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.tabs.layout import PURPOSES, tab_named
from tcmviz.gui.text import Text, describe
from tcmviz.text.wording import typeset
from tcmviz.workbench.playback import Phase

_MOST_PAGES = 12
_UNNOTICED_SECONDS = 0.25
_PHASES = {
    Phase.OBJECT: "a new object arrives",
    Phase.P_VALUES: "each label gets a p-value",
    Phase.REGION: "those above δ form the region",
    Phase.TRUE_LABEL: "the true label decides the error",
    Phase.TEACHER: "the teacher may reveal a label",
}


class Header(QWidget):
    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge, self._bench = bridge, bridge.bench
        self._tab_on_show = self._bench.tab
        self.is_bare = False
        """Whether the tabs, pages and caption give their room to the picture."""
        self.tabs = {
            name: flat_button(name.capitalize(), f"{purpose} ({number})", partial(self.go, name), "tab")
            for number, (name, purpose) in enumerate(PURPOSES.items(), start=1)
        }
        self.pages = [
            flat_button("", "", partial(self._turn_to, index), "page") for index in range(_MOST_PAGES)
        ]
        self.shrink = flat_button(
            "Show all panels", "Put the enlarged panel back (Esc)", self._shrink, "link"
        )
        right = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        self._captioned: object = None
        self._placed_for: object = None
        self.caption = Text(size=11, tone="muted", lines=2, align=right)
        self.upper_caption = Text(size=11, tone="muted", lines=2, align=right)
        """It always holds the caption, but shows it only if the pages' buttons crowd `caption` out."""
        self.activity = Text(tone="accent", bold=True, align=Qt.AlignmentFlag.AlignCenter)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setMaximumWidth(90)
        describe(self.progress, "Progress", "How much of the new run is done")
        self.stop = flat_button(
            "✕", "Stop, and return to the run on screen", self._bench.abandon_run, "quiet"
        )
        self.top, lower = QHBoxLayout(), QHBoxLayout()
        """The upper row. The window adds its menus at the end."""
        for widget in self.tabs.values():
            self.top.addWidget(widget)
        self.top.addWidget(self.activity, 1)
        self.top.addWidget(self.upper_caption, 1)
        self.top.addWidget(self.progress)
        self.top.addWidget(self.stop)
        for widget in (*self.pages, self.shrink):
            lower.addWidget(widget)
        lower.addWidget(self.caption, 1)
        self.upper_caption.hide()
        column = QVBoxLayout(self)
        column.setContentsMargins(10, 2, 10, 0)
        column.setSpacing(0)
        for row in (self.top, lower):
            row.setSpacing(3)
            column.addLayout(row)
        bridge.settings_changed.connect(self._sync)
        bridge.view_changed.connect(self._describe_view)
        bridge.ticked.connect(self._show_progress)
        bridge.ticked.connect(self._place_caption)

    def go(self, name: TabName, page: str | None = None) -> None:
        """Turn to a page. With none, turn to the one at which the tab was left, if that still applies."""
        bench, tab = self._bench, tab_named(name)
        bench.go_to(name, page)
        if page is None and not tab.page(bench.page).applies(bench.wanted):
            bench.go_to(name, tab.offered(bench.wanted)[0].key)
        self._bridge.refresh()

    def _turn_to(self, index: int) -> None:
        """Turn to a page of the tab that the buttons show, which can be a frame behind the workbench's."""
        self.go(self._tab_on_show, tab_named(self._tab_on_show).pages[index].key)

    def next_page(self) -> None:
        tab = tab_named(self._bench.tab)
        pages = tab.offered(self._bench.wanted, self._bench.page)
        index = (pages.index(tab.page(self._bench.page)) + 1) % len(pages)
        self.go(self._bench.tab, pages[index].key)

    def _shrink(self) -> None:
        self._bench.enlarged = ()

    def _sync(self) -> None:
        self._tab_on_show = self._bench.tab
        tab = tab_named(self._bench.tab)
        for name, button in self.tabs.items():
            button.setChecked(name == self._bench.tab)
            button.setVisible(not self.is_bare)
        offered = tab.offered(self._bench.wanted, self._bench.page)
        for button, page in zip(self.pages, tab.pages, strict=False):
            button.setText(page.title)
            button.setChecked(page is tab.page(self._bench.page))
            describe(button, page.title, ", ".join(place.panel.title for place in page.places))
            # "Show all panels" takes the room of the other pages.
            has_room = button.isChecked() or not self._bench.enlarged
            button.setVisible(len(offered) > 1 and page in offered and has_room and not self.is_bare)
        for button in self.pages[len(tab.pages) :]:
            button.hide()
        self.shrink.setVisible(bool(self._bench.enlarged) and not self.is_bare)
        self.caption.setVisible(not self.is_bare)

    def _describe_view(self) -> None:
        view = self._bridge.view
        if view and view.experiment is not self._captioned:
            text, self._captioned = typeset(caption(view.experiment)), view.experiment
            self.upper_caption.say(text)
            lines = [text, *preparation(view.experiment), why_this_predictor(view.experiment)]
            for each in (self.caption, self.upper_caption):
                describe(each, text, "\n".join(lines))

    def _place_caption(self) -> None:
        text, is_top_free = self.upper_caption.text(), not (self.activity.text() or self.is_bare)
        inputs = (text, is_top_free, self.caption.size(), self.width())
        if inputs == self._placed_for:
            return
        self._placed_for = inputs
        self.caption.say(text)
        room_above = (self.activity if self.upper_caption.isHidden() else self.upper_caption).width()
        goes_up = is_top_free and self.caption.clipped and room_above > self.caption.width()
        self.caption.say("" if goes_up else text)
        self.upper_caption.setVisible(goes_up)
        self.activity.setVisible(not goes_up)

    def _show_progress(self) -> None:
        bench = self._bench
        shown = bench.runner.shown
        progress = bench.progress if bench.runner.runs.seconds_since_request > _UNNOTICED_SECONDS else None
        self.progress.setVisible(progress is not None)
        self.stop.setVisible(bool(progress and shown and shown.trace.experiment != bench.wanted))
        if progress:
            self.progress.setRange(0, 0 if progress.fraction is None else 1000)
            self.progress.setValue(round(1000 * (progress.fraction or 0)))
        phase = bench.playback.slow_phase
        narration = f"{phase} of {len(Phase)}: {_PHASES[phase]}" if phase else ""
        self.activity.say(f"{progress.activity or 'Preparing'}… " if progress else narration)


class NoticeBar(QFrame):
    """Shows the workbench's notice: news, a refusal, or a fault with details to copy.

    It is used in place of dialogs, so that nothing blocks a lecture.
    """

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
