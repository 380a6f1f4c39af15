"""The lesson file, as docs/teaching.md describes it."""

from typing import Annotated, Any, Literal, get_args

from msgspec import Meta, Struct

from tcmviz.formats.display import Display
from tcmviz.formats.session import MAX_PINS, ControlName, TabName

FORMAT = 2
MAX_STEPS = 200
MAX_CHARACTERS = 2_000

Words = Annotated[str, Meta(min_length=1, max_length=MAX_CHARACTERS)]
Title = Annotated[str, Meta(min_length=1, max_length=120)]
Speed = Literal[1, 3, 10, 30, 100, 300, 1_000]
PLAYING_SPEEDS: tuple[int, ...] = get_args(Speed)
SliderName = Literal["delta", "lag", "laziness", "k", "trial"]


class StepView(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The fields from `experiment` to `controls` carry over from the step before if they are left out."""

    text: Words
    stand_in_text: Words | None = None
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
    stand_in: str | None = None
    steps: Annotated[tuple[Step, ...], Meta(min_length=1, max_length=MAX_STEPS)]
