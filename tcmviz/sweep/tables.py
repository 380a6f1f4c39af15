"""A reading as plain values, for JSON and CSV."""

import math
from typing import Any

from tcmviz.sweep.criteria import MEASURED
from tcmviz.sweep.results import SweepResult
from tcmviz.sweep.statistics import Estimate
from tcmviz.sweep.verdict import caveats, recommendation

Cell = str | int | float | None
Sheet = tuple[list[str], list[list[Cell]]]

_FIGURE_COLUMNS = [criterion.key + end for criterion in MEASURED for end in ("", "_low", "_high")]


def _figures(estimate: Estimate, place: int | tuple[int, int]) -> list[Cell]:
    """The mean and the ends of its interval, which one seed does not have."""
    values = (float(each[place]) for each in (estimate.mean, estimate.low, estimate.high))
    return [None if math.isnan(value) else value for value in values]


def _key_column(reading: SweepResult) -> str:
    return reading.plan.subject.lower()


def summary_of(reading: SweepResult) -> dict[str, Any]:
    """What `tcmviz sweep --json` prints."""
    plan, theory = reading.plan, reading.study.theory
    results: list[dict[str, Any]] = [{_key_column(reading): setting.value} for setting in plan.settings]
    estimates = {criterion.key: reading.estimate(criterion) for criterion in MEASURED}
    for key, estimate in (estimates | {"gap_slope": reading.slopes}).items():
        for index, result in enumerate(results):
            mean, *ends = _figures(estimate, index)
            result |= {key: mean, f"{key}_ci": None if None in ends else ends}
    for result, setting, (name, rate) in zip(results, plan.settings, reading.worst_labels, strict=True):
        result |= {"worst_label": name, "worst_label_error": rate, "options": setting.options}
    return {
        "n": plan.experiment.length,
        "predictor": reading.best.experiment.predictor.kind,
        "first_seed": plan.seed(0),
        "seeds": reading.study.seeds,
        "delta": reading.significance,
        "criterion": reading.criterion.key,
        "theory": "exact" if theory.exact else "estimate",
        "critical_delta": theory.critical_significance,
        "success": float(theory.success(reading.significance)),
        "complementary": float(theory.complementary(reading.significance)),
        "results": results,
        "best": reading.best.value,
        "options": reading.best.options,
        "indistinguishable": [setting.value for setting in reading.rivals],
        "notes": [recommendation(reading), *caveats(reading)],
    }


def sheet_of(reading: SweepResult) -> Sheet:
    """A row for each setting, with its standing by the reading's criterion."""
    ranking, estimates = reading.ranking, [reading.estimate(criterion) for criterion in MEASURED]
    standings = {ranking.best: "best", **dict.fromkeys(ranking.rivals, "indistinguishable")}
    shared: list[Cell] = [reading.plan.experiment.length, reading.significance, reading.study.seeds]
    header = [_key_column(reading), "n", "delta", "seeds", *_FIGURE_COLUMNS, "criterion", "standing"]
    return [*header, "worst_label", "worst_label_error", "gap_slope", "gap_slope_low", "gap_slope_high"], [
        [
            setting.value,
            *shared,
            *(cell for estimate in estimates for cell in _figures(estimate, index)),
            reading.criterion.key,
            standings.get(index, "worse"),
            *reading.worst_labels[index],
            *_figures(reading.slopes, index),
        ]
        for index, setting in enumerate(reading.plan.settings)
    ]


def sheet_by_trial(readings: list[SweepResult]) -> Sheet:
    """A row for each reading's δ, each setting and each checkpoint n."""
    rows: list[list[Cell]] = []
    for reading in readings:
        histories = [reading.history(criterion) for criterion in MEASURED]
        for index, setting in enumerate(reading.plan.settings):
            for column, trial in enumerate(reading.plan.checkpoints):
                figures = (cell for history in histories for cell in _figures(history, (index, column)))
                rows.append([setting.value, trial, reading.significance, reading.study.seeds, *figures])
    return [_key_column(readings[0]), "n", "delta", "seeds", *_FIGURE_COLUMNS], rows
