"""The page “Why this region?”, which works out one p-value with the real numbers.

Two panels show the object and let the user choose a candidate label. Four numbered steps follow: its score,
the other scores, its rank among them, and the division. All read one `Explanation`.
"""

import math
from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from tcmviz.analysis.placement import has_many_outputs
from tcmviz.captions import distance_name
from tcmviz.engine.explain import Explanation, is_small_bag
from tcmviz.engine.regions import Level, in_region
from tcmviz.gui import theme
from tcmviz.gui.buttons import flat_button
from tcmviz.gui.controls.bound import Choice, Entry
from tcmviz.gui.panels.examples.panel import ExamplesPanel, can_probe, is_scatter
from tcmviz.gui.panels.panel import BEFORE_FIRST_TRIAL, WITHHELD, Panel
from tcmviz.gui.panels.row_values import RowValues, has_rows
from tcmviz.gui.panels.trial import TrialPanel
from tcmviz.gui.plotting.axes import Axis, share, whole
from tcmviz.gui.plotting.lines import Stroke
from tcmviz.gui.plotting.plot import Plot
from tcmviz.gui.text import Text
from tcmviz.predictors.breakdowns import Bar
from tcmviz.support.arrays import Ints
from tcmviz.text.abbreviation import short_names, shortlist
from tcmviz.text.wording import counted, named, number, p_value_text, round_up, score_text, shortened
from tcmviz.workbench.following import current_explanation, is_withheld
from tcmviz.workbench.view import Focus, View

_COLUMNS = {"trial": 0.17, "label": 0.4, "score was": 0.7, "is now": 0.98}
_MOST_CANDIDATES = 100
_BINS = 20
_STEPS = 200
_HEADINGS = ("rank", "example", "neighbours", "score α", "before")
_MOST_OF_THE_WIDTH = 0.88

_Row = tuple[list[tuple[str, str]], bool]
"""The text and colour of each cell, and whether it is the new example's."""


class SubjectPanel(ExamplesPanel):
    """The examples around the object that is being explained, above the values of its row."""

    key = "why-object"

    def build(self) -> None:
        super().build()
        self.values = RowValues()
        self.body.addWidget(self.values, 1)

    def selects_within(self, view: View) -> float:
        return 0 if can_probe(view) else super().selects_within(view)

    def draw(self, view: View) -> None:
        """Leave out the row's values on a line, which shows them already, and for an imagined object."""
        is_worth_showing = is_scatter(view) and not has_many_outputs(view.trace.stream)
        self.values.setVisible(has_rows(view) and is_worth_showing and view.focus.probe is None)
        self.body.activate()
        super().draw(view)
        if not self.values.isHidden():
            self.values.show_row(view, self.marked(view)[0])

    def marked(self, view: View) -> tuple[Ints, tuple[float, ...] | None]:
        explanation = current_explanation(self.bench, view)
        if explanation and explanation.probe:
            fits = explanation.trace.stream is view.trace.stream
            return explanation.breakdown.neighbours if fits else np.zeros(0, np.int64), explanation.probe
        return super().marked(view)


def _candidates(explanation: Explanation) -> list[Entry]:
    """List the labels that can be explained: all of them, or those with the largest p-values."""
    names = explanation.trace.label_names
    chosen = shortlist(explanation.p_values, _MOST_CANDIDATES, always=explanation.candidate)
    short = short_names(names, 16)
    entries: list[Entry] = [(f"Explain {short[y]}", y, names[y]) for y in chosen.labels]
    return [*entries, (chosen.note("labels"), None, "")] if chosen.left_out else entries


