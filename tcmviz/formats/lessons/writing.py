"""Add, change, move and delete the steps of a lesson file, and leave the rest as its author typed it.

Whatever a step leaves out carries over from the step before. So after any change, each step that would now
show something else is given the keys that restore its view.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import msgspec
import tomlkit

from tcmviz.errors import Refusal
from tcmviz.formats.destination import FileKind, writing
from tcmviz.formats.lessons.faults import field_fault
from tcmviz.formats.lessons.format import FORMAT, LessonFile, NumericAnswer, StepView
from tcmviz.formats.lessons.keys import (
    CARRIED_KEYS,
    OWN_KEYS,
    carried_keys,
    controls_between,
    inline,
    own_keys,
)
from tcmviz.formats.lessons.reading import LARGEST_FILE, LESSON_SUFFIX, Slide, SlideBuilder, load_lesson
from tcmviz.formats.privacy import session_for_others
from tcmviz.support.progress import Progress

# Any file may be replaced, because `LessonDraft` has already read it as a lesson.
_LESSON = FileKind("a lesson", (LESSON_SUFFIX,), lambda path: True)


@dataclass(frozen=True)
class Wording:
    """What an author types for a step. Without a question, the fields after it are ignored."""

    text: str
    title: str = ""
    question: str = ""
    choices: tuple[str, ...] = ()
    answer: str = ""
    """The number of the right choice, from 1, or without choices a number for the class to type."""
    reveal: str = ""

    @classmethod
    def of(cls, file: LessonFile, number: int) -> Self:
        step = file.steps[number - 1]
        return cls(
            text=step.text.strip(),
            title=step.title or "",
            question=(step.question or "").strip(),
            choices=step.choices,
            answer="" if step.answer is None else str(step.answer),
            reveal=step.reveal.text.strip() if step.reveal else "",
        )

    def check(self) -> None:
        if not self.text:
            raise Refusal("Give the step some words.")
        if self.question and not self.reveal:
            raise Refusal("Give the question some words to show once it is answered.")
        if self.question and self.choices and self.answer not in map(str, range(1, len(self.choices) + 1)):
            raise Refusal(f"Give the number of the right choice, from 1 to {len(self.choices)}.")
        if self.question and self.answer:
            NumericAnswer.of(self.answer, None)


class LessonDraft:
    """A lesson file that is being changed. Steps are counted from 1, and nothing is written before `save`."""

    def __init__(self, path: Path, progress: Progress) -> None:
        """Read the lesson at `path`. If there is none, begin one that has the file's name as its title."""
        self._path, slides = path, tuple[Slide, ...]()
        if path.is_file() and path.stat().st_size:
            slides = load_lesson(path, progress, usps_wanted=True).slides
            self._document: Any = tomlkit.parse(path.read_text("utf-8-sig").rstrip() + "\n\n")
        else:
            self._document = tomlkit.document()
            self._document.update(format=FORMAT, title=path.stem[:120], steps=tomlkit.aot())
        self._builder = SlideBuilder(path, int(self._document["format"]), None, progress)
        self._tables = self._document["steps"]
        self._slides = [
            [each for each in slides if each.step == number + 1] for number in range(len(self._tables))
        ]
        """For each step, the views that it and its reveal, if it has one, must show."""

    def retitle(self, title: str) -> None:
        _put(self._document, title=title)

    def add(self, slide: Slide, wording: Wording) -> int:
        """Add a last step that shows `slide`, and return its number."""
        before = self._slides[-1][-1] if self._slides else Slide()
        controls = controls_between(before.session, slide.session) if self._slides else ("delta",)
        self._tables.append({"text": inline(wording.text)})
        self._slides.append([replace(slide, controls=controls or before.controls)])
        self.show(number := len(self._slides), slide)
        self.reword(number, wording)
        return number

    def show(self, number: int, slide: Slide, *, in_reveal: bool = False) -> None:
        """Make a step, or its reveal, show the view in `slide`. It keeps its words and its controls."""
        table, slides = self._step(number)
        in_reveal = in_reveal and len(slides) > 1
        slides[in_reveal] = replace(
            slide, session=session_for_others(slide.session), controls=slides[in_reveal].controls
        )
        _put(table["reveal"] if in_reveal else table, **dict.fromkeys(OWN_KEYS) | own_keys(slide))

    def reword(self, number: int, wording: Wording) -> None:
        """Change a step's words. A new question is revealed in the step's view, with nothing concealed."""
        wording.check()
        table, slides = self._step(number)
        _put(table, title=wording.title or None, text=wording.text)
        if not wording.question:
            _put(table, question=None, choices=None, answer=None, tolerance=None, reveal=None)
            del slides[1:]
            return
        answer = int(wording.answer) if wording.answer.isdecimal() else wording.answer or None
        _put(table, question=wording.question, choices=list(wording.choices) or None, answer=answer)
        if wording.choices or answer is None:
            _put(table, tolerance=None)
        if len(slides) == 1:
            slides.append(replace(slides[0], conceal=False))
            table["reveal"] = {name: inline(value) for name, value in own_keys(slides[1]).items()}
        _put(table["reveal"], text=wording.reveal)

    def move(self, number: int, to: int) -> None:
        table, _ = self._step(number)
        del self._tables[number - 1]
        self._tables.insert(to - 1, table)
        self._slides.insert(to - 1, self._slides.pop(number - 1))

    def delete(self, number: int) -> None:
        self._step(number)
        if len(self._slides) == 1:
            raise Refusal("A lesson needs at least one step: add another before you delete this one.")
        del self._tables[number - 1], self._slides[number - 1]

    def save(self) -> None:
        self._restore_views()
        text, name = tomlkit.dumps(self._document).rstrip() + "\n", self._path.name
        try:
            msgspec.toml.decode(text, type=LessonFile)
        except msgspec.DecodeError as problem:
            raise Refusal(f"{name} cannot take this change: {field_fault('', str(problem))}.") from None
        if len(text.encode()) > LARGEST_FILE:
            raise Refusal(f"{name} would be over 1 MB: begin another lesson.")
        write_lesson(self._path, text.encode())

    def _step(self, number: int) -> tuple[Any, list[Slide]]:
        """Return a step's table and its slides. The file may have lost that step since it was shown."""
        if number > len(self._slides):
            raise Refusal(f"{self._path.name} no longer has a step {number}: choose the step again.")
        return self._tables[number - 1], self._slides[number - 1]

    def _restore_views(self) -> None:
        before = None
        for step, slides in zip(self._tables, self._slides, strict=True):
            for table, slide in zip((step, step.get("reveal")), slides, strict=False):
                if not self._shows(table, slide, before or Slide()):
                    _put(table, **dict.fromkeys(CARRIED_KEYS) | carried_keys(slide, before, self._builder))
                before = slide

    def _shows(self, table: Any, wanted: Slide, before: Slide) -> bool:
        """Say whether a table's present keys give the wanted view when they follow `before`."""
        keys = {name: value for name, value in table.unwrap().items() if name in CARRIED_KEYS}
        with suppress(Refusal):
            shown = self._builder.slide(msgspec.convert(keys | {"text": "-"}, StepView), before)
            return (shown.session, shown.controls) == (wanted.session, wanted.controls)
        return False


def _put(table: Any, **keys: object) -> None:
    """Set these keys, and remove those that are None. One that has its value already stays as typed."""
    for name, value in keys.items():
        present = table.get(name)
        if value is None:
            if name in table:
                del table[name]
        elif name not in table or (str(present).strip() if isinstance(value, str) else present) != value:
            table[name] = inline(value)


def write_lesson(path: Path, contents: bytes) -> None:
    with writing(path, _LESSON) as file:
        file.write(contents)
