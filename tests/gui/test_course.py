"""The whole course in a browser. To be quick enough, its runs are shortened and its pictures coarse.

`python -m tests.benchmarks.course FOLDER` makes the same check of the real course.
"""

import dataclasses

from msgspec.structs import replace

from tcmviz.cli import handout
from tcmviz.cli.main import main
from tcmviz.formats.lessons.course import course_lessons
from tcmviz.formats.lessons.reading import load_lesson
from tcmviz.gui.export import handout as drawing
from tcmviz.support.progress import Progress
from tcmviz.workbench import many_runs, tuning
from tests.gui.browsing import on_a_phone, walk_through_course

LONGEST = 600


def shortened(path):
    """Load a lesson with short runs, and with only its first slide and those that have a slider."""

    def short(experiment):
        length = LONGEST + sum(experiment.predictor.fit_sizes(experiment.length)[:1])
        return (
            experiment.but(length=length)
            if length < experiment.length and not experiment.shift
            else experiment
        )

    lesson, slides = load_lesson(path, Progress(), usps_wanted=False), []
    for slide in lesson.slides:
        run = short(slide.session.experiment)
        trial = min(slide.session.trial, run.length)
        session = replace(
            slide.session, experiment=run, pins=tuple(map(short, slide.session.pins)), trial=trial
        )
        if not slides or len(drawing.plan_slider(slide).stops) > 1:
            alone = {
                "step": len(slides),
                "question": None,
                "choices": (),
                "slider": drawing.plan_slider(slide).name,
            }
            slides.append(dataclasses.replace(slide, session=session, **alone))
    return dataclasses.replace(lesson, slides=tuple(slides))


def test_the_links_lead_through_every_lesson_and_every_stop_has_a_picture(
    qapp, browser, tmp_path, monkeypatch
):
    monkeypatch.setattr(handout, "_load", shortened)
    monkeypatch.setattr(drawing, "DENSITY", 0.4)
    monkeypatch.setattr(drawing, "layouts_of", lambda page, both=drawing.layouts_of: both(page)[1:])
    monkeypatch.setattr(many_runs, "DEFAULT_RUNS", 2)
    monkeypatch.setattr(tuning, "DEFAULT_SEEDS", 2)
    assert main(["handout", "all", "-o", str(tmp_path / "course")]) == 0
    stops = walk_through_course(on_a_phone(browser), tmp_path / "course")
    assert list(stops) == [lesson.title for lesson in course_lessons()]
    assert sum(stops.values()) > 10 * len(stops)
