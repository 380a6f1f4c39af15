"""The fields of a lesson file, its numeric answers and its markup. See docs/teaching.md."""

import html
import math
import re
import unicodedata
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from msgspec import Meta, Struct

from tcmviz.errors import Refusal
from tcmviz.formats.session import MAX_PINS, ControlName, Display, TabName

if TYPE_CHECKING:
    from markdown_it.rules_inline import StateInline

FORMAT = 3
MAX_STEPS = 200
MAX_CHARACTERS = 2_000

Words = Annotated[str, Meta(min_length=1, max_length=MAX_CHARACTERS)]
Title = Annotated[str, Meta(min_length=1, max_length=120)]
Language = Annotated[str, Meta(pattern=r"^[A-Za-z]{2,3}(-[A-Za-z0-9]{1,8}){0,4}\Z")]
Speed = Literal[1, 3, 10, 30, 100, 300, 1_000]
PLAYING_SPEEDS: tuple[int, ...] = get_args(Speed)
SliderName = Literal["delta", "lag", "laziness", "k", "trial"]
_NUMBER = re.compile(r"([-+]?\d*\.?\d+(?:e[-+]?\d+)?)(?:/(\d*\.?\d+))?(%?)")
_GROUPED = re.compile(r"(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?!\d)")
_ROUNDING = 1e-12


class StepView(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The words and the window of a step or its reveal. Fields from `experiment` to `controls` carry over if
    they are left out.
    """

    text: Words
    stand_in_text: Words | None = None
    window_text: Words | None = None
    """Words that follow `text` in the window alone, such as an invitation to drag something."""
    page_text: Words | None = None
    """Words that follow `text` on the lesson's web page alone."""
    experiment: dict[str, Any] | None = None
    pins: Annotated[tuple[dict[str, Any], ...], Meta(max_length=MAX_PINS)] | None = None
    delta: float | None = None
    trial: Annotated[int, Meta(ge=0)] | Literal["end"] | None = None
    tab: TabName | None = None
    page: str | None = None
    display: Display | None = None
    controls: tuple[ControlName, ...] | None = None
    panels: tuple[str, ...] = ()
    conceal: bool = False
    probe: Annotated[tuple[float, ...], Meta(min_length=1, max_length=2)] | None = None
    candidate: Annotated[int, Meta(ge=1)] | None = None
    play: Speed | None = None
    slider: SliderName | Literal["none"] | None = None


class Step(StepView, frozen=True, kw_only=True):
    """A step, which may also ask a question. Its `reveal` is then shown once the class has answered."""

    title: Title | None = None
    question: Words | None = None
    choices: Annotated[tuple[Title, ...], Meta(max_length=6)] = ()
    answer: int | float | Title | None = None
    tolerance: int | float | Title | None = None
    reveal: StepView | None = None

    def __post_init__(self) -> None:
        if (self.question is None) != (self.reveal is None):
            raise ValueError("a question and its `reveal` go together")
        if self.tolerance is not None and (self.choices or self.answer is None):
            raise ValueError("`tolerance` needs a numeric `answer`, and no `choices`")
        is_choice = isinstance(self.answer, int) and 1 <= self.answer <= len(self.choices)
        if self.choices and (self.question is None or not is_choice):
            raise ValueError(f"`choices` needs a `question`, and an `answer` from 1 to {len(self.choices)}")


class LessonFile(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    format: int
    title: Title
    language: Language = "en"
    stand_in: str | None = None
    steps: Annotated[tuple[Step, ...], Meta(min_length=1, max_length=MAX_STEPS)]


def read_number(typed: str) -> float:
    """Read 0.375, 0,375, 3/8, 37.5% or 1,000 as a number. The handout's script does the same."""
    text = _GROUPED.sub(lambda found: found[0].replace(",", ""), "".join(typed.lower().split()))
    if (found := _NUMBER.fullmatch(text.replace(",", ".").replace("−", "-"))) and float(found[2] or 1):
        value = float(found[1]) / float(found[2] or 1) / (100 if found[3] else 1)
        if math.isfinite(value):
            return value
    raise Refusal(f"{typed!r} is not a number such as 0.375, 3/8 or 37.5%.")


@dataclass(frozen=True)
class NumericAnswer:
    """The right answer to a question, as its author wrote it, and the range of acceptable guesses."""

    written: str
    low: float
    high: float

    @classmethod
    def of(cls, answer: float | str, tolerance: float | str | None) -> "NumericAnswer":
        """Read an answer. With no tolerance, a whole number must be met exactly, and any other to two
        significant figures.
        """
        value = read_number(str(answer))
        if tolerance is not None:
            margin = abs(read_number(str(tolerance)))
        else:
            margin = 0 if value.is_integer() else 0.05 * 10.0 ** math.floor(math.log10(abs(value)))
        margin += _ROUNDING * abs(value)
        return cls(str(answer).strip(), value - margin, value + margin)

    def accepts(self, typed: str) -> bool:
        """Say whether a guess is right. If the answer is a percentage, the guess may leave out the % sign."""
        guess, may_lack_sign = read_number(typed), "%" in self.written and "%" not in typed
        return self.low <= guess <= self.high or (may_lack_sign and self.low <= guess / 100 <= self.high)


def from_markdown(text: str) -> str:
    """Return the words as HTML with paragraphs, emphasis and lists. All else stays text."""
    from markdown_it import MarkdownIt  # Importing it at launch would slow the first frame.

    # The "zero" preset has no rule for HTML, links or pictures.
    parser = MarkdownIt("zero").enable(["emphasis", "list", "escape"])
    parser.inline.ruler.at("emphasis", _read_emphasis_marks)
    rendered: str = parser.render(text)
    return rendered


def _read_emphasis_marks(state: "StateInline", silent: bool) -> bool:
    """Read a run of asterisks as Markdown does, with two exceptions.

    Chinese and Japanese have no spaces between words, so there a mark may open or close beside punctuation.
    Elsewhere, a single asterisk straight after a letter, digit or bracket is a product, as in 2*3*4.
    """
    from markdown_it.rules_inline import emphasis

    start = state.pos
    if not emphasis.tokenize(state, silent):
        return False
    before, marks = state.src[start - 1 : start] or " ", state.src[start : state.pos]
    after = state.src[state.pos : state.pos + 1] or " "
    is_unspaced = any(unicodedata.east_asian_width(each) in ("W", "F") for each in (before, after))
    for mark in state.delimiters[-len(marks) :]:
        if is_unspaced and "*" in marks:
            mark.open, mark.close = not after.isspace(), not before.isspace()
        elif marks == "*" and (before.isalnum() or before in ")]⌉"):
            mark.open = False
    return True


def from_plain(text: str) -> str:
    paragraphs = (html.escape(paragraph).replace("\n", "<br>") for paragraph in text.split("\n\n"))
    return "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
