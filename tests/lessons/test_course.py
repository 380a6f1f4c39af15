from tcmviz.cli.main import main
from tcmviz.formats.lessons.course import LECTURES, course_lessons, lesson_named
from tcmviz.formats.lessons.reading import built_in_lessons


def test_every_lesson_is_in_one_lecture_under_the_number_of_its_file():
    assert sorted(lesson.path for lesson in course_lessons()) == list(built_in_lessons())
    assert all(lesson.path.name.startswith(f"{lesson.number:02}-") for lesson in course_lessons())
    assert lesson_named("12").stem == "12-split-conformal"


def test_the_command_lists_the_course_and_refuses_a_lesson_that_it_lacks(capsys):
    assert main(["lessons"]) == 0
    listing = capsys.readouterr().out
    assert all(lecture.aim in listing for lecture in LECTURES) and "12  Split conformal" in listing
    assert main(["lessons", "99"]) == 2
    assert "There is no lesson 99" in capsys.readouterr().err
