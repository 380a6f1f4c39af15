"""A reading in words: what to use, and what the figures do and do not show."""

import math
from collections.abc import Sequence

from tcmviz.data.sources import Known
from tcmviz.experiment import Experiment
from tcmviz.sweep.criteria import EMPTY, SIZE, UNCERTAIN, Criterion
from tcmviz.sweep.plan import OF_PREDICTORS, OF_TEACHERS, Plan, Setting
from tcmviz.sweep.results import SweepResult
from tcmviz.sweep.statistics import Estimate
from tcmviz.text.wording import percent, shortened
from tcmviz.theory.estimate import estimated_from
from tcmviz.theory.promises import calibration, cure_for_uneven_labels, universality, why_no_target

_MOST_LISTED = 6
_ENOUGH_SEEDS = 10
_NOTABLY_SMALLER = 0.9
_NEGLIGIBLE = 0.005


def with_interval(criterion: Criterion, estimate: Estimate, place: int | tuple[int, int]) -> str:
    """Such as 45.6% (44.7–46.5%)."""
    mean, low, high = (float(each[place]) for each in (estimate.mean, estimate.low, estimate.high))
    interval = f" ({criterion.written(low).rstrip('%')}–{criterion.written(high)})" if low <= high else ""
    return criterion.written(mean) + interval


def slope_text(reading: SweepResult, index: int) -> str:
    """Such as −0.41 ± 0.05, or nothing if there is none."""
    slope, margin = reading.slopes.mean[index], reading.slopes.high[index] - reading.slopes.mean[index]
    text = f"{slope:z.2f}" + f" ± {margin:.2f}" * (not math.isnan(margin))
    return "" if math.isnan(slope) else text.replace("-", "−")


def recommendation(reading: SweepResult) -> str:
    if reading.plan.subject == OF_TEACHERS:
        return _cost_of_teachers(reading)
    criterion, ranking, settings = reading.criterion, reading.ranking, reading.plan.settings
    best, subject = reading.best.name, reading.plan.subject
    best = f"“{best}”" if subject == OF_PREDICTORS else best
    score = f"{criterion.title} {with_interval(criterion, reading.estimate(criterion), ranking.best)}"
    other = EMPTY if criterion is UNCERTAIN else UNCERTAIN
    score += f", {percent(reading.estimate(other).mean[ranking.best])} {other.key}"
    score += f", mean size {_size(reading, ranking.best)}" * (criterion is not SIZE)
    if len(settings) == 1:
        return f"{best}: {score}. Give more values to compare."
    if reading.study.seeds == 1:
        return f"{best} leads on one seed, {score}. One seed cannot tell any of them apart."
    if ranking.identical.all():
        return f"Every {subject} has the same {score}: try another criterion or δ."
    if len(reading.rivals) == len(settings) - 1:
        return f"No {subject} can be told from the others here. {best} happens to lead: {score}."
    return f"{best} is best here: {score}. {_rivalry(reading.plan, reading.rivals)}"


def _size(reading: SweepResult, index: int) -> str:
    return SIZE.written(reading.estimate(SIZE).mean[index])


def _rivalry(plan: Plan, rivals: Sequence[Setting]) -> str:
    if not rivals:
        return "Paired differences tell it from all the others."
    of_predictors = plan.subject == OF_PREDICTORS
    if len(rivals) > (2 if of_predictors else _MOST_LISTED):
        return f"Paired differences cannot tell {len(rivals)} others from it."
    *others, last = (f"“{each.name}”" if of_predictors else each.value for each in rivals)
    listed = f"{', '.join(others)} or {last}" if others else last
    return f"Paired differences cannot tell {f'{plan.subject} = ' * (not of_predictors)}{listed} from it."


def _cost_of_teachers(reading: SweepResult) -> str:
    criterion, slowest = reading.criterion, reading.plan.settings[-1]
    first, last = (with_interval(criterion, reading.estimate(criterion), place) for place in (0, -1))
    sizes = f" The mean size goes from {_size(reading, 0)} to {_size(reading, -1)}." * (criterion is not SIZE)
    return f"The {criterion.title} is {first} with the ideal teacher, and {last} with {slowest.name}.{sizes}"


def caveats(reading: SweepResult) -> list[str]:
    """The most serious first."""
    experiment = reading.plan.experiment
    sentences = [
        _on_guarantee(experiment if reading.plan.subject == OF_TEACHERS else reading.best.experiment),
        _on_worst_label(reading),
        _on_size(reading),
        _on_few_seeds(reading),
        _on_seeds(experiment),
        _on_theory(reading),
        _on_models(reading) if reading.plan.subject == OF_PREDICTORS else _on_best(reading),
    ]
    return list(filter(None, sentences))


