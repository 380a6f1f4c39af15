"""The names by which a tab, a page or a panel can be asked for."""

from collections.abc import Iterator
from dataclasses import dataclass

from tcmviz.errors import Refusal
from tcmviz.formats.session import Session, TabName
from tcmviz.gui.tabs.layout import PURPOSES, tab_named


@dataclass(frozen=True)
class ViewAddress:
    tab: TabName
    page: str = ""
    panel: str | None = None


def find_view(name: str | None, session: Session) -> ViewAddress:
    """TAB, TAB/PAGE, a panel's key, or a page's alone. What a name leaves open is as in the session."""
    name = session.tab if name is None else name.strip().lower()
    tabs = [tab for tab in PURPOSES if tab == name.partition("/")[0]]
    if tabs and name == tabs[0]:
        return ViewAddress(tabs[0], session.page if name == session.tab else "")
    # Looking at a tab imports it, so the search stops as soon as it can.
    for tab in tabs or sorted(PURPOSES, key=lambda each: each != session.tab):
        for known, address in _views(tab, session.page):
            if known == name:
                return address
    for tab in PURPOSES:
        if any(page.key == name for page in tab_named(tab).pages):
            return ViewAddress(tab, name)
    raise Refusal(f"No view is named {name!r}: choose {_choices()}.")


def _views(tab: TabName, first_page: str = "") -> Iterator[tuple[str, ViewAddress]]:
    for page in sorted(tab_named(tab).pages, key=lambda each: each.key != first_page):
        yield f"{tab}/{page.key}", ViewAddress(tab, page.key)
        for place in page.places:
            yield place.panel.key, ViewAddress(tab, page.key, place.panel.key)


def _choices() -> str:
    views = {name: address for tab in PURPOSES for name, address in _views(tab)}
    pages = ", ".join(name for name, address in views.items() if not address.panel)
    panels = ", ".join(name for name, address in views.items() if address.panel)
    return f"a tab ({', '.join(PURPOSES)}), a page ({pages}) or a panel ({panels})"
