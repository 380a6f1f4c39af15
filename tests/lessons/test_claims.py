import html
import re

import pytest

from tcmviz.formats.lessons.reading import built_in_lessons, load_lesson, read_lesson_file
from tcmviz.support.progress import Progress
from tcmviz.support.resources import asset
from tests.lessons.claims import CLAIMS
from tests.lessons.facts import Facts

REFERENCE = re.compile(r"\(20\d\d\)|[Cc]ondition \(\d\)|(?:Theorem|Proposition) \d|Figure \d")
WINDOW_ONLY = re.compile(r"(?i)\b(press|drag|click|flip|menu|reshuffle|space pauses|open a)\b")
NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?%?")


def as_read(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", markup)).split())


def test_every_lesson_has_its_claims():
    assert {name.split(",")[0] for name in CLAIMS} == {path.stem for path in built_in_lessons()}


@pytest.mark.parametrize("name", CLAIMS)
def test_every_number_and_outcome_is_true_of_the_run(name, request):
    stem, _, stand_in = name.partition(",")
    if "usps" in stem and not stand_in:
        request.getfixturevalue("usps_at_hand")
    lesson = load_lesson(asset("lessons", f"{stem}.toml"), Progress(), usps_wanted=not stand_in)
    for slide, (numbers, outcome) in zip(lesson.slides, CLAIMS[name], strict=True):
        facts = Facts(slide.session)
        words = "\n\n".join([slide.text, *((slide.question, *slide.choices) if slide.question else ())])
        computed = [f"{each:,}" if isinstance(each, int) else each for each in numbers(facts)]
        assert NUMBER.findall(REFERENCE.sub("", as_read(lesson.html(words)))) == computed, slide.text
        assert outcome(facts), slide.text


@pytest.mark.parametrize("path", built_in_lessons(), ids=lambda path: path.stem)
def test_a_web_page_gives_no_order_that_needs_the_window(path):
    for step in read_lesson_file(path).steps:
        for view in filter(None, (step, step.reveal)):
            assert not WINDOW_ONLY.search(f"{view.text} {view.stand_in_text} {view.page_text}"), view.text
