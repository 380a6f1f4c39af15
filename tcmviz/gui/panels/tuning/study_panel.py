"""What the panels that draw a study share."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from PySide6.QtCore import Qt

from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.plotting.axes import Axis, share
from tcmviz.sweep.advice import with_interval
from tcmviz.sweep.criteria import SIZE, Criterion
from tcmviz.sweep.plan import Setting
from tcmviz.sweep.results import SweepResult
from tcmviz.text.wording import counted, level, number, typeset
from tcmviz.workbench.tuning import State, Tuning
from tcmviz.workbench.view import View

CLICK_HINT = "Click to open the first seed's run in Live."

_WHY_BLANK = {
    State.LOOKING: "Taking a first look…",
    State.WAITING: "This study takes a while. Press Start.",
    State.RUNNING: "Running the first seed…",
    State.STOPPED: "Stopped before the first seed ended. Press Start.",
}


@dataclass(frozen=True)
class Target:
    """The run that a point or a cell stands for. Hovering shows its words, and a click opens it."""

    setting: Setting
    words: str
    trial: int | None = None
    delta: float | None = None


def basis_of(result: SweepResult) -> str:
    """Name the seeds and δ for an axis title, so that an exported panel says what it rests on."""
    return f"{seeds_of(result)}, δ = {level(result.delta)}"


def seeds_of(result: SweepResult) -> str:
    if result.plan.pilot_of:
        return f"provisional, n = {result.plan.length:,}"
    return counted(result.study.seeds, "seed")


def figures_of(result: SweepResult, index: int, criterion: Criterion) -> str:
    """Write one setting's score and its mean region size, with their intervals."""
    shown = {each: result.judged.estimate(each) for each in (criterion, SIZE)}
    return ", ".join(f"{each.title} {with_interval(each, shown[each], index)}" for each in shown)


def tick_format(criterion: Criterion) -> Callable[[float], str]:
    return share if criterion.is_share else number


def axis_of_names(title: str, names: Iterable[str], headroom: float = 0) -> Axis:
    """Return an axis with the names at 0, 1, 2 and so on, each in the middle of a cell."""
    ticks = tuple(enumerate(names))
    return Axis(-0.5, len(ticks) - 0.5 + headroom, title, ticks)


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


class StudyPanel(Panel):
    """Draws the present experiment's study, or says why there is none. A click opens a run in Live."""

    def build(self) -> None:
        super().build()
        self.tuning = self.bench.part(Tuning)
        self._drawn: SweepResult | None = None
        self.plot.clicked.connect(self._open)

    def draw(self, view: View) -> None:
        """A study does not follow the playhead, so playback leaves its panels alone."""
        if not self.is_drawn_for(self.tuning.result, self.tuning.state, self.bench.wanted):
            self._draw_afresh(self.tuning.result)

    def _draw_afresh(self, result: SweepResult | None) -> None:
        self._drawn = result
        self.plot.setCursor(Qt.CursorShape.PointingHandCursor if result else Qt.CursorShape.ArrowCursor)
        self.retitle(self.title)
        self.legend.list_out([])
        if result:
            self.draw_result(result)
            self.plot.describe_at = self._describe
        else:
            self.plot.only_message(self.tuning.refusal or _WHY_BLANK[self.tuning.state])

    def is_in_use(self, setting: Setting) -> bool:
        return setting.experiment == self.bench.wanted and not self.tuning.given

    def draw_result(self, result: SweepResult) -> None:
        raise NotImplementedError

    def target_at(self, result: SweepResult, x: float, y: float) -> Target | None:
        raise NotImplementedError

    def _open(self, x: float, y: float) -> None:
        if target := self._drawn and self.target_at(self._drawn, x, y):
            self.tuning.open_in_live(target.setting, target.trial, target.delta)

    def _describe(self, x: float, y: float) -> str:
        target = self._drawn and self.target_at(self._drawn, x, y)
        return f"{typeset(target.setting.name)}: {target.words}\n{CLICK_HINT}" if target else ""
