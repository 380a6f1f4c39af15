"""Checking that a lesson names only pages and panels that the window has."""

from tcmviz.errors import Refusal
from tcmviz.formats.lessons.reading import Lesson
from tcmviz.gui.tabs.layout import panel_keys, tab_named


def require_known_places(lesson: Lesson) -> None:
    for slide in lesson.slides:
        tab, where = tab_named(slide.session.tab), f"Step {slide.step} of {lesson.path.name}"
        pages = [page.key for page in tab.pages]
        if slide.session.page not in ("", *pages):
            raise Refusal(
                f"{where}: its tab has no page {slide.session.page!r}; choose from {', '.join(pages)}."
            )
        panels = [place.panel.key for place in tab.page(slide.session.page).places]
        if unknown := [key for key in slide.panels if key not in panels]:
            raise Refusal(f"{where}: its page has no panel {unknown[0]!r}; choose from {', '.join(panels)}.")
        for key in (each.partition("/")[0] for each in slide.session.display.plots):
            # A display carries over to other pages. Looking at a tab imports it, so this page comes first.
            if key not in panels and key not in (known := panel_keys()):
                raise Refusal(f"{where}: no panel is named {key!r}; choose from {', '.join(known)}.")
