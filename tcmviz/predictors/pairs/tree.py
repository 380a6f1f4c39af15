"""A k-d tree, which makes the shortlist without a pass over all the members. It suits few features.

`tree_for` decides whether to use one, `add_member` adds a member, and `search_tree` makes a shortlist.

A point is an object with its σ as a last coordinate, which tells copies of one object apart. Each shelf has
its own tree, laid out as a heap: node 1 is the root, and the children of node i are 2i and 2i + 1.
"""

from typing import NamedTuple, Self

import numpy as np

from tcmviz.predictors.measure import Examples
from tcmviz.predictors.pairs.bounds import ROUND_DOWN, UNDERFLOW, Singles
from tcmviz.predictors.pairs.shortlist import MemberSlots, Shortlist, cutoff_for, remoteness, shelves_of
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import int64, lean_kernel, step

FEWEST_MEMBERS = 10_000
"""The number of members from which a tree is used, in the plane or if the objects are mostly copies.

With more features than two, a sieve is quicker for as many members as a run can have.
"""

_MOST_FEATURES = 32
# Objects count as mostly copies if a sample of this size has no more than this many distinct ones.
_SAMPLE, _FEW_DISTINCT = 1_000, 100
_LEAF_SIZE = 32
_SIGMA_WEIGHT = 1e-200  # It is so small that the tree splits by σ only among copies of one object.


class MemberTree(NamedTuple):
    """The trees of all the shelves.

    Every example that may join is given its leaf at the start, so a tree never changes shape. Only its boxes
    grow, to hold the examples that have joined.
    """

    first_leaves: Ints
    """Each shelf's first leaf, followed by the total. A shelf's nodes start at twice its first leaf."""
    leaf_of: Ints
    """The leaf of each example, counted from the first leaf of its shelf."""
    boxes: Floats
    """For each node, the lowest and the highest corner of the box around the members below it."""
    reach: Singles
    """For each node, a number that is at least the reach of every member below it."""
    sizes: Ints
    """The number of members in each leaf."""
    slots: Ints
    """The slots of each leaf's members."""
    points: Floats
    """The points of each leaf's members."""
    remoteness: Singles
    """Scratch space: how remote the new object is from each member that has been listed so far."""
    pending: Ints
    """Scratch space: the nodes that are still to be visited, with the nearest last."""
    pending_remoteness: Singles
    """Scratch space: how remote the new object is from the box of each pending node."""

    @classmethod
    def empty(cls, leaf_of: Ints, leaf_counts: list[int], features: int) -> Self:
        """Make a tree with this many leaves for each shelf. Each number is a power of two."""
        first_leaves = np.cumsum([0, *leaf_counts])
        count = first_leaves[-1]
        tree = cls(
            first_leaves,
            leaf_of,
            boxes=np.empty((2 * count, 2, features + 1)),
            reach=np.empty(2 * count, dtype=np.float32),
            sizes=np.empty(count, dtype=np.int64),
            slots=np.empty((count, _LEAF_SIZE), dtype=np.int64),
            points=np.empty((count, _LEAF_SIZE, features + 1)),
            remoteness=np.empty(len(leaf_of), dtype=np.float32),
            pending=np.empty(count, dtype=np.int64),
            pending_remoteness=np.empty(count, dtype=np.float32),
        )
        tree.clear()
        return tree

    def clear(self) -> None:
        self.boxes[:, 0], self.boxes[:, 1], self.reach[:], self.sizes[:] = np.inf, -np.inf, -np.inf, 0


NO_TREE = MemberTree.empty(np.empty(0, dtype=np.int64), [1], 0)
"""Stands in where there is no tree, since a kernel's arguments must always have the same types."""


