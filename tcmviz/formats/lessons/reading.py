"""Read a lesson file into slides, each of which has the whole session that it shows."""

import tomllib
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

import msgspec

from tcmviz.data.sources import BUILT_IN
from tcmviz.data.tables.choices import OtherModel
from tcmviz.errors import Refusal
from tcmviz.experiment import Experiment
from tcmviz.formats.lessons.faults import field_fault, place_in, syntax_fault
from tcmviz.formats.lessons.format import (
    FORMAT,
    LessonFile,
    NumericAnswer,
    SliderName,
    Step,
    StepView,
    from_markdown,
    from_plain,
)
from tcmviz.formats.session import ControlName, Session
from tcmviz.options.building import build_experiment
from tcmviz.options.table import of_part, without
from tcmviz.options.values import checked_options
from tcmviz.predictors.neighbours import Ratio
from tcmviz.support.limits import require_between
from tcmviz.support.progress import Progress
from tcmviz.support.resources import asset
from tcmviz.text.wording import counted

LESSON_SUFFIX = ".toml"
LARGEST_FILE = 2**20
_MOONS_SPREAD_IN_FORMAT_1 = 0.1
_LARGEST_PROBE = 1e150


@dataclass(frozen=True)
class Slide:
    """One screen of a lesson: a step, or the reveal that follows its question."""

    text: str = ""
    """The words as the window shows them."""
    session: Session = Session()  # noqa: RUF009 (it is frozen)
    controls: tuple[ControlName, ...] = ()
    panels: tuple[str, ...] = ()
    conceal: bool = False
    probe: tuple[float, ...] | None = None
    candidate: int | None = None
    """The label that the Why page explains, counted from 0."""
    play: int | None = None
    slider: SliderName | Literal["none"] | None = None
    """What the slider of a handout changes. None lets the handout choose."""
    step: int = 0
    question: str | None = None
    choices: tuple[str, ...] = ()
    answer: int | None = None
    """The right choice, counted from 0. Only a reveal has it."""
    number: NumericAnswer | None = None
    """The answer of a numeric question. Both the question and its reveal have it."""
    page_text: str | None = None
    """The words as the web page shows them, if they differ from the window's."""
    title: str | None = None

    @property
    def answer_text(self) -> str:
        """The right answer in words, or "" unless this is the reveal of a question that has one."""
        if self.number and not self.question:
            return self.number.written
        return "" if self.answer is None else self.choices[self.answer]

    def accepts(self, guess: int | str) -> bool:
        """Say whether a guess is right. It is the place of a choice, or a number as it was typed."""
        return self.number.accepts(str(guess)) if self.number else guess == self.answer


@dataclass(frozen=True)
class Lesson:
    path: Path
    title: str
    slides: tuple[Slide, ...]
    uses_stand_in: bool
    format: int
    language: str = "en"

    def indices_of(self, step: int) -> list[int]:
        """Return the positions of a step's one or two slides. A number past the end means the last step."""
        step = min(step, self.slides[-1].step)
        return [index for index, slide in enumerate(self.slides) if slide.step == step]

    def html(self, words: str) -> str:
        """Return a slide's text or question as HTML. Lessons in format 1 have no markup."""
        return from_plain(words) if self.format == 1 else from_markdown(words)


@cache
def built_in_lessons() -> tuple[Path, ...]:
    """Return the files of the built-in lessons, in the order of their numbers."""
    return tuple(sorted(asset("lessons").glob(f"*{LESSON_SUFFIX}")))


def read_lesson_file(path: Path) -> LessonFile:
    """Parse and check the file, without reading any of the data that it names."""
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise Refusal("it is over 1 MB")
        contents = tomllib.loads(text := path.read_text("utf-8-sig"))
        if isinstance(version := contents.get("format"), int) and version > FORMAT:
            raise Refusal(f"its format {version} needs a newer tcmviz")
        return msgspec.convert(contents, LessonFile)
    except tomllib.TOMLDecodeError as problem:
        cause = syntax_fault(text, str(problem))
    except msgspec.ValidationError as problem:
        cause = field_fault(text, str(problem))
    except (OSError, ValueError, RecursionError) as problem:
        cause = "it is not UTF-8 text" if isinstance(problem, UnicodeError) else str(problem).rstrip(".")
    raise Refusal(f"{path.name} cannot be opened as a lesson: {cause}.")


def step_refusal(path: Path, step: int, cause: object, *keys: str) -> Refusal:
    """Return the refusal of a step. It gives the line of the nested `keys`, or else the step's first."""
    try:
        text = path.read_text("utf-8-sig", "replace")
    except OSError:
        text = ""
    return Refusal(f"{place_in(text, step, keys).capitalize()} of {path.name}: {cause}")


