"""An export page as an image, or as a PNG, PDF or SVG file."""

import math
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QRect, QSize, QSizeF
from PySide6.QtGui import QColor, QImage, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from tcmviz.formats.destination import writing
from tcmviz.formats.export.kinds import BY_SUFFIX, SIGNATURE
from tcmviz.gui import theme
from tcmviz.gui.export.page import ExportPage

PICTURE_SUFFIXES = (".png", ".pdf", ".svg")
# Verdana is about as wide, for a reader who lacks the window's own font.
_SVG_FONTS = f"'{theme.FAMILY}', Verdana, sans-serif"
_SLIDE_WIDTH = 1920
_POINTS_AN_INCH = 72


def image_of(export_page: ExportPage, size: QSize | None = None) -> QImage:
    """With no size, a whole multiple of the page's own: at least double, and enough to fill a slide."""
    natural = export_page.size
    if size is None:
        size = natural * max(2, math.ceil(_SLIDE_WIDTH / max(natural.width(), natural.height())))
    # With an alpha channel Qt smooths text in grey, not in the colour fringes meant for one screen.
    image = QImage(size, QImage.Format.Format_ARGB32_Premultiplied)
    image.setDevicePixelRatio(min(size.width() / natural.width(), size.height() / natural.height()))
    image.fill(QColor(theme.current().paper))
    with QPainter(image) as painter:
        export_page.paint(painter)
    image.setDevicePixelRatio(1)
    return image.convertToFormat(QImage.Format.Format_RGB32)


def save_picture(export_page: ExportPage, path: Path, size: QSize | None = None) -> None:
    """In the format of its suffix. `size` is a PNG's, in pixels."""
    # Qt does not say when a disk is full, so it writes to memory.
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    if path.suffix.lower() == ".pdf":
        _write_pdf(export_page, buffer)
    elif path.suffix.lower() == ".svg":
        buffer.write(_svg(export_page))
    else:
        image = image_of(export_page, size)
        image.setText("Description", export_page.caption)
        image.setText("Software", SIGNATURE)
        image.save(buffer, "PNG")  # type: ignore[call-overload]
    with writing(path, BY_SUFFIX[path.suffix.lower()]) as file:
        file.write(buffer.data().data())


def _svg(export_page: ExportPage) -> bytes:
    # Only from version 1.1 does Qt clip, without which a zoomed curve would run out of its plot.
    writer, buffer, size = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11), QBuffer(), export_page.size
    writer.setOutputDevice(buffer)
    writer.setResolution(export_page.panel_area.logicalDpiX())
    writer.setSize(size)
    writer.setViewBox(QRect(QPoint(), size))
    writer.setTitle(SIGNATURE)
    writer.setDescription(export_page.caption)
    with QPainter(writer) as painter:
        painter.fillRect(writer.viewBox(), QColor(theme.current().paper))
        export_page.paint(painter)
    return bytes(buffer.data().data()).replace(
        f'font-family="{theme.FAMILY}"'.encode(), f'font-family="{_SVG_FONTS}"'.encode()
    )


def _write_pdf(export_page: ExportPage, buffer: QBuffer) -> None:
    writer, size, resolution = QPdfWriter(buffer), export_page.size, export_page.panel_area.logicalDpiX()
    # At any other resolution, the axes' text would be scaled twice.
    writer.setResolution(resolution)
    points = QSizeF(size) * (_POINTS_AN_INCH / resolution)
    writer.setPageSize(QPageSize(points, QPageSize.Unit.Point, "", QPageSize.SizeMatchPolicy.ExactMatch))
    writer.setPageMargins(QMarginsF())
    writer.setTitle(export_page.caption.replace("\n", " · "))
    writer.setCreator(SIGNATURE)
    with QPainter(writer) as painter:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        painter.fillRect(-1, -1, size.width() + 2, size.height() + 2, QColor(theme.current().paper))
        export_page.paint(painter)