class CandidatesPanel(TrialPanel):
    """The object's p-values, with the choice of the label to explain."""

    key = "why-p-values"
    offers_row = False

    def build(self) -> None:
        super().build()
        self.why.hide()
        self._offer: tuple[list[Entry], object] | None = None
        self.back = flat_button("✕", "Back to this trial's own object", self.bench.ask_why, "link")
        explanation = "The label whose p-value is worked out below"
        self.candidate = Choice(
            self.bridge, "Candidate label", explanation, lambda: self._offer, self._choose
        )
        self.header.insertWidget(1, self.back)
        self.header.addWidget(self.candidate)

    def _choose(self, label: int | None) -> None:
        self.bench.focus = Focus(self.bench.focus.probe, label)

    def draw(self, view: View) -> None:
        explanation = current_explanation(self.bench, view)
        names = view.trace.label_names
        self._offer = (_candidates(explanation), explanation.candidate) if explanation else None
        self.candidate.setVisible(self.candidate.sync())
        longest = f"Explain {max(short_names(names, 16), key=len)}"
        wanted = round(self.plot.text_size(longest, theme.NORMAL)[0]) + self.look.px(42)
        self.candidate.setFixedWidth(wanted)
        self.back.setVisible(bool(explanation and explanation.probe))
        if explanation and explanation.probe and len(explanation.p_values) == len(names):
            self.retitle("Imagined")
            self.present(view, explanation.p_values, None)
        else:
            super().draw(view)


def _in_its_category(explanation: Explanation) -> str:
    """Return the words that narrow "scores" or "examples" when each label or group is calibrated apart."""
    by_label, group = explanation.trace.experiment.predictor.by_label, explanation.group
    label_words = f" labelled {explanation.candidate_name}" if by_label else ""
    return label_words + (f" in the group {named(group, 20)}" if group else "")


def _level_of(explanation: Explanation, view: View) -> Level:
    """Return the level of the trial that is explained, which may trail the playhead for a moment."""
    return explanation.trace.level_at(explanation.trial, view.delta)


class _NumberedPanel(Panel):
    """A step of the explanation. It shows its number only while all four are on show, to leave no gaps."""

    step: ClassVar[int]

    def retitle(self, title: str) -> None:
        view = self.bridge.view
        is_among_all = not (self.bench.enlarged or (view and is_small_bag(view.trace, view.trial)))
        super().retitle(f"{self.step}  {title}" if is_among_all else title)


class WhyPanel(_NumberedPanel):
    """One step of the explanation: a picture, above a sentence or two that say what it shows."""

    def build(self) -> None:
        super().build()
        self.add_remark(lines=3)

    def draw(self, view: View) -> None:
        if explanation := current_explanation(self.bench, view):
            self.remark.say(self.show_step(explanation, _level_of(explanation, view)))
        else:
            self.retitle(self.title)
            waiting = WITHHELD if is_withheld(view) else "Rebuilding this trial's bag…"
            self.plot.only_message(waiting if view.trial else BEFORE_FIRST_TRIAL)
            self.remark.say("")

    def show_step(self, explanation: Explanation, level: Level) -> str:
        """Draw the picture, and return the sentences."""
        raise NotImplementedError


class ScorePanel(WhyPanel):
    key = "why-score"
    step = 1
    title = "How strange is it?"
    explanation = (
        "The strangeness, or nonconformity, score α of the new object with the candidate label. For a vote, "
        "α is minus the winning share if the candidate wins, and plus that share if it loses (equation 11). "
        "For the ratio measure it is the distance to the same label over the distance to another. For a "
        "model, the bars are its probabilities, and the score is made from them."
    )

    def show_step(self, explanation: Explanation, level: Level) -> str:
        breakdown, label, trace = explanation.breakdown, explanation.candidate, explanation.trace
        bars, room = breakdown.bars(label), max(int(self.plot.height() / self.plot.text_size("0")[1]) - 1, 2)
        self.retitle(f"{breakdown.basis}, and score α")
        if bars:
            own = next((place for place, bar in enumerate(bars) if bar.label == label), None)
            chosen = shortlist([bar.length for bar in bars], room - (len(bars) > room > 2), always=own)
            names = self.plot.axis_names(trace.label_names, 11)
            self._draw_bars([bars[place] for place in chosen.labels], names, chosen.note("labels"))
        else:
            self.plot.only_message(f"score α = {score_text(breakdown.score)}")
        return breakdown.in_words(label, short_names(trace.label_names, 16), distance_name(trace.experiment))

    def _draw_bars(self, bars: list[Bar], names: tuple[str, ...], note: str) -> None:
        lines = len(bars) + bool(note)
        plot, rows, middle = self.plot, max(lines, 3), (1 - lines) / 2
        ticks = tuple((-row, bar.title or names[bar.label]) for row, bar in enumerate(bars))
        plot.begin(Axis(0, 1, ticks=None), Axis(middle - rows / 2, middle + rows / 2, ticks=ticks))
        room = 1 - (max(plot.text_size(bar.text)[0] for bar in bars) + 10) / plot.frame.area.width()
        for row, bar in enumerate(bars):
            length = bar.length * max(room, 0.1)
            plot.boxes((0, length), (-row - 0.32, -row + 0.32), self.look.label(bar.label))
            plot.text(f" {bar.text}", length, -row, self.look.ink, (0, 0.5))
        if note:
            plot.text(note, 1, -len(bars), self.look.muted, (1, 0.5))


