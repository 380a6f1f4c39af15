"""The part of the window that shows the chosen page's panels."""

import gc

import shiboken6
from PySide6.QtCore import QRect, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QSizePolicy, QVBoxLayout, QWidget

from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.panels.panel import Banner, Panel
from tcmviz.gui.tabs.layout import Place, tab_named
from tcmviz.gui.text import Text
from tcmviz.support import progress

_COMPILING = "Compiling the predictor for this computer…\nThis happens once, and can take a minute."


class PanelArea(QWidget):
    """Makes each panel when it is first shown, keeps it, and draws only those of the present page."""

    menu_wanted = Signal(Panel)

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self._bridge = bridge
        self._panels: dict[type[Panel], Panel] = {}
        self._banners: dict[type[Banner], Banner] = {}
        self.panels: list[Panel] = []
        """The panels on show."""
        self.banner: Banner | None = None
        self.with_banner = True
        self._large_runs_dropped = 0
        self._holder = QWidget()
        self._holder.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(14, 4, 8, 4)
        self._column.addWidget(self._holder, 1)
        self._compiling = False
        self._cover = Text(size=theme.LARGE, tone="muted", lines=2, align=Qt.AlignmentFlag.AlignCenter)
        self._cover.setParent(self)
        self._cover.setAutoFillBackground(True)
        self._cover.hide()
        bridge.view_changed.connect(self.draw)

    def panel(self, key: str) -> Panel:
        return next(panel for panel in self.panels if panel.key == key)

    def show_waiting(self, slide_is_running: bool) -> None:
        """Cover the panels with a message while they wait for a slide's run or for the compiler."""
        view = self._bridge.view
        waiting = view is None or not len(view.trace) or view.experiment != self._bridge.bench.wanted
        # The words stay through the gaps between one kernel and the next.
        self._compiling = (self._compiling or bool(progress.kernels_being_compiled)) and waiting
        covered = slide_is_running or self._compiling
        self._cover.setVisible(covered)
        if covered:
            self._cover.say(_COMPILING if self._compiling else "Running…")
            self._cover.setGeometry(self.rect())
            self._cover.raise_()

    def enlarge_next(self) -> None:
        """Let the next panel fill the page or, after the last, show them all again."""
        bench, view = self._bridge.bench, self._bridge.view
        page = tab_named(bench.tab).page(bench.page)
        places = page.arranged(view, ()) if view else page.places
        turns = [(), *((place.panel.key,) for place in places), ()]
        bench.enlarged = turns[turns.index(bench.enlarged) + 1] if bench.enlarged in turns else ()

    def draw(self) -> None:
        view, bench = self._bridge.view, self._bridge.bench
        if view is None:
            return
        self._let_go_of_large_run()
        tab = tab_named(bench.tab)
        page = tab.page(bench.page)
        self._show_banner(tab.banner if page.has_banner and self.with_banner else None)
        if self.banner:
            self.banner.draw(view)
        self._column.activate()
        self._arrange(page.arranged(view, bench.enlarged))
        for panel in self.panels:
            panel.show_view(view)

    def _let_go_of_large_run(self) -> None:
        """Delete the panels, which refer to whatever they last showed, once a large run has been dropped."""
        dropped = self._bridge.bench.runner.large_runs_dropped
        is_in_use = QApplication.activePopupWidget() or QApplication.activeModalWidget()
        if dropped > self._large_runs_dropped and not is_in_use:
            self._large_runs_dropped, self.panels = dropped, []
            while self._panels:
                shiboken6.delete(panel := self._panels.popitem()[1])
                vars(panel).clear()  # A menu that has listed the panel still refers to it.
            gc.collect()  # Panels sit in reference cycles.

    def _show_banner(self, kind: type[Banner] | None) -> None:
        if kind and kind not in self._banners:
            self._banners[kind] = kind(self._bridge)
            self._column.insertWidget(0, self._banners[kind])
        self.banner = self._banners[kind] if kind else None
        for banner in self._banners.values():
            banner.setVisible(banner is self.banner)

    def _arrange(self, places: list[Place]) -> None:
        self.panels = [self._panels.get(place.panel) or self._make(place.panel) for place in places]
        gap_across, gap_down = theme.current().px(16), theme.current().px(8)
        width, height = self._holder.width() + gap_across, self._holder.height() + gap_down
        for place, panel in zip(places, self.panels, strict=True):
            left, right = (round(share * width) for share in place.across)
            top, bottom = (round(share * height) for share in place.down)
            panel.setGeometry(QRect(left, top, right - left - gap_across, bottom - top - gap_down))
        for panel in self._panels.values():
            panel.setVisible(panel in self.panels)

    def _make(self, kind: type[Panel]) -> Panel:
        panel = self._panels[kind] = kind(self._bridge, self._holder)
        panel.menu_wanted.connect(lambda: self.menu_wanted.emit(panel))
        return panel

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._bridge.redraw()
