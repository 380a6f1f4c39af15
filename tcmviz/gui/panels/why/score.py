"""Step 1: the new example's own score."""

import numpy as np

from tcmviz.abbreviation import short_names
from tcmviz.arrays import Floats, Ints
from tcmviz.explain import Explanation
from tcmviz.gui.panels.why.step import Step, score_text
from tcmviz.gui.plotting.axes import Axis
from tcmviz.wording import counted


class ScoreStep(Step):
    key = "why-score"
    title = "1  How strange is it?"
    explanation = (
        "The strangeness score α of the new object with the candidate label. For a vote, α is minus the "
        "winning share if the candidate wins, and plus that share if it loses (equation 11). For the ratio "
        "measure it is the distance to the same label over the distance to another."
    )

    def show_step(self, explanation: Explanation, significance: float) -> str:
        working, name = explanation.working, explanation.candidate_name
        if working.ratio is not None:
            return self._show_ratio(explanation, name, *working.ratio)
        assert working.shares is not None
        names, winner = explanation.trace.label_names, int(np.argmax(working.shares))
        voters, score = len(working.neighbours), score_text(working.score)
        sign, outcome = ("−", "agrees") if winner == explanation.candidate else ("+", "disagrees")
        best = short_names(names, 16)[winner]
        if voters:
            votes = explanation.votes
            self._show_shares(
                explanation, working.shares, [counted(count, "vote") for count in votes.tolist()]
            )
            vote = f"{best} wins the vote of its {counted(voters, 'neighbour')}."
            if (votes == votes[winner]).sum() > 1:
                vote = f"The vote of its {voters:,} neighbours is tied, and goes to the first label, {best}."
            return f"{vote} Label {name} {outcome}, so α = {sign}{votes[winner]:,}/{voters:,} = {score}."
        self._show_shares(explanation, working.shares, [f"{share:.3f}" for share in working.shares])
        if explanation.trace.experiment.predictor.kind == "bayes":
            return f"By the true P(y | x), {best} is likeliest here. Label {name} {outcome}, so α = {score}."
        tie = f"Too few labels are known for a vote, so all tie and the first, {best}, is taken."
        return f"{tie} Label {name} {outcome}: α = {score}."

    def _show_shares(self, explanation: Explanation, shares: Floats, texts: list[str]) -> None:
        room = max(int(self.plot.height() / self.plot.text_size("0")[1]) - 1, 2)
        shown = np.sort(
            sorted(range(len(shares)), key=lambda y: (y != explanation.candidate, -shares[y]))[:room]
        )
        titles = [short_names(explanation.trace.label_names, 11)[y] for y in shown]
        self._bars(titles, shares[shown], [texts[y] for y in shown], shown, 1.0)

    def _show_ratio(self, explanation: Explanation, name: str, same: float, other: float) -> str:
        working, trace = explanation.working, explanation.trace
        labels = trace.stream.labels[working.neighbours]
        rival = next((y for y in labels.tolist() if y != explanation.candidate), explanation.candidate + 1)
        distances = np.array([same, other])
        longest = distances[np.isfinite(distances)].max(initial=0) or 1
        texts = [score_text(each) if np.isfinite(each) else "∞: none known" for each in distances]
        self._bars(
            [short_names(trace.label_names, 11)[explanation.candidate], "another"],
            np.minimum(distances, longest),
            texts,
            np.array([explanation.candidate, rival]),
            longest,
        )
        k = trace.experiment.predictor.neighbours
        distance = "standardised distance" if trace.experiment.standardised else "distance"
        nearest = f"The {distance} to the nearest" if k == 1 else f"The mean {distance} to the {k} nearest"
        return (
            f"{nearest} labelled {name}, over that to another label: "
            f"α = {score_text(same)} / {score_text(other)} = {score_text(working.score)}."
        )

    def _bars(
        self, titles: list[str], lengths: Floats, texts: list[str], labels: Ints, longest: float
    ) -> None:
        plot, rows = self.plot, max(len(titles), 3)
        middle = (1 - len(titles)) / 2
        y_axis = Axis(
            middle - rows / 2,
            middle + rows / 2,
            ticks=tuple((-row, title) for row, title in enumerate(titles)),
        )
        plot.begin(Axis(0, 1, ticks=None), y_axis)
        room = 1 - (max(plot.text_size(text)[0] for text in texts) + 10) / plot.frame.area.width()
        for row, (length, text, label) in enumerate(
            zip(lengths / longest * max(room, 0.1), texts, labels, strict=True)
        ):
            plot.boxes((0, length), (-row - 0.32, -row + 0.32), self.look.label(label))
            plot.text(f" {text}", length, -row, self.look.ink, (0, 0.5))
