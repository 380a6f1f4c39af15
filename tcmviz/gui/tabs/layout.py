"""A tab is a few pages, and a page is panels at shares of its width and height."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from PySide6.QtWidgets import QWidget

from tcmviz.gui.bridge import Bridge
from tcmviz.gui.panels.panel import Panel
from tcmviz.workbench.view import View


@dataclass(frozen=True)
class Place:
    panel: type[Panel]
    across: tuple[float, float] = (0, 1)
    down: tuple[float, float] = (0, 1)


@dataclass(frozen=True)
class Page:
    key: str
    title: str
    places: Sequence[Place]
    rearranged: Callable[[View], Sequence[Place] | None] = lambda view: None
    """Another arrangement of the same panels, where the view calls for one."""

    def arranged(self, view: View, enlarged: Collection[str]) -> list[Place]:
        """If any of its panels are `enlarged`, they alone are stretched over the page."""
        places = self.rearranged(view) or self.places
        kept = [place for place in places if place.panel.key in enlarged] or places
        across, down = _stretched([each.across for each in kept]), _stretched([each.down for each in kept])
        return [Place(place.panel, *spans) for place, *spans in zip(kept, across, down, strict=True)]


def _stretched(spans: list[tuple[float, float]]) -> list[tuple[float, float]]:
    low, high = min(start for start, _ in spans), max(stop for _, stop in spans)
    return [((start - low) / (high - low), (stop - low) / (high - low)) for start, stop in spans]


class Banner(QWidget):
    """A strip above every page of a tab, as tall as its layout asks."""

    def __init__(self, bridge: Bridge) -> None:
        super().__init__()
        self.bridge, self.bench = bridge, bridge.bench

    def draw(self, view: View) -> None:
        raise NotImplementedError

    def complete(self) -> None:
        """Start any study that waits for a button: `tcmviz figure` has nobody to press it."""


@dataclass(frozen=True)
class Tab:
    pages: Sequence[Page]
    banner: type[Banner] | None = None

    def page(self, key: str) -> Page:
        return next((page for page in self.pages if page.key == key), self.pages[0])
