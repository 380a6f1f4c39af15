"""Draws the manual's pictures again, in docs/images: `python -m tests.benchmarks.pictures [NAME ...]`."""

import io
import os
import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from PIL import Image, ImageQt
from playwright.sync_api import sync_playwright

from tcmviz.cli.main import main
from tcmviz.formats.lessons.reading import built_in_lessons
from tcmviz.formats.session import Session
from tcmviz.gui.app import create_window, interactive
from tcmviz.gui.appearance import Appearance
from tcmviz.gui.export.offscreen import draw_to_the_end
from tcmviz.gui.export.page import ExportPage
from tcmviz.gui.files.controller import FileController
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.startup import create_application
from tests.experiments import experiment
from tests.manual import DOCS, examples_in
from tests.settling import settle
from tests.shared_files import use_shared_usps

IMAGES = DOCS / "images"
LARGE, SMALL = (1600, 900), (1280, 720)


def scenes():
    yield "live", LARGE, Session(experiment(lag=7, every=4), trial=3496)
    yield "usps", LARGE, Session(experiment(data="usps", lag=10, every=3), 0.025, 8026)
    yield "why", SMALL, Session(experiment(seed=1), trial=1001, page="why")
    yield "by-hand", SMALL, Session(experiment(data="points-plane"), 0.2, 8, page="why")
    forest = experiment(data="moons", noise=0.1, n=800, model="forest")
    yield "model", SMALL, Session(forest, trial=790, page="why")
    yield "theory", SMALL, Session(experiment(), trial=5000, tab="theory")
    yield "tuning", SMALL, Session(experiment(data="wave"), trial=5000, tab="tuning")
    moons = experiment(data="moons", noise=0.1, n=1000)
    yield "predictors", SMALL, Session(moons, trial=1000, tab="tuning", page="predictors")
    in_order = experiment(data="usps", order="file")
    yield "calibration", SMALL, Session(in_order, 0.05, 9298, "calibration", "p-values")
    yield (
        "audit",
        SMALL,
        Session(experiment(data="log.csv", time="date"), 0.05, 6000, "calibration", "errors"),
    )


def is_wanted(name):
    return name in sys.argv[1:] or not sys.argv[1:]


def save(picture, name):
    """A palette of 256 colours looks the same, in a third of the bytes."""
    few = picture.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
    few.save(IMAGES / f"{name}.png", optimize=True)


def save_window(window, name, size):
    window.resize(*size)
    window.findChild(Appearance).restyle()
    draw_to_the_end(ExportPage(window.bridge, window.panel_area))
    settle(window.bridge)
    save(ImageQt.fromqpixmap(window.grab()), name)


def draw_windows():
    create_application(offscreen=True)
    window = create_window()
    window.show()
    with interactive(window):
        for name, size, session in scenes():
            if is_wanted(name):
                window.bench.open(session)
                save_window(window, name, size)
        if is_wanted("import-preview"):
            files = FileController.of(window)
            files.open_path(Path("log.csv"))
            settle(window.bridge)
            files.preview.resize(1100, 640)
            settle(window.bridge)
            save(ImageQt.fromqpixmap(files.preview.grab()), "import-preview")
            files.preview.reject()
        if is_wanted("lesson"):
            lessons = LessonController.of(window)
            lessons.open(built_in_lessons()[2])
            settle(window.bridge)
            lessons.turn(1)
            save_window(window, "lesson", SMALL)
    window.close()


def draw_report():
    main(["report", "log.csv", "--time", "date", "-o", "report.html"])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 840, "height": 703})
        page.goto(Path("report.html").absolute().as_uri())
        box = page.locator(".verdict").bounding_box()
        page.set_viewport_size({"width": 840, "height": round(box["y"] + box["height"]) + 8})
        save(Image.open(io.BytesIO(page.screenshot())), "report")


def draw_animation():
    path = IMAGES / "playing.gif"
    path.unlink(missing_ok=True)
    main(["figure", "--n", "2000", "--from", "10", "--seconds", "4", "--size", "1120x630", "-o", str(path)])


if __name__ == "__main__":
    use_shared_usps()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["TCMVIZ_CONFIG_DIR"] = str(Path(folder) / "config")
        exec(examples_in(DOCS / "guides" / "audit.md", "python")[0], {})  # This writes log.csv.
        draw_windows()
        if is_wanted("report"):
            draw_report()
        if is_wanted("playing"):
            draw_animation()
