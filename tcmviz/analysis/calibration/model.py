"""The verdict on a model's own probabilities, which is kept apart from that on the regions around them.

Conformal regions are valid around any model, so their passing says nothing in the model's favour. Three tests
ask whether the labels could have been drawn from its probabilities: the calibration error of the likeliest
label, that of the second label if there are two, and the errors of its naive sets. Each accuses at most 1 in
300 honest models, so together they accuse at most 1%, at any one δ and trial.
"""

import math
from dataclasses import dataclass

from tcmviz.analysis.band import FEWEST_TO_TELL
from tcmviz.analysis.calibration.checks import rate_evidence
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.claims import Claims, Gap, ModelFigures, SetFigures
from tcmviz.text.wording import counted, level, named, percent, percent_short_of_ends

_ODDS = 300


@dataclass(frozen=True)
class ModelVerdict:
    """What a model's own claims are worth, at one δ and up to one trial. Printing it gives both sentences."""

    accused: bool
    """Whether the claims are further from what happened than chance can explain."""
    finding: str
    """A sentence on what the model claims and how often it is right."""
    sets: str
    """A sentence that sets the model's naive sets beside the conformal regions."""
    figures: ModelFigures
    naive: SetFigures
    conformal: SetFigures
    """The regions on the same trials: for a fitted model, those after its first fit."""

    def __str__(self) -> str:
        return f"{self.finding} {self.sets}"


def is_beyond_chance(gap: Gap) -> bool:
    return gap.p_value <= 1 / _ODDS


def model_verdict(stats: CalibrationStats, delta: float, trial: int) -> ModelVerdict | None:
    """Judge the model up to this trial, or return None if no trial so far has had one."""
    claims = stats.claims
    if claims is None or not claims.count(trial):
        return None
    figures, naive = claims.figures(trial), claims.naive_sets(delta, trial)
    conformal, count = claims.regions(delta, trial, stats.run_counts.sizes(delta)), figures.trials
    subject = "The fitted model" if stats.trace.timetable.fit_sizes else "The model"
    claim, accuracy = map(percent_short_of_ends, (figures.mean_confidence, figures.accuracy))
    record = f"claims {claim} and is right {accuracy} of the time"
    if fault := _fault(claims, figures, naive, delta, trial):
        finding = f"{subject} {fault[0]}: it {record}{fault[1]}."
    elif count < FEWEST_TO_TELL:
        finding = f"{subject} {record}, but {counted(count, 'trial is', 'trials are')} too few to judge it."
    else:
        finding = f"{subject} {record}, a gap that chance can explain."
    sets = (
        f"{'Since it was fitted, its' if count < trial else 'Its'} own {level(1 - delta)} sets miss "
        f"{percent(naive.errors / count)} with {naive.mean_size:.2f} labels on average; the conformal "
        f"regions miss {percent(conformal.errors / count)} with {conformal.mean_size:.2f}."
    )
    return ModelVerdict(bool(fault), finding, sets, figures, naive, conformal)


def _fault(
    claims: Claims, figures: ModelFigures, naive: SetFigures, delta: float, trial: int
) -> tuple[str, str] | None:
    """Name what is wrong, if anything, and add the figure that shows it where the two means do not."""
    names, excess = claims.trace.label_names, figures.mean_confidence - figures.accuracy
    if is_beyond_chance(claims.gap(trial)):
        if abs(excess) >= figures.ece / 2:
            return f"is {'over' if excess > 0 else 'under'}confident", ""
        return "is miscalibrated", f", but its claims are typically off by {_points(figures.ece)}"
    if len(names) == 2 and is_beyond_chance(gap := claims.gap(trial, 1)):
        return "is miscalibrated", f", but its probability of {named(names[1])} is off by {_points(gap.ece)}"
    if rate_evidence(naive.errors, figures.trials, delta, too_many_only=True) >= math.log10(_ODDS):
        return "underrates unlikely labels", ", but its own sets miss too often"
    return None


def _points(gap: float) -> str:
    return f"{100 * gap:.2g} points"