class ChangesPanel(WhyPanel):
    key = "why-changes"
    step = 2
    title = "Whose scores change?"
    explanation = (
        "The new example joins the bag with its candidate label, and so becomes a neighbour of others. Their "
        "scores are worked out again. Treating new and old alike is what makes the guarantee hold.\nA "
        "model's scores do not change, so then this shows the calibration scores: those of the examples in "
        "the bag, each with its true label. δ sets a threshold among them, and the region holds the labels "
        "that score below it."
    )

    def show_step(self, explanation: Explanation, level: Level) -> str:
        if explanation.trace.experiment.predictor.has_fixed_scores:
            self.retitle("The calibration scores")
            return _draw_calibration_scores(self.plot, explanation, level)
        self.retitle(self.title)
        plot, look, breakdown = self.plot, self.look, explanation.breakdown
        trace, changed = explanation.trace, explanation.changed
        room = max(int(plot.height() / (1.15 * plot.text_size("0")[1])), 2)
        plot.begin_table(room)
        if not len(changed):
            plot.message("No other score changes.")
            return breakdown.why_unchanged
        plot.table_row(0, [(heading, look.muted) for heading in _COLUMNS], _COLUMNS.values())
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
            plot.table_row(row, cells, _COLUMNS.values())
        rising = int((breakdown.after[changed] > breakdown.before[changed]).sum())
        cut = f" The largest {len(shown)} are listed." if len(shown) < len(changed) else ""
        moves = ((rising, "stranger"), (len(changed) - rising, "less strange"))
        effect = " and ".join(f"{counted(count, 'example')} {how}" for count, how in moves if count)
        return f"Adding it as {explanation.candidate_name} makes {effect}.{cut}"


def _draw_calibration_scores(plot: Plot, explanation: Explanation, level: Level) -> str:
    """Draw a histogram of fixed scores with the threshold that δ sets, and return the step's sentences."""
    look, scores, score = theme.current(), explanation.rivals, explanation.breakdown.score
    threshold, (low, high) = explanation.threshold(level.value), explanation.breakdown.score_range(scores)
    counts, edges = np.histogram(scores, _BINS, (round(low), round(high)))
    top = round_up(1.3 * max(counts.max(), 3))
    plot.begin(Axis(low, high, "score α"), Axis(0, top, "", whole))
    plot.boxes((max(threshold, low), high), (0, top), look.error, 0.08 * (threshold < high))
    plot.boxes((edges[:-1], edges[1:]), (0, counts), look.muted, 0.55, "calibration scores")
    plot.vertical(score, look.label(explanation.candidate), Stroke.PLAIN)
    plot.label("new", score, plot.y_axis.at([0.7, 0.5]), look.label(explanation.candidate), bold=True)
    bag = f"The bag has {counted(len(scores), 'example')}{_in_its_category(explanation)}."
    if math.isinf(threshold):
        verb = "leave out" if threshold > 0 else "keep"
        if not 0 < level.value < 1:
            return f"{bag} The adaptive level has moved to {level}, which can {verb} no label."
        return f"{bag} With so few, and this trial's τ, {level} can {verb} no label."
    plot.vertical(threshold, look.error, Stroke.THEORY)
    plot.label("threshold", threshold, plot.y_axis.at([0.95, 0.6]), look.error)
    side = (
        "below it: in" if score < threshold else "above it: out" if score > threshold else "equal: τ decides"
    )
    return f"{bag} {level} sets the threshold {score_text(threshold)}. The new score is {side}."


