"""Turn a lesson into a handout: one web page that needs neither tcmviz nor a network.

The page cannot run anything, so its sliders step through pictures that were drawn beforehand. Each position
of a slider is a *stop*. `plan_slider` chooses a slide's stops, `gui.lessons.drawing` draws them, and
`page_of` puts the pictures into the page.
"""

import hashlib
import io
import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from typing import Any

from jinja2 import Environment, StrictUndefined
from msgspec import structs
from PIL import Image

from tcmviz.errors import Refusal
from tcmviz.formats.lessons.reading import Lesson, Slide
from tcmviz.options.building import build_experiment
from tcmviz.options.recovering import nameable_options
from tcmviz.support.resources import asset
from tcmviz.text.wording import level

_LEVELS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5)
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
    },
    "k": {
        "k": ("Neighbours, K", (1, 3, 10, 30, 100, 300)),
        "k_growth": ("K grows as n to the power", (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)),
    },
}
MOST_BYTES = 8_000_000
# These are tried in turn until the page fits. Each is a scale for the pictures and a stride for the stops.
_REDUCTIONS = ((1, 1), (0.75, 1), (0.5, 1), (0.5, 2), (0.5, 100), (0.35, 100))
_QUALITY = 80


@dataclass(frozen=True)
class SliderPlan:
    title: str
    stops: dict[str, Slide]
    """The slide to draw at each stop, by the stop's label and in order."""
    start: str
    """The label of the stop that the lesson's words describe."""


def plan_slider(slide: Slide) -> SliderPlan:
    """Choose what a slide's slider changes, and its stops. A slide with no slider has one stop."""
    name, session = _slider_name(slide), slide.session
    trials = _trials(slide)
    if slide.play:  # A run that is about to be played has nothing to show yet.
        session = structs.replace(session, trial=trials[0 if slide.play <= _FASTEST_READABLE else -1])
    slide = replace(slide, session=session, play=None)

    def but(**changes: Any) -> Slide:
        return replace(slide, session=structs.replace(session, **changes))

    if name == "delta":
        stops = {level(each): but(significance=each) for each in _among(_LEVELS, session.significance)}
        return SliderPlan("Significance, δ", stops, level(session.significance))
    if name == "trial":
        stops = {f"{each:,}": but(trial=each) for each in _among(trials, session.trial)}
        return SliderPlan("Trial", stops, f"{session.trial:,}")
    experiment = session.experiment
    options, offered = nameable_options(experiment), _OPTIONS.get(name, {})
    option = next((each for each in offered if each in options), next(iter(offered), ""))
    if not option or (name == "k" and option not in experiment.predictor.parameters()):
        return SliderPlan("", {"": slide}, "")
    title, values = offered[option]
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
    return SliderPlan(title, stops, _label(start))


def _slider_name(slide: Slide) -> str:
    """Return what the slider changes. By default a question has none, which would give its answer."""
    if slide.slider or slide.question or slide.conceal:
        return slide.slider or "none"
    if slide.play:
        return "trial"
    return next((name for name in slide.controls if name == "delta" or name in _OPTIONS), "none")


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
class PanelPicture:
    webp: bytes
    width: int
    """The width at which the panel was laid out. The image itself has more pixels, for sharp screens."""
    height: int
    is_wide: bool
    words: str
    """A description for a reader who cannot see the picture."""


@dataclass(frozen=True)
class DrawnStop:
    label: str
    pictures: tuple[PanelPicture, ...]
    remark: str
    """The words of the tab's banner."""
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


def as_webp(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "WEBP", quality=_QUALITY, method=2)
    return buffer.getvalue()


def page_of(lesson: Lesson, slides: Sequence[DrawnSlide], most_bytes: int = MOST_BYTES) -> bytes:
    """Return the page. To fit within `most_bytes`, a long lesson gives up sharpness first, and then stops."""
    data_url = cache(_data_url)
    for scale, stride in _REDUCTIONS:
        kept = [each.thinned(stride) for each in slides]
        pictures = (picture for each in kept for stop in each.stops for picture in stop.pictures)
        page = _render(lesson, kept, {each.webp: data_url(each.webp, scale) for each in pictures})
        if len(page) < most_bytes:
            return page
    raise Refusal(
        f"{lesson.path.name} does not fit a page of {most_bytes / 1e6:g} MB: "
        "split it, or give its steps fewer `panels`."
    )


def _data_url(webp: bytes, scale: float) -> str:
    if scale != 1:
        with Image.open(io.BytesIO(webp)) as image:
            size = (round(image.width * scale), round(image.height * scale))
            webp = as_webp(image.resize(size, Image.Resampling.LANCZOS))
    return f"data:image/webp;base64,{b64encode(webp).decode()}"


def _render(lesson: Lesson, slides: list[DrawnSlide], addresses: dict[bytes, str]) -> bytes:
    """Fill in the template. Each slide's first pictures are in the HTML, so that the page reads without its
    script.

    The pictures of the other stops go in a list for the script, where each appears only once.
    """
    spares: dict[str, int] = {}

    def for_script(stop: DrawnStop, start: DrawnStop) -> object:
        pictures = [
            (None if new.webp == old.webp else spares.setdefault(addresses[new.webp], len(spares)), new.words)
            for new, old in zip(stop.pictures, start.pictures, strict=True)
        ]
        return {"label": stop.label, "remark": stop.remark, "caption": stop.caption, "pictures": pictures}

    template, style, script = (
        asset("handout", name).read_text("utf-8") for name in ("page.html", "style.css", "script.js")
    )
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return (
        environment.from_string(template)
        .render(
            lesson=lesson,
            steps=[list(group) for _, group in groupby(slides, lambda each: each.slide.step)],
            addresses=addresses,
            stops_of=lambda drawn: [for_script(stop, drawn.stops[drawn.start]) for stop in drawn.stops],
            spares=lambda: list(spares),
            style=style,
            script=script,
            script_digest=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        )
        .encode()
    )
