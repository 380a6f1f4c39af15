"""`tcmviz figure`: save a tab, a page or a panel as a file, with no display."""

import argparse
import re
from contextlib import closing
from dataclasses import fields
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from tcmviz.analysis.groups import groups_of
from tcmviz.cli.arguments import (
    add_delta_argument,
    add_experiment_arguments,
    add_group_argument,
    require_output,
    session_from,
)
from tcmviz.cli.terminal import with_progress
from tcmviz.engine.stream import stream_of
from tcmviz.errors import Refusal
from tcmviz.formats.export.kinds import BY_SUFFIX, PICTURE_SIZES, USUAL_SECONDS, FrameRange, is_picture_size
from tcmviz.formats.export.view_options import ViewOptions
from tcmviz.formats.session import Range, Session, is_drawable
from tcmviz.gui.startup import create_application
from tcmviz.options.table import flag
from tcmviz.options.values import number, whole
from tcmviz.support.progress import Progress


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, either = parser.add_argument, argparse.BooleanOptionalAction
    add(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT",
        help=".png, .pdf, .svg, .gif, or .csv of curves",
    )
    add("--view", metavar="NAME", help="live, calibration, tuning, theory, TAB/PAGE or a panel (live)")
    add("--trial", type=whole, metavar="T", help="the playhead, where a GIF ends (the last trial)")
    add_delta_argument(parser)
    add(
        "--size",
        type=_size,
        metavar="WxH",
        help="in pixels; a PDF or SVG takes its shape (2560x1440 for a page)",
    )
    add_group_argument(parser)
    add("--dark", action="store_true", help="the dark theme")
    add("--rates", action=either, help="cumulative curves as shares of the trials")
    add("--several-levels", action=either, help="curves for δ from 1%% to 5%%, as in the paper")
    add("--log-n", action=either, help="the trial number on a logarithmic axis")
    add("--dates", action=either, help="dates in place of trial numbers, with --time (on)")
    add("--x-range", type=_range, metavar="A,B", help="the trials to show, or one panel's x range")
    add("--no-caption", action="store_true", help="leave out the lines under the picture")
    add("--from", dest="first", type=whole, metavar="T", help="the trial where a GIF starts (1)")
    add("--seconds", type=number, metavar="S", help=f"how long a GIF plays ({USUAL_SECONDS})")
    add_experiment_arguments(parser)


def execute(arguments: argparse.Namespace) -> None:
    path: Path = arguments.output
    if path.suffix.lower() not in BY_SUFFIX:
        raise Refusal(f"{path} names no known format: end it with {', '.join(BY_SUFFIX)}.")
    options = ViewOptions(**{field.name: getattr(arguments, field.name) for field in fields(ViewOptions)})
    session = with_progress(partial(_session, arguments))
    session = options.laid_over(replace(session, delta=arguments.delta or session.delta))
    require_output(path, BY_SUFFIX[path.suffix.lower()], arguments, session)
    frames = _frame_range(session, arguments)
    create_application(offscreen=True)
    _draw(session, options, frames, arguments)


def _session(arguments: argparse.Namespace, progress: Progress) -> Session:
    session = session_from(arguments, progress)
    if arguments.group is None:
        return session
    return session.grouped_by(groups_of(stream_of(session.experiment, progress), arguments.group).column)


def _size(text: str) -> tuple[int, int]:
    found = re.fullmatch(r"(\d{1,9})\s*[x×]\s*(\d{1,9})", text.strip().lower())
    width, height = map(int, found.groups()) if found else (0, 0)
    if not is_picture_size((width, height)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 1920x1080, {PICTURE_SIZES}")
    return width, height


def _range(text: str) -> Range:
    ends = tuple(number(part.strip()) for part in text.split(","))
    if len(ends) != 2 or not is_drawable(ends):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not two numbers with the lower first, such as 100,2000"
        )
    return ends


def _frame_range(session: Session, arguments: argparse.Namespace) -> FrameRange | None:
    first, seconds = arguments.first, arguments.seconds
    if arguments.output.suffix.lower() == ".gif":
        return FrameRange(
            1 if first is None else first, session.trial, USUAL_SECONDS if seconds is None else seconds
        )
    if first is not None or seconds is not None:
        raise Refusal("--from and --seconds apply only to a .gif: leave them out.")
    return None


def _draw(
    session: Session, options: ViewOptions, frames: FrameRange | None, arguments: argparse.Namespace
) -> None:
    """Draw the view and write the file. Qt is imported late, once it is known to start."""
    from tcmviz.gui.export.offscreen import drawn_offscreen, drive, find_view, picture_size, require_effect
    from tcmviz.gui.export.writing import record, save_curves, save_picture

    path, address = arguments.output, find_view(arguments.view, session)
    size = picture_size(address, arguments.size, density=1 if frames else 2)
    session = options.laid_over(session, address.panel)
    with drawn_offscreen(
        session, address, size, dark=arguments.dark, captioned=not arguments.no_caption
    ) as export_page:
        require_effect(export_page, options, flag)
        if frames:
            with closing(record(export_page, frames, path, size)) as steps:
                drive(export_page.bridge, steps)
        elif path.suffix.lower() == ".csv":
            save_curves(export_page, path)
        else:
            save_picture(export_page, path, size)