class RankPanel(WhyPanel):
    key = "why-rank"
    step = 3
    title = "Where does it rank?"
    explanation = (
        "Every score in the bag, from the strangest on the left. The p-value is how far along the new "
        "example comes. Among equal scores, the random number τ decides its place. It is in the region if "
        "it comes after δ.\nA small bag is listed in full. An example's rank counts the scores that are at "
        "least its own."
    )

    def show_step(self, explanation: Explanation, level: Level) -> str:
        if explanation.every_breakdown:
            self.retitle(f"Every score, if the new label is {explanation.candidate_name}")
            return _draw_score_table(self.plot, explanation, level)
        self.retitle(self.title)
        plot, look, ranked = self.plot, self.look, explanation.ranked
        size, score = len(ranked), explanation.breakdown.score
        ends = np.array([explanation.stranger, explanation.stranger + explanation.tied])
        low, high = explanation.breakdown.score_range(ranked)
        plot.begin(Axis(0, 1, "", share), Axis(low, high, "score α"))
        shown = np.clip(size * plot.x_axis.at(np.linspace(0, 1, _STEPS + 1)), 0, size).astype(int)
        edges = np.unique(np.concatenate([shown, ends, [0, size]]))
        plot.boxes((0, ends[0] / size), (low, high), look.muted, 0.16)
        plot.boxes((ends[0] / size, ends[1] / size), (low, high), look.label(explanation.candidate), 0.25)
        heights = np.minimum(ranked[edges[:-1]], high)
        plot.curve(
            np.repeat(edges, 2)[1:-1] / size, np.repeat(heights, 2), look.muted, Stroke.PLAIN, "scores"
        )
        line = min(max(level.value, 0), 1)  # An adaptive level can leave the range of p-values.
        plot.vertical(line, look.ink, Stroke.THEORY)
        plot.points(explanation.p_value, min(score, high), look.ink, 12, "diamond", name="new example")
        plot.label(f"new: {score_text(score)}", explanation.p_value, min(score, high), look.ink, bold=True)
        plot.label(f"level {level}", line, plot.y_axis.ends, look.ink)
        among = _in_its_category(explanation)
        return (
            f"Of {counted(size, 'score')}{among}, {explanation.stranger:,} stranger (grey) and "
            f"{explanation.tied:,} equal, counting its own."
        )


def _draw_score_table(plot: Plot, explanation: Explanation, level: Level) -> str:
    """List every score of a small bag, from the strangest down, and return the step's sentences."""
    look, predictor = theme.current(), explanation.trace.experiment.predictor
    rows = [([(heading, look.muted) for heading in _HEADINGS], False), *_rows(explanation)]
    sizes = np.array(
        [[plot.text_size(text, theme.NORMAL, bold) for text, _ in cells] for cells, bold in rows]
    )
    widths, line = sizes[..., 0].max(axis=0) / plot.width(), sizes[..., 1].max()
    shrink = min(1, _MOST_OF_THE_WIDTH / widths.sum(), plot.height() / (1.1 * line * len(rows)))
    gap = (1 - shrink * widths.sum()) / len(widths)
    lefts = 0.01 + np.append(0, np.cumsum(shrink * widths + gap)[:-1])
    plot.begin_table(max(plot.height() / (2 * line), len(rows)))
    at_least, count = explanation.stranger + explanation.tied, len(explanation.ranked)
    plot.boxes((0, 1), (-at_least - 0.5, -0.5), look.accent, 0.12)
    for row, (cells, bold) in enumerate(rows):
        plot.table_row(row, cells, lefts, int(shrink * theme.NORMAL), bold=bold, left=True)
    among = _in_its_category(explanation)
    words = f"Shaded: {at_least} of the {counted(count, 'score')}{among}, at least as strange as the new one."
    if predictor.deterministic and level.value < 1 / count:
        return f"{words} No p-value is below 1/{count}, so {level} can leave no label out."
    return f"{words} “Before” is a score that the new example changed." if len(explanation.changed) else words


