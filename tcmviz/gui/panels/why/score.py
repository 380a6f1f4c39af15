"""Step 1: the new example's own score."""

from tcmviz.engine.explain import Explanation
from tcmviz.gui.panels.why.step import WhyPanel
from tcmviz.gui.plotting.axes import Axis
from tcmviz.predictors.measure import Bar
from tcmviz.text.abbreviation import short_names
from tcmviz.text.captions import distance_name
from tcmviz.text.wording import score_text


class ScorePanel(WhyPanel):
    key = "why-score"
    title = "1  How strange is it?"
    explanation = (
        "The strangeness, or nonconformity, score α of the new object with the candidate label. For a vote, "
        "α is minus the winning share if the candidate wins, and plus that share if it loses (equation 11). "
        "For the ratio measure it is the distance to the same label over the distance to another. For a "
        "model, the bars are its probabilities, and the score is made from them."
    )

    def show_step(self, explanation: Explanation, significance: float) -> str:
        breakdown, label, trace = explanation.breakdown, explanation.candidate, explanation.trace
        bars, room = breakdown.bars(label), max(int(self.plot.height() / self.plot.text_size("0")[1]) - 1, 2)
        longest = sorted(bars, key=lambda bar: (bar.label != label, -bar.length))[:room]
        self.retitle(f"1  {breakdown.basis}, and α")
        if bars:
            self._draw_bars([bar for bar in bars if bar in longest], short_names(trace.label_names, 11))
        else:
            self.plot.begin()
            self.plot.message(f"α = {score_text(breakdown.score)}")
        return breakdown.in_words(label, short_names(trace.label_names, 16), distance_name(trace.experiment))

    def _draw_bars(self, bars: list[Bar], names: tuple[str, ...]) -> None:
        plot, rows, middle = self.plot, max(len(bars), 3), (1 - len(bars)) / 2
        ticks = tuple((-row, bar.title or names[bar.label]) for row, bar in enumerate(bars))
        plot.begin(Axis(0, 1, ticks=None), Axis(middle - rows / 2, middle + rows / 2, ticks=ticks))
        room = 1 - (max(plot.text_size(bar.text)[0] for bar in bars) + 10) / plot.frame.area.width()
        for row, bar in enumerate(bars):
            length = bar.length * max(room, 0.1)
            plot.boxes((0, length), (-row - 0.32, -row + 0.32), self.look.label(bar.label))
            plot.text(f" {bar.text}", length, -row, self.look.ink, (0, 0.5))
