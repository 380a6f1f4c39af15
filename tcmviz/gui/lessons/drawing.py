"""Draw a lesson's pictures for its handout. Each panel is drawn alone, so that a phone can stack them."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

from PIL import Image
from PySide6.QtCore import QSize
from PySide6.QtWidgets import QWidget

from tcmviz.errors import Refusal
from tcmviz.formats.handout import DrawnSlide, DrawnStop, PanelPicture, as_webp, plan_slider
from tcmviz.formats.lessons.reading import Lesson, Slide
from tcmviz.gui.controls.bound import Control
from tcmviz.gui.export.offscreen import ViewAddress, draw_to_the_end, drawn_offscreen, drive
from tcmviz.gui.export.page import ExportPage, view_on_show
from tcmviz.gui.export.writing import image_of, until_settled
from tcmviz.gui.lessons.controller import require_known_places
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.plotting.marks import TextMark
from tcmviz.gui.tabs.layout import Place, tab_named
from tcmviz.gui.text import Text
from tcmviz.workbench.lesson_player import show_slide

_WIDTHS, _NARROWEST_PLOT = (430, 540, 680), 190
_LOWEST, _HIGHEST = 290, 380
_PAGE = QSize(1100, 640)
_DENSITY = 2


def draw_lesson(lesson: Lesson, report: Callable[[float], object]) -> list[DrawnSlide]:
    """Draw every slide at every stop of its slider, and call `report` with the share that is done."""
    require_known_places(lesson)
    first = lesson.slides[0].session
    address, drawn = ViewAddress("live", "", "trial"), []
    with drawn_offscreen(first, address, _PAGE, captioned=False) as export_page:
        for index, slide in enumerate(lesson.slides):
            report(index / len(lesson.slides))
            try:
                drawn.append(_draw_slide(export_page, slide))
            except Refusal as refusal:
                raise Refusal(f"Step {slide.step} of {lesson.path.name}: {refusal}") from None
    return drawn


def _draw_slide(export_page: ExportPage, slide: Slide) -> DrawnSlide:
    plan = plan_slider(slide)
    _show(export_page, plan.stops[plan.start])
    page, view = tab_named(slide.session.tab).page(slide.session.page), view_on_show(export_page.bridge)
    every_place = page.arranged(view, ())
    places = [place for place in every_place if place.panel.key in slide.panels] or every_place
    sizes = {place.panel.key: _size_for(export_page, place) for place in places}
    stops = []
    for label, stop in plan.stops.items():
        try:
            _show(export_page, stop)
        except Refusal:
            if label == plan.start:
                raise
            continue  # This stop's run is past a limit, so the slider does without it.
        pictures = tuple(_picture(export_page, key, size) for key, size in sizes.items())
        banner = export_page.panel_area.banner
        remark = "\n".join(_words_in(banner)) if banner else ""
        stops.append(DrawnStop(label, pictures, remark, export_page.caption.replace("\n", " · ")))
    return DrawnSlide(slide, plan.title, tuple(stops), [stop.label for stop in stops].index(plan.start))


def _show(export_page: ExportPage, slide: Slide) -> None:
    show_slide(export_page.bridge.bench, slide)
    export_page.panel_area.resize(_PAGE)
    draw_to_the_end(export_page)


def _size_for(export_page: ExportPage, place: Place) -> QSize:
    """Return the narrowest size at which the panel is not crowded."""
    height = min(round((place.down[1] - place.down[0]) * _PAGE.height()), _HIGHEST)
    sizes = [QSize(width, height if place.across == (0, 1) else max(height, _LOWEST)) for width in _WIDTHS]
    roomy = (size for size in sizes if not _is_crowded(_alone(export_page, place.panel.key, size).panels[0]))
    return next(roomy, sizes[-1])


def _is_crowded(panel: Panel) -> bool:
    """Say whether a plot is too narrow, or any words overlap or are cut off."""
    for plot in filter(QWidget.isVisible, panel.plots):
        texts = (mark for mark in plot.marks if isinstance(mark, TextMark))
        boxes = [text.box(plot.frame).adjusted(0, 3, 0, -3) for text in texts]  # Lines may touch.
        if plot.width() < _NARROWEST_PLOT or any(a.intersects(b) for a, b in combinations(boxes, 2)):
            return True
    return any(text.isVisible() and text.clipped for text in panel.findChildren(Text))


def _alone(export_page: ExportPage, key: str, size: QSize) -> ExportPage:
    """Lay out one panel by itself at this size, and return the export page for it."""
    bridge, area = export_page.bridge, export_page.panel_area
    bridge.bench.enlarged = (key,)
    drive(bridge, range(1))  # One frame lays the panel out.
    area.resize(area.size() + size - area.panel(key).size())
    drive(bridge, until_settled(bridge.bench))
    return replace(export_page, panel=area.panel(key))


def _picture(export_page: ExportPage, key: str, size: QSize) -> PanelPicture:
    alone = _alone(export_page, key, size)
    image = image_of(alone, alone.size * _DENSITY)
    pixels = Image.frombytes("RGB", (image.width(), image.height()), bytes(image.constBits()), "raw", "BGRX")
    panel = alone.panels[0]
    words = ". ".join(_words_in(panel)) or panel.title
    return PanelPicture(
        as_webp(pixels), alone.size.width(), alone.size.height(), size.width() > _WIDTHS[0], words
    )


def _words_in(widget: QWidget) -> list[str]:
    """Return the texts that a widget shows, other than the names of its controls."""
    names = {text for control in widget.findChildren(Control) for text in control.findChildren(Text)}
    shown = (text for text in widget.findChildren(Text) if text.isVisible() and text not in names)
    return [text.text() for text in shown if text.text()]
