"""The keys and menu entries that zoom, pan and hide curves."""

from functools import partial

from PySide6.QtWidgets import QMenu

from tcmviz.gui.buttons import literal
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.plotting.gestures import ZOOM_STEP
from tcmviz.gui.plotting.plot import Plot
from tcmviz.gui.plotting.reset_buttons import series_title
from tcmviz.gui.window import Window

_PAN_STEP = 0.2
_LOG_N = "Trial n on a log scale"
_DIRECTIONS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, 1), "Down": (0, -1)}


def add_plot_commands(window: Window) -> None:
    def zoom(factor: float) -> None:
        if plot := _chosen_plot(window):
            plot.zoom_by(factor, plot.canvas.pointer)

    def pan(across: int, up: int) -> None:
        if plot := _chosen_plot(window):
            plot.pan_by(across * _PAN_STEP, up * _PAN_STEP)

    def reset() -> None:
        for plot in _plots_of(*window.panel_area.panels):
            plot.reset_zoom()

    command = partial(window.command, "View")
    command("Zoom in", partial(zoom, 1 / ZOOM_STEP), "+", "=")
    command("Zoom out", partial(zoom, ZOOM_STEP), "-")
    panning = window.menus["View"].addMenu("Pan")
    for name, direction in _DIRECTIONS.items():
        window.command(panning, f"Pan {name.lower()}", partial(pan, *direction), f"Ctrl+{name}")
    command("Reset the page's zoom", reset, "0")
    log_n = command(_LOG_N, partial(_switch_log_n, window), "L")
    log_n.setCheckable(True)
    window.bridge.settings_changed.connect(lambda: log_n.setChecked(window.bench.display.log_n))
    window.menus["View"].addSeparator()
    window.panel_menu_opening.connect(partial(_add_entries, window))


def _plots_of(*panels: Panel) -> list[Plot]:
    return [plot for panel in panels for plot in panel.plots if plot.isVisible() and plot.can_zoom]


def _chosen_plot(window: Window) -> Plot | None:
    """The one under the mouse, or else the first against n, or else the first."""
    plots = _plots_of(*window.panel_area.panels)
    return min(plots, key=lambda plot: (plot.canvas.pointer is None, not plot.x_axis.against_n), default=None)


def _switch_log_n(window: Window) -> None:
    window.bench.display = window.bench.display.switched("log_n", not window.bench.display.log_n)


def _add_entries(window: Window, menu: QMenu, panel: Panel) -> None:
    plots = _plots_of(panel)
    switches = []
    if any(plot.x_axis.against_n for plot in plots):
        switches.append(
            (window.command(menu, _LOG_N, partial(_switch_log_n, window)), window.bench.display.log_n)
        )
    for plot in plots:
        hidden = plot.zoom.view.hidden
        if named := {*hidden, *plot.canvas.named_series}:
            curves = menu.addMenu(
                literal(
                    f"Curves of {plot.y_axis.title}" if len(plots) > 1 and plot.y_axis.title else "Curves"
                )
            )
            for series in sorted(named):
                entry = window.command(
                    curves, literal(series_title(series)), partial(plot.zoom.toggle, series)
                )
                switches.append((entry, series not in hidden))
    for entry, on in switches:
        entry.setCheckable(True)
        entry.setChecked(on)
