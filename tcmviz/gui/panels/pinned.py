"""A table of the pinned runs' figures beside the present run's."""

from tcmviz.analysis.counts import RunCounts
from tcmviz.gui import theme
from tcmviz.gui.panels.overlays import symbol_of
from tcmviz.gui.panels.panel import Panel
from tcmviz.gui.plotting.axes import Axis
from tcmviz.gui.plotting.symbols import GLYPHS
from tcmviz.text.wording import level, percent, shortened
from tcmviz.workbench.view import View

_HEADINGS = ("trials", "errors", "uncertain", "empty", "mean size", "K", "labels")
_RIGHTS = (0.12, 0.26, 0.44, 0.57, 0.76, 0.86, 1)
_NAME_SHARE = 0.38


class PinnedPanel(Panel):
    key = "pinned"
    title = "Pinned runs"
    explanation = (
        "Each run's figures up to the playhead. Pinned runs share the present seed, and on the same data its "
        "examples and random numbers, so what differs between them is only what their names say."
    )

    def draw(self, view: View) -> None:
        plot, look = self.plot, self.look
        self.retitle(f"Pinned runs, at δ = {level(view.significance)}")
        runs = [(f"now: {view.name}", view.run_counts)]
        for other in view.comparisons:
            glyph = "" if other.pin is None else f"{GLYPHS[symbol_of(other)]} "
            runs.append((glyph + other.title, other.run_counts))
        rows = max(plot.height() / (1.7 * plot.text_size("0")[1]), len(runs) + 1)
        plot.begin(Axis(0, 1, ticks=None), Axis(0.5 - rows, 0.5, ticks=None))
        if not self.bench.pins:
            plot.message("Press “Pin this run” (P), then change a control, to compare the two.")
        colours = (look.ink, look.error, look.readable(look.uncertain), look.empty, *[look.ink] * 3)
        rights = [_NAME_SHARE + (0.99 - _NAME_SHARE) * share for share in _RIGHTS]
        for heading, right, colour in zip(_HEADINGS, rights, colours, strict=True):
            plot.text(heading, right, 0, colour, (1, 0.5), bold=True)
        letters = int(plot.width() * _NAME_SHARE / plot.text_size("n", theme.NORMAL, bold=True)[0])
        self.rows = [(name, *_figures(view, run_counts)) for name, run_counts in runs]
        for row, (name, *figures) in enumerate(self.rows, start=1):
            if row % 2:
                plot.boxes((0, 1), (-row - 0.5, -row + 0.5), look.surface)
            plot.text(shortened(name, letters), 0.01, -row, look.ink, (0, 0.5), theme.NORMAL, bold=row == 1)
            for text, right in zip(figures, rights, strict=True):
                plot.text(text, right, -row, look.ink, (1, 0.5), theme.NORMAL)


def _figures(view: View, run_counts: RunCounts) -> list[str]:
    trace, counts = run_counts.trace, run_counts.counts(view.significance)
    trials = min(view.scored, len(trace))
    if not trials:
        return ["0", "–", "–", "–", "–", "–", "0"]
    shares = [percent(each.at(trials) / trials) for each in (counts.errors, counts.uncertain, counts.empty)]
    k, known = trace.k_at(trials), trace.timetable.remembered[trials - 1]
    size = run_counts.mean_size(view.significance, trials)
    return [f"{trials:,}", *shares, f"{size:.2f}", f"{k:,}" if k else "–", f"{known:,}"]
