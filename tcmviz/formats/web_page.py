"""What handouts and reports share: a panel as part of a web page, and the filling in of a template.

Such a page is one file that needs no network. Only a panel's plots are a picture. Its title, legend and
remarks stay text, so they wrap on a phone and can be searched, copied and read aloud. The templates are in
`assets/pages/`.
"""

import hashlib
import io
from base64 import b64encode
from dataclasses import dataclass, replace
from functools import cache

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image

from tcmviz.support.resources import asset

_COLOURS = 128


@dataclass(frozen=True)
class PageImage:
    webp: bytes
    width: int
    """The width at which it was laid out, and is shown. The image has more pixels, for sharp screens."""
    height: int

    @classmethod
    def of(cls, image: Image.Image, width: int, height: int) -> "PageImage":
        """Compress an image. A plot has few colours, so a palette keeps it both sharp and small."""
        buffer = io.BytesIO()
        few_colours = image.quantize(_COLOURS, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)
        # The palette's white is an average with the palest edges, and would show against the page's.
        few_colours.putpalette([255 if each > 250 else each for each in few_colours.getpalette() or ()])
        few_colours.save(buffer, "WEBP", lossless=True, quality=30, method=2)
        return cls(buffer.getvalue(), width, height)

    @property
    def address(self) -> str:
        return f"data:image/webp;base64,{b64encode(self.webp).decode()}"

    def coarser(self, scale: float) -> "PageImage":
        """Return the picture with fewer pixels, to be shown at the same size."""
        with Image.open(io.BytesIO(self.webp)) as image:
            size = (round(image.width * scale), round(image.height * scale))
            return self.of(image.convert("RGB").resize(size, Image.Resampling.BOX), self.width, self.height)


@dataclass(frozen=True)
class PageLine:
    """A line of a panel's words."""

    text: str
    colour: str
    bold: bool


@dataclass(frozen=True)
class Figure:
    """One panel. It has no pictures if it is all words."""

    title: str
    legend: tuple[tuple[str, str, str], ...] = ()
    """The symbol, colour and meaning of each entry."""
    above: tuple[PageLine, ...] = ()
    pictures: tuple[PageImage, ...] = ()
    """The plots laid out for a large screen and then, unless that fits one too, for a phone."""
    below: tuple[PageLine, ...] = ()
    description: str = ""
    """What the plots show, for a reader who cannot see them."""
    table: tuple[tuple[str, ...], ...] = ()
    """The cells of a panel that is only a table, with the headings first."""

    def coarser(self, scale: float) -> "Figure":
        return replace(self, pictures=tuple(each.coarser(scale) for each in self.pictures))


def render(template: str, script: str = "", **values: object) -> bytes:
    """Fill in a template. The page is allowed to run its one `script`, and to fetch nothing."""
    code = asset("pages", script).read_text("utf-8") if script else ""
    digest = b64encode(hashlib.sha256(code.encode()).digest()).decode()
    return _templates().get_template(template).render(script=code, script_digest=digest, **values).encode()


@cache
def _templates() -> Environment:
    return Environment(
        loader=FileSystemLoader(asset("pages")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
