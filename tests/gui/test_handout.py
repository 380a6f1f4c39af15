import numpy as np
import pytest
from PIL import Image

from tcmviz.cli.main import main
from tcmviz.errors import Refusal
from tcmviz.formats.handout import DrawnSlide, DrawnStop, page_of, plan_slider
from tcmviz.formats.lessons.reading import Lesson, Slide, load_lesson
from tcmviz.formats.session import Session
from tcmviz.formats.web_page import Figure, PageImage
from tcmviz.gui.background import ProgressDialog
from tcmviz.gui.export import handout as drawing
from tcmviz.gui.lessons.controller import LessonController
from tcmviz.gui.pickers import Chooser
from tcmviz.support.progress import Progress
from tests.experiments import experiment
from tests.gui.browsing import on_a_phone
from tests.gui.user import choose
from tests.settling import settle

MARKUP = "</script><img src=a.png> [b](c.html) {{ 1 }} \"'"
LESSON = f"""
format = 3
language = "en-GB"
title = '''{MARKUP} '''

[[steps]]
experiment = {{ data = "wave", n = 60 }}
trial = "end"
panels = ["trial"]
controls = ["delta"]
text = '''**Bold** {MARKUP}
- one
- two'''
window_text = "Drag it."
page_text = "Slide it."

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


@pytest.fixture(scope="module")
def own_page(qapp, tmp_path_factory):
    lesson = tmp_path_factory.mktemp("handout") / "own.toml"
    lesson.write_text(LESSON, "utf-8")
    assert main(["handout", str(lesson), "-o", str(lesson.with_suffix(".html"))]) == 0
    return lesson.with_suffix(".html").as_uri()


def test_a_student_works_through_the_page_by_keyboard_on_a_phone(browser, own_page):
    page, events = on_a_phone(browser), []
    for kind in ("request", "console", "pageerror"):
        page.on(kind, lambda event: events.append(event))
    page.goto(own_page)

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    def words():
        return page.inner_text("main")

    assert words().count(MARKUP) == 3 and page.inner_text("strong") == "Bold"
    assert (page.locator("li").count(), page.locator("a").count()) == (2, 0)
    assert "So it is." not in words() and "Count." not in words() and "Γ = ?" in words()
    assert page.get_attribute("html", "lang") == "en-GB"
    assert "Slide it." in words() and "Drag it." not in words()

    picture = page.locator("img:visible").first
    first = picture.get_attribute("src")
    press("Tab", "ArrowRight")
    assert "δ = 10%" in words() and picture.get_attribute("src") != first

    press("Tab", "Space", "Enter")
    assert f"✕ Not so. The answer: {MARKUP}" in words() and "So it is." in words()
    press("Tab", "x", "Enter")
    assert "Three of eight." not in words()
    for guess, outcome in (("3/8", "✓"), ("0,4", "✕"), ("38", "✓"), ("1,000", "✕"), ("0,375", "✓")):
        page.fill(".number", guess)
        press("Enter")
        assert page.locator(".outcome").last.inner_text().startswith(outcome), guess
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    before = words(), page.evaluate("scrollY")
    page.reload()
    assert words() == before[0] and before[1] > 0
    page.wait_for_function("place => scrollY === place", arg=before[1])
    page.click("text=Start again")
    start = words()
    assert "δ = 10%" not in start and "So it is." not in start
    page.click("text=Show every step")
    assert "Three of eight." in words()
    page.click("text=Hide what")
    assert words() == start

    page.emulate_media(media="print")
    assert page.locator("img").last.is_visible() and not page.locator(".slider").is_visible()
    assert {getattr(event, "url", event) for event in events} == {own_page}


def test_without_scripts_an_answer_is_marked_and_stays_revealed(browser, own_page):
    page, requests = on_a_phone(browser, java_script_enabled=False), []
    page.goto(own_page)
    page.on("request", lambda request: requests.append(request))
    page.locator(".choice").last.click()
    page.keyboard.press("Enter")
    page.locator("summary").first.dblclick()
    page.fill(".number", "3/8")
    page.keyboard.press("Enter")
    assert "✓ Yes. The answer" in page.inner_text("main") and "So it is." in page.inner_text("main")
    assert not requests and page.input_value(".number") == "3/8"


def stops_drawn(monkeypatch, folder, step):
    """Return the plot's y range and the final error rate at each stop of a step's slider."""
    (path := folder / "a.toml").write_text(f'format = 3\ntitle = "A"\n[[steps]]\ntext = "a"\n{step}', "utf-8")
    seen = []

    def note(panel, density):
        if panel.width() > 600:
            errors = next(mark for mark in panel.plot.marks if getattr(mark, "name", "") == "errors")
            seen.append((panel.plot.y_axis.ends, errors.y[-1]))
        return Figure("")

    monkeypatch.setattr("tcmviz.gui.export.figures.figure_of", note)
    (drawn,) = drawing.draw_lesson(load_lesson(path, Progress(), usps_wanted=False), lambda share: None)
    return dict(zip((stop.label for stop in drawn.stops), seen, strict=True))


ERRORS = """experiment = { data = "wave", n = 400 }
trial = "end"
slider = "delta"
panels = ["cumulative"]
display = { rates = true, plots = { cumulative = { hidden = ["uncertain", "empty"]%s } } }"""


def test_the_axes_hold_still_while_a_slider_moves(qapp, monkeypatch, tmp_path):
    stops = stops_drawn(monkeypatch, tmp_path, ERRORS % "")
    ((low, high),) = {axis for axis, _ in stops.values()}
    assert len(stops) >= 4 and all(low < rate < high for _, rate in stops.values())
    assert stops["5%"][1] > high / 10, "The curve that the words describe is not flattened."


def test_a_slider_has_no_stop_at_which_the_curve_has_left_a_zoomed_plot(qapp, monkeypatch, tmp_path):
    stops = stops_drawn(monkeypatch, tmp_path, ERRORS % ", y = [0, 0.07]")
    assert {"3%", "4%", "5%"} <= stops.keys() and "10%" not in stops


def test_labels_never_stop_before_the_model_is_fitted():
    split = experiment(n=3000, model="logistic", train=100, refit=False, stop_after=199)
    plan = plan_slider(Slide(session=Session(split), slider="laziness"))
    assert list(plan.stops) == ["119", "149", "199", "299", "599", "1,099"]


def test_the_menu_saves_the_open_lesson(open_window, qtbot, tmp_path, monkeypatch):
    window, lesson, path = open_window(n=50), tmp_path / "own.toml", tmp_path / "own.html"
    lesson.write_text('format = 1\ntitle = "Mine"\n[[steps]]\ntext = "*a*"\npanels = ["trial"]')
    monkeypatch.setattr(Chooser, "ask", lambda self, name, save, **_: save(path))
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
        ("all", "name a folder"),
    ):
        assert main(["handout", lesson, "-o", str(path)]) == 2
        assert cause in capsys.readouterr().err
    assert main(["handout", "all", "-o", str(tmp_path)]) == 2
    assert path.read_text() == "<p>Mine</p>" and not list(tmp_path.glob("0*"))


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
    pictures = [PageImage.of(Image.fromarray(each).convert("RGB"), 100, 100) for each in noise]
    stops = tuple(
        DrawnStop(f"stop {n}", (Figure("", pictures=(each,)),), (), "") for n, each in enumerate(pictures)
    )
    lesson, slides = Lesson(tmp_path / "a.toml", "A", (), False, 2), [DrawnSlide(Slide("a"), "δ", stops, 3)]
    limit, kept = 10**6, []
    with pytest.raises(Refusal, match="split it"):
        while True:
            page = page_of(lesson, slides, limit)
            assert len(page) < limit
            limit = len(page)
            kept.append(sum(stop.label.encode() in page for stop in stops))
    assert kept == [5, 5, 5, 2, 0, 0]
