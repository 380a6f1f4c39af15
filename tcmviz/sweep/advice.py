"""A study's result in words: what to use, and what the figures do and do not show."""

import math
from collections.abc import Sequence

from tcmviz.data.sources import Known
from tcmviz.experiment import Experiment
from tcmviz.sweep.criteria import EMPTY, SIZE, UNCERTAIN, Criterion
from tcmviz.sweep.plan import OF_PREDICTORS, OF_TEACHERS, Plan, Setting
from tcmviz.sweep.results import SweepResult
from tcmviz.sweep.statistics import Estimate
from tcmviz.text.wording import named, percent
from tcmviz.theory.estimate import estimated_from
from tcmviz.theory.promises import calibration, cure_for_uneven_labels, universality, why_no_target

_MOST_LISTED = 6
_ENOUGH_SEEDS = 10
_NOTABLY_SMALLER = 0.9
_NEGLIGIBLE = 0.005


def with_interval(criterion: Criterion, estimate: Estimate, place: int | tuple[int, int]) -> str:
    """Write a mean with its interval, as in 45.6% (44.7–46.5%).

    Seeds that all agree give an interval of no width. That is no certainty, so it is left out.
    """
    mean, low, high = (float(each[place]) for each in (estimate.mean, estimate.low, estimate.high))
    interval = f" ({criterion.written(low).rstrip('%')}–{criterion.written(high)})" if low < high else ""
    return criterion.written(mean) + interval


def slope_text(result: SweepResult, index: int) -> str:
    """Write a setting's slope, as in −0.41 ± 0.05, or return nothing if it has none."""
    slope, margin = result.slopes.mean[index], result.slopes.high[index] - result.slopes.mean[index]
    text = f"{slope:z.2f}" if math.isnan(margin) else f"{slope:z.2f} ± {margin:.2f}"
    return "" if math.isnan(slope) else text.replace("-", "−")


def recommendation(result: SweepResult) -> str:
    """Name the best setting with its figures, and say which others cannot be told from it."""
    if result.plan.subject == OF_TEACHERS:
        return _cost_of_teachers(result)
    criterion, ranking, settings, judged = (
        result.criterion,
        result.ranking,
        result.plan.settings,
        result.judged,
    )
    best, subject = _named(result.plan, result.best), result.plan.subject
    score = f"{criterion.title} {with_interval(criterion, judged.estimate(criterion), ranking.best)}"
    other = EMPTY if criterion is UNCERTAIN else UNCERTAIN
    score += f", {percent(judged.estimate(other).mean[ranking.best])} {other.key}"
    if criterion is not SIZE:
        score += f", mean size {_size(result, ranking.best)}"
    where = "on held-out examples" if result.held_out else "here"
    if len(settings) == 1:
        return f"{best}: {score}. Give more values to compare."
    if result.study.seeds == 1:
        return f"{best} leads on one seed, {score}. One seed cannot tell any of them apart."
    if ranking.identical.all():
        return f"Every {subject} has the same {score}: try another criterion or δ."
    if len(result.rivals) == len(settings) - 1:
        return f"No {subject} can be told from the others {where}. {best} happens to lead: {score}."
    verb = "leads" if result.held_out and result.rivals else "is best"
    return f"{best} {verb} {where}: {score}. {_rivalry(result.plan, result.rivals)}"


def _named(plan: Plan, setting: Setting) -> str:
    """A predictor's name holds commas, so in a sentence it is quoted."""
    return f"“{setting.name}”" if plan.subject == OF_PREDICTORS else setting.name


def _size(result: SweepResult, index: int) -> str:
    return SIZE.written(result.judged.estimate(SIZE).mean[index])


def _rivalry(plan: Plan, rivals: Sequence[Setting]) -> str:
    # Intervals over one table's seeds show only that a lead is no accident of the shuffle, unless they
    # have been widened for the overlap.
    is_general = isinstance(plan.experiment.source, Known) or plan.overlap > 0
    evidence = "Paired differences" if is_general else "On these rows, paired differences"
    if not rivals:
        return f"{evidence} tell it from all the others."
    if len(rivals) > (_MOST_LISTED if plan.is_of_k else 2):
        return f"{evidence} cannot tell {len(rivals)} others from it."
    *others, last = (each.value if plan.is_of_k else _named(plan, each) for each in rivals)
    listed = f"{', '.join(others)} or {last}" if others else last
    return f"{evidence} cannot tell {f'{plan.subject} = ' if plan.is_of_k else ''}{listed} from it."


def _cost_of_teachers(result: SweepResult) -> str:
    criterion, slowest = result.criterion, result.plan.settings[-1]
    first, last = (with_interval(criterion, result.estimate(criterion), place) for place in (0, -1))
    sizes = (
        "" if criterion is SIZE else f" The mean size goes from {_size(result, 0)} to {_size(result, -1)}."
    )
    return f"The {criterion.title} is {first} with the ideal teacher, and {last} with {slowest.name}.{sizes}"


def caveats(result: SweepResult) -> list[str]:
    """Return the sentences that qualify the recommendation, the most serious first."""
    experiment = result.plan.experiment
    sentences = [
        _on_short_runs(result.plan),
        _on_guarantee(experiment if result.plan.subject == OF_TEACHERS else result.best.experiment),
        _on_frozen_level(result.plan),
        _on_models(result),
        _on_worst_label(result),
        _on_size(result),
        _on_whole_runs(result) if result.held_out else "",
        _on_few_seeds(result),
        _on_seeds(result.plan),
        _on_theory(result),
        _on_best_k(result) if result.plan.is_of_k and not result.plan.pilot_of else "",
    ]
    return list(filter(None, sentences))