def _on_guarantee(experiment: Experiment) -> str:
    promise = calibration(experiment)
    return "" if promise.holds else f"{promise.text}."


def _on_worst_label(reading: SweepResult) -> str:
    name, rate = reading.worst_labels[reading.ranking.best]
    if reading.plan.subject == OF_TEACHERS or rate < 2 * reading.significance:
        return ""
    cure = cure_for_uneven_labels(reading.best.experiment)
    best = "The best" if reading.plan.subject == OF_PREDICTORS else reading.best.name
    return f"{best} misses “{shortened(name, 24)}” on {percent(rate, 0)} of its trials{cure}."


def _on_size(reading: SweepResult) -> str:
    """The share uncertain counts two labels and all of them alike."""
    sizes = reading.estimate(SIZE).mean
    least = int(sizes.argmin())
    if reading.plan.subject == OF_TEACHERS or sizes[least] >= _NOTABLY_SMALLER * sizes[reading.ranking.best]:
        return ""
    return f"Regions are smaller with {reading.plan.settings[least].name}: mean size {_size(reading, least)}."


def _on_few_seeds(reading: SweepResult) -> str:
    """Allowing for every pair is then so strict that even a large difference may not count."""
    if reading.plan.subject == OF_TEACHERS or not 1 < reading.study.seeds < _ENOUGH_SEEDS:
        return ""
    return f"So few seeds tell little apart: use {_ENOUGH_SEEDS} or more." * (len(reading.rivals) > 1)


def _on_models(reading: SweepResult) -> str:
    """A model's mean includes the trials before its first fit, so in a short run it may only seem poor."""
    criterion, best, (start, late) = reading.criterion, reading.ranking.best, reading.late_scores
    leader = int(late.argmin())
    if not criterion.more_is_better and late[leader] < _NOTABLY_SMALLER * late[best] - _NEGLIGIBLE:
        name, scores = reading.plan.settings[leader].name, map(criterion.written, late[[leader, best]])
        return f"After trial {start:,}, “{name}” leads: {' against '.join(scores)}."
    length = reading.plan.experiment.length
    fits = [size for each in reading.plan.settings for size in each.experiment.predictor.fit_sizes(length)]
    return f"Means include the trials before a model's first fit, at {min(fits):,} labels." if fits else ""


def _on_seeds(experiment: Experiment) -> str:
    if isinstance(experiment.source, Known):
        return ""
    if experiment.order == "file":
        return "In file order, seeds change only tie-breaking and a random teacher, not the rows."
    return "Seeds are reshuffles of the same rows, so intervals say nothing of fresh data."


def _on_theory(reading: SweepResult) -> str:
    ranked = "Empty regions rank only the least uncertain values." * (reading.criterion is EMPTY)
    if reading.plan.subject == OF_PREDICTORS:  # They are set against each other, not against S and C.
        return ranked
    if reason := why_no_target(reading.plan.experiment):
        return f"{ranked} S and C are no target: {reason}.".strip()
    basis = estimated_from(reading.plan.experiment)
    estimated = "" if reading.study.theory.exact else f"S and C are estimates from {basis}."
    return f"{ranked} {estimated}".strip()


def _on_best(reading: SweepResult) -> str:
    plan, best = reading.plan, reading.best.experiment.predictor
    if plan.subject == OF_TEACHERS or reading.ranking.identical.all():
        return ""
    length = plan.experiment.length
    sizes = [setting.experiment.predictor.k_at(length) or 1 for setting in plan.settings]
    if sizes[reading.ranking.best] == max(sizes) and not reading.rivals:
        return f"The best is the largest {plan.subject} tried: try larger."
    if best.k_schedule and not best.k_schedule.meets_condition_7:
        promise = universality(reading.best.experiment).text
        return f"{reading.best.name} suits n = {length:,}. {promise}.{_best_within_condition_7(reading)}"
    return ""


def _best_within_condition_7(reading: SweepResult) -> str:
    ranking, criterion = reading.ranking, reading.criterion
    inside = [place for place, each in enumerate(reading.plan.schedules) if each.meets_condition_7]
    if len(inside) < 2:
        return ""
    best = min(inside, key=lambda place: (not ranking.contenders[place], ranking.shortfall.mean[place]))
    score = criterion.written(reading.estimate(criterion).mean[best])
    return f" Within condition (7), {reading.plan.settings[best].name} leads with {score}."
