"""Step through a lesson. The user may change anything at any slide, and then come back to it."""

from tcmviz.formats.lessons.format import PLAYING_SPEEDS, read_number
from tcmviz.formats.lessons.reading import Lesson, Slide
from tcmviz.workbench.bench import Workbench
from tcmviz.workbench.document import Document
from tcmviz.workbench.playback import USUAL_SPEED
from tcmviz.workbench.tuning import Tuning
from tcmviz.workbench.view import Focus


def show_slide(bench: Workbench, slide: Slide, own_work: Document | None = None) -> None:
    """Set the workbench up as the slide describes. `own_work` is the document that the lesson displaced."""
    bench.open(slide.session, Document(baseline=slide.session, before_lesson=own_work))
    bench.enlarged, bench.focus = slide.panels, Focus(slide.probe, slide.candidate)
    bench.playback.speed, bench.playback.playing = slide.play or USUAL_SPEED, bool(slide.play)
    bench.playback.concealed = slide.conceal
    if slide.session.tab == "tuning":
        bench.part(Tuning).reset()


def slide_on_show(bench: Workbench) -> Slide:
    """Return the window's present state as a slide with no words."""
    playback = bench.playback
    focus = bench.focus if bench.page == "why" else Focus()
    speed = playback.speed if playback.speed in PLAYING_SPEEDS else max(PLAYING_SPEEDS)
    return Slide(
        session=bench.session,
        panels=bench.enlarged,
        conceal=playback.concealed,
        probe=focus.probe,
        candidate=focus.candidate,
        play=speed if playback.playing else None,
    )


def _picture(slide: Slide) -> object:
    """Return the fields of a slide that decide what is drawn."""
    return slide.session, slide.panels, slide.conceal, slide.probe, slide.candidate, slide.play


class LessonPlayer:
    def __init__(self, bench: Workbench, lesson: Lesson, own_work: Document, step: int = 1) -> None:
        self._bench, self.lesson, self._own_work = bench, lesson, own_work
        self.guesses: dict[int, int | str] = {}
        """For each step, the choice that the class made or the number that it typed."""
        self.go_to(lesson.indices_of(step)[0])

    @property
    def slide(self) -> Slide:
        return self.lesson.slides[self.index]

    @property
    def at_end(self) -> bool:
        return self.index == len(self.lesson.slides) - 1

    def go_to(self, index: int) -> None:
        self.index = min(max(index, 0), len(self.lesson.slides) - 1)
        show_slide(self._bench, self.slide, self._own_work)
        self._study = self._bench.part(Tuning).form

    def revise(self, lesson: Lesson) -> None:
        """Take an edited lesson at the same step. The window is reset only if the picture changed."""
        before = self.slide
        is_reveal = self.index > self.lesson.indices_of(before.step)[0]
        self.lesson, self.guesses = lesson, {}
        self.index = lesson.indices_of(before.step)[-1 if is_reveal else 0]
        if _picture(self.slide) != _picture(before):
            self.go_to(self.index)

    def turn(self, slides: int) -> None:
        if 0 <= self.index + slides < len(self.lesson.slides):
            self.go_to(self.index + slides)

    def guess(self, guess: int | str) -> None:
        """Record an answer and reveal the outcome. Text that is not a number is refused."""
        if isinstance(guess, str):
            read_number(guess)
        self.guesses[self.slide.step] = guess
        self.turn(1)

    @property
    def waiting(self) -> bool:
        """Whether the picture is still of another run than the one that the slide's words describe."""
        shown, wanted = self._bench.runner.shown, self._bench.wanted
        return wanted == self.slide.session.experiment and not (shown and shown.trace.experiment == wanted)

    @property
    def wandered(self) -> bool:
        """Whether the window has left the state that the slide's words describe."""
        bench, set_up = self._bench, self.slide.session
        moved = not self.slide.play and bench.playback.trial != set_up.trial
        now = (bench.wanted, bench.pins, bench.delta, bench.tab, bench.page)
        retuned = set_up.tab == "tuning" and bench.part(Tuning).form != self._study
        return (
            moved
            or retuned
            or bench.display != set_up.display
            or now != (set_up.experiment, set_up.pins, set_up.delta, set_up.tab, set_up.page)
        )
