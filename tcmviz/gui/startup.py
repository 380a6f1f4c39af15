"""Start Qt, or say in one line why it cannot start.

Importing this module needs only the standard library, because launch.py uses it before anything is installed.
"""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from tcmviz.errors import Refusal

if TYPE_CHECKING:
    from PySide6.QtCore import QObject
    from PySide6.QtWidgets import QApplication

# Each system library that Qt loads, and its package on Debian and Ubuntu. Newer releases call one of them
# libglib2.0-0t64, but that provides the old name, so apt accepts these names everywhere.
_DRAWING_LIBRARIES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libX11.so.6": "libx11-6",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libfreetype.so.6": "libfreetype6",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libzstd.so.1": "libzstd1",
}
_WINDOW_LIBRARIES = {
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb.so.1": "libxcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-image.so.0": "libxcb-image0",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-render.so.0": "libxcb-render0",
    "libxcb-render-util.so.0": "libxcb-render-util0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-shm.so.0": "libxcb-shm0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-util.so.1": "libxcb-util1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
    "libxcb-xkb.so.1": "libxcb-xkb1",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}
_WAYLAND_LIBRARIES = {
    "libwayland-client.so.0": "libwayland-client0",
    "libwayland-cursor.so.0": "libwayland-cursor0",
}
_FOUND_NO_DISPLAY = "tcmviz_found_no_display"
_IS_OWN = "tcmviz_owns_it"
_WITHOUT_A_WINDOW = "use `tcmviz run` for the numbers or `tcmviz figure` for a picture"


def create_application(*, offscreen: bool = False, guest: bool = False) -> "QApplication":
    """Return the process's QApplication, and make it first if there is none. A `guest` runs inside someone
    else's program, and leaves the application's style alone.

    A failure that can be foreseen raises `Refusal`. Qt does not return from a platform that fails to start,
    so in that case the reason is printed here and the process exits with status 2.
    """
    application = _application(offscreen)
    if not guest:
        application.setProperty(_IS_OWN, True)
    return application


def owns(application: "QObject | None") -> bool:
    """Say whether tcmviz is the program that this application belongs to."""
    return bool(application and application.property(_IS_OWN))


def _require_no_other_binding() -> None:
    """Refuse to load PySide6 beside another binding of Qt, which pyqtgraph would use in its place."""
    chosen = getattr(sys.modules.get("pyqtgraph.Qt"), "QT_LIB", "PySide6")
    other = "PyQt6" if "PyQt6" in sys.modules else chosen
    if other != "PySide6":
        raise Refusal(
            f"This process has loaded {other}, and tcmviz draws with PySide6, which cannot run beside it: "
            "start Python again with QT_API=pyside6 set and without importing it, or save the run with "
            "`tcmviz.save` and open that file with the `tcmviz` command."
        )


def _application(offscreen: bool) -> "QApplication":
    _require_no_other_binding()
    try:
        from PySide6.QtWidgets import QApplication
    except ModuleNotFoundError as error:
        raise Refusal(f"Qt is not installed ({error}): run `pip install PySide6-Essentials`.") from error
    except ImportError as error:
        raise Refusal(_library_failure(error, window=not offscreen)) from error
    if isinstance(existing := QApplication.instance(), QApplication):
        if not offscreen and existing.property(_FOUND_NO_DISPLAY):
            raise Refusal(_display_failure())
        return existing
    if offscreen:
        return _start(["-platform", "offscreen"], ["offscreen"])
    platforms = _platforms()
    if _is_linux() and not platforms:
        raise Refusal(_display_failure())
    return _start([], platforms)


def create_application_for_figures() -> None:
    """Start Qt for a figure: on the display if that works, since Qt starts only once and a window may be
    wanted later.

    Another process tries the display first. A failure would end this one, and lose a notebook's variables.
    """
    _require_no_other_binding()
    widgets = sys.modules.get("PySide6.QtWidgets")
    if not (widgets and widgets.QApplication.instance()):
        trial = [sys.executable, "-c", "from PySide6.QtWidgets import QApplication; QApplication([])"]
        may_work = _platforms() or not _is_linux()
        works = bool(may_work) and subprocess.run(trial, capture_output=True).returncode == 0
        create_application(offscreen=not works, guest=True).setProperty(_FOUND_NO_DISPLAY, not works)


