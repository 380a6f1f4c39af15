from dataclasses import replace

import pytest

from tcmviz.errors import Refusal
from tcmviz.formats.lessons.reading import Slide, built_in_lessons, load_lesson
from tcmviz.formats.lessons.writing import add_step
from tcmviz.formats.session import Display, PlotView, Session
from tcmviz.support.progress import Progress
from tests.experiments import experiment


def slides_of(path):
    return load_lesson(path, Progress(), usps_wanted=True).slides


def as_set_up(slide):
    return slide.text, slide.session, slide.panels, slide.conceal, slide.probe, slide.candidate, slide.play


@pytest.mark.parametrize("original", built_in_lessons(), ids=lambda path: path.stem)
def test_every_built_in_slide_can_be_written_again(tmp_path, original):
    slides = [replace(slide, text=slide.text.strip()) for slide in slides_of(original)]
    for slide in slides:
        add_step(tmp_path / "copy.toml", slide, Progress())
    assert list(map(as_set_up, slides_of(tmp_path / "copy.toml"))) == list(map(as_set_up, slides))


@pytest.mark.parametrize("steps", ['[[steps]]\ntext = "a"  # mine', 'steps = [{ text = "a" }]  # mine'])
def test_a_step_keeps_the_file_and_finds_its_table_after_a_move(tmp_path, steps):
    (folder := tmp_path / "first").mkdir()
    (folder / "class.csv").write_text("x,label\n" + "".join(f"{n % 7}.5,{'ab'[n % 2]}\n" for n in range(30)))
    (path := folder / "mine.toml").write_text(f'format = 2\ntitle = "Mine"\n{steps}')
    display = Display(rates=True, plots={"cumulative": PlotView(y=(0, 0.5), hidden=("errors",))})
    session = Session(experiment(data=str(folder / "class.csv"), lag=2), 0.2, 9, "live", "why", display)
    slide = Slide('Say """δ""" \\*\n\n- and "so"', session, probe=(0.5,), candidate=0)
    assert add_step(path, slide, Progress()) == 2
    assert as_set_up(slides_of(path)[1]) == as_set_up(slide)
    assert "# mine" in path.read_text("utf-8")
    assert slides_of(folder.rename(tmp_path / "second") / "mine.toml")[1].session.experiment.length == 30


def test_another_kind_of_file_is_left_alone(tmp_path):
    (path := tmp_path / "pyproject.toml").write_text("[project]")
    with pytest.raises(Refusal, match="cannot be opened as a lesson"):
        add_step(path, Slide("a"), Progress())
    assert path.read_text() == "[project]"
