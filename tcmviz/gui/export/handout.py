"""Draw a lesson's slides for its handout, at every stop of their sliders.

An axis that rescaled from stop to stop would hide the change that the slider is there to show. So a slide's
stops are visited twice: first to survey their axes, and then to draw them all on axes that suit every one.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from tcmviz.errors import Refusal
from tcmviz.formats.handout import DrawnSlide, DrawnStop, SliderPlan, plan_slider
from tcmviz.formats.lessons.reading import Lesson, Slide
from tcmviz.formats.session import Range
from tcmviz.gui.export.figures import (
    PAGE_SIZE,
    Layout,
    figures_of,
    laid_out,
    layouts_of,
    lines_of,
    shown_plots,
)
from tcmviz.gui.export.offscreen import ViewAddress, draw_to_the_end, drawn_offscreen
from tcmviz.gui.export.page import ExportPage
from tcmviz.gui.lessons.controller import require_known_places
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.lines import Curve
from tcmviz.gui.plotting.marks import Points
from tcmviz.gui.plotting.plot import Plot
from tcmviz.workbench.lesson_player import show_slide

DENSITY = 2
# A longer axis than this many times its own would flatten the picture that the words describe.
_MOST_STRETCH = 3.5
_FEWEST_LEVELS = 5


@dataclass(frozen=True)
class _Sight:
    """What one plot shows at one stop."""

    x: Axis
    y: Axis
    in_view: float
    """The share of its observed points that lie within the y axis, which a lesson may have zoomed."""


_Survey = dict[Plot, _Sight]


def draw_lesson(lesson: Lesson, report: Callable[[float], object]) -> list[DrawnSlide]:
    """Draw every slide at every stop of its slider, and call `report` with the share that is done."""
    require_known_places(lesson)
    first = lesson.slides[0].session
    address, drawn = ViewAddress("live", "", "trial"), []
    with drawn_offscreen(first, address, PAGE_SIZE, captioned=False) as export_page:
        export_page.panel_area.resize(PAGE_SIZE)
        export_page.panel_area.setUpdatesEnabled(False)  # Nobody sees the frames between pictures.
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
    layouts = layouts_of(export_page)
    with laid_out(export_page, layouts[0]):
        start = _survey(export_page)
        surveys = _surveys_worth_drawing(export_page, plan, start)
        if plan.name == "delta" and len(surveys) < _FEWEST_LEVELS:
            plan = plan_slider(slide, nearby=True)
            surveys = _surveys_worth_drawing(export_page, plan, start)
    held = [survey for survey in surveys.values() if _stretch(start, survey) <= _MOST_STRETCH]
    for plot in start:
        plot.zoom.held = _common_ranges(start[plot], [survey[plot] for survey in held if plot in survey])
    stops = tuple(_draw_stop(export_page, label, plan.stops[label], layouts) for label in surveys)
    for plot in start:
        plot.zoom.held = (None, None)
    return DrawnSlide(slide, plan.title, stops, list(surveys).index(plan.start))


def _show(export_page: ExportPage, slide: Slide) -> None:
    show_slide(export_page.bridge.bench, slide)
    export_page.bridge.redraw()
    draw_to_the_end(export_page)


def _survey(export_page: ExportPage) -> _Survey:
    plots = (plot for panel in export_page.panels for plot in shown_plots(panel))
    return {plot: _Sight(plot.x_axis, plot.y_axis, _share_in_view(plot)) for plot in plots}


def _surveys_worth_drawing(export_page: ExportPage, plan: SliderPlan, start: _Survey) -> dict[str, _Survey]:
    """Survey each stop, and leave out any that cannot be run, or at which the curves have left a plot.

    Stops of δ that would stretch the axes too far are left out too, since δ has plenty of nearer ones.
    """
    surveys = {}
    for label, stop in plan.stops.items():
        if label == plan.start:
            surveys[label] = start
            continue
        try:
            _show(export_page, stop)
        except Refusal:
            continue
        survey = _survey(export_page)
        is_blank = any(survey[plot].in_view < start[plot].in_view / 2 for plot in survey.keys() & start)
        if not is_blank and (plan.name != "delta" or _stretch(start, survey) <= _MOST_STRETCH):
            surveys[label] = survey
    return surveys


def _share_in_view(plot: Plot) -> float:
    observed = (mark for mark in plot.marks if isinstance(mark, Curve | Points) and mark.name)
    heights = [mark.y for mark in observed if "theory" not in mark.series.split("/")]
    if not heights or not plot.y_axis.before_zoom:
        return 1
    y = np.concatenate(heights)
    return float(np.mean((y >= plot.y_axis.low) & (y <= plot.y_axis.high)))


def _common_ranges(start: _Sight, sights: list[_Sight]) -> tuple[Range | None, Range | None]:
    """Return the x and y ranges that suit every stop. There is no x range if that axis's low end moves."""
    across, up = [each.x for each in sights], [each.y for each in sights]
    is_anchored = all(each.low == start.x.low for each in across)
    return _covering(start.x, across) if is_anchored else None, _covering(start.y, up)


def _covering(own: Axis, axes: list[Axis]) -> Range | None:
    """Return a range for all these axes, or None if they need none, or do not measure the same thing."""
    is_alike = all((each.title, each.log) == (own.title, own.log) and callable(each.ticks) for each in axes)
    if not is_alike or all(each.ends == own.ends for each in axes):
        return None
    return min(each.low for each in axes), max(each.high for each in axes)


def _stretch(start: _Survey, other: _Survey) -> float:
    """Return how many times longer an axis of `start` must become, at the most, to suit `other` as well."""
    stretches = [1.0]
    for plot in start.keys() & other:
        own = start[plot]
        for axis, ends in zip((own.x, own.y), _common_ranges(own, [own, other[plot]]), strict=True):
            if ends:
                stretches.append(float(np.ptp(axis.scaled(ends)) / np.ptp(axis.scaled(axis.ends))))
    return max(stretches)


def _draw_stop(
    export_page: ExportPage, label: str, slide: Slide, layouts: tuple[Layout, Layout]
) -> DrawnStop:
    _show(export_page, slide)
    figures = figures_of(export_page, layouts, DENSITY)
    banner = export_page.panel_area.banner
    caption = export_page.caption.replace("\n", " · ")
    return DrawnStop(label, figures, lines_of(banner) if banner else (), caption)