def _on_short_runs(plan: Plan) -> str:
    if not plan.pilot_of:
        return ""
    if plan.subject == OF_TEACHERS:
        return "Slow and lazy teachers cost more in short runs than in whole ones."
    return f"The best {plan.subject} for whole runs may be another."


def _on_guarantee(experiment: Experiment) -> str:
    promise = calibration(experiment)
    return "" if promise.holds else f"{promise.text}."


def _on_frozen_level(plan: Plan) -> str:
    if not (plan.held_out and plan.experiment.adapt and plan.experiment.broken_assumption):
        return ""
    return "The adaptive level promises nothing for held-out examples, so compare the error rates too."


def _on_models(result: SweepResult) -> str:
    """Set the best of several given models against the next, each with the score that suits it best."""
    settings, ranking, criterion = result.plan.settings, result.ranking, result.criterion
    others = [index for index in ranking.order if settings[index].model != result.best.model]
    if not others or result.study.seeds == 1:
        return ""
    tied = [index for index in others if index in ranking.rivals]
    second, means = (tied or others)[0], result.judged.estimate(criterion).mean
    best, other = (named(settings[each].model, 30) for each in (ranking.best, second))
    scores = f"{criterion.title} {' against '.join(map(criterion.written, means[[ranking.best, second]]))}"
    if tied:
        return f"The model {best} cannot be told from {other}: {scores}."
    rest = "" if len({settings[each].model for each in others}) == 1 else "the next best, "
    return f"The model {best} beats {rest}{other}: {scores}."


def _on_worst_label(result: SweepResult) -> str:
    name, rate = result.judged.worst_labels[result.ranking.best]
    if result.plan.subject == OF_TEACHERS or rate < 2 * result.delta:
        return ""
    cure = cure_for_uneven_labels(result.best.experiment)
    best = "The best" if result.plan.subject == OF_PREDICTORS else result.best.name
    return f"{best} misses {named(name)} on {percent(rate, 0)} of its trials{cure}."


def _on_size(result: SweepResult) -> str:
    """Name a setting with clearly smaller regions. The share uncertain cannot see how large they are."""
    sizes = result.judged.estimate(SIZE).mean
    least = int(sizes.argmin())
    if result.plan.subject == OF_TEACHERS or sizes[least] >= _NOTABLY_SMALLER * sizes[result.ranking.best]:
        return ""
    name = _named(result.plan, result.plan.settings[least])
    return f"Regions are smaller with {name}: mean size {_size(result, least)}."


def _on_few_seeds(result: SweepResult) -> str:
    """With few seeds, allowing for every pair is so strict that even a large difference may not count."""
    is_few = 1 < result.study.seeds < _ENOUGH_SEEDS and len(result.rivals) > 1
    if result.plan.subject == OF_TEACHERS or not is_few:
        return ""
    return f"So few seeds tell little apart: use {_ENOUGH_SEEDS} or more."


def _on_whole_runs(result: SweepResult) -> str:
    """Name a predictor that does clearly better over whole runs, for those who must start from no labels."""
    criterion = result.whole_run_criterion
    losses, best = result.estimate(criterion).mean, result.ranking.best
    leader = int(losses.argmin())
    if losses[leader] >= _NOTABLY_SMALLER * losses[best] - _NEGLIGIBLE:
        return ""
    name, scores = (
        result.plan.settings[leader].name,
        " against ".join(map(criterion.written, losses[[leader, best]])),
    )
    return f"Over whole runs, which start with no labels, “{name}” leads: {criterion.title} {scores}."


def _on_seeds(plan: Plan) -> str:
    if isinstance(plan.experiment.source, Known):
        return ""
    if plan.experiment.keeps_own_order:
        order = plan.experiment.order
        return f"In {order} order, seeds change only tie-breaking and a random teacher, not the rows."
    if plan.overlap:
        return "Seeds are reshuffles of the same rows, so held-out intervals are widened to allow for that."
    return "Seeds are reshuffles of the same rows, so intervals say nothing of fresh data."


def _on_theory(result: SweepResult) -> str:
    ranked = "Empty regions rank only the least uncertain values." if result.criterion is EMPTY else ""
    if result.plan.subject == OF_PREDICTORS:  # They are set against each other, not against S and C.
        return ranked
    if reason := why_no_target(result.plan.experiment):
        return f"{ranked} S and C are no target: {reason}.".strip()
    if result.study.theory.exact:
        return ranked
    return f"{ranked} S and C are estimates from {estimated_from(result.plan.experiment)}.".strip()


def _on_best_k(result: SweepResult) -> str:
    plan, best = result.plan, result.best.experiment.predictor
    if result.ranking.identical.all():
        return ""
    length = plan.experiment.length
    sizes = [setting.experiment.predictor.k_at(length) or 1 for setting in plan.settings]
    if sizes[result.ranking.best] == max(sizes) and not result.rivals:
        return f"The best is the largest {plan.subject} tried: try larger."
    if best.k_schedule and not best.k_schedule.meets_condition_7:
        promise = universality(result.best.experiment).text
        return f"{result.best.name} suits n = {length:,}. {promise}.{_best_within_condition_7(result)}"
    return ""


def _best_within_condition_7(result: SweepResult) -> str:
    ranking, criterion = result.ranking, result.criterion
    inside = [place for place, each in enumerate(result.plan.schedules) if each.meets_condition_7]
    if len(inside) < 2:
        return ""
    best = min(inside, key=lambda place: (not ranking.contenders[place], ranking.shortfall.mean[place]))
    score = criterion.written(result.estimate(criterion).mean[best])
    return f" Within condition (7), {result.plan.settings[best].name} leads with {score}."
