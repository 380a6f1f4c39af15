"""What the predictors for a stream of unknown length share. They are in `line` and `pairs`."""

from collections.abc import Hashable, Iterable

import numpy as np

from tcmviz.errors import Refusal
from tcmviz.support.arrays import Floats
from tcmviz.support.limits import MAX_LABELS, require_whole


class OpenEndedTCM:
    """Checks the labels that a user gives, and translates between them and the kernels' numbers from 0."""

    def __init__(self, labels: Iterable[Hashable], by_label: bool) -> None:
        try:
            self.labels = tuple(labels)
            self._indices = {label: index for index, label in enumerate(self.labels)}
        except TypeError:
            raise Refusal("The labels cannot be told apart: give a list of names or numbers.") from None
        require_whole("The number of labels", len(self.labels), 2, MAX_LABELS)
        if len(self._indices) < len(self.labels):
            raise Refusal("A label is listed twice: give each label once.")
        if any(label != label for label in self.labels):
            raise Refusal("A label is NaN, which equals nothing: give a name or a number in its place.")
        self._categories = np.arange(len(self.labels)) * bool(by_label)  # The category of each label.

    def _with_labels(self, p_values: Floats) -> dict[Hashable, float]:
        """Return a row of p-values as a dictionary by label."""
        return dict(zip(self.labels, p_values.tolist(), strict=True))

    def _index_of(self, label: Hashable) -> int:
        try:
            return self._indices[label]
        except (KeyError, TypeError):
            raise Refusal(f"The label {label!r} is unknown: give one of {list(self.labels)}.") from None
