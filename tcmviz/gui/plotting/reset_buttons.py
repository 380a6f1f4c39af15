"""The buttons on a plot that reset its zoom and bring hidden curves back. They show only when they can."""

from PySide6.QtCore import QRectF

from tcmviz.gui import theme
from tcmviz.gui.buttons import flat_button, literal
from tcmviz.gui.plotting.gestures import InteractiveSurface
from tcmviz.text.wording import shortened


def series_title(series: str) -> str:
    return shortened(series.replace("/theory", " in theory").replace("/pin", " of pin"), 28)


class ResetButtons:
    def __init__(self, plot: InteractiveSurface) -> None:
        self._plot = plot
        self._arranged: object = None
        self.reset = flat_button("Reset zoom", "Return to the usual ranges (0)", plot.reset_zoom, "chip")
        self.restore = flat_button("Show", "Bring back the hidden curves", plot.zoom.show_all, "chip")
        for button in (self.reset, self.restore):
            button.setParent(plot)
            button.hide()

    def arrange(self) -> None:
        """On either side of the x axis's title if they fit there, or else in the top right corner."""
        plot, hidden = self._plot, self._plot.zoom.view.hidden
        if (plot.frame, hidden) == self._arranged:
            return
        self._arranged = (plot.frame, hidden)
        if hidden:
            what = series_title(hidden[0]) if len(hidden) == 1 else f"{len(hidden)} hidden"
            self.restore.setText(literal(f"Show {what}"))
        self.reset.setVisible(plot.frame.is_zoomed)
        self.restore.setVisible(bool(hidden and plot.can_zoom))
        area, covered = plot.frame.area, list[QRectF]()
        half_title = plot.text_size(plot.x_title)[0] / 2 + theme.current().px(4)
        for button in (each for each in (self.reset, self.restore) if not each.isHidden()):
            button.resize(button.sizeHint().width(), round(plot.text_size("0")[1]) + 2)
            left = plot.width() - button.width() if button is self.reset else 0
            if (
                plot.x_title
                and abs(left + button.width() / 2 - area.center().x()) > half_title + button.width() / 2
            ):
                button.move(left, plot.height() - button.height())
            else:
                right = covered[-1].left() - 2 if covered else area.right()
                button.move(round(right) - button.width(), round(area.top()))
                covered.append(QRectF(button.geometry()))
        plot.canvas.covered = covered
