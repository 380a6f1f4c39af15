import pytest
from pyqtgraph import AxisItem
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QSlider

from tcmviz.gui import theme
from tcmviz.gui.appearance import Appearance
from tcmviz.gui.dialogs.help import HelpDialog
from tcmviz.workbench.settings import SettingsStore
from tests.gui.user import click, control_named, every_panel, layout_problems, press
from tests.settling import settle


def test_one_key_presents_and_escape_comes_back(open_window):
    window = open_window()
    press(window, "F5")
    assert window.isFullScreen()
    assert theme.current().presenting
    assert window.panel_area.width() == window.width()
    window.findChild(Appearance).restyle()  # Now, and not when the resize has settled.
    press(window, "Ctrl++")
    assert theme.current().enlargement > 1 and SettingsStore().settings.presenting_type == 1
    window.bench.notice = None
    press(window, "C")
    assert control_named(window, "delta").isVisible()
    assert not control_named(window, "seed").isVisible()
    press(window, "E")
    assert [panel.key for panel in window.panel_area.panels] == ["examples"]
    press(window, "Esc")
    assert len(window.panel_area.panels) == 5
    press(window, "Esc")
    assert not window.isFullScreen()
    assert control_named(window, "seed").isVisible()


@pytest.mark.parametrize("presenting", [False, True])
def test_a_small_screen_names_every_p_value(open_window, presenting):
    window = open_window()
    appearance = window.findChild(Appearance)
    appearance.presenting.setChecked(presenting)
    window.resize(1024, 600)
    appearance.restyle()
    settle(window.bridge)
    axes = window.panel_area.panel("trial").plot.items()
    written = {text for axis in axes if isinstance(axis, AxisItem) for _, text in axis._tickLevels[0]}
    assert {"A", "B", "C"} <= written and not layout_problems(window)


def test_a_presentation_enlarges_plots_as_far_as_they_have_room(open_window):
    window = open_window()
    appearance = window.findChild(Appearance)
    appearance.presenting.setChecked(True)
    appearance.restyle()

    def type_size():
        window.grab()
        return window.panel_area.panel("cumulative").plot.canvas.placed[0][1].height()

    for _ in range(5):
        press(window, "Ctrl++")
    assert "Press E" in window.bench.notice.text
    press(window, "Esc")
    among_others = type_size()
    assert not layout_problems(window)
    window.bench.enlarged = ("cumulative",)
    settle(window.bridge)
    assert type_size() > 1.8 * among_others and not layout_problems(window)
    for _ in range(5):
        press(window, "Ctrl+-")
    assert 1.25 * among_others < type_size() < 1.45 * among_others


def test_the_dark_theme_is_drawn_and_remembered(open_window):
    window = open_window()
    press(window, "D")
    assert (
        window.panel_area.panel("success").plot.grab().toImage().pixelColor(2, 2).name() == theme.DARK.paper
    )
    assert SettingsStore().settings.dark


@pytest.mark.parametrize("tab", ["live", "calibration", "tuning", "theory"])
def test_every_control_has_a_name_and_a_tooltip_and_is_reached_by_tab(open_window, tab):
    window = open_window(tab=tab, n=200)
    for section in ("Data", "Predictor"):
        click(window, window.sidebar.sections[section].more)
    controls = [
        each
        for kind in (QAbstractButton, QComboBox, QLineEdit, QSlider)
        for each in window.findChildren(kind)
        if each.isVisible() and each.parent() is not window.menu_bar
    ]
    assert len(controls) > 40
    for control in controls:
        assert control.accessibleName()
        assert control.toolTip()
        assert control.focusPolicy() & Qt.FocusPolicy.TabFocus


def test_a_focused_control_keeps_its_own_keys(open_window):
    window = open_window()
    control_named(window, "lag").slider.setFocus()
    press(window, "Right")
    assert (window.bench.wanted.teacher.lag.trials, window.bench.trial) == (1, 300)
    window.header.tabs["theory"].setFocus()
    press(window, "Space")
    assert (window.bench.tab, window.bench.playback.playing) == ("theory", False)


def test_help_lists_the_keys_and_explains_the_symbols(open_window):
    window = open_window()
    press(window, "F1")
    pages = window.findChild(HelpDialog).pages
    text = "\n".join(pages.widget(index).toPlainText() for index in range(pages.count()))
    assert all(word in text for word in ("δ₀", "Γ", "Presentation mode", "F5", "Play or pause"))


def test_panel_keys_are_unique(qapp):
    kinds = {kind for _, _, kind in every_panel()}
    assert len({kind.key for kind in kinds}) == len(kinds)
