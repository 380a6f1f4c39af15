"""Edit a drawn distribution by its handles. Each function returns a new drawing."""

import math
from dataclasses import dataclass

import numpy as np

from tcmviz.data.distributions import PlaneMixture
from tcmviz.data.sources import (
    DRAWN_SPREADS,
    MAX_DRAWN_LABELS,
    STARTING_DRAWINGS,
    DrawnLine,
    DrawnPlane,
    Known,
    Source,
    distribution_of,
)
from tcmviz.support.arrays import Floats

Drawing = DrawnLine | DrawnPlane

_TRACED_KNOTS = 13
_DIGITS = 3
_NEW_SPREAD = 0.1
_NEW_CENTRES = ((0.5, 0.5), (0.85, 0.8), (0.15, 0.8), (0.5, 0.1), (0.1, 0.1))


@dataclass(frozen=True)
class Handle:
    """A point of the drawing that can be dragged."""

    label: int
    part: int
    """On a line, the number of the control point. In the plane, 0 for the centre and 1 for the spread."""
    x: float
    y: float


def tracing_of(source: Source) -> Drawing | None:
    """Return a drawing that looks like the source, or None if no drawing can imitate it."""
    distribution = distribution_of(source) if isinstance(source, Known) else None
    if distribution is None or len(distribution.label_names) > MAX_DRAWN_LABELS:
        return None
    if not isinstance(distribution, PlaneMixture):
        return _line(distribution.posterior(np.linspace(0, 1, _TRACED_KNOTS)[:, None]).T)
    if len(distribution.centres) > len(distribution.label_names):
        return None
    classes = zip(distribution.centres.tolist(), distribution.spreads.tolist(), strict=True)
    return DrawnPlane(
        tuple((_within(x), _within(y), _within(spread, *DRAWN_SPREADS)) for (x, y), spread in classes)
    )


def fresh_drawing(source: Source) -> Source:
    return STARTING_DRAWINGS["drawn-plane" if source.facts.features == 2 else "drawn-line"]


def label_count(drawing: Drawing) -> int:
    return len(drawing.heights if isinstance(drawing, DrawnLine) else drawing.classes)


def handles(drawing: Drawing) -> list[Handle]:
    if isinstance(drawing, DrawnPlane):
        return [
            Handle(label, part, x + part * spread, y)
            for label, (x, y, spread) in enumerate(drawing.classes)
            for part in (0, 1)
        ]
    heights = _shares(drawing)
    last = heights.shape[1] - 1
    return [Handle(label, knot, knot / last, height) for (label, knot), height in np.ndenumerate(heights)]


def moved(drawing: Drawing, handle: Handle, x: float, y: float) -> Drawing:
    """Drag a handle to (x, y). On a line the other labels give way, so that the sum stays 1."""
    if isinstance(drawing, DrawnPlane):
        across, up, spread = drawing.classes[handle.label]
        if handle.part:
            spread = _within(math.hypot(x - across, y - up), *DRAWN_SPREADS)
        else:
            across, up = _within(x), _within(y)
        classes = list(drawing.classes)
        classes[handle.label] = (across, up, spread)
        return DrawnPlane(tuple(classes))
    heights, height = _shares(drawing), _within(y)
    others = heights[:, handle.part] + 1e-9
    others[handle.label] = 0
    heights[:, handle.part] = others * (1 - height) / others.sum()
    heights[handle.label, handle.part] = height
    return _line(heights)


def with_another_label(drawing: Drawing, at: tuple[float, float] | None = None) -> Drawing:
    """Add a label. In the plane its class is centred `at` this point, or else far from the other classes."""
    if isinstance(drawing, DrawnLine):
        share = 1 / (len(drawing.heights) + 1)
        heights = _shares(drawing)
        return _line(np.vstack([heights * (1 - share), np.full(heights.shape[1], share)]))
    x, y = at or max(
        _NEW_CENTRES, key=lambda spot: min(math.dist(spot, each[:2]) for each in drawing.classes)
    )
    return DrawnPlane((*drawing.classes, (_within(x), _within(y), _NEW_SPREAD)))


def without_last_label(drawing: Drawing) -> Drawing:
    if isinstance(drawing, DrawnPlane):
        return DrawnPlane(drawing.classes[:-1])
    heights = _shares(drawing)[:-1] + 1e-9
    return _line(heights / heights.sum(axis=0))


def _shares(drawing: DrawnLine) -> Floats:
    heights = np.array(drawing.heights, dtype=float)
    return np.asarray(heights / heights.sum(axis=0))


def _line(heights: Floats) -> DrawnLine:
    return DrawnLine(tuple(map(tuple, heights.round(_DIGITS).tolist())))


def _within(value: float, low: float = 0.0, high: float = 1.0) -> float:
    return round(min(max(value, low), high), _DIGITS)
