"""The Edit, View, Play and Help menus, and their keys."""

from functools import partial

from tcmviz.gui.controls.data import reshuffle
from tcmviz.gui.controls.significance import nudge_significance
from tcmviz.gui.dialogs.help import HelpDialog
from tcmviz.gui.tabs.catalogue import PURPOSES
from tcmviz.gui.window import Window
from tcmviz.workbench.listing import go_to_error


def add_commands(window: Window) -> None:
    bench, bridge, command = window.bench, window.bridge, window.command
    undo = command("Edit", "Undo", bench.undo, "Ctrl+Z")
    redo = command("Edit", "Redo", bench.redo, "Ctrl+Shift+Z", "Ctrl+Y")
    window.menus["Edit"].addSeparator()
    command("Edit", "Raise δ", partial(nudge_significance, bridge, 1), "Up")
    command("Edit", "Lower δ", partial(nudge_significance, bridge, -1), "Down")
    command("Edit", "Reshuffle", partial(reshuffle, bridge), "R")
    pin = command("Edit", "Pin this run", bench.pin, "P")

    def enable() -> None:
        undo.setEnabled(bench.history.can_undo)
        redo.setEnabled(bench.history.can_redo)
        pin.setEnabled(bench.can_pin)

    bridge.settings_changed.connect(enable)

    for number, name in enumerate(PURPOSES, start=1):
        command("View", f"{name.capitalize()} tab", partial(bench.go_to, name), str(number))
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
