"""A reading as a table of words, for the terminal and the notebook."""

from tcmviz.sweep.criteria import EMPTY, ERROR, SIZE, UNCERTAIN
from tcmviz.sweep.results import SweepResult
from tcmviz.sweep.verdict import slope_text, with_interval
from tcmviz.text.wording import counted, level, percent, shortened


def basis(reading: SweepResult) -> str:
    seeds = reading.study.seeds
    return f"δ = {level(reading.significance)}, {counted(seeds, 'seed')}" + ", 95% intervals" * (seeds > 1)


def overview(reading: SweepResult) -> dict[str, list[str]]:
    """Each column by its heading."""
    plan, ranking, places = reading.plan, reading.ranking, range(len(reading.plan.settings))
    columns = {plan.subject: [setting.value for setting in plan.settings]}
    for criterion in (UNCERTAIN, EMPTY, SIZE, reading.criterion, ERROR):
        estimate = reading.estimate(criterion)
        columns[criterion.title] = [with_interval(criterion, estimate, place) for place in places]
        if criterion is reading.criterion and not plan.is_of_k:
            start, means = reading.late_scores
            columns[f"after {start:,}"] = [criterion.written(mean) for mean in means]
    columns["worst label"] = [
        f"“{shortened(name, 12)}” {percent(rate)}" for name, rate in reading.worst_labels
    ]
    slopes = [slope_text(reading, place) for place in places]
    if any(slopes) and any(each.grows for each in plan.schedules):
        columns["slope of the gap"] = slopes
    standings = {ranking.best: "best", **dict.fromkeys(ranking.rivals, "not told apart")}
    return columns | {"": [standings.get(place, "") for place in places]}
