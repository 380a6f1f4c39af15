"""Writes the words and the tables of a report, section by section. Start at `report_of`."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from tcmviz.analysis.band import FEWEST_TO_TELL, how_badly_missed
from tcmviz.analysis.calibration.checks import Check
from tcmviz.analysis.calibration.neglect import neglected_label
from tcmviz.analysis.calibration.run_checks import RunChecks
from tcmviz.analysis.claims import claims_of
from tcmviz.analysis.groups import groups_asked_for, groups_of
from tcmviz.analysis.teacher_bias import teacher_bias
from tcmviz.data.groups import Groups
from tcmviz.data.new_rows import unlabelled_rows
from tcmviz.data.sources import with_model
from tcmviz.data.tables.matching import SCALE_NOTES
from tcmviz.engine.online import run
from tcmviz.engine.trace import Trace
from tcmviz.formats.report.page import Finding, Report, ReportTable, Row, Section, Tone
from tcmviz.formats.session import Session
from tcmviz.support.arrays import Ints
from tcmviz.support.progress import Progress
from tcmviz.teachers.teacher import IDEAL, how_it_looks, is_recorded
from tcmviz.text.wording import counted, level, named, percent, shortened
from tcmviz.theory.promises import calibration, is_shuffled_table, may_look, promised_rate

_MOST_ROWS = 10
_STRETCHES = 5
# If more of a table's rows than this have no label, and nothing tests which, the verdict calls for care.
_FEW_UNLABELLED = 0.1
# A reader waits for a report only once, so the runs that price its cures may take longer than usual.
_SECONDS_FOR_CURES = 120
_ON_RANGES = (
    "A few cases can look bad by luck, so the table gives the range in which each true error rate is likely "
    "to lie. The ranges are wide enough to hold all at once in about 95% of runs. Any rings in a plot "
    "come from a second run, for comparison: with a threshold for each, or with one for all."
)
_AS_FOR_LABELS = "The likely ranges, and any rings, mean the same as for the labels above."
_WHAT_FAILS = {
    Check.MARTINGALE: "they change over time",
    Check.UNIFORMITY: "new cases do not score as the earlier ones did",
    Check.INDEPENDENCE: "one error changes the chance of the next",
}


def report_of(trace: Trace, delta: float, group: str | Groups | None, progress: Progress) -> Report:
    """Audit a finished run at this δ. `group` breaks the errors down too: a column's name, or any groups."""
    column = groups_of(trace.stream, group).column if group and isinstance(group, str) else ""
    groups = group if isinstance(group, Groups) else groups_asked_for(trace, column)
    writer = _Writer(trace, delta, groups, progress)
    sections = [writer.model(), writer.other_models(progress), writer.over_time()]
    sections += [writer.by_label(), writer.by_group(), writer.teacher(), writer.reading()]
    verdict = writer.verdict
    return Report(
        Session(trace.experiment, delta, len(trace)).grouped_by(column),
        list(writer.opening()),
        [section for section in sections if section],
        verdict.suggestions,
        [verdict.finding, *verdict.notes, verdict.checked],
        writer.checks.alarms(verdict),
        verdict.reassuring,
    )


