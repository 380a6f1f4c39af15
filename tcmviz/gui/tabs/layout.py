"""A tab is a few pages, and a page gives each of its panels a share of its width and height."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import pairwise

from tcmviz.experiment import Experiment
from tcmviz.formats.session import TabName
from tcmviz.gui.panels.panel import Banner, Panel
from tcmviz.workbench.view import View

Span = tuple[float, float]
PURPOSES: dict[TabName, str] = {
    "live": "The TCM at work, trial by trial",
    "calibration": "Whether errors come at the promised rate",
    "tuning": "Which K, or which predictor, gives the fewest uncertain regions",
    "theory": "Where the success curve comes from",
}


@dataclass(frozen=True)
class Place:
    """Where a panel goes, in shares of the page from its top left corner."""

    panel: type[Panel]
    across: Span = (0, 1)
    down: Span = (0, 1)


@dataclass(frozen=True)
class Page:
    key: str
    title: str
    places: Sequence[Place]
    rearranged: Callable[[View], Sequence[Place] | None] = lambda view: None
    """Gives another arrangement if the view calls for one, and otherwise None."""
    has_banner: bool = True
    applies: Callable[[Experiment], bool] = lambda experiment: True
    """Says whether the page has anything to show for an experiment. If not, it has no button.

    The page is not taken away from a user who is looking at it, so its panels must then say what they lack.
    """
    also: Sequence[type[Panel]] = ()
    """The panels that only the other arrangements show."""

    @property
    def panels(self) -> list[type[Panel]]:
        return [*(place.panel for place in self.places), *self.also]

    def arranged(self, view: View, enlarged: Collection[str]) -> list[Place]:
        """Return the panels' places. If any are `enlarged`, those alone are stretched over the page."""
        places = self.rearranged(view) or self.places
        kept = [place for place in places if place.panel.key in enlarged]
        if len(named := [panel for panel in self.panels if panel.key in enlarged]) > len(kept):
            # A lesson or a figure may ask for a panel of another arrangement.
            edges = [index / len(named) for index in range(len(named) + 1)]
            return [Place(panel, across) for panel, across in zip(named, pairwise(edges), strict=True)]
        if not kept:
            return list(places)
        return [
            Place(
                place.panel,
                _stretched(place.across, [each.across for each in kept if _overlap(each.down, place.down)]),
                _stretched(place.down, [each.down for each in kept]),
            )
            for place in kept
        ]


def _overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def _stretched(span: Span, among: list[Span]) -> Span:
    """Return where a span lies once the gaps `among` the spans are closed up, so that they fill 0 to 1."""
    edges = sorted({edge for each in among for edge in each})
    covered = [part for part in pairwise(edges) if any(_overlap(part, each) for each in among)]

    def upto(edge: float) -> float:
        return sum(stop - start for start, stop in covered if stop <= edge)

    return upto(span[0]) / upto(1), upto(span[1]) / upto(1)


@dataclass(frozen=True)
class Tab:
    pages: Sequence[Page]
    banner: type[Banner] | None = None

    def page(self, key: str) -> Page:
        return next((page for page in self.pages if page.key == key), self.pages[0])

    def offered(self, experiment: Experiment, on_show: str | None = None) -> list[Page]:
        """Return the pages that the user can turn to: those that apply, and the one that is on show."""
        shown = None if on_show is None else self.page(on_show)
        return [page for page in self.pages if page is shown or page.applies(experiment)]


def tab_named(name: TabName) -> Tab:
    """Return a tab. Its module is imported only now, which keeps the start of the program quick."""
    tab: Tab = import_module(f"tcmviz.gui.tabs.{name}").TAB
    return tab


def panel_keys() -> list[str]:
    pages = (page for name in PURPOSES for page in tab_named(name).pages)
    return sorted({panel.key for page in pages for panel in page.panels})
