"""A panel area that is never shown, for making figures with no window."""

import gc
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from time import sleep

from msgspec.structs import replace
from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtWidgets import QApplication, QWidget

from tcmviz.formats.session import Session
from tcmviz.gui import theme
from tcmviz.gui.bridge import Bridge
from tcmviz.gui.export.faults import faults_raised
from tcmviz.gui.export.page import ExportPage
from tcmviz.gui.export.recording import until_settled
from tcmviz.gui.export.views import ViewAddress
from tcmviz.gui.panel_area import PanelArea
from tcmviz.workbench.bench import Workbench

# The size that suits the type, and the least in which nothing is crowded out.
_PAGE_SIZES = QSize(1280, 720), QSize(900, 580)
_PANEL_SIZES = QSize(800, 450), QSize(480, 320)
_BUSY_SECONDS = 0.005


def picture_size(address: ViewAddress, pixels: tuple[int, int] | None, density: int) -> QSize:
    """The size asked for, or else the usual one at this density."""
    return QSize(*pixels) if pixels else (_PANEL_SIZES if address.panel else _PAGE_SIZES)[0] * density


@contextmanager
def drawn_offscreen(
    session: Session,
    address: ViewAddress,
    pixels: QSize,
    *,
    dark: bool = False,
    captioned: bool = True,
    prepare: Callable[[Workbench], None] = lambda bench: None,
) -> Iterator[ExportPage]:
    """A finished page in the shape of `pixels`. Whatever fails is raised, where a window would carry on."""
    theme.apply(dark)
    bench = Workbench(replace(session, tab=address.tab, page=address.page))
    bench.enlarged = (address.panel,) if address.panel else ()
    # The holder deletes all its Qt objects on this thread, and leaves none for a later worker to collect.
    holder = QWidget()
    bridge = Bridge(bench, holder)
    panel_area, was_collecting = PanelArea(bridge), gc.isenabled()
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
    """Until all work is done, even a study that would wait for its button."""
    bridge = export_page.bridge
    drive(bridge, until_settled(bridge.bench))
    if banner := export_page.panel_area.banner:
        banner.complete()
        drive(bridge, until_settled(bridge.bench))


def drive(bridge: Bridge, steps: Iterable[object]) -> None:
    """Draw a frame for each step, as a window's timer would."""
    for _ in steps:
        with faults_raised():
            QApplication.processEvents()
            bridge.frame()
        if not bridge.bench.idle:
            sleep(_BUSY_SECONDS)


def _layout_size(address: ViewAddress, pixels: QSize) -> QSize:
    """More pixels make a picture sharper, not its type smaller. Few shrink it whole, rather than clip it."""
    usual, least = (
        min(pixels.width() / size.width(), pixels.height() / size.height())
        for size in (_PANEL_SIZES if address.panel else _PAGE_SIZES)
    )
    return pixels / max(usual, min(least, 1))
