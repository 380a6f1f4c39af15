"""A finite collection of labelled objects."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tcmviz.data.origin import Origin, SourceColumn, columns_of_matrix
from tcmviz.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows in the source's own order, unscaled, with no missing values."""

    objects: Floats
    """Shape (rows, features), C-contiguous."""
    labels: Ints
    """Positions in `label_names`."""
    label_names: tuple[str, ...]
    """Ordered by value when all are numbers, else alphabetically."""
    feature_names: tuple[str, ...]
    rows: Ints
    """Each example's data row in the source, counted from 1."""
    image_side: int | None = None
    """Set when each row is a square picture, stored line by line."""
    model_outputs: bool = False
    """Set when the objects are a trained model's probabilities, a column for each label."""
    frame: Any = None
    """The pandas data frame, Series or texts that it was read from, for a user's model. It has every row."""
    origin: Origin | None = None
    """None for built-in data."""
    own_columns: tuple[SourceColumn, ...] = ()
    """The source's columns, kept only if `objects` do not show them all as they were."""
    times: Floats | None = None
    """When each example came, if the source has a time column. No time is missing, and they may tie."""
    time_name: str = ""
    """The name of that column."""
    calendar_times: bool = False
    """Whether the times are seconds since 1970 in UTC. If not, they are plain numbers, such as steps."""
    label_times: Floats | None = None
    """When each example's label came, on the scale of `times`, or NaN for never."""
    set_aside: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    """Rows of the source that are neither examples nor to be predicted, such as a subject's further rows."""

    @cached_property
    def columns(self) -> tuple[SourceColumn, ...]:
        """Every column but the label, in the source's own words and units, whether it is a feature or not."""
        return self.own_columns or columns_of_matrix(self.objects, self.feature_names, self.rows)

    @cached_property
    def repeats(self) -> int:
        """The number of rows that have the object of an earlier row."""
        mixture = np.sqrt(np.pi + np.arange(self.objects.shape[1]))  # Different objects get different sums.
        return len(self.objects) - len(np.unique(np.einsum("ij,j->i", self.objects, mixture)))
