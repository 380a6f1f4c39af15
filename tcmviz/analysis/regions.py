"""One trial's p-values read as a region, in the paper's terms (§1)."""

from dataclasses import dataclass

import numpy as np

from tcmviz.abbreviation import short_names
from tcmviz.arrays import Floats


@dataclass(frozen=True)
class Region:
    members: tuple[int, ...]
    likeliest: tuple[int, ...]
    """The labels that share the largest p-value."""
    confidence: float
    credibility: float

    def written(self, label_names: tuple[str, ...], width: int = 24) -> str:
        """The region as a set, cut short to about `width` characters."""
        if not self.members:
            return "∅"
        if len(self.members) == len(label_names) > 4:
            return f"all {len(label_names)} labels"
        names = [short_names(label_names, width - 4)[y] for y in self.members]
        shown = len(names)
        while shown > 1 and len(", ".join(names[:shown])) > width:
            shown -= 1
        rest = f", +{len(names) - shown}" if shown < len(names) else ""
        return "{" + ", ".join(names[:shown]) + rest + "}"

    @property
    def terms(self) -> tuple[str, ...]:
        """The paper's words, which look at the regions at 1% and 5% whatever δ is."""
        return tuple(
            filter(
                None, [self._term(1 - self.confidence, "certain"), self._term(self.credibility, "atypical")]
            )
        )

    @staticmethod
    def _term(p_value: float, word: str) -> str:
        # Rounding undoes the error of 1 − (1 − p), which would move a p-value of exactly 1%.
        p_value = round(p_value, 12)
        return f"highly {word} (at 1%)" if p_value <= 0.01 else f"{word} (at 5%)" if p_value <= 0.05 else ""


def region_of(p_values: Floats, significance: float) -> Region:
    second, largest = np.sort(p_values)[-2:]
    return Region(
        tuple(np.flatnonzero(p_values > significance).tolist()),
        tuple(np.flatnonzero(p_values == largest).tolist()),
        float(1 - second),
        float(largest),
    )
