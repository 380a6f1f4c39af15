"""Draws the manual's pictures of the window again, in docs/images."""

import os
import tempfile
from pathlib import Path

from tcmviz.cli.main import main
from tcmviz.formats.lessons.reading import built_in_lessons
from tcmviz.formats.session import Session
from tcmviz.gui.app import create_window, interactive
from tcmviz.gui.appearance import Appearance
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.startup import create_application
from tests.experiments import experiment
from tests.settling import settle
from tests.shared_files import use_shared_usps

IMAGES = Path(__file__).parents[2] / "docs" / "images"
LARGE, SMALL = (1600, 900), (1280, 720)


def scenes():
    yield "live", LARGE, Session(experiment(lag=7, every=4), trial=3496)
    yield "usps", LARGE, Session(experiment(data="usps", lag=10, every=3), 0.025, 8026)
    yield "why", SMALL, Session(experiment(seed=1), trial=1001, page="why")
    yield "by-hand", SMALL, Session(experiment(data="points-plane"), 0.2, 8, page="why")
    yield (
        "model",
        SMALL,
        Session(experiment(data="moons", noise=0.1, n=800, model="forest"), trial=790, page="why"),
    )
    yield "theory", SMALL, Session(experiment(), trial=5000, tab="theory")
    yield "tuning", SMALL, Session(experiment(data="wave"), trial=5000, tab="tuning")
    yield (
        "calibration",
        SMALL,
        Session(experiment(data="usps", order="file"), 0.05, 9298, "calibration", "p-values"),
    )


def save(window, name, size):
    window.resize(*size)
    window.findChild(Appearance).restyle()
    settle(window.bridge)
    window.grab().save(str(IMAGES / f"{name}.png"))


def draw_all():
    create_application(offscreen=True)
    window = create_window()
    window.show()
    with interactive(window):
        for name, size, session in scenes():
            window.bench.open(session)
            save(window, name, size)
        lessons = LessonController.of(window)
        lessons.open(built_in_lessons()[2])
        settle(window.bridge)
        lessons.turn(1)
        save(window, "lesson", SMALL)
    window.close()
    (IMAGES / "playing.gif").unlink()
    main(
        [
            "figure",
            "--n",
            "2000",
            "--from",
            "10",
            "--seconds",
            "6",
            "--size",
            "1120x630",
            "-o",
            str(IMAGES / "playing.gif"),
        ]
    )


if __name__ == "__main__":
    use_shared_usps()
    with tempfile.TemporaryDirectory() as os.environ["TCMVIZ_CONFIG_DIR"]:
        draw_all()