def missing_packages(*, window: bool) -> list[str]:
    """Return the Debian packages of the libraries that Qt needs and that cannot be loaded here."""
    if not _is_linux():
        return []
    libraries = dict(_DRAWING_LIBRARIES)
    if window:
        libraries |= _WINDOW_LIBRARIES | (_WAYLAND_LIBRARIES if "wayland" in _platforms() else {})
    return [package for library, package in libraries.items() if _load_error(library)]


def _is_linux() -> bool:
    return sys.platform == "linux"


def _platforms() -> list[str]:
    """Return the platform plugins that the environment asks Qt to try, in order."""
    if chosen := os.environ.get("QT_QPA_PLATFORM"):
        return [entry.partition(":")[0].lower() for entry in chosen.split(";") if entry]
    wayland = os.environ.get("WAYLAND_DISPLAY") or os.environ.get("XDG_SESSION_TYPE") == "wayland"
    return (["wayland"] if wayland else []) + (["xcb"] if os.environ.get("DISPLAY") else [])


def _start(options: list[str], platforms: list[str]) -> "QApplication":
    """Make the QApplication, and replace Qt's fatal message, if it gives one, with the real cause."""
    from PySide6.QtCore import QtMsgType, qInstallMessageHandler
    from PySide6.QtWidgets import QApplication

    held_back: list[str] = []

    def intercept(kind: QtMsgType, context: object, message: str) -> None:
        if kind != QtMsgType.QtFatalMsg:
            held_back.append(message)
            return
        try:
            print(f"tcmviz: {_platform_failure(platforms, message)}", file=sys.stderr, flush=True)
        finally:
            os._exit(2)  # Qt aborts as soon as this handler returns.

    previous = qInstallMessageHandler(intercept)
    try:
        application = QApplication(["tcmviz", *options])
    finally:
        qInstallMessageHandler(previous)
    for message in held_back:
        print(message, file=sys.stderr)
    return application


def _platform_failure(platforms: list[str], fatal_message: str) -> str:
    """Work out why the platform did not start. Qt's own message blames xcb-cursor whatever went wrong."""
    from PySide6.QtCore import QLibraryInfo

    folder = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath)) / "platforms"
    plugins = [plugin for name in platforms for plugin in folder.glob("*") if _serves(plugin, name)]
    if not plugins and (chosen := os.environ.get("QT_QPA_PLATFORM")):
        return f"QT_QPA_PLATFORM is {chosen!r}, which is no platform that Qt has here: unset it."
    for plugin in plugins:
        if error := _load_error(str(plugin)):
            return _library_failure(error, window=platforms != ["offscreen"])
    if _is_linux() and any(name.startswith(("xcb", "wayland")) for name in platforms):
        return _display_failure()
    cause = fatal_message.partition("\n")[0]
    return f"Qt cannot start ({cause}): unset any QT_ variables, or use `tcmviz run` for the numbers."


def _serves(plugin: Path, platform: str) -> bool:
    """Say whether a plugin is the one for a platform. They have names such as libqxcb.so and qwindows.dll."""
    return plugin.stem.removeprefix("lib").partition("-")[0] == f"q{platform.partition('-')[0]}"


def _load_error(library: str) -> OSError | None:
    try:
        ctypes.CDLL(library)
    except OSError as error:
        return error
    return None


def _library_failure(error: Exception, *, window: bool) -> str:
    packages = missing_packages(window=window)
    if packages and shutil.which("apt-get"):
        mend = f"run `sudo apt-get install {' '.join(packages)}`"
    elif packages:
        mend = f"install your system's equivalent of Debian's {' '.join(packages)}"
    else:
        mend = "install that library, or reinstall PySide6-Essentials"
    return f"Qt cannot load a library ({' '.join(str(error).split())}): {mend}."


def _display_failure() -> str:
    variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    settings = ", ".join(f"{name}={os.environ[name]}" for name in variables if os.environ.get(name))
    cause = f"No display accepts a window with {settings}" if settings else "There is no display for a window"
    return f"{cause}: start tcmviz from a desktop or over `ssh -X`, or {_WITHOUT_A_WINDOW}."
