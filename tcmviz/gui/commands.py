"""The Edit, View, Play and Help menus, and their keys."""

from functools import partial

from PySide6.QtWidgets import QMenu

from tcmviz.gui.buttons import literal
from tcmviz.gui.controls.data import reshuffle
from tcmviz.gui.controls.delta import nudge_delta
from tcmviz.gui.dialogs.help import HelpDialog
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.panels.shared_axes import calendar_of
from tcmviz.gui.plotting.gestures import ZOOM_STEP, series_title
from tcmviz.gui.plotting.plot import Plot
from tcmviz.gui.tabs.layout import PURPOSES
from tcmviz.gui.window import Window
from tcmviz.workbench.listing import go_to_error

_PAN_STEP = 0.2
_LOG_N = "Trial n on a log scale"
_DIRECTIONS = {"Left": (-1, 0), "Right": (1, 0), "Up": (0, 1), "Down": (0, -1)}


def add_commands(window: Window) -> None:
    bench, bridge, command = window.bench, window.bridge, window.command
    undo = command("Edit", "Undo", bench.undo, "Ctrl+Z")
    redo = command("Edit", "Redo", bench.redo, "Ctrl+Shift+Z", "Ctrl+Y")
    window.menus["Edit"].addSeparator()
    command("Edit", "Raise the level δ", partial(nudge_delta, bridge, 1), "Up")
    command("Edit", "Lower the level δ", partial(nudge_delta, bridge, -1), "Down")
    command("Edit", "Reshuffle", partial(reshuffle, bridge), "R")
    pin = command("Edit", "Pin this run", bench.pin, "P")

    def enable() -> None:
        undo.setEnabled(bench.history.can_undo)
        redo.setEnabled(bench.history.can_redo)
        pin.setEnabled(bench.can_pin)

    bridge.settings_changed.connect(enable)

    for number, name in enumerate(PURPOSES, start=1):
        command("View", f"{name.capitalize()} tab", partial(window.header.go, name), str(number))
    command("View", "Next page of this tab", window.header.next_page, "N")
    command("View", "Why this region?", bench.ask_why, "W")
    command("View", "List the trials", partial(bench.go_to, "calibration", "trials"), "T")
    command("View", "Enlarge the next panel", window.panel_area.enlarge_next, "E")
    window.menus["View"].addSeparator()

    command("Play", "Play or pause", bench.play_or_pause, "Space")
    command("Play", "One trial on", partial(bench.step, 1), "Right")
    command("Play", "One trial back", partial(bench.step, -1), "Left")
    command("Play", "100 trials on", partial(bench.step, 100), "Shift+Right")
    command("Play", "100 trials back", partial(bench.step, -100), "Shift+Left")
    command("Play", "Next error", partial(go_to_error, bench, True), "J")
    command("Play", "Previous error", partial(go_to_error, bench, False), "Shift+J")
    command("Play", "Slow step, phase by phase", bench.slow_step, "S")
    command("Play", "To the start", partial(bench.seek, 0), "Home")
    command("Play", "To the end", lambda: bench.seek(bench.wanted.length), "End")
    command("Play", "Faster", partial(window.transport.change_speed, 1), "]")
    command("Play", "Slower", partial(window.transport.change_speed, -1), "[")

    command("Help", "The idea, symbols and keys", lambda: HelpDialog(window).show(), "F1", "?")


def add_plot_commands(window: Window) -> None:
    """Add the commands that zoom and pan a plot, and the entries of a panel's menu that hide its curves."""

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
    log_n = command(_LOG_N, partial(_switch, window, "log_n"), "L")
    log_n.setCheckable(True)
    window.bridge.settings_changed.connect(lambda: log_n.setChecked(window.bench.display.log_n))
    window.menus["View"].addSeparator()
    window.panel_menu_opening.connect(partial(_add_entries, window))


def _plots_of(*panels: Panel) -> list[Plot]:
    return [plot for panel in panels for plot in panel.plots if plot.isVisible() and plot.can_zoom]


def _chosen_plot(window: Window) -> Plot | None:
    """Choose the plot that a key acts on: that under the mouse, else the first against n, else the first."""
    plots = _plots_of(*window.panel_area.panels)
    return min(plots, key=lambda plot: (plot.canvas.pointer is None, not plot.x_axis.against_n), default=None)


def _switch(window: Window, name: str) -> None:
    window.bench.display = window.bench.display.switched(name, not getattr(window.bench.display, name))


def _add_entries(window: Window, menu: QMenu, panel: Panel) -> None:
    plots = _plots_of(panel)
    switches = []
    if any(plot.x_axis.against_n for plot in plots):
        switches.append(
            (window.command(menu, _LOG_N, partial(_switch, window, "log_n")), window.bench.display.log_n)
        )
        if (view := window.bench.view) and calendar_of(view):
            entry = window.command(menu, "Dates in place of trial n", partial(_switch, window, "dates"))
            switches.append((entry, window.bench.display.dates))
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
