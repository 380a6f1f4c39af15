"""The figures of a run as plain data. `tcmviz run --json` prints them, and `tcmviz.summary` returns them."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from tcmviz.analysis.band import error_band
from tcmviz.analysis.calibration.model import ModelVerdict
from tcmviz.analysis.calibration.run_checks import RunChecks
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.teacher_bias import teacher_bias
from tcmviz.data.groups import Groups
from tcmviz.engine.trace import Trace
from tcmviz.support.progress import Progress
from tcmviz.theory.estimate import success_curves
from tcmviz.theory.success import SuccessCurves


def summary_of(
    trace: Trace, levels: Sequence[float], progress: Progress, groups: Groups | None = None
) -> dict[str, Any]:
    """Return the counts, theory, verdict and suggestions of a finished run, for each δ in `levels`."""
    curves, checks = success_curves(trace.experiment, progress), RunChecks(trace, progress, groups)
    groups = groups or trace.stream.calibrated_groups(trace.experiment)
    stats, file_order = checks.stats, checks.file_order
    verdicts = {delta: checks.verdict(delta, progress) for delta in levels}
    return {
        "n": len(trace),
        "labels": list(trace.label_names),
        "theory": "exact" if curves.exact else "estimate",
        "critical_delta": curves.critical_delta,
        "broken_assumption": trace.experiment.broken_assumption or None,
        "log10_martingale_max": float(stats.feedback.peaks[-1]),
        "file_order_alarm": file_order and file_order.alarm_row,
        "alarms": list(dict.fromkeys(each for found in verdicts.values() for each in checks.alarms(found))),
        "teacher_is_blind": teacher_bias(trace).is_blind,
        "teacher_bias": teacher_bias(trace).how or None,
        "share_revealed": teacher_bias(trace).share_revealed,
        "restarts": list(trace.restarts),
        "model": stats.claims and asdict(stats.claims.figures(len(trace))),
        "levels": [
            _level(trace, curves, delta)
            | {"verdict": verdicts[delta].finding, "notes": list(verdicts[delta].notes)}
            | _of_model(verdicts[delta].model)
            | (_by_group(stats, groups, delta) if groups else {})
            for delta in levels
        ],
        "suggestions": [
            {
                "delta": delta,
                "reason": each.reason,
                "cure": each.cure,
                "effect": each.effect,
                "options": list(each.options),
                "price": each.price and asdict(each.price),
            }
            for delta, verdict in verdicts.items()
            for each in verdict.suggestions
        ],
    }


def _of_model(model: ModelVerdict | None) -> dict[str, Any]:
    return {
        "naive_errors": model and model.naive.errors,
        "naive_mean_size": model and model.naive.mean_size,
        "model_accused": model and model.accused,
        "model_verdict": model and [model.finding, model.sets],
    }


def _by_group(stats: CalibrationStats, groups: Groups, delta: float) -> dict[str, Any]:
    trials, errors, uncertain, sizes = stats.by_group(groups, delta, len(stats.trace))
    figures = {
        "trials": trials,
        "error_rate": errors / np.maximum(trials, 1),
        "error_interval": np.column_stack(stats.joint_intervals(errors, trials, delta)),
        "uncertain_rate": uncertain / np.maximum(trials, 1),
        "mean_size": sizes / np.maximum(trials, 1),
    }
    seen = np.flatnonzero(trials).tolist()
    return {
        f"{name}_by_group": {groups.names[g]: each[g].tolist() for g in seen}
        for name, each in figures.items()
    }


def _of_adaptive_level(trace: Trace, delta: float) -> dict[str, Any] | None:
    if (adaptive := trace.adaptive) is None:
        return None
    return {
        "step": adaptive.step,
        "most_waiting": adaptive.most_waiting,
        "last_level": trace.last_level(delta),
        "revealed": int(adaptive.known[-1]),
        "revealed_errors": int(adaptive.errors(delta, len(trace))),
        "promised_range": list(adaptive.promised_range(delta, len(trace))),
    }


def _level(trace: Trace, curves: SuccessCurves, delta: float) -> dict[str, Any]:
    errors, names = trace.errors(delta), trace.label_names
    low, high = error_band(trace.timetable, delta, len(trace))
    seen, missed = (
        np.bincount(labels, minlength=len(names)).tolist() for labels in (trace.labels, trace.labels[errors])
    )
    return {
        "delta": delta,
        "errors": int(errors.sum()),
        "uncertain": int(trace.uncertain(delta).sum()),
        "empty": int(trace.empty(delta).sum()),
        "mean_size": float(trace.sizes(delta).mean()),
        # The deterministic TCM promises at most δ, so no count is too low for it.
        "error_band": None
        if trace.adaptive
        else [0 if trace.experiment.predictor.deterministic else low, high],
        "adaptive": _of_adaptive_level(trace, delta),
        "success": float(curves.success(delta)),
        "success_interval": curves.interval and [float(end.success(delta)) for end in curves.interval],
        "complementary": float(curves.complementary(delta)),
        "error_rate_by_label": {
            name: missed[y] / seen[y] if seen[y] else None for y, name in enumerate(names)
        },
    }
