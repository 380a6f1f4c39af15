import io
import shutil
from base64 import b64decode

import numpy as np
import pytest
from PIL import Image

from tcmviz.cli.main import main
from tcmviz.errors import Refusal
from tcmviz.formats.handout import DrawnSlide, DrawnStop, PanelPicture, as_webp, page_of, plan_slider
from tcmviz.formats.lessons.reading import Lesson, Slide
from tcmviz.formats.session import Session
from tcmviz.gui.background import ProgressDialog
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.pickers import Chooser
from tests.experiments import experiment
from tests.gui.user import choose
from tests.settling import settle

MARKUP = "</script><img src=a.png> [b](c.html) {{ 1 }} \"'"
LESSON = f"""
format = 2
title = '''{MARKUP} '''

[[steps]]
experiment = {{ data = "wave", n = 60 }}
trial = "end"
panels = ["trial"]
controls = ["delta"]
text = '''**Bold** {MARKUP}
- one
- two'''

[[steps]]
panels = ["trial"]
conceal = true
text = "Guess."
question = "Which?"
choices = ["This", '''{MARKUP} ''']
answer = 2
reveal = {{ text = "So it is.", panels = ["trial"], controls = [] }}

[[steps]]
panels = ["trial"]
text = "Count."
question = "What share?"
answer = "37.5%"
reveal = {{ text = "Three of eight.", panels = ["trial"] }}
"""


@pytest.fixture
def browser_page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        yield browser.new_page(viewport={"width": 360, "height": 640}, offline=True)


def test_a_student_works_through_the_page_by_keyboard_on_a_phone(qapp, browser_page, tmp_path):
    page, lesson, path, events = browser_page, tmp_path / "own.toml", tmp_path / "own.html", []
    lesson.write_text(LESSON, "utf-8")
    assert main(["handout", str(lesson), "-o", str(path)]) == 0
    for kind in ("request", "console", "pageerror"):
        page.on(kind, lambda event: events.append(event))
    page.goto(path.as_uri())

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    def words():
        return page.inner_text("main")

    assert words().count(MARKUP) == 3 and page.inner_text("strong") == "Bold"
    assert (page.locator("li").count(), page.locator("a").count(), page.locator("img").count()) == (2, 0, 5)
    assert "So it is." not in words() and "Count." not in words()
    assert "Γ = ?" in page.locator("img").nth(1).get_attribute("alt")

    picture = page.locator("img").first
    first = picture.get_attribute("src")
    press("Tab", "Tab", "ArrowRight")
    assert "δ = 10%" in page.inner_text("figcaption") and picture.get_attribute("src") != first
    press("ArrowLeft")
    assert picture.get_attribute("src") == first
    assert np.asarray(Image.open(io.BytesIO(b64decode(first.partition(",")[2])))).std() > 10

    press("Tab", "Enter")
    assert f"✕ Not so. The answer: {MARKUP}" in words() and "So it is." in words()
    press("Tab", "x", "Enter")
    assert "Three of eight." not in words()
    for guess, outcome in (("3/8", "✓"), ("0,4", "✕"), ("38", "✓"), ("1,000", "✕"), ("0,375", "✓")):
        page.fill(".number input", guess)
        press("Enter")
        assert page.locator(".outcome").last.inner_text().startswith(outcome), guess
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.reload()
    page.emulate_media(media="print")
    assert page.locator("img").last.is_visible() and not page.locator(".slider").is_visible()
    assert {getattr(event, "url", event) for event in events} == {path.as_uri()}


def test_the_menu_saves_the_open_lesson(open_window, qtbot, tmp_path, monkeypatch):
    window, lesson, path = open_window(n=50), tmp_path / "own.toml", tmp_path / "own.html"
    lesson.write_text('format = 1\ntitle = "Mine"\n[[steps]]\ntext = "*a*"\npanels = ["trial"]')
    monkeypatch.setattr(Chooser, "ask", lambda self, name, save: save(path))
    LessonController.of(window).open(lesson)
    settle(window.bridge)
    choose(window, "Save this lesson as a web page…")
    qtbot.waitSignal(window.findChild(ProgressDialog).finished, timeout=120_000).wait()
    assert window.bench.notice.text == f"Saved {path}"
    assert "<p>*a*</p>" in path.read_text("utf-8")


def test_a_slip_is_refused_before_anything_is_drawn(tmp_path, capsys):
    (path := tmp_path / "index.html").write_text("<p>Mine</p>")
    for lesson, cause in (
        ("1", "not a handout that tcmviz wrote"),
        ("99", "no lesson 99"),
        ("a.toml", "a.toml"),
    ):
        assert main(["handout", lesson, "-o", str(path)]) == 2
        assert cause in capsys.readouterr().err
    assert path.read_text() == "<p>Mine</p>"


@pytest.mark.parametrize(
    ("slider", "options", "start", "label", "changed"),
    [
        ("lag", {}, "0", "30", {"lag": 30}),
        ("lag", {"lag_random": 7}, "7", "100", {"lag_random": 100}),
        ("laziness", {"lag": 2}, "1", "5", {"every": 5}),
        ("laziness", {"sparse": "k^2"}, "k^2", "2^k", {"sparse": "2^k"}),
        ("k", {"k_growth": (2, 0.45)}, "0.45", "0.7", {"k_growth": (2, 0.7)}),
        ("k", {"predictor": "ratio"}, "1", "10", {"k": 10}),
    ],
)
def test_a_slider_changes_one_thing_and_starts_at_the_slide(slider, options, start, label, changed):
    slide = Slide(session=Session(experiment(n=500, **options)), controls=("seed", slider))
    plan = plan_slider(slide)
    assert (plan.start, plan.stops[start]) == (start, slide)
    assert plan.stops[label].session.experiment == experiment(n=500, **options | changed)


def test_a_long_lesson_gives_up_sharpness_and_then_stops_to_keep_the_limit(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (5, 100, 100), np.uint8)
    pictures = [PanelPicture(as_webp(Image.fromarray(each)), 100, 100, False, "") for each in noise]
    stops = tuple(DrawnStop(f"stop {n}", (each,), "", "") for n, each in enumerate(pictures))
    lesson, slides = Lesson(tmp_path / "a.toml", "A", (), False, 2), [DrawnSlide(Slide("a"), "δ", stops, 3)]
    limit, kept = 10**6, []
    with pytest.raises(Refusal, match="split it"):
        while True:
            page = page_of(lesson, slides, limit)
            assert len(page) < limit
            limit = len(page)
            kept.append(sum(stop.label.encode() in page for stop in stops))
    assert kept == [5, 5, 5, 2, 0, 0]
