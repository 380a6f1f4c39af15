"""A view as an image, inside someone else's program."""

from collections.abc import Callable

from PIL import Image
from PySide6.QtGui import QImage

from tcmviz.formats.session import Session
from tcmviz.gui import theme
from tcmviz.gui.export.offscreen import drawn_offscreen, picture_size
from tcmviz.gui.export.pictures import image_of
from tcmviz.gui.export.views import find_view
from tcmviz.workbench.bench import Workbench


def image_of_view(
    session: Session,
    view: str | None,
    pixels: tuple[int, int] | None,
    dark: bool,
    prepare: Callable[[Workbench], None],
) -> Image.Image:
    address, before = find_view(view and str(view), session), theme.current()
    size = picture_size(address, pixels, density=1)
    try:
        with drawn_offscreen(session, address, size, dark=dark, prepare=prepare) as export_page:
            image = image_of(export_page, size).convertToFormat(QImage.Format.Format_RGBA8888)
    finally:  # A window may be open.
        theme.apply(before.dark, before.scale, before.presenting)
    return Image.frombytes("RGBA", (size.width(), size.height()), bytes(image.constBits())).convert("RGB")
