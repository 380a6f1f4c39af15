"""From a lesson and its pictures to one HTML file, within a limit on its size."""

import hashlib
import io
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby

from jinja2 import Environment, StrictUndefined
from PIL import Image

from tcmviz.errors import Refusal
from tcmviz.formats.lessons.reading import Lesson, Slide
from tcmviz.support.resources import asset

MOST_BYTES = 8_000_000
# Tried in turn: the scale of the pictures, and how many of a slider's stops go to one that is kept.
_REDUCTIONS = ((1, 1), (0.75, 1), (0.5, 1), (0.5, 2), (0.5, 100), (0.35, 100))
_QUALITY = 80


@dataclass(frozen=True)
class PanelPicture:
    webp: bytes
    width: int
    """With `height`, as it was laid out. It has more pixels."""
    height: int
    is_wide: bool
    words: str
    """For a reader who cannot see it."""


@dataclass(frozen=True)
class DrawnStop:
    label: str
    pictures: tuple[PanelPicture, ...]
    remark: str
    """What the tab's banner says."""
    caption: str


@dataclass(frozen=True)
class DrawnSlide:
    slide: Slide
    slider_title: str
    stops: tuple[DrawnStop, ...]
    start: int

    def thinned(self, stride: int) -> "DrawnSlide":
        return replace(self, stops=self.stops[self.start % stride :: stride], start=self.start // stride)


def as_webp(image: Image.Image) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "WEBP", quality=_QUALITY, method=2)
    return buffer.getvalue()


def page_of(lesson: Lesson, slides: Sequence[DrawnSlide], most_bytes: int = MOST_BYTES) -> bytes:
    """A long lesson gives up sharpness first, and then the stops of its sliders."""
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
    """A slide's own pictures stand in the page, so that it reads with no script. The rest are listed once."""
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
