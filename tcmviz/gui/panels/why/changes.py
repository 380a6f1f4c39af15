"""Step 2: the scores that the new example changes."""

from tcmviz.engine.explain import Explanation
from tcmviz.gui.panels.why.calibration_scores import draw_calibration_scores
from tcmviz.gui.panels.why.step import WhyPanel
from tcmviz.gui.plotting.axes import Axis
from tcmviz.text.abbreviation import short_names
from tcmviz.text.wording import counted, score_text

_COLUMNS = (("trial", 0.17), ("label", 0.4), ("α was", 0.7), ("α is", 0.98))


class ChangesPanel(WhyPanel):
    key = "why-changes"
    title = "2  Whose scores change?"
    explanation = (
        "The new example joins the bag with its candidate label, and so becomes a neighbour of others. Their "
        "scores are worked out again. Treating new and old alike is what makes the guarantee hold.\nA "
        "model's scores do not change, so then this shows the calibration scores: those of the examples in "
        "the bag, each with its true label. δ sets a threshold among them, and the region holds the labels "
        "that score below it."
    )

    def show_step(self, explanation: Explanation, significance: float) -> str:
        if explanation.trace.experiment.predictor.has_fixed_scores:
            self.retitle("2  The calibration scores")
            return draw_calibration_scores(self.plot, explanation, significance)
        self.retitle(self.title)
        plot, look, breakdown = self.plot, self.look, explanation.breakdown
        trace, changed = explanation.trace, explanation.changed
        room = max(int(plot.height() / (1.15 * plot.text_size("0")[1])), 2)
        plot.begin(Axis(0, 1, ticks=None), Axis(0.5 - room, 0.5, ticks=None))
        if not len(changed):
            plot.message("No other score changes.")
            return breakdown.why_unchanged
        for heading, right in _COLUMNS:
            plot.text(heading, right, 0, look.muted, (1, 0.5))
        shown = changed[: room - 1]
        names = short_names(trace.label_names, max(plot.width() // look.px(36), 5))
        for row, place in enumerate(shown.tolist(), start=1):
            example = explanation.members[place]
            before, after = breakdown.before[place], breakdown.after[place]
            label = int(trace.stream.labels[example])
            cells = (
                (f"{example + 1:,}", look.ink),
                (names[label], look.readable(look.label(label))),
                (score_text(before), look.muted),
                (f"{score_text(after)} {'↑' if after > before else '↓'}", look.ink),
            )
            for (text, colour), (_, right) in zip(cells, _COLUMNS, strict=True):
                plot.text(text, right, -row, colour, (1, 0.5))
        rising = int((breakdown.after[changed] > breakdown.before[changed]).sum())
        cut = f" The largest {len(shown)} are listed." if len(shown) < len(changed) else ""
        moves = ((rising, "stranger"), (len(changed) - rising, "less strange"))
        effect = " and ".join(f"{counted(count, 'example')} {how}" for count, how in moves if count)
        return f"Adding it as {explanation.candidate_name} makes {effect}.{cut}"