def _rows(explanation: Explanation) -> Iterator[_Row]:
    look, trace, breakdown = theme.current(), explanation.trace, explanation.breakdown
    labels = np.append(trace.stream.labels[explanation.members], explanation.candidate)
    numbers = [*(explanation.members + 1), "?" if explanation.probe else explanation.trial]
    names = [f"{n}: {short_names(trace.label_names, 6)[y]}" for n, y in zip(numbers, labels, strict=True)]
    scores, new = np.append(breakdown.after, breakdown.score), len(labels) - 1
    is_ranked = np.append(explanation.is_rival, True)
    for place in np.lexsort((-scores, ~is_ranked)).tolist():
        own, ink = explanation.every_breakdown[place], look.ink if is_ranked[place] else look.faint
        # Neighbours with the same label come first, as they do in the ratio.
        near = own.neighbours[np.argsort(labels[own.neighbours] != labels[place], kind="stable")]
        cells = [
            (str((scores[is_ranked] >= scores[place]).sum()) if is_ranked[place] else "–", ink),
            (names[place] + (", new" if place == new else ""), look.readable(look.label(labels[place]))),
            (shortened(", ".join(names[each] for each in near), 24) or "–", ink),
            (" = ".join(filter(None, [own.fraction(), score_text(scores[place])])), ink),
            (score_text(breakdown.before[place]) if place in explanation.changed else "", look.muted),
        ]
        yield cells, place == new


class DivisionPanel(_NumberedPanel):
    key = "why-division"
    step = 4
    title = "The p-value, against the level δ"
    explanation = (
        "Vovk's rule (6). τ is this trial's random number between 0 and 1: counting a random share of the "
        "ties makes the chance of an error exactly δ. The deterministic TCM has τ = 0."
    )

    def build(self) -> None:
        self.formula, self.comparison = Text(size=15), Text(size=theme.LARGE, bold=True)
        self.body.addWidget(self.formula)
        self.body.addWidget(self.comparison)
        self.body.addStretch(1)

    def draw(self, view: View) -> None:
        explanation, rule = current_explanation(self.bench, view), "p = (stranger + (1 − τ) · equal) / all"
        if explanation is None:
            self.retitle(self.title)
            self.formula.say(rule)
            self.comparison.say("A label is in the region Γ if its p is above δ.", "muted")
            return
        level = _level_of(explanation, view)
        name, p_value = explanation.candidate_name, p_value_text(explanation.p_value, level.value)
        subject = "this trial's object"
        if explanation.probe:
            subject = f"an imagined object at {', '.join(map(score_text, explanation.probe))}"
        self.retitle(f"The p-value of “{name}” for {subject}, at trial {explanation.trial:,}")
        stranger, tied, size = explanation.stranger, explanation.tied, len(explanation.ranked)
        working = f"{rule} = ({stranger:,} + (1 − {explanation.tau:.4g}) · {tied:,}) / {size:,}"
        if explanation.trace.experiment.predictor.deterministic:
            working = f"p = at least as strange / all = {stranger + tied:,}/{size:,}"
        self.formula.say(f"{working} = {p_value}")
        inside = in_region(explanation.p_values, level.value)[explanation.candidate]
        sign, verb = (">", "is in") if inside else ("≤", "is left out of")
        self.comparison.say(
            f"{p_value} {sign} {level.symbol} = {number(level.value)}, so “{name}” {verb} the region Γ",
            "accent",
        )
