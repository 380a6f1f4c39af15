"""Draw a tab, a page or a panel with no window, in a panel area that is never shown."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import sleep
from typing import TYPE_CHECKING

from msgspec.structs import replace
from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QEvent, QEventLoop, QSize, Qt
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QApplication, QWidget

from tcmviz.errors import Refusal
from tcmviz.formats.export.view_options import ViewOptions
from tcmviz.formats.session import Session, TabName
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.export.page import ExportPage, faults_raised
from tcmviz.gui.export.writing import image_of, svg_of, until_settled
from tcmviz.gui.panel_area import PanelArea
from tcmviz.gui.tabs.layout import PURPOSES, tab_named
from tcmviz.workbench.bench import Workbench

if TYPE_CHECKING:
    from PIL.Image import Image

# Each pair is the size that suits the type, and the least size in which nothing is crowded out.
_PAGE_SIZES = QSize(1280, 720), QSize(900, 580)
_PANEL_SIZES = QSize(800, 450), QSize(480, 320)
_BUSY_SECONDS = 0.005


@dataclass(frozen=True)
class ViewAddress:
    tab: TabName
    page: str = ""
    panel: str | None = None


def find_view(name: str | None, session: Session) -> ViewAddress:
    """Return the view with this name: TAB, TAB/PAGE, a panel's key or a page's. What the name leaves open is
    as in the session.
    """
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
        for panel in page.panels:
            yield panel.key, ViewAddress(tab, page.key, panel.key)


def _choices() -> str:
    views = {name: address for tab in PURPOSES for name, address in _views(tab)}
    pages = ", ".join(name for name, address in views.items() if not address.panel)
    panels = ", ".join(name for name, address in views.items() if address.panel)
    return f"a tab ({', '.join(PURPOSES)}), a page ({pages}) or a panel ({panels})"


def picture_size(address: ViewAddress, pixels: tuple[int, int] | None, density: int) -> QSize:
    """Return the size that was asked for, or else the usual size of such a view multiplied by `density`."""
    return QSize(*pixels) if pixels else (_PANEL_SIZES if address.panel else _PAGE_SIZES)[0] * density


@contextmanager
def drawn_offscreen(
    session: Session,
    address: ViewAddress,
    pixels: QSize,
    *,
    dark: bool = False,
    captioned: bool = True,
    with_banner: bool = True,
    prepare: Callable[[Workbench], None] = lambda bench: None,
) -> Iterator[ExportPage]:
    """Yield a finished export page in the shape of `pixels`. Any failure is raised, where a window would
    carry on.

    `prepare` can hand the workbench results that exist already, before anything is run. Without the tab's
    banner, none of the further runs that it would ask for are made.
    """
    theme.apply(dark)
    bench = Workbench(replace(session, tab=address.tab, page=address.page))
    bench.for_others = True
    bench.enlarged = (address.panel,) if address.panel else ()
    # The holder deletes all its Qt objects on this thread, and leaves none for a later worker to collect.
    holder = QWidget()
    theme.dress(holder)
    bridge = Bridge(bench, holder)
    panel_area, was_collecting = PanelArea(bridge), gc.isenabled()
    panel_area.with_banner = with_banner
    # Inside another widget the panel area can take any size, with no window system to ask.
    panel_area.setParent(holder)
    holder.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    # Collecting Qt objects on a worker thread can deadlock, so only this thread collects.
    collector = GarbageCollector()
    try:
        prepare(bench)
        export_page, size = ExportPage(bridge, panel_area, None, captioned), _layout_size(address, pixels)
        panel_area.resize(size)
        holder.show()
        draw_to_the_end(export_page)
        panel_area.resize(panel_area.size() + size - export_page.size)
        drive(bridge, until_settled(bench))
        yield export_page
    finally:
        bench.close()
        holder.deleteLater()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        collector.timer.stop()
        if was_collecting:
            gc.enable()


def draw_to_the_end(export_page: ExportPage) -> None:
    """Draw frames until all the work is done, including a study that would wait for its Start button."""
    bridge = export_page.bridge
    drive(bridge, until_settled(bridge.bench))
    for panel in export_page.panels:
        panel.complete()
    if banner := export_page.panel_area.banner:
        banner.complete()
    drive(bridge, until_settled(bridge.bench))


def drive(bridge: Bridge, steps: Iterable[object]) -> None:
    """Draw a frame for each step, as a window's timer would."""
    for _ in steps:
        with faults_raised():
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
            bridge.frame()
        if not bridge.bench.idle:
            sleep(_BUSY_SECONDS)


def _layout_size(address: ViewAddress, pixels: QSize) -> QSize:
    """Return the size at which to lay out a picture that will have this many pixels.

    More pixels make the picture sharper, and not its type smaller. With very few, it is shrunk whole and not
    clipped.
    """
    usual, least = (
        min(pixels.width() / size.width(), pixels.height() / size.height())
        for size in (_PANEL_SIZES if address.panel else _PAGE_SIZES)
    )
    return pixels / max(usual, min(least, 1))


@contextmanager
def theme_kept() -> Iterator[None]:
    """Put the theme back after drawing offscreen, since a window may be open in the same process."""
    before = theme.current()
    try:
        yield
    finally:
        theme.restore(before)


def require_effect(export_page: ExportPage, options: ViewOptions, spelled: Callable[[str], str]) -> None:
    """Refuse an option that has changed none of the plots. `spelled` gives an option's name for the user."""
    axes = [plot.x_axis for panel in export_page.panels for plot in panel.plots if plot.isVisible()]
    if options.log_n and not any(axis.log for axis in axes):
        raise Refusal(
            f"{spelled('log_n')} needs a plot against the trial number: choose another {spelled('view')}."
        )
    if options.x_range and not any(axis.before_zoom for axis in axes):
        raise Refusal(
            f"{spelled('x_range')} fits no plot here: give trials up to "
            f"{export_page.bridge.bench.wanted.length:,} for plots against n, or name another plot with "
            f"{spelled('view')}."
        )


def picture_of_view(
    session: Session,
    view: str | None,
    options: ViewOptions,
    pixels: tuple[int, int] | None,
    prepare: Callable[[Workbench], None],
    *,
    dark: bool,
    captioned: bool,
    svg: bool,
) -> "Image | str":
    """Draw a view inside someone else's program, as a Pillow image or as the text of an SVG."""
    from PIL.Image import frombytes  # `tcmviz figure` does not need Pillow.

    address = find_view(view and str(view), session)
    session, size = options.laid_over(session, address.panel), picture_size(address, pixels, density=1)
    with (
        theme_kept(),
        drawn_offscreen(
            session, address, size, dark=dark, captioned=captioned, prepare=prepare
        ) as export_page,
    ):
        require_effect(export_page, options, str)
        if svg:
            return svg_of(export_page).decode()
        image = image_of(export_page, size).convertToFormat(QImage.Format.Format_RGBA8888)
    return frombytes("RGBA", (size.width(), size.height()), bytes(image.constBits())).convert("RGB")
