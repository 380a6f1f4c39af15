"""Colours, type and sizes. One colour has one meaning everywhere."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict, dataclass, replace
from functools import cache, lru_cache
from string import Template
from weakref import WeakSet

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from tcmviz.gui.startup import owns
from tcmviz.support.colours import EMPTY_VIOLET, ERROR_RED, UNCERTAIN_AMBER
from tcmviz.support.resources import asset

FAMILY = "DejaVu Sans"
SMALL, NORMAL, TITLE, LARGE = 12, 13, 14, 18
"""Sizes of type in pixels, before presentation mode enlarges them."""


@dataclass(frozen=True)
class Theme:
    dark: bool
    paper: str
    surface: str
    wash: str
    rule: str
    faint: str
    muted: str
    ink: str
    accent: str
    good: str
    error: str
    uncertain: str
    empty: str
    labels: tuple[str, ...]
    """The colours of the labels. None resembles that of an error, an uncertain region or an empty one."""
    scale: float = 1.0
    presenting: bool = False
    enlargement: float = 1.0
    """How much larger than usual a presenter wants the words and the plots, as far as they have room."""

    def label(self, index: int) -> str:
        return self.labels[index % len(self.labels)]

    def faded(self, colour: str, strength: float) -> str:
        """Mix a colour with the paper. A strength of 1 gives the colour itself."""
        return mix(self.paper, colour, strength)

    def readable(self, colour: str) -> str:
        """Return the same hue with enough contrast for text."""
        return colour if self.dark else _darkened(colour)

    def of_tone(self, tone: str) -> str:
        """Return the colour of a tone, which is the name of a field or itself a colour. Amber is darkened."""
        return self.readable(self.uncertain) if tone == "uncertain" else str(getattr(self, tone, tone))

    def px(self, length: float) -> int:
        """Enlarge a length in pixels by the theme's scale."""
        return round(length * self.scale)

    def stroke(self, width: float) -> float:
        return width * self.scale * (1.3 if self.presenting else 1)

    def font(self, size: float = NORMAL, bold: bool = False) -> QFont:
        return font_of(self.px(size), bold)


LIGHT = Theme(
    dark=False,
    paper="#ffffff",
    surface="#f2f4f8",
    wash="#e3ecfa",
    rule="#c9d0da",
    faint="#98a2b0",
    muted="#5b6675",
    ink="#1c2430",
    accent="#2161c9",
    good="#17794a",
    error=ERROR_RED,
    uncertain=UNCERTAIN_AMBER,
    empty=EMPTY_VIOLET,
    labels=(
        *("#0072b2", "#009e73", "#cc79a7", "#56b4e9", "#8c613c"),
        *("#5f6f82", "#8fa31e", "#882255", "#117733", "#1fa3b0"),
    ),
)
DARK = Theme(
    dark=True,
    paper="#161b22",
    surface="#1f2630",
    wash="#24344d",
    rule="#3a4452",
    faint="#6b7686",
    muted="#a3aebd",
    ink="#e8edf4",
    accent="#6aa5ff",
    good="#5cc98f",
    error="#ff6b63",
    uncertain="#f2b134",
    empty="#a595ff",
    labels=(
        *("#3d9be0", "#25c196", "#e592c0", "#9ad5f7", "#c0946b"),
        *("#94a4b8", "#b5c94a", "#cf5f97", "#56a86c", "#4fd0dc"),
    ),
)

_current = LIGHT
_magnified: Theme | None = None
_UNCHANGED = nullcontext()
_dressed: WeakSet[QWidget] = WeakSet()


def current() -> Theme:
    """Return the theme to draw with, which is at a larger scale inside `magnified`."""
    return _magnified or _current


def of_widgets() -> Theme:
    """Return the theme that widgets are laid out in, even while a magnified plot is being drawn."""
    return _current


def magnified(factor: float) -> AbstractContextManager[None]:
    """Enlarge all that a plot measures and paints in this block: its type, its marks and its lines."""
    return _UNCHANGED if factor == 1 and _magnified is None else _magnifying(factor)


@contextmanager
def _magnifying(factor: float) -> Iterator[None]:
    global _magnified
    earlier = _magnified
    _magnified = None if factor == 1 else replace(_current, scale=_current.scale * factor)
    try:
        yield
    finally:
        _magnified = earlier


@lru_cache(maxsize=1024)
def mix(first: str, second: str, share: float) -> str:
    one, other = QColor(first), QColor(second)
    channels = ((one.red(), other.red()), (one.green(), other.green()), (one.blue(), other.blue()))
    return "#" + "".join(f"{round(a + (b - a) * share):02x}" for a, b in channels)


@lru_cache(maxsize=256)
def _darkened(colour: str) -> str:
    return colour if QColor(colour).lightnessF() < 0.36 else mix(colour, "#000000", 0.2)


@lru_cache(maxsize=128)
def font_of(pixels: int, bold: bool) -> QFont:
    font = QFont(FAMILY)
    font.setPixelSize(pixels)
    font.setBold(bold)
    return font


def apply(dark: bool = False, scale: float = 1.0, presenting: bool = False, enlargement: float = 1.0) -> None:
    """Restyle tcmviz's widgets. In someone else's application, those are the ones passed to `dress`."""
    restore(replace(DARK if dark else LIGHT, scale=scale, presenting=presenting, enlargement=enlargement))


def restore(wanted: Theme) -> None:
    """Put a theme in force, such as one that `current` gave earlier."""
    global _current
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    _load_fonts()
    is_new, _current = (wanted.dark, wanted.scale) != (_current.dark, _current.scale), wanted
    if not owns(application):
        for widget in filter(isValid, list(_dressed)) if is_new else ():
            dress(widget)
    elif is_new or not application.styleSheet():
        if not application.styleSheet():
            application.setStyle("Fusion")
        application.setFont(wanted.font())
        application.setPalette(_palette(wanted))
        application.setStyleSheet(_style_sheet("style.qss"))


def dress(widget: QWidget) -> None:
    """Keep a top-level widget and its children in the theme, even if the application is not tcmviz's own."""
    if not owns(QApplication.instance()):
        _dressed.add(widget)
        widget.setObjectName("dressed")
        widget.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        widget.setPalette(_palette(_current))
        widget.setStyleSheet(_style_sheet("style-as-guest.qss") + _style_sheet("style.qss"))


@cache
def _load_fonts() -> None:
    for font in asset("fonts").glob("*.ttf"):
        QFontDatabase.addApplicationFont(str(font))


def _style_sheet(name: str) -> str:
    scaled = re.sub(
        r"(\d+)px", lambda found: f"{_current.px(int(found[1]))}px", asset(name).read_text("utf-8")
    )
    return Template(scaled).substitute(asdict(_current), icons=asset("icons").as_posix())


def _palette(theme: Theme) -> QPalette:
    palette, role = QPalette(QColor(theme.surface), QColor(theme.paper)), QPalette.ColorRole
    for colour, roles in (
        (theme.paper, (role.Window, role.Base, role.HighlightedText, role.ToolTipBase)),
        (theme.ink, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (theme.surface, (role.Button, role.AlternateBase)),
        (theme.accent, (role.Highlight, role.Link)),
        (theme.faint, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.faint))
    return palette
