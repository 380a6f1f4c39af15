"""Turn a lesson into a handout, which is one web page, and the built-in lessons into a linked course.

The page cannot run anything, so its sliders step through pictures that were drawn beforehand. Each position
of a slider is a *stop*. `plan_slider` chooses a slide's stops, `gui.export.handout` draws them, and
`page_of` puts the pictures into the page.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from typing import Any

from msgspec import structs

from tcmviz.errors import Refusal
from tcmviz.formats.lessons.course import LECTURES, CourseLesson, course_lessons
from tcmviz.formats.lessons.reading import Lesson, Slide
from tcmviz.formats.web_page import Figure, PageLine, render
from tcmviz.options.building import build_experiment
from tcmviz.options.recovering import nameable_options
from tcmviz.teachers.teacher import is_recorded
from tcmviz.text.wording import level

INDEX = "index.html"

_LEVELS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
_NEARBY = (0.4, 0.6, 0.8, 1.2, 1.5, 2)
_CALIBRATION_SIZES = (19, 49, 99, 199, 499, 999)
_SHARES_OF_A_RUN = (0.02, 0.05, 0.1, 0.25, 0.5, 0.75, 1)
_TRIALS_IN_A_ROW, _FASTEST_READABLE = 8, 3

# For each slider, the options that it can set, with their titles and stops. If the experiment uses none of
# them, the slider sets the first.
_OPTIONS: dict[str, dict[str, tuple[str, tuple[Any, ...]]]] = {
    "lag": {
        "lag": ("Lag, in trials", (0, 3, 10, 30, 100, 300, 1_000)),
        "lag_growth": ("Lag, as a multiple of n", (0.0, 0.1, 0.25, 0.5, 1.0, 2.0)),
        "lag_random": ("Random lag, up to", (0, 3, 10, 30, 100, 300, 1_000)),
    },
    "laziness": {
        "every": ("One label in", (1, 2, 5, 10, 20, 50)),
        "probability": ("Chance of a label", (0.02, 0.05, 0.1, 0.2, 0.5, 1.0)),
        "stop_after": ("Labels stop after", (10, 30, 100, 300, 1_000)),
        "sparse": ("Labels only at", ("k^2", "k^3", "exp(sqrt(k)/ln(k))", "exp(sqrt(k))", "2^k")),
        "ask_besides": ("Share of the other labels, at random", (0.0, 0.05, 0.1, 0.2, 0.5, 1.0)),
    },
    "k": {
        "k": ("Neighbours, K", (1, 3, 10, 30, 100, 300)),
        "k_growth": ("K grows as n to the power", (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)),
    },
}
MOST_BYTES = 8_000_000
# These are tried in turn until the page fits. Each is a scale for the pictures and a stride for the stops.
_REDUCTIONS = ((1, 1), (0.75, 1), (0.5, 1), (0.5, 2), (0.5, 100), (0.35, 100))


@dataclass(frozen=True)
class SliderPlan:
    name: str
    """What the slider changes, as a lesson's `slider` names it."""
    title: str
    stops: dict[str, Slide]
    """The slide to draw at each stop, by the stop's label and in order."""
    start: str
    """The label of the stop that the lesson's words describe."""


def plan_slider(slide: Slide, *, nearby: bool = False) -> SliderPlan:
    """Choose what a slide's slider changes, and its stops. A slide with no slider has one stop.

    With `nearby`, the stops of δ keep close to the slide's own, for plots that cannot show the usual ones.
    """
    name, session = _slider_name(slide), slide.session
    trials = _trials(slide)
    if slide.play:  # A run that is about to be played has nothing to show yet.
        session = structs.replace(session, trial=trials[0 if slide.play <= _FASTEST_READABLE else -1])
    slide = replace(slide, session=session, play=None)

    def but(**changes: Any) -> Slide:
        return replace(slide, session=structs.replace(session, **changes))

    if name == "delta":
        levels = _levels_near(session.delta) if nearby else _LEVELS
        stops = {level(each): but(delta=each) for each in _among(levels, session.delta)}
        return SliderPlan(name, "Error rate allowed, δ", stops, level(session.delta))
    if name == "trial":
        stops = {f"{each:,}": but(trial=each) for each in _among(trials, session.trial)}
        return SliderPlan(name, "Trial", stops, f"{session.trial:,}")
    experiment = session.experiment
    options, offered = nameable_options(experiment), _OPTIONS.get(name, {})
    if "ask" in options:
        options = {"ask_besides": 0.0, **options}
    if name == "lag" and ("lag_label" in options or is_recorded(experiment.teacher)):
        offered = {}  # No stop of a lag for all labels would stand for this slide.
    option = next((each for each in offered if each in options), next(iter(offered), ""))
    if not option or (name == "k" and option not in experiment.predictor.parameters()):
        return SliderPlan("none", "", {"": slide}, "")
    title, values = offered[option]
    if option == "stop_after" and (fits := experiment.predictor.fit_sizes(experiment.length)):
        # Labels that stop before the model is fitted would leave nothing to calibrate.
        values = tuple(fits[0] + size for size in _CALIBRATION_SIZES)
    own = options.get(option, values[0])
    if isinstance(own, str):
        own = re.sub(r"\.0\b", "", own)  # k^2.0 is k^2.
    start, stops = own[1] if option == "k_growth" else own, {}
    for value in _among(values, start):
        setting = (own[0], value, *own[2:]) if option == "k_growth" else value
        if value == start:
            stops[_label(value)] = slide
        elif not isinstance(value, int) or value < experiment.length:
            with suppress(Refusal):  # The value is past this predictor's limit.
                stops[_label(value)] = but(experiment=build_experiment({option: setting}, experiment))
    return SliderPlan(name, title, stops, _label(start))