def _is_worth_a_tree(objects: Floats, member_count: int) -> bool:
    features = objects.shape[1]
    if member_count < FEWEST_MEMBERS or features > _MOST_FEATURES:
        return False
    return features <= 2 or len(np.unique(objects[:: len(objects) // _SAMPLE + 1], axis=0)) <= _FEW_DISTINCT


def tree_for(examples: Examples, may_join: Ints, shelf_count: int, scale: float) -> MemberTree:
    """Make an empty tree for these examples, or return `NO_TREE` if a pass over all members is as quick."""
    if not _is_worth_a_tree(examples.objects, len(may_join)):
        return NO_TREE
    points = np.column_stack([examples.objects * scale, examples.sigma * _SIGMA_WEIGHT])
    shelves = shelves_of(examples, may_join, shelf_count)
    leaf_of, leaf_counts = np.zeros_like(examples.labels), []
    for shelf in range(shelf_count):
        own = may_join[shelves == shelf]
        leaf_of[own] = _leaves_of(points[own])
        leaf_counts.append(int(leaf_of[own].max(initial=0)) + 1)
    return MemberTree.empty(leaf_of, leaf_counts, examples.objects.shape[1])


def _leaves_of(points: Floats) -> Ints:
    """Return the leaf of each point, by halving the order of scipy's k-d tree until the parts fit in leaves.

    Any order would give the same p-values, but this one keeps the boxes small and the search quick.
    """
    from scipy.spatial import KDTree

    edges = np.array([0, len(points)])
    while np.diff(edges).max() > _LEAF_SIZE:
        edges = np.union1d(edges, (edges[:-1] + edges[1:]) // 2)
    leaves = np.empty(len(points), dtype=np.int64)
    leaves[KDTree(points).indices] = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    return leaves


class _NewObject(NamedTuple):
    """The object whose neighbours are sought, with the scale of the bounds."""

    features: Floats
    sigma: float
    scale: float


@step
def _remoteness_of(low: Floats, high: Floats, new: _NewObject) -> float:
    """Return how remote the nearest point of a box is from the new object.

    The terms are added in the order of `fill_squares`, so rounding never makes a box seem farther
    than a member inside it.
    """
    square = 0.0
    for feature, value in enumerate(new.features):
        square += max(low[feature] - value, value - high[feature], 0.0) ** 2
    return remoteness(square, max(low[-1] - new.sigma, new.sigma - high[-1], 0.0), new.scale)


@step
def _queue(tree: MemberTree, waiting: int, node: int, away: float) -> None:
    """Insert a node among the `waiting` pending ones, keeping the nearest last."""
    nodes, others = tree.pending, tree.pending_remoteness
    while waiting and others[waiting - 1] < away:
        nodes[waiting], others[waiting] = nodes[waiting - 1], others[waiting - 1]
        waiting -= 1
    nodes[waiting], others[waiting] = node, away


@step
def _set_reach(reach: Singles, node: int, value: float) -> None:
    """Set the reach of a node, and bring that of its ancestors up to date."""
    while node and reach[node] != value:
        reach[node] = value
        node, value = node >> 1, max(value, reach[node ^ 1])


@lean_kernel
def add_member(tree: MemberTree, slots: MemberSlots, shelf: int, new_object: Floats, sigma: float) -> None:
    """Add the example in a shelf's next slot to the tree.

    Its reach is not known yet. It is taken as infinite, so that the next search visits the leaf and sets it.
    """
    first, end = tree.first_leaves[shelf], tree.first_leaves[shelf + 1]
    slot = slots.starts[shelf] + slots.taken[shelf]
    leaf, node = first + tree.leaf_of[slots.example[slot]], end - first + tree.leaf_of[slots.example[slot]]
    point, tree.slots[leaf, tree.sizes[leaf]] = tree.points[leaf, tree.sizes[leaf]], slot
    tree.sizes[leaf] += 1
    for feature, value in enumerate(new_object):
        point[feature] = value
    point[-1] = sigma
    _set_reach(tree.reach[2 * first :], node, np.inf)
    while node:
        low, high = tree.boxes[2 * first + node, 0], tree.boxes[2 * first + node, 1]
        for axis, value in enumerate(point):
            low[axis], high[axis] = min(low[axis], value), max(high[axis], value)
        node >>= 1


@step
def _list_leaf(
    tree: MemberTree, leaf: int, reach: Singles, new: _NewObject, cutoff: float, listed: Ints, length: int
) -> tuple[int, float]:
    """List a leaf's members that may matter. Return the list's new length and the leaf's greatest reach."""
    greatest = -np.inf
    for place in range(tree.sizes[leaf]):
        slot, point = tree.slots[leaf, place], tree.points[leaf, place]
        listed[length], tree.remoteness[length] = slot, _remoteness_of(point, point, new)
        length += tree.remoteness[length] <= max(cutoff, reach[slot])
        greatest = max(greatest, reach[slot])
    return length, greatest


@step
def _list_shelf(
    tree: MemberTree, shelf: int, slots: MemberSlots, new: _NewObject, k: int, listed: Ints, minima: Singles
) -> tuple[int, float]:
    """List a shelf's members that may matter, and return the list's length and the shelf's cutoff.

    The nearest node is always visited first, so that the cutoff falls quickly and rules out most nodes.
    """
    first, leaves = tree.first_leaves[shelf], tree.first_leaves[shelf + 1] - tree.first_leaves[shelf]
    boxes, reach = tree.boxes[2 * first :], tree.reach[2 * first :]
    length, cutoff, next_cut = int64(0), np.inf, k
    tree.pending[0], tree.pending_remoteness[0], waiting = 1, 0, int64(1)
    while waiting:
        waiting -= 1
        node = tree.pending[waiting]
        if tree.pending_remoteness[waiting] > max(cutoff, reach[node]):
            continue
        if node < leaves:
            for child in (2 * node, 2 * node + 1):
                _queue(tree, waiting, child, _remoteness_of(boxes[child, 0], boxes[child, 1], new))
                waiting += 1
            continue
        length, greatest = _list_leaf(tree, first + node - leaves, slots.reach, new, cutoff, listed, length)
        _set_reach(reach, node, greatest)
        if length > next_cut:
            cutoff, next_cut = cutoff_for(tree.remoteness[:length], k, 0.0, minima), length + length // 4
    return length, cutoff


@lean_kernel
def search_tree(
    tree: MemberTree,
    shortlist: Shortlist,
    slots: MemberSlots,
    bounds: Singles,
    new_object: Floats,
    sigma: float,
    k: int,
) -> None:
    """Make a shortlist as `make_shortlist` does, but in no order, and fill in the bounds of those listed."""
    new = _NewObject(new_object, sigma, slots.scale)
    for shelf in range(len(slots.taken)):
        listed, kept = shortlist.slots[shortlist.starts[shelf] :], 0
        length, cutoff = _list_shelf(tree, shelf, slots, new, k, listed, shortlist.minima)
        for i in range(length):
            slot = listed[i]
            listed[kept], bounds[slot] = slot, tree.remoteness[i] * ROUND_DOWN - 2 * UNDERFLOW
            kept += tree.remoteness[i] <= max(cutoff, slots.reach[slot])
        shortlist.cutoffs[shelf], shortlist.starts[shelf + 1] = cutoff, shortlist.starts[shelf] + kept
