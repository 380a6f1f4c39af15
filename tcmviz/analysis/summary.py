"""A run's figures as plain data: what `tcmviz run --json` prints."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tcmviz.analysis.band import error_band
from tcmviz.analysis.calibration.feedback import Feedback
from tcmviz.analysis.optimum import success_curves
from tcmviz.progress import Progress
from tcmviz.theory.success import SuccessCurves
from tcmviz.trace import Trace


def summary_of(trace: Trace, levels: Sequence[float], progress: Progress) -> dict[str, Any]:
    curves = success_curves(trace.experiment, progress)
    return {
        "n": len(trace),
        "labels": list(trace.label_names),
        "theory": "exact" if curves.exact else "estimate",
        "critical_delta": curves.critical_significance,
        "broken_assumption": trace.experiment.broken_assumption or None,
        "log10_martingale_max": float(Feedback(trace).peaks[-1]),
        "levels": [_level(trace, curves, significance) for significance in levels],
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
        # The deterministic TCM promises at most δ, so no count is too low for it.
        "error_band": [0 if trace.experiment.predictor.deterministic else low, high],
        "success": float(curves.success(significance)),
        "complementary": float(curves.complementary(significance)),
        "error_rate_by_label": {
            name: missed[y] / seen[y] if seen[y] else None for y, name in enumerate(names)
        },
    }
