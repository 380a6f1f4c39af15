"""The names of labels, and their order."""

import math
from collections.abc import Iterable


def ordered_labels(names: Iterable[str]) -> tuple[str, ...]:
    """Return the distinct names, by value if all are numbers, and else alphabetically in any case."""
    distinct = set(names)
    try:
        if all(math.isfinite(float(name)) for name in distinct):
            return tuple(sorted(distinct, key=lambda name: (float(name), name)))
    except ValueError:
        pass
    return tuple(sorted(distinct, key=lambda name: (name.casefold(), name)))
