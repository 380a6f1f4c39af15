"""A run's figures as plain data: what `tcmviz run --json` prints."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tcmviz.analysis.band import error_band, joint_intervals
from tcmviz.analysis.calibration.file_order import FileOrder, check_file_order, file_order_run
from tcmviz.analysis.calibration.stats import CalibrationStats
from tcmviz.analysis.calibration.verdict import verdict_of
from tcmviz.analysis.counts import RunCounts
from tcmviz.analysis.groups import Groups
from tcmviz.engine.trace import Trace
from tcmviz.support.progress import Progress
from tcmviz.theory.estimate import success_curves
from tcmviz.theory.success import SuccessCurves


def summary_of(
    trace: Trace, levels: Sequence[float], progress: Progress, groups: Groups | None = None
) -> dict[str, Any]:
    curves, tested = success_curves(trace.experiment, progress), file_order_run(trace.experiment)
    file_order = check_file_order(tested, progress) if tested else None
    stats = CalibrationStats(RunCounts(trace))
    return {
        "n": len(trace),
        "labels": list(trace.label_names),
        "theory": "exact" if curves.exact else "estimate",
        "critical_delta": curves.critical_significance,
        "broken_assumption": trace.experiment.broken_assumption or None,
        "log10_martingale_max": float(stats.feedback.peaks[-1]),
        "file_order_alarm": file_order and file_order.alarm_row,
        "restarts": list(trace.restarts),
        "levels": [
            _level(trace, curves, significance)
            | _verdict(stats, significance, file_order)
            | (_by_group(stats, groups, significance) if groups else {})
            for significance in levels
        ],
    }


def _verdict(stats: CalibrationStats, significance: float, file_order: FileOrder | None) -> dict[str, Any]:
    verdict = verdict_of(stats, significance, len(stats.trace), file_order)
    return {"verdict": verdict.finding, "notes": list(verdict.notes)}


def _by_group(stats: CalibrationStats, groups: Groups, significance: float) -> dict[str, Any]:
    trials, errors, uncertain, sizes = stats.by_group(groups, significance, len(stats.trace))
    inflation = float(stats.run_counts.band.inflation(significance, len(stats.trace)))
    figures = {
        "trials": trials,
        "error_rate": errors / np.maximum(trials, 1),
        "error_interval": np.column_stack(joint_intervals(errors, trials, inflation)),
        "uncertain_rate": uncertain / np.maximum(trials, 1),
        "mean_size": sizes / np.maximum(trials, 1),
    }
    seen = np.flatnonzero(trials).tolist()
    return {
        f"{name}_by_group": {groups.names[g]: each[g].tolist() for g in seen}
        for name, each in figures.items()
    }


def _level(trace: Trace, curves: SuccessCurves, significance: float) -> dict[str, Any]:
    errors, names = trace.errors(significance), trace.label_names
    low, high = error_band(trace.timetable, significance, len(trace))
    seen, missed = (
        np.bincount(labels, minlength=len(names)).tolist() for labels in (trace.labels, trace.labels[errors])
    )
    return {
        "delta": significance,
        "errors": int(errors.sum()),
        "uncertain": int(trace.uncertain(significance).sum()),
        "empty": int(trace.empty(significance).sum()),
        "mean_size": float(trace.sizes(significance).mean()),
        # The deterministic TCM promises at most δ, so no count is too low for it.
        "error_band": [0 if trace.experiment.predictor.deterministic else low, high],
        "success": float(curves.success(significance)),
        "success_interval": curves.interval and [float(end.success(significance)) for end in curves.interval],
        "complementary": float(curves.complementary(significance)),
        "error_rate_by_label": {
            name: missed[y] / seen[y] if seen[y] else None for y, name in enumerate(names)
        },
    }
