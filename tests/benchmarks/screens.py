"""Checks and saves every page and lesson slide, in both themes: `FOLDER WIDTH HEIGHT [present]`.

Set QT_SCALE_FACTOR=2 for a high-density screen.
"""

import os
import sys
import tempfile
from itertools import product
from pathlib import Path

from tests.shared_files import use_shared_usps


def scenes(window):
    """Sets the window up in turn, yielding a name each time."""
    from tcmviz.formats.lessons.reading import built_in_lessons
    from tcmviz.formats.session import Session
    from tcmviz.gui.lessons.controller import LessonController
    from tcmviz.gui.tabs.layout import PURPOSES, tab_named
    from tests.experiments import experiment
    from tests.settling import settle

    for data, tab in product(("three-bands", "moons", "digits"), PURPOSES):
        wanted = experiment(data=data, n=1500, lag=8, every=2)
        for page, trial in product(tab_named(tab).pages, (0, wanted.length)):
            window.bench.open(Session(wanted, trial=trial, tab=tab, page=page.key))
            yield f"{data}-{tab}-{page.key}-{trial}"
    lessons = LessonController.of(window)
    for path in built_in_lessons():
        lessons.open(path)
        settle(window.bridge)
        for index in range(len(lessons.player.lesson.slides)):
            lessons.turn(min(index, 1))
            window.bench.playback.playing = False
            yield f"lesson-{path.stem}-{index + 1}"


def main(folder, width, height, present=""):
    from tcmviz.gui.app import create_window, interactive
    from tcmviz.gui.appearance import Appearance
    from tcmviz.gui.startup import create_application
    from tests.gui.user import layout_problems
    from tests.settling import settle

    create_application(offscreen=True)
    Path(folder).mkdir(parents=True, exist_ok=True)
    seen = faulty = 0
    for shade in ("light", "dark"):
        window = create_window()
        appearance = window.findChild(Appearance)
        window.resize(int(width), int(height))
        appearance.presenting.setChecked(bool(present))
        window.show()
        if shade == "dark":
            appearance.dark.trigger()
        with interactive(window):
            for name in scenes(window):
                settle(window.bridge)
                problems = layout_problems(window) + (
                    [window.bench.notice.text] if window.bench.notice else []
                )
                if name.startswith("lesson") and window.sidebar.scroller.verticalScrollBar().maximum():
                    problems.append("the lesson needs scrolling")
                window.grab().save(f"{folder}/{shade}-{name}.png")
                seen, faulty = seen + 1, faulty + bool(problems)
                if problems:
                    print(shade, name, problems, flush=True)
            window.close()
    print(f"{faulty} of {seen} screens have a problem.")


if __name__ == "__main__":
    use_shared_usps()
    with tempfile.TemporaryDirectory() as settings:
        os.environ["TCMVIZ_CONFIG_DIR"] = settings
        main(*sys.argv[1:])