def _slider_name(slide: Slide) -> str:
    """Return what the slider changes. By default a question has none, which would give its answer."""
    if slide.slider or slide.question or slide.conceal:
        return slide.slider or "none"
    if slide.play:
        return "trial"
    return next((name for name in slide.controls if name == "delta" or name in _OPTIONS), "none")


def _levels_near(delta: float) -> list[float]:
    return [each for factor in _NEARBY if (each := float(f"{factor * delta:.2g}")) < 1]


def _trials(slide: Slide) -> list[int]:
    """Return the trials to stop at: each one in a short or slow run, and otherwise a spread."""
    length, first = slide.session.experiment.length, max(slide.session.trial, 1)
    if slide.play and slide.play <= _FASTEST_READABLE:
        return list(range(first, min(first + _TRIALS_IN_A_ROW, length + 1)))
    if length <= 2 * _TRIALS_IN_A_ROW:
        return list(range(1, length + 1))
    return [max(round(share * length), 1) for share in _SHARES_OF_A_RUN]


def _among(values: Iterable[Any], own: Any) -> list[Any]:
    """Return the usual values with the slide's own among them, sorted if they are numbers."""
    every = list(dict.fromkeys([*values, own]))
    return every if isinstance(own, str) else sorted(every)


def _label(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:,.10g}"


@dataclass(frozen=True)
class DrawnStop:
    label: str
    figures: tuple[Figure, ...]
    banner: tuple[PageLine, ...]
    """The words that the window shows above the panels, such as the verdict on calibration."""
    caption: str


@dataclass(frozen=True)
class DrawnSlide:
    slide: Slide
    slider_title: str
    stops: tuple[DrawnStop, ...]
    start: int

    def thinned(self, stride: int) -> "DrawnSlide":
        """Keep one stop in every `stride`, always including the one at which the slider starts."""
        return replace(self, stops=self.stops[self.start % stride :: stride], start=self.start // stride)

    @property
    def figures(self) -> list[tuple[Figure, list[int]]]:
        """Each distinct figure, in the order of the panels, with the stops at which it is shown."""
        shown_at: dict[tuple[int, Figure], list[int]] = {}
        for index, stop in enumerate(self.stops):
            for place_and_figure in enumerate(stop.figures):
                shown_at.setdefault(place_and_figure, []).append(index)
        return [(key[1], shown_at[key]) for key in sorted(shown_at, key=lambda key: key[0])]


def file_name(lesson: CourseLesson) -> str:
    """Return the name of a lesson's page within the course's folder."""
    return f"{lesson.path.stem}.html"


def index_page() -> bytes:
    return render("course.html", lectures=LECTURES, file_name=file_name)


def page_of(
    lesson: Lesson, slides: Sequence[DrawnSlide], most_bytes: int = MOST_BYTES, *, in_course: bool = False
) -> bytes:
    """Return the page. To fit within `most_bytes`, a long lesson gives up sharpness first, and then stops.

    A page `in_course` links to the index, and to the lessons before and after it.
    """
    coarser = cache(Figure.coarser)
    words = [(each.slide.step, each.slide.question, each.slide.choices) for each in slides]
    for scale, stride in _REDUCTIONS:
        kept = [each.thinned(stride) for each in slides]
        page = render(
            "lesson.html",
            "lesson.js",
            lesson=lesson,
            steps=[list(group) for _, group in groupby(kept, lambda each: each.slide.step)],
            reduced=lambda figure, scale=scale: figure if scale == 1 else coarser(figure, scale),
            # The browser keeps the answers under this key, so a lesson with new questions starts afresh.
            key=hashlib.sha256(repr((lesson.title, words)).encode()).hexdigest()[:16],
            links=_links(lesson) if in_course else None,
        )
        if len(page) < most_bytes:
            return page
    raise Refusal(
        f"{lesson.path.name} does not fit a page of {most_bytes / 1e6:g} MB: "
        "split it, or give its steps fewer `panels`."
    )


def _links(lesson: Lesson) -> dict[str, object]:
    """Return a built-in lesson's lecture and its neighbours in the course, as the template names them."""
    course = course_lessons()
    place = [each.path for each in course].index(lesson.path)
    lecture = next(each for each in LECTURES if course[place] in each.lessons)
    return {
        "index": INDEX,
        "lecture": f"Lecture {LECTURES.index(lecture) + 1}. {lecture.title}",
        "before": [(each.title, file_name(each)) for each in course[:place][-1:]],
        "after": [(each.title, file_name(each)) for each in course[place + 1 : place + 2]],
    }
