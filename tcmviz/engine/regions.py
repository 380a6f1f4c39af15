"""Turns p-values into regions, and describes a region in the terms of Vovk (2004), §1."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from tcmviz.support.arrays import Bools, Floats
from tcmviz.text import wording
from tcmviz.text.abbreviation import MANY_LABELS, short_names


@dataclass(frozen=True)
class Level:
    """The level that cuts one trial's region. It prints as δ = 5%, or as δₜ = 3.27% if it adapts."""

    value: float
    adapts: bool

    @property
    def symbol(self) -> str:
        return "δₜ" if self.adapts else "δ"

    def __str__(self) -> str:
        return f"{self.symbol} = {(wording.adapted_level if self.adapts else wording.level)(self.value)}"


def in_region(p_values: Floats, level: float | Floats) -> Bools:
    """Mark the labels in the region: those whose p-value is above the level. This is Vovk's rule (6).

    `level` is one number, or one for each row of `p_values`. For a run, pass `Trace.levels` rather than δ,
    because an adaptive level differs from trial to trial.
    """
    return p_values > (np.expand_dims(level, 1) if p_values.ndim == 2 and np.ndim(level) else level)


def regions_in_full(p_values: Floats, level: float | Floats, label_names: tuple[str, ...]) -> list[str]:
    """Write the region of each row of p-values as a set, such as {a, b} or {}."""
    inside = in_region(p_values, level)
    keys = np.packbits(inside, axis=1)
    _, firsts, kinds = np.unique(
        keys.view(f"V{keys.shape[1]}").ravel(), return_index=True, return_inverse=True
    )
    texts = ["{" + ", ".join(compress(label_names, row)) + "}" for row in inside[firsts].tolist()]
    return [texts[kind] for kind in kinds.tolist()]


@dataclass(frozen=True)
class Region:
    """One prediction at one δ, as the window describes it."""

    labels: tuple[int, ...]
    """The labels in the region. Among many labels, those with the largest p-values come first."""
    likeliest: tuple[int, ...]
    """The labels that share the largest p-value."""
    confidence: float
    """One minus the second largest p-value."""
    credibility: float
    """The largest p-value."""

    def written(self, label_names: tuple[str, ...], width: int = 24) -> str:
        """Write the region as a set, cut short to about `width` characters."""
        if not self.labels:
            return "∅"
        if len(self.labels) == len(label_names) > 4:
            return f"all {len(label_names):,} labels"
        short = short_names(label_names, width - 4)
        names = [short[y] for y in self.labels]
        shown = min(len(names), width)
        while shown > 1 and len(", ".join(names[:shown])) > width:
            shown -= 1
        rest = f", +{len(names) - shown}" if shown < len(names) else ""
        return "{" + ", ".join(names[:shown]) + rest + "}"

    @property
    def term(self) -> str:
        """The paper's word for this prediction, such as "certain" or "atypical".

        The paper defines those words at 1% and 5%. If the region at the present δ would contradict the word,
        the text says what the region would be at 5%.
        """
        # Rounding undoes the error of 1 − (1 − p), which would move a p-value of exactly 1%.
        second, size = round(1 - self.confidence, 12), len(self.labels)
        if self.credibility <= 0.05:
            atypical = "highly atypical (at 1%)" if self.credibility <= 0.01 else "atypical (at 5%)"
            return atypical if size == 0 else "would be empty at 5%"
        if second > 0.05:
            return "uncertain (at 5%)" if size > 1 else "would be uncertain at 5%"
        certain = "highly certain (at 1%)" if second <= 0.01 else "certain (at 5%)"
        return certain if size == 1 else "would be one label at 5%"


def region_of(p_values: Floats, level: float) -> Region:
    second, largest = np.sort(p_values)[-2:]
    labels = np.flatnonzero(in_region(p_values, level))
    if len(p_values) > MANY_LABELS:
        labels = labels[np.argsort(-p_values[labels], kind="stable")]
    return Region(
        tuple(labels.tolist()),
        tuple(np.flatnonzero(p_values == largest).tolist()),
        float(1 - second),
        float(largest),
    )
