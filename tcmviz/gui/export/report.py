"""Draw the panels that a report names, and write its page."""

from collections.abc import Iterator
from pathlib import Path

from tcmviz.engine.trace import Trace
from tcmviz.formats.destination import tables_of, writing
from tcmviz.formats.export.kinds import REPORT
from tcmviz.formats.report.page import Report, page_of
from tcmviz.formats.web_page import Figure
from tcmviz.gui.export.figures import (
    COLUMN,
    PAGE_SIZE,
    PHONE,
    WIDEST,
    Shape,
    figures_of,
    roomy,
)
from tcmviz.gui.export.offscreen import draw_to_the_end, drawn_offscreen, find_view, theme_kept
from tcmviz.gui.export.page import ExportPage

# A report may be printed, which takes more pixels than a screen.
_DENSITY = 3
_HEIGHT, _HEIGHT_OF_A_STRIP = 340, 270
_ALONG_TIME = ("moving-window", "labels-known")


def write_report(report: Report, trace: Trace, path: Path) -> None:
    """Draw the report of this trace, which is not run again, and write it."""
    session, figures = report.session, dict[str, Figure]()
    first = find_view(report.sections[0].panels[0], session)
    with (
        theme_kept(),
        drawn_offscreen(
            session, first, PAGE_SIZE, with_banner=False, prepare=lambda bench: bench.runner.remember(trace)
        ) as export_page,
    ):
        for section in (each for each in report.sections if each.panels):
            address, bench = find_view(section.panels[0], session), export_page.bridge.bench
            bench.go_to(address.tab, address.page)
            bench.enlarged = section.panels
            figures.update(_draw_panels(export_page))
    with writing(path, REPORT, tables_of(session.experiment)) as file:
        file.write(page_of(report, figures))


def _draw_panels(export_page: ExportPage) -> Iterator[tuple[str, Figure]]:
    draw_to_the_end(export_page)
    panels = export_page.panels
    width, height = (WIDEST, _HEIGHT_OF_A_STRIP) if panels[0].key in _ALONG_TIME else (COLUMN, _HEIGHT)
    layouts = [roomy(export_page, dict.fromkeys(panels, Shape(each, height))) for each in (width, PHONE)]
    return zip((panel.key for panel in panels), figures_of(export_page, layouts, _DENSITY), strict=True)
