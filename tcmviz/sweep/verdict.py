"""A reading in words: what to use, and what the figures do and do not show."""

from collections.abc import Sequence

from tcmviz.data.sources import Known
from tcmviz.experiment import Experiment
from tcmviz.sweep.criteria import EMPTY, UNCERTAIN, Criterion
from tcmviz.sweep.plan import Plan, Setting
from tcmviz.sweep.results import SweepResult
from tcmviz.sweep.statistics import Estimate
from tcmviz.text.wording import percent, shortened
from tcmviz.theory.promises import calibration, cure_for_uneven_labels, universality, why_no_target


def with_interval(criterion: Criterion, estimate: Estimate, place: int | tuple[int, int]) -> str:
    """Such as 45.6% (44.7–46.5%)."""
    mean, low, high = (float(each[place]) for each in (estimate.mean, estimate.low, estimate.high))
    interval = f" ({criterion.written(low).rstrip('%')}–{criterion.written(high)})" if low <= high else ""
    return criterion.written(mean) + interval


def recommendation(reading: SweepResult) -> str:
    if reading.plan.subject == "teacher":
        return _cost_of_teachers(reading)
    criterion, ranking, settings = reading.criterion, reading.ranking, reading.plan.settings
    score = f"{criterion.title} {with_interval(criterion, reading.estimate(criterion), ranking.best)}"
    other = EMPTY if criterion is UNCERTAIN else UNCERTAIN
    score += f", {percent(reading.estimate(other).mean[ranking.best])} {other.key}"
    if len(settings) == 1:
        return f"{reading.best.name}: {score}. Give more values to compare."
    if reading.study.seeds == 1:
        return f"{reading.best.name} leads on one seed, {score}. One seed cannot tell any of them apart."
    if ranking.identical.all():
        return f"Every {reading.plan.subject} has the same {score}: try another criterion or δ."
    if len(reading.rivals) == len(settings) - 1:
        subject = reading.plan.subject
        return f"No {subject} can be told from the others here. {reading.best.name} happens to lead: {score}."
    return f"{reading.best.name} is best here: {score}. {_rivalry(reading.plan, reading.rivals)}"


def _rivalry(plan: Plan, rivals: Sequence[Setting]) -> str:
    if not rivals:
        return "Paired differences tell it from all the others."
    *others, last = (each.value for each in rivals)
    listed = f"{', '.join(others)} or {last}" if others else last
    return f"Paired differences cannot tell {plan.subject} = {listed} from it."


def _cost_of_teachers(reading: SweepResult) -> str:
    criterion, slowest = reading.criterion, reading.plan.settings[-1]
    first, last = (with_interval(criterion, reading.estimate(criterion), place) for place in (0, -1))
    return f"The {criterion.title} is {first} with the ideal teacher, and {last} with {slowest.name}."


def caveats(reading: SweepResult) -> list[str]:
    """The most serious first."""
    experiment = reading.plan.experiment
    sentences = [
        _on_guarantee(experiment),
        _on_worst_label(reading),
        _on_seeds(experiment),
        _on_theory(reading),
        _on_best(reading),
    ]
    return list(filter(None, sentences))


def _on_guarantee(experiment: Experiment) -> str:
    promise = calibration(experiment)
    return "" if promise.holds else f"{promise.text}."


def _on_worst_label(reading: SweepResult) -> str:
    name, rate = reading.worst_labels[reading.ranking.best]
    if reading.plan.subject == "teacher" or rate < 2 * reading.significance:
        return ""
    cure = cure_for_uneven_labels(reading.plan.experiment)
    return f"{reading.best.name} misses “{shortened(name, 24)}” on {percent(rate, 0)} of its trials{cure}."


def _on_seeds(experiment: Experiment) -> str:
    if isinstance(experiment.source, Known):
        return ""
    if experiment.order == "file":
        return "In file order, seeds change only tie-breaking and a random teacher, not the rows."
    return "Seeds are reshuffles of the same rows, so intervals say nothing of fresh data."


def _on_theory(reading: SweepResult) -> str:
    ranked = "Empty regions rank only the least uncertain values." * (reading.criterion is EMPTY)
    if reason := why_no_target(reading.plan.experiment):
        return f"{ranked} S and C are no target: {reason}.".strip()
    estimated = "S and C are estimates from a reference classifier." * (not reading.study.theory.exact)
    return f"{ranked} {estimated}".strip()


def _on_best(reading: SweepResult) -> str:
    plan, best = reading.plan, reading.best.experiment.predictor
    if plan.subject == "teacher" or reading.ranking.identical.all():
        return ""
    length = plan.experiment.length
    sizes = [setting.experiment.predictor.k_at(length) or 1 for setting in plan.settings]
    if sizes[reading.ranking.best] == max(sizes) and not reading.rivals:
        return f"The best is the largest {plan.subject} tried: try larger."
    if best.k_schedule and not best.k_schedule.meets_condition_7:
        return f"{reading.best.name} suits n = {length:,}. {universality(reading.best.experiment).text}."
    return ""
