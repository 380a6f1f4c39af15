"""`tcmviz lessons`: list the course, or open one lesson in the window."""

import argparse

from tcmviz.formats.lessons.course import LECTURES, lesson_named


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [LESSON]"
    parser.add_argument("lesson", nargs="?", metavar="LESSON", help="a lesson to open, by its number or file")


def execute(arguments: argparse.Namespace) -> None:
    if arguments.lesson:
        from tcmviz.cli.window import show_lesson

        show_lesson(lesson_named(arguments.lesson))
        return
    for place, lecture in enumerate(LECTURES, start=1):
        print(f"Lecture {place}. {lecture.title}\n{lecture.aim}")
        for lesson in lecture.lessons:
            print(f"  {lesson.number:>2}  {lesson.title}")
        print()
    print("`tcmviz lessons 1` opens a lesson in the window, and `tcmviz handout` saves it as a web page.")
