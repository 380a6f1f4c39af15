import pytest
from PySide6.QtWidgets import QFileDialog

from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.welcome import Welcome
from tcmviz.workbench.settings import SettingsStore
from tests.gui.user import click, layout_problems, words_in
from tests.settling import settle


@pytest.fixture
def welcomed(open_window):
    window = open_window()
    welcome = Welcome(window)
    settle(window.bridge)
    return window, welcome


def test_the_line_names_the_subject_and_is_dismissed_for_good(welcomed):
    window, welcome = welcomed
    assert "conformal" in words_in(window) and not layout_problems(window)
    assert not SettingsStore().settings.welcomed
    click(window, welcome.dismiss)
    assert "conformal" not in words_in(window) and SettingsStore().settings.welcomed


def test_the_line_leads_to_a_table_or_to_the_first_lesson(welcomed):
    window, welcome = welcomed
    click(window, welcome.own_data)
    window.findChild(QFileDialog).reject()
    assert welcome.isVisible()
    click(window, welcome.lesson)
    assert LessonController.of(window).player.lesson.path.name.startswith("01")
    assert not welcome.isVisible() and SettingsStore().settings.welcomed