def load_lesson(path: Path, progress: Progress, *, usps_wanted: bool) -> Lesson:
    """Read a lesson and its data. Unless `usps_wanted`, the lesson's stand-in replaces USPS."""
    file = read_lesson_file(path)
    builder = SlideBuilder(path, file.format, None if usps_wanted else file.stand_in, progress)
    slides = [Slide()]
    for number, step in enumerate(file.steps, start=1):
        try:
            slides += builder.slides_of(step, replace(slides[-1], step=number))
        except Refusal as refusal:
            raise step_refusal(path, number, refusal) from None
    return Lesson(
        path, file.title, tuple(slides[1:]), builder.stand_in is not None, file.format, file.language
    )


@dataclass(frozen=True)
class SlideBuilder:
    """Makes slides from steps, each from the slide before it."""

    path: Path
    format: int
    stand_in: str | None
    progress: Progress

    def slides_of(self, step: Step, before: Slide) -> list[Slide]:
        asked = replace(
            self.slide(step, before), title=step.title, question=step.question, choices=step.choices
        )
        if step.reveal is None:
            return [asked]
        revealed = replace(self.slide(step.reveal, asked), title=step.title)
        if step.choices and isinstance(step.answer, int):
            return [asked, replace(revealed, choices=step.choices, answer=step.answer - 1)]
        if step.answer is None or self.format == 1:
            return [asked, revealed]
        number = NumericAnswer.of(step.answer, step.tolerance)
        return [replace(asked, number=number), replace(revealed, number=number)]

    def slide(self, setting: StepView, before: Slide) -> Slide:
        earlier = before.session
        experiment = self.experiment(setting.experiment or {}, earlier.experiment)
        pins = earlier.pins
        if setting.pins is not None:
            pins = tuple(self.experiment(pin, experiment) for pin in setting.pins)
        trial = earlier.trial if setting.trial is None else setting.trial
        session = Session(
            experiment,
            earlier.delta if setting.delta is None else setting.delta,
            experiment.length if trial == "end" else min(trial, experiment.length),
            setting.tab or earlier.tab,
            setting.page or ("" if setting.tab else earlier.page),
            setting.display or earlier.display,
            pins,
        )
        if setting.probe:
            _check_probe(setting.probe, experiment)
        if setting.candidate and (labels := experiment.source.facts.labels):
            require_between("`candidate`", setting.candidate, 1, labels)
        text = (self.stand_in and setting.stand_in_text) or setting.text
        in_window, on_page = (self._words(text, more) for more in (setting.window_text, setting.page_text))
        controls = before.controls if setting.controls is None else setting.controls
        return Slide(
            in_window,
            session,
            controls,
            setting.panels,
            setting.conceal,
            setting.probe,
            setting.candidate and setting.candidate - 1,
            setting.play,
            setting.slider,
            before.step,
            page_text=None if on_page == in_window else on_page,
        )

    def _words(self, *parts: str | None) -> str:
        """Join the parts that are present, starting a paragraph with each."""
        text = "\n\n".join(part.strip("\n") for part in parts if part)
        return _paragraphs(text) if self.format == 1 else text

    def experiment(self, keys: dict[str, Any], before: Experiment) -> Experiment:
        """Lay a step's options over the experiment before it, or over the defaults if they name data."""
        options = dict(checked_options(keys))
        if "label_file" in options:
            options["label_file"] = str(self.path.parent / options["label_file"])
        if versus := options.get("versus"):
            texts = versus if isinstance(versus, tuple) else [versus]
            models = (OtherModel.parse(str(each), self.path.parent) for each in texts)
            options["versus"] = tuple(each.written(Path()) for each in models)
        if self.format < 3 and (of_part(options, "table") or options.get("data", "usps") not in BUILT_IN):
            options.setdefault("earlier_rules", True)
        if "data" in options:
            data = self.stand_in if options["data"] == "usps" and self.stand_in else options["data"]
            located = data if data in BUILT_IN else str(self.path.parent / data)
            reading = of_part(options, "source", "table") | {"data": located, "n": 1}
            if self.format == 1 and data == "moons":
                reading = {"noise": _MOONS_SPREAD_IN_FORMAT_1} | reading
            source = build_experiment(reading, progress=self.progress).source
            before, options = Experiment().with_source(source), without(options, "source", "table")
            if self.format == 1 and source.facts.features > 1:  # Format 1 had another default predictor.
                before = before.with_predictor(Ratio())
        return build_experiment(options, before, progress=self.progress)


def _check_probe(probe: tuple[float, ...], experiment: Experiment) -> None:
    if len(probe) != (features := experiment.source.facts.features):
        mend = "give one for each" if features <= 2 else "leave it out, as it is only for a line or a plane"
        raise Refusal(
            f"`probe` has {counted(len(probe), 'number')} and the data {counted(features, 'feature')}: "
            f"{mend}."
        )
    for value in probe:
        require_between("A number in `probe`", value, -_LARGEST_PROBE, _LARGEST_PROBE)


def _paragraphs(text: str) -> str:
    """Join the lines of each paragraph, since authors wrap them to taste. A blank line starts a paragraph."""
    return "\n\n".join(" ".join(paragraph.split()) for paragraph in text.strip().split("\n\n"))