class _Writer:
    """Writes the parts of a report. A method returns None if its section does not apply to the run."""

    def __init__(self, trace: Trace, delta: float, groups: Groups | None, progress: Progress) -> None:
        self.trace, self.delta, self.trials = trace, delta, len(trace)
        self.experiment, self.groups = trace.experiment, groups
        self.checks = RunChecks(trace, progress, self.groups, _SECONDS_FOR_CURES)
        self.stats, self.verdict = self.checks.stats, self.checks.verdict(delta, progress)
        self.errors, self.sizes = trace.errors(delta), trace.sizes(delta)

    def opening(self) -> Iterator[Finding]:
        yield self._error_rate()
        if not (promise := calibration(self.experiment)).holds:
            yield Finding(
                "caution", f"{promise.text}. So these figures say what happened, and not what will."
            )
        yield Finding(
            "neutral",
            f"On average a region holds {self.sizes.mean():.2f} of the {len(self.trace.label_names):,} "
            f"labels, and {percent(float(np.mean(self.sizes == 1)))} of regions name just one. "
            "Smaller is more useful.",
        )

    def _error_rate(self) -> Finding:
        errors, trials = int(self.errors.sum()), self.trials
        at_most = "at most " if promised_rate(self.experiment) != "δ" else ""
        words = (
            f"The regions miss the true label in {errors:,} of {counted(trials, 'case')} "
            f"({percent(errors / trials)}), against a target of {at_most}{level(self.delta)}."
        )
        fails = Check.ERROR_COUNT in self.verdict.failed
        if adaptive := self.trace.adaptive:
            is_near = adaptive.reassures(self.delta, errors, trials)
            tone: Tone = "fails" if fails else "passes" if is_near else "caution"
            words += " The threshold adapts after each known label."
            if adaptive.known[trials]:
                least, most = map(percent, adaptive.promised_range(self.delta, trials))
                known = counted(int(adaptive.known[trials]), "case")
                words += f" It promises only to miss {least} to {most} of the {known} with a known label."
            return Finding(tone, words)
        low, high = map(int, self.stats.run_counts.band.limits(self.delta, trials))
        low = 0 if self.experiment.predictor.deterministic else low
        usual = f"the {low:,} to {high:,} that chance usually gives"
        side = "below" if errors < low else "above" if errors > high else "outside"
        if fails:
            return Finding("fails", f"{words} That is far {side} {usual}.")
        if not low <= errors <= high:
            return Finding("caution", f"{words} That is {side} {usual}, but short of an alarm.")
        words += f" That is within {usual}"
        if is_shuffled_table(self.experiment) and calibration(self.experiment).holds:
            words += ", as it nearly always is once the rows are shuffled"
        return Finding("passes", f"{words}.")

    def model(self) -> Section | None:
        model, claims = self.verdict.model, self.stats.claims
        if not (model and claims):
            return None
        figures, bins = model.figures, claims.reliability(self.trials)
        tone: Tone = "caution" if model.accused or figures.trials < FEWEST_TO_TELL else "passes"
        paragraphs = [
            "The regions can keep their target around any model, however wrong its probabilities are. So the "
            "model is judged apart. An honest one gets 80% right of the cases that it rates at 80%, and "
            "its reliability curve lies on the diagonal. Below the diagonal, it is overconfident.",
            "The model's own, or naive, set takes the likeliest labels until their probabilities "
            f"add up to {level(1 - self.delta)}. {model.sets}",
        ]
        if model.accused:
            paragraphs.append(
                "Do not take its probabilities at face value. The regions allow for the fault, but do not "
                "mend it. If you need the probabilities themselves, recalibrate the model on held-out cases, "
                "as by temperature scaling, and audit it again on others."
            )
        if self.experiment.source.facts.model_outputs:
            paragraphs.append("All this assumes that the model was not trained on these cases.")
        scores: list[Row] = [
            ("Accuracy: how often its likeliest label is true", percent(figures.accuracy)),
            ("Confidence: the mean probability that it gives that label", percent(figures.mean_confidence)),
            ("Calibration error (ECE): the typical gap between those two", percent(figures.ece)),
            ("The calibration error that chance alone would give", percent(figures.ece_by_chance)),
            ("Brier score, from 0 (perfect) to 2", f"{figures.brier:.4f}"),
            ("Log loss, from 0 (perfect) upwards", f"{figures.log_loss:.4f}"),
        ]
        by_claim: list[Row] = [
            (f"{left:.0%}–{left + bins.width:.0%}", f"{trials:,}", percent(claimed), percent(observed))
            for left, trials, claimed, observed in zip(
                bins.left, bins.trials, bins.claimed, bins.observed, strict=True
            )
        ]
        tables = (
            ReportTable(f"The model on {counted(figures.trials, 'case')}", (), scores),
            ReportTable(
                "What it claims, and what happens", ("Confidence", "Cases", "Claimed", "Right"), by_claim
            ),
        )
        title, panels = "Are the model's own probabilities true?", ("reliability", "naive-errors")
        return Section("model", title, [Finding(tone, model.finding)], paragraphs, panels, tables)

    def other_models(self, progress: Progress) -> Section | None:
        """Run the same experiment on the outputs of each model that the source holds."""
        facts, rows = self.experiment.source.facts, list[Row]()
        if not (facts.models and self.stats.claims) or self.trace.timetable.fit_sizes:
            return None
        sizes, gaps = [], []
        for name in facts.models:
            experiment = self.experiment.but(source=with_model(self.experiment.source, name))
            trace = self.trace if name == facts.model else run(experiment, progress)
            claims = claims_of(trace)
            assert claims is not None
            figures, errors = claims.figures(self.trials), float(trace.errors(self.delta).mean())
            sizes.append(float(trace.sizes(self.delta).mean()))
            gaps.append(figures.ece)
            shares = map(percent, (figures.accuracy, figures.ece, errors))
            rows.append((shortened(name, 40), *shares, f"{sizes[-1]:.2f}"))
        finding = Finding(
            "neutral",
            f"Among the {len(rows)} models, the mean size of a region is {min(sizes):.2f} at best and "
            f"{max(sizes):.2f} at worst, and the calibration error (ECE) is {percent(min(gaps))} at best "
            f"and {percent(max(gaps))} at worst.",
        )
        words = (
            "Each model met the same cases in the same order. Where their regions miss about equally often, "
            "the one with the smaller regions is more useful. A small difference may be luck, which "
            f"“tcmviz sweep” can test. The rest of this page is about {named(facts.model, 40)} alone."
        )
        table = ReportTable("Every model", ("Model", "Accuracy", "ECE", "Errors", "Size"), rows)
        return Section("models", "The models compared", [finding], [words], (), (table,))

    def over_time(self) -> Section:
        paragraphs = [
            "A good total can hide a bad spell, so the curve shows the share of errors among the latest "
            "trials. If nothing changes it wanders around δ, and is outside the shaded band for about one "
            "trial in twenty."
        ]
        if may_look(self.experiment):
            paragraphs[0] += " That also needs the known labels to be a fair sample."
        if self.experiment.adapt:
            paragraphs = ["The adaptive threshold promises only an average, so look here for bad spells."]
        if is_shuffled_table(self.experiment):
            is_sure = calibration(self.experiment).holds
            sure = " and makes the target all but sure to be met" if is_sure else ""
            paragraphs.append(
                f"These trials are the rows in a shuffled order, which hides any change over time{sure}. "
                "So the rows' own order was tested apart."
            )
        edges = np.unique(np.linspace(0, self.trials, _STRETCHES + 1).round().astype(int))
        rows: list[Row] = [
            (
                f"{start + 1:,}–{stop:,}{self._dated(start + 1, 'from')}",
                _count_and_share(int(self.errors[start:stop].sum()), stop - start),
                f"{self.sizes[start:stop].mean():.2f}",
            )
            for start, stop in pairwise(edges)
        ]
        table = ReportTable("The run, stretch by stretch", ("Trials", "Errors", "Mean size"), rows)
        findings = list(self._changes())
        return Section("time", "Errors over time", findings, paragraphs, ("moving-window",), (table,))

    def _dated(self, trial: int, word: str) -> str:
        """Return a trial's day in brackets, or nothing if the run does not follow the calendar."""
        stream, log = self.trace.stream, self.trace.stream.dataset
        if log.times is None or not log.calendar_times or self.experiment.order != "time":
            return ""
        day = np.datetime64(int(log.times[stream.places[trial - 1]]), "s").astype("datetime64[D]")
        return f" ({word} {day})"

    def _worst_spell(self) -> Iterator[Finding]:
        """Say how bad a change has been, which the error rate of the whole run may hide."""
        width, worst = self.stats.stretch, self.stats.worst_stretch(self.delta, self.trials)
        if width < self.trials and worst > self.delta:
            yield Finding(
                "caution",
                f"The regions miss {percent(worst)} of the worst {width:,} cases in a row, and "
                f"{percent(float(self.errors[-width:].mean()))} of the latest {width:,}.",
            )

    def _changes(self) -> Iterator[Finding]:
        order, feedback = self.checks.file_order, self.stats.feedback
        faults = [_WHAT_FAILS[check] for check in self.verdict.failed if check in _WHAT_FAILS]
        alarm, is_shuffled = feedback.first_reached(), is_shuffled_table(self.experiment)
        if faults:
            when = f" The alarm first rings at case {alarm:,}{self._dated(alarm, 'on')}." if alarm else ""
            if self.verdict.to_mend.teacher:
                when += " The cause may be how the labels arrive, and not the data itself."
            cases = "The cases with a known label do not look like random draws from one steady source"
            yield Finding("fails", f"{cases}: {'; '.join(faults)}.{when}")
            yield from self._worst_spell()
        elif alarm:
            when = f"by case {alarm:,}{self._dated(alarm, 'on')} at the latest"
            yield Finding("caution", f"The data seems to change, {when}.")
            yield from self._worst_spell()
        elif order and order.drifts and (is_shuffled or order.time_name):
            words = f"The data seems to change over time: {order}. The target may not hold for new cases."
            yield Finding("fails" if is_shuffled else "caution", words)
        elif (known := int(feedback.learned(self.trials))) < FEWEST_TO_TELL:
            yield Finding(
                "caution", f"With {counted(known, 'known label')}, the checks can tell very little."
            )
        elif is_shuffled and (order is None or order.suspect):
            yield Finding("caution", f"Change over time could not be tested{f': {order}' if order else ''}.")
        else:
            yield Finding("passes", f"No change over time was found{f': {order}' if is_shuffled else ''}.")

    @property
    def _on_ranges(self) -> str:
        if any(check in _WHAT_FAILS for check in self.verdict.failed) or self.stats.feedback.first_reached():
            return f"{_ON_RANGES} The ranges assume a steady source, so for this data they may be too narrow."
        return _ON_RANGES

    def by_label(self) -> Section:
        counts = self.stats.outcomes(self.delta, self.trials)
        worst = neglected_label(self.stats, self.delta, self.trials)
        finding = (
            Finding("caution", f"The errors fall unevenly: the label {worst}")
            if worst
            else Finding("passes", "No label is shown to be missed far more often than the target.")
        )
        promise = "for each label" if self.experiment.predictor.by_label else "for all labels together"
        words = (
            f"Here the cases are split by their true label. The target is set {promise}. {self._on_ranges}"
        )
        table = self._worst_table("label", self.trace.label_names, counts.errors, counts.trials)
        return Section("labels", "The worst labels", [finding], [words], ("errors-by-label",), (table,))

    def by_group(self) -> Section | None:
        if not (groups := self.groups):
            return None
        column, worst = named(groups.column, 40), self.verdict.neglected_group
        finding = (
            Finding("fails" if worst.alarming else "caution", str(worst))
            if worst
            else Finding(
                "passes", f"No group of {column} is shown to be missed far more often than the target."
            )
        )
        promise = "for each group" if self.experiment.by_group == groups.column else "for all together"
        words = f"Here the cases are split into groups by {column}. The target is set {promise}."
        counts = self.stats.by_group(groups, self.delta, self.trials)
        table = self._worst_table("group", groups.names, counts.errors, counts.trials)
        # The panels find their groups by a column's name, and groups that are given as an array have none.
        panels: tuple[str, ...] = ("errors-by-group", "size-by-group")
        if groups is not groups_asked_for(self.trace, groups.column):
            panels, words = (), f"{words} The groups were given in Python: give them again to repeat this."
        return Section("groups", "The worst groups", [finding], [words, _AS_FOR_LABELS], panels, (table,))

    def _worst_table(self, noun: str, names: tuple[str, ...], errors: Ints, trials: Ints) -> ReportTable:
        low, high = self.stats.joint_intervals(errors, trials, self.delta)
        ranked = [
            each for each in np.argsort(-how_badly_missed(errors, trials), kind="stable") if trials[each]
        ]
        rows: list[Row] = [
            (
                shortened(names[each], 60),
                f"{trials[each]:,}",
                _count_and_share(errors[each], trials[each]),
                f"{percent(low[each])}–{percent(high[each])}",
            )
            for each in sorted(ranked[:_MOST_ROWS], key=lambda each: -errors[each] / trials[each])
        ]
        which = f"The {len(rows)} worst of {len(ranked):,} {noun}s"
        title = which if len(ranked) > len(rows) else f"Every {noun}, the worst first"
        return ReportTable(title, (noun.capitalize(), "Cases", "Errors", "Likely range"), rows)

    def teacher(self) -> Section | None:
        teacher, bias, timetable = self.experiment.teacher, teacher_bias(self.trace), self.trace.timetable
        if teacher == IDEAL:
            return None
        if self.verdict.to_mend.teacher or bias.outside_the_run:
            finding = Finding("caution", f"The known labels are not a fair sample. {bias}")
        elif bias.how:
            finding = Finding("neutral", f"{bias} The method in use allows for that.")
        elif bias.is_blind is None:
            finding = Finding("caution", "There are too few known labels to tell if they are a fair sample.")
        else:
            sure = "does not depend on the cases" if bias.tests is None else "shows no link with the cases"
            finding = Finding("passes", f"Which true labels become known, and when, {sure}.")
        words = (
            "The teacher is whoever supplies the true labels that the method learns from. They may come "
            "late, or only for some cases. But if the teacher favours some kinds of case, such as the "
            "doubtful ones, then the method learns from an unfair sample, and may miss its target. "
            f"In this run: {teacher}."
        )
        seen = self.errors[timetable.taught[: timetable.known[self.trials - 1]]]
        rows: list[Row] = [
            (name, f"{len(errors):,}", _count_and_share(int(errors.sum()), len(errors)))
            for name, errors in (("All", self.errors), ("Label known before the last trial", seen))
            if len(errors)
        ]
        has_bias_panels = is_recorded(teacher) or how_it_looks(teacher) or bias.how
        panels = ("bag-labels", "seen-errors") if has_bias_panels else ("labels-known",)
        if has_bias_panels:
            words += " Below, the stream is all the cases, and the bag is those whose label is known."
        table = ReportTable("The errors that the teacher can see", ("", "Cases", "Errors"), rows)
        return Section("teacher", "How the true labels arrive", [finding], [words], panels, (table,))

    def reading(self) -> Section | None:
        """Tell a reader who has not seen the table what was left out of it, and what was assumed."""
        data, findings, assumed = self.trace.stream.dataset, [], []
        if blank := len(unlabelled_rows(data)):
            share, is_tested = blank / (blank + len(data.rows)), is_recorded(self.experiment.teacher)
            words = (
                f"{counted(blank, 'row has', 'rows have')} no true label ({percent(share)}). The figures "
                "leave such rows out, and may not hold for them."
            )
            findings.append(Finding("neutral" if is_tested or share <= _FEW_UNLABELLED else "caution", words))
        if self.trials < len(data.rows):
            assumed.append(f"The audit uses {self.trials:,} of the {len(data.rows):,} labelled rows.")
        if data.model_outputs and (origin := data.origin):
            assumed.append(SCALE_NOTES.get(origin.output_scale, ""))
            if len(origin.features) == 1 and len(origin.output_order) == 2:
                whose = shortened(data.label_names[origin.output_order.index(1)], 40)
                assumed.append(f"The one output is taken as the probability of “{whose}”.")
        if data.times is not None and self.experiment.teacher == IDEAL:
            assumed.append(
                "Each true label counts as known before the next case comes. If the labels really came "
                "later, the regions and the cures may do worse than is shown here: give their times with "
                "--label-time."
            )
        paragraphs = [*filter(None, assumed)]
        return (
            Section("reading", "How the data was read", findings, paragraphs)
            if findings or paragraphs
            else None
        )


def _count_and_share(count: int, total: int) -> str:
    return f"{count:,} ({percent(count / total)})"
