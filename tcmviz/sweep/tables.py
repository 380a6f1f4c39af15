"""A study's result as a table: in words for the terminal and notebooks, and in numbers for JSON and CSV."""

import math
from typing import Any

from tcmviz.sweep.advice import caveats, recommendation, slope_text, with_interval
from tcmviz.sweep.criteria import EMPTY, ERROR, MEASURED, SIZE, UNCERTAIN
from tcmviz.sweep.results import Figures, SweepResult
from tcmviz.sweep.statistics import Estimate
from tcmviz.text.wording import counted, level, named, percent

Cell = str | int | float | None
Sheet = tuple[list[str], list[list[Cell]]]
"""A header and its rows."""

_FIGURE_COLUMNS = [criterion.key + end for criterion in MEASURED for end in ("", "_low", "_high")]
_WORST_LABEL_COLUMNS = ["worst_label", "worst_label_error"]


def basis(result: SweepResult) -> str:
    """Say what the figures of `overview` rest on."""
    seeds, held_out = result.study.seeds, result.plan.held_out
    words = f"δ = {level(result.delta)}, {counted(seeds, 'seed')}"
    if seeds > 1:
        words += ", 95% intervals"
    if held_out:
        words += f". Figures are what predict gives on the last {counted(held_out, 'example')}, held out"
    return words


def overview(result: SweepResult) -> dict[str, list[str]]:
    """Return the columns of a table for people to read, each under its heading."""
    plan, ranking, places = result.plan, result.ranking, range(len(result.plan.settings))
    columns = {plan.subject: [setting.value for setting in plan.settings]}
    for criterion in (UNCERTAIN, EMPTY, SIZE, result.criterion, ERROR):
        estimate = result.judged.estimate(criterion)
        columns[criterion.title] = [with_interval(criterion, estimate, place) for place in places]
    columns["worst label"] = [
        f"{named(name, 12)} {percent(rate)}" for name, rate in result.judged.worst_labels
    ]
    columns |= whole_run_column(result)
    slopes = [slope_text(result, place) for place in places]
    if any(slopes) and any(each.grows for each in plan.schedules):
        columns["slope of the gap"] = slopes
    standings = {ranking.best: "best", **dict.fromkeys(ranking.rivals, "not told apart")}
    return columns | {"": [standings.get(place, "") for place in places]}


def whole_run_column(result: SweepResult) -> dict[str, list[str]]:
    """Return the column that stands beside held-out figures, under its heading, if there are such figures."""
    criterion = result.whole_run_criterion
    texts = [criterion.written(mean) for mean in result.estimate(criterion).mean]
    return {f"whole-run {criterion.key.replace('_', ' ')}": texts} if result.held_out else {}


def _cells(estimate: Estimate, place: int | tuple[int, int]) -> list[Cell]:
    """Return a mean and the ends of its interval, which are None after a single seed."""
    values = (float(each[place]) for each in (estimate.mean, estimate.low, estimate.high))
    return [None if math.isnan(value) else value for value in values]


def _key_column(result: SweepResult) -> str:
    return result.plan.subject.lower()


def _entries(figures: Figures, **more: Estimate) -> list[dict[str, Any]]:
    """Return each setting's figures as a JSON object."""
    entries: list[dict[str, Any]] = [
        dict(zip(_WORST_LABEL_COLUMNS, each, strict=True)) for each in figures.worst_labels
    ]
    for key, estimate in ({each.key: figures.estimate(each) for each in MEASURED} | more).items():
        for index, entry in enumerate(entries):
            mean, *ends = _cells(estimate, index)
            entry |= {key: mean, f"{key}_ci": None if None in ends else ends}
    return entries


def summary_of(result: SweepResult) -> dict[str, Any]:
    """Return what `tcmviz sweep --json` prints."""
    plan, theory = result.plan, result.study.theory
    whole_runs = _entries(result.whole_runs, gap_slope=result.slopes)
    entries: list[dict[str, Any]] = [
        {_key_column(result): setting.value, **entry, "options": setting.options}
        for setting, entry in zip(plan.settings, whole_runs, strict=True)
    ]
    if result.held_out:
        for entry, held_out in zip(entries, _entries(result.held_out), strict=True):
            entry["held_out"] = held_out
    return {
        "n": plan.experiment.length,
        "held_out_n": plan.held_out,
        "predictor": result.best.experiment.predictor.kind,
        "first_seed": plan.seed(0),
        "seeds": result.study.seeds,
        "delta": result.delta,
        "criterion": result.criterion.key,
        "ranked_by": "held_out" if result.held_out else "whole_run",
        "theory": "exact" if theory.exact else "estimate",
        "critical_delta": theory.critical_delta,
        "success": float(theory.success(result.delta)),
        "complementary": float(theory.complementary(result.delta)),
        "results": entries,
        "best": result.best.value,
        "options": result.best.options,
        "indistinguishable": [setting.value for setting in result.rivals],
        "notes": [recommendation(result), *caveats(result)],
    }


def _figure_cells(figures: Figures) -> list[list[Cell]]:
    """Return each setting's cells under `_FIGURE_COLUMNS`."""
    estimates, settings = [figures.estimate(criterion) for criterion in MEASURED], figures.scores.shape[1]
    return [[cell for each in estimates for cell in _cells(each, index)] for index in range(settings)]


def sheet_of(result: SweepResult) -> Sheet:
    """Return a row for each setting, with its standing by the result's criterion."""
    plan, ranking, figures = result.plan, result.ranking, _figure_cells(result.whole_runs)
    standings = {ranking.best: "best", **dict.fromkeys(ranking.rivals, "indistinguishable")}
    header = [_key_column(result), "n", "delta", "seeds", *_FIGURE_COLUMNS, "criterion", "standing"]
    header += [*_WORST_LABEL_COLUMNS, "gap_slope", "gap_slope_low", "gap_slope_high"]
    rows: list[list[Cell]] = [
        [
            setting.value,
            plan.experiment.length,
            result.delta,
            result.study.seeds,
            *figures[index],
            result.criterion.key,
            standings.get(index, "worse"),
            *result.whole_runs.worst_labels[index],
            *_cells(result.slopes, index),
        ]
        for index, setting in enumerate(plan.settings)
    ]
    if held_out := result.held_out:
        header += [f"held_out_{name}" for name in ("n", *_FIGURE_COLUMNS, *_WORST_LABEL_COLUMNS)]
        for row, cells, worst in zip(rows, _figure_cells(held_out), held_out.worst_labels, strict=True):
            row += [plan.held_out, *cells, *worst]
    return header, rows


def sheet_by_trial(results: list[SweepResult]) -> Sheet:
    """Return a row for each result's δ, each setting and each checkpoint n."""
    rows: list[list[Cell]] = []
    for result in results:
        histories = [result.history(criterion) for criterion in MEASURED]
        for index, setting in enumerate(result.plan.settings):
            for column, trial in enumerate(result.plan.checkpoints):
                figures = (cell for history in histories for cell in _cells(history, (index, column)))
                rows.append([setting.value, trial, result.delta, result.study.seeds, *figures])
    return [_key_column(results[0]), "n", "delta", "seeds", *_FIGURE_COLUMNS], rows
