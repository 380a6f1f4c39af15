"""`tcmviz handout`: save a lesson as one web page, or the whole course as a folder of them."""

import argparse
from functools import partial
from pathlib import Path

from tcmviz.cli.terminal import showing_shares, with_progress
from tcmviz.errors import Refusal
from tcmviz.formats.destination import require_destination, tables_of, writing
from tcmviz.formats.export.kinds import HANDOUT
from tcmviz.formats.lessons.course import course_lessons, lesson_named
from tcmviz.formats.lessons.reading import Lesson, built_in_lessons, load_lesson
from tcmviz.gui.startup import create_application
from tcmviz.support.atomic import unwritable

_WHOLE_COURSE = "all"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = f"%(prog)s LESSON -o OUT.html\n       %(prog)s {_WHOLE_COURSE} -o FOLDER"
    add = parser.add_argument
    add(
        "lesson",
        metavar="LESSON",
        help=f"a lesson file, a built-in lesson from 1 to {len(built_in_lessons())}, or {_WHOLE_COURSE}",
    )
    add(
        "-o",
        "--output",
        type=Path,
        required=True,
        metavar="OUT",
        help="the page to write or, for the whole course, a folder",
    )
    add("--progress", action="store_true", help="print the share done, a line at a time")


def execute(arguments: argparse.Namespace) -> None:
    from tcmviz.formats.handout import INDEX, file_name, index_page

    path: Path = arguments.output
    if arguments.lesson != _WHOLE_COURSE:
        _write_pages({path: _load(lesson_named(arguments.lesson))}, arguments.progress, in_course=False)
        return
    _make_folder(path)
    require_destination(path / INDEX, HANDOUT)
    pages = {path / file_name(each): _load(each.path) for each in course_lessons()}
    _write_pages(pages, arguments.progress, in_course=True)
    with writing(path / INDEX, HANDOUT) as file:
        file.write(index_page())
    if not arguments.progress:
        print(f"Wrote {len(pages)} lessons. Open {path / INDEX}, or put the folder on a web host.")


def _make_folder(path: Path) -> None:
    if path.is_file() or (path.suffix.lower() in HANDOUT.suffixes and not path.is_dir()):
        raise Refusal(f"The whole course is many pages, so {path} cannot hold it: name a folder.")
    try:
        path.mkdir(exist_ok=True)
    except OSError as error:
        raise unwritable(path, error.strerror or str(error)) from None


def _load(source: Path) -> Lesson:
    from tcmviz.data import usps

    return with_progress(partial(load_lesson, source, usps_wanted=usps.is_at_hand()))


def _write_pages(pages: dict[Path, Lesson], prints_shares: bool, *, in_course: bool) -> None:
    """Check every destination, and then draw each lesson. Qt is imported late, once it is known to start."""
    for path, lesson in pages.items():
        runs = (run for slide in lesson.slides for run in slide.session.experiments)
        require_destination(path, HANDOUT, [lesson.path, *tables_of(*runs)])
    create_application(offscreen=True)
    from tcmviz.formats.handout import page_of
    from tcmviz.gui.export.handout import draw_lesson

    with showing_shares(len(pages), prints_shares) as show:
        for place, (path, lesson) in enumerate(pages.items()):
            page = page_of(
                lesson, draw_lesson(lesson, partial(show, lesson.title, place)), in_course=in_course
            )
            with writing(path, HANDOUT) as file:
                file.write(page)
