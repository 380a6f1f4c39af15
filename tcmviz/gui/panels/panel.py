"""What all panels share: a title, a legend, a guard around drawing, and a way from a mark to its trials."""

import math
from collections.abc import Callable
from typing import ClassVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QLayout, QVBoxLayout, QWidget

from tcmviz.analysis.listing import TrialQuery
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.plotting.plot import Plot
from tcmviz.gui.plotting.zoom import Zoom
from tcmviz.gui.text import Legend, Text, describe
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.listing import open_list
from tcmviz.workbench.view import View

_PRESENTING_MAGNIFICATION = 4 / 3
BEFORE_FIRST_TRIAL = "No trials yet."
WITHHELD = "Hidden until the label is shown."
MarkMeaning = tuple[str, TrialQuery | None]
"""The words that are read out, and the trials that a click lists, if any."""
NO_MARK: MarkMeaning = ("", None)


class Panel(QWidget):
    """A subclass adds its widgets to `body` in `build`, and shows a view in `draw`."""

    key: ClassVar[str]
    """The panel's name in `tcmviz figure --view` and in lesson files."""
    title: ClassVar[str]
    explanation: ClassVar[str]
    least_plot_size: ClassVar[tuple[int, int]] = (330, 170)
    """The room, at a scale of 1, that a plot must still have once a presentation has enlarged it."""

    menu_wanted = Signal()

    def __init__(self, bridge: Bridge, parent: QWidget) -> None:
        super().__init__(parent)
        self.bridge, self.bench = bridge, bridge.bench
        self.heading, self.legend = Text(self.title, size=theme.TITLE, bold=True), Legend()
        self.plots: list[Plot] = []
        self.header = QHBoxLayout()
        """Holds the heading and the legend. A panel's own small controls go at its end."""
        self.header.addWidget(self.heading, 1000)
        self.header.addWidget(self.legend, 1)
        self.header.setSpacing(4)
        self.header.addStrut(24)
        self.body = QVBoxLayout(self)
        self.body.setContentsMargins(0, 0, 0, 0)
        self.body.setSpacing(2)
        self.body.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.body.addLayout(self.header)
        self.build()
        self.menu_button = flat_button(
            "⋯", f"Enlarge, zoom or export “{self.title}”", self.menu_wanted.emit, "quiet"
        )
        self.header.addWidget(self.menu_button)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self.menu_wanted)
        describe(self, self.title, self.explanation)
        self._fault = ""
        self._drawn_for: object = None

    def build(self) -> None:
        self.plot = self.new_plot()
        self.body.addWidget(self.plot, 1)

    def add_remark(self, lines: int = 1, size: int = theme.SMALL) -> None:
        """Add `remark`, for words that go with the plot, below whatever `body` holds so far."""
        self.remark = Text(size=size, lines=lines)
        self.body.addWidget(self.remark)

    def new_plot(self) -> Plot:
        plot = Plot(Zoom(self.bench, f"{self.key}/{len(self.plots) + 1}" if self.plots else self.key))
        self.plots.append(plot)
        describe(plot, self.title, self.explanation)
        return plot

    def draw(self, view: View) -> None:
        raise NotImplementedError

    def as_table(self) -> tuple[tuple[str, ...], ...]:
        """Return the cells, headings first, if the panel is only a table. A web page shows them as text."""
        return ()

    def complete(self) -> None:
        """Start any work that waits for a button: an export without a window has nobody to press it."""

    @property
    def look(self) -> theme.Theme:
        return theme.current()

    def is_drawn_for(self, *inputs: object) -> bool:
        """Say whether the last call had equal inputs, theme, size and zoom, so that the plot can stay."""
        earlier = self._drawn_for
        self._drawn_for = (*inputs, self.look, self.plot.size(), self.plot.zoom.state)
        return earlier == self._drawn_for

    def retitle(self, title: str) -> None:
        self.heading.say(title)

    def _magnification(self) -> float:
        """Choose how much to enlarge the plots for a presentation: to the size of its words, if they fit."""
        look = self.look
        if not look.presenting or not (shown := [plot for plot in self.plots if not plot.isHidden()]):
            return 1
        width, height = (look.px(each) for each in self.least_plot_size)
        room = min(min(plot.width() / width, plot.height() / height) for plot in shown)
        return max(math.floor(12 * min(room, _PRESENTING_MAGNIFICATION * look.enlargement)) / 12, 1)

    def show_view(self, view: View) -> None:
        """Draw the view. An exception is reported once, and does not stop the other panels."""
        if self.bridge.only_zoomed and self.plots and not any(plot.zoom_has_moved for plot in self.plots):
            return
        try:
            self.body.activate()
            magnification = self._magnification()
            for plot in self.plots:
                plot.canvas.magnification = magnification
            with theme.magnified(magnification):
                self.draw(view)
                refitted = [plot.refit() for plot in self.plots]
                if any(refitted):
                    self.draw(view)
            for plot in self.plots:
                plot.buttons.arrange()
            room = self.heading.natural_width() if self.legend.entries else self.width()
            self.heading.setMaximumWidth(room)
            self._fault = ""
        except Exception as fault:
            self._drawn_for = None
            for plot in self.plots:
                plot.only_message("This panel could not be drawn.")
            if self._fault != type(fault).__name__:
                self._fault = type(fault).__name__
                self.bench.fail(fault)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.bridge.redraw()


class TrialSelector:
    """Reads out what lies under the pointer, and lists its trials on a click."""

    def __init__(self, plot: Plot, bench: Workbench) -> None:
        self._plot, self._bench = plot, bench
        plot.clicked.connect(self._select)

    def offer(self, meaning_at: Callable[[float, float], MarkMeaning]) -> None:
        """Say what each point of the plot means, until the plot next begins."""
        self._meaning_at, self._plot.describe_at = meaning_at, self._describe

    def query_at(self, x: float, y: float) -> TrialQuery | None:
        return self._meaning_at(x, y)[1] if self._plot.describe_at == self._describe else None

    def _describe(self, x: float, y: float) -> str:
        words, query = self._meaning_at(x, y)
        if query is None:
            return words
        which = {"errors": "the errors", "uncertain": "the uncertain ones"}.get(query.outcome, "the rows")
        return f"{words}\nClick to list {which}"

    def _select(self, x: float, y: float) -> None:
        if (query := self.query_at(x, y)) is not None:
            open_list(self._bench, query)


class Banner(QWidget):
    """A strip above the pages of a tab, as tall as its layout asks."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self.bridge, self.bench = bridge, bridge.bench

    def draw(self, view: View) -> None:
        raise NotImplementedError

    def complete(self) -> None:
        """Start any study that waits for a button: `tcmviz figure` has nobody to press it."""
