from dataclasses import replace
from itertools import groupby

import pytest

from tcmviz.errors import Refusal
from tcmviz.formats.lessons.reading import Slide, built_in_lessons, load_lesson, read_lesson_file
from tcmviz.formats.lessons.writing import LessonDraft, Wording
from tcmviz.formats.session import Display, PlotView, Session
from tcmviz.support.progress import Progress
from tests.experiments import experiment


def slides_of(path):
    return load_lesson(path, Progress(), usps_wanted=True).slides


def add_step(path, slide):
    draft = LessonDraft(path, Progress())
    number = draft.add(slide, Wording(slide.text))
    draft.save()
    return number


def as_set_up(slide):
    return slide.text, slide.session, slide.panels, slide.conceal, slide.probe, slide.candidate, slide.play


@pytest.mark.parametrize("original", built_in_lessons(), ids=lambda path: path.stem)
def test_every_built_in_slide_can_be_written_again(tmp_path, original):
    slides = [replace(slide, text=slide.text.strip()) for slide in slides_of(original)]
    draft = LessonDraft(tmp_path / "copy.toml", Progress())
    for slide in slides:
        draft.add(slide, Wording(slide.text))
    draft.save()
    assert list(map(as_set_up, slides_of(tmp_path / "copy.toml"))) == list(map(as_set_up, slides))


@pytest.mark.parametrize("steps", ['[[steps]]\ntext = "a"  # mine', 'steps = [{ text = "a" }]  # mine'])
def test_a_step_keeps_the_file_and_finds_its_table_after_a_move(tmp_path, steps):
    (folder := tmp_path / "first").mkdir()
    (folder / "class.csv").write_text("x,label\n" + "".join(f"{n % 7}.5,{'ab'[n % 2]}\n" for n in range(30)))
    (path := folder / "mine.toml").write_text(f'format = 2\ntitle = "Mine"\n{steps}')
    display = Display(rates=True, plots={"cumulative": PlotView(y=(0, 0.5), hidden=("errors",))})
    session = Session(experiment(data=str(folder / "class.csv"), lag=2), 0.2, 9, "live", "why", display)
    slide = Slide('Say """δ""" \\*\n\n- and "so"', session, probe=(0.5,), candidate=0)
    assert add_step(path, slide) == 2
    assert as_set_up(slides_of(path)[1]) == as_set_up(slide)
    assert "# mine" in path.read_text("utf-8")
    assert slides_of(folder.rename(tmp_path / "second") / "mine.toml")[1].session.experiment.length == 30


def test_another_kind_of_file_is_left_alone(tmp_path):
    (path := tmp_path / "pyproject.toml").write_text("[project]")
    with pytest.raises(Refusal, match="cannot be opened as a lesson"):
        add_step(path, Slide("a"))
    assert path.read_text() == "[project]"


def steps_of(path):
    slides = slides_of(path)
    return [[replace(each, step=0) for each in group] for _, group in groupby(slides, lambda each: each.step)]


@pytest.mark.parametrize("original", built_in_lessons()[::4], ids=lambda path: path.stem)
def test_moving_and_deleting_steps_leaves_every_other_slide_as_it_was(tmp_path, original):
    (path := tmp_path / "copy.toml").write_bytes(original.read_bytes())
    steps, draft = steps_of(path), LessonDraft(path, Progress())
    draft.move(len(steps), 1)
    draft.delete(2)
    draft.save()
    assert steps_of(path) == [steps[-1], *steps[1:-1]]


@pytest.mark.parametrize(
    "steps",
    [
        '[[steps]]\ntext = "a"  # mine\n[[steps]]\ntext = "b"',
        'steps = [{ text = "a" }, { text = "b" }] # mine',
    ],
)
def test_a_question_is_added_changed_and_removed(tmp_path, steps):
    (path := tmp_path / "mine.toml").write_text(f'format = 3\ntitle = "Mine"\n{steps}')
    last = steps_of(path)[1]
    for wording in (
        Wording("a", "First", "Which?", ("x", "y"), "2", "So.\n\nThere."),
        Wording("a", "", "How many?", (), "3/8", "So."),
        Wording("a"),
    ):
        draft = LessonDraft(path, Progress())
        draft.reword(1, wording)
        if wording.question:
            draft.show(1, Slide(session=Session(experiment(lag=3), 0.2)), in_reveal=True)
        draft.save()
        assert Wording.of(read_lesson_file(path), 1) == wording and "# mine" in path.read_text()
        first, second = steps_of(path)
        assert (first[-1].session.delta, second) == (0.2 if wording.question else 0.05, last)


def test_a_step_that_the_file_has_lost_is_refused(tmp_path):
    draft = LessonDraft(tmp_path / "mine.toml", Progress())
    draft.add(Slide(), Wording("One."))
    with pytest.raises(Refusal, match="no longer has a step 2"):
        draft.reword(2, Wording("Two."))
