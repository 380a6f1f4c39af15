"""Where the members of a bag are kept."""

from typing import NamedTuple

import numpy as np

from tcmviz.predictors.measure import Examples
from tcmviz.predictors.pairs.bounds import Singles
from tcmviz.support.arrays import Floats, Ints


class MemberSlots(NamedTuple):
    """A slot for every example that will join a bag. Each group fills its own run of slots from the front.

    The ratio measure has a group for each label; the vote has one group.
    """

    objects: Floats
    """By example, not by slot."""
    example: Ints
    starts: Ints
    """Each group's first slot, and then the number of slots."""
    taken: Ints
    """How many slots each group has filled."""
    reach: Singles
    """By slot: an object whose bound exceeds this cannot change the member's score."""
    scale: float
    """That of the bounds."""


def groups_of(examples: Examples, members: Ints, group_count: int) -> Ints:
    return examples.labels[members] if group_count > 1 else np.zeros_like(members)


def reserve_slots(
    objects: Floats, members: Ints, groups: Ints, group_count: int, scale: float
) -> MemberSlots:
    """Empty slots for members that will join in this order. `groups` has an entry for each member."""
    # There are at most 100 groups, and numpy sorts bytes in linear time.
    order = np.argsort(groups.astype(np.uint8), kind="stable")
    starts = np.concatenate(([0], np.cumsum(np.bincount(groups, minlength=group_count))))
    reach = np.full(len(members), -np.inf, dtype=np.float32)
    return MemberSlots(objects, members[order], starts, np.zeros(group_count, dtype=np.int64), reach, scale)
