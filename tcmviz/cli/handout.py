"""`tcmviz handout`: save a lesson as one web page."""

import argparse
import sys
from pathlib import Path

from tcmviz.cli.terminal import with_progress
from tcmviz.formats.destination import require_destination, tables_of, writing
from tcmviz.formats.export.kinds import HANDOUT
from tcmviz.formats.lessons.course import lesson_named
from tcmviz.formats.lessons.reading import Lesson, built_in_lessons, load_lesson
from tcmviz.gui.startup import create_application


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s LESSON -o OUT.html"
    add = parser.add_argument
    add(
        "lesson",
        metavar="LESSON",
        help=f"a lesson file, or a built-in lesson from 1 to {len(built_in_lessons())}",
    )
    add("-o", "--output", type=Path, required=True, metavar="OUT.html", help="the page to write")
    add("--progress", action="store_true", help="print the share done, a line at a time")


def execute(arguments: argparse.Namespace) -> None:
    from tcmviz.data import usps

    source, path = lesson_named(arguments.lesson), arguments.output
    lesson = with_progress(lambda progress: load_lesson(source, progress, usps_wanted=usps.is_at_hand()))
    runs = (run for slide in lesson.slides for run in slide.session.experiments)
    require_destination(path, HANDOUT, [source, *tables_of(*runs)])
    create_application(offscreen=True)
    page = _page(lesson, arguments.progress)
    with writing(path, HANDOUT) as file:
        file.write(page)


def _page(lesson: Lesson, prints_shares: bool) -> bytes:
    """Draw the lesson and return its page. Qt is imported late, once it is known to start."""
    from rich.console import Console
    from rich.progress import Progress as Bar

    from tcmviz.formats.handout import page_of
    from tcmviz.gui.lessons.drawing import draw_lesson

    if prints_shares:
        return page_of(lesson, draw_lesson(lesson, lambda share: print(share, flush=True)))
    if not sys.stderr.isatty():
        return page_of(lesson, draw_lesson(lesson, lambda share: None))
    with Bar(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
        task = bar.add_task("Drawing", total=1)
        return page_of(
            lesson, draw_lesson(lesson, lambda share: bar.update(task, completed=share, refresh=True))
        )
