"""The labels that a user gives to an open-ended predictor."""

from collections.abc import Hashable, Iterable

import numpy as np

from tcmviz.errors import Refusal
from tcmviz.support.arrays import Ints
from tcmviz.support.limits import MAX_LABELS, require_whole


class LabelIndex:
    """Numbers the labels from 0, in the order given."""

    def __init__(self, labels: Iterable[Hashable]) -> None:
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

    def categories(self, by_label: bool) -> Ints:
        """Return the category of each label: its own if `by_label`, and else the same for all."""
        return np.arange(len(self.labels)) * bool(by_label)

    def of(self, label: Hashable) -> int:
        try:
            return self._indices[label]
        except (KeyError, TypeError):
            raise Refusal(f"The label {label!r} is unknown: give one of {list(self.labels)}.") from None
