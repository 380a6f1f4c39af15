"""The built-in lessons as a course of four lectures.

A lesson's number is the start of its file's name. Commands take that number, so it never changes, and a new
lesson gets the next free one. The order of teaching is that of `LECTURES`.
"""

from dataclasses import dataclass
from pathlib import Path

from tcmviz.errors import Refusal
from tcmviz.formats.lessons.reading import built_in_lessons, read_lesson_file
from tcmviz.options.building import expanded


@dataclass(frozen=True)
class CourseLesson:
    """A built-in lesson, as a menu or an index lists it."""

    number: int

    @property
    def path(self) -> Path:
        return built_in_lessons()[self.number - 1]

    @property
    def title(self) -> str:
        return read_lesson_file(self.path).title


@dataclass(frozen=True)
class Lecture:
    title: str
    aim: str
    """One sentence on what a student can do after the lecture."""
    numbers: tuple[int, ...]

    @property
    def lessons(self) -> list[CourseLesson]:
        return [CourseLesson(number) for number in self.numbers]


LECTURES = (
    Lecture(
        "Predictions with a promise",
        "Work out a prediction region, and say why it errs at the rate that you chose.",
        (1, 2, 20, 3, 4, 10),
    ),
    Lecture(
        "Making regions small",
        "Find the best that any predictor can do, and build one that reaches it.",
        (5, 6, 16, 17, 13),
    ),
    Lecture(
        "When labels are late or few",
        "Tell which ways of getting labels keep the promise, and which break it.",
        (7, 8, 9, 18, 12),
    ),
    Lecture(
        "Unfair averages and changing data",
        "Spot what the promise does not cover, and choose the cure.",
        (11, 19, 14, 15, 21),
    ),
)


def course_lessons() -> list[CourseLesson]:
    """Return the built-in lessons in the order in which they are taught."""
    return [lesson for lecture in LECTURES for lesson in lecture.lessons]


def lesson_named(name: str) -> Path:
    """Return the file that a command means: a built-in lesson if `name` is a number, and else a path."""
    if not name.isdecimal():
        return expanded(name)
    numbered = {str(lesson.number): lesson for lesson in course_lessons()}
    if name.lstrip("0") not in numbered:
        raise Refusal(f"There is no lesson {name}: give a number from 1 to {len(numbered)}, or a file.")
    return numbered[name.lstrip("0")].path
