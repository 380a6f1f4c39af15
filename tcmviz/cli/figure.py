"""`tcmviz figure`: a tab, a page or a panel as a file, with no display."""

import argparse
import re
from contextlib import closing
from pathlib import Path

from msgspec.structs import replace

from tcmviz.cli.arguments import require_output, session_from, significance
from tcmviz.cli.terminal import with_progress
from tcmviz.errors import Refusal
from tcmviz.formats.export.frames import USUAL_SECONDS, FrameRange
from tcmviz.formats.export.kinds import BY_SUFFIX
from tcmviz.formats.session import Session
from tcmviz.gui.startup import create_application
from tcmviz.options.words import number, whole
from tcmviz.support.limits import require_whole

_SIDES = range(200, 8_001)
_MOST_OBLONG = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, either = parser.add_argument, argparse.BooleanOptionalAction
    add("-o", "--output", type=Path, required=True, metavar="OUT", help=".png, .pdf, .gif, or .csv of curves")
    add("--view", metavar="NAME", help="live, calibration, tuning, theory, TAB/PAGE or a panel (live)")
    add("--trial", type=whole, metavar="T", help="the playhead, where a GIF ends (the last trial)")
    add("--delta", type=significance, metavar="D", help="the level δ (0.05)")
    add("--size", type=_size, metavar="WxH", help="in pixels; a PDF takes its shape (2560x1440 for a page)")
    add("--dark", action="store_true", help="the dark theme")
    add("--rates", action=either, help="cumulative curves as shares of the trials")
    add("--several-levels", action=either, help="curves for δ from 1%% to 5%%, as in the paper")
    add("--from", dest="first", type=whole, metavar="T", help="the trial where a GIF starts (1)")
    add("--seconds", type=number, metavar="S", help=f"how long a GIF plays ({USUAL_SECONDS})")


def execute(arguments: argparse.Namespace) -> None:
    path: Path = arguments.output
    if path.suffix.lower() not in BY_SUFFIX:
        raise Refusal(f"{path} names no known format: end it with {', '.join(BY_SUFFIX)}.")
    session = _looked_at(with_progress(lambda progress: session_from(arguments, progress)), arguments)
    require_output(path, BY_SUFFIX[path.suffix.lower()], arguments, session)
    stretch = _stretch(session, arguments)
    create_application(offscreen=True)
    _draw(session, stretch, arguments)


def _size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,9})\s*[x×]\s*(\d{1,9})", text.strip().lower())
    width, height = map(int, found.groups()) if found else (0, 0)
    if width not in _SIDES or height not in _SIDES or max(width / height, height / width) > _MOST_OBLONG:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a size such as 1920x1080, with sides from {_SIDES[0]} to {_SIDES[-1]}, "
            f"neither over {_MOST_OBLONG} times the other"
        )
    return width, height


def _looked_at(session: Session, arguments: argparse.Namespace) -> Session:
    trial = session.trial if arguments.trial is None else arguments.trial
    require_whole("The trial", trial, 0, session.experiment.length)
    switches = {name: getattr(arguments, name) for name in ("rates", "several_levels")}
    display = replace(session.display, **{name: on for name, on in switches.items() if on is not None})
    return replace(
        session, trial=trial, significance=arguments.delta or session.significance, display=display
    )


def _stretch(session: Session, arguments: argparse.Namespace) -> FrameRange | None:
    first, seconds = arguments.first, arguments.seconds
    if arguments.output.suffix.lower() == ".gif":
        return FrameRange(
            1 if first is None else first, session.trial, USUAL_SECONDS if seconds is None else seconds
        )
    if first is not None or seconds is not None:
        raise Refusal("--from and --seconds apply only to a .gif: leave them out.")
    return None


def _draw(session: Session, stretch: FrameRange | None, arguments: argparse.Namespace) -> None:
    """Imports are late because they load Qt, which must first be known to start."""
    from tcmviz.gui.export.curves import save_curves
    from tcmviz.gui.export.offscreen import drawn_offscreen, drive, picture_size
    from tcmviz.gui.export.pictures import save_picture
    from tcmviz.gui.export.recording import record
    from tcmviz.gui.export.views import find_view

    path, address = arguments.output, find_view(arguments.view, session)
    size = picture_size(address, arguments.size, density=1 if stretch else 2)
    with drawn_offscreen(session, address, size, dark=arguments.dark) as export_page:
        if stretch:
            with closing(record(export_page, stretch, path, size)) as steps:
                drive(export_page.bridge, steps)
        elif path.suffix.lower() == ".csv":
            save_curves(export_page, path)
        else:
            save_picture(export_page, path, size)
